//! Writes a new text of a spec to the file or files that it came from.

use std::path::{Path, PathBuf};

use super::joining::{self, SavedFile};
use super::sources::Sources;
use super::{FileKind, Spec, SpecFile};
use crate::sys::{Context, Error, Result, encoding, files};

pub struct Rewriting {
    /// What the spec will read as.
    pub saved: String,
    /// The new text of each file that changes.
    changed: Vec<(PathBuf, String)>,
}

impl Rewriting {
    /// `None` if the spec no longer reads as `old`.
    pub fn of(sources: &Sources, old: &str, new: &str) -> Result<Option<Self>> {
        if sources.read()? != old {
            return Ok(None);
        }
        if Spec::new(old).files().is_empty() {
            let changed = sources.paths().map(|path| (path.clone(), new.to_owned())).collect();
            return Ok(Some(Self { saved: new.to_owned(), changed }));
        }
        Self::of_each(sources, &Spec::new(new)).map(Some)
    }

    /// What is left to write, if some files read as in `new` and all the others as in `old`.
    pub fn rest(sources: &Sources, old: &str, new: &str) -> Result<Option<Self>> {
        let [now, old, new] = [&sources.read()?, old, new].map(Spec::new);
        let (has, had, gets) = (texts(&now), texts(&old), texts(&new));
        let is_either = |(index, text)| [&had, &gets].iter().any(|it| it.get(index) == Some(text));
        let is_midway = has != had && has != gets && has.len() == gets.len();
        let is_midway = is_midway && has.iter().enumerate().all(is_either);
        is_midway.then(|| Self::of_each(sources, &new)).transpose()
    }

    /// Each file is replaced in one step, after being written in `scratch`.
    pub fn write(&self, scratch: &Path) -> Result<()> {
        for (path, text) in &self.changed {
            let bytes = std::fs::read(path).cannot("read", path)?;
            files::replace_like(path, encoding::encode_like(&bytes, text), path, scratch)?;
        }
        Ok(())
    }

    fn of_each(sources: &Sources, new: &Spec) -> Result<Self> {
        let mut all = sources.read_each()?;
        if !all.iter().map(|file| &file.name).eq(new.files().iter().map(|file| &file.name)) {
            return Err(Error::new("the edits reach from one of the spec's files into the next")
                .with_hint("Nothing is written. `jeff apply --offline` only inserts sentences."));
        }
        let mut changed = Vec::new();
        for ((SavedFile { saved, .. }, file), path) in
            all.iter_mut().zip(new.files()).zip(sources.paths())
        {
            let edited = joining::edited_file(saved, new, file);
            if edited != *saved && file.kind == FileKind::Contract {
                return Err(Error::new(format!("an edit reaches into the contract {}", file.name))
                    .with_hint("Nothing is written. Make that change by hand."));
            } else if edited != *saved {
                changed.push((path.clone(), edited.clone()));
                *saved = edited;
            }
        }
        Ok(Self { saved: sources.join(&all)?, changed })
    }
}

fn texts(spec: &Spec) -> Vec<(&str, &str)> {
    let text = |file: &SpecFile| spec.slice(file.lines.clone());
    spec.files().iter().map(|file| (file.name.as_str(), text(file))).collect()
}
