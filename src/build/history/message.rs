//! The messages of the commits that jeff puts into the user's history.

use std::sync::LazyLock;

use regex::Regex;

use crate::sys::gh::IssueReference;
use crate::sys::text::{one_line, pattern};
use crate::tasks::{PointVerdict, Standing, Task};

pub(super) const DONE: &str = " · done: ";
pub(super) const REJECTED: &str = " · rejected: ";
pub(super) const REVERTS: &str = "This reverts commit ";
pub(super) const CLOSES: &str = "Closes ";
pub(super) const SPEC: &str = "Jeff-Spec: ";
pub(super) const TICKET: &str = "Jeff-Ticket: ";
pub(super) const DECISION: &str = "Jeff-Decision: ";
pub(super) const VERDICT: &str = "Jeff-Verdict: ";
pub(super) const TEST: &str = "Jeff-Test: ";
pub(super) const TESTED_AT: &str = ", tested at ";

/// The words by which a commit closes an issue on GitHub.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? )(\S*(?:#|GH-|/issues/)[0-9])")
});

static ISSUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9_./:-]*[#/][0-9]+$"));

/// For a task that lands. `form` is the user's subject, with `{id}` and `{title}` in it.
pub fn landed(task: &Task, form: Option<&str>) -> String {
    let origin = task.ticket.as_ref();
    let defaults = origin.iter().flat_map(|origin| &origin.defaults);
    let defaults = defaults.map(|default| format!("Default {}\n", inert(default))).collect();
    let closes = issue(task).map(|issue| format!("{CLOSES}{issue}")).unwrap_or_default();
    let spec = origin.map(|origin| format!("{SPEC}{}", origin.spec));
    let ticket = origin.filter(|it| !it.is_rework).map(|origin| format!("{TICKET}{}", origin.id));
    let tests = task.test_files().iter().map(|file| format!("{TEST}{file}"));
    let trailers = spec.into_iter().chain(ticket).chain(decisions(task)).chain(tests);
    let trailers = trailers.map(|line| inert(&line) + "\n").collect();
    paragraphs([
        subject(task, form, &task.title),
        inert(&task.commit_subject()),
        defaults,
        closes,
        trailers,
    ])
}

/// For the commit that takes `commits` back. With none, the task's work stays where it is.
pub fn rejected(task: &Task, form: Option<&str>, reason: &str, commits: &[String]) -> String {
    let (word, title) = match commits {
        [] => (" · reopened: ", format!("Reopen \"{}\"", task.title)),
        _ => (REJECTED, format!("Revert \"{}\"", task.title)),
    };
    paragraphs([
        subject(task, form, &title),
        inert(&format!("task {}{word}{}", task.id, task.title)),
        format!("Reason: {}", inert(reason)),
        commits.iter().map(|commit| format!("{REVERTS}{commit}.\n")).collect(),
    ])
}

/// The GitHub issue that the task's commit closes, as `#12`, `owner/name#12` or its address.
pub fn issue(task: &Task) -> Option<&str> {
    let exported = task.ticket.as_ref().and_then(|origin| origin.issue.as_deref());
    // Any of them may come with a clone, and goes into a message and a report as it is.
    let adopted = task.external_ref.as_deref().filter(|it| IssueReference::read(it).is_some());
    exported.or(task.issue.as_deref()).or(adopted).filter(|it| ISSUE.is_match(it))
}

/// `text` on one line that closes no issue.
pub fn inert(text: &str) -> String {
    CLOSING.replace_all(&one_line(text), "${1}issue ${2}").into_owned()
}

/// Each decision that the work is built on, and what its reviewers found.
fn decisions(task: &Task) -> Vec<String> {
    let (verdicts, mut lines) = (task.verdicts(), Vec::new());
    for answer in task.ticket.iter().flat_map(|origin| &origin.answers) {
        let id = format!("Q{}", answer.decision);
        let verdict = verdicts.iter().find(|verdict| verdict.point.id == id);
        if verdict.is_some_and(|verdict| verdict.standing == Standing::Untouched) {
            continue;
        }
        lines.push(format!("{DECISION}{id} {}", answer.text));
        lines.extend(verdict.map(|PointVerdict { standing, place, test, .. }| {
            let test = test.as_ref().map(|test| format!("{TESTED_AT}{test}")).unwrap_or_default();
            format!("{VERDICT}{id} {standing} at {place}{test}")
        }));
    }
    lines
}

/// The user's own, if they have a form. jeff's line then follows it, since commits are found by that.
fn subject(task: &Task, form: Option<&str>, title: &str) -> String {
    let form = form.unwrap_or_default();
    inert(&form.replace("{id}", &task.id.to_string()).replace("{title}", title))
}

fn paragraphs<const N: usize>(parts: [String; N]) -> String {
    let filled = parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty());
    filled.collect::<Vec<_>>().join("\n\n")
}
