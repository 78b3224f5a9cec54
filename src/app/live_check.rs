//! `jeff doctor --live`: one tiny call to an agent, made as a cookoff makes its own.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{self, Cost, Identity, Patience, Request, Signal, Thread, Usage, schema};
use crate::sys::{Context, Error, Result, files};
use crate::workspace::max_wait::MaxWait;
use crate::workspace::settings::Settings;

const ROLE: &str = "You help to check that a program can call you. Do only what is asked.";
const PROMPT: &str = "Read the file probe.txt at the top of the project. Reply with one reading: the \
    code that the file holds, and the outcome `read`. If you cannot read it, give the outcome \
    `failed`, no code, and as the reason the error that you got.";

/// With what the real replies are made of: a list of objects, a choice, and values that may be null.
#[derive(Deserialize, JsonSchema)]
struct Probe {
    readings: Vec<Reading>,
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    outcome: ReadOutcome,
    code: Option<String>,
    reason: Option<String>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReadOutcome {
    Read,
    Failed,
}

/// Says which model answered and what that took. Nothing of the user's is sent.
pub async fn call(seat: &str, settings: &Settings) -> Result<String> {
    // The user wants the CLI's own words now, and not after its retries.
    let no_wait = MaxWait(Duration::ZERO);
    let settings = &Settings { max_wait: Some(no_wait), ..settings.clone() };
    let identity = Identity::of(seat, settings);
    let (name, agent) = (&identity.name, agent::find(&identity, settings)?);
    agent.prepare().await.map_err(|failure| failure.into_error(name))?;

    let scratch = tempfile::tempdir().cannot("make a folder in", &std::env::temp_dir())?;
    let code = format!("{:016x}", RandomState::new().hash_one(name));
    let request = request(scratch.path(), &code)?;
    let usage = Cell::new(Usage::default());
    let listen = |signal| {
        if let Signal::Spent(more) = signal {
            usage.update(|usage| usage + more);
        }
    };
    let patience = Patience::new(name, no_wait);
    let answered = agent::ask::<Probe>(&*agent, request, &patience, &listen).await;
    let answered = answered.map_err(|failure| failure.into_error(name))?;

    let model = answered.model.as_deref().unwrap_or(name);
    let readings = answered.value.readings;
    let is_right = |reading: &Reading| {
        reading.outcome == ReadOutcome::Read
            && reading.code.as_ref().is_some_and(|read| read.contains(&code))
    };
    if !readings.iter().any(is_right) {
        let reason = readings.into_iter().find_map(|reading| reading.reason);
        let reason = reason.unwrap_or_else(|| "it gave no reason".into());
        return Err(Error::new(format!(
            "{model} answered, but did not read a test file: {reason}"
        ))
        .with_hint("It would examine a spec without seeing your repository. Check its sandbox."));
    }
    let seconds = answered.worked.as_secs().max(1);
    let cost = Cost { agents: [(name.clone(), usage.get())].into(), seconds };
    Ok(format!("{model} read a test file and answered: {cost}"))
}

fn request(scratch: &Path, code: &str) -> Result<Request> {
    let scratch = files::resolve(scratch)?;
    let folder = files::create_folder(&scratch, "project")?;
    files::replace_unsynced(&folder.join("probe.txt"), format!("The code is {code}.\n"))?;
    Ok(Request {
        role: ROLE,
        briefing: String::new(),
        prompt: PROMPT.into(),
        schema: schema::of::<Probe>(),
        thread: Thread::Single,
        folder,
        hidden: files::create_folder(&scratch, "hidden")?,
        shell: None,
    })
}
