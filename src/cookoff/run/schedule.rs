//! The two schedules. Waiting on models is the whole cost, so whatever can overlap does.

use std::cell::Cell;

use futures_util::future::join;

use super::{Halted, Run, Work};
use crate::cookoff::record::{Call, Exchange, Job, Round, Slot, Status};
use crate::cookoff::rules::plan;
use crate::cookoff::{Mode, Seat};

/// The last round is only A's: whatever B asked in it, nobody would be left to follow up.
const RELAY_TURNS: [(Round, Seat); 5] =
    [(1, Seat::A), (1, Seat::B), (2, Seat::A), (2, Seat::B), (3, Seat::A)];

impl Run<'_> {
    /// The exam and the ticket draft, and beside them whatever the Chef asks back or types.
    pub(super) async fn everything(&self, work: Work) {
        let examines = work.exam && self.exam().needs_agents();
        let drafts = work.tickets && self.exam().lacks_proposal();
        let is_busy = Cell::new(true);
        let main = async {
            let exam = async { if examines { self.examine().await } else { Ok(()) } };
            let draft = async { if drafts { self.draft().await } else { Ok(()) } };
            let _ = join(exam, draft).await;
            is_busy.set(false);
            self.changed.notify_waiters();
        };
        let _ = join(main, self.serve_chef(examines, &is_busy)).await;
    }

    /// Serves what the Chef asks back or types, until nothing is left and the main work is done.
    async fn serve_chef(&self, examines: bool, is_busy: &Cell<bool>) -> Result<(), Halted> {
        let has_follow_ups = || !self.state().waiting_follow_ups().is_empty();
        // A typed answer is read against all decisions, so that waits until there are no more.
        let has_answers = || {
            let has_all = !examines || self.exam().status != Status::Running;
            has_all && self.state().unreviewed().next().is_some()
        };
        loop {
            self.until(|| has_follow_ups() || has_answers() || !is_busy.get()).await?;
            if has_follow_ups() {
                self.follow_up().await?;
            } else if has_answers() {
                self.review().await?;
            } else {
                return Ok(());
            }
        }
    }

    async fn examine(&self) -> Result<(), Halted> {
        if self.exam().setup.mode == Mode::Relay {
            both(async |seat| self.take_turns(seat).await).await?;
        } else {
            self.two_waves().await?;
        }
        let from_journal_1 = self.state().awaiting_options();
        self.offer(&from_journal_1).await?;
        // What is left: a relay's last questions, and those of an asker who started over.
        both(async |seat| self.pick(seat).await).await?;
        self.record(|state| plan::closing(state, &state.exams[state.current]))
    }

    /// A picker needs both lists of questions, to name twins, but not the sealed picks.
    async fn two_waves(&self) -> Result<(), Halted> {
        let pick = async |seat| {
            self.until(|| Seat::BOTH.into_iter().all(|asker| self.has_asked(1, asker))).await?;
            self.pick(seat).await
        };
        let (asked, picked) = join(both(async |seat| self.ask(seat, 1).await), both(pick)).await;
        asked.and(picked)
    }

    /// One seat's turns of a relay. Each starts as soon as the last one's questions are whole.
    async fn take_turns(&self, seat: Seat) -> Result<(), Halted> {
        let own = RELAY_TURNS.into_iter().enumerate().filter(|(_, turn)| turn.1 == seat);
        for (index, (round, _)) in own {
            if let Some(&(last_round, other)) = index.checked_sub(1).map(|last| &RELAY_TURNS[last])
            {
                self.until(|| self.has_asked(last_round, other) || self.relay_has_ended()).await?;
            }
            if self.relay_has_ended() && !self.has_asked(round, seat) {
                break;
            }
            self.ask(seat, round).await?;
        }
        Ok(())
    }

    /// A's first turn does not count, since B has yet to look through its own lens.
    fn relay_has_ended(&self) -> bool {
        self.exam().asked.iter().any(|(turn, posed)| *turn != RELAY_TURNS[0] && posed.is_empty())
    }

    /// The Chef's follow-ups: A offers new options, and B picks among them blind.
    async fn follow_up(&self) -> Result<(), Halted> {
        let waiting = |is_wanted: fn(&Exchange) -> bool| -> Vec<Slot> {
            let state = self.state();
            let slots = state.waiting_follow_ups().into_iter();
            slots.filter(|slot| state.exchange(*slot).is_some_and(is_wanted)).collect()
        };
        self.offer(&waiting(Exchange::awaits_options)).await?;
        let slots = waiting(|exchange| exchange.awaits_pick(Seat::B));
        let Some(first) = slots.first() else { return Ok(()) };
        self.pick_on(Call { seat: Seat::B, job: Job::PickAgain(*first) }, &slots).await
    }
}

/// Runs a step for both seats at once. One failing does not cut the other short.
async fn both(step: impl AsyncFn(Seat) -> Result<(), Halted>) -> Result<(), Halted> {
    let (a, b) = join(step(Seat::A), step(Seat::B)).await;
    a.and(b)
}
