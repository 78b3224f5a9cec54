//! The items of a spec's lists, as people type them.

use unicode_segmentation::UnicodeSegmentation;

use super::headings::numbered;
use super::labels::{TYPED_BULLETS, has_typed_bullet};
use super::titles::is_step;
use crate::spec::{Block, BlockKind, Line, Lines, Spec, markdown};

const ABBREVIATIONS: [&str; 4] = ["e.g.", "i.e.", "vs.", "z.B."];

/// The items of every list that has checkboxes, also those with none.
pub fn checklist(spec: &Spec, blocks: &[&Block]) -> Vec<Lines> {
    let is_item = |block: &Block| matches!(block.kind, BlockKind::Item { .. });
    let lists = blocks.chunk_by(|first, next| {
        is_item(first) && is_item(next) && *next.lines.start() <= first.lines.end() + 2
    });
    let lists = lists.filter(|list| list.iter().any(|block| spec.checkbox(block).is_some()));
    lists.flatten().map(|block| block.lines.clone()).collect()
}

/// Markdown's own, and lines that open with a bullet that Markdown does not know, such as `•`.
pub fn bullets(spec: &Spec, blocks: &[&Block]) -> Vec<Lines> {
    items(blocks, false, |line| has_typed_bullet(spec, line))
}

/// The lists that follow a line such as `To do:`, if `is_wanted` holds for its words.
pub fn under_labels(spec: &Spec, is_wanted: impl Fn(&str) -> bool) -> Vec<Lines> {
    let blocks = &spec.outline().blocks;
    let is_item = |block: &&Block| {
        matches!(block.kind, BlockKind::Item { .. }) || has_typed_bullet(spec, *block.lines.start())
    };
    let list = |(index, block): (usize, &Block)| {
        // Typed bullets are in the label's own paragraph, unless a blank line parts them.
        let first_bullet = block.lines.clone().find(|line| has_typed_bullet(spec, *line));
        let label = first_bullet.map_or(*block.lines.end(), |line| line - 1);
        block.lines.contains(&label).then_some(())?;
        let ends = blocks[index + 1..].iter().take_while(is_item).map(|it| *it.lines.end());
        let last = ends.max().or(first_bullet.map(|_| *block.lines.end()))?;
        is_wanted(&markdown::plain(spec.line(label))).then(|| label + 1..=last)
    };
    blocks
        .iter()
        .enumerate()
        .filter(|(_, it)| it.kind == BlockKind::Paragraph)
        .filter_map(list)
        .collect()
}

/// Markdown's own, and lines numbered in digits that Markdown does not know, such as `１．`.
pub fn numbered_items(spec: &Spec, blocks: &[&Block]) -> Vec<Lines> {
    items(blocks, true, |line| has_typed_number(spec, line))
}

/// The item that holds `line`, in a list that Markdown takes for a paragraph.
pub fn typed_item_around(spec: &Spec, line: Line) -> Option<Lines> {
    let block = spec.outline().block_at(line).filter(|it| it.kind == BlockKind::Paragraph)?;
    let opens_item = |line| has_typed_bullet(spec, line) || has_typed_number(spec, line);
    items(&[block], false, opens_item).into_iter().find(|item| item.contains(&line))
}

fn has_typed_number(spec: &Spec, line: Line) -> bool {
    let text = spec.line(line).trim_start();
    text.starts_with(|c: char| c.is_numeric() && !c.is_ascii()) && numbered(text).is_some()
}

/// `opens_item` is asked of the lines of paragraphs.
fn items(blocks: &[&Block], are_numbered: bool, opens_item: impl Fn(Line) -> bool) -> Vec<Lines> {
    let mut items: Vec<Lines> = Vec::new();
    for block in blocks {
        match block.kind {
            BlockKind::Item { numbered, .. } if numbered == are_numbered => {
                items.push(block.lines.clone());
            }
            BlockKind::Paragraph => {
                let starts: Vec<_> = block.lines.clone().filter(|line| opens_item(*line)).collect();
                let ends = starts.iter().skip(1).map(|next| next - 1).chain([*block.lines.end()]);
                items.extend(starts.iter().zip(ends).map(|(start, end)| *start..=end));
            }
            _ => {}
        }
    }
    items
}

/// An item's first sentence, without its number.
pub fn name(spec: &Spec, item: &Lines) -> String {
    let first = *item.start();
    if let Some(text) = spec.slice(item.clone()).trim_start().strip_prefix(TYPED_BULLETS) {
        return first_sentence(without_number(&markdown::plain(text)));
    }
    if spec.outline().block_at(first).is_some_and(|block| block.kind == BlockKind::Paragraph) {
        let line = markdown::plain(spec.line(first));
        return numbered(&line).map_or(&*line, |title| title.name).to_owned();
    }
    // Its own words, up to any list or paragraph inside it.
    let is_own =
        |line: &Line| spec.block_around(*line) == *item && !spec.line(*line).trim().is_empty();
    let last = item.clone().take_while(is_own).last().unwrap_or(first);
    let checkbox = spec.outline().block_at(first).and_then(|block| spec.checkbox(block));
    let opening = checkbox.map_or(spec.line(first), |checkbox| checkbox.text);
    let text = markdown::plain(&format!("{opening}\n{}", spec.slice(first + 1..=last)));
    first_sentence(without_number(&text))
}

/// Without an opening such as `3.`, `(4)` or `Step 1:`. In "3 retries" the number is a quantity.
pub fn without_number(text: &str) -> &str {
    let Some(title) = numbered(text).filter(|title| !title.name.is_empty()) else { return text };
    let opening = text[..text.len() - title.name.len()].trim_end();
    let is_set_off = !opening.ends_with(char::is_alphanumeric);
    let is_number = match &*title.label {
        "" => is_set_off || opening.contains('.'),
        label => is_step(label) && (is_set_off || title.name.starts_with(char::is_uppercase)),
    };
    if is_number { title.name } else { text }
}

pub fn first_sentence(text: &str) -> String {
    let mut name = String::new();
    for sentence in text.split_sentence_bounds() {
        name = format!("{name} {sentence}").trim().to_owned();
        if !name.is_empty() && !ABBREVIATIONS.iter().any(|short| name.ends_with(short)) {
            break;
        }
    }
    name
}
