//! The `.jeff/` task store, in the format of jeff 3.6.2.
//!
//! [`validate`] judges any JSON that may be on disk. [`transitions`] moves a valid, typed [`Task`]
//! from one state to the next. Both are pure, and [`store`] does their I/O.

mod account;
mod attempt;
pub(crate) mod backlog;
mod build_state;
mod enums;
mod id;
mod json;
pub(crate) mod owner;
pub(crate) mod plan;
mod planning;
mod points;
pub(crate) mod profile;
mod refusal;
pub mod returns;
mod schema;
mod shape;
pub(crate) mod store;
mod task;
pub mod transitions;
pub mod validate;

pub use account::FollowUp;
pub use build_state::*;
pub use enums::*;
pub use id::TaskId;
pub use json::Unknown;
pub use planning::*;
pub use points::*;
pub use refusal::{Refusal, Refused};
pub use task::*;
