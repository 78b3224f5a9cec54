//! A build on the command line: its progress, and what to say in the morning.

use tokio_util::sync::CancellationToken;

use super::args::Build;
use super::output::{self, hanging};
use super::{Exit, report};
use crate::base::Result;
use crate::base::text::{clip, compact, count, one_line};
use crate::config::{self, Settings};
use crate::flow::build::{self, Wishes};
use crate::ledger::TaskId;
use crate::ledger::store::{PROFILE, Store};
use crate::ledger::validate::Mode;
use crate::pipeline::{self, Fate, News, Outcome, Report, Setup};
use crate::tui::terminal;
use crate::voice::{Phrase, Voice};

pub async fn prepare(store: Store, settings: &Settings, flags: &Build) -> Result<Setup> {
    let Build { builder, jobs, land, test_command, unsandboxed } = flags.clone();
    let wishes = Wishes { builder, jobs, land, test_command, unsandboxed };
    let agrees = |command: &str| {
        terminal::is_available()
            && output::confirm(&format!("No test command is set. Use `{command}`?"))
    };
    build::prepare(store, settings, wishes, &agrees).await
}

pub async fn run(
    setup: &Setup,
    tasks: Vec<TaskId>,
    voice: Voice,
    enough: &CancellationToken,
) -> Result<Report> {
    output::note(&format!(
        "Building {} with {}. The suite is `{}`.{}",
        count(tasks.len(), "task"),
        setup.crew.billing,
        setup.test_command,
        if setup.confinement.is_on() { "" } else { " There is no sandbox." }
    ));
    if let Some(set) = setup.store.test_command()?.filter(|set| *set != setup.test_command) {
        let file = match setup.store.config().mode() {
            Mode::Full => config::REPO_FILE,
            Mode::Lite => PROFILE,
        };
        output::note(&format!("That holds for this build only: {file} still says `{set}`."));
    }
    let say = |id: &TaskId, news| {
        let line = match news {
            News::Began(step) => format!("{} {step}.", voice.say(Phrase::Starting)),
            News::Note(text) => {
                format!("  {}", clip(&one_line(&text), 200))
            }
        };
        output::note(&format!("task {id}  {line}"));
    };
    pipeline::build(setup, tasks, &say, enough).await
}

/// A task that asks or waits is no failure.
pub fn exit(report: &Report) -> Exit {
    let has_failed = report.tasks.iter().any(|task| matches!(task.fate, Fate::Failed { .. }));
    if report.interrupted { Exit::Interrupted } else { Exit::passed(!has_failed) }
}

pub fn summary(Report { trunk, tasks, unmerged, usage, .. }: &Report, voice: Voice) -> String {
    let mut groups = <[Vec<String>; 4]>::default();
    for Outcome { id, title, fate } in tasks {
        let (group, details) = match fate {
            Fate::Landed { commit, branch, defaults } => {
                let defaults: String =
                    defaults.iter().map(|default| format!("\nIt rests on {default}.")).collect();
                (0, format!("{} on {branch}{defaults}", &commit[..8]))
            }
            Fate::Asks { question, file } => (
                1,
                format!(
                    "{question}\nThe task is in {file}.\n\
                     `cook answer {id} TEXT`, or `cook lock {id}` to go on as it is."
                ),
            ),
            Fate::Waits { why } => (2, why.clone()),
            Fate::Failed { why } => (3, why.clone()),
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
