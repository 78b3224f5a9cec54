//! How a project is set up, linted and tested, and how any checkout of it is made ready.

mod commands;
mod ready;

pub use commands::Toolchain;
pub use ready::{CheckoutUse, Readiness};
