//! Keeps what tests print out of the ledger, which may be committed. A test can print a secret.

use crate::sys::text::digest;
use crate::sys::{Result, files};
use crate::tasks::returns::Return;
use crate::tasks::store::Store;
use crate::tasks::transitions::Change;
use crate::workspace::paths::LOCAL;

const FOLDER: &str = "output";

/// Moves any output in `change` to a file that git never sees, and leaves the name of that file.
pub fn withhold(store: &Store, change: &mut Change) -> Result<()> {
    let run = match change {
        // jeff's own reasons give the cause on their first line, and output below it.
        Change::Rejected { reason, .. } => {
            if let Some((cause, output)) = reason.split_once('\n') {
                *reason = format!("{cause}\n{}", keep(store, output)?);
            }
            None
        }
        Change::Record(Return::Plan { plan, .. }) => plan.red_run.as_mut(),
        Change::Record(Return::Implement(done)) => Some(&mut done.green_run),
        Change::Record(Return::Refactor(done)) => Some(&mut done.green_run),
        Change::Record(
            Return::Review(_) | Return::Audit(_) | Return::Refute { .. } | Return::Council { .. },
        )
        | Change::Lock
        | Change::Captured
        | Change::Verified { .. }
        | Change::Void
        | Change::RequireAudit
        | Change::Untestable
        | Change::Block(_)
        | Change::Abandon(_)
        | Change::DropDependency(_) => None,
    };
    if let Some(run) = run.filter(|run| run.command.is_some()) {
        run.output = keep(store, &run.output)?;
    }
    Ok(())
}

/// `reason` as it was before its output was withheld, if this checkout has that.
pub fn in_full(store: &Store, reason: &str) -> String {
    let restored = || {
        let (cause, name) = reason.rsplit_once(&pointer(""))?;
        let is_digest = name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let file = store.workspace.local_path(FOLDER).join(name);
        let output =
            (is_digest && !file.is_symlink()).then(|| std::fs::read_to_string(file).ok())??;
        Some(format!("{cause}{output}"))
    };
    restored().unwrap_or_else(|| reason.to_owned())
}

fn keep(store: &Store, output: &str) -> Result<String> {
    let name = &digest(output)[..12];
    files::replace_unsynced(&store.workspace.local(FOLDER)?.join(name), output)?;
    Ok(pointer(name))
}

fn pointer(name: &str) -> String {
    format!("The output is in {LOCAL}/{FOLDER}/{name}")
}
