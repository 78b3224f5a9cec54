//! Plan mode: a host's plan is examined before the host asks for its approval.
//!
//! The host's model only passes the turn along. jeff words the questions and records the answers.

mod conversation;
mod exam;
mod questions;
mod review;
pub mod switch;

pub use questions::{HostAnswer, HostQuestion};
pub use review::{Review, Step};
