//! What each event does to the state.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::*;
use super::state::*;
use crate::agent::Usage;
use crate::cookoff::{Answer, Basis, Erratum, Id, Pick, Question, Ruling, Scores, Seat, Side};
use crate::spec::{Moves, Passage, Spec};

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
                let mut exam =
                    Exam::new(*setup, scope, Arc::clone(&self.spec), retired, *scores, at);
                if let (Scope::Changes { .. }, Some(last)) =
                    (&exam.scope, self.exams.iter().rfind(|last| last.setup.matches(&exam.setup)))
                {
                    exam.errata.clone_from(&last.errata);
                }
                (self.current, self.enough) = (self.exams.len(), false);
                self.exams.push(exam);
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
                    || !self.waiting_follow_ups().is_empty();
            }
            Event::Ruled { rulings, despite } => {
                for (id, ruling) in rulings {
                    self.rule(id, ruling, false, despite.clone());
                }
            }
            Event::Undone { ids } => self.each(&ids, |item| drop(item.rulings.pop())),
            Event::AskedBack { id, text, reopens } => {
                let Some(item) = self.items.get_mut(&id) else { return };
                item.adopted = true;
                let exchange = Exchange::new(item.next_turn, text, Seat::A);
                let doubts = item.rulings.last().filter(|_| reopens).map(|ruled| ruled.order);
                item.follow_up(Exchange { by_chef: true, doubts, ..exchange });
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
                for posed in questions {
                    self.pose(seat, round, posed);
                }
            }
            Event::Picked { seat, picks } => self.file_picks(seat, picks),
            Event::Withdrew { seat, round } => {
                for Posed { slot, .. } in exam.asked.remove(&(round, seat)).unwrap_or_default() {
                    // A question that the Chef has taken up stays, whatever its asker does.
                    if let Some(item) = self.items.get_mut(&slot.id).filter(|item| !item.adopted) {
                        item.exchanges.retain(|exchange| exchange.turn != slot.turn);
                        item.retired = item.exchanges.is_empty();
                    }
                }
            }
            Event::Replied(replied) => {
                let Replied { call, model, usage, mut findings } = *replied;
                exam.usage += usage;
                exam.models[call.seat] = model.or(exam.models[call.seat].take());
                exam.calls.insert(call, findings.scores.take());
                exam.proposal = findings.proposal.take().or(exam.proposal.take());
                exam.moot[call.seat].append(&mut findings.moot);
                exam.add_errata(std::mem::take(&mut findings.errata));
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

    fn pose(&mut self, seat: Seat, round: Round, Posed { slot, question, options, .. }: Posed) {
        let options =
            options.map(|all| all.into_iter().map(Answer::saying).map(Arc::new).collect());
        let exchange =
            Exchange { options, ..Exchange::new(slot.turn, question.text.clone(), seat) };
        let mut item = Item::new(slot.id, Some(self.current), Some(seat), question);
        item.is_follow_up = round > 1;
        item.follow_up(exchange);
        self.items.insert(slot.id, item);
        // A clash from journal 1 names no answer, so it ends with the answers that it was about.
        let is_about_it = |side: &Side| side.id == slot.id && side.decision.is_none();
        self.clashes.retain(|clash| !clash.sides.iter().any(is_about_it));
    }

    fn file(&mut self, seat: Seat, mut findings: Findings) {
        for (slot, Offer { options, reply }) in findings.offers {
            let Some(exchange) = self.exchange_mut(slot) else { continue };
            if exchange.options.is_none() {
                // What journal 1 holds of the two answers was not a pick among these.
                exchange.picks = [None, None];
            }
            exchange.offered_by = seat;
            exchange.options = Some(options.into_iter().map(Arc::new).collect());
            exchange.reply = reply;
        }
        self.file_picks(seat, findings.picks);
        self.clashes.append(&mut findings.clashes);
        for (id, reviewed, found) in findings.reviews {
            for ruled in self.items.get_mut(&id).into_iter().flat_map(|item| &mut item.rulings) {
                if let Ruling::Typed { text, review, .. } = &mut ruled.ruling
                    && *text == reviewed
                {
                    *review = Some(found.clone());
                }
            }
        }
    }

    fn file_picks(&mut self, seat: Seat, picks: Vec<(Slot, Pick)>) {
        for (slot, pick) in picks {
            if let Some(exchange) = self.exchange_mut(slot) {
                exchange.picks[seat] = Some(pick);
            }
        }
    }

    fn rule(&mut self, id: Id, ruling: Ruling, doubted: bool, despite: Option<Side>) {
        let Some(item) = self.items.get_mut(&id) else { return };
        self.rulings_made += 1;
        item.rulings.push(Ruled { ruling, doubted, order: self.rulings_made, despite });
        item.adopted = true;
        item.retired = false;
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
            item.follow(moves);
        }
        for exam in &mut self.exams {
            exam.errata.retain_mut(|erratum| {
                moves.follow(erratum.line).map(|line| erratum.line = line).is_some()
            });
        }
    }

    fn import(&mut self, Carried { id, question, ruling, doubted }: Carried) {
        let item =
            self.items.entry(id).or_insert_with(|| Item::new(id, None, None, question.clone()));
        // Its lines are those of the file's text, which is the text now.
        item.question = question;
        let same = item.rulings.pop_if(|last| last.ruling.is_same(&ruling));
        self.rule(id, ruling, doubted, same.and_then(|same| same.despite));
    }

    /// What the Chef has taken back goes with its own setup again.
    fn release_undone(&mut self) {
        self.items
            .values_mut()
            .for_each(|item| item.adopted &= !item.rulings.is_empty() || item.exam.is_none());
    }

    pub(super) fn exchange_mut(&mut self, slot: Slot) -> Option<&mut Exchange> {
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
            errata: Vec::new(),
            moot: Default::default(),
            proposal: None,
            models: Default::default(),
            usage: Usage::default(),
            started: at,
            active: at,
        }
    }

    /// Both askers often see the same mistake.
    fn add_errata(&mut self, found: Vec<Erratum>) {
        let is_repeat = |new: &Erratum, old: &Erratum| {
            new.line == old.line
                && (new.words.contains(&old.words) || old.words.contains(&new.words))
        };
        for new in found {
            if !self.errata.iter().any(|old| is_repeat(&new, old)) {
                self.errata.push(new);
            }
        }
        self.errata.sort_by_key(|erratum| erratum.line);
    }
}

