//! From a spec and its decisions to tickets that a builder can finish without asking.
//!
//! [`structure`] reads the spec's own units of work. [`split`] lays an agent's proposal over them
//! and makes sure that no line is lost. [`ticket`] adds the decisions, and [`body`] writes it out,
//! with the spec's own text from [`excerpt`]. All of it is pure.

mod body;
mod excerpt;
mod export;
mod headings;
mod lists;
mod naming;
mod split;
mod structure;
mod ticket;
pub(crate) mod trackers;

pub use export::{Destination, ExportStatus, Exported};
pub use split::{reconcile, split};
pub use ticket::{MOST_TICKETS, Plan, Ticket};
