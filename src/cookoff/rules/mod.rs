//! What a cookoff's record means. Nothing here reads a file, a clock or a process.

pub mod apply;
mod assessment;
pub mod checks;
pub mod chef;
mod choices;
mod clashes;
mod decision;
mod outcome;
mod overruled;
pub mod plan;
pub mod precedents;
pub mod questions;
mod reason;
pub mod rubric;
mod twins;

pub use assessment::Assessment;
pub use choices::{Choice, OTHER_KEYS};
pub use decision::{Decision, FollowUp};
pub use overruled::Overruled;
pub use reason::{Reason, Tag};
