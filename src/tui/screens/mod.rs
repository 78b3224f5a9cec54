//! One folder a screen, each with its state, its update and its view.

pub mod cookoff;
pub mod start;
pub mod tasks;
