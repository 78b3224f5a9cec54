//! What rejecting and retrying do in git. They only ever add commits to a branch.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::history::{History, TaskCommit, copies, message};
use super::intent::{BRANCH_MOVE, BranchMove};
use super::schedule::LOCK;
use super::target::Target;
use super::worktree::{BUILDS, Worktree};
use super::{bookkeeping, ticking};
use crate::sys::git::AsyncGit;
use crate::sys::process::StopSignals;
use crate::sys::text::to_json;
use crate::sys::{Context, Error, Result, files};
use crate::tasks::Task;
use crate::tasks::store::Store;
use crate::workspace::paths::STATE;

/// The branch on which a task is to be built again. No build runs while this is held.
pub struct TaskBranch<'a> {
    store: &'a Store,
    task: &'a Task,
    target: Target,
    trunk: String,
    tip: String,
    _no_build: File,
}

/// What a branch holds of a task.
pub struct LandedWork {
    /// The commits that hold this task alone, newest first.
    pub commits: Vec<String>,
    /// The squash that holds it, if its own commit is not to be had.
    pub squash: Option<String>,
    /// Whether a commit has taken it back already.
    pub was_reverted: bool,
    /// The tasks that have landed on the branch since.
    pub later: Vec<TaskCommit>,
}

pub enum Reverted {
    /// `is_untested` if its files are as they have never been before.
    As { commit: String, is_untested: bool },
    /// These files have changed since, in the same lines.
    Conflicts(Vec<PathBuf>),
}

pub enum CaughtUp {
    Already,
    Merged,
    Conflicts(Vec<PathBuf>),
}

impl<'a> TaskBranch<'a> {
    pub async fn of(store: &'a Store, task: &'a Task) -> Result<Self> {
        let no_build = files::try_lock(&store.workspace.local(BUILDS)?.join(LOCK))?;
        let no_build = no_build.ok_or_else(|| {
            Error::new("a build is running here")
                .with_hint("Wait for it, or stop it. It can be resumed, and repeats no call.")
        })?;
        let git = AsyncGit(store.root());
        let trunk = git.ask(&["branch", "--show-current"]).await?.filter(|name| !name.is_empty());
        let trunk = trunk.ok_or_else(|| {
            Error::new("no branch is checked out").with_hint("Switch to the branch to build on.")
        })?;
        let begun = task.build.as_ref().map(|build| build.branch.clone());
        let mut target = Target { branch: begun.unwrap_or_default() };
        if !target.is_ours() && git.commit(&target.reference()).await?.is_none() {
            target.branch.clone_from(&trunk);
        }
        let tip = target.tip_beside(git, &trunk).await?;
        Ok(Self { store, task, target, trunk, tip, _no_build: no_build })
    }

    pub fn name(&self) -> &str {
        &self.target.branch
    }

    pub fn tip(&self) -> &str {
        &self.tip
    }

    pub fn trunk(&self) -> &str {
        &self.trunk
    }

    pub async fn landed_work(&self) -> Result<LandedWork> {
        let (git, id) = (self.git(), self.task.id.to_string());
        let history = History::of(git, &[&self.tip]).await?;
        let own: Vec<_> = history.standing().filter(|entry| entry.is_of(self.task)).collect();
        let was_reverted = own.is_empty() && history.0.iter().any(|entry| entry.is_of(self.task));
        let mut commits: Vec<_> = own.iter().rev().map(|entry| entry.commit.clone()).collect();
        let mut squash = own.iter().find(|entry| entry.is_squashed).map(|it| it.commit.clone());
        let original = match self.task.landed_as() {
            Some(commit) => git.commit(commit).await?,
            None => None,
        };
        if own.is_empty()
            && !was_reverted
            && let Some(original) = &original
        {
            let found = copies::find(git, &id, original, &[&self.tip]).await?;
            squash = found.map(|found| found.commit().to_owned());
        }
        let mut later = Vec::new();
        if let Some(first) = squash.as_ref().or(commits.last()) {
            let since = History::of(git, &[&self.tip, &format!("^{first}^")]).await?;
            later.extend(since.standing().filter(|entry| !entry.is_of(self.task)).cloned());
        }
        if squash.is_some() {
            commits = Vec::from_iter(original.filter(|_| own.len() < 2));
        }
        Ok(LandedWork { squash, commits, was_reverted, later })
    }

    /// Whether the trunk is another branch, and has `commit`.
    ///
    /// It fails if the trunk has only a copy, since merging the branch again would undo nothing.
    pub async fn is_merged(&self, commit: &str) -> Result<bool> {
        let (git, branch, trunk) = (self.git(), self.name(), &self.trunk);
        let there = self.trunk_reference();
        if branch == trunk {
            return Ok(false);
        }
        if git.is_ancestor(commit, &there).await? {
            return Ok(true);
        }
        if !copies::is_in(git, &self.task.id.to_string(), commit, &there).await? {
            return Ok(false);
        }
        if git.is_ancestor(&there, &self.tip).await? || !git.is_ancestor(commit, &self.tip).await? {
            return Ok(true);
        }
        let cause =
            format!("{trunk} has this task by a squash or a rebase, and {branch} is still there");
        let delete = shell_words::join(["git", "branch", "-D", branch]);
        Err(Error::new(cause).with_hint(format!("Run `{delete}`, and then reject the task.")))
    }

