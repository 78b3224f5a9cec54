//! Where Codex's own programs are. Its sandbox must show them, wherever they were installed.

use std::path::PathBuf;

use serde_json::json;

use super::server::Server;
use crate::agent::Failure;

pub struct Programs {
    /// The PATH of its commands, to which it adds its own `rg`.
    pub search_path: Vec<PathBuf>,
    /// On Linux, every command starts as Codex itself.
    pub own: Vec<PathBuf>,
}

impl Programs {
    /// The `codex` on the PATH is often a script, but its `apply_patch` is a link to the real one.
    pub async fn of(server: &Server) -> Result<Self, Failure> {
        let asked = json!({
            "command": ["/bin/sh", "-c", r#"printf '%s\n' "$PATH"; command -v apply_patch"#],
            "cwd": "/",
            "sandboxPolicy": {"type": "externalSandbox"},
        });
        let ran = server.request("command/exec", asked).await?;
        let mut lines = ran["stdout"].as_str().unwrap_or_default().lines();
        let search_path = std::env::split_paths(lines.next().unwrap_or_default()).collect();
        Ok(Self { search_path, own: lines.map(PathBuf::from).collect() })
    }
}
