//! A cookoff in plain text: the report, what was filled in, the cards and the next step.

use std::cmp::Reverse;
use std::path::Path;

use super::errors;
use super::exit::Exit;
use super::output::hanging;
use crate::app::Wrapup;
use crate::build::TaskOutcome;
use crate::cookoff::grilled;
use crate::cookoff::rules::apply::SpecChange;
use crate::cookoff::rules::rubric::{self, Gauge, Grade};
use crate::cookoff::rules::{Assessment, Choice, Decision, Tag, chef};
use crate::cookoff::store::{CookoffHandle, require_whole_spec};
use crate::spec::Spec;
use crate::sys::files;
use crate::sys::text::{clip, count, list};
use crate::workspace::settings;
use crate::workspace::voice::{Phrase, Voice};

const FILLED_IN_SHOWN: usize = 5;
const LINES_SHOWN: usize = 3;
/// Only a line that is data, and not prose, is longer.
const CONTEXT_CELLS: usize = 1_500;

/// The report and the cards, which follow the grilled spec.
pub fn closing(handle: &CookoffHandle, assessment: &Assessment) -> String {
    paragraphs([
        scores(handle, assessment),
        tags(assessment),
        filled_in(assessment, &handle.cookoff().spec),
        errata(assessment, &handle.cookoff().spec),
        cards(handle, assessment),
    ])
}

/// A task that asks or waits is no failure.
pub fn exit(Wrapup { built, is_interrupted, unfinished_export, .. }: &Wrapup) -> Exit {
    let mut tasks = built.iter().flat_map(|built| &built.tasks);
    if *is_interrupted
        || unfinished_export.is_some()
        || built.as_ref().is_some_and(|built| built.interrupted)
    {
        return Exit::Interrupted;
    }
    Exit::passed(!tasks.any(|task| matches!(task.outcome, TaskOutcome::Failed { .. })))
}

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn scores(handle: &CookoffHandle, assessment: &Assessment) -> String {
    let report = &assessment.report;
    let mut lines = vec!["Ambiguity Report:".to_owned()];
    for (dimension, gauge) in report.gauges.iter() {
        let symbol = match gauge.grade() {
            Grade::Clear if !assessment.finished => "·",
            grade => grade.symbol(),
        };
        let lead =
            format!("  {:<14}{:.2}  {symbol} ", format!("{}:", dimension.name()), gauge.value);
        lines.push(hanging(&lead, &remark(gauge, assessment)));
    }
    let verdict = match (assessment.finished, report.passes()) {
        (false, _) => "⚠ not final yet, so not compared with the",
        (_, true) => "✓ at or below",
        (_, false) => "✗ above",
    };
    lines.push(format!("  {}", "─".repeat(30)));
    lines.push(format!(
        "  {:<14}{:.2}  {verdict} threshold ({})",
        "Aggregate:", report.aggregate, report.threshold
    ));

    let weak = report.gauges.iter().filter(|(_, gauge)| gauge.grade() != Grade::Clear);
    let weak = list(weak.map(|(dimension, _)| dimension.name()));
    lines.push(String::new());
    if !weak.is_empty() {
        lines.push(hanging(
            "",
            &format!(
                "Push lightly on: {weak}. The spec is least clear there, so ask about it first."
            ),
        ));
    }
    lines.push(format!(
        "Open cards: {} ({} high-stakes)",
        assessment.open().len(),
        assessment.open_high()
    ));
    let examiners =
        handle.cookoff().exam().map(|exam| grilled::examiners(&exam.setup)).unwrap_or_default();
    let unfinished = if assessment.finished { "" } else { " The run is not finished." };
    lines.push(hanging(
        "",
        &format!(
            "{examiners}.{unfinished} Scores run from 0 (clear) to 1, and count what is settled. Before any question was settled, the spec scored {:.2}.",
            report.start
        ),
    ));
    lines.join("\n")
}

fn remark(gauge: &Gauge, assessment: &Assessment) -> String {
    match gauge {
        Gauge { open: 1.., .. } => count(gauge.open, "open card"),
        Gauge { gap, value, .. } if !gap.is_empty() && *value > 0.0 => match gauge.grade() {
            Grade::Clear => format!("clear enough; a small gap: {gap}"),
            Grade::Weak | Grade::Failing => gap.clone(),
        },
        _ if assessment.offline => "no finding".into(),
        _ if !assessment.finished => "not scored to the end".into(),
        _ if gauge.grade() == Grade::Clear => "clear".into(),
        _ => "underspecified".into(),
    }
}

