//! Finds the parts of a spec that speak of one topic, by their headings and labels.

use std::sync::LazyLock;

use regex::Regex;

use super::{BlockKind, Line, Lines, Spec, markdown};
use crate::sys::text::pattern;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Acceptance,
    NonGoals,
    OpenQuestions,
}

/// A label is a short line that works as a heading, such as `**Done when:**`.
const LONGEST_LABEL: usize = 60;

static TITLES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?i-u:\b(?:acceptance|success (?:criteria|metrics)|measurable|verification|validation plan|test(?:ing)? (?:plan|strategy)|done when|definition of done|(?:graduation|exit) criteria)\b|^(?:tests?|testing|verify|validation):?$)|受け入れ|受入|验收|驗收|Akzeptanz|Abnahme|[Aa]ceptación|[Aa]cceptation|[Aa]ceitação|приёмки|приемки",
        r"(?i-u:\b(?:non-? ?goals?|out[ -]of[ -]scope|not (?:doing|in scope|included)|exclusions?|future (?:work|enhancements)|scope)\b)|対象外|非目标|Nicht-Ziele|[Ff]uera de alcance|[Hh]ors (?:périmètre|champ)",
        r"(?i-u:\b(?:open|unresolved|outstanding|unanswered) (?:questions?|issues|points|decisions)\b|^(?:questions|unknowns):?$)|未解決|Offene Fragen|[Pp]reguntas abiertas|[Qq]uestions ouvertes",
    ]
    .map(pattern)
});

static MENTIONS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"(?i-u)\b(?:acceptance criteria|success criteria|done when|expected:|verify that|given (?u:.*) when (?u:.*) then)",
        r"(?i-u)\b(?:non-?goals?|out[ -]of[ -]scope|not in scope|outside the scope)\b",
        r"(?i-u)\bopen questions?\b",
    ]
    .map(pattern)
});

pub fn is_title(topic: Topic, title: &str) -> bool {
    TITLES[topic as usize].is_match(title)
}

/// Whether running text takes up the topic.
pub fn is_mentioned(topic: Topic, words: &str) -> bool {
    MENTIONS[topic as usize].is_match(words)
}

/// The sections on `topic`, and the lists under a label for it: in order, and apart.
pub fn ranges(spec: &Spec, topic: Topic) -> Vec<Lines> {
    let outline = spec.outline();
    let is_document_title = |title: &String| outline.title.as_ref() == Some(title);
    let titled =
        outline.headings.iter().filter(|h| is_title(topic, &h.text) && !is_document_title(&h.text));
    let mut found: Vec<Lines> = titled.map(|heading| heading.lines.clone()).collect();

    for (index, block) in outline.blocks.iter().enumerate() {
        let source = spec.slice(block.lines.clone());
        if block.kind == BlockKind::Paragraph
            && is_label(source)
            && is_title(topic, &markdown::plain(source))
        {
            let items = outline.blocks[index + 1..]
                .iter()
                .take_while(|b| matches!(b.kind, BlockKind::Item { .. }));
            found.extend(
                items.map(|item| *item.lines.end()).max().map(|last| *block.lines.start()..=last),
            );
        }
    }

    found.sort_by_key(|lines| *lines.start());
    found.dedup_by(|inner, outer| outer.contains(inner.start()));
    found
}

/// Whether one of `ranges`, which are in order and apart, holds `line`.
pub fn holds(ranges: &[Lines], line: Line) -> bool {
    ranges
        .get(ranges.partition_point(|lines| *lines.end() < line))
        .is_some_and(|lines| lines.contains(&line))
}

fn is_label(paragraph: &str) -> bool {
    let line = paragraph.trim();
    line.len() <= LONGEST_LABEL && !line.ends_with('.')
}
