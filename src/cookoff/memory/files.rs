//! Reads the repository's other grilled files, and the notes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::notes::{self, NotePart};
use super::project_rules;
use crate::cookoff::grilled::{self, StandingRuling};
use crate::cookoff::{Id, Precedent, Recalled};
use crate::spec::folders::Layout;
use crate::spec::{self, Spec};
use crate::sys::git::{self, AsyncGit};
use crate::sys::text::one_line;
use crate::workspace::paths::{LOCAL, MEMORY, PLANS};

/// The rulings in the grilled file at `path`, and the precedents that were cited there.
pub fn rulings(root: &Path, path: &Path) -> (Vec<Precedent>, BTreeMap<Id, Vec<Recalled>>) {
    let text = read(&root.join(path));
    let file = name(path);
    let precedent = |StandingRuling { id, question, decision, by, at }| Precedent {
        file: file.clone(),
        id: Some(id),
        question: one_line(&question),
        words: one_line(&decision),
        by: one_line(&by),
        at,
        ..Precedent::default()
    };
    (
        grilled::standing_rulings(&text).into_iter().map(precedent).collect(),
        grilled::citations(&text),
    )
}

/// Adds to `unread` each file that it has to leave out, with the reason.
pub fn notes(root: &Path, unread: &mut Vec<String>) -> Vec<Precedent> {
    let paths = listed(root, Path::new(MEMORY), ".md");
    let of_file = |path: &PathBuf| notes_in(path, &read_note(root, path, unread));
    paths.iter().flat_map(of_file).collect()
}

/// The project's rules, as the tool that laid out the folder of `spec` keeps them.
pub fn project_rules(root: &Path, spec: &Path, unread: &mut Vec<String>) -> Vec<Precedent> {
    let folder = root.join(spec).with_file_name("");
    let paths = Layout::of(&folder).map(|layout| layout.rules(&folder)).unwrap_or_default();
    let paths = paths.iter().filter(|path| path.symlink_metadata().is_ok());
    let of_file =
        |path: &Path| notes_in(path, &project_rules::as_note(path, &read_note(root, path, unread)));
    paths.filter_map(|path| path.strip_prefix(root).ok()).flat_map(of_file).collect()
}

/// A link could lead to anything.
fn read_note(root: &Path, path: &Path, unread: &mut Vec<String>) -> String {
    let is_link = |way: &Path| !way.as_os_str().is_empty() && root.join(way).is_symlink();
    let text = match path.ancestors().find(|way| is_link(way)) {
        Some(link) if link == path => Err("jeff follows no link".to_owned()),
        Some(link) => Err(format!("{} is a link", name(link))),
        None => spec::read_maybe_empty(&root.join(path)).map_err(|error| error.cause),
    };
    text.map_err(|why| unread.push(format!("{}, since {why}", name(path)))).unwrap_or_default()
}

fn notes_in(path: &Path, text: &str) -> Vec<Precedent> {
    let precedent = |NotePart { heading, words }| Precedent {
        file: name(path),
        question: heading,
        words,
        ..Precedent::default()
    };
    notes::parts(&Spec::new(text)).into_iter().map(precedent).collect()
}

/// From the root. With no git to say what belongs, only those in the root and beside the spec.
pub async fn grilled_files(root: &Path, spec: &Path) -> Vec<PathBuf> {
    let mut paths = if git::top_level(root).is_some() {
        let paths = AsyncGit(root).visible_files(&["*.grilled.md"]).await;
        paths
            .inspect_err(|why| tracing::warn!("no ruling is remembered: {why}"))
            .unwrap_or_default()
    } else {
        let folders = [Path::new(""), spec.parent().unwrap_or(spec)];
        folders.iter().flat_map(|folder| listed(root, folder, ".grilled.md")).collect()
    };
    // A host's plans are not committed, so their rulings must reach no spec that is.
    let plans = Path::new(LOCAL).join(PLANS);
    if spec.starts_with(&plans) {
        paths.extend(listed(root, &plans, ".grilled.md"));
    }
    // During a merge git lists a file once for each side.
    paths.sort();
    paths.dedup();
    paths
}

/// Those of `names` that git does not ignore, or all of them outside a repository.
pub async fn shareable(root: &Path, names: Vec<String>) -> Vec<String> {
    if names.is_empty() || git::top_level(root).is_none() {
        return names;
    }
    let exact: Vec<_> = names.iter().map(|name| format!(":(literal){name}")).collect();
    let exact: Vec<_> = exact.iter().map(String::as_str).collect();
    let visible = AsyncGit(root).visible_files(&exact).await.unwrap_or_default();
    visible.iter().map(|path| name(path)).collect()
}

fn listed(root: &Path, folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name());
    let names = names.filter(|name| name.as_encoded_bytes().ends_with(ending.as_bytes()));
    let mut paths: Vec<_> = names.map(|name| folder.join(name)).collect();
    paths.sort();
    paths
}

/// Empty unless it is a plain file that can be read. A link could lead to anything.
fn read(path: &Path) -> String {
    if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
        return String::new();
    }
    spec::read_grilled(path)
        .inspect_err(|why| tracing::warn!("not remembered: {why}"))
        .unwrap_or_default()
}

fn name(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}
