//! Git, through its own command line. No hook runs: a hook may be a file that a builder has written.
//!
//! [`AsyncGit`] holds the commands. [`Git`] waits for the same ones, where there is no event loop.

mod blocking;
mod child;
mod commands;
pub mod drivers;
pub mod places;
mod renames;

pub use blocking::{Git, ignores, top_level, tracks};
pub use commands::AsyncGit;
