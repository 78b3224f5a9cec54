//! Agents: child processes that take a prompt and a schema and return a reply. One adapter a CLI.

mod acp;
mod call;
#[cfg(test)]
mod captures;
mod claude;
mod codex;
mod companion;
mod cost;
mod failure;
mod find;
mod fuzz;
mod histories;
mod launch;
mod patience;
mod pi;
mod program;
pub(crate) mod schema;
mod structured;
mod usage;
mod version;

pub use acp::{TOOLS_COMMAND, serve_tools};
pub use call::{Agent, Reply, Request, Signal, Thread};
pub use cost::{Cost, Estimate};
pub use failure::Failure;
pub use find::{
    Identity, built_in_names, can_take, find, installed_names, names_to_check, usual_builder,
};
pub use fuzz::replay;
pub use launch::OWN_CALL;
pub use patience::Patience;
pub use structured::{Answered, ask};
pub use usage::Usage;