impl Exchange {
    pub(super) fn new(turn: u32, text: String, offered_by: Seat) -> Self {
        Self {
            turn,
            text,
            by_chef: false,
            doubts: None,
            offered_by,
            options: None,
            reply: String::new(),
            picks: [None, None],
            inherited: None,
        }
    }
}

impl Item {
    fn new(id: Id, exam: Option<usize>, asker: Option<Seat>, question: Question) -> Self {
        Self {
            id,
            exam,
            asker,
            is_follow_up: false,
            question,
            exchanges: Vec::new(),
            next_turn: 0,
            rulings: Vec::new(),
            adopted: false,
            touched: false,
            retired: false,
        }
    }

    pub(super) fn follow_up(&mut self, exchange: Exchange) {
        self.next_turn = exchange.turn.saturating_add(1);
        self.exchanges.push(exchange);
    }

    /// Keeps the lines that its answers name in step with an edit.
    fn follow(&mut self, moves: &Moves) {
        for ruled in &mut self.rulings {
            match &mut ruled.ruling {
                Ruling::Chose { answer } | Ruling::Defaulted { answer } => follow(answer, moves),
                Ruling::Typed { review: Some(review), .. } => {
                    follow_passages(&mut review.overrules, moves);
                }
                Ruling::Typed { review: None, .. } | Ruling::Dismissed | Ruling::Reopened => {}
            }
        }
        for Exchange { options, picks, inherited, .. } in &mut self.exchanges {
            let picked = picks.iter_mut().flatten().filter_map(|pick| pick.answer.as_mut());
            for answer in options.iter_mut().flatten().chain(picked) {
                follow(Arc::make_mut(answer), moves);
            }
            if let Some(Inherited::Agreed(answer) | Inherited::ByDefault(answer)) = inherited {
                follow(answer, moves);
            }
        }
    }
}

fn follow_passages(passages: &mut Vec<Passage>, moves: &Moves) {
    passages
        .retain_mut(|passage| moves.follow(passage.line).map(|line| passage.line = line).is_some());
}

fn follow(answer: &mut Answer, moves: &Moves) {
    follow_passages(&mut answer.overrules, moves);
    if let Basis::Spec { line, .. } = &mut answer.basis {
        match moves.follow(*line) {
            Some(moved) => *line = moved,
            None => {
                answer.basis = Basis::Rejected { cause: "the quoted line has been edited".into() }
            }
        }
    }
}
