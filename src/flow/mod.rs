//! The jobs that a user asks for, with their files and locks. The command line and the control
//! room both work through this.

pub mod build;
pub mod check;
pub mod demo;
mod desk;
pub mod detached;
pub mod doctor;
mod examine;
mod export;
pub mod line;
mod live;
mod opening;
mod order;
mod place;
mod publish;
mod session;
pub mod survey;
pub mod tasks;

pub use desk::Desk;
pub use examine::{Examination, Start, Update};
pub use export::{Destination, Exported, Fate};
pub use order::{Cast, Order};
pub use place::{Place, project_root, save_pasted};
pub use session::{News, Session, Snapshot};
