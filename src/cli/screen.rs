//! `jeff tui` and `jeff demo`, and the summary that the control room leaves in the scrollback.

use super::args::{GlobalArgs, UiArgs};
use super::{Exit, build, cookoff, output, report, tickets};
use crate::app::CookoffOptions;
use crate::app::demo::{self, DemoProject};
use crate::sys::process;
use crate::sys::{Error, Result};
use crate::tui::{self, Ending, Opening, Options, terminal};
use crate::workspace::Workspace;
use crate::workspace::settings::{Layer, Settings};

pub fn tui(opening: Opening, look: &UiArgs, global: GlobalArgs) -> Result<Exit> {
    if !terminal::is_available() {
        return Err(Error::usage("the control room needs a terminal")
            .with_hint("In a pipe, use `jeff cookoff` and `jeff decide`."));
    }
    show(opening, look, global.layer())
}

pub fn demo(look: &UiArgs, global: GlobalArgs) -> Result<Exit> {
    if terminal::is_available() && !global.json {
        let exit = show(Opening::Demo, look, global.layer())?;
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
    let mut stage = DemoProject::set(u32::MAX)?;
    stage.options.settings.voice = Settings::load(&Workspace::here()?, global.layer())?.voice;
    cookoff::headless(
        stage.options.clone(),
        &cookoff::Ending {
            export: None,
            build: None,
            shows: cookoff::Shows::Cookoff,
            as_json: global.json,
        },
    )
}

pub fn cookoff(
    options: CookoffOptions,
    ending: &cookoff::Ending,
    look: &UiArgs,
    flags: Layer,
) -> Result<Exit> {
    let checked = process::block_on(async {
        Ok(cookoff::destination(&options, ending).await?.map(|to| (to.kind, to.description)))
    })?;
    let (tracker, description) = checked.unzip();
    show(
        Opening::Examine(Box::new(CookoffOptions { tracker, ..options }), description),
        look,
        flags,
    )
}

fn show(opening: Opening, look: &UiArgs, flags: Layer) -> Result<Exit> {
    let flags = Layer { theme: look.theme.clone(), mouse: look.no_mouse.then_some(false), ..flags };
    let Ending { handle, voice, exported, built, interrupted } =
        tui::run(opening, Options { flags, colour: look.color })?;
    built
        .iter()
        .try_for_each(|built| output::print(&format!("{}\n", build::summary(built, voice))))?;
    if let Some(handle) = handle {
        let assessment = handle.assessment();
        output::print(&report::paragraphs([
            report::scores(&handle, &assessment),
            report::next_step(&handle, &assessment, voice),
        ]))?;
        exported.iter().try_for_each(|done| {
            output::print(&format!(
                "\n{}\n\n{}",
                tickets::summary(done),
                tickets::next_step(done.kind)
            ))
        })?;
        if let Some(error) = handle.cookoff().exam().and_then(|exam| exam.status.error()) {
            return Err(error);
        }
    }
    Ok(if interrupted { Exit::Interrupted } else { Exit::Done })
}
