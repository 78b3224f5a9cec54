//! Keeps a task's manifests, its lockfiles and what is installed in its worktree in step.

use std::path::PathBuf;

use super::BuildSetup;
use super::checkout::Sweep;
use super::log::TaskReporter;
use super::report::Halt;
use super::toolchain::{Addition, CheckoutUse, Manifests, PackageRequest, Readiness};
use super::toolchain::{RULE_FOR_ADDED, is_lockfile, is_manifest, merging, new_host};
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
        let manifests = self.setup.toolchain.manifests(git, commit).await?;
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

    /// A builder's `commit`, which is checked out, without any change to a lockfile that would
    /// have set-up fetch from a new address. [`Self::settle`] then renews that lockfile.
    pub async fn without_new_addresses(self, [base, before, commit]: [&str; 3]) -> Result<String> {
        let (git, mut is_changed) = (self.worktree.git(), false);
        for file in self.changed(before, commit).await?.iter().filter(|path| is_lockfile(path)) {
            let text =
                async |commit| git.file_at(commit, file).await.map(Option::unwrap_or_default);
            // An earlier builder may have removed it.
            let source = if text(before).await?.is_empty() { base } else { before };
            let (old, new) = (text(source).await?, text(commit).await?);
            // In JSON and YAML, an escape could hide one.
            let escapes = |text: &str| text.matches('\\').count();
            if new_host(&old, &new).is_some() || escapes(&new) > escapes(&old) {
                self.take(file, source).await?;
                is_changed = true;
            }
        }
        if is_changed {
            self.worktree.commit(commit, "Put the lockfiles back").await
        } else {
            Ok(commit.to_owned())
        }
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
        let (old, new) = (
            self.setup.toolchain.manifests(git, base).await?,
            self.setup.toolchain.manifests(git, commit).await?,
        );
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
            (self.setup.toolchain.manifests(git, tip).await?, self.changed(base, work).await?);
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
        let (checkout, purpose) = (self.worktree.checkout(), CheckoutUse::Work { base });
        let has_run = std::cell::Cell::new(false);
        let run = async |command: &str, purpose| {
            if !has_run.replace(true) {
                self.reporter.began("set-up", "installing packages");
            }
            self.run(command, purpose).await
        };
        let readiness = self.setup.toolchain.make_ready(checkout, commit, purpose, run).await?;
        if has_run.get() {
            self.worktree.restore(commit).await?;
        }
        Ok(readiness)
    }

    /// `commit` with what a package manager changes. That has the network, so it runs on a stand-in.
    async fn amend_by(self, command: &str, commit: &str) -> Result<Amended> {
        let (toolchain, checkout) = (&self.setup.toolchain, self.worktree.checkout());
        let before = match toolchain.stand_in(checkout.git(), commit).await? {
            Ok(stand_in) => stand_in.check_out(checkout).await?,
            Err(why) => return Ok(Err(why)),
        };
        self.reporter.note(format!("running {command}"));
        let limits = toolchain.wheels_only(checkout.git(), commit).await?;
        let script = format!("unset PYTHONPYCACHEPREFIX VIRTUAL_ENV\n{limits}{command}");
        let ran = self.run(&script, Purpose::SetUp).await?;
        toolchain.uninstall(checkout.path()).await?;
        let after = self.worktree.commit(&before, "Update the packages").await?;
        checkout.restore(commit, Sweep::All).await?;
        if ran.code != 0 {
            return Ok(Err(format!("`{command}` failed:\n{}\n{RULE_FOR_ADDED}", ran.output)));
        }
        let unlike = self.changed(&before, commit).await?;
        for file in self.changed(&before, &after).await? {
            if !is_manifest(&file) && !is_lockfile(&file) && !file.contains(".yarn/") {
                continue;
            } else if !unlike.contains(&file) {
                self.take(&file, &after).await?;
            } else if let Some(merged) = self.merged(&file, [&before, commit, &after]).await? {
                self.write(&file, &merged)?;
            } else {
                self.worktree.restore(commit).await?;
                return Ok(Err(format!(
                    "jeff cannot add to {file}. Edit it yourself, and jeff installs that"
                )));
            }
        }
        Ok(Ok(self.worktree.commit(commit, "Update the packages").await?))
    }

    async fn run(self, command: &str, purpose: Purpose) -> Result<Ran> {
        let (folder, cache) = (self.worktree.path(), self.worktree.cache());
        self.setup.confinement.run_in(command, folder, &cache, purpose).await
    }

    /// Makes `file` as `commit` has it, or removes it if that has none.
    async fn take(self, file: &str, commit: &str) -> Result<()> {
        let restore = ["--literal-pathspecs", "restore", "--staged", "--worktree", "--source"];
        self.worktree.git().run(&[&restore[..], &[commit, "--", file]].concat()).await.map(drop)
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
