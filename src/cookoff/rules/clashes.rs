//! Two answers that cannot both hold make a card, whoever gave them.

use std::collections::BTreeMap;

use super::{Decision, Reason, Tag};
use crate::cookoff::record::{Cookoff, Ruled};
use crate::cookoff::{Clash, Id, Side};

type Decisions = BTreeMap<Id, Box<Decision>>;

/// Opens each decision that clashes, and marks each option that would.
pub fn apply(decisions: &mut Decisions, twins: &BTreeMap<Id, Id>, cookoff: &Cookoff) {
    let shown = |side: &Side| Side { id: *twins.get(&side.id).unwrap_or(&side.id), ..side.clone() };
    let mut cards = Vec::new();
    let mut warnings = Vec::new();
    for Clash { sides, note } in &cookoff.clashes {
        let [first, second] = sides.each_ref().map(shown);
        for (own, other) in [(&first, &second), (&second, &first)] {
            let (Some(ours), Some(theirs)) = (decisions.get(&own.id), decisions.get(&other.id))
            else {
                continue;
            };
            if own.id == other.id || !holds(theirs, other) {
                continue;
            }
            if theirs.is_closed() {
                warnings.push((own.clone(), other.id));
            }
            if holds(ours, own) && gives_way(cookoff, (ours, own), (theirs, other)) {
                cards.push((own.id, Reason::Clash { with: other.clone(), note: note.clone() }));
            }
        }
    }

    for (id, reason) in cards {
        if let Some(card) = decisions.get_mut(&id) {
            card.reopen(reason);
        }
    }
    for (Side { id, decision }, with) in warnings {
        let choices = decisions.get_mut(&id).into_iter().flat_map(|card| &mut card.choices);
        for choice in
            choices.filter(|choice| decision.as_ref().is_some_and(|text| choice.says(text)))
        {
            if !choice.clashes_with.contains(&with) {
                choice.clashes_with.push(with);
            }
        }
    }
}

/// Whether `side` is what `decision` comes to as things stand.
fn holds(decision: &Decision, side: &Side) -> bool {
    let Some(text) = &side.decision else {
        return decision.reason != Reason::Dismissed && decision.tag != Tag::Pending;
    };
    let choice = decision.choices.iter().find(|choice| choice.says(text));
    match &decision.settled {
        Some(settled) => {
            settled.decision == *text || choice.is_some_and(|choice| decision.is_taken(choice))
        }
        None => decision.is_open() && choice.is_some_and(|choice| choice.picked_by.len() == 2),
    }
}

/// The agents' answer gives way to the Chef's, and the Chef's earlier answer to the later.
///
/// If the Chef keeps that one, the other becomes the card. Keeping both ends the matter.
fn gives_way(cookoff: &Cookoff, own: (&Decision, &Side), other: (&Decision, &Side)) -> bool {
    // The Chef's latest rulings on it, for as long as they give the same answer.
    let rulings = |decision: &Decision| -> Vec<&Ruled> {
        let all = cookoff.items[&decision.id].rulings.iter().rev();
        all.take_while(|ruled| {
            decision.ruling.as_ref().is_some_and(|last| ruled.ruling.is_same(last))
        })
        .collect()
    };
    let (ours, theirs) = (rulings(own.0), rulings(other.0));
    let was_kept = |all: &[&Ruled], against: &Side| {
        all.iter().any(|ruled| ruled.despite.as_ref() == Some(against))
    };
    match (ours.last(), theirs.last()) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(_), Some(_)) if own.1.decision.is_none() => false,
        (Some(first), Some(second)) => {
            !was_kept(&ours, other.1)
                && (was_kept(&theirs, own.1) || (first.at, own.0.id) < (second.at, other.0.id))
        }
    }
}
