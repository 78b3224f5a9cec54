//! `cook reject`: a task that has landed goes back to be built again.

use std::fmt;

use serde::Serialize;

use super::dropped::reopen_dropped;
use super::outdated;
use super::revert_gate::{RevertGate, RevertTrial};
use crate::build::history::{History, landings};
use crate::build::reverting::{LandedWork, Reverted, TaskBranch};
use crate::sys::git::AsyncGit;
use crate::sys::text::list;
use crate::sys::threads::wait_for;
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::tasks::validate::RuleSet;
use crate::tasks::{Attempt, Ending, Status, Task, TaskId, owner};

/// What a rejection has done. It prints as sentences for the user.
#[derive(Debug, Clone, Serialize)]
pub struct Rejection {
    pub id: TaskId,
    pub branch: String,
    #[serde(flatten)]
    pub work: RejectedWork,
    /// The tasks that have landed since. They stay.
    pub later: Vec<String>,
    /// The open tasks that wait for it again.
    pub waiting: Vec<TaskId>,
    /// The branch that it was merged into, and that has it until the next merge.
    pub merged_into: Option<String>,
    /// What to do before it is built, if its spec has changed since it was written.
    pub outdated: Option<String>,
    #[serde(skip)]
    is_store_committed: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "work", rename_all = "snake_case")]
pub enum RejectedWork {
    Reverted {
        commit: String,
        /// Why it is not known whether that commit passes the suite.
        untested: Option<String>,
    },
    /// It cannot be taken out without harm, so the next build changes it where it is.
    InPlace { why: String },
    /// It was reverted before, or its branch was deleted.
    Gone,
}

pub fn reject(store: &Store, id: &str, reason: &str, gate: &RevertGate<'_>) -> Result<Rejection> {
    let reason = reason.trim();
    if reason.is_empty() {
        return Err(Error::new("the reason is empty")
            .with_hint("Say what is wrong with the work. The next build is held to your words."));
    }
    crate::build::recover(store)?;
    reopen_dropped(store)?;
    store.check()?;
    let (file, task) = landed(store, id)?;
    let outdated = outdated::advice(store, &task);
    wait_for(async || {
        let branch = TaskBranch::of(store, &task).await?;
        let landed = branch.landed_work().await?;
        let commit = landed.commits.first().or(landed.squash.as_ref());
        let is_merged = match commit {
            Some(commit) => branch.is_merged(commit).await?,
            None => false,
        };
        let work = take_back(store, &branch, &task, &landed, reason, gate).await?;
        crate::build::untick_the_rest(store, &task).await?;

        let commit = commit.map(String::as_str).or(task.landed_as()).map(str::to_owned);
        let text = with_reason(&store.text_beside(&file, "task.md")?, reason, &work, &commit);
        let is_in_place = matches!(work, RejectedWork::InPlace { .. });
        let ended =
            Attempt { is_in_place, ..Attempt::new(Ending::Rejected, reason.into(), commit) };
        let mut again = task.afresh(ended);
        if let Some(build) = again.build.as_mut().filter(|build| !build.branch.is_empty()) {
            branch.name().clone_into(&mut build.branch);
        }
        let mut writer = store.lock()?;
        let file = writer.reopen(&file, again.clone())?;
        writer.put_beside(&file, "task.md", &text)?;
        landings::edit(&writer, |all| all.retain(|landed| landed.task != task.id))?;
        Ok(Rejection {
            id: task.id.clone(),
            branch: branch.name().to_owned(),
            work,
            later: landed.later.into_iter().map(|entry| entry.task).collect(),
            waiting: writer.wait_again_for(&again)?,
            merged_into: is_merged.then(|| branch.trunk().to_owned()),
            outdated,
            is_store_committed: writer.mode() == RuleSet::Full,
        })
    })
}

/// The task, if it has landed. One that has not been touched since it came back counts too.
fn landed(store: &Store, id: &str) -> Result<(String, Task)> {
    let Some((file, task)) = store.find_anywhere(id)? else { return from_history(store, id) };
    let has_come_back = task.plan.is_none()
        && task.earlier_attempts.iter().any(|attempt| attempt.ending != Ending::Retried);
    let hint = match task.status {
        Status::Done => return Ok((file, task)),
        Status::Abandoned => format!("It was abandoned. `cook retry {id}` takes it up again."),
        Status::Pending | Status::InProgress | Status::Blocked if has_come_back => {
            return Ok((file, task));
        }
        Status::Pending | Status::InProgress | Status::Blocked => {
            format!(
                "`cook retry {id}` starts it again, and `cook abandon {id} REASON` gives it up."
            )
        }
    };
    Err(Error::new(format!("task {id} has not landed")).with_hint(hint))
}

