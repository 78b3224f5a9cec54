//! What a user does with tasks, apart from building them.

pub mod compat;
mod confirming;
pub mod dropped;
mod filing;
pub(super) mod last_build;
pub(super) mod outdated;
pub mod overview;
pub mod past;
mod rejecting;
pub mod report;
mod retrying;
mod revert_gate;
mod reworking;
mod scanning;
pub mod trace;

pub use confirming::{Confirmed, answer, lock, lock_all, lock_pending};
pub use filing::{abandon, add, prune};
pub use rejecting::reject;
pub use retrying::retry;
pub use revert_gate::RevertGate;
pub use reworking::rework;
pub use scanning::scan;
