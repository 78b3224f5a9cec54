//! Starting an agent's program: for a short answer, or for a turn.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::OnceCell;

use super::{Failure, Reply, Request, Thread};
use crate::sys::git::places;
use crate::sys::log::{self, ChildLog};
use crate::sys::process::{Child, ChildExit, Command};
use crate::sys::{Error, Result, clock};
use crate::workspace::settings::Settings;

/// Set for an agent's program, so that jeff's hooks there do not start an exam within an exam.
pub const OWN_CALL: &str = "JEFF_AGENT_CALL";
const QUERY_TIME: Duration = Duration::from_secs(30);
/// How long a CLI may take to end after its last event.
const TIME_TO_END: Duration = Duration::from_secs(10);

/// What every adapter is built from.
#[derive(Debug, Clone)]
pub struct Launch {
    pub program: PathBuf,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub idle: Duration,
    pub allows_overage: bool,
    /// The user would rather hear of a fault than wait for it to pass.
    pub is_hasty: bool,
    version: OnceCell<Option<String>>,
}

impl Launch {
    pub fn new(
        program: PathBuf,
        model: Option<String>,
        effort: Option<String>,
        settings: &Settings,
    ) -> Self {
        Self {
            program,
            model,
            effort,
            idle: settings.idle,
            allows_overage: settings.allow_overage,
            is_hasty: settings.max_wait.is_some_and(|wait| wait.0.is_zero()),
            version: OnceCell::new(),
        }
    }

    /// Runs the program for a short answer.
    pub async fn query(&self, arguments: &[&str]) -> Result<(String, ChildExit), Failure> {
        let mut command = Command::new(&self.program);
        command.args(arguments);
        self.query_with(command, String::new()).await
    }

    pub async fn query_with(
        &self,
        command: Command,
        input: String,
    ) -> Result<(String, ChildExit), Failure> {
        run_logged(command, input, self.idle.min(QUERY_TIME), |_| ()).await
    }

    /// Runs a CLI that takes one turn and prints its events as lines of JSON.
    pub async fn take_turn(
        &self,
        mut command: Command,
        request: &Request,
        mut take: impl FnMut(&Value) -> Option<Result<Reply, Failure>>,
    ) -> Result<Reply, Failure> {
        command.envs(places::guarding(&request.folder));
        let mut child = start(command, request.message(), self.idle)?;
        let mut unread = 0;
        let turn = async {
            while let Some(line) = child.line().await? {
                child.log.printed(&line);
                let event = parse_event(child.log, &line, &mut unread);
                let Some(outcome) = event.and_then(|event| take(&event)) else { continue };
                if request.thread == Thread::Single {
                    return outcome.map(|reply| Reply { thread: None, ..reply });
                }
                let kind = outcome.as_ref().map_err(Failure::kind);
                if matches!(kind, Ok(_) | Err(Failure::Busy(_) | Failure::UsageLimit { .. })) {
                    // The thread is only sure to be on disk once the process has ended. If it
                    // lingers, the outcome stands all the same.
                    let log = child.log;
                    clock::within(TIME_TO_END, child.output(|line| log.printed(line))).await;
                }
                return outcome;
            }
            Err(Failure::Broken(child.exit().await?.to_string()))
        };
        turn.await.map_err(|failure: Failure| failure.after_unread(unread))
    }

    /// Given another, the CLI would only warn, and go on at its default.
    pub fn check_effort(&self, agent: &str, known: &[&str]) -> Result<()> {
        match self.effort.as_deref().filter(|effort| !known.contains(effort)) {
            Some(effort) => Err(Error::usage(format!("{agent} has no effort `{effort}`"))
                .with_hint(format!("Choose from {}.", known.join(", ")))),
            None => Ok(()),
        }
    }

    pub async fn version(&self) -> Option<String> {
        let ask = async || {
            let (text, _) = self.query(&["--version"]).await.ok()?;
            text.split_whitespace().find(|word| word.contains('.')).map(str::to_owned)
        };
        self.version.get_or_init(ask).await.clone()
    }
}

fn start(mut command: Command, input: String, idle: Duration) -> Result<Child, Failure> {
    command.env(OWN_CALL, "1");
    Ok(Child::run(command, input, idle)?)
}

/// Runs an agent's program to its end, with all that it prints in the log.
pub async fn run_logged(
    command: Command,
    input: String,
    idle: Duration,
    on_line: impl Fn(&str),
) -> Result<(String, ChildExit), Failure> {
    let child = start(command, input, idle)?;
    let log = child.log;
    let on_line = |line: &str| {
        log.printed(line);
        on_line(line);
    };
    Ok(child.output(on_line).await?)
}

/// One line of a CLI's stream. If it is not JSON, it is logged and counted in `unread`.
pub fn parse_event(child: ChildLog, line: &str, unread: &mut usize) -> Option<Value> {
    if line.trim().is_empty() {
        return None;
    }
    let event = log::if_unreadable(format_args!("a line of {child}"), line.parse());
    *unread += usize::from(event.is_none());
    event
}
