//! What the running build has spent and whether it is paused, for any process to read.

use serde::{Deserialize, Serialize};

use super::shared::Spending;
use crate::sys::text::to_json;
use crate::sys::{Result, files};
use crate::tasks::store::Store;

pub(super) const FOLDER: &str = "spending";
const FILE: &str = "now.json";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildStatus {
    /// Until when, and why.
    pub pause: Option<String>,
    /// Those that are spent, and the estimate for the whole build, as a budget counts them.
    pub tokens: u64,
    pub expected_tokens: u64,
}

impl BuildStatus {
    /// It means nothing unless a build is running.
    pub fn read(store: &Store) -> Result<Self> {
        Ok(files::read_cached(&store.workspace.local_path(FOLDER).join(FILE))?.unwrap_or_default())
    }

    /// Writes the file unless `told` is still true. A failure costs nothing but the view.
    pub(super) fn publish(
        store: &Store,
        spending: &Spending,
        expected_tokens: u64,
        told: &mut Option<Self>,
    ) {
        let now = Self {
            pause: spending.pause(),
            tokens: spending.cost().total().tokens(),
            expected_tokens,
        };
        let write =
            || files::replace_unsynced(&store.workspace.local(FOLDER)?.join(FILE), to_json(&now)?);
        if told.as_ref() != Some(&now) && write().is_ok() {
            *told = Some(now);
        }
    }
}
