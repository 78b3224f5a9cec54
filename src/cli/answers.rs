//! The sheet of `jeff decide --from`: reading it, and saying what became of each card on it.

use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};

use super::exit::Exit;
use super::output::hanging;
use super::report;
use crate::cookoff::rules::Assessment;
use crate::cookoff::sheet::{self, Judgement, Objection, Outcome, ReturnedCard};
use crate::sys::text::{clip, count};
use crate::sys::{Context, Error, Result, files};

const MAX_BYTES: u64 = 64 << 20;
const QUOTED_CELLS: usize = 400;

pub fn read(file: &Path) -> Result<Vec<ReturnedCard>> {
    let is_stdin = file == Path::new("-");
    let name = if is_stdin { "stdin".into() } else { files::shown(file) };
    let stream: Box<dyn Read> = if is_stdin {
        Box::new(std::io::stdin().lock())
    } else {
        Box::new(std::fs::File::open(file).cannot("read", Path::new(&name))?)
    };
    let mut bytes = Vec::new();
    stream.take(MAX_BYTES + 1).read_to_end(&mut bytes).cannot("read", Path::new(&name))?;

    let refuse = |what: &str, step: &str| Err(Error::new(format!("{name} {what}")).with_hint(step));
    let as_text = "Copy the text of the reply into a file, and save that as UTF-8.";
    if bytes.len() as u64 > MAX_BYTES {
        return refuse("is too large to be a sheet", as_text);
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return refuse("is not UTF-8 text", as_text);
    }
    let encodings = ["quoted-printable", "base64"];
    let is_encoded = |line: &str| {
        line.strip_prefix("Content-Transfer-Encoding: ")
            .is_some_and(|name| encodings.contains(&name))
    };
    if text.lines().any(is_encoded) {
        return refuse("is a mail in its raw form", as_text);
    }
    match sheet::read(&text) {
        cards if cards.is_empty() => refuse(
            "has no question from `jeff share` in it",
            "Ask for the whole sheet back, or settle a card with `jeff decide SPEC ID KEY`.",
        ),
        cards => Ok(cards),
    }
}

/// A card left blank is no fault, as long as some other is answered.
pub fn exit(findings: &[Judgement]) -> Exit {
    let is_in = |finding: &Judgement| matches!(finding.outcome, Outcome::Taken | Outcome::Already);
    let is_lost = |finding: &Judgement| matches!(finding.outcome, Outcome::Refused(_));
    match (findings.iter().any(is_in), findings.iter().any(is_lost)) {
        (false, _) => Exit::Failed,
        (true, true) => Exit::Partly,
        (true, false) => Exit::Done,
    }
}

pub fn json(findings: &[Judgement], before: &Assessment, after: &Assessment) -> Value {
    let each = findings.iter().map(|finding| {
        json!({
            "id": finding.id,
            "outcome": name(&finding.outcome),
            "said": finding.said,
            "message": message(finding, before, after),
        })
    });
    each.collect()
}

pub fn receipt(
    findings: &[Judgement],
    before: &Assessment,
    after: &Assessment,
    spec: &Path,
) -> String {
    let taken = findings.iter().filter(|finding| finding.outcome == Outcome::Taken).count();
    let mut lines = vec![match taken {
        0 => "Nothing was taken from the sheet.".to_owned(),
        taken => format!("Took {} from the sheet.", count(taken, "answer")),
    }];
    lines.extend(findings.iter().map(|finding| hanging("  ", &message(finding, before, after))));
    let spec = files::as_argument(spec);
    if findings.iter().all(|finding| finding.said.is_empty()) {
        lines.push("Only ticks and the words after “Your own answer” are read.".into());
    }
    if findings.iter().any(|finding| matches!(finding.outcome, Outcome::Refused(_))) {
        lines.push(format!(
            "To ask again, send a new `jeff share {spec}`. `jeff decide {spec} ID` shows a card."
        ));
    }
    lines.join("\n")
}

fn name(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Taken => "taken",
        Outcome::Already => "already",
        Outcome::Blank { .. } => "blank",
        Outcome::Refused(Objection::OtherSpec(_)) => "other_spec",
        Outcome::Refused(Objection::CutShort) => "cut_short",
        Outcome::Refused(Objection::Gone) => "gone",
        Outcome::Refused(Objection::QuestionChanged) => "question_changed",
        Outcome::Refused(Objection::OptionsChanged) => "options_changed",
        Outcome::Refused(Objection::SettledOtherwise) => "settled_otherwise",
        Outcome::Refused(Objection::OpenedAgain) => "opened_again",
        Outcome::Refused(Objection::SeveralAnswers) => "several_answers",
        Outcome::Refused(Objection::StrayWords) => "stray_words",
    }
}

fn message(
    Judgement { id, outcome, said }: &Judgement,
    before: &Assessment,
    after: &Assessment,
) -> String {
    let was = before.get(*id);
    let was_settled = was.filter(|card| card.is_closed()).map(|card| {
        card.settled
            .as_ref()
            .map_or("needing no decision".into(), |answer| quoted(&answer.decision))
    });
    let said = said.iter().map(|words| quoted(words)).collect::<Vec<_>>().join(" and ");
    let cause = match outcome {
        Outcome::Taken => {
            let now = after.get(*id).filter(|card| card.is_closed()).map(report::brief_outcome);
            let replaced = was_settled.map(|earlier| format!(" This replaces {earlier}"));
            return now.unwrap_or_else(|| format!("{id} taken: {said}"))
                + &replaced.unwrap_or_default();
        }
        Outcome::Already => return format!("{id} is already settled as the sheet says."),
        Outcome::Blank { has_boxes } => {
            let settled = was_settled.map(|answer| format!(" It is settled as {answer}"));
            let lost = " Its boxes are gone, as in a copy of a rendered page: if one was ticked, \
                        use the Markdown source.";
            let lost = if *has_boxes { "" } else { lost };
            return format!("{id} has no answer on the sheet.{}", settled.unwrap_or(lost.into()));
        }
        Outcome::Refused(Objection::OtherSpec(spec)) => {
            format!("it is a question about another spec, {}.", clip(spec, QUOTED_CELLS))
        }
        Outcome::Refused(Objection::CutShort) => {
            format!("part of it is missing. It runs from “Question {id}” to “{id} ends here”.")
        }
        Outcome::Refused(Objection::Gone) => "this spec has no such card now.".into(),
        Outcome::Refused(Objection::QuestionChanged) => {
            let now = was.map(|card| quoted(&card.question.text)).unwrap_or_default();
            format!("the question on the sheet is not the card's, which is now {now}")
        }
        Outcome::Refused(Objection::OptionsChanged) => {
            "the options on the sheet are not the card's: they have changed, or were edited.".into()
        }
        Outcome::Refused(Objection::SettledOtherwise) => {
            format!("it was settled meanwhile, and stays as {}", was_settled.unwrap_or_default())
        }
        Outcome::Refused(Objection::OpenedAgain) => {
            let why = was.map(|card| card.reason.to_string()).unwrap_or_default();
            format!("it is open for a reason that the sheet does not show. {why}")
        }
        Outcome::Refused(Objection::SeveralAnswers) => "it has more than one answer.".into(),
        Outcome::Refused(Objection::StrayWords) => {
            "it has words or marks among the options, which may qualify an answer.".into()
        }
    };
    let said = if said.is_empty() { said } else { format!(" The sheet says {said}") };
    format!("{id} not taken: {cause}{said}")
}

fn quoted(words: &str) -> String {
    format!("“{}”", clip(words, QUOTED_CELLS))
}
