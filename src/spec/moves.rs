//! Follows lines from one text of a spec to the next.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp};

use super::{Block, Line, Lines, Spec, checkboxes};

/// After this the diff settles for a coarser answer, which only asks more to be confirmed.
const DIFF_TIME: Duration = Duration::from_secs(2);
const MOST_COMPARED: usize = 200;
/// Two lines that share fewer of their words, in percent, are taken to be unrelated.
const LEAST_LIKENESS: usize = 30;

/// Runs of lines that an edit kept, as `(old first, new first, length)` by old line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Moves(Vec<(Line, Line, usize)>);

impl Moves {
    pub fn between(old: &Spec, new: &Spec) -> Self {
        let mut targets: Vec<Option<Line>> = vec![None; old.line_count()];
        let (before, after) = (trimmed_lines(old), trimmed_lines(new));
        let deadline = Some(Instant::now() + DIFF_TIME);
        for op in
            similar::capture_diff_slices_deadline(Algorithm::Patience, &before, &after, deadline)
        {
            if let DiffOp::Equal { old_index, new_index, len } = op {
                (0..len).for_each(|step| targets[old_index + step] = Some(new_index + step + 1));
            }
        }
        // A diff sees a section that was moved as deleted and written again.
        let places = unique_sections(new);
        for (text, lines) in unique_sections(old) {
            if let (Some(from), Some(Some(to))) = (lines, places.get(text)) {
                from.zip(to.clone()).for_each(|(from, to)| targets[from - 1] = Some(to));
            }
        }

        // So is a block that a formatter has wrapped or marked anew.
        let reached: HashSet<Line> = targets.iter().flatten().copied().collect();
        let places = unique_wordings(new, |line| !reached.contains(&line));
        for (words, lines) in unique_wordings(old, |line| targets[line - 1].is_none()) {
            if let (Some(from), Some(Some(to))) = (lines, places.get(words)) {
                from.zip(*to.start()..)
                    .for_each(|(from, at)| targets[from - 1] = Some(at.min(*to.end())));
            }
        }

        let mut runs: Vec<(Line, Line, usize)> = Vec::new();
        for (from, to) in (1..).zip(targets).filter_map(|(from, to)| Some((from, to?))) {
            match runs.last_mut() {
                Some((old, new, length)) if (*old + *length, *new + *length) == (from, to) => {
                    *length += 1;
                }
                _ => runs.push((from, to, 1)),
            }
        }
        Self(runs)
    }

    /// Where `line` is now, if the edit kept it.
    pub fn follow(&self, line: Line) -> Option<Line> {
        let (old, new, length) = self.run_at_or_before(line)?;
        (line - old < length).then(|| new.saturating_add(line - old))
    }

    /// Where `line` is now, or the place that its replacement would have.
    pub fn nearest(&self, line: Line) -> Line {
        self.run_at_or_before(line)
            .map_or(1, |(old, new, length)| new.saturating_add((line - old).min(length)))
    }

    /// Where `line` of `old` is in `new`, or else the line that is most like it among those that
    /// have replaced it and its neighbours.
    pub fn likeliest(&self, old: &Spec, new: &Spec, line: Line) -> Line {
        if let Some(kept) = self.follow(line) {
            return kept;
        }
        let has_words = |spec: &Spec, line: Line| !spec.line(line).trim().is_empty();
        let above = (1..line).rev().take(MOST_COMPARED).filter(|it| has_words(old, *it));
        let rank = above.clone().take_while(|it| self.follow(*it).is_none()).count();
        let first = above.filter_map(|it| self.follow(it)).next();
        let first = first.map_or_else(|| self.nearest(line), |kept| kept + 1);
        let below = (first..=new.line_count()).take(MOST_COMPARED).filter(|it| has_words(new, *it));
        let written: Vec<_> = below.take_while(|it| !self.reaches(*it)).collect();

        let own = words(old.line(line));
        let likeness = |other: Line| {
            let theirs = words(new.line(other));
            200 * own.intersection(&theirs).count() / (own.len() + theirs.len()).max(1)
        };
        let ranked = written.iter().enumerate().map(|(index, other)| {
            let percent = Some(likeness(*other)).filter(|percent| *percent >= LEAST_LIKENESS);
            (Reverse(percent), index.abs_diff(rank), *other)
        });
        ranked.min().map_or_else(|| self.nearest(line), |(.., other)| other)
    }

