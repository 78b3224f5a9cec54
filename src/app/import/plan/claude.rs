//! Claude Code's plans. They share one folder, and only a transcript says whose each one is.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::host_plan::HostPlan;
use super::transcript::{entries, events_with, is_about, modified};
use crate::sys::{env, files};
use crate::workspace::Workspace;

/// Claude Code cuts a longer name short.
const LONGEST_NAME: usize = 200;

pub fn folder() -> PathBuf {
    env::claude_folder().join("projects")
}

/// Those of this project and its subfolders, and of any whose path is much like it.
pub fn transcripts(workspace: &Workspace) -> Vec<PathBuf> {
    let root = workspace.root.to_string_lossy();
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    let name = root.encode_utf16().take(LONGEST_NAME).map(|unit| plain(unit).unwrap_or(b'-'));
    let name: Vec<_> = name.collect();
    let is_near = |folder: &PathBuf| {
        folder.file_name().is_some_and(|found| found.as_encoded_bytes().starts_with(&name))
    };
    entries(&folder()).filter(is_near).flat_map(|folder| entries(&folder)).collect()
}

/// The conversation's plan, and when that was written.
pub fn last_plan(transcript: &Path, workspace: &Workspace) -> Option<(SystemTime, HostPlan)> {
    let own = events_with(transcript, "planFilePath")
        .filter(|event| event["isSidechain"] != true && is_about(workspace, &event["cwd"]));
    let named =
        own.filter_map(|event| event["attachment"]["planFilePath"].as_str().map(PathBuf::from));
    let file = named.filter(|file| file.is_file()).last()?;
    let text = files::read_optional_text(&file).ok()??;
    Some((modified(&file)?, HostPlan::of_claude(&text, &file)))
}
