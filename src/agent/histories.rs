//! Where CLIs keep their conversations, and so the sealed picks of the seat that they hold.

use std::path::PathBuf;

use crate::sys::env::{home, state_folder, variable};

/// Where the agents of the Agent Client Protocol run.
pub fn acp_folder() -> PathBuf {
    state_folder().join("agents")
}

/// Those that exist. Qwen is told to keep none.
pub fn folders() -> impl Iterator<Item = PathBuf> {
    let set = |name: &str| variable(name).map(PathBuf::from);
    let all = [
        acp_folder(),
        set("XDG_DATA_HOME").unwrap_or_else(|| home().join(".local/share")).join("opencode"),
        set("COPILOT_HOME").unwrap_or_else(|| home().join(".copilot")),
        set("GEMINI_CLI_HOME").unwrap_or_else(home).join(".gemini/tmp"),
    ];
    all.into_iter().filter_map(|folder| folder.canonicalize().ok())
}
