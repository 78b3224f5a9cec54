//! The tasks at a glance, and one of them in full, whichever process builds them. It only reads.

use std::collections::BTreeMap;

use crate::build::{BuildStatus, log, rules};
use crate::sys::Result;
use crate::sys::git::Git;
use crate::tasks::store::Store;
use crate::tasks::validate::Summary;
use crate::tasks::{Finding, Stage, Status, TaskId};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overview {
    /// Those that wait for the Chef, then by stage, then the finished ones.
    pub rows: Vec<Row>,
    pub shown: Option<Details>,
    /// In any process, and in this one.
    pub is_building: bool,
    pub is_building_here: bool,
    pub status: BuildStatus,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub stage: Stage,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Details {
    pub id: TaskId,
    pub question: Option<String>,
    pub findings: Vec<Finding>,
    pub log: String,
    pub text: String,
    pub diff: String,
    /// The two commits that `diff` lies between.
    between: Option<[String; 2]>,
}

pub fn read(
    store: &Store,
    before: Option<&Overview>,
    chosen: Option<&TaskId>,
    is_building_here: bool,
) -> Result<Overview> {
    let listed = store.list()?;
    let row = |Summary { id, title, status, stage, .. }: &Summary| Row {
        id: id.clone(),
        title: title.clone(),
        status: *status,
        stage: *stage,
    };
    let mut rows: BTreeMap<_, _> = listed.iter().map(|task| (task.id.clone(), row(task))).collect();
    // A full store prunes what has landed, but it stays in view.
    for gone in before.iter().flat_map(|before| &before.rows) {
        if !rows.contains_key(&gone.id)
            && (gone.status == Status::Done || landed(store, &gone.id).is_some())
        {
            rows.insert(
                gone.id.clone(),
                Row { status: Status::Done, stage: Stage::Done, ..gone.clone() },
            );
        }
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|row| {
        (row.status != Status::Blocked, row.status == Status::Abandoned, row.stage)
    });

    let earlier = before.and_then(|before| before.shown.as_ref());
    let is_listed = |id: &&TaskId| rows.iter().any(|row| row.id == **id);
    let id = chosen
        .or(earlier.map(|shown| &shown.id))
        .filter(is_listed)
        .or(rows.first().map(|row| &row.id));
    let file =
        |id: &TaskId| listed.iter().find(|task| task.id == *id).map(|task| task.file.as_str());
    let shown = id.map(|id| details(store, id, file(id), earlier)).transpose()?;
    let is_building = is_building_here || crate::build::is_building(store);
    Ok(Overview {
        rows,
        shown,
        is_building,
        status: if is_building { BuildStatus::read(store)? } else { BuildStatus::default() },
        is_building_here,
    })
}

fn details(
    store: &Store,
    id: &TaskId,
    file: Option<&str>,
    earlier: Option<&Details>,
) -> Result<Details> {
    let task = file.and_then(|file| store.read(file).ok());
    let open = task.as_ref().filter(|task| !task.is_finished());
    let between = match open {
        Some(task) => {
            task.build.as_ref().map(|build| [build.base.clone(), build.checkpoint.clone()])
        }
        None => landed(store, id).map(|commit| [format!("{commit}^"), commit]),
    };
    let git = Git(store.root());
    let diff = match (earlier.filter(|earlier| earlier.between == between), &between) {
        (Some(earlier), _) => Some(earlier.diff.clone()),
        (None, Some([from, to])) => match (git.commit(from)?, git.commit(to)?) {
            (Some(from), Some(to)) => git.patch(&[&from, &to]).ok(),
            _ => None,
        },
        (None, None) => None,
    };
    let text = file.map(|file| store.text_beside(file, "task.md")).transpose()?;
    Ok(Details {
        id: id.clone(),
        question: open.and_then(rules::question),
        findings: task
            .iter()
            .flat_map(|task| task.findings().map(|(_, finding)| finding.clone()))
            .collect(),
        log: log::read(store, id)?,
        text: text.unwrap_or_default(),
        diff: diff.unwrap_or_default(),
        between,
    })
}

fn landed(store: &Store, id: &TaskId) -> Option<String> {
    let subject = format!("--grep=task {id} · done: ");
    Git(store.root())
        .run(["log", "-1", "--branches", "--format=%H", "--fixed-strings", &subject])
        .ok()
        .filter(|commit| !commit.is_empty())
}
