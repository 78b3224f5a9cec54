//! The verdict that opens the file, and the report that ends it.

use super::notes::{WRITTEN, note};
use crate::cookoff::record::{Cookoff, Exam, Setup};
use crate::cookoff::rules::rubric::Grade;
use crate::cookoff::rules::{Assessment, Decision, Reason, Tag, plan};
use crate::spec::insert::Note;
use crate::spec::markdown::literal;
use crate::spec::{BlockKind, Line, Spec};
use crate::sys::text::{count, list};

pub const LABEL: &str = "summary";
const MOST_LISTED: usize = 20;

pub fn verdict(cookoff: &Cookoff, exam: &Exam, assessment: &Assessment, remarks: usize) -> Note {
    let word = match (assessment.finished, assessment.is_ready()) {
        (false, _) => "Not finished.",
        _ if !plan::has_examined(exam, &cookoff.spec) => "Not ready: edited since it was examined.",
        (true, true) => "Ready.",
        (true, false) => "Not ready.",
    };
    let open = assessment.open();
    let settled = assessment.decisions.iter().filter(|decision| decision.is_closed()).count();
    let cards = match (open.len(), assessment.open_high()) {
        (0, _) => "No open cards".to_owned(),
        (all, 0) => count(all, "open card"),
        (all, high) => format!("{} ({high} high-stakes)", count(all, "open card")),
    };
    let remarks = if remarks == 0 {
        String::new()
    } else {
        format!(" {} kept below.", count(remarks, "remark"))
    };
    let head = format!("**{word}** {cards}, and {} settled.{remarks}", count(settled, "decision"));
    let card = |card: &Decision| {
        format!(
            "- **{}**, {} stakes: {}",
            card.id,
            card.question.stakes.name(),
            literal(&card.question.text)
        )
    };
    let mut cards: Vec<_> = open.iter().take(MOST_LISTED).map(card).collect();
    if open.len() > MOST_LISTED {
        cards.push(format!("- and {} more", open.len() - MOST_LISTED));
    }
    let about = format!(
        "This is the spec with its questions and decisions, each after the text that it concerns. \
         jeff writes it, so make your edits in the spec itself. {}.",
        literal(&examiners(&exam.setup))
    );
    note(LABEL.into(), Some(top(&cookoff.spec)), vec![vec![head], cards, vec![about]])
}

/// The title's line, since a page should start with that.
fn top(spec: &Spec) -> Line {
    let mut line = 0;
    for block in &spec.outline().blocks {
        if matches!(block.kind, BlockKind::FrontMatter | BlockKind::Heading) {
            line = *block.lines.start();
        }
        if block.kind != BlockKind::FrontMatter {
            break;
        }
    }
    line
}

/// Who examined the spec, as a sentence without its full stop.
pub fn examiners(setup: &Setup) -> String {
    let mode = setup.mode.name();
    match &setup.agents {
        Some([a, b]) if (&a.name, &a.model) == (&b.name, &b.model) => {
            format!("Mode: {mode}, with {a} in both seats, so agreement counts for less")
        }
        Some([a, b]) => format!("Mode: {mode}, with {a} as A and {b} as B"),
        None => "Built-in checks only: not examined by models".into(),
    }
}

pub fn report(assessment: &Assessment) -> Vec<String> {
    let report = &assessment.report;
    let mut table = vec![
        "| Dimension | Ambiguity, from 0 to 1 | Still missing |".to_owned(),
        "| --- | --- | --- |".into(),
    ];
    for (dimension, gauge) in report.gauges.iter() {
        let gap =
            if gauge.value > 0.0 { literal(&gauge.gap).replace('|', "\\|") } else { String::new() };
        let gap = if gap.is_empty() { "–" } else { &gap };
        table.push(format!("| {} | {:.2} | {gap} |", dimension.name(), gauge.value));
    }
    table.push(format!(
        "| **Aggregate** | **{:.2}** | Ready takes {} or less |",
        report.aggregate, report.threshold
    ));
    let weak = report.gauges.iter().filter(|(_, gauge)| gauge.grade() != Grade::Clear);
    let weak =
        Some(list(weak.map(|(dimension, _)| dimension.name()))).filter(|weak| !weak.is_empty());
    let is_used = |(tag, _): &&(Tag, &str)| assessment.decisions.iter().any(|it| it.tag == *tag);
    let mut tags: Vec<_> = Tag::MEANINGS
        .iter()
        .filter(is_used)
        .map(|(tag, means)| format!("- **{tag}**: {means}"))
        .collect();
    if assessment.decisions.iter().any(|decision| decision.only.is_some()) {
        tags.push("- **A-only** and **B-only**: only that agent asked it.".into());
    }
    let weak = Vec::from_iter(weak.map(|weak| {
        format!("Push lightly on: {weak}. The spec is least clear there, so ask about it first.")
    }));
    note(String::new(), None, vec![vec!["**Ambiguity Report**".into()], table, weak, tags]).lines
}

/// Words that a note may have had before a merge, and that no cookoff's own file need show now.
pub fn fixed_words() -> String {
    let reasons = [
        Reason::Differ,
        Reason::HighStakes,
        Reason::Contradiction,
        Reason::TextChanged,
        Reason::Reopened,
        Reason::Outdated,
    ];
    let tags = Tag::MEANINGS.iter().map(|(tag, means)| format!("{tag} {means} "));
    let others = " Open low medium high stakes picked by both A B Not chosen Overrules Overruled ";
    tags.chain(reasons.map(|reason| format!("{reason} ")))
        .chain([others, WRITTEN].map(str::to_owned))
        .collect()
}
