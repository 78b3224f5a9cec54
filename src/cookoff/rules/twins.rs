//! Shows a question that both agents raised once, with the options of both.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Decision, Reason, Tag, choices};
use crate::cookoff::record::{Cookoff, Item};
use crate::cookoff::{Clash, Id, Kind, Mode, Seat};

/// What the pickers say of two questions.
#[derive(Default)]
struct Pairing<'a> {
    named_by: BTreeSet<Seat>,
    same: Vec<&'a [String; 2]>,
    /// From journal 1, which does not say which answers match.
    is_inherited: bool,
}

/// Returns each question that is no longer shown, and the twin that stands for it.
pub fn merge(decisions: &mut BTreeMap<Id, Box<Decision>>, cookoff: &Cookoff) -> BTreeMap<Id, Id> {
    let mut merged = BTreeMap::new();
    for (pair, pairing) in pairings(cookoff) {
        let [Some(left), Some(right)] = pair.map(|id| decisions.get(&id)) else { continue };
        let is_touched = |twin: &Decision| cookoff.items[&twin.id].is_taken_up();
        let is_between = |clash: &Clash| clash.sides.iter().all(|side| pair.contains(&side.id));
        let stays_apart = pairing.is_inherited && cookoff.clashes.iter().any(is_between);
        if stays_apart || (is_touched(left) && is_touched(right)) {
            continue;
        }
        let claim = |twin: &Decision| {
            let attention = (twin.is_open(), twin.tag == Tag::Conflict, twin.question.stakes);
            (is_touched(twin), attention, Reverse(twin.id))
        };
        let (kept, hidden) = if claim(left) > claim(right) { (left, right) } else { (right, left) };
        if let Some(both) = combined(kept, hidden, &pairing) {
            let hidden = hidden.id;
            merged.insert(hidden, both.id);
            decisions.remove(&hidden);
            decisions.insert(both.id, Box::new(both));
        }
    }
    merged
}

/// In parallel mode it takes both pickers to call two questions twins, since a wrong merge would
/// hide one. In relay only one of them has seen both.
fn pairings(cookoff: &Cookoff) -> BTreeMap<[Id; 2], Pairing<'_>> {
    let mut pairings: BTreeMap<_, Pairing<'_>> = BTreeMap::new();
    let mut first_asked = HashMap::new();
    for item in cookoff.standing() {
        let first = *first_asked.entry((item.asked, &item.question.text)).or_insert(item.id);
        if first != item.id {
            pairings.entry([first, item.id]).or_default().named_by.extend(Seat::BOTH);
        }
        let Some(exchange) = item.exchanges.first() else { continue };
        for seat in Seat::BOTH {
            let twin = exchange.picks[seat].as_ref().and_then(|pick| pick.twin.as_ref());
            let Some(twin) = twin.filter(|twin| twin.id != item.id) else { continue };
            let pairing = pairings.entry([item.id.min(twin.id), item.id.max(twin.id)]).or_default();
            pairing.named_by.insert(seat);
            pairing.same.extend(&twin.same);
            pairing.is_inherited = exchange.options.is_none();
        }
    }
    let is_relay =
        |item: &Item| cookoff.exam_of(item).is_some_and(|exam| exam.setup.mode == Mode::Relay);
    pairings.retain(|[_, later], pairing| {
        pairing.named_by.len() == 2 || cookoff.items.get(later).is_some_and(is_relay)
    });
    pairings
}

/// `kept` with all that `hidden` offers. `None` if the two say different things that both hold.
fn combined(kept: &Decision, hidden: &Decision, pairing: &Pairing<'_>) -> Option<Decision> {
    let mut both = kept.clone();
    both.only = kept.only.filter(|only| hidden.only == Some(*only));
    both.question.stakes = kept.question.stakes.max(hidden.question.stakes);
    if pairing.is_inherited {
        return Some(both);
    }

    for option in &hidden.choices {
        let wording = &option.answer.decision;
        let pairs = pairing.same.iter().filter(|pair| pair.contains(wording));
        let equals: Vec<_> = pairs.flat_map(|pair| pair.iter()).collect();
        let is_listed = both.choices.iter().any(|choice| choice.answer.decision == *wording);
        let equal = both.choices[..kept.choices.len()]
            .iter_mut()
            .find(|choice| equals.iter().any(|other| choice.says(other)));
        match equal {
            Some(choice) => {
                if is_listed {
                    choice.other_wordings.push(wording.clone());
                } else {
                    choice.also_worded(wording);
                }
                if let Some(settled) = both.settled.as_mut().filter(|_| kept.ruling.is_none())
                    && choice.says(&settled.decision)
                {
                    settled.decision.clone_from(&choice.answer.decision);
                }
                let rulings = option.quotes.iter().filter(|quote| quote.is_ruling());
                rulings.for_each(|ruling| choice.cite(ruling.clone()));
            }
            // Asking back has brought new options, and the twin's are from before that.
            None if kept.follow_up.is_some() => {}
            None => _ = choices::add(&mut both.choices, &option.answer)?,
        }
    }
    if let (Some(ours), Some(theirs)) = (both.agreed(), hidden.agreed())
        && !ours.says(&theirs.answer.decision)
    {
        let shared = &both.choices[..kept.choices.len()];
        let excludes = !ours.other_wordings.is_empty()
            || shared.iter().any(|choice| choice.says(&theirs.answer.decision));
        let is_taken_up = kept.ruling.is_some() || kept.follow_up.is_some();
        if !excludes && hidden.is_closed() {
            return None;
        } else if excludes && !is_taken_up {
            both.reopen(Reason::TwinsDiffer);
        }
    }

    if hidden.question.kind == Kind::Contradiction {
        both.question.kind = Kind::Contradiction;
    }
    both.against = both.against.take().or(hidden.against.clone());
    let more_lines =
        hidden.question.lines.iter().filter(|line| !kept.question.lines.contains(line));
    both.question.lines.extend(more_lines);
    if hidden.question.text != kept.question.text {
        both.also_asked.push(hidden.question.text.clone());
    }
    for seat in Seat::BOTH {
        both.needs[seat] = both.needs[seat].take().or(hidden.needs[seat].clone());
    }
    Some(both)
}
