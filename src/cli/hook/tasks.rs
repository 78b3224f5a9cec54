//! The hooks of the task method. They act only where a task store is active.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::cli::exit::Exit;
use crate::cli::output;
use crate::sys::text::{one_line, pattern};
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::workspace::Workspace;

const NOTICE: &str = "This repository has opted in to jeff's task method. Load the `cook` skill \
before you change a file here, and when the user speaks of tasks.";
const FAULTS_SHOWN: usize = 20;

static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"("[^"]*"|'[^']*'|\S)+"#;
    let option = format!(r"-C\s+(?<folder>{word})|-c\s+{word}|--?\S+");
    pattern(&format!(r"(^|[\s;&|(/])git(\s+({option}))*\s+commit($|[^\w-])"))
});

pub fn on_start(cwd: &Path) -> Result<Exit> {
    active(cwd).map(|_| output::print(NOTICE)).transpose().map(|_| Exit::Done)
}

pub fn before_command(cwd: &Path, command: &str) -> Result<Exit> {
    let Some(commit) = COMMIT.captures(command) else { return Ok(Exit::Done) };
    let named =
        commit.name("folder").map_or("", |folder| folder.as_str().trim_matches(['"', '\'']));
    // One that the shell has yet to expand is taken to be this one.
    let folder = cwd.join(named).canonicalize().unwrap_or_else(|_| cwd.to_owned());
    active(&folder).map_or(Ok(Exit::Done), |store| gate(&store))
}

/// A broken config cannot say that it is active, and must not be committed either.
fn active(folder: &Path) -> Option<Store> {
    let store = Store::of(&Workspace::around(folder).ok()?);
    let config = store.workspace.config();
    (config.is_active() || config.problem.is_some()).then_some(store)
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
        .with_hint("Show the user these faults. Commit again once `cook validate` passes."))
}
