//! The stages that change code: plan, implement and refactor.

use serde_json::json;

use super::moves::{CheckoutState, block, give_up, kick_back, require_stage};
use crate::tasks::returns::{Implementation, Refactoring};
use crate::tasks::{
    Audit, Finding, Judgment, Refusal, RefuteVerdict, ReviewRecord, Source, Stage, Status, Task,
    TaskPlan, Verdict, time,
};

/// How often the implementer, or jeff's own checks, may send a task back before the Chef is asked.
const LOOP_CAP: usize = 3;
/// What the ledger calls jeff's own checks, after `cook verify`. No step has that name.
const OWN_CHECKS: &str = "verify";

pub fn plan(task: &mut Task, plan: TaskPlan, world: &CheckoutState) -> Result<(), Refusal> {
    require_stage(task, &[Stage::Plan, Stage::Test], "a plan")?;
    task.stage = if plan.fork().is_none() { Stage::Implement } else { Stage::Capture };
    task.status = Status::InProgress;
    task.base = task.base.take().or_else(|| world.head.clone());
    let other = task.plan.take().map(|earlier| earlier.other).unwrap_or_default();
    task.plan = Some(TaskPlan { other, ..plan });
    Ok(())
}

pub fn implement(
    task: &mut Task,
    done: Implementation,
    world: &CheckoutState,
) -> Result<(), Refusal> {
    require_stage(task, &[Stage::Implement], "an implementation")?;
    // Kept for people to read, as a refactoring is. No rule looks at either again.
    task.other.insert("implement".into(), json!(done));
    task.agents.implementer_agent_id = Some(done.agent_id);
    match done.kickback {
        Some(dispute) => loop_back(task, "implement", Stage::Plan, dispute.reason, world),
        None => {
            new_code(task, if owes_refactor(task) { Stage::Refactor } else { Stage::Review }, world)
        }
    }
    Ok(())
}

pub fn refactor(task: &mut Task, done: Refactoring, world: &CheckoutState) -> Result<(), Refusal> {
    require_stage(task, &[Stage::Refactor], "a refactor")?;
    task.other.insert("refactor".into(), json!(done));
    new_code(task, Stage::Review, world);
    Ok(())
}

pub fn rejected(
    task: &mut Task,
    to: Stage,
    reason: String,
    world: &CheckoutState,
) -> Result<(), Refusal> {
    require_stage(
        task,
        &[Stage::Review, Stage::Audit, Stage::Refactor, Stage::Implement, Stage::Plan],
        "a failed check",
    )?;
    loop_back(
        task,
        OWN_CHECKS,
        to.clamp(Stage::Plan, task.stage.min(Stage::Refactor)),
        reason,
        world,
    );
    Ok(())
}

pub fn void(task: &mut Task, world: &CheckoutState) -> Result<(), Refusal> {
    require_stage(task, &[Stage::Review, Stage::Audit], "voiding its judgments")?;
    new_code(task, Stage::Review, world);
    Ok(())
}

fn loop_back(task: &mut Task, from: &str, to: Stage, reason: String, world: &CheckoutState) {
    clear_gate(task);
    if task.open_block().is_some() {
        return give_up(task, Some(&reason));
    }
    let since = task.loops_from.unwrap_or(0);
    let earlier =
        task.kickbacks.iter().skip(since).filter(|kickback| kickback.from == from).count();
    kick_back(task, from, to, reason.clone(), world);
    if earlier >= LOOP_CAP {
        let who = if from == OWN_CHECKS { "jeff's own checks have" } else { "The implementer has" };
        block(task, format!("{who} sent it back {} times. The last time: {reason}", earlier + 1));
    }
}

fn owes_refactor(task: &Task) -> bool {
    let is_ruled_out =
        task.plan.as_ref().is_some_and(|plan| plan.refactor_opportunity == Some(None));
    let passed_the_vote = |source: Source, finding: &Finding| {
        let names_it = |vote: &crate::tasks::Vote| {
            vote.summary == finding.what && vote.source.is_none_or(|named| named == source)
        };
        task.open_block().is_none_or(|council| {
            council.findings.iter().any(|vote| vote.survived && names_it(vote))
        })
    };
    let asks_for_it = |(source, finding): (Source, &Finding)| {
        let survives =
            finding.refute.as_ref().is_some_and(|refute| refute.verdict == RefuteVerdict::Survives);
        finding.kick_to == Stage::Refactor && survives && passed_the_vote(source, finding)
    };
    !is_ruled_out || task.blockers().any(asks_for_it)
}

/// Whatever was said of the old code no longer counts.
fn new_code(task: &mut Task, next: Stage, world: &CheckoutState) {
    clear_gate(task);
    (task.status, task.stage) = (Status::InProgress, next);
    if task.reviews_in() == 0 && !task.is_audited() {
        return;
    }
    let agents = &mut task.agents;
    let judges = json!({
        "reviewer_agent_id": agents.reviewer_agent_id.take(),
        "reviewer2_agent_id": agents.reviewer2_agent_id.take(),
        "audit_agent_id": agents.audit_agent_id.take(),
    });
    let cycle = json!({"at": time(world.now), "review": task.review, "review2": task.review2, "audit": task.audit, "agents": judges});
    task.judgment_history.push(cycle);

    let blank = |verdict| Judgment { verdict, findings: Some(Vec::new()), ..Judgment::default() };
    task.review = ReviewRecord { reviewer_agent_id: None, judgment: blank(None) };
    task.review2 = Some(None);
    task.audit = Audit {
        required: task.audit.required,
        audit_agent_id: None,
        judgment: blank(Some(Verdict::Na)),
    };
}

fn clear_gate(task: &mut Task) {
    (task.tests.green, task.tests.gate) = (false.into(), None);
}
