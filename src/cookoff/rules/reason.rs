//! Why a decision stands as it does, and the tag that each reason gives.

use std::fmt;

use serde::Serialize;

use crate::cookoff::{Mode, Need, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Tag {
    Decided,
    Remembered,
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
            Tag::Remembered => "REMEMBERED",
            Tag::PlausibleDefault => "PLAUSIBLE DEFAULT",
            Tag::NeedsMax => "NEEDS MAX",
            Tag::Conflict => "CONFLICT",
            Tag::Agreed => "AGREED",
            Tag::Consensus => "CONSENSUS",
            Tag::Pending => "PENDING",
        }
    }
}

impl Tag {
    /// Every tag that a finished exam gives, with what it means.
    pub const MEANINGS: [(Self, &str); 7] = [
        (Self::Conflict, "open, since the two agents picked differently, or two people did."),
        (Self::NeedsMax, "open, since only the spec's owner (“Max”) can settle it."),
        (Self::Decided, "settled by the owner."),
        (Self::Remembered, "both agents found that the owner's earlier ruling settles it."),
        (Self::Consensus, "both agents picked it, each with no sight of the other's pick."),
        (Self::Agreed, "both agents picked it, taking turns."),
        (Self::PlausibleDefault, "a default that nobody has looked at closely."),
    ];
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad((*self).into())
    }
}

/// Why a decision has its tag.
#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    Chose,
    Typed,
    Dismissed,
    Defaulted,
    Reopened,
    /// A merge has brought together rulings that differ; this says whose and which.
    RuledTwoWays(String),
    /// The check of the Chef's typed answer could not tell what it means.
    Unclear,
    /// The Chef settled it, and then its text changed.
    TextChanged,
    /// The agents' picks, if any, were about an earlier text.
    Outdated,
    AskedBack,
    SameAfterAskingBack,
    Checked,
    StillWeak,
    Unfinished,
    Silent,
    OwnerOnly(Need),
    Clash {
        with: Side,
        note: String,
    },
    AgainstPrecedent,
    /// Both agents cite one earlier ruling for the same option.
    Remembered,
    Contradiction,
    HighStakes,
    Differ,
    TwinsDiffer,
    SameAfterFollowUp,
    Same,
    Waiting,
    // These three are outcomes from journal 1.
    JudgedDifferent(String),
    JudgedOpen(String),
    SharedPart,
}

impl Reason {
    /// Whether it says what an agent needs already, or the owner has just replied to that.
    pub(super) fn answers_need(&self) -> bool {
        matches!(self, Self::OwnerOnly(_) | Self::JudgedOpen(_) | Self::AskedBack)
    }

    pub(super) fn tag(&self, mode: Mode) -> Tag {
        match self {
            Self::Chose | Self::Typed | Self::Dismissed => Tag::Decided,
            Self::Defaulted | Self::SharedPart | Self::SameAfterFollowUp => Tag::PlausibleDefault,
            Self::Differ | Self::RuledTwoWays(_) | Self::TwinsDiffer | Self::JudgedDifferent(_) => {
                Tag::Conflict
            }
            Self::Same if mode == Mode::Relay => Tag::Agreed,
            Self::Same => Tag::Consensus,
            Self::Remembered => Tag::Remembered,
            Self::Waiting => Tag::Pending,
            Self::Reopened
            | Self::Unclear
            | Self::TextChanged
            | Self::Outdated
            | Self::AskedBack
            | Self::SameAfterAskingBack
            | Self::Checked
            | Self::StillWeak
            | Self::Unfinished
            | Self::Silent
            | Self::OwnerOnly(_)
            | Self::Clash { .. }
            | Self::AgainstPrecedent
            | Self::Contradiction
            | Self::HighStakes
            | Self::JudgedOpen(_) => Tag::NeedsMax,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chose => "The owner chose this.",
            Self::Typed => "In the owner's words.",
            Self::Dismissed => "Dismissed: it needs no decision.",
            Self::Defaulted => "Accepted as a default.",
            Self::Reopened => "Reopened by the owner.",
            Self::RuledTwoWays(ways) => return write!(f, "A merge brought together different rulings: {ways}."),
            Self::Unclear => "An agent could not tell what to build from the owner's answer. Reword it, or keep it.",
            Self::TextChanged => {
                "Its text was changed or removed after this was decided. \
                 Confirm it or decide again."
            }
            Self::Outdated => "No agent has answered this on the text as it is now.",
            Self::AskedBack => "The owner asked back. These are the picks from before that.",
            Self::SameAfterAskingBack => "After the owner's follow-up, both agents agree.",
            Self::Checked => "Found by a built-in check; not examined by models.",
            Self::StillWeak => "This stays weak with every question settled.",
            Self::Unfinished => "The run stopped before both agents had picked.",
            Self::Silent => {
                "An agent gave no answer, so the spec is not ready until this is settled."
            }
            Self::OwnerOnly(need) => return need.fmt(f),
            Self::Clash { with: Side { id, decision: Some(decision) }, note } => {
                return write!(f, "Clashes with {id}, “{decision}” {note}");
            }
            Self::Clash { with, note } => return write!(f, "Clashes with {}. {note}", with.id),
            Self::AgainstPrecedent => "Both agents agree, but this is the owner's to settle.",
            Self::Remembered => "Both agents find that an earlier ruling settles this.",
            Self::Contradiction => {
                "Both agents agree, but a contradiction is the owner's to settle."
            }
            Self::HighStakes => "Both agents agree, but a wrong guess would be costly.",
            Self::Differ => "The agents picked differently.",
            Self::TwinsDiffer => "Both agents asked this, and it was answered in two ways.",
            Self::SameAfterFollowUp => "Both agents picked this, in a follow-up.",
            Self::Same => "Both agents picked this.",
            Self::Waiting => "The agents are still on it.",
            Self::JudgedDifferent(why) if why.is_empty() => "The answers differ.",
            Self::JudgedDifferent(why) | Self::JudgedOpen(why) => why,
            Self::SharedPart => "This is what the two agents' answers share.",
        })
    }
}
