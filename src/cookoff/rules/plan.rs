//! What a run has to do, given what the journal already holds.

use std::collections::{HashMap, HashSet};

use super::{Assessment, Choice, Decision, checks, choices, outcome, questions, rubric};
use crate::cookoff::record::{Cookoff, Event, Exam, ExamText, Item, Scope, Setup, Status};
use crate::cookoff::{Answer, Basis, Kind, Mode, Question, Ruling, Stakes};
use crate::spec::{Line, Moves, SectionMark, Spec};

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
    let (mut touched, mut pasted) = (Vec::new(), Vec::new());
    let standing = cookoff.standing().filter(|_| old.mark() != new.mark());
    let assessment = std::cell::LazyCell::new(|| Assessment::of(cookoff, false));
    for item in standing {
        // A question about no line in particular is about the text as a whole.
        let is_touched = if item.question.lines.is_empty() {
            moves.rewrites(old)
        } else {
            !concerned(item).all(&mut is_kept)
        };
        if let Some(sentence) = pasted_sentence(item, &assessment, [old, &new], is_touched) {
            pasted.push((item.id, sentence));
        } else if is_touched {
            touched.push(item.id);
        }
    }
    Some(Event::Revised { saved: saved.to_owned(), moves, touched, pasted })
}

/// The item's settled sentence, if the edit has written that into the spec. Only where the item
/// is about, if it is so short that it may stand elsewhere by chance.
fn pasted_sentence(
    item: &Item,
    assessment: &Assessment,
    [old, new]: [&Spec; 2],
    is_touched: bool,
) -> Option<String> {
    let shown = assessment.twins.get(&item.id).unwrap_or(&item.id);
    let answer = assessment.get(*shown)?.settled.as_ref()?;
    // The words that it overrules are still there.
    if !is_touched && !answer.overrules.is_empty() {
        return None;
    }
    let sentence = &answer.decision;
    let words = Spec::new(sentence);
    let has_it = |spec: &Spec| spec.says(1..=spec.line_count(), &words);
    let is_telling = sentence.len() >= if is_touched { 8 } else { 24 };
    (is_telling && has_it(new) && !has_it(old)).then(|| sentence.clone())
}

/// The event that starts or resumes the exam for `setup`. `None` if it is current and finished.
///
/// `is_shared` says whether the grilled file is committed.
pub fn opening(
    cookoff: &Cookoff,
    setup: &Setup,
    fresh: bool,
    is_shared: impl FnOnce() -> bool,
) -> Option<Event> {
    let is_offline = |exam: &Exam| exam.setup.mode == Mode::Offline;
    let last = cookoff.exams.iter().enumerate().rfind(|(_, exam)| exam.setup.matches(setup));
    // A later exam has replaced cards and then stopped, and only a journal could bring those back.
    let is_cut_short = |exam: &Exam| !exam.is_finished() && matches!(exam.text, ExamText::Marks(_));
    let last = last.filter(|(index, _)| !cookoff.exams[index + 1..].iter().any(is_cut_short));
    if let Some((index, exam)) = last {
        let finished = exam.status == Status::Finished;
        let can_go_on = matches!(&exam.text, ExamText::Whole(text) if text.digest() == cookoff.spec.digest())
            && !exam.is_given_up
            && cookoff.exams[index + 1..].iter().all(is_offline);
        // The same command again resumes, also when that command says `--fresh`.
        let resumes = if finished {
            !fresh && has_examined(exam, &cookoff.spec)
        } else {
            can_go_on && (!fresh || exam.scope == Scope::Fresh)
        };
        if resumes {
            return (index != cookoff.current || !finished)
                .then_some(Event::Resumed { exam: index });
        }
    }

    let last = last.map(|(_, exam)| exam).filter(|_| setup.mode != Mode::Offline && !fresh);
    let scope = match last {
        Some(last) => changes(&last.sections(), &cookoff.spec),
        None if fresh => Scope::Fresh,
        None => Scope::Whole,
    };
    let scores = match last {
        Some(last) if matches!(scope, Scope::Changes { .. }) => rubric::scores(last),
        _ => checks::scores(&checks::run(&cookoff.spec)),
    };
    // What the edit left alone stays: to drop a card is to hope that an agent asks it again.
    let is_replaced = |item: &&Item| {
        let Some(exam) = cookoff.exam_of(item) else { return item.touched };
        let is_spent = fresh || item.touched || item.is_half_asked() || cookoff.is_weak_card(item);
        is_offline(exam) || (setup.mode != Mode::Offline && is_spent)
    };
    let unruled =
        cookoff.standing().filter(|item| item.rulings.is_empty() && item.applied.is_none());
    let retired = unruled.filter(is_replaced).map(|item| item.id).collect();
    let is_shared = !cookoff.exams.is_empty() && is_shared();
    Some(Event::Began {
        setup: Box::new(setup.clone()),
        scope,
        retired,
        scores: Box::new(scores),
        is_shared,
    })
}

/// The grave questions that were retired for an edit, and that the finished exam has not raised again.
pub fn closed_by_edit(cookoff: &Cookoff) -> impl Iterator<Item = &Item> {
    let is_done = |exam: &&Exam| exam.is_finished() && exam.setup.mode != Mode::Offline;
    let retired = cookoff.exam().filter(is_done).into_iter().flat_map(|exam| &exam.retired);
    let is_grave = |item: &Item| {
        outcome::stakes(item) == Stakes::High || outcome::kind(item) == Kind::Contradiction
    };
    let items = retired.filter_map(|id| cookoff.items.get(id));
    items.filter(move |item| item.retired && item.touched && is_grave(item))
}

/// Whether `exam` has seen all that `spec` says.
pub fn has_examined(exam: &Exam, spec: &Spec) -> bool {
    let is_its_own = matches!(&exam.text, ExamText::Whole(text) if text.digest() == spec.digest());
    (is_its_own && exam.status == Status::Finished) || changes(&exam.sections(), spec).is_empty()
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
            && item.applied.is_none()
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

/// How `spec` differs from the sections that an exam has seen.
pub fn changes(seen: &[SectionMark], spec: &Spec) -> Scope {
    let (marks, now) = (seen.iter().map(|seen| &seen.1).collect::<HashSet<_>>(), spec.sections());
    let changed = now.iter().filter(|section| !marks.contains(&section.mark));
    let changed: Vec<_> = changed.map(|section| section.lines.clone()).collect();
    if changed.len() == now.len() {
        return Scope::Whole;
    }
    let now = spec.section_marks();
    let (titles, marks): (HashSet<_>, HashSet<_>) = now.iter().map(|now| (&now.0, &now.1)).unzip();
    // A section whose title others share can go without its title going.
    let is_gone = |SectionMark(title, mark): &&SectionMark| {
        !marks.contains(mark) && (changed.is_empty() || !titles.contains(title))
    };
    let removed = seen.iter().filter(is_gone).map(|gone| gone.0.clone()).collect();
    Scope::Changes { changed, removed }
}

/// The lines that a decision is about, and those that its standing answers quote or overrule.
pub fn concerned(item: &Item) -> impl Iterator<Item = Line> {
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
        assert!(opening(&cookoff, setup, false, || false).is_none());
        let fresh = opening(&cookoff, setup, true, || false);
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
