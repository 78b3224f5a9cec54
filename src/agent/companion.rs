//! Codex through the companion script of its Claude Code plugin.
//!
//! The script cannot resume a thread by id, so every call is fresh and carries its own history.

use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::launch::{Launch, run_logged};
use super::{Agent, Failure, Reply, Request, Signal, Usage};
use crate::sys::env;
use crate::sys::process::Command;
use crate::sys::{Error, Result};

const SCRIPT: &str = "scripts/codex-companion.mjs";
/// What the script prints, with exit code 0, for an empty answer.
const NO_ANSWER: &str = "Codex did not return a final message.";

pub struct Companion {
    launch: Launch,
    script: PathBuf,
}

impl Companion {
    pub(super) fn new(launch: Launch) -> Result<Self> {
        let versions = env::claude_folder().join("plugins/cache/openai-codex/codex");
        let in_plugin = || Some(Path::new(&env::variable("CLAUDE_PLUGIN_ROOT")?).join(SCRIPT));
        match newest_script(&versions).or_else(|| in_plugin().filter(|script| script.is_file())) {
            Some(script) => Ok(Self { launch, script }),
            None => Err(Error::new(format!(
                "companion is missing: no {SCRIPT} under {}",
                versions.display()
            ))
            .with_hint("Install the openai-codex plugin in Claude Code, or use the codex agent.")),
        }
    }
}

fn newest_script(versions: &Path) -> Option<PathBuf> {
    let numbers = |folder: &PathBuf| -> Vec<u64> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
    };
    let folders = versions.read_dir().ok()?.flatten().map(|entry| entry.path());
    Some(folders.filter(|folder| folder.join(SCRIPT).is_file()).max_by_key(numbers)?.join(SCRIPT))
}

#[async_trait(?Send)]
impl Agent for Companion {
    async fn prepare(&self) -> Result<String, Failure> {
        Ok("billed to the login of your codex".into())
    }

    async fn build_fault(&self, _: bool) -> Option<Error> {
        Some(Error::new("it has no mode for a judge").with_hint("Name codex in its place."))
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let Launch { program, model, effort, idle, .. } = &self.launch;
        let state = tempfile::tempdir().map_err(Failure::no_state_folder)?;
        let mut command = Command::new(program);
        command
            .arg(&self.script)
            .args(["task", "--fresh"])
            .args(model.iter().flat_map(|model| ["--model", model]))
            .args(effort.iter().flat_map(|effort| ["--effort", effort]))
            // Private state keeps calls apart, and a dead endpoint keeps the script from leaving
            // a broker behind whose turn nothing could stop.
            .env("CLAUDE_PLUGIN_DATA", state.path())
            .env("CODEX_COMPANION_SESSION_ID", state.path().file_name().unwrap_or_default())
            .env(
                "CODEX_COMPANION_APP_SERVER_ENDPOINT",
                format!("unix:{}/none", state.path().display()),
            )
            .current_dir(&request.folder);

        let prompt =
            format!("{}\n{}\n\n{}", request.role, request.message(), request.schema_in_words());
        let (text, exit) = run_logged(command, prompt.clone(), *idle, |_| ()).await?;
        signals(Signal::Spent(Usage::estimate(&prompt, &text)));
        if !exit.status.success() {
            Err(Failure::Broken(exit.to_string()))
        } else if text.trim() == NO_ANSWER {
            Err(Failure::Empty)
        } else {
            Ok(Reply { text, model: model.clone(), ..Reply::default() })
        }
    }
}
