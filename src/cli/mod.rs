//! The command line: arguments, headless output and exit codes.

mod answers;
mod apply;
mod args;
mod build;
mod check;
pub mod cook;
mod cookoff;
mod decide;
mod detach;
mod doctor;
mod errors;
mod exit;
mod headless;
mod hook;
mod json;
pub mod manual;
mod output;
mod plan_mode;
mod progress;
mod report;
mod screen;
mod share;
mod sources;
mod ticket_report;
mod tickets;
mod trace;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

use crate::sys::text::printable;
use crate::sys::{Error, ErrorKind, Result, files};
use crate::tui::terminal;
use args::{Cli, Command};
use exit::Exit;
use sources::saved;

/// `arguments` start with the program's name. Returns the exit code.
pub fn jeff(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let mut arguments: Vec<_> = arguments.into_iter().collect();
    if arguments.len() == 1 && terminal::is_available() {
        arguments.push("tui".into());
    }
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(mut error) => {
            suggest_cookoff(&mut error);
            let _ = error.print();
            return if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8;
        }
    };
    crate::sys::log::start(cli.global.verbose);
    run(cli).unwrap_or_else(|error| {
        output::note(&format!("error: {}", errors::in_full(&error)));
        (if error.kind == ErrorKind::Usage { Exit::Usage } else { Exit::Failed }) as u8
    })
}

/// For `jeff plan.md`, where a spec stands in place of a command.
fn suggest_cookoff(error: &mut clap::Error) {
    let typed = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    if let Some(spec) = typed.as_deref().map(Path::new).filter(|path| path.exists()) {
        let tip = format!("to examine that spec, run 'jeff cookoff {}'", files::as_argument(spec));
        let tip = printable(&tip).into_owned().into();
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
}

fn run(Cli { command, global }: Cli) -> Result<u8> {
    let named = |program: &str, words| {
        [OsString::from(program)].into_iter().chain(global.words()).chain(words)
    };
    let exit = match command {
        Command::Cookoff(arguments) => cookoff::run(&arguments, global),
        Command::Tui { spec, build, ui } => {
            screen::tui(spec.as_deref().map(saved).transpose()?, &build, &ui, global)
        }
        Command::Demo { ui } => screen::demo(&ui, global),
        Command::Decide(mut arguments) => {
            arguments.spec = saved(&arguments.spec)?;
            decide::run(arguments, global)
        }
        Command::Share { spec } => share::run(&saved(&spec)?, global),
        Command::Apply(mut arguments) => {
            arguments.spec = saved(&arguments.spec)?;
            apply::run(&arguments, global)
        }
        Command::Tickets(mut arguments) => {
            arguments.spec = saved(&arguments.spec)?;
            tickets::run(&arguments, global)
        }
        Command::Check(arguments) => check::run(&arguments, global),
        Command::Strip { file } => check::strip(&file),
        Command::Cook { words } => return Ok(cook::main(named("cook", words))),
        Command::Doctor { agents, live, report } => doctor::run(agents, live, report, global),
        Command::Detach { waiting, words } => {
            return detach::start(&global.words().chain(words).collect::<Vec<_>>(), waiting);
        }
        Command::Wait { run, waiting, stop } => return detach::wait(run, waiting, stop),
        Command::Detached { folder, words } => {
            detach::live_as(&folder, || jeff(named("jeff", words))).map(|()| Exit::Done)
        }
        Command::PlanMode { switch } => plan_mode::run(switch, global),
        Command::ServeTools { folders } => {
            crate::agent::serve_tools(&folders, std::io::stdin().lock(), std::io::stdout().lock())
                .map_err(|error| Error::new(format!("cannot serve an agent's tools: {error}")))
                .map(|()| Exit::Done)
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
