//! What git knows of a grilled file beside the text that is checked out.

use std::path::Path;

use crate::cookoff::grilled::{
    CommitKind, FileChange, FileHistory, GrilledFile, Losses, RECORD_LINE,
};
use crate::sys::git::{self, AsyncGit, Git};
use crate::sys::threads::wait_for;

/// In seconds: how far the clocks of two machines may differ.
const CLOCK_SLACK: i64 = 24 * 60 * 60;

/// What the commits of this branch have dropped from `file`. Nothing, where git cannot tell.
pub fn losses(path: &Path, file: &GrilledFile) -> Losses {
    let (Some(folder), Some(name), Some(_), Some(began)) =
        (path.parent(), path.file_name(), git::top_level(path), file.began())
    else {
        return Losses::default();
    };
    let log = Git(folder).run([
        "--literal-pathspecs",
        "log",
        // Without it git follows only the side of a merge that was taken.
        "--full-history",
        "--diff-merges=separate",
        &format!("--max-age={}", (began.as_second() - CLOCK_SLACK).max(0)),
        "--format=commit %P:%s",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--no-follow",
        "--no-color",
        "--no-show-signature",
        "HEAD",
        "--",
        &name.to_string_lossy(),
    ]);
    let log = log.unwrap_or_default();
    let mut past = FileHistory { changes: file_changes(&log), ..FileHistory::default() };
    let mut versions: Vec<_> = past.changes.iter().flat_map(|it| [it.before, it.after]).collect();
    // All zeros stand for no file.
    versions.retain(|version| version.bytes().any(|digit| digit != b'0'));
    versions.sort_unstable();
    versions.dedup();
    if versions.len() < 2 {
        return Losses::default();
    }

    let plain = ["--text", "--no-color", "--no-line-number", "--no-column"];
    let grep = [&["grep"], &plain[..], &["-F", "-e", RECORD_LINE], &versions, &["--"]].concat();
    let found = wait_for(async || AsyncGit(folder).run(&grep).await).unwrap_or_default();
    for (version, line) in found.lines().filter_map(|line| line.split_once(':')) {
        past.records.entry(version).or_default().push(line.trim());
    }
    Losses::of(file, &past)
}

/// `log` has a line for each commit, and then `:MODE MODE BEFORE AFTER STATUS`.
fn file_changes(log: &str) -> Vec<FileChange<'_>> {
    let (mut changes, mut kind) = (Vec::new(), CommitKind::Other);
    for line in log.lines() {
        if let Some(commit) = line.strip_prefix("commit ") {
            kind = match commit.split_once(':').unwrap_or_default() {
                (parents, _) if parents.contains(' ') => CommitKind::Merge,
                (_, subject) if subject.starts_with("Revert ") => CommitKind::Revert,
                _ => CommitKind::Other,
            };
        } else if let [_, _, before, after, ..] = line.split(' ').collect::<Vec<_>>()[..] {
            changes.push(FileChange { before, after, kind });
        }
    }
    changes
}

/// The file on each side of the merge or squash that is under way or is the last commit, or of the commit
/// that a rebase or cherry-pick has stopped at.
pub fn merge_parents(path: &Path) -> Vec<String> {
    let (Some(folder), Some(name), Some(_)) =
        (path.parent(), path.file_name(), git::top_level(path))
    else {
        return Vec::new();
    };
    let git = Git(folder);
    let Some((commits, base)) = sides(git) else { return Vec::new() };
    let version = |commit: &str| version_at(git, commit, &name.to_string_lossy());
    let versions: Vec<_> = commits.iter().filter_map(|commit| version(commit)).collect();
    // If only one side changed it, git has taken that side whole, with any revert in it.
    let base = base.and_then(|base| version(&base));
    if base.is_some_and(|base| versions.contains(&base)) { Vec::new() } else { versions }
}

/// The two commits that are being joined, and the one that both started from.
fn sides(git: Git<'_>) -> Option<([String; 2], Option<String>)> {
    let [merge, picked, rebased, parent] =
        ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "HEAD^2"];
    let state = git.0.join(git.run(["rev-parse", "--git-dir"]).ok()?);
    let has = |name| state.join(name).exists();
    let merged = |theirs: &str, ours: &str| {
        ([theirs, ours].map(String::from), git.run(["merge-base", theirs, ours]).ok())
    };
    if let Some(squashed) = squashed_commit(&state) {
        return Some(merged(&squashed, "HEAD"));
    }
    let any = git.run([
        "rev-list",
        "--no-walk",
        "--ignore-missing",
        merge,
        picked,
        rebased,
        parent,
        "--",
    ]);
    any.ok().filter(|found| !found.is_empty())?;

    let exists = |name| git.commit(name).is_ok_and(|it| it.is_some());
    let replayed = |commit| ([commit, "HEAD"].map(String::from), Some(format!("{commit}^")));
    if exists(merge) {
        Some(merged(merge, "HEAD"))
    } else if exists(picked) {
        Some(replayed(picked))
    // Git may leave REBASE_HEAD behind when a rebase is over.
    } else if exists(rebased) && (has("rebase-merge") || has("rebase-apply")) {
        Some(replayed(rebased))
    } else {
        exists(parent).then(|| merged(parent, "HEAD^1"))
    }
}

/// Of a squash, git keeps only the message for its commit, which lists the latest commit first.
fn squashed_commit(state: &Path) -> Option<String> {
    let message = std::fs::read(state.join("SQUASH_MSG")).ok()?;
    let message = String::from_utf8_lossy(&message);
    let commit = message.lines().find_map(|line| line.strip_prefix("commit "))?;
    commit.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| commit.to_owned())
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
