//! The state that a journal's events add up to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::*;
use super::{Proposal, Ticketing};
use crate::agent::Usage;
use crate::base::Error;
use crate::cookoff::{Answer, Id, Mode, Question, Ruling, Scores, Seat, Verdict};
use crate::spec::Spec;

#[derive(Debug, Clone, Default)]
pub struct Cookoff {
    pub spec_path: PathBuf,
    pub grilled_path: PathBuf,
    pub threshold: f64,
    /// The spec as it was saved, and as it is read.
    pub saved: Arc<str>,
    pub spec: Arc<Spec>,
    pub exams: Vec<Exam>,
    pub current: usize,
    pub items: BTreeMap<Id, Item>,
    /// The digest of each grilled file as jeff last left it.
    pub written: BTreeMap<PathBuf, String>,
    pub enough: bool,
    pub ticketing: Ticketing,
}

/// One pass of one setup over one text.
#[derive(Debug, Clone)]
pub struct Exam {
    pub setup: Setup,
    pub scope: Scope,
    pub spec: Arc<Spec>,
    pub status: Status,
    pub retired: Vec<Id>,
    pub asked: BTreeMap<(Round, Seat), Vec<Posed>>,
    /// Finished calls, with their scores.
    pub calls: BTreeMap<Call, Option<Scores>>,
    pub first_scores: Scores,
    pub twins: [Vec<[Id; 2]>; 2],
    pub moot: [Vec<Id>; 2],
    pub proposal: Option<Proposal>,
    pub models: [Option<String>; 2],
    pub usage: Usage,
    /// When it would have begun had it never paused, and its latest sign of work.
    pub started: Timestamp,
    pub active: Timestamp,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Status {
    /// Or killed: only the run lock tells which.
    Running,
    Stopped(Stop),
    Finished,
}

/// Everything recorded about one decision.
#[derive(Debug, Clone)]
pub struct Item {
    pub id: Id,
    /// `None` if it came with a grilled file.
    pub exam: Option<usize>,
    /// `None` if code raised it.
    pub asker: Option<Seat>,
    pub question: Question,
    pub exchanges: Vec<Exchange>,
    pub next_turn: u32,
    pub clashes: Vec<(Id, String)>,
    /// Undo takes the last one off.
    pub rulings: Vec<Ruled>,
    /// The Chef has handled it, so it shows under any setup.
    pub adopted: bool,
    /// Its text was edited after it was asked.
    pub touched: bool,
    pub retired: bool,
}

#[derive(Debug, Clone)]
pub struct Ruled {
    pub ruling: Ruling,
    /// The text has changed since, so it waits to be confirmed.
    pub doubted: bool,
}

/// A question or follow-up, with each seat's answer and comparison.
#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub turn: u32,
    pub text: String,
    pub by_chef: bool,
    pub put: bool,
    /// Shared with each board that is worked out from them.
    pub answers: [Option<Arc<Answer>>; 2],
    pub verdicts: [Option<Verdict>; 2],
}

impl Cookoff {
    pub fn exam(&self) -> Option<&Exam> {
        self.exams.get(self.current)
    }

    /// The decisions that stand under the current setup.
    pub fn standing(&self) -> impl Iterator<Item = &Item> {
        self.items.values().filter(|item| self.stands(item))
    }

    pub fn stands(&self, item: &Item) -> bool {
        let setups = self.exam_of(item).zip(self.exam());
        !item.retired
            && (item.adopted || setups.is_some_and(|(its, now)| its.setup.matches(&now.setup)))
    }

    pub fn exam_of(&self, item: &Item) -> Option<&Exam> {
        self.exams.get(item.exam?)
    }

    /// Whether the current exam raised it.
    pub fn is_new(&self, item: &Item) -> bool {
        item.exam == Some(self.current)
    }

    /// Whether it stands for a whole dimension that the questions left weak.
    pub fn is_weak_card(&self, item: &Item) -> bool {
        item.asker.is_none()
            && self.exam_of(item).is_some_and(|exam| exam.setup.mode != Mode::Offline)
    }

    pub fn exchange(&self, slot: Slot) -> Option<&Exchange> {
        self.items.get(&slot.id)?.exchanges.iter().find(|exchange| exchange.turn == slot.turn)
    }

    pub fn next_id(&self) -> Id {
        Id(self.items.last_key_value().map_or(0, |(id, _)| id.0).saturating_add(1))
    }

    /// The Chef's follow-ups that have not been answered and compared yet.
    pub fn waiting_follow_ups(&self) -> impl Iterator<Item = Slot> {
        self.standing().flat_map(|item| {
            let waits =
                |exchange: &&Exchange| exchange.by_chef && exchange.verdicts.contains(&None);
            item.exchanges
                .iter()
                .filter(waits)
                .map(|exchange| Slot { id: item.id, turn: exchange.turn })
        })
    }
}

impl Exam {
    /// Whether an agent has yet to be called for this exam.
    pub fn needs_agents(&self) -> bool {
        self.status != Status::Finished
            && self.setup.mode != Mode::Offline
            && !self.scope.is_empty()
    }

    pub fn lacks_proposal(&self) -> bool {
        self.setup.mode != Mode::Offline && self.proposal.is_none()
    }

    /// The questions of one asker and round that go to the other seat.
    pub fn put(&self, round: Round, seat: Seat) -> impl Iterator<Item = &Posed> {
        self.asked.get(&(round, seat)).into_iter().flatten().filter(|posed| posed.put)
    }
}

impl Status {
    pub fn error(&self) -> Option<Error> {
        if let Self::Stopped(stop) = self { stop.error() } else { None }
    }
}
