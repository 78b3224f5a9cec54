//! Records answers in a Spec Kit spec, where its own `clarify` command does.

use jiff::civil::Date;

use super::changes::SpecChange;
use crate::spec::additions::blocks_after;
use crate::spec::markdown::literal;
use crate::spec::splice::Splice;
use crate::spec::{Heading, Line, Spec, insert};

const SECTION: &str = "Clarifications";

/// `None` if the spec is not of that kind, or there is nothing to record.
pub fn clarifications(spec: &Spec, decisions: &[&SpecChange], today: Date) -> Option<Splice> {
    let (first, start) = spec.first_file();
    let Splice { bytes, text } = in_one_file(&first, decisions, today)?;
    Some(Splice::insertion(start + bytes.start, text))
}

fn in_one_file(spec: &Spec, decisions: &[&SpecChange], today: Date) -> Option<Splice> {
    if decisions.is_empty() || !is_spec_kit(spec) {
        return None;
    }
    let entry =
        |it: &&SpecChange| format!("- Q: {} → A: {}", literal(&it.question), literal(&it.sentence));
    let entries = decisions.iter().map(entry).collect::<Vec<_>>().join("\n");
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
        Some(_) => blocks_after(spec, line, &entries),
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
