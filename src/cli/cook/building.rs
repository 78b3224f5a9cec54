//! `cook all`, `cook next` and `cook ID`.

use serde_json::json;

use super::args::Building;
use super::verb_output::VerbOutput;
use crate::app::{self, AppCommand, WorkerOptions};
use crate::build::BuildReport;
use crate::cli::args::GlobalArgs;
use crate::cli::headless::{self, Finished};
use crate::cli::{build, report};
use crate::sys::Result;
use crate::tasks::store::Store;
use crate::workspace::settings::{Layer, Settings};

pub fn build(
    store: &Store,
    words: &[String],
    flags: Building,
    global: GlobalArgs,
) -> Result<VerbOutput> {
    crate::build::recover(store)?;
    app::tasks::dropped::reopen_dropped(store)?;
    if app::build::chosen(store, words)?.is_empty() {
        return Ok(VerbOutput::new("cook: no task is open", json!(BuildReport::default())));
    }
    let tuned = flags.model.iter().chain(&flags.effort).map(|(agent, _)| agent.clone()).collect();
    let layer = Layer {
        models: flags.model.into_iter().collect(),
        efforts: flags.effort.into_iter().collect(),
        budget: flags.budget,
        ..global.layer()
    };
    let voice = Settings::load(&store.workspace, layer.clone())?.voice;
    let options = WorkerOptions::new(store.workspace.clone(), layer, flags.build.options());
    let command = AppCommand::Build { tasks: words.to_vec(), tuned };
    let Finished { wrapup, result } = headless::run(options, command, voice)?;
    result?;
    let code = report::exit(&wrapup) as u8;
    let built = wrapup.built.unwrap_or(BuildReport { interrupted: true, ..BuildReport::default() });
    let text =
        if global.json { format!("{:#}", json!(built)) } else { build::summary(&built, voice) };
    Ok(VerbOutput { code, ..VerbOutput::new(text, json!(built)) })
}
