//! What each event does to the state.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::*;
use super::state::*;
use crate::agent::Usage;
use crate::cookoff::{Answer, Basis, Id, Question, Ruling, Scores, Seat};
use crate::spec::{Moves, Spec};

impl Cookoff {
    pub fn apply(&mut self, at: Timestamp, event: Event) {
        match event {
            Event::Created { spec, .. } => self.spec_path = spec,
            Event::Configured { grilled, threshold } => {
                (self.grilled_path, self.threshold) = (grilled, threshold);
            }
            Event::Revised { saved, moves, touched } => self.revise(saved, &moves, &touched),
            Event::Imported { decisions } => {
                decisions.into_iter().for_each(|carried| self.import(carried))
            }
            Event::Began { setup, scope, retired, scores } => {
                self.each(&retired, |item| item.retired = true);
                self.release_undone();
                (self.current, self.enough) = (self.exams.len(), false);
                self.exams.push(Exam::new(
                    *setup,
                    scope,
                    Arc::clone(&self.spec),
                    retired,
                    *scores,
                    at,
                ));
            }
            Event::Resumed { exam: index } => {
                if index != self.current {
                    self.release_undone();
                }
                let Some(exam) = self.exams.get_mut(index) else { return };
                (self.current, self.enough) = (index, false);
                if exam.status != Status::Finished {
                    let started =
                        at.checked_sub(exam.active.duration_since(exam.started)).unwrap_or(at);
                    (exam.status, exam.started, exam.active) = (Status::Running, started, at);
                }
            }
            Event::Enough => {
                self.enough = self.exam().is_some_and(|exam| exam.status == Status::Running)
                    || self.waiting_follow_ups().next().is_some();
            }
            Event::Ruled { rulings } => {
                for (id, ruling) in rulings {
                    let Some(item) = self.items.get_mut(&id) else { continue };
                    item.rulings.push(Ruled { ruling, doubted: false });
                    (item.adopted, item.retired) = (true, false);
                }
            }
            Event::Undone { ids } => self.each(&ids, |item| drop(item.rulings.pop())),
            Event::AskedBack { id, text } => {
                let Some(item) = self.items.get_mut(&id) else { return };
                item.adopted = true;
                item.follow_up(Exchange {
                    turn: item.next_turn,
                    text,
                    by_chef: true,
                    put: true,
                    ..Exchange::default()
                });
            }
            Event::Fixed { split } => self.ticketing.fix(*split, &self.spec),
            Event::Amended { id, amendment } => {
                drop(self.ticketing.amendments.insert(id, amendment))
            }
            Event::Keyed { key } => self.ticketing.key = Some(key),
            Event::Exported { tracker, id, export } => {
                drop(self.ticketing.exports.insert((tracker, id), export))
            }
            Event::Wrote { digest } => drop(self.written.insert(self.grilled_path.clone(), digest)),
            of_the_exam => self.advance(at, of_the_exam),
        }
    }

    fn advance(&mut self, at: Timestamp, event: Event) {
        let Some(exam) = self.exams.get_mut(self.current) else { return };
        if exam.status == Status::Running {
            exam.active = at;
        }
        match event {
            Event::Asked { seat, round, questions } => {
                exam.asked.insert((round, seat), questions.clone());
                questions.into_iter().for_each(|posed| self.pose(seat, posed));
            }
            Event::Withdrew { seat, round } => {
                exam.calls.remove(&Call { seat: seat.other(), job: Job::Answer(round) });
                for Posed { slot, follows_up, .. } in
                    exam.asked.remove(&(round, seat)).unwrap_or_default()
                {
                    let Some(item) = self.items.get_mut(&slot.id) else { continue };
                    // A question that the Chef has taken up stays, whatever its asker does.
                    if follows_up || !item.adopted {
                        item.exchanges.retain(|exchange| exchange.turn != slot.turn);
                        item.retired = !follows_up;
                    }
                }
            }
            Event::Replied(replied) => {
                let Replied { call, model, usage, mut findings } = *replied;
                exam.usage += usage;
                exam.models[call.seat] = model.or(exam.models[call.seat].take());
                exam.calls.insert(call, findings.scores.take());
                exam.proposal = findings.proposal.take().or(exam.proposal.take());
                exam.twins[call.seat].append(&mut findings.twins);
                exam.moot[call.seat].append(&mut findings.moot);
                self.file(call.seat, findings);
            }
            Event::Spent { usage } => exam.usage += usage,
            Event::Finished { raised, retired } => {
                exam.status = Status::Finished;
                self.each(&retired, |item| item.retired = true);
                for (id, question) in raised {
                    self.items.insert(id, Item::new(id, Some(self.current), None, question));
                }
            }
            Event::Stopped { reason } => {
                self.enough = false;
                if exam.status == Status::Running {
                    exam.status = Status::Stopped(reason);
                }
            }
            _ => {}
        }
    }

