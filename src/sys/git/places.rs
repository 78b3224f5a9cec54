//! Where jeff's own checkouts are, so that git never has to look for their repository.
//!
//! A test can remove or rewrite a checkout's `.git`, and git would then work on whatever it found.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::sys::env;

/// The checkout, in a place.
pub const TREE: &str = "tree";
/// Beside it, a link to git's files for it.
pub const LINK: &str = "git";
/// The variables by which git is given one more setting.
pub const PINNING: [&str; 3] = ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_0", "GIT_CONFIG_VALUE_0"];

/// Holds a folder for each project, and in that a place for each checkout.
pub fn all_places() -> PathBuf {
    let folder = env::state_folder().join("builds");
    let resolved = |above: &Path| {
        let below = folder.strip_prefix(above).ok()?;
        Some(above.canonicalize().ok()?.iter().chain(below).collect())
    };
    folder.ancestors().find_map(resolved).unwrap_or(folder)
}

/// The file of the settings that lie over the user's, if `folder` lies in one of jeff's checkouts.
/// All of a project's share it, since one agent's process may work in them all.
pub fn settings_for(folder: &Path) -> Option<PathBuf> {
    let project = folder.strip_prefix(all_places()).ok()?.iter().next()?;
    Some(env::state_folder().join("git-settings").join(project))
}

/// The same for a checkout that jeff has not made itself, or a submodule.
pub fn settings_among(git_files: &Path) -> PathBuf {
    git_files.join("jeff-settings")
}

/// The words that aim git at `git_files`, for a checkout that it is run at the top of.
pub(super) fn aiming_at(git_files: &Path) -> [String; 4] {
    let named = format!("--git-dir={}", git_files.display());
    [named, "--work-tree=.".into(), "-c".into(), including(&settings_among(git_files))]
}

/// The variables for a program that works in one of jeff's checkouts, outside the sandbox. They
/// keep it, and any git that it starts, from running a builder's files.
pub fn guarding(folder: &Path) -> Vec<(&'static str, OsString)> {
    let Some(settings) = settings_for(folder) else { return Vec::new() };
    let values = ["1".into(), "include.path".into(), settings.into()];
    PINNING.into_iter().zip(values).chain([("PATH", absolute_search_path())]).collect()
}

/// The PATH, in which an entry such as `./bin` cannot come to mean a builder's folder.
pub(super) fn absolute_search_path() -> OsString {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&search_path).flat_map(std::path::absolute);
    std::env::join_paths(folders).unwrap_or_default()
}

/// The variables that name the repository, if `folder` lies in one of jeff's checkouts.
pub fn naming(folder: &Path) -> Option<[(&'static str, PathBuf); 2]> {
    let all = all_places();
    let place = all.join(folder.strip_prefix(&all).ok()?.iter().take(2).collect::<PathBuf>());
    let link = place.join(LINK);
    Some([("GIT_DIR", link.read_link().unwrap_or(link)), ("GIT_WORK_TREE", place.join(TREE))])
}

pub(super) fn including(settings: &Path) -> String {
    format!("include.path={}", settings.display())
}
