//! Copies of what set-up has installed, taken before anything else has run beside it.
//!
//! A checkout gets a copy and never a link, so nothing that is written in one reaches another.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::sys::text::digest;

const MOST_KEPT: usize = 4;
/// What no lockfile pins can change meanwhile, and so can the interpreter.
const LONGEST_KEPT: Duration = Duration::from_secs(24 * 60 * 60);
const RECORD: &str = "record.json";
const FILES: &str = "files";
/// No script or setting that names its own folder is longer.
const LONGEST_SCRIPT: u64 = 256 * 1024;

/// The folder of one repository's snapshots.
#[derive(Debug, Clone)]
pub struct Snapshots(pub PathBuf);

#[derive(Serialize, Deserialize)]
struct SnapshotRecord {
    /// The checkout in which set-up ran.
    origin: PathBuf,
    outputs: Vec<PathBuf>,
    /// The text files that name `origin`, as a Python environment's scripts do.
    rooted: Vec<PathBuf>,
    seal: String,
}

impl Snapshots {
    pub fn keep(&self, key: &str, checkout: &Path, outputs: &[PathBuf]) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        self.forget_old()?;
        let draft = tempfile::tempdir_in(&self.0)?;
        let files = draft.path().join(FILES);
        fs::create_dir(&files)?;
        let (origin, mut rooted) = (checkout.as_os_str().as_bytes(), Vec::new());
        for path in copy_all(checkout, &files, outputs, [checkout, checkout])? {
            if files.join(&path).metadata()?.len() <= LONGEST_SCRIPT {
                let bytes = fs::read(files.join(&path))?;
                if memmem::find(&bytes, origin).is_some() && memchr::memchr(0, &bytes).is_none() {
                    rooted.push(path);
                }
            }
        }
        let (origin, outputs) = (checkout.to_owned(), outputs.to_vec());
        let record = SnapshotRecord { origin, outputs, rooted, seal: seal(&files)? };
        fs::write(draft.path().join(RECORD), serde_json::to_vec(&record)?)?;
        remove(&self.0.join(key))?;
        fs::rename(draft.path(), self.0.join(key))
    }

    /// Returns what it has put into `checkout`. After an error, nothing of it is left there.
    pub fn restore(&self, key: &str, checkout: &Path) -> io::Result<Vec<PathBuf>> {
        let folder = self.0.join(key);
        let record: SnapshotRecord = serde_json::from_slice(&fs::read(folder.join(RECORD))?)?;
        if is_old(&folder.join(RECORD)) {
            return Err(io::Error::other("it is too old"));
        }
        File::open(&folder)?.set_modified(SystemTime::now())?;
        if let Err(error) = record.copy(&folder.join(FILES), checkout) {
            record.outputs.iter().try_for_each(|output| remove_inside(checkout, output))?;
            return Err(error);
        }
        Ok(record.outputs)
    }

    fn forget_old(&self) -> io::Result<()> {
        let mut all: Vec<_> = fs::read_dir(&self.0)?.flatten().map(|entry| entry.path()).collect();
        // One with no record is still being written.
        all.retain(|folder| folder.join(RECORD).exists() || is_old(folder));
        all.sort_by_key(|folder| folder.metadata().and_then(|about| about.modified()).ok());
        all.iter().rev().skip(MOST_KEPT - 1).try_for_each(|folder| remove(folder))
    }
}

impl SnapshotRecord {
    fn copy(&self, files: &Path, checkout: &Path) -> io::Result<()> {
        self.outputs.iter().try_for_each(|output| remove_inside(checkout, output))?;
        copy_all(files, checkout, &self.outputs, [&self.origin, checkout])?;
        if seal(files)? != self.seal {
            return Err(io::Error::other("it has been changed"));
        }
        let [old, new] = [&*self.origin, checkout].map(|path| path.as_os_str().as_bytes());
        for path in self.rooted.iter().map(|path| checkout.join(path)) {
            let (bytes, mut changed, mut from) = (fs::read(&path)?, Vec::new(), 0);
            for at in memmem::find_iter(&bytes, old) {
                changed.extend([&bytes[from..at], new].concat());
                from = at + old.len();
            }
            changed.extend(&bytes[from..]);
            fs::write(path, changed)?;
        }
        Ok(())
    }
}

