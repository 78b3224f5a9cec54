//! A plan's own task list, as Spec Kit, Kiro and OpenSpec write one. Where there is one, it is
//! the split.

mod citations;
mod parts;
mod reading;
mod sequence;

pub use parts::split;
pub use reading::{Role, tasks, without_label};
pub use sequence::lineage;
