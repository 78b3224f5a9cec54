//! Runs a plan's exam while its user waits.

use std::path::Path;
use std::time::Duration;

use super::switch::Preferences;
use crate::app::exam::{CookoffOptions, Examination};
use crate::cookoff::Mode;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::process::{self, StopSignals};
use crate::sys::text::count;
use crate::sys::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Interrupted,
}

/// Makes no call if the text and the answers are as they were.
pub fn run(spec: &Path, preferences: &Preferences) -> Result<Ending> {
    let paths = SpecPaths::of(spec)?;
    // Parallel is the faster, but to change the mode would be to examine all of it again.
    let mode = CookoffHandle::at(paths.clone())?.is_none().then_some(Mode::Parallel);
    let settings = preferences.settings(&paths.workspace)?;
    let options = CookoffOptions { mode, ..CookoffOptions::new(paths, settings) };
    process::block_on(async {
        let interrupted = StopSignals::listen()?.into_token();
        let enough = interrupted.child_token();
        let (timer, limit) = (enough.clone(), Duration::from_secs(preferences.seconds));
        tokio::spawn(async move {
            tokio::time::sleep(limit).await;
            timer.cancel();
        });

        let examination = Examination::start(options)?
            .ok_or_else(|| Error::new("another process is examining it"))?;
        let (mut handle, stopped) = examination.run(&|_| (), &enough).await?;
        if let Some(error) = stopped.as_ref().and_then(|stop| stop.error()) {
            return Err(error);
        }
        handle.publish()?;
        match stopped {
            None => Ok(Ending::Finished),
            Some(_) if interrupted.is_cancelled() => Ok(Ending::Interrupted),
            Some(_) => Err(out_of_time(preferences.seconds)),
        }
    })
}

fn out_of_time(seconds: u64) -> Error {
    Error::new(format!("the exam took longer than {}", count(seconds as usize, "second")))
        .with_hint("`jeff plan-mode on --seconds N` allows more.")
}
