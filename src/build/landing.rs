//! Puts a passed task on its branch as one commit, gated as it lands. One task at a time.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::building::rejected;
use super::gate::{GateResult, Gatekeeper};
use super::history::message;
use super::intent::{INTENT, Intent};
use super::log::TaskReporter;
use super::packages::Packages;
use super::record::TaskRecord;
use super::report::Halt;
use super::shared::SharedState;
use super::target::Target;
use super::ticking::Remark;
use super::worktree::Worktree;
use super::{BuildSetup, TaskOutcome, bookkeeping, rules, ticking};
use crate::sys::git::AsyncGit;
use crate::sys::text::{list, to_json};
use crate::sys::{Error, Result, files};
use crate::tasks::transitions::Change;
use crate::tasks::{Stage, Task};

/// How often the branch may move during a landing before the task waits.
const TRIES: usize = 5;

pub struct Landing<'a> {
    pub setup: &'a BuildSetup,
    pub shared: &'a SharedState,
    pub record: &'a TaskRecord<'a>,
    pub target: &'a Target,
    pub worktree: &'a Worktree,
    pub gate: Gatekeeper<'a>,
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

impl Landing<'_> {
    /// `done` is the task as it will be written once it has landed.
    pub async fn land(&self, done: Task) -> Result<LandingResult, Halt> {
        let _turn = self.shared.landing.lock().await;
        self.reporter.began("landing", "committing the change");
        let (base, work) = (&self.record.state.base, &self.record.state.checkpoint);
        let judged = self.worktree.git().additions(&[base, work]).await?;
        let packages =
            Packages { setup: self.setup, worktree: self.worktree, reporter: self.reporter };
        for _ in 0..TRIES {
            let tip = self.target.tip(self.setup).await?;
            let replayed = self.worktree.replay([base, work, &tip]).await?;
            let (mut commit, conflicts) = packages.mend([base, work, &tip], replayed).await?;
            let gated = if conflicts.is_empty() {
                commit = self.for_history(&done, &tip, &format!("{commit}^{{tree}}")).await?;
                self.gated(&done, &judged, &tip, &commit).await?
            } else {
                Err(back_to_resolve(&done, &conflicts))
            };
            let commit = match gated {
                Ok(gated) => gated,
                Err(changes) => {
                    self.worktree.restore(&commit).await?;
                    return Ok(LandingResult::SentBack { base: tip, checkpoint: commit, changes });
                }
            };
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

    /// The same files in a commit as the user wants theirs.
    async fn for_history(&self, done: &Task, tip: &str, tree: &str) -> Result<String> {
        let store = &self.setup.store;
        let message = message::landed(done, store.workspace.config().text("commitSubject"));
        AsyncGit(store.root()).commit_as_user(tree, tip, &message).await
    }

    /// The commit to land for `commit`, which is the work as it stands on `tip`: with the task's
    /// boxes ticked, if the gate passes that. The inner error sends the task back.
    async fn gated(
        &self,
        done: &Task,
        judged: &str,
        tip: &str,
        commit: &str,
    ) -> Result<Result<String, Vec<Change>>, Halt> {
        let (git, store) = (self.worktree.git(), &self.setup.store);
        if !rules::is_same_change(judged, &git.additions(&[tip, commit]).await?) {
            return Ok(Err(vec![Change::Void]));
        }
        let mut red_with_ticks = None;
        if let Some(tree) = ticking::ticked_tree(store, self.target, done, commit).await? {
            let ticked = self.for_history(done, tip, &tree).await?;
            match self.gate.run(tip, &ticked).await? {
                GateResult::Green => return Ok(Ok(ticked)),
                GateResult::Red(why) => red_with_ticks = Some(why),
            }
        }
        let gated = &self.record.state.checkpoint;
        let is_as_gated = git.changed(&[gated, commit]).await?.is_empty()
            && store.was_green_afresh(gated, &self.setup.test_command)?;
        if !is_as_gated && let GateResult::Red(why) = self.gate.run(tip, commit).await? {
            let reason = format!("with the work that has landed meanwhile, {why}");
            return Ok(Err(rejected(Stage::Implement, reason)));
        }
        if let Some(why) = red_with_ticks {
            let (id, why) =
                (&done.id, why.lines().next().unwrap_or_default().trim_end_matches(':'));
            self.gate.warn(format!(
                "The commit of task {id} does not tick its box in the plan, since with the tick {why}."
            ));
        }
        Ok(Ok(commit.to_owned()))
    }

    async fn move_branch(&self, intent: Intent) -> Result<TaskOutcome, Halt> {
        let _moving = self.shared.branches.lock().await;
        if self.record.is_given_up().await? {
            return Err(Halt::Waits("it was given up while it was being built".into()));
        }
        self.setup.require_current(self.record.task()).await?;
        files::replace(&self.worktree.beside(INTENT), to_json(&intent)?)?;
        self.must_finish.set(true);
        let root = AsyncGit(self.setup.store.root());
        if let Some(refusal) = self.target.fast_forward(root, &intent.commit).await? {
            files::require_space(root.0)?;
            let _ = std::fs::remove_file(self.worktree.beside(INTENT));
            let (branch, work) = (&self.target.branch, self.worktree.branch());
            return Err(Halt::Waits(format!(
                "it has passed, on {work}, but {branch} cannot move. Commit the files named here, or set just those aside with `git stash push -u -- FILE`.\n{refusal}"
            )));
        }
        Ok(self.conclude(intent).await?)
    }

    async fn conclude(&self, intent: Intent) -> Result<TaskOutcome> {
        let (commit, defaults) = (intent.commit.clone(), defaults(&intent.task).to_vec());
        let (target, suite) = (self.target.clone(), self.setup.test_command.clone());
        let ticked = ticking::tick_the_rest(&self.setup.store, &intent.task, &commit).await;
        let failed = |error: Error| {
            vec![Remark::StillOpen(format!("its box is not ticked: {}", error.cause))]
        };
        for remark in ticked.unwrap_or_else(failed) {
            match remark {
                Remark::Ticked(note) => self.reporter.note(note),
                Remark::StillOpen(note) => {
                    let warning = format!("Task {} has landed, but {note}.", intent.task.id);
                    self.shared.warnings.borrow_mut().push(warning);
                    self.reporter.note(note);
                }
            }
        }
        let amended = self.setup.store.edit(move |writer| {
            writer.store().adopt_test_command(&suite)?;
            bookkeeping::close(writer, intent.task.clone(), &intent.commit, &target)?;
            Ok(bookkeeping::amend(writer, &intent, &target))
        });
        let amended = amended.await?.unwrap_or_else(|error| {
            self.reporter.note(format!(
                "its bookkeeping is not in the commit. Commit .jeff yourself. {}",
                error.cause
            ));
            None
        });
        let (commit, branch) = (amended.unwrap_or(commit), self.target.branch.clone());
        self.gate.log(&commit, true).await?;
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
