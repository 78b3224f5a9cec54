//! Writes the grilled file, and never over anything that could not be made again.

use std::path::Path;

use super::Place;
use crate::base::text::count;
use crate::base::{Error, Result, files};
use crate::cookoff::record::{Cookoff, Event, Locked};
use crate::cookoff::rules::Board;
use crate::cookoff::rules::grilled::{self, Stamp};
use crate::spec::Spec;

/// The grilled text as it stands now.
pub fn render(place: &Place, cookoff: &Cookoff, board: &Board) -> String {
    let Some(exam) = cookoff.exam() else { return String::new() };
    let way = way_to_spec(place, &place.root.join(&cookoff.grilled_path));
    grilled::render(cookoff, &exam.setup, board, &way)
}

/// Brings the grilled file up to date and returns its text.
///
/// Under the journal's lock, so that of two writers the later one has the later state.
pub fn publish(place: &Place, journal: &mut Locked<'_>, live: bool) -> Result<String> {
    let cookoff = journal.state();
    let path = place.root.join(&cookoff.grilled_path);
    let text = render(place, cookoff, &Board::of(cookoff, live));
    let digest = Spec::new(&text).digest().to_owned();
    let is_current = replaceable(place, cookoff, &path)?.is_some_and(|old| old == text.as_bytes());
    // Recorded first: after a crash between the two, the file must still be known as ours.
    if !cookoff.written.contains(&digest) {
        journal.append(Event::Wrote { digest })?;
    }
    if !is_current {
        files::replace(&path, &text)?;
    }
    Ok(text)
}

/// What `path` holds now, if jeff may replace that.
pub fn replaceable(place: &Place, cookoff: &Cookoff, path: &Path) -> Result<Option<Vec<u8>>> {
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
    let Some(bytes) = files::read_optional(path)? else { return Ok(None) };
    let text = String::from_utf8_lossy(&bytes);
    match Stamp::read(&text) {
        _ if text.is_empty() || cookoff.written.contains(Spec::new(&text).digest()) => {}
        None => return refuse("was not written by jeff", "Move it away"),
        Some(stamp) if !stamp.seals(&text) => {
            return refuse("has been edited", "Move your edits into the spec and delete it");
        }
        Some(stamp) if stamp.spec != way_to_spec(place, path) => {
            return refuse(&format!("belongs to {}", stamp.spec), "Rename one of the two specs");
        }
        Some(stamp) if stamp.decided > 0 => {
            let why =
                format!("holds {} made in another checkout", count(stamp.decided, "decision"));
            return refuse(&why, "Copy what you want to keep into the spec and delete it");
        }
        Some(_) => {}
    }
    Ok(Some(bytes))
}

fn way_to_spec(place: &Place, grilled: &Path) -> String {
    files::relative(&place.spec, grilled.parent().unwrap_or(grilled)).to_string_lossy().into_owned()
}
