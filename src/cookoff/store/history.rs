//! What git knows of a grilled file beside the text that is checked out.

use std::path::Path;

use crate::sys::git::{self, Git};

/// The file on each side of the merge that is under way, or that is the last commit.
pub fn merge_parents(path: &Path) -> Vec<String> {
    let (Some(folder), Some(name), Some(_)) =
        (path.parent(), path.file_name(), git::top_level(path))
    else {
        return Vec::new();
    };
    let git = Git(folder);
    let named = ["rev-list", "--no-walk", "--ignore-missing", "MERGE_HEAD", "HEAD^2", "--"];
    if !git.run(named).is_ok_and(|found| !found.is_empty()) {
        return Vec::new();
    }
    let parents = if git.commit("MERGE_HEAD").is_ok_and(|it| it.is_some()) {
        ["MERGE_HEAD", "HEAD"]
    } else {
        ["HEAD^2", "HEAD^1"]
    };
    let version = |commit: &str| version_at(git, commit, &name.to_string_lossy());
    let versions: Vec<_> = parents.into_iter().filter_map(version).collect();
    // If only one side changed it, git has taken that side whole, with any revert in it.
    let base = git.run(["merge-base", parents[0], parents[1]]).ok().and_then(|base| version(&base));
    if base.is_some_and(|base| versions.contains(&base)) { Vec::new() } else { versions }
}

/// Whether some commit has the file, though the one that is checked out has not.
pub fn is_removed_by_git(path: &Path) -> bool {
    let (Some(folder), Some(name)) =
        (path.parent().filter(|folder| folder.is_dir()), path.file_name())
    else {
        return false;
    };
    let name = name.to_string_lossy();
    let log = ["--literal-pathspecs", "rev-list", "-1", "--all", "--reflog", "--", &name];
    git::top_level(path).is_some()
        && Git(folder).run(["cat-file", "-e", &format!("HEAD:./{name}")]).is_err()
        && Git(folder).run(log).is_ok_and(|commit| !commit.is_empty())
}

/// Its last few versions on any branch, the latest first, also those that a rebase has left behind.
pub fn latest_versions(path: &Path) -> Vec<String> {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let (git, name) = (Git(folder), name.to_string_lossy());
    let log = [
        "--literal-pathspecs",
        "rev-list",
        "-30",
        "--all",
        "--reflog",
        "--full-history",
        "--",
        &name,
    ];
    let commits = git.run(log).unwrap_or_default();
    commits.lines().filter_map(|commit| version_at(git, commit, &name)).collect()
}

/// The text that `commit` has for the file `name` in git's folder.
fn version_at(git: Git<'_>, commit: &str, name: &str) -> Option<String> {
    git.run(["cat-file", "blob", &format!("{commit}:./{name}")]).ok()
}
