//! Starts each task once it can start, and collects how they end.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio_util::sync::CancellationToken;

use super::{Fate, News, Outcome, Report, Run, Setup, job, rules};
use crate::base::text::list;
use crate::base::{Error, Result, files};
use crate::ledger::TaskId;

/// Works the `wanted` tasks until each has landed or can go no further.
pub async fn build(
    setup: &Setup,
    mut wanted: Vec<TaskId>,
    listener: &dyn Fn(&TaskId, News),
    enough: &CancellationToken,
) -> Result<Report> {
    let lock = files::open_for_append(&setup.store.local("builds")?.join(".lock"))?;
    lock.try_lock()
        .map_err(|_| Error::new("another process is building here").next("Wait for it."))?;
    let run = Run {
        setup,
        listener,
        usage: Default::default(),
        halt: Default::default(),
        red_baselines: Default::default(),
        landing: Default::default(),
    };
    let (mut jobs, mut running, mut tasks) = (FuturesUnordered::new(), Vec::new(), Vec::new());
    let store = loop {
        let store: Vec<_> = setup.store.list()?.into_iter().map(|(_, task)| task).collect();
        while let Some(task) = rules::startable(&store, &wanted, &running)
            .filter(|_| running.len() < setup.jobs && run.halt.borrow().is_none())
        {
            let (id, title, run) = (task.id.clone(), task.title.clone(), &run);
            wanted.retain(|other| *other != id);
            running.push(id.clone());
            jobs.push(async move { Outcome { fate: job::work(run, &id).await, id, title } });
        }
        let Some(Some(outcome)) = enough.run_until_cancelled(jobs.next()).await else {
            break store;
        };
        running.retain(|id| *id != outcome.id);
        tasks.push(outcome);
    };

    let is_left = |id| wanted.contains(id) || running.contains(id);
    for task in store.iter().filter(|task| rules::is_open(task) && is_left(&task.id)) {
        let why = match list(rules::awaited(task, &store)) {
            none if none.is_empty() => "the build was stopped".to_owned(),
            ids => format!("it comes after {ids}"),
        };
        tasks.push(Outcome {
            id: task.id.clone(),
            title: task.title.clone(),
            fate: Fate::Waits { why },
        });
    }
    Ok(Report {
        trunk: setup.trunk.clone(),
        tasks,
        usage: run.usage.get(),
        interrupted: enough.is_cancelled(),
    })
}
