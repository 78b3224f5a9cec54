//! From a cookoff to the entries of its record.

use super::entry::{Placed, QuestionEntry, RecordEntry, RulingEntry};
use crate::cookoff::record::{Cookoff, Dropped, Exam, ExamSummary, Item, Status, Ticketing};
use crate::cookoff::rules::{plan, rubric};
use crate::spec::Spec;
use crate::sys::text::mark;
use crate::workspace::settings::TrackerKind;

const MOST_DROPPED: usize = 200;

pub fn entries(cookoff: &Cookoff) -> Vec<RecordEntry> {
    let mut exams: Vec<&Exam> = Vec::new();
    for exam in cookoff.exam().into_iter().chain(cookoff.exams.iter().rev()) {
        if !exam.is_given_up && exams.iter().all(|kept| !kept.setup.matches(&exam.setup)) {
            exams.insert(0, exam);
        }
    }
    let mut entries: Vec<_> = exams.into_iter().map(|exam| of_exam(exam, &cookoff.spec)).collect();
    entries.extend(of_tickets(&cookoff.ticketing, &cookoff.spec));
    for item in cookoff.items.values() {
        of_item(item, cookoff, &mut entries);
    }
    entries.extend(dropped(cookoff).into_iter().map(RecordEntry::Dropped));
    for clash in &cookoff.clashes {
        let standing =
            clash.sides.each_ref().map(|side| cookoff.items.get(&side.id).filter(|it| !it.retired));
        if let [Some(first), Some(second)] = standing {
            entries.push(RecordEntry::Clash(
                clash.clone(),
                [first, second].map(|it| mark(&it.question.text)),
            ));
        }
    }
    entries
}

/// The latest ones. An older one can only come back as a card, from a branch that is as old.
fn dropped(cookoff: &Cookoff) -> Vec<Dropped> {
    let retired = cookoff.items.values().filter(|item| item.retired && item.rulings.is_empty());
    let mut all: Vec<_> = retired.map(Item::as_dropped).chain(cookoff.dropped.clone()).collect();
    all.retain(|gone| {
        cookoff
            .items
            .get(&gone.id)
            .is_none_or(|item| item.retired || item.as_dropped().mark != gone.mark)
    });
    all.sort();
    all.dedup();
    all.split_off(all.len().saturating_sub(MOST_DROPPED))
}

fn of_exam(exam: &Exam, spec: &Spec) -> RecordEntry {
    let summary = ExamSummary {
        setup: exam.setup.clone(),
        finished: exam.status == Status::Finished,
        began: exam.began,
        seconds: exam.active.duration_since(exam.started).as_secs(),
        models: exam.models.clone(),
        usage: exam.usage,
        scores: rubric::scores(exam),
        sections: exam.sections(),
        errata: exam.errata.clone(),
        proposal: exam.proposal.clone().filter(|_| plan::has_examined(exam, spec)),
    };
    RecordEntry::Exam(Placed::new(summary, spec, |summary, place| {
        for erratum in &mut summary.errata {
            erratum.line = place(erratum.line);
        }
        if let Some(proposal) = &mut summary.proposal {
            let last_line = spec.line_count();
            proposal.follow(&mut |first, last| [first, last].map(|end| place(end.min(last_line))));
        }
    }))
}

/// A split that any clone would come to by itself is left out, and so are this checkout's tasks.
fn of_tickets(ticketing: &Ticketing, spec: &Spec) -> Option<RecordEntry> {
    let mut shared = ticketing.clone();
    shared.exports.retain(|(tracker, _), _| *tracker != TrackerKind::Local);
    if shared.exports.is_empty() && shared.amendments.is_empty() {
        return None;
    }
    shared.fixed_for = if shared.fixed_for == spec.digest() { spec.mark() } else { String::new() };
    Some(RecordEntry::Tickets(Placed::new(shared, spec, |shared, place| {
        for lines in shared.fixed.iter_mut().flat_map(|split| split.ranges()).flatten() {
            *lines = place(*lines.start())..=place(*lines.end());
        }
    })))
}

fn of_item(item: &Item, cookoff: &Cookoff, entries: &mut Vec<RecordEntry>) {
    if !item.retired || !item.rulings.is_empty() {
        let mut bare = Item { exam: None, rulings: Vec::new(), undone: Vec::new(), ..item.clone() };
        // An agent that has yet to pick can read this file.
        for exchange in bare.exchanges.iter_mut().filter(|exchange| exchange.is_waiting()) {
            (exchange.options, exchange.picks) = (None, [None, None]);
            exchange.reply.clear();
        }
        let entry =
            QuestionEntry { item: bare, mode: cookoff.exam_of(item).map(|exam| exam.setup.mode) };
        entries.push(RecordEntry::Question(Placed::new(entry, &cookoff.spec, |entry, place| {
            entry.item.question.lines.iter_mut().for_each(|line| *line = place(*line));
            entry.item.follow_answers(&mut |line| Some(place(line)));
        })));
    }
    for ruled in &item.rulings {
        let entry =
            RulingEntry { id: item.id, question: item.question.clone(), ruled: ruled.clone() };
        entries.push(RecordEntry::Ruling(Placed::new(entry, &cookoff.spec, |entry, place| {
            entry.question.lines.iter_mut().for_each(|line| *line = place(*line));
            entry.ruled.follow(&mut |line| Some(place(line)));
        })));
    }
    entries.extend(item.undone.iter().map(|key| RecordEntry::Undone(item.id, key.clone())));
}
