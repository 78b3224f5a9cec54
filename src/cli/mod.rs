//! The command line: arguments, headless output and exit codes.

mod args;
mod build;
mod check;
pub mod cook;
mod cookoff;
mod decide;
mod detach;
mod doctor;
mod hook;
mod json;
pub mod manual;
mod output;
mod progress;
mod report;
mod screen;
mod tickets;

use std::ffi::OsString;

use clap::Parser;

use crate::base::{ErrorKind, Result};
use crate::flow::detached;
use crate::tui::Opening;
use args::{Cli, Command};

/// How a command that raised no error ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// `EX_TEMPFAIL`: a detached command has not ended yet.
    StillRunning = 75,
    Interrupted = 130,
}

/// `arguments` start with the program's name. Returns the exit code.
pub fn jeff(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8;
        }
    };
    run(cli).unwrap_or_else(|error| {
        output::note(&format!("error: {error}"));
        (if error.kind == ErrorKind::Usage { Exit::Usage } else { Exit::Failed }) as u8
    })
}

fn run(Cli { command, shared }: Cli) -> Result<u8> {
    let named = |program: &str, words| {
        [OsString::from(program)].into_iter().chain(shared.words()).chain(words)
    };
    let exit = match command {
        Command::Cookoff(arguments) => cookoff::run(&arguments, shared),
        Command::Tui { spec, look } => {
            screen::tui(spec.map_or(Opening::Start, Opening::Spec), &look, shared)
        }
        Command::Demo { look } => screen::demo(&look, shared),
        Command::Decide(arguments) => decide::run(arguments, shared),
        Command::Tickets(arguments) => tickets::run(&arguments, shared),
        Command::Check(arguments) => check::run(&arguments, shared),
        Command::Strip { file } => check::strip(&file),
        Command::Cook { words } => return Ok(cook::main(named("cook", words))),
        Command::Doctor { agents } => doctor::run(agents, shared),
        Command::Detach { patience, words } => {
            return detach::start(&shared.words().chain(words).collect::<Vec<_>>(), patience);
        }
        Command::Wait { run, patience, stop } => return detach::wait(run, patience, stop),
        Command::Detached { folder, words } => {
            detached::live_as(&folder, || jeff(named("jeff", words))).map(|()| Exit::Done)
        }
        Command::Hook => hook::run(),
        Command::Completions { shell, program } => manual::completions(shell, program),
        Command::Man { folder } => manual::man(folder.as_deref()),
        Command::Licenses => {
            output::print(&two_face::acknowledgement::listing().to_md()).map(|()| Exit::Done)
        }
    };
    exit.map(|exit| exit as u8)
}

impl Exit {
    fn passed(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}
