//! One spec's cookoff: its cards, its decisions, the spec and its tickets.

pub mod allowed;
pub mod state;
pub mod update;
pub mod view;
