//! Writes the grilled file, and never over anything that could not be made again.

use std::path::Path;

use super::SpecPaths;
use crate::cookoff::record::{Cookoff, Event, Locked};
use crate::cookoff::rules::Assessment;
use crate::cookoff::rules::grilled::{self, Stamp};
use crate::spec::Spec;
use crate::sys::{Error, Result, files};

/// The grilled text as it stands now.
fn render(paths: &SpecPaths, cookoff: &Cookoff, assessment: &Assessment) -> String {
    let Some(exam) = cookoff.exam() else { return String::new() };
    let way = way_to_spec(paths, &paths.root().join(&cookoff.grilled_path));
    grilled::render(cookoff, &exam.setup, assessment, &way)
}

/// What is at the grilled file's path.
pub enum Found {
    /// Nothing, or what jeff last left there.
    Ours(Vec<u8>),
    /// A grilled file of this spec that git or a person has put there.
    Foreign(String),
}

/// Brings the grilled file up to date and returns its text.
///
/// Under the journal's lock, so that of two writers the later one has the later state.
pub fn publish(paths: &SpecPaths, journal: &mut Locked<'_>, live: bool) -> Result<String> {
    let cookoff = journal.state();
    let path = paths.root().join(&cookoff.grilled_path);
    let old = find(paths, cookoff, &path)?.ours(paths, &path)?;
    let text = render(paths, cookoff, &Assessment::of(cookoff, live));
    let digest = Spec::new(&text).digest().to_owned();
    if old != text.as_bytes() {
        files::replace(&path, &text)?;
    }
    // After a crash just here the file counts as foreign, and importing it changes nothing.
    if cookoff.written.get(&cookoff.grilled_path) != Some(&digest) {
        journal.append(Event::Wrote { digest })?;
    }
    Ok(text)
}

/// Fails if `path` holds anything that jeff could not make again.
pub fn find(paths: &SpecPaths, cookoff: &Cookoff, path: &Path) -> Result<Found> {
    let refuse = |why: &str, step: &str| {
        let cause = format!("{} {why}, so jeff will not overwrite it", files::shown(path));
        Err(Error::new(cause)
            .with_hint(format!("{step}, or write elsewhere with `jeff cookoff -o PATH`.")))
    };
    if path.canonicalize().is_ok_and(|path| path == paths.spec) {
        return refuse("is the spec itself", "Leave out -o");
    }
    if path.exists() && !path.is_file() {
        return refuse("is not a regular file", "Move it away");
    }
    let bytes = files::read_optional(path)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if text.is_empty()
        || cookoff
            .written
            .get(paths.key(path))
            .is_some_and(|last| last == Spec::new(&text).digest())
    {
        return Ok(Found::Ours(bytes));
    }
    // If the spec that it names is gone, the pair has been renamed.
    let is_anothers = |stamp: &Stamp| {
        path.with_file_name(&stamp.spec).canonicalize().is_ok_and(|named| named != paths.spec)
    };
    match Stamp::read(&text) {
        None => refuse("was not written by jeff", "Move it away"),
        Some(stamp) if !stamp.seals(&text) => {
            refuse("has been edited", "Move your edits into the spec and delete it")
        }
        Some(stamp) if is_anothers(&stamp) => {
            refuse(&format!("belongs to {}", stamp.spec), "Rename one of the two specs")
        }
        Some(_) => Ok(Found::Foreign(text.into_owned())),
    }
}

impl Found {
    pub fn ours(self, paths: &SpecPaths, path: &Path) -> Result<Vec<u8>> {
        match self {
            Self::Ours(bytes) => Ok(bytes),
            Self::Foreign(_) => {
                Err(Error::new(format!("{} has been replaced, perhaps by git", files::shown(path)))
                    .with_hint(format!(
                        "Run `jeff cookoff {}`, which takes over its decisions.",
                        files::as_argument(&paths.spec)
                    )))
            }
        }
    }
}

fn way_to_spec(paths: &SpecPaths, grilled: &Path) -> String {
    let way = pathdiff::diff_paths(&paths.spec, grilled.parent().unwrap_or(grilled));
    way.as_ref().unwrap_or(&paths.spec).to_string_lossy().into_owned()
}
