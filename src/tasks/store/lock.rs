//! The write lock.
//!
//! Among our own writers it is an OS lock, which dies with its process. jeff 3.6.2 only knows the
//! folder `.record-lock`, so that is taken too. It doubles as the place for unfinished files, which
//! therefore never outlive a crash.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::sys::{Context, Result};
use crate::tasks::{Refusal, Refused};

/// The sticky bit marks the folder as ours, in the same step that creates it.
const OURS: u32 = 0o1000;
/// No writer of jeff 3.6.2 holds its lock this long.
const STALE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(30);
/// A file system commits the syncs that wait at the same time together.
const SYNCS_AT_ONCE: usize = 16;

pub struct Lock {
    folder: PathBuf,
    _held: File,
    /// The permissions that nothing written under it gets.
    pub withheld: u32,
}

/// A file that is about to be written.
struct Draft<'a> {
    path: PathBuf,
    content: &'a str,
    mode: u32,
}

pub struct NewFolder {
    pub path: PathBuf,
    /// The name and the content of each.
    pub files: Vec<(&'static str, String)>,
}

impl Lock {
    pub fn take(state: &Path) -> Result<Self> {
        let held =
            File::open(state).and_then(|held| held.lock().map(|()| held)).cannot("lock", state)?;
        let (folder, started) = (state.join(".record-lock"), Instant::now());
        loop {
            match DirBuilder::new().mode(OURS | 0o755).create(&folder) {
                Ok(()) => return Ok(Self { folder, _held: held, withheld: 0 }),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(error).cannot("create", &folder);
                }
                Err(_) if started.elapsed() > PATIENCE => {
                    let why = format!(
                        "{} stays taken; remove it if no other cook is running",
                        folder.display()
                    );
                    return Err(Refusal::new(Refused::Lock, why).into());
                }
                Err(_) if is_abandoned(&folder) && fs::remove_dir_all(&folder).is_ok() => {}
                Err(_) => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    /// Puts `content` at `path` in one step.
    pub fn write(&self, path: &Path, content: &str) -> Result<()> {
        let draft = self.draft("file", path, content);
        draft.write().and_then(|()| fs::rename(&draft.path, path)).cannot("write", path)
    }

    /// As [`Self::write`] for each, with one wait for the disk.
    pub fn write_all(&self, files: &[(PathBuf, String)]) -> Result<()> {
        let each = files.iter().enumerate();
        let drafts: Vec<_> = each
            .map(|(number, (path, text))| self.draft(&format!("file-{number}"), path, text))
            .collect();
        write_all_synced(&drafts).cannot("write", &self.folder)?;
        let mut moves = drafts.iter().zip(files);
        moves.try_for_each(|(draft, (path, _))| fs::rename(&draft.path, path).cannot("write", path))
    }

    /// Puts each new folder at its path in one step, in order, once all are on the disk.
    pub fn write_folders(&self, folders: &[NewFolder]) -> Result<()> {
        let draft = |number: usize| self.folder.join(format!("folder-{number}"));
        let mut drafts = Vec::new();
        for (number, NewFolder { path, files }) in folders.iter().enumerate() {
            let mut folder = DirBuilder::new();
            folder.recursive(true).mode(0o777 & !self.withheld);
            folder.create(draft(number)).cannot("create", path)?;
            drafts.extend(files.iter().map(|(name, text)| {
                self.draft(&format!("folder-{number}/{name}"), &path.join(name), text)
            }));
        }
        write_all_synced(&drafts).cannot("write", &self.folder)?;
        folders.iter().enumerate().try_for_each(|(number, NewFolder { path, .. })| {
            fs::rename(draft(number), path).cannot("create", path)
        })
    }

    /// It keeps the mode of the file at `path`, which it will replace.
    fn draft<'a>(&self, name: &str, path: &Path, content: &'a str) -> Draft<'a> {
        let mode = path.metadata().map_or(0o666, |old| old.mode() & 0o666 | 0o600);
        Draft { path: self.folder.join(name), content, mode: mode & !self.withheld }
    }
}

impl Draft<'_> {
    fn write(&self) -> std::io::Result<()> {
        let mut options = File::options();
        let mut file =
            options.write(true).create(true).truncate(true).mode(self.mode).open(&self.path)?;
        file.write_all(self.content.as_bytes())?;
        if self.content.is_empty() { Ok(()) } else { crate::sys::files::sync(&file) }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// Only called under the OS lock, so a folder of ours has no living owner.
fn is_abandoned(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|found| {
        found.mode() & OURS != 0
            || found
                .modified()
                .is_ok_and(|made| made.elapsed().unwrap_or_else(|ahead| ahead.duration()) > STALE)
    })
}

fn write_all_synced(files: &[Draft<'_>]) -> std::io::Result<()> {
    let write = |share: &[Draft<'_>]| share.iter().try_for_each(Draft::write);
    if files.len() < SYNCS_AT_ONCE {
        return write(files);
    }
    std::thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(SYNCS_AT_ONCE));
        let writers: Vec<_> = shares.map(|share| scope.spawn(move || write(share))).collect();
        writers.into_iter().try_for_each(|writer| {
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
