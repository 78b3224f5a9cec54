//! The cookoff: two agents examine a spec blind, and code turns their replies into decisions.
//!
//! - [`record`] is what happened: events, their journal, and the state that they add up to.
//! - [`rules`] is what it means, as pure functions: tags, scores and plans.
//! - [`grilled`] is the committed file: written from the state, and read back into it.
//! - [`memory`] is what the Chef has ruled on other specs.
//! - [`run`] makes it happen: schedules, prompts and calls.
//! - [`sheet`] takes its cards to a colleague, and reads the answers back.
//! - [`store`] keeps it on disk: the journal and the grilled file.

pub mod grilled;
pub(crate) mod memory;
pub mod record;
pub mod rules;
pub mod run;
pub mod sheet;
pub mod store;
mod types;

pub use types::*;
