//! The user's environment.

use std::path::{Path, PathBuf};

pub fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

/// Whether `folder`, by its real name, is the home folder or lies above it.
pub fn holds_home(folder: &Path) -> bool {
    home().canonicalize().is_ok_and(|home| home.starts_with(folder))
}

/// Where jeff keeps what belongs to no project. It is the same on macOS, whose own folder for that
/// has a space in its name: make and node-gyp cannot build in such a place.
pub fn state_folder() -> PathBuf {
    let named = variable("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    named.unwrap_or_else(|| home().join(".local/state")).join("jeff")
}

/// Where Claude Code keeps its settings, plugins and conversations.
pub fn claude_folder() -> PathBuf {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| home().join(".claude"), PathBuf::from)
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
