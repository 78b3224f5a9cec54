//! The stages that judge: reviews, the audit, refutes, the cap and the council.

use serde_json::{Value, json};

use super::moves::{CheckoutState, give_up, kick_back, require_stage, survivors};
use crate::sys::text::each_once;
use crate::tasks::returns::Judged;
use crate::tasks::{
    Class, Convergence, Council, Counter, Judgment, Outcome, Refusal, Refused, Refute,
    RefuteVerdict, ReviewRecord, Ruling, Source, Stage, Status, Task, Verdict,
};

const CAP: i64 = 2;
const JUDGING: [Stage; 2] = [Stage::Review, Stage::Audit];

pub fn review(task: &mut Task, judged: Judged, world: &CheckoutState) -> Result<(), Refusal> {
    admit(task, "a review", &judged.agent_id, judged.cycle)?;
    let id = Some(judged.agent_id.clone());
    let (in_agents, record) = if !task.review.judgment.is_given() {
        (&mut task.agents.reviewer_agent_id, &mut task.review)
    } else if task.reviews_in() < 2 {
        (
            &mut task.agents.reviewer2_agent_id,
            task.review2.get_or_insert_default().get_or_insert_with(ReviewRecord::default),
        )
    } else {
        return Err(Refusal::transition("both reviews are in"));
    };
    (*in_agents, record.reviewer_agent_id) = (id.clone(), id);
    fill(&mut record.judgment, judged, world);
    settle(task, world)
}

pub fn audit(task: &mut Task, mut judged: Judged, world: &CheckoutState) -> Result<(), Refusal> {
    admit(task, "an audit", &judged.agent_id, judged.cycle)?;
    if task.is_audited() {
        return Err(Refusal::transition("the audit is in"));
    }
    task.agents.audit_agent_id = Some(judged.agent_id.clone());
    task.audit.audit_agent_id = Some(judged.agent_id.clone());
    // jeff 3.6.2 has this key on every finding of an audit.
    for finding in &mut judged.findings {
        finding.other.entry("cwe").or_insert(Value::Null);
    }
    fill(&mut task.audit.judgment, judged, world);
    settle(task, world)
}

pub fn refute(
    task: &mut Task,
    cycle: i64,
    refute: Refute,
    world: &CheckoutState,
) -> Result<(), Refusal> {
    admit(task, "a refute", &refute.agent_id, cycle)?;
    if task.agents.implementer_agent_id.as_ref() == Some(&refute.agent_id) {
        return Err(Refusal::new(Refused::Identity, "the implementer cannot refute a finding"));
    }
    let is_named = |source: Source, finding: &crate::tasks::Finding| {
        let is_open = finding.class == Class::Blocking && finding.refute.is_none();
        is_open
            && finding.name() == refute.finding
            && refute.source.is_none_or(|named| named == source)
    };
    // A judge that says one thing twice must not make it impossible to refute.
    let mut sources: Vec<_> = task
        .findings()
        .filter(|(source, finding)| is_named(*source, finding))
        .map(|(source, _)| source)
        .collect();
    sources.dedup();
    let [source] = sources[..] else {
        let how = if sources.is_empty() {
            "no blocker that still lacks a refute"
        } else {
            "blockers of two judges; add `source`"
        };
        return Err(Refusal::transition(format!("`{}` names {how}", refute.finding)));
    };

    let stored = Refute { source: Some(source), ..refute.clone() };
    task.refutes.push(json!(stored));
    let judgment = judgment_mut(task, source);
    if let Some(finding) =
        judgment.findings.iter_mut().flatten().find(|finding| is_named(source, finding))
    {
        finding.class = match stored.verdict {
            RefuteVerdict::Refuted => Class::FollowUp,
            RefuteVerdict::Survives => Class::Blocking,
        };
        finding.refute = Some(stored);
    }
    recount(judgment);

    if task.blockers().next().is_none()
        || task.blockers().any(|(_, finding)| finding.refute.is_none())
    {
        return settle(task, world);
    }
    if task.open_block().is_some() {
        give_up(task, None);
        return Ok(());
    }
    match JUDGING.into_iter().filter_map(|stage| send_back(task, stage, world)).min() {
        Some(earliest) => task.stage = earliest,
        None => settle(task, world)?,
    }
    Ok(())
}

