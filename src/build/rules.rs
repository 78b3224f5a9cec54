//! What a task needs next, and which task starts next.

use crate::tasks::transitions::awaits_council;
use crate::tasks::validate::Summary;
use crate::tasks::{Ending, Stage, Status, Task, TaskId};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NextStep {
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
pub fn next(task: &Task, checkpoint: &str) -> NextStep {
    if task.status == Status::Blocked {
        return NextStep::Ask(task.blocked_reason.clone().unwrap_or_default());
    }
    match task.stage {
        Stage::Capture => at_capture(task),
        Stage::Plan | Stage::Test => NextStep::Plan,
        Stage::Implement => NextStep::Implement,
        Stage::Refactor => NextStep::Refactor,
        Stage::Review | Stage::Audit | Stage::Done => at_judgment(task, checkpoint),
    }
}

fn at_judgment(task: &Task, checkpoint: &str) -> NextStep {
    if !task.tests.gate.as_ref().is_some_and(|gate| gate.green && gate.hash == checkpoint) {
        NextStep::Gate
    } else if !task.has_every_judgment() {
        NextStep::Judge
    } else if task.blockers().any(|(_, finding)| finding.refute.is_none()) {
        NextStep::Refute
    } else if task.open_block().is_some() {
        NextStep::ShipFix
    } else if let Some(stage) = awaits_council(task) {
        NextStep::Council(stage)
    } else {
        NextStep::Ask("its ledger holds judgments from which no step follows".into())
    }
}

/// What an open task needs from the Chef before any work on it, if anything.
pub fn question(task: &Task) -> Option<String> {
    let NextStep::Ask(question) = next(task, "") else { return None };
    (!task.is_finished()).then_some(question)
}

/// Whether the Chef has never said that this is the task. An answer is no such word: it may be "no".
pub fn is_unconfirmed(task: &Task) -> bool {
    let waits_for_a_deed = task.status == Status::Blocked && task.ticket.is_some();
    task.stage == Stage::Capture
        && task.plan.is_none()
        && task.kickbacks.is_empty()
        && !waits_for_a_deed
}

fn at_capture(task: &Task) -> NextStep {
    let sent_back = task.kickbacks.last().filter(|kickback| kickback.to == Stage::Capture);
    let fork = task.plan.as_ref().and_then(|plan| plan.fork());
    let dropped = task.earlier_attempts.last().filter(|attempt| attempt.ending == Ending::Dropped);
    let dropped = dropped.map(|attempt| &*attempt.reason);
    match sent_back.map(|kickback| &*kickback.reason).or(fork).or(dropped) {
        Some(question) => NextStep::Ask(question.to_owned()),
        None if task.ticket.is_none() && !task.captured => NextStep::Capture,
        None => NextStep::Ask("Is its task.md what you want built?".into()),
    }
}

/// The unfinished tasks that `task` comes after. One that has left the store is finished.
pub fn awaited<'a>(task: &'a Summary, store: &'a [Summary]) -> impl Iterator<Item = &'a TaskId> {
    let open = store.iter().filter(|other| is_open(other));
    open.map(|other| &other.id).filter(|id| task.deps.contains(id))
}

/// Confirmed, and waiting for no answer.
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

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::tasks::{Class, Finding, Gate, Origin, Priority, Unknown, Verdict};

    fn task(stage: Stage) -> Task {
        let task = Task::new(1.into(), "fig".into(), "Fig".into(), Timestamp::UNIX_EPOCH);
        Task { stage, complexity: Some(crate::tasks::Complexity::Simple), ..task }
    }

    fn summary(id: u64, stage: Stage, priority: Priority) -> Summary {
        Summary {
            file: String::new(),
            id: id.into(),
            status: Status::InProgress,
            stage,
            priority,
            title: String::new(),
            deps: Vec::new(),
            external_ref: None,
            ticket: None,
            follow_ups: Vec::new(),
        }
    }

    #[test]
    fn only_a_task_that_nobody_has_written_out_is_captured() {
        let new = task(Stage::Capture);
        assert_eq!(next(&new, ""), NextStep::Capture);
        assert!(question(&Task { captured: true, ..new.clone() }).is_some());
        assert!(question(&Task { ticket: Some(Origin::default()), ..new }).is_some());
    }

    #[test]
    fn a_blocked_task_asks_at_any_stage_and_a_finished_one_never() {
        let blocked_reason = Some("Which?".to_owned());
        let blocked = Task { status: Status::Blocked, blocked_reason, ..task(Stage::Implement) };
        assert_eq!(question(&blocked).as_deref(), Some("Which?"));
        let given_up = Task { status: Status::Abandoned, captured: true, ..task(Stage::Capture) };
        assert_eq!(question(&given_up), None);
    }

    #[test]
    fn judges_wait_for_a_green_gate_at_the_checkpoint_and_a_blocker_for_its_refute() {
        let mut task = task(Stage::Review);
        assert_eq!(next(&task, "new"), NextStep::Gate);
        let (command, at) = Default::default();
        task.tests.gate = Some(Gate {
            hash: "old".into(),
            clean: true,
            green: true,
            command,
            at,
            other: Unknown::new(),
        });
        assert_eq!(next(&task, "new"), NextStep::Gate);
        assert_eq!(next(&task, "old"), NextStep::Judge);
        task.review.judgment.verdict = Some(Verdict::NeedsWork);
        task.review.judgment.findings =
            Some(vec![Finding { class: Class::Blocking, ..Finding::default() }]);
        assert_eq!(next(&task, "old"), NextStep::Refute);
    }

    #[test]
    fn begun_work_starts_first_then_the_urgent_and_a_blocked_task_last() {
        let store = [
            Summary { status: Status::Blocked, ..summary(1, Stage::Review, Priority::P0) },
            summary(2, Stage::Plan, Priority::P2),
            summary(3, Stage::Plan, Priority::P1),
            summary(4, Stage::Implement, Priority::P4),
        ];
        let mut wanted: Vec<_> = store.iter().map(|task| task.id.clone()).collect();
        for expected in [4, 3, 2, 1].map(TaskId::from) {
            assert_eq!(startable(&store, &wanted, &[]).map(|task| &task.id), Some(&expected));
            wanted.retain(|id| *id != expected);
        }
    }

    #[test]
    fn a_change_that_has_only_moved_is_the_same() {
        let judged = "index 1..2\n+++ b/a\n@@ -1 +1 @@\n+x";
        assert!(is_same_change(judged, "index 3..4\n+++ b/a\n@@ -9 +9 @@\n+x"));
        assert!(!is_same_change(judged, &judged.replace("+x", "+y")));
        assert!(!is_same_change(judged, &judged.replace("b/a", "b/c")));
    }
}
