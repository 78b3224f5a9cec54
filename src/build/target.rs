//! The branch that a task is built on and lands on.

use std::path::Path;

use super::history::{History, copies};
use super::{BuildSetup, Land};
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::tasks::{Ending, Origin, Prerequisite, Status, Task};
use crate::workspace::ProjectMode;

/// How the name of each branch of jeff's begins.
pub const OURS: &str = "jeff/";

#[derive(Clone)]
pub struct Target {
    pub branch: String,
}

impl Target {
    /// The flag decides; else where it was begun; else where the work before it is; else the mode.
    pub async fn of(setup: &BuildSetup, task: &Task) -> Result<Self> {
        let git = AsyncGit(setup.store.root());
        let before = first_missing(git, task, &reference(&setup.trunk)).await?;
        let begun = task.build.as_ref().map(|build| &build.branch).filter(|name| !name.is_empty());
        let known = begun.or(before.map(|need| &need.branch)).cloned();
        let project = task.ticket.as_ref().map(Origin::branch_name);
        let project = project.filter(|name| !name.is_empty());
        let own = format!("{OURS}{}", project.as_deref().unwrap_or("tasks"));
        let rests_on_a_guess =
            task.ticket.as_ref().is_some_and(|origin| !origin.defaults.is_empty());
        let keeps_off = rests_on_a_guess
            || task.lands_on.is_some()
            || setup.store.workspace.config().mode() != ProjectMode::Full;
        let branch = match (setup.land, known) {
            (Some(Land::Trunk), _) => setup.trunk.clone(),
            (Some(Land::Branch), known) => {
                known.filter(|name| name.starts_with(OURS)).unwrap_or(own)
            }
            (None, Some(known)) => known,
            (None, None) if keeps_off => own,
            (None, None) => setup.trunk.clone(),
        };
        Ok(Self { branch })
    }

    pub fn is_ours(&self) -> bool {
        self.branch.starts_with(OURS)
    }

    pub fn reference(&self) -> String {
        reference(&self.branch)
    }

    /// What to build on. A branch of jeff's that is new, or wholly merged, starts from the trunk.
    pub async fn tip(&self, setup: &BuildSetup) -> Result<String> {
        self.tip_beside(AsyncGit(setup.store.root()), &setup.trunk).await
    }

    pub async fn tip_beside(&self, git: AsyncGit<'_>, trunk: &str) -> Result<String> {
        if !self.is_ours() {
            return git.require_commit(&self.reference()).await;
        }
        let trunk = git.require_commit(&reference(trunk)).await?;
        match git.commit(&self.reference()).await? {
            Some(own) if !git.is_ancestor(&own, &trunk).await? => Ok(own),
            _ => Ok(trunk),
        }
    }

    /// Whether the branch at `base` has the task already, or lacks work that it comes after.
    pub async fn misfit(
        &self,
        git: AsyncGit<'_>,
        task: &Task,
        base: &str,
    ) -> Result<Option<String>> {
        let branch = &self.branch;
        let subject = Task { status: Status::Done, ..task.clone() }.commit_subject();
        let is_there = History::of(git, &[base]).await?.standing().any(|entry| entry.is_of(task));
        let was_rejected = task.earlier_attempts.iter().any(|it| it.ending == Ending::Rejected);
        if is_there && was_rejected && !task.is_reworked_in_place() {
            return Ok(Some(format!(
                "The work that you rejected is still in the code, since its revert is gone. \
                 `cook reject {} REASON` takes it out again.",
                task.id
            )));
        }
        if is_there && !task.is_reworked_in_place() {
            return Ok(Some(format!(
                "{branch} has the commit \"{subject}\" already. `cook abandon` drops the task."
            )));
        }
        let missing = first_missing(git, task, base).await?;
        Ok(missing.map(|Prerequisite { task, commit, branch: there, .. }| {
            format!("It comes after task {task}, which landed on {there} as {commit}, and {branch} lacks that commit.")
        }))
    }

    /// The folder where the branch is checked out, if it is.
    pub async fn checkout(&self, git: AsyncGit<'_>) -> Result<Option<String>> {
        let place = ["for-each-ref", "--format=%(worktreepath)", &self.reference()];
        Ok(Some(git.run(&place).await?).filter(|folder| !folder.is_empty()))
    }

    /// Never by force. Where the branch is checked out, git keeps the user's edits or refuses.
    /// Returns its refusal.
    pub async fn fast_forward(&self, git: AsyncGit<'_>, commit: &str) -> Result<Option<String>> {
        let reference = self.reference();
        let checkout = self.checkout(git).await?.unwrap_or_default();
        let moved = if checkout.is_empty() {
            let update = format!("{commit}:{reference}");
            git.attempt(&["fetch", "--quiet", "--no-write-fetch-head", ".", &update]).await?
        } else {
            let careful = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash"];
            let merge = [&["merge", "--quiet"], &careful[..], &[commit]].concat();
            AsyncGit(Path::new(&checkout)).attempt(&merge).await?
        };
        Ok(moved.err().map(|refusal| refusal.cause))
    }
}

async fn first_missing<'a>(
    git: AsyncGit<'_>,
    task: &'a Task,
    revision: &str,
) -> Result<Option<&'a Prerequisite>> {
    for need in &task.needs {
        if !copies::is_in(git, &need.task.to_string(), &need.commit, revision).await? {
            return Ok(Some(need));
        }
    }
    Ok(None)
}

fn reference(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
