//! Replies in progress, shared with other processes through a disposable file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::cookoff::record::Call;
use crate::cookoff::run::{Draft, Progress};
use crate::sys::files;

const FILE: &str = "live.json";
const PAUSE: Duration = Duration::from_millis(80);

pub struct LiveFile {
    path: PathBuf,
    drafts: BTreeMap<Call, Draft>,
    written: Instant,
}

impl LiveFile {
    pub fn new(folder: &Path) -> Self {
        let live =
            Self { path: folder.join(FILE), drafts: BTreeMap::new(), written: Instant::now() };
        live.remove();
        live
    }

    pub fn note(&mut self, progress: &Progress) {
        let is_urgent = match progress {
            // What an agent is reading may be its last word for a long time.
            Progress::Draft(draft) => {
                self.drafts.insert(draft.call, draft.clone()).is_none() || draft.activity.is_some()
            }
            Progress::Ended { call, .. } => self.drafts.remove(call).is_some(),
            Progress::Recorded | Progress::Omitted(_) => return,
        };
        if is_urgent || self.written.elapsed() >= PAUSE {
            self.written = Instant::now();
            let drafts = serde_json::json!(self.drafts.values().collect::<Vec<_>>());
            // Only watchers miss it if this fails.
            let _ = files::replace_unsynced(&self.path, drafts.to_string());
        }
    }

    fn remove(&self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Drop for LiveFile {
    fn drop(&mut self) {
        self.remove();
    }
}

/// The drafts of the process that is running the cookoff in `folder`.
pub fn read_drafts(folder: &Path) -> Vec<Draft> {
    let bytes = std::fs::read(folder.join(FILE)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}
