//! The facts of a report. They are its JSON too, so their names are a public interface.

use serde::Serialize;

use crate::agent::Cost;
use crate::build::history::{BuiltDecision, TaskCommit, message};
use crate::build::{is_test_file, rules};
use crate::sys::Result;
use crate::sys::git::Git;
use crate::tasks::{
    Attempt, HitRuling, PlanResult, PointVerdict, SpecialistCall, Stage, Status, Task, TaskId,
};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub tasks: Vec<TaskAccount>,
    pub warnings: Vec<String>,
    pub cost: Cost,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Landed,
    Reverted {
        by: String,
    },
    Asks {
        question: String,
    },
    Open {
        stage: Stage,
        why: Option<String>,
    },
    Abandoned {
        reason: String,
    },
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskAccount {
    pub id: TaskId,
    pub title: String,
    #[serde(flatten)]
    pub state: TaskState,
    pub commit: Option<String>,
    pub spec: Option<String>,
    pub ticket: Option<u32>,
    pub issue: Option<String>,
    pub decisions: Vec<BuiltDecision>,
    pub tests: Vec<String>,
    pub files: Vec<ChangedFile>,
    /// The commits that its change lies between.
    #[serde(skip)]
    pub between: Option<[String; 2]>,
    /// None if it was built in another checkout.
    #[serde(flatten)]
    pub judging: Option<Judging>,
}

/// What only a task's ledger holds.
#[derive(Debug, Clone, Serialize)]
pub struct Judging {
    pub branch: Option<String>,
    pub verdicts: Vec<PointVerdict>,
    pub defaults: Vec<String>,
    pub own_choices: Vec<String>,
    /// Whether its tests were seen to fail before the work. None if no test can show that work.
    pub tests_failed_first: Option<bool>,
    /// The whole suite's command, if that was green.
    pub suite: Option<String>,
    pub reviews: usize,
    pub audited: bool,
    pub scan_hits: Vec<HitRuling>,
    pub refuted: Vec<RefutedFinding>,
    /// The blocking findings that it has landed with, since a council did not uphold them.
    pub outvoted: Vec<String>,
    pub follow_ups: Vec<FiledTask>,
    pub sent_back: Vec<String>,
    pub earlier_attempts: Vec<Attempt>,
    pub is_reworked_in_place: bool,
    pub cost: Cost,
}

