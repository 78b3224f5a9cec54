//! Builds prompts from the files in `agents/` and the cookoff's own data.
//!
//! Foreign text cannot pass for ours: each spec line has its number in front, and everything that
//! a model or the Chef wrote is inside JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::base::text::spans;
use crate::cookoff::record::{Cookoff, Exam, Posed, Round, Scope, Slot};
use crate::cookoff::rules::intake::{CAP, Room};
use crate::cookoff::rules::{Board, Decision, checks};
use crate::cookoff::{Answer, Mode, Seat};

pub const ROLE: &str = include_str!("../../../agents/cookoff-role.md");
const ASK: &str = include_str!("../../../agents/cookoff-ask.md");
const ANSWER: &str = include_str!("../../../agents/cookoff-answer.md");
const COMPARE: &str = include_str!("../../../agents/cookoff-compare.md");
const TWINS: &str = include_str!("../../../agents/cookoff-twins.md");
const RELAY: &str = include_str!("../../../agents/cookoff-relay.md");
const SCORES: &str = include_str!("../../../agents/cookoff-scores.md");

const TICKETS: &str = include_str!("../../../agents/cookoff-tickets.md");

const MOST_LEADS: usize = 20;

/// A prompt in two parts; see [`crate::agent::Request`].
pub struct Prompt {
    pub briefing: String,
    pub turn: String,
}

pub fn ask(cookoff: &Cookoff, exam: &Exam, seat: Seat, round: Round, room: Room) -> Prompt {
    let mut briefing =
        vec![material(cookoff), focus(cookoff, exam), ASK.into(), ANSWER.into(), SCORES.into()];
    let mut turn = Vec::new();
    if exam.setup.mode == Mode::Relay {
        let earlier = (1..round.saturating_sub(1)).flat_map(|round| exam.put(round, seat));
        let earlier = earlier.map(|posed| pair(cookoff, posed.slot, seat));
        briefing.extend([
            RELAY.into(),
            COMPARE.into(),
            listing("Earlier rounds, already judged", earlier),
        ]);
        let latest = exam.put(round - 1, seat).map(|posed| pair(cookoff, posed.slot, seat));
        turn.push(listing("Pairs to compare", latest));
    }
    turn.push(match (exam.asked.get(&(round, seat)), room) {
        (Some(posed), _) => {
            let title = "Your questions\n\nYou have asked these already. \
                         Leave `questions` empty, and answer these by their `n`";
            let asked = listing(title, posed.iter().map(|posed| question(cookoff, posed)));
            format!("{asked}\n\nAsk nothing more this round.")
        }
        (_, Room { questions: 0, .. }) => {
            "No more questions will be put. Any that you still list go to the owner with your \
             answer alone, so list only what must not be missed."
                .into()
        }
        (_, Room { questions, only: Some(dimension) }) => format!(
            "The spec still misses its gate. This is one extra round: \
             ask at most {questions} questions, all on {}.",
            dimension.name().to_lowercase()
        ),
        _ if exam.setup.mode == Mode::Parallel => format!("Ask at most {CAP} questions."),
        _ if round == 1 => format!(
            "This is round 1 of at most 3, with {CAP} questions in all, follow-ups included. \
             Ask at most 7 now. There is nothing to compare yet."
        ),
        (_, Room { questions, .. }) => {
            format!("This is round {round} of at most 3. Questions left: {questions}.")
        }
    });
    Prompt { briefing: joined(briefing), turn: joined(turn) }
}

/// Puts the other seat's questions to `seat`, which never sees the sealed answers.
pub fn answer(cookoff: &Cookoff, exam: &Exam, seat: Seat, round: Round) -> Prompt {
    let earlier = (1..round).flat_map(|round| exam.put(round, seat.other())).filter_map(|posed| {
        let exchange = cookoff.exchange(posed.slot)?;
        let answer = brief(exchange.answers[seat].as_deref());
        Some(json!({"question": exchange.text, "your_answer": answer}))
    });
    let questions = exam.put(round, seat.other()).map(|posed| question(cookoff, posed));
    Prompt {
        briefing: joined([material(cookoff), ANSWER.into(), listing("Earlier rounds", earlier)]),
        turn: listing("Questions to answer, each by its `n`", questions),
    }
}

pub fn compare(cookoff: &Cookoff, slots: &[Slot], first: Seat) -> Prompt {
    Prompt {
        briefing: joined([material(cookoff), COMPARE.into(), TWINS.into(), SCORES.into()]),
        turn: listing("Pairs to compare", slots.iter().map(|slot| pair(cookoff, *slot, first))),
    }
}

pub fn answer_chef(cookoff: &Cookoff, slot: Slot) -> Prompt {
    let item = &cookoff.items[&slot.id];
    let before = item.exchanges.iter().filter(|exchange| exchange.turn < slot.turn);
    let asked = json!({
        "n": 1,
        "lines": item.question.lines,
        "question": item.question.text,
        "so_far": before.map(|e| json!({"asked": e.text, "answers": e.answers.each_ref().map(|a| brief(a.as_deref()))})).collect::<Vec<_>>(),
        "owner_says": cookoff.exchange(slot).map(|exchange| &exchange.text),
    });
    let note = "The owner has read the answers so far and replies in `owner_says`. Take it as fact, and answer the question again in its light. If the owner asks something, reply to that in `consequence`, in up to 30 words.";
    Prompt {
        briefing: joined([material(cookoff), ANSWER.into()]),
        turn: joined([listing("Questions to answer, each by its `n`", [asked]), note.into()]),
    }
}

