//! Which project this is: its root, its paths, its settings and its mode, each found in one place.

pub mod max_wait;
pub mod paths;
mod repo_config;
mod root;
pub mod settings;
pub mod voice;

pub use repo_config::ProjectMode;
pub use root::Workspace;
