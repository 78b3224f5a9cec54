//! What has been built on a decision, in plain text.

use std::path::Path;

use super::output::hanging;
use crate::app::tasks::trace::{SpecCommits, Use};
use crate::cookoff::rules::Decision;
use crate::cookoff::store::CookoffHandle;
use crate::sys::text::list;
use crate::sys::{Result, files};
use crate::tasks::Task;
use crate::tasks::store::Store;
use crate::tickets::{Plan, Ticket};
use crate::workspace::settings::TrackerKind;

/// Its tickets, and each commit with its tests.
pub fn of(decision: &Decision, plan: &Plan, commits: &SpecCommits) -> String {
    let tickets = plan.touched_by(decision.id).map(|ticket| {
        let lead = format!("  ticket {}: ", ticket.id());
        hanging(&lead, &format!("{}{}", ticket.part.title, exported_as(ticket)))
    });
    let built = commits.built_on(decision).into_iter().flat_map(|used| {
        let Use { commit, task, title, answer, verdict, tests, outdated, .. } = used;
        let facts = [
            outdated.then(|| format!("It was built on an earlier answer: {answer}")),
            verdict.map(|verdict| format!("Its reviewer found the decision {verdict}.")),
            (!tests.is_empty()).then(|| format!("Tests: {}", list(tests))),
        ];
        let facts = facts.into_iter().flatten().map(|fact| hanging("    ", &fact));
        [hanging(&format!("  {commit:.8} "), &format!("task {task}: {title}"))]
            .into_iter()
            .chain(facts)
    });
    let parts = [("It goes into:", tickets.collect::<Vec<_>>()), ("Built in:", built.collect())];
    let filled = parts.into_iter().filter(|(_, rows)| !rows.is_empty());
    filled.map(|(head, rows)| format!("{head}\n{}", rows.join("\n"))).collect::<Vec<_>>().join("\n")
}

/// Offers the task that undoes what has landed on an earlier answer.
pub fn offer(decision: &Decision, commits: &SpecCommits, spec: &Path) -> String {
    let built = commits.built_on(decision);
    let outdated = built.iter().filter(|used| used.outdated);
    match list(outdated.map(|used| format!("task {} ({:.8})", used.task, used.commit))) {
        none if none.is_empty() => none,
        tasks => format!(
            "{}\n  jeff decide {} {} --rework   # file the task that changes it",
            hanging(
                "",
                &format!("Work has landed on an earlier answer to {}: {tasks}.", decision.id)
            ),
            files::as_argument(spec),
            decision.id
        ),
    }
}

pub fn filed((Task { id, title, .. }, is_new): &(Task, bool)) -> String {
    let news = if *is_new { "is filed" } else { "was filed already" };
    format!("Task {id} {news}: {title}\n`cook {id}` builds it.")
}

/// Only a spec whose tickets were exported waits for git.
pub fn commits_if_exported(handle: &CookoffHandle) -> Result<SpecCommits> {
    if handle.cookoff().ticketing.exports.is_empty() {
        return Ok(SpecCommits::default());
    }
    SpecCommits::read(&Store::of(&handle.paths.workspace), handle.cookoff())
}

fn exported_as(ticket: &Ticket) -> String {
    let names = ticket.exports.iter().map(|(kind, export)| match kind {
        TrackerKind::Local => format!("task {}", export.reference),
        TrackerKind::Dahso | TrackerKind::Github | TrackerKind::Markdown => {
            export.reference.clone()
        }
    });
    match list(names) {
        none if none.is_empty() => none,
        names => format!(" ({names})"),
    }
}
