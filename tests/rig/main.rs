//! The second tier: jeff drives the real `claude`, `codex` and `pi`, which talk to a mock of their APIs.
//!
//! `JEFF_RIG_CLIS` is the folder that `tests/rig/install` prints. `JEFF_RIG_SPECS` may name a
//! folder of further specs to run.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod acp;
mod adapters;
mod confinement;
mod control_room;
mod cookoff;
mod formatters;
mod harness;
mod imports;
mod night;
mod open_spec;
mod pipeline;
mod plan_mode;
mod plugins;
mod projects;
mod reading;
mod readme;
mod tickets;
mod walkthrough;
