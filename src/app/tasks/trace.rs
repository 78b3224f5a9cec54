//! From a decision to the commits that are built on it, and the task that follows a change of mind.

use serde::Serialize;

use super::past;
use crate::build::history::{TaskCommit, message};
use crate::cookoff::Id;
use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::Decision;
use crate::sys::Result;
use crate::tasks::store::Store;

/// The landed tasks of one spec, oldest first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SpecCommits(pub Vec<TaskCommit>);

/// One commit, as it concerns one decision.
#[derive(Debug, Clone, Serialize)]
pub struct Use<'a> {
    pub commit: &'a str,
    pub task: &'a str,
    pub title: &'a str,
    pub ticket: Option<u32>,
    /// What the decision said when this was built.
    pub answer: &'a str,
    pub verdict: Option<&'a str>,
    /// The test that its reviewer named for this decision; else the task's test files.
    pub tests: Vec<&'a str>,
    /// The decision says something else now, and no later task has made up for that.
    pub outdated: bool,
}

impl SpecCommits {
    pub fn read(store: &Store, cookoff: &Cookoff) -> Result<Self> {
        let name = cookoff.spec_path.display().to_string();
        let parts = || cookoff.ticketing.fixed.iter().flat_map(|split| &split.parts);
        let is_ours = |entry: &TaskCommit| match &entry.spec {
            Some(spec) if *spec == name => true,
            // The spec may have been renamed since.
            Some(spec) => {
                parts().any(|part| entry.ticket == Some(part.id) && entry.has_title(&part.title))
                    && !store.root().join(spec).exists()
            }
            None => false,
        };
        let mut commits = past::recent(store)?;
        commits.retain(|entry| entry.reverted_by.is_none() && is_ours(entry));
        Ok(Self(commits))
    }

    pub fn built_on(&self, decision: &Decision) -> Vec<Use<'_>> {
        let now = decision.settled.as_ref().map(|answer| message::inert(&answer.decision));
        let mut uses = self.uses(decision.id);
        // A task that is no ticket was filed for this decision, and has replaced the work before it.
        let reworked = uses.iter().rposition(|used| used.ticket.is_none()).unwrap_or(0);
        for used in &mut uses[reworked..] {
            used.outdated = now.as_ref().is_some_and(|now| now != used.answer);
        }
        uses
    }

    pub fn is_outdated(&self, decision: &Decision) -> bool {
        !self.0.is_empty() && self.built_on(decision).iter().any(|used| used.outdated)
    }

    fn uses(&self, id: Id) -> Vec<Use<'_>> {
        let uses = self.0.iter().filter_map(|entry| {
            let built = entry.decisions.iter().find(|built| built.id == id)?;
            Some(Use {
                commit: &entry.commit,
                task: &entry.task,
                title: &entry.title,
                ticket: entry.ticket,
                answer: &built.answer,
                verdict: built.verdict.as_deref(),
                tests: match &built.test {
                    Some(test) => vec![test],
                    None => entry.tests.iter().map(String::as_str).collect(),
                },
                outdated: false,
            })
        });
        uses.collect()
    }
}
