//! What each task's specialists have been doing, for any process to read.

use std::io::Write;
use std::path::PathBuf;

use super::BuildProgress;
use crate::sys::text::{one_line, slug};
use crate::sys::{Result, files};
use crate::tasks::TaskId;
use crate::tasks::store::Store;

const LOGS: &str = "logs";

/// Tells one task's progress to its log and to whoever listens.
#[derive(Clone, Copy)]
pub(super) struct TaskReporter<'a> {
    pub store: &'a Store,
    pub id: &'a TaskId,
    pub listener: &'a dyn Fn(&TaskId, BuildProgress),
}

impl TaskReporter<'_> {
    pub fn began(self, name: &str, doing: &str) {
        let step = format!("{name}: {doing}");
        self.append(&format!("{step}\n"));
        (self.listener)(self.id, BuildProgress::Began(step));
    }

    pub fn note(self, text: String) {
        self.append(&format!("  {}\n", one_line(&text)));
        (self.listener)(self.id, BuildProgress::Note(text));
    }

    /// A line that is lost costs nothing but the view, so failures are ignored.
    fn append(self, line: &str) {
        let folder = self.store.workspace.local(LOGS);
        let file = folder.and_then(|_| files::open_for_append(&path(self.store, self.id)));
        let _ = file.map(|mut file| file.write_all(line.as_bytes()));
    }
}

/// Each step on a line, with what happened in it indented below.
pub fn read(store: &Store, id: &TaskId) -> Result<String> {
    Ok(files::read_optional_text(&path(store, id))?.unwrap_or_default())
}

fn path(store: &Store, id: &TaskId) -> PathBuf {
    store.workspace.local_path(LOGS).join(format!("{}.log", slug(&id.to_string())))
}
