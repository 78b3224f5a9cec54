//! What a build is likely to cost, going by the earlier ones in this checkout.

use serde::{Deserialize, Serialize};

use super::status::FOLDER;
use crate::agent::{Estimate, Usage};
use crate::sys::text::{count, to_json};
use crate::sys::{Result, files};
use crate::tasks::store::Store;

const FILE: &str = "earlier.json";
/// A small task that nobody sends back: plan, implement, two reviews and an audit, each brief.
const SMALL_TASK: Estimate = Estimate { calls: 5, tokens: 100_000, micro_usd: 0 };

/// All that was spent, failed tasks included, and how many tasks have landed for it.
#[derive(Default, Serialize, Deserialize)]
struct History {
    landed: u64,
    usage: Usage,
}

impl History {
    fn estimate(&self, tasks: usize) -> Estimate {
        let all = if self.landed == 0 { SMALL_TASK } else { self.usage.into() };
        all.scaled(tasks as u64, self.landed.max(1))
    }
}

/// The sentence that precedes a build of that many tasks.
pub fn estimate(store: &Store, tasks: usize) -> Result<String> {
    let history = read(store)?;
    let likely = history.estimate(tasks);
    Ok(match history.landed as usize {
        0 => {
            format!("If the tasks are small, expect {likely}. Large ones take several times that.")
        }
        landed => format!("Going by the {} built here, expect {likely}.", count(landed, "task")),
    })
}

pub(super) fn tokens(store: &Store, tasks: usize) -> Result<u64> {
    Ok(read(store)?.estimate(tasks).tokens)
}

pub(super) fn remember(store: &Store, landed: usize, usage: Usage) -> Result<()> {
    let earlier = read(store)?;
    let landed = earlier.landed.saturating_add(landed as u64);
    let history = History { landed, usage: earlier.usage + usage };
    files::replace_unsynced(&store.workspace.local(FOLDER)?.join(FILE), to_json(&history)?)
}

fn read(store: &Store) -> Result<History> {
    Ok(files::read_cached(&store.workspace.local_path(FOLDER).join(FILE))?.unwrap_or_default())
}
