//! Reads journal 1, in which both agents answered in free words and a further call compared them.
//!
//! Each answer becomes a pick, and each comparison keeps the outcome that it had then.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Call, Cookoff, Event, Exchange, Findings, Inherited, Job, Posed, Proposal, Replied, Round, Slot,
};
use crate::agent::Usage;
use crate::cookoff::{
    Answer, Clash, Id, Mode, Need, Pick, Question, Scores, Seat, Side, Stakes, Twin,
};

#[derive(Deserialize)]
struct OldEntry {
    at: Timestamp,
    #[serde(flatten)]
    event: OldEvent,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum OldEvent {
    Asked {
        seat: Seat,
        round: Round,
        questions: Vec<OldPosed>,
    },
    Replied(Box<OldReplied>),
    #[serde(other)]
    Unchanged,
}

#[derive(Deserialize)]
struct OldPosed {
    slot: Slot,
    number: usize,
    question: Question,
    follows_up: bool,
    /// False if the cap left it unasked.
    put: bool,
}

#[derive(Deserialize)]
struct OldReplied {
    call: OldCall,
    model: Option<String>,
    usage: Usage,
    answers: Vec<(Slot, OldAnswer)>,
    verdicts: Vec<(Slot, Verdict)>,
    twins: Vec<[Id; 2]>,
    clashes: Vec<OldClash>,
    moot: Vec<Id>,
    scores: Option<Scores>,
    proposal: Option<Proposal>,
}

#[derive(Deserialize)]
struct OldCall {
    seat: Seat,
    job: OldJob,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldJob {
    Ask(Round),
    Answer(serde::de::IgnoredAny),
    Compare,
    Draft,
    AnswerChef(Slot),
    CompareForChef(Slot),
}

#[derive(Deserialize)]
struct OldAnswer {
    certainty: String,
    needs: Option<String>,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Deserialize)]
struct OldClash {
    ids: [Id; 2],
    note: String,
}

#[derive(Deserialize)]
struct Verdict {
    relation: Relation,
    /// The shared part where one answer adds, or else the difference.
    note: String,
    easier_to_reverse: Option<Seat>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Relation {
    Same,
    Adds,
    Different,
    Unsure,
}

#[derive(Default)]
pub struct Migration {
    verdicts: BTreeMap<Slot, [Option<Verdict>; 2]>,
}

impl Migration {
    /// Applies a line whose form has changed since, and says whether it was one.
    pub fn take(&mut self, line: &[u8], state: &mut Cookoff) -> serde_json::Result<bool> {
        let OldEntry { at, event } = serde_json::from_slice(line)?;
        match event {
            OldEvent::Asked { seat, round, questions } => asked(state, at, seat, round, questions),
            OldEvent::Replied(replied) => self.replied(state, at, *replied),
            OldEvent::Unchanged => return Ok(false),
        }
        Ok(true)
    }

    fn replied(&mut self, state: &mut Cookoff, at: Timestamp, old: OldReplied) {
        let seat = old.call.seat;
        let job = match old.call.job {
            OldJob::Ask(round) => Job::Ask(round),
            OldJob::Answer(_) => Job::Pick,
            // It scored again, as a later round does.
            OldJob::Compare => Job::Ask(2),
            OldJob::Draft => Job::Draft,
            OldJob::AnswerChef(slot) => Job::Offer(slot),
            OldJob::CompareForChef(slot) => Job::PickAgain(slot),
        };
        let mut slots: Vec<_> = old.answers.iter().map(|(slot, _)| *slot).collect();
        let clash = |OldClash { ids, note }| Clash {
            sides: ids.map(|id| Side { id, decision: None }),
            note,
        };
        let findings = Findings {
            picks: old.answers.into_iter().map(|(slot, answer)| (slot, answer.into())).collect(),
            clashes: old.clashes.into_iter().map(clash).collect(),
            moot: old.moot,
            scores: old.scores,
            proposal: old.proposal,
            ..Findings::default()
        };
        let replied =
            Replied { call: Call { seat, job }, model: old.model, usage: old.usage, findings };
        state.apply(at, Event::Replied(Box::new(replied)));

        for [first, second] in old.twins {
            name_twin(state, seat, first, second);
        }
        for (slot, verdict) in old.verdicts {
            self.verdicts.entry(slot).or_default()[seat] = Some(verdict);
            slots.push(slot);
        }
        for slot in slots {
            if let Some(outcome) = self.outcome(state, slot)
                && let Some(exchange) = state.exchange_mut(slot)
            {
                exchange.inherited = Some(outcome);
            }
        }
    }

