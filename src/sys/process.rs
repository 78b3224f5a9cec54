//! The supervisor of every child process but those that take over the user's terminal.
//!
//! Every child gets its own process group, takes its input through a pipe, and is stopped with
//! its whole group when its handle is dropped or when jeff dies.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use tokio::process::Command;

use crate::sys::log::ChildLog;
use crate::sys::{self, Error, clock};

/// The longest line, and the most text, taken from a child.
pub const MAX_OUTPUT: usize = 16 << 20;
const STDERR_KEPT: usize = 4096;
/// Time to clean up between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// Time for the last output to arrive after an exit; a grandchild may hold the pipe for ever.
const DRAIN: Duration = Duration::from_millis(500);

/// Leads each group and waits on a pipe from jeff, so that even SIGKILL leaves no child behind.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0";

thread_local! {
    /// The children of this thread's event loop that are being stopped.
    static STOPPING: TaskTracker = TaskTracker::new();
}

#[derive(Debug, thiserror::Error)]
pub enum ChildFault {
    #[error("could not be started: {0}")]
    Start(io::Error),
    #[error("was silent for {} s", .0.as_secs())]
    Silent(Duration),
    #[error("wrote more than the limit of 16 MB at once")]
    TooMuchOutput,
    #[error("could not be read: {0}")]
    Read(io::Error),
}

/// How a child ended.
#[derive(Debug)]
pub struct ChildExit {
    pub status: ExitStatus,
    /// The end of what it wrote to stderr.
    pub stderr: String,
}

pub struct Child {
    pub log: ChildLog,
    group: Option<Group>,
    stdout: FramedRead<ChildStdout, AnyDelimiterCodec>,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    idle: Duration,
    /// When reading ends, once the child has exited.
    drained: Option<Instant>,
}

/// Feeds a child's stdin without ever blocking. Dropping it closes the pipe.
pub type Input = mpsc::UnboundedSender<String>;

struct Group {
    watchdog: tokio::process::Child,
    worker: tokio::process::Child,
}

impl Child {
    /// Starts a child that reads `input` and then the end of its stdin.
    pub fn run(command: Command, input: String, idle: Duration) -> Result<Self, ChildFault> {
        let (child, stdin) = Self::converse(command, idle)?;
        let _ = stdin.send(input);
        Ok(child)
    }

    /// Starts a child whose stdin stays open.
    pub fn converse(mut command: Command, idle: Duration) -> Result<(Self, Input), ChildFault> {
        let log = ChildLog::starting(command.as_std());
        let not_started = |error| {
            log.ended(Err(&error));
            ChildFault::Start(error)
        };
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(not_started)?;
        let mut worker = command
            .process_group(watchdog.id().map_or(0, u32::cast_signed))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(not_started)?;
        let pipes = (worker.stdin.take(), worker.stdout.take(), worker.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three were piped above")
        };

        let (input, queued) = mpsc::unbounded_channel();
        tokio::spawn(feed(stdin, queued));
        let kept = Arc::default();
        let lines = AnyDelimiterCodec::new_with_max_length(vec![b'\n'], vec![], MAX_OUTPUT);
        let child = Self {
            log,
            group: Some(Group { watchdog, worker }),
            stdout: FramedRead::new(stdout, lines),
            stderr_reader: tokio::spawn(keep_tail(stderr, Arc::clone(&kept))),
            stderr: kept,
            idle,
            drained: None,
        };
        Ok((child, input))
    }

    /// The next line of stdout, or `None` once the child has no more to say.
    pub async fn line(&mut self) -> Result<Option<String>, ChildFault> {
        let Some(group) = &mut self.group else { return Ok(None) };
        let exited = async {
            let _ = group.worker.wait().await;
            sleep_until(*self.drained.get_or_insert_with(|| Instant::now() + DRAIN)).await;
        };
        let next = tokio::select! {
            biased;
            next = clock::within(self.idle, self.stdout.next()) => next,
            () = exited => return Ok(None),
        };
        match next.ok_or(ChildFault::Silent(self.idle))? {
            None => Ok(None),
            Some(Ok(line)) => Ok(Some(String::from_utf8_lossy(&line).into_owned())),
            Some(Err(AnyDelimiterCodecError::Io(error))) => Err(ChildFault::Read(error)),
            Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                Err(ChildFault::TooMuchOutput)
            }
        }
    }

    /// Waits for the end of a child whose output has been read.
    pub async fn exit(mut self) -> Result<ChildExit, ChildFault> {
        let Some(group) = &mut self.group else { unreachable!("only `drop` takes the group") };
        let waited = clock::within(self.idle, group.worker.wait()).await;
        let status = waited.ok_or(ChildFault::Silent(self.idle))?.map_err(ChildFault::Read)?;
        let _ = timeout(DRAIN, &mut self.stderr_reader).await;
        Ok(ChildExit { status, stderr: self.last_words() })
    }

    fn last_words(&self) -> String {
        let stderr = self.stderr.lock().map(|kept| kept.clone()).unwrap_or_default();
        String::from_utf8_lossy(&stderr).trim().to_owned()
    }

    /// All of stdout, each line also shown to `on_line`, and the exit.
    pub async fn output(
        mut self,
        mut on_line: impl FnMut(&str),
    ) -> Result<(String, ChildExit), ChildFault> {
        let mut text = String::new();
        while let Some(mut line) = self.line().await? {
            line.push('\n');
            if text.len() + line.len() > MAX_OUTPUT {
                return Err(ChildFault::TooMuchOutput);
            }
            on_line(&line);
            text.push_str(&line);
        }
        Ok((text, self.exit().await?))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let Some(mut group) = self.group.take() else { return };
        let log = self.log;
        log.complained(&self.last_words());
        group.signal(Signal::TERM);
        STOPPING.with(TaskTracker::clone).spawn(async move {
            let _ = timeout(GRACE, group.worker.wait()).await;
            group.signal(Signal::KILL);
            let (status, _) = tokio::join!(group.worker.wait(), group.watchdog.wait());
            log.ended(status.as_ref());
        });
    }
}

