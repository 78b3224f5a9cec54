//! The tasks at a glance, and one of them in full, whichever process builds them. It only reads.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::past::Past;
use super::report::{self, Report, Reporter, TaskState};
use crate::build::{BuildStatus, log, rules};
use crate::sys::Result;
use crate::sys::git::Git;
use crate::tasks::store::Store;
use crate::tasks::validate::Summary;
use crate::tasks::{Finding, Stage, Status, Task, TaskId};

/// How long it may take to notice that the user has merged or deleted a branch.
const BRANCHES_PAUSE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overview {
    /// Those that wait for the Chef, then by stage, then the finished ones from the newest.
    pub rows: Vec<Row>,
    pub shown: Option<Details>,
    /// The report of the last build, as Markdown. It is empty while one runs.
    pub last_build: String,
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
    pub has_landed: bool,
    pub log: String,
    pub text: String,
    pub report: String,
    pub diff: String,
    /// What `report` and `diff` were made from.
    ledger: Option<Task>,
}

/// Keeps what git has said between two looks, so that an idle screen hardly asks it.
#[derive(Default)]
pub struct Observer {
    past: Past,
    /// What `past` was read for, and when the branches were last compared.
    seen: Option<Seen>,
    compared: Option<Instant>,
    last: Overview,
}

#[derive(Clone, PartialEq)]
struct Seen {
    statuses: Vec<(TaskId, Status)>,
    is_building: bool,
    branches: Option<String>,
}

impl Observer {
    pub fn look(
        &mut self,
        store: &Store,
        chosen: Option<&TaskId>,
        is_building_here: bool,
    ) -> Result<Overview> {
        let is_building = is_building_here || crate::build::is_building(store);
        let mut listed = store.list()?;
        let is_news = self.read_past(store, &listed, is_building)?;
        if !self.past.survey.dropped.is_empty() {
            listed = self.past.listed(store)?;
        }
        let reporter = Reporter { store, past: &self.past, listed: &listed };
        let rows = rows(&listed, &self.past);
        let earlier = self.last.shown.as_ref();
        let id = chosen
            .or(earlier.map(|shown| &shown.id))
            .filter(|id| rows.iter().any(|row| row.id == **id))
            .or(rows.first().map(|row| &row.id));
        let earlier = earlier.filter(|_| !is_news);
        let shown = id.map(|id| details(&reporter, id, earlier)).transpose()?;
        let last_build = match (is_building, is_news) {
            (true, _) => String::new(),
            (false, true) => markdown(&reporter.last_build()?),
            (false, false) => self.last.last_build.clone(),
        };
        let status = if is_building { BuildStatus::read(store)? } else { BuildStatus::default() };
        self.last = Overview { rows, shown, last_build, is_building, is_building_here, status };
        Ok(self.last.clone())
    }

    /// Returns whether there was cause to.
    fn read_past(&mut self, store: &Store, listed: &[Summary], is_building: bool) -> Result<bool> {
        let statuses = listed.iter().map(|task| (task.id.clone(), task.status)).collect();
        let mut branches = self.seen.as_ref().and_then(|seen| seen.branches.clone());
        if self.compared.is_none_or(|compared| compared.elapsed() >= BRANCHES_PAUSE) {
            branches = Git(store.root()).ask(["show-ref", "--head"])?;
            self.compared = Some(Instant::now());
        }
        let now = Some(Seen { statuses, is_building, branches });
        if self.seen == now {
            return Ok(false);
        }
        (self.past, self.seen) = (Past::read(store)?, now);
        Ok(true)
    }
}

/// A full store prunes what has landed, but it stays in view.
fn rows(listed: &[Summary], past: &Past) -> Vec<Row> {
    let landed = |id: TaskId, title: &String| {
        (id.to_string(), Row { id, title: title.clone(), status: Status::Done, stage: Stage::Done })
    };
    let in_git = past.commits.iter().filter(|entry| entry.reverted_by.is_none());
    let in_git = in_git.map(|it| landed(TaskId::readings(&it.task).swap_remove(0), &it.title));
    let from_here = past.survey.standing.iter().map(|it| landed(it.task.clone(), &it.title));
    let in_store = listed.iter().cloned().map(|Summary { id, title, status, stage, .. }| {
        (id.to_string(), Row { id, title, status, stage })
    });
    let rows: BTreeMap<_, _> = in_git.chain(from_here).chain(in_store).collect();
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by(|left, right| match left.status.is_finished().cmp(&right.status.is_finished()) {
        order if order.is_eq() && left.status.is_finished() => right.id.cmp(&left.id),
        order => order.then(left.id.cmp(&right.id)),
    });
    // A lock must not move a task, or the cursor would jump past the next ones to be locked.
    rows.sort_by_key(|row| {
        (row.status != Status::Blocked, row.status == Status::Abandoned, row.stage.max(Stage::Plan))
    });
    rows
}

fn details(reporter: &Reporter<'_>, id: &TaskId, earlier: Option<&Details>) -> Result<Details> {
    let (store, name) = (reporter.store, id.to_string());
    // A ledger that is being pruned this instant is found at the next look.
    let (file, ledger) = reporter.past.ledger(store, reporter.listed, &name).ok().flatten().unzip();
    let text = file.map(|file| store.text_beside(&file, "task.md")).transpose()?;
    let (text, log) = (text.unwrap_or_default(), log::read(store, id)?);
    if let Some(same) = earlier.filter(|it| it.id == *id && it.ledger == ledger) {
        return Ok(Details { text, log, ..same.clone() });
    }
    let account = reporter.task(&name).ok().flatten();
    let between = account.as_ref().and_then(|account| account.between.as_ref());
    let git = Git(store.root());
    let diff = match between {
        Some([from, to]) => match (git.commit(from)?, git.commit(to)?) {
            (Some(from), Some(to)) => git.patch(&[&from, &to]).ok(),
            _ => None,
        },
        None => None,
    };
    let open = ledger.as_ref().filter(|task| !task.is_finished());
    Ok(Details {
        id: id.clone(),
        question: open.and_then(rules::question),
        findings: open.iter().flat_map(|task| task.findings()).map(|(_, it)| it.clone()).collect(),
        has_landed: account.as_ref().is_some_and(|account| account.state == TaskState::Landed),
        log,
        text,
        report: markdown(&Report { tasks: Vec::from_iter(account), ..Report::default() }),
        diff: diff.unwrap_or_default(),
        ledger,
    })
}

fn markdown(report: &Report) -> String {
    if report.tasks.is_empty() { String::new() } else { report::page(report) }
}