    /// The outcome table of that time. `None` until it gave one.
    fn outcome(&self, state: &Cookoff, slot: Slot) -> Option<Inherited> {
        let (item, exchange) = (state.items.get(&slot.id)?, state.exchange(slot)?);
        let [Some(a), Some(b)] = &exchange.picks else { return None };
        let open = |why: &str| Some(Inherited::Open { why: why.into() });
        let verdicts: Vec<_> = self.verdicts.get(&slot)?.iter().flatten().collect();
        let is_relay = state.exam_of(item).is_some_and(|exam| exam.setup.mode == Mode::Relay);
        if verdicts.len() < if is_relay && !exchange.by_chef { 1 } else { 2 } {
            return None;
        }
        if exchange.by_chef {
            return open("The owner asked back.");
        }
        if let Some(need) = a.need.as_ref().or(b.need.as_ref()) {
            return open(&need.to_string());
        }
        let (a, b) = a.answer.as_deref().zip(b.answer.as_deref())?;

        let found = |relation| verdicts.iter().find(|verdict| verdict.relation == relation);
        if found(Relation::Unsure).is_some() {
            return open("The answers are too vague to build on.");
        }
        if let Some(Verdict { note, .. }) = found(Relation::Different) {
            let mut easier = verdicts.iter().filter_map(|verdict| verdict.easier_to_reverse);
            let easier_to_reverse = easier.next().filter(|first| easier.all(|seat| seat == *first));
            return Some(Inherited::Conflict { why: note.clone(), easier_to_reverse });
        }
        if item.question.stakes == Stakes::High && !a.basis.is_evidence() && !b.basis.is_evidence()
        {
            return open("Both agree, but the stakes are high and both are guessing.");
        }
        Some(match found(Relation::Adds) {
            Some(adds) => Inherited::ByDefault(common(a, b, Some(&adds.note))),
            None if item.exchanges.len() > 1 => Inherited::ByDefault(common(a, b, None)),
            None => Inherited::Agreed(common(a, b, None)),
        })
    }
}

impl From<OldAnswer> for Pick {
    fn from(OldAnswer { certainty, needs, answer }: OldAnswer) -> Self {
        let need = Need { what: needs.unwrap_or_default(), blocks: certainty == "owner_must_act" };
        Self {
            answer: (!answer.decision.is_empty()).then(|| Arc::new(answer)),
            need: (certainty != "firm").then_some(need),
            ..Self::default()
        }
    }
}

/// A follow-up was then a further turn of its question, and not a question of its own.
fn asked(state: &mut Cookoff, at: Timestamp, seat: Seat, round: Round, old: Vec<OldPosed>) {
    let posed = |old: &OldPosed| Posed {
        slot: old.slot,
        number: old.number,
        question: old.question.clone(),
        options: None,
    };
    let questions = old.iter().filter(|old| !old.follows_up).map(posed).collect();
    state.apply(at, Event::Asked { seat, round, questions });
    if let Some(exam) = state.exams.get_mut(state.current) {
        exam.asked.insert((round, seat), old.iter().map(posed).collect());
    }
    for OldPosed { slot, question, follows_up, put, .. } in old {
        if let Some(item) = state.items.get_mut(&slot.id).filter(|_| follows_up) {
            item.follow_up(Exchange::new(slot.turn, question.text, seat));
        }
        if let Some(exchange) = state.exchange_mut(slot).filter(|_| !put) {
            let why = "Left unasked at the cap, so it has one answer at most.".into();
            exchange.inherited = Some(Inherited::Open { why });
        }
    }
}

/// Both questions' answers stand for each other, as they did then.
fn name_twin(state: &mut Cookoff, seat: Seat, first: Id, second: Id) {
    let exchange = state.items.get_mut(&second).and_then(|item| item.exchanges.first_mut());
    if let Some(pick) = exchange.and_then(|exchange| exchange.picks[seat].as_mut()) {
        pick.twin = Some(Twin { id: first, same: Vec::new() });
    }
}

/// What both answers say. What only one of them adds or overrules has only one voice.
fn common(a: &Answer, b: &Answer, shared_part: Option<&str>) -> Answer {
    let backed = if b.basis.is_evidence() && !a.basis.is_evidence() { b } else { a };
    let shorter = if b.decision.len() < a.decision.len() { b } else { a };
    let model = if shared_part.is_some() { shorter } else { backed };
    Answer {
        decision: shared_part.filter(|part| !part.is_empty()).unwrap_or(&model.decision).to_owned(),
        overrules: a.overrules.iter().filter(|line| b.overrules.contains(line)).cloned().collect(),
        basis: backed.basis.clone(),
        ..model.clone()
    }
}
