//! The verbs that change something.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::args::Plan;
use super::{Said, reports};
use crate::app::tasks::Locked;
use crate::app::tasks::{self, PlanTarget};
use crate::cli::output;
use crate::spec;
use crate::sys::text::{count, list};
use crate::sys::{Error, Result, files};
use crate::tasks::store::Store;
use crate::tasks::transitions::verdict_line;
use crate::tasks::validate::Mode;
use crate::tasks::{Priority, Stage, Task, plan, profile};
use crate::workspace::paths::PROFILE;

pub fn set_up(store: &Store, mode: Mode) -> Result<Said> {
    store.set_up(mode)?;
    let how = match store.rules() {
        Mode::Full => "full mode; commit .jeff with your code",
        Mode::Lite if mode == Mode::Full => {
            "still lite mode; for full mode, delete `mode` from .jeff/config.json and `.jeff/` from .git/info/exclude"
        }
        Mode::Lite => "lite mode; .jeff stays out of git",
    };
    Ok(Said::new(
        format!("cook: active in {} ({how})", store.root().display()),
        reports::doctor(store).json,
    ))
}

pub fn deinit(store: &Store) -> Result<Said> {
    if store.is_set_up() {
        store.workspace.configure([("active", false.into())])?;
    }
    Ok(Said::new("cook: inactive; the tasks are kept", reports::doctor(store).json))
}

pub fn add(
    store: &Store,
    title: &str,
    body: String,
    priority: Priority,
    after: &[String],
) -> Result<Said> {
    let body =
        if body == "-" { spec::read_stream(std::io::stdin().lock(), "stdin")? } else { body };
    let task = tasks::add(store, title, &body, priority, after)?;
    Ok(about(&task, format!("cook: added task {}: {}", task.id, task.title)))
}

pub fn answer(store: &Store, id: &str, text: &str) -> Result<Said> {
    let (task, page) = tasks::answer(store, id, text)?;
    let text = if task.stage == Stage::Capture {
        let page = files::shown(&page);
        format!("cook: added to {page}. If that is now what you want built, `cook lock {id}`")
    } else {
        format!("cook: task {id} goes on at {} with `cook {id}`", task.stage)
    };
    Ok(about(&task, text))
}

pub fn lock(store: &Store, id: &str) -> Result<Said> {
    if id == "all" {
        let Locked { now, still_blocked } = tasks::lock_all(store)?;
        let mut text = format!("cook: locked {}; `cook all` builds", count(now.len(), "task"));
        if !still_blocked.is_empty() {
            text += "\nStill waiting for `cook answer ID TEXT` or `cook lock ID`: ";
            text += &list(still_blocked);
        }
        return Ok(Said::new(text, json!({"locked": now})));
    }
    let task = tasks::lock(store, id)?;
    Ok(about(&task, format!("cook: task {id} is locked, and goes on at {}", task.stage)))
}

pub fn abandon(store: &Store, id: &str, reason: &str) -> Result<Said> {
    let task = tasks::abandon(store, id, reason)?;
    let text = if store.rules() == Mode::Full {
        pruned(&task)
    } else {
        format!("cook: abandoned task {id}")
    };
    Ok(about(&task, text))
}

pub fn prune(store: &Store, id: Option<String>) -> Result<Said> {
    let tasks = tasks::prune(store, id)?;
    let text = if tasks.is_empty() {
        "cook: no task is finished".into()
    } else {
        tasks.iter().map(pruned).collect::<Vec<_>>().join("\n")
    };
    Ok(Said::new(text, json!({"pruned": tasks.iter().map(|task| &task.id).collect::<Vec<_>>()})))
}

pub fn record(store: &Store, stage: &str, id: &str, rest: &[PathBuf]) -> Result<Said> {
    let task = match (stage, rest) {
        ("council", [file]) => tasks::record(store, stage, id, None, file)?,
        (_, [agent, file]) if stage != "council" => {
            tasks::record(store, stage, id, Some(&agent.to_string_lossy()), file)?
        }
        _ => {
            return Err(Error::new(
                "usage: cook record STAGE ID OBSERVED-AGENT-ID FILE, or cook record council ID FILE",
            ));
        }
    };
    Ok(about(&task, format!("cook: recorded {stage} for task {id}")))
}

pub fn verify(store: &Store, task: Option<&str>, as_json: bool) -> Result<Said> {
    let (command, code) = tasks::verify(store, task, as_json)?;
    let json = json!({"green": code == 0, "exit": code, "command": command});
    Ok(Said::new(verdict_line(&command, code), json).failing(u8::try_from(code).unwrap_or(1)))
}

pub fn on(store: &Store, reference: &str) -> Result<Said> {
    let (id, is_new) = tasks::adopt(store, reference, &output::note)?;
    let text = if is_new {
        format!("cook: adopted {reference}")
    } else {
        format!("cook: already adopted; resuming {reference}")
    };
    Ok(Said::new(text, json!({"id": id, "new": is_new})))
}

pub fn plan(store: &Store, verb: &Plan) -> Result<Said> {
    let (Plan::Section { target: name, .. }
    | Plan::Check { target: name, .. }
    | Plan::Append { target: name, .. }) = verb;
    let target = PlanTarget::named(store, name)?;
    let old = target.read()?;
    let no_section = |anchor: &str| {
        Error::new(format!("no heading in {name} has the anchor {anchor}"))
            .with_hint("An anchor is the heading in lower case, with hyphens for spaces.")
    };
    let new = match verb {
        Plan::Section { anchor, .. } => {
            let (first, last) =
                plan::section(&old, anchor).ok_or_else(|| no_section(anchor))?.into_inner();
            return Ok(Said::new(format!("{first} {last}"), json!({"first": first, "last": last})));
        }
        Plan::Check { text, .. } => plan::check(&old, text)
            .ok_or_else(|| Error::new(format!("no checkbox in {name} holds `{text}`")))?,
        Plan::Append { anchor, text, .. } => {
            plan::append(&old, anchor, text).ok_or_else(|| no_section(anchor))?
        }
    };
    let is_changed = new != old;
    if is_changed {
        target.write(new)?;
    }
    Ok(Said::new("", json!({"changed": is_changed})))
}

pub fn write_profile(store: &Store) -> Result<Said> {
    if store.profile()?.is_some() {
        return Err(Error::new(format!("{PROFILE} exists already"))
            .with_hint("Edit it, or delete it first."));
    }
    files::create_folder(store.root(), ".jeff")?;
    files::replace(&store.root().join(PROFILE), profile::TEMPLATE)?;
    Ok(Said::new(format!("cook: wrote {PROFILE}"), Value::Null))
}

fn about(task: &Task, text: String) -> Said {
    Said::new(text, json!({"id": task.id, "status": task.status, "stage": task.stage}))
}

fn pruned(task: &Task) -> String {
    format!(
        "cook: pruned task {}, and kept its files in .jeff/local/pruned. Commit this as:\n  {}",
        task.id,
        task.commit_subject()
    )
}
