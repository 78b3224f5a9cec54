//! The tasks by stage, and one task's question, report, log, diff and text.

pub mod state;
pub mod update;
pub mod view;
