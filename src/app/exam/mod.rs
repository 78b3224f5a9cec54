//! The first step of the journey: a spec's exam.

mod examine;
mod opening;
mod options;

pub use examine::{Examination, Start, Update};
pub use options::{AgentSource, CookoffOptions};
