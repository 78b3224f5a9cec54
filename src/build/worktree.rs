//! A task's own checkout. jeff makes every commit in it, and no hook runs: a hook may be a file
//! that a builder has written.

use std::path::{Path, PathBuf};

use crate::sys::Result;
use crate::sys::git::Git;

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
    pub fn at(root: &Path, path: PathBuf, name: &str) -> Self {
        Self { path, root: root.to_owned(), branch: format!("jeff-task/{name}") }
    }

    /// Opens it at `commit`. What a stopped run or a person has left in it, or on its branch, is
    /// kept under the names that this returns.
    pub fn open(&self, commit: &str) -> Result<Vec<String>> {
        let root = &self.root;
        let mut strays = Vec::from_iter(Git(root).commit(&format!("refs/heads/{}", self.branch)));
        if !self.path.join(".git").exists() {
            let path = self.path.to_string_lossy();
            git(root, &["worktree", "add", "--force", "--force", "--detach", &path, commit])?;
        } else if self.differs_from(commit)? {
            strays.push(self.commit(&Git(&self.path).require_commit("HEAD")?, "Unfinished work")?);
        }
        strays.retain(|stray| {
            Git(root)
                .changed(&[&format!("{commit}...{stray}")])
                .map_or(true, |files| !files.is_empty())
        });
        self.restore(commit)?;
        let keep = |stray: &String| {
            let name = format!("refs/jeff/kept/{}", &stray[..12]);
            git(root, &["update-ref", &name, stray]).map(|_| name)
        };
        strays.iter().map(keep).collect()
    }

    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        Git(&self.path).paths([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])
    }

    /// Returns what it has removed.
    pub fn remove_ignored(&self, but: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut paths = self.ignored()?;
        paths.retain(|path| {
            !but.iter().any(|spared| path.starts_with(spared) || spared.starts_with(path))
        });
        for path in &paths {
            self.git(&[
                "--literal-pathspecs",
                "clean",
                "--quiet",
                "-ffdx",
                "--",
                &path.to_string_lossy(),
            ])?;
        }
        Ok(paths)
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
        self.git(&["clean", "--quiet", "-ffd"]).map(drop)
    }

    /// Commits the files as they are on top of `parent`, but for `.jeff`, which no task may touch.
    pub fn commit(&self, parent: &str, message: &str) -> Result<String> {
        // Git lists a folder only if it is a repository of its own, which could not be committed.
        for nested in
            Git(&self.path).untracked()?.iter().filter(|path| path.to_string_lossy().ends_with('/'))
        {
            let _ = std::fs::remove_dir_all(self.path.join(nested).join(".git"));
        }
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
