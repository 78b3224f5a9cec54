//! Takes in questions: drops repeats, gives ids and shuffles the options.

use std::collections::{HashMap, HashSet};

use crate::cookoff::record::{Carried, Cookoff, Item, Posed, Slot};
use crate::cookoff::{Id, Kind, Question, Ruling, Seat};
use crate::spec::{Line, Spec};
use crate::sys::text::{digest, one_line};

/// One more than an asker is asked for. A card has keys for these and for a twin's.
const MOST_OPTIONS: usize = 4;

/// `asked` are an asker's questions in its own order, each with its options. All but the repeats
/// are put to the other agent, however many they are and whatever lines they name.
pub fn pose(cookoff: &Cookoff, seat: Seat, asked: Vec<(Question, Vec<String>)>) -> Vec<Posed> {
    let mut ids = Ids::new(cookoff, Some(seat));
    let mut posed = Vec::new();
    for (number, (question, options)) in (1..).zip(asked) {
        let question = tidy(question, &cookoff.spec);
        if question.text.is_empty() {
            continue;
        }
        let Some(id) = ids.give(&question) else { continue };
        let turn = cookoff.items.get(&id).map_or(0, |earlier| earlier.next_turn);
        let options = Some(shuffled(&question.text, &options));
        posed.push(Posed { slot: Slot { id, turn }, number, question, options });
    }
    posed
}

/// In an order that depends on their words alone, since an asker tends to put its own pick first.
pub fn shuffled(question: &str, options: &[String]) -> Vec<String> {
    let options = options.iter().map(|option| one_line(option)).filter(|option| !option.is_empty());
    let mut options: Vec<_> = options.take(MOST_OPTIONS).collect();
    options.sort_by_cached_key(|option| digest(format!("{question}\n{option}")));
    options.dedup();
    options
}

/// Ids for the questions that code raises, without those that stand already.
pub fn raise(cookoff: &Cookoff, questions: Vec<Question>) -> Vec<(Id, Question)> {
    let mut ids = Ids::new(cookoff, None);
    questions.into_iter().filter_map(|question| Some((ids.give(&question)?, question))).collect()
}

/// `lines` without those that the spec does not have, and without repeats.
fn existing(mut lines: Vec<Line>, spec: &Spec) -> Vec<Line> {
    let mut seen = HashSet::new();
    lines.retain(|line| spec.has_line(*line) && seen.insert(*line));
    lines
}

fn tidy(question: Question, spec: &Spec) -> Question {
    Question { lines: existing(question.lines, spec), text: one_line(&question.text), ..question }
}

/// A question that comes back in the same words gets its id back.
struct Ids<'a> {
    next: Id,
    taken: HashSet<String>,
    /// Those of them from before this exam. The text may now contradict their answers.
    earlier: HashSet<&'a str>,
    retired: HashMap<&'a str, Id>,
}

impl<'a> Ids<'a> {
    fn new(cookoff: &'a Cookoff, asker: Option<Seat>) -> Self {
        // The other asker's question may yet be withdrawn, so its twin is kept and merged later.
        let is_rivals =
            |item: &Item| cookoff.is_new(item) && asker.is_some() && item.asker != asker;
        let earlier = cookoff.standing().filter(|item| !cookoff.is_new(item));
        let retired = cookoff.items.values().filter(|item| item.retired);
        Self {
            next: cookoff.next_id(),
            taken: cookoff
                .standing()
                .filter(|item| !is_rivals(item))
                .map(|item| item.question.text.clone())
                .collect(),
            earlier: earlier.map(|item| item.question.text.as_str()).collect(),
            retired: retired.map(|item| (item.question.text.as_str(), item.id)).collect(),
        }
    }

    /// `None` if the question stands already.
    fn give(&mut self, question: &Question) -> Option<Id> {
        let is_contradicted =
            question.kind == Kind::Contradiction && self.earlier.remove(question.text.as_str());
        (self.taken.insert(question.text.clone()) || is_contradicted).then(|| {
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
            Ruling::Typed { text, .. } => *text = one_line(text),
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
