//! The command line: arguments, headless output and exit codes.

mod args;
mod build;
mod check;
pub mod cook;
mod cookoff;
mod decide;
mod doctor;
mod json;
mod output;
mod progress;
mod report;
mod screen;
mod tickets;

use std::process::ExitCode;

use clap::Parser;

use crate::base::{ErrorKind, Result};
use crate::tui::Opening;
use args::{Cli, Command};

/// How a command that raised no error ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Interrupted = 130,
}

pub fn jeff() -> ExitCode {
    let Cli { command, shared } = Cli::parse();
    finish(match command {
        Command::Cookoff(arguments) => cookoff::run(&arguments, shared),
        Command::Tui { spec, look } => {
            screen::tui(spec.map_or(Opening::Start, Opening::Spec), &look, shared)
        }
        Command::Demo { look } => screen::demo(&look, shared),
        Command::Decide(arguments) => decide::run(arguments, shared),
        Command::Tickets(arguments) => tickets::run(&arguments, shared),
        Command::Check(arguments) => check::run(&arguments, shared),
        Command::Strip { file } => check::strip(&file),
        Command::Cook { words } => {
            return cook::main(["cook".into()].into_iter().chain(shared.words()).chain(words));
        }
        Command::Licenses => {
            output::print(&two_face::acknowledgement::listing().to_md()).map(|()| Exit::Done)
        }
        Command::Doctor { agents } => doctor::run(agents, shared),
    })
}

fn finish(result: Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        output::note(&format!("error: {error}"));
        if error.kind == ErrorKind::Usage { Exit::Usage } else { Exit::Failed }
    });
    ExitCode::from(exit as u8)
}

impl Exit {
    fn passed(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Failed }
    }
}
