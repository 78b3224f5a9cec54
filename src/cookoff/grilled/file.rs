//! Reads a grilled file as git, a formatter or a reviewer may have left it.

use std::collections::HashSet;

use jiff::Timestamp;

use super::entry::{self, RecordEntry, RulingEntry};
use super::{Stamp, version_1};
use crate::cookoff::{Id, Ruling};
use crate::spec::Spec;
use crate::spec::insert::{self, Insertion, STAMP};
use crate::sys::text::digest;

#[derive(Debug, Clone)]
pub struct GrilledFile {
    pub stamp: Stamp,
    /// The file itself, or each side of it if it has conflict markers.
    pub(super) sides: Vec<String>,
    pub(super) entries: Vec<RecordEntry>,
    /// What is wrong with its record, in words.
    pub damage: Option<String>,
    /// The decisions that have a note, or that the stamp lists.
    noted: Vec<Id>,
}

/// One of the Chef's own rulings that stands.
#[derive(Debug, Clone, PartialEq)]
pub struct StandingRuling {
    pub id: Id,
    pub question: String,
    pub decision: String,
    pub by: String,
    pub at: Option<Timestamp>,
}

impl GrilledFile {
    /// `None` if jeff did not write it. `spec` is the spec beside it.
    pub fn read(text: &str, spec: &Spec) -> Option<Self> {
        let sides = sides(text, spec);
        let mut file: Option<Self> = None;
        for side in &sides {
            let insertions = insert::insertions(side);
            let Some(stamp) = stamp_of(&insertions) else { continue };
            let mut own = Self {
                stamp,
                sides: Vec::new(),
                entries: Vec::new(),
                damage: None,
                noted: Vec::new(),
            };
            own.take(side, &insertions, spec);
            match &mut file {
                Some(file) => {
                    file.entries.append(&mut own.entries);
                    file.noted.append(&mut own.noted);
                    file.damage = file.damage.take().or(own.damage);
                    file.stamp.version = file.stamp.version.max(own.stamp.version);
                }
                None => file = Some(own),
            }
        }
        file.map(|file| Self { sides, ..file })
    }

    pub fn has_conflict_markers(&self) -> bool {
        self.sides.len() > 1
    }

    /// Takes in the record of another version of it, such as the other side of a merge.
    pub fn add(&mut self, others: impl IntoIterator<Item = Self>) {
        self.entries.splice(0..0, others.into_iter().flat_map(|other| other.entries));
    }

    /// Only its rulings from `since` on; and with `exam_began`, the exam that began then.
    #[must_use]
    pub fn since(mut self, since: Timestamp, exam_began: Option<Timestamp>) -> Self {
        self.entries.retain(|entry| match entry {
            RecordEntry::Ruling(entry) => entry.is.ruled.at >= since,
            RecordEntry::Undone(..) => true,
            RecordEntry::Exam(exam) => Some(exam.is.began) == exam_began,
            RecordEntry::Question(entry) => {
                let item = &entry.is.item;
                exam_began.is_some_and(|began| item.asked == began || item.is_taken_up())
            }
            RecordEntry::Dropped(_) | RecordEntry::Clash(..) | RecordEntry::Tickets(_) => {
                exam_began.is_some()
            }
        });
        self
    }

    /// The decisions that it shows or lists, but has no record of.
    pub fn missing(&self) -> Vec<Id> {
        let recorded: HashSet<_> = self.entries.iter().filter_map(RecordEntry::question).collect();
        self.noted.iter().copied().filter(|id| !recorded.contains(id)).collect()
    }

    /// Whether it has a record of any of these.
    pub fn knows(&self, ids: &[Id]) -> bool {
        self.entries.iter().filter_map(RecordEntry::question).any(|id| ids.contains(&id))
    }

    /// Why its record cannot be trusted to be whole.
    pub fn fault(&self) -> Option<String> {
        let has_exam = self.entries.iter().any(|entry| matches!(entry, RecordEntry::Exam(_)));
        let lost = self.missing().first().map(|id| format!("the record of {id} is missing"));
        self.damage
            .clone()
            .or(lost)
            .or((!has_exam).then(|| "the record of its exam is missing".into()))
    }