/// Removes `path` from `checkout`. Fails if a link on the way would lead elsewhere.
pub fn remove_inside(checkout: &Path, path: &Path) -> io::Result<()> {
    let mut above = path.ancestors().skip(1).filter(|above| *above != Path::new(""));
    if above.any(|above| checkout.join(above).is_symlink()) {
        return Err(io::Error::other(format!("{} lies behind a link", path.display())));
    }
    // A closing slash would make a link stand for its target.
    remove(&checkout.join(path).components().collect::<PathBuf>())
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn is_old(path: &Path) -> bool {
    let age = path.metadata().and_then(|about| about.modified()).map(|time| time.elapsed());
    age.is_ok_and(|age| age.is_ok_and(|age| age > LONGEST_KEPT))
}

/// Returns the plain files. A link into the first of `moved` comes to point into the second.
fn copy_all(
    from: &Path,
    to: &Path,
    outputs: &[PathBuf],
    moved: [&Path; 2],
) -> io::Result<Vec<PathBuf>> {
    for above in outputs.iter().filter_map(|output| output.parent()) {
        fs::create_dir_all(to.join(above))?;
    }
    let (mut waiting, mut copied) = (outputs.to_vec(), Vec::new());
    while let Some(path) = waiting.pop() {
        let (source, copy) = (from.join(&path), to.join(&path));
        let about = source.symlink_metadata()?;
        if about.is_dir() {
            fs::create_dir(&copy)?;
            for entry in fs::read_dir(&source)? {
                waiting.push(path.join(entry?.file_name()));
            }
        } else if about.is_symlink() {
            let target = source.read_link()?;
            let inside = target.strip_prefix(moved[0]).map(|rest| moved[1].join(rest));
            symlink(inside.as_ref().unwrap_or(&target), &copy)?;
        } else if about.is_file() {
            fs::copy(&source, &copy)?;
            // Python's compiled files are good only for a source of the same time.
            if path.extension() == Some(OsStr::new("py")) {
                File::open(&copy)?.set_modified(about.modified()?)?;
            }
            copied.push(path);
        }
    }
    Ok(copied)
}

/// Changes with any write below `folder`, since no program can set a file's time of change.
fn seal(folder: &Path) -> io::Result<String> {
    let (mut waiting, mut marks) = (vec![folder.to_owned()], Vec::new());
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let about = entry.metadata()?;
            marks.push([about.ino().cast_signed(), about.ctime(), about.ctime_nsec()]);
            waiting.extend(about.is_dir().then(|| entry.path()));
        }
    }
    marks.sort_unstable();
    Ok(digest(marks.iter().flatten().flat_map(|mark| mark.to_le_bytes()).collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_names_its_own_checkout_and_a_changed_snapshot_is_not_used() {
        let top = tempfile::tempdir().unwrap();
        let [first, second, kept] = ["a", "longer", "kept"].map(|name| top.path().join(name));
        fs::create_dir_all(first.join("env")).unwrap();
        fs::write(first.join("env/own.pth"), format!("{}/src", first.display())).unwrap();
        symlink(first.join("src"), first.join("env/link")).unwrap();
        let snapshots = Snapshots(kept.clone());
        snapshots.keep("key", &first, &["env".into()]).unwrap();

        snapshots.restore("key", &second).unwrap();
        assert_eq!(
            PathBuf::from(fs::read_to_string(second.join("env/own.pth")).unwrap()),
            second.join("src")
        );
        assert_eq!(second.join("env/link").read_link().unwrap(), second.join("src"));

        fs::write(kept.join("key/files/env/more"), "").unwrap();
        assert!(snapshots.restore("key", &second).is_err() && !second.join("env").exists());
    }
}
