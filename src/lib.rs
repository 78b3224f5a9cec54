//! jeff takes a spec to reviewed commits. Code runs the procedure; models only supply judgment.
//!
//! Each module imports only from those below it; `docs/architecture.md` has the map.

pub mod cli;

pub mod tui;

pub mod flow;

pub mod tracker;

pub mod pipeline;
pub mod tickets;

pub mod cookoff;
pub mod ledger;

pub mod agent;
pub mod git;
pub mod github;

pub mod config;
pub mod process;
pub mod spec;
pub mod voice;

pub mod base;
