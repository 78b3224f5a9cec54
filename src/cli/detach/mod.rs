//! `jeff detach` and `jeff wait`.

mod run;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::args::{DETACHED, WaitArgs};
use super::exit::Exit;
use super::output;
use crate::sys::{Error, Result};
pub use run::live_as;
use run::{DetachedRun, POLL, RunState};

pub fn start(words: &[OsString], waiting: WaitArgs) -> Result<u8> {
    follow(&DetachedRun::start(DETACHED, words)?, waiting)
}

pub fn wait(number: Option<u32>, waiting: WaitArgs, stop: bool) -> Result<u8> {
    let run = DetachedRun::find(number)?;
    if stop {
        run.ask_to_stop()?;
    }
    follow(&run, waiting)
}

fn follow(run: &DetachedRun, WaitArgs { seconds }: WaitArgs) -> Result<u8> {
    let (began, number) = (Instant::now(), run.number);
    let state = loop {
        match run.state()? {
            RunState::Running | RunState::Stopping
                if began.elapsed() < Duration::from_secs(seconds) =>
            {
                std::thread::sleep(POLL);
            }
            state => break state,
        }
    };
    let progress = run.take_progress()?;
    progress.lines().for_each(output::note);
    for other in run.others() {
        output::note(&format!(
            "This is run {number}. Run {other} is still going; see `jeff wait {other}`."
        ));
    }
    match state {
        RunState::Ended { code, result } => {
            if code != 0 && progress.is_empty() {
                output::note(&format!("Run {number} has ended with exit code {code}."));
            }
            output::exact(&result).map(|()| code)
        }
        RunState::Running => {
            output::note(&format!(
                "Run {number} goes on. `jeff wait {number}` waits again; add --stop to end it."
            ));
            Ok(Exit::StillRunning as u8)
        }
        RunState::Stopping => {
            output::note(&format!("Run {number} is stopping. `jeff wait {number}` waits for it."));
            Ok(Exit::StillRunning as u8)
        }
        RunState::Stopped => {
            output::note(&format!("Run {number} was stopped. The same command resumes."));
            Ok(Exit::Interrupted as u8)
        }
        RunState::Killed => Err(Error::new(format!("run {number} was killed")).with_hint(
            "A sandbox does that when its shell call ends. Start the same command outside it; \
             no finished call is repeated.",
        )),
    }
}
