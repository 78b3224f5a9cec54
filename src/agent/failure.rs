//! Why a call gave no reply. The kind comes from a CLI's own fields, where it has them.

use jiff::Timestamp;

use crate::sys::process::ChildFault;
use crate::sys::text::{clip, count, one_line};
use crate::sys::{Error, Hint, clock};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("is not logged in")]
    LoggedOut { command: &'static str },
    /// The service will not serve this login, for a reason that no wait mends.
    #[error("was turned away by its service: {message}")]
    Denied { message: String, fix: String },
    #[error("is version {installed}, and jeff needs {oldest} or later")]
    TooOld { installed: String, oldest: &'static str, update: &'static str },
    #[error("has used up its subscription for now, and going on would be charged as extra usage")]
    Overage { resets: Option<Timestamp> },
    #[error("is logged in to a subscription that charges all of its calls as extra usage")]
    OutsidePlan,
    #[error("has no effort `{asked}` for {model}")]
    NoSuchEffort { asked: String, model: String, known: Vec<String> },
    #[error("refused the request on grounds of safety: {0}")]
    Refused(String),
    #[error("has reached its usage limit: {message}")]
    UsageLimit { message: String, resets: Option<Timestamp> },
    /// The service may answer in a moment.
    #[error("could not reach its model: {0}")]
    Busy(String),
    #[error("cannot hold this much text")]
    Overflow,
    #[error("returned an empty reply")]
    Empty,
    /// The turn ended without a reply in the asked form.
    #[error("did not reply in the form it was asked for: {0}")]
    Malformed(String),
    #[error("was silent for {0} s")]
    Silent(u64),
    #[error("{0}")]
    Broken(String),
    /// One of the others, after lines that were not JSON. The count is first, as the rest may be cut.
    #[error("printed {} that could not be read, and {failure}", count(*lines, "line"))]
    AfterUnread { lines: usize, failure: Box<Failure> },
}

impl From<ChildFault> for Failure {
    fn from(fault: ChildFault) -> Self {
        match fault {
            ChildFault::Silent(limit) => Self::Silent(limit.as_secs()),
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Broken(format!("could not be confined: {}", error.cause))
    }
}

impl Failure {
    pub(super) fn no_state_folder(error: std::io::Error) -> Self {
        Self::Broken(format!("has no folder for its state: {error}"))
    }

    pub(super) fn after_unread(self, lines: usize) -> Self {
        if lines == 0 { self } else { Self::AfterUnread { lines, failure: Box::new(self) } }
    }

    /// What went wrong, whether or not some lines could not be read. Match on this.
    pub fn kind(&self) -> &Self {
        if let Self::AfterUnread { failure, .. } = self { failure } else { self }
    }

    /// Whether the agent's next call would fail in the same way, whatever it asks.
    pub fn fails_every_call(&self) -> bool {
        match self {
            Self::AfterUnread { failure, .. } => failure.fails_every_call(),
            Self::LoggedOut { .. }
            | Self::Denied { .. }
            | Self::TooOld { .. }
            | Self::Overage { .. }
            | Self::OutsidePlan
            | Self::NoSuchEffort { .. }
            | Self::UsageLimit { .. }
            | Self::Busy(_) => true,
            Self::Refused(_)
            | Self::Overflow
            | Self::Empty
            | Self::Malformed(_)
            | Self::Silent(_)
            | Self::Broken(_) => false,
        }
    }

    /// The error for a user, which names the agent.
    pub fn into_error(&self, agent: &str) -> Error {
        Error::new(clip(&one_line(&format!("{agent} {self}")), 600)).with_hint(self.hint())
    }

    fn hint(&self) -> Hint {
        match self {
            Self::AfterUnread { failure, .. } => failure.hint(),
            Self::LoggedOut { command } => Hint::Retry(format!("Log in with `{command}`")),
            Self::Denied { fix, .. } => Hint::Retry(fix.clone()),
            Self::TooOld { update, .. } => Hint::Retry(format!("Update it with `{update}`")),
            Self::OutsidePlan => {
                Hint::retry_after("Add --allow-overage to pay for that, or choose another agent")
            }
            Self::NoSuchEffort { known, .. } => format!("Choose from {}.", known.join(", ")).into(),
            Self::Overage { resets } => Hint::Retry(format!(
                "{}Add --allow-overage to pay for it, or wait for the limit to reset",
                reset_time(*resets)
            )),
            Self::UsageLimit { resets, .. } => Hint::Retry(format!(
                "{}Give a longer --max-wait, or wait for the limit to reset",
                reset_time(*resets)
            )),
            Self::Busy(_) => Hint::retry_after(
                "A longer --max-wait makes jeff keep trying. Check the network or wait a little",
            ),
            Self::Refused(_) => Hint::retry_after(
                "This can happen to harmless text. Reword it, or choose another model or agent",
            ),
            Self::Overflow => "Split the spec into smaller ones.".into(),
            Self::Silent(_) => Hint::retry_after("If it needs longer, raise JEFF_IDLE_SECONDS"),
            Self::Empty | Self::Malformed(_) | Self::Broken(_) => {
                Hint::retry_after("Check the agents with `jeff doctor`")
            }
        }
    }
}

fn reset_time(resets: Option<Timestamp>) -> String {
    resets.map(|time| format!("The limit resets at {}. ", clock::shown(time))).unwrap_or_default()
}
