//! The grilled file: the spec, untouched, with each decision after the block that it concerns.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Assessment, Choice, Decision, Tag, rubric};
use crate::cookoff::record::{Carried, Cookoff, Setup};
use crate::cookoff::{Erratum, Mode};
use crate::spec::insert::{self, Note};
use crate::spec::markdown::{literal, plain};
use crate::spec::{Line, Passage, Spec};
use crate::sys::text::{count, list};

const STAMP_VERSION: u32 = 2;

/// What `jeff check` reads: enough to gate on, with no journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub version: u32,
    /// The way from the grilled file's folder to the spec.
    pub spec: String,
    pub hash: String,
    pub mode: Mode,
    pub agents: Vec<String>,
    pub finished: bool,
    pub score: f64,
    pub threshold: f64,
    pub open: usize,
    pub open_high: usize,
    /// Open cards of lower stakes that keep the spec from being ready: contradictions, clashes,
    /// and questions that an agent left unanswered. Stamp 1 does not count them.
    #[serde(default)]
    pub open_unsound: usize,
    /// How many decisions are the Chef's own.
    pub decided: usize,
    /// The digest of the rest of the file, which shows whether it was edited.
    pub body: String,
}

impl Stamp {
    pub fn read(grilled: &str) -> Option<Self> {
        serde_json::from_str(insert::stamp(grilled)?).ok()
    }

    /// Whether `grilled` is still as jeff wrote it, line endings aside.
    pub fn seals(&self, grilled: &str) -> bool {
        body_digest(grilled) == self.body
    }
}

/// `spec_path` leads from the grilled file's folder to the spec.
pub fn render(
    cookoff: &Cookoff,
    setup: &Setup,
    assessment: &Assessment,
    spec_path: &str,
) -> String {
    let mut decisions: Vec<_> =
        assessment.decisions.iter().filter(|d| d.tag != Tag::Pending).collect();
    decisions.sort_by_key(|decision| decision.id);
    let notes = decisions.iter().flat_map(|decision| notes(decision, cookoff));
    let notes: Vec<_> = notes.chain(assessment.errata.iter().map(erratum_note)).collect();
    let stamp = |grilled: &str| {
        let stamp = Stamp {
            version: STAMP_VERSION,
            spec: spec_path.to_owned(),
            hash: cookoff.spec.digest().to_owned(),
            mode: setup.mode,
            agents: setup.names().into_iter().map(str::to_owned).collect(),
            finished: assessment.finished,
            score: rubric::rounded(assessment.report.aggregate),
            threshold: assessment.report.threshold,
            open: assessment.open().len(),
            open_high: assessment.open_high(),
            open_unsound: assessment.holding_gate() - assessment.open_high(),
            decided: decisions.iter().filter(|decision| decision.ruling.is_some()).count(),
            body: body_digest(grilled),
        };
        json!(stamp).to_string()
    };
    insert::insert(&cookoff.saved, &cookoff.spec, &notes, footer(setup, assessment), stamp)
}

/// The Chef's decisions in a grilled text.
pub fn carried(grilled: &str) -> Vec<Carried> {
    let labels = insert::insertions(grilled)
        .into_iter()
        .filter_map(|insertion| insertion.label.split_once(' '));
    labels.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect()
}

fn body_digest(grilled: &str) -> String {
    Spec::new(&insert::with_stamp(grilled, "")).digest().to_owned()
}

/// Who examined the spec, as a sentence without its full stop.
pub fn examiners(setup: &Setup) -> String {
    match setup.names()[..] {
        [a, b] if a == b => format!(
            "Mode: {}, with {a} in both seats, so agreement counts for less",
            setup.mode.name()
        ),
        [a, b] => format!("Mode: {}, with {a} as A and {b} as B", setup.mode.name()),
        _ => "Built-in checks only: not examined by models".into(),
    }
}

