//! What a task needs next, and which task starts next.

use crate::tasks::transitions::awaits_council;
use crate::tasks::validate::Summary;
use crate::tasks::{Stage, Status, Task, TaskId};

/// The key of a task whose text a specialist has completed.
pub const CAPTURED: &str = "captured";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Ask(String),
    Capture,
    Plan,
    Implement,
    Refactor,
    Gate,
    Judge,
    Refute,
    Council(Stage),
    /// The council's one fix has passed every judge.
    ShipFix,
}

/// `checkpoint` is the commit that holds the task's work so far.
pub fn next(task: &Task, checkpoint: &str) -> Step {
    let is_gated =
        task.tests.gate.as_ref().is_some_and(|gate| gate.green && gate.hash == checkpoint);
    match task.stage {
        _ if task.status == Status::Blocked => {
            Step::Ask(task.blocked_reason.clone().unwrap_or_default())
        }
        Stage::Capture => at_capture(task),
        Stage::Plan | Stage::Test => Step::Plan,
        Stage::Implement => Step::Implement,
        Stage::Refactor => Step::Refactor,
        _ if !is_gated => Step::Gate,
        _ if !task.has_every_judgment() => Step::Judge,
        _ if task.blockers().any(|(_, finding)| finding.refute.is_none()) => Step::Refute,
        _ if task.open_block().is_some() => Step::ShipFix,
        _ => awaits_council(task).map_or_else(
            || Step::Ask("its ledger holds judgments from which no step follows".into()),
            Step::Council,
        ),
    }
}

/// What an open task needs from the Chef before any work on it, if anything.
pub fn question(task: &Task) -> Option<String> {
    match next(task, "") {
        Step::Ask(question) if !task.is_finished() => Some(question),
        _ => None,
    }
}

/// Whether the Chef has never said that this is the task. An answer is no such word: it may be "no".
pub fn is_unconfirmed(task: &Task) -> bool {
    let waits_for_a_deed = task.status == Status::Blocked && task.origin().is_some();
    task.stage == Stage::Capture
        && task.plan.is_none()
        && task.kickbacks.is_empty()
        && !waits_for_a_deed
}

fn at_capture(task: &Task) -> Step {
    let sent_back = task.kickbacks.last().filter(|kickback| kickback.to == Stage::Capture);
    let fork = task.plan.as_ref().and_then(|plan| plan.get("escalation")?["fork"].as_str());
    match sent_back.map(|kickback| &*kickback.reason).or(fork) {
        Some(question) => Step::Ask(question.to_owned()),
        None if task.origin().is_none() && !task.other.contains_key(CAPTURED) => Step::Capture,
        None => Step::Ask("Is its task.md what you want built?".into()),
    }
}

/// The unfinished tasks that `task` comes after. One that has left the store is finished.
pub fn awaited<'a>(task: &'a Summary, store: &'a [Summary]) -> impl Iterator<Item = &'a TaskId> {
    let open = store.iter().filter(|other| is_open(other));
    open.map(|other| &other.id).filter(|id| task.deps.contains(id))
}

/// Locked, and waiting for no answer.
pub fn is_under_way(status: Status, stage: Stage) -> bool {
    status == Status::InProgress && stage != Stage::Capture
}

pub fn is_open(task: &Summary) -> bool {
    !task.status.is_finished()
}

/// The first of `wanted` that can start: begun work first, then by priority and id.
///
/// Tasks that share a file share a lane, and so are never built at once.
pub fn startable<'a>(
    store: &'a [Summary],
    wanted: &[TaskId],
    running: &[TaskId],
) -> Option<&'a Summary> {
    let files = |task: &'a Summary| task.ticket.iter().flat_map(|ticket| &ticket.files);
    let busy: Vec<_> =
        store.iter().filter(|task| running.contains(&task.id)).flat_map(files).collect();
    store
        .iter()
        .filter(|task| is_open(task) && wanted.contains(&task.id))
        .filter(|task| awaited(task, store).next().is_none())
        .filter(|task| !files(task).any(|file| busy.contains(&file)))
        .min_by_key(|task| {
            (task.status == Status::Blocked, std::cmp::Reverse(task.stage), task.priority, &task.id)
        })
}

/// Whether two patches add and remove the same lines of the same files, wherever those now stand.
pub fn is_same_change(before: &str, after: &str) -> bool {
    let substance = |line: &&str| !line.starts_with("@@") && !line.starts_with("index ");
    before.lines().filter(substance).eq(after.lines().filter(substance))
}

/// A test command for a repository, by the first manifest that it has.
pub fn usual_test_command(has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let usual = [
        ("Cargo.toml", "cargo test"),
        ("go.mod", "go test ./..."),
        ("package.json", "npm test"),
        ("pyproject.toml", "python3 -m pytest"),
        ("Package.swift", "swift test"),
        ("Makefile", "make test"),
    ];
    usual.into_iter().find(|(manifest, _)| has(manifest)).map(|(_, command)| command)
}
