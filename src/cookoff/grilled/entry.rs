//! One line of the record. Each stands by itself, so that git can merge them in any order.
//!
//! An entry holds no line numbers, which every edit would change. Where a number would stand, it
//! has an index into its own `places`, which are anchors.

use serde::{Deserialize, Serialize};

use crate::cookoff::record::{Dropped, ExamSummary, Item, Ruled, Ticketing};
use crate::cookoff::{Clash, Id, Mode, Question};
use crate::spec::{Line, Spec, insert};
use crate::sys::text::mark;

pub const OPEN: &str = "<!-- jeff-record ";
const CLOSE: &str = " -->";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordEntry {
    Exam(Box<Placed<ExamSummary>>),
    Question(Box<Placed<QuestionEntry>>),
    Ruling(Box<Placed<RulingEntry>>),
    Dropped(Dropped),
    /// The key of a ruling that was taken back.
    Undone(Id, String),
    /// With the marks of its two questions' words, in case that their ids are not unique.
    Clash(Clash, [String; 2]),
    Tickets(Box<Placed<Ticketing>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Placed<T> {
    pub is: T,
    pub places: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionEntry {
    /// Without its rulings.
    pub item: Item,
    pub mode: Option<Mode>,
}

/// It repeats its question, which another branch may have dropped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RulingEntry {
    pub id: Id,
    pub question: Question,
    pub ruled: Ruled,
}

impl<T> Placed<T> {
    /// `renumber` passes each line that `value` names through the function that it is given.
    pub fn new(
        mut value: T,
        spec: &Spec,
        renumber: impl FnOnce(&mut T, &mut dyn FnMut(Line) -> Line),
    ) -> Box<Self> {
        let mut places = Vec::new();
        let mut known = std::collections::HashMap::new();
        renumber(&mut value, &mut |line| {
            *known.entry(line).or_insert_with(|| {
                places.push(spec.anchor_of(line));
                places.len()
            })
        });
        Box::new(Self { is: value, places })
    }
}

impl RecordEntry {
    /// The mark in front shows whether the line was edited.
    pub fn line(&self) -> String {
        let json = insert::hidden(&serde_json::to_string(self).unwrap_or_default());
        format!("{OPEN}{} {json}{CLOSE}", mark(&json))
    }

    pub fn read(line: &str) -> Option<Self> {
        let (seal, json) = line.strip_prefix(OPEN)?.strip_suffix(CLOSE)?.split_once(' ')?;
        serde_json::from_str(json).ok().filter(|_| seal == mark(json))
    }

    /// The question that it accounts for.
    pub fn question(&self) -> Option<Id> {
        match self {
            Self::Question(entry) => Some(entry.is.item.id),
            Self::Ruling(entry) => Some(entry.is.id),
            Self::Dropped(dropped) => Some(dropped.id),
            Self::Exam(_) | Self::Undone(..) | Self::Clash(..) | Self::Tickets(_) => None,
        }
    }

    /// Whether `line` holds a ruling or takes one back, without the cost of reading it.
    pub fn is_about_a_ruling(line: &str) -> bool {
        let json = line.strip_prefix(OPEN).and_then(|rest| rest.split_once(' '));
        json.is_some_and(|(_, json)| {
            json.starts_with("{\"ruling\"") || json.starts_with("{\"undone\"")
        })
    }
}
