//! What the last build in this checkout was asked for, and what only it knew at its end.

use serde::{Deserialize, Serialize};

use crate::agent::Cost;
use crate::build::{BuildReport, TaskOutcome};
use crate::sys::text::to_json;
use crate::sys::{Result, files};
use crate::tasks::TaskId;
use crate::tasks::store::Store;

const FILE: &str = "last-build.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastBuild {
    pub tasks: Vec<TaskId>,
    /// Why each of these went no further.
    pub stopped: Vec<(TaskId, String)>,
    pub warnings: Vec<String>,
    /// Of the runs that came to their end.
    pub cost: Option<Cost>,
}

impl LastBuild {
    pub fn read(store: &Store) -> Result<Self> {
        Ok(files::read_cached(&store.workspace.local_path(FILE))?.unwrap_or_default())
    }

    /// A build that finishes the work of the last one counts as the same night's.
    pub fn begin(store: &Store, wanted: &[TaskId]) -> Result<()> {
        if wanted.is_empty() || crate::build::is_building(store) {
            return Ok(());
        }
        let last = Self::read(store)?;
        let goes_on = wanted.iter().any(|id| last.tasks.contains(id));
        let mut next = if goes_on { last } else { Self::default() };
        next.stopped.retain(|(id, _)| !wanted.contains(id));
        next.tasks.retain(|id| !wanted.contains(id));
        next.tasks.extend_from_slice(wanted);
        next.tasks.sort();
        next.write(store)
    }

    pub fn end(store: &Store, report: &BuildReport) -> Result<()> {
        // Below its first line a cause may have what the tests printed, which can hold a secret.
        let cause = |text: &str| text.lines().next().unwrap_or_default().to_owned();
        let mut last = Self::read(store)?;
        last.stopped.extend(report.tasks.iter().filter_map(|task| match &task.outcome {
            TaskOutcome::Waits { why } | TaskOutcome::Failed { why, .. } => {
                Some((task.id.clone(), cause(why)))
            }
            TaskOutcome::Landed { .. } | TaskOutcome::Asks { .. } => None,
        }));
        last.warnings.extend(report.warnings.iter().map(|warning| cause(warning)));
        last.warnings.sort();
        last.warnings.dedup();
        last.cost = Some(last.cost.into_iter().chain([report.cost.clone()]).sum());
        last.write(store)
    }

    fn write(&self, store: &Store) -> Result<()> {
        files::replace_unsynced(&store.workspace.local("")?.join(FILE), to_json(self)?)
    }
}