#[derive(Debug, Clone, Serialize)]
pub struct ChangedFile {
    pub file: String,
    pub added: usize,
    pub removed: usize,
    /// A test file that was there before.
    pub is_changed_test: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct RefutedFinding {
    pub finding: String,
    pub why: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct FiledTask {
    pub task: TaskId,
    pub what: String,
    pub is_serious: bool,
}

impl TaskAccount {
    pub fn of_commit(git: Git<'_>, entry: &TaskCommit) -> Result<Self> {
        let entry = entry.clone();
        let between = (!entry.is_squashed).then(|| around(&entry.commit));
        Ok(Self {
            id: TaskId::readings(&entry.task).swap_remove(0),
            title: entry.title,
            state: entry.reverted_by.map_or(TaskState::Landed, |by| TaskState::Reverted { by }),
            commit: Some(entry.commit),
            spec: entry.spec,
            ticket: entry.ticket,
            issue: entry.issue,
            decisions: entry.decisions,
            tests: entry.tests,
            files: changed_files(git, between.as_ref())?,
            between,
            judging: None,
        })
    }

    /// `commit` holds its work now, and `why` is what the last build said as it left the task.
    pub fn of_ledger(
        git: Git<'_>,
        task: &Task,
        entry: Option<&TaskCommit>,
        commit: Option<&str>,
        why: Option<&str>,
    ) -> Result<Self> {
        let is_done = task.status == Status::Done;
        let (entry, commit) = (entry.filter(|_| is_done), commit.filter(|_| is_done));
        // A squash holds other work too, so the task's own commit is shown while git has it.
        let own = entry.filter(|entry| !entry.is_squashed).map(|entry| &*entry.commit);
        let between = match (own.or(task.landed_as()), &task.build) {
            (Some(own), _) if is_done => Some(around(own)),
            (_, Some(build)) => Some([build.base.clone(), build.checkpoint.clone()]),
            (_, None) => None,
        };
        let origin = task.ticket.as_ref();
        Ok(Self {
            id: task.id.clone(),
            title: task.title.clone(),
            state: state(task, entry, why),
            commit: commit.map(str::to_owned),
            spec: origin.map(|origin| origin.spec.clone()),
            ticket: origin.filter(|origin| !origin.is_rework).map(|origin| origin.id),
            issue: message::issue(task).map(str::to_owned),
            decisions: entry.map(|entry| entry.decisions.clone()).unwrap_or_default(),
            tests: task.test_files().to_vec(),
            files: changed_files(git, between.as_ref())?,
            between,
            judging: Some(Judging::of(task)),
        })
    }
}

impl Judging {
    fn of(task: &Task) -> Self {
        let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
        let refuted = task.refuted().into_iter();
        let follow_ups = task.follow_ups().into_iter();
        let votes = task.convergence.iter().flat_map(|sitting| &sitting.council.findings);
        let result = task.plan.as_ref().and_then(|plan| plan.result);
        let calls = task.build.iter().flat_map(|build| &build.calls);
        Self {
            branch: task.build.as_ref().map(|it| it.branch.clone()).filter(|it| !it.is_empty()),
            verdicts: task.verdicts(),
            defaults: task.ticket.iter().flat_map(|origin| origin.defaults.clone()).collect(),
            own_choices: task.own_choices().to_vec(),
            tests_failed_first: task.test_command().map(|_| result == Some(PlanResult::Red)),
            suite: task.tests.gate.as_ref().filter(|it| it.green).map(|it| it.command.clone()),
            reviews: task.reviews_in(),
            audited: task.is_audited(),
            scan_hits: task.hit_rulings().to_vec(),
            refuted: refuted
                .map(|it| RefutedFinding { finding: it.finding, why: it.rationale })
                .collect(),
            outvoted: votes.filter(|it| !it.survived).map(|it| it.summary.clone()).collect(),
            follow_ups: follow_ups
                .map(|it| FiledTask { task: it.task, what: it.what, is_serious: it.is_serious })
                .collect(),
            // The output that a colon leads to is not in the ledger.
            sent_back: (task.kickbacks.iter())
                .map(|it| first_line(&it.reason).trim_end_matches(':').to_owned())
                .collect(),
            earlier_attempts: task.earlier_attempts.clone(),
            is_reworked_in_place: task.is_reworked_in_place(),
            cost: calls.map(SpecialistCall::cost).sum(),
        }
    }
}

fn state(task: &Task, entry: Option<&TaskCommit>, why: Option<&str>) -> TaskState {
    match (task.status, rules::question(task)) {
        (Status::Done, _) => match entry.and_then(|entry| entry.reverted_by.clone()) {
            Some(by) => TaskState::Reverted { by },
            None => TaskState::Landed,
        },
        (Status::Abandoned, _) => {
            TaskState::Abandoned { reason: task.abandon_reason.clone().unwrap_or_default() }
        }
        (Status::Pending | Status::InProgress | Status::Blocked, Some(question)) => {
            TaskState::Asks { question }
        }
        (Status::Pending | Status::InProgress | Status::Blocked, None) => {
            TaskState::Open { stage: task.stage, why: why.map(str::to_owned) }
        }
    }
}

fn around(commit: &str) -> [String; 2] {
    [format!("{commit}^"), commit.to_owned()]
}

/// None are known if git no longer has the commits.
fn changed_files(git: Git<'_>, between: Option<&[String; 2]>) -> Result<Vec<ChangedFile>> {
    let Some([from, to]) = between.filter(|[from, to]| from != to) else { return Ok(Vec::new()) };
    let listing = |form, filter| {
        let (end, state) = ("--end-of-options", ":(exclude).jeff");
        let listed = git.ask(["diff-tree", "-r", "-z", form, filter, end, from, to, "--", state]);
        listed.map(Option::unwrap_or_default)
    };
    let (counts, new) =
        (listing("--numstat", "--no-renames")?, listing("--name-only", "--diff-filter=A")?);
    let file = |entry: &str| {
        let [added, removed, file] = entry.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(ChangedFile {
            file: file.to_owned(),
            added: added.parse().unwrap_or(0),
            removed: removed.parse().unwrap_or(0),
            is_changed_test: is_test_file(file) && !new.split('\0').any(|name| name == file),
        })
    };
    Ok(counts.split('\0').filter_map(file).collect())
}
