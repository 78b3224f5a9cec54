//! The steps that schedules are made of. Each is one call.

use std::cell::RefCell;

use super::draft::Stream;
use super::evidence::QuoteChecker;
use super::reading::{self, ReplyReader};
use super::replies::{Asked, Offers, Opening, Picks, Reviews, Turn};
use super::{Halted, Run, prompts};
use crate::cookoff::record::{Call, Event, Findings, Job, Round, Slot};
use crate::cookoff::rules::{Assessment, questions};
use crate::cookoff::{Mode, Seat};

/// An asker's call while it runs.
struct Asking<'a, 'run> {
    run: &'a Run<'run>,
    seat: Seat,
    round: Round,
    to_pick: Vec<Slot>,
    /// Its questions are from before a stop. They may have been picked on, so they stay.
    is_pinned: bool,
    /// The questions of this call that the journal holds.
    posed: RefCell<Option<Vec<Asked>>>,
}

impl Run<'_> {
    /// `seat` asks and seals its own picks. In relay it first picks on the other's questions.
    pub(super) async fn ask(&self, seat: Seat, round: Round) -> Result<(), Halted> {
        let call = Call { seat, job: Job::Ask(round) };
        if self.is_done(call) {
            return Ok(());
        }
        let memory = self.memory().await;
        let is_relay = self.exam().setup.mode == Mode::Relay;
        let asking = Asking {
            run: self,
            seat,
            round,
            to_pick: if is_relay { self.state().awaiting_pick(seat) } else { Vec::new() },
            is_pinned: self.has_asked(round, seat),
            posed: RefCell::new(None),
        };
        let assessment = self.assessment();
        let prompt = prompts::ask(&self.state(), &assessment, seat, round, &asking.to_pick)
            .remembering(memory);
        // A failure to record has halted the run by itself.
        let watch = |stream: Option<&Stream>| drop(asking.follow(stream));
        let read = |turn: Turn| asking.conclude(turn, &assessment);
        if is_relay {
            self.call(call, prompt, &watch, read).await
        } else {
            self.call(call, prompt, &watch, |reply: Opening| read(reply.into())).await
        }
    }

    /// `seat` picks blind on all of this exam's questions that wait for it.
    pub(super) async fn pick(&self, seat: Seat) -> Result<(), Halted> {
        let slots = self.state().awaiting_pick(seat);
        self.pick_on(Call { seat, job: Job::Pick }, &slots).await
    }

    pub(super) async fn pick_on(&self, call: Call, slots: &[Slot]) -> Result<(), Halted> {
        if slots.is_empty() {
            return Ok(());
        }
        let memory = self.memory().await;
        let assessment = self.assessment();
        let prompt = prompts::pick(&self.state(), &assessment, call, slots).remembering(memory);
        let read = |reply: Picks| {
            Ok(self.read(|reader| {
                let picks = reader.picks(slots, &reply.picks);
                let clashes =
                    reader.clashes(&reply.clashes, &reading::answers_of(&picks), &assessment);
                Findings { picks, clashes, ..Findings::default() }
            }))
        };
        self.call(call, prompt, &|_| (), read).await
    }

    /// A gives options to questions that have none, and seals its picks.
    pub(super) async fn offer(&self, slots: &[Slot]) -> Result<(), Halted> {
        let Some(first) = slots.first() else { return Ok(()) };
        let memory = self.memory().await;
        let prompt = prompts::offer(&self.state(), &self.assessment(), slots).remembering(memory);
        let read = |reply: Offers| {
            let mut findings = Findings::default();
            for slot in slots {
                let (offer, pick) = self.read(|reader| reader.offer(*slot, &reply.offers));
                findings.offers.push((*slot, offer));
                findings.picks.push((*slot, pick));
            }
            Ok(findings)
        };
        self.call(Call { seat: Seat::A, job: Job::Offer(*first) }, prompt, &|_| (), read).await
    }

    /// A reads the Chef's typed answers against all other decisions.
    pub(super) async fn review(&self) -> Result<(), Halted> {
        let typed: Vec<_> =
            self.state().unreviewed().map(|(id, text)| (id, text.to_owned())).collect();
        let assessment = self.assessment();
        let prompt = prompts::review(&self.state(), &assessment, &typed);
        let read =
            |reply: Reviews| Ok(self.read(|reader| reader.reviews(&typed, &reply, &assessment)));
        self.call(Call { seat: Seat::A, job: Job::Review }, prompt, &|_| (), read).await
    }

    pub(super) async fn draft(&self) -> Result<(), Halted> {
        let prompt = prompts::tickets(&self.state(), &self.assessment());
        let read = |proposal| Ok(Findings { proposal: Some(proposal), ..Findings::default() });
        self.call(Call { seat: Seat::A, job: Job::Draft }, prompt, &|_| (), read).await
    }

    fn assessment(&self) -> Assessment {
        Assessment::of(&self.state(), true)
    }

    fn read<T>(&self, work: impl FnOnce(&ReplyReader<'_>) -> T) -> T {
        let cookoff = &*self.state();
        let quotes =
            QuoteChecker { root: self.root, spec_path: &cookoff.spec_path, spec: &cookoff.spec };
        work(&ReplyReader { cookoff, quotes, memory: self.memory.get() })
    }
}

