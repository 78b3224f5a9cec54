//! Time limits that count only the time in which jeff runs.

use std::time::Duration;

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
