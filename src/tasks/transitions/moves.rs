//! The small moves that several transitions share.

use jiff::Timestamp;

use crate::sys::text::each_once;
use crate::tasks::{Council, Kickback, Outcome, Refusal, Stage, Status, Task, Unknown, time};

/// What a transition needs to know of the clock and the checkout.
#[derive(Debug, Clone)]
pub struct CheckoutState {
    pub now: Timestamp,
    pub head: Option<String>,
    pub is_clean: bool,
}

impl CheckoutState {
    /// For a change that does not depend on any checkout.
    pub fn none() -> Self {
        Self { now: Timestamp::now(), head: None, is_clean: false }
    }

    pub fn clean_at(commit: &str) -> Self {
        Self { now: Timestamp::now(), head: Some(commit.to_owned()), is_clean: true }
    }
}

pub fn block(task: &mut Task, reason: String) {
    (task.status, task.blocked_reason) = (Status::Blocked, Some(reason));
}

/// The council's one scoped fix has failed.
pub fn give_up(task: &mut Task, why: Option<&str>) {
    let Some(convergence) = &mut task.convergence else { return };
    convergence.council.outcome = Some(Outcome::BlockedToOperator);
    let reason = survivors(&convergence.council);
    block(
        task,
        why.map_or(reason.clone(), |why| format!("{reason} (the scoped fix ended: {why})")),
    );
}

pub fn kick_back(task: &mut Task, from: &str, to: Stage, reason: String, world: &CheckoutState) {
    task.kickbacks.push(Kickback {
        from: from.into(),
        to,
        reason,
        at: time(world.now),
        other: Unknown::new(),
    });
    (task.status, task.stage) = (Status::InProgress, to);
}

pub fn require_stage(task: &Task, stages: &[Stage], what: &str) -> Result<(), Refusal> {
    let wrong = || {
        Refusal::transition(format!(
            "task {} is at {}, and {what} needs it at {}",
            task.id, task.stage, stages[0]
        ))
    };
    stages.contains(&task.stage).then_some(()).ok_or_else(wrong)
}

pub fn survivors(council: &Council) -> String {
    let upheld = council.findings.iter().filter(|vote| vote.survived);
    each_once(upheld.map(|vote| &vote.summary)).join("; ")
}
