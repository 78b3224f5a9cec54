//! The verbs of the task method that need git, a shell or GitHub beside the store.

mod adopt;
mod confirming;
mod gate;
pub mod overview;

use std::path::Path;

use jiff::Timestamp;

pub use adopt::{PlanTarget, adopt, require_lite};
pub use confirming::{Locked, answer, lock, lock_all, lock_pending};
pub use gate::{baseline, outside_diff, scan, verify};

use crate::sys::git::Git;
use crate::sys::{Error, Result};
use crate::tasks::returns::Return;
use crate::tasks::store::{NewTask, Store};
use crate::tasks::transitions::{Change, CheckoutState, Refusal, Refused};
use crate::tasks::validate::Mode;
use crate::tasks::{Priority, Status, Task, Unknown};

/// The clock, and a checkout as it is now.
pub fn world(checkout: &Path) -> CheckoutState {
    let git = Git(checkout);
    CheckoutState {
        now: Timestamp::now(),
        head: git.commit("HEAD"),
        is_clean: git.is_dirty().is_ok_and(|is_dirty| !is_dirty),
    }
}

/// For a change that does not depend on any checkout.
pub fn clock() -> CheckoutState {
    CheckoutState { now: Timestamp::now(), head: None, is_clean: false }
}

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
    let task = writer.change(id, [Change::Record(returned)], &world(store.root()))?;
    if task.status == Status::Done && writer.mode() == Mode::Lite {
        writer.strike_from_backlog(&task.id)?;
    }
    Ok(task)
}

pub fn add(
    store: &Store,
    title: &str,
    body: &str,
    priority: Priority,
    after: &[String],
) -> Result<Task> {
    if title.trim().is_empty() {
        return Err(
            Error::new("the title is empty").with_hint("Say in a few words what is to be done.")
        );
    }
    let mut writer = store.lock()?;
    let deps = after.iter().map(|id| Ok(writer.get(id)?.1.id)).collect::<Result<_>>()?;
    let text = format!("# {}\n\n{body}", crate::sys::text::one_line(title));
    writer.add(NewTask {
        title: title.to_owned(),
        text: format!("{}\n", text.trim_end()),
        priority,
        deps,
        blocker: None,
        other: Unknown::new(),
    })
}

/// In full mode the task is pruned too, since a store that holds it would not validate.
pub fn abandon(store: &Store, id: &str, reason: &str) -> Result<Task> {
    let mut writer = store.lock()?;
    if writer.mode() == Mode::Full {
        writer.check_prunable(&writer.get(id)?.1.id)?;
    }
    let task = writer.change(id, [Change::Abandon(reason.trim().to_owned())], &clock())?;
    crate::build::clear_away(store, &task);
    match writer.mode() {
        Mode::Full => writer.prune(id, &clock()),
        Mode::Lite => writer.strike_from_backlog(&task.id).map(|()| task),
    }
}

/// Prunes one finished task, or all of them.
pub fn prune(store: &Store, id: Option<String>) -> Result<Vec<Task>> {
    let mut writer = store.lock()?;
    if writer.mode() == Mode::Lite {
        return Err(Error::new(
            "a lite store keeps its finished tasks, so there is nothing to prune",
        ));
    }
    let finished = writer.summaries().filter(|task| task.status.is_finished());
    // A follow-up is pruned after the task that filed it.
    let mut finished: Vec<_> = finished.collect();
    finished.sort_by_key(|task| task.follow_ups.is_empty());
    let ids =
        id.map_or_else(|| finished.iter().map(|task| task.id.to_string()).collect(), |id| vec![id]);
    ids.iter().map(|id| writer.prune(id, &clock())).collect()
}
