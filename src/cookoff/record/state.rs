//! The state that a journal's events add up to.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::*;
use super::{Dropped, Exchange, Item, Proposal, Ruled, Ticketing};
use crate::agent::Usage;
use crate::cookoff::{Clash, Erratum, Id, Mode, Ruling, Scores, Seat};
use crate::spec::{SectionMark, Spec};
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
    /// The highest id of a question that is no longer kept.
    pub last_id: u32,
    /// The agents that were named on this machine. A grilled file may name any program.
    pub chosen_agents: Vec<String>,
    pub dropped: Vec<Dropped>,
    pub written: BTreeMap<PathBuf, KnownFile>,
    /// When the first thing happened that the grilled file lacks.
    pub unwritten_since: Option<Timestamp>,
    /// The decisions whose undoing is the last move, while the grilled file lacks it.
    pub unwritten_undo: Vec<Id>,
    /// The digest of the last record that came from elsewhere.
    pub taken_in: String,
    pub applying: Option<Box<Application>>,
    pub enough: bool,
    pub ticketing: Ticketing,
}

/// A grilled file as jeff last wrote or read it.
#[derive(Debug, Clone)]
pub struct KnownFile {
    /// Of all of it, if jeff wrote it.
    pub digest: Option<String>,
    /// Of its record alone. Empty in version 1, which has none.
    pub record: String,
}

/// One pass of one setup over one text.
#[derive(Debug, Clone)]
pub struct Exam {
    pub setup: Setup,
    pub scope: Scope,
    pub text: ExamText,
    pub status: Status,
    pub is_shared: bool,
    /// It was left unfinished for an earlier one.
    pub is_given_up: bool,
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
    pub began: Timestamp,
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

#[derive(Debug, Clone)]
pub enum ExamText {
    Whole(Arc<Spec>),
    /// All that a grilled file keeps of it.
    Marks(Vec<SectionMark>),
}

impl Cookoff {
    pub fn exam(&self) -> Option<&Exam> {
        self.exams.get(self.current)
    }

    pub fn standing(&self) -> impl Iterator<Item = &Item> {
        self.items.values().filter(|item| !item.retired)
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
        Id(self
            .items
            .last_key_value()
            .map_or(0, |(id, _)| id.0)
            .max(self.last_id)
            .saturating_add(1))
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

    /// How many of the Chef's typed answers an agent has yet to check. An offline exam has no agents.
    pub fn unchecked_answers(&self) -> usize {
        let has_agents = self.exam().is_some_and(|exam| exam.setup.agents.is_some());
        if has_agents { self.unreviewed().count() } else { 0 }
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

impl Exam {
    /// The sections of its text. One that it has not seen to the end has an empty mark.
    pub fn sections(&self) -> Vec<SectionMark> {
        let spec = match &self.text {
            ExamText::Marks(marks) => return marks.clone(),
            ExamText::Whole(spec) => spec,
        };
        let mut marks = spec.section_marks();
        if self.status != Status::Finished {
            for (SectionMark(_, mark), section) in marks.iter_mut().zip(spec.sections()) {
                if self.scope.covers(*section.lines.start()) {
                    mark.clear();
                }
            }
            if let Scope::Changes { removed, .. } = &self.scope {
                marks.extend(removed.iter().map(|title| SectionMark(title.clone(), String::new())));
            }
        }
        marks
    }

    pub fn is_finished(&self) -> bool {
        self.status == Status::Finished
    }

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
