//! `jeff hook`: what the plugins' hooks run. It acts only where a task store is active.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::{Exit, output};
use crate::base::text::{one_line, pattern};
use crate::base::{Error, Result};
use crate::ledger::store::Store;

const NOTICE: &str = "This repository has opted in to jeff's task method. Load the `cook` skill \
before you change a file here, and when the user speaks of tasks.";
const FAULTS_SHOWN: usize = 20;

static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\bgit(\s+(-[cC]\s+("[^"]*"|'[^']*'|\S)+|--?\S+))*\s+commit($|[\s;&|)'"])"#)
});

/// The part of a hook's input that Claude Code and Codex have in common.
#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    cwd: PathBuf,
    #[serde(default)]
    tool_input: serde_json::Value,
}

pub fn run() -> Result<Exit> {
    let event: Event = serde_json::from_reader(std::io::stdin().lock()).map_err(|error| {
        Error::new(format!("stdin is not a hook's input: {error}"))
            .next("This command is for the plugins' hooks; by hand, run `cook validate`.")
    })?;
    let store = Store::above(&event.cwd);
    let config = store.config();
    // A broken config cannot say that it is active, and must not be committed either.
    if !config.is_active() && config.problem.is_none() {
        return Ok(Exit::Done);
    }
    match (&*event.hook_event_name, event.tool_input["command"].as_str()) {
        ("SessionStart", _) => output::print(NOTICE).map(|()| Exit::Done),
        ("PreToolUse", Some(command)) if COMMIT.is_match(command) => gate(&store),
        _ => Ok(Exit::Done),
    }
}

/// To a host, the exit code of a usage error means "block the call, and tell the model why".
fn gate(store: &Store) -> Result<Exit> {
    let faults: Vec<_> = match store.validate() {
        Ok((_, faults)) => faults.iter().map(|fault| one_line(&fault.to_string())).collect(),
        Err(error) => vec![error.cause],
    };
    if faults.is_empty() {
        return Ok(Exit::Done);
    }
    let shown = faults[..faults.len().min(FAULTS_SHOWN)].join("\n");
    Err(Error::usage(format!("no commit while the task store is not valid:\n{shown}"))
        .next("Correct it until `cook validate` passes, then commit again."))
}
