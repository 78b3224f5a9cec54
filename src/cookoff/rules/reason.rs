//! Why a decision stands as it does, and the tag that each reason gives.

use std::fmt;

use serde::Serialize;

use crate::cookoff::{Id, Mode, Ruling, Seat};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Tag {
    Decided,
    PlausibleDefault,
    NeedsMax,
    Conflict,
    Agreed,
    Consensus,
    /// The agents are still at it.
    Pending,
}

impl From<Tag> for &str {
    fn from(tag: Tag) -> Self {
        match tag {
            Tag::Decided => "DECIDED",
            Tag::PlausibleDefault => "PLAUSIBLE DEFAULT",
            Tag::NeedsMax => "NEEDS MAX",
            Tag::Conflict => "CONFLICT",
            Tag::Agreed => "AGREED",
            Tag::Consensus => "CONSENSUS",
            Tag::Pending => "PENDING",
        }
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

/// Why a decision has its tag.
#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    Chose(Seat),
    Typed,
    Dismissed,
    Defaulted,
    Reopened,
    /// The Chef settled it, and then its text changed.
    TextChanged(Box<Ruling>),
    /// The agents' answers, if any, were about an earlier text.
    Outdated,
    AskedBack,
    Checked,
    StillWeak,
    Unasked,
    Unfinished,
    Silent,
    Unsure {
        needs: Option<String>,
        must_act: bool,
    },
    Vague,
    Clash {
        with: Id,
        note: String,
    },
    GuessedAlike {
        adds: bool,
    },
    Differ(String),
    ComparisonsDisagree(String),
    SharedPart,
    SameAfterFollowUp,
    Same,
    Waiting,
}

impl Reason {
    pub(super) fn tag(&self, mode: Mode) -> Tag {
        match self {
            Self::Chose(_) | Self::Typed | Self::Dismissed => Tag::Decided,
            Self::Defaulted | Self::SharedPart | Self::SameAfterFollowUp => Tag::PlausibleDefault,
            Self::Differ(_) | Self::ComparisonsDisagree(_) => Tag::Conflict,
            Self::Same if mode == Mode::Relay => Tag::Agreed,
            Self::Same => Tag::Consensus,
            Self::Waiting => Tag::Pending,
            Self::Reopened
            | Self::TextChanged(_)
            | Self::Outdated
            | Self::AskedBack
            | Self::Checked
            | Self::StillWeak
            | Self::Unasked
            | Self::Unfinished
            | Self::Silent
            | Self::Unsure { .. }
            | Self::Vague
            | Self::Clash { .. }
            | Self::GuessedAlike { .. } => Tag::NeedsMax,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chose(seat) => return write!(f, "The owner chose {}'s answer.", seat.name()),
            Self::Typed => "In the owner's words.",
            Self::Dismissed => "Dismissed: it needs no decision.",
            Self::Defaulted => "Accepted in bulk as a default.",
            Self::Reopened => "Reopened by the owner.",
            Self::TextChanged(_) => {
                "Its text was changed or removed after this was decided. \
                 Confirm it or decide again."
            }
            Self::Outdated => "No agent has answered this on the text as it is now.",
            Self::AskedBack => "The owner asked back.",
            Self::Checked => "Found by a built-in check; not examined by models.",
            Self::StillWeak => "This stays weak with every question settled.",
            Self::Unasked => "Left unasked at the cap, so it has one answer at most.",
            Self::Unfinished => "The run stopped before both answers were compared.",
            Self::Silent => "An agent gave no answer.",
            Self::Unsure { needs, must_act } => {
                let who =
                    if *must_act { "Only the owner can do this" } else { "Only the owner can say" };
                let needs =
                    needs.as_ref().map(|needs| format!(": {}", needs.trim_end_matches('.')));
                return write!(f, "{who}{}.", needs.unwrap_or_default());
            }
            Self::Vague => "The answers are too vague to build on.",
            Self::Clash { with, note } => return write!(f, "Clashes with {with}. {note}"),
            Self::GuessedAlike { .. } => {
                "Both agree, but the stakes are high and both are guessing."
            }
            Self::Differ(note) if note.is_empty() => "The answers differ.",
            Self::Differ(note) => note,
            Self::ComparisonsDisagree(note) => {
                return write!(f, "One comparison of two sees a difference. {note}");
            }
            Self::SharedPart => "One answer added to the other; this is what they share.",
            Self::SameAfterFollowUp => "The same answer from both, after a follow-up.",
            Self::Same => "The same answer from both.",
            Self::Waiting => "The agents are still on it.",
        })
    }
}
