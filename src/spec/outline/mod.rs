//! The structure of a spec: its headings, sections and blocks, by line.

mod builder;

use unicode_segmentation::UnicodeSegmentation;

use super::{Line, Lines, Spec};
use crate::sys::text;

#[derive(Debug, Clone, Default)]
pub struct Outline {
    pub title: Option<String>,
    pub headings: Vec<Heading>,
    /// Top-level blocks and list items, in order of their first line. A list is its items.
    pub blocks: Vec<Block>,
    /// The first line of each list that is in no other.
    list_starts: Vec<Line>,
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
    /// Of what it says, whatever its layout.
    pub mark: String,
}

impl Outline {
    /// The innermost block that holds `line`, or the last one before it.
    pub fn block_at(&self, line: Line) -> Option<&Block> {
        Some(&self.blocks[self.block_index_at(line)?])
    }

    pub(super) fn block_index_at(&self, line: Line) -> Option<usize> {
        let latest =
            self.blocks.partition_point(|block| *block.lines.start() <= line).checked_sub(1)?;
        let mut around = std::iter::successors(Some(latest), |index| self.blocks[*index].parent);
        Some(around.find(|index| self.blocks[*index].lines.contains(&line)).unwrap_or(latest))
    }

    /// `block`, then each list item around it.
    pub fn enclosing<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = &'a Block> {
        std::iter::successors(Some(block), |block| Some(&self.blocks[block.parent?]))
    }

    /// The block before `block`, or before the outermost list that it is in.
    pub fn block_before(&self, block: &Block) -> Option<&Block> {
        let mut first = *block.lines.start();
        if matches!(block.kind, BlockKind::Item { .. }) {
            let started = self.list_starts.partition_point(|start| *start <= first);
            first = self.list_starts[started.checked_sub(1)?];
        }
        self.block_at(first - 1)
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

    /// The headings whose sections hold `line`, the nearest first, without the title of the whole.
    pub fn headings_above(&self, line: Line) -> impl Iterator<Item = &Heading> {
        let outline = self.outline();
        let started = outline.headings.partition_point(|heading| *heading.lines.start() <= line);
        let mut level = usize::MAX;
        let is_outer = move |heading: &&Heading| {
            let is_outer = heading.level < level;
            level = level.min(heading.level);
            is_outer
        };
        let is_title = |heading: &&Heading| {
            let first = outline.headings.get(usize::from(!self.files().is_empty()));
            outline.title.as_ref() == Some(&heading.text)
                && first.is_some_and(|first| first.lines == heading.lines)
        };
        outline.headings[..started]
            .iter()
            .rev()
            .filter(is_outer)
            .filter(move |heading| !is_title(heading))
    }

    /// Whether `line` is in an HTML comment that stands by itself.
    pub fn is_comment(&self, line: Line) -> bool {
        self.outline().block_at(line).is_some_and(|block| {
            block.kind == BlockKind::Html && self.line(*block.lines.start()).starts_with("<!--")
        })
    }

    /// The two lines that head the table that `line` is in.
    pub fn table_head(&self, line: Line) -> Option<Lines> {
        let block = self.outline().block_at(line)?;
        (block.kind == BlockKind::Table && block.lines.contains(&line))
            .then(|| *block.lines.start()..=block.lines.start() + 1)
    }

    /// The sentences that `line` is part of, since a wrapped line alone often makes no sense.
    pub fn sentences_at(&self, line: Line) -> Vec<String> {
        let own = text::one_line(self.shown_line(line));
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
        // The same words mean something else under "Out of scope". The title is above everything.
        let mut above: Vec<&Heading> = Vec::new();
        let mut headings = self.outline().headings.iter().peekable();
        let section = |(&(first, title), last)| {
            let own = headings.next_if(|heading| *heading.lines.start() == first);
            above.retain(|outer| outer.lines.contains(&first));
            let parent = above
                .last()
                .map(|outer| *outer.lines.start())
                .map_or("", |line| self.words_in(line..=line));
            above.extend(own.filter(|own| own.level > 1));
            let mark = text::mark(&[parent, self.words_in(first..=last)].concat());
            Section { title, lines: first..=last, mark }
        };
        let mut sections: Vec<_> = starts.iter().zip(ends).map(section).collect();
        // Blank lines above the first heading come and go with a formatter.
        if let [blank, next, ..] = &mut sections[..]
            && self.slice(blank.lines.clone()).trim().is_empty()
        {
            next.lines = 1..=*next.lines.end();
            sections.remove(0);
        }
        sections
    }
}
