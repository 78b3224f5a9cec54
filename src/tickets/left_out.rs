//! Shows the user the words in which a drafting agent saw no work.

use super::Plan;
use super::not_work::is_known_aside;
use super::ranges::{joined, merged, written};
use super::structure::Structure;
use crate::spec::{BlockKind, Line, Lines, markdown, topic};
use crate::sys::text::clip;

const MOST_SHOWN: usize = 12;
const LONGEST_QUOTE: usize = 240;

impl Plan {
    /// Quotes what an agent has called no work, and says what became of it. It may be empty.
    pub fn not_work_notice(&self) -> String {
        let (spec, split) = (&*self.spec, &self.split);
        if !split.drafted {
            return String::new();
        }
        let structure = Structure::of(spec);
        let files: Vec<_> = self.files_left_out().map(|file| file.lines.clone()).collect();
        let is_text = |line: &Line| {
            let block = spec.outline().block_at(*line);
            block.is_some_and(|block| block.kind != BlockKind::Heading)
                && !is_known_aside(*line, &structure, spec)
                && !topic::holds(&files, *line)
        };
        let in_tickets = merged(self.kept().flat_map(|ticket| ticket.part.lines.clone()));
        let called = merged(self.called_no_work.iter().chain(&split.not_work).cloned());
        let mut fates = [
            ("It reads as a requirement, so the last ticket has it", Vec::new()),
            ("No ticket builds it, but each has it as context", Vec::new()),
            ("No ticket has it", Vec::new()),
        ];
        for line in written(&called, spec).filter(is_text) {
            let fate = match (topic::holds(&split.shared, line), topic::holds(&in_tickets, line)) {
                (true, true) => 0,
                (true, false) => 1,
                (false, false) => 2,
                (false, true) => continue,
            };
            fates[fate].1.push(line..=line);
        }
        let mut rows = Vec::new();
        for (fate, lines) in fates {
            let passages = joined(lines, spec);
            for lines in passages.iter().take(MOST_SHOWN) {
                let (words, place) = (markdown::plain(spec.slice(lines.clone())), lines.clone());
                let words = clip(&words, LONGEST_QUOTE);
                rows.push(format!("  - “{words}” ({}). {fate}.", self.line_names(&[place])));
            }
            if let Some(rest @ [_, ..]) = passages.get(MOST_SHOWN..) {
                rows.push(format!("  - More of the kind: {}.", self.line_names(rest)));
            }
        }
        if rows.is_empty() {
            return String::new();
        }
        format!("The agent that drafted the tickets saw no work in this:\n{}", rows.join("\n"))
    }

    fn line_names(&self, ranges: &[Lines]) -> String {
        let word = match ranges {
            _ if !self.spec.files().is_empty() => "",
            [only] if only.start() == only.end() => "line ",
            _ => "lines ",
        };
        format!("{word}{}", self.places(ranges))
    }
}
