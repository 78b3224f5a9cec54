//! Looks at a task's change before anything is run on it.

use std::path::{Path, PathBuf};

use super::remarks;
use crate::build::BuildSetup;
use crate::build::record::TaskRecord;
use crate::build::report::Halt;
use crate::build::toolchain::is_left_behind;
use crate::build::worktree::Worktree;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::git::drivers::DriverFiles;
use crate::sys::text::digest;

/// Why the change goes back to its builder, if it does. `patch` is the change, without context.
///
/// What may be right is sent back once. If it comes again it is put to the Chef, whose lock lets it
/// pass. An answer changes the task's text, so a builder hears that first.
pub async fn objection(
    setup: &BuildSetup,
    record: &mut TaskRecord<'_>,
    worktree: &Worktree,
    patch: &str,
) -> Result<Option<String>, Halt> {
    if remarks::has_conflict_marker(patch) {
        return Ok(Some("a conflict marker is left in the change".into()));
    }
    if let Some(refusal) = stray_link(record, worktree).await? {
        return Ok(Some(refusal));
    }
    let doubts = match patch {
        "" => "it changes no file".to_owned(),
        _ => {
            let weakenings = remarks::weakenings(patch, record.task().test_files());
            [weakenings, untried_settings(setup, record).await?].concat().join("; ")
        }
    };
    if doubts.is_empty() {
        return Ok(None);
    }
    let key = digest(format!("{doubts}{}", record.text("task.md")?));
    if std::mem::replace(&mut record.state.doubted, key.clone()) != key {
        return Ok(Some(format!(
            "{doubts}. Put that right, unless the task calls for it: then it is put to the Chef"
        )));
    }
    if std::mem::replace(&mut record.state.put_to_chef, key.clone()) != key {
        let (id, branch) = (&record.task().id, worktree.branch());
        return Err(Halt::Asks(format!(
            "Its change is on {branch}, and {doubts}. Is that right? \
             `cook lock {id}` lets it go on as it is, and an answer goes to its builder."
        )));
    }
    Ok(None)
}

/// The changed files that jeff has kept from running, and that would run once they have landed.
async fn untried_settings(setup: &BuildSetup, record: &TaskRecord<'_>) -> Result<Vec<String>> {
    let (git, state) = (AsyncGit(setup.store.root()), &record.state);
    let old = setup.toolchain.manifests(git, &state.base).await?;
    let new = setup.toolchain.manifests(git, &state.checkpoint).await?;
    let drivers = DriverFiles::of(git.0).await?;
    let remark = |file: &str| {
        if drivers.includes(Path::new(file)) {
            Some(format!("it changes {file}, which git would run or obey outside the sandbox"))
        } else {
            is_left_behind(file, &old, &new).then(|| {
                format!("it changes {file} in how packages are installed, which jeff has not tried")
            })
        }
    };
    Ok(new.differences(&old).filter_map(remark).collect())
}

async fn stray_link(record: &TaskRecord<'_>, worktree: &Worktree) -> Result<Option<String>> {
    let (git, base, work) = (worktree.git(), &record.state.base, &record.state.checkpoint);
    let listed = git.paths(&["diff-tree", "-r", "-z", "--no-renames", base, work]).await?;
    for [modes, file] in listed.as_chunks::<2>().0 {
        let (modes, name) = (modes.to_string_lossy(), file.display());
        let words: Vec<_> = modes.split(' ').collect();
        let [old_mode, new_mode, _, blob, _] = words[..] else { continue };
        if old_mode == ":160000" || new_mode == "160000" || file == Path::new(".gitmodules") {
            return Ok(Some(format!("it changes {name}, and no task can change a submodule")));
        }
        if new_mode != "120000" {
            continue;
        }
        let target = PathBuf::from(git.run(&["cat-file", "blob", blob]).await?);
        // It may also leave by way of another link.
        let end = worktree.path().join(file).canonicalize();
        if remarks::leaves_repository(file, &target)
            || end.is_ok_and(|end| !end.starts_with(worktree.path()))
        {
            let target = target.display();
            return Ok(Some(format!(
                "the link {name} leaves the repository, for {target}. Remove it"
            )));
        }
    }
    Ok(None)
}
