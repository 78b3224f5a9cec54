//! From a spec and its decisions to tickets that a builder can finish without asking.
//!
//! A plan's own [`task_list`] is its split. Otherwise [`structure`] reads the spec's units of
//! work, and [`split`] lays an agent's proposal over them and makes sure that no line is lost.
//! [`ticket`] adds the decisions, and [`body`] writes it out, with the spec's own text from
//! [`excerpt`]. All of that is pure.

mod body;
mod excerpt;
mod export;
mod headings;
mod labels;
mod left_out;
mod lists;
mod naming;
mod not_work;
mod numbering;
mod ranges;
mod removal;
mod split;
mod structure;
mod task_list;
mod ticket;
pub(crate) mod ticks;
mod titles;
pub(crate) mod trackers;
mod wording;

pub use export::{Destination, ExportStatus, Exported};
pub use split::{has_task_list, reconcile, split};
pub use ticket::{MOST_TICKETS, Plan, Ticket, answer};
