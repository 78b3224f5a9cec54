//! The outcome table: what the two picks on a question come to, before the Chef has a say.

use super::{Reason, precedents};
use crate::cookoff::record::{Exchange, Inherited, Item};
use crate::cookoff::{Kind, Pick, Seat, Stakes};

/// The higher of the two agents' views.
pub fn stakes(item: &Item) -> Stakes {
    let picks = item.exchanges.iter().flat_map(|exchange| &exchange.picks).flatten();
    picks.filter_map(|pick| pick.stakes).fold(item.question.stakes, Stakes::max)
}

/// To go against an earlier ruling is a contradiction, whatever the asker called it.
pub fn kind(item: &Item) -> Kind {
    if precedents::opposed(item).is_some() { Kind::Contradiction } else { item.question.kind }
}

/// `exchange` is the item's latest. No quote counts here: code can check that one exists, but not
/// that it proves anything.
pub fn of(item: &Item, exchange: &Exchange) -> Reason {
    if exchange.by_chef && exchange.is_waiting() {
        return Reason::AskedBack;
    }
    if item.touched && !exchange.by_chef {
        return Reason::Outdated;
    }
    if let Some(inherited) = &exchange.inherited {
        return inherited_reason(inherited);
    }
    let [Some(a), Some(b)] = &exchange.picks else { return Reason::Waiting };
    let need = a.need.as_ref().or(b.need.as_ref());
    let [Some(first), Some(second)] = Seat::BOTH.map(|seat| exchange.picked(seat)) else {
        return need
            .filter(|_| !is_unanswered(exchange))
            .cloned()
            .map_or(Reason::Silent, Reason::OwnerOnly);
    };

    if exchange.options.is_none() {
        // Two answers from journal 1 that were never compared.
        Reason::Waiting
    } else if first.decision != second.decision {
        Reason::Differ
    } else if exchange.by_chef {
        Reason::SameAfterAskingBack
    } else if let Some(need) = need {
        Reason::OwnerOnly(need.clone())
    } else if precedents::opposed(item).is_some() {
        Reason::AgainstPrecedent
    } else if item.question.kind == Kind::Contradiction {
        Reason::Contradiction
    } else if precedents::settles(exchange, &first.decision, stakes(item)) {
        Reason::Remembered
    } else if stakes(item) == Stakes::High {
        Reason::HighStakes
    } else if item.is_follow_up {
        Reason::SameAfterFollowUp
    } else {
        Reason::Same
    }
}

pub fn is_unanswered(exchange: &Exchange) -> bool {
    let is_silent = |pick: &Pick| pick.answer.is_none() && pick.need.is_none();
    exchange.inherited.is_none() && exchange.picks.iter().flatten().any(is_silent)
}

fn inherited_reason(inherited: &Inherited) -> Reason {
    match inherited {
        Inherited::Agreed(_) => Reason::Same,
        Inherited::ByDefault(_) => Reason::SharedPart,
        Inherited::Conflict { why, .. } => Reason::JudgedDifferent(why.clone()),
        Inherited::Open { why } => Reason::JudgedOpen(why.clone()),
    }
}