impl Asking<'_, '_> {
    /// Records the questions as soon as they are whole, so that the other seat can start on them.
    /// `None` means that the agent has started over.
    fn follow(&self, stream: Option<&Stream>) -> Result<(), Halted> {
        let Some(stream) = stream else { return self.pose(None) };
        if self.posed.borrow().is_some() || self.is_pinned {
            return Ok(());
        }
        let Some(whole) = stream.whole::<Vec<Asked>>("questions") else { return Ok(()) };
        // Asking nothing new ends a relay, so only the finished reply may say that.
        let asked = whole.iter().map(reading::question).collect();
        if questions::pose(&self.run.state(), self.seat, asked).is_empty() {
            return Ok(());
        }
        if let Some(given) = stream.whole::<Vec<_>>("picks") {
            let mut picks = self.run.read(|reader| reader.picks(&self.to_pick, &given));
            picks.retain(|(_, pick)| pick.answer.is_some());
            self.run.record(|_| Event::Picked { seat: self.seat, picks })?;
        }
        self.pose(Some(whole))
    }

    fn pose(&self, questions: Option<Vec<Asked>>) -> Result<(), Halted> {
        let Self { run, seat, round, .. } = *self;
        if self.is_pinned || *self.posed.borrow() == questions {
            return Ok(());
        }
        if self.posed.replace(questions.clone()).is_some() {
            run.record(|_| Event::Withdrew { seat, round })?;
        }
        let Some(questions) = questions else { return Ok(()) };
        let asked = questions.iter().map(reading::question).collect();
        run.record(|state| Event::Asked {
            seat,
            round,
            questions: questions::pose(state, seat, asked),
        })
    }

    fn conclude(&self, turn: Turn, assessment: &Assessment) -> Result<Findings, Halted> {
        self.pose(Some(turn.questions.clone()))?;
        let exam = self.run.exam();
        Ok(self.run.read(|reader| {
            let picks = reader.picks(&self.to_pick, &turn.picks);
            let mut findings = Findings {
                clashes: reader.clashes(&turn.clashes, &reading::answers_of(&picks), assessment),
                picks,
                errata: reader.errata(&turn.errata),
                moot: turn.moot,
                scores: Some(reading::scores(&turn.scores)),
                ..Findings::default()
            };
            for posed in &exam.asked[&(self.round, self.seat)] {
                let Some(stored) = &posed.options else { continue };
                let listed =
                    if self.is_pinned { stored } else { &turn.questions[posed.number - 1].options };
                let (offer, pick) = reader.sealed(posed, listed, &turn.sealed);
                findings.offers.push((posed.slot, offer));
                findings.picks.push((posed.slot, pick));
            }
            findings
        }))
    }
}