fn footer(setup: &Setup, assessment: &Assessment) -> String {
    let report = &assessment.report;
    let gauges = report
        .gauges
        .iter()
        .map(|(dimension, gauge)| format!("{} {:.2}", dimension.name(), gauge.value));
    format!(
        "**{}** {}. Projected ambiguity {:.2} against a threshold of {} ({}). {}.",
        match (assessment.is_ready(), assessment.finished) {
            (true, _) => "Ready.",
            (_, true) => "Not ready.",
            _ => "Not finished.",
        },
        literal(&examiners(setup)),
        report.aggregate,
        report.threshold,
        list(gauges),
        count(assessment.open().len(), "open card"),
    )
}

fn erratum_note(erratum: &Erratum) -> Note {
    let text = format!("**Erratum.** {}", literal(&erratum.to_string()));
    Note { label: "erratum".into(), about: Some(erratum.line), lines: vec![text] }
}

/// The decision's own note, and one beside any overruled words that stand elsewhere.
fn notes(decision: &Decision, cookoff: &Cookoff) -> Vec<Note> {
    let spec = &cookoff.spec;
    let item = &cookoff.items[&decision.id];
    // The Chef's decisions travel with the file, to other branches and other checkouts.
    let carried = item.rulings.last().filter(|_| decision.ruling.is_some()).map(|ruled| {
        let Decision { id, question, .. } = decision.clone();
        json!(Carried { id, question, ruling: ruled.ruling.clone(), doubted: ruled.doubted })
    });
    let label = carried.map_or(decision.id.to_string(), |carried| {
        format!("{} {}", decision.id, insert::hidden(&carried.to_string()))
    });
    let about = decision.question.lines.first().copied();
    let block = |line: Line| spec.outline().block_at(line).map(|block| &block.lines);
    let struck = |passage: &Passage| match plain(spec.words_of(passage)) {
        words if words.is_empty() => format!("line {}", passage.line),
        words => format!("line {}: ~~{}~~", passage.line, literal(&words)),
    };
    let overruled = decision.settled.as_ref().map_or(&[][..], |answer| &answer.overrules);

    let question = format!("**{}.** {}", decision.id, literal(&decision.question.text));
    let mut paragraphs = vec![vec![question], vec![outcome(decision)]];
    paragraphs.extend(overruled.iter().map(|words| vec![format!("Overrules {}", struck(words))]));
    paragraphs.push(options(decision));
    paragraphs.retain(|paragraph| !paragraph.is_empty());

    let is_elsewhere = |words: &&Passage| about.and_then(block) != block(words.line);
    let elsewhere = overruled.iter().filter(is_elsewhere).map(|words| Note {
        label: format!("{} overrules", decision.id),
        about: Some(words.line),
        lines: vec![format!("**Overruled by {}**, {}", decision.id, struck(words))],
    });
    let own = Note { label, about, lines: paragraphs.join(&String::new()) };
    [own].into_iter().chain(elsewhere).collect()
}

fn outcome(decision: &Decision) -> String {
    let only = decision.only.map(|seat| format!(" [{}-only]", seat.name())).unwrap_or_default();
    let text = match &decision.settled {
        Some(answer) => {
            let check = Some(&answer.check).filter(|check| !check.is_empty());
            let check = check.map(|check| format!(" Check: {check}")).unwrap_or_default();
            let grounds =
                decision.grounds().map(|grounds| format!(" ({grounds})")).unwrap_or_default();
            format!("{}{check}{grounds}", answer.decision)
        }
        None if decision.is_open() => {
            format!("Open, {} stakes. {}", decision.question.stakes.name(), decision.why())
        }
        None => decision.reason.to_string(),
    };
    format!("[{}]{only} {}", decision.tag, literal(&text))
}

/// Every option of an open card, and those that a settled decision turned down.
fn options(decision: &Decision) -> Vec<String> {
    // An agent that has yet to pick can read this file.
    if decision.is_sealed {
        return Vec::new();
    }
    let item = |choice: &Choice| {
        let lead = if decision.is_open() {
            format!("**{}**", choice.keys())
        } else {
            "Not chosen:".into()
        };
        format!("- {lead} {}", literal(&choice.to_string()))
    };
    decision.choices.iter().filter(|choice| !decision.is_taken(choice)).map(item).collect()
}
