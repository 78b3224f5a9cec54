//! The commands of a project, inferred or set.

use crate::tasks::store::Store;

/// Each command runs at the top of a checkout, and goes to its own subfolder.
#[derive(Debug, Clone)]
pub struct Toolchain {
    /// The user's own `setupCommand`.
    pub(super) named_set_up: Option<String>,
    pub lint: Option<String>,
}

impl Toolchain {
    pub fn of(store: &Store) -> Self {
        let config = store.workspace.config();
        let named = |key| config.text(key).map(str::to_owned);
        Self { named_set_up: named("setupCommand"), lint: named("lintCommand") }
    }
}
