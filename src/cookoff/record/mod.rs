//! What happened in a cookoff. Its state is a fold over the journal's events.

mod editing;
mod event;
mod fold;
mod item;
mod journal;
mod past;
mod replay;
mod revising;
mod state;
mod tickets;
mod version_1;

pub use event::*;
pub use item::{Dropped, Exchange, Inherited, Item, Ruled, Signature};
pub use journal::{Journal, Locked, RunLock};
pub use past::Past;
pub use replay::Replay;
pub use state::*;
pub use tickets::*;
