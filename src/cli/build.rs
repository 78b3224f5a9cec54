//! What to say of a build in the morning.

use std::collections::HashSet;

use super::output::hanging;
use super::{errors, report};
use crate::build::{BuildReport, TaskOutcome, TaskReport};
use crate::sys::text::list;
use crate::workspace::voice::{Phrase, Voice};

pub fn summary(
    BuildReport { trunk, tasks, unmerged, pull_requests, warnings, cost, .. }: &BuildReport,
    voice: Voice,
) -> String {
    let mut groups = <[Vec<String>; 4]>::default();
    let mut shown = HashSet::new();
    for TaskReport { id, title, outcome } in tasks {
        let (group, details) = match outcome {
            TaskOutcome::Landed { commit, branch, defaults } => {
                let (known, new): (Vec<_>, Vec<_>) =
                    defaults.iter().partition(|default| !shown.insert(*default));
                let known = list(known.iter().filter_map(|default| default.split(':').next()));
                let known = (!known.is_empty()).then(|| format!("the defaults above for {known}"));
                let defaults = new.into_iter().cloned().chain(known);
                let defaults: String = defaults
                    .map(|it| format!("\nIt assumes an answer that you did not give: {it}."))
                    .collect();
                (0, format!("{} on {branch}{defaults}", &commit[..8]))
            }
            TaskOutcome::Asks { question, file } => (
                1,
                format!(
                    "{question}\nThe task is in {file}.\n\
                     `cook answer {id} TEXT` answers it, and `cook lock {id}` goes on as it is."
                ),
            ),
            TaskOutcome::Waits { why } => (2, why.clone()),
            TaskOutcome::Failed { why, hint } => (3, errors::worded(why, hint.as_ref())),
        };
        groups[group].push(hanging(&format!("  task {id}: "), title));
        groups[group].extend(details.lines().map(|line| hanging("    ", line)));
    }
    let heads = ["Landed:", voice.say(Phrase::YourTurn), "Waiting:", "Failed:"];
    let is_unfinished = groups[1..].iter().any(|rows| !rows.is_empty());
    let groups = heads
        .iter()
        .zip(groups)
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(head, rows)| format!("{head}\n{}", rows.join("\n")));
    let has_landed = tasks.iter().any(|task| matches!(task.outcome, TaskOutcome::Landed { .. }));
    let next = has_landed.then(|| {
        "`cook report` shows what was built and how it was checked.\n\
         `cook reject ID REASON` takes a task back, to be built again."
            .to_owned()
    });
    let branches = pull_requests.iter().map(|request| {
        let opening = format!("To open a pull request with that report:\n  {}", request.command);
        if !unmerged.contains(&request.branch) {
            return opening;
        }
        let (trunk, branch) = (shell_words::quote(trunk), shell_words::quote(&request.branch));
        format!(
            "{branch} holds work that {trunk} lacks:\n  git log -p {trunk}..{branch}   # review\n  \
             git merge {branch}   # take it\n  \
             git branch -D {branch}   # or drop it; its tasks are then pending again\n{opening}"
        )
    });
    let again = if is_unfinished {
        "\n`cook all` goes on from here, and `cook retry ID` starts a stuck task again."
    } else if tasks.is_empty() {
        " Every task is finished already."
    } else {
        ""
    };
    let spent = format!("{cost}{again}");
    report::paragraphs(
        groups.chain(warnings.iter().cloned()).chain(next).chain(branches).chain([spent]),
    )
}
