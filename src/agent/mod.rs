//! Agents: child processes that take a prompt and a schema and return a reply. One adapter a CLI.

#[cfg(test)]
mod captures;
mod claude;
mod codex;
mod companion;
mod failure;
mod launch;
mod pi;
mod program;
pub mod schema;
mod structured;
mod usage;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sys::env;
use crate::sys::sandbox::Shell;
pub use failure::Failure;
pub use structured::{Answered, ask};
pub use usage::Usage;

use crate::sys::{Error, Hint, Result};
use crate::workspace::settings::Settings;
use launch::Launch;

pub const BUILT_IN: [&str; 4] = ["claude", "codex", "pi", "companion"];

#[async_trait(?Send)]
pub trait Agent {
    /// Checks that a call could work, without making one, and says how calls are billed.
    async fn prepare(&self) -> Result<String, Failure>;

    /// The installed version, where the program can say.
    async fn version(&self) -> Option<String> {
        None
    }

    /// Why its sandbox cannot work here, and the fix.
    async fn sandbox_fault(&self) -> Option<Error> {
        None
    }

    /// Why it cannot be a builder, with its commands `confined` or not, and the fix.
    async fn build_fault(&self, confined: bool) -> Option<Error> {
        let fix =
            "Choose claude, codex or pi with --builder, or accept the risk with --unsandboxed.";
        confined.then(|| Error::new("it has no sandbox").with_hint(fix))
    }

    /// Whether each specialist's role sets its effort, unless the user has.
    fn takes_effort_by_role(&self) -> bool {
        false
    }

    /// Runs one turn to its end. Dropping the future stops the turn.
    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure>;
}

#[derive(Debug, Clone)]
pub struct Request {
    pub role: &'static str,
    /// What a new thread must be told ahead of `prompt`; a continued one knows it already.
    pub briefing: String,
    pub prompt: String,
    pub schema: Value,
    pub thread: Thread,
    pub folder: PathBuf,
    /// A folder that the agent is not to read.
    pub hidden: PathBuf,
    /// With none, the agent only reads.
    pub shell: Option<Shell>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Thread {
    /// A new thread for this turn alone.
    Single,
    /// A new thread that will be continued, if the agent can.
    Start,
    Continue(String),
}

/// What a running turn reports.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Signal {
    /// More of the reply's JSON text.
    Text(String),
    /// The text so far is void.
    Restart,
    /// What the agent is doing, such as `reading src/lib.rs`.
    Activity(String),
    /// Tokens used since the last such signal. Failed turns use them too.
    Spent(Usage),
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub text: String,
    /// The id to continue with, if the agent can.
    pub thread: Option<String>,
    pub model: Option<String>,
}

/// Who answers: the part of the settings that can change a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Identity {
    pub fn of(name: &str, settings: &Settings) -> Self {
        let (model, effort) = (settings.models.get(name), settings.efforts.get(name));
        Self { name: name.to_owned(), model: model.cloned(), effort: effort.cloned() }
    }
}

impl Request {
    /// The text of this turn.
    fn message(&self) -> String {
        match self.thread {
            Thread::Continue(_) => self.prompt.clone(),
            _ if self.briefing.is_empty() => self.prompt.clone(),
            _ => format!("{}\n\n{}", self.briefing, self.prompt),
        }
    }
}

impl Signal {
    fn reconnecting(signals: &dyn Fn(Self)) {
        signals(Self::Restart);
        signals(Self::Activity("reconnecting".into()));
    }
}

/// Finds the agent's program. Nothing is started yet, and nothing is ever substituted.
pub fn find(identity: &Identity, settings: &Settings) -> Result<Rc<dyn Agent>> {
    let name = identity.name.as_str();
    let launch = |program: &str, install: Hint| -> Result<Launch> {
        let program = which::which(program).map_err(|_| {
            let place = if program.contains('/') { "an executable file" } else { "on your PATH" };
            Error::new(format!("{name} is missing: `{program}` is not {place}")).with_hint(install)
        })?;
        let (model, effort) = (identity.model.clone(), identity.effort.clone());
        Ok(Launch { program, model, effort, idle: settings.idle })
    };
    if let Some([program, arguments @ ..]) = settings.programs.get(name).map(Vec::as_slice) {
        let launch =
            launch(program, "Correct its command under [programs] in your config.toml.".into())?;
        return Ok(Rc::new(program::Program::new(launch, arguments)));
    }
    if BUILT_IN.contains(&name) && env::variable("CODEX_SANDBOX_NETWORK_DISABLED").is_some() {
        let cause =
            format!("{name} cannot reach its model from this sandbox, which has no network");
        return Err(Error::new(cause)
            .with_hint("Run the same command outside the sandbox, or use --offline."));
    }
    Ok(match name {
        "claude" => Rc::new(claude::Claude::new(launch(name, claude::install())?)?),
        "codex" => Rc::new(codex::Codex::new(launch(name, codex::install())?)),
        "pi" => Rc::new(pi::Pi::new(launch(name, pi::install())?)?),
        "companion" => {
            Rc::new(companion::Companion::new(launch("node", "Install Node.js.".into())?)?)
        }
        // A journal could have come with a clone, so its word alone runs no program.
        path if path.contains('/') && !settings.agents.iter().any(|agent| agent == path) => {
            let cause = format!("this cookoff ran the program {path}, which only you may name");
            return Err(Error::new(cause).with_hint("Run `jeff cookoff` with the same --agents."));
        }
        path if path.contains('/') => {
            Rc::new(program::Program::new(launch(path, "Check the path.".into())?, &[]))
        }
        _ => {
            let known = BUILT_IN.into_iter().chain(settings.programs.keys().map(String::as_str));
            return Err(Error::usage(format!("there is no agent called `{name}`")).with_hint(
                format!(
                    "Choose from {}, or give the path of a program, such as ./{name}.",
                    crate::sys::text::list(known)
                ),
            ));
        }
    })
}

/// False where the CLI itself is known to refuse a prompt of that many characters.
pub fn can_take(identity: &Identity, characters: usize) -> bool {
    !["codex", "companion"].contains(&identity.name.as_str()) || characters <= codex::LONGEST_TEXT
}

/// A path from a tool call, as short as it can be said.
fn shown_in<'a>(folder: &Path, path: &'a str) -> &'a str {
    Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(path)
}

/// Gives the events to each CLI's reader, for `.ci/fuzz`.
#[cfg(fuzzing)]
pub fn replay(events: &[Value], signals: &dyn Fn(Signal)) {
    let (mut claude, mut codex, mut pi) =
        <(claude::stream::Stream, codex::turn::Turn, pi::stream::Stream)>::default();
    let folder = Path::new("<cwd>");
    for event in events {
        let failures = [
            claude.take(event, folder, signals).and_then(Result::err),
            codex.take(event, folder, signals).and_then(Result::err),
            pi.take(event, folder, signals).and_then(Result::err),
        ];
        failures.into_iter().flatten().for_each(|failure| drop(failure.into_error("agent")));
    }
}
