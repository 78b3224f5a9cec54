//! What happened in a cookoff. The journal is the one truth; everything else is a fold over it.

mod event;
mod fold;
mod journal;
mod replay;
mod state;
mod tickets;
mod version_1;

pub use event::*;
pub use journal::{Journal, Locked, RunLock};
pub use replay::Replay;
pub use state::*;
pub use tickets::*;
