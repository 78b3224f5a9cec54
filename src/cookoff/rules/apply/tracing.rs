//! Finds what the edits for each change have left in the new text.

use std::ops::Range;

use super::changes::SpecChange;
use super::inserting;
use crate::spec::additions::as_line;
use crate::spec::splice::{self, Splice};
use crate::spec::{Spec, Trace};

/// The way from the examined text to the new one.
pub struct Stages<'a> {
    pub examined: &'a Spec,
    pub edits: &'a [Splice],
    pub insertions: &'a [Splice],
    pub clarifications: &'a [Splice],
    pub new: &'a Spec,
}

impl Stages<'_> {
    /// Of the agent's edit at `index`.
    pub fn of_edit(&self, index: usize) -> Trace {
        self.of_bytes(self.edits[index].bytes.clone(), splice::written(self.edits, index))
    }

    pub fn of_insertion(&self, change: &SpecChange) -> Vec<Trace> {
        let edited = |offset: usize| splice::follow(self.edits, offset);
        let struck = change.overruled(self.examined).flatten().map(|bytes| {
            self.of_bytes(bytes.clone(), edited(bytes.start)..edited(bytes.start) + bytes.len())
        });
        struck.chain(self.of_sentence(change)).collect()
    }

    fn of_sentence(&self, change: &SpecChange) -> Option<Trace> {
        let edited = |line| splice::follow(self.edits, self.examined.offset_of(line));
        let (words, about) = (as_line(&inserting::sentence(change)), change.lines.first());
        let from = about.map_or(0, |line| edited(*line));
        let above = self.insertions.partition_point(|it| it.bytes.start < from);
        // A sentence goes above its line only if that is in a code block which is never closed.
        let mut places = (above..self.insertions.len()).chain((0..above).rev());
        let (index, last_byte) = places.find_map(|index| {
            let text = format!("{}\n", self.insertions[index].text);
            Some((index, text.rfind(&format!("{words}\n"))? + words.len().saturating_sub(1)))
        })?;
        let holder = &self.insertions[index];
        let last_byte = splice::written(self.insertions, index).start + last_byte;
        let line = self.new.line_at(splice::follow(self.clarifications, last_byte));
        let lines: Vec<_> = (1..=self.examined.line_count()).collect();
        let after = lines.partition_point(|line| edited(*line) <= holder.bytes.start);
        Some(Trace::of_insertion(self.examined, after, self.new, line..=line))
    }

    /// `was` are bytes of the examined text, and `is` what stands for them after the agent's edits.
    fn of_bytes(&self, was: Range<usize>, is: Range<usize>) -> Trace {
        let ends = |bytes: Range<usize>| {
            let last = bytes.end.saturating_sub(1);
            [bytes.start.min(last), last]
        };
        let in_new = |at| splice::follow(self.clarifications, splice::follow(self.insertions, at));
        let [first, last] = ends(was).map(|offset| self.examined.line_at(offset));
        let [start, end] = ends(is).map(|offset| self.new.line_at(in_new(offset)));
        Trace::of_edit(self.examined, first..=last, self.new, start..=end)
    }
}
