//! Writes a spec's settled decisions and errata into its own text.

mod changes;
mod edits;
mod inserting;
mod open_spec;
mod redraft;
mod spec_kit;
mod tracing;

pub use changes::{Source, SpecChange};
pub use edits::{Edit, EditFault, ProposedEdits};
pub use inserting::Obstacle;
pub use redraft::{ChangeOutcome, FileDiff, Redraft};
