//! The files in which Claude Code and Codex keep their plans. The rig checks them against the hosts.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::Project;

/// A conversation in `cwd` writes its plan, whose file is returned.
pub fn claude_plans(project: &Project, cwd: &Path, name: &str, plan: &str) -> PathBuf {
    let file = project.outside.join(format!("home/.claude/plans/{name}.md"));
    let folder = cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let event = json!({"cwd": cwd, "attachment": {"type": "plan_mode", "planFilePath": file}});
    let transcript = project.outside.join(format!("home/.claude/projects/{folder}/{name}.jsonl"));
    write(project, &file, plan, later());
    write(project, &transcript, &format!("{event}\n{{\"cut"), later());
    file
}

/// The conversation in `cwd` ends a turn with a plan. Returns its transcript.
pub fn codex_plans(project: &Project, cwd: &Path, turn: &str, plan: &str) -> PathBuf {
    let thread = jeff::sys::text::digest(cwd.to_str().unwrap());
    let transcript =
        project.outside.join(format!("home/.codex/sessions/2027/01/02/{thread}.jsonl"));
    let opening = json!({"type": "session_meta", "payload": {"cwd": cwd}});
    let earlier = std::fs::read_to_string(&transcript).unwrap_or_else(|_| format!("{opening}\n"));
    let item = json!({"type": "Plan", "text": plan});
    let event = json!({
        "timestamp": jiff::Timestamp::try_from(later()).unwrap(),
        "payload": {"type": "item_completed", "thread_id": thread, "turn_id": turn, "item": item},
    });
    write(project, &transcript, &format!("{earlier}{event}\n"), later());
    transcript
}

fn write(project: &Project, path: &Path, text: &str, time: SystemTime) {
    project.write(path.to_str().unwrap(), text);
    File::open(path).unwrap().set_modified(time).unwrap();
}

/// A clock that never gives the same time twice.
fn later() -> SystemTime {
    static SECONDS: AtomicU64 = AtomicU64::new(1_700_000_000);
    SystemTime::UNIX_EPOCH + Duration::from_secs(SECONDS.fetch_add(1, Ordering::Relaxed))
}
