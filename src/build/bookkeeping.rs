//! What the ledger must say once a task has landed. All of it happens under the store's lock.

use super::rules;
use super::target::Target;
use super::worktree::Worktree;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::threads::wait_for;
use crate::tasks::store::Writer;
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::validate::RuleSet;
use crate::tasks::{Prerequisite, Task, Unknown};
use crate::workspace::paths::CONFIG;

/// Writes the task as done, and tells those that come after it where to find it.
pub fn close(writer: &mut Writer, mut task: Task, commit: &str, target: &Target) -> Result<()> {
    let checkout = CheckoutState::clean_at(commit);
    if task.test_command().is_none() {
        task = advance(&task, Change::Untestable, &checkout)?;
    }
    let (file, on_disk) = writer.get(&task.id.to_string())?;
    task.commits.push(commit.into());
    task.deps = on_disk.deps;
    if target.is_ours() {
        for id in writer.ids_where(|other| rules::is_open(other) && other.deps.contains(&task.id)) {
            let (file, mut waiting) = writer.get(&id.to_string())?;
            waiting.needs.push(Prerequisite {
                task: task.id.clone(),
                commit: commit.to_owned(),
                branch: target.branch.clone(),
                other: Unknown::new(),
            });
            writer.put(&file, &waiting)?;
        }
    }
    writer.put(&file, &task)?;
    match writer.mode() {
        RuleSet::Lite => writer.strike_from_backlog(&task.id),
        RuleSet::Full => writer.prune(&task.id.to_string(), &checkout).map(drop),
    }
}

/// Amends a commit that has just landed on the user's own branch with a full store. It could not
/// bring the store along: git would not merge over files that the store has changed.
///
/// Returns the commit that has taken its place, if one has.
pub fn amend(
    writer: &Writer,
    worktree: &Worktree,
    target: &Target,
    commit: &str,
    message: &str,
) -> Result<Option<String>> {
    if writer.mode() == RuleSet::Lite {
        return Ok(None);
    }
    let (root, reference) = (writer.store().root(), target.reference());
    wait_for(async || {
        let git = AsyncGit(root);
        let is_at_head = git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await?.as_ref()
            == Some(&reference)
            && git.commit("HEAD").await?.as_deref() == Some(commit);
        if !is_at_head || git.ignores(&root.join(CONFIG)).await? {
            return Ok(None);
        }
        worktree.restore(commit).await?;
        let own_index = worktree.git().run(&["rev-parse", "--absolute-git-dir"]).await?;
        let own_index = format!("--git-dir={own_index}");
        git.run(&[&own_index, "--work-tree=.", "add", "--all", "--", ".jeff"]).await?;
        let (tree, parent) = (worktree.git().run(&["write-tree"]).await?, format!("{commit}^"));
        let amended = git.run(&["commit-tree", &tree, "-p", &parent, "-m", message]).await?;
        git.run(&["reset", "--quiet", &amended, "--", ".jeff"]).await?;
        git.run(&["update-ref", "-m", "jeff: bookkeeping", &reference, &amended, commit]).await?;
        Ok(Some(amended))
    })
}
