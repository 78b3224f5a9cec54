//! Tasks whose branch was deleted unmerged, or whose commit was reverted. They are pending again.
//!
//! Whatever reads the store shows them so, and the next command that changes tasks writes it down.

use serde_json::json;

use crate::build::OURS;
use crate::build::history::landings::{self, Dropped, Landed, Survey};
use crate::sys::Result;
use crate::sys::threads::wait_for;
use crate::tasks::store::Store;
use crate::tasks::validate::{Examined, RuleSet, Summary};
use crate::tasks::{Attempt, Ending, LandsOn, Status, Task};

pub fn survey(store: &Store) -> Result<Survey> {
    wait_for(async || landings::survey(store).await)
}

/// Each of them as it would be written, with its file.
pub fn dropped(store: &Store, survey: &Survey) -> Result<Vec<(String, Task)>> {
    let mut tasks = Vec::new();
    let listed = if survey.dropped.is_empty() { Vec::new() } else { store.list()? };
    for dropped @ Dropped { landed, reverted_by } in &survey.dropped {
        // In a full store, a revert also brings back the task's files as they were before its build.
        let is_due = |task: &Task| {
            let mut attempts = task.earlier_attempts.iter();
            let is_known = attempts.any(|it| it.commit.as_ref() == Some(&landed.commit));
            task.status == Status::Done
                || (reverted_by.is_some() && !task.is_finished() && !is_known)
        };
        let found = store.find_among(&listed, &landed.task.to_string())?;
        let done = found.filter(|(_, task)| is_due(task) && task.title == landed.title);
        tasks.extend(done.map(|(file, task)| (file, pending_again(&task, dropped))));
    }
    Ok(tasks)
}

/// The store's tasks by id, with the dropped ones as pending.
pub fn listed(store: &Store, dropped: &[(String, Task)]) -> Result<Vec<Summary>> {
    let mut tasks = store.list()?;
    for (file, task) in dropped {
        tasks.retain(|other| other.id != task.id);
        tasks.extend(Examined::of(file.clone(), &json!(task), RuleSet::Lite).summary);
    }
    tasks.sort_by(|left, right| left.id.cmp(&right.id));
    Ok(tasks)
}

/// Writes them down, and follows the other tasks to the commits that now hold them.
pub fn reopen_dropped(store: &Store) -> Result<()> {
    let known = landings::read(store)?;
    if known.is_empty() || survey(store)?.standing == known {
        return Ok(());
    }
    // Again under the lock, since a task may have landed meanwhile.
    let mut writer = store.lock()?;
    let survey = survey(store)?;
    let tasks = dropped(store, &survey)?;
    for (file, task) in &tasks {
        writer.reopen(file, task.clone())?;
    }
    for (_, task) in &tasks {
        writer.wait_again_for(task)?;
        wait_for(async || crate::build::untick_the_rest(store, task).await)?;
    }
    landings::edit(&writer, |all| *all = survey.standing)
}

fn pending_again(done: &Task, Dropped { landed, reverted_by }: &Dropped) -> Task {
    let Landed { branch, commit, .. } = landed;
    let fate = match reverted_by {
        Some(revert) => format!("{revert:.8} has reverted it"),
        None => "no branch has that work any more".into(),
    };
    let reason =
        format!("It landed on {branch} as {commit:.8}, but {fate}. Should it be built again?");
    let mut task = done.afresh(Attempt::new(Ending::Dropped, reason, Some(commit.clone())));
    if let Some(build) = &mut task.build
        && std::mem::take(&mut build.branch).starts_with(OURS)
    {
        task.lands_on = Some(LandsOn::Branch);
    }
    task
}
