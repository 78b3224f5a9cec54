//! What any program needs of its system: errors, text, files, processes, git, a sandbox and a log.

pub mod clock;
pub mod crash;
pub mod env;
mod error;
pub mod files;
pub mod gh;
pub mod git;
pub mod log;
mod log_file;
pub mod process;
pub mod sandbox;
mod secrets;
pub mod text;
pub mod threads;
mod transcript;

pub use error::{Context, Error, ErrorKind, Hint, Result};
