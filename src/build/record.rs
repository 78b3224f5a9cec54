//! One task's part of the ledger, as its job reads and writes it.

use super::log::TaskReporter;
use super::withheld;
use crate::spec::markdown::literal;
use crate::sys::Result;
use crate::sys::text::{clip, digest, one_line};
use crate::tasks::store::{NewTask, Store};
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::{BuildState, Finding, Priority, Stage, Status, Task, TaskId, owner};

pub struct TaskRecord<'a> {
    store: &'a Store,
    reporter: TaskReporter<'a>,
    file: String,
    /// As it was last read or written.
    task: Task,
    /// Steps change this, and the next write stores it.
    pub state: BuildState,
}

impl<'a> TaskRecord<'a> {
    pub async fn read(store: &'a Store, id: &TaskId, reporter: TaskReporter<'a>) -> Result<Self> {
        let id = id.to_string();
        let (file, task) = store.edit(move |writer| writer.get(&id)).await?;
        Ok(Self { store, reporter, file, state: task.build.clone().unwrap_or_default(), task })
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The task as [`Self::write`] would leave it.
    pub fn preview(&self, changes: Vec<Change>) -> Result<Task> {
        advanced(self.task.clone(), self.without_output(changes)?, self.state.clone())
    }

    /// Applies `changes` to the task as it is on disk, where the Chef may have changed it.
    pub async fn write(&mut self, changes: Vec<Change>) -> Result<()> {
        let (id, state) = (self.task.id.to_string(), self.state.clone());
        let changes = self.without_output(changes)?;
        let written = self.store.edit(move |writer| {
            let (file, task) = writer.get(&id)?;
            let task = advanced(task, changes, state)?;
            writer.put(&file, &task).map(|()| task)
        });
        let task = written.await?;
        for kickback in task.kickbacks.iter().skip(self.task.kickbacks.len()) {
            let reason = one_line(&self.in_full(&kickback.reason));
            self.reporter.note(format!("back to {}: {reason}", kickback.to));
        }
        self.state = task.build.clone().unwrap_or_default();
        self.task = task;
        Ok(())
    }

    /// A reason from the ledger, with the output that it only points to.
    pub fn in_full(&self, reason: &str) -> String {
        withheld::in_full(self.store, reason)
    }

    fn without_output(&self, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        changes.iter_mut().try_for_each(|change| withheld::withhold(self.store, change))?;
        Ok(changes)
    }

    /// Whether the Chef has abandoned it since it was read.
    pub async fn is_given_up(&self) -> Result<bool> {
        let id = self.task.id.to_string();
        self.store.edit(move |writer| Ok(writer.get(&id)?.1.is_finished())).await
    }

    /// A file beside the ledger, such as `task.md`.
    pub fn text(&self, name: &str) -> Result<String> {
        self.store.text_beside(&self.file, name)
    }

    /// Adds a list to such a file, unless a run that was stopped has done so.
    pub async fn append(&self, name: &'static str, title: &str, items: &[&str]) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let bullets: Vec<_> =
            items.iter().map(|item| format!("- {}", literal(&one_line(item)))).collect();
        let (file, more) = (self.file.clone(), format!("## {title}\n\n{}", bullets.join("\n")));
        let appended = self.store.edit(move |writer| {
            let text = writer.store().text_beside(&file, name)?;
            if text.contains(&more) {
                return Ok(());
            }
            writer.put_beside(&file, name, format!("{}\n\n{more}\n", text.trim_end()).trim_start())
        });
        appended.await
    }

    /// Files a finding as a pending task, once.
    pub async fn file_follow_up(&self, finding: &Finding) -> Result<TaskId> {
        let (Finding { file, line, what, why, .. }, origin) = (finding, &self.task.id);
        let title = clip(&one_line(what), 79).into_owned();
        let mark = digest(format!("{origin} {file} {what}"));
        let [place, what, why] =
            [&format!("{file}:{line}"), what, why].map(|text| literal(&one_line(text)));
        let new = NewTask {
            text: owner::others_text(&format!(
                "# {title}\n\nFound in task {origin}, at {place}: {what}\n\n{why}"
            )),
            title,
            priority: Priority::P3,
            deps: vec![origin.clone()],
            blocker: None,
            ticket: None,
            finding: Some(mark),
            lands_on: self.task.lands_on,
        };
        let filed = self.store.edit(move |writer| {
            for namesake in writer.summaries().filter(|task| task.title == new.title) {
                if writer.store().read(&namesake.file)?.finding == new.finding {
                    return Ok((namesake.id.clone(), false));
                }
            }
            Ok((writer.add(new)?.id, true))
        });
        let (id, is_new) = filed.await?;
        if is_new {
            self.reporter.note(format!("filed as task {id}"));
        }
        Ok(id)
    }
}

fn advanced(mut task: Task, changes: Vec<Change>, mut state: BuildState) -> Result<Task> {
    // The worktree is restored after every step.
    let checkout = CheckoutState::clean_at(&state.checkpoint);
    for change in changes {
        task = advance(&task, change, &checkout)?;
    }
    state.stops += u32::from(task.status == Status::Blocked || task.stage == Stage::Capture);
    Ok(Task { build: Some(state), ..task })
}
