//! Why a call gave no reply. The kind comes from a CLI's own fields, where it has them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::sys::process::ChildFault;
use crate::sys::text::{clip, count, one_line};
use crate::sys::{Error, Hint};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("is not logged in")]
    LoggedOut { command: &'static str },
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

    /// The error for a user, which names the agent.
    pub fn into_error(&self, agent: &str) -> Error {
        Error::new(clip(&one_line(&format!("{agent} {self}")), 600)).with_hint(self.hint())
    }

    fn hint(&self) -> Hint {
        match self {
            Self::AfterUnread { failure, .. } => failure.hint(),
            Self::LoggedOut { command } => Hint::Retry(format!("Log in with `{command}`")),
            Self::UsageLimit { resets: Some(time), .. } => {
                let time =
                    time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M %Z on %-d %B");
                Hint::Retry(format!("The limit resets at {time}. Wait for that"))
            }
            Self::UsageLimit { .. } => Hint::retry_after("Wait until the limit resets"),
            Self::Busy(_) => Hint::retry_after("Check the network or wait a little"),
            Self::Overflow => "Split the spec into smaller ones.".into(),
            Self::Silent(_) => Hint::retry_after("If it needs longer, raise JEFF_IDLE_SECONDS"),
            Self::Empty | Self::Malformed(_) | Self::Broken(_) => {
                Hint::retry_after("Check the agents with `jeff doctor`")
            }
        }
    }
}
