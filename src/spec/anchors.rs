//! Names for lines and sections that hold however a spec is laid out, and wherever they move.

use serde::{Deserialize, Serialize};

use super::wording::Wording;
use super::{Line, Lines, Spec};
use crate::sys::text::{clip, mark};

/// A section's title, and the mark of what it says.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SectionMark(pub String, pub String);

impl Spec {
    /// The words of some lines, with no spacing and no markup.
    pub fn words_in(&self, lines: Lines) -> &str {
        self.wording().words_in(lines)
    }

    /// The same for any two texts that differ only in layout.
    pub fn mark(&self) -> String {
        mark(&self.wording().words)
    }

    /// Names a line by the words of its block, wherever that moves: `MARK.NTH+OFFSET` from the
    /// block's first line, or `MARK.NTH$OFFSET` from its last.
    pub fn anchor_of(&self, line: Line) -> String {
        let Some(index) = self.outline().block_index_at(line) else { return format!(".0+{line}") };
        let (lines, (mark, nth)) =
            (&self.outline().blocks[index].lines, &self.wording().blocks[index]);
        if line < *lines.end() {
            format!("{mark}.{nth}+{}", line - lines.start())
        } else {
            format!("{mark}.{nth}${}", line - lines.end())
        }
    }

    /// The line that `anchor` names, if its block still says the same.
    pub fn line_of(&self, anchor: &str) -> Option<Line> {
        let (mark, rest) = anchor.split_once('.')?;
        let (nth, offset) = rest.split_once(['+', '$'])?;
        let (nth, offset): (usize, usize) = (nth.parse().ok()?, offset.parse().ok()?);
        if mark.is_empty() {
            return Some(offset.min(self.line_count()));
        }
        let alike = self.wording().by_mark.get(mark)?;
        let blocks = &self.outline().blocks;
        let (first, last) = blocks[*alike.get(nth).or(alike.last())?].lines.clone().into_inner();
        if rest.contains('+') {
            return Some(first.saturating_add(offset).min(last));
        }
        let next = blocks.get(blocks.partition_point(|block| *block.lines.start() <= last));
        Some(
            last.saturating_add(offset)
                .min(next.map_or(self.line_count(), |next| next.lines.start() - 1)),
        )
    }

    pub fn section_marks(&self) -> Vec<SectionMark> {
        let sections = self.sections().into_iter();
        sections
            .map(|section| SectionMark(clip(section.title, 60).into_owned(), section.mark))
            .collect()
    }

    fn wording(&self) -> &Wording {
        self.wording.get_or_init(|| Wording::of(&self.text, &self.starts, &self.outline().blocks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_changes_no_mark_and_a_sign_or_a_number_does() {
        let loose = Spec::new(
            "Plan:\n====\n* *Keep* 5 rows,\n  see http://a.example\n\n|a|b|\n|-|-|\n|1|2|\n",
        );
        let tidy = "# Plan\n\n- _Keep_ 5 rows, see <http://a.example>\n\n| a | b |\n| - | - |\n| 1 | 2 |\n";
        assert_eq!(loose.mark(), Spec::new(tidy).mark());
        assert_eq!(
            [4, 8].map(|line| Spec::new(tidy).line_of(&loose.anchor_of(line))),
            [Some(3), Some(7)]
        );
        for edit in ["6 rows", "-5 rows", "< 5 rows", "~~5 rows~~"] {
            let edited = Spec::new(&tidy.replace("5 rows", edit));
            assert_ne!(edited.mark(), loose.mark());
            assert_eq!(edited.line_of(&loose.anchor_of(3)), None);
        }
    }

    #[test]
    fn every_line_is_found_again_by_its_anchor() {
        let spec = Spec::new("\n\nSame.\n\n\nSame.\n\n- a\n  - b\n\n  c\n\n```\nx\n```\n\n");
        for line in 1..=spec.line_count() {
            assert_eq!(spec.line_of(&spec.anchor_of(line)), Some(line));
        }
    }
}
