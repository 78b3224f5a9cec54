//! Tells whether a later text still holds an edit, however it is laid out or has moved.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::sentences::Sentences;
use super::{BlockKind, Line, Lines, Spec};

/// What one edit did, as checksums of sentences. It is stored in grilled files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    added: Vec<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<u32>,
    /// If it removed nothing, the sentences that it came between.
    #[serde(skip_serializing_if = "Option::is_none")]
    parted: Option<u32>,
}

impl Trace {
    /// The lines `was` of `old` have become the lines `is` of `new`.
    pub fn of_edit(old: &Spec, was: Lines, new: &Spec, is: Lines) -> Self {
        let (was, is) = (old.sentences_on(was), new.sentences_on(is));
        let (old, new) = (old.sentences(), new.sentences());
        let removed = old.lacking_in(was.clone(), new, is.clone());
        let mut gaps = (was.start..=was.end).flat_map(|index| old.runs_to(index));
        let parted = gaps.find(|run| !new.has(*run)).filter(|_| removed.is_empty());
        Self { added: new.lacking_in(is, old, was), removed, parted }
    }

    /// The lines `is` of `new` have been put after the line `after` of `old`.
    pub fn of_insertion(old: &Spec, after: Line, new: &Spec, is: Lines) -> Self {
        let (next, is) = (old.sentences_on(after..=after).end, new.sentences_on(is));
        let (old, new) = (old.sentences(), new.sentences());
        let parted = old.runs_to(next).nth(1);
        Self { added: new.lacking_in(is, old, 0..0), removed: Vec::new(), parted }
    }

    pub fn is_in(&self, spec: &Spec) -> bool {
        let has = |run: &u32| spec.sentences().has(*run);
        self.added.iter().all(has) && !self.removed.iter().any(has)
    }

    /// Whether `spec` reads there as it did before the edit.
    pub fn is_undone_in(&self, spec: &Spec) -> bool {
        let has = |run: &u32| spec.sentences().has(*run);
        (self.added.is_empty() || !self.added.iter().all(has))
            && self.removed.iter().chain(&self.parted).all(has)
    }

    /// What it has become now that the edits `later` have made `spec`.
    #[must_use]
    pub fn after(&self, later: &[&Self], spec: &Spec) -> Self {
        let has = |run: &u32| spec.sentences().has(*run);
        let (mut added, lost): (Vec<_>, Vec<_>) = self.added.iter().copied().partition(has);
        let is_heir = |it: &&&Self| it.removed.iter().any(|run| lost.contains(run));
        added.extend(later.iter().filter(is_heir).flat_map(|it| &it.added));
        if added.is_empty() && !lost.is_empty() {
            added.extend(later.iter().flat_map(|it| &it.added));
        }
        let removed = self.removed.iter().copied().filter(|run| !has(run)).collect();
        Self { added, removed, parted: self.parted }
    }
}

impl Spec {
    fn sentences(&self) -> &Sentences {
        let line = |line| (*self.block_around(line).start() == line, self.words_in(line..=line));
        self.sentences.get_or_init(|| Sentences::of((1..=self.line_count()).map(line)))
    }

    /// The places of the sentences that have words on `lines`.
    fn sentences_on(&self, lines: Lines) -> Range<usize> {
        // The words of a code block all count as on its first line.
        let code = self.outline().block_at(*lines.start()).filter(|it| it.kind == BlockKind::Code);
        let code = code.filter(|block| block.lines.contains(lines.start()));
        let first = *code.map_or(&lines, |block| &block.lines).start();
        self.sentences().on(first..=*lines.end())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(trace: &Trace, text: &str) -> [bool; 2] {
        let spec = Spec::new(text);
        [trace.is_in(&spec), trace.is_undone_in(&spec)]
    }

    #[test]
    fn an_edit_is_there_or_undone_or_neither() {
        let (old, new) =
            ("Each loan ends. It takes 7 days.\n", "Each loan ends. It takes 9 days.\n");
        let trace = Trace::of_edit(&Spec::new(old), 1..=1, &Spec::new(new), 1..=1);
        assert_eq!(state(&trace, "# T\n\nEvery loan ends. It *takes*\n9 days.\n"), [true, false]);
        assert_eq!(state(&trace, old), [false, true]);
        assert_eq!(state(&trace, "Each loan ends. It takes 90 days.\n"), [false, false]);
        assert_eq!(state(&trace, &format!("{old}\n{new}")), [false, false]);
    }

    #[test]
    fn a_sentence_that_stands_elsewhere_too_is_known_by_its_place() {
        let (old, new) = ("A.\n\nStop.\n\nB.\n", "A.\n\nStop.\n\nB.\n\nStop.\n");
        let trace = Trace::of_insertion(&Spec::new(old), 5, &Spec::new(new), 7..=7);
        assert_eq!([new, old].map(|text| state(&trace, text)), [[true, false], [false, true]]);
        assert_eq!(state(&trace, "A.\n\nStop.\n\nB.\n\nGo on.\n"), [false, false]);
    }
}
