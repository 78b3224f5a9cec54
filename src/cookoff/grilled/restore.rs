//! From the entries of a record to a cookoff on the spec as it is now.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::entry::{Placed, QuestionEntry, RecordEntry, RulingEntry};
use super::{GrilledFile, merge};
use crate::cookoff::record::{Cookoff, Dropped, ExamSummary, Item, Restored, Ticketing};
use crate::cookoff::rules::{plan, questions};
use crate::cookoff::{Clash, Id, Mode, Question};
use crate::spec::{Line, Moves, Spec, insert};
use crate::sys::text::mark;
use crate::workspace::settings::TrackerKind;

/// Two clones may have given one id to different questions, so the words count too.
type Name = (Id, String);

/// `local` is what this checkout knew before, of which only what no file holds is kept.
pub fn restore(file: &GrilledFile, saved: &str, spec: &Spec, local: &Cookoff) -> Restored {
    let shown = || {
        let shown = Spec::new(&insert::strip(file.sides.first().map_or("", |side| side)));
        let moves = Moves::between(&shown, spec);
        (shown, moves)
    };
    let finder = Finder { spec, shown: LazyCell::new(Box::new(shown)) };
    let mut record = Gathered::default();
    for entry in file.entries.iter().cloned() {
        record.take(entry, &finder);
    }
    let exams = in_order(std::mem::take(&mut record.exams), spec);
    let ticketing = with_local(record.ticketing.take(), local, spec);
    record.attach_rulings();
    record.settle_standing(&exams, spec);
    let ids = unique_ids(&record.items);
    let clashes = renumbered_clashes(record.clashes, &ids);
    let items = renumbered_items(record.items, &ids, record.undone);
    Restored {
        saved: saved.to_owned(),
        exams,
        items,
        clashes,
        ticketing,
        last_id: local.next_id().0 - 1,
        dropped: record.dropped,
        unwritten_since: None,
        chosen_agents: local.chosen_agents.clone(),
    }
}

/// The file's own copy of the spec, and where its lines are in the spec.
type Shown = (Spec, Moves);

/// Finds anchors in the spec, or else near to where the file's own copy of it has them.
struct Finder<'a> {
    spec: &'a Spec,
    shown: LazyCell<Shown, Box<dyn FnOnce() -> Shown + 'a>>,
}

impl Finder<'_> {
    fn exact(&self, places: &[String], index: Line) -> Option<Line> {
        self.spec.line_of(places.get(index.checked_sub(1)?)?)
    }

    fn as_shown(&self, places: &[String], index: Line) -> Option<Line> {
        self.shown.0.line_of(places.get(index.checked_sub(1)?)?)
    }

    fn move_question(&self, question: &mut Question, places: &[String]) {
        let near = |index: Line| {
            let moved = || {
                let (shown, moves) = &*self.shown;
                Some(moves.likeliest(shown, self.spec, self.as_shown(places, index)?))
            };
            self.exact(places, index).or_else(moved).unwrap_or(1).min(self.spec.line_count())
        };
        question.lines = question.lines.iter().copied().map(near).collect();
        question.lines.dedup();
    }

    /// Gives `item` the lines of the spec, and notes whether what it is about has been edited.
    fn place(&self, item: &mut Item, places: &[String], is_same_text: bool) -> bool {
        let is_touched = if item.question.lines.is_empty() {
            !is_same_text && self.shown.1.rewrites(&self.shown.0)
        } else {
            plan::concerned(item).any(|index| self.exact(places, index).is_none())
        };
        if is_touched {
            let anchor =
                |index: Line| places.get(index.wrapping_sub(1)).cloned().unwrap_or_default();
            item.leave(&anchor, self.spec, false);
        }
        self.move_question(&mut item.question, places);
        item.follow_answers(&mut |index| self.exact(places, index));
        is_touched
    }
}

#[derive(Default)]
struct Gathered {
    exams: Vec<ExamSummary>,
    items: BTreeMap<Name, Item>,
    modes: HashMap<Name, Option<Mode>>,
    /// Each as an item that has only this ruling.
    rulings: BTreeMap<String, Item>,
    undone: BTreeMap<String, Id>,
    dropped: Vec<Dropped>,
    clashes: Vec<(Clash, [String; 2])>,
    ticketing: Option<Ticketing>,
    is_same_text: bool,
}

