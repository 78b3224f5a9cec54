//! Reads the hosts' records of their conversations, which are JSON, a line for each event.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

use crate::sys::git;
use crate::workspace::Workspace;

/// The events whose lines hold `words`. A transcript can be very long, so no other line is parsed.
pub fn events_with(transcript: &Path, words: &'static str) -> impl Iterator<Item = Value> + use<> {
    let lines = File::open(transcript).into_iter().flat_map(|it| BufReader::new(it).split(b'\n'));
    let finder = memchr::memmem::Finder::new(words);
    let found = lines.map_while(Result::ok).filter(move |line| finder.find(line).is_some());
    // The host may be writing the last one.
    found.filter_map(|line| serde_json::from_slice(&line).ok())
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

/// Whether a conversation in the folder `cwd` is about this project, and not about one inside it.
pub fn is_about(workspace: &Workspace, cwd: &Value) -> bool {
    let Some(folder) = cwd.as_str().and_then(|cwd| Path::new(cwd).canonicalize().ok()) else {
        return false;
    };
    folder.starts_with(&workspace.root)
        && git::top_level(&folder) == git::top_level(&workspace.root)
}
