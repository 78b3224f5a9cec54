//! The sheet that takes cards to someone with no terminal, and brings their answers back.
//!
//! Mail and rendering keep neither lines nor markup, so a sheet is known by its visible words.
//! Nothing here reads a file, a clock or a process.

mod judge;
mod labels;
mod read;
mod standing;
mod words;
mod write;

pub use judge::{Judgement, Objection, Outcome, Taking, judge};
pub use read::{ReturnedCard, read};
pub use write::{card, is_whole_sheet, whole};
