//! Writes the grilled file, and never over anything that could not be made again.

use std::path::Path;

use rustix::fs::Access;

use super::paths::{SpecPaths, spec_of};
use super::sync::{self, Changes, Effort};
use crate::cookoff::grilled::{self, GrilledFile, Stamp};
use crate::cookoff::record::{Cookoff, Event, Locked, VERSION};
use crate::cookoff::rules::Assessment;
use crate::sys::text::digest;
use crate::sys::{Context, Error, Result, files};
use crate::workspace::settings;

/// A journal is started again once it is this much larger than four grilled files.
const JOURNAL_SLACK: usize = 128 << 10;

/// Brings the grilled file up to date and returns its text.
///
/// Under the journal's lock, so that of two writers the later one has the later state.
pub fn publish(paths: &SpecPaths, journal: &mut Locked<'_>, live: bool) -> Result<String> {
    let path = paths.root().join(&journal.state().grilled_path);
    let old = replaceable(paths, journal.state(), &path)?;
    if !old.is_empty() && !sync::is_ours(journal.state(), paths.key(&path), &old) {
        // The run takes it in when it ends.
        if live {
            return Ok(old);
        }
        let mut changes = Changes::to(journal.state());
        changes.sync(paths, &path, Effort::KeepExam)?;
        changes.events.into_iter().try_for_each(|event| journal.append(event))?;
    }

    let cookoff = journal.state();
    let mut assessment = Assessment::of(cookoff, live);
    assessment.report.threshold = settings::gate_threshold(&paths.workspace, cookoff.threshold)?;
    let last = cookoff.written.get(&cookoff.grilled_path).and_then(|known| known.digest.as_ref());
    let is_untouched = last == Some(&digest(&old)) && !grilled::may_have_remarks(&old);
    let file = if is_untouched { None } else { GrilledFile::read(&old, &cookoff.spec) };
    let remarks = file.map(|file| grilled::remarks(&file, cookoff)).unwrap_or_default();
    let text = grilled::render(cookoff, &assessment, &paths.way_from(&path), remarks);
    if old != text {
        files::replace_like(&path, &text, &paths.spec, &paths.folder())?;
    }
    // After a crash just here the journal yields to the file, which says the same.
    let is_waiting = cookoff.applying.is_some() || !cookoff.waiting_follow_ups().is_empty();
    let is_at_rest = !live && assessment.finished && !is_waiting;
    if is_at_rest && journal.size() > (4 * text.len() + JOURNAL_SLACK) as u64 {
        shorten(journal, &text)?;
    } else if old != text || !is_untouched || cookoff.unwritten_since.is_some() {
        journal.append(sync::wrote(&text))?;
    }
    Ok(text)
}

fn shorten(journal: &mut Locked<'_>, text: &str) -> Result<()> {
    let cookoff = journal.state();
    let Some(restored) = sync::in_brief(cookoff, text) else {
        return journal.append(sync::wrote(text));
    };
    journal.start_again(vec![
        Event::Created { version: VERSION, spec: cookoff.spec_path.clone() },
        Event::Configured { grilled: cookoff.grilled_path.clone(), threshold: cookoff.threshold },
        Event::Restored(Box::new(restored)),
        sync::wrote(text),
    ])
}

/// What is at `path` now. Fails if jeff may not or cannot write there.
pub fn replaceable(paths: &SpecPaths, cookoff: &Cookoff, path: &Path) -> Result<String> {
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
    let folder = path.parent().unwrap_or(path);
    rustix::fs::access(folder, Access::WRITE_OK).map_err(Into::into).cannot("write to", folder)?;
    let Ok(text) = sync::read(path) else {
        return refuse("was not written by jeff", "Move it away");
    };
    if text.is_empty() || sync::is_ours(cookoff, paths.key(path), &text) {
        return Ok(text);
    }
    // If the spec that it names is gone, the pair has been renamed.
    let is_anothers =
        |stamp: &Stamp| spec_of(path, stamp).canonicalize().is_ok_and(|named| named != paths.spec);
    match Stamp::read(&text) {
        None => refuse("was not written by jeff", "Move it away"),
        Some(stamp) if is_anothers(&stamp) => {
            refuse(&format!("belongs to {}", stamp.spec), "Rename one of the two specs")
        }
        Some(_) => Ok(text),
    }
}
