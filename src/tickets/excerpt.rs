//! Copies lines out of a spec so that they still read well apart from the rest.

use std::collections::HashMap;
use std::path::Path;

use super::ranges::{joined, merged};
use super::{Plan, headings, labels};
use crate::cookoff::rules::Overruled;
use crate::spec::markdown::literal;
use crate::spec::splice::{self, Splice};
use crate::spec::strike::RunningText;
use crate::spec::{BlockKind, Heading, Line, Lines, Spec, topic};

/// The lines as they are, under the headings and labels that give them their meaning. Those
/// headings go below the ticket's own. Overruled words are marked.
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
    let labels = ranges.iter().flat_map(|lines| labels::above(spec, *lines.start()));
    let ranges = merged(ranges.iter().cloned().chain(heads).chain(above).chain(labels));
    for (index, lines) in ranges.iter().enumerate() {
        let indent = loose_indent(spec, *lines.start(), &ranges);
        for line in lines.clone() {
            let source = spec.line(line);
            // Never inside a block, whose fence would be left open.
            let block = spec.block_around(line);
            if line == *block.start().max(lines.start())
                && text.len() + spec.without_embedded_files(block).len() > bytes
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
                text.push_str(&"#".repeat((level + 2).clamp(4, 6) - level.min(6)));
            }
            let marked = match spec.line_without_embedded_files(line) {
                Some(rest) if rest.is_empty() => continue,
                Some(rest) => overruled
                    .on(line)
                    .iter()
                    .fold(rest, |text, (_, id)| format!("{text} **[overruled by {id}]**")),
                None => marked(spec, line, overruled),
            };
            text.push_str(marked.strip_prefix(indent).unwrap_or(&marked));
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
fn loose_indent<'a>(spec: &'a Spec, line: Line, copied: &[Lines]) -> &'a str {
    let outline = spec.outline();
    let block = outline.block_at(line).filter(|block| *block.lines.start() == line);
    let around = block.into_iter().flat_map(|block| outline.enclosing(block));
    let around = around.take_while(|it| topic::holds(copied, *it.lines.start()));
    let outermost = around.last().filter(|block| block.parent.is_some());
    let source = outermost.map_or("", |block| spec.line(*block.lines.start()));
    &source[..source.len() - source.trim_ascii_start().len()]
}

/// A line with its overruled words struck out, or named after it where marks would not render.
fn marked(spec: &Spec, line: Line, overruled: &Overruled) -> String {
    if spec.is_file_heading(line) {
        return spec.shown_line(line).to_owned();
    }
    let (source, pieces) = (spec.line(line), overruled.on(line));
    if pieces.is_empty() {
        return source.to_owned();
    }
    // An emphasis may reach over lines, so the whole block is parsed.
    let outline = spec.outline();
    let block = outline.block_at(line).and_then(|block| outline.enclosing(block).last());
    let lines = block.map(|it| it.lines.clone()).filter(|it| it.contains(&line));
    let lines = lines.unwrap_or(line..=line);
    let (block, start) = (
        Spec::new(spec.slice(lines.clone())),
        spec.offset_of(line) - spec.offset_of(*lines.start()),
    );
    let running = RunningText::of(&block);

    let (mut struck, mut names, mut after) = (Vec::new(), Vec::new(), String::new());
    for (bytes, id) in pieces {
        let goes_on = bytes.end >= source.trim_end().len()
            && lines.contains(&(line + 1))
            && overruled.on(line + 1).first().is_some_and(|(next, other)| {
                other == id && spec.line(line + 1)[..next.start].trim().is_empty()
            });
        let (words, name) = (&source[bytes.clone()], format!(" **[overruled by {id}]**"));
        let ranges = running.to_strike(&(start + bytes.start..start + bytes.end));
        let own = start..start + source.len();
        let ranges =
            ranges.filter(|all| all.iter().all(|it| own.start <= it.start && it.end <= own.end));
        match ranges.as_deref() {
            _ if words == source && lines.start() == lines.end() => after += &name,
            Some(ranges @ [.., last]) => {
                struck.extend_from_slice(ranges);
                // Behind the marks that close around those words.
                let rest = source[last.end - start..].trim_start_matches(['*', '_']);
                names.extend((!goes_on).then(|| Splice::insertion(own.end - rest.len(), name)));
            }
            Some([]) | None if words == source => after += &name,
            Some([]) | None => after += &format!(" **[overruled by {id}: “{}”]**", literal(words)),
        }
    }
    let mut splices = [running.marks(struck), names].concat();
    splices.sort_by_key(|splice| splice.bytes.start);
    splice::within(block.text(), start..start + source.len(), &splices) + &after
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

/// Without rules, and without the headings, labels and table heads whose content has all gone elsewhere.
pub fn without_bare_heads(spec: &Spec, ranges: &[Lines]) -> Vec<Lines> {
    let sections: HashMap<_, _> = headings::all(spec)
        .into_iter()
        .map(|heading| (*heading.lines.start(), heading.lines))
        .collect();
    let headed = |line: Line| match spec.table_head(line) {
        Some(head) => head.contains(&line).then(|| spec.block_around(line)),
        None if spec.is_file_heading(line) => spec.file_at(line).map(|it| line..=*it.lines.end()),
        None => sections.get(&line).cloned().or_else(|| labels::with_its_list(spec, line)),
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
