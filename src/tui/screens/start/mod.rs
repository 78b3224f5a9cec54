//! The start screen: the project's cookoffs and specs, and whether the agents work.

pub mod state;
pub mod update;
pub mod view;
