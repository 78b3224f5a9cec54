//! Builds prompts from the files in `agents/` and the cookoff's own data.
//!
//! Foreign text cannot pass for ours: each spec line has its number in front, and everything that
//! a model or the Chef wrote is inside JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::cookoff::memory::Memory;
use crate::cookoff::record::{Call, Cookoff, Exam, Job, Round, Scope, Slot};
use crate::cookoff::rules::apply::{Source, SpecChange};
use crate::cookoff::rules::{Assessment, Choice, Decision, checks, rubric};
use crate::cookoff::{Id, Mode, Seat};
use crate::spec::FileKind;
use crate::sys::text::spans;

pub const ROLE: &str = include_str!("../../../agents/cookoff-role.md");
const LENSES: [&str; 2] = [
    include_str!("../../../agents/cookoff-lens-a.md"),
    include_str!("../../../agents/cookoff-lens-b.md"),
];
const ASK: &str = include_str!("../../../agents/cookoff-ask.md");
const FINDINGS: &str = include_str!("../../../agents/cookoff-findings.md");
const PICK: &str = include_str!("../../../agents/cookoff-pick.md");
const TERMS: &str = include_str!("../../../agents/cookoff-terms.md");
const RELAY: &str = include_str!("../../../agents/cookoff-relay.md");
const SCORES: &str = include_str!("../../../agents/cookoff-scores.md");
const OFFER: &str = include_str!("../../../agents/cookoff-offer.md");
const FILES: &str = include_str!("../../../agents/cookoff-files.md");
const CONTRACTS: &str = include_str!("../../../agents/cookoff-contracts.md");
const MEMORY: &str = include_str!("../../../agents/cookoff-memory.md");
const REVIEW: &str = include_str!("../../../agents/cookoff-review.md");
const APPLY: &str = include_str!("../../../agents/cookoff-apply.md");
const TICKETS: &str = include_str!("../../../agents/cookoff-tickets.md");

const MOST_LEADS: usize = 20;
const MOST_QUESTIONS: usize = 12;
const MOST_FOLLOW_UPS: usize = 3;

/// A prompt in two parts; see [`crate::agent::Request`].
pub struct Prompt {
    pub briefing: String,
    pub turn: String,
    /// It lists earlier rulings, so the reply may cite them.
    pub has_memory: bool,
}

impl Prompt {
    fn new(briefing: String, turn: String) -> Self {
        Self { briefing, turn, has_memory: false }
    }

    pub fn remembering(self, memory: &Memory) -> Self {
        if memory.is_empty() {
            return self;
        }
        let remembered = listing("Remembered", memory.entries());
        let briefing = joined([self.briefing, remembered, MEMORY.into()]);
        Self { briefing, has_memory: true, ..self }
    }
}

pub fn ask(
    cookoff: &Cookoff,
    assessment: &Assessment,
    seat: Seat,
    round: Round,
    to_pick: &[Slot],
) -> Prompt {
    let exam = &cookoff.exams[cookoff.current];
    let mut briefing = vec![material(cookoff, assessment), focus(cookoff, exam, seat)];
    briefing.extend([LENSES[seat], ASK, FINDINGS].map(String::from));
    let mut turn = Vec::new();
    if exam.setup.mode == Mode::Relay {
        briefing.extend([RELAY, PICK].map(String::from));
        turn.push(picking(cookoff, assessment, to_pick));
    }
    briefing.extend([TERMS, SCORES].map(String::from));
    turn.push(match exam.asked.get(&(round, seat)) {
        Some(posed) => {
            let title = "Your questions\n\nYou have asked these already. \
                         Leave `questions` empty, and fill in `sealed` for these by their `n`";
            let offered = posed.iter().filter(|posed| posed.options.is_some());
            let asked = offered.map(|posed| {
                json!({"n": posed.number, "question": posed.question.text, "options": numbered(cookoff, posed.slot.id)})
            });
            joined([listing(title, asked), "Ask nothing more in this turn.".into()])
        }
        None if round == 1 => format!("Ask at most {MOST_QUESTIONS} questions."),
        None => {
            let weakest = rubric::weakest(&rubric::scores(exam), cookoff.threshold);
            let aim = weakest.map(|dimension| {
                format!(" The spec is still weak on {}, so look there too.", dimension.name().to_lowercase())
            });
            format!(
                "This is round {round}. Ask at most {MOST_FOLLOW_UPS} questions, or none.{}",
                aim.unwrap_or_default()
            )
        }
    });
    Prompt::new(joined(briefing), joined(turn))
}

pub fn pick(cookoff: &Cookoff, assessment: &Assessment, call: Call, slots: &[Slot]) -> Prompt {
    let note = match call.job {
        Job::PickAgain(_) => "Pick on each of them, in the light of what `owner_says`.",
        _ => "Pick on each of them.",
    };
    Prompt::new(
        joined([material(cookoff, assessment), PICK.into(), TERMS.into()]),
        joined([picking(cookoff, assessment, slots), note.into()]),
    )
}