pub fn council(task: &mut Task, council: Council, world: &CheckoutState) -> Result<(), Refusal> {
    require_stage(task, &JUDGING, "a council")?;
    match task.open_block() {
        Some(first) => check_scoped_fix(task, first, &council)?,
        None => check_first_sitting(task, &council)?,
    }
    let (is_blocked, reason) =
        (council.outcome.is_none(), format!("Council block: {}", survivors(&council)));
    let stage = council.stage.unwrap_or(Stage::Review);
    let seat = &mut task.convergence.get_or_insert_default().council;
    *seat = Council { other: std::mem::take(&mut seat.other), ..council };
    if is_blocked {
        kick_back(task, stage.name(), Stage::Implement, reason, world);
        return Ok(());
    }
    finish(task, world)
}

/// The stage whose cap calls for a council, once all that the council needs is in.
pub fn awaits_council(task: &Task) -> Option<Stage> {
    let Convergence { cap, stages, council, .. } = task.convergence.as_ref()?;
    let stage = council.stage.filter(|_| !council.convened && JUDGING.contains(&task.stage))?;
    let count =
        if stage == Stage::Audit { &stages.audit } else { &stages.review }.blocking_kickbacks;
    let all_survived = task.blockers().next().is_some()
        && task.blockers().all(|(_, finding)| finding.refute.is_some());
    (count >= *cap && all_survived && task.has_every_judgment()).then_some(stage)
}

fn check_first_sitting(task: &Task, council: &Council) -> Result<(), Refusal> {
    let mut raised: Vec<_> =
        task.blockers().map(|(source, finding)| (Some(source), &finding.what)).collect();
    let mut voted: Vec<_> =
        council.findings.iter().map(|vote| (vote.source, &vote.summary)).collect();
    raised.sort();
    voted.sort();
    let problem = match awaits_council(task) {
        None => {
            "a council needs a stage at its cap, every judgment, and a surviving refute on each blocker"
        }
        armed if armed != council.stage => {
            "the council's stage is not the one that reached its cap"
        }
        _ if raised != voted => {
            "the council's findings must match the blockers one to one, by source and summary"
        }
        _ if council.verdict == Some(Ruling::Block) && council.outcome.is_some() => {
            "a block has no outcome until its scoped fix has ended"
        }
        _ => return Ok(()),
    };
    Err(Refusal::transition(problem))
}

fn check_scoped_fix(task: &Task, first: &Council, again: &Council) -> Result<(), Refusal> {
    let known = |council: &Council| {
        let members: Vec<_> =
            council.members.iter().map(|member| (&member.agent_id, member.lens)).collect();
        let votes: Vec<_> = council
            .findings
            .iter()
            .map(|v| {
                (&v.id, &v.summary, v.source, v.blocking_votes, v.survived, &v.followup_task_id)
            })
            .collect();
        json!([council.stage, council.verdict, members, votes])
    };
    let problem = if known(first) != known(again)
        || again.outcome != Some(Outcome::ScopedFixShipped)
    {
        "the council has met; record it again with only its outcome changed, to scoped-fix-shipped"
    } else if !task.has_every_judgment()
        || task.blockers().next().is_some()
        || lacks_audit_pass(task)
    {
        "the scoped fix needs a fresh pass from every judge"
    } else {
        return Ok(());
    };
    Err(Refusal::transition(problem))
}

fn lacks_audit_pass(task: &Task) -> bool {
    task.audit.required && task.audit.judgment.verdict != Some(Verdict::Pass)
}

/// A judge or refuter must come at the right time, for this code, and be new to the task.
fn admit(task: &Task, what: &str, id: &str, cycle: i64) -> Result<(), Refusal> {
    require_stage(task, &JUDGING, what)?;
    let current = task.judgment_history.len();
    if usize::try_from(cycle) != Ok(current) {
        return Err(Refusal::transition(format!(
            "it is for cycle {cycle}, but the task is in cycle {current}"
        )));
    }
    let agents = &task.agents;
    let in_agents = [&agents.reviewer_agent_id, &agents.reviewer2_agent_id, &agents.audit_agent_id];
    let in_records = [&task.review.reviewer_agent_id, &task.audit.audit_agent_id];
    let judges = in_agents
        .into_iter()
        .chain(in_records)
        .chain(task.second_review().map(|review| &review.reviewer_agent_id))
        .flatten();
    let refuters =
        task.findings().filter_map(|(_, finding)| Some(&finding.refute.as_ref()?.agent_id));
    match judges.chain(refuters).any(|taken| taken == id) {
        true => Err(Refusal::new(
            Refused::Identity,
            format!("{id} has already judged or refuted this change"),
        )),
        false => Ok(()),
    }
}

