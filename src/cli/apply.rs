//! `jeff apply`.

use serde_json::{Value, json};

use super::args::{ApplyArgs, GlobalArgs};
use super::exit::Exit;
use super::output::{self, hanging};
use super::{headless, report};
use crate::app::build::BuildOptions;
use crate::app::{AppCommand, PendingRedraft, WorkerOptions};
use crate::cookoff::rules::apply::{ChangeOutcome, Source, SpecChange};
use crate::cookoff::store::SpecPaths;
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
    let (redraft, name) = (&pending.redraft, files::shown(&pending.paths.spec));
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
        output::json(&json!({
            "spec": name,
            "written": writes,
            "diff": diff(&pending),
            "changes": redraft.outcomes.iter().map(change).collect::<Vec<_>>(),
            "doubtful": redraft.doubtful,
            "usage": pending.usage,
        }))?;
    } else {
        output::note(&closing(&pending, writes, arguments.offline));
    }
    Ok(Exit::passed(redraft.outcomes.is_empty() || !redraft.is_empty()))
}

fn diff(PendingRedraft { paths, redraft, .. }: &PendingRedraft) -> String {
    let name = files::shown(&paths.spec);
    match redraft.is_empty() {
        true => String::new(),
        false => format!("--- {name}\n+++ {name}\n{}", redraft.diff(2)),
    }
}

fn closing(pending: &PendingRedraft, was_written: bool, offline: bool) -> String {
    let (redraft, name) = (&pending.redraft, files::shown(&pending.paths.spec));
    let command = format!("jeff apply {}", files::as_argument(&pending.paths.spec));
    let mut lines = vec![if redraft.outcomes.is_empty() {
        format!("Nothing to write: no settled decision or erratum is missing from {name}.")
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

fn change((change, outcome): &(SpecChange, ChangeOutcome)) -> Value {
    let (decision, erratum) = match &change.source {
        Source::Decision(id) => (Some(id), None),
        Source::Erratum(_, erratum) => (None, Some(erratum)),
    };
    let how = match outcome {
        ChangeOutcome::Edited => "edited",
        ChangeOutcome::Inserted(_) => "inserted",
        ChangeOutcome::LeftOut(..) => "left_out",
    };
    json!({"decision": decision, "erratum": erratum, "how": how, "why": outcome.why()})
}