/// What each tag in the output means.
pub fn tags(assessment: &Assessment) -> String {
    let is_used = |(tag, _): &&(Tag, &str)| assessment.decisions.iter().any(|it| it.tag == *tag);
    let used = Tag::MEANINGS.iter().filter(is_used);
    let lines: Vec<_> = used.map(|(tag, means)| hanging(&format!("  {tag}: "), means)).collect();
    if lines.is_empty() { String::new() } else { format!("The tags below:\n{}", lines.join("\n")) }
}

fn filled_in(assessment: &Assessment, spec: &Spec) -> String {
    let mut settled: Vec<_> =
        assessment.decisions.iter().filter(|decision| decision.settled.is_some()).collect();
    settled.sort_by_key(|decision| Reverse(decision.question.stakes));
    let mut lines = vec![
        if settled.is_empty() { "Filled in: nothing is settled yet." } else { "Filled in:" }
            .to_owned(),
    ];
    lines.extend(
        settled
            .iter()
            .take(FILLED_IN_SHOWN)
            .map(|decision| hanging("  - ", &outcome(decision, spec))),
    );
    if settled.len() > FILLED_IN_SHOWN {
        let more = settled.len() - FILLED_IN_SHOWN;
        lines.push(format!("  and {more} more, which `jeff decide` lists with their alternatives"));
    }
    lines.join("\n")
}

pub fn errata(assessment: &Assessment, spec: &Spec) -> String {
    if assessment.errata.is_empty() {
        return String::new();
    }
    let each = assessment.errata.iter().map(|erratum| {
        hanging(&format!("  - {}: ", spec.place_in_words(erratum.line)), &erratum.to_string())
    });
    format!(
        "Plain mistakes (errata), which need no decision:\n{}",
        each.collect::<Vec<_>>().join("\n")
    )
}

/// A decision that is not a card, with the options that it turned down.
pub fn settled(decision: &Decision, spec: &Spec) -> String {
    let mut lines =
        vec![hanging("  ", &decision.question.text), hanging("    ", &outcome(decision, spec))];
    let others =
        decision.choices.iter().filter(|choice| decision.is_closed() && !decision.is_taken(choice));
    lines.extend(
        others.map(|choice| hanging(&format!("    or {}) ", choice.keys()), &choice.to_string())),
    );
    lines.join("\n")
}

/// A decision on one line, with what it rests on.
pub fn outcome(decision: &Decision, spec: &Spec) -> String {
    let grounds = decision.grounds(spec).map(|grounds| format!(" ({grounds})")).unwrap_or_default();
    brief_outcome(decision) + &grounds
}

pub fn brief_outcome(decision: &Decision) -> String {
    let text = decision
        .settled
        .as_ref()
        .map_or_else(|| decision.reason.to_string(), |answer| answer.decision.clone());
    format!("{} [{}] {text}", decision.id, decision.tag)
}

pub fn cards(handle: &CookoffHandle, assessment: &Assessment) -> String {
    if assessment.open().is_empty() {
        return String::new();
    }
    let cards = assessment.open().iter().map(|decision| card(decision, &handle.cookoff().spec));
    paragraphs(
        ["The cards, which are the questions for you to decide, gravest first:".to_owned()]
            .into_iter()
            .chain(cards),
    )
}

pub fn card(decision: &Decision, spec: &Spec) -> String {
    let Decision { id, tag, question, .. } = decision;
    let only =
        decision.only.map(|seat| format!(" · raised by {}", seat.name())).unwrap_or_default();
    let mut lines = vec![
        format!(
            "{id} · {tag} · {} stakes · {} · {}{only}",
            question.stakes.name(),
            question.kind.name(),
            question.dimension.name()
        ),
        hanging("  ", &question.text),
    ];
    lines.extend(decision.also_asked.iter().map(|text| hanging("  Also asked as: ", text)));
    let width = question.lines.iter().map(|line| spec.place(*line).len()).fold(5, usize::max);
    let quoted = |line| {
        hanging(
            &format!("  {:>width$} │ ", spec.place(line)),
            &clip(&spec.sentences_at(line).join(" "), CONTEXT_CELLS),
        )
    };
    lines.extend(question.lines.iter().copied().take(LINES_SHOWN).map(quoted));
    if let Some(follow_up) = &decision.follow_up {
        lines.push(hanging("  Follow-up: ", &follow_up.text));
        if !follow_up.reply.is_empty() {
            lines.push(hanging("  Reply: ", &follow_up.reply));
        }
    }
    lines.push(hanging("  ", &decision.why()));
    for choice in &decision.choices {
        lines.extend(option(choice, spec));
    }
    lines.join("\n")
}