pub fn offer(cookoff: &Cookoff, assessment: &Assessment, slots: &[Slot]) -> Prompt {
    let questions = slots.iter().map(|slot| {
        let mut shown = question(cookoff, slot.id);
        shown["so_far"] = so_far(assessment, slot.id);
        with_owners_words(shown, cookoff, slot.id)
    });
    Prompt::new(
        joined([material(cookoff, assessment), OFFER.into(), TERMS.into()]),
        joined([
            also_raised(cookoff, assessment, slots),
            listing("Questions that need options", questions),
        ]),
    )
}

pub fn review(cookoff: &Cookoff, assessment: &Assessment, typed: &[(Id, String)]) -> Prompt {
    let is_typed = |decision: &&Decision| typed.iter().any(|(id, _)| *id == decision.id);
    let others = assessment.decisions.iter().filter(|decision| !is_typed(decision));
    let answers = typed.iter().map(|(id, text)| {
        let mut shown = question(cookoff, *id);
        shown["on_the_card"] = so_far(assessment, *id);
        shown["answer"] = text.as_str().into();
        shown
    });
    Prompt::new(
        joined([spec(cookoff), REVIEW.into()]),
        joined([
            listing("Other decisions", others.map(|decision| standing(cookoff, decision))),
            listing("The owner's answers", answers),
        ]),
    )
}

/// Beside an exam it starts at once, and so lists only the questions from before that.
pub fn tickets(cookoff: &Cookoff, assessment: &Assessment) -> Prompt {
    let questions = assessment.decisions.iter().map(|decision| question(cookoff, decision.id));
    Prompt::new(
        joined([material(cookoff, assessment), listing("Questions being settled", questions)]),
        TICKETS.into(),
    )
}

pub fn apply(cookoff: &Cookoff, changes: &[SpecChange]) -> Prompt {
    let (mut decisions, mut errata) = (Vec::new(), Vec::new());
    for change in changes {
        let SpecChange { source, question, sentence, lines, overrules, .. } = change;
        let (id, may_edit) = (source.to_string(), spans(&change.reach(&cookoff.spec)));
        match source {
            Source::Decision(_) => decisions.push(json!({
                "id": id, "lines": lines, "question": question, "decision": sentence,
                "overrules": overrules, "may_edit": may_edit,
            })),
            Source::Erratum(..) => errata.push(json!({
                "id": id, "lines": lines, "fix": sentence, "overrules": overrules, "may_edit": may_edit,
            })),
        }
    }
    Prompt::new(
        joined([spec(cookoff), APPLY.into()]),
        joined([listing("Decisions to write", decisions), listing("Errata to correct", errata)]),
    )
}

fn spec(cookoff: &Cookoff) -> String {
    let Cookoff { spec: text, spec_path, .. } = cookoff;
    let mut spec = match text.files() {
        [] => format!("# The spec\n\nIt is the file {}.", json!(spec_path.to_string_lossy())),
        _ => {
            let folder = spec_path.with_file_name("").to_string_lossy().into_owned();
            format!(
                "# The spec\n\n{FILES}\nTheir names start from the folder {}.",
                json!(format!("./{folder}"))
            )
        }
    };
    spec.push_str(" Each line follows its number.\n\n");
    for (number, _) in text.numbered().filter(|(_, line)| !line.is_empty()) {
        let shortened = text.line_without_embedded_files(number);
        let line = shortened.as_deref().unwrap_or(text.shown_line(number));
        if !line.is_empty() {
            let _ = writeln!(spec, "{number}|{line}");
        }
    }
    let contracts = text.files().iter().filter(|file| file.kind == FileKind::Contract);
    let contracts = contracts.map(|file| {
        let path = spec_path.with_file_name(&file.name);
        json!({"path": path.to_string_lossy(), "heading_line": file.heading_line()})
    });
    match listing(CONTRACTS.trim_start_matches("# ").trim_end(), contracts) {
        none if none.is_empty() => spec,
        contracts => joined([spec, contracts]),
    }
}

/// The spec, and what is known about it from before this exam or from the Chef.
fn material(cookoff: &Cookoff, assessment: &Assessment) -> String {
    let is_earlier = |decision: &&Decision| {
        decision.ruling.is_some() || !cookoff.is_new(&cookoff.items[&decision.id])
    };
    let earlier = assessment.decisions.iter().filter(is_earlier);
    joined([
        spec(cookoff),
        listing(
            "Earlier decisions\n\nThey count as part of the spec. Do not ask them again, \
             unless the text now contradicts one",
            earlier.map(|decision| standing(cookoff, decision)),
        ),
    ])
}

