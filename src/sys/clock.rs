//! Time limits that count only the time in which jeff runs, and waits for a time of day.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::time::sleep;

/// The most that a suspend can take from a limit.
const TICK: Duration = Duration::from_millis(250);

/// `None` if `work` takes longer than `limit`. A child that was suspended with jeff is not late.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let ticks = async {
        let mut left = limit;
        while !left.is_zero() {
            sleep(left.min(TICK)).await;
            left = left.saturating_sub(TICK);
        }
    };
    tokio::select! {
        biased;
        done = work => Some(done),
        () = ticks => None,
    }
}

/// Zero once it has passed.
pub fn until(time: Timestamp) -> Duration {
    Timestamp::now().duration_until(time).try_into().unwrap_or_default()
}

/// Looks at the clock again and again, since a timer stands still while the machine sleeps.
pub async fn sleep_until(time: Timestamp) {
    while !until(time).is_zero() {
        sleep(until(time).min(4 * TICK)).await;
    }
}

/// In the user's time zone: to the second if it is near, and with its day if that is not today.
pub fn shown(time: Timestamp) -> String {
    let [then, now] = [time, Timestamp::now()].map(|at| at.to_zoned_datetime(TimeZone::system()));
    let format = if then.date() != now.date() {
        "%H:%M %Z on %-d %B"
    } else if until(time) < Duration::from_secs(120) {
        "%H:%M:%S %Z"
    } else {
        "%H:%M %Z"
    };
    then.strftime(format).to_string()
}
