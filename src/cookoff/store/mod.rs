//! A cookoff on disk: its grilled file, the journal that yields to it, and the gate that reads it.

pub(crate) mod gate;
mod handle;
mod history;
pub(crate) mod live;
mod paths;
pub(crate) mod publish;
pub(crate) mod sync;

pub use handle::{CookoffHandle, Rewrite, require_whole_spec};
pub use paths::{SpecPaths, save_pasted, spec_of};
