//! The `.jeff/` task store, in the format of jeff 3.6.2.
//!
//! [`validate`] judges any JSON that may be on disk. [`transitions`] moves a valid, typed [`Task`]
//! from one state to the next. Both are pure, and [`store`] does their I/O.

pub mod backlog;
mod enums;
mod id;
pub mod plan;
pub mod profile;
pub mod returns;
pub mod scan;
mod schema;
mod shape;
pub mod store;
mod task;
pub mod transitions;
pub mod validate;

pub use enums::*;
pub use id::TaskId;
pub use task::*;