/// A decision with its answer, or with its options while it has none. It shows no sealed pick.
fn standing(cookoff: &Cookoff, decision: &Decision) -> Value {
    let status = match (decision.is_closed(), decision.ruling.is_some()) {
        (true, true) => "settled by the owner, and final",
        (true, false) => "settled",
        (false, _) => "waiting for the owner",
    };
    let mut shown =
        json!({"id": decision.id, "question": decision.question.text, "status": status});
    if let Some(answer) = decision.standing_answer() {
        shown["decision"] = answer.decision.into();
    }
    if !decision.is_closed() {
        shown["options"] = numbered(cookoff, decision.id);
    }
    shown
}

/// The exam's questions beside `slots`, for twins and clashes.
fn also_raised(cookoff: &Cookoff, assessment: &Assessment, slots: &[Slot]) -> String {
    let is_put = |id: Id| slots.iter().any(|slot| slot.id == id);
    let others = assessment.decisions.iter().filter(|decision| {
        !is_put(decision.id)
            && decision.ruling.is_none()
            && cookoff.is_new(&cookoff.items[&decision.id])
    });
    let mut others: Vec<_> = others.collect();
    others.sort_by_key(|decision| decision.id);
    let other = |decision: &Decision| {
        let mut shown = json!({"id": decision.id, "question": decision.question.text});
        shown["options"] = numbered(cookoff, decision.id);
        // In parallel the two pickers run at once, and neither is to lean on the other.
        if let Some(agreed) =
            decision.agreed().filter(|_| decision.only.is_none() || assessment.finished)
        {
            shown["agreed"] = agreed.answer.decision.as_str().into();
        }
        shown
    };
    listing("Also raised", others.into_iter().map(other))
}

fn picking(cookoff: &Cookoff, assessment: &Assessment, slots: &[Slot]) -> String {
    let put = slots.iter().map(|slot| {
        let mut shown = question(cookoff, slot.id);
        shown["options"] = numbered(cookoff, slot.id);
        with_owners_words(shown, cookoff, slot.id)
    });
    joined([also_raised(cookoff, assessment, slots), listing("Questions to pick on", put)])
}

fn question(cookoff: &Cookoff, id: Id) -> Value {
    let question = &cookoff.items[&id].question;
    json!({"id": id, "lines": question.lines, "question": question.text})
}

fn numbered(cookoff: &Cookoff, id: Id) -> Value {
    let options = cookoff.items[&id].options().iter().zip(1..);
    options
        .map(|(option, number): (_, usize)| (number.to_string(), option.decision.clone()))
        .collect()
}

/// The card as the Chef saw it, whose words may name its keys.
fn so_far(assessment: &Assessment, id: Id) -> Value {
    let choice = |choice: &Choice| json!({"key": choice.keys(), "decision": choice.answer.decision, "price": choice.answer.price, "overrules": choice.answer.overrules});
    assessment.get(id).into_iter().flat_map(|card| &card.choices).map(choice).collect()
}

fn with_owners_words(mut shown: Value, cookoff: &Cookoff, id: Id) -> Value {
    let asked_back = cookoff.items[&id].exchanges.iter().filter(|exchange| exchange.by_chef);
    let words: Vec<_> = asked_back.map(|exchange| exchange.text.as_str()).collect();
    if !words.is_empty() {
        shown["owner_says"] = words.into();
    }
    shown
}

/// Where the asker should look.
fn focus(cookoff: &Cookoff, exam: &Exam, seat: Seat) -> String {
    // The checks look at what the spec says, which is A's lens.
    let leads = if seat == Seat::A { checks::run(&cookoff.spec) } else { Vec::new() };
    let leads =
        leads.into_iter().filter(|lead| lead.lines.iter().all(|line| exam.scope.covers(*line)));
    let leads =
        leads.take(MOST_LEADS).map(|lead| json!({"lines": lead.lines, "finding": lead.text}));
    let mut parts = vec![listing(
        "Leads\n\nA mechanical check found these. Ask about one only if it matters",
        leads,
    )];
    if let Scope::Changes { changed, removed } = &exam.scope {
        let lines = spans(changed);
        parts.push(format!(
            "# What changed\n\nThe spec was examined before. Changed lines: [{lines}]. Sections removed or renamed: {}. Ask only about these changes and what they clash with, be it other text or an earlier decision. Score the whole spec.",
            json!(removed)
        ));
    }
    if exam.scope != Scope::Fresh {
        let retired = exam
            .retired
            .iter()
            .map(|id| &cookoff.items[id])
            .filter(|item| item.asker == Some(seat));
        let retired = retired
            .map(|item| json!({"lines": item.question.lines, "question": item.question.text}));
        parts.push(listing("Asked about the earlier text\n\nAsk again, in the very same words, each one that the text still leaves open", retired));
    }
    joined(parts)
}

/// A heading and one JSON value a line; nothing if there are no values.
fn listing(title: &str, values: impl IntoIterator<Item = Value>) -> String {
    let lines: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    let colon = if title.contains('\n') { ":" } else { "" };
    if lines.is_empty() {
        String::new()
    } else {
        format!("# {title}{colon}\n\n{}", lines.join("\n"))
    }
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n")
}
