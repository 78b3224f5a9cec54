//! Runs the project's own commands in a task's worktree.

use std::path::Path;

use super::BuildSetup;
use super::shared::SharedState;
use super::worktree::Worktree;
use crate::sys::Result;
use crate::sys::sandbox::{Purpose, Ran};

pub struct CommandRunner<'a> {
    setup: &'a BuildSetup,
    shared: &'a SharedState,
    worktree: &'a Worktree,
}

impl<'a> CommandRunner<'a> {
    pub fn new(setup: &'a BuildSetup, shared: &'a SharedState, worktree: &'a Worktree) -> Self {
        Self { setup, shared, worktree }
    }

    /// Runs a command in `folder`, which is a checkout or lies in one. It may write to all of that
    /// checkout, and git is not asked anything before or after.
    pub async fn run(&self, command: &str, folder: &Path, purpose: Purpose) -> Result<Ran> {
        self.setup.confinement.run_in(command, folder, &self.worktree.cache(), purpose).await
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
        self.worktree.move_to(commit).await?;
        let command = self.setup.toolchain.activated(command);
        let ran = self.run(&command, self.worktree.path(), purpose).await?;
        let ran = ran.after_changing(self.worktree.first_edit().await?);
        self.worktree.restore(commit).await?;
        Ok(ran)
    }
}
