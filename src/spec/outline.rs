//! The structure of a spec: its headings, sections and blocks, by line.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;

use super::{Line, Lines, Spec, markdown};
use crate::base::text;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub title: Option<String>,
    pub headings: Vec<Heading>,
    /// Top-level blocks and list items, in order of their first line. A list is its items.
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub struct Heading {
    pub level: usize,
    pub text: String,
    /// From the heading to just before the next one as shallow or shallower.
    pub lines: Lines,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub kind: BlockKind,
    pub lines: Lines,
    /// The index of the list item that holds this one.
    pub parent: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    FrontMatter,
    Heading,
    Paragraph,
    /// `indent` is the column where the item's content starts.
    Item {
        indent: usize,
        numbered: bool,
        ticked: Option<bool>,
    },
    Code,
    Html,
    Table,
    Other,
}

/// The text from one heading to the next of any level: the unit that is examined again.
#[derive(Debug, Clone)]
pub struct Section<'a> {
    pub title: &'a str,
    pub lines: Lines,
    pub digest: String,
}

impl Outline {
    pub(super) fn of(spec: &Spec) -> Self {
        let skipped = markdown::front_matter_len(spec.text());
        let mut builder = Builder { spec, outline: Self::default(), open: Vec::new() };
        if skipped > 0 {
            builder.add(BlockKind::FrontMatter, 0..skipped);
        }
        for (event, span) in markdown::parser(&spec.text()[skipped..]).into_offset_iter() {
            builder.take(event, span.start + skipped..span.end + skipped);
        }
        let mut outline = builder.outline;
        Heading::close_all(&mut outline.headings, spec.line_count());
        outline.title = declared_title(&spec.text()[..skipped]).or_else(|| outline.heading_title());
        outline
    }

    /// The innermost block that holds `line`, or the last one before it.
    pub fn block_at(&self, line: Line) -> Option<&Block> {
        let started = self.blocks.partition_point(|block| *block.lines.start() <= line);
        let latest = &self.blocks[started.checked_sub(1)?];
        Some(self.enclosing(latest).find(|block| block.lines.contains(&line)).unwrap_or(latest))
    }

    /// `block`, then each list item around it.
    pub fn enclosing<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Block> {
        std::iter::successors(Some(block), |block| Some(&self.blocks[block.parent?]))
    }

    /// The blocks that start within `lines`.
    pub fn blocks_in(&self, lines: &Lines) -> &[Block] {
        let first = self.blocks.partition_point(|block| block.lines.start() < lines.start());
        let end = self.blocks.partition_point(|block| block.lines.start() <= lines.end());
        &self.blocks[first..end.max(first)]
    }

    /// The nearest heading at or above `line`.
    pub fn heading_at(&self, line: Line) -> Option<&Heading> {
        let started = self.headings.partition_point(|heading| *heading.lines.start() <= line);
        self.headings.get(started.checked_sub(1)?)
    }

    /// The first heading, if it is of the first level, or opens the text and has no sibling.
    fn heading_title(&self) -> Option<String> {
        let (first, rest) = self.headings.split_first()?;
        let is_visible =
            |kind: &BlockKind| !matches!(kind, BlockKind::FrontMatter | BlockKind::Html);
        let opens =
            self.blocks.iter().map(|block| block.kind).find(is_visible) == Some(BlockKind::Heading);
        let stands_alone = opens && rest.iter().all(|heading| heading.level > first.level);
        // Markdown reads the overline of a reStructuredText title as part of it.
        let text = first
            .text
            .split_once("=== ")
            .filter(|_| first.text.starts_with("==="))
            .map_or(&*first.text, |(_, text)| text);
        (first.level == 1 || stands_alone).then(|| text.to_owned())
    }
}

impl Heading {
    /// Makes each heading reach to just before the next one as shallow or shallower.
    pub fn close_all(headings: &mut [Self], last_line: Line) {
        let mut ends = [last_line; 8];
        for heading in headings.iter_mut().rev() {
            let first = *heading.lines.start();
            heading.lines = first..=ends[heading.level];
            ends[heading.level..].fill(first - 1);
        }
    }
}

impl Spec {
    /// The lines of the innermost block that holds `line`; that line alone if none does.
    pub fn block_around(&self, line: Line) -> Lines {
        let block = self.outline().block_at(line).filter(|block| block.lines.contains(&line));
        block.map_or(line..=line, |block| block.lines.clone())
    }

    /// The two lines that head the table that `line` is in.
    pub fn table_head(&self, line: Line) -> Option<Lines> {
        let block = self.outline().block_at(line)?;
        (block.kind == BlockKind::Table && block.lines.contains(&line))
            .then(|| *block.lines.start()..=block.lines.start() + 1)
    }

    /// The sentences that `line` is part of, since a wrapped line alone often makes no sense.
    pub fn sentences_at(&self, line: Line) -> Vec<String> {
        let own = text::one_line(self.line(line));
        let is_prose =
            |block: &&Block| matches!(block.kind, BlockKind::Paragraph | BlockKind::Item { .. });
        let Some(block) = self.outline().block_at(line).filter(is_prose) else { return vec![own] };
        // A list item may hold code or a list of its own.
        let wraps = |other: &Line| {
            let is_same_block =
                self.block_around(*other) == block.lines && block.lines.contains(other);
            is_same_block && !self.line(*other).trim_start().starts_with(['|', '*'])
        };
        let beside = |other: Line| {
            Some(other)
                .filter(wraps)
                .map(|other| text::one_line(self.line(other)))
                .unwrap_or_default()
        };
        let before = beside(line - 1);
        let (joined, own) = (
            format!("{before} {own} {}", beside(line + 1)),
            before.len() + 1..before.len() + 1 + own.len(),
        );
        let sentences =
            joined.split_sentence_bound_indices().map(|(at, sentence)| (at, sentence.trim_end()));
        let touching =
            sentences.filter(|(at, sentence)| *at < own.end && at + sentence.len() > own.start);
        touching.map(|(_, sentence)| sentence.trim_start().to_owned()).collect()
    }

    /// Every line is in exactly one section.
    pub fn sections(&self) -> Vec<Section<'_>> {
        let headings = self.outline().headings.iter();
        let mut starts: Vec<_> = headings.map(|h| (*h.lines.start(), h.text.as_str())).collect();
        if starts.first().is_none_or(|(line, _)| *line > 1) {
            starts.insert(0, (1, ""));
        }
        let ends = starts.iter().skip(1).map(|(line, _)| line - 1).chain([self.line_count()]);
        let section = |(&(first, title), last)| {
            let digest = text::digest(self.slice(first..=last).trim());
            Section { title, lines: first..=last, digest }
        };
        starts.iter().zip(ends).map(section).collect()
    }
}

struct Builder<'a> {
    spec: &'a Spec,
    outline: Outline,
    open: Vec<Open>,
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
                return Open::List { numbered: first.is_some() };
            }
            (Some(&Open::List { numbered }), Tag::Item) => {
                let indent = self.content_column(span.start);
                self.add(BlockKind::Item { indent, numbered, ticked: None }, span);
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
