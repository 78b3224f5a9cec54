//! One task, from wherever it stands to a commit or a question.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::building::{BuildSteps, rejected};
use super::gate::{Gatekeeper, remarks};
use super::history::History;
use super::judging::JudgingSteps;
use super::landing::{Landing, LandingResult};
use super::log::TaskReporter;
use super::packages::Packages;
use super::record::TaskRecord;
use super::report::Halt;
use super::rules::{self, NextStep};
use super::runner::CommandRunner;
use super::shared::SharedState;
use super::specialists::Specialists;
use super::target::Target;
use super::worktree::Worktree;
use super::{BuildSetup, TaskOutcome, ticking};
use crate::sys::git::AsyncGit;
use crate::sys::{Result, clock, files};
use crate::tasks::transitions::Change;
use crate::tasks::validate::Summary;
use crate::tasks::{Stage, Status};

/// How long a stop waits for git to commit the work of a call that has ended.
const TIME_TO_SAVE: Duration = Duration::from_secs(5);

/// Owns the parts, and lends each step those that it may use.
struct TaskJob<'a> {
    setup: &'a BuildSetup,
    shared: &'a SharedState,
    reporter: TaskReporter<'a>,
    record: TaskRecord<'a>,
    target: Target,
    worktree: &'a Worktree,
    runner: CommandRunner<'a>,
    specialists: Specialists<'a>,
    must_finish: &'a Cell<bool>,
}

/// `text` is the task's task.md. There is no outcome if `enough` stops it first.
pub async fn work(
    setup: &BuildSetup,
    shared: &SharedState,
    reporter: TaskReporter<'_>,
    text: &Path,
    enough: &CancellationToken,
) -> Option<TaskOutcome> {
    let must_finish = Cell::new(false);
    let stopped = async {
        enough.cancelled().await;
        clock::within(TIME_TO_SAVE, shared.spending.unsaved.write()).await;
        !must_finish.get()
    };
    let ended = tokio::select! {
        biased;
        true = stopped => return None,
        ended = open_and_run(setup, shared, reporter, &must_finish) => ended,
    };
    let outcome = match ended {
        Ok(outcome) => outcome,
        Err(Halt::Asks(question)) => TaskOutcome::Asks { question, file: files::shown(text) },
        Err(Halt::Waits(why)) => TaskOutcome::Waits { why },
        Err(Halt::Failed(_)) if has_left(setup, reporter) => TaskOutcome::Waits {
            why: "it was abandoned meanwhile, or is not in the store of the branch \
                  that is now checked out"
                .into(),
        },
        Err(Halt::Failed(error)) => TaskOutcome::Failed { why: error.cause, hint: error.hint },
    };
    if let TaskOutcome::Waits { why } | TaskOutcome::Failed { why, .. } = &outcome {
        reporter.note(format!("stopped: {}", why.lines().next().unwrap_or_default()));
    }
    Some(outcome)
}

fn has_left(setup: &BuildSetup, reporter: TaskReporter<'_>) -> bool {
    let is_it = |task: &Summary| task.id == *reporter.id && rules::is_open(task);
    setup.store.list().is_ok_and(|tasks| !tasks.iter().any(is_it))
}

async fn open_and_run(
    setup: &BuildSetup,
    shared: &SharedState,
    reporter: TaskReporter<'_>,
    must_finish: &Cell<bool>,
) -> Result<TaskOutcome, Halt> {
    let mut record = TaskRecord::read(&setup.store, reporter.id, reporter).await?;
    if let Some(question) = rules::question(record.task()) {
        return Err(Halt::Asks(question));
    }
    let target = Target::of(setup, record.task()).await?;
    let git = AsyncGit(setup.store.root());
    let is_here = async |commit: &String| {
        git.commit(commit).await.map(|found| found.as_ref() == Some(commit))
    };
    let (task, state) = (record.task(), &record.state);
    let is_blank = task.plan.is_none() && state.checkpoint == state.base;
    if task.stage <= Stage::Test && (is_blank || !is_here(&state.checkpoint).await?) {
        let _still = shared.branches.lock().await;
        record.state.base = target.tip(setup).await?;
        record.state.checkpoint = record.state.base.clone();
    } else if !is_here(&state.base).await? || !is_here(&state.checkpoint).await? {
        let why = "it was begun by hand or in another checkout, and must be finished there";
        return Err(Halt::Waits(why.into()));
    }
    let worktree = &Worktree::of(&setup.store, record.task());
    for kept in worktree.open(&record.state.checkpoint).await? {
        reporter.note(format!("changes that are no part of its build are kept as {kept}"));
    }
    let runner = CommandRunner::new(setup, shared, worktree);
    let specialists = Specialists::new(setup, shared, worktree, reporter);
    let job = TaskJob {
        setup,
        shared,
        reporter,
        record,
        target,
        worktree,
        runner,
        specialists,
        must_finish,
    };
    let ended = job.run().await;
    must_finish.set(true);
    match ended {
        Ok(_) => worktree.hand_on().await,
        Err(Halt::Asks(_) | Halt::Waits(_)) => worktree.close().await,
        // What was cut off is set aside when the task goes on.
        Err(Halt::Failed(_)) if !has_left(setup, reporter) => {}
        Err(Halt::Failed(_)) => worktree.close().await,
    }
    ended
}

