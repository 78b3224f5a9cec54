//! What a build is given.

use super::Crew;
use super::toolchain::Toolchain;
use crate::sys::sandbox::Confinement;
use crate::tasks::store::Store;
use crate::workspace::max_wait::MaxWait;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Land {
    Branch,
    Trunk,
}

/// All that a build needs, checked before its first call.
pub struct BuildSetup {
    pub store: Store,
    pub crew: Crew,
    pub confinement: Confinement,
    /// The branch that is checked out.
    pub trunk: String,
    pub land: Option<Land>,
    pub toolchain: Toolchain,
    pub test_command: String,
    pub jobs: usize,
    pub budget: Option<u64>,
    pub max_wait: MaxWait,
    pub keep_awake: bool,
}
