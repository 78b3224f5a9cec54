//! What the journal keeps of tickets. `crate::tickets` gives it meaning.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cookoff::Id;
use crate::spec::{Line, Lines, Moves, Spec};
use crate::workspace::settings::TrackerKind;

/// Given once, and never to another ticket.
pub type TicketId = u32;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Priority {
    High,
    #[default]
    Medium,
    Low,
}

/// An agent's proposal, as it came. None of its numbers is trusted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub project: String,
    pub tickets: Vec<Proposed>,
    pub constraints: Vec<Vec<i64>>,
    pub not_work: Vec<Vec<i64>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proposed {
    pub title: String,
    pub priority: Priority,
    pub lines: Vec<Vec<i64>>,
    pub files: Vec<String>,
    /// Positions in the list, from 1.
    pub after: Vec<i64>,
    pub decisions: Vec<Id>,
    pub checks: Vec<String>,
    pub acceptance: bool,
}

/// Which lines go where. Every line is in a ticket, shared by all, or not work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub project: String,
    /// In the order of the work.
    pub parts: Vec<Part>,
    pub shared: Vec<Lines>,
    pub not_work: Vec<Lines>,
    /// Whether an agent proposed it.
    pub drafted: bool,
    /// Whether it is the plan's own task list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub listed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub id: TicketId,
    pub title: String,
    pub priority: Priority,
    pub lines: Vec<Lines>,
    pub files: Vec<String>,
    pub after: Vec<TicketId>,
    pub decisions: Vec<Id>,
    pub checks: Vec<String>,
    pub acceptance: bool,
    /// What the plan's task list calls it, such as `T014` or `2.1`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
    /// The requirements that the task cites, and the text that it stands under.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cited: Vec<Lines>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Ticked in the plan. It gets no ticket, but keeps its id, so that a tick changes no other's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub done: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The Chef's word on a ticket.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Amendment {
    pub title: Option<String>,
    pub priority: Option<Priority>,
    pub dropped: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Export {
    /// The tracker's own name for it.
    pub reference: String,
    /// Of the ticket as it was written there.
    pub digest: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ticketing {
    /// The split that fixed the ids, with its lines followed through later edits.
    pub fixed: Option<Split>,
    /// The digest of the text that it was made for.
    pub fixed_for: String,
    pub last_id: TicketId,
    #[serde(with = "pairs")]
    pub amendments: BTreeMap<TicketId, Amendment>,
    /// Marks this cookoff's tickets in any tracker.
    pub key: Option<String>,
    #[serde(with = "pairs")]
    pub exports: BTreeMap<(TrackerKind, TicketId), Export>,
}

impl Proposal {
    /// Gives each range new ends.
    pub fn follow(&mut self, follow: &mut dyn FnMut(Line, Line) -> [Line; 2]) {
        let own = self.tickets.iter_mut().flat_map(|ticket| &mut ticket.lines);
        for ends in own.chain(&mut self.constraints).chain(&mut self.not_work) {
            let line = |end: &i64| Line::try_from(*end).unwrap_or(0).max(1);
            if let (Some(first), Some(last)) =
                (ends.iter().map(line).min(), ends.iter().map(line).max())
            {
                *ends =
                    follow(first, last).map(|line| i64::try_from(line).unwrap_or(i64::MAX)).into();
            }
        }
    }
}

impl Split {
    pub fn ranges(&mut self) -> impl Iterator<Item = &mut Vec<Lines>> {
        self.parts
            .iter_mut()
            .flat_map(|part| [&mut part.lines, &mut part.cited])
            .chain([&mut self.shared, &mut self.not_work])
    }
}

impl Ticketing {
    pub(super) fn fix(&mut self, mut split: Split, spec: &Spec) {
        // A journal that was edited may name lines that no spec has.
        for lines in split.ranges().flatten() {
            *lines = *lines.start()..=spec.line_count().min(*lines.end());
        }
        self.last_id = split.parts.iter().map(|part| part.id).fold(self.last_id, TicketId::max);
        (self.fixed, self.fixed_for) = (Some(split), spec.digest().to_owned());
    }

    pub fn follow(&mut self, old: &Spec, moves: &Moves) {
        let Some(split) = &mut self.fixed else { return };
        // Even if the old text comes back, the lines that were lost on the way do not.
        self.fixed_for.clear();
        // Line by line, so that what is written between two of them belongs to nothing yet.
        for ranges in split.ranges() {
            let written =
                ranges.iter().cloned().flatten().filter(|line| !old.line(*line).trim().is_empty());
            *ranges = written
                .filter_map(|line| moves.follow_or_replacement(line))
                .map(|line| line..=line)
                .collect();
        }
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::High => "High",
            Self::Medium => "Medium",
            Self::Low => "Low",
        })
    }
}

/// A map as a list of pairs, since JSON has only strings for keys.
mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<
        'de,
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    >(
        deserializer: D,
    ) -> Result<BTreeMap<K, V>, D::Error> {
        Ok(Vec::<(K, V)>::deserialize(deserializer)?.into_iter().collect())
    }
}
