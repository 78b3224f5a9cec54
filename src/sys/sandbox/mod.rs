//! Confines the commands that a model has written.

mod advice;
mod codex;
mod confinement;
mod copies;
mod folders;
mod grants;
mod judges;
mod shell;
mod sockets;
mod temp;
mod variables;

pub use confinement::{Confinement, Purpose, Ran};
pub use grants::Grants;
pub use judges::is_litter;
pub use shell::Shell;
pub use variables::{is_login, logins_in_environment};
