//! Where jeff's own checkouts are, so that git never has to look for their repository.
//!
//! A test can remove or rewrite a checkout's `.git`, and git would then work on whatever it found.

use std::path::{Path, PathBuf};

use crate::sys::env;

/// The checkout, in a place.
pub const TREE: &str = "tree";
/// Beside it, a link to git's files for it.
pub const LINK: &str = "git";

/// Holds a folder for each project, and in that a place for each checkout.
pub fn all_places() -> PathBuf {
    let folder = env::state_folder().join("builds");
    let resolved = |above: &Path| {
        let below = folder.strip_prefix(above).ok()?;
        Some(above.canonicalize().ok()?.iter().chain(below).collect())
    };
    folder.ancestors().find_map(resolved).unwrap_or(folder)
}

/// The variables that name the repository, if `folder` lies in one of jeff's checkouts.
pub(super) fn naming(folder: &Path) -> Option<[(&'static str, PathBuf); 2]> {
    let all = all_places();
    let place = all.join(folder.strip_prefix(&all).ok()?.iter().take(2).collect::<PathBuf>());
    let link = place.join(LINK);
    Some([("GIT_DIR", link.read_link().unwrap_or(link)), ("GIT_WORK_TREE", place.join(TREE))])
}
