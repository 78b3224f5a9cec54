//! Puts a passed task on its branch as one commit, gated as it lands. One task at a time.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::building::rejected;
use super::log::TaskReporter;
use super::record::TaskRecord;
use super::report::Halt;
use super::runner::CommandRunner;
use super::shared::SharedState;
use super::target::Target;
use super::worktree::Worktree;
use super::{BuildSetup, TaskOutcome, bookkeeping, rules};
use crate::sys::git::AsyncGit;
use crate::sys::sandbox::Ran;
use crate::sys::text::{list, to_json};
use crate::sys::{Result, files};
use crate::tasks::transitions::Change;
use crate::tasks::{Stage, Task};

/// How often the branch may move during a landing before the task waits.
const TRIES: usize = 5;
const INTENT: &str = "landing.json";

pub struct Landing<'a> {
    pub setup: &'a BuildSetup,
    pub shared: &'a SharedState,
    pub record: &'a TaskRecord<'a>,
    pub target: &'a Target,
    pub worktree: &'a Worktree,
    pub runner: &'a CommandRunner<'a>,
    pub reporter: TaskReporter<'a>,
    /// Set once the branch begins to move. From then on a stop waits for the job's end.
    pub must_finish: &'a Cell<bool>,
}

pub enum LandingResult {
    Landed(TaskOutcome),
    /// The work now stands on `base`, as `checkpoint`.
    SentBack {
        base: String,
        checkpoint: String,
        changes: Vec<Change>,
    },
}

/// Written before the branch moves, so that a kill at that moment lands nothing twice.
#[derive(Serialize, Deserialize)]
struct Intent {
    commit: String,
    task: Task,
}

impl Landing<'_> {
    /// `done` is the task as it will be written once it has landed.
    pub async fn land(&self, done: Task) -> Result<LandingResult, Halt> {
        let _turn = self.shared.landing.lock().await;
        self.reporter.began("landing");
        let (base, work) = (&self.record.state.base, &self.record.state.checkpoint);
        let judged = self.worktree.git().additions(&[base, work]).await?;
        for _ in 0..TRIES {
            let tip = self.target.tip(self.setup).await?;
            let (commit, conflicts) =
                self.worktree.replay([base, work, &tip], &message(&done)).await?;
            let back = if conflicts.is_empty() {
                self.objection(&done, &judged, &tip, &commit).await?
            } else {
                Some(back_to_resolve(&done, &conflicts))
            };
            if let Some(changes) = back {
                self.worktree.restore(&commit).await?;
                return Ok(LandingResult::SentBack { base: tip, checkpoint: commit, changes });
            }
            if self.target.tip(self.setup).await? == tip {
                return self
                    .move_branch(Intent { commit, task: done })
                    .await
                    .map(LandingResult::Landed);
            }
        }
        Err(Halt::Waits(format!("it has passed, but {} keeps moving", self.target.branch)))
    }

    pub async fn finish_interrupted(&self) -> Result<Option<TaskOutcome>> {
        let Some(intent) = files::read_cached::<Intent>(&self.worktree.beside(INTENT))? else {
            return Ok(None);
        };
        if !self.worktree.git().is_ancestor(&intent.commit, &self.target.reference()).await? {
            return Ok(None);
        }
        let _turn = self.shared.landing.lock().await;
        let _moving = self.shared.branches.lock().await;
        self.must_finish.set(true);
        self.conclude(intent).await.map(Some)
    }

    /// Why `commit`, the work as it stands on `tip`, cannot land on the judgments that it has.
    async fn objection(
        &self,
        done: &Task,
        judged: &str,
        tip: &str,
        commit: &str,
    ) -> Result<Option<Vec<Change>>, Halt> {
        let git = self.worktree.git();
        let is_as_gated = git.changed(&[&self.record.state.checkpoint, commit]).await?.is_empty()
            && done.tests.gate.as_ref().is_some_and(|gate| gate.command == self.setup.test_command);
        self.runner.set_up_worktree(tip, commit).await?;
        if !rules::is_same_change(judged, &git.additions(&[tip, commit]).await?) {
            return Ok(Some(vec![Change::Void]));
        }
        if !is_as_gated && let Ran { code: 1.., output } = self.runner.suite(commit).await? {
            self.runner.require_green(tip).await?;
            let reason =
                format!("with the work that has landed meanwhile, the suite is red:\n{output}");
            return Ok(Some(rejected(Stage::Implement, reason)));
        }
        Ok(None)
    }

    async fn move_branch(&self, intent: Intent) -> Result<TaskOutcome, Halt> {
        let _moving = self.shared.branches.lock().await;
        if self.record.is_given_up().await? {
            return Err(Halt::Waits("it was given up while it was being built".into()));
        }
        files::replace(&self.worktree.beside(INTENT), to_json(&intent)?)?;
        self.must_finish.set(true);
        let root = AsyncGit(self.setup.store.root());
        if let Some(refusal) = self.target.fast_forward(root, &intent.commit).await? {
            self.worktree.restore(&self.record.state.checkpoint).await?;
            let (branch, work) = (&self.target.branch, self.worktree.branch());
            return Err(Halt::Waits(format!(
                "it has passed, on {work}, but {branch} cannot move. Commit the files named here, or set just those aside with `git stash push -u -- FILE`.\n{refusal}"
            )));
        }
        Ok(self.conclude(intent).await?)
    }

    async fn conclude(&self, Intent { commit, task }: Intent) -> Result<TaskOutcome> {
        let (message, defaults) = (message(&task), defaults(&task).to_vec());
        let (target, worktree, landed) =
            (self.target.clone(), self.worktree.clone(), commit.clone());
        let suite = self.setup.test_command.clone();
        let amended = self.setup.store.edit(move |writer| {
            writer.store().adopt_test_command(&suite)?;
            bookkeeping::close(writer, task, &landed, &target)?;
            Ok(bookkeeping::amend(writer, &worktree, &target, &landed, &message))
        });
        let amended = amended.await?.unwrap_or_else(|error| {
            self.reporter.note(format!(
                "its bookkeeping is not in the commit. Commit .jeff yourself. {}",
                error.cause
            ));
            None
        });
        let (commit, branch) = (amended.unwrap_or(commit), self.target.branch.clone());
        self.runner.log_suite(&commit, true).await?;
        self.worktree.remove().await;
        self.reporter.note(format!("landed on {branch} as {}", &commit[..8]));
        Ok(TaskOutcome::Landed { commit, branch, defaults })
    }
}

fn back_to_resolve(task: &Task, conflicts: &[PathBuf]) -> Vec<Change> {
    let in_tests =
        task.test_files().iter().any(|test| conflicts.iter().any(|file| file == Path::new(test)));
    let reason = format!(
        "other work has landed meanwhile. Resolve the conflicts in {}, keeping both changes",
        list(conflicts.iter().map(|file| file.display()))
    );
    rejected(if in_tests { Stage::Plan } else { Stage::Implement }, reason)
}

fn defaults(task: &Task) -> &[String] {
    task.ticket.as_ref().map_or(&[], |origin| &origin.defaults)
}

fn message(task: &Task) -> String {
    let rests_on: String =
        defaults(task).iter().map(|default| format!("\nDefault {default}")).collect();
    format!("{}\n{rests_on}", task.commit_subject()).trim_end().to_owned()
}