impl Gathered {
    fn take(&mut self, entry: RecordEntry, finder: &Finder<'_>) {
        match entry {
            RecordEntry::Exam(placed) => self.take_exam(*placed, finder),
            RecordEntry::Question(placed) => {
                let Placed { is: QuestionEntry { mut item, mode }, places } = *placed;
                item.touched |= finder.place(&mut item, &places, self.is_same_text);
                let name = name_of(&item);
                self.modes.insert(name.clone(), mode);
                if let Some(other) = self.items.remove(&name) {
                    item = merge::items(other, item);
                }
                self.items.insert(name, item);
            }
            RecordEntry::Ruling(placed) => {
                let Placed { is: RulingEntry { id, question, ruled }, places } = *placed;
                let key = ruled.key.clone();
                let mut item = Item { rulings: vec![ruled], ..Item::new(id, question) };
                item.touched = finder.place(&mut item, &places, self.is_same_text);
                // One side may have followed it into new words, or had an agent read it.
                let claim = |item: &Item| {
                    (!item.touched, item.rulings[0].doubted, item.rulings[0].ruling.is_reviewed())
                };
                if self.rulings.get(&key).is_none_or(|other| claim(other) < claim(&item)) {
                    self.rulings.insert(key, item);
                }
            }
            RecordEntry::Dropped(dropped) => self.dropped.push(dropped),
            RecordEntry::Undone(id, key) => drop(self.undone.insert(key, id)),
            RecordEntry::Clash(clash, marks) => {
                let clash = (clash, marks);
                if !self.clashes.contains(&clash) {
                    self.clashes.push(clash);
                }
            }
            RecordEntry::Tickets(placed) => {
                let later = place_tickets(*placed, finder);
                self.ticketing = Some(match self.ticketing.take() {
                    Some(earlier) if earlier.exports.len() > later.exports.len() => {
                        merge::tickets(earlier, later)
                    }
                    Some(earlier) => merge::tickets(later, earlier),
                    None => later,
                });
            }
        }
    }

    fn take_exam(
        &mut self,
        Placed { is: mut exam, places }: Placed<ExamSummary>,
        finder: &Finder<'_>,
    ) {
        let is_same_text = has_seen(&exam, finder.spec);
        self.is_same_text |= is_same_text;
        exam.errata
            .retain_mut(|it| finder.exact(&places, it.line).map(|line| it.line = line).is_some());
        exam.proposal = exam.proposal.filter(|_| is_same_text);
        if let Some(proposal) = &mut exam.proposal {
            proposal.follow(&mut |first, last| {
                [first, last].map(|end| finder.exact(&places, end).unwrap_or(1))
            });
        }
        if let Some(place) = self.exams.iter().position(|other| other.setup.matches(&exam.setup)) {
            exam = merge::exams(self.exams.remove(place), exam, finder.spec);
        }
        self.exams.push(exam);
    }

    fn attach_rulings(&mut self) {
        for (key, mut holder) in std::mem::take(&mut self.rulings) {
            if !self.undone.contains_key(&key) {
                holder.rulings[0].doubted |= holder.touched;
                let rulings = std::mem::take(&mut holder.rulings);
                let past = std::mem::take(&mut holder.past);
                let item = self.items.entry(name_of(&holder)).or_insert(holder);
                item.rulings.extend(rulings);
                item.past.add(past);
            }
        }
    }

    /// Only an entry that says so retires a question. One whose text is gone stays, as a card.
    fn settle_standing(&mut self, exams: &[ExamSummary], spec: &Spec) {
        self.dropped.sort();
        let dropped: HashMap<Name, _> =
            self.dropped.iter().map(|it| ((it.id, it.mark.clone()), it.asked)).collect();
        for (name, item) in &mut self.items {
            item.rulings.sort_by_key(|ruled| (ruled.replaces.len(), ruled.at));
            let mode = self.modes.get(name).copied().flatten();
            item.exam = exams.iter().rposition(|exam| Some(exam.setup.mode) == mode);
            let was_dropped =
                item.retired || dropped.get(name).is_some_and(|asked| *asked >= item.asked);
            item.retired = was_dropped && item.rulings.is_empty();
            item.arrive(spec);
        }
    }
}

fn renumbered_clashes(clashes: Vec<(Clash, [String; 2])>, ids: &HashMap<Name, Id>) -> Vec<Clash> {
    let renumbered = |(mut clash, marks): (Clash, [String; 2])| {
        for (side, mark) in clash.sides.iter_mut().zip(marks) {
            side.id = *ids.get(&(side.id, mark))?;
        }
        Some(clash)
    };
    clashes.into_iter().filter_map(renumbered).collect()
}

