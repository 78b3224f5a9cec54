//! `profile.md`: a team's conventions, short enough to give to every specialist.

use serde_json::Value;

use super::shape::FILLED;
use super::shape::Shape::{self, *};

const MOST_LINES: usize = 40;
const MOST_BYTES: usize = 2000;

const HEAD: Shape = Open(&[
    ("mode", FILLED),
    ("plan_store", FILLED),
    ("ledger", FILLED),
    ("sources", List(&Open(&[("path", FILLED), ("hash", FILLED)]))),
]);

pub const TEMPLATE: &str = r#"```json
{"mode": "lite", "plan_store": "docs/plans", "ledger": ".jeff/tasks", "sources": []}
```

Test command: none yet; put the whole suite's command here, in backquotes.
Integration: work lands on a branch, and a person merges it.
Audit triggers: authentication, secrets, input handling, dependencies.
Vocabulary: none.
"#;

pub fn check(bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MOST_BYTES || bytes.iter().filter(|byte| **byte == b'\n').count() > MOST_LINES
    {
        return Err(format!("it is longer than {MOST_LINES} lines or {MOST_BYTES} bytes"));
    }
    let text = String::from_utf8_lossy(bytes);
    let inside = text
        .trim_start_matches('\n')
        .strip_prefix("```json\n")
        .ok_or("it must open with a ```json line, with LF line ends and no byte-order mark")?;

    let (head, _) = inside
        .split_once("\n```\n")
        .ok_or("its ```json block is not closed by a ``` line that ends in LF")?;
    let head: Value = serde_json::from_str(head)
        .map_err(|error| format!("its JSON block is not valid: {error}"))?;
    HEAD.breaches(&head).into_iter().next().map_or(Ok(()), Err)
}

/// The first backquoted text on the first `Test command:` line that has any.
pub fn test_command(profile: &str) -> Option<&str> {
    profile.lines().find_map(|line| {
        let (_, quoted) = line.strip_prefix("Test command:")?.split_once('`')?;
        Some(quoted.split_once('`')?.0).filter(|command| !command.is_empty())
    })
}

/// `profile` with this as its test command.
pub fn with_test_command(profile: &str, command: &str) -> String {
    let others = profile.lines().filter(|line| !line.starts_with("Test command:"));
    others
        .map(str::to_owned)
        .chain([format!("Test command: `{command}`")])
        .map(|line| line + "\n")
        .collect()
}
