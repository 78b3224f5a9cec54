//! Confines the commands that a model has written.

mod advice;
mod codex;
mod confinement;
mod copies;
mod folders;
mod git_logins;
mod grants;
mod judges;
mod private_files;
mod reading;
mod shell;
mod sockets;
mod temp;
mod variables;

pub use confinement::{Confinement, Purpose, Ran};
pub use grants::Grants;
pub use judges::is_litter;
pub use reading::{CodexReading, Reading};
pub use shell::Shell;
pub use variables::{is_login, logins_in_environment};
