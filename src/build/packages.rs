//! Keeps a task's manifests, its lockfiles and what is installed in its worktree in step.

use std::path::PathBuf;

use super::BuildSetup;
use super::log::TaskReporter;
use super::report::Halt;
use super::toolchain::{Addition, CheckoutUse, Manifests, PackageRequest, Readiness};
use super::toolchain::{is_lockfile, is_manifest, merging};
use super::worktree::Worktree;
use crate::sys::sandbox::{Purpose, Ran};
use crate::sys::{Result, files};

#[derive(Clone, Copy)]
pub struct Packages<'a> {
    pub setup: &'a BuildSetup,
    pub worktree: &'a Worktree,
    pub reporter: TaskReporter<'a>,
}

/// A commit, or why there is none, in words for a builder.
pub type Amended = Result<String, String>;

impl Packages<'_> {
    /// Sets the worktree up for a step. Where the task's own work is at fault, the step goes on,
    /// since only a builder can mend that.
    pub async fn prepare(self, base: &str, commit: &str) -> Result<(), Halt> {
        match self.make_ready(base, commit).await? {
            Readiness::Failed(why) if base == commit => Err(Halt::Waits(format!(
                "{why}\nCommit a fix, or set `setupCommand` in .jeff/config.json; an empty one runs nothing."
            ))),
            Readiness::Failed(_) | Readiness::Ready => Ok(()),
        }
    }

    /// `commit` with one more package.
    pub async fn add(self, base: &str, commit: &str, request: &PackageRequest) -> Result<Amended> {
        let git = self.worktree.git();
        self.worktree.restore(commit).await?;
        if let Some(file) = Manifests::conflicted(git, commit).await? {
            return Ok(Err(format!("resolve the conflict in {file} first")));
        }
        let manifests = Manifests::read(git, commit).await?;
        let added = match self.setup.toolchain.addition(&manifests, request) {
            Err(why) => Err(why),
            Ok(Addition::Run(command)) => self.amend_by(&command, commit).await?,
            Ok(Addition::Write { file, text }) => {
                self.write(&file, &text)?;
                Ok(self.worktree.commit(commit, "Add a package").await?)
            }
        };
        self.once_ready(base, added).await
    }

    /// A builder's `commit`, made on `before`, with lockfiles that fit its manifests.
    pub async fn settle(self, [base, before, commit]: [&str; 3]) -> Result<Amended> {
        let (git, toolchain) = (self.worktree.git(), &self.setup.toolchain);
        let changed = self.changed(base, commit).await?;
        if !changed.iter().any(|path| is_manifest(path) || is_lockfile(path)) {
            return self.once_ready(base, Ok(commit.to_owned())).await;
        }
        if let Some(file) = Manifests::conflicted(git, commit).await? {
            return Ok(Err(format!("a conflict marker is left in {file}")));
        }
        let (old, new) = (Manifests::read(git, base).await?, Manifests::read(git, commit).await?);
        if let Some(file) = toolchain.dropped_lockfile(&old, &new) {
            return Ok(Err(format!("it removes {file}. Put that back: jeff keeps it up to date")));
        }
        let is_new = toolchain.relock(&new, &self.changed(before, commit).await?).is_some();
        if !is_new && self.make_ready(base, commit).await? == Readiness::Ready {
            return Ok(Ok(commit.to_owned()));
        }
        let settled = match toolchain.relock(&new, &changed) {
            Some(command) => self.amend_by(&command, commit).await?,
            None => Ok(commit.to_owned()),
        };
        self.once_ready(base, settled).await
    }

    /// Resolves the conflicts that need no builder. `commit` is the change from `base` to `work` on
    /// `tip`, with markers. Returns it anew, with the conflicts that are left.
    pub async fn mend(
        self,
        [base, work, tip]: [&str; 3],
        (commit, conflicts): (String, Vec<PathBuf>),
    ) -> Result<(String, Vec<PathBuf>)> {
        if conflicts.is_empty() {
            return Ok((commit, conflicts));
        }
        let (git, toolchain) = (self.worktree.git(), &self.setup.toolchain);
        let (manifests, changed) =
            (Manifests::read(git, tip).await?, self.changed(base, work).await?);
        let mut left = Vec::new();
        for path in conflicts {
            let file = path.to_string_lossy();
            if is_lockfile(&file) && toolchain.relocks(&manifests, &changed, &file) {
                git.run(&["--literal-pathspecs", "checkout", tip, "--", &file]).await?;
            } else if let Some(merged) = self.merged(&file, [base, tip, work]).await? {
                self.write(&file, &merged)?;
            } else {
                left.push(path);
            }
        }
        let commit = self.worktree.commit(tip, "The task's work").await?;
        // If this fails or cannot run yet, the lockfile is stale, and the next builder's turn renews it.
        if let Some(command) = toolchain.relock(&manifests, &changed)
            && Manifests::conflicted(git, &commit).await?.is_none()
            && self.amend_by(&command, &commit).await?.is_ok()
        {
            return Ok((self.worktree.commit(tip, "The task's work").await?, left));
        }
        Ok((commit, left))
    }

    async fn merged(self, file: &str, [base, ours, theirs]: [&str; 3]) -> Result<Option<String>> {
        let text = async |commit| self.worktree.git().file_at(commit, file).await;
        Ok(match [text(base).await?, text(ours).await?, text(theirs).await?] {
            [Some(base), Some(ours), Some(theirs)] => {
                merging::manifest(file, [&base, &ours, &theirs])
            }
            _ => None,
        })
    }

    async fn once_ready(self, base: &str, amended: Amended) -> Result<Amended> {
        let Ok(commit) = amended else { return Ok(amended) };
        Ok(match self.make_ready(base, &commit).await? {
            Readiness::Ready => Ok(commit),
            Readiness::Failed(why) => Err(why),
        })
    }

    async fn make_ready(self, base: &str, commit: &str) -> Result<Readiness> {
        let (folder, purpose) = (self.worktree.path(), CheckoutUse::Work { base });
        let has_run = std::cell::Cell::new(false);
        let run = async |command: &str| {
            if !has_run.replace(true) {
                self.reporter.began("setup");
            }
            self.run(command).await
        };
        let readiness = self.setup.toolchain.make_ready(folder, commit, purpose, run).await?;
        if has_run.get() {
            self.worktree.restore(commit).await?;
        }
        Ok(readiness)
    }

    /// Commits what a package manager changes, with nothing installed to mislead it.
    async fn amend_by(self, command: &str, commit: &str) -> Result<Amended> {
        let (toolchain, folder) = (&self.setup.toolchain, self.worktree.path());
        self.reporter.note(format!("running {command}"));
        toolchain.uninstall(folder).await?;
        let ran = self.run(&format!("unset PYTHONPYCACHEPREFIX VIRTUAL_ENV\n{command}")).await?;
        toolchain.uninstall(folder).await?;
        if ran.code != 0 {
            self.worktree.restore(commit).await?;
            return Ok(Err(format!("`{command}` failed:\n{}", ran.output)));
        }
        Ok(Ok(self.worktree.commit(commit, "Update the packages").await?))
    }

    async fn run(self, command: &str) -> Result<Ran> {
        let (folder, cache) = (self.worktree.path(), self.worktree.cache());
        self.setup.confinement.run_in(command, folder, &cache, Purpose::SetUp).await
    }

    /// In place of a link, never through it.
    fn write(self, file: &str, text: &str) -> Result<()> {
        let path = self.worktree.path().join(file);
        if path.is_symlink() {
            let _ = std::fs::remove_file(&path);
        }
        files::replace_unsynced(&path, text)
    }

    async fn changed(self, from: &str, to: &str) -> Result<Vec<String>> {
        let changed = self.worktree.git().changed(&[from, to]).await?;
        Ok(changed.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }
}