pub fn compare_for_chef(cookoff: &Cookoff, slot: Slot, first: Seat) -> Prompt {
    Prompt {
        briefing: COMPARE.into(),
        turn: listing("Pairs to compare", [pair(cookoff, slot, first)]),
    }
}

pub fn tickets(cookoff: &Cookoff) -> Prompt {
    let board = Board::of(cookoff, true);
    let questions = board.decisions.iter().map(|Decision { id, question, .. }| json!({"id": id, "lines": question.lines, "question": question.text}));
    Prompt {
        briefing: joined([material(cookoff), listing("Questions being settled", questions)]),
        turn: TICKETS.into(),
    }
}

/// The spec, and what is known about it from before this exam or from the Chef.
fn material(cookoff: &Cookoff) -> String {
    let mut spec = format!(
        "# The spec\n\nIt is the file {}. Each line follows its number.\n\n",
        json!(cookoff.spec_path.to_string_lossy())
    );
    for (number, line) in cookoff.spec.numbered().filter(|(_, line)| !line.is_empty()) {
        let _ = writeln!(spec, "{number}|{line}");
    }
    let board = Board::of(cookoff, true);
    let is_earlier = |d: &&Decision| d.is_ruled() || !cookoff.is_new(&cookoff.items[&d.id]);
    let earlier = board.decisions.iter().filter(is_earlier).map(|decision| {
        let settled = decision.settled.as_ref().map(|answer| &answer.decision);
        let status = match (decision.is_closed(), decision.is_ruled()) {
            (true, true) => "settled by the owner, and final",
            (true, false) => "settled",
            (false, _) => "waiting for the owner",
        };
        let (id, question) = (decision.id, &decision.question.text);
        json!({"id": id, "question": question, "status": status, "decision": settled})
    });
    joined([
        spec,
        listing(
            "Earlier decisions\n\nThey count as part of the spec. Do not ask them again, \
             unless the text now contradicts one",
            earlier,
        ),
    ])
}

/// Where the asker should look.
fn focus(cookoff: &Cookoff, exam: &Exam) -> String {
    let leads = checks::run(&cookoff.spec)
        .into_iter()
        .filter(|lead| lead.lines.iter().all(|line| exam.scope.covers(*line)));
    let leads =
        leads.take(MOST_LEADS).map(|lead| json!({"lines": lead.lines, "finding": lead.text}));
    let mut parts = vec![listing(
        "Leads\n\nA mechanical check found these. Ask about one only if it matters",
        leads,
    )];
    if let Scope::Changes { changed, removed } = &exam.scope {
        let lines = spans(changed);
        parts.push(format!(
            "# What changed\n\nThe spec was examined before. Changed lines: [{lines}]. Sections removed or renamed: {}. Ask only about these changes and what they clash with, and name a changed line in each question that has one. Score the whole spec.",
            json!(removed)
        ));
    }
    if exam.scope != Scope::Fresh {
        let retired =
            exam.retired.iter().map(|id| &cookoff.items[id]).filter(|item| item.asker.is_some());
        let retired = retired
            .map(|item| json!({"lines": item.question.lines, "question": item.question.text}));
        parts.push(listing("Asked about the earlier text\n\nAsk again, in the very same words, each one that the text still leaves open", retired));
    }
    joined(parts)
}

fn question(cookoff: &Cookoff, posed: &Posed) -> Value {
    let mut shown =
        json!({"n": posed.number, "lines": posed.question.lines, "question": posed.question.text});
    if posed.follows_up {
        shown["follows_up"] = cookoff.items[&posed.slot.id].question.text.as_str().into();
        shown["note"] =
            "Your decision replaces the earlier one, so make it cover both questions.".into();
    }
    shown
}

/// Two answers with no names on them.
fn pair(cookoff: &Cookoff, slot: Slot, first: Seat) -> Value {
    let exchange = cookoff.exchange(slot);
    let answer =
        |seat: Seat| brief(exchange.and_then(|exchange| exchange.answers[seat].as_deref()));
    let question = &cookoff.items[&slot.id].question.text;
    let mut pair = json!({"id": slot.id, "question": question});
    if let Some(follow_up) =
        exchange.map(|exchange| &exchange.text).filter(|text| *text != question)
    {
        pair["follow_up"] = follow_up.as_str().into();
    }
    (pair["1"], pair["2"]) = (answer(first), answer(first.other()));
    pair
}

fn brief(answer: Option<&Answer>) -> Value {
    match answer {
        Some(answer) if answer.is_firm() => {
            json!({"decision": answer.decision, "check": answer.check})
        }
        Some(answer) => {
            json!({"declines": answer.needs.as_deref().unwrap_or("no answer"), "fallback": answer.decision})
        }
        None => Value::Null,
    }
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
