//! Takes in questions: drops repeats, gives ids and shuffles the options.

use std::collections::{HashMap, HashSet};

use crate::cookoff::record::{Cookoff, Item, Posed, Slot};
use crate::cookoff::{Id, Kind, Question, Seat};
use crate::spec::{Line, Spec};
use crate::sys::text::{checksum, digest, one_line};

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
    /// The ids in use, if another clone may be giving out ids too.
    shared: Option<HashSet<Id>>,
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
        let retired = cookoff.items.values().filter(|item| item.retired && item.rulings.is_empty());
        Self {
            next: cookoff.next_id(),
            shared: cookoff
                .exam()
                .filter(|exam| exam.is_shared)
                .map(|_| cookoff.items.keys().copied().collect()),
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
                if let Some(used) = &mut self.shared {
                    let id = shared_id(&question.text, |id| used.contains(&id));
                    used.insert(id);
                    return id;
                }
                let id = self.next;
                self.next.0 += 1;
                id
            })
        })
    }
}

/// An id that any clone would give this question, and most likely no other.
pub fn shared_id(text: &str, is_taken: impl Fn(Id) -> bool) -> Id {
    let first = 10_000 + checksum(text) % 90_000;
    (first..u32::MAX).map(Id).find(|id| !is_taken(*id)).unwrap_or(Id(first))
}
