//! Finds the latest plan that either host wrote for a project.

use std::cmp::Reverse;
use std::time::SystemTime;

use super::host_plan::{Host, HostPlan};
use super::transcript::modified;
use super::{claude, codex};
use crate::sys::{Error, Result};
use crate::workspace::Workspace;

impl HostPlan {
    pub fn latest(workspace: &Workspace) -> Result<Self> {
        let of_claude = claude::transcripts(workspace).into_iter().map(|it| (Host::Claude, it));
        let all = of_claude.chain(codex::transcripts().into_iter().map(|it| (Host::Codex, it)));
        let all = all.filter(|(_, path)| path.extension().is_some_and(|end| end == "jsonl"));
        let mut all: Vec<_> =
            all.filter_map(|(host, path)| Some((modified(&path)?, host, path))).collect();
        all.sort_by_key(|(last_written, ..)| Reverse(*last_written));

        let mut latest: Option<(SystemTime, Self)> = None;
        for (last_written, host, transcript) in all {
            let is_later = |time| latest.as_ref().is_none_or(|(found, _)| time > *found);
            // No plan is newer than its transcript, so the older ones need not be read.
            if !is_later(last_written) {
                break;
            }
            let found = match host {
                Host::Claude => claude::last_plan(&transcript, workspace),
                Host::Codex => codex::last_plan(&transcript, workspace),
            };
            let counts = |(time, plan): &(_, Self)| is_later(*time) && !plan.own_text.is_empty();
            latest = found.filter(counts).or(latest);
        }
        latest.map(|(_, plan)| plan).ok_or_else(|| none_found(workspace))
    }
}

fn none_found(workspace: &Workspace) -> Error {
    let root = workspace.root.display();
    Error::new(format!("neither Claude Code nor Codex has a plan for {root}")).with_hint(format!(
        "Start one of them there and make a plan in its plan mode (Shift+Tab), or name a file. \
         jeff looked through the conversations in {} and {}.",
        claude::folder().display(),
        codex::folder().display()
    ))
}
