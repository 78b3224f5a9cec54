//! The Chef's word on a task: confirming it, and answering its question.

use std::path::PathBuf;

use super::dropped::reopen_dropped;
use super::outdated;
use crate::build::rules;
use crate::sys::{Error, Result};
use crate::tasks::store::{Store, Writer};
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::{Stage, Status, Task, TaskId, owner};

/// Lets a task go on. If it is under way already, that lets pass what has become of its spec, which
/// is then returned in words.
pub fn lock(store: &Store, id: &str) -> Result<(Task, Option<String>)> {
    reopen_dropped(store)?;
    let mut writer = store.lock()?;
    let (file, mut task) = writer.get(id)?;
    if !rules::is_under_way(task.status, task.stage) {
        return Ok((writer.change(id, [Change::Lock], &CheckoutState::none())?, None));
    }
    let Some(drift) = outdated::drift(store, &task)? else { return Ok((task, None)) };
    task.ticket.iter_mut().for_each(|origin| origin.waived.push(drift.mark.clone()));
    writer.put(&file, &task)?;
    Ok((task, Some(drift.what)))
}

pub struct Confirmed {
    pub now: Vec<TaskId>,
    pub still_blocked: Vec<TaskId>,
}

/// Locks every pending task, and none that waits for an answer.
pub fn lock_all(store: &Store) -> Result<Confirmed> {
    reopen_dropped(store)?;
    let mut writer = store.lock()?;
    let still_blocked = writer.ids_where(|task| task.status == Status::Blocked);
    Ok(Confirmed { now: lock_pending(&mut writer, |_| true)?, still_blocked })
}

pub fn lock_pending(
    writer: &mut Writer,
    is_wanted: impl Fn(&TaskId) -> bool,
) -> Result<Vec<TaskId>> {
    let ids = writer.ids_where(|task| {
        task.status == Status::Pending && task.stage == Stage::Capture && is_wanted(&task.id)
    });
    writer.edit_all(&ids, |task| Ok(advance(&task, Change::Lock, &CheckoutState::none())?))?;
    Ok(ids)
}

/// Adds the Chef's answer to the task's text. It then goes on, unless it has yet to be locked.
///
/// Returns the task, and the path of that text.
pub fn answer(store: &Store, id: &str, answer: &str) -> Result<(Task, PathBuf)> {
    reopen_dropped(store)?;
    let mut writer = store.lock()?;
    let (file, task) = writer.get(id)?;
    let question = rules::question(&task).ok_or_else(|| {
        Error::new(format!("task {id} has asked nothing"))
            .with_hint("To change it, edit its task.md.")
    })?;
    if answer.trim().is_empty() {
        return Err(Error::new("the answer is empty")
            .with_hint(format!("`cook lock {id}` goes on without one.")));
    }
    let text = store.text_beside(&file, "task.md")?;
    let text = owner::with_section(&text, owner::ANSWERED, &question, answer);
    writer.put_beside(&file, "task.md", &text)?;
    let task = if rules::is_unconfirmed(&task) {
        let task = Task { status: Status::Pending, blocked_reason: None, ..task };
        writer.put(&file, &task).map(|()| task)?
    } else {
        writer.change(id, [Change::Lock], &CheckoutState::none())?
    };
    Ok((task, store.beside(&file, "task.md")))
}
