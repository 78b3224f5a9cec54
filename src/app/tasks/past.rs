//! What has landed, as git and this checkout's own notes have it. It only reads.

use super::dropped;
use super::last_build::LastBuild;
use crate::build::history::landings::Survey;
use crate::build::history::{History, TaskCommit};
use crate::sys::Result;
use crate::sys::git::{self, AsyncGit};
use crate::sys::threads::wait_for;
use crate::tasks::Task;
use crate::tasks::store::Store;
use crate::tasks::validate::Summary;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Past {
    /// The newest commit of each task, on any branch.
    pub commits: Vec<TaskCommit>,
    pub survey: Survey,
    dropped: Vec<(String, Task)>,
    pub last_build: LastBuild,
}

impl Past {
    pub fn read(store: &Store) -> Result<Self> {
        let survey = dropped::survey(store)?;
        Ok(Self {
            commits: recent(store)?,
            dropped: dropped::dropped(store, &survey)?,
            survey,
            last_build: LastBuild::read(store)?,
        })
    }

    pub fn listed(&self, store: &Store) -> Result<Vec<Summary>> {
        dropped::listed(store, &self.dropped)
    }

    /// A task's ledger and its file, whether it is open, pruned or dropped.
    pub fn ledger(
        &self,
        store: &Store,
        listed: &[Summary],
        id: &str,
    ) -> Result<Option<(String, Task)>> {
        match self.dropped.iter().find(|(_, task)| task.id.to_string() == id) {
            Some(dropped) => Ok(Some(dropped.clone())),
            None => store.find_among(listed, id),
        }
    }
}

/// The newest commit of each task among `revisions`.
pub fn history(store: &Store, revisions: &[&str]) -> Result<Vec<TaskCommit>> {
    Ok(wait_for(async || History::of(AsyncGit(store.root()), revisions).await)?.latest())
}

/// The same for every branch.
pub fn recent(store: &Store) -> Result<Vec<TaskCommit>> {
    if git::top_level(store.root()).is_none() {
        return Ok(Vec::new());
    }
    Ok(wait_for(async || History::recent(AsyncGit(store.root())).await)?.latest())
}
