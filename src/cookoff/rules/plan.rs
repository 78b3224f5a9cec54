//! What a run has to do, given what the journal already holds.

use std::collections::HashSet;

use super::{checks, intake, rubric};
use crate::cookoff::record::{Cookoff, Event, Exam, Item, Scope, Setup, Status};
use crate::cookoff::{Mode, Ruling};
use crate::spec::{Line, Moves, Spec};

/// From this length on, a spec is examined in parallel.
pub const PARALLEL_FROM: usize = 200;

/// The event for a new text of the spec, if it is new.
pub fn revision(cookoff: &Cookoff, saved: &str) -> Option<Event> {
    if *cookoff.saved == *saved {
        return None;
    }
    let moves = Moves::between(&cookoff.spec, &Spec::new(saved));
    let is_kept = |line: Line| {
        let block =
            cookoff.spec.outline().block_at(line).filter(|block| block.lines.contains(&line));
        moves.keeps(&block.map_or(line..=line, |block| block.lines.clone()))
    };
    let touched =
        cookoff.items.values().filter(|item| !item.retired && !concerned(item).all(is_kept));
    let touched = touched.map(|item| item.id).collect();
    Some(Event::Revised { saved: saved.to_owned(), moves, touched })
}

/// The event that starts or resumes the exam for `setup`. `None` if it is current and finished.
pub fn opening(cookoff: &Cookoff, setup: &Setup, fresh: bool) -> Option<Event> {
    let last = cookoff.exams.iter().enumerate().rfind(|(_, exam)| exam.setup.matches(setup));
    if let Some((index, exam)) = last
        && exam.spec.digest() == cookoff.spec.digest()
    {
        let finished = exam.status == Status::Finished;
        // The same command again resumes, also when that command says `--fresh`.
        if !fresh || (exam.scope == Scope::Fresh && !finished) {
            return (index != cookoff.current || !finished)
                .then_some(Event::Resumed { exam: index });
        }
    }

    let last = last.map(|(_, exam)| exam).filter(|_| setup.mode != Mode::Offline && !fresh);
    let scope = match last {
        Some(last) => changes(last, &cookoff.spec),
        None if fresh => Scope::Fresh,
        None => Scope::Whole,
    };
    let scores = match last {
        Some(last) if matches!(scope, Scope::Changes { .. }) => rubric::scores(last),
        _ => checks::scores(&checks::run(&cookoff.spec)),
    };
    let is_outdated = |item: &&Item| {
        let exam = &cookoff.exams[item.exam];
        let is_ours = item.adopted || exam.setup.matches(setup);
        let is_general = item.question.lines.is_empty() && !scope.is_empty();
        let is_affected =
            item.touched || is_general || concerned(item).any(|line| scope.covers(line));
        is_ours
            && !item.retired
            && item.rulings.is_empty()
            && (is_affected || exam.status != Status::Finished)
    };
    let retired = cookoff.items.values().filter(is_outdated).map(|item| item.id).collect();
    Some(Event::Began { setup: Box::new(setup.clone()), scope, retired, scores })
}

/// The event that ends the current exam, with the questions that code raises itself.
pub fn closing(cookoff: &Cookoff, exam: &Exam) -> Event {
    let questions = if exam.setup.mode == Mode::Offline {
        checks::run(&cookoff.spec)
    } else {
        let (asked, raised): (Vec<_>, Vec<_>) =
            cookoff.standing().partition(|item| item.asker.is_some());
        let mut cards =
            rubric::weak_cards(&rubric::scores(exam), !asked.is_empty(), cookoff.threshold);
        let is_weak_card = |item: &&&Item| cookoff.exams[item.exam].setup.mode != Mode::Offline;
        cards.retain(|card| {
            !raised
                .iter()
                .filter(is_weak_card)
                .any(|item| item.question.dimension == card.dimension)
        });
        cards
    };
    Event::Finished { raised: intake::raise(cookoff, questions) }
}

/// The sections of `spec` that `last` has not seen to the end.
fn changes(last: &Exam, spec: &Spec) -> Scope {
    let finished = last.status == Status::Finished;
    let (before, now) = (last.spec.sections(), spec.sections());
    let seen =
        before.iter().filter(|section| finished || !last.scope.covers(*section.lines.start()));
    let seen: HashSet<_> = seen.map(|section| &section.digest).collect();
    let changed: Vec<_> = now
        .iter()
        .filter(|section| !seen.contains(&section.digest))
        .map(|section| section.lines.clone())
        .collect();
    if changed.len() == now.len() {
        return Scope::Whole;
    }

    let titles: HashSet<_> = now.iter().map(|section| section.title).collect();
    let gone = before.iter().map(|section| section.title).filter(|title| !titles.contains(title));
    let mut removed: Vec<_> = gone.map(str::to_owned).collect();
    if let (false, Scope::Changes { removed: earlier, .. }) = (finished, &last.scope) {
        removed.extend_from_slice(earlier);
    }
    if changed.is_empty() && removed.is_empty() {
        // A section whose title others share can go without its title going.
        let kept: HashSet<_> = now.iter().map(|section| &section.digest).collect();
        let gone = before.iter().filter(|section| !kept.contains(&section.digest));
        removed.extend(gone.map(|section| section.title.to_owned()));
    }
    Scope::Changes { changed, removed }
}

/// The lines that a decision is about, and those that the Chef's choice overrules.
fn concerned(item: &Item) -> impl Iterator<Item = Line> {
    let overruled = match item.rulings.last().map(|ruled| &ruled.ruling) {
        Some(Ruling::Chose { answer, .. } | Ruling::Defaulted { answer, .. }) => {
            &answer.overrules[..]
        }
        _ => &[],
    };
    item.question.lines.iter().chain(overruled).copied()
}
