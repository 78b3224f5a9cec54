//! `cook scan`: the scan of a build, on the user's own checkout.

use crate::build::scan::{self, Hit};
use crate::sys::git::Git;
use crate::sys::{Result, files};
use crate::tasks::Recommendation;
use crate::tasks::store::Store;
use crate::tasks::transitions::{Change, CheckoutState};

/// An untracked file larger than this is data, not source.
const LARGEST_SCANNED: u64 = 8 << 20;

/// Scans what has been added since `base`, and has the task audited if anything is found.
///
/// With no base that is all since the task was planned or this branch left the trunk, or else what
/// is not committed. Returns the base too.
pub fn scan(store: &Store, base: Option<&str>, task: Option<&str>) -> Result<(String, Vec<Hit>)> {
    let git = Git(store.root());
    let named = task.map(|id| store.read(&store.find(id)?)).transpose()?;
    let base = match base {
        Some(base) => git.require_commit(base)?,
        None => usual_base(git, named.and_then(|task| task.base))?,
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
        store.lock()?.change(id, raise, &CheckoutState::none())?;
    }
    Ok((base, hits))
}

fn usual_base(git: Git<'_>, planned: Option<String>) -> Result<String> {
    if let Some(planned) = planned
        && let Some(commit) = git.commit(&planned)?
    {
        return Ok(commit);
    }
    for trunk in ["main", "master", "trunk", "develop"] {
        if let Some(fork) = git.ask(["merge-base", "HEAD", trunk])? {
            return Ok(fork);
        }
    }
    match git.commit("HEAD")? {
        Some(head) => Ok(head),
        None => git.run(["hash-object", "-t", "tree", "/dev/null"]),
    }
}
