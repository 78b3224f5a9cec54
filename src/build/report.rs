//! What a build tells, as it runs and at its end.

use serde::Serialize;

use super::pull_request::PullRequest;
use crate::agent::{Cost, Usage};
use crate::sys::{Error, Hint};
use crate::tasks::TaskId;

#[derive(Debug, Clone)]
pub enum BuildProgress {
    Began(String),
    /// What happens within a step, such as `reading src/lib.rs`, or its result.
    Note(String),
}

/// How a task stands at the end of a build.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "fate", rename_all = "snake_case")]
pub enum TaskOutcome {
    Landed {
        commit: String,
        branch: String,
        defaults: Vec<String>,
    },
    /// It goes on once the Chef has answered or locked it.
    Asks {
        question: String,
        /// Its task.md.
        file: String,
    },
    /// It goes on with the next build, once the cause is gone.
    Waits {
        why: String,
    },
    Failed {
        why: String,
        #[serde(skip)]
        hint: Option<Hint>,
    },
}

#[derive(Debug, Clone, Serialize)]
pub struct TaskReport {
    pub id: TaskId,
    pub title: String,
    #[serde(flatten)]
    pub outcome: TaskOutcome,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct BuildReport {
    pub trunk: String,
    pub tasks: Vec<TaskReport>,
    /// jeff's branches that hold work which the trunk lacks.
    pub unmerged: Vec<String>,
    pub pull_requests: Vec<PullRequest>,
    /// Such as a flaky suite.
    pub warnings: Vec<String>,
    /// The total of `cost`.
    pub usage: Usage,
    pub cost: Cost,
    pub interrupted: bool,
}

impl TaskReport {
    /// Its commit, if it has landed on `wanted`.
    pub fn landed_on(&self, wanted: &str) -> Option<&str> {
        let TaskOutcome::Landed { commit, branch, .. } = &self.outcome else { return None };
        (branch == wanted).then_some(commit)
    }
}

/// Why a job goes no further.
pub enum Halt {
    Asks(String),
    Waits(String),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
