//! What jeff asks of git. Nothing here blocks, and a git that was killed is always an error.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::child::{self, GitExit};
use super::places;
use crate::sys::{Context, Error, Hint, Result};

/// Leaves jeff's own state out of a status or a diff.
const ALL_BUT_STATE: &[&str] = &["--", ".", ":(exclude).jeff"];

/// A checkout or worktree.
#[derive(Debug, Clone, Copy)]
pub struct AsyncGit<'a>(pub &'a Path);

impl AsyncGit<'_> {
    /// What the command prints, without its last line break.
    pub async fn run(self, arguments: &[&str]) -> Result<String> {
        self.attempt(arguments).await?
    }

    /// The same, or `None` if git says no.
    pub async fn ask(self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self.attempt(arguments).await?.ok())
    }

    /// The inner error is git's own refusal. The outer one means that it gave no answer.
    pub async fn attempt(self, arguments: &[&str]) -> Result<Result<String>> {
        Ok(match child::run(self.0, arguments).await? {
            GitExit::Success(printed) => {
                Ok(String::from_utf8_lossy(&printed).trim_end_matches('\n').to_owned())
            }
            GitExit::Failure { error, .. } => Err(error),
        })
    }

    /// The same in a checkout whose `.git` cannot be believed, and whose files git keeps in `git_files`.
    pub async fn attempt_with(
        self,
        git_files: &Path,
        arguments: &[&str],
    ) -> Result<Result<String>> {
        let aim = places::aiming_at(git_files);
        self.attempt(&[&aim.each_ref().map(String::as_str), arguments].concat()).await
    }

    /// As [`Self::run`], on an index of its own.
    pub async fn run_on_index(self, index: &Path, arguments: &[&str]) -> Result<String> {
        match child::run_with(self.0, Some(index), arguments).await? {
            GitExit::Success(printed) => Ok(String::from_utf8_lossy(&printed).trim().to_owned()),
            GitExit::Failure { error, .. } => Err(error),
        }
    }

    /// Fails if git lacks what jeff asks of it.
    pub async fn require_version(self) -> Result<()> {
        let said = self.run(&["version"]).await?;
        let version = said.split(' ').nth(2).unwrap_or_default();
        let numbers: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        if numbers.len() < 2 || numbers[..2] >= [2, 31][..] {
            return Ok(());
        }
        Err(Error::new(format!("git {version} is too old for a build"))
            .with_hint("Install git 2.31 or later."))
    }

    /// The folder of git's files that all worktrees share.
    pub async fn common_folder(self) -> Result<PathBuf> {
        let folder = self.0.join(self.run(&["rev-parse", "--git-common-dir"]).await?);
        folder.canonicalize().cannot("find", &folder)
    }

    /// A commit for the user's history: signed, if they sign theirs.
    pub async fn commit_as_user(self, tree: &str, parent: &str, message: &str) -> Result<String> {
        let signs = self.ask(&["config", "--type=bool", "commit.gpgsign"]).await?;
        let commit = ["commit-tree", tree, "-p", parent, "-m", message];
        if signs.as_deref() != Some("true") {
            return self.run(&commit).await;
        }
        self.attempt(&[&commit[..], &["-S"]].concat()).await?.map_err(|error| {
            let step = Hint::retry_after("Unlock your signing key, so that git need not ask");
            error.within("cannot sign the commit, as commit.gpgsign asks").with_hint(step)
        })
    }

    /// The whole messages of the commits that `git log` selects.
    pub async fn messages(self, selection: &[&str]) -> Result<String> {
        self.run(&[&["log", "--no-show-signature", "--format=%B"], selection, &["--"]].concat())
            .await
    }

    /// The paths that a command with `-z` prints.
    pub async fn paths(self, arguments: &[&str]) -> Result<Vec<PathBuf>> {
        let listed = match child::run(self.0, arguments).await? {
            GitExit::Success(listed) => listed,
            GitExit::Failure { error, .. } => return Err(error),
        };
        let names = listed.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// The files that git does not ignore, among those that `patterns` match; all, if there are none.
    pub async fn visible_files(self, patterns: &[&str]) -> Result<Vec<PathBuf>> {
        let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"];
        self.paths(&[&listing, patterns].concat()).await
    }

    /// The full hash of a commit, if there is such a commit.
    pub async fn commit(self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).await
    }

    pub async fn require_commit(self, revision: &str) -> Result<String> {
        self.commit(revision).await?.ok_or_else(|| {
            Error::new(format!("`{revision}` is not a commit here"))
                .with_hint("Name a branch, a tag or a hash.")
        })
    }

    pub async fn is_ancestor(self, older: &str, newer: &str) -> Result<bool> {
        let question = ["merge-base", "--is-ancestor", "--end-of-options", older, newer];
        Ok(self.ask(&question).await?.is_some())
    }

    /// The text of a file as a commit has it, if it has.
    pub async fn file_at(self, commit: &str, file: &str) -> Result<Option<String>> {
        // A model may name anything, and no command can be given a NUL.
        if file.contains('\0') {
            return Ok(None);
        }
        self.ask(&["cat-file", "blob", &format!("{commit}:{file}")]).await
    }

    /// The same with nothing trimmed or replaced, so none if it is neither UTF-8 nor UTF-16.
    pub async fn exact_text_at(self, commit: &str, file: &str) -> Result<Option<String>> {
        Ok(self
            .bytes_at(commit, file)
            .await?
            .and_then(|bytes| crate::sys::encoding::decode(&bytes)))
    }

    pub async fn bytes_at(self, commit: &str, file: &str) -> Result<Option<Vec<u8>>> {
        Ok(match child::run(self.0, &["cat-file", "blob", &format!("{commit}:{file}")]).await? {
            GitExit::Success(bytes) => Some(bytes),
            GitExit::Failure { .. } => None,
        })
    }

    pub async fn ignores(self, file: &Path) -> Result<bool> {
        let question =
            [OsStr::new("check-ignore"), "--quiet".as_ref(), "--".as_ref(), file.as_ref()];
        Ok(!matches!(child::run(self.0, &question).await?, GitExit::Failure { code: 1, .. }))
    }

    pub async fn tracks(self, file: &Path) -> Result<bool> {
        let question =
            [OsStr::new("--literal-pathspecs"), "ls-files".as_ref(), "--".as_ref(), file.as_ref()];
        Ok(
            matches!(child::run(self.0, &question).await?, GitExit::Success(listed) if !listed.is_empty()),
        )
    }

    /// Whether anything outside `.jeff` differs from HEAD, untracked files included.
    pub async fn is_dirty(self) -> Result<bool> {
        let status = ["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal"];
        Ok(!self.run(&[&status, ALL_BUT_STATE].concat()).await?.is_empty())
    }

    /// The tracked files that differ between two commits, or between one and the working tree.
    pub async fn changed(self, revisions: &[&str]) -> Result<Vec<PathBuf>> {
        let diff = ["diff", "-z", "--name-only", "--no-renames"];
        self.paths(&[&diff, revisions, ALL_BUT_STATE].concat()).await
    }

    /// The same as a patch, whatever the user's settings for diffs.
    pub async fn patch(self, revisions: &[&str]) -> Result<String> {
        self.diff(&["--unified=3"], revisions).await
    }

    /// A patch with no context, from which no attribute can hide a file.
    pub async fn additions(self, revisions: &[&str]) -> Result<String> {
        self.diff(&["--unified=0", "--text"], revisions).await
    }

    pub async fn untracked(self) -> Result<Vec<PathBuf>> {
        let listing = ["ls-files", "-z", "--others", "--exclude-standard"];
        self.paths(&[&listing, ALL_BUT_STATE].concat()).await
    }

    async fn diff(self, options: &[&str], revisions: &[&str]) -> Result<String> {
        let diff = ["-c", "core.quotePath=false", "diff", "--find-renames"];
        let plain = ["--no-color", "--no-ext-diff", "--no-textconv"];
        let prefixes = ["--src-prefix=a/", "--dst-prefix=b/"];
        self.run(&[&diff[..], &plain, &prefixes, options, revisions, ALL_BUT_STATE].concat()).await
    }
}
