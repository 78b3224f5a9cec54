//! The events of a journal. They are stored, so a change here needs a new version and a migration.
//!
//! Each event is whole by itself: a journal cut between any two is a valid cookoff.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Amendment, Dropped, Export, Item, Proposal, Split, TicketId, Ticketing};
use crate::agent::{Identity, Usage};
use crate::cookoff::{
    Answer, Clash, Erratum, Id, Mode, Pick, Question, Review, Ruling, Scores, Seat, Side,
};
use crate::spec::{Line, Lines, Moves, SectionMark, Trace};
use crate::sys::{Error, Hint};
use crate::workspace::settings::TrackerKind;

pub const VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// Always first, and again where the version rises. Paths are relative to the root where they
    /// can be.
    Created {
        version: u32,
        spec: PathBuf,
    },
    Configured {
        grilled: PathBuf,
        threshold: f64,
    },
    /// A new text of the spec, exactly as saved, and the decisions whose own text it changes.
    Revised {
        saved: String,
        moves: Moves,
        touched: Vec<Id>,
        /// The decisions whose sentences it now holds word for word.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pasted: Vec<(Id, String)>,
    },
    /// The spec is about to be replaced by a text that holds these decisions.
    Applying(Box<Application>),
    /// It has been.
    Applied,
    /// The whole state anew: that of a grilled file which git has changed, or the journal's own in
    /// brief.
    Restored(Box<Restored>),
    /// Only in journal 1: the Chef's decisions from a grilled file that came from elsewhere.
    Imported {
        decisions: Vec<Carried>,
    },
    /// An exam starts. `scores` stand until an agent gives its own.
    Began {
        setup: Box<Setup>,
        scope: Scope,
        retired: Vec<Id>,
        scores: Box<Scores>,
        /// The grilled file is committed, so another clone may be giving out ids too.
        #[serde(default)]
        is_shared: bool,
    },
    /// An earlier exam of this same text is current again.
    Resumed {
        exam: usize,
    },
    /// An asker's questions are whole, though its call may still be running.
    Asked {
        seat: Seat,
        round: Round,
        questions: Vec<Posed>,
    },
    /// Picks that are whole, though their call may still be running. Its reply replaces them.
    Picked {
        seat: Seat,
        picks: Vec<(Slot, Pick)>,
    },
    /// The asker started over: its questions and the picks on them are void.
    Withdrew {
        seat: Seat,
        round: Round,
    },
    Replied(Box<Replied>),
    /// Tokens of a call that gave no reply.
    Spent {
        usage: Usage,
    },
    /// The exam is complete. `raised` are the questions that code adds itself, and `retired` those
    /// that an edit has answered.
    Finished {
        raised: Vec<(Id, Question)>,
        retired: Vec<Id>,
    },
    Stopped {
        reason: Stop,
    },
    /// Any process asks the running one to stop.
    Enough,
    Ruled {
        rulings: Vec<(Id, Ruling)>,
        /// The answer that the card was said to clash with when the Chef ruled.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        despite: Option<Side>,
        /// The name that git knows them by, which may be empty. Journal 1 has none.
        #[serde(default)]
        by: Option<String>,
    },
    Undone {
        ids: Vec<Id>,
    },
    AskedBack {
        id: Id,
        text: String,
        /// Whether it opens the Chef's ruling on that card. In journal 1 it did not.
        #[serde(default)]
        reopens: bool,
    },
    /// Gives the tickets their ids, before anything refers to them.
    Fixed {
        split: Box<Split>,
    },
    Amended {
        id: TicketId,
        amendment: Amendment,
    },
    /// The mark on this cookoff's tickets in a tracker, saved before the first is written.
    Keyed {
        key: String,
    },
    Exported {
        tracker: TrackerKind,
        id: TicketId,
        export: Export,
    },
    /// The grilled file with this digest holds nothing that the journal lacks.
    Wrote {
        digest: String,
        /// The digest of its record alone, which a formatter leaves as it is.
        #[serde(default)]
        record: String,
    },
    /// The journal now has all of the record with this digest.
    TookIn {
        record: String,
    },
}

impl Event {
    /// Whether the grilled file lacks something until it is written again.
    pub fn belongs_in_grilled_file(&self) -> bool {
        match self {
            Self::Exported { tracker, .. } => *tracker != TrackerKind::Local,
            Self::Applied
            | Self::Asked { .. }
            | Self::Replied(_)
            | Self::Finished { .. }
            | Self::Ruled { .. }
            | Self::Undone { .. }
            | Self::AskedBack { .. }
            | Self::Amended { .. } => true,
            Self::Created { .. }
            | Self::Configured { .. }
            | Self::Revised { .. }
            | Self::Applying(_)
            | Self::Restored(_)
            | Self::Imported { .. }
            | Self::Began { .. }
            | Self::Resumed { .. }
            | Self::Picked { .. }
            | Self::Withdrew { .. }
            | Self::Spent { .. }
            | Self::Stopped { .. }
            | Self::Enough
            | Self::Fixed { .. }
            | Self::Keyed { .. }
            | Self::TookIn { .. }
            | Self::Wrote { .. } => false,
        }
    }

    /// A ruling with the name of who made it.
    #[must_use]
    pub fn signed(mut self, name: &str) -> Self {
        if let Self::Ruled { by, .. } = &mut self {
            *by = Some(name.to_owned());
        }
        self
    }

