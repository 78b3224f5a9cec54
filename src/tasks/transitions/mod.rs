//! How a task moves. `cook record` and the pipeline both go through [`advance`], and nothing else.

mod building;
mod judging;

use std::fmt;

use jiff::Timestamp;
use serde_json::json;

pub use judging::awaits_council;

use super::returns::Return;
use super::validate::{Examined, Fault, Mode};
use super::{Gate, Kickback, Outcome, Stage, Status, Task, TaskId, Unknown, time};
use crate::sys::Error;

#[derive(Debug, Clone)]
pub enum Change {
    /// The Chef has confirmed what the task is, or has answered what blocked it.
    Lock,
    Record(Return),
    /// The whole suite has run, and the tree is as [`CheckoutState`] says.
    Verified {
        command: String,
        code: i32,
    },
    /// Code, not a judge, sends the work back: the suite is red, or the tests were tampered with.
    Rejected {
        to: Stage,
        reason: String,
    },
    /// The change is no longer the one that was judged.
    Void,
    RequireAudit,
    /// No test can show this work. Takes effect on a task that its reviewer passed.
    Untestable,
    Block(String),
    Abandon(String),
    DropDependency(TaskId),
}

/// What a transition needs to know of the clock and the checkout.
#[derive(Debug, Clone)]
pub struct CheckoutState {
    pub now: Timestamp,
    pub head: Option<String>,
    pub is_clean: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refused {
    Json,
    Schema,
    Identity,
    Transition,
    Task,
    Lock,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    Rule(Refused, String),
    /// The result would not validate.
    Invalid(Fault),
}

type Step = Result<(), Refusal>;

/// The task after `change`. It has no fault that `task` did not have.
pub fn advance(task: &Task, change: Change, world: &CheckoutState) -> Result<Task, Refusal> {
    let faults = |task: &Task| Examined::of("the result".into(), &json!(task), Mode::Lite).faults;
    let known = faults(task);
    let mut task = task.clone();
    match change {
        Change::DropDependency(id) => task.deps.retain(|dep| *dep != id),
        Change::Untestable if task.review.judgment.verdict == Some(super::Verdict::Pass) => {
            task.tests.green = "na".into()
        }
        Change::Untestable => {}
        _ if task.is_finished() => {
            return Err(Refusal::transition(format!("task {} is {}", task.id, task.status)));
        }
        Change::Verified { command, code } => verified(&mut task, command, code, world),
        Change::Lock => lock(&mut task)?,
        Change::Block(reason) => block(&mut task, reason),
        Change::Abandon(reason) => abandon(&mut task, reason),
        Change::RequireAudit => task.audit.required = true,
        _ if task.status == Status::Blocked => {
            return Err(Refusal::transition(format!("task {} is blocked", task.id)));
        }
        Change::Rejected { to, reason } => building::rejected(&mut task, to, reason, world)?,
        Change::Void => building::void(&mut task, world)?,
        Change::Record(returned) => record(&mut task, returned, world)?,
    }
    task.updated_at = time(world.now);
    let new = faults(&task).into_iter().filter(|fault| !known.contains(fault));
    new.min_by_key(Fault::phase).map_or(Ok(task), |fault| Err(Refusal::Invalid(fault)))
}

/// The line that `cook verify` prints, which is also kept as evidence.
pub fn verdict_line(command: &str, code: i32) -> String {
    if code == 0 {
        format!("cook: verify green ({command})")
    } else {
        format!("cook: verify red (exit {code}): {command}")
    }
}

fn record(task: &mut Task, returned: Return, world: &CheckoutState) -> Step {
    match returned {
        Return::Plan(planned) => building::plan(task, planned, world),
        Return::Implement(done) => building::implement(task, done, world),
        Return::Refactor(done) => building::refactor(task, done, world),
        Return::Review(judged) => judging::review(task, judged, world),
        Return::Audit(judged) => judging::audit(task, judged, world),
        Return::Refute(refuted) => judging::refute(task, refuted, world),
        Return::Council { council } => judging::council(task, council, world),
    }
}

fn verified(task: &mut Task, command: String, code: i32, world: &CheckoutState) {
    let green = code == 0;
    task.tests.green = green.into();
    task.tests.evidence.push(json!({"command": command, "output": verdict_line(&command, code)}));
    let hash = world.head.clone().unwrap_or_default();
    task.tests.gate = Some(Gate {
        hash,
        clean: world.is_clean,
        green,
        command,
        at: time(world.now),
        other: Unknown::new(),
    });
}

fn lock(task: &mut Task) -> Step {
    if task.status != Status::Blocked {
        require_stage(task, &[Stage::Capture], "locking")?;
    }
    // After a council's last word only new code, judged from the start, can be shipped.
    if let Some(ended) =
        task.convergence.take_if(|ended| ended.council.outcome == Some(Outcome::BlockedToOperator))
    {
        let earlier = task.other.entry("earlierCouncils").or_insert(json!([]));
        earlier.as_array_mut().into_iter().for_each(|earlier| earlier.push(json!(ended)));
        task.stage = Stage::Plan;
    }
    if !task.kickbacks.is_empty() {
        task.other.insert(building::LOOPS_FROM.into(), task.kickbacks.len().into());
    }
    (task.status, task.blocked_reason, task.stage) =
        (Status::InProgress, None, task.stage.max(Stage::Plan));
    Ok(())
}

fn block(task: &mut Task, reason: String) {
    (task.status, task.blocked_reason) = (Status::Blocked, Some(reason));
}

fn abandon(task: &mut Task, reason: String) {
    (task.status, task.abandon_reason) = (Status::Abandoned, Some(reason));
    // jeff 3.6.2 accepts this outcome only on a blocked task.
    if let Some(convergence) = &mut task.convergence {
        convergence.council.outcome.take_if(|outcome| *outcome == Outcome::BlockedToOperator);
    }
}

/// The council's one scoped fix has failed.
fn give_up(task: &mut Task, why: Option<&str>) {
    let Some(convergence) = &mut task.convergence else { return };
    convergence.council.outcome = Some(Outcome::BlockedToOperator);
    let reason = judging::survivors(&convergence.council);
    block(
        task,
        why.map_or(reason.clone(), |why| format!("{reason} (the scoped fix ended: {why})")),
    );
}

fn kick_back(task: &mut Task, from: &str, to: Stage, reason: String, world: &CheckoutState) {
    task.kickbacks.push(Kickback {
        from: from.into(),
        to,
        reason,
        at: time(world.now),
        other: Unknown::new(),
    });
    (task.status, task.stage) = (Status::InProgress, to);
}

fn require_stage(task: &Task, stages: &[Stage], what: &str) -> Step {
    let wrong = || {
        Refusal::transition(format!(
            "task {} is at {}, and {what} needs it at {}",
            task.id, task.stage, stages[0]
        ))
    };
    stages.contains(&task.stage).then_some(()).ok_or_else(wrong)
}

impl Refusal {
    pub fn new(kind: Refused, why: impl Into<String>) -> Self {
        Self::Rule(kind, why.into())
    }

    fn transition(why: impl Into<String>) -> Self {
        Self::new(Refused::Transition, why)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(kind, why) => {
                write!(f, "[record-{}] {why}", format!("{kind:?}").to_lowercase())
            }
            Self::Invalid(Fault { message, marker, .. }) => write!(f, "{message} [{marker}]"),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.to_string())
    }
}
