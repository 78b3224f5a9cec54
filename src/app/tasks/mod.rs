//! What a user does with tasks, apart from building them.

pub mod compat;
mod confirming;
pub mod dropped;
mod filing;
pub mod overview;
mod rejecting;
mod retrying;
mod scanning;

pub use confirming::{Confirmed, answer, lock, lock_all, lock_pending};
pub use filing::{abandon, add, prune};
pub use rejecting::reject;
pub use retrying::retry;
pub use scanning::scan;
