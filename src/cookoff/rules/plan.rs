//! What a run has to do, given what the journal already holds.

use std::collections::{HashMap, HashSet};

use super::{Assessment, Choice, Decision, checks, choices, questions, rubric};
use crate::cookoff::record::{Cookoff, Event, Exam, Item, Scope, Setup, Status};
use crate::cookoff::{Answer, Basis, Mode, Question, Ruling};
use crate::spec::{Line, Moves, Spec};

/// From this length on, a spec is examined in parallel.
pub const PARALLEL_FROM: usize = 200;

/// The event for a new text of the spec, if it is new.
pub fn revision(cookoff: &Cookoff, saved: &str) -> Option<Event> {
    if *cookoff.saved == *saved {
        return None;
    }
    let (old, new) = (&cookoff.spec, Spec::new(saved));
    let moves = Moves::between(old, &new);
    let mut kept_blocks = HashMap::new();
    let mut is_kept = |line: Line| {
        let block = old.block_around(line);
        old.line(line).trim().is_empty()
            || *kept_blocks.entry(*block.start()).or_insert_with(|| moves.keeps(old, &new, block))
    };
    // A question about no line in particular is about the text as a whole.
    let is_rewritten = old.numbered().filter(|(line, _)| moves.follow(*line).is_some()).count() * 2
        < old.line_count();
    let touched = cookoff.items.values().filter(|item| {
        !item.retired
            && if item.question.lines.is_empty() {
                is_rewritten
            } else {
                !concerned(item).all(&mut is_kept)
            }
    });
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
    // What the edit left alone stays: to drop a card is to hope that an agent asks it again.
    let asks_all_again = last.is_none();
    let is_outdated = |item: &&Item| {
        let Some(exam) = cookoff.exam_of(item).filter(|exam| exam.setup.matches(setup)) else {
            return false;
        };
        let is_spent =
            item.touched || cookoff.is_weak_card(item) || exam.status != Status::Finished;
        !item.retired
            && item.rulings.is_empty()
            && !scope.is_empty()
            && (asks_all_again || is_spent)
    };
    let retired = cookoff.items.values().filter(is_outdated).map(|item| item.id).collect();
    Some(Event::Began { setup: Box::new(setup.clone()), scope, retired, scores: Box::new(scores) })
}

/// The event that ends the current exam.
pub fn closing(cookoff: &Cookoff, exam: &Exam) -> Event {
    let questions = if exam.setup.mode == Mode::Offline {
        checks::run(&cookoff.spec)
    } else {
        weak_cards(cookoff, exam)
    };
    // The agents' word that the text settles a question is as little proof as a quote.
    let assessment = Assessment::of(cookoff, false);
    let is_moot = |item: &&Item| {
        !cookoff.is_new(item)
            && item.rulings.is_empty()
            && !assessment.get(item.id).is_some_and(Decision::holds_gate)
            && exam.moot.iter().all(|moot| moot.contains(&item.id))
    };
    let retired = cookoff.standing().filter(is_moot).map(|item| item.id).collect();
    Event::Finished { raised: questions::raise(cookoff, questions), retired }
}

/// The Chef's word on a weak dimension holds until an exam finds that dimension worse.
fn weak_cards(cookoff: &Cookoff, exam: &Exam) -> Vec<Question> {
    let (earlier, asked): (Vec<_>, Vec<_>) =
        cookoff.standing().partition(|item| cookoff.is_weak_card(item));
    let scores = rubric::scores(exam);
    let mut cards = rubric::weak_cards(&scores, !asked.is_empty(), cookoff.threshold);
    cards.retain(|Question { dimension, .. }| {
        let same = earlier.iter().filter(|item| item.question.dimension == *dimension);
        same.filter_map(|item| cookoff.exam_of(item))
            .all(|then| rubric::scores(then)[*dimension].after < scores[*dimension].after)
    });
    cards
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

/// The lines that a decision is about, and those that its standing answers quote or overrule.
fn concerned(item: &Item) -> impl Iterator<Item = Line> {
    let answers: Vec<Answer> = match item.rulings.last().map(|ruled| &ruled.ruling) {
        Some(Ruling::Reopened) | None => {
            let choices = item.exchanges.last().map(choices::of).unwrap_or_default();
            let picked = choices.iter().filter(|choice| !choice.picked_by.is_empty());
            picked.map(Choice::to_answer).collect()
        }
        Some(ruling) => ruling.answer().into_iter().collect(),
    };
    let named = answers.into_iter().flat_map(|answer| {
        let quoted = if let Basis::Spec { line, .. } = answer.basis { Some(line) } else { None };
        answer.overrules.into_iter().map(|passage| passage.line).chain(quoted)
    });
    item.question.lines.iter().copied().chain(named)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cookoff::record::Replay;

    fn finished() -> Cookoff {
        let mut replay = Replay::default();
        for line in include_str!("../../../tests/fixtures/journals/v2.jsonl").lines() {
            replay.read(line.as_bytes()).unwrap();
        }
        replay.state
    }

    #[test]
    fn a_finished_exam_is_repeated_only_when_asked_to_be_fresh() {
        let cookoff = finished();
        let setup = &cookoff.exam().unwrap().setup;
        assert!(revision(&cookoff, &cookoff.saved).is_none());
        assert!(opening(&cookoff, setup, false).is_none());
        let fresh = opening(&cookoff, setup, true);
        assert!(matches!(fresh, Some(Event::Began { scope: Scope::Fresh, .. })));
    }

    #[test]
    fn a_new_section_touches_no_card_and_a_new_text_touches_all() {
        let cookoff = finished();
        let touched = |text: &str| match revision(&cookoff, text) {
            Some(Event::Revised { touched, .. }) => touched.len(),
            other => panic!("{other:?}"),
        };
        assert_eq!(touched(&format!("{}\n## More\n\nWords.\n", cookoff.saved)), 0);
        assert_eq!(touched("# Other\n"), cookoff.standing().count());
        assert!(cookoff.standing().count() > 0);
    }
}
