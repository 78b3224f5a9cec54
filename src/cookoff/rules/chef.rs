//! What the Chef may do with a decision, and the event that records it.

use super::{Board, Decision, Reason};
use crate::base::text::{list, one_line};
use crate::base::{Error, Result};
use crate::cookoff::record::{Cookoff, Event};
use crate::cookoff::{Id, Ruling, Seat, Stakes};

#[derive(Debug, Clone, PartialEq)]
pub enum Move {
    Pick(Id, Seat),
    Answer(Id, String),
    Dismiss(Id),
    Reopen(Id),
    AskBack(Id, String),
    Undo(Vec<Id>),
    /// Accepts these cards with their fallback; see [`defaultable`].
    Defaults(Vec<Id>),
}

/// The open cards that may be accepted in bulk.
///
/// Two defaults that clash would contradict each other, and the Chef's own doubts stay theirs.
pub fn defaultable(board: &Board) -> Vec<Id> {
    let takes_default = |card: &&Decision| {
        let needs_a_look = matches!(
            card.reason,
            Reason::Clash { .. }
                | Reason::TextChanged(_)
                | Reason::Reopened
                | Reason::Outdated
                | Reason::Unsure { must_act: true, .. }
        );
        card.question.stakes != Stakes::High && !needs_a_look && card.fallback().is_some()
    };
    board.open().iter().filter(takes_default).map(|card| card.id).collect()
}

pub fn event(cookoff: &Cookoff, board: &Board, chosen: Move) -> Result<Event> {
    let find = |id: Id| find(board, id);
    let ruled = |id: Id, ruling: Ruling| Ok(Event::Ruled { rulings: vec![(find(id)?.id, ruling)] });
    match chosen {
        Move::Pick(id, seat) => ruled(id, pick(find(id)?, seat)?),
        Move::Answer(id, text) => ruled(id, Ruling::Typed { text: words(&text)? }),
        Move::Dismiss(id) => ruled(id, Ruling::Dismissed),
        Move::Reopen(id) if find(id)?.is_closed() => ruled(id, Ruling::Reopened),
        Move::Reopen(id) => Err(Error::new(format!("{id} is not closed"))),
        Move::AskBack(..) if board.offline => {
            Err(Error::new("there is no agent to ask in offline mode")
                .next("Type your own answer."))
        }
        Move::AskBack(id, text) => Ok(Event::AskedBack { id: find(id)?.id, text: words(&text)? }),
        Move::Undo(ids) => {
            for id in &ids {
                if cookoff.items[&find(*id)?.id].rulings.is_empty() {
                    let cause =
                        format!("you have decided nothing on {id}, so there is nothing to undo");
                    return Err(
                        Error::new(cause).next("To open what the agents agreed, reopen it.")
                    );
                }
            }
            Ok(Event::Undone { ids })
        }
        Move::Defaults(mut ids) => {
            let allowed = defaultable(board);
            ids.retain(|id| allowed.contains(id));
            let default = |id: Id| {
                let (seat, answer) = board.get(id)?.fallback()?;
                Some((id, Ruling::Defaulted { seat, answer: answer.clone() }))
            };
            Ok(Event::Ruled { rulings: ids.into_iter().filter_map(default).collect() })
        }
    }
}

pub fn find(board: &Board, id: Id) -> Result<&Decision> {
    board.get(id).ok_or_else(|| unknown(id, board))
}

fn pick(decision: &Decision, seat: Seat) -> Result<Ruling> {
    match (&decision.reason, decision.options[seat].as_deref()) {
        (Reason::TextChanged(earlier), Some(_)) => Ok((**earlier).clone()),
        (_, Some(answer)) => Ok(Ruling::Chose { seat, answer: answer.clone() }),
        (_, None) => Err(Error::new(format!("{} has no option {}", decision.id, seat.key()))
            .next("Give your own answer, or dismiss it.")),
    }
}

fn words(typed: &str) -> Result<String> {
    let text = one_line(typed);
    if text.is_empty() {
        return Err(
            Error::usage("the text is empty").next("Say it in a sentence, or dismiss the card.")
        );
    }
    Ok(text)
}

fn unknown(id: Id, board: &Board) -> Error {
    let error = Error::new(format!("there is no decision {id}"));
    match board.open() {
        [] => error.next("No card is open."),
        open => {
            error.next(format!("Open cards: {}.", list(open.iter().take(20).map(|card| card.id))))
        }
    }
}
