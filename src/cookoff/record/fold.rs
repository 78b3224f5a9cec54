//! What each event does to the state.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::event::*;
use super::state::*;
use super::{Exchange, Item, Ruled};
use crate::agent::Usage;
use crate::cookoff::{Answer, Erratum, Id, Pick, Ruling, Scores, Seat, Side};
use crate::spec::Spec;
use crate::sys::text::digest;

impl Cookoff {
    pub fn apply(&mut self, at: Timestamp, event: Event) {
        if event.belongs_in_grilled_file() {
            self.unwritten_since.get_or_insert(at);
        }
        match event {
            Event::Created { spec, .. } => self.spec_path = spec,
            Event::Configured { grilled, threshold } => {
                (self.grilled_path, self.threshold) = (grilled, threshold);
            }
            Event::Revised { saved, moves, touched, pasted } => {
                self.take_revision(saved, &moves, &touched, pasted);
            }
            Event::Applying(application) => self.applying = Some(application),
            Event::Applied => self.take_application(),
            Event::Restored(restored) => {
                let spec = Spec::new(&restored.saved);
                self.restore_on(*restored, spec);
            }
            Event::Imported { decisions } => {
                for carried in decisions {
                    self.import(carried, at);
                }
            }
            Event::Began { setup, scope, retired, scores, is_shared } => {
                self.each(&retired, |item| item.retired = true);
                for name in setup.names() {
                    if !self.chosen_agents.iter().any(|chosen| chosen == name) {
                        self.chosen_agents.push(name.to_owned());
                    }
                }
                let earlier = self.exam().filter(|_| scope != Scope::Fresh);
                let errata = earlier.map(|exam| exam.errata.clone()).unwrap_or_default();
                let text = ExamText::Whole(Arc::clone(&self.spec));
                (self.current, self.enough) = (self.exams.len(), false);
                self.exams.push(Exam {
                    scope,
                    retired,
                    errata,
                    is_shared,
                    ..Exam::new(*setup, text, *scores, at)
                });
            }
            Event::Resumed { exam: index } => {
                self.give_up_exams_after(index);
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
            Event::Ruled { rulings, despite, by } => {
                self.unwritten_undo.clear();
                for (place, (id, ruling)) in (0..).zip(rulings) {
                    // So that the rulings of one move keep their order.
                    let at = at.checked_add(SignedDuration::from_nanos(place)).unwrap_or(at);
                    let mut ruled = Ruled {
                        at,
                        despite: despite.clone(),
                        by: by.clone(),
                        ..Ruled::unsigned(id, ruling)
                    };
                    if let Some(by) = &by {
                        ruled.key = digest(format!("{} {at} {by}", ruled.key))[..12].to_owned();
                    }
                    self.rule(id, ruled);
                }
            }
            Event::Undone { ids } => {
                self.each(&ids, |item| item.undone.extend(item.rulings.pop().map(|it| it.key)));
                self.unwritten_undo = ids;
            }
            Event::AskedBack { id, text, reopens } => {
                let Some(item) = self.items.get_mut(&id) else { return };
                let exchange = Exchange::new(item.next_turn, text, Seat::A);
                let doubts = item.rulings.last().filter(|_| reopens).map(|ruled| ruled.key.clone());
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
            Event::Wrote { digest, record } => {
                self.written
                    .insert(self.grilled_path.clone(), KnownFile { digest: Some(digest), record });
                self.unwritten_since = None;
                self.unwritten_undo.clear();
            }
            Event::TookIn { record } => {
                self.taken_in.clone_from(&record);
                self.written.insert(self.grilled_path.clone(), KnownFile { digest: None, record });
            }
            Event::Asked { .. }
            | Event::Picked { .. }
            | Event::Withdrew { .. }
            | Event::Replied(_)
            | Event::Spent { .. }
            | Event::Finished { .. }
            | Event::Stopped { .. } => self.advance(at, event),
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
                    if let Some(item) =
                        self.items.get_mut(&slot.id).filter(|item| !item.is_taken_up())
                    {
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
                let (exam, asked) = (Some(self.current), exam.began);
                self.each(&retired, |item| item.retired = true);
                for (id, question) in raised {
                    self.admit(Item { exam, asked, ..Item::new(id, question) });
                }
            }
            Event::Stopped { reason } => {
                self.enough = false;
                if exam.status == Status::Running {
                    exam.status = Status::Stopped(reason);
                }
            }
            // `apply` passes on no other, and names every event.
            _ => {}
        }
    }

    fn pose(&mut self, seat: Seat, round: Round, Posed { slot, question, options, .. }: Posed) {
        let options =
            options.map(|all| all.into_iter().map(Answer::saying).map(Arc::new).collect());
        let exchange =
            Exchange { options, ..Exchange::new(slot.turn, question.text.clone(), seat) };
        let mut item = Item {
            exam: Some(self.current),
            asked: self.exams[self.current].began,
            asker: Some(seat),
            is_follow_up: round > 1,
            ..Item::new(slot.id, question)
        };
        item.follow_up(exchange);
        self.admit(item);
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
            let Some(item) = self.items.get_mut(&id) else { continue };
            let typed = item.ruled_sentence();
            for ruled in &mut item.rulings {
                if let Ruling::Typed { text, review, .. } = &mut ruled.ruling
                    && *text == reviewed
                {
                    *review = Some(found.clone());
                }
            }
            item.reword_writings(&typed.unwrap_or_default());
        }
    }

    fn file_picks(&mut self, seat: Seat, picks: Vec<(Slot, Pick)>) {
        for (slot, pick) in picks {
            if let Some(exchange) = self.exchange_mut(slot) {
                exchange.picks[seat] = Some(pick);
            }
        }
    }

    /// Going back to a finished exam brings back the cards that an unfinished one had replaced.
    fn give_up_exams_after(&mut self, index: usize) {
        if !self.exams.get(index).is_some_and(Exam::is_finished) {
            return;
        }
        for later in index + 1..self.exams.len() {
            if !self.exams[later].is_finished() {
                let retired = std::mem::take(&mut self.exams[later].retired);
                self.each(&retired, |item| item.retired = false);
                for item in self.items.values_mut().filter(|item| item.exam == Some(later)) {
                    item.retired |= item.is_half_asked() && !item.is_taken_up();
                }
                self.exams[later].is_given_up = true;
            }
        }
    }

    /// A question that comes back under its old id keeps what was undone on it.
    fn admit(&mut self, item: Item) {
        let undone = self.items.remove(&item.id).map(|old| old.undone).unwrap_or_default();
        self.items.insert(item.id, Item { undone, ..item });
    }

    fn rule(&mut self, id: Id, mut ruled: Ruled) {
        let Some(item) = self.items.get_mut(&id) else { return };
        // The keys of journal 1 come from the words alone, so one may come again.
        item.undone.retain(|key| *key != ruled.key);
        item.rulings.retain(|earlier| earlier.key != ruled.key);
        for earlier in &mut item.rulings {
            earlier.replaces.retain(|key| *key != ruled.key);
        }
        ruled.replaces = item.rulings.iter().map(|earlier| earlier.key.clone()).collect();
        item.rulings.push(ruled);
        item.retired = false;
    }

    /// `spec` is its text, for a caller that has parsed that already.
    pub fn restore_on(&mut self, restored: Restored, spec: Spec) {
        let Restored {
            saved,
            exams,
            items,
            dropped,
            clashes,
            ticketing,
            last_id,
            chosen_agents,
            unwritten_since,
        } = restored;
        *self = Self {
            spec_path: std::mem::take(&mut self.spec_path),
            grilled_path: std::mem::take(&mut self.grilled_path),
            threshold: self.threshold,
            spec: Arc::new(spec),
            saved: saved.into(),
            current: exams.len().saturating_sub(1),
            exams: exams.into_iter().map(Exam::restored).collect(),
            items: items.into_iter().map(|item| (item.id, item)).collect(),
            clashes,
            ticketing,
            last_id,
            chosen_agents,
            dropped,
            unwritten_since,
            taken_in: std::mem::take(&mut self.taken_in),
            ..Self::default()
        };
    }

    fn import(&mut self, Carried { id, question, ruling, doubted }: Carried, at: Timestamp) {
        let item = self.items.entry(id).or_insert_with(|| Item::new(id, question.clone()));
        // Its lines are those of the file's text, which is the text now.
        item.question = question;
        self.rule(id, Ruled { at, doubted, ..Ruled::unsigned(id, ruling) });
    }

    pub(super) fn exchange_mut(&mut self, slot: Slot) -> Option<&mut Exchange> {
        self.items
            .get_mut(&slot.id)?
            .exchanges
            .iter_mut()
            .find(|exchange| exchange.turn == slot.turn)
    }

    pub(super) fn each(&mut self, ids: &[Id], mut change: impl FnMut(&mut Item)) {
        for id in ids {
            self.items.get_mut(id).into_iter().for_each(&mut change);
        }
    }
}

impl Exam {
    fn restored(summary: ExamSummary) -> Self {
        let ExamSummary {
            setup,
            finished,
            began,
            seconds,
            models,
            usage,
            scores,
            sections,
            errata,
            proposal,
        } = summary;
        Self {
            status: if finished { Status::Finished } else { Status::Stopped(Stop::Enough) },
            active: began.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(began),
            models,
            usage,
            errata,
            proposal,
            ..Self::new(setup, ExamText::Marks(sections), scores, began)
        }
    }

    fn new(setup: Setup, text: ExamText, scores: Scores, at: Timestamp) -> Self {
        Self {
            setup,
            scope: Scope::Whole,
            text,
            status: Status::Running,
            is_shared: false,
            is_given_up: false,
            retired: Vec::new(),
            began: at,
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
