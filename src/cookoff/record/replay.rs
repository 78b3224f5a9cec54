//! Reads a journal's lines, of this version or an earlier one, into its state.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::version_1::Migration;
use super::{Cookoff, Event};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Default)]
pub struct Replay {
    pub state: Cookoff,
    /// Of the lines that come next. It is 0 before the first.
    pub version: u32,
    migration: Migration,
}

impl Replay {
    pub fn read(&mut self, line: &[u8]) -> serde_json::Result<()> {
        if self.version == 1 && self.migration.take(line, &mut self.state)? {
            return Ok(());
        }
        self.apply(serde_json::from_slice(line)?);
        Ok(())
    }

    pub(super) fn apply(&mut self, Entry { at, event }: Entry) {
        if let Event::Created { version, .. } = event {
            self.version = version;
        }
        self.state.apply(at, event);
    }
}
