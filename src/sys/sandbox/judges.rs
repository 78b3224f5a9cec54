//! What a judge cannot write to. That is all of its checkout, but for the litter of tools that only check.
//!
//! ESLint, Vite, pytest and their like write beside a project's manifest, and fail if they cannot.

use std::path::{Path, PathBuf};

use crate::sys::files::entries;

const MANIFESTS: [&str; 4] = ["package.json", "pyproject.toml", "setup.py", "requirements.txt"];
/// How many folders down one of those is looked for.
const DEEPEST: usize = 3;
/// Test runners and compilers empty these and write them anew.
const OUTPUTS: &str = "node_modules coverage .nyc_output dist .next .turbo .cache test-results \
    .pytest_cache .ruff_cache .mypy_cache .hypothesis htmlcov";
/// Each costs a mount for every command.
const MOST_GUARDED: usize = 400;

/// Whether a tool leaves a file of this name as it checks.
pub fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["lintcache", ".tsbuildinfo", ".coverage"].iter().any(|end| name.ends_with(end))
        || name.contains(".timestamp-")
}

/// The files and folders that a judge may only read.
pub fn guarded(tree: &Path) -> Vec<PathBuf> {
    if !holds_package(tree, DEEPEST) {
        return vec![tree.to_owned()];
    }
    let mut by_depth = (0..=DEEPEST).rev().map(|depth| guarded_in(tree, depth));
    by_depth.find(|all| all.len() <= MOST_GUARDED).unwrap_or_else(|| vec![tree.to_owned()])
}

fn guarded_in(path: &Path, depth: usize) -> Vec<PathBuf> {
    if !holds_package(path, depth) {
        return vec![path.to_owned()];
    }
    // A link cannot be guarded. An edit that gets through still voids its judge.
    let is_output = |path: &Path| OUTPUTS.split(' ').any(|name| path.ends_with(name));
    let is_open = |path: &PathBuf| path.is_symlink() || is_litter(path) || is_output(path);
    let inside = entries(path).filter(|path| !is_open(path));
    match depth.checked_sub(1) {
        Some(depth) => inside.flat_map(|path| guarded_in(&path, depth)).collect(),
        None => inside.collect(),
    }
}

fn holds_package(folder: &Path, depth: usize) -> bool {
    let inner = || {
        let listed = folder.read_dir().into_iter().flatten().flatten();
        let folders = listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| entry.path()).filter(|path| !path.ends_with("node_modules"))
    };
    MANIFESTS.iter().any(|name| folder.join(name).is_file())
        || depth > 0 && inner().any(|path| holds_package(&path, depth - 1))
}
