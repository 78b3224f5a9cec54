//! The checks on a checkout: the suite, the baseline, the scan and the reach of a refactor.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{clock, world};
use crate::sys::git::Git;
use crate::sys::log::ChildLog;
use crate::sys::{Context, Error, Result, files};
use crate::tasks::Stage;
use crate::tasks::scan::{self, Hit, Recommendation};
use crate::tasks::store::Store;
use crate::tasks::transitions::Change;
use crate::tasks::validate::Mode;

/// An untracked file larger than this is data, not source.
const LARGEST_SCANNED: u64 = 8 << 20;

/// Runs the suite in the foreground. Returns its command and exit code.
pub fn verify(store: &Store, task: Option<&str>, keeps_off_stdout: bool) -> Result<(String, i32)> {
    let mode = store.rules();
    let command = store.test_command()?.ok_or_else(|| {
        Error::new("no test command is set").with_hint(match mode {
            Mode::Full => "Set \"testCommand\" in .jeff/config.json.",
            Mode::Lite => "Put a line \"Test command: `…`\" in .jeff/profile.md; `cook profile init` writes one.",
        })
    })?;
    task.map(|id| store.find(id)).transpose()?;

    let stdout = if keeps_off_stdout { std::io::stderr().into() } else { Stdio::inherit() };
    let status = ChildLog::status(Command::new("sh").args(["-c", &command]).stdout(stdout))
        .cannot("run", Path::new("sh"))?;
    let (code, after) = (status.code().unwrap_or(1), world(store.root()));
    if mode == Mode::Full {
        store.log_run(&command, code == 0, &after)?;
    }
    if let Some(id) = task {
        let mut writer = store.lock()?;
        let (_, task) = writer.get(id)?;
        let has_changed = |commit: &String| {
            !Git(store.root()).changed(&[commit, "HEAD"]).is_ok_and(|files| files.is_empty())
        };
        let is_outdated = task.stage >= Stage::Review
            && task
                .judgments()
                .filter_map(|(_, judgment)| judgment.commit.as_ref())
                .any(has_changed);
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
    let now = world(store.root());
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

/// Scans what has been added since `base`, and has the task audited if anything is found.
///
/// With no base that is all since the task was planned or this branch left the trunk, or else what
/// is not committed. Returns the base too.
pub fn scan(store: &Store, base: Option<&str>, task: Option<&str>) -> Result<(String, Vec<Hit>)> {
    let git = Git(store.root());
    let planned = task
        .map(|id| store.read(&store.find(id)?))
        .transpose()?
        .and_then(|task| git.commit(&task.base?));
    let fork = || {
        ["main", "master", "trunk", "develop"]
            .into_iter()
            .find_map(|trunk| git.run(["merge-base", "HEAD", trunk]).ok())
    };
    let base = match (base, planned.or_else(fork).or_else(|| git.commit("HEAD"))) {
        (Some(base), _) => git.require_commit(base)?,
        (None, Some(base)) => base,
        (None, None) => git.run(["hash-object", "-t", "tree", "/dev/null"])?,
    };
    let mut hits = scan::patch(&git.additions(&[&base])?);
    for file in git.untracked()? {
        let path = store.root().join(&file);
        if path
            .symlink_metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SCANNED)
        {
            let text = files::read_optional_text(&path)?
                .filter(|text| !text.contains('\0'))
                .unwrap_or_default();
            hits.extend(
                (1..)
                    .zip(text.lines())
                    .flat_map(|(number, line)| scan::line(&file.to_string_lossy(), number, line)),
            );
        }
    }
    if let Some(id) = task {
        let raise =
            (scan::recommendation(&hits) != Recommendation::Pass).then_some(Change::RequireAudit);
        store.lock()?.change(id, raise, &clock())?;
    }
    Ok((base, hits))
}
