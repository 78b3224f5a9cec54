//! The way in for `.ci/fuzz`.

use std::path::Path;

use serde_json::Value;

use super::Signal;
use super::acp::AcpCli;
use super::acp::stream::AcpReader;
use super::claude::stream::ClaudeReader;
use super::codex::turn::CodexReader;
use super::pi::stream::PiReader;

/// Gives the events to each CLI's reader.
pub fn replay(events: &[Value], signals: &dyn Fn(Signal)) {
    let (mut claude, mut codex, mut pi) = <(ClaudeReader, CodexReader, PiReader)>::default();
    let folder = Path::new("<cwd>");
    let mut acp = AcpReader::new(AcpCli::Copilot);
    events.iter().for_each(|update| acp.take(update, signals));
    drop(acp.conclude(events.last().unwrap_or_default(), "", signals));
    for event in events {
        let failures = [
            claude.take(event, folder, signals).and_then(Result::err),
            codex.take(event, folder, signals).and_then(Result::err),
            pi.take(event, folder, signals).and_then(Result::err),
        ];
        failures.into_iter().flatten().for_each(|failure| drop(failure.into_error("agent")));
    }
}
