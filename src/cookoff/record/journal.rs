//! The journal on disk: one JSON line an event, appended under a lock and synced.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::replay::Entry;
use super::{Cookoff, Event, Replay, VERSION};
use crate::sys::{Context, Error, Result, files};

const JOURNAL: &str = "journal.jsonl";
const RUN_LOCK: &str = "run.lock";
const EXPORT_LOCK: &str = "export.lock";

/// A journal, and the state of as much of it as has been read.
pub struct Journal {
    file: File,
    path: PathBuf,
    bytes_read: u64,
    lines_read: usize,
    replay: Replay,
}

impl Journal {
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(JOURNAL).is_file()
    }

    /// Opens the journal in `folder`, or starts an empty one.
    pub fn open(folder: &Path) -> Result<Self> {
        let (path, is_new) = (folder.join(JOURNAL), !Self::exists_in(folder));
        let file = files::open_for_append(&path)?;
        if is_new {
            File::open(folder).and_then(|folder| files::sync(&folder)).cannot("write", folder)?;
        }
        let mut journal =
            Self { file, path, bytes_read: 0, lines_read: 0, replay: Replay::default() };
        journal.refresh()?;
        Ok(journal)
    }

    pub fn state(&self) -> &Cookoff {
        &self.replay.state
    }

    /// Changes with every event.
    pub fn position(&self) -> u64 {
        self.bytes_read
    }

    /// Takes in what other processes have appended.
    pub fn refresh(&mut self) -> Result<()> {
        let length = self.file.metadata().cannot("read", &self.path)?.len();
        if length > self.bytes_read || self.is_replaced() {
            self.locked(|_| Ok(()))
        } else {
            Ok(())
        }
    }

    pub fn append(&mut self, event: Event) -> Result<()> {
        self.locked(|journal| journal.append(event))
    }

    /// Runs `work` on the latest state, while no other process can append.
    pub fn locked<T>(&mut self, work: impl FnOnce(&mut Locked<'_>) -> Result<T>) -> Result<T> {
        self.file.lock().cannot("lock", &self.path)?;
        while self.is_replaced() {
            self.reopen()?;
        }
        let result = self.catch_up().and_then(|()| work(&mut Locked(self)));
        self.file.unlock().cannot("unlock", &self.path)?;
        result
    }

    /// Whether another file has taken its name, as when some process has shortened it.
    fn is_replaced(&self) -> bool {
        let (named, own) = (std::fs::metadata(&self.path), self.file.metadata());
        named.is_ok_and(|named| own.is_ok_and(|own| own.ino() != named.ino()))
    }

    /// Starts again on the file that has its name now, and locks that.
    fn reopen(&mut self) -> Result<()> {
        self.file = files::open_for_append(&self.path)?;
        (self.bytes_read, self.lines_read, self.replay) = (0, 0, Replay::default());
        self.file.lock().cannot("lock", &self.path)
    }

    fn catch_up(&mut self) -> Result<()> {
        let mut new = Vec::new();
        self.file.seek(SeekFrom::Start(self.bytes_read)).cannot("read", &self.path)?;
        self.file.read_to_end(&mut new).cannot("read", &self.path)?;
        // A last line with no end is a write that was cut short. It never counted.
        for line in new.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
        {
            self.replay.read(line).map_err(|error| self.damaged(&error))?;
            if self.replay.version > VERSION {
                let cause = format!("{} was written by a newer jeff", files::shown(&self.path));
                return Err(Error::new(cause).with_hint("Upgrade jeff."));
            }
            self.count(line);
        }
        Ok(())
    }

    fn count(&mut self, line: &[u8]) {
        self.bytes_read += line.len() as u64;
        self.lines_read += 1;
    }

    fn damaged(&self, error: &serde_json::Error) -> Error {
        let (path, line) = (files::shown(&self.path), self.lines_read + 1);
        Error::new(format!("line {line} of {path} cannot be read: {error}")).with_hint(
            "If a newer jeff wrote it, upgrade. Otherwise delete that line, or move the folder \
             away to start again.",
        )
    }
}

/// A journal that is up to date and that only this process can append to.
pub struct Locked<'a>(&'a mut Journal);

impl Locked<'_> {
    pub fn state(&self) -> &Cookoff {
        self.0.state()
    }

    pub fn append(&mut self, event: Event) -> Result<()> {
        self.append_all(vec![event])
    }

    pub fn append_all(&mut self, events: Vec<Event>) -> Result<()> {
        // The earlier lines stay as they are, and this one says that a newer kind follows.
        if (1..VERSION).contains(&self.0.replay.version) {
            self.write(vec![Event::Created {
                version: VERSION,
                spec: self.state().spec_path.clone(),
            }])?;
        }
        self.write(events)
    }

    pub fn size(&self) -> u64 {
        self.0.bytes_read
    }

    /// Replaces the whole journal in one step. Another process may get in before the next append.
    pub fn start_again(&mut self, events: Vec<Event>) -> Result<()> {
        let (_, lines) = as_lines(events).cannot("write", &self.0.path)?;
        let path = &self.0.path;
        files::replace_like(path, lines, path, path.parent().unwrap_or(path))?;
        self.0.reopen()?;
        self.0.catch_up()
    }

    fn write(&mut self, events: Vec<Event>) -> Result<()> {
        let Journal { file, path, bytes_read, .. } = &mut *self.0;
        let (entries, lines) = as_lines(events).cannot("write", path)?;
        // Cuts off a torn tail, if a crash or a full disk left one.
        file.set_len(*bytes_read)
            .and_then(|()| file.write_all(&lines))
            .and_then(|()| files::sync(file))
            .cannot("write", path)?;
        for (entry, line) in entries.into_iter().zip(lines.split_inclusive(|byte| *byte == b'\n')) {
            self.0.replay.apply(entry);
            self.0.count(line);
        }
        Ok(())
    }
}

fn as_lines(events: Vec<Event>) -> std::io::Result<(Vec<Entry>, Vec<u8>)> {
    let entry = |event| Entry { at: Timestamp::now(), event };
    let (entries, mut lines) = (events.into_iter().map(entry).collect(), Vec::new());
    for entry in &entries {
        serde_json::to_writer::<_, Entry>(&mut lines, entry)?;
        lines.push(b'\n');
    }
    Ok((entries, lines))
}

/// Held by the one process that runs a cookoff. The system frees it however that process ends.
pub struct RunLock {
    _file: File,
}

impl RunLock {
    /// `None` if another process is running the cookoff.
    pub fn take(folder: &Path) -> Result<Option<Self>> {
        Self::take_file(folder.join(RUN_LOCK))
    }

    /// `None` if another process is exporting its tickets.
    pub fn take_for_export(folder: &Path) -> Result<Option<Self>> {
        Self::take_file(folder.join(EXPORT_LOCK))
    }

    fn take_file(path: PathBuf) -> Result<Option<Self>> {
        Ok(files::try_lock(&path)?.map(|file| Self { _file: file }))
    }

    pub fn is_held(folder: &Path) -> bool {
        files::is_locked(&folder.join(RUN_LOCK))
    }
}
