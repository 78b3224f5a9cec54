//! How a task moves. `cook record` and the pipeline both go through [`advance`], and nothing else.

mod building;
mod judging;
mod moves;

use serde_json::json;

pub use judging::awaits_council;
pub use moves::CheckoutState;

use super::returns::Return;
use super::validate::{Examined, RuleSet, Violation};
use super::{
    CommandRun, Gate, Outcome, Refusal, Stage, Status, Task, TaskId, Unknown, Verdict, time,
};
use moves::{block, require_stage};

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a step makes a few, and each is applied at once")]
pub enum Change {
    /// The Chef has confirmed what the task is, or has answered what blocked it.
    Lock,
    /// A specialist has completed its text.
    Captured,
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

/// The task after `change`. It has no fault that `task` did not have.
pub fn advance(task: &Task, change: Change, world: &CheckoutState) -> Result<Task, Refusal> {
    let faults =
        |task: &Task| Examined::of("the result".into(), &json!(task), RuleSet::Lite).faults;
    let known = faults(task);
    let mut task = task.clone();
    match change {
        Change::DropDependency(id) => task.deps.retain(|dep| *dep != id),
        Change::Untestable if task.review.judgment.verdict == Some(Verdict::Pass) => {
            task.tests.green = "na".into()
        }
        Change::Untestable => {}
        _ if task.is_finished() => {
            return Err(Refusal::transition(format!("task {} is {}", task.id, task.status)));
        }
        Change::Verified { command, code } => verified(&mut task, command, code, world),
        Change::Captured => task.captured = true,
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
    new.min_by_key(Violation::phase).map_or(Ok(task), |fault| Err(Refusal::Invalid(fault)))
}

/// The line that `cook verify` prints, which is also kept as evidence.
pub fn verdict_line(command: &str, code: i32) -> String {
    if code == 0 {
        format!("cook: verify green ({command})")
    } else {
        format!("cook: verify red (exit {code}): {command}")
    }
}

fn record(task: &mut Task, returned: Return, world: &CheckoutState) -> Result<(), Refusal> {
    match returned {
        Return::Plan { agent_id, complexity, audit_required, plan } => {
            (task.tests.authored_by_agent_id, task.complexity) = (Some(agent_id), Some(complexity));
            // A scan may have asked for the audit, and nothing takes that back.
            task.audit.required |= audit_required;
            building::plan(task, plan, world)
        }
        Return::Implement(done) => building::implement(task, done, world),
        Return::Refactor(done) => building::refactor(task, done, world),
        Return::Review(judged) => judging::review(task, judged, world),
        Return::Audit(judged) => judging::audit(task, judged, world),
        Return::Refute { cycle, refute } => judging::refute(task, cycle, refute, world),
        Return::Council { council } => judging::council(task, council, world),
    }
}

fn verified(task: &mut Task, command: String, code: i32, world: &CheckoutState) {
    let green = code == 0;
    task.tests.green = green.into();
    task.tests.evidence.push(CommandRun::new(Some(&command), verdict_line(&command, code)).into());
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

fn lock(task: &mut Task) -> Result<(), Refusal> {
    if task.status != Status::Blocked {
        require_stage(task, &[Stage::Capture], "locking")?;
    }
    // After a council's last word only new code, judged from the start, can be shipped.
    if let Some(ended) =
        task.convergence.take_if(|ended| ended.council.outcome == Some(Outcome::BlockedToOperator))
    {
        task.earlier_councils.push(ended);
        task.stage = Stage::Plan;
    }
    if !task.kickbacks.is_empty() {
        task.loops_from = Some(task.kickbacks.len());
    }
    (task.status, task.blocked_reason, task.stage) =
        (Status::InProgress, None, task.stage.max(Stage::Plan));
    Ok(())
}

fn abandon(task: &mut Task, reason: String) {
    (task.status, task.abandon_reason) = (Status::Abandoned, Some(reason));
    // jeff 3.6.2 accepts this outcome only on a blocked task.
    if let Some(convergence) = &mut task.convergence {
        convergence.council.outcome.take_if(|outcome| *outcome == Outcome::BlockedToOperator);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tasks::TaskPlan;

    fn after(task: &Task, change: Change) -> Task {
        advance(task, change, &CheckoutState::clean_at("abc")).expect("the change is taken")
    }

    fn locked() -> Task {
        let now = jiff::Timestamp::UNIX_EPOCH;
        after(&Task::new(1.into(), "fig".into(), "Fig".into(), now), Change::Lock)
    }

    fn plan(audit_required: bool) -> Change {
        let (agent_id, complexity) = ("planner".into(), crate::tasks::Complexity::Simple);
        Change::Record(Return::Plan {
            agent_id,
            complexity,
            audit_required,
            plan: TaskPlan::default(),
        })
    }

    #[test]
    fn a_fourth_rejection_blocks_and_a_lock_starts_the_count_again() {
        let reject =
            |task: &Task| after(task, Change::Rejected { to: Stage::Plan, reason: "red".into() });
        let thrice = |task: &Task| reject(&reject(&reject(task)));
        assert_eq!(thrice(&locked()).status, Status::InProgress);
        let blocked = reject(&thrice(&locked()));
        assert_eq!(blocked.status, Status::Blocked);
        assert_eq!(thrice(&after(&blocked, Change::Lock)).status, Status::InProgress);
    }

    #[test]
    fn a_new_plan_keeps_a_required_audit_and_the_keys_that_it_does_not_know() {
        let mut task = after(&locked(), Change::RequireAudit);
        let other = Unknown::from_iter([("note".into(), "mine".into())]);
        task.plan = Some(TaskPlan { other: other.clone(), ..TaskPlan::default() });
        let planned = after(&task, plan(false));
        assert_eq!((planned.stage, planned.audit.required), (Stage::Implement, true));
        assert_eq!(planned.plan.map(|plan| plan.other), Some(other));
    }

    #[test]
    fn nothing_is_recorded_out_of_turn_or_on_a_blocked_or_finished_task() {
        for change in [plan(false), Change::Block("Why?".into()), Change::Abandon("No".into())] {
            assert!(
                advance(&after(&locked(), change), plan(true), &CheckoutState::none()).is_err()
            );
        }
    }
}
