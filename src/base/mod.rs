//! What every other module stands on: errors, safe text and safe file writes.

mod error;
pub mod files;
pub mod text;

pub use error::{Context, Error, ErrorKind, Result};
