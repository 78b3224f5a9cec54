//! What a host sends to a hook.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::sys::{Error, Result};

/// Claude Code and Codex use the same names.
#[derive(Deserialize)]
pub struct HookEvent {
    pub hook_event_name: String,
    pub cwd: PathBuf,
    #[serde(default)]
    pub session_id: String,
    pub transcript_path: Option<PathBuf>,
    /// Only Codex sends it.
    pub turn_id: Option<String>,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
}

impl HookEvent {
    pub fn from_stdin() -> Result<Self> {
        serde_json::from_reader(std::io::stdin().lock()).map_err(|error| {
            Error::new(format!("stdin is not a hook's input: {error}"))
                .with_hint("This command is for the plugins' hooks; by hand, run `cook validate`.")
        })
    }
}
