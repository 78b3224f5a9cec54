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

/// A pattern for each topic.
struct Patterns {
    acceptance: Regex,
    non_goals: Regex,
    open_questions: Regex,
}

static TITLES: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    acceptance: pattern(
        r"(?i-u:\b(?:acceptance|success (?:criteria|metrics)|measurable|verification|validation plan|test(?:ing)? (?:plan|strategy)|done when|definition of done|(?:graduation|exit) criteria)\b|^(?:tests?|testing|verify|validation):?$)|受け入れ|受入|验收|驗收|Akzeptanz|Abnahme|[Aa]ceptación|[Aa]cceptation|[Aa]ceitação|приёмки|приемки",
    ),
    non_goals: pattern(
        r"(?i-u:\b(?:non-? ?goals?|out[ -]of[ -]scope|not (?:doing|in scope|included)|exclusions?|future (?:work|enhancements)|scope)\b)|対象外|非目标|Nicht-Ziele|[Ff]uera de alcance|[Hh]ors (?:périmètre|champ)",
    ),
    open_questions: pattern(
        r"(?i-u:\b(?:open|unresolved|outstanding|unanswered) (?:questions?|issues|points|decisions)\b|^(?:questions|unknowns):?$)|未解決|Offene Fragen|[Pp]reguntas abiertas|[Qq]uestions ouvertes",
    ),
});

static MENTIONS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    acceptance: pattern(
        r"(?i-u)\b(?:acceptance criteria|success criteria|done when|expected:|scenario:|verify that|given (?u:.*) when (?u:.*) then)",
    ),
    non_goals: pattern(
        r"(?i-u)\b(?:non-?goals?|out[ -]of[ -]scope|not in scope|outside the scope)\b",
    ),
    open_questions: pattern(r"(?i-u)\bopen questions?\b"),
});

impl Patterns {
    fn of(&self, topic: Topic) -> &Regex {
        match topic {
            Topic::Acceptance => &self.acceptance,
            Topic::NonGoals => &self.non_goals,
            Topic::OpenQuestions => &self.open_questions,
        }
    }
}

pub fn is_title(topic: Topic, title: &str) -> bool {
    TITLES.of(topic).is_match(title)
}

/// Whether running text takes up the topic.
pub fn is_mentioned(topic: Topic, words: &str) -> bool {
    MENTIONS.of(topic).is_match(words)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_is_found_under_a_heading_or_a_label_but_not_under_the_title() {
        let spec =
            Spec::new("# Test plan\n\n**Done when:**\n\n- It runs\n\n## Non-goals\n\nSpeed.\n");
        assert_eq!(ranges(&spec, Topic::Acceptance), [3..=5]);
        assert_eq!(ranges(&spec, Topic::NonGoals), [7..=9]);
        assert!(ranges(&spec, Topic::OpenQuestions).is_empty());
    }
}
