//! What any program needs of its system: errors, text, files, processes, git and a sandbox.

pub mod env;
mod error;
pub mod files;
pub mod gh;
pub mod git;
pub mod process;
pub mod sandbox;
pub mod text;

pub use error::{Context, Error, ErrorKind, Hint, Result};
