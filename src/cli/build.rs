//! What to say of a build in the morning.

use super::output::hanging;
use super::{errors, report};
use crate::build::{BuildReport, TaskOutcome, TaskReport};
use crate::workspace::voice::{Phrase, Voice};

pub fn summary(
    BuildReport { trunk, tasks, unmerged, warnings, cost, .. }: &BuildReport,
    voice: Voice,
) -> String {
    let mut groups = <[Vec<String>; 4]>::default();
    for TaskReport { id, title, outcome } in tasks {
        let (group, details) = match outcome {
            TaskOutcome::Landed { commit, branch, defaults } => {
                let defaults: String =
                    defaults.iter().map(|default| format!("\nIt rests on {default}.")).collect();
                (0, format!("{} on {branch}{defaults}", &commit[..8]))
            }
            TaskOutcome::Asks { question, file } => (
                1,
                format!(
                    "{question}\nThe task is in {file}.\n\
                     `cook answer {id} TEXT`, or `cook lock {id}` to go on as it is."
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
    let trunk = shell_words::quote(trunk);
    let branches = unmerged.iter().map(|branch| shell_words::quote(branch)).map(|branch| {
        format!("{branch} holds work that {trunk} lacks:\n  git log -p {trunk}..{branch}   # review\n  git merge {branch}   # take it\n  git branch -D {branch}   # or drop it; its tasks are then pending again")
    });
    let again = if is_unfinished {
        " `cook all` goes on from here."
    } else if tasks.is_empty() {
        " Every task is finished already."
    } else {
        ""
    };
    let spent = format!("{cost}{again}");
    report::paragraphs(groups.chain(warnings.iter().cloned()).chain(branches).chain([spent]))
}
