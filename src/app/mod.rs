//! The journey from exam to export to build. The command line and the screen both go through this.
//!
//! A face starts a [`Worker`], sends it [`AppCommand`]s and hears [`AppEvent`]s. [`preview`],
//! [`discover`] and [`doctor`] are queries, which write nothing.

mod apply;
pub mod bug_report;
pub mod build;
pub mod demo;
pub mod discover;
pub mod doctor;
mod exam;
pub mod import;
mod journey;
mod live_check;
mod messages;
pub mod plan_mode;
pub mod preview;
pub mod tasks;
mod watch;
mod worker;

pub use apply::PendingRedraft;
pub use exam::CookoffOptions;
pub use messages::{
    Activity, AppCommand, AppEvent, BuildStart, ExportStep, IfUnexamined, Journey, Snapshot,
    WorkerOptions, Wrapup,
};
pub use worker::Worker;
