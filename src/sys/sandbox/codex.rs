//! Says in Codex's terms what a command may read and write.
//!
//! On Linux, Codex can show a writable folder inside one that it hides, but not a read-only one. To
//! show that, all that lies beside the way to it must be hidden by name. And once something that was
//! hidden by name is gone, no command starts. So as little as possible is named.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::folders;
use crate::sys::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    None,
    Read,
    Write,
}

type Rule = (PathBuf, Access);

/// The `filesystem` table of a permission profile. In `rules`, a later one lies over an earlier one.
pub fn filesystem(rules: Vec<Rule>, tree: &Path) -> Map<String, Value> {
    let mut real = Vec::<Rule>::new();
    for (path, access) in rules {
        // Other tasks' checkouts lie beside this one, and come and go.
        if path == tree && access == Access::Read {
            real.extend(entries(tree).map(|entry| (entry, Access::Read)));
        } else {
            real.push((path.canonicalize().unwrap_or(path), access));
        }
    }
    let lies_hidden = |path: &Path| {
        let around = real.iter().filter(|(above, _)| above != path && path.starts_with(above));
        let nearest = around.max_by_key(|(above, _)| above.components().count());
        nearest.is_some_and(|(_, access)| *access == Access::None)
    };
    let shown = real.iter().filter(|(path, access)| *access == Access::Read && lies_hidden(path));
    let shown: Vec<_> = shown.map(|(path, _)| path.as_path()).collect();
    let named: Vec<_> = real.iter().filter(|(_, access)| *access != Access::None).collect();
    let named: Vec<_> = named.iter().map(|(path, _)| path.as_path()).collect();

    let spelled_out = real.iter().flat_map(|(path, access)| match access {
        Access::None => hide_around(path, &shown, &named),
        Access::Read | Access::Write => vec![(path.clone(), *access)],
    });
    table(":root", spelled_out)
}

/// The same table for commands that see only the system's own files and `readable`, without `hidden`.
/// Nothing else has to be named, so it does not matter what comes and goes elsewhere.
pub fn only(readable: Vec<PathBuf>, hidden: &[PathBuf]) -> Map<String, Value> {
    let readable = folders::outermost(readable);
    // Codex lists each of these in the prompt.
    let hidden = hidden.iter().flat_map(|path| path.canonicalize());
    let hidden = hidden.filter(|path| readable.iter().any(|above| path.starts_with(above)));
    let hidden: Vec<_> = hidden.flat_map(|path| hide_around(&path, &[], &[])).collect();
    table(":minimal", readable.into_iter().map(|path| (path, Access::Read)).chain(hidden))
}

/// `base` is Codex's name for what can be read where no rule holds.
fn table(base: &str, rules: impl Iterator<Item = Rule>) -> Map<String, Value> {
    let mut table = Map::new();
    table.extend([(base.to_owned(), "read".into()), ("glob_scan_max_depth".into(), 1.into())]);
    for (path, access) in rules {
        let word = match access {
            Access::None => "none",
            Access::Read => "read",
            Access::Write => "write",
        };
        table.insert(path.to_string_lossy().into_owned(), word.into());
    }
    table
}

/// Hides `path`, but for the way to what is `shown`, and for what is `named` by a rule of its own.
fn hide_around(path: &Path, shown: &[&Path], named: &[&Path]) -> Vec<Rule> {
    if named.contains(&path) || path.extension().is_some_and(|end| end == "lock") && path.is_dir() {
        return Vec::new();
    }
    if !shown.iter().any(|inner| inner.starts_with(path)) {
        return vec![(if path.is_file() { as_pattern(path) } else { path.into() }, Access::None)];
    }
    let inside = entries(path).flat_map(|entry| hide_around(&entry, shown, named));
    [(path.to_owned(), Access::Read)].into_iter().chain(inside).collect()
}

/// A pattern for just that file. Codex looks for it before each command, so the file may go.
fn as_pattern(file: &Path) -> PathBuf {
    let mut text = file.to_string_lossy().into_owned();
    let is_plain = !text.contains(['*', '?', '[', ']', '{', '}', '\\']);
    match text.pop() {
        Some(last) if is_plain && last.is_ascii() && !"!^".contains(last) => {
            format!("{text}[{last}]").into()
        }
        _ => file.to_owned(),
    }
}

/// A rule for a link would hold for its target.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::entries(folder).filter(|path| !path.is_symlink())
}
