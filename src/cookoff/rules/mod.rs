//! What a cookoff's record means. Nothing here reads a file, a clock or a process.

mod board;
pub mod checks;
pub mod chef;
mod decision;
pub mod grilled;
pub mod intake;
pub mod plan;
mod reason;
pub mod rubric;

pub use board::Board;
pub use decision::Decision;
pub use reason::{Reason, Tag};
