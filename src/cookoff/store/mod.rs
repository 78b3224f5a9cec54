//! A cookoff on disk: its grilled file, the journal that yields to it, and the gate that reads it.

pub mod gate;
mod handle;
mod history;
pub mod live;
mod paths;
pub mod publish;
pub mod sync;

pub use handle::{CookoffHandle, Rewrite};
pub use paths::{SpecPaths, save_pasted, spec_of};
