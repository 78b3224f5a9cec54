//! A text being read: the spec, or a file that a card cites.

use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::highlight::Tokens;
use super::step::{Step, cycle};
use crate::spec::{Line, Spec};

#[derive(Debug, Clone)]
pub struct Reader {
    pub text: Arc<Spec>,
    /// Arrives later; until then the text is plain.
    pub tokens: Option<Arc<Tokens>>,
    /// The line at the top, so that a resize keeps the place.
    pub top: Line,
    /// How many wrapped rows of that line are scrolled away.
    pub skipped: usize,
    pub marked: Vec<Line>,
}

/// Lines shown above one that is jumped to.
const LEAD: usize = 3;

impl Reader {
    pub fn new(text: Arc<Spec>) -> Self {
        Self { text, tokens: None, top: 1, skipped: 0, marked: Vec::new() }
    }

    pub fn show(&mut self, marked: Vec<Line>) {
        let line = marked.first().copied().unwrap_or(self.text.line_count());
        (self.top, self.skipped, self.marked) = (line.saturating_sub(LEAD).max(1), 0, marked);
    }

    /// `rows` says how many rows a line takes on screen, notes included.
    #[must_use]
    pub fn scrolled(
        &self,
        step: Step,
        height: usize,
        rows: impl Fn(Line) -> usize,
    ) -> (Line, usize) {
        let last = self.text.line_count().max(1);
        let walk = |(mut line, skipped): (Line, usize), by: isize| {
            let mut row = skipped.min(rows(line) - 1).cast_signed() + by;
            while row < 0 && line > 1 {
                line -= 1;
                row += rows(line).cast_signed();
            }
            while line < last && row >= rows(line).cast_signed() {
                row -= rows(line).cast_signed();
                line += 1;
            }
            (line, row.max(0).cast_unsigned())
        };
        let end = walk((last, usize::MAX), 1 - height.cast_signed());
        let here = (self.top.min(last), self.skipped);
        match step {
            Step::First => (1, 0),
            Step::Last => end,
            by => walk(here, by.distance(height)).min(end.max(here)),
        }
    }

    /// Goes to the next line that matches, wrapping around. False if none does.
    pub fn find(
        &mut self,
        pattern: &Regex,
        direction: isize,
        matches_note: impl Fn(Line) -> bool,
    ) -> bool {
        let count = self.text.line_count();
        let from =
            self.marked.first().copied().filter(|line| (self.top..=self.top + LEAD).contains(line));
        let found = cycle(from.unwrap_or(self.top - 1).checked_sub(1), count, direction)
            .map(|index| index + 1)
            .find(|line| pattern.is_match(self.text.line(*line)) || matches_note(*line));
        found.map(|line| self.show(vec![line])).is_some()
    }
}

/// Matches `words` as typed, and in any case if they have no capital.
pub fn search_pattern(words: &str) -> Option<Regex> {
    let mut builder = RegexBuilder::new(&regex::escape(words));
    builder
        .case_insensitive(!words.contains(char::is_uppercase))
        .build()
        .ok()
        .filter(|_| !words.is_empty())
}
