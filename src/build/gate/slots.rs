//! The checkouts in which the gate runs. No specialist ever works in one.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::build::checkout::{Checkout, SPARE, project_folder};
use crate::build::former;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::threads::off_thread;

/// No task's name starts so.
const PREFIX: &str = "_gate-";
/// Python trusts its compiled copy of a file that has the same size and the same second.
const TIMESTAMP_STEP: Duration = Duration::from_secs(1);

/// A checkout is used again, since on a large repository a new one costs many times more.
#[derive(Default)]
pub struct GateSlots {
    idle: RefCell<Vec<GateSlot>>,
    made: Cell<usize>,
}

pub struct GateSlot {
    pub checkout: Checkout,
    commit: String,
    filled: Instant,
}

impl GateSlots {
    /// A checkout that holds `commit` and no other file.
    pub async fn take(&self, root: &Path, commit: &str) -> Result<GateSlot> {
        let idle = self.idle.borrow_mut().pop();
        let checkout = match idle {
            Some(slot) => slot.refill(commit).await?,
            None => {
                let number = self.made.replace(self.made.get() + 1);
                let checkout = Checkout::named(root, &format!("{PREFIX}{number}"));
                checkout.create(commit).await?;
                checkout
            }
        };
        Ok(GateSlot { checkout, commit: commit.to_owned(), filled: Instant::now() })
    }

    pub fn give_back(&self, slot: GateSlot) {
        self.idle.borrow_mut().push(slot);
    }

    /// Removes them all, with the spare ones and those of a build that was killed.
    pub async fn clear_away(root: &Path) {
        let Ok(common) = AsyncGit(root).common_folder().await else { return };
        let root = root.to_owned();
        let removed = off_thread(move || {
            let is_ours = |name: &str| name.starts_with(PREFIX) || name.starts_with(SPARE);
            for slot in former::find(&root, &common, is_ours) {
                slot.remove()?;
            }
            // It stays if a task still has a checkout.
            let _ = std::fs::remove_dir(project_folder(&root));
            Ok(())
        });
        let _ = removed.await;
    }
}

impl GateSlot {
    async fn refill(self, commit: &str) -> Result<Checkout> {
        let Self { checkout, commit: before, filled } = self;
        let changed = checkout.git().changed(&[&before, commit]).await?;
        if changed.iter().any(|file| file.extension().is_some_and(|kind| kind == "py")) {
            sleep(TIMESTAMP_STEP.saturating_sub(filled.elapsed())).await;
        }
        checkout.refill(commit).await?;
        Ok(checkout)
    }
}
