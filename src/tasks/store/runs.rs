//! The log of the suite's runs, which carries a green baseline from one day to the next.

use std::io::Write;

use serde_json::{Value, json};

use super::Store;
use crate::sys::git::Git;
use crate::sys::{Context, Error, Result, files};
use crate::tasks::time;
use crate::tasks::transitions::CheckoutState;
use crate::workspace::paths::{STATE, TEST_RUNS};

impl Store {
    /// Does nothing before the first commit.
    pub fn log_run(&self, command: &str, is_green: bool, world: &CheckoutState) -> Result<()> {
        self.append_run(command, is_green, world, false)
    }

    /// A run in a fresh checkout, which says more than one among the user's own files.
    pub fn log_fresh_run(&self, command: &str, is_green: bool, commit: &str) -> Result<()> {
        self.append_run(command, is_green, &CheckoutState::clean_at(commit), true)
    }

    fn append_run(
        &self,
        command: &str,
        is_green: bool,
        world: &CheckoutState,
        is_fresh: bool,
    ) -> Result<()> {
        let Some(hash) = &world.head else { return Ok(()) };
        let result = if is_green { "green" } else { "red" };
        let mut line = json!({"hash": hash, "dirty": !world.is_clean, "result": result, "suite": command, "at": time(world.now)});
        if is_fresh {
            line["fresh"] = true.into();
        }
        files::create_folder(self.root(), STATE)?;
        Git(self.root()).exclude(TEST_RUNS)?;
        let path = self.root().join(TEST_RUNS);
        let mut log = files::open_for_append(&path)?;
        let whole = log.metadata().cannot("read", &path)?.len();
        // Half a line, which a full disk can leave, would make the whole log unreadable.
        let written = log.write_all(format!("{line}\n").as_bytes());
        written.inspect_err(|_| drop(log.set_len(whole))).cannot("write", &path)
    }

    /// Whether a suite has passed on a clean tree at this commit; with `command`, that very suite.
    pub fn was_green(&self, hash: &str, command: Option<&str>) -> Result<bool> {
        self.has_green_run(hash, |run| command.is_none_or(|command| run["suite"] == command))
    }

    pub fn was_green_afresh(&self, hash: &str, command: &str) -> Result<bool> {
        self.has_green_run(hash, |run| run["suite"] == command && run["fresh"] == true)
    }

    fn has_green_run(&self, hash: &str, counts: impl Fn(&Value) -> bool) -> Result<bool> {
        let log = files::read_optional_text(&self.root().join(TEST_RUNS))?.unwrap_or_default();
        let mut found = false;
        for (number, line) in (1..).zip(log.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let run: Value = serde_json::from_str(line).map_err(|_| {
                Error::new(format!("line {number} of {TEST_RUNS} is not JSON"))
                    .with_hint("Delete that line, or the file, and run `cook verify`.")
            })?;
            found |= run["hash"] == hash
                && run["dirty"] == false
                && run["result"] == "green"
                && counts(&run);
        }
        Ok(found)
    }
}
