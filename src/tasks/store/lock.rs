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

pub struct Lock {
    folder: PathBuf,
    _held: File,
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

    /// Puts a new folder with these files at `path` in one step.
    pub fn write_folder(&self, path: &Path, files: &[(&str, &str)]) -> Result<()> {
        let draft = self.folder.join("folder");
        let write = || {
            fs::create_dir_all(&draft)?;
            files
                .iter()
                .try_for_each(|(name, content)| write_synced(&draft.join(name), content))?;
            fs::rename(&draft, path)
        };
        write().cannot("create", path)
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
