//! Editors paste an image as text, which no reader and no model can use.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Line, Lines, Spec};
use crate::sys::text::pattern;

const OPENING: &str = ";base64,";
/// Anything shorter is an example.
const SHORTEST: usize = 64;
const DIGIT: &str = "[A-Za-z0-9+/=]";
/// Where it is wrapped: in a list, in a quote, or with the line breaks escaped.
const BREAK: &str = r"(?:\n[ \t>]*|[ \t]|&#1[03];|&#x[aAdD];|%0[AD])+";

/// Encoders wrap at 60 columns or more, and no word is as long.
static DATA: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?-u){OPENING}{DIGIT}*(?:{BREAK}{DIGIT}{{56}}{DIGIT}*)*")));
/// A short last line, which is known by what closes the address.
static TAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?-u)^({BREAK}{DIGIT}+)(?:[")]|'[\s/>])"#)));

impl Spec {
    /// The text with an ellipsis for each embedded file.
    pub fn without_embedded_files(&self, lines: Lines) -> Cow<'_, str> {
        let text = self.slice(lines.clone());
        let start = self.offset_of(*lines.start());
        self.shortened(start..start + text.len())
    }

    /// The same for one line, without its ending. `None` if it has no part of such a file, and
    /// empty if it only goes on with one.
    pub fn line_without_embedded_files(&self, line: Line) -> Option<String> {
        match self.shortened(self.offset_of(line)..self.end_of(line)) {
            Cow::Borrowed(_) => None,
            Cow::Owned(text) => Some(text),
        }
    }

    fn shortened(&self, bytes: Range<usize>) -> Cow<'_, str> {
        let all = self.embedded.get_or_init(|| find(&self.text));
        let later = &all[all.partition_point(|data| data.end <= bytes.start)..];
        let within = &later[..later.partition_point(|data| data.start < bytes.end)];
        if within.is_empty() {
            return self.text[bytes].into();
        }
        let (mut kept, mut done) = (String::new(), bytes.start);
        for data in within {
            if data.start >= done {
                kept.extend([&self.text[done..data.start], "…"]);
            }
            done = data.end.min(bytes.end);
        }
        (kept + &self.text[done..bytes.end]).into()
    }
}

fn find(text: &str) -> Vec<Range<usize>> {
    if !text.contains(OPENING) {
        return Vec::new();
    }
    let long = DATA.find_iter(text).filter(|data| data.len() >= OPENING.len() + SHORTEST);
    let whole = |data: regex::Match<'_>| {
        let is_wrapped = data.as_str().contains(['\n', ' ', '&', '%']);
        let tail = TAIL.captures(&text[data.end()..]).filter(|_| is_wrapped);
        data.start() + OPENING.len()..data.end() + tail.map_or(0, |tail| tail[1].len())
    };
    long.map(whole).collect()
}
