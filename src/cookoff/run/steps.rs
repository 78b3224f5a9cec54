//! The steps that schedules are made of: ask and answer, compare, and the Chef's follow-up.

use std::cell::RefCell;

use futures_util::future::join;
use tokio::sync::watch;

use super::draft::Stream;
use super::evidence::Witness;
use super::prompts::{self, Prompt};
use super::replies::{self, Answers, Asked, Comparison, Opening, RawAnswer, RelayTurn, Verdicts};
use super::{Halted, Run};
use crate::cookoff::record::{Call, Event, Findings, Job, Round, Slot};
use crate::cookoff::rules::intake::{self, Room};
use crate::cookoff::{Answer, Mode, Seat};

impl Run<'_> {
    /// `seat` asks and seals its own answers. The other seat starts on the questions as soon as
    /// they are whole, and starts again if the asker does.
    pub(super) async fn ask_and_answer(
        &self,
        seat: Seat,
        round: Round,
        room: Room,
    ) -> Result<(), Halted> {
        let (changed, mut changes) = watch::channel(());
        let answering = async {
            loop {
                tokio::select! {
                    biased;
                    Ok(()) = changes.changed() => continue,
                    answered = self.answer(seat.other(), round) => answered?,
                }
                if changes.changed().await.is_err() {
                    return Ok(());
                }
            }
        };
        let (asked, answered) = join(self.ask(seat, round, room, changed), answering).await;
        asked.and(answered)
    }

    async fn ask(
        &self,
        seat: Seat,
        round: Round,
        room: Room,
        changed: watch::Sender<()>,
    ) -> Result<(), Halted> {
        let call = Call { seat, job: Job::Ask(round) };
        if self.is_done(call) {
            return Ok(());
        }
        // Questions from before a stop may have been answered already, so they stay as they are.
        let pinned = self.exam().asked.contains_key(&(round, seat));
        let posed: RefCell<Option<Vec<Asked>>> = RefCell::new(None);
        let pose = |questions: Option<Vec<Asked>>| {
            if pinned || *posed.borrow() == questions {
                return Ok(());
            }
            if posed.replace(questions.clone()).is_some() {
                self.record(|_| Event::Withdrew { seat, round })?;
            }
            if let Some(questions) = questions {
                let asked =
                    questions.into_iter().map(|asked| (asked.question, asked.follows)).collect();
                self.record(|state| Event::Asked {
                    seat,
                    round,
                    questions: intake::pose(state, seat, asked, room),
                })?;
            }
            changed.send_replace(());
            Ok(())
        };
        let on_stream = |stream: Option<&Stream>| {
            if stream.is_none() || posed.borrow().is_none() {
                // A failure to record has halted the run by itself.
                let _ = pose(stream.and_then(Stream::whole_questions));
            }
        };
        let read = |turn: RelayTurn| {
            pose(Some(turn.questions))?;
            let exam = self.exam();
            let own = exam.asked[&(round, seat)].iter().map(|posed| (posed.slot, posed.number));
            let judged: Vec<_> = exam.put(round - 1, seat).map(|posed| posed.slot).collect();
            Ok(Findings {
                answers: self.answers(own, &turn.answers),
                verdicts: replies::verdicts(&judged, &turn.verdicts, seat),
                clashes: replies::clashes(&turn.clashes),
                moot: turn.moot,
                scores: Some(replies::tidy(&turn.scores)),
                ..Findings::default()
            })
        };

        let prompt = prompts::ask(&self.state(), &self.exam(), seat, round, room);
        if self.exam().setup.mode == Mode::Relay {
            self.call(call, prompt, &on_stream, read).await
        } else {
            self.call(call, prompt, &on_stream, |opening: Opening| read(opening.into())).await
        }
    }

    async fn answer(&self, seat: Seat, round: Round) -> Result<(), Halted> {
        let put: Vec<_> =
            self.exam().put(round, seat.other()).map(|posed| (posed.slot, posed.number)).collect();
        let call = Call { seat, job: Job::Answer(round) };
        if put.is_empty() || self.is_done(call) {
            return Ok(());
        }
        let prompt = prompts::answer(&self.state(), &self.exam(), seat, round);
        self.answer_call(call, prompt, put).await
    }

    /// Each seat sees the other's answer first, so the two see opposite orders.
    pub(super) async fn compare(&self, seat: Seat) -> Result<(), Halted> {
        let slots: Vec<_> = self
            .exam()
            .asked
            .values()
            .flatten()
            .filter(|posed| posed.put)
            .map(|posed| posed.slot)
            .collect();
        let call = Call { seat, job: Job::Compare };
        if slots.is_empty() || self.is_done(call) {
            return Ok(());
        }
        let prompt = prompts::compare(&self.state(), &slots, seat.other());
        let read = |reply: Comparison| {
            Ok(Findings {
                verdicts: replies::verdicts(&slots, &reply.verdicts, seat.other()),
                twins: reply.twins.iter().flat_map(|group| replies::pairs(group)).collect(),
                clashes: replies::clashes(&reply.clashes),
                scores: Some(replies::tidy(&reply.scores)),
                ..Findings::default()
            })
        };
        self.call(call, prompt, &|_| (), read).await
    }

    pub(super) async fn draft(&self) -> Result<(), Halted> {
        let prompt = prompts::tickets(&self.state());
        let read = |proposal| Ok(Findings { proposal: Some(proposal), ..Findings::default() });
        self.call(Call { seat: Seat::A, job: Job::Draft }, prompt, &|_| (), read).await
    }

    /// Puts the Chef's own follow-up to both seats, blind, and has both compare.
    pub(super) async fn follow_up(&self, slot: Slot) -> Result<(), Halted> {
        let Some(so_far) = self.state().exchange(slot).cloned() else { return Ok(()) };
        let answer = async |seat: Seat| {
            if so_far.answers[seat].is_some() {
                return Ok(());
            }
            let prompt = prompts::answer_chef(&self.state(), slot);
            self.answer_call(Call { seat, job: Job::AnswerChef(slot) }, prompt, vec![(slot, 1)])
                .await
        };
        let compare = async |seat: Seat| {
            if so_far.verdicts[seat].is_some() {
                return Ok(());
            }
            let prompt = prompts::compare_for_chef(&self.state(), slot, seat.other());
            let read = |reply: Verdicts| {
                Ok(Findings {
                    verdicts: replies::verdicts(&[slot], &reply.verdicts, seat.other()),
                    ..Findings::default()
                })
            };
            self.call(Call { seat, job: Job::CompareForChef(slot) }, prompt, &|_| (), read).await
        };
        both(answer).await?;
        both(compare).await
    }

    async fn answer_call(
        &self,
        call: Call,
        prompt: Prompt,
        put: Vec<(Slot, usize)>,
    ) -> Result<(), Halted> {
        let read = |reply: Answers| {
            Ok(Findings { answers: self.answers(put, &reply.answers), ..Findings::default() })
        };
        self.call(call, prompt, &|_| (), read).await
    }

    /// An answer for every slot, with its quote checked: an empty one where the agent gave none.
    fn answers(
        &self,
        slots: impl IntoIterator<Item = (Slot, usize)>,
        given: &[RawAnswer],
    ) -> Vec<(Slot, Answer)> {
        let state = self.state();
        let witness = Witness { root: self.root, spec_path: &state.spec_path, spec: &state.spec };
        let answer = |number| {
            // Two answers under one number may be meant for different questions.
            let mut here = given.iter().filter(|answer| answer.n == number);
            here.next().filter(|_| here.next().is_none()).map(|raw| witness.answer(raw))
        };
        slots.into_iter().map(|(slot, number)| (slot, answer(number).unwrap_or_default())).collect()
    }
}

/// Runs a step for both seats at once. One failing does not cut the other short.
pub(super) async fn both(step: impl AsyncFn(Seat) -> Result<(), Halted>) -> Result<(), Halted> {
    let (a, b) = join(step(Seat::A), step(Seat::B)).await;
    a.and(b)
}
