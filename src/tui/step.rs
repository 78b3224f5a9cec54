//! Moving through a list or a text.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Lines(isize),
    HalfPages(isize),
    First,
    Last,
}

impl Step {
    /// How far to go in a list or text of which `page` rows show.
    pub fn distance(self, page: usize) -> isize {
        match self {
            Self::Lines(lines) => lines,
            Self::HalfPages(halves) => halves * (page / 2).max(1).cast_signed(),
            Self::First => isize::MIN / 2,
            Self::Last => isize::MAX / 2,
        }
    }

    /// The index that this step leads to among `count` entries.
    pub fn from(self, index: usize, count: usize, page: usize) -> usize {
        index.saturating_add_signed(self.distance(page)).min(count.saturating_sub(1))
    }
}

/// Each index below `count` once, starting next to `from` in `direction` and wrapping around.
pub fn cycle(from: Option<usize>, count: usize, direction: isize) -> impl Iterator<Item = usize> {
    let from = from.map_or(if direction > 0 { -1 } else { 0 }, usize::cast_signed);
    (1..=count.cast_signed())
        .map(move |step| (from + step * direction).rem_euclid(count.cast_signed()).cast_unsigned())
}
