//! The notes that say what is about to happen in git, for a kill at that moment.

use serde::{Deserialize, Serialize};

use crate::tasks::Task;

/// Its name, beside the task's replies.
pub const INTENT: &str = "landing.json";
/// The name of the one [`BranchMove`], beside the tasks' folders.
pub const BRANCH_MOVE: &str = "moving.json";
/// An empty file beside the task's replies, while its branch is being deleted.
pub const DELETING: &str = "deleting";

/// Written before the branch moves, so that a kill at that moment lands nothing twice.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub commit: String,
    pub task: Task,
}

/// A move outside a build, such as to a revert.
#[derive(Serialize, Deserialize)]
pub struct BranchMove {
    pub branch: String,
    pub commit: String,
}
