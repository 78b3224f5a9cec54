//! Crossing between code that blocks and code that awaits.

use std::panic::resume_unwind;

use super::{Error, Result, process};

/// Runs blocking work on another thread, so that the event loop goes on. Work that has begun is
/// finished even if nobody waits for it any more.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        Err(_) => Err(Error::new("jeff is stopping")),
    }
}

/// Blocks until `work` is done. It gets a thread of its own, since event loops cannot nest.
pub fn wait_for<T: Send>(work: impl AsyncFnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| scope.spawn(|| process::block_on(work())).join())
        .unwrap_or_else(|panic| resume_unwind(panic))
}
