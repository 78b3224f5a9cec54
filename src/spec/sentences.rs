//! The sentences of a spec, each known by a checksum of its words.
//!
//! The checksums are stored in grilled files. A change to how they are made needs a migration.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::wording::BLOCK_START;
use crate::sys::text::checksum;

/// A sentence that stands in several places is known together with those before it.
const LONGEST_RUN: usize = 3;

/// A spec's words in sentences. A heading, a table's cell or a list's item ends one too.
#[derive(Debug, Clone, Default)]
pub(super) struct Sentences {
    /// The lines and the checksum of each. An empty one comes last, to stand for the end.
    all: Vec<(RangeInclusive<usize>, u32)>,
    /// How often each run of sentences occurs.
    runs: HashMap<u32, usize>,
}

impl Sentences {
    /// From each line, whether it starts a block, and its words.
    pub fn of<'a>(text: impl Iterator<Item = (bool, &'a str)>) -> Self {
        let (mut all, mut words, mut lines) = (Vec::new(), String::new(), 1..=1);
        let mut end = |words: &mut String, lines: &RangeInclusive<usize>| {
            if words.contains(char::is_alphanumeric) {
                all.push((lines.clone(), checksum(words)));
            }
            words.clear();
        };
        for (line, (starts_block, own)) in (1..).zip(text) {
            if starts_block {
                end(&mut words, &lines);
            }
            for c in own.chars() {
                let is_between = matches!(c, BLOCK_START | '|');
                if is_between || (words.ends_with(['.', '!', '?', '。']) && !c.is_ascii_digit()) {
                    end(&mut words, &lines);
                }
                if !is_between {
                    lines = if words.is_empty() { line } else { *lines.start() }..=line;
                    words.push(c);
                }
            }
        }
        end(&mut words, &lines);
        all.push((usize::MAX..=usize::MAX, 0));

        let (mut sentences, mut runs) = (Self { all, ..Self::default() }, HashMap::new());
        for run in (0..sentences.all.len()).flat_map(|index| sentences.runs_to(index)) {
            *runs.entry(run).or_default() += 1;
        }
        sentences.runs = runs;
        sentences
    }

    /// The places of those that have words on `lines`.
    pub fn on(&self, lines: RangeInclusive<usize>) -> Range<usize> {
        let start = self.all.partition_point(|(own, _)| own.end() < lines.start());
        start..self.all.partition_point(|(own, _)| own.start() <= lines.end()).max(start)
    }

    pub fn has(&self, run: u32) -> bool {
        self.runs.contains_key(&run)
    }

    /// The checksums of the runs that end with the sentence at `index`, the shortest first.
    pub fn runs_to(&self, index: usize) -> impl Iterator<Item = u32> {
        let backwards = self.all.get(..=index).unwrap_or_default().iter().rev().take(LONGEST_RUN);
        backwards.scan(0_u32, |run, (_, own)| {
            *run = run.rotate_left(7) ^ own.wrapping_add(1);
            Some(*run)
        })
    }

    /// For each of `own` that is not among `theirs`, a run that `other` has nowhere.
    pub fn lacking_in(&self, own: Range<usize>, other: &Self, theirs: Range<usize>) -> Vec<u32> {
        let theirs = &other.all[theirs];
        let telling = |index: usize| {
            let runs = self.runs_to(index).filter(|run| !other.has(*run));
            runs.min_by_key(|run| self.runs[run])
        };
        let is_lacking = |index: &usize| theirs.iter().all(|(_, sum)| *sum != self.all[*index].1);
        own.filter(is_lacking).filter_map(telling).collect()
    }
}
