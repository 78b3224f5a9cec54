//! The verbs that report.

use std::io::IsTerminal;

use serde_json::json;

use super::table;
use super::verb_output::{VerbOutput, cell};
use crate::app::tasks::past::Past;
use crate::app::tasks::report::{self, Reporter};
use crate::app::tasks::{self, dropped};
use crate::build::{is_building, scan};
use crate::cli::args::GlobalArgs;
use crate::cli::{errors, output};
use crate::sys::text::{count, list, one_line};
use crate::sys::{Error, Result};
use crate::tasks::store::{self, Store};
use crate::tasks::validate::Summary;
use crate::tasks::{Recommendation, Status, profile};
use crate::workspace::paths::PROFILE;
use crate::workspace::{paths, settings};

const CROWDED_BACKLOG: usize = 8;

pub fn doctor(store: &Store) -> VerbOutput {
    let config = store.workspace.config();
    let problem = config.problem.clone().or_else(|| config.unknown_mode());
    let facts = json!({"root": store.root().to_string_lossy(), "mode": config.mode(), "active": config.is_active(), "problem": problem});
    let mode = facts["mode"].as_str().unwrap_or_default();
    let problem = problem
        .map(|problem| format!("\nproblem: {}: {problem}", paths::CONFIG))
        .unwrap_or_default();
    VerbOutput::new(
        format!(
            "root: {}\nmode: {mode}\nactive: {}{problem}",
            store.root().display(),
            config.is_active()
        ),
        facts,
    )
}

pub fn validate(store: &Store) -> Result<VerbOutput> {
    let (tasks, faults) = store.validate().map_err(|error| {
        Error::new(format!("{}\ncook: validation FAILED", errors::in_full(&error)))
    })?;
    let json = json!({"ok": faults.is_empty(), "tasks": tasks, "faults": faults});
    if faults.is_empty() {
        return Ok(VerbOutput::new(format!("cook: validation OK ({tasks} task(s))"), json));
    }
    let lines: String = faults.iter().map(|fault| one_line(&fault.to_string()) + "\n").collect();
    Ok(VerbOutput::new(
        format!("{lines}cook: validation FAILED ({})", count(faults.len(), "fault")),
        json,
    )
    .failing(1))
}

fn listed(store: &Store) -> Result<Vec<Summary>> {
    let dropped = dropped::dropped(store, &dropped::survey(store)?)?;
    if !dropped.is_empty() {
        output::note(&format!(
            "cook: pending again, since their work was reverted or is on no branch: {}",
            list(dropped.iter().map(|(_, task)| &task.id))
        ));
    }
    dropped::listed(store, &dropped)
}

pub fn ls(store: &Store) -> Result<VerbOutput> {
    let tasks = listed(store)?;
    if std::io::stdout().is_terminal() && !tasks.is_empty() {
        return Ok(VerbOutput::new(table::of(&tasks, is_building(store)), json!(tasks)));
    }
    let rows = tasks.iter().map(|task| {
        format!(
            "{}\t{}\t{}\t{}\t{}\n",
            cell(&task.id.to_string()),
            task.status,
            task.stage,
            task.priority,
            cell(&task.title)
        )
    });
    Ok(VerbOutput::new(
        if tasks.is_empty() { "no tasks".into() } else { rows.collect::<String>() },
        json!(tasks),
    ))
}

pub fn status(store: &Store) -> Result<VerbOutput> {
    let tasks = listed(store)?;
    let with = |status| tasks.iter().filter(move |task| task.status == status);
    let [pending, done, blocked, abandoned] =
        [Status::Pending, Status::Done, Status::Blocked, Status::Abandoned]
            .map(|status| with(status).count());
    let in_flight: Vec<_> = with(Status::InProgress).collect();
    let mut lines = vec![format!("in flight: {}", in_flight.len())];
    lines.extend(in_flight.iter().map(|task| {
        format!("  #{} {}: {}", cell(&task.id.to_string()), task.stage, cell(&task.title))
    }));
    let warning = if pending > CROWDED_BACKLOG {
        "  ⚠ a long backlog: finish or abandon some before adding more"
    } else {
        ""
    };
    lines.push(format!("ready/pending backlog: {pending}{warning}"));
    lines.push(format!("done: {done}  blocked: {blocked}  abandoned: {abandoned}"));
    if std::io::stdout().is_terminal() && !in_flight.is_empty() && !is_building(store) {
        lines.push("No build is running. `cook all` builds the tasks that are in flight.".into());
    }
    let json = json!({"in_flight": in_flight, "pending": pending, "done": done, "blocked": blocked, "abandoned": abandoned});
    Ok(VerbOutput::new(lines.join("\n"), json))
}

pub fn show(store: &Store, id: &str) -> Result<VerbOutput> {
    let dropped = dropped::dropped(store, &dropped::survey(store)?)?;
    let task = match dropped.iter().find(|(_, task)| task.id.to_string() == id) {
        Some((_, task)) => json!(task),
        None => store.read_json(&store.find(id)?)?,
    };
    Ok(VerbOutput::new(store::pretty(&task), task))
}

pub fn report(store: &Store, name: Option<&str>) -> Result<VerbOutput> {
    let past = &Past::read(store)?;
    let reporter = Reporter { store, past, listed: &past.listed(store)? };
    let report = name.map_or_else(|| reporter.last_build(), |name| reporter.named(name))?;
    if report.tasks.is_empty() {
        return Err(Error::new("no build has run in this checkout")
            .with_hint("`cook report ID` shows any task, commit or branch."));
    }
    Ok(VerbOutput::new(report::page(&report), json!(report)))
}

pub fn scan(store: &Store, base: Option<&str>, task: Option<&str>) -> Result<VerbOutput> {
    let (base, hits) = tasks::scan(store, base, task)?;
    let recommendation = scan::recommendation(&hits);
    let lines: String = hits.iter().map(|hit| format!("{hit}\n")).collect();
    let text = format!(
        "{lines}cook: scan {recommendation} ({} in what was added since {base:.10})",
        count(hits.len(), "hit")
    );
    Ok(VerbOutput {
        code: match recommendation {
            Recommendation::Pass => 0,
            Recommendation::Review => 1,
            Recommendation::Block => 2,
        },
        ..VerbOutput::new(
            text,
            json!({"recommendation": recommendation, "base": base, "hits": hits}),
        )
    })
}

pub fn profile(store: &Store) -> Result<VerbOutput> {
    let bytes = store.profile()?.ok_or_else(|| {
        Error::new(format!("there is no {PROFILE}")).with_hint("`cook profile init` writes one.")
    })?;
    profile::check(&bytes).map_err(|why| Error::new(format!("{PROFILE}: {why} [profile]")))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(VerbOutput::new(
        &*text,
        json!({"profile": text, "test_command": profile::test_command(&text)}),
    ))
}

pub fn flavor(store: &Store, global: GlobalArgs) -> VerbOutput {
    let voice = settings::voice(global.flavor, store.workspace.config().keys.get("flavor"));
    VerbOutput::new(voice.name(), json!({"flavor": voice}))
}
