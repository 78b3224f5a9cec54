//! What a command prints: all of it in a file outside the project, and in short for a message.

use std::collections::VecDeque;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use tempfile::NamedTempFile;

use super::text::{clip, pattern, printable};
use super::{env, files};

const LAST_LINES: usize = 30;
const EARLIER_LINES: usize = 40;
/// A line that names a fault is shown with those below it, which say where and what.
const LINES_OF_A_FAULT: usize = 6;
const WIDTH: usize = 400;
/// A command that prints without end must not fill the disk.
const MOST_BYTES: usize = 64 << 20;
const KEPT_FOR: Duration = Duration::from_hours(14 * 24);

/// It only chooses what to show. The exit code alone says whether a command has failed.
static FAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\W*((?i:error|fatal)\b|not ok|FAIL|E  |\d+\) )|(Error|Exception)\b.*:|: error|ERR[!_]|npm error|panic|FAILED|[✖✗×●]",
    )
});

pub struct Transcript {
    /// Without one, only the whole log is lost.
    file: Option<BufWriter<NamedTempFile>>,
    bytes: usize,
    earlier: Vec<String>,
    /// How many more lines belong to the fault that was last seen.
    following: usize,
    last: VecDeque<String>,
    is_abridged: bool,
}

impl Transcript {
    pub fn begin() -> Self {
        let folder = env::state_folder().join("output");
        let _ = files::create_private_folder(&folder);
        for old in folder.read_dir().into_iter().flatten().flatten() {
            let age = old.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
            if age.is_ok_and(|age| age.is_ok_and(|age| age > KEPT_FOR)) {
                let _ = std::fs::remove_file(old.path());
            }
        }
        let file = tempfile::Builder::new().prefix("run-").suffix(".log").tempfile_in(folder);
        let (earlier, last) = Default::default();
        Self {
            file: file.ok().map(BufWriter::new),
            bytes: 0,
            earlier,
            following: 0,
            last,
            is_abridged: false,
        }
    }

    pub fn push(&mut self, line: &str) {
        let line = printable(line);
        self.bytes += line.len() + 1;
        if let Some(file) = self.file.as_mut().filter(|_| self.bytes < MOST_BYTES) {
            let _ = writeln!(file, "{line}");
        }
        self.is_abridged |= line.len() > WIDTH || self.last.len() == LAST_LINES;
        self.last.push_back(clip(&line, WIDTH).into_owned());
        if self.last.len() > LAST_LINES
            && let Some(line) = self.last.pop_front()
            && self.earlier.len() < EARLIER_LINES
        {
            if FAULT.is_match(&line) {
                self.following = LINES_OF_A_FAULT;
            }
            self.earlier.extend((self.following > 0).then_some(line));
            self.following = self.following.saturating_sub(1);
        }
    }

    /// The first faults and the end. If that is not all of it, the file is kept.
    pub fn finish(self) -> (String, Option<PathBuf>) {
        let mut lines = self.earlier;
        lines.extend((!lines.is_empty()).then(|| "…".to_owned()));
        lines.extend(self.last);
        let file = self.file.filter(|_| self.is_abridged);
        let kept = file.and_then(|file| file.into_inner().ok()?.keep().ok());
        (lines.join("\n").trim().to_owned(), kept.map(|(_, path)| path))
    }
}
