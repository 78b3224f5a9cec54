//! Names for lines and sections that hold however a spec is laid out, and wherever they move.

use serde::{Deserialize, Serialize};

use super::wording::{BLOCK_START, Wording};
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

    /// Names a line by the words of its block, wherever that moves: `MARK.+OFFSET` from the block's
    /// first line, or `MARK.$OFFSET` from its last. `NTH/COUNT` follows the dot if blocks are alike.
    pub fn anchor_of(&self, line: Line) -> String {
        let Some(index) = self.outline().block_index_at(line) else { return format!(".+{line}") };
        let (lines, (mark, nth)) =
            (&self.outline().blocks[index].lines, &self.wording().blocks[index]);
        let which = match self.wording().by_mark[mark].len() {
            1 => String::new(),
            alike => format!("{nth}/{alike}"),
        };
        if line < *lines.end() {
            format!("{mark}.{which}+{}", line - lines.start())
        } else {
            format!("{mark}.{which}${}", line - lines.end())
        }
    }

    /// The line that `anchor` names, if its block still says the same.
    pub fn line_of(&self, anchor: &str) -> Option<Line> {
        let (mark, rest) = anchor.split_once('.')?;
        let (which, offset) = rest.split_once(['+', '$'])?;
        let (nth, count) = which.split_once('/').unwrap_or(("0", "1"));
        let [nth, count, offset]: [usize; 3] =
            [nth.parse().ok()?, count.parse().ok()?, offset.parse().ok()?];
        if mark.is_empty() {
            return Some(offset.min(self.line_count()));
        }
        // If one of several alike is gone, there is no telling which.
        let alike = self.wording().by_mark.get(mark).filter(|alike| alike.len() >= count)?;
        let blocks = &self.outline().blocks;
        let (first, last) = blocks[*alike.get(nth)?].lines.clone().into_inner();
        if rest.contains('+') {
            return Some(first.saturating_add(offset).min(last));
        }
        let next = blocks.get(blocks.partition_point(|block| *block.lines.start() <= last));
        Some(
            last.saturating_add(offset)
                .min(next.map_or(self.line_count(), |next| next.lines.start() - 1)),
        )
    }

    /// Whether `lines` hold `sentence` as a whole one, however it is marked up.
    ///
    /// An answer in Spec Kit's list of clarifications does not count, since the text that it is
    /// about may still say otherwise.
    pub fn says(&self, lines: Lines, sentence: &Spec) -> bool {
        let wanted = sentence.words_in(1..=1).trim_start_matches(BLOCK_START).trim_end_matches('.');
        let words = self.words_in(lines);
        let is_whole = |(at, _): (usize, &str)| {
            let (before, after) = (&words[..at], &words[at + wanted.len()..]);
            before.ends_with(['.', '!', '?', ':', '|', BLOCK_START])
                && !before.ends_with("→A:")
                && (after.is_empty()
                    || after.starts_with(['.', '|', BLOCK_START])
                    || wanted.ends_with(['!', '?']))
        };
        !wanted.is_empty() && words.match_indices(wanted).any(is_whole)
    }

    pub fn section_marks(&self) -> Vec<SectionMark> {
        let sections = self.sections().into_iter();
        sections
            .map(|section| SectionMark(clip(section.title, 60).into_owned(), section.mark))
            .collect()
    }

    fn wording(&self) -> &Wording {
        self.wording.get_or_init(|| {
            let unticked = self.without_ticks();
            let said = unticked.as_ref().unwrap_or(self);
            Wording::of(&said.text, &said.starts, &self.outline().blocks)
        })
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
    fn structure_and_code_are_part_of_what_a_spec_says() {
        let differ = [
            ["- a\n- b\n", "- a\n  - b\n"],
            ["One. Two.\n", "One.\n\nTwo.\n"],
            ["```json\n[1,5]\n```\n", "```json\n[15]\n```\n"],
            ["```json\n[\"1\"]\n```\n", "```json\n[1]\n```\n"],
            ["```yaml\na:\n  b: 1\nc: 2\n```\n", "```yaml\na:\n  b: 1\n  c: 2\n```\n"],
            ["```py\nif a:\n  b\nc\n```\n", "```py\nif a:\n  b\n  c\n```\n"],
        ];
        for texts in differ {
            assert_ne!(Spec::new(texts[0]).mark(), Spec::new(texts[1]).mark(), "{texts:?}");
        }
        let marks = |text| Spec::new(text).section_marks().into_iter().find(|it| it.0 == "Delete");
        assert_ne!(marks("## In\n## Out\n### Delete\n"), marks("## In\n### Delete\n## Out\n"));
    }

    #[test]
    fn an_anchor_does_not_jump_to_a_block_that_is_alike_nor_a_sentence_into_its_negation() {
        let (twice, edited) =
            (Spec::new("Retry it.\n\nRetry it.\n"), Spec::new("Never Retry it.\n\nRetry it.\n"));
        assert_eq!(edited.line_of(&twice.anchor_of(1)), None);
        let sentence = Spec::new("*Retry* it.");
        assert_eq!([1, 3].map(|line| edited.says(line..=line, &sentence)), [false, true]);
    }

    #[test]
    fn every_line_is_found_again_by_its_anchor() {
        let spec = Spec::new("\n\nSame.\n\n\nSame.\n\n- a\n  - b\n\n  c\n\n```\nx\n```\n\n");
        for line in 1..=spec.line_count() {
            assert_eq!(spec.line_of(&spec.anchor_of(line)), Some(line));
        }
    }
}
