//! A task's own checkout. jeff makes every commit in it, and no hook runs: a hook may be a file
//! that a builder has written.

use std::path::{Path, PathBuf};

use crate::base::Result;
use crate::git::Git;

pub struct Worktree {
    pub path: PathBuf,
    root: PathBuf,
    /// Keeps the work reachable, and lets the user look at it.
    pub branch: String,
}

/// Runs git in `folder` with hooks off.
pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Git(folder).run(["-c", "core.hooksPath=/dev/null"].iter().chain(arguments))
}

impl Worktree {
    /// Opens it at `commit`. What an earlier run or a person left there is kept under `refs/jeff`.
    pub fn open(root: &Path, path: PathBuf, name: &str, commit: &str) -> Result<Self> {
        let worktree = Self { path, root: root.to_owned(), branch: format!("jeff-task/{name}") };
        if !worktree.path.join(".git").exists() {
            let path = worktree.path.to_string_lossy();
            git(root, &["worktree", "add", "--force", "--force", "--detach", &path, commit])?;
        } else if worktree.differs_from(commit)? {
            let head = Git(&worktree.path).require_commit("HEAD")?;
            let kept = worktree.commit(&head, "Unfinished work")?;
            git(root, &["update-ref", &format!("refs/jeff/kept/{name}-{}", &kept[..8]), &kept])?;
        }
        worktree.restore(commit)?;
        Ok(worktree)
    }

    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        git(&self.path, arguments)
    }

    pub fn differs_from(&self, commit: &str) -> Result<bool> {
        let git = Git(&self.path);
        Ok(git.commit("HEAD").as_deref() != Some(commit) || git.is_dirty()?)
    }

    /// Ignored files stay, since they are dependencies and build output.
    pub fn restore(&self, commit: &str) -> Result<()> {
        self.git(&["checkout", "--quiet", "--force", "--detach", commit])?;
        self.git(&["clean", "--quiet", "--force", "-d"]).map(drop)
    }

    /// Commits the files as they are on top of `parent`, but for `.jeff`, which no task may touch.
    pub fn commit(&self, parent: &str, message: &str) -> Result<String> {
        self.git(&["add", "--all"])?;
        self.git(&["reset", "--quiet", parent, "--", ".jeff"])?;
        let commit =
            self.git(&["commit-tree", &self.git(&["write-tree"])?, "-p", parent, "-m", message])?;
        self.restore(&commit)?;
        Ok(commit)
    }

    /// Puts the change from `base` to `work` on `tip`, as one commit. Returns it and the files in
    /// which it holds conflict markers.
    pub fn replay(
        &self,
        [base, work, tip]: [&str; 3],
        message: &str,
    ) -> Result<(String, Vec<PathBuf>)> {
        let whole =
            self.git(&["commit-tree", &format!("{work}^{{tree}}"), "-p", base, "-m", message])?;
        self.restore(tip)?;
        let picked =
            self.git(&["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", &whole]);
        let conflicts = Git(&self.path).paths(["diff", "-z", "--name-only", "--diff-filter=U"])?;
        if conflicts.is_empty() {
            picked?;
        }
        Ok((self.commit(tip, message)?, conflicts))
    }

    pub fn mark(&self, commit: &str) -> Result<()> {
        self.git(&["branch", "--force", &self.branch, commit]).map(drop)
    }

    /// The work has landed, so a failure here loses nothing.
    pub fn remove(&self) {
        let _ = git(&self.root, &["worktree", "remove", "--force", &self.path.to_string_lossy()]);
        let _ = git(&self.root, &["branch", "--delete", "--force", &self.branch]);
    }
}
