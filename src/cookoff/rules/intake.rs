//! Takes in questions: drops repeats, gives ids, and spends the cap by stakes.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::base::text::one_line;
use crate::cookoff::record::{Carried, Cookoff, Exam, Item, Posed, Scope, Slot};
use crate::cookoff::{Dimension, Id, Question, Ruling, Seat};
use crate::spec::{Line, Spec};

/// The most questions that one asker puts in one exam.
pub const CAP: usize = 10;

/// How many questions may be put to the other seat, and on what.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub questions: usize,
    pub only: Option<Dimension>,
}

/// `asked` are an asker's questions in its own order, each with the decision it follows up.
pub fn pose(
    cookoff: &Cookoff,
    seat: Seat,
    asked: Vec<(Question, Option<Id>)>,
    room: Room,
) -> Vec<Posed> {
    let Some(exam) = cookoff.exam() else { return Vec::new() };
    let mut ids = Ids::new(cookoff, Some(seat));
    let mut followed = HashSet::new();
    let mut posed = Vec::new();
    for (number, (question, follows)) in (1..).zip(asked) {
        let question = tidy(question, &cookoff.spec);
        let parent = follows.and_then(|id| cookoff.items.get(&id));
        let parent = parent.filter(|item| cookoff.is_new(item) && cookoff.stands(item));
        let slot = match parent {
            _ if question.text.is_empty() => None,
            Some(item) if !item.rulings.is_empty() => None,
            Some(item) if followed.insert(item.id) => {
                Some((Slot { id: item.id, turn: item.next_turn }, true))
            }
            _ if !in_scope(&question, exam) && !ids.knows(&question) => None,
            _ => ids.give(&question).map(|id| {
                (
                    Slot {
                        id,
                        turn: cookoff.items.get(&id).map_or(0, |earlier| earlier.next_turn),
                    },
                    false,
                )
            }),
        };
        posed.extend(slot.map(|(slot, follows_up)| Posed {
            slot,
            number,
            question,
            follows_up,
            put: false,
        }));
    }

    let fits = |posed: &&mut Posed| room.only.is_none_or(|only| only == posed.question.dimension);
    let mut by_stakes: Vec<_> = posed.iter_mut().filter(fits).collect();
    by_stakes.sort_by_key(|posed| Reverse(posed.question.stakes));
    by_stakes.into_iter().take(room.questions).for_each(|posed| posed.put = true);
    posed
}

/// Ids for the questions that code raises, without those that stand already.
pub fn raise(cookoff: &Cookoff, questions: Vec<Question>) -> Vec<(Id, Question)> {
    let mut ids = Ids::new(cookoff, None);
    questions.into_iter().filter_map(|question| Some((ids.give(&question)?, question))).collect()
}

/// `lines` without those that the spec does not have, and without repeats.
pub fn existing(mut lines: Vec<Line>, spec: &Spec) -> Vec<Line> {
    let mut seen = HashSet::new();
    lines.retain(|line| spec.has_line(*line) && seen.insert(*line));
    lines
}

fn tidy(question: Question, spec: &Spec) -> Question {
    Question { lines: existing(question.lines, spec), text: one_line(&question.text), ..question }
}

fn in_scope(question: &Question, exam: &Exam) -> bool {
    let lost_a_section =
        matches!(&exam.scope, Scope::Changes { removed, .. } if !removed.is_empty());
    lost_a_section
        || question.lines.is_empty()
        || question.lines.iter().any(|line| exam.scope.covers(*line))
}

/// A question that comes back in the same words gets its id back.
struct Ids<'a> {
    next: Id,
    taken: HashSet<String>,
    retired: HashMap<&'a str, Id>,
}

impl<'a> Ids<'a> {
    fn new(cookoff: &'a Cookoff, asker: Option<Seat>) -> Self {
        // The other asker's question may yet be withdrawn, so its twin is kept and merged later.
        let is_rivals =
            |item: &Item| cookoff.is_new(item) && asker.is_some() && item.asker != asker;
        let retired = cookoff.items.values().filter(|item| item.retired);
        Self {
            next: cookoff.next_id(),
            taken: cookoff
                .standing()
                .filter(|item| !is_rivals(item))
                .map(|item| item.question.text.clone())
                .collect(),
            retired: retired.map(|item| (item.question.text.as_str(), item.id)).collect(),
        }
    }

    fn knows(&self, question: &Question) -> bool {
        self.retired.contains_key(question.text.as_str())
    }

    /// `None` if the question stands already.
    fn give(&mut self, question: &Question) -> Option<Id> {
        self.taken.insert(question.text.clone()).then(|| {
            self.retired.remove(question.text.as_str()).unwrap_or_else(|| {
                let id = self.next;
                self.next.0 += 1;
                id
            })
        })
    }
}

/// The decisions of a grilled file under the ids that they have here.
pub fn adopt(cookoff: &Cookoff, mut carried: Vec<Carried>) -> Vec<Carried> {
    // The lowest id wins, as it does among twins.
    let known: HashMap<_, _> =
        cookoff.items.values().rev().map(|item| (&item.question.text, item.id)).collect();
    let mut next = cookoff.next_id();
    carried.sort_by_key(|decision| decision.id);
    for Carried { id, question, ruling, .. } in &mut carried {
        *question = tidy(question.clone(), &cookoff.spec);
        match ruling {
            Ruling::Chose { answer, .. } | Ruling::Defaulted { answer, .. } => {
                answer.decision = one_line(&answer.decision)
            }
            Ruling::Typed { text } => *text = one_line(text),
            Ruling::Dismissed | Ruling::Reopened => {}
        }
        let is_the_same =
            cookoff.items.get(id).is_some_and(|item| item.question.text == question.text);
        if !is_the_same {
            *id = known.get(&question.text).copied().unwrap_or_else(|| {
                let own = Some(*id)
                    .filter(|own| (next.0..next.0 + 100_000).contains(&own.0))
                    .unwrap_or(next);
                next = Id(own.0 + 1);
                own
            });
        }
    }
    carried
}
