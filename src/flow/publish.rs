//! Writes the grilled file, and never over anything that could not be made again.

use std::path::Path;

use super::Place;
use crate::base::{Error, Result, files};
use crate::cookoff::record::{Cookoff, Event, Locked};
use crate::cookoff::rules::Board;
use crate::cookoff::rules::grilled::{self, Stamp};
use crate::spec::Spec;

/// The grilled text as it stands now.
fn render(place: &Place, cookoff: &Cookoff, board: &Board) -> String {
    let Some(exam) = cookoff.exam() else { return String::new() };
    let way = way_to_spec(place, &place.root.join(&cookoff.grilled_path));
    grilled::render(cookoff, &exam.setup, board, &way)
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
pub fn publish(place: &Place, journal: &mut Locked<'_>, live: bool) -> Result<String> {
    let cookoff = journal.state();
    let path = place.root.join(&cookoff.grilled_path);
    let old = find(place, cookoff, &path)?.ours(place, &path)?;
    let text = render(place, cookoff, &Board::of(cookoff, live));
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
pub fn find(place: &Place, cookoff: &Cookoff, path: &Path) -> Result<Found> {
    let refuse = |why: &str, step: &str| {
        let cause = format!("{} {why}, so jeff will not overwrite it", files::shown(path));
        Err(Error::new(cause)
            .next(format!("{step}, or write elsewhere with `jeff cookoff -o PATH`.")))
    };
    if path.canonicalize().is_ok_and(|path| path == place.spec) {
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
            .get(place.key(path))
            .is_some_and(|last| last == Spec::new(&text).digest())
    {
        return Ok(Found::Ours(bytes));
    }
    // If the spec that it names is gone, the pair has been renamed.
    let is_anothers = |stamp: &Stamp| {
        path.with_file_name(&stamp.spec).canonicalize().is_ok_and(|named| named != place.spec)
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
    pub fn ours(self, place: &Place, path: &Path) -> Result<Vec<u8>> {
        match self {
            Self::Ours(bytes) => Ok(bytes),
            Self::Foreign(_) => {
                Err(Error::new(format!("{} has been replaced, perhaps by git", files::shown(path)))
                    .next(format!(
                        "Run `jeff cookoff {}`, which takes over its decisions.",
                        files::as_argument(&place.spec)
                    )))
            }
        }
    }
}

fn way_to_spec(place: &Place, grilled: &Path) -> String {
    let way = pathdiff::diff_paths(&place.spec, grilled.parent().unwrap_or(grilled));
    way.as_ref().unwrap_or(&place.spec).to_string_lossy().into_owned()
}
