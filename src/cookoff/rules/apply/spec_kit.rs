//! Records answers in a Spec Kit spec, where its own `clarify` command does.

use std::ops::Range;

use jiff::civil::Date;

use super::changes::SpecChange;
use crate::spec::additions::blocks_after;
use crate::spec::markdown::literal;
use crate::spec::splice::Splice;
use crate::spec::{Heading, Line, Spec, insert};

const SECTION: &str = "Clarifications";

/// In order. None if the spec is not of that kind. A question that is listed keeps its place.
pub fn clarifications(spec: &Spec, decisions: &[&SpecChange], today: Date) -> Vec<Splice> {
    let (first, start) = spec.first_file();
    if !is_spec_kit(&first) {
        return Vec::new();
    }
    let (mut splices, mut entries) = (Vec::<Splice>::new(), Vec::new());
    for SpecChange { question, sentence, .. } in decisions {
        let asked = format!("Q: {} → A:", literal(question));
        let text = format!("{asked} {}", literal(sentence));
        match listed(&first, &asked).filter(|bytes| splices.iter().all(|it| it.bytes != *bytes)) {
            Some(bytes) => splices.push(Splice { bytes, text }),
            None => entries.push(format!("- {text}")),
        }
    }
    splices.extend(new_entries(&first, &entries.join("\n"), today));
    splices.sort_by_key(|splice| splice.bytes.start);
    for Splice { bytes, .. } in &mut splices {
        *bytes = start + bytes.start..start + bytes.end;
    }
    splices
}

/// The bytes of the last entry that starts with `asked`, without its bullet.
fn listed(spec: &Spec, asked: &str) -> Option<Range<usize>> {
    let section = spec.outline().headings.iter().find(|it| it.level == 2 && it.text == SECTION)?;
    let wanted = Spec::new(&format!("- {asked}"));
    let mut blocks = spec.outline().blocks_in(&section.lines).iter().map(|it| it.lines.clone());
    let lines = blocks.rfind(|it| spec.words_in(it.clone()).starts_with(wanted.words_in(1..=1)))?;
    let text = spec.slice(lines.clone()).trim_end();
    let start = spec.offset_of(*lines.start());
    Some(start + text.find("Q:")?..start + text.len())
}

fn new_entries(spec: &Spec, entries: &str, today: Date) -> Option<Splice> {
    if entries.is_empty() {
        return None;
    }
    let session = format!("Session {today}");

    let (headings, end) = (&spec.outline().headings, insert::last_safe_line(spec));
    let written_up_to =
        |last: Line| (1..=last.min(end)).rfind(|it| !spec.line(*it).trim().is_empty());
    let is_chapter = |heading: &&Heading| heading.level == 2;
    let Some(section) = headings.iter().filter(is_chapter).find(|it| it.text == SECTION) else {
        let is_overview = |it: &&Heading| ["Overview", "Summary", "Context"].contains(&&*it.text);
        let next = headings.iter().filter(is_chapter).find(|heading| !is_overview(heading));
        let line = written_up_to(next.map_or(end, |heading| heading.lines.start() - 1))?;
        return Some(blocks_after(
            spec,
            line,
            &format!("## {SECTION}\n\n### {session}\n\n{entries}"),
        ));
    };

    let is_todays = |it: &&Heading| it.text == session && section.lines.contains(it.lines.start());
    let todays = headings.iter().find(is_todays);
    let mut line = written_up_to(*todays.unwrap_or(section).lines.end())?;
    // A rule that closes the section stays last.
    if spec.line(line).trim() == "---" && spec.line(line - 1).trim().is_empty() {
        line = written_up_to(line - 1)?;
    }
    Some(match todays {
        Some(_) if spec.line(*spec.block_around(line).start()).starts_with("- ") => {
            Splice::insertion(spec.end_of(line), format!("\n{entries}"))
        }
        Some(_) => blocks_after(spec, line, entries),
        None => blocks_after(spec, line, &format!("### {session}\n\n{entries}")),
    })
}

fn is_spec_kit(spec: &Spec) -> bool {
    let has = |start: &str| spec.outline().headings.iter().any(|it| it.text.starts_with(start));
    let signs = [
        has("Feature Specification"),
        has("User Scenarios"),
        spec.text().contains("**Feature Branch**"),
        spec.text().contains("**FR-001**"),
    ];
    signs.into_iter().filter(|sign| *sign).count() >= 2
}
