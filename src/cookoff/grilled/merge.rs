//! Makes one of the versions that a merge leaves of an exam, a question or the tickets.

use std::collections::HashSet;

use crate::cookoff::record::{ExamSummary, Exchange, Item, Ticketing};
use crate::cookoff::rules::plan;
use crate::spec::Spec;

/// The later one. If neither has seen the spec as it is now, no agent has read the edits of the
/// two sides together, so those of both count as unseen.
pub fn exams(first: ExamSummary, second: ExamSummary, spec: &Spec) -> ExamSummary {
    let (earlier, mut later) =
        if first.began > second.began { (second, first) } else { (first, second) };
    let has_seen = |exam: &ExamSummary| plan::changes(&exam.sections, spec).is_empty();
    match (has_seen(&later), has_seen(&earlier)) {
        (true, _) => {}
        (false, true) => later.sections = earlier.sections,
        (false, false) => {
            let theirs: HashSet<_> = earlier.sections.into_iter().collect();
            let mut edited: HashSet<_> = spec.section_marks().into_iter().collect();
            edited.retain(|section| !theirs.contains(section));
            later.sections.retain(|section| !edited.contains(section));
        }
    }
    for erratum in earlier.errata {
        if !later.errata.contains(&erratum) {
            later.errata.push(erratum);
        }
    }
    later.errata.sort_by_key(|erratum| erratum.line);
    later.proposal = later.proposal.or(earlier.proposal);
    later
}

/// The one that fits the text and was asked last, with the Chef's follow-ups from both.
pub fn items(first: Item, second: Item) -> Item {
    let claim = |item: &Item| {
        let answered = item.exchanges.iter().filter(|exchange| !exchange.is_waiting()).count();
        (!item.touched, item.asked, answered)
    };
    let (other, mut kept) =
        if claim(&first) > claim(&second) { (second, first) } else { (first, second) };
    for exchange in other.exchanges.into_iter().filter(|exchange| exchange.by_chef) {
        if kept.exchanges.iter().all(|own| own.text != exchange.text) {
            kept.follow_up(Exchange { turn: kept.next_turn, ..exchange });
        }
    }
    // One side may have seen its words edited already. The text will show whether they are there.
    kept.applied = kept.applied.filter(|_| other.applied.is_some());
    kept.past.add(other.past);
    kept
}

/// `kept`, with what `other` says of the tickets that are the same in both.
pub fn tickets(mut kept: Ticketing, other: Ticketing) -> Ticketing {
    let titles = |ticketing: &Ticketing| -> HashSet<_> {
        let parts = ticketing.fixed.iter().flat_map(|split| &split.parts);
        parts.map(|part| (part.id, part.title.clone())).collect()
    };
    let same: HashSet<_> = titles(&kept).intersection(&titles(&other)).map(|(id, _)| *id).collect();
    for (id, amendment) in other.amendments.into_iter().filter(|(id, _)| same.contains(id)) {
        kept.amendments.entry(id).or_insert(amendment);
    }
    for (place, export) in other.exports.into_iter().filter(|((_, id), _)| same.contains(id)) {
        kept.exports.entry(place).or_insert(export);
    }
    kept.key = kept.key.or(other.key);
    kept.last_id = kept.last_id.max(other.last_id);
    kept
}
