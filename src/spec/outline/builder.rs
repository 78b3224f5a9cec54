//! Builds an outline from the Markdown parser's events.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Block, BlockKind, Heading, Outline};
use crate::spec::{Spec, markdown};
use crate::sys::text;

impl Outline {
    pub(in crate::spec) fn of(spec: &Spec) -> Self {
        let skipped = markdown::front_matter_len(spec.text());
        let mut builder =
            Builder { spec, outline: Self::default(), open: Vec::new(), opens_list: false };
        if skipped > 0 {
            builder.add(BlockKind::FrontMatter, 0..skipped);
        }
        for (event, span) in markdown::parser(&spec.text()[skipped..]).into_offset_iter() {
            builder.take(event, span.start + skipped..span.end + skipped);
        }
        let mut outline = builder.outline;
        Heading::close_all(&mut outline.headings, spec.line_count());
        outline.title = match spec.files().first() {
            Some(_) => spec.first_file().0.outline().title.clone(),
            None => declared_title(&spec.text()[..skipped]).or_else(|| outline.heading_title()),
        };
        outline
    }
}

struct Builder<'a> {
    spec: &'a Spec,
    outline: Outline,
    open: Vec<Open>,
    /// Whether the next item is the first of an outermost list.
    opens_list: bool,
}

/// An element that the parser has entered.
#[derive(Clone, Copy)]
enum Open {
    List {
        numbered: bool,
    },
    Item(usize),
    Heading,
    /// Anything whose inside is not outlined.
    Opaque,
}

impl Builder<'_> {
    fn take(&mut self, event: Event<'_>, span: Range<usize>) {
        let in_heading = matches!(self.open.first(), Some(Open::Heading));
        match event {
            Event::Start(tag) => {
                let opened = self.enter(&tag, span);
                self.open.push(opened);
            }
            Event::End(end) => {
                self.open.pop();
                if let (TagEnd::Heading(_), Some(heading)) = (end, self.outline.headings.last_mut())
                {
                    heading.text = text::one_line(&heading.text);
                }
            }
            Event::Rule if self.open.is_empty() => self.add(BlockKind::Other, span),
            Event::Text(words) | Event::Code(words) if in_heading => self.extend_heading(&words),
            Event::SoftBreak if in_heading => self.extend_heading(" "),
            Event::TaskListMarker(done) => {
                let line = self.spec.line_at(span.start);
                if let Some(block) = self.outline.blocks.last_mut()
                    && *block.lines.start() == line
                    && let BlockKind::Item { ticked, .. } = &mut block.kind
                {
                    *ticked = Some(done);
                }
            }
            _ => {}
        }
    }

    fn enter(&mut self, tag: &Tag<'_>, span: Range<usize>) -> Open {
        let kind = match (self.open.last(), tag) {
            (None | Some(Open::Item(_)), Tag::List(first)) => {
                self.opens_list = self.open.is_empty();
                return Open::List { numbered: first.is_some() };
            }
            (Some(&Open::List { numbered }), Tag::Item) => {
                let indent = self.content_column(span.start);
                self.add(BlockKind::Item { indent, numbered, ticked: None }, span);
                if std::mem::take(&mut self.opens_list) {
                    let first = self.outline.blocks.last().map(|item| *item.lines.start());
                    self.outline.list_starts.extend(first);
                }
                return Open::Item(self.outline.blocks.len() - 1);
            }
            (Some(_), _) => return Open::Opaque,
            (None, Tag::Heading { level, .. }) => {
                let line = self.spec.line_at(span.start);
                let heading =
                    Heading { level: *level as usize, text: String::new(), lines: line..=line };
                self.outline.headings.push(heading);
                self.add(BlockKind::Heading, span);
                return Open::Heading;
            }
            (None, Tag::Paragraph) => BlockKind::Paragraph,
            (None, Tag::CodeBlock(_)) => BlockKind::Code,
            (None, Tag::HtmlBlock) => BlockKind::Html,
            (None, Tag::Table(_)) => BlockKind::Table,
            (None, _) => BlockKind::Other,
        };
        self.add(kind, span);
        Open::Opaque
    }

    fn add(&mut self, kind: BlockKind, span: Range<usize>) {
        let source = &self.spec.text()[span.clone()];
        let first = span.end - source.trim_ascii_start().len();
        let last = span.start + source.trim_ascii_end().len().saturating_sub(1);
        let parent = self.open.iter().rev().find_map(|open| match open {
            Open::Item(index) => Some(*index),
            _ => None,
        });
        let lines = self.spec.line_at(first.min(last))..=self.spec.line_at(last);
        self.outline.blocks.push(Block { kind, lines, parent });
    }

    fn extend_heading(&mut self, words: &str) {
        if let Some(heading) = self.outline.headings.last_mut() {
            heading.text.push_str(words);
        }
    }

    /// Where the content of the list item at `offset` starts, by CommonMark's rule.
    fn content_column(&self, offset: usize) -> usize {
        let text = self.spec.text();
        let marker = text.len() - text[offset..].trim_ascii_start().len();
        let line = self.spec.line_at(marker);
        let before = marker - self.spec.starts[line - 1];
        let line = self.spec.line(line);
        let marker_end = line[before..].find([' ', '\t']).map_or(line.len(), |at| before + at);
        let content = line.len() - line[marker_end..].trim_ascii_start().len();
        let (marker_column, content_column) =
            (column(&line[..marker_end]), column(&line[..content]));
        let is_code_or_empty = content == line.len() || content_column > marker_column + 4;
        if is_code_or_empty { marker_column + 1 } else { content_column }
    }
}

fn column(prefix: &str) -> usize {
    prefix.bytes().fold(0, |at, byte| if byte == b'\t' { at / 4 * 4 + 4 } else { at + 1 })
}

fn declared_title(front_matter: &str) -> Option<String> {
    let value = front_matter
        .lines()
        .find_map(|line| line.strip_prefix("title")?.trim_start().strip_prefix([':', '=']))?;
    let title = value.trim().trim_matches(['"', '\'']);
    // `>` and `|` open a YAML block whose text is on the following lines.
    (!title.is_empty() && !title.starts_with(['>', '|'])).then(|| text::one_line(title))
}
