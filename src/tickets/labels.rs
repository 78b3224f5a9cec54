//! The lines that lead into a list or a paragraph and say what it is, such as `**Remove:**`.

use crate::spec::{Block, BlockKind, Line, Lines, Spec};

/// Bullets that come from a word processor. Markdown takes their lines for one paragraph.
pub const TYPED_BULLETS: [char; 6] = ['•', '◦', '▪', '‣', '●', '○'];

pub fn has_typed_bullet(spec: &Spec, line: Line) -> bool {
    spec.line(line).trim_start().starts_with(TYPED_BULLETS)
}

/// The labels that `line` stands under, the nearest first.
pub fn above(spec: &Spec, line: Line) -> Vec<Lines> {
    let outline = spec.outline();
    let Some(block) = outline.block_at(line).filter(|block| block.lines.contains(&line)) else {
        return Vec::new();
    };
    let is_label = |line: &Line| is_label(spec.line(*line));
    match block.kind {
        BlockKind::Paragraph if has_typed_bullet(spec, line) => {
            let is_in_list = |line: &Line| {
                let first = *spec.block_around(*line).start();
                let is_plain = !is_label(line) && !spec.line(*line).starts_with(char::is_uppercase);
                let is_wrapped = first < *line && is_plain;
                has_typed_bullet(spec, *line) || is_wrapped || spec.line(*line).trim().is_empty()
            };
            let before = (1..line).rev().find(|line| !is_in_list(line));
            before.filter(is_label).map(|line| line..=line).into_iter().collect()
        }
        BlockKind::Item { .. } => {
            let outer = outline.enclosing(block).skip(1).filter(|it| spec.checkbox(it).is_none());
            let outer = outer.map(|item| *item.lines.start()).filter(is_label);
            outer.map(|line| line..=line).chain(paragraph_before(spec, block)).collect()
        }
        BlockKind::Paragraph if is_label(block.lines.start()) => Vec::new(),
        BlockKind::Paragraph | BlockKind::Code | BlockKind::Table => {
            paragraph_before(spec, block).filter(|it| it.start() == it.end()).into_iter().collect()
        }
        BlockKind::FrontMatter | BlockKind::Heading | BlockKind::Html | BlockKind::Other => {
            Vec::new()
        }
    }
}

/// If `line` is a label and no more, the lines from it to the end of the list that it leads into.
pub fn with_its_list(spec: &Spec, line: Line) -> Option<Lines> {
    let outline = spec.outline();
    let block = outline.block_at(line).filter(|it| it.kind == BlockKind::Paragraph)?;
    if block.lines != (line..=line) || !is_label(spec.line(line)) {
        return None;
    }
    let rest = outline.blocks_in(&(line + 1..=spec.line_count())).iter();
    let items = rest.take_while(|block| matches!(block.kind, BlockKind::Item { .. }));
    Some(line..=items.map(|item| *item.lines.end()).max()?)
}

fn paragraph_before(spec: &Spec, block: &Block) -> Option<Lines> {
    let before = spec.outline().block_before(block).filter(|it| it.kind == BlockKind::Paragraph)?;
    is_label(spec.line(*before.lines.end())).then(|| before.lines.clone())
}

/// It ends with a colon, or is all bold.
fn is_label(line: &str) -> bool {
    let line = line.trim();
    let words = ["- ", "* ", "+ "].iter().find_map(|it| line.strip_prefix(it)).unwrap_or(line);
    let is_bold = |mark: &&str| {
        words.starts_with(*mark) && words.ends_with(*mark) && words.matches(*mark).count() == 2
    };
    words.trim_end_matches(['*', '_']).ends_with([':', '：']) || ["**", "__"].iter().any(is_bold)
}
