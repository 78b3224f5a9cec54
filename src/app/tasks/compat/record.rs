//! `cook record`: a specialist's return, as JSON in a file.

use std::path::Path;

use super::gate::checkout_state;
use crate::sys::Result;
use crate::tasks::returns::Return;
use crate::tasks::store::Store;
use crate::tasks::transitions::Change;
use crate::tasks::validate::RuleSet;
use crate::tasks::{Refusal, Refused, Status, Task};

/// Records a specialist's return. `observed` is the id that its launcher saw.
pub fn record(
    store: &Store,
    stage: &str,
    id: &str,
    observed: Option<&str>,
    file: &Path,
) -> Result<Task> {
    let unreadable =
        |why: String| Refusal::new(Refused::Json, format!("{}: {why}", file.display()));
    let bytes = std::fs::read(file).map_err(|error| unreadable(error.to_string()))?;
    let value: serde_json::Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
        .map_err(|error| unreadable(error.to_string()))?;
    let returned = Return::parse(stage, &value)?;
    if value["agent_id"].as_str() != observed {
        let why = format!(
            "the return is by {}, but the agent that was observed is {}",
            value["agent_id"],
            serde_json::json!(observed)
        );
        return Err(Refusal::new(Refused::Identity, why).into());
    }
    let mut writer = store.lock()?;
    writer.require_valid()?;
    store.find(id).map_err(|error| Refusal::new(Refused::Task, error.cause))?;
    let task = writer.change(id, [Change::Record(returned)], &checkout_state(store.root())?)?;
    if task.status == Status::Done && writer.mode() == RuleSet::Lite {
        writer.strike_from_backlog(&task.id)?;
    }
    Ok(task)
}
