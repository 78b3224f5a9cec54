//! Builds tasks: each in a worktree of its own, through fresh specialists and jeff's own gates.
//!
//! [`rules`] says what comes next, and is pure. [`schedule`] starts tasks, and a [`job`] takes one
//! through [`building`], [`judging`] and [`landing`]. The ledger is the only state: a step ends in
//! one write to it, and a reply that came before a stop is kept, so resuming repeats no call.

mod briefs;
mod building;
mod job;
mod judging;
mod landing;
pub mod log;
mod replies;
pub mod rules;
mod running;
mod schedule;
mod specialist;
mod target;
mod worktree;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use serde::Serialize;

use crate::sys::sandbox::Confinement;
pub use job::{Progress, clear_away};
pub use schedule::{build, is_building, keep_off_trunk};
pub use specialist::Crew;

use crate::agent::Usage;
use crate::sys::{Error, Hint};
use crate::tasks::TaskId;
use crate::tasks::store::Store;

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
    pub test_command: String,
    pub jobs: usize,
    pub budget: Option<u64>,
}

#[derive(Debug, Clone)]
pub enum BuildProgress {
    Began(&'static str),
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
    pub usage: Usage,
    pub interrupted: bool,
}

/// What the jobs of one build share.
struct Run<'a> {
    setup: &'a BuildSetup,
    listener: &'a dyn Fn(&TaskId, BuildProgress),
    usage: Cell<Usage>,
    /// Why no further call may start.
    halt: RefCell<Option<Error>>,
    /// The end of the suite's output at each commit where it was red.
    red_baselines: tokio::sync::Mutex<HashMap<String, Rc<str>>>,
    landing: tokio::sync::Mutex<()>,
}

impl Run<'_> {
    fn tell(&self, id: &TaskId, progress: BuildProgress) {
        log::append(&self.setup.store, id, &progress);
        (self.listener)(id, progress);
    }
}

/// Why a job goes no further.
enum Stop {
    Asks(String),
    Waits(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