    fn pose(&mut self, seat: Seat, Posed { slot, question, follows_up, put, .. }: Posed) {
        let exchange =
            Exchange { turn: slot.turn, text: question.text.clone(), put, ..Exchange::default() };
        if !follows_up {
            self.items
                .insert(slot.id, Item::new(slot.id, Some(self.current), Some(seat), question));
        }
        if let Some(item) = self.items.get_mut(&slot.id) {
            item.follow_up(exchange);
        }
    }

    fn file(&mut self, seat: Seat, findings: Findings) {
        for (slot, answer) in findings.answers {
            self.exchange_mut(slot)
                .into_iter()
                .for_each(|to| to.answers[seat] = Some(Arc::new(answer.clone())));
        }
        for (slot, verdict) in findings.verdicts {
            self.exchange_mut(slot)
                .into_iter()
                .for_each(|to| to.verdicts[seat] = Some(verdict.clone()));
        }
        for Clash { ids: [first, second], note } in findings.clashes {
            self.each(&[first], |item| item.clashes.push((second, note.clone())));
            self.each(&[second], |item| item.clashes.push((first, note.clone())));
        }
    }

    fn revise(&mut self, saved: String, moves: &Moves, touched: &[Id]) {
        self.ticketing.follow(&self.spec, moves);
        (self.spec, self.saved) = (Arc::new(Spec::new(&saved)), saved.into());
        self.each(touched, |item| {
            item.touched = true;
            item.rulings.iter_mut().for_each(|ruled| ruled.doubted = true);
        });
        let last = self.spec.line_count();
        for item in self.items.values_mut() {
            let lines = &mut item.question.lines;
            lines.iter_mut().for_each(|line| *line = moves.nearest(*line).min(last));
            lines.dedup();
            item.answers_mut().for_each(|answer| follow(answer, moves));
        }
    }

    fn import(&mut self, Carried { id, question, ruling, doubted }: Carried) {
        let item =
            self.items.entry(id).or_insert_with(|| Item::new(id, None, None, question.clone()));
        // Its lines are those of the file's text, which is the text now.
        (item.question, item.adopted, item.retired) = (question, true, false);
        item.rulings.pop_if(|last| last.ruling == ruling);
        item.rulings.push(Ruled { ruling, doubted });
    }

    /// What the Chef has taken back goes with its own setup again.
    fn release_undone(&mut self) {
        self.items
            .values_mut()
            .for_each(|item| item.adopted &= !item.rulings.is_empty() || item.exam.is_none());
    }

    fn exchange_mut(&mut self, slot: Slot) -> Option<&mut Exchange> {
        self.items
            .get_mut(&slot.id)?
            .exchanges
            .iter_mut()
            .find(|exchange| exchange.turn == slot.turn)
    }

    fn each(&mut self, ids: &[Id], mut change: impl FnMut(&mut Item)) {
        for id in ids {
            self.items.get_mut(id).into_iter().for_each(&mut change);
        }
    }
}

impl Exam {
    fn new(
        setup: Setup,
        scope: Scope,
        spec: Arc<Spec>,
        retired: Vec<Id>,
        scores: Scores,
        at: Timestamp,
    ) -> Self {
        Self {
            setup,
            scope,
            spec,
            status: Status::Running,
            retired,
            asked: BTreeMap::new(),
            calls: BTreeMap::new(),
            first_scores: scores,
            twins: Default::default(),
            moot: Default::default(),
            proposal: None,
            models: Default::default(),
            usage: Usage::default(),
            started: at,
            active: at,
        }
    }
}

impl Item {
    fn new(id: Id, exam: Option<usize>, asker: Option<Seat>, question: Question) -> Self {
        Self {
            id,
            exam,
            asker,
            question,
            exchanges: Vec::new(),
            next_turn: 0,
            clashes: Vec::new(),
            rulings: Vec::new(),
            adopted: false,
            touched: false,
            retired: false,
        }
    }

    fn follow_up(&mut self, exchange: Exchange) {
        self.next_turn = exchange.turn.saturating_add(1);
        self.exchanges.push(exchange);
    }

    fn answers_mut(&mut self) -> impl Iterator<Item = &mut Answer> {
        let ruled = self.rulings.iter_mut().filter_map(|ruled| match &mut ruled.ruling {
            Ruling::Chose { answer, .. } | Ruling::Defaulted { answer, .. } => Some(answer),
            _ => None,
        });
        self.exchanges
            .iter_mut()
            .flat_map(|exchange| &mut exchange.answers)
            .flatten()
            .map(Arc::make_mut)
            .chain(ruled)
    }
}

fn follow(answer: &mut Answer, moves: &Moves) {
    answer.overrules = answer.overrules.iter().filter_map(|line| moves.follow(*line)).collect();
    if let Basis::Spec { line, .. } = &mut answer.basis {
        match moves.follow(*line) {
            Some(moved) => *line = moved,
            None => {
                answer.basis = Basis::Rejected { cause: "the quoted line has been edited".into() }
            }
        }
    }
}
