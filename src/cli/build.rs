//! A build on the command line: its progress, and what to say in the morning.

use tokio_util::sync::CancellationToken;

use super::args::Build;
use super::output::{self, hanging};
use super::{Exit, errors, report};
use crate::app::build::{self, BuildOptions};
use crate::build::{BuildProgress, BuildReport, BuildSetup, TaskOutcome, TaskReport};
use crate::sys::Result;
use crate::sys::text::{clip, compact, count, one_line};
use crate::tasks::TaskId;
use crate::tasks::store::Store;
use crate::tasks::validate::Mode;
use crate::workspace::paths::{self, PROFILE};
use crate::workspace::settings::Settings;
use crate::workspace::voice::{Phrase, Voice};

pub async fn prepare(store: Store, settings: &Settings, flags: &Build) -> Result<BuildSetup> {
    let Build { builder, jobs, land, test_command, unsandboxed } = flags.clone();
    let options = BuildOptions { builder, jobs, land, test_command, unsandboxed };
    build::prepare(store, settings, options).await
}

pub async fn run(
    setup: &BuildSetup,
    tasks: Vec<TaskId>,
    voice: Voice,
    enough: &CancellationToken,
) -> Result<BuildReport> {
    output::note(&format!(
        "Building {} with {}. The suite is `{}`.{}",
        count(tasks.len(), "task"),
        setup.crew.billing,
        setup.test_command,
        if setup.confinement.is_on() { "" } else { " There is no sandbox." }
    ));
    if let Some(set) = setup.store.test_command()?.filter(|set| *set != setup.test_command) {
        let file = match setup.store.rules() {
            Mode::Full => paths::CONFIG,
            Mode::Lite => PROFILE,
        };
        output::note(&format!("That holds for this build only: {file} still says `{set}`."));
    }
    let say = |id: &TaskId, progress| {
        let line = match progress {
            BuildProgress::Began(step) => format!("{} {step}.", voice.say(Phrase::Starting)),
            BuildProgress::Note(text) => {
                format!("  {}", clip(&one_line(&text), 200))
            }
        };
        output::note(&format!("task {id}  {line}"));
    };
    crate::build::build(setup, tasks, &say, enough).await
}

/// A task that asks or waits is no failure.
pub fn exit(report: &BuildReport) -> Exit {
    let has_failed =
        report.tasks.iter().any(|task| matches!(task.outcome, TaskOutcome::Failed { .. }));
    if report.interrupted { Exit::Interrupted } else { Exit::passed(!has_failed) }
}

pub fn summary(
    BuildReport { trunk, tasks, unmerged, usage, .. }: &BuildReport,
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
        format!("{branch} holds work that {trunk} lacks:\n  git log -p {trunk}..{branch}   # review\n  git merge {branch}   # take it\n  git branch -D {branch}   # or drop it; its tasks stay done")
    });
    let again = if is_unfinished {
        " `cook all` goes on from here."
    } else if tasks.is_empty() {
        " Every task is finished already."
    } else {
        ""
    };
    let spent = format!(
        "{}, {} tokens.{again}",
        count(usage.calls as usize, "call"),
        compact(usage.tokens())
    );
    report::paragraphs(groups.chain(branches).chain([spent]))
}