fn fill(
    judgment: &mut Judgment,
    Judged { verdict, findings, evidence, checked, points, scan_hits, .. }: Judged,
    world: &CheckoutState,
) {
    judgment.commit.clone_from(&world.head);
    judgment.other.insert("reportedVerdict".into(), json!(verdict));
    if let Value::Object(checked) = json!(checked) {
        judgment.other.extend(checked);
    }
    (judgment.findings, judgment.points, judgment.scan_hits) = (Some(findings), points, scan_hits);
    judgment.evidence = evidence.into_iter().map(Value::from).collect();
    recount(judgment);
    if verdict == Verdict::Na {
        judgment.verdict = Some(Verdict::Na);
    }
}

/// Only a blocking finding makes a verdict `needs-work`, whatever the judge called it.
fn recount(judgment: &mut Judgment) {
    let is_blocked =
        judgment.findings.iter().flatten().any(|finding| finding.class == Class::Blocking);
    judgment.verdict = Some(if is_blocked { Verdict::NeedsWork } else { Verdict::Pass });
}

fn judgment_mut(task: &mut Task, source: Source) -> &mut Judgment {
    match (source, &mut task.review2) {
        (Source::Review2, Some(Some(second))) => &mut second.judgment,
        (Source::Audit, _) => &mut task.audit.judgment,
        (Source::Review | Source::Review2, _) => &mut task.review.judgment,
    }
}

/// Kicks the task back for one stage's survivors, or at the cap arms the council instead.
fn send_back(task: &mut Task, stage: Stage, world: &CheckoutState) -> Option<Stage> {
    let survivors: Vec<_> = task
        .blockers()
        .filter(|(source, _)| source.stage() == stage)
        .map(|(_, finding)| finding)
        .collect();
    let to = survivors.iter().map(|finding| finding.kick_to).min()?;
    let reason = each_once(survivors.iter().map(|finding| &finding.what)).join("; ");
    let Convergence { cap, stages, council, .. } =
        task.convergence.get_or_insert_with(|| Convergence { cap: CAP, ..Convergence::default() });
    let Counter { blocking_kickbacks: count, .. } =
        if stage == Stage::Audit { &mut stages.audit } else { &mut stages.review };
    if count >= cap {
        council.stage.get_or_insert(stage);
        return None;
    }
    *count += 1;
    kick_back(task, stage.name(), to, reason, world);
    Some(to)
}

fn settle(task: &mut Task, world: &CheckoutState) -> Result<(), Refusal> {
    let blocks = |stage| task.blockers().any(|(source, _)| source.stage() == stage);
    task.stage = if blocks(Stage::Audit) {
        Stage::Audit
    } else if blocks(Stage::Review) || task.reviews_in() < task.reviews_needed() {
        Stage::Review
    } else if !task.has_every_judgment() {
        Stage::Audit
    } else if let Some(council) = task.open_block() {
        council.stage.unwrap_or(Stage::Review)
    } else {
        return finish(task, world);
    };
    task.status = Status::InProgress;
    // An auditor's `na` can never ship a scoped fix, and no second audit is taken.
    if task.open_block().is_some()
        && task.is_audited()
        && task.audit.required
        && task.audit.judgment.verdict == Some(Verdict::Na)
    {
        give_up(task, Some("its audit said na, and only a pass can ship it"));
    }
    Ok(())
}

fn finish(task: &mut Task, world: &CheckoutState) -> Result<(), Refusal> {
    let problem = match &task.tests.gate {
        None => "it has no gate",
        Some(gate) if !gate.green => "its gate is red",
        Some(gate) if !gate.clean => "its gate ran on a dirty tree",
        Some(gate) if world.head.as_ref() != Some(&gate.hash) => "its gate ran at another commit",
        _ if !world.is_clean => "the tree is dirty",
        _ => {
            (task.status, task.stage) = (Status::Done, Stage::Done);
            return Ok(());
        }
    };
    let id = &task.id;
    Err(Refusal::transition(format!(
        "task {id} would be done, but {problem}; commit, run `cook verify --task {id}` and record this again"
    )))
}
