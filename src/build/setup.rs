//! What a build is given.

use super::Crew;
use super::report::Halt;
use super::toolchain::Toolchain;
use crate::sys::sandbox::Confinement;
use crate::sys::threads::off_thread;
use crate::tasks::Task;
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
    /// Why a task no longer follows its spec's decisions, and what to do. It may block.
    pub outdated: fn(&Store, &Task) -> Option<String>,
}

impl BuildSetup {
    /// The Chef may change a decision at any time, so this is asked again as a task goes on.
    pub(super) async fn require_current(&self, task: &Task) -> Result<(), Halt> {
        let (outdated, store, task) = (self.outdated, self.store.clone(), task.clone());
        let why = off_thread(move || Ok(outdated(&store, &task))).await?;
        why.map_or(Ok(()), |why| Err(Halt::Waits(why)))
    }
}
