//! What jeff keeps in a task's ledger for its own exports and builds.

use serde::{Deserialize, Serialize};

use super::{Ending, TaskId, Unknown};
use crate::agent::{Cost, Identity, Usage};
use crate::sys::text::slug;

/// The ticket that a task was made from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub export: String,
    pub id: u32,
    pub project: String,
    pub spec: String,
    pub lines: Vec<[usize; 2]>,
    pub decisions: Vec<u32>,
    /// What each of those said when the task was written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<TicketAnswer>,
    /// The same ticket on GitHub, such as `#12`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// What was chosen for each card that was still open.
    pub defaults: Vec<String>,
    pub files: Vec<String>,
    pub acceptance: bool,
    /// It is no ticket, but changes landed work after a decision has changed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_rework: bool,
    /// Those of the task's `deps` that the export set.
    pub after: Vec<TaskId>,
    /// The id that the task had until `cook renumber`, by which a journal may still know it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_task: Option<TaskId>,
    /// The digest of the ticket, which shows whether it has changed since.
    pub digest: String,
    /// The digest of `task.md` as it was written, which shows whether it was edited.
    pub text: String,
    /// The marks of each wording of its part of the spec that the task may be built on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wordings: Vec<String>,
    /// The marks of the changes to its spec that the Chef has let pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<String>,
    /// What names its branch, if another spec's project has the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// What is ticked in the plan when it lands.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub boxes: Vec<PlanBox>,
    #[serde(flatten)]
    pub other: Unknown,
}

impl Origin {
    /// The name of its spec's branch, without `jeff/`. May be empty.
    pub fn branch_name(&self) -> String {
        slug(self.branch.as_ref().unwrap_or(&self.project))
    }
}

/// A checkbox in a plan. It goes by its words, since lines move between an export and a landing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PlanBox {
    /// From the project's root.
    pub file: String,
    pub words: String,
    /// How many boxes above it have the same words.
    pub alike_before: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TicketAnswer {
    pub decision: u32,
    pub text: String,
}

/// How far a build has come with the task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BuildState {
    /// The commit that the work stands on, and the one that holds it so far.
    pub base: String,
    pub checkpoint: String,
    /// Where it lands and who builds it, so that resuming needs no flag.
    pub branch: String,
    pub agent: Option<Identity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<Identity>,
    /// Whether the Chef has heard that the branch does not fit the task.
    pub was_warned: bool,
    /// How often it has stopped for the Chef. A reply from before a stop is not used after it.
    pub stops: u32,
    /// The questions that were answered from the repository.
    pub grounded: u32,
    /// Digests of the doubt about its change that a builder was last told, and the Chef last asked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub doubted: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub put_to_chef: String,
    pub calls: Vec<SpecialistCall>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpecialistCall {
    pub stage: String,
    pub agent_id: String,
    pub agent: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub usage: Usage,
    /// How long it worked. A wait for its service is no part of that.
    #[serde(default)]
    pub seconds: u64,
    #[serde(flatten)]
    pub other: Unknown,
}

impl SpecialistCall {
    /// Costs add up: `calls.iter().map(SpecialistCall::cost).sum()`.
    pub fn cost(&self) -> Cost {
        Cost { agents: [(self.agent.clone(), self.usage)].into(), seconds: self.seconds }
    }
}

/// A commit that the task comes after, and that landed beside the trunk.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prerequisite {
    pub task: TaskId,
    pub commit: String,
    pub branch: String,
    #[serde(flatten)]
    pub other: Unknown,
}

/// A build of a task that no longer counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub ending: Ending,
    pub at: String,
    /// The Chef's words for a rejection, and else jeff's.
    pub reason: String,
    /// Its work, if there was any.
    pub commit: Option<String>,
    /// Whether that work is still on the branch, so that the next build changes it in place.
    pub is_in_place: bool,
    #[serde(flatten)]
    pub other: Unknown,
}
