//! Confines the commands that a model has written.

mod confinement;
mod shell;

pub use confinement::{Confinement, Purpose, Ran};
pub use shell::{Shell, is_login, logins_in_environment};
