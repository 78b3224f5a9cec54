//! The first step of the journey: a spec's exam.

mod examinable;
mod examine;
mod opening;
mod options;
mod pairs;
mod scripted;

pub use examine::{Examination, Update};
pub use opening::unsaved_offline;
pub use options::{AgentSource, CookoffOptions};
pub use pairs::{pairs, with_offer};