fn option(choice: &Choice, spec: &Spec) -> Vec<String> {
    let mut lines = vec![hanging(&format!("  {:>3}) ", choice.keys()), &choice.to_string())];
    let details = choice
        .effects(spec)
        .into_iter()
        .chain(choice.quotes.iter().map(|quote| quote.in_words(spec)));
    lines.extend(details.map(|detail| hanging("       ", &detail)));
    lines
}

/// For a decision whose earlier answer was written into `spec`, and is still there.
pub fn withdrawn(decision: &Decision, spec: &Path) -> String {
    let step = match decision.settled {
        Some(_) => format!("`jeff apply {}` replaces it", files::as_argument(spec)),
        None => "Take it out by hand".to_owned(),
    };
    format!("The spec still states an earlier answer to {}. {step}.", decision.id)
}

pub fn next_step(handle: &CookoffHandle, assessment: &Assessment, voice: Voice) -> String {
    let spec = files::as_argument(handle.paths.named());
    if let Err(error) = require_whole_spec(&handle.paths, handle.cookoff()) {
        return errors::on_one_line(&error);
    }
    let grilled = files::shown(&handle.grilled_path());
    let own = assessment.report.threshold;
    let gate = settings::gate_threshold(&handle.paths.workspace, own).unwrap_or(own);
    let mut lines = vec![
        match (assessment.finished, assessment.is_ready(), assessment.open().len()) {
            _ if handle.is_outdated() => {
                format!(
                    "The spec has been edited since. `jeff cookoff {spec}` examines the changes."
                )
            }
            (false, ..) if handle.is_live() => {
                format!("{} More cards may come.", voice.say(Phrase::Working))
            }
            (false, ..) => {
                format!(
                    "{} Run the same `jeff cookoff` command to resume.",
                    voice.say(Phrase::Stopped)
                )
            }
            _ if handle.cookoff().unwritten_since.is_some() || !handle.grilled_path().exists() => {
                format!(
                    "{grilled} does not have all of this yet. `jeff cookoff {spec}` writes it, with no call."
                )
            }
            (_, true, _) if rubric::rounded(assessment.report.aggregate) > gate => format!(
                "It is ready by your own threshold. `jeff check` goes by the repository's threshold of {gate}, which {grilled} misses."
            ),
            (_, true, 0) => {
                format!(
                    "{} {grilled} is ready to commit beside the spec.",
                    voice.say(Phrase::Ready)
                )
            }
            (_, true, open) => format!(
                "{} {grilled} passes `jeff check`, with {} still open.",
                voice.say(Phrase::Ready),
                count(open, "card")
            ),
            (_, false, 0) => format!(
                "{} Add what the report says is missing to the spec, and examine it again.",
                voice.say(Phrase::NotReady)
            ),
            (_, false, open) => format!(
                "{} {grilled} is not ready, with {} open.",
                voice.say(Phrase::YourTurn),
                count(open, "card")
            ),
        },
    ];
    let stated = assessment.withdrawn(handle.cookoff()).filter(|_| !handle.is_outdated());
    lines.splice(0..0, stated.map(|decision| withdrawn(decision, handle.paths.named())));
    if let Some(card) = assessment.open().first() {
        lines.push(format!("  jeff tui {spec}"));
        let command = format!("  jeff decide {spec} {}", card.id.0);
        lines.extend(card.choices.first().map(|choice| format!("{command} {}", choice.key)));
        lines.push(format!("{command} --answer \"...\""));
        lines.push(format!("{command} --dismiss"));
    }
    if let defaults @ 1.. = chef::defaultable(assessment).len() {
        lines.push(format!(
            "  jeff decide {spec} --defaults    # settles {}",
            count(defaults, "card")
        ));
    }
    let is_done = assessment.finished && assessment.open().is_empty() && !handle.is_outdated();
    if is_done && SpecChange::any_in(assessment) {
        lines.push(format!("  jeff apply {spec}    # writes the decisions into the spec"));
    }
    for decision in assessment.decisions.iter().filter(|it| is_done && it.settled.is_some()) {
        if let Some(contract) = handle.cookoff().spec.contract_among(&decision.question.lines) {
            lines.push(format!(
                "{} concerns {}, which jeff never edits. If that says otherwise, change it yourself.",
                decision.id, contract.name
            ));
        }
    }
    if let unchecked @ 1.. = handle.unchecked_answers() {
        let answers = count(unchecked, "answer");
        lines.push(format!(
            "You have typed {answers} that no agent has checked for clashes yet. One call does:"
        ));
        lines.push(format!("  jeff cookoff {spec}"));
    }
    lines.join("\n")
}

/// Nothing if no agent was called, or only the demo's script.
pub fn cost(Wrapup { cost, demo, .. }: &Wrapup) -> Option<String> {
    (cost.total().calls > 0 && demo.is_none()).then(|| format!("The cookoff took {cost}"))
}
