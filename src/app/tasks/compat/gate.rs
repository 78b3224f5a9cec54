//! The checks on a checkout: the suite, the baseline and the reach of a refactor.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jiff::Timestamp;

use crate::sys::git::Git;
use crate::sys::log::ChildLog;
use crate::sys::{Context, Error, Result};
use crate::tasks::Stage;
use crate::tasks::store::Store;
use crate::tasks::transitions::{Change, CheckoutState};
use crate::tasks::validate::RuleSet;

/// A folder with no commit is never clean.
pub fn checkout_state(checkout: &Path) -> Result<CheckoutState> {
    let git = Git(checkout);
    let head = git.commit("HEAD")?;
    let is_clean = head.is_some() && !git.is_dirty()?;
    Ok(CheckoutState { now: Timestamp::now(), head, is_clean })
}

/// Runs the suite in the foreground. Returns its command and exit code.
pub fn verify(store: &Store, task: Option<&str>, keeps_off_stdout: bool) -> Result<(String, i32)> {
    let mode = store.rules();
    let command = store.test_command()?.ok_or_else(|| {
        Error::new("no test command is set").with_hint(match mode {
            RuleSet::Full => "Set \"testCommand\" in .jeff/config.json.",
            RuleSet::Lite => "Put a line \"Test command: `…`\" in .jeff/profile.md; `cook profile init` writes one.",
        })
    })?;
    task.map(|id| store.find(id)).transpose()?;

    let stdout = if keeps_off_stdout { std::io::stderr().into() } else { Stdio::inherit() };
    let status = ChildLog::status(Command::new("sh").args(["-c", &command]).stdout(stdout))
        .cannot("run", Path::new("sh"))?;
    let (code, after) = (status.code().unwrap_or(1), checkout_state(store.root())?);
    if mode == RuleSet::Full {
        store.log_run(&command, code == 0, &after)?;
    }
    if let Some(id) = task {
        let mut writer = store.lock()?;
        let (_, task) = writer.get(id)?;
        let git = Git(store.root());
        let mut is_outdated = false;
        for judged in task.judgments().filter_map(|(_, judgment)| judgment.commit.as_ref()) {
            is_outdated |= task.stage >= Stage::Review
                && (git.commit(judged)?.is_none() || !git.changed(&[judged, "HEAD"])?.is_empty());
        }
        let changes = is_outdated
            .then_some(Change::Void)
            .into_iter()
            .chain([Change::Verified { command: command.clone(), code }]);
        writer.change(id, changes, &after)?;
    }
    Ok((command, code))
}

/// The commit at HEAD, if it is the wanted one, is clean and is known to be green.
pub fn baseline(store: &Store, wanted: Option<&str>) -> Result<String> {
    let now = checkout_state(store.root())?;
    let (why, step) = match now.head {
        None => ("there is no commit".to_owned(), "Commit first."),
        Some(head) if wanted.is_some_and(|wanted| wanted != head) => {
            (format!("HEAD is {head}"), "Check that commit out, and give its full hash.")
        }
        Some(_) if !now.is_clean => ("the tree is dirty".into(), "Commit or stash your changes."),
        Some(head) if !store.was_green(&head, None)? => {
            (format!("no green run is logged at {head}"), "Run `cook verify`.")
        }
        Some(head) => return Ok(head),
    };
    Err(Error::new(format!("no green baseline: {why}")).with_hint(step))
}

/// Tracked files that have changed since `pre`, though they were no part of `base` to `pre`.
pub fn outside_diff(checkout: &Path, base: &str, pre: &str) -> Result<Vec<PathBuf>> {
    let git = Git(checkout);
    let (base, pre) = (git.require_commit(base)?, git.require_commit(pre)?);
    let allowed: std::collections::HashSet<_> = git.changed(&[&base, &pre])?.into_iter().collect();
    Ok(git.changed(&[&pre])?.into_iter().filter(|file| !allowed.contains(file)).collect())
}
