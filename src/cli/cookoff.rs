//! `jeff cookoff`.

use std::path::{Path, PathBuf};

use super::args::{CookoffArgs, GlobalArgs};
use super::exit::Exit;
use super::headless::{self, Shows};
use super::{errors, screen, sources};
use crate::app::import::LATEST_PLAN;
use crate::app::{AppCommand, CookoffOptions, ExportStep, Journey, WorkerOptions};
use crate::cookoff::Mode;
use crate::cookoff::store::{SpecPaths, save_pasted};
use crate::spec::{self, folders, folders::is_grilled};
use crate::sys::{Error, Result};
use crate::tui::terminal;
use crate::workspace::settings::Settings;

pub fn run(arguments: &CookoffArgs, global: GlobalArgs) -> Result<Exit> {
    let options = options(arguments, global)?;
    let workspace = options.paths.workspace.clone();
    let worker = WorkerOptions::new(workspace, arguments.layer(global), arguments.build.options());
    // With --go nothing waits for a key, and `dahso:go` needs the terminal next.
    let has_screen = terminal::is_available() && !arguments.no_tui && !global.json && !arguments.go;
    let export = match (arguments.to_tickets, has_screen) {
        (None, _) => ExportStep::Skip,
        (Some(_), true) => ExportStep::CheckOnly,
        (Some(_), false) => ExportStep::Write,
    };
    let journey = Journey { options, export, builds: arguments.go };
    let ended = if has_screen {
        screen::show(Some(AppCommand::Run(Box::new(journey))), worker, &arguments.ui)
    } else {
        headless::journey(worker, journey, Shows::Cookoff, global)
    };
    ended.map_err(errors::with_this_command)
}

fn options(arguments: &CookoffArgs, global: GlobalArgs) -> Result<CookoffOptions> {
    let (mode, names) = mode_and_spec(&arguments.words);
    let plan = arguments.plan.then_some(Path::new(LATEST_PLAN));
    let names = plan.into_iter().chain(names.iter().map(PathBuf::as_path)).map(sources::imported);
    let paths = match &names.collect::<Result<Vec<_>>>()?[..] {
        [] => {
            let usage = "Use `jeff cookoff [relay|parallel] SPEC`. Write an issue in quotes, as \
                '#42', since a shell takes #42 for a comment.";
            return Err(Error::usage("no spec is named").with_hint(usage));
        }
        [path] => SpecPaths::of(&as_file(path)?)?,
        [first, others @ ..] => several(first, others)?,
    };
    let settings = Settings::load(&paths.workspace, arguments.layer(global))?;
    let mode = if arguments.offline { Some(Mode::Offline) } else { mode };
    Ok(CookoffOptions {
        mode,
        fresh: arguments.fresh,
        grilled: arguments.output.clone(),
        drafts_tickets: arguments.to_tickets.is_some(),
        tracker: arguments.to_tickets.flatten(),
        ..CookoffOptions::new(paths, settings)
    })
}

fn mode_and_spec(words: &[PathBuf]) -> (Option<Mode>, &[PathBuf]) {
    let mode = |word: &Path| {
        [Mode::Relay, Mode::Parallel].into_iter().find(|mode| word == Path::new(mode.name()))
    };
    match words {
        [only] if only.exists() => (None, words),
        [first, rest @ ..] if mode(first).is_some() => (mode(first), rest),
        [rest @ .., last] if mode(last).is_some() => (mode(last), rest),
        _ => (None, words),
    }
}

fn several(first: &Path, others: &[PathBuf]) -> Result<SpecPaths> {
    if !first.exists() {
        return Err(Error::usage(format!("`{}` is not a mode or a file", first.display()))
            .with_hint("Use `jeff cookoff [relay|parallel] SPEC`; quote a name that has spaces."));
    }
    // A pattern such as `docs/*.md` finds the grilled file too, and its order is not the user's.
    let all = [first].into_iter().chain(others.iter().map(PathBuf::as_path));
    let mut all: Vec<_> = all.filter(|path| !is_grilled(path)).map(Path::to_owned).collect();
    let recorded = all.iter().position(|path| folders::has_record(path)).unwrap_or(0);
    match all.get_mut(..=recorded) {
        Some(up_to_it) => up_to_it.rotate_right(1),
        None => return SpecPaths::of(first),
    }
    SpecPaths::of_several(&all[0], &all[1..])
}

/// Saves stdin or a pipe as a named spec, so that it can be resumed and decided like any other.
fn as_file(path: &Path) -> Result<PathBuf> {
    if path == Path::new("-") {
        save_pasted(&spec::read_stream(std::io::stdin().lock(), "stdin")?)
    } else if path.is_file() || path.is_dir() {
        Ok(path.to_owned())
    } else {
        save_pasted(&spec::read_file(path)?)
    }
}
