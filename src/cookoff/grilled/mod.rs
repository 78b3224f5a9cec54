//! The grilled file: the spec, untouched, with each decision after the block that it concerns.
//!
//! It is the truth that every clone works from. Its notes are for people, and are written anew each
//! time. Its *record*, the hidden lines at its end, is what jeff reads back. All of this is pure.

mod citations;
mod entry;
mod file;
mod losses;
mod merge;
mod notes;
mod recording;
mod remarks;
mod restore;
mod stamp;
mod summary;
mod version_1;
mod writing;

pub use citations::citations;
pub use entry::OPEN as RECORD_LINE;
pub use file::{GrilledFile, StandingRuling, record_digest, standing_rulings, without_record};
pub use losses::{CommitKind, FileChange, FileHistory, Losses};
pub use remarks::{may_have_remarks, remarks};
pub use restore::restore;
pub use stamp::{Stamp, VERSION};
pub use summary::examiners;
pub use writing::render;
