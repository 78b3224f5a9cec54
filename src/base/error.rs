//! The one error that reaches a user: what failed, and what to do next.

use std::fmt;
use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    Usage,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    pub next_step: Option<String>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, cause: cause.into(), next_step: None }
    }

    pub fn usage(cause: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Usage, ..Self::new(cause) }
    }

    /// The same error as part of something larger.
    #[must_use]
    pub fn within(self, context: &str) -> Self {
        Self { cause: format!("{context}: {}", self.cause), ..self }
    }

    #[must_use]
    pub fn next(self, step: impl Into<String>) -> Self {
        Self { next_step: Some(step.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.next_step.iter().try_for_each(|step| write!(f, "\n{step}"))
    }
}

impl std::error::Error for Error {}

/// Names the action and the file behind an I/O error.
pub trait Context<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        use io::ErrorKind::*;
        self.map_err(|error| {
            let step = match error.kind() {
                NotFound => "Check the path.",
                StorageFull | QuotaExceeded | FileTooLarge => {
                    "Free some space and run the same command again; earlier work is saved."
                }
                _ => "Check the path and its permissions, then run the same command again.",
            };
            Error::new(format!("cannot {action} {}: {error}", path.display())).next(step)
        })
    }
}
