//! The verbs that change something.

use serde_json::{Value, json};

use super::reports;
use super::verb_output::{VerbOutput, about};
use crate::app::tasks::{self, Confirmed, RevertGate};
use crate::build::history::message;
use crate::cli::output::{self, hanging};
use crate::spec;
use crate::sys::text::{count, list, one_line};
use crate::sys::{Error, Result, files};
use crate::tasks::store::{Renumbered, Store};
use crate::tasks::validate::RuleSet;
use crate::tasks::{Priority, Stage, Task, profile};
use crate::workspace::paths::PROFILE;
use crate::workspace::settings::{Layer, Settings};

pub fn set_up(store: &Store, mode: RuleSet) -> Result<VerbOutput> {
    store.set_up(mode)?;
    let how = match store.rules() {
        RuleSet::Full => "full mode; commit .jeff with your code",
        RuleSet::Lite if mode == RuleSet::Full => {
            "still lite mode; for full mode, delete `mode` from .jeff/config.json and `.jeff/` from .git/info/exclude"
        }
        RuleSet::Lite => "lite mode; .jeff stays out of git",
    };
    Ok(VerbOutput::new(
        format!("cook: active in {} ({how})", store.root().display()),
        reports::doctor(store).json,
    ))
}

pub fn deinit(store: &Store) -> Result<VerbOutput> {
    if store.is_set_up() {
        store.workspace.configure([("active", false.into())])?;
    }
    Ok(VerbOutput::new(
        "cook: inactive in this project; the tasks are kept",
        reports::doctor(store).json,
    ))
}

pub fn add(
    store: &Store,
    title: &str,
    body: String,
    priority: Priority,
    after: &[String],
) -> Result<VerbOutput> {
    let body =
        if body == "-" { spec::read_stream(std::io::stdin().lock(), "stdin")? } else { body };
    let task = tasks::add(store, title, &body, priority, after)?;
    Ok(about(&task, format!("cook: added task {}: {}", task.id, task.title)))
}

pub fn answer(store: &Store, id: &str, text: &str) -> Result<VerbOutput> {
    let (task, page) = tasks::answer(store, id, text)?;
    let text = if task.stage == Stage::Capture {
        let page = files::shown(&page);
        format!("cook: added to {page}. If that is now what you want built, `cook lock {id}`")
    } else {
        format!(
            "cook: your answer is saved; `cook {id}` goes on with the task, at its {} stage",
            task.stage
        )
    };
    Ok(about(&task, text))
}

pub fn lock(store: &Store, id: &str) -> Result<VerbOutput> {
    if id == "all" {
        let Confirmed { now, still_blocked } = tasks::lock_all(store)?;
        let mut text = format!(
            "cook: locked {}, which confirms them; `cook all` builds them",
            count(now.len(), "task")
        );
        if !still_blocked.is_empty() {
            text += "\nStill waiting for `cook answer ID TEXT` or `cook lock ID`: ";
            text += &list(still_blocked);
        }
        return Ok(VerbOutput::new(text, json!({"locked": now})));
    }
    let (task, passed) = tasks::lock(store, id)?;
    let next = shell_words::quote(id);
    if let Some(what) = passed {
        let text = format!("cook: `cook {next}` now builds task {id} as it is, although {what}");
        return Ok(about(&task, text));
    }
    Ok(about(&task, format!("cook: task {id} is locked; `cook {next}` builds it")))
}

pub fn abandon(store: &Store, id: &str, reason: &str) -> Result<VerbOutput> {
    let task = tasks::abandon(store, id, reason)?;
    let text = if store.rules() == RuleSet::Full {
        pruned(&task)
    } else {
        format!("cook: abandoned task {id}")
    };
    Ok(about(&task, text))
}

pub fn reject(store: &Store, id: &str, reason: &str, unsandboxed: bool) -> Result<VerbOutput> {
    let settings = &Settings::load(&store.workspace, Layer::default())?;
    let starting = &|| output::note("Running the tests without the task's work.");
    let rejection =
        tasks::reject(store, id, reason, &RevertGate { settings, unsandboxed, starting })?;
    Ok(VerbOutput::new(to_be_built(&rejection.to_string(), id), json!(rejection)))
}

pub fn retry(store: &Store, id: &str) -> Result<VerbOutput> {
    let retry = tasks::retry(store, id)?;
    Ok(VerbOutput::new(to_be_built(&retry.to_string(), id), json!(retry)))
}

fn to_be_built(news: &str, id: &str) -> String {
    let next = format!("`cook {}` builds it.", shell_words::quote(id));
    news.lines().chain([&*next]).map(|line| hanging("", line) + "\n").collect()
}

pub fn prune(store: &Store, id: Option<String>) -> Result<VerbOutput> {
    let tasks = tasks::prune(store, id)?;
    let text = if tasks.is_empty() {
        "cook: no task is finished".into()
    } else {
        tasks.iter().map(pruned).collect::<Vec<_>>().join("\n")
    };
    Ok(VerbOutput::new(
        text,
        json!({"pruned": tasks.iter().map(|task| &task.id).collect::<Vec<_>>()}),
    ))
}

pub fn renumber(store: &Store) -> Result<VerbOutput> {
    if crate::build::is_building(store) {
        return Err(Error::new("a build is running here, and it knows its tasks by their ids")
            .with_hint("Wait for it, or stop it."));
    }
    let renumbered = store.renumber()?;
    let Renumbered { moved, in_doubt, is_backlog_changed } = &renumbered;
    let mut lines: Vec<_> = moved
        .iter()
        .map(|it| format!("cook: task {} is now task {}: {}", it.from, it.to, one_line(&it.title)))
        .collect();
    if moved.is_empty() {
        lines.push("cook: no two tasks have the same id".into());
    }
    lines.extend(in_doubt.iter().map(|id| {
        format!(
            "Task {id} waited for an id that several tasks had, and now waits for them all. To change that, edit `deps` in its task.json."
        )
    }));
    if *is_backlog_changed && store.rules() == RuleSet::Full {
        lines.push("BACKLOG.md is up to date. Run `git add .jeff`, and commit.".into());
    }
    Ok(VerbOutput::new(lines.join("\n"), json!(renumbered)))
}

pub fn write_profile(store: &Store) -> Result<VerbOutput> {
    if store.profile()?.is_some() {
        return Err(Error::new(format!("{PROFILE} exists already"))
            .with_hint("Edit it, or delete it first."));
    }
    files::create_folder(store.root(), ".jeff")?;
    files::replace(&store.root().join(PROFILE), profile::TEMPLATE)?;
    Ok(VerbOutput::new(format!("cook: wrote {PROFILE}"), Value::Null))
}

fn pruned(task: &Task) -> String {
    format!(
        "cook: pruned task {}, and kept its files in .jeff/local/pruned. Commit this as:\n  {}",
        task.id,
        message::inert(&task.commit_subject())
    )
}
