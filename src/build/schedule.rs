//! Starts each task once it can start, and collects how they end.

use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::gate::slots::GateSlots;
use super::log::TaskReporter;
use super::pull_request;
use super::shared::SharedState;
use super::status::BuildStatus;
use super::worktree::BUILDS;
use super::{
    BuildProgress, BuildReport, BuildSetup, Land, TaskOutcome, TaskReport, estimate, job, rules,
};
use crate::agent::Cost;
use crate::sys::awake::Awake;
use crate::sys::git::AsyncGit;
use crate::sys::text::list;
use crate::sys::{Error, Result, files};
use crate::tasks::store::{Store, Writer};
use crate::tasks::validate::Summary;
use crate::tasks::{LandsOn, Task, TaskId};

pub(super) const LOCK: &str = ".lock";
const LOOK_AGAIN: Duration = Duration::from_secs(2);

/// Works the `wanted` tasks until each has landed or can go no further.
pub async fn build(
    setup: &BuildSetup,
    mut wanted: Vec<TaskId>,
    listener: &dyn Fn(&TaskId, BuildProgress),
    enough: &CancellationToken,
) -> Result<BuildReport> {
    let _lock = files::try_lock(&setup.store.workspace.local(BUILDS)?.join(LOCK))?
        .ok_or_else(|| Error::new("another process is building here").with_hint("Wait for it."))?;
    if setup.land == Some(Land::Branch) {
        let wanted = wanted.clone();
        setup.store.edit(move |writer| keep_off_trunk(writer, &wanted)).await?;
    }
    let (shared, began) = (&SharedState::default(), Instant::now());
    let (mut jobs, mut running, mut tasks) = (FuturesUnordered::new(), Vec::new(), Vec::new());
    let _awake = setup.keep_awake.then(|| Awake::keep("A build is running"));
    let (expected, mut status) = (estimate::tokens(&setup.store, wanted.len())?, None);
    let store = loop {
        BuildStatus::publish(&setup.store, &shared.spending, expected, &mut status);
        let store = setup.store.list()?;
        // A task that the Chef has answered meanwhile goes on in this build.
        let is_answered = |report: &mut TaskReport| {
            let is_free = |task: &Summary| rules::is_under_way(task.status, task.stage);
            matches!(report.outcome, TaskOutcome::Asks { .. })
                && store.iter().any(|task| task.id == report.id && is_free(task))
        };
        wanted.extend(tasks.extract_if(.., is_answered).map(|report| report.id));
        while let Some(task) = rules::startable(&store, &wanted, &running).filter(|_| {
            // In a pause one task is enough, to find out when it is over.
            let jobs = if shared.spending.pause().is_some() { 1 } else { setup.jobs };
            running.len() < jobs && !shared.spending.refuses_calls() && !enough.is_cancelled()
        }) {
            let (id, title) = (task.id.clone(), task.title.clone());
            let text = setup.store.beside(&task.file, "task.md");
            wanted.retain(|other| *other != id);
            running.push(id.clone());
            jobs.push(async move {
                let reporter = TaskReporter { store: &setup.store, id: &id, listener };
                let outcome = job::work(setup, shared, reporter, &text, enough).await?;
                Some(TaskReport { id, title, outcome })
            });
        }
        let report = match timeout(LOOK_AGAIN, jobs.next()).await {
            Ok(Some(Some(report))) => report,
            // A job that was stopped has no report, and is listed below.
            Ok(Some(None)) | Err(_) => continue,
            Ok(None) => break store,
        };
        running.retain(|id| *id != report.id);
        tasks.push(report);
    };

    GateSlots::clear_away(setup.store.root()).await;

    let is_left = |id| wanted.contains(id) || running.contains(id);
    for task in store.iter().filter(|task| rules::is_open(task) && is_left(&task.id)) {
        let why = match list(rules::awaited(task, &store)) {
            none if none.is_empty() => "the build was stopped".to_owned(),
            ids => format!("it comes after {ids}"),
        };
        tasks.push(TaskReport {
            id: task.id.clone(),
            title: task.title.clone(),
            outcome: TaskOutcome::Waits { why },
        });
    }
    let unmerged = AsyncGit(setup.store.root())
        .run(&[
            "for-each-ref",
            "--format=%(refname:short)",
            &format!("--no-merged=refs/heads/{}", setup.trunk),
            "refs/heads/jeff/",
        ])
        .await?;
    let cost = Cost { seconds: began.elapsed().as_secs(), ..shared.spending.cost() };
    let has_landed = |task: &&TaskReport| matches!(task.outcome, TaskOutcome::Landed { .. });
    // Only later estimates are the worse if this fails.
    let _ = estimate::remember(&setup.store, tasks.iter().filter(has_landed).count(), cost.total());
    let unmerged: Vec<_> = unmerged.lines().map(str::to_owned).collect();
    let on_trunk: Vec<_> = tasks.iter().filter_map(|task| task.landed_on(&setup.trunk)).collect();
    let git = AsyncGit(setup.store.root());
    Ok(BuildReport {
        pull_requests: pull_request::commands(git, &setup.trunk, &unmerged, &on_trunk).await?,
        trunk: setup.trunk.clone(),
        unmerged,
        tasks,
        warnings: shared.warnings.take(),
        usage: cost.total(),
        cost,
        interrupted: enough.is_cancelled(),
    })
}

/// So that a build which is resumed with no flag keeps off the trunk too.
pub fn keep_off_trunk(writer: &mut Writer, wanted: &[TaskId]) -> Result<()> {
    writer.edit_all(wanted, |task| Ok(Task { lands_on: Some(LandsOn::Branch), ..task }))
}

pub fn is_building(store: &Store) -> bool {
    files::is_locked(&store.workspace.local_path(BUILDS).join(LOCK))
}
