//! How tasks enter the store, and leave it unbuilt or finished.

use super::dropped::reopen_dropped;
use crate::sys::{Error, Result};
use crate::tasks::store::{NewTask, Store};
use crate::tasks::transitions::{Change, CheckoutState};
use crate::tasks::validate::RuleSet;
use crate::tasks::{Priority, Task, owner};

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
    reopen_dropped(store)?;
    let mut writer = store.lock()?;
    let deps = after.iter().map(|id| Ok(writer.get(id)?.1.id)).collect::<Result<_>>()?;
    let text = format!("# {}\n\n{body}", crate::sys::text::one_line(title));
    writer.add(NewTask {
        title: title.to_owned(),
        text: owner::others_text(&text),
        priority,
        deps,
        blocker: None,
        ticket: None,
        finding: None,
        lands_on: None,
    })
}

/// In full mode the task is pruned too, since a store that holds it would not validate.
pub fn abandon(store: &Store, id: &str, reason: &str) -> Result<Task> {
    reopen_dropped(store)?;
    let mut writer = store.lock()?;
    if writer.mode() == RuleSet::Full {
        writer.check_prunable(&writer.get(id)?.1.id)?;
    }
    let task =
        writer.change(id, [Change::Abandon(reason.trim().to_owned())], &CheckoutState::none())?;
    writer.hold_those_after(&task)?;
    crate::build::clear_away(store, &task);
    match writer.mode() {
        RuleSet::Full => writer.prune(id, &CheckoutState::none()),
        RuleSet::Lite => writer.strike_from_backlog(&task.id).map(|()| task),
    }
}

/// Prunes one finished task, or all of them.
pub fn prune(store: &Store, id: Option<String>) -> Result<Vec<Task>> {
    let mut writer = store.lock()?;
    if writer.mode() == RuleSet::Lite {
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
    ids.iter().map(|id| writer.prune(id, &CheckoutState::none())).collect()
}
