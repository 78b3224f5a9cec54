//! The steps that make a change, and the checks that code holds it to.

use std::path::{Path, PathBuf};

use super::gate::{GateResult, Gatekeeper, inspection};
use super::log::TaskReporter;
use super::packages::Packages;
use super::record::TaskRecord;
use super::replies::{Captured, Grounded, Implemented, Planned, Proof, Refactored, filled, given};
use super::report::Halt;
use super::role::Role;
use super::runner::CommandRunner;
use super::specialists::Specialists;
use super::toolchain::PackageRequest;
use super::worktree::Worktree;
use super::{BuildSetup, scan};
use crate::sys::Result;
use crate::sys::sandbox::Ran;
use crate::sys::text::{list, one_line};
use crate::tasks::returns::{Dispute, Implementation, Refactoring, Return};
use crate::tasks::transitions::Change;
use crate::tasks::validate::RuleSet;
use crate::tasks::{
    CommandRun, ImplementResult, PlanResult, RefactorResult, Stage, TaskPlan, Unknown,
};

/// How many of a task's questions the repository may answer before the Chef is asked.
const MOST_GROUNDED: u32 = 2;
/// How often builders may ask for packages before the Chef is asked.
const MOST_REQUESTS: usize = 5;
const PACKAGES_NOTE: &str = "Packages, request";
const UNTESTABLE: &str = "No test can show this work.";

/// Each step may move the checkpoint, and returns what the ledger is to record.
pub struct BuildSteps<'a, 'job> {
    pub setup: &'a BuildSetup,
    pub record: &'a mut TaskRecord<'job>,
    pub worktree: &'a Worktree,
    pub runner: &'a CommandRunner<'job>,
    pub gate: Gatekeeper<'job>,
    pub specialists: &'a Specialists<'job>,
    pub reporter: TaskReporter<'a>,
}

/// What jeff makes of a builder's commit.
enum Intake {
    Accepted { files: Vec<String>, green_run: CommandRun },
    Rejected(String),
}

impl BuildSteps<'_, '_> {
    pub async fn capture(self) -> Result<Vec<Change>, Halt> {
        let Captured { acceptance, non_goals, questions } =
            self.specialists.consult(self.record, Role::Capture, "").await?.reply;
        let questions = filled(&questions);
        self.record.append("task.md", "Done When", &filled(&acceptance)).await?;
        self.record.append("task.md", "Non-goals", &filled(&non_goals)).await?;
        self.record.append("task.md", "Questions for the owner", &questions).await?;
        let block = (!questions.is_empty()).then(|| Change::Block(questions.join("\n")));
        Ok([Change::Captured].into_iter().chain(block).collect())
    }

    pub async fn plan(mut self) -> Result<Vec<Change>, Halt> {
        // The revert of its own work may be what has made the suite red.
        if self.record.task().plan.is_none() && !self.record.task().was_rejected() {
            self.gate.require_green(&self.record.state.base).await?;
        }
        let planned = self.specialists.consult::<Planned>(self.record, Role::Plan, "").await?;
        let (plan, commit) = (&planned.reply, &planned.commit);
        if let Some(question) = given(plan.question.as_ref()) {
            return self.ground(question).await;
        }
        if !plan.packages.is_empty() {
            return self.install(&plan.packages).await;
        }
        let before = self.record.state.checkpoint.clone();
        self.advance_to_builders(commit).await?;
        if let Some(why) = self.settle_packages(&before).await? {
            return Ok(rejected(Stage::Plan, why));
        }
        let commit = &self.record.state.checkpoint.clone();
        let command = given(plan.test_command.as_ref()).filter(|_| plan.proof != Proof::None);
        let test_files: Vec<_> = filled(&plan.test_files)
            .iter()
            .map(|file| file.trim_start_matches("./").to_owned())
            .collect();
        let ran = match command {
            Some(command) => self.runner.run_command(command, commit).await?,
            None => Ran::new(0, UNTESTABLE.into()),
        };
        for file in &test_files {
            if self.worktree.git().file_at(commit, file).await?.is_none() {
                return Ok(rejected(Stage::Plan, format!("the test file {file} does not exist")));
            }
        }
        if plan.proof != Proof::None && (command.is_none() || test_files.is_empty()) {
            return Ok(rejected(Stage::Plan, "the plan names no test file or no command"));
        }
        let task = self.record.task();
        let is_acceptance = task.ticket.as_ref().is_some_and(|origin| origin.acceptance);
        let may_start_green = is_acceptance || task.agents.implementer_agent_id.is_some();
        if plan.proof == Proof::Red && ran.code == 0 && !may_start_green {
            let why = "its tests pass before the work is done, so they show nothing";
            return Ok(rejected(Stage::Plan, why));
        }
        Ok(vec![Change::Record(Return::Plan {
            agent_id: planned.agent_id,
            complexity: plan.complexity,
            audit_required: plan.needs_audit,
            plan: TaskPlan {
                result: Some(if ran.code == 0 { PlanResult::Plan } else { PlanResult::Red }),
                refactor_opportunity: Some(given(plan.refactor.as_ref()).map(str::to_owned)),
                slices: Some(filled(&plan.slices).into_iter().map(str::to_owned).collect()),
                own_choices: filled(&plan.choices).into_iter().map(one_line).collect(),
                test_files: Some(test_files),
                red_run: Some(CommandRun::new(command, ran.output)),
                escalation: Some(None),
                other: Unknown::new(),
            },
        })])
    }