    /// The decisions whose ruling it makes or takes back.
    pub fn ruled_on(&self) -> Vec<Id> {
        if let Self::Ruled { rulings, .. } = self {
            rulings.iter().map(|(id, _)| *id).collect()
        } else if let Self::Undone { ids } = self {
            ids.clone()
        } else {
            Vec::new()
        }
    }

    pub fn is_typed_answer(&self) -> bool {
        let Self::Ruled { rulings, .. } = self else { return false };
        rulings.iter().any(|(_, ruling)| matches!(ruling, Ruling::Typed { .. }))
    }
}

pub type Round = u8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Application {
    pub saved: String,
    pub moves: Moves,
    /// Each with the sentence that it came to.
    pub decisions: Vec<(Id, String)>,
    /// What the edits for each have left in the text.
    #[serde(default)]
    pub traces: Vec<(Id, Vec<Trace>)>,
    pub errata: Vec<Erratum>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Restored {
    pub saved: String,
    /// The latest of each setup, with the current one last.
    pub exams: Vec<ExamSummary>,
    pub items: Vec<Item>,
    #[serde(default)]
    pub dropped: Vec<Dropped>,
    pub clashes: Vec<Clash>,
    pub ticketing: Ticketing,
    pub last_id: u32,
    pub chosen_agents: Vec<String>,
    #[serde(default)]
    pub unwritten_since: Option<Timestamp>,
}

/// What is kept of an exam once its calls no longer matter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExamSummary {
    #[serde(flatten)]
    pub setup: Setup,
    pub finished: bool,
    pub began: Timestamp,
    pub seconds: i64,
    pub models: [Option<String>; 2],
    pub usage: Usage,
    pub scores: Scores,
    /// A section that it has not seen to the end has an empty mark.
    pub sections: Vec<SectionMark>,
    pub errata: Vec<Erratum>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
}

/// A decision of the Chef's as it travels in a grilled file of version 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    pub id: Id,
    pub question: Question,
    pub ruling: Ruling,
    pub doubted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub mode: Mode,
    /// `None` offline.
    pub agents: Option<[Identity; 2]>,
}

impl Setup {
    /// Whether the results of one stand for the other.
    pub fn matches(&self, other: &Self) -> bool {
        fn who(setup: &Setup) -> impl Iterator<Item = (&String, &Option<String>)> {
            setup.agents.iter().flatten().map(|agent| (&agent.name, &agent.model))
        }
        self.mode == other.mode && who(self).eq(who(other))
    }

    pub fn names(&self) -> Vec<&str> {
        self.agents.iter().flatten().map(|agent| agent.name.as_str()).collect()
    }

    pub fn name(&self, seat: Seat) -> &str {
        self.agents.as_ref().map_or("", |agents| &agents[seat].name)
    }
}

/// What an exam looks at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Scope {
    Whole,
    /// The whole spec again, on request.
    Fresh,
    /// New or edited sections, and the titles of those that are gone.
    Changes {
        changed: Vec<Lines>,
        removed: Vec<String>,
    },
}

impl Scope {
    pub fn covers(&self, line: Line) -> bool {
        match self {
            Self::Whole | Self::Fresh => true,
            Self::Changes { changed, .. } => changed.iter().any(|lines| lines.contains(&line)),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Changes { changed, removed } if changed.is_empty() && removed.is_empty())
    }
}

/// One putting of a decision's question: turn 0 is the question itself, later ones follow up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot {
    pub id: Id,
    pub turn: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Posed {
    pub slot: Slot,
    /// Its position in the asker's reply, from 1, by which the sealed pick names it.
    pub number: usize,
    pub question: Question,
    /// Shuffled, so that their order says nothing of the asker's pick. Journal 1 has none.
    pub options: Option<Vec<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub seat: Seat,
    pub job: Job,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// In relay it also picks on the other seat's latest questions.
    Ask(Round),
    Pick,
    Draft,
    /// New options for the questions that the Chef has asked back, of which this is the first.
    Offer(Slot),
    PickAgain(Slot),
    /// Reads the Chef's typed answers against the other decisions.
    Review,
}

impl Job {
    pub fn doing(self) -> &'static str {
        match self {
            Self::Ask(1) => "examining the spec",
            Self::Ask(_) => "picking and following up",
            Self::Pick | Self::PickAgain(_) => "picking on its own",
            Self::Draft => "drafting tickets",
            Self::Offer(_) => "offering new options",
            Self::Review => "checking your answers",
        }
    }
}

/// A finished call. Every slot that it was given has an entry, an empty one if it said nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replied {
    pub call: Call,
    pub model: Option<String>,
    pub usage: Usage,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    pub offers: Vec<(Slot, Offer)>,
    pub picks: Vec<(Slot, Pick)>,
    pub clashes: Vec<Clash>,
    pub errata: Vec<Erratum>,
    /// Each with the typed words that it is about.
    pub reviews: Vec<(Id, String, Review)>,
    /// Earlier decisions that the edited text now settles by itself.
    pub moot: Vec<Id>,
    pub scores: Option<Scores>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
}

/// A question's options in full, with their prices.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub options: Vec<Answer>,
    /// What the agent says to the Chef's follow-up.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reply: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Stop {
    Enough,
    Failed { cause: String, next_step: Option<Hint> },
}

impl Stop {
    pub fn error(&self) -> Option<Error> {
        let Self::Failed { cause, next_step } = self.clone() else { return None };
        Some(Error { hint: next_step, ..Error::new(cause) })
    }
}

impl From<Error> for Stop {
    fn from(Error { cause, hint, .. }: Error) -> Self {
        Self::Failed { cause, next_step: hint }
    }
}
