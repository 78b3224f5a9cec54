//! What git knows of the tasks that have landed.
//!
//! A task's commit says in its [`message`] what it was built from, so any clone can [`read`] that
//! back. [`copies`] finds a commit again after a rebase or a squash, and [`landings`] is this
//! checkout's own list, by which it notices that a branch was deleted unmerged, or that one of
//! the [`reverts`] has taken a task back.

pub mod copies;
pub mod landings;
pub mod message;
mod read;
mod reverts;

pub use read::{BuiltDecision, History, TaskCommit};
