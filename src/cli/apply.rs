//! `jeff apply`.

use serde_json::{Value, json};

use super::args::{ApplyArgs, GlobalArgs};
use super::exit::Exit;
use super::output::{self, hanging};
use super::{headless, report};
use crate::app::build::BuildOptions;
use crate::app::{AppCommand, PendingRedraft, WorkerOptions};
use crate::cookoff::rules::apply::{ChangeOutcome, FileDiff, Source, SpecChange};
use crate::cookoff::store::SpecPaths;
use crate::spec::Spec;
use crate::sys::{Result, files};
use crate::tui::terminal;
use crate::workspace::settings::Settings;

pub fn run(arguments: &ApplyArgs, global: GlobalArgs) -> Result<Exit> {
    let paths = SpecPaths::behind(&arguments.spec)?;
    let voice = Settings::load(&paths.workspace, global.layer())?.voice;
    let worker =
        WorkerOptions::new(paths.workspace.clone(), global.layer(), BuildOptions::default());
    let carry_out = |command| {
        let finished = headless::run(worker.clone(), command, voice)?;
        finished.result.map(|()| finished.wrapup)
    };

    let proposed = carry_out(AppCommand::Redraft {
        paths,
        offline: arguments.offline,
        fresh: arguments.fresh,
    })?;
    let Some(pending) = proposed.redraft else { return Ok(Exit::Interrupted) };
    let (redraft, name) = (&pending.redraft, name_of(&pending));
    if !global.json && !redraft.outcomes.is_empty() {
        let remarks: Vec<_> = redraft.remarks().iter().map(|it| hanging("", it)).collect();
        output::print(&report::paragraphs([diff(&pending), remarks.join("\n")]))?;
    }
    let asks = !global.json && terminal::is_available();
    let question = format!("\nWrite {} into {name}?", redraft.tally());
    let writes = !redraft.is_empty() && (arguments.yes || (asks && output::confirm(&question)));
    if writes {
        carry_out(AppCommand::Apply(Box::new(pending.clone())))?;
    }

    if global.json {
        let examined = Spec::new(&redraft.old);
        output::json(&json!({
            "spec": name,
            "written": writes,
            "diff": diff(&pending),
            "changes": redraft.outcomes.iter().map(|it| change(it, &examined)).collect::<Vec<_>>(),
            "doubtful": redraft.doubtful,
            "usage": pending.usage,
        }))?;
    } else {
        output::note(&closing(&pending, writes, arguments.offline));
    }
    Ok(Exit::passed(redraft.outcomes.is_empty() || !redraft.is_empty()))
}

fn name_of(PendingRedraft { paths, redraft, .. }: &PendingRedraft) -> String {
    let is_one_file = Spec::new(&redraft.old).files().is_empty();
    files::shown(if is_one_file { &paths.spec } else { paths.folder_of_spec() })
}

fn diff(PendingRedraft { paths, redraft, .. }: &PendingRedraft) -> String {
    let with_name = |FileDiff { name, hunks }| {
        let name = files::shown(&name.map_or(paths.spec.clone(), |name| paths.other_file(&name)));
        format!("--- {name}\n+++ {name}\n{hunks}")
    };
    redraft.diffs(2).into_iter().map(with_name).collect()
}

fn closing(pending: &PendingRedraft, was_written: bool, offline: bool) -> String {
    let (redraft, name) = (&pending.redraft, name_of(pending));
    let command = format!("jeff apply {}", files::as_argument(pending.paths.named()));
    let mut lines = vec![if redraft.outcomes.is_empty() {
        format!("Nothing to write: no settled decision or correction is missing from {name}.")
    } else if redraft.is_empty() {
        "Nothing can be written.".to_owned()
    } else if was_written {
        format!("Wrote {} into {name}. Commit it with its grilled file.", redraft.tally())
    } else {
        let flags = if offline { "--offline --yes" } else { "--yes" };
        format!("Nothing is written yet. `{command} {flags}` writes this diff, with no call.")
    }];
    if redraft.written().count() < redraft.outcomes.len() {
        let way = if offline { "by hand, or without --offline" } else { "by hand" };
        lines.push(format!("What is left out stays in the grilled file. Write it in {way}."));
    }
    lines.join("\n")
}

fn change((change, outcome): &(SpecChange, ChangeOutcome), examined: &Spec) -> Value {
    let (decision, erratum) = match &change.source {
        Source::Decision(id) => (Some(id), None),
        Source::Erratum(_, erratum) => (None, Some(erratum)),
    };
    let how = match outcome {
        ChangeOutcome::Edited => "edited",
        ChangeOutcome::Inserted(_) => "inserted",
        ChangeOutcome::LeftOut(..) => "left_out",
    };
    json!({"decision": decision, "erratum": erratum, "how": how, "why": outcome.why(examined)})
}
