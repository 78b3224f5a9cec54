//! The state that a journal's events add up to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::*;
use super::{Proposal, Ticketing};
use crate::agent::Usage;
use crate::cookoff::{
    Answer, Clash, Erratum, Id, Mode, Pick, Question, Ruling, Scores, Seat, Side,
};
use crate::spec::Spec;
use crate::sys::Error;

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
    pub clashes: Vec<Clash>,
    /// How many rulings have been made, undone ones too.
    pub rulings_made: usize,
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
    /// Its own, and those of earlier exams that the edits since have left alone.
    pub errata: Vec<Erratum>,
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
    /// It was asked in a later round of a relay, on what the first answers opened.
    pub is_follow_up: bool,
    pub question: Question,
    pub exchanges: Vec<Exchange>,
    pub next_turn: u32,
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
    /// Its place among all the Chef's rulings.
    pub order: usize,
    /// The clash that the Chef saw and ruled in spite of.
    pub despite: Option<Side>,
}

/// A question or the Chef's follow-up to it, with its options and each seat's pick.
#[derive(Debug, Clone)]
pub struct Exchange {
    pub turn: u32,
    pub text: String,
    pub by_chef: bool,
    /// The order of the ruling that the Chef put in doubt by asking back.
    pub doubts: Option<usize>,
    /// The seat that offers the options. The other picks blind.
    pub offered_by: Seat,
    /// `None` until they are offered. Shared with each assessment that is worked out from them.
    pub options: Option<Vec<Arc<Answer>>>,
    pub reply: String,
    pub picks: [Option<Pick>; 2],
    pub inherited: Option<Inherited>,
}

/// An outcome from journal 1, where a model compared two answers in free words.
#[derive(Debug, Clone)]
pub enum Inherited {
    Agreed(Answer),
    ByDefault(Answer),
    Conflict { why: String, easier_to_reverse: Option<Seat> },
    Open { why: String },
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

    /// The questions of this exam on which `seat` has yet to pick blind.
    pub fn awaiting_pick(&self, seat: Seat) -> Vec<Slot> {
        self.slots(|item, exchange| {
            self.is_new(item) && !exchange.by_chef && exchange.awaits_pick(seat)
        })
    }

    /// The questions that a run of journal 1 left undecided when it stopped.
    pub fn awaiting_options(&self) -> Vec<Slot> {
        self.slots(|item, exchange| {
            self.is_new(item)
                && item.is_latest(exchange)
                && !exchange.by_chef
                && exchange.awaits_options()
        })
    }

    /// The Chef's follow-ups that the agents have yet to answer: the latest on each card.
    pub fn waiting_follow_ups(&self) -> Vec<Slot> {
        self.slots(|item, exchange| {
            exchange.by_chef
                && item.is_latest(exchange)
                && (exchange.awaits_options() || exchange.awaits_pick(Seat::B))
        })
    }

    /// The Chef's typed answers that no agent has read against the other decisions.
    pub fn unreviewed(&self) -> impl Iterator<Item = (Id, &str)> {
        self.standing().filter_map(|item| match item.rulings.last()? {
            Ruled { ruling: Ruling::Typed { text, review: None, .. }, doubted: false, .. } => {
                Some((item.id, text.as_str()))
            }
            _ => None,
        })
    }

    fn slots(&self, is_wanted: impl Fn(&Item, &Exchange) -> bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for item in self.standing() {
            let wanted = item.exchanges.iter().filter(|exchange| is_wanted(item, exchange));
            slots.extend(wanted.map(|exchange| Slot { id: item.id, turn: exchange.turn }));
        }
        slots
    }
}

impl Item {
    fn is_latest(&self, exchange: &Exchange) -> bool {
        self.exchanges.last().is_some_and(|last| last.turn == exchange.turn)
    }

    /// The options that it was last offered with, in the order that prompts number them.
    pub fn options(&self) -> &[Arc<Answer>] {
        self.exchanges
            .iter()
            .rev()
            .find_map(|exchange| exchange.options.as_deref())
            .unwrap_or_default()
    }
}

impl Exchange {
    /// Whether an agent still owes it options or a pick.
    pub fn is_waiting(&self) -> bool {
        self.inherited.is_none()
            && (self.picks.contains(&None) || self.by_chef && self.awaits_options())
    }

    pub fn awaits_options(&self) -> bool {
        self.options.is_none() && self.inherited.is_none()
    }

    pub fn awaits_pick(&self, seat: Seat) -> bool {
        self.options.is_some() && seat != self.offered_by && self.picks[seat].is_none()
    }

    pub fn options(&self) -> &[Arc<Answer>] {
        self.options.as_deref().unwrap_or_default()
    }

    pub fn picked(&self, seat: Seat) -> Option<&Arc<Answer>> {
        self.picks[seat].as_ref()?.answer.as_ref()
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
}

impl Status {
    pub fn error(&self) -> Option<Error> {
        if let Self::Stopped(stop) = self { stop.error() } else { None }
    }
}
