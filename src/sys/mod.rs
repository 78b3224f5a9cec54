//! What any program needs of its system: errors, text, files, processes, git, a sandbox and a log.

pub(crate) mod awake;
pub(crate) mod clock;
pub mod crash;
pub(crate) mod encoding;
pub(crate) mod env;
mod error;
pub(crate) mod files;
pub(crate) mod gh;
pub(crate) mod git;
pub mod log;
mod log_file;
pub mod process;
pub mod sandbox;
mod secrets;
pub mod text;
pub(crate) mod threads;
mod transcript;

pub use error::{AgentOffer, Context, Error, ErrorKind, Hint, Result};