    /// Makes one commit that undoes `commits`, which are newest first. The branch does not move.
    pub async fn revert(&self, commits: &[String], reason: &str) -> Result<Reverted> {
        let worktree = Worktree::of(self.store, self.task);
        worktree.open(&self.tip).await?;
        let reverted = self.revert_in(&worktree, commits, reason).await;
        worktree.remove().await;
        reverted
    }

    async fn revert_in(
        &self,
        worktree: &Worktree,
        commits: &[String],
        reason: &str,
    ) -> Result<Reverted> {
        let mut undone = self.tip.clone();
        for commit in commits {
            let parent = self.git().require_commit(&format!("{commit}^")).await?;
            let (replayed, mut conflicts) = worktree.replay([commit, &parent, &undone]).await?;
            let edits = ticking::unticking(self.store, self.task, commit, &undone).await?;
            let is_unticked =
                |file: &PathBuf| edits.iter().any(|(plan, _)| file == Path::new(plan));
            conflicts.retain(|file| !file.starts_with(STATE) && !is_unticked(file));
            if !conflicts.is_empty() {
                return Ok(Reverted::Conflicts(conflicts));
            }
            let tree = bookkeeping::edited_tree(self.store, &replayed, &edits).await?;
            undone = self.git().run(&["commit-tree", &tree, "-p", &undone, "-m", "Undone"]).await?;
        }
        // The store is left out: the task's own files come back from this checkout.
        worktree.restore(&undone).await?;
        let tree = worktree.commit(&self.tip, "The task, taken back").await? + "^{tree}";
        let config = self.store.workspace.config();
        let message = message::rejected(self.task, config.text("commitSubject"), reason, commits);
        let commit = self.git().commit_as_user(&tree, &self.tip, &message).await?;
        let before = commits.last().map_or_else(|| self.tip.clone(), |first| format!("{first}^"));
        let is_untested = !self.git().changed(&[&before, &commit]).await?.is_empty();
        Ok(Reverted::As { commit, is_untested })
    }

    /// Adds a commit that only opens the task's boxes in its plan, if the branch has them ticked.
    pub async fn open_boxes(&self, reason: &str) -> Result<()> {
        let edits = ticking::opening(self.store, self.task, &self.tip).await?;
        if edits.is_empty() {
            return Ok(());
        }
        let tree = bookkeeping::edited_tree(self.store, &self.tip, &edits).await?;
        let config = self.store.workspace.config();
        let message = message::rejected(self.task, config.text("commitSubject"), reason, &[]);
        self.advance_to(&self.git().commit_as_user(&tree, &self.tip, &message).await?).await
    }

    /// Takes the task's unfinished work out of the way, and returns the refs that keep it.
    pub async fn set_work_aside(&self) -> Result<Vec<String>> {
        let worktree = Worktree::of(self.store, self.task);
        let kept = worktree.open(&self.tip).await?;
        worktree.remove().await;
        Ok(kept)
    }

    /// Merges the trunk into a branch of jeff's that it has moved past.
    pub async fn catch_up(&self) -> Result<CaughtUp> {
        let trunk = self.trunk_reference();
        if !self.target.is_ours() || self.git().is_ancestor(&trunk, &self.tip).await? {
            return Ok(CaughtUp::Already);
        }
        let worktree = Worktree::of(self.store, self.task);
        worktree.open(&self.tip).await?;
        let merged = self.merge_in(worktree.git(), &trunk).await;
        worktree.remove().await;
        merged
    }

    async fn merge_in(&self, git: AsyncGit<'_>, trunk: &str) -> Result<CaughtUp> {
        let subject = format!("Merge branch '{}' into {}", self.trunk, self.name());
        let merge = ["-c", "rerere.enabled=false", "merge", "--no-ff", "-m", &subject, trunk];
        let merged = git.attempt(&merge).await?;
        let conflicts = git.paths(&["diff", "-z", "--name-only", "--diff-filter=U"]).await?;
        if !conflicts.is_empty() {
            return Ok(CaughtUp::Conflicts(conflicts));
        }
        merged?;
        self.advance_to(&git.require_commit("HEAD").await?).await.map(|()| CaughtUp::Merged)
    }

    pub async fn advance_to(&self, commit: &str) -> Result<()> {
        // From here on Ctrl-C must wait, since git dies if jeff goes while it updates the files.
        let _caught = StopSignals::listen()?;
        let note = self.store.workspace.local_path(BUILDS).join(BRANCH_MOVE);
        let moving = BranchMove { branch: self.name().to_owned(), commit: commit.to_owned() };
        files::replace(&note, to_json(&moving)?)?;
        let refusal = self.target.fast_forward(self.git(), commit).await?;
        std::fs::remove_file(&note).cannot("remove", &note)?;
        let Some(refusal) = refusal else { return Ok(()) };
        let cause = format!("{} cannot move, so nothing was changed: {refusal}", self.name());
        Err(Error::new(cause).with_hint("Commit or stash the files named here, and try again."))
    }

    fn trunk_reference(&self) -> String {
        Target { branch: self.trunk.clone() }.reference()
    }

    fn git(&self) -> AsyncGit<'a> {
        AsyncGit(self.store.root())
    }
}
