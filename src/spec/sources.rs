//! Reads a spec from its one file, or from several.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::folders::LeftOut;
use super::joining::{self, SavedFile};
use super::read::{self, MAX_BYTES};
use super::{files, folders};
use crate::sys::files::shown;
use crate::sys::text::digest;
use crate::sys::{Context, Error, Result, git};

const MOST_FILES: usize = 200;

/// The files that go with a spec's first one, which names the spec.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum OtherFiles {
    /// Those that it was last examined with, which may be none.
    #[default]
    AsRecorded,
    /// Whatever its folder holds.
    Folder,
    /// Absolute, with links resolved.
    Named(Vec<PathBuf>),
}

/// Where a spec's text comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sources {
    first: PathBuf,
    others: Vec<PathBuf>,
    is_folder: bool,
}

impl Sources {
    /// `recorded` is the spec as it was last examined, or its grilled file; empty if neither is known.
    pub fn find(first: &Path, others: &OtherFiles, recorded: &str) -> Result<Self> {
        let folder = first.parent().unwrap_or(first);
        let is_folder = match others {
            OtherFiles::AsRecorded => files::is_of_folder(recorded),
            OtherFiles::Folder => true,
            OtherFiles::Named(_) => false,
        };
        let mut others = match others {
            OtherFiles::Named(named) => named.clone(),
            OtherFiles::AsRecorded | OtherFiles::Folder if is_folder => {
                [folders::documents(folder)?, folders::contracts(first)?].concat()
            }
            OtherFiles::AsRecorded | OtherFiles::Folder => recorded_files(first, recorded)?,
        };
        let mut seen = std::collections::HashSet::from([first.to_owned()]);
        others.retain(|path| seen.insert(path.clone()));
        if others.len() >= MOST_FILES {
            let cause = format!("the spec in {} has more than {MOST_FILES} files", shown(folder));
            return Err(Error::new(cause).with_hint("Name the files that belong to it."));
        }
        Ok(Self { first: first.to_owned(), others, is_folder })
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.first].into_iter().chain(&self.others)
    }

    /// What else its folder holds, if it stands for that folder.
    pub fn left_out(&self) -> Vec<(PathBuf, LeftOut)> {
        let folder = self.first.parent().filter(|_| self.is_folder);
        let taken: Vec<_> = self.paths().collect();
        folder.map(|folder| folders::left_out(folder, &taken)).unwrap_or_default()
    }

    /// One file as it is saved, or several as one text.
    pub fn read(&self) -> Result<String> {
        if self.others.is_empty() {
            return read::read_file(&self.first);
        }
        self.join(&self.read_each()?)
    }

    pub(super) fn join(&self, all: &[SavedFile]) -> Result<String> {
        joining::join(all, self.is_folder)
    }

    /// In the order of [`Self::paths`]. A file that is still empty is no fault.
    pub(super) fn read_each(&self) -> Result<Vec<SavedFile>> {
        let folder = self.first.parent().unwrap_or(&self.first);
        let (mut all, mut size) = (Vec::new(), 0);
        for path in self.paths() {
            let (saved, contract) = match path == &self.first || folders::is_document(path) {
                true => (read::read_maybe_empty(path)?, None),
                false => (String::new(), Some(version_of(path)?)),
            };
            size += saved.len() as u64;
            read::within(MAX_BYTES, size, &format!("the spec in {}", shown(folder)))?;
            let way = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.clone());
            all.push(SavedFile { name: way.to_string_lossy().into_owned(), saved, contract });
        }
        Ok(all)
    }
}

/// The same in every clone, whichever line endings git has given the file.
fn version_of(contract: &Path) -> Result<String> {
    let mut bytes = std::fs::read(contract).cannot("read", contract)?;
    bytes.retain(|byte| *byte != b'\r');
    Ok(digest(bytes)[..12].to_owned())
}

/// The file that names the spec in `folder`: the one that has its record, else the first.
pub fn first_in(folder: &Path) -> Result<PathBuf> {
    let all = folders::documents(folder)?;
    let own = || all.iter().filter(|path| path.parent() == Some(folder));
    let stands_for_folder = |path: &&PathBuf| {
        read::read_grilled(&folders::grilled_file(path)).is_ok_and(|it| files::is_of_folder(&it))
    };
    let first = match own().next() {
        Some(first) if folders::has_record(first) => Some(first),
        first => own().find(stands_for_folder).or(first),
    };
    first.cloned().ok_or_else(|| Error::new(format!("{} has no spec, only links", shown(folder))))
}

/// Whether a grilled file is that of several files. Only its first line is read.
pub fn is_of_several_files(grilled: &Path) -> bool {
    let mut first = String::new();
    let read =
        File::open(grilled).and_then(|file| BufReader::new(file.take(4096)).read_line(&mut first));
    read.is_ok() && !files::headings(&first).is_empty()
}

/// `named` made absolute, if they may join the spec whose first file is `first`.
pub fn companions(first: &Path, named: &[PathBuf]) -> Result<Vec<PathBuf>> {
    joinable(first, first)?;
    let all: Vec<_> = named.iter().map(|path| joinable(first, path)).collect::<Result<_>>()?;
    let public = folders::as_public_as(first, all.clone())?;
    match all.iter().find(|path| !public.contains(path)) {
        None => Ok(all),
        Some(private) => Err(Error::new(format!("{} is ignored by git", shown(private)))
            .with_hint("Leave it out, since the grilled file would hold a copy of it.")),
    }
}

fn joinable(first: &Path, path: &Path) -> Result<PathBuf> {
    let found = path.canonicalize().cannot("read", path)?;
    let folder = first.parent().unwrap_or(first);
    let project = git::top_level(folder).unwrap_or(folder);
    let way = pathdiff::diff_paths(&found, folder).unwrap_or_default();
    let is_contract = found != first && folders::is_contract(&way);
    let (why, step) = if !found.is_file() || !(folders::is_document(&found) || is_contract) {
        let step =
            "Only those, and contracts such as openapi.yaml after them, can make up one spec.";
        ("is not a Markdown or text file".to_owned(), step)
    } else if !found.starts_with(project) {
        (format!("is outside {}", shown(project)), "Move it in, so that every clone has it.")
    } else {
        return Ok(found);
    };
    Err(Error::new(format!("{} {why}", shown(path))).with_hint(step))
}

/// A record may come with a clone, so it is not trusted to name just any file. One that is gone
/// counts as an edit of the spec.
fn recorded_files(first: &Path, recorded: &str) -> Result<Vec<PathBuf>> {
    let folder = first.parent().unwrap_or(first);
    let names = files::headings(recorded).into_iter().skip(1);
    let found = names.filter_map(|(_, name)| joinable(first, &folder.join(name)).ok());
    folders::as_public_as(first, found.collect())
}
