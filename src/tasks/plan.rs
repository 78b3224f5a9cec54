//! Small edits to a team's own Markdown plan. Every other byte stays as it is.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use crate::spec::{Lines, markdown};

/// From the first `#` heading with this anchor to just before the next as shallow or shallower.
pub fn section(plan: &str, anchor: &str) -> Option<Lines> {
    let mut headings =
        prose_lines(plan).filter_map(|(number, _, line)| Some((number, heading(line)?)));
    let (first, (level, _)) = headings.find(|(_, (_, title))| anchor_of(title) == anchor)?;
    let next = headings.find(|(_, (other, _))| *other <= level).map(|(number, _)| number - 1);
    Some(first..=next.unwrap_or_else(|| plan.lines().count()))
}

/// Ticks the first unindented checkbox that holds `words`.
pub fn check(plan: &str, words: &str) -> Option<String> {
    let holds = |line: &str| {
        ["- [ ] ", "- [x] ", "- [X] "]
            .iter()
            .any(|mark| line.strip_prefix(mark).is_some_and(|item| item.contains(words)))
    };
    let (_, offset, _) = prose_lines(plan).find(|(.., line)| holds(line))?;
    let (before, rest) = plan.split_at(offset);
    Some(
        rest.strip_prefix("- [ ]")
            .map_or_else(|| plan.to_owned(), |rest| format!("{before}- [x]{rest}")),
    )
}

/// Inserts `text` as a line after the section's last one that is not blank.
pub fn append(plan: &str, anchor: &str, text: &str) -> Option<String> {
    let end: usize =
        plan.split_inclusive('\n').take(*section(plan, anchor)?.end()).map(str::len).sum();
    let last = plan[..end].trim_end().len();
    let at = last + plan[last..].find(['\r', '\n']).unwrap_or(plan.len() - last);
    Some(format!("{}{}{text}{}", &plan[..at], line_ending(plan), &plan[at..]))
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.starts_with([' ', '\t'])).then_some((level, title))
}

fn anchor_of(title: &str) -> String {
    let words = title.to_lowercase().split_whitespace().collect::<Vec<_>>().join("-");
    words.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "")
}

/// The number, offset and text of each line outside fenced code.
fn prose_lines(plan: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let start = plan.len() - plan.trim_start_matches('\u{feff}').len();
    let fenced = |(event, span)| {
        matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))).then_some(span)
    };
    let fences: Vec<Range<usize>> =
        markdown::parser(&plan[start..]).into_offset_iter().filter_map(fenced).collect();
    let mut next = 0;
    (1..).zip(plan[start..].split_inclusive('\n')).filter_map(move |(number, line)| {
        let offset = next;
        next += line.len();
        let is_code = fences
            .get(fences.partition_point(|fence| fence.end <= offset))
            .is_some_and(|fence| fence.contains(&offset));
        (!is_code).then_some((number, start + offset, line))
    })
}

pub(super) fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
