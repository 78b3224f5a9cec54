//! Waiting out a busy service or a usage limit. All calls to one agent wait together.

use std::cell::RefCell;
use std::time::Duration;

use jiff::Timestamp;

use super::{Failure, Signal};
use crate::sys::clock;
use crate::sys::text::{clip, one_line};
use crate::workspace::max_wait::MaxWait;

/// Doubled with each failure of one call, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);

pub struct Patience {
    agent: String,
    /// The most that one call waits in all.
    most: Duration,
    pause: RefCell<Option<Pause>>,
}

#[derive(Clone)]
struct Pause {
    until: Timestamp,
    cause: Failure,
}

impl Patience {
    pub fn new(agent: &str, MaxWait(most): MaxWait) -> Self {
        Self { agent: agent.to_owned(), most, pause: RefCell::default() }
    }

    /// Until when the agent's calls wait, and why, if they do.
    pub fn pause_in_words(&self) -> Option<String> {
        let pause = self.current().filter(|pause| clock::until(pause.until) <= self.most);
        pause.map(|pause| self.words(&pause))
    }

    /// Holds back every call after one has failed `earlier` times and now again. The failure comes
    /// back if no wait would mend it.
    pub(super) fn hold(&self, cause: Failure, earlier: u32) -> Result<(), Failure> {
        let Some(until) = next_try(&cause, earlier, Timestamp::now()) else { return Err(cause) };
        if self.current().is_none_or(|pause| pause.until < until) {
            self.pause.replace(Some(Pause { until, cause }));
        }
        Ok(())
    }

    /// Returns once calls may go on, or at once if that is later than this call may wait.
    pub(super) async fn sit_out(
        &self,
        waited: &mut Duration,
        signals: &dyn Fn(Signal),
    ) -> Result<(), Failure> {
        let before = *waited;
        while let Some(pause) = self.current() {
            *waited = waited.saturating_add(clock::until(pause.until));
            if *waited > self.most {
                return Err(pause.cause);
            }
            signals(Signal::Paused(self.words(&pause)));
            clock::sleep_until(pause.until).await;
        }
        if *waited > before {
            signals(Signal::Activity("going on after the pause".into()));
        }
        Ok(())
    }

    fn current(&self) -> Option<Pause> {
        self.pause.borrow().clone().filter(|pause| pause.until > Timestamp::now())
    }

    fn words(&self, Pause { until, cause }: &Pause) -> String {
        let words = format!("Paused until {}: {} {cause}", clock::shown(*until), self.agent);
        clip(&one_line(&words), 180).into_owned()
    }
}

/// When a call that has met `failure` is worth making again.
fn next_try(failure: &Failure, earlier: u32, now: Timestamp) -> Option<Timestamp> {
    let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST_PAUSE);
    // The two clocks may differ, so a reset that has only just passed is still believed.
    let is_fresh = |resets: &Timestamp| now.duration_since(*resets).as_secs() < 60;
    let after = |time: Timestamp, pause| time.checked_add(pause).unwrap_or(Timestamp::MAX);
    match failure {
        Failure::AfterUnread { failure, .. } => next_try(failure, earlier, now),
        Failure::Busy(_) => Some(after(now, backoff)),
        Failure::UsageLimit { resets, .. } => Some(match resets.filter(is_fresh) {
            Some(resets) => after(resets.max(now), backoff),
            None => after(now, LONGEST_PAUSE),
        }),
        // A try that comes too early is paid for, so none is made on a guess.
        Failure::Overage { resets } => Some(match resets.filter(is_fresh) {
            Some(resets) => after(resets.max(now), backoff),
            None => Timestamp::MAX,
        }),
        Failure::LoggedOut { .. }
        | Failure::Denied { .. }
        | Failure::TooOld { .. }
        | Failure::OutsidePlan
        | Failure::NoSuchEffort { .. }
        | Failure::Refused(_)
        | Failure::Overflow
        | Failure::Empty
        | Failure::Malformed(_)
        | Failure::Silent(_)
        | Failure::Broken(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_grows_to_minutes_and_a_limit_is_waited_for() {
        let at = |second: i64| Timestamp::from_second(1_000_000 + second).ok();
        let next = |failure, earlier| next_try(&failure, earlier, at(0).unwrap());
        let busy = [0, 1, 4, 9, u32::MAX].map(|earlier| next(Failure::Busy("".into()), earlier));
        assert_eq!(busy, [2, 4, 32, 300, 300].map(at));
        let limit = |resets| next(Failure::UsageLimit { message: "".into(), resets }, 0);
        assert_eq!([at(9000), at(-5), at(-9000), None].map(limit), [9002, 2, 300, 300].map(at));
        let overage = |resets| next(Failure::Overage { resets }, 0);
        assert_eq!([at(9000), None].map(overage), [at(9002), Some(Timestamp::MAX)]);
        assert_eq!(next(Failure::Refused("".into()), 0), None);
    }
}
