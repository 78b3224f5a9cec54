//! What a ticket's own part of the spec says, apart from its layout, its number and its tick.

use super::Plan;
use super::headings::numbered;
use crate::cookoff::record::Part;
use crate::spec::Line;
use crate::sys::text::digest;

impl Plan {
    /// A mark of the part's lines and of those that it cites.
    pub fn wording(&self, part: &Part) -> String {
        let words = |line: Line| {
            let heading = self.spec.outline().heading_at(line);
            let heading = heading.filter(|heading| *heading.lines.start() == line);
            match heading.and_then(|heading| numbered(&heading.text)) {
                Some(title) => title.name.trim_end_matches(['.', ',', ';', ':', '!']),
                None => self.spec.words_in(line..=line),
            }
        };
        let lines = part.lines.iter().chain(&part.cited).cloned().flatten();
        digest(lines.map(words).collect::<String>().replacen(&part.label, "", 1))[..16].to_owned()
    }
}