impl Group {
    /// The watchdog is reaped last, so its id cannot have passed to another process.
    fn signal(&self, signal: Signal) {
        if let Some(leader) = self.watchdog.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl std::fmt::Display for ChildExit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ended with {}", self.status)?;
        let lines: Vec<_> = self.stderr.lines().collect();
        match &lines[lines.len().saturating_sub(4)..] {
            [] => Ok(()),
            last => write!(f, ": {}", last.join(" ")),
        }
    }
}

/// Runs a child to its end, and returns its stdout.
pub async fn capture(
    command: Command,
    input: String,
    idle: Duration,
) -> Result<(String, ChildExit), ChildFault> {
    Child::run(command, input, idle)?.output(|_| ()).await
}

/// Runs `work` by itself. [`block_on`] does not return before it has ended.
pub fn see_through(work: impl Future<Output = ()> + Send + 'static) {
    STOPPING.with(TaskTracker::clone).spawn(work);
}

/// Runs `work` on an event loop of this thread, and returns once its children are gone.
pub fn block_on<T>(work: impl Future<Output = sys::Result<T>>) -> sys::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let failed = |error| Error::unexpected(format!("cannot start the event loop: {error}"));
    runtime.map_err(failed)?.block_on(async {
        let result = work.await;
        all_stopped().await;
        result
    })
}

/// SIGINT, SIGTERM and SIGHUP, caught from the moment that this is made.
pub struct StopSignals([tokio::signal::unix::Signal; 3]);

impl StopSignals {
    pub fn listen() -> sys::Result<Self> {
        let failed = |error| Error::unexpected(format!("cannot listen for signals: {error}"));
        let listen = |kind| signal(kind).map_err(failed);
        Ok(Self([
            listen(SignalKind::interrupt())?,
            listen(SignalKind::terminate())?,
            listen(SignalKind::hangup())?,
        ]))
    }

    /// A token that the first of them cancels.
    pub fn into_token(mut self) -> CancellationToken {
        let token = CancellationToken::new();
        let cancel = token.clone();
        tokio::spawn(async move {
            self.next().await;
            cancel.cancel();
        });
        token
    }

    /// Waits for one, and says whether it was SIGINT.
    pub async fn next(&mut self) -> bool {
        let [interrupt, terminate, hang_up] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => true,
            _ = terminate.recv() => false,
            _ = hang_up.recv() => false,
        }
    }
}

/// Waits until every dropped child is gone.
async fn all_stopped() {
    // Lets tasks that own a child notice that they were cancelled.
    tokio::task::yield_now().await;
    let stopping = STOPPING.with(TaskTracker::clone);
    stopping.close();
    stopping.wait().await;
}

async fn feed(mut stdin: ChildStdin, mut queued: mpsc::UnboundedReceiver<String>) {
    // A child that stops reading is judged by its output and its exit.
    while let Some(text) = queued.recv().await
        && stdin.write_all(text.as_bytes()).await.is_ok()
    {}
}

async fn keep_tail(mut stderr: ChildStderr, kept: Arc<Mutex<Vec<u8>>>) {
    let mut chunk = vec![0; STDERR_KEPT];
    while let Ok(read @ 1..) = stderr.read(&mut chunk).await {
        let Ok(mut kept) = kept.lock() else { return };
        kept.extend_from_slice(&chunk[..read]);
        let excess = kept.len().saturating_sub(STDERR_KEPT);
        kept.drain(..excess);
    }
}
