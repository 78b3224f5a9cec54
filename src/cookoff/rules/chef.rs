//! What the Chef may do with a decision, and the event that records it.

use std::sync::LazyLock;

use regex::Regex;

use super::{Assessment, Decision, Reason};
use crate::cookoff::record::{Cookoff, Event};
use crate::cookoff::{Id, Ruling};
use crate::sys::text::{list, one_line, pattern};
use crate::sys::{Error, Result};

/// A key alone, or before words that amend it: `b`, `a, but 300 records`, `option c: log it too`.
static NAMES_AN_OPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:option\s+)?\(?([a-z])(?:/b)?(?:\)?\.?$|\s*[,;:)]+\s*(.+)|\s+((?:but|except|plus)\b.*))",
    )
});
/// The rest of a list such as `a, b and c`.
static ANOTHER_LETTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[a-z](?:,|\s+(?:and|or)\b|$)"));

#[derive(Debug, Clone, PartialEq)]
pub enum Move {
    Pick(Id, char),
    Answer(Id, String),
    Dismiss(Id),
    Reopen(Id),
    AskBack(Id, String),
    Undo(Vec<Id>),
    /// Accepts these cards with their fallback; see [`defaultable`].
    Defaults(Vec<Id>),
}

/// The open cards that may be accepted in bulk: those that no one has a reason to look at.
pub fn defaultable(assessment: &Assessment) -> Vec<Id> {
    let takes_default = |card: &&Decision| {
        let is_routine = matches!(
            card.reason,
            Reason::Differ
                | Reason::TwinsDiffer
                | Reason::OwnerOnly(_)
                | Reason::AskedBack
                | Reason::SameAfterAskingBack
                | Reason::Unfinished
                | Reason::JudgedDifferent(_)
                | Reason::JudgedOpen(_)
        );
        let has_default = card.fallback().is_some_and(|(choice, _)| choice.clashes_with.is_empty());
        is_routine && has_default && !card.holds_gate() && card.blocker().is_none()
    };
    assessment.open().iter().filter(takes_default).map(|card| card.id).collect()
}

/// A ruling is signed when it is saved.
pub fn event(cookoff: &Cookoff, assessment: &Assessment, chosen: Move) -> Result<Event> {
    let find = |id: Id| find(assessment, id);
    let ruled = |id: Id, ruling: Ruling| {
        let despite = match &find(id)?.reason {
            Reason::Clash { with, .. } => Some(with.clone()),
            _ => None,
        };
        Ok(Event::Ruled { rulings: vec![(id, ruling)], despite, by: Some(String::new()) })
    };
    match chosen {
        Move::Pick(id, key) => ruled(id, pick(find(id)?, key)?),
        Move::Answer(id, text) => ruled(id, typed(find(id)?, words(&text)?)?),
        Move::Dismiss(id) => ruled(id, Ruling::Dismissed),
        Move::Reopen(id) if find(id)?.is_closed() => ruled(id, Ruling::Reopened),
        Move::Reopen(id) => Err(Error::new(format!("{id} is not closed"))),
        Move::AskBack(..) if assessment.offline => {
            Err(Error::new("there is no agent to ask in offline mode")
                .with_hint("Type your own answer."))
        }
        Move::AskBack(id, text) => {
            Ok(Event::AskedBack { id: find(id)?.id, text: words(&text)?, reopens: true })
        }
        Move::Undo(ids) => {
            for id in &ids {
                if cookoff.items[&find(*id)?.id].rulings.is_empty() {
                    let cause =
                        format!("you have decided nothing on {id}, so there is nothing to undo");
                    return Err(
                        Error::new(cause).with_hint("To open what the agents agreed, reopen it.")
                    );
                }
            }
            Ok(Event::Undone { ids })
        }
        Move::Defaults(mut ids) => {
            let allowed = defaultable(assessment);
            ids.retain(|id| allowed.contains(id));
            let default = |id: Id| {
                let (choice, _) = assessment.get(id)?.fallback()?;
                Some((id, Ruling::Defaulted { answer: choice.to_answer() }))
            };
            Ok(Event::Ruled {
                rulings: ids.into_iter().filter_map(default).collect(),
                despite: None,
                by: Some(String::new()),
            })
        }
    }
}

pub fn find(assessment: &Assessment, id: Id) -> Result<&Decision> {
    assessment.get(id).ok_or_else(|| unknown(id, assessment))
}

/// The cards that are clashes in `after` and were not in `before`.
pub fn new_clashes<'a>(before: &Assessment, after: &'a Assessment) -> Vec<&'a Decision> {
    let is_clash = |card: &&Decision| matches!(card.reason, Reason::Clash { .. });
    let known: Vec<_> = before.open().iter().filter(is_clash).map(|card| card.id).collect();
    after.open().iter().filter(is_clash).filter(|card| !known.contains(&card.id)).collect()
}

fn pick(decision: &Decision, key: char) -> Result<Ruling> {
    let Some(choice) = decision.choice(key) else {
        let step = match list(decision.choices.iter().map(|choice| choice.keys())) {
            keys if keys.is_empty() => "Give your own answer, or dismiss it.".into(),
            keys => format!("Choose from {keys}, or give your own answer."),
        };
        return Err(Error::new(format!("{} has no option {key}", decision.id)).with_hint(step));
    };
    let mut earlier = decision.ruling.clone().filter(|_| choice.is_earlier);
    if let Some(Ruling::Typed { review: Some(review), .. }) = &mut earlier {
        review.unclear = false;
    }
    Ok(earlier.unwrap_or_else(|| Ruling::Chose { answer: choice.to_answer() }))
}

/// A key means nothing in a ticket, so words that lean on one get that option's own sentence.
fn typed(decision: &Decision, text: String) -> Result<Ruling> {
    if let Some(choice) = decision.choices.iter().find(|choice| choice.answer.decision == text) {
        return pick(decision, choice.key);
    }
    let named = NAMES_AN_OPTION.captures(&text).and_then(|found| {
        let choice = decision.choice(found[1].to_ascii_lowercase().chars().next()?)?;
        Some((choice, found.iter().skip(2).flatten().next()))
    });
    let expanded = match named {
        Some((choice, None)) => return pick(decision, choice.key),
        Some((choice, Some(change))) if !ANOTHER_LETTER.is_match(change.as_str()) => {
            Some(format!("{}, {}", choice.answer.decision.trim_end_matches('.'), change.as_str()))
        }
        Some(_) | None => None,
    };
    Ok(Ruling::Typed { text, expanded, review: None })
}

fn words(typed: &str) -> Result<String> {
    let text = one_line(typed);
    if text.is_empty() {
        return Err(Error::usage("the text is empty")
            .with_hint("Say it in a sentence, or dismiss the card."));
    }
    Ok(text)
}

fn unknown(id: Id, assessment: &Assessment) -> Error {
    let error = Error::new(format!("there is no decision {id}"));
    if let Some(twin) = assessment.twins.get(&id) {
        return error.with_hint(format!("Both agents asked it, and it is shown as {twin}."));
    }
    match assessment.open() {
        [] => error.with_hint("No card is open."),
        open => error
            .with_hint(format!("Open cards: {}.", list(open.iter().take(20).map(|card| card.id)))),
    }
}
