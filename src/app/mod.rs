//! The journey from exam to export to build. The command line and the screen both go through this.

pub mod build;
pub mod demo;
pub mod discover;
pub mod doctor;
mod exam;
pub mod line;
mod session;
pub mod tasks;

pub use crate::cookoff::store::{CookoffHandle, SpecPaths, gate as check, save_pasted};
pub use crate::tickets::{Destination, ExportStatus, Exported};
pub use discover as survey;
pub use exam::{AgentSource, CookoffOptions, Examination, Start, Update};
pub use session::{News, Session, Snapshot};
