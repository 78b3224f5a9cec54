//! Finds the tasks that a report is about.

use super::account::{Report, TaskAccount};
use crate::app::tasks::past::{self, Past};
use crate::build::OURS;
use crate::build::history::TaskCommit;
use crate::sys::git::Git;
use crate::sys::{Error, Result};
use crate::tasks::Task;
use crate::tasks::store::Store;
use crate::tasks::validate::Summary;

pub struct Reporter<'a> {
    pub store: &'a Store,
    pub past: &'a Past,
    pub listed: &'a [Summary],
}

impl Reporter<'_> {
    /// The tasks of the last build, and whatever else waits on jeff's branches to be merged.
    pub fn last_build(&self) -> Result<Report> {
        let (last, mut tasks) = (&self.past.last_build, Vec::new());
        for id in &last.tasks {
            tasks.extend(self.task(&id.to_string())?);
        }
        for entry in past::history(self.store, &[&format!("--branches={OURS}*"), "^HEAD"])? {
            if tasks.iter().all(|known| known.id.to_string() != entry.task) {
                tasks.push(self.of_commit(&entry)?);
            }
        }
        let is_all_its_own = tasks.len() == last.tasks.len();
        let mut report = report(tasks);
        report.warnings.clone_from(&last.warnings);
        // The build knows how long it took, while its calls have run side by side.
        if let Some(cost) = last.cost.as_ref().filter(|_| is_all_its_own)
            && cost.total().calls >= report.cost.total().calls
        {
            report.cost = cost.clone();
        }
        Ok(report)
    }

    /// `name` is a task's id; else a commit, a branch or a range of git's.
    pub fn named(&self, name: &str) -> Result<Report> {
        if let Some(task) = self.task(name)? {
            return Ok(report(vec![task]));
        }
        let git = Git(self.store.root());
        let mut commits = Vec::new();
        for end in name.splitn(2, "..") {
            let commit = git.commit(if end.is_empty() { "HEAD" } else { end })?;
            commits.push(commit.ok_or_else(|| {
                Error::new(format!("`{name}` is no task, commit or branch here"))
                    .with_hint("`cook report` alone shows the tasks of the last build.")
            })?);
        }
        let entries = match &commits[..] {
            [from, to] => past::history(self.store, &[&format!("{from}..{to}")])?,
            _ => self.at(name, &commits[0])?,
        };
        if entries.is_empty() {
            return Err(Error::new(format!("`{name}` holds no task that jeff has built"))
                .with_hint("`git log --grep ' · done: '` lists the commits that do."));
        }
        Ok(report(entries.iter().map(|entry| self.of_commit(entry)).collect::<Result<_>>()?))
    }

    /// From its ledger if this checkout has that, and else from its commit.
    pub fn task(&self, id: &str) -> Result<Option<TaskAccount>> {
        let git = Git(self.store.root());
        if let Some((_, task)) = self.past.ledger(self.store, self.listed, id)? {
            let entry = self.past.commits.iter().find(|entry| entry.is_of(&task));
            return self.of_ledger(&task, entry).map(Some);
        }
        let entry = self.past.commits.iter().rfind(|entry| entry.task == id);
        entry.map(|entry| TaskAccount::of_commit(git, entry)).transpose()
    }

    /// What a branch has that the checkout lacks; or else what that one commit holds.
    fn at(&self, name: &str, commit: &str) -> Result<Vec<TaskCommit>> {
        let git = Git(self.store.root());
        let reference = git.ask(["rev-parse", "--symbolic-full-name", name])?.unwrap_or_default();
        let mut entries = Vec::new();
        if reference.starts_with("refs/") {
            entries = past::history(self.store, &[commit, "^HEAD"])?;
        }
        if entries.is_empty() {
            entries = past::history(self.store, &["--no-walk", commit])?;
        }
        Ok(entries)
    }

    fn of_commit(&self, entry: &TaskCommit) -> Result<TaskAccount> {
        match self.past.ledger(self.store, self.listed, &entry.task)? {
            Some((_, task)) if entry.is_of(&task) && !is_of_an_earlier_build(entry, &task) => {
                self.of_ledger(&task, Some(entry))
            }
            Some(_) | None => TaskAccount::of_commit(Git(self.store.root()), entry),
        }
    }

    fn of_ledger(&self, task: &Task, entry: Option<&TaskCommit>) -> Result<TaskAccount> {
        let seen = self.past.survey.standing.iter().find(|landed| landed.task == task.id);
        let commit =
            entry.map(|it| &*it.commit).or(seen.map(|it| &*it.commit)).or(task.landed_as());
        let stopped = self.past.last_build.stopped.iter().find(|(id, _)| *id == task.id);
        let why = stopped.map(|(_, why)| &**why);
        TaskAccount::of_ledger(Git(self.store.root()), task, entry, commit, why)
    }
}

/// The ledger of a task that has landed again says nothing of the commit before.
fn is_of_an_earlier_build(entry: &TaskCommit, task: &Task) -> bool {
    let mut earlier = task.earlier_attempts.iter();
    task.is_finished() && earlier.any(|attempt| attempt.commit.as_ref() == Some(&entry.commit))
}

fn report(mut tasks: Vec<TaskAccount>) -> Report {
    tasks.sort_by(|left, right| left.id.cmp(&right.id));
    let costs = tasks.iter().filter_map(|task| Some(task.judging.as_ref()?.cost.clone()));
    Report { cost: costs.sum(), tasks, warnings: Vec::new() }
}
