//! `cook all`, `cook next` and `cook ID`.

use serde_json::json;

use super::Said;
use super::args::Building;
use crate::app;
use crate::build::BuildReport;
use crate::cli::args::GlobalArgs;
use crate::cli::build;
use crate::sys::process::{self, StopSignals};
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::workspace::settings::{Layer, Settings};

pub fn build(store: &Store, words: &[String], flags: Building, global: GlobalArgs) -> Result<Said> {
    let tasks = app::build::chosen(store, words)?;
    if tasks.is_empty() {
        return Ok(Said::new("cook: no task is open", json!(BuildReport::default())));
    }
    let named: Vec<_> =
        flags.model.iter().chain(&flags.effort).map(|(agent, _)| agent.clone()).collect();
    let layer = Layer {
        models: flags.model.into_iter().collect(),
        efforts: flags.effort.into_iter().collect(),
        budget: flags.budget,
        ..global.layer()
    };
    let settings = Settings::load(&store.workspace, layer)?;
    let report = process::block_on(async {
        let setup = build::prepare(store.clone(), &settings, &flags.build).await?;
        let builder = &setup.crew.identity.name;
        if let Some(stranger) = named.iter().find(|agent| *agent != builder) {
            return Err(Error::new(format!("`{stranger}` is not this build's agent"))
                .with_hint(format!("That is {builder}; --builder chooses another.")));
        }
        let enough = StopSignals::listen()?.into_token();
        build::run(&setup, tasks, settings.voice, &enough).await
    })?;
    let text = if global.json {
        format!("{:#}", json!(report))
    } else {
        build::summary(&report, settings.voice)
    };
    Ok(Said { code: build::exit(&report) as u8, ..Said::new(text, json!(report)) })
}
