//! What each task's specialists have been doing, for any process to read.

use std::io::Write;
use std::path::PathBuf;

use super::BuildProgress;
use crate::sys::text::{one_line, slug};
use crate::sys::{Result, files};
use crate::tasks::TaskId;
use crate::tasks::store::Store;

const LOGS: &str = "logs";

/// A line that is lost costs nothing but the view, so failures are ignored.
pub(super) fn append(store: &Store, id: &TaskId, progress: &BuildProgress) {
    let line = match progress {
        BuildProgress::Began(step) => format!("{step}\n"),
        BuildProgress::Note(text) => format!("  {}\n", one_line(text)),
    };
    let file = store.workspace.local(LOGS).and_then(|_| files::open_for_append(&path(store, id)));
    let _ = file.map(|mut file| file.write_all(line.as_bytes()));
}

/// Each step on a line, with what happened in it indented below.
pub fn read(store: &Store, id: &TaskId) -> Result<String> {
    Ok(files::read_optional_text(&path(store, id))?.unwrap_or_default())
}

fn path(store: &Store, id: &TaskId) -> PathBuf {
    store.workspace.local_path(LOGS).join(format!("{}.log", slug(&id.to_string())))
}
