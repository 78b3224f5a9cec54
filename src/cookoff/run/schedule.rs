//! The two schedules. Waiting on models is the whole cost, so whatever can overlap does.

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::timeout;

use super::steps::both;
use super::{Halted, POLL, Run, Work};
use crate::cookoff::record::{Call, Job, Round};
use crate::cookoff::rules::intake::{CAP, Room};
use crate::cookoff::rules::{plan, rubric};
use crate::cookoff::{Mode, Seat};

const RELAY_ROUNDS: Round = 3;

impl Run<'_> {
    /// The exam, and beside it whatever the Chef asks back.
    pub(super) async fn everything(&self, work: Work) {
        let mut running = FuturesUnordered::new();
        if work.exam && self.exam().needs_agents() {
            running.push(self.examine().boxed_local());
        }
        if work.tickets && self.exam().lacks_proposal() {
            running.push(self.draft_once_asked().boxed_local());
        }
        let mut started = Vec::new();
        loop {
            let waiting: Vec<_> =
                self.state().waiting_follow_ups().filter(|slot| !started.contains(slot)).collect();
            running.extend(waiting.iter().map(|slot| self.follow_up(*slot).boxed_local()));
            started.extend(waiting);
            if timeout(POLL, running.next()).await.is_ok_and(|ended| ended.is_none()) {
                return;
            }
        }
    }

    /// The draft names the questions that each ticket rests on, so it waits for just those.
    async fn draft_once_asked(&self) -> Result<(), Halted> {
        let askers = if self.exam().setup.mode == Mode::Relay { 1 } else { 2 };
        while self.exam().needs_agents()
            && self.exam().asked.len() < askers
            && self.error.borrow().is_none()
        {
            tokio::time::sleep(POLL / 4).await;
        }
        self.draft().await
    }

    async fn examine(&self) -> Result<(), Halted> {
        if self.exam().setup.mode == Mode::Relay {
            self.relay().await?;
        } else {
            both(async |seat| {
                self.ask_and_answer(seat, 1, Room { questions: CAP, only: None }).await
            })
            .await?;
            both(async |seat| self.compare(seat).await).await?;
        }
        self.record(|state| plan::closing(state, &state.exams[state.current]))
    }

    /// Each of A's turns asks the next round and judges the last, until it puts no question.
    async fn relay(&self) -> Result<(), Halted> {
        let (mut left, mut extra_used, mut only) = (CAP, false, None);
        for round in 1.. {
            let may_ask = only.is_some() || (round <= RELAY_ROUNDS && !extra_used);
            let room = Room { questions: if may_ask { left } else { 0 }, only: only.take() };
            self.ask_and_answer(Seat::A, round, room).await?;

            let put = self.exam().put(round, Seat::A).count();
            left = left.saturating_sub(put);
            if put == 0 {
                let exam = self.exam();
                let scores = exam.calls[&Call { seat: Seat::A, job: Job::Ask(round) }].as_ref();
                only = scores.and_then(|scores| rubric::weakest(scores, self.state().threshold));
                if only.is_none() || left == 0 || std::mem::replace(&mut extra_used, true) {
                    break;
                }
            }
        }
        Ok(())
    }
}
