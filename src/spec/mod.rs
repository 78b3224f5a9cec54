//! A spec as text: reading it, its outline, following its lines through edits, and inserting
//! notes that can be taken out again.

pub mod additions;
mod anchors;
pub mod checkboxes;
mod embedded;
mod files;
pub mod folders;
pub mod foreign;
mod grouping;
pub mod insert;
mod joining;
pub mod markdown;
mod moves;
mod outline;
mod passage;
mod prose;
mod read;
pub mod rewriting;
mod sentences;
pub mod sources;
pub mod splice;
pub mod strike;
pub(crate) mod topic;
mod traces;
mod wording;

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

pub use anchors::SectionMark;
pub use files::{FileKind, SpecFile};
pub use moves::Moves;
pub use outline::{Block, BlockKind, Heading, Outline, Section};
pub use passage::{Passage, significant};
pub use read::{MAX_BYTES, read_file, read_grilled, read_maybe_empty, read_stream};
pub use traces::Trace;

use crate::sys::text;

/// Counted from 1.
pub type Line = usize;
pub type Lines = RangeInclusive<Line>;

/// The text of a spec with `\n` line ends and no byte-order mark or colour code, so that the same
/// words give the same result however they were saved.
#[derive(Debug, Clone, Default)]
pub struct Spec {
    text: String,
    starts: Vec<usize>,
    /// The bytes of each file that is embedded in the text.
    embedded: OnceLock<Vec<Range<usize>>>,
    files: OnceLock<Vec<SpecFile>>,
    outline: OnceLock<Outline>,
    digest: OnceLock<String>,
    wording: OnceLock<wording::Wording>,
    sentences: OnceLock<sentences::Sentences>,
}

impl Spec {
    pub fn new(saved: &str) -> Self {
        let mut text = String::with_capacity(saved.len() + 1);
        let (saved, mut starts) = (text::without_colours(saved), Vec::new());
        for (line, _) in saved_lines(saved.strip_prefix('\u{feff}').unwrap_or(&saved)) {
            starts.push(text.len());
            text.push_str(line);
            text.push('\n');
        }
        Self { text, starts, ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| text::digest(&self.text))
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self))
    }

    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    pub fn has_line(&self, line: Line) -> bool {
        (1..=self.line_count()).contains(&line)
    }

    /// One line without its ending; empty if there is no such line.
    pub fn line(&self, line: Line) -> &str {
        self.slice(line..=line).trim_end_matches('\n')
    }

    /// Whole lines, as far as they exist.
    pub fn slice(&self, lines: Lines) -> &str {
        self.text
            .get(self.offset_of(*lines.start())..self.offset_of(lines.end().saturating_add(1)))
            .unwrap_or("")
    }

    pub fn numbered(&self) -> impl Iterator<Item = (Line, &str)> {
        (1..).zip(self.text.split_terminator('\n'))
    }

    /// Where a line starts in [`Self::text`].
    pub fn offset_of(&self, line: Line) -> usize {
        self.starts.get(line.saturating_sub(1)).copied().unwrap_or(self.text.len())
    }

    /// Where a line ends in [`Self::text`], before its line break.
    pub fn end_of(&self, line: Line) -> usize {
        self.offset_of(line) + self.line(line).len()
    }

    /// The line that holds a byte of [`Self::text`].
    pub fn line_at(&self, offset: usize) -> Line {
        self.starts.partition_point(|start| *start <= offset).max(1)
    }
}

/// Each line of a file as it was saved, with its own ending: LF, CRLF, CR or none.
fn saved_lines(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (line, tail) =
            rest.split_at(memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len()));
        let ending;
        (ending, rest) =
            tail.split_at(if tail.starts_with("\r\n") { 2 } else { tail.len().min(1) });
        (line.len() + ending.len() > 0).then_some((line, ending))
    })
}
