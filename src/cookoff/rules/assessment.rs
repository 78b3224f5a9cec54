//! A cookoff as its readers see it: ranked decisions and the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::rubric::{self, Report};
use super::{Decision, Reason, Tag, clashes, twins};
use crate::cookoff::record::{Cookoff, Status};
use crate::cookoff::{Erratum, Id, Kind, Mode, Stakes};

#[derive(Debug, Clone, Default)]
pub struct Assessment {
    /// Open cards by rank, then what is pending, then what is closed.
    pub decisions: Arc<[Decision]>,
    /// Each question that is not shown, and the twin that stands for it.
    pub twins: BTreeMap<Id, Id>,
    pub errata: Vec<Erratum>,
    pub report: Report,
    pub finished: bool,
    pub offline: bool,
}

impl Assessment {
    /// `live` says whether a process is running the cookoff now.
    pub fn of(cookoff: &Cookoff, live: bool) -> Self {
        let Some(exam) = cookoff.exam() else { return Self::default() };
        let live = live && exam.status == Status::Running;
        let each = cookoff.standing().map(|item| {
            (item.id, Box::new(Decision::of(item, cookoff, live && cookoff.is_new(item))))
        });
        // Boxed while they are merged and ranked: a decision is large, and each key comes here.
        let mut by_id = each.collect();
        let twins = twins::merge(&mut by_id, cookoff);
        clashes::apply(&mut by_id, &twins, cookoff);
        let mut ranked: Vec<_> = by_id.into_values().collect();
        ranked.sort_by_key(|decision| {
            let gravity = decision.is_open().then(|| gravity(decision));
            (decision.is_closed(), Reverse(gravity), decision.id)
        });
        let decisions: Arc<[_]> = ranked.into_iter().map(|decision| *decision).collect();
        Self {
            report: rubric::report(&rubric::scores(exam), &decisions, cookoff.threshold),
            decisions,
            twins,
            errata: exam.errata.clone(),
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

    /// The open cards that keep the spec from being ready, whatever its score.
    pub fn holding_gate(&self) -> usize {
        self.open().iter().filter(|card| card.holds_gate()).count()
    }

    /// The closed decisions for which the spec still states an answer that no longer stands.
    pub fn withdrawn<'a>(&'a self, cookoff: &'a Cookoff) -> impl Iterator<Item = &'a Decision> {
        let is_withdrawn = |it: &&Decision| {
            it.is_closed() && !it.is_applied && cookoff.items[&it.id].applied.is_some()
        };
        self.decisions.iter().filter(is_withdrawn)
    }

    pub fn is_ready(&self) -> bool {
        self.finished && self.report.passes() && self.holding_gate() == 0
    }

    /// What the agents settled between them, the highest stakes first, with the Chef's changes.
    pub fn settled_by_agents(&self) -> Vec<&Decision> {
        let closed = self.decisions.iter().filter(|decision| decision.is_closed());
        let mut settled: Vec<_> = closed.filter(|decision| decision.is_agents_own).collect();
        settled.sort_by_key(|decision| Reverse(decision.question.stakes));
        settled
    }
}

fn gravity(card: &Decision) -> (Stakes, bool, bool) {
    let is_contradiction =
        card.question.kind == Kind::Contradiction || matches!(card.reason, Reason::Clash { .. });
    (card.question.stakes, is_contradiction, card.tag == Tag::Conflict)
}