impl<'a> TaskJob<'a> {
    async fn run(mut self) -> Result<TaskOutcome, Halt> {
        if let Some(landed) = self.landing().finish_interrupted().await? {
            return Ok(landed);
        }
        if self.record.task().stage != Stage::Capture {
            self.record.state.branch.clone_from(&self.target.branch);
            self.record.state.agent = Some(self.setup.crew.identity.clone());
            self.record.state.reviewer.clone_from(&self.setup.crew.reviewer);
            self.write(Vec::new()).await?;
        }
        loop {
            let task = self.record.task();
            let step = rules::next(task, &self.record.state.checkpoint);
            if let NextStep::Ask(question) = step {
                if task.status != Status::Blocked && task.stage != Stage::Capture {
                    self.write(vec![Change::Block(question.clone())]).await?;
                }
                return Err(Halt::Asks(question));
            }
            self.setup.require_current(task).await?;
            let (stage, before) = (task.stage, self.record.state.checkpoint.clone());
            let mut changes = match self.take(step).await {
                Err(Halt::Asks(question)) => vec![Change::Block(question)],
                other => other?,
            };
            // An export may rewrite a task until its plan is written, and this one is for the old text.
            if self.record.task().plan.is_none() {
                self.setup.require_current(self.record.task()).await?;
            }
            if before != self.record.state.checkpoint
                && let Some(inside) =
                    self.worktree.left_out(&before, &self.record.state.checkpoint).await?
            {
                changes = rejected(
                    stage,
                    format!(
                        "it wrote inside the submodule {inside}, which is another repository, and that \
                     was undone. Do without that, or ask the Chef"
                    ),
                );
            }
            if changes.iter().any(|change| matches!(change, Change::Rejected { .. })) {
                files::require_space(self.worktree.path())?;
            }
            self.record.state.calls.extend(self.specialists.take_calls());
            // A task is only written as done once it has landed.
            let after = self.record.preview(changes.clone())?;
            if after.status == Status::Done {
                match self.landing().land(after).await? {
                    LandingResult::Landed(landed) => return Ok(landed),
                    LandingResult::SentBack { base, checkpoint, changes: instead } => {
                        (self.record.state.base, self.record.state.checkpoint) = (base, checkpoint);
                        changes = instead;
                    }
                }
            }
            self.write(changes).await?;
        }
    }

    async fn take(&mut self, step: NextStep) -> Result<Vec<Change>, Halt> {
        let (task, state) = (self.record.task(), &self.record.state);
        if step == NextStep::Plan
            && task.plan.is_none()
            && !state.was_warned
            && let Some(misfit) = self.misfit().await?
        {
            self.record.state.was_warned = true;
            return Err(Halt::Asks(misfit));
        }
        let patch = self.worktree.git().additions(&[&state.base, &state.checkpoint]).await?;
        if step != NextStep::Capture && !remarks::has_conflict_marker(&patch) {
            let Self { setup, worktree, reporter, .. } = *self;
            Packages { setup, worktree, reporter }.prepare(&state.base, &state.checkpoint).await?;
        }
        match step {
            NextStep::Ask(question) => Err(Halt::Asks(question)),
            NextStep::Capture => self.building().capture().await,
            NextStep::Plan => self.building().plan().await,
            NextStep::Implement => self.building().implement().await,
            NextStep::Refactor => self.building().refactor().await,
            NextStep::Gate => self.building().gate().await,
            NextStep::Judge => self.judging().judge().await,
            NextStep::Refute => self.judging().refute().await,
            NextStep::Council(stage) => self.judging().council(stage).await,
            NextStep::ShipFix => Ok(self.judging().ship_fix()),
        }
    }

    /// What speaks against planning the task. A teammate may have built it, under another id.
    async fn misfit(&self) -> Result<Option<String>> {
        let (git, task) = (self.worktree.git(), self.record.task());
        let misfit = self.target.misfit(git, task, &self.record.state.base).await?;
        // The trunk may still hold an earlier build of this very task.
        if misfit.is_some() || task.ticket.is_none() || !task.earlier_attempts.is_empty() {
            return Ok(misfit);
        }
        let (trunk, id) = (&self.setup.trunk, &task.id);
        let tip = git.require_commit(&format!("refs/heads/{trunk}")).await?;
        let history = History::of(git, &[&tip]).await?;
        let sign = match history.standing().find(|entry| entry.is_ticket_of(task)) {
            Some(entry) => Some(format!("Its ticket has landed on {trunk} as {:.8}", entry.commit)),
            None => (ticking::ticked_in(git, task, &tip).await?)
                .map(|plan| format!("Its box is ticked in {plan} on {trunk}")),
        };
        Ok(sign.map(|sign| format!("{sign}. If it is done, run `cook abandon {id} REASON`.")))
    }

    /// The branch comes first, so that the ledger never names a commit that git may collect.
    async fn write(&mut self, changes: Vec<Change>) -> Result<()> {
        self.worktree.mark(&self.record.state.checkpoint).await?;
        self.record.write(changes).await
    }

    fn gate(&self) -> Gatekeeper<'a> {
        Gatekeeper { setup: self.setup, shared: self.shared, reporter: self.reporter }
    }

    fn building(&mut self) -> BuildSteps<'_, 'a> {
        let gate = self.gate();
        let Self { setup, record, worktree, runner, specialists, reporter, .. } = self;
        BuildSteps { gate, setup, record, worktree, runner, specialists, reporter: *reporter }
    }

    fn judging(&self) -> JudgingSteps<'_> {
        let Self { record, worktree, specialists, reporter, .. } = self;
        JudgingSteps { record, git: worktree.git(), specialists, reporter: *reporter }
    }

    fn landing(&self) -> Landing<'_> {
        let Self { setup, shared, record, target, worktree, must_finish, .. } = self;
        Landing {
            setup,
            shared,
            record,
            target,
            worktree,
            gate: self.gate(),
            reporter: self.reporter,
            must_finish,
        }
    }
}
