//! Cuts a note into parts that can each be shown, or left out, alone.

use crate::spec::{Block, BlockKind, Heading, Spec};
use crate::sys::text::one_line;

/// In bytes. A section this short stays whole, since its second half may limit its first.
const LONGEST_WHOLE: usize = 700;

pub struct NotePart {
    /// What it stands under: "Never do these:" turns the meaning of an item round.
    pub heading: String,
    pub words: String,
}

pub fn parts(note: &Spec) -> Vec<NotePart> {
    let is_text = |block: &&Block| {
        block.parent.is_none()
            && !matches!(block.kind, BlockKind::FrontMatter | BlockKind::Heading | BlockKind::Html)
    };
    let blocks: Vec<_> = note.outline().blocks.iter().filter(is_text).collect();
    let start = |block| heading(note, block).map(|heading| heading.lines.start());
    let sections = blocks.chunk_by(|first, second| start(first) == start(second));
    // A heading with nothing under it may be a whole rule.
    let is_bare = |heading: &&Heading| {
        !blocks.iter().any(|block| heading.lines.contains(block.lines.start()))
    };
    let bare = note.outline().headings.iter().filter(is_bare);
    let bare = bare.map(|it| NotePart { heading: String::new(), words: one_line(&it.text) });
    sections.flat_map(|blocks| of_section(note, blocks)).chain(bare).collect()
}

fn of_section(note: &Spec, blocks: &[&Block]) -> Vec<NotePart> {
    let title = heading(note, blocks[0]).map_or("", |heading| &heading.text);
    let texts: Vec<_> =
        blocks.iter().map(|block| one_line(note.slice(block.lines.clone()))).collect();
    let whole = texts.join(" ");
    if whole.len() <= LONGEST_WHOLE {
        return vec![NotePart { heading: one_line(title), words: whole }];
    }
    let (mut parts, mut lead_in) = (Vec::new(), "");
    for (place, (block, words)) in blocks.iter().zip(&texts).enumerate() {
        if block.kind == BlockKind::Paragraph {
            let leads_in = words.trim_end_matches('*').ends_with(':')
                && blocks.get(place + 1).is_some_and(|next| next.kind != BlockKind::Paragraph);
            lead_in = if leads_in && words.len() <= LONGEST_WHOLE { words } else { "" };
            if !lead_in.is_empty() {
                continue;
            }
        }
        parts.push(NotePart {
            heading: one_line(&format!("{title} {lead_in}")),
            words: words.clone(),
        });
    }
    parts
}

fn heading<'a>(note: &'a Spec, block: &Block) -> Option<&'a Heading> {
    note.outline().heading_at(*block.lines.start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_section_stays_whole_and_an_item_of_a_long_one_keeps_its_lead_in() {
        let items = "- Log a token.\n".repeat(60);
        let note = format!("# Time\n\nUse UTC.\n\nNot on bills.\n\n# Logs\n\nNever:\n\n{items}");
        let parts = parts(&Spec::new(&note));
        let shown = |at: usize| (parts[at].heading.as_str(), parts[at].words.as_str());
        assert_eq!(shown(0), ("Time", "Use UTC. Not on bills."));
        assert_eq!((shown(60), parts.len()), (("Logs Never:", "- Log a token."), 61));
    }
}
