//! The note that shows a decision or an erratum. It names no line, so that an edit elsewhere
//! leaves it out of the diff.

use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::{Assessment, Choice, Decision, Tag};
use crate::cookoff::{Basis, Ruling};
use crate::spec::insert::Note;
use crate::spec::markdown::{literal, plain};
use crate::spec::{Line, Passage, Spec};
use crate::sys::text::mark;

pub const WRITTEN: &str = "Now written into the spec.";

pub fn all(cookoff: &Cookoff, assessment: &Assessment) -> Vec<Note> {
    let mut decisions: Vec<_> =
        assessment.decisions.iter().filter(|it| it.tag != Tag::Pending).collect();
    decisions.sort_by_key(|decision| decision.id);
    let mut notes: Vec<_> =
        decisions.into_iter().flat_map(|it| of_decision(it, &cookoff.spec)).collect();
    for erratum in &assessment.errata {
        let text = format!("**Erratum.** {}", literal(&erratum.to_string()));
        notes.push(note("erratum".into(), Some(erratum.line), vec![vec![text]]));
    }
    notes
}

pub fn note(label: String, about: Option<Line>, mut paragraphs: Vec<Vec<String>>) -> Note {
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Note { label, about, lines: paragraphs.join(&String::new()), comments: Vec::new() }
}

/// With the mark of its words in its label, which shows whether someone has written in it.
pub fn sealed(note: Note) -> Note {
    Note { label: format!("{} {}", note.label, mark(&letters(&note.lines))), ..note }
}

/// What no formatter changes.
pub fn letters(lines: &[impl AsRef<str>]) -> String {
    let mut letters = String::new();
    for line in lines {
        let words = line.as_ref().split("&lt;").flat_map(|piece| piece.split("&amp;"));
        letters.extend(words.flat_map(str::chars).filter(|c| c.is_alphanumeric()));
    }
    letters
}

/// The decision's own note, and one beside any overruled words that stand elsewhere.
fn of_decision(decision: &Decision, spec: &Spec) -> Vec<Note> {
    let about = decision.question.lines.first().copied();
    let block = |line: Line| spec.outline().block_at(line).map(|block| &block.lines);
    let struck = |passage: &Passage| match plain(spec.words_of(passage)) {
        words if words.is_empty() => literal(&spec.place_in_words(passage.line)),
        words => format!("~~{}~~", literal(&words)),
    };
    let overruled = decision.settled.as_ref().map_or(&[][..], |answer| &answer.overrules);

    let question = format!("**{}.** {}", decision.id, literal(&decision.question.text));
    let mut paragraphs = vec![vec![question], vec![outcome(decision, spec)]];
    if !decision.is_applied {
        paragraphs
            .extend(overruled.iter().map(|words| vec![format!("Overrules: {}", struck(words))]));
        paragraphs.push(options(decision));
    }
    let mut notes = vec![note(decision.id.to_string(), about, paragraphs)];
    for words in overruled.iter().filter(|words| about.and_then(block) != block(words.line)) {
        let text = format!("**Overruled by {}:** {}", decision.id, struck(words));
        notes.push(note(format!("{} overrules", decision.id), Some(words.line), vec![vec![text]]));
    }
    notes
}

fn outcome(decision: &Decision, spec: &Spec) -> String {
    let only = decision.only.map(|seat| format!(" [{}-only]", seat.name())).unwrap_or_default();
    let text = match &decision.settled {
        Some(_) if decision.is_applied => WRITTEN.into(),
        Some(answer) => {
            let check = Some(&answer.check).filter(|check| !check.is_empty());
            let check = check.map(|check| format!(" Check: {check}")).unwrap_or_default();
            let grounds = match (&answer.basis, decision.typed_words()) {
                (Basis::Spec { quote, .. }, None) => Some(format!("the spec: “{}”", plain(quote))),
                _ => decision.grounds(spec),
            };
            let grounds = grounds.map(|grounds| format!(" ({grounds})")).unwrap_or_default();
            format!("{}{check}{grounds}", answer.decision)
        }
        None if decision.is_open() => {
            format!("Open, {} stakes. {}", decision.question.stakes.name(), decision.why())
        }
        None => decision.reason.to_string(),
    };
    format!("[{}]{only} {}{}", decision.tag, literal(&text), signature(decision))
}

fn signature(decision: &Decision) -> String {
    let is_its_word =
        decision.is_closed() || matches!(decision.ruling, None | Some(Ruling::Reopened));
    let Some(ruled) =
        decision.ruled.as_ref().filter(|_| is_its_word && decision.tag != Tag::Conflict)
    else {
        return String::new();
    };
    let day = ruled.at.strftime("%Y-%m-%d");
    match &*ruled.by {
        "" => format!(" — {day}"),
        by => format!(" — {}, {day}", literal(by)),
    }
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
