//! The boxes of a task list, as Spec Kit, Kiro and OpenSpec write them. Markdown knows only two.
//!
//! A tick says how far the work is, and not what it is. So it is no part of a spec's wording.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::topic::{self, Topic};
use super::{Block, BlockKind, FileKind, Line, Spec, saved_lines};
use crate::sys::text::pattern;

/// `[-]` and `[~]` are begun or queued. A star after the box makes the task optional.
static BOX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\x{feff}?[ \t]*(?:[-*+]|[0-9]{1,9}[.)])[ \t]+\\?\[(?<state> *[xX~/-]? *)\\?\](?<star>\\?\*)?(?:\s+|$)",
    )
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkbox<'a> {
    pub is_ticked: bool,
    pub is_optional: bool,
    /// The rest of its line.
    pub text: &'a str,
    /// The bytes between the brackets.
    state: Range<usize>,
}

impl<'a> Checkbox<'a> {
    fn on(line: &'a str) -> Option<Self> {
        let parts = BOX.captures(line)?;
        let state = parts.name("state")?;
        Some(Self {
            is_ticked: state.as_str().contains(['x', 'X']),
            is_optional: parts.name("star").is_some(),
            text: line[parts.get(0)?.end()..].trim_end(),
            state: state.range(),
        })
    }
}

impl Spec {
    /// The box that opens `block`, if that is a list item with one.
    pub fn checkbox(&self, block: &Block) -> Option<Checkbox<'_>> {
        let is_item = matches!(block.kind, BlockKind::Item { .. });
        is_item.then(|| Checkbox::on(self.line(*block.lines.start())))?
    }

    /// The same text with its boxes empty, if any is not. A tick on an open question answers it,
    /// and stays.
    pub(super) fn without_ticks(&self) -> Option<Spec> {
        let is_marked = |block: &&Block| {
            let line = self.line(*block.lines.start());
            self.checkbox(block).is_some_and(|checkbox| &line[checkbox.state] != " ")
        };
        let marked = self.outline().blocks.iter().filter(is_marked);
        let mut lines: Vec<_> = marked.map(|block| *block.lines.start()).collect();
        if lines.is_empty() {
            return None;
        }
        let questions = topic::ranges(self, Topic::OpenQuestions);
        let is_task = |line| self.file_at(line).is_some_and(|file| file.kind == FileKind::Tasks);
        lines.retain(|line| is_task(*line) || !topic::holds(&questions, *line));
        Some(Spec::new(&unticked(self.text(), &lines)))
    }
}

/// `saved` with the boxes on these lines ticked, and every other byte as it is.
pub fn ticked(saved: &str, lines: &[Line]) -> String {
    with_state(saved, lines, "x")
}

pub fn unticked(saved: &str, lines: &[Line]) -> String {
    with_state(saved, lines, " ")
}

/// `line` with its box empty, if it has one.
pub fn emptied(line: &str) -> Cow<'_, str> {
    set(line, " ")
}

fn with_state(saved: &str, lines: &[Line], state: &str) -> String {
    let lines: std::collections::HashSet<_> = lines.iter().collect();
    let each = |(number, (line, ending))| {
        [if lines.contains(&number) { set(line, state) } else { line.into() }, Cow::from(ending)]
    };
    (1..).zip(saved_lines(saved)).flat_map(each).collect()
}

fn set<'a>(line: &'a str, state: &str) -> Cow<'a, str> {
    let old = line.contains('[').then(|| Checkbox::on(line)).flatten().map(|found| found.state);
    match old.filter(|old| !line[old.clone()].eq_ignore_ascii_case(state)) {
        Some(old) => [&line[..old.start], state, &line[old.end..]].concat().into(),
        None => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tick_changes_one_byte_and_not_what_the_spec_says() {
        let open = "\u{feff}- [ ] a\r\n- [ ]* b\r\n  1. [-] c\r\n- [x](link)";
        let done = ticked(open, &[1, 2, 3, 4]);
        assert_eq!(done, "\u{feff}- [x] a\r\n- [x]* b\r\n  1. [x] c\r\n- [x](link)");
        assert_eq!(Spec::new(open).mark(), Spec::new(&done).mark());

        for (text, line) in
            [("# X\n## Open questions\n- [ ] Paid?\n", 3), ("```\n- [ ] a\n```\n", 2)]
        {
            assert_ne!(Spec::new(text).mark(), Spec::new(&ticked(text, &[line])).mark());
        }
    }
}
