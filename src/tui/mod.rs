//! The control room.
//!
//! [`update`] turns an event into the next [`State`] and a list of effects, [`view`] draws a state,
//! and [`run`] is the one loop that does the I/O for both. Each screen has a folder in `screens`.

mod applying;
mod highlight;
mod keys;
mod messages;
mod reader;
mod run;
mod screens;
mod seating;
mod state;
mod step;
pub mod terminal;
#[cfg(test)]
mod tests;
pub(crate) mod theme;
mod typing;
mod ui;
mod update;
mod view;
mod widgets;

pub use run::{Left, run};
