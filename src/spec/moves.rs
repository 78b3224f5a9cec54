//! Follows lines from one text of a spec to the next.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp};

use super::{Line, Lines, Spec};

/// After this the diff settles for a coarser answer, which only asks more to be confirmed.
const DIFF_TIME: Duration = Duration::from_secs(2);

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
        for (digest, lines) in unique_sections(old) {
            if let (Some(from), Some(Some(to))) = (lines, places.get(&digest)) {
                from.zip(to.clone()).for_each(|(from, to)| targets[from - 1] = Some(to));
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
        (line < old + length).then(|| new + line - old)
    }

    /// Where `line` is now, or the place that its replacement would have.
    pub fn nearest(&self, line: Line) -> Line {
        self.run_at_or_before(line).map_or(1, |(old, new, length)| new + (line - old).min(length))
    }

    /// Whether `lines` are all kept, with nothing put between them.
    pub fn keeps(&self, lines: &Lines) -> bool {
        self.run_at_or_before(*lines.start())
            .is_some_and(|(old, _, length)| *lines.end() < old + length)
    }

    fn run_at_or_before(&self, line: Line) -> Option<(Line, Line, usize)> {
        self.0.get(self.0.partition_point(|run| run.0 <= line).checked_sub(1)?).copied()
    }
}

fn trimmed_lines(spec: &Spec) -> Vec<&str> {
    spec.numbered().map(|(_, line)| line.trim_end()).collect()
}

/// Each section's lines from its first word on, or `None` where two sections are alike.
fn unique_sections(spec: &Spec) -> HashMap<String, Option<Lines>> {
    let mut places = HashMap::new();
    for section in spec.sections() {
        let first = section.lines.clone().find(|line| !spec.line(*line).trim().is_empty());
        let lines = first.map(|first| first..=*section.lines.end());
        places.entry(section.digest).and_modify(|seen| *seen = None).or_insert(lines);
    }
    places
}
