//! Builds tasks: each in a worktree of its own, through fresh specialists and jeff's own gates.
//!
//! [`rules`] says what comes next, and is pure. [`schedule`] starts tasks, and a [`job`] takes one
//! through [`building`], [`judging`] and [`landing`]. Those work with the task's [`record`], its
//! [`worktree`], a [`runner`] of commands, the [`gate`] and the [`specialists`]. The ledger is the
//! only state: a step ends in one write to it, and a reply that came before a stop is kept, so
//! resuming repeats no call.

mod auditing;
mod bookkeeping;
mod briefs;
mod building;
mod cautions;
mod checkout;
mod crew;
mod estimate;
mod faults;
mod former;
mod gate;
pub mod history;
mod instructions;
mod intent;
mod job;
mod judging;
mod landing;
pub mod log;
mod packages;
mod places;
mod points;
mod pull_request;
mod record;
mod recovery;
mod replies;
mod report;
pub mod reverting;
mod reviewing;
mod role;
pub mod rules;
mod runner;
pub mod scan;
mod schedule;
mod setup;
mod shared;
mod specialists;
mod status;
mod submodules;
mod target;
mod ticking;
pub mod toolchain;
mod trash;
pub mod trial;
mod withheld;
mod worktree;

pub use cautions::{Caution, cautions};
pub use crew::Crew;
pub use estimate::estimate;
pub use gate::remarks::is_test_file;
pub use recovery::recover;
pub use report::{BuildProgress, BuildReport, TaskOutcome, TaskReport};
pub use schedule::{build, is_building, keep_off_trunk};
pub use setup::{BuildSetup, Land};
pub use status::BuildStatus;
pub use target::OURS;
pub use ticking::untick_the_rest;
pub use worktree::clear_away;
