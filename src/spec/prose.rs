//! The words of a spec that a reader would take as prose.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use regex::Regex;

use super::{Line, Spec, markdown};
use crate::sys::text::pattern;

/// The parts of an HTML block that are not shown as text.
static HTML_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)<!--.*?(?:-->|$)|<(?:pre|code|script|style)\b.*?(?:</(?:pre|code|script|style)>|$)|<[^>]*>",
    )
});

impl Spec {
    /// The words of each line, without fenced code, comments and front matter.
    ///
    /// Specs come from Notion, Word and reStructuredText too, so text counts as prose wherever it
    /// is not plainly code: in HTML, indented, or under a row of tildes.
    pub fn prose(&self) -> Vec<(Line, String)> {
        let skipped = markdown::front_matter_len(self.text());
        let mut prose = Prose { spec: self, lines: Vec::new() };
        let mut in_code = false;
        for (event, span) in markdown::parser(&self.text()[skipped..]).into_offset_iter() {
            let span = span.start + skipped..span.end + skipped;
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    in_code = true;
                    if !self.is_code(&kind, span.start) {
                        prose.add_source(span);
                    }
                }
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Start(Tag::HtmlBlock) => prose.add_html(span),
                Event::Text(words) if !in_code => prose.add(span.start, &words),
                Event::Code(_) | Event::Start(Tag::TableCell) => prose.add(span.start, " "),
                _ => {}
            }
        }
        prose.lines
    }

    fn is_code(&self, kind: &CodeBlockKind<'_>, offset: usize) -> bool {
        let CodeBlockKind::Fenced(language) = kind else { return false };
        let line = self.line_at(offset);
        let (title, fence) = (self.line(line - 1).trim(), self.line(line).trim());
        let underlines = line > 1 && !title.is_empty() && !title.ends_with(':') && fence.len() > 3;
        !(language.is_empty() && fence.starts_with('~') && underlines)
    }
}

struct Prose<'a> {
    spec: &'a Spec,
    lines: Vec<(Line, String)>,
}

impl Prose<'_> {
    fn add(&mut self, offset: usize, words: &str) {
        let line = self.spec.line_at(offset);
        match self.lines.last_mut() {
            Some((last, text)) if *last == line => text.push_str(words),
            _ => self.lines.push((line, words.to_owned())),
        }
    }

    fn add_source(&mut self, span: Range<usize>) {
        let mut offset = span.start;
        for piece in self.spec.text()[span].split_inclusive('\n') {
            if !piece.trim().is_empty() {
                self.add(offset, &format!("{} ", piece.trim()));
            }
            offset += piece.len();
        }
    }

    fn add_html(&mut self, span: Range<usize>) {
        let mut start = span.start;
        for markup in HTML_MARKUP.find_iter(&self.spec.text()[span.clone()]) {
            self.add_source(start..span.start + markup.start());
            start = span.start + markup.end();
        }
        self.add_source(start..span.end);
    }
}
