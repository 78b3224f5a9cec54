//! jeff takes a spec to reviewed commits. Code runs the procedure; models only supply judgment.
//!
//! Each module imports only from those below it; `docs/architecture.md` has the map.
//!
//! This is no public interface. A module is `pub` only if a binary, a test or a fuzz target needs it.

pub mod cli;

pub mod tui;

mod app;

pub mod build;

pub mod tickets;

pub mod cookoff;
pub mod tasks;

pub mod agent;
pub mod spec;

mod workspace;

pub mod sys;
