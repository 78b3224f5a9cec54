//! Why a decision stands as it does, for a reader who knows nothing of jeff.

use crate::cookoff::rules::{Decision, Reason};

/// The first words under "Where it stands".
pub fn sentence(card: &Decision) -> String {
    if card.is_closed() {
        return format!("Settled for now as “{}” ({}).", settled_as(card), why(&card.reason));
    }
    format!("Open, because {}.", why(&card.reason).trim_end_matches('.'))
}

pub fn settled_as(card: &Decision) -> &str {
    card.settled.as_ref().map_or("It needs no decision.", |answer| &answer.decision)
}

/// Whether an answer counts only from someone who has read [`sentence`], since it would overrule
/// something.
pub fn must_be_seen(card: &Decision) -> bool {
    let is_reopened =
        matches!(card.reason, Reason::Reopened | Reason::Clash { .. } | Reason::RuledTwoWays(_));
    card.is_closed() || card.ruling.is_some() || is_reopened
}

pub fn why(reason: &Reason) -> String {
    let words = match reason {
        Reason::RuledTwoWays(_) => "two people settled it in different ways",
        Reason::Chose | Reason::Typed | Reason::Dismissed => "decided by a person",
        Reason::Defaulted => "accepted as a default",
        Reason::Same | Reason::SameAfterFollowUp | Reason::SharedPart => "both reviewers agreed",
        Reason::Reopened => "it was settled once and has been opened again",
        Reason::Unclear => "it was not clear what to build from the earlier answer",
        Reason::TextChanged => "this part of the spec has changed since it was decided",
        Reason::Outdated => "no reviewer has looked at it since the spec changed",
        Reason::AskedBack => "the spec's owner has asked the reviewers more about it",
        Reason::SameAfterAskingBack => "the reviewers now agree, and a person should confirm it",
        Reason::Checked => "an automatic check found it",
        Reason::StillWeak => "the spec stays vague here even with all else answered",
        Reason::Unfinished => "the review stopped before both reviewers had picked",
        Reason::Waiting => "the reviewers are still working on it",
        Reason::Remembered => "an earlier ruling settles it",
        Reason::AgainstPrecedent => "only a person can keep an earlier ruling or set it aside",
        Reason::Silent => "a reviewer gave no answer",
        Reason::OwnerOnly(_) | Reason::JudgedOpen(_) => "the reviewers cannot know the answer",
        Reason::Contradiction => "the spec contradicts itself",
        Reason::HighStakes => "a wrong guess would be costly, though the reviewers agree",
        Reason::Differ | Reason::TwinsDiffer | Reason::JudgedDifferent(_) => {
            "the reviewers picked differently"
        }
        Reason::Clash { with, note } => {
            let other = with.decision.as_ref().map(|text| format!(", “{text}”"));
            let other = other.unwrap_or_else(|| ".".into());
            return format!("it clashes with the answer to {}{other} {note}", with.id);
        }
    };
    words.into()
}
