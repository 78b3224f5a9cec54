//! One run of git, out of the reach of Ctrl-C and within a time limit.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::pin::pin;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::places;
use crate::sys::log::ChildLog;
use crate::sys::text::{clip, one_line};
use crate::sys::{Error, Hint, Result, clock, process};

const LIMIT_VARIABLE: &str = "JEFF_GIT_SECONDS";
/// Enough to check out a very large repository.
const USUAL_LIMIT: Duration = Duration::from_secs(600);
/// How long git may go on once nobody waits for it, and how long it has to clean up after that.
const GRACE: Duration = Duration::from_secs(3);
/// Git never waits for an index that another git holds, nor for a worktree that one is making.
const SIGNS_OF_ANOTHER_GIT: [&str; 2] = ["index.lock", "worktrees/"];
const PATIENCE: Duration = Duration::from_secs(3);
/// In jeff's own checkouts every file is there and every change is seen, whatever the user has set.
const OWN_SETTINGS: [&str; 7] = [
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "submodule.recurse=false",
    "checkout.workers=0",
];

/// How a git ended that was left to end by itself.
pub enum GitExit {
    Success(Vec<u8>),
    Failure { code: i32, error: Error },
}

/// Fails if git was killed or ran out of time, since that says nothing about the repository.
pub async fn run(folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<GitExit> {
    run_with(folder, None, arguments).await
}

/// The same, with another file than the checkout's own as the index.
pub async fn run_with(
    folder: &Path,
    index: Option<&Path>,
    arguments: &[impl AsRef<OsStr>],
) -> Result<GitExit> {
    let (began, limit) = (Instant::now(), time_limit()?);
    let unanswered = |what: String| {
        let words: Vec<_> = arguments.iter().map(|word| word.as_ref().to_string_lossy()).collect();
        Error::new(format!("`git {}` {what}", clip(&one_line(&words.join(" ")), 200)))
    };
    loop {
        let mut command = command(folder);
        command.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
        let log = ChildLog::starting(command.args(arguments).as_std());
        let child = match command.spawn().inspect_err(|error| log.ended(Err(error))) {
            Ok(child) => child,
            // Without git, a folder is no repository.
            Err(error) if error.kind() == ErrorKind::NotFound && folder.is_dir() => {
                let error = Error::new(format!("git could not be started: {error}"));
                return Ok(GitExit::Failure { code: 127, error: error.with_hint("Install git.") });
            }
            Err(error) => return Err(unanswered(format!("could not be started: {error}"))),
        };
        let (sender, receiver) = oneshot::channel();
        process::see_through(supervise(child, limit, sender));
        let Ok(output) = receiver.await else {
            return Err(unanswered(format!("did not end within {} s", limit.as_secs()))
                .with_hint(Hint::retry_after(format!("Set {LIMIT_VARIABLE} to more seconds"))));
        };
        log.ended(output.as_ref().map(|output| &output.status));
        let Output { status, stdout, stderr } =
            output.map_err(|error| unanswered(format!("could not be read: {error}")))?;
        log.complained(&String::from_utf8_lossy(&stderr));
        let code = match status.code() {
            Some(0) => return Ok(GitExit::Success(stdout)),
            Some(code @ ..=129) => code,
            // A higher code is how a wrapper around git reports a signal.
            Some(_) | None => {
                return Err(
                    unanswered(format!("was killed ({status})")).with_hint(Hint::retry_after(""))
                );
            }
        };
        let said = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
        let is_busy = SIGNS_OF_ANOTHER_GIT.iter().any(|sign| said.contains(sign));
        if !is_busy || began.elapsed() > PATIENCE {
            let error = Error::new(format!("git failed: {}", one_line(&said)));
            return Ok(GitExit::Failure { code, error });
        }
        sleep(PATIENCE / 30).await;
    }
}

/// Sends nothing if git had to be stopped.
async fn supervise(child: Child, limit: Duration, mut sender: oneshot::Sender<io::Result<Output>>) {
    let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let mut output = pin!(child.wait_with_output());
    let out_of_time = clock::within(limit, async {
        sender.closed().await;
        sleep(GRACE).await;
    });
    tokio::select! {
        biased;
        output = &mut output => return drop(sender.send(output)),
        _ = out_of_time => {}
    }
    // On SIGTERM git removes its lock files.
    for signal in [Signal::TERM, Signal::KILL] {
        let _ = group.map(|group| kill_process_group(group, signal));
        if timeout(GRACE, &mut output).await.is_ok() {
            return;
        }
    }
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "core.hooksPath=/dev/null"]).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Outside the terminal's own process group, a prompt would hang.
    command.process_group(0).env("GIT_TERMINAL_PROMPT", "0");
    command.env("PATH", places::absolute_search_path());
    // Inside a git hook these would aim every command at that hook's checkout.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    if let Some((repository, settings)) = places::naming(folder).zip(places::settings_for(folder)) {
        command.args(["-c", &places::including(&settings)]);
        command.envs(repository).args(OWN_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    }
    command
}

fn time_limit() -> Result<Duration> {
    let Some(set) = std::env::var(LIMIT_VARIABLE).ok().filter(|set| !set.is_empty()) else {
        return Ok(USUAL_LIMIT);
    };
    match set.parse() {
        Ok(seconds @ 1..) => Ok(Duration::from_secs(seconds)),
        _ => Err(Error::new(format!("{LIMIT_VARIABLE} is `{set}`"))
            .with_hint("Set it to a whole number of seconds above 0.")),
    }
}
