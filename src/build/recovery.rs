//! Puts right what a build, a rejection or a retry that was killed has left half done.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::gate::slots::GateSlots;
use super::intent::{BRANCH_MOVE, BranchMove, DELETING, INTENT, Intent};
use super::target::Target;
use super::worktree::{BUILDS, Worktree};
use super::{bookkeeping, rules, schedule};
use crate::sys::files::entries;
use crate::sys::git::AsyncGit;
use crate::sys::threads::wait_for;
use crate::sys::{Context, Result, files};
use crate::tasks::Status;
use crate::tasks::store::Store;

/// A lock that was made this soon after the last sign of jeff's own git is that git's.
const STEP_TAKES: Duration = Duration::from_secs(10);
/// A git that outlives jeff lets go of its lock within this time.
const GIT_TAKES: Duration = Duration::from_secs(3);

/// Does nothing while a build runs. Blocks.
pub fn recover(store: &Store) -> Result<()> {
    let builds = store.workspace.local_path(BUILDS);
    if !builds.is_dir() {
        return Ok(());
    }
    let Some(_lock) = files::try_lock(&builds.join(schedule::LOCK))? else { return Ok(()) };
    let git = AsyncGit(store.root());
    let common = wait_for(async || git.common_folder().await)?;
    for ours in ["refs/heads/jeff-task", "refs/heads/jeff", "refs/jeff/kept"] {
        let locks = entries(&common.join(ours))
            .filter(|path| path.extension().is_some_and(|kind| kind == "lock"));
        locks.for_each(|lock| remove_if_stale(&lock));
    }
    wait_for(async || {
        GateSlots::clear_away(git.0).await;
        finish_move(git, &builds.join(BRANCH_MOVE)).await
    })?;
    for folder in entries(&builds).filter(|folder| folder.is_dir()) {
        if let Some(began) = modified(&folder.join(DELETING)) {
            for name in ["packed-refs.new", "packed-refs.lock", "config.lock"] {
                remove_if_left(&common.join(name), began..=began);
            }
            let _ = std::fs::remove_file(folder.join(DELETING));
        }
        let note = folder.join(INTENT);
        let Some(intent) = files::read_cached::<Intent>(&note)? else { continue };
        let Some(build) = &intent.task.build else { continue };
        let target = Target { branch: build.branch.clone() };
        wait_for(async || free_checkout(git, &intent.commit, &target, &note).await)?;
        // The job of a task that is still open finishes its landing, and reports it.
        let tasks = store.list()?;
        let listed = tasks.iter().find(|task| task.id == intent.task.id);
        if listed.is_some_and(|task| rules::is_open(task) || task.status != Status::Done) {
            continue;
        }
        let mut writer = store.lock()?;
        bookkeeping::close(&mut writer, intent.task.clone(), &intent.commit, &target)?;
        // The task has landed all the same, and the store's changes are there to be committed.
        let _ = bookkeeping::amend(&writer, &intent, &target);
        drop(writer);
        wait_for(async || {
            Worktree::of(store, &intent.task).remove().await;
            Ok(())
        })?;
    }
    Ok(())
}

/// Otherwise the user's checkout would stay half way between two commits.
async fn finish_move(git: AsyncGit<'_>, note: &Path) -> Result<()> {
    let Some(BranchMove { branch, commit }) = files::read_cached(note)? else { return Ok(()) };
    let target = Target { branch };
    free_checkout(git, &commit, &target, note).await?;
    if git.commit(&format!("{commit}^")).await? == git.commit(&target.reference()).await? {
        // If git refuses, the same command meets that refusal again, and reports it.
        target.fast_forward(git, &commit).await?;
    }
    std::fs::remove_file(note).cannot("remove", note)
}

/// A git that was killed as it moved the branch, or ran out of space, leaves its locks and some of
/// the commit's files. `note` was written just before it started.
async fn free_checkout(
    git: AsyncGit<'_>,
    commit: &str,
    target: &Target,
    note: &Path,
) -> Result<()> {
    let Some(began) = modified(note) else { return Ok(()) };
    let parent = git.commit(&format!("{commit}^")).await?;
    let is_checked_out =
        git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await? == Some(target.reference());
    let is_half_way = is_checked_out && parent == git.commit("HEAD").await?;
    let written = if is_half_way { written_since(git, commit, began).await? } else { Vec::new() };
    let last = written.iter().filter_map(|file| modified(&git.0.join(file))).max();
    for name in ["index", "HEAD", "ORIG_HEAD", "packed-refs", &target.reference()] {
        let lock = git.0.join(git.run(&["rev-parse", "--git-path", name]).await? + ".lock");
        remove_if_left(&lock, began..=last.unwrap_or(began));
    }
    // Git merges over a file that is staged as the commit has it.
    for file in &written {
        git.run(&["--literal-pathspecs", "checkout", "--quiet", commit, "--", file]).await?;
    }
    Ok(())
}

/// The files that hold what `commit` has, or the start of it. Nothing in them is the user's.
async fn written_since(git: AsyncGit<'_>, commit: &str, began: SystemTime) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for file in git.changed(&["HEAD", commit]).await? {
        let (path, file) = (git.0.join(&file), file.to_string_lossy().into_owned());
        if modified(&path) < Some(began) {
            continue;
        }
        let wanted = git.ask(&["cat-file", "--filters", &format!("{commit}:{file}")]).await?;
        let written = files::read_optional_text(&path).ok().flatten();
        if wanted
            .zip(written)
            .is_some_and(|(wanted, written)| wanted.starts_with(written.trim_end_matches('\n')))
        {
            found.push(file);
        }
    }
    Ok(found)
}

/// Removes a lock that was made while jeff's own git was `active`. A later one may be the user's.
fn remove_if_left(lock: &Path, active: RangeInclusive<SystemTime>) {
    let window = *active.start()..*active.end() + STEP_TAKES;
    if modified(lock).is_some_and(|made| window.contains(&made)) {
        remove_if_stale(lock);
    }
}

fn remove_if_stale(lock: &Path) {
    let Some(made) = modified(lock) else { return };
    std::thread::sleep(GIT_TAKES.saturating_sub(made.elapsed().unwrap_or_default()));
    if modified(lock) == Some(made) {
        let _ = std::fs::remove_file(lock);
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}