    pub async fn implement(mut self) -> Result<Vec<Change>, Halt> {
        let done =
            self.specialists.consult::<Implemented>(self.record, Role::Implement, "").await?;
        if let Some(question) = given(done.reply.question.as_ref()) {
            return self.ground(question).await;
        }
        if !done.reply.packages.is_empty() {
            return self.install(&done.reply.packages).await;
        }
        let (result, files, green_run, kickback) = match given(done.reply.dispute.as_ref()) {
            Some(reason) => {
                self.worktree.restore(&self.record.state.checkpoint).await?;
                let dispute = Dispute { reason: reason.to_owned() };
                (
                    ImplementResult::Kickback,
                    Vec::new(),
                    CommandRun::new(None, reason),
                    Some(dispute),
                )
            }
            None => match self.take_in(&done.commit).await? {
                Intake::Accepted { files, green_run } => {
                    (ImplementResult::Green, files, green_run, None)
                }
                Intake::Rejected(why) => return Ok(rejected(Stage::Implement, why)),
            },
        };
        let done = Implementation { agent_id: done.agent_id, result, files, green_run, kickback };
        Ok(vec![Change::Record(Return::Implement(done))])
    }

    pub async fn refactor(mut self) -> Result<Vec<Change>, Halt> {
        let (git, before) = (self.worktree.git(), self.record.state.checkpoint.clone());
        let is_lite = self.setup.store.rules() == RuleSet::Lite;
        let reach =
            if is_lite { "Edit only the files that the change so far touches." } else { "" };
        let done =
            self.specialists.consult::<Refactored>(self.record, Role::Refactor, reach).await?;
        let inside = git.changed(&[&self.record.state.base, &before]).await?;
        let touched = git.changed(&[&before, &done.commit]).await?;
        let outside = names(touched.iter().filter(|file| !inside.contains(file)));
        let intake = if is_lite && !outside.is_empty() {
            Intake::Rejected(format!(
                "it reached outside the task's own files, to {}",
                list(&outside)
            ))
        } else {
            self.take_in(&done.commit).await?
        };
        match intake {
            Intake::Rejected(why) => {
                self.advance_to(&before).await?;
                Ok(rejected(Stage::Refactor, format!("{why}\nThat refactor was undone.")))
            }
            Intake::Accepted { files, green_run } => {
                Ok(vec![Change::Record(Return::Refactor(Refactoring {
                    agent_id: done.agent_id,
                    result: if files.is_empty() {
                        RefactorResult::Clean
                    } else {
                        RefactorResult::Refactored
                    },
                    files,
                    outside_diff: outside,
                    green_run,
                    summary: filled(&done.reply.summary).into_iter().map(str::to_owned).collect(),
                }))])
            }
        }
    }

    /// The whole suite and the scan, once for each checkpoint.
    pub async fn gate(self) -> Result<Vec<Change>, Halt> {
        self.reporter.began("the suite", "running all tests in a fresh checkout");
        let (base, work) = (self.record.state.base.clone(), self.record.state.checkpoint.clone());
        let added = self.worktree.git().additions(&[&base, &work]).await?;
        if let Some(why) =
            inspection::objection(self.setup, self.record, self.worktree, &added).await?
        {
            return Ok(rejected(Stage::Implement, why));
        }
        if let GateResult::Red(why) = self.gate.run(&base, &work).await? {
            let ignored = self.worktree.ignored().await?;
            let hint = match list(ignored.iter().take(20).map(|path| path.display())) {
                none if none.is_empty() => none,
                names => format!(
                    "\nIt ran in a fresh checkout. Git ignores these, so they would not land: {names}"
                ),
            };
            return Ok(rejected(Stage::Implement, format!("{why}{hint}")));
        }
        let audit = (!scan::patch(&added).is_empty()).then_some(Change::RequireAudit);
        let verified = Change::Verified { command: self.setup.test_command.clone(), code: 0 };
        Ok(audit.into_iter().chain([verified]).collect())
    }

    async fn advance_to(&mut self, commit: &str) -> Result<()> {
        commit.clone_into(&mut self.record.state.checkpoint);
        self.worktree.move_to(commit).await
    }

    async fn advance_to_builders(&mut self, commit: &str) -> Result<()> {
        let before = self.record.state.checkpoint.clone();
        self.advance_to(commit).await?;
        self.record.state.checkpoint = self
            .packages()
            .without_new_addresses([&self.record.state.base, &before, commit])
            .await?;
        Ok(())
    }

