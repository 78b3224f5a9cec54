//! Replaces parts of a spec, and leaves every other byte as it was saved.

use std::ops::Range;

use super::Spec;
use crate::sys::text::colour_len;

/// New text for some bytes of [`Spec::text`]. It never reaches past the last line's end, whose
/// line break may not have been saved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub bytes: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn insertion(at: usize, text: impl Into<String>) -> Self {
        Self { bytes: at..at, text: text.into() }
    }

    /// Whether it changes any of `bytes`, or inserts between two of them.
    pub fn cuts(&self, bytes: &Range<usize>) -> bool {
        self.bytes.start < bytes.end && bytes.start < self.bytes.end
    }
}

/// `saved`, which reads as `spec`, with `splices` made. They are in order, and do not overlap.
pub fn apply(saved: &str, spec: &Spec, splices: &[Splice]) -> String {
    let mut rest = saved.strip_prefix('\u{feff}').unwrap_or(saved);
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| rest.contains(ending));
    let mut new = saved[..saved.len() - rest.len()].to_owned();
    let mut done = 0;
    for Splice { bytes, text } in splices {
        new.push_str(take(&mut rest, &spec.text()[done..bytes.start]));
        take(&mut rest, &spec.text()[bytes.clone()]);
        new.push_str(&text.replace('\n', ending.unwrap_or("\n")));
        done = bytes.end;
    }
    new + rest
}

/// Some bytes of `text` with `splices` made, all of which lie within those bytes.
pub fn within<'a>(
    text: &str,
    bytes: Range<usize>,
    splices: impl IntoIterator<Item = &'a Splice>,
) -> String {
    let (mut new, mut done) = (String::new(), bytes.start);
    for splice in splices {
        new.extend([&text[done..splice.bytes.start], &splice.text]);
        done = splice.bytes.end;
    }
    new + &text[done..bytes.end]
}

/// Where the byte at `offset` is once `splices` are made, or where its replacement starts.
pub fn follow(splices: &[Splice], offset: usize) -> usize {
    let (before, after) = splices.split_at(splices.partition_point(|it| it.bytes.end <= offset));
    let offset = after.first().map_or(offset, |next| next.bytes.start.min(offset));
    before.iter().fold(offset, |at, splice| at + splice.text.len() - splice.bytes.len())
}

/// Where the text of the splice at `index` is once all of `splices` are made.
pub fn written(splices: &[Splice], index: usize) -> Range<usize> {
    let Splice { bytes, text } = &splices[index];
    let start =
        splices[..index].iter().fold(bytes.start, |at, it| at + it.text.len() - it.bytes.len());
    start..start + text.len()
}

/// The bytes of `old` and of `new` that are left without what both start and end with.
pub fn difference(old: &str, new: &str) -> [Range<usize>; 2] {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(left, right)| left == right).map(|(c, _)| c.len_utf8()).sum()
    }
    let start = shared(old.chars().zip(new.chars()));
    let end = shared(old[start..].chars().rev().zip(new[start..].chars().rev()));
    [start..old.len() - end, start..new.len() - end]
}

/// Takes from the front of `saved` what reads as `text`.
fn take<'a>(saved: &mut &'a str, text: &str) -> &'a str {
    let whole = *saved;
    for c in text.chars() {
        while let length @ 1.. = colour_len(saved) {
            *saved = &saved[length..];
        }
        let length = if saved.starts_with("\r\n") { 2 } else { c.len_utf8() };
        *saved = saved.get(length..).unwrap_or_default();
    }
    &whole[..whole.len() - saved.len()]
}
