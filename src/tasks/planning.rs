//! A task's plan, as its ledger holds it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PlanResult;
use super::json::{Unknown, present};

/// One that jeff 3.6.2 began may lack any of these.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskPlan {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<PlanResult>,
    /// Null rules a refactor out, and absent does not.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub refactor_opportunity: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slices: Option<Vec<String>>,
    /// What the task left open and the planner decided.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_files: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub red_run: Option<CommandRun>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Option<Escalation>>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandRun {
    pub command: Option<String>,
    pub output: String,
    #[serde(flatten)]
    pub other: Unknown,
}

/// A choice that the planner leaves to the Chef.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Escalation {
    pub fork: String,
    #[serde(flatten)]
    pub other: Unknown,
}

impl TaskPlan {
    pub fn fork(&self) -> Option<&str> {
        Some(&self.escalation.as_ref()?.as_ref()?.fork)
    }
}

impl CommandRun {
    pub fn new(command: Option<&str>, output: impl Into<String>) -> Self {
        Self { command: command.map(str::to_owned), output: output.into(), other: Unknown::new() }
    }
}

/// As evidence, which in a stored ledger may be anything.
impl From<CommandRun> for Value {
    fn from(run: CommandRun) -> Self {
        json!(run)
    }
}
