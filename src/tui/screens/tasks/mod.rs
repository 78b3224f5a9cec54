//! The tasks by stage, and one task's question, findings, work, diff and text.

pub mod state;
pub mod update;
pub mod view;
