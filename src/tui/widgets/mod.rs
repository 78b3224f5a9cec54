//! What more than one screen draws.

pub mod draw;
pub mod errors;
pub mod footer;
pub mod markdown;
pub mod overlays;
pub mod text;
