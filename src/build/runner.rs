//! Runs the project's own commands in a task's worktree.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BuildSetup;
use super::log::TaskReporter;
use super::report::Halt;
use super::shared::SharedState;
use super::worktree::Worktree;
use crate::sys::sandbox::{Purpose, Ran};
use crate::sys::text::to_json;
use crate::sys::{Result, files};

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
        let _beside_others = self.shared.test_runs.read().await;
        self.run_at(command, commit, Purpose::Check).await
    }

    /// The same for tests that should pass. If they do not, they run once more, and alone.
    pub async fn run_twice(&self, command: &str, commit: &str) -> Result<Ran> {
        let first = self.run_command(command, commit).await?;
        if first.code == 0 {
            return Ok(first);
        }
        let _alone = self.shared.test_runs.write().await;
        self.run_at(command, commit, Purpose::Check).await
    }

    async fn run_at(&self, command: &str, commit: &str, purpose: Purpose) -> Result<Ran> {
        self.worktree.restore(commit).await?;
        let mut ran = self.run(command, self.worktree.path(), purpose).await?;
        if let (0, Some(file)) = (ran.code, self.worktree.first_edit().await?) {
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

    fn last_installation(&self) -> Result<Installation> {
        Ok(files::read_cached(&self.worktree.installed())?.unwrap_or_default())
    }
}
