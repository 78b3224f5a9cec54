//! The control room.
//!
//! [`update`] turns an event into the next [`State`] and a list of effects, [`view`] draws a state,
//! and `app` is the one loop that does the I/O for both.

mod app;
pub mod highlight;
pub mod keys;
mod reader;
pub mod room;
pub mod state;
pub mod terminal;
pub mod theme;
mod update;
mod view;

pub use app::{Ending, Opening, Options, run};
pub use state::State;
pub use update::update;
pub use view::view;

/// Each index below `count` once, starting next to `from` in `direction` and wrapping around.
fn cycle(from: Option<usize>, count: usize, direction: isize) -> impl Iterator<Item = usize> {
    let from = from.map_or(if direction > 0 { -1 } else { 0 }, usize::cast_signed);
    (1..=count.cast_signed())
        .map(move |step| (from + step * direction).rem_euclid(count.cast_signed()).cast_unsigned())
}
