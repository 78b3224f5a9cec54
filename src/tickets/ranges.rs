//! Sets of a spec's lines, kept as ranges.

use crate::spec::{Line, Lines, Spec};

/// In order, and apart.
pub fn merged(ranges: impl IntoIterator<Item = Lines>) -> Vec<Lines> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_by_key(|lines| (*lines.start(), std::cmp::Reverse(*lines.end())));
    ranges.dedup_by(|next, last| {
        let overlaps = next.start() <= last.end();
        if overlaps {
            *last = *last.start()..=*last.end().max(next.end());
        }
        overlaps
    });
    ranges
}

/// Those of the lines that are not blank.
pub fn written<'a>(ranges: &'a [Lines], spec: &'a Spec) -> impl Iterator<Item = Line> + 'a {
    ranges.iter().cloned().flatten().filter(|line| !spec.line(*line).trim().is_empty())
}

/// In order, with ranges that only blank lines part made one.
pub fn joined(ranges: Vec<Lines>, spec: &Spec) -> Vec<Lines> {
    let mut ranges = merged(ranges);
    ranges.dedup_by(|next, last| {
        let touches = spec.slice(last.end() + 1..=next.start() - 1).trim().is_empty();
        if touches {
            *last = *last.start()..=*next.end();
        }
        touches
    });
    ranges
}
