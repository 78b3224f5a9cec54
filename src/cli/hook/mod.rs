//! `jeff hook`: what the plugins' hooks run.

mod event;
mod hosts;
mod plans;
mod tasks;

use super::exit::Exit;
use crate::app::import::plan::Host::{Claude, Codex};
use crate::sys::Result;
use event::HookEvent;
use hosts::{CLAUDE_ASKS, CLAUDE_PRESENTS, CODEX_ASKS};
use plans::Moment;

pub fn run() -> Result<Exit> {
    let event = HookEvent::from_stdin()?;
    let (host, moment) = match (&*event.hook_event_name, &*event.tool_name) {
        ("PreToolUse", CLAUDE_PRESENTS) => (Claude, Moment::PlanFinished),
        ("PreToolUse", CLAUDE_ASKS) => (Claude, Moment::Asking),
        ("PostToolUse", CLAUDE_ASKS) => (Claude, Moment::Answered),
        ("Stop", _) => (Codex, Moment::PlanFinished),
        ("PreToolUse", CODEX_ASKS) => (Codex, Moment::Asking),
        ("PostToolUse", CODEX_ASKS) => (Codex, Moment::Answered),
        ("SessionStart", _) => return tasks::on_start(&event.cwd),
        ("PreToolUse", _) => {
            let command = event.tool_input["command"].as_str().unwrap_or_default();
            return tasks::before_command(&event.cwd, command);
        }
        _ => return Ok(Exit::Done),
    };
    plans::run(host, moment, &event)
}
