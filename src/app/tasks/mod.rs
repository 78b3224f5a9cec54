//! What a user does with tasks, apart from building them.

pub mod compat;
mod confirming;
mod filing;
pub mod overview;
mod scanning;

pub use confirming::{Confirmed, answer, lock, lock_all, lock_pending};
pub use filing::{abandon, add, prune};
pub use scanning::scan;
