//! File writes that survive a crash, and locks that die with their process.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Context, Error, Result, log};

/// Replaces `path` in one step: a reader sees the old content or the new, never a part.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_beside(path, content.as_ref(), true).cannot("write", path)
}

/// As [`replace`], for a disposable file: it does not wait for the disk.
pub fn replace_unsynced(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_beside(path, content.as_ref(), false).cannot("write", path)
}

/// As [`replace`]. A new file gets the mode of `model`, and it is first written in `scratch`,
/// which the caller has to itself.
pub fn replace_like(
    path: &Path,
    content: impl AsRef<[u8]>,
    model: &Path,
    scratch: &Path,
) -> Result<()> {
    let old = fs::metadata(path).map(|old| old.mode());
    let mode = old.or_else(|_| fs::metadata(model).map(|model| model.mode() & 0o666 | 0o600));
    let write = |folder: &Path| {
        // One name, so that the next write clears away what a kill has left.
        let _ = fs::remove_file(folder.join(".jeff-new"));
        let mut file =
            tempfile::Builder::new().prefix(".jeff-new").rand_bytes(0).tempfile_in(folder)?;
        file.as_file().set_permissions(Permissions::from_mode(*mode.as_ref().unwrap_or(&0o600)))?;
        file.write_all(content.as_ref())?;
        sync(file.as_file())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    match write(scratch) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            write(path.parent().unwrap_or(path))
        }
        written => written,
    }
    .cannot("write", path)
}

fn write_beside(path: &Path, content: &[u8], is_synced: bool) -> io::Result<()> {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let mode = fs::metadata(path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
    file.as_file_mut().write_all(content)?;
    if is_synced {
        sync(file.as_file())?;
    }
    file.persist(path)?;
    Ok(())
}

/// Hands a file's content to the disk, as git and SQLite do by default. On macOS the standard
/// library's own call also empties the drive's cache, which takes far longer.
pub fn sync(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

/// What is in a folder that need not exist or be readable.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The content of a file that need not exist.
pub fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).cannot("read", path),
    }
}

/// JSON that can be made again, so that a file which does not parse counts as absent.
pub fn read_cached<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |bytes: Vec<u8>| log::if_unreadable(path.display(), serde_json::from_slice(&bytes));
    Ok(read_optional(path)?.and_then(parse))
}

/// The text of a file that need not exist, as UTF-8 or as its byte-order mark says.
pub fn read_optional_text(path: &Path) -> Result<Option<String>> {
    Ok(read_optional(path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// Opens or creates a file to append to or lock. A link is refused: a clone could plant one.
pub fn open_for_append(path: &Path) -> Result<File> {
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits().cast_signed();
    let mut options = OpenOptions::new();
    options.read(true).append(true).create(true).custom_flags(no_follow);
    options.open(path).cannot("open", path)
}

/// A lock that is held until the file is dropped; `None` if another process holds it.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = open_for_append(path)?;
    // `is_locked` holds it for an instant each time it looks.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryLockError::Error(error)) => return Err(error).cannot("lock", path),
        }
    }
    Ok(None)
}

pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Creates `root/relative`, refusing a link on the way that would carry writes elsewhere.
pub fn create_folder(root: &Path, relative: impl AsRef<Path>) -> Result<PathBuf> {
    let mut folder = root.to_path_buf();
    for part in relative.as_ref() {
        folder.push(part);
        if folder.is_symlink() {
            let cause = format!("{} is a symbolic link", folder.display());
            return Err(Error::new(cause).with_hint("Replace it with a real folder."));
        }
    }
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    Ok(folder)
}

/// Creates a folder, and those above it, for the user alone.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).cannot("create", folder)
}

/// Removes a folder with all in it, or whatever else has its name. It need not exist.
pub fn remove_folder(folder: &Path) -> Result<()> {
    match folder.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs::remove_file(folder),
        Ok(_) => fs::remove_dir_all(folder).or_else(|_| {
            allow_removal(folder);
            fs::remove_dir_all(folder)
        }),
    }
    .cannot("remove", folder)
}

/// Go, for one, leaves folders that are read-only.
fn allow_removal(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    below.for_each(|entry| allow_removal(&entry.path()));
}

/// Fails if the disk of `folder` is all but full, so that this is not taken for another's fault.
pub fn require_space(folder: &Path) -> Result<()> {
    const LEAST: u64 = 4 << 20;
    match rustix::fs::statvfs(folder) {
        Ok(disk) if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST => {
            Err(io::Error::from(io::ErrorKind::StorageFull)).cannot("work in", folder)
        }
        _ => Ok(()),
    }
}

/// Makes a folder ignore itself.
pub fn ignore_in_git(folder: &Path) -> Result<()> {
    let ignore = folder.join(".gitignore");
    if ignore.exists() { Ok(()) } else { replace(&ignore, "*\n") }
}

/// An absolute path with its folder resolved; the file itself need not exist.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).cannot("find", path)?;
    match (absolute.parent(), absolute.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.canonicalize().cannot("find", path)?.join(name)),
        _ => absolute.canonicalize().cannot("find", path),
    }
}

/// `a/b/../c` as `a/c`, which is how git names a file.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        if part != std::path::Component::ParentDir || !tidied.pop() {
            tidied.push(part);
        }
    }
    tidied
}

/// A path as the user would type it: from the working folder when it lies beneath.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).ok().filter(|short| *short != Path::new(""));
    short.unwrap_or(path).display().to_string()
}

/// [`shown`], quoted for a command that the user may paste.
pub fn as_argument(path: &Path) -> String {
    let shown = shown(path);
    let guard = if shown.starts_with('-') { "./" } else { "" };
    shell_words::quote(&format!("{guard}{shown}")).into_owned()
}
