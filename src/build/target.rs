//! The branch that a task is built on and lands on.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::worktree::git;
use super::{BuildSetup, Land, Progress};
use crate::sys::Result;
use crate::sys::git::Git;
use crate::sys::text::slug;
use crate::tasks::{Task, TaskId};
use crate::workspace::Mode;

/// The key of a task that must stay off the trunk unless the user says otherwise.
pub const LANDS_ON: &str = "landsOn";
/// The key for the commits that a task comes after, if they landed beside the trunk.
pub const NEEDS: &str = "needs";
const OURS: &str = "jeff/";

pub struct Target(pub String);

#[derive(Serialize, Deserialize)]
pub struct Need {
    pub task: TaskId,
    pub commit: String,
    pub branch: String,
}

impl Target {
    /// The flag decides; else where it was begun; else where the work before it is; else the mode.
    pub fn of(setup: &BuildSetup, task: &Task) -> Self {
        let root = setup.store.root();
        let is_unmerged = |need: &Need| !is_ancestor(root, &need.commit, &reference(&setup.trunk));
        let before = needs(task).into_iter().find(is_unmerged).map(|need| Self(need.branch));
        let begun = Some(Progress::of(task).branch).filter(|name| !name.is_empty()).map(Self);
        let project =
            task.origin().map(|origin| slug(&origin.project)).filter(|name| !name.is_empty());
        let own = Self(format!("{OURS}{}", project.as_deref().unwrap_or("tasks")));
        let keeps_off = task.other.contains_key(LANDS_ON)
            || setup.store.workspace.config().mode() != Mode::Full;
        match (setup.land, begun.or(before)) {
            (Some(Land::Trunk), _) => Self(setup.trunk.clone()),
            (Some(Land::Branch), known) => known.filter(Self::is_ours).unwrap_or(own),
            (None, Some(known)) => known,
            (None, None) if keeps_off => own,
            (None, None) => Self(setup.trunk.clone()),
        }
    }

    pub fn is_ours(&self) -> bool {
        self.0.starts_with(OURS)
    }

    /// What to build on. A branch of jeff's that is new, or wholly merged, starts from the trunk.
    pub fn tip(&self, setup: &BuildSetup) -> Result<String> {
        let root = setup.store.root();
        if !self.is_ours() {
            return Git(root).require_commit(&self.reference());
        }
        let trunk = Git(root).require_commit(&reference(&setup.trunk))?;
        Ok(Git(root)
            .commit(&self.reference())
            .filter(|own| !is_ancestor(root, own, &trunk))
            .unwrap_or(trunk))
    }

    pub fn reference(&self) -> String {
        reference(&self.0)
    }

    /// Never by force. Where the branch is checked out, git keeps the user's edits or refuses.
    pub fn fast_forward(&self, root: &Path, commit: &str) -> Result<()> {
        let checkout = git(root, &["for-each-ref", "--format=%(worktreepath)", &self.reference()])?;
        if checkout.is_empty() {
            git(
                root,
                &[
                    "fetch",
                    "--quiet",
                    "--no-write-fetch-head",
                    ".",
                    &format!("{commit}:{}", self.reference()),
                ],
            )?;
        } else {
            let merge = [
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-squash",
                commit,
            ];
            git(Path::new(&checkout), &merge)?;
        }
        Ok(())
    }
}

pub fn needs(task: &Task) -> Vec<Need> {
    task.other.get(NEEDS).and_then(|needs| Vec::deserialize(needs).ok()).unwrap_or_default()
}

pub fn add_need(task: &mut Task, need: Need) {
    let all: Vec<_> = needs(task).into_iter().chain([need]).collect();
    task.other.insert(NEEDS.into(), json!(all));
}

pub fn is_ancestor(root: &Path, older: &str, newer: &str) -> bool {
    git(root, &["merge-base", "--is-ancestor", "--end-of-options", older, newer]).is_ok()
}

fn reference(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
