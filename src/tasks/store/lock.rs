//! The write lock.
//!
//! Among our own writers it is an OS lock, which dies with its process. jeff 3.6.2 only knows the
//! folder `.record-lock`, so that is taken too. It doubles as the place for unfinished files, which
//! therefore never outlive a crash.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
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
                Ok(()) => return Ok(Self { folder, _held: held }),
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
        let draft = self.folder.join("file");
        write_synced(&draft, content).and_then(|()| fs::rename(&draft, path)).cannot("write", path)
    }

    /// As [`Self::write`] for each, with one wait for the disk.
    pub fn write_all(&self, files: &[(PathBuf, String)]) -> Result<()> {
        let draft = |number: usize| self.folder.join(format!("file-{number}"));
        let drafts: Vec<_> = (0..).map(draft).zip(files.iter().map(|(_, text)| &**text)).collect();
        write_all_synced(&drafts).cannot("write", &self.folder)?;
        let mut moves = drafts.iter().zip(files);
        moves.try_for_each(|((draft, _), (path, _))| fs::rename(draft, path).cannot("write", path))
    }

    /// Puts each new folder at its path in one step, in order, once all are on the disk.
    pub fn write_folders(&self, folders: &[NewFolder]) -> Result<()> {
        let draft = |number: usize| self.folder.join(format!("folder-{number}"));
        let mut drafts = Vec::new();
        for (number, NewFolder { path, files }) in folders.iter().enumerate() {
            fs::create_dir_all(draft(number)).cannot("create", path)?;
            drafts.extend(files.iter().map(|(name, text)| (draft(number).join(name), &**text)));
        }
        write_all_synced(&drafts).cannot("write", &self.folder)?;
        folders.iter().enumerate().try_for_each(|(number, NewFolder { path, .. })| {
            fs::rename(draft(number), path).cannot("create", path)
        })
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

fn write_synced(path: &Path, content: &str) -> std::io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(content.as_bytes())?;
    if content.is_empty() { Ok(()) } else { crate::sys::files::sync(&file) }
}

fn write_all_synced(files: &[(PathBuf, &str)]) -> std::io::Result<()> {
    let write = |share: &[(PathBuf, &str)]| {
        share.iter().try_for_each(|(path, content)| write_synced(path, content))
    };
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