fn renumbered_items(
    named: BTreeMap<Name, Item>,
    ids: &HashMap<Name, Id>,
    undone: BTreeMap<String, Id>,
) -> Vec<Item> {
    // A twin is named by its id alone, which for these may mean either question.
    let contested: HashSet<_> =
        ids.iter().filter(|((old, _), new)| old != *new).map(|((old, _), _)| *old).collect();
    let mut items = BTreeMap::new();
    for (name, mut item) in named {
        for pick in item.exchanges.iter_mut().flat_map(|exchange| &mut exchange.picks).flatten() {
            pick.twin.take_if(|twin| contested.contains(&twin.id) || contested.contains(&name.0));
        }
        item.id = ids[&name];
        if let Some(other) = items.remove(&item.id) {
            item = with_rulings_of(item, other);
        }
        items.insert(item.id, item);
    }
    // An undo must be kept even if its question is not, and any item can carry it.
    for (key, id) in undone {
        let holder =
            if items.contains_key(&id) { items.get_mut(&id) } else { items.values_mut().next() };
        if let Some(item) = holder {
            item.undone.push(key);
        }
    }
    items.into_values().collect()
}

/// One question that a clone has renumbered, and that another still has under its first id.
fn with_rulings_of(mut item: Item, mut other: Item) -> Item {
    let mut rulings = std::mem::take(&mut item.rulings);
    rulings.append(&mut other.rulings);
    rulings.sort_by_key(|ruled| (ruled.replaces.len(), ruled.at));
    Item { rulings, ..merge::items(other, item) }
}

fn name_of(item: &Item) -> Name {
    (item.id, mark(&item.question.text))
}

/// Of the questions that share an id, the first to be asked keeps it.
fn unique_ids(items: &BTreeMap<Name, Item>) -> HashMap<Name, Id> {
    let mut owners: HashMap<Id, &Name> = HashMap::new();
    let mut by_age: Vec<_> = items.iter().collect();
    by_age.sort_by_key(|(_, item)| (item.retired, item.asked));
    for (name, _) in &by_age {
        owners.entry(name.0).or_insert(name);
    }
    let mut ids = HashMap::new();
    for (name, item) in by_age {
        let mut id = name.0;
        if owners[&id] != name {
            id = questions::shared_id(&item.question.text, |id| {
                owners.get(&id).is_some_and(|owner| owner.1 != name.1)
            });
            owners.insert(id, name);
        }
        ids.insert(name.clone(), id);
    }
    ids
}

fn has_seen(exam: &ExamSummary, spec: &Spec) -> bool {
    exam.finished && plan::changes(&exam.sections, spec).is_empty()
}

/// The last one is current, unless a merge has brought one by models that has seen this text.
fn in_order(mut exams: Vec<ExamSummary>, spec: &Spec) -> Vec<ExamSummary> {
    let is_sound = |exam: &ExamSummary| exam.setup.mode != Mode::Offline && has_seen(exam, spec);
    if let [_, .., last] = &exams[..]
        && last.finished
        && let Some(place) = exams.iter().rposition(is_sound)
    {
        exams[place..].rotate_left(1);
    }
    exams
}

fn place_tickets(
    Placed { is: mut ticketing, places }: Placed<Ticketing>,
    finder: &Finder<'_>,
) -> Ticketing {
    let is_same_text = ticketing.fixed_for == finder.spec.mark();
    let find = |index| {
        if is_same_text { finder.exact(&places, index) } else { finder.as_shown(&places, index) }
    };
    for ranges in ticketing.fixed.iter_mut().flat_map(|split| split.ranges()) {
        *ranges = ranges
            .iter()
            .filter_map(|lines| Some(find(*lines.start())?..=find(*lines.end())?))
            .collect();
    }
    if is_same_text {
        finder.spec.digest().clone_into(&mut ticketing.fixed_for);
    } else {
        ticketing.follow(&finder.shown.0, &finder.shown.1);
    }
    ticketing
}

/// Tasks in this checkout's ledger are known by the ids of the split that they came from.
fn with_local(shared: Option<Ticketing>, local: &Cookoff, spec: &Spec) -> Ticketing {
    let mut own = local.ticketing.clone();
    own.exports.retain(|(tracker, _), _| *tracker == TrackerKind::Local);
    if own.exports.is_empty() {
        return shared.unwrap_or_default();
    }
    own.amendments.clear();
    if local.spec.digest() != spec.digest() {
        own.follow(&local.spec, &Moves::between(&local.spec, spec));
    }
    merge::tickets(own, shared.unwrap_or_default())
}