    fn take(&mut self, text: &str, insertions: &[Insertion<'_>], spec: &Spec) {
        let mut lines = record_lines(insertions).peekable();
        if self.stamp.version == 1 && lines.peek().is_none() {
            (self.entries, self.damage) = version_1::read(text, insertions, &self.stamp, spec);
            return;
        }
        for line in lines {
            match RecordEntry::read(line) {
                Some(entry) => self.entries.push(entry),
                None => self.damage = Some("a line of its record has been edited".into()),
            }
        }
        self.noted = insertions
            .iter()
            .filter_map(|note| note.label.split(' ').next()?.strip_prefix('Q')?.parse().ok())
            .map(Id)
            .chain(self.stamp.questions.clone())
            .collect();
    }
}

/// Changes only when the record does. `None` if there is none.
pub fn record_digest(text: &str) -> Option<String> {
    let lines: String =
        text.lines().map(str::trim).filter(|line| line.starts_with(entry::OPEN)).collect();
    (!lines.is_empty()).then(|| digest(lines))
}

/// The file as a reader sees it.
pub fn without_record(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.starts_with(entry::OPEN)).collect()
}

/// The Chef's own answers in a grilled file, without those that are contested or in doubt.
pub fn standing_rulings(text: &str) -> Vec<StandingRuling> {
    let (mut rulings, mut gone) = (Vec::new(), HashSet::new());
    let lines = text.lines().map(str::trim);
    for line in lines.filter(|line| line.starts_with("<!-- jeff")) {
        let entry = Some(line)
            .filter(|line| RecordEntry::is_about_a_ruling(line))
            .and_then(RecordEntry::read);
        match entry {
            Some(RecordEntry::Ruling(entry)) => rulings.push(entry.is),
            Some(RecordEntry::Undone(_, key)) => drop(gone.insert(key)),
            _ => rulings.extend(version_1::ruling_in_marker(line)),
        }
    }
    rulings.retain(|entry| !gone.contains(&entry.ruled.key));
    gone.extend(rulings.iter().flat_map(|entry| entry.ruled.replaces.clone()));
    rulings.retain(|entry| !gone.contains(&entry.ruled.key));
    rulings.sort_by_key(|entry| entry.id);
    let standing = |heads: &[RulingEntry]| {
        let RulingEntry { id, question, ruled } = heads.first()?;
        let says = |entry: &RulingEntry| entry.ruled.ruling.answer().map(|answer| answer.decision);
        let is_own = matches!(ruled.ruling, Ruling::Chose { .. } | Ruling::Typed { .. });
        let is_sound = !ruled.doubted
            && !ruled.ruling.is_unclear()
            && heads.iter().all(|head| says(head) == says(&heads[0]));
        Some(StandingRuling {
            id: *id,
            question: question.text.clone(),
            decision: says(&heads[0]).filter(|_| is_own && is_sound)?,
            by: ruled.by.clone().unwrap_or_default(),
            at: ruled.signature().map(|signature| signature.at),
        })
    };
    rulings.chunk_by(|left, right| left.id == right.id).filter_map(standing).collect()
}

fn stamp_of(insertions: &[Insertion<'_>]) -> Option<Stamp> {
    insertions
        .iter()
        .rev()
        .find_map(|note| serde_json::from_str(note.label.strip_prefix(STAMP)?).ok())
}

fn record_lines<'a>(insertions: &[Insertion<'a>]) -> impl Iterator<Item = &'a str> {
    let lines = insertions.iter().flat_map(|note| note.lines.iter().copied());
    lines.filter(|line| line.starts_with(entry::OPEN))
}

/// Our side and theirs. A marker that the spec itself shows, as an example, is only text.
fn sides(text: &str, spec: &Spec) -> Vec<String> {
    #[derive(PartialEq)]
    enum Within {
        Both,
        Ours,
        Base,
        Theirs,
    }
    if !text.contains("<<<<<<< ") {
        return vec![text.to_owned()];
    }
    let (mut ours, mut theirs, mut within) = (String::new(), String::new(), Within::Both);
    for line in text.split_inclusive('\n') {
        let bare = line.trim_end();
        match within {
            Within::Both if bare.starts_with("<<<<<<< ") && !spec.text().contains(bare) => {
                within = Within::Ours
            }
            Within::Ours if bare.starts_with("|||||||") => within = Within::Base,
            Within::Ours | Within::Base if bare == "=======" => within = Within::Theirs,
            Within::Theirs if bare.starts_with(">>>>>>> ") => within = Within::Both,
            Within::Both => {
                ours.push_str(line);
                theirs.push_str(line);
            }
            Within::Ours => ours.push_str(line),
            Within::Theirs => theirs.push_str(line),
            Within::Base => {}
        }
    }
    if ours == text { vec![ours] } else { vec![ours, theirs] }
}
