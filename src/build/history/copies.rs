//! Finds a task's work again after a rebase or a squash has given it another commit.

use std::collections::HashSet;

use super::History;
use crate::build::gate::remarks::is_test_file;
use crate::spec::checkboxes;
use crate::sys::Result;
use crate::sys::git::AsyncGit;

/// A commit that changes more files is known by the first of them.
const MOST_FILES: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub enum Found {
    /// Its message names the task.
    Named(String),
    /// Its message does not, but it makes at least half of the task's changes, and of those that
    /// are no tests.
    Alike(String),
}

impl Found {
    pub fn commit(&self) -> &str {
        match self {
            Self::Named(commit) | Self::Alike(commit) => commit,
        }
    }
}

/// The commit among `revisions`, other than `original`, that holds the work of `task`.
pub async fn find(
    git: AsyncGit<'_>,
    task: &str,
    original: &str,
    revisions: &[&str],
) -> Result<Option<Found>> {
    let later = format!("^{original}");
    let revisions = [revisions, &[&later]].concat();
    // In another clone, the original may never have been.
    let is_here = git.commit(original).await?.is_some();
    let own = if is_here {
        History::of(git, &["--no-walk", original]).await?
    } else {
        History::default()
    };
    let title = own.0.iter().find(|entry| entry.task == task).map(|entry| &*entry.title);
    let history = History::of(git, &revisions).await?;
    let named = history.standing().rfind(|it| it.is_named(task, title.unwrap_or(&it.title)));
    match named {
        Some(entry) => Ok(Some(Found::Named(entry.commit.clone()))),
        None if is_here => Ok(alike(git, original, &revisions).await?.map(Found::Alike)),
        None => Ok(None),
    }
}

/// Whether the history of `revision` holds the work, as `original` or as a copy.
pub async fn is_in(git: AsyncGit<'_>, task: &str, original: &str, revision: &str) -> Result<bool> {
    Ok(git.is_ancestor(original, revision).await?
        || find(git, task, original, &[revision]).await?.is_some())
}

async fn alike(git: AsyncGit<'_>, original: &str, revisions: &[&str]) -> Result<Option<String>> {
    let parent = format!("{original}^");
    if git.commit(&parent).await?.is_none() {
        return Ok(None);
    }
    let files = git.changed(&[&parent, original]).await?;
    let files: Vec<_> = files.iter().take(MOST_FILES).filter_map(|file| file.to_str()).collect();
    if files.is_empty() {
        return Ok(None);
    }
    let patches = async |revisions: &[&str], files: &[&str]| {
        let log = ["--literal-pathspecs", "log", "--ignore-missing", "--no-show-signature"];
        let form = ["--format=%x00%H", "--patch", "--unified=0", "--no-renames", "--full-index"];
        let plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-follow"];
        git.run(&[&log[..], &form, &plain, revisions, &["--"], files].concat()).await
    };
    let alone = ["--no-walk", original];
    let (own, others) = (patches(&alone, &files).await?, patches(revisions, &files).await?);
    let code: Vec<_> = files.iter().copied().filter(|file| !is_test_file(file)).collect();
    let code = if code.is_empty() { String::new() } else { patches(&alone, &code).await? };
    let (wanted, mut work) = (changes(&own), changes(&code));
    work.retain(|line| !is_box(&line[1..]));
    let shares = others.split('\0').filter_map(|entry| {
        let (commit, patch) = entry.split_once('\n')?;
        let made = changes(patch);
        let has_half = |of: &HashSet<_>| made.intersection(of).count() * 2 >= of.len();
        (has_half(&wanted) && has_half(&work)).then(|| (made.intersection(&wanted).count(), commit))
    });
    let best = shares.filter(|(shared, _)| *shared > 0).max_by_key(|(shared, _)| *shared);
    Ok(best.map(|(_, commit)| commit.to_owned()))
}

/// A tick in the plan is no part of the work.
fn is_box(line: &str) -> bool {
    checkboxes::ticked(line, &[1]) != checkboxes::unticked(line, &[1])
}

/// The added and removed lines that say something. A binary file counts by its new content.
fn changes(patch: &str) -> HashSet<&str> {
    let lines: Vec<_> = patch.lines().collect();
    let binaries = lines.windows(2).filter(|pair| pair[1].starts_with("Binary files "));
    let binaries = binaries.filter_map(|pair| pair[0].split_once("..")).map(|(_, blob)| blob);
    let is_change = |line: &&str| {
        line.starts_with(['+', '-'])
            && !line.starts_with("+++ ")
            && !line.starts_with("--- ")
            && line.contains(char::is_alphanumeric)
    };
    patch.lines().filter(is_change).map(str::trim_end).chain(binaries).collect()
}
