//! A log on disk: private, and bounded in size, as is its folder.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

const FILE_BYTES: u64 = 8 << 20;
const FOLDER_BYTES: u64 = 64 << 20;
const MOST_FILES: usize = 100;

pub struct LogFile {
    folder: PathBuf,
    open: Option<(PathBuf, File)>,
    size: u64,
}

impl LogFile {
    /// Nothing is made until the first line.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, open: None, size: 0 }
    }

    pub fn path(&self) -> Option<&Path> {
        self.open.as_ref().map(|(path, _)| path.as_path())
    }

    pub fn append(&mut self, line: &str) -> io::Result<()> {
        let (_, file) = match &mut self.open {
            Some(open) if self.size + line.len() as u64 <= FILE_BYTES => open,
            _ => self.begin()?,
        };
        file.write_all(line.as_bytes())?;
        self.size += line.len() as u64;
        Ok(())
    }

    /// A full file is set aside and its name used again, since a fault is at a log's end.
    fn begin(&mut self) -> io::Result<&mut (PathBuf, File)> {
        let path = match self.open.take() {
            Some((full, _)) => {
                // Another run may have removed it.
                let _ = fs::rename(&full, full.with_extension("earlier.log"));
                full
            }
            None => {
                let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
                self.folder.join(format!("{now}-{}.log", std::process::id()))
            }
        };
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        make_room(&self.folder)?;
        let mut file = OpenOptions::new().append(true).create_new(true).mode(0o600).open(&path)?;
        let heading = format!("jeff {} on {}\n", env!("CARGO_PKG_VERSION"), std::env::consts::OS);
        file.write_all(heading.as_bytes())?;
        self.size = heading.len() as u64;
        Ok(self.open.insert((path, file)))
    }
}

/// Removes the oldest logs until a full one more would fit.
fn make_room(folder: &Path) -> io::Result<()> {
    let described = |entry: fs::DirEntry| {
        let (path, facts) = (entry.path(), entry.metadata().ok()?);
        (path.extension()? == "log").then_some((facts.modified().ok()?, facts.len(), path))
    };
    let mut logs: Vec<_> = folder.read_dir()?.flatten().filter_map(described).collect();
    logs.sort();
    let mut total = FILE_BYTES;
    for (newer, (_, size, path)) in logs.iter().rev().enumerate() {
        total += size;
        if total > FOLDER_BYTES || newer + 1 >= MOST_FILES {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(folder: &Path) -> Vec<u64> {
        folder.read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect()
    }

    #[test]
    fn a_long_run_keeps_its_end_within_both_caps() {
        let folder = tempfile::tempdir().unwrap();
        for old in 0..9 {
            let file = File::create(folder.path().join(format!("{old}.log"))).unwrap();
            file.set_len(FILE_BYTES).unwrap();
        }
        let mut log = LogFile::new(folder.path().into());
        for _ in 0..20 {
            log.append(&"x".repeat(1 << 20)).unwrap();
        }
        log.append("the end").unwrap();
        assert!(fs::read_to_string(log.path().unwrap()).unwrap().ends_with("the end"));
        let sizes = sizes(folder.path());
        assert!(sizes.iter().max() <= Some(&FILE_BYTES));
        assert!(sizes.len() > 2 && sizes.iter().sum::<u64>() <= FOLDER_BYTES);
    }

    #[test]
    fn small_logs_are_limited_in_number_and_other_files_are_left() {
        let folder = tempfile::tempdir().unwrap();
        for name in (0..150).map(|old| format!("{old}.log")).chain(["notes.txt".into()]) {
            File::create(folder.path().join(name)).unwrap();
        }
        LogFile::new(folder.path().into()).append("new").unwrap();
        assert_eq!(sizes(folder.path()).len(), MOST_FILES + 1);
        assert!(folder.path().join("notes.txt").exists());
    }
}