    /// Makes a builder's commit the checkpoint, with the plan's tests as they were.
    async fn take_in(&mut self, commit: &str) -> Result<Intake> {
        let (git, before) = (self.worktree.git(), self.record.state.checkpoint.clone());
        let changed = git.changed(&[&before, commit]).await?;
        let tests = self.record.task().test_files();
        let tampered =
            names(changed.iter().filter(|file| tests.iter().any(|test| Path::new(test) == *file)));
        self.advance_to_builders(commit).await?;
        if !tampered.is_empty() {
            for file in &tampered {
                git.run(&["--literal-pathspecs", "checkout", &before, "--", file]).await?;
            }
            self.record.state.checkpoint =
                self.worktree.commit(commit, "Put the tests back").await?;
            let why =
                format!("it changed the plan's tests, which were put back: {}", list(&tampered));
            return Ok(Intake::Rejected(why));
        }
        if let Some(why) = self.settle_packages(&before).await? {
            return Ok(Intake::Rejected(why));
        }
        let commit = &self.record.state.checkpoint;
        let green_run = match self.record.task().test_command() {
            None => CommandRun::new(None, UNTESTABLE),
            Some(command) => match self.runner.run_twice(command, commit).await? {
                Ran { code: 0, output, .. } => CommandRun::new(Some(command), output),
                Ran { output, .. } => {
                    let why = format!("the plan's tests fail, run as `{command}`:\n{output}");
                    return Ok(Intake::Rejected(why));
                }
            },
        };
        Ok(Intake::Accepted { files: names(&changed), green_run })
    }

    fn packages(&self) -> Packages<'_> {
        Packages { setup: self.setup, worktree: self.worktree, reporter: self.reporter }
    }

    /// Gives the checkpoint lockfiles that fit it, and sets it up. Returns why not, if it cannot.
    async fn settle_packages(&mut self, before: &str) -> Result<Option<String>> {
        let state = &self.record.state;
        let settled = self.packages().settle([&state.base, before, &state.checkpoint]).await?;
        match settled {
            Ok(commit) if commit == state.checkpoint => Ok(None),
            Ok(commit) => self.advance_to(&commit).await.map(|()| None),
            Err(why) => {
                self.worktree.restore(&state.checkpoint).await?;
                Ok(Some(why))
            }
        }
    }

    /// Adds what a builder has asked for. The same step is then taken again, and reads the notes.
    async fn install(mut self, requests: &[PackageRequest]) -> Result<Vec<Change>, Halt> {
        let (mut commit, mut notes) = (self.record.state.checkpoint.clone(), Vec::new());
        for request in requests {
            let PackageRequest { name, manifest, .. } = request;
            let added = self.packages().add(&self.record.state.base, &commit, request).await?;
            notes.push(match added {
                Ok(with_it) => {
                    commit = with_it;
                    format!("{name} was installed, and is in {manifest}.")
                }
                Err(why) => format!("{name} could not be added: {why}"),
            });
        }
        let audit = (commit != self.record.state.checkpoint).then_some(Change::RequireAudit);
        self.advance_to(&commit).await?;
        let number = self.record.text("notes.md")?.matches(PACKAGES_NOTE).count() + 1;
        let title = format!("{PACKAGES_NOTE} {number}");
        self.record.append("notes.md", &title, &filled(&notes)).await?;
        let block = number.is_multiple_of(MOST_REQUESTS).then(|| {
            let last = notes.join("\n");
            Change::Block(format!("Its builders have asked for packages {number} times. Should they go on? The last time: {last}"))
        });
        Ok(audit.into_iter().chain(block).collect())
    }

    /// A question reaches the Chef only if the repository does not answer it, by a checked quote.
    async fn ground(self, question: &str) -> Result<Vec<Change>, Halt> {
        self.worktree.restore(&self.record.state.checkpoint).await?;
        if self.record.state.grounded < MOST_GROUNDED {
            let Grounded { answer, file, quote } =
                self.specialists.consult(self.record, Role::Ground, question).await?.reply;
            let source = self.worktree.git().file_at(&self.record.state.base, &file).await?;
            let quote = one_line(&quote);
            if let Some(answer) = given(answer.as_ref())
                && !quote.is_empty()
                && source.is_some_and(|source| one_line(&source).contains(&quote))
            {
                let lines = [question, answer, &format!("{file} says: {quote}")];
                self.record.append("notes.md", "Answered by the repository", &lines).await?;
                self.record.state.grounded += 1;
                return Ok(Vec::new());
            }
        }
        Err(Halt::Asks(question.to_owned()))
    }
}

pub fn rejected(to: Stage, reason: impl Into<String>) -> Vec<Change> {
    vec![Change::Rejected { to, reason: reason.into() }]
}

fn names<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    files.into_iter().map(|file| file.display().to_string()).collect()
}
