//! What happened in a cookoff. Its state is a fold over the journal's events.

mod edit_history;
mod editing;
mod event;
mod fold;
mod item;
mod journal;
mod replay;
mod revising;
mod state;
mod tickets;
mod version_1;

pub use edit_history::EditHistory;
pub use event::*;
pub use item::{Dropped, Exchange, Inherited, Item, Ruled, Signature};
pub use journal::{Journal, Locked, RunLock};
pub use replay::Replay;
pub use state::*;
pub use tickets::*;
