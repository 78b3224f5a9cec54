//! `cook retry`: a task that is stuck starts again, from the trunk as it is now.

use std::fmt;

use serde::Serialize;

use super::dropped::reopen_dropped;
use super::outdated;
use crate::build::reverting::{CaughtUp, TaskBranch};
use crate::build::rules;
use crate::sys::text::list;
use crate::sys::threads::wait_for;
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::tasks::{Attempt, Ending, Stage, Status, Task, TaskId};

/// What a retry has done. It prints as sentences for the user.
#[derive(Debug, Clone, Serialize)]
pub struct Retry {
    pub id: TaskId,
    pub trunk: String,
    /// The refs that keep the work which was set aside.
    pub kept: Vec<String>,
    /// The branch of jeff's that the trunk was merged into for this.
    pub caught_up: Option<String>,
    /// What to do before it is built, if its spec has changed since it was written.
    pub outdated: Option<String>,
}

pub fn retry(store: &Store, id: &str) -> Result<Retry> {
    crate::build::recover(store)?;
    reopen_dropped(store)?;
    store.check()?;
    let (file, task) = stuck(store, id)?;
    let outdated = outdated::advice(store, &task);
    wait_for(async || {
        let branch = TaskBranch::of(store, &task).await?;
        let (name, trunk) = (branch.name(), branch.trunk());
        let kept = branch.set_work_aside().await?;
        let why = task.abandon_reason.clone().or_else(|| rules::question(&task));
        let ended = Attempt::new(Ending::Retried, why.unwrap_or_default(), kept.first().cloned());
        let again = task.afresh(ended);
        let mut writer = store.lock()?;
        writer.reopen(&file, again.clone())?;
        writer.wait_again_for(&again)?;
        drop(writer);
        let caught_up = match branch.catch_up().await? {
            CaughtUp::Already => None,
            CaughtUp::Merged => Some(name.to_owned()),
            CaughtUp::Conflicts(files) => {
                let files = list(files.iter().map(|file| file.display()));
                let cause = format!(
                    "task {id} starts again, but on {name}, which conflicts with {trunk} in {files}"
                );
                let hint = format!("Merge either branch into the other, and then run `cook {id}`.");
                return Err(Error::new(cause).with_hint(hint));
            }
        };
        Ok(Retry { id: task.id.clone(), trunk: trunk.to_owned(), kept, caught_up, outdated })
    })
}

fn stuck(store: &Store, id: &str) -> Result<(String, Task)> {
    let (file, task) = store.find_anywhere(id)?.ok_or_else(|| {
        Error::new(format!("no task has the id {id}")).with_hint("`cook ls` lists the tasks.")
    })?;
    if task.status == Status::Done {
        return Err(Error::new(format!("task {id} has landed"))
            .with_hint(format!("`cook reject {id} REASON` takes it back.")));
    }
    if task.stage == Stage::Capture && task.build.is_none() && !task.is_finished() {
        return Err(Error::new(format!("task {id} has not been started"))
            .with_hint(format!("`cook lock {id}` confirms it, and `cook {id}` builds it.")));
    }
    Ok((file, task))
}

impl fmt::Display for Retry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, trunk, kept, caught_up, outdated } = self;
        write!(f, "Task {id} starts again with a new plan. Its text and your answers stay.")?;
        if let Some(branch) = caught_up {
            write!(f, "\nIt lands on {branch}, so {trunk} has been merged into that.")?;
        }
        if !kept.is_empty() {
            write!(f, "\nIts work so far is kept as {}.", list(kept))?;
        }
        if let Some(advice) = outdated {
            write!(f, "\n{advice}")?;
        }
        Ok(())
    }
}
