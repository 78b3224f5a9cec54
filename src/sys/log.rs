//! The log of one run: where `tracing` events go, and what is noted of each child.
//!
//! The file is made for the first event above `DEBUG`, so a quick query leaves none.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

use super::log_file::LogFile;
use super::secrets::Secrets;
use super::{env, text};

const LONGEST_LINE: usize = 64 << 10;
const MOST_HELD: usize = 200;

static IS_VERBOSE: AtomicBool = AtomicBool::new(false);
static IS_UNDER_SCREEN: AtomicBool = AtomicBool::new(false);
static LOG: LazyLock<Mutex<Log>> = LazyLock::new(|| {
    let file = LogFile::new(folder());
    Mutex::new(Log { secrets: Secrets::of_environment(), held: Vec::new(), file })
});

struct Log {
    secrets: Secrets,
    /// `DEBUG` lines that wait for something worth a file.
    held: Vec<String>,
    file: LogFile,
}

/// Takes one event at a time from `tracing`.
struct Sink {
    may_wait: bool,
}

/// One child's number in the log.
#[derive(Debug, Clone, Copy)]
pub struct ChildLog {
    number: u32,
    is_routine: bool,
}

/// Until this is called nothing is logged. It touches no file, and may be called again.
pub fn start(verbose: bool) {
    IS_VERBOSE.fetch_or(verbose, Ordering::Relaxed);
    let subscriber = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_target(false);
    let subscriber = subscriber.with_writer(Sink { may_wait: false }).finish();
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Keeps `--verbose` from writing over the screen.
pub fn set_under_screen(is_shown: bool) {
    IS_UNDER_SCREEN.store(is_shown && io::stderr().is_terminal(), Ordering::Relaxed);
}

/// Masks `value` from now on.
pub fn keep_secret(value: &str) {
    lock().secrets.add(value);
}

/// `text` with its keys masked, as they are in the log.
pub fn masked(text: &str) -> String {
    lock().secrets.mask(text)
}

pub fn folder() -> PathBuf {
    env::state_folder().join("logs")
}

/// This run's log, if it has written one.
pub fn path() -> Option<PathBuf> {
    lock().file.path().map(PathBuf::from)
}

/// The sentence that ends an error, if this run has written a log.
pub fn whereabouts() -> Option<String> {
    path().map(|path| format!("The log is {}", path.display()))
}

/// For a caller that goes on without what it could not parse.
pub fn if_unreadable<T>(what: impl Display, parsed: Result<T, impl Display>) -> Option<T> {
    parsed.inspect_err(|error| tracing::warn!("{what} could not be read: {error}")).ok()
}

impl ChildLog {
    /// Notes a command that is about to start. Its environment stays out of the log.
    pub fn starting(command: &Command) -> Self {
        static LAST: AtomicU32 = AtomicU32::new(0);
        for (name, value) in command.get_envs() {
            lock().secrets.learn(name, value.unwrap_or_default());
        }
        let number = LAST.fetch_add(1, Ordering::Relaxed) + 1;
        // Hooks and queries run git all day, and their logs would push out those that matter.
        let child = Self { number, is_routine: command.get_program() == "git" };
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
        let folder = command.get_current_dir().unwrap_or(".".as_ref());
        child.note(format_args!("runs in {}: {}", folder.display(), words.join(" ")));
        child
    }

    /// Runs a child that shares the user's terminal.
    pub fn status(command: &mut Command) -> io::Result<ExitStatus> {
        let child = Self::starting(command);
        let status = command.status();
        child.ended(status.as_ref());
        status
    }

    pub fn complained(self, stderr: &str) {
        if !stderr.is_empty() {
            self.note(format_args!("wrote to stderr: {stderr}"));
        }
    }

    pub fn printed(self, line: &str) {
        self.note(format_args!("> {line}"));
    }

    pub fn ended(self, status: Result<&ExitStatus, &io::Error>) {
        match status {
            Ok(status) => self.note(format_args!("ended with {status}")),
            Err(error) => self.note(format_args!("failed: {error}")),
        }
    }

    fn note(self, what: impl Display) {
        if self.is_routine {
            tracing::debug!("{self} {what}");
        } else {
            tracing::info!("{self} {what}");
        }
    }
}

impl Display for ChildLog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "child {}", self.number)
    }
}

impl Log {
    fn add(&mut self, event: String, may_wait: bool) {
        if IS_VERBOSE.load(Ordering::Relaxed) && !IS_UNDER_SCREEN.load(Ordering::Relaxed) {
            let _ = io::stderr().write_all(self.line(&event).as_bytes());
        }
        self.held.push(event);
        if may_wait && self.file.path().is_none() && self.held.len() < MOST_HELD {
            return;
        }
        for event in std::mem::take(&mut self.held) {
            // No run fails for want of a log.
            let _ = self.file.append(&self.line(&event));
        }
    }

    /// Masked before it is cut, since half a key would not be recognised.
    fn line(&self, event: &str) -> String {
        let masked = self.secrets.mask(event.trim_end());
        let kept = &masked[..masked.floor_char_boundary(LONGEST_LINE)];
        let ellipsis = if kept.len() < masked.len() { "…" } else { "" };
        format!("{}{ellipsis}\n", text::printable(kept).replace('\n', "\\n"))
    }
}

impl MakeWriter<'_> for Sink {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self { may_wait: self.may_wait }
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self { may_wait: *event.level() == Level::DEBUG }
    }
}

impl Write for Sink {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        lock().add(String::from_utf8_lossy(event).into_owned(), self.may_wait);
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn lock() -> MutexGuard<'static, Log> {
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}
