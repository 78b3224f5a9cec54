//! The user's environment.

use std::path::PathBuf;

use directories::BaseDirs;

pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

/// Where jeff keeps what belongs to no project. macOS has no folder for state as such.
pub fn state_folder() -> PathBuf {
    let of = |user: BaseDirs| user.state_dir().unwrap_or(user.data_local_dir()).join("jeff");
    BaseDirs::new().map_or_else(home, of)
}

/// Where Claude Code keeps its settings, plugins and conversations.
pub fn claude_folder() -> PathBuf {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| home().join(".claude"), PathBuf::from)
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
