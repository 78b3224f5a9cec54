//! Copies lines out of a spec so that they still read well apart from the rest.

use std::collections::HashMap;
use std::path::Path;

use super::ranges::{joined, merged};
use super::{Plan, headings};
use crate::cookoff::rules::Overruled;
use crate::spec::markdown::{literal, without_embedded_files};
use crate::spec::{BlockKind, Heading, Line, Lines, Spec};

/// The lines as they are, under the headings that give them their meaning, which go below the
/// ticket's own. Overruled words are marked.
pub fn copy(plan: &Plan, ranges: &[Lines], overruled: &Overruled, bytes: usize) -> String {
    let (spec, mut text) = (&plan.spec, String::new());
    let headings = &spec.outline().headings;
    let is_heading =
        |line| headings.binary_search_by_key(&line, |heading| *heading.lines.start()).is_ok();
    let heads = ranges.iter().filter_map(|lines| {
        spec.table_head(*lines.start()).or_else(|| spec.table_head(*lines.end()))
    });
    let above = ranges.iter().flat_map(|lines| spec.headings_above(*lines.start()));
    let above = above.filter(|heading| !is_title_of_a_file(spec, heading));
    let above = above.map(|heading| spec.block_around(*heading.lines.start()));
    let ranges = merged(ranges.iter().cloned().chain(heads).chain(above));
    for (index, lines) in ranges.iter().enumerate() {
        let indent = loose_indent(spec, *lines.start());
        for line in lines.clone() {
            let source = spec.line(line);
            // Never inside a block, whose fence would be left open.
            let block = spec.block_around(line);
            if line == *block.start().max(lines.start())
                && text.len() + spec.slice(block).len() > bytes
            {
                let first = Path::new(&plan.spec_name);
                let file = spec.file_at(line).map(|file| first.with_file_name(&file.name));
                return format!(
                    "{text}\n*Cut for length: read on in {}, from line {}.*",
                    literal(&file.as_deref().unwrap_or(first).to_string_lossy()),
                    spec.own_line(line)
                );
            }
            let level = source.len() - source.trim_start_matches('#').len();
            if level > 0 && is_heading(line) {
                text.push_str(&"#".repeat(4usize.saturating_sub(level)));
            }
            let marked = marked(spec, line, overruled);
            text.push_str(&without_embedded_files(marked.strip_prefix(indent).unwrap_or(&marked)));
            text.push('\n');
        }
        text.extend(missing_end(spec, *lines.end()).map(|end| format!("{end}\n")));
        let next_table = ranges.get(index + 1).and_then(|next| spec.table_head(*next.start()));
        if next_table.is_none() || next_table != spec.table_head(*lines.end()) {
            text.push('\n');
        }
    }
    text
}

/// jeff's heading above one of several files, or the file's own title.
fn is_title_of_a_file(spec: &Spec, heading: &Heading) -> bool {
    let line = *heading.lines.start();
    let above = spec.outline().heading_at(line - 1).map_or(0, |above| *above.lines.start());
    heading.level == 1 && (spec.is_file_heading(line) || spec.is_file_heading(above))
}

/// The indent of a list item that is copied without the one around it, and might read as code.
fn loose_indent(spec: &Spec, line: Line) -> &str {
    let block = spec.outline().block_at(line).filter(|block| *block.lines.start() == line);
    let source = block.and_then(|block| block.parent).map_or("", |_| spec.line(line));
    &source[..source.len() - source.trim_ascii_start().len()]
}

/// A line with its overruled words struck out, or named after it where marks would not render.
fn marked(spec: &Spec, line: Line, overruled: &Overruled) -> String {
    if spec.is_file_heading(line) {
        return spec.shown_line(line).to_owned();
    }
    let source = spec.line(line);
    let kind = spec.outline().block_at(line).map(|block| block.kind);
    let is_prose =
        !matches!(kind, Some(BlockKind::Code | BlockKind::Html | BlockKind::FrontMatter));
    let is_paired =
        |text: &str| ["`", "**"].iter().all(|mark| text.matches(mark).count().is_multiple_of(2));
    let (mut text, mut after, mut done) = (String::new(), String::new(), 0);
    for (bytes, id) in overruled.on(line) {
        let (before, words) = (&source[..bytes.start], &source[bytes.clone()]);
        if words == source {
            after += &format!(" **[overruled by {id}]**");
        } else if is_prose && bytes.start >= done && is_paired(before) && is_paired(words) {
            text += &format!("{}~~{words}~~ **[overruled by {id}]**", &before[done..]);
            done = bytes.end;
        } else {
            after += &format!(" **[overruled by {id}: “{}”]**", literal(words));
        }
    }
    format!("{text}{}{after}", &source[done..])
}

/// What closes a fence or comment that the spec leaves open, which would swallow all after it.
fn missing_end(spec: &Spec, line: Line) -> Option<&str> {
    let block = spec.outline().block_at(line).filter(|block| block.parent.is_none())?;
    let text = spec.slice(block.lines.clone()).trim();
    let mark = text.chars().next()?;
    let (start, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    match block.kind {
        BlockKind::Code if "`~".contains(mark) && start.len() >= 3 => {
            Some(start).filter(|_| !rest.ends_with(start))
        }
        BlockKind::Html if text.starts_with("<!--") => {
            Some("-->").filter(|end| !rest.contains(end))
        }
        _ => None,
    }
}

/// Without rules, and without the headings and table heads whose content has all gone elsewhere.
pub fn without_bare_heads(spec: &Spec, ranges: &[Lines]) -> Vec<Lines> {
    let sections: HashMap<_, _> = headings::all(spec)
        .into_iter()
        .map(|heading| (*heading.lines.start(), heading.lines))
        .collect();
    let headed = |line: Line| match spec.table_head(line) {
        Some(head) => head.contains(&line).then(|| spec.block_around(line)),
        None if spec.is_file_heading(line) => spec.file_at(line).map(|it| line..=*it.lines.end()),
        None => sections.get(&line).cloned(),
    };
    let is_rule = |line| spec.line(line).trim() == "---" && spec.block_around(line).count() == 1;
    let is_written = |line: &Line| !spec.line(*line).trim().is_empty() && !is_rule(*line);
    let lines = || ranges.iter().cloned().flatten();
    let content: Vec<_> =
        lines().filter(|line| is_written(line) && headed(*line).is_none()).collect();
    // A heading with no text at all may be a statement in itself.
    let says_something = |section: Lines| {
        let next = content.get(content.partition_point(|line| line < section.start()));
        next.is_some_and(|line| section.contains(line))
            || !section.skip(1).any(|line| is_written(&line))
    };
    let kept = lines().filter(|line| is_written(line) && headed(*line).is_none_or(says_something));
    joined(kept.map(|line| line..=line).collect(), spec)
}
