//! `cook report`: what was built, and how it was checked. It only reads.
//!
//! [`choosing`] finds the tasks, an [`account`] holds the facts of one, and [`markdown`] words them.

mod account;
mod choosing;
mod markdown;

pub use account::{Report, TaskState};
pub use choosing::Reporter;
pub use markdown::page;
