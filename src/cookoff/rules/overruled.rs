//! Which words of a spec some answers make false.

use std::collections::HashMap;
use std::ops::Range;

use crate::cookoff::{Answer, Id};
use crate::spec::{Line, Spec};

#[derive(Default)]
pub struct Overruled(HashMap<Line, Vec<(Range<usize>, Id)>>);

impl Overruled {
    pub fn of<'a>(spec: &Spec, answers: impl Iterator<Item = (Id, &'a Answer)>) -> Self {
        let mut lines: HashMap<_, Vec<_>> = HashMap::new();
        for (id, answer) in answers {
            for (line, bytes) in answer.overrules.iter().flat_map(|words| spec.pieces(words)) {
                lines.entry(line).or_default().push((bytes, id));
            }
        }
        for pieces in lines.values_mut() {
            pieces.sort_by_key(|(bytes, id)| (bytes.start, *id));
        }
        Self(lines)
    }

    /// The bytes of `line` that are overruled, from left to right, and by which decision.
    pub fn on(&self, line: Line) -> &[(Range<usize>, Id)] {
        self.0.get(&line).map_or(&[], Vec::as_slice)
    }
}
