//! Strikes words out in Markdown.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::splice::Splice;
use super::{Spec, markdown};

/// The tags that stand in where `~~` would be shown as it is.
pub const TAGS: [&str; 2] = ["<del>", "</del>"];

/// The pieces of a spec that render as running text, in order. Marks that lie within one piece
/// cannot cross a link, a cell or an emphasis.
pub struct RunningText<'a> {
    text: &'a str,
    pieces: Vec<Piece>,
}

struct Piece {
    bytes: Range<usize>,
    /// A code span, an escape or an entity cannot be cut.
    is_whole: bool,
    is_struck: bool,
}

impl<'a> RunningText<'a> {
    pub fn of(spec: &'a Spec) -> Self {
        let text = spec.text();
        let skipped = markdown::front_matter_len(text);
        let (mut pieces, mut in_code, mut is_struck) = (Vec::new(), false, false);
        for (event, span) in markdown::parser(&text[skipped..]).into_offset_iter() {
            let mut bytes = span.start + skipped..span.end + skipped;
            match event {
                Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => in_code = true,
                Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => in_code = false,
                Event::Start(Tag::Strikethrough) => is_struck = true,
                Event::End(TagEnd::Strikethrough) => is_struck = false,
                Event::Code(_) => pieces.push(Piece { bytes, is_whole: true, is_struck }),
                Event::Text(words) if !in_code => {
                    let is_whole = *words != text[bytes.clone()];
                    let done = pieces.last().map_or(0, |last: &Piece| last.bytes.end);
                    if text.get(done..bytes.start).is_some_and(|gap| gap.ends_with('\\')) {
                        bytes.start -= 1;
                    }
                    pieces.push(Piece { bytes, is_whole, is_struck });
                }
                _ => {}
            }
        }
        Self { text, pieces }
    }

    /// What to strike so that `bytes` no longer stand. `None` if they are not running text.
    pub fn to_strike(&self, bytes: &Range<usize>) -> Option<Vec<Range<usize>>> {
        let first = self.pieces.partition_point(|piece| piece.bytes.end <= bytes.start);
        let end = self.pieces.partition_point(|piece| piece.bytes.start < bytes.end);
        let pieces = self.pieces.get(first..end).filter(|pieces| !pieces.is_empty())?;
        let covered = |Piece { bytes: own, is_whole, .. }: &Piece| match is_whole {
            true => own.clone(),
            false => own.start.max(bytes.start)..own.end.min(bytes.end),
        };
        Some(pieces.iter().filter(|piece| !piece.is_struck).map(covered).collect())
    }

    /// The marks around `ranges`, which may overlap.
    pub fn marks(&self, mut ranges: Vec<Range<usize>>) -> Vec<Splice> {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, first| {
            let joins = later.start <= first.end;
            if joins {
                first.end = first.end.max(later.end);
            }
            joins
        });
        ranges.into_iter().filter_map(|range| self.marks_around(range)).flatten().collect()
    }

    fn marks_around(&self, range: Range<usize>) -> Option<[Splice; 2]> {
        let words = self.text[range.clone()].trim();
        let start = range.end - self.text[range].trim_start().len();
        let end = start + words.len();
        let (first, last) = (words.chars().next()?, words.chars().next_back()?);
        let flanks = |inner: char, outer: Option<char>| {
            let outer = outer.unwrap_or(' ');
            let is_free = outer.is_whitespace() || outer.is_ascii_punctuation();
            inner != '~' && outer != '~' && (inner.is_alphanumeric() || is_free)
        };
        let takes_tildes = flanks(first, self.text[..start].chars().next_back())
            && flanks(last, self.text[end..].chars().next());
        let [open, close] = if takes_tildes { ["~~"; 2] } else { TAGS };
        Some([Splice::insertion(start, open), Splice::insertion(end, close)])
    }
}
