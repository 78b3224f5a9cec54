//! Behaviour through the binary, and rules as properties. Needs only Rust, git and a shell.

#![allow(clippy::unwrap_used)]

#[path = "../support/mod.rs"]
mod support;

mod acp;
mod agent_faults;
mod applying;
mod clashes;
mod control_room;
mod cook;
mod damaged;
mod deciding;
mod files;
mod folders;
mod gate;
mod git_commands;
mod hosts;
mod imports;
mod insertion;
mod judging;
mod layout;
mod ledger_corpus;
mod logs;
mod manual;
mod memory;
mod morning;
mod offline;
mod outcomes;
mod outdated;
mod pipeline;
mod plan_mode;
mod processes;
mod projects;
mod redrafting;
mod relay;
mod released;
mod renumbering;
mod reports;
mod reruns;
mod scanning;
mod seats;
mod settings;
mod sharing;
mod splitting;
mod task_lists;
mod teams;
mod teams_at_random;
mod ticket_text;
mod tickets;
mod trackers;
mod transitions;
mod unapplying;
mod unattended;
