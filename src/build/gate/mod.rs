//! Holds a commit to what a fresh clone of it would show.

mod findings;
pub mod inspection;
mod keeper;
pub mod remarks;
pub mod slots;

pub use keeper::{GateResult, Gatekeeper};
