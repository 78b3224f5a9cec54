//! Puts right what a build that was killed has left half done.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::intent::{INTENT, Intent};
use super::target::Target;
use super::worktree::{BUILDS, Worktree};
use super::{bookkeeping, rules, schedule};
use crate::sys::git::AsyncGit;
use crate::sys::threads::wait_for;
use crate::sys::{Result, files};
use crate::tasks::Status;
use crate::tasks::store::Store;

/// A file that was written this soon after a landing began is that landing's.
const LANDING_TAKES: Duration = Duration::from_secs(10);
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
    for note in entries(&builds).filter(|folder| folder.is_dir()).map(|folder| folder.join(INTENT))
    {
        let Some(intent) = files::read_cached::<Intent>(&note)? else { continue };
        let Some(build) = &intent.task.build else { continue };
        let target = Target { branch: build.branch.clone() };
        let began = modified(&note);
        wait_for(async || free_checkout(git, &intent.commit, &target, began).await)?;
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

/// A git that was killed as it moved the branch, or ran out of space, leaves its locks and some of
/// the commit's files.
async fn free_checkout(
    git: AsyncGit<'_>,
    commit: &str,
    target: &Target,
    began: Option<SystemTime>,
) -> Result<()> {
    let is_the_landings = |path: &Path| {
        let later =
            modified(path).zip(began).and_then(|(made, began)| made.duration_since(began).ok());
        later.is_some_and(|later| later < LANDING_TAKES)
    };
    for name in ["index", "HEAD", "ORIG_HEAD", "packed-refs", &target.reference()] {
        let lock = git.0.join(git.run(&["rev-parse", "--git-path", name]).await? + ".lock");
        if is_the_landings(&lock) {
            remove_if_stale(&lock);
        }
    }
    let parent = git.commit(&format!("{commit}^")).await?;
    let is_checked_out =
        git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await? == Some(target.reference());
    if !is_checked_out || parent != git.commit("HEAD").await? {
        return Ok(());
    }
    for file in git.changed(&["HEAD", commit]).await? {
        let (path, file) = (git.0.join(&file), file.to_string_lossy());
        if !is_the_landings(&path) {
            continue;
        }
        let wanted = git.ask(&["cat-file", "--filters", &format!("{commit}:{file}")]).await?;
        let written = files::read_optional_text(&path).ok().flatten();
        // Nothing in it is the user's, and git merges over a file that is staged as the commit has it.
        if wanted
            .zip(written)
            .is_some_and(|(wanted, written)| wanted.starts_with(written.trim_end_matches('\n')))
        {
            git.run(&["--literal-pathspecs", "checkout", "--quiet", commit, "--", &file]).await?;
        }
    }
    Ok(())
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

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
