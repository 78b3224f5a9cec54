//! What a spec says, apart from how it is laid out, so that a formatter changes nothing here.
//!
//! Marks and anchors are stored in grilled files. A change to how they are made needs a migration.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

use super::{Block, markdown};
use crate::sys::text::mark;

/// Prettier rewrites the quotes and punctuation of code in these languages.
const REFORMATTED: &str = "json jsonc json5 js javascript jsx mjs cjs ts typescript tsx css scss less \
                           yaml yml graphql html vue md markdown";
const CODE_PUNCTUATION: &[char] = &['"', '\'', ',', ';', '(', ')'];

#[derive(Debug, Clone, Default)]
pub(super) struct Wording {
    /// With no spacing and no markup.
    pub words: String,
    /// Where each line's words start, and then where the last one's end.
    starts: Vec<usize>,
    /// For each block of the outline, its mark and how many before it have the same.
    pub blocks: Vec<(String, usize)>,
    pub by_mark: HashMap<String, Vec<usize>>,
}

impl Wording {
    /// `lines` are where the lines of `text` start.
    pub fn of(text: &str, lines: &[usize], blocks: &[Block]) -> Self {
        let mut wording = Self::default();
        wording.read(text, lines);
        let mut last: Option<(&RangeInclusive<usize>, String)> = None;
        for (index, block) in blocks.iter().enumerate() {
            // Lists may nest many times on one line.
            let same = last.take().filter(|(lines, _)| **lines == block.lines);
            let own =
                same.map_or_else(|| mark(wording.words_in(block.lines.clone())), |(_, own)| own);
            let alike = wording.by_mark.entry(own.clone()).or_default();
            wording.blocks.push((own.clone(), alike.len()));
            alike.push(index);
            last = Some((&block.lines, own));
        }
        wording
    }

    fn read(&mut self, text: &str, lines: &[usize]) {
        let front = markdown::front_matter_len(text);
        self.add(1, &text[..front], CODE_PUNCTUATION);
        let mut ignored: &[char] = &[];
        for (event, span) in markdown::parser(&text[front..]).into_offset_iter() {
            let line = lines.partition_point(|start| *start <= front + span.start).max(1);
            match event {
                Event::Text(text)
                | Event::Code(text)
                | Event::Html(text)
                | Event::InlineHtml(text)
                | Event::FootnoteReference(text) => self.add(line, &text, ignored),
                Event::Start(Tag::Link {
                    link_type: LinkType::Autolink | LinkType::Email, ..
                }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    self.add(line, &dest_url, &[]);
                }
                Event::Start(Tag::Strikethrough) => self.add(line, "~", &[]),
                Event::Start(Tag::TableCell) => self.add(line, "|", &[]),
                Event::TaskListMarker(true) => self.add(line, "✓", &[]),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    let language = info.split_whitespace().next().unwrap_or_default();
                    if REFORMATTED.split_whitespace().any(|known| known == language) {
                        ignored = CODE_PUNCTUATION;
                    }
                }
                Event::End(TagEnd::CodeBlock) => ignored = &[],
                // markdownlint takes these off a heading.
                Event::End(TagEnd::Heading(_)) => {
                    let start = self.starts.get(line - 1).copied().unwrap_or(self.words.len());
                    let start = start.max(self.starts.last().copied().unwrap_or(0));
                    let kept =
                        self.words[start..].trim_end_matches(['.', ',', ';', ':', '!']).len();
                    self.words.truncate(start + kept);
                }
                _ => {}
            }
        }
        self.add(lines.len() + 1, "", &[]);
    }

    fn add(&mut self, line: usize, text: &str, ignored: &[char]) {
        self.starts.resize(line.max(self.starts.len()), self.words.len());
        self.words.extend(text.split(|c: char| c.is_whitespace() || ignored.contains(&c)));
    }

    pub fn words_in(&self, lines: RangeInclusive<usize>) -> &str {
        let start = |line: usize| {
            self.starts.get(line.saturating_sub(1)).copied().unwrap_or(self.words.len())
        };
        self.words.get(start(*lines.start())..start(lines.end().saturating_add(1))).unwrap_or("")
    }
}
