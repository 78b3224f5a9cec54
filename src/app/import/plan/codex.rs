//! Codex's plans, which stand in the transcripts themselves.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::Value;

use super::host_plan::HostPlan;
use super::transcript::{entries, events_with, is_about};
use crate::sys::env;
use crate::workspace::Workspace;

pub fn folder() -> PathBuf {
    let home = env::variable("CODEX_HOME").map(PathBuf::from);
    home.unwrap_or_else(|| env::home().join(".codex")).join("sessions")
}

/// Those of every project. They are filed by year, month and day.
pub fn transcripts() -> Vec<PathBuf> {
    let below = |folder: PathBuf| entries(&folder);
    below(folder()).flat_map(below).flat_map(below).flat_map(below).collect()
}

/// The conversation's latest plan, and when that was written.
pub fn last_plan(transcript: &Path, workspace: &Workspace) -> Option<(SystemTime, HostPlan)> {
    let opening = events_with(transcript, "session_meta").next()?;
    if !is_about(workspace, &opening["payload"]["cwd"]) {
        return None;
    }
    let event = plans(transcript).last()?;
    let written: Timestamp = event["timestamp"].as_str()?.parse().ok()?;
    Some((written.try_into().ok()?, plan_in(&event)?))
}

/// The plan that this turn ended with. A turn that made none must not bring back an earlier one.
pub fn plan_of_turn(transcript: &Path, turn: &str) -> Option<HostPlan> {
    plan_in(&plans(transcript).filter(|event| event["payload"]["turn_id"] == turn).last()?)
}

fn plans(transcript: &Path) -> impl Iterator<Item = Value> + use<> {
    events_with(transcript, r#""Plan""#).filter(|event| {
        let payload = &event["payload"];
        payload["type"] == "item_completed" && payload["item"]["type"] == "Plan"
    })
}

fn plan_in(event: &Value) -> Option<HostPlan> {
    let payload = &event["payload"];
    Some(HostPlan::of_codex(payload["item"]["text"].as_str()?, payload["thread_id"].as_str()?))
}
