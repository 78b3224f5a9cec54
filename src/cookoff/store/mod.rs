//! A cookoff on disk: its journal, its grilled file, and the gate that reads that file.

pub mod gate;
mod handle;
pub mod live;
mod paths;
pub mod publish;

pub use handle::CookoffHandle;
pub use paths::{SpecPaths, save_pasted};
