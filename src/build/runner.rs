//! Runs the project's own commands in a task's worktree.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BuildSetup;
use super::log::TaskReporter;
use super::report::Halt;
use super::shared::SharedState;
use super::worktree::Worktree;
use crate::sys::sandbox::{Purpose, Ran};
use crate::sys::text::{list, to_json};
use crate::sys::threads::off_thread;
use crate::sys::{Result, files};
use crate::tasks::transitions::CheckoutState;

pub struct CommandRunner<'a> {
    setup: &'a BuildSetup,
    shared: &'a SharedState,
    worktree: &'a Worktree,
    reporter: TaskReporter<'a>,
}

/// What the `setupCommand` was last run for, and the ignored paths that it left.
#[derive(Default, Serialize, Deserialize)]
struct Installation {
    base: String,
    installed: Vec<PathBuf>,
}

impl<'a> CommandRunner<'a> {
    pub fn new(
        setup: &'a BuildSetup,
        shared: &'a SharedState,
        worktree: &'a Worktree,
        reporter: TaskReporter<'a>,
    ) -> Self {
        Self { setup, shared, worktree, reporter }
    }

    /// Runs a command in `folder`, which is a checkout or lies in one. It may write to all of that
    /// checkout, and git is not asked anything before or after.
    pub async fn run(&self, command: &str, folder: &Path, purpose: Purpose) -> Result<Ran> {
        self.setup.confinement.run_in(command, folder, &self.worktree.cache(), purpose).await
    }

    /// Runs the `setupCommand` at `commit`, once for each `base`: a new one may need other packages.
    pub async fn set_up_worktree(&self, base: &str, commit: &str) -> Result<(), Halt> {
        let (config, last) = (self.setup.store.workspace.config(), self.last_installation()?);
        let Some(command) = config.text("setupCommand").filter(|_| last.base != base) else {
            return Ok(());
        };
        self.reporter.began("setup");
        self.worktree.remove_ignored(&last.installed).await?;
        let Ran { code, output } = self.run_at(command, commit, Purpose::SetUp).await?;
        if code != 0 {
            return Err(Halt::Waits(format!("the setupCommand `{command}` failed:\n{output}")));
        }
        let done =
            Installation { base: base.to_owned(), installed: self.worktree.ignored().await? };
        Ok(files::replace(&self.worktree.installed(), to_json(&done)?)?)
    }

    /// Runs a command at `commit`, and leaves the worktree as that commit has it.
    pub async fn run_command(&self, command: &str, commit: &str) -> Result<Ran> {
        self.run_at(command, commit, Purpose::Check).await
    }

    async fn run_at(&self, command: &str, commit: &str, purpose: Purpose) -> Result<Ran> {
        self.worktree.restore(commit).await?;
        let mut ran = self.run(command, self.worktree.path(), purpose).await?;
        if let (0, Some(file)) = (ran.code, self.worktree.git().changed(&[commit]).await?.first()) {
            ran = Ran {
                code: 1,
                output: format!(
                    "It passed, but only after changing {}, which is committed.",
                    file.display()
                ),
            };
        }
        self.worktree.restore(commit).await?;
        Ok(ran)
    }

    /// Runs the whole suite with no file that would not land, and logs the run.
    pub async fn suite(&self, commit: &str) -> Result<Ran> {
        let command = &self.setup.test_command;
        self.worktree.restore(commit).await?;
        let removed = self.worktree.remove_ignored(&self.last_installation()?.installed).await?;
        let mut ran = self.run_command(command, commit).await?;
        if !removed.is_empty() {
            let names = list(removed.iter().take(20).map(|path| path.display()));
            ran.output = format!(
                "{}\nIt ran without these, which git ignores and so would not land: {names}",
                ran.output
            );
        }
        self.log_suite(commit, ran.code == 0).await?;
        Ok(ran)
    }

    pub async fn log_suite(&self, commit: &str, is_green: bool) -> Result<()> {
        let (store, command) = (self.setup.store.clone(), self.setup.test_command.clone());
        let checkout = CheckoutState::clean_at(commit);
        off_thread(move || store.log_run(&command, is_green, &checkout)).await
    }

    /// Waits unless the suite is green at `commit`. A repository with no test yet needs no baseline.
    pub async fn require_green(&self, commit: &str) -> Result<(), Halt> {
        let (command, mut known) =
            (&self.setup.test_command, self.shared.red_baselines.lock().await);
        if !known.contains_key(commit) && !self.setup.store.was_green(commit, Some(command))? {
            self.reporter.began("the baseline");
            let Ran { code, output } = self.suite(commit).await?;
            let files = self
                .worktree
                .git()
                .run(&["ls-tree", "-r", "--name-only", commit])
                .await?
                .to_lowercase();
            let is_test = |file: &str| {
                !file.starts_with(".jeff/")
                    && ["test", ".spec.", "_spec."].iter().any(|word| file.contains(word))
            };
            known.extend(
                (code != 0 && files.lines().any(is_test)).then(|| (commit.to_owned(), output)),
            );
        }
        known.get(commit).map_or(Ok(()), |output| {
            Err(Halt::Waits(format!(
                "`{command}` is red without this task, at {}. Commit a fix, name another \
                 --test-command, or install what it needs with a setupCommand.\n{output}",
                &commit[..8]
            )))
        })
    }

    fn last_installation(&self) -> Result<Installation> {
        Ok(files::read_cached(&self.worktree.installed())?.unwrap_or_default())
    }
}
