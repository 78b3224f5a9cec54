//! The note that a task is about to land.

use serde::{Deserialize, Serialize};

use crate::tasks::Task;

/// Its name, beside the task's replies.
pub const INTENT: &str = "landing.json";

/// Written before the branch moves, so that a kill at that moment lands nothing twice.
#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub commit: String,
    pub task: Task,
}
