//! jeff takes a spec to reviewed commits. Code runs the procedure; models only supply judgment.
//!
//! Each module imports only from those below it; `docs/architecture.md` has the map.

pub mod cli;

pub mod tui;

pub mod app;

pub mod build;

pub mod tickets;

pub mod cookoff;
pub mod tasks;

pub mod agent;
pub mod spec;

pub mod workspace;

pub mod sys;
