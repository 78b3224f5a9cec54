//! Starting an agent's program: for a short answer, or for a turn.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::{Failure, Reply, Request, Thread};
use crate::sys::process::{self, Child, Command, Exit};
use crate::sys::{Error, Result};

const QUERY_TIME: Duration = Duration::from_secs(30);

/// What every adapter is built from.
#[derive(Debug, Clone)]
pub struct Launch {
    pub program: PathBuf,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub idle: Duration,
}

impl Launch {
    /// Runs the program for a short answer.
    pub async fn query(&self, arguments: &[&str]) -> Result<(String, Exit), Failure> {
        let mut command = Command::new(&self.program);
        command.args(arguments);
        self.query_with(command, String::new()).await
    }

    pub async fn query_with(
        &self,
        command: Command,
        input: String,
    ) -> Result<(String, Exit), Failure> {
        Ok(process::capture(command, input, self.idle.min(QUERY_TIME)).await?)
    }

    /// Runs a CLI that takes one turn and prints its events as lines of JSON.
    pub async fn take_turn(
        &self,
        command: Command,
        request: &Request,
        mut take: impl FnMut(&Value) -> Option<Result<Reply, Failure>>,
    ) -> Result<Reply, Failure> {
        let mut child = Child::run(command, request.message(), self.idle)?;
        while let Some(line) = child.line().await? {
            let Some(outcome) = serde_json::from_str(&line).ok().and_then(|event| take(&event))
            else {
                continue;
            };
            let mut reply = outcome?;
            if request.thread == Thread::Single {
                reply.thread = None;
            } else {
                // The thread is only sure to be on disk once the process has ended.
                child.finish().await?;
            }
            return Ok(reply);
        }
        Err(Failure::Broken(child.exit().await?.to_string()))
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
        let (text, _) = self.query(&["--version"]).await.ok()?;
        text.split_whitespace().find(|word| word.contains('.')).map(str::to_owned)
    }
}
