//! A command that outlives the shell that started it, for hosts that time their shell calls out.
//!
//! Its folder holds what it has printed and how it ended. Its `progress` file is locked for as long
//! as it lives, so no process id is kept: one means nothing outside the sandbox that gave it.

use std::ffi::OsString;
use std::fs;
use std::panic::{UnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Signal, getpid, kill_process, setsid};

use crate::sys::{Context, Error, Result, files};
use crate::workspace::Workspace;

const RUNS: &str = "detached";
const RESULT: &str = "result";
const PROGRESS: &str = "progress";
/// How many bytes of the progress have been shown.
const SHOWN: &str = "shown";
/// There once the run has left the shell's session.
const LEFT: &str = "left";
const EXIT: &str = "exit";
const STOP: &str = "stop";
pub const POLL: Duration = Duration::from_millis(10);

pub struct DetachedRun {
    pub number: u32,
    folder: PathBuf,
}

pub enum RunState {
    Running,
    /// Asked to stop, and not yet ended.
    Stopping,
    Ended {
        code: u8,
        result: String,
    },
    /// Stopped before it had anything to report.
    Stopped,
    Killed,
}

impl DetachedRun {
    /// Starts this program again with `verb`, the run's folder and `words`.
    pub fn start(verb: &str, words: &[OsString]) -> Result<Self> {
        let runs = Workspace::here()?.local(RUNS)?;
        let run = loop {
            let run = Self::numbered(&runs, numbers(&runs).max().unwrap_or(0) + 1);
            match fs::create_dir(&run.folder) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                made => break made.cannot("create", &run.folder).map(|()| run)?,
            }
        };
        let progress = files::open_for_append(&run.folder.join(PROGRESS))?;
        progress.lock().cannot("lock", &run.folder)?;
        let program = std::env::current_exe().cannot("find", Path::new("jeff"))?;
        // A host may wait for whoever holds its pipe.
        let reads_stdin = words.iter().any(|word| word == "-");
        let mut child = Command::new(&program)
            .arg(verb)
            .arg(&run.folder)
            .arg("--")
            .args(words)
            .stdin(if reads_stdin { Stdio::inherit() } else { Stdio::null() })
            .stdout(files::open_for_append(&run.folder.join(RESULT))?)
            .stderr(progress)
            .spawn()
            .cannot("start", &program)?;
        // A host may end the shell's process group, or hang up, the moment that jeff returns.
        while !run.has(LEFT) && matches!(child.try_wait(), Ok(None)) {
            std::thread::sleep(POLL / 10);
        }
        Ok(run)
    }

    /// The run with this number; else the latest that still runs; else the latest.
    pub fn find(number: Option<u32>) -> Result<Self> {
        let runs = Workspace::here()?.local_path(RUNS);
        let run = Self::all(&runs)
            .filter(|run| number.is_none_or(|number| number == run.number))
            .max_by_key(|run| (run.goes_on(), run.number));
        run.ok_or_else(|| {
            let named = number.map(|number| format!(" {number}")).unwrap_or_default();
            Error::new(format!("this project has no detached run{named}"))
                .with_hint("Start one, as in `jeff detach cookoff SPEC`.")
        })
    }

    /// The numbers of the other runs that go on.
    pub fn others(&self) -> Vec<u32> {
        let runs = self.folder.parent().unwrap_or(&self.folder);
        let others = Self::all(runs).filter(|run| run.number != self.number && run.goes_on());
        let mut others: Vec<_> = others.map(|run| run.number).collect();
        others.sort();
        others
    }

    /// A run holds its lock for a moment after it has ended.
    fn goes_on(&self) -> bool {
        self.is_alive() && !self.has(EXIT)
    }

    fn all(runs: &Path) -> impl Iterator<Item = Self> {
        numbers(runs).map(|number| Self::numbered(runs, number))
    }

    fn numbered(runs: &Path, number: u32) -> Self {
        Self { number, folder: runs.join(number.to_string()) }
    }

    fn has(&self, file: &str) -> bool {
        self.folder.join(file).exists()
    }

    fn is_alive(&self) -> bool {
        files::is_locked(&self.folder.join(PROGRESS))
    }

    pub fn state(&self) -> Result<RunState> {
        // Tried first: the exit is written before the lock is let go.
        let is_alive = self.is_alive();
        Ok(match files::read_cached(&self.folder.join(EXIT))? {
            Some(code) => {
                let result = files::read_optional(&self.folder.join(RESULT))?.unwrap_or_default();
                RunState::Ended { code, result: String::from_utf8_lossy(&result).into_owned() }
            }
            None => match (is_alive, self.has(STOP)) {
                (true, false) => RunState::Running,
                (true, true) => RunState::Stopping,
                (false, true) => RunState::Stopped,
                (false, false) => RunState::Killed,
            },
        })
    }

    /// The whole lines of progress that no one has been shown.
    pub fn take_progress(&self) -> Result<String> {
        let all = files::read_optional(&self.folder.join(PROGRESS))?.unwrap_or_default();
        let start = files::read_cached(&self.folder.join(SHOWN))?.unwrap_or(0);
        let end = all.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let Some(new @ [_, ..]) = all.get(start..end) else { return Ok(String::new()) };
        // A sandbox that may not write here just hears these lines again.
        let _ = files::replace_unsynced(&self.folder.join(SHOWN), end.to_string());
        Ok(String::from_utf8_lossy(new).into_owned())
    }

    pub fn ask_to_stop(&self) -> Result<()> {
        files::replace_unsynced(&self.folder.join(STOP), "")
    }
}

/// The other side of [`DetachedRun::start`]: does `work`, and leaves its exit code.
pub fn live_as(folder: &Path, work: impl FnOnce() -> u8 + UnwindSafe) -> Result<()> {
    setsid().map_err(std::io::Error::from).cannot("leave", Path::new("the shell's session"))?;
    files::replace_unsynced(&folder.join(LEFT), "")?;
    let stop = folder.join(STOP);
    std::thread::spawn(move || {
        while !stop.exists() {
            std::thread::sleep(10 * POLL);
        }
        kill_process(getpid(), Signal::TERM)
    });
    // With no exit code, a crash would be taken for a kill.
    files::replace(&folder.join(EXIT), catch_unwind(work).unwrap_or(1).to_string())
}

fn numbers(runs: &Path) -> impl Iterator<Item = u32> {
    runs.read_dir()
        .into_iter()
        .flatten()
        .filter_map(|run| run.ok()?.file_name().to_str()?.parse().ok())
}