/// In another clone of a full store, the commit before the task's own still holds its files.
fn from_history(store: &Store, id: &str) -> Result<(String, Task)> {
    let history = wait_for(async || History::recent(AsyncGit(store.root())).await)?;
    let Some(entry) = history.0.iter().rfind(|entry| entry.task == id) else {
        return Err(Error::new(format!("no task has the id {id}"))
            .with_hint("`cook report` shows the tasks of the last build."));
    };
    store.prune_from(&format!("{}^", entry.commit), id)?.ok_or_else(|| {
        Error::new(format!("task {id} was built in another checkout, and its text is only there"))
            .with_hint(format!("Reject it there, or run `git revert {:.12}`.", entry.commit))
    })
}

async fn take_back(
    store: &Store,
    branch: &TaskBranch<'_>,
    task: &Task,
    landed: &LandedWork,
    reason: &str,
    gate: &RevertGate<'_>,
) -> Result<RejectedWork> {
    let (listed, mut resting) = (store.list()?, Vec::new());
    for entry in &landed.later {
        let ledger = store.find_among(&listed, &entry.task)?;
        let is_after = ledger.is_some_and(|(_, later)| later.comes_after(task));
        resting.extend(is_after.then_some(&entry.task));
    }
    let why = match (&landed.commits[..], &landed.squash) {
        ([], None) if landed.was_reverted || task.status != Status::Done => {
            return Ok(RejectedWork::Gone);
        }
        ([], None) if task.build.is_none() => "jeff did not make its commit".to_owned(),
        ([], None) => {
            return Err(Error::new(format!(
                "{} lacks the work of task {}",
                branch.name(),
                task.id
            ))
            .with_hint("Switch to a branch that has it, or pull, and then reject the task."));
        }
        ([], Some(squash)) => format!("it was squashed into {squash:.8} with other work"),
        _ if !resting.is_empty() => {
            let verb = if resting.len() == 1 { "builds" } else { "build" };
            format!("{} {verb} on it", tasks(&resting))
        }
        (commits, _) => match branch.revert(commits, reason).await? {
            Reverted::As { commit, is_untested } => {
                let trial = match is_untested {
                    true => gate.try_out(store, branch.tip(), &commit).await,
                    false => RevertTrial::Passes,
                };
                let reverted = async |untested| {
                    branch.advance_to(&commit).await?;
                    Ok(RejectedWork::Reverted { commit: commit.clone(), untested })
                };
                match trial {
                    RevertTrial::Passes => return reverted(None).await,
                    RevertTrial::Unknown(why) => return reverted(Some(why)).await,
                    RevertTrial::Breaks(step) => format!("{step} fails without it"),
                }
            }
            Reverted::Conflicts(files) => {
                let files = list(files.iter().map(|file| file.display()));
                format!("later commits change the same lines of {files}")
            }
        },
    };
    branch.open_boxes(reason).await?;
    Ok(RejectedWork::InPlace { why })
}

fn with_reason(text: &str, reason: &str, work: &RejectedWork, commit: &Option<String>) -> String {
    // The same command again, as after a kill.
    if matches!(work, RejectedWork::Gone) && owner::ends_with(text, reason) {
        return text.to_owned();
    }
    let commit =
        commit.as_ref().map(|commit| format!(" It is commit {commit}.")).unwrap_or_default();
    let state = match work {
        RejectedWork::InPlace { .. } => {
            "That build is still in the code, so change it where it is."
        }
        RejectedWork::Reverted { .. } | RejectedWork::Gone => {
            "That build is no longer in the code."
        }
    };
    owner::with_section(text, owner::REJECTED, &format!("{state}{commit}"), reason)
}

/// `task 2`, or `tasks 2, 3`.
fn tasks<T: ToString>(ids: &[T]) -> String {
    let names = ids.iter().map(T::to_string);
    format!("{} {}", if ids.len() == 1 { "task" } else { "tasks" }, list(names))
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, branch, work, later, waiting, merged_into, outdated, is_store_committed } =
            self;
        write!(f, "Task {id} is open again, with your reason in its text.")?;
        match work {
            RejectedWork::Reverted { commit, untested } => {
                write!(f, "\nThe new commit {commit:.8} on {branch} reverts its work.")?;
                if let Some(why) = untested {
                    write!(f, " That commit is not tested, since {why}.")?;
                }
            }
            RejectedWork::InPlace { why } => write!(
                f,
                "\nIts work stays on {branch}, because {why}. The next build changes it there."
            )?,
            RejectedWork::Gone => write!(f, "\nIts work was gone from {branch} already.")?,
        }
        if let Some(trunk) = merged_into {
            write!(f, "\n{trunk} keeps the rejected work until you merge {branch} again.")?;
        }
        if !later.is_empty() {
            write!(f, "\nWhat landed after it stays as it is: {}.", tasks(later))?;
        }
        if !waiting.is_empty() {
            write!(f, "\nWhat comes after it waits for it again: {}.", tasks(waiting))?;
        }
        if *is_store_committed {
            write!(f, "\nIts files are back in .jeff/tasks, and are not committed.")?;
        }
        if let Some(advice) = outdated {
            write!(f, "\n{advice}")?;
        }
        Ok(())
    }
}
