//! `jeff tui` and `jeff demo`, and the summary that the control room leaves in the scrollback.

use std::path::PathBuf;

use super::args::{Build, GlobalArgs, UiArgs};
use super::exit::Exit;
use super::headless::{self, Shows};
use super::{build, output, report, ticket_report};
use crate::app::build::BuildOptions;
use crate::app::{AppCommand, IfUnexamined, WorkerOptions, demo};
use crate::cookoff::store::SpecPaths;
use crate::sys::{Error, Result};
use crate::tui::{self, Left, terminal};
use crate::workspace::Workspace;
use crate::workspace::settings::Settings;

pub fn tui(spec: Option<PathBuf>, build: &Build, ui: &UiArgs, global: GlobalArgs) -> Result<Exit> {
    if !terminal::is_available() {
        return Err(Error::usage("the control room needs a terminal")
            .with_hint("In a pipe, use `jeff cookoff` and `jeff decide`."));
    }
    let workspace = match &spec {
        Some(spec) => SpecPaths::of(spec)?.workspace,
        None => Workspace::here()?,
    };
    let first = spec.map(|spec| AppCommand::Open(spec, IfUnexamined::SaySo));
    show(first, WorkerOptions::new(workspace, global.layer(), build.options()), ui)
}

pub fn demo(ui: &UiArgs, global: GlobalArgs) -> Result<Exit> {
    let options = WorkerOptions::new(Workspace::here()?, global.layer(), BuildOptions::default());
    if terminal::is_available() && !global.json {
        let exit = show(Some(AppCommand::PlayDemo { pace: demo::PACE }), options, ui)?;
        output::print(&format!(
            "That was {}. To examine a spec of your own:\n  jeff cookoff SPEC",
            demo::LABEL
        ))?;
        return Ok(exit);
    }
    output::note(&format!(
        "This is {}, and nothing is saved. On a terminal you can play its cards.",
        demo::LABEL
    ));
    let voice = Settings::load(&options.workspace, global.layer())?.voice;
    let finished = headless::run(options, AppCommand::PlayDemo { pace: u32::MAX }, voice)?;
    headless::conclude(finished, Shows::Cookoff, (false, false), voice, global)
}

/// Opens the control room on what `first` opens, or else on the start screen.
pub fn show(first: Option<AppCommand>, mut options: WorkerOptions, ui: &UiArgs) -> Result<Exit> {
    options.flags.theme.clone_from(&ui.theme);
    options.flags.mouse = ui.no_mouse.then_some(false);
    let Left { mut wrapup, voice, by_signal } = tui::run(first, options, ui.color)?;
    if wrapup.demo.is_some() {
        (wrapup.cookoff, wrapup.is_interrupted) = (None, false);
    }
    if let Some(cost) = report::cost(&wrapup) {
        output::print(&format!("{cost}\n"))?;
    }
    if let Some(built) = &wrapup.built {
        output::print(&format!("{}\n", build::summary(built, voice)))?;
    }
    if let Some(handle) = &wrapup.cookoff {
        let assessment = handle.assessment();
        output::print(&report::paragraphs([
            report::scores(handle, &assessment),
            report::next_step(handle, &assessment, voice),
            ticket_report::export(&wrapup, true),
        ]))?;
        if let Some(error) = handle.cookoff().exam().and_then(|exam| exam.status.error()) {
            return Err(error);
        }
    }
    Ok(if by_signal { Exit::Interrupted } else { report::exit(&wrapup) })
}
