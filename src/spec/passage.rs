//! Finds quoted words in a text. Spacing and emphasis marks do not count.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Line, Lines, Spec};
use crate::sys::text::one_line;

/// How many lines a passage may lie from the one that it names, as after a formatter's reflow.
const DRIFT: usize = 5;
/// Each match that is tried costs a pass over the text.
const MOST_TRIED: usize = 10;

/// Some words of the spec, and the line where they start.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Stored")]
#[schemars(!from)]
pub struct Passage {
    pub line: Line,
    /// Empty for the whole line.
    pub words: String,
}

/// Journal 1 and stamp 1 name only a line.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Line(Line),
    Words { line: Line, words: String },
}

impl From<Stored> for Passage {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Line(line) => Self { line, words: String::new() },
            Stored::Words { line, words } => Self { line, words },
        }
    }
}

impl Spec {
    /// The bytes of [`Self::text`] that hold `words`: within `lines`, and nearest to `claimed`.
    pub fn locate(&self, words: &str, lines: Lines, claimed: Line) -> Option<Range<usize>> {
        let wanted = significant(words);
        if wanted.is_empty() {
            return None;
        }
        let (first, source) = (*lines.start(), self.slice(lines));
        let mut haystack = String::new();
        let mut starts = Vec::new();
        for line in source.lines() {
            starts.push(haystack.len());
            haystack.push_str(&significant(line));
        }
        let line_of = |offset: usize| first + starts.partition_point(|start| *start <= offset) - 1;
        let matches = haystack.match_indices(&wanted).map(|(offset, _)| offset);
        let mut nearest: Vec<_> = matches.collect();
        nearest.sort_by_key(|offset| line_of(*offset).abs_diff(claimed));

        let in_source = |found: &usize| {
            let mut letters = source.char_indices().filter(|(_, c)| is_significant(*c));
            let start = letters.nth(haystack[..*found].chars().count())?;
            let last = letters.take(wanted.chars().count() - 1).last().unwrap_or(start);
            Some(start.0..last.0 + last.1.len_utf8())
        };
        // "10" is not the start of "100".
        let is_whole = |bytes: &Range<usize>| {
            let is_letter = |c: char| c.is_ascii_alphanumeric();
            let joins =
                |left: &str, right: &str| left.ends_with(is_letter) && right.starts_with(is_letter);
            let words = &source[bytes.clone()];
            !joins(&source[..bytes.start], words) && !joins(words, &source[bytes.end..])
        };
        let mut candidates = nearest.iter().take(MOST_TRIED).filter_map(in_source);
        let bytes = candidates.find(is_whole).or_else(|| in_source(nearest.first()?))?;
        let base = self.offset_of(first);
        Some(base + bytes.start..base + bytes.end)
    }

    /// `claimed` with the line where its words really start. `None` if they are not near it.
    pub fn verify(&self, claimed: &Passage) -> Option<Passage> {
        let bytes = self.near(claimed)?;
        Some(Passage { line: self.line_at(bytes.start), words: one_line(&claimed.words) })
    }

    /// Each line that `passage` runs over, with the bytes of that line which it covers.
    pub fn pieces(&self, passage: &Passage) -> Vec<(Line, Range<usize>)> {
        if passage.words.is_empty() {
            return vec![(passage.line, 0..self.line(passage.line).len())];
        }
        let Some(bytes) = self.near(passage) else { return Vec::new() };
        let piece = |line: Line| {
            let (start, text) = (self.offset_of(line), self.line(line));
            let indent = text.len() - text.trim_start().len();
            let covered = bytes.start.saturating_sub(start).max(indent)
                ..(bytes.end - start).min(text.trim_end().len());
            (!covered.is_empty()).then_some((line, covered))
        };
        (self.line_at(bytes.start)..=self.line_at(bytes.end - 1)).filter_map(piece).collect()
    }

    /// The words of `passage`, also where it names only a line.
    pub fn words_of<'a>(&'a self, passage: &'a Passage) -> &'a str {
        if passage.words.is_empty() { self.line(passage.line).trim() } else { &passage.words }
    }

    fn near(&self, Passage { line, words }: &Passage) -> Option<Range<usize>> {
        let lines = line.saturating_sub(DRIFT).max(1)..=line.saturating_add(2 * DRIFT);
        self.locate(words, lines, *line)
    }
}

/// The characters of `text` that a quote must get right.
pub fn significant(text: &str) -> String {
    text.replace(|c| !is_significant(c), "")
}

fn is_significant(c: char) -> bool {
    !c.is_whitespace() && c != '*' && c != '`'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covered(spec: &str, line: Line, words: &str) -> Vec<String> {
        let spec = Spec::new(spec);
        let pieces = spec.pieces(&Passage { line, words: words.into() });
        pieces.into_iter().map(|(line, bytes)| spec.line(line)[bytes].to_owned()).collect()
    }

    #[test]
    fn a_passage_covers_its_own_words_across_wrapped_lines() {
        let spec = "Café opens. The **last**\n  write wins. Then it ends.\n";
        assert_eq!(covered(spec, 1, "The last write wins."), ["The **last**", "write wins."]);
        assert_eq!(covered(spec, 2, "Café"), ["Café"]);
        assert_eq!(covered(spec, 1, "The first write"), [""; 0]);
    }

    #[test]
    fn a_whole_word_comes_before_part_of_another() {
        let spec = Spec::new("Send 100 rows, on at most 10 pages.\n");
        assert_eq!(spec.pieces(&Passage { line: 1, words: "10".into() }), [(1, 26..28)]);
    }

    #[test]
    fn repeated_words_are_found_on_the_nearest_line() {
        let spec = Spec::new("It ends.\n\nIt ends.\n");
        let found = spec.verify(&Passage { line: 4, words: "It  ends".into() });
        assert_eq!(found, Some(Passage { line: 3, words: "It ends".into() }));
    }
}
