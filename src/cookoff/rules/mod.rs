//! What a cookoff's record means. Nothing here reads a file, a clock or a process.

mod board;
pub mod checks;
pub mod chef;
mod choices;
mod clashes;
mod decision;
pub mod grilled;
pub mod intake;
mod outcome;
mod overruled;
pub mod plan;
mod reason;
pub mod rubric;
mod twins;

pub use board::Board;
pub use choices::{Choice, OTHER_KEYS};
pub use decision::{Decision, FollowUp};
pub use overruled::Overruled;
pub use reason::{Reason, Tag};
