//! The items of a spec's lists, as people type them.

use unicode_segmentation::UnicodeSegmentation;

use super::headings::numbered;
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

pub fn bullets(blocks: &[&Block]) -> Vec<Lines> {
    let is_bullet = |block: &&&Block| matches!(block.kind, BlockKind::Item { numbered: false, .. });
    blocks.iter().filter(is_bullet).map(|block| block.lines.clone()).collect()
}

/// The lists that follow a line such as `To do:`, if `is_wanted` holds for its words.
pub fn under_labels(spec: &Spec, is_wanted: impl Fn(&str) -> bool) -> Vec<Lines> {
    let blocks = &spec.outline().blocks;
    let list = |(index, label): (usize, &Block)| {
        let is_item = |block: &&Block| matches!(block.kind, BlockKind::Item { .. });
        let last =
            blocks[index + 1..].iter().take_while(is_item).map(|it| *it.lines.end()).max()?;
        is_wanted(&markdown::plain(spec.line(*label.lines.end())))
            .then(|| label.lines.end() + 1..=last)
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
    let opens_item = |line| {
        let text = spec.line(line).trim_start();
        text.starts_with(|c: char| c.is_numeric() && !c.is_ascii()) && numbered(text).is_some()
    };
    let mut items: Vec<Lines> = Vec::new();
    for block in blocks {
        match block.kind {
            BlockKind::Item { numbered: true, .. } => items.push(block.lines.clone()),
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
    let text = numbered(&text)
        .filter(|title| {
            title.label.is_empty()
                && text.split(' ').next().is_some_and(|number| number.contains(['.', ')']))
        })
        .map_or(&*text, |title| title.name);
    first_sentence(text)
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
