//! The commands of [`AsyncGit`] as plain calls.

use std::path::{Path, PathBuf};

use super::AsyncGit;
use crate::sys::threads::wait_for;
use crate::sys::{Result, files};

/// The top of the checkout that holds `path`. Needs no `git` program.
pub fn top_level(path: &Path) -> Option<&Path> {
    // A sandbox may leave an empty `.git` in a folder that it has guarded, such as /tmp.
    path.ancestors()
        .find(|folder| folder.join(".git").is_file() || folder.join(".git/HEAD").exists())
}

/// Whether git ignores `file`. In a checkout where git cannot tell, it counts as ignored.
pub fn ignores(file: &Path) -> bool {
    top_level(file)
        .is_some_and(|top| Git(top).wait(async |git| git.ignores(file).await) != Ok(false))
}

/// Whether `file` may have come with a clone: it is committed, or git gave no answer.
pub fn tracks(file: &Path) -> bool {
    top_level(file)
        .is_some_and(|top| Git(top).wait(async |git| git.tracks(file).await) != Ok(false))
}

/// A checkout or worktree. Each call blocks its thread.
#[derive(Debug, Clone, Copy)]
pub struct Git<'a>(pub &'a Path);

impl Git<'_> {
    pub fn run<const N: usize>(self, arguments: [&str; N]) -> Result<String> {
        self.wait(async |git| git.run(&arguments).await)
    }

    pub fn ask<const N: usize>(self, arguments: [&str; N]) -> Result<Option<String>> {
        self.wait(async |git| git.ask(&arguments).await)
    }

    pub fn commit(self, revision: &str) -> Result<Option<String>> {
        self.wait(async |git| git.commit(revision).await)
    }

    pub fn require_commit(self, revision: &str) -> Result<String> {
        self.wait(async |git| git.require_commit(revision).await)
    }

    pub fn is_dirty(self) -> Result<bool> {
        self.wait(async |git| git.is_dirty().await)
    }

    pub fn changed(self, revisions: &[&str]) -> Result<Vec<PathBuf>> {
        self.wait(async |git| git.changed(revisions).await)
    }

    pub fn patch(self, revisions: &[&str]) -> Result<String> {
        self.wait(async |git| git.patch(revisions).await)
    }

    pub fn additions(self, revisions: &[&str]) -> Result<String> {
        self.wait(async |git| git.additions(revisions).await)
    }

    pub fn untracked(self) -> Result<Vec<PathBuf>> {
        self.wait(async |git| git.untracked().await)
    }

    /// The files that git does not ignore.
    pub fn visible_files(self, patterns: &[&str]) -> Result<Vec<PathBuf>> {
        self.wait(async |git| git.visible_files(patterns).await)
    }

    /// Lists `pattern` once in `info/exclude`, which is never committed.
    pub fn exclude(self, pattern: &str) -> Result<()> {
        let path = self.0.join(self.run(["rev-parse", "--git-path", "info/exclude"])?);
        let mut listed = files::read_optional(&path)?.unwrap_or_default();
        if String::from_utf8_lossy(&listed).lines().any(|line| line == pattern) {
            return Ok(());
        }
        listed.extend(listed.last().filter(|last| **last != b'\n').map(|_| b'\n'));
        listed.extend(format!("{pattern}\n").bytes());
        files::create_folder(path.parent().unwrap_or(self.0), "")?;
        files::replace(&path, listed)
    }

    fn wait<T: Send>(self, call: impl AsyncFnOnce(AsyncGit<'_>) -> Result<T> + Send) -> Result<T> {
        wait_for(async move || call(AsyncGit(self.0)).await)
    }
}
