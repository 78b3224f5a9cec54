//! Finds the rulings that a commit has dropped from the record by accident.
//!
//! jeff never takes a ruling out: to undo one adds a line. So one that is gone was dropped by
//! whoever resolved a conflict, unless they went back to an earlier version or started again.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::GrilledFile;
use super::entry::RecordEntry;
use crate::sys::text::list;

/// What the commits of a branch did to a grilled file.
#[derive(Debug, Default)]
pub struct FileHistory<'a> {
    /// The latest first. A merge has one for each parent that it differs from.
    pub changes: Vec<FileChange<'a>>,
    /// The lines of the record in each version, by git's name for that version.
    pub records: HashMap<&'a str, Vec<&'a str>>,
}

#[derive(Debug, Clone, Copy)]
pub struct FileChange<'a> {
    pub before: &'a str,
    pub after: &'a str,
    pub kind: CommitKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommitKind {
    Merge,
    Revert,
    /// It may have come from a rebase, a cherry-pick or a squash.
    Other,
}

/// Rulings and undos that a file should have and lacks, with their questions.
#[derive(Debug, Default)]
pub struct Losses(Vec<RecordEntry>);

/// A ruling or its undo, by the ruling's key.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Act {
    Ruled(String),
    Undid(String),
}

impl Losses {
    pub fn of(file: &GrilledFile, past: &FileHistory<'_>) -> Self {
        let kept: HashSet<_> = file.entries.iter().filter_map(act).collect();
        let lines: HashSet<_> = past.records.values().flatten().copied().collect();
        let lines = lines.into_iter().filter(|line| RecordEntry::is_about_a_ruling(line));
        let absent: HashMap<_, _> = lines
            .filter_map(|line| Some((line, act(&RecordEntry::read(line)?)?)))
            .filter(|(_, act)| !kept.contains(act))
            .collect();
        if absent.is_empty() {
            return Self::default();
        }

        let absent_in = |version| -> HashSet<_> {
            past.lines(version).filter_map(|line| absent.get(line)).collect()
        };
        let (mut lost, mut given_up) = (HashMap::new(), HashSet::new());
        for (place, change) in past.changes.iter().enumerate() {
            let dropped = &absent_in(change.before) - &absent_in(change.after);
            if dropped.is_empty() {
                continue;
            }
            if past.is_deliberate(place, file) {
                given_up.extend(dropped);
            } else {
                dropped.into_iter().for_each(|act| _ = lost.entry(act).or_insert(change.before));
            }
        }
        lost.retain(|act, _| !given_up.contains(act));
        let is_known = |act: Act| kept.contains(&act) || lost.contains_key(&act);
        let matters = |act: &Act| match act {
            Act::Ruled(key) => !is_known(Act::Undid(key.clone())),
            Act::Undid(key) => kept.contains(&Act::Ruled(key.clone())),
        };

        let mut entries = Vec::new();
        let mut versions: Vec<_> = lost.values().copied().collect();
        versions.sort_unstable();
        versions.dedup();
        for version in versions {
            let is_lost = |act: Act| lost.get(&act) == Some(&version) && matters(&act);
            let (acts, others): (Vec<_>, Vec<_>) =
                past.entries(version).into_iter().partition(|it| act(it).is_some_and(is_lost));
            let ids: HashSet<_> = acts.iter().filter_map(RecordEntry::question).collect();
            entries.extend(others.into_iter().filter(
                |other| matches!(other, RecordEntry::Question(it) if ids.contains(&it.is.item.id)),
            ));
            entries.extend(acts);
        }
        Self(entries)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Such as `Bo's decision on Q1, an undo on Q4`.
    pub fn in_words(&self) -> String {
        let mut all: Vec<_> = self.0.iter().filter_map(in_words).collect();
        all.dedup();
        list(all)
    }

    pub fn give_back(self, file: &mut GrilledFile) {
        file.entries.splice(0..0, self.0);
    }
}

impl GrilledFile {
    /// The earliest time in its record. No commit before that can have dropped any of it.
    pub fn began(&self) -> Option<Timestamp> {
        times(&self.entries).into_iter().min()
    }
}

impl<'a> FileHistory<'a> {
    fn lines(&self, version: &str) -> impl Iterator<Item = &'a str> {
        self.records.get(version).into_iter().flatten().copied()
    }

    fn entries(&self, version: &str) -> Vec<RecordEntry> {
        self.lines(version).filter_map(RecordEntry::read).collect()
    }

    /// Whether the change at `place` meant to drop what it did, or concerns a record that has
    /// been replaced since by a new start.
    fn is_deliberate(&self, place: usize, file: &GrilledFile) -> bool {
        let FileChange { before, after, kind } = self.changes[place];
        let result = times(&self.entries(after));
        let goes_back = || self.changes[place + 1..].iter().any(|older| older.before == after);
        result.is_disjoint(&times(&file.entries))
            || match kind {
                CommitKind::Merge => false,
                CommitKind::Revert => true,
                CommitKind::Other => {
                    goes_back() || result.is_disjoint(&times(&self.entries(before)))
                }
            }
    }
}

fn act(entry: &RecordEntry) -> Option<Act> {
    if let RecordEntry::Ruling(entry) = entry {
        Some(Act::Ruled(entry.is.ruled.key.clone()))
    } else if let RecordEntry::Undone(_, key) = entry {
        Some(Act::Undid(key.clone()))
    } else {
        None
    }
}

fn in_words(entry: &RecordEntry) -> Option<String> {
    if let RecordEntry::Ruling(entry) = entry {
        let by = entry.is.ruled.by.as_ref().filter(|name| !name.is_empty());
        let whose = by.map_or("a".into(), |name| format!("{name}'s"));
        Some(format!("{whose} decision on {}", entry.is.id))
    } else if let RecordEntry::Undone(id, _) = entry {
        Some(format!("an undo on {id}"))
    } else {
        None
    }
}

/// When its exams began. Two versions that share none come from different starts.
fn times(entries: &[RecordEntry]) -> HashSet<Timestamp> {
    let time = |entry: &RecordEntry| match entry {
        RecordEntry::Exam(exam) => Some(exam.is.began),
        RecordEntry::Question(entry) => Some(entry.is.item.asked),
        RecordEntry::Dropped(dropped) => Some(dropped.asked),
        RecordEntry::Ruling(_)
        | RecordEntry::Undone(..)
        | RecordEntry::Clash(..)
        | RecordEntry::Tickets(_) => None,
    };
    // Version 1 kept no times.
    entries.iter().filter_map(time).filter(|time| *time != Timestamp::UNIX_EPOCH).collect()
}
