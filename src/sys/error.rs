//! The one error that reaches a user: what failed, and what to do next.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    Usage,
    /// Nothing that a user does explains it, so it is worth a report.
    Unexpected,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    pub hint: Option<Hint>,
}

/// What to do next. The command line words it as a command, and the screen as a key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hint {
    /// Try again, after doing this first. It has no full stop, and may be empty.
    Retry(String),
    /// Have this spec examined.
    Examine(PathBuf),
    /// Settle this spec's cards.
    Decide(PathBuf),
    /// Name the test command, which may be the usual one for such a project.
    NameTestCommand(Option<String>),
    /// Install a program in this way. The flags would do without it.
    Install { how: String, flags: String },
    /// Seat agents that work on this machine.
    ChooseAgents(Box<AgentOffer>),
    /// Sentences that hold whichever way jeff is used.
    #[serde(untagged)]
    Advice(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentOffer {
    /// The best first. Each seat is `NAME` or `NAME:MODEL`.
    pub pairs: Vec<[String; 2]>,
    /// The settings file that a choice would be kept in, for other specs too.
    pub kept_in: Option<PathBuf>,
    /// How to mend the agent that does not work.
    pub otherwise: Option<Hint>,
}

impl AgentOffer {
    /// What stands above the pairs. Having one vendor is usual, so it must not read as a failure.
    pub fn introduction(&self, cause: &str) -> String {
        format!("A cookoff needs two agents, and any of these pairs will do ({cause}):")
    }
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, cause: cause.into(), hint: None }
    }

    pub fn usage(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, ..Self::new(cause) }
    }

    pub fn unexpected(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unexpected, ..Self::new(cause) }
    }

    /// The same error as part of something larger.
    #[must_use]
    pub fn within(self, context: &str) -> Self {
        Self { cause: format!("{context}: {}", self.cause), ..self }
    }

    #[must_use]
    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl Hint {
    pub fn retry_after(first: impl Into<String>) -> Self {
        Self::Retry(first.into())
    }
}

impl<T: Into<String>> From<T> for Hint {
    fn from(advice: T) -> Self {
        Self::Advice(advice.into())
    }
}

/// Names the action and the file behind an I/O error.
pub trait Context<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        use io::ErrorKind::*;
        self.map_err(|error| {
            let step = match error.kind() {
                NotFound => "Check the path.".into(),
                StorageFull | QuotaExceeded | FileTooLarge => {
                    Hint::retry_after("Earlier work is saved. Free some space")
                }
                _ => Hint::retry_after("Check the path and its permissions"),
            };
            Error::new(format!("cannot {action} {}: {error}", path.display())).with_hint(step)
        })
    }
}