    /// The last line of the old text that is kept above `line` of the new one, or 0.
    pub fn kept_above(&self, line: Line) -> Line {
        let above = self.0.iter().filter(|(_, new, _)| *new < line).max_by_key(|(_, new, _)| *new);
        above.map_or(0, |(old, new, length)| old + (line - new).min(*length) - 1)
    }

    /// Where `line` is now, also if it is among lines that as many others have replaced.
    pub fn follow_or_replacement(&self, line: Line) -> Option<Line> {
        let (old, new, _) = self.run_at_or_before(line).unwrap_or((1, 1, 0));
        let next = self.0.get(self.0.partition_point(|run| run.0 <= line));
        let is_replaced = next.is_none_or(|next| next.1.checked_sub(new) == Some(next.0 - old));
        let replacement = new.saturating_add(line.saturating_sub(old));
        self.follow(line)
            .or_else(|| (is_replaced && !self.reaches(replacement)).then_some(replacement))
    }

    /// Whether less than half of the lines of `old` are left.
    pub fn rewrites(&self, old: &Spec) -> bool {
        self.0.iter().map(|(.., length)| length).sum::<usize>() * 2 < old.line_count()
    }

    /// Whether the block at `lines` of `old` says the same in `new`.
    pub fn keeps(&self, old: &Spec, new: &Spec, lines: Lines) -> bool {
        let says_the_same =
            |first| old.words_in(lines.clone()) == new.words_in(new.block_around(first));
        lines.clone().all(|line| self.follow(line).is_some())
            && self.follow(*lines.start()).is_some_and(says_the_same)
    }

    /// Whether `line` of the new text is one that was kept.
    fn reaches(&self, line: Line) -> bool {
        self.0.iter().any(|(_, new, length)| (*new..new.saturating_add(*length)).contains(&line))
    }

    fn run_at_or_before(&self, line: Line) -> Option<(Line, Line, usize)> {
        self.0.get(self.0.partition_point(|run| run.0 <= line).checked_sub(1)?).copied()
    }
}

fn words(line: &str) -> HashSet<&str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// A line that has been ticked is the same line.
fn trimmed_lines(spec: &Spec) -> Vec<Cow<'_, str>> {
    spec.numbered().map(|(_, line)| checkboxes::emptied(line.trim_end())).collect()
}

/// Each section's lines from its first word on, or `None` where two sections are alike.
fn unique_sections(spec: &Spec) -> HashMap<&str, Option<Lines>> {
    let mut places = HashMap::new();
    for section in spec.sections() {
        let first = section.lines.clone().find(|line| !spec.line(*line).trim().is_empty());
        let lines = first.map(|first| first..=*section.lines.end());
        places
            .entry(spec.slice(section.lines).trim())
            .and_modify(|seen| *seen = None)
            .or_insert(lines);
    }
    places
}

/// The same for the blocks that have a line for which `is_loose` holds.
fn unique_wordings(spec: &Spec, is_loose: impl Fn(Line) -> bool) -> HashMap<&str, Option<Lines>> {
    let mut places = HashMap::new();
    for Block { lines, .. } in &spec.outline().blocks {
        if lines.clone().any(&is_loose)
            && spec.words_in(lines.clone()).contains(char::is_alphanumeric)
        {
            places
                .entry(spec.words_in(lines.clone()))
                .and_modify(|seen| *seen = None)
                .or_insert(Some(lines.clone()));
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_followed_through_a_move_and_a_new_wrapping_but_not_a_new_wording() {
        let old = Spec::new("## A\n\nOne two\nthree.\n\nGone.\n\n## B\n\nStays.\n");
        let new = Spec::new("## B\n\nStays.\n\n## A\n\nOne two three.\n\nNew.\n");
        let moves = Moves::between(&old, &new);
        assert_eq!([3, 4, 6, 10].map(|line| moves.follow(line)), [Some(7), Some(7), None, Some(3)]);
        assert!(moves.keeps(&old, &new, 3..=4) && !moves.keeps(&old, &new, 6..=6));
    }
}
