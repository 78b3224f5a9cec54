//! A cookoff as its readers see it: ranked decisions and the report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::rubric::{self, Report};
use super::{Decision, Reason, Tag};
use crate::cookoff::record::{Cookoff, Status};
use crate::cookoff::{Id, Mode, Stakes};

#[derive(Debug, Clone, Default)]
pub struct Board {
    /// Open cards by rank, then what is pending, then what is closed.
    pub decisions: Arc<[Decision]>,
    /// Each question that is not shown, and the twin that stands for it.
    pub twins: BTreeMap<Id, Id>,
    pub report: Report,
    pub finished: bool,
    pub offline: bool,
}

impl Board {
    /// `live` says whether a process is running the cookoff now.
    pub fn of(cookoff: &Cookoff, live: bool) -> Self {
        let Some(exam) = cookoff.exam() else { return Self::default() };
        let live = live && exam.status == Status::Running;
        let each = cookoff.standing().map(|item| {
            (item.id, Box::new(Decision::of(item, cookoff, live && cookoff.is_new(item))))
        });
        // Boxed while they are merged and ranked: a decision is large, and each key comes here.
        let mut by_id = each.collect();
        let twins = merge_twins(&mut by_id, cookoff);
        let mut ranked: Vec<_> = by_id.into_values().collect();
        ranked.sort_by_key(|decision| {
            let rank = decision
                .is_open()
                .then_some((Reverse(decision.question.stakes), decision.tag != Tag::Conflict));
            (decision.is_closed(), rank.is_none(), rank, decision.id)
        });
        let decisions: Arc<[_]> = ranked.into_iter().map(|decision| *decision).collect();
        Self {
            report: rubric::report(&rubric::scores(exam), &decisions, cookoff.threshold),
            decisions,
            twins,
            finished: exam.status == Status::Finished,
            offline: exam.setup.mode == Mode::Offline,
        }
    }

    pub fn get(&self, id: Id) -> Option<&Decision> {
        self.decisions.iter().find(|decision| decision.id == id)
    }

    pub fn open(&self) -> &[Decision] {
        &self.decisions[..self.decisions.partition_point(Decision::is_open)]
    }

    pub fn open_high(&self) -> usize {
        self.open().partition_point(|card| card.question.stakes == Stakes::High)
    }

    pub fn is_ready(&self) -> bool {
        self.finished && self.report.passes() && self.open_high() == 0
    }
}

/// Shows a question that both streams raised once, as whichever of the two needs more attention.
///
/// It takes both comparers to call two questions twins: a wrong merge would hide one.
fn merge_twins(decisions: &mut BTreeMap<Id, Box<Decision>>, cookoff: &Cookoff) -> BTreeMap<Id, Id> {
    let mut merged = BTreeMap::new();
    let pairs = cookoff.exams.iter().flat_map(|exam| {
        let [first, second] = exam.twins.each_ref().map(BTreeSet::from_iter);
        first.intersection(&second).map(|pair| **pair).collect::<Vec<_>>()
    });
    let mut first_asked = HashMap::new();
    let word_for_word = cookoff.standing().filter_map(|item| {
        let first = *first_asked.entry(&item.question.text).or_insert(item.id);
        (first != item.id).then_some([first, item.id])
    });
    for pair in word_for_word.chain(pairs) {
        let [Some(left), Some(right)] = pair.map(|id| decisions.get(&id)) else { continue };
        let [left_item, right_item] = pair.map(|id| &cookoff.items[&id]);

        let both_ruled = !left_item.rulings.is_empty() && !right_item.rulings.is_empty();
        let clash = left_item.clashes.iter().any(|(with, _)| *with == right.id);
        if both_ruled || clash {
            continue;
        }
        let claim = |twin: &Decision| {
            let by_chef =
                !cookoff.items[&twin.id].rulings.is_empty() || twin.reason == Reason::AskedBack;
            (
                by_chef,
                twin.is_open(),
                twin.tag == Tag::Conflict,
                twin.question.stakes,
                Reverse(twin.id),
            )
        };
        let (kept, hidden) =
            if claim(left) > claim(right) { (left.id, right.id) } else { (right.id, left.id) };
        if let (Some(hidden), Some(kept)) = (decisions.remove(&hidden), decisions.get_mut(&kept)) {
            merged.insert(hidden.id, kept.id);
            kept.only = kept.only.filter(|only| hidden.only == Some(*only));
            kept.question.stakes = kept.question.stakes.max(hidden.question.stakes);
        }
    }
    merged
}
