//! What is made from the arguments' own help: completions, the man page and the reference.

use std::path::Path;

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::exit::Exit;
use super::{args, cook, output};
use crate::sys::{Context, Result};

/// `jeff` and `cook`, with the verbs of `cook` also under `jeff cook`.
pub fn programs() -> [Command; 2] {
    let cook = cook::args::CookCli::command();
    let jeff = args::Cli::command().mut_subcommand("cook", |passing| {
        let about = passing.get_about().cloned().unwrap_or_default();
        Command::new("cook").about(about).subcommands(cook.get_subcommands().cloned())
    });
    [jeff, cook]
}

pub(super) fn completions(shell: Shell, program: args::Program) -> Result<Exit> {
    let [jeff, cook] = programs();
    let mut command = match program {
        args::Program::Jeff => jeff,
        args::Program::Cook => cook,
    };
    let mut script = Vec::new();
    let name = command.get_name().to_owned();
    clap_complete::generate(shell, &mut command, name, &mut script);
    output::exact(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
}

/// With a folder, a page for each command of both programs.
pub(super) fn man(folder: Option<&Path>) -> Result<Exit> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(args::Cli::command())
            .render(&mut page)
            .cannot("write", Path::new("jeff.1"))?;
        return output::exact(&String::from_utf8_lossy(&page)).map(|()| Exit::Done);
    };
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    for command in [args::Cli::command(), cook::args::CookCli::command()] {
        clap_mangen::generate_to(command, folder).cannot("write to", folder)?;
    }
    output::note(&format!(
        "Wrote jeff(1), cook(1) and a page for each command to {}.",
        folder.display()
    ));
    Ok(Exit::Done)
}
