//! Gives each task an id of its own, after a merge of branches that gave out the same ones.

use std::collections::BTreeMap;

use serde::Serialize;

use super::writer::Writer;
use super::{Store, pretty};
use crate::sys::git::Git;
use crate::sys::text::slug;
use crate::sys::{Context, Error, Result};
use crate::tasks::{Task, TaskId, backlog};
use crate::workspace::paths::{BACKLOG, TASKS};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Renumbered {
    pub moved: Vec<Moved>,
    /// The tasks that now wait for each task that had an id, since it is not known which they meant.
    pub in_doubt: Vec<TaskId>,
    pub is_backlog_changed: bool,
}

#[derive(Debug, Serialize)]
pub struct Moved {
    pub from: TaskId,
    pub to: u64,
    pub title: String,
}

/// One of several tasks with the same id.
struct Claimant {
    file: String,
    new_id: TaskId,
    /// The key of the export that made it.
    export: Option<String>,
    /// The commit that added it. With none, it is newer than any.
    added: Option<String>,
}

impl Store {
    /// Any clone of the same merge comes to the same ids.
    pub fn renumber(&self) -> Result<Renumbered> {
        let (writer, git) = (self.lock()?, Git(self.root()));
        let old_backlog = self.backlog()?;
        let mut listed = backlog::without_conflicts(&old_backlog, |id| writer.has(&id.into()));
        let mut next = writer.next_id(&listed)?;
        let mut tasks = read_all(&writer)?;
        // The first keeps its id. A build and an export both keep records under it.
        tasks.sort_by_key(|(file, task)| {
            let claim = (task.build.is_none(), task.ticket.is_none(), task.created_at.clone());
            (task.id.clone(), claim, file.clone())
        });

        let (mut result, mut claims) = (Renumbered::default(), BTreeMap::new());
        for sharing in tasks.chunk_by(|a, b| a.1.id == b.1.id).filter(|all| all.len() > 1) {
            for (place, (file, task)) in sharing.iter().enumerate() {
                let mut new_id = task.id.clone();
                if place > 0 {
                    listed = backlog::without_entry(&listed, &task.id, &task.title);
                    let (from, title) = (task.id.clone(), task.title.clone());
                    result.moved.push(Moved { from, to: next, title });
                    (new_id, next) = (next.into(), next + 1);
                }
                claims.entry(task.id.clone()).or_insert_with(Vec::new).push(Claimant {
                    file: file.clone(),
                    new_id,
                    export: task.ticket.as_ref().map(|origin| origin.export.clone()),
                    added: last_commit(git, file, "--diff-filter=A")?,
                });
            }
        }

        let (mut edited, mut folders) = (Vec::new(), Vec::new());
        for (file, task) in &mut tasks {
            let old = task.clone();
            let own = claims.get(&old.id).into_iter().flatten().find(|it| it.file == *file);
            if let Some(own) = own.filter(|own| own.new_id != old.id) {
                task.id = own.new_id.clone();
                task.ticket.iter_mut().for_each(|it| it.former_task = Some(old.id.clone()));
                let name = format!("{:0>4}-{}", task.id.to_string(), slug(&task.slug));
                folders.push((self.beside(file, ""), self.root().join(TASKS).join(name)));
            }
            if follow(git, file, task, &claims)? {
                result.in_doubt.push(task.id.clone());
            }
            if *task != old {
                edited.push((self.root().join(&file), pretty(task)));
            }
        }
        if !result.moved.is_empty() {
            // Whoever resolved the backlog's conflict may have dropped one side.
            let open = tasks.iter().map(|(_, task)| task).filter(|task| !task.is_finished());
            let open = open.filter_map(|task| Some((task.id.number()?, &*task.title)));
            let mut unlisted: Vec<_> =
                open.filter(|(id, _)| !backlog::lists(&listed, *id)).collect();
            unlisted.sort_unstable();
            listed = backlog::with_tasks(&listed, &unlisted);
        }
        result.is_backlog_changed = listed != old_backlog;
        edited.extend(result.is_backlog_changed.then(|| (self.root().join(BACKLOG), listed)));
        writer.lock.write_all(&edited)?;
        for (from, to) in folders {
            std::fs::rename(&from, to).cannot("move", &from)?;
        }
        Ok(result)
    }
}

fn read_all(writer: &Writer) -> Result<Vec<(String, Task)>> {
    writer.summaries().map(|it| Ok((it.file.clone(), writer.store().read(&it.file)?))).collect()
}

/// Puts the new ids wherever `task` names another task. True if it is not known what it waits for.
fn follow(
    git: Git<'_>,
    file: &str,
    task: &mut Task,
    claims: &BTreeMap<TaskId, Vec<Claimant>>,
) -> Result<bool> {
    let mut meant: BTreeMap<TaskId, Vec<TaskId>> = BTreeMap::new();
    let origin = task.ticket.clone();
    for id in task.other_tasks_mut() {
        if let Some(claimants) = claims.get(id).filter(|_| !meant.contains_key(id)) {
            let export = origin.as_ref().filter(|it| it.after.contains(id)).map(|it| &it.export);
            meant.insert(id.clone(), meant_by(git, file, export, claimants)?);
        }
    }
    let others = task.deps.iter().filter_map(|dep| meant.get(dep)).flat_map(|all| &all[1..]);
    let others: Vec<_> = others.cloned().collect();
    for id in task.other_tasks_mut() {
        *id = meant.get(id).map_or(&*id, |all| &all[0]).clone();
    }
    task.deps.extend(others.iter().cloned());
    Ok(!others.is_empty())
}

/// The new ids of those that the task in `file` may mean; at least one. An export orders only its
/// own tickets. Otherwise it is the newest that was there when the task was last changed.
fn meant_by(
    git: Git<'_>,
    file: &str,
    export: Option<&String>,
    claimants: &[Claimant],
) -> Result<Vec<TaskId>> {
    let mut left: Vec<_> = claimants.iter().collect();
    let mut narrow = |fits: &dyn Fn(&Claimant, &[&Claimant]) -> Result<bool>| {
        let mut fitting = Vec::new();
        for claimant in &left {
            fitting.extend((left.len() > 1 && fits(claimant, &left)?).then_some(*claimant));
        }
        if !fitting.is_empty() {
            left = fitting;
        }
        Ok::<_, Error>(())
    };
    narrow(&|it, _| Ok(it.file != file))?;
    narrow(&|it, _| Ok(export.is_some() && it.export.as_ref() == export))?;
    let changed = last_commit(git, file, "--diff-filter=AM")?;
    narrow(&|it, _| precedes(git, it.added.as_deref(), changed.as_deref()))?;
    narrow(&|it, all| {
        all.iter().try_fold(true, |is_newest, other| {
            Ok(is_newest && precedes(git, other.added.as_deref(), it.added.as_deref())?)
        })
    })?;
    Ok(left.iter().map(|claimant| claimant.new_id.clone()).collect())
}

fn last_commit(git: Git<'_>, file: &str, filter: &str) -> Result<Option<String>> {
    let path = format!(":(literal){file}");
    let log =
        ["log", "-1", "--no-show-signature", "--no-follow", "--format=%H", filter, "--", &path];
    Ok(git.ask(log)?.filter(|commit| !commit.is_empty()))
}

/// What is not committed comes after every commit.
fn precedes(git: Git<'_>, older: Option<&str>, newer: Option<&str>) -> Result<bool> {
    Ok(match (older, newer) {
        (_, None) => true,
        (None, Some(_)) => false,
        (Some(older), Some(newer)) => {
            git.ask(["merge-base", "--is-ancestor", older, newer])?.is_some()
        }
    })
}
