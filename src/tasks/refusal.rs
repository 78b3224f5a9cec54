//! Why the ledger will not take a change.

use std::fmt;

use super::validate::Violation;
use crate::sys::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refused {
    Json,
    Schema,
    Identity,
    Transition,
    Task,
    Lock,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    Rule(Refused, String),
    /// The result would not validate.
    Invalid(Violation),
}

impl Refusal {
    pub fn new(kind: Refused, why: impl Into<String>) -> Self {
        Self::Rule(kind, why.into())
    }

    pub(super) fn transition(why: impl Into<String>) -> Self {
        Self::new(Refused::Transition, why)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule(kind, why) => {
                write!(f, "[record-{}] {why}", format!("{kind:?}").to_lowercase())
            }
            Self::Invalid(Violation { message, marker, .. }) => write!(f, "{message} [{marker}]"),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.to_string())
    }
}
