//! What happened in a cookoff. The journal is the one truth; everything else is a fold over it.

mod event;
mod fold;
mod journal;
mod state;
mod tickets;

pub use event::*;
pub use journal::{Journal, Locked, RunLock};
pub use state::*;
pub use tickets::*;
