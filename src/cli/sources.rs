//! Turns a SPEC that is a document, an issue or `--plan` into the path of its saved spec.

use std::path::{Path, PathBuf};

use super::output;
use crate::app::import::{Imported, Source};
use crate::sys::{Result, files};

/// For an exam: the source is read again.
pub fn imported(argument: &Path) -> Result<PathBuf> {
    let Some(source) = Source::named(argument)? else { return Ok(argument.to_owned()) };
    let (name, spec) = (source.name(), files::shown(&source.spec));
    let (imported, notices) = source.import()?;
    match imported {
        Imported::Unchanged => output::note(&format!("No change in {name}. Its spec is {spec}.")),
        Imported::Created => output::note(&format!("Saved {name} as {spec}.")),
        Imported::Replaced => output::note(&format!("Took the changes to {name} into {spec}.")),
        Imported::Merged => output::note(&format!(
            "Took the changes to {name} into {spec}, and kept the edits that were made there."
        )),
    }
    notices.iter().for_each(|notice| output::note(notice));
    Ok(source.spec)
}

/// For every other command: the spec as it was last imported. Nothing is written or fetched.
pub fn saved(argument: &Path) -> Result<PathBuf> {
    let Some(source) = Source::named(argument)? else { return Ok(argument.to_owned()) };
    source.require_imported()?;
    // Cards can be settled whether or not the source can still be read.
    if !source.is_remote() && source.has_changed().unwrap_or(false) {
        output::note(&format!(
            "This goes by an earlier version of {}. `jeff cookoff {}` examines what has changed.",
            source.name(),
            source.argument()
        ));
    }
    Ok(source.spec)
}
