//! The plans that Claude Code and Codex write in their plan modes.

mod claude;
mod codex;
mod host_plan;
mod latest;
pub mod section;
mod transcript;

pub use codex::plan_of_turn;
pub use host_plan::{Host, HostPlan};
