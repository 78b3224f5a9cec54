//! The jobs that a user asks for, with their files and locks. The command line and the control
//! room both work through this.

pub mod check;
mod desk;
pub mod doctor;
mod examine;
mod live;
mod place;
mod publish;

pub use desk::Desk;
pub use examine::{Examination, Order, Start, Update};
pub use live::read_drafts;
pub use place::{Place, project_root, save_pasted};
