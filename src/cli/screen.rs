//! `jeff tui` and `jeff demo`, and the summary that the control room leaves in the scrollback.

use super::args::{Look, Shared};
use super::{Exit, build, cookoff, output, report, tickets};
use crate::base::{Error, Result};
use crate::config::{Layer, Settings};
use crate::flow::demo::{self, Stage};
use crate::flow::{self, Order};
use crate::process;
use crate::tui::{self, Ending, Opening, Options, terminal};

pub fn tui(opening: Opening, look: &Look, shared: Shared) -> Result<Exit> {
    if !terminal::is_available() {
        return Err(Error::usage("the control room needs a terminal")
            .next("In a pipe, use `jeff cookoff` and `jeff decide`."));
    }
    show(opening, look, shared.layer())
}

pub fn demo(look: &Look, shared: Shared) -> Result<Exit> {
    if terminal::is_available() && !shared.json {
        let exit = show(Opening::Demo, look, shared.layer())?;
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
    let mut stage = Stage::set(u32::MAX)?;
    stage.order.settings.voice = Settings::load(&flow::project_root()?, shared.layer())?.voice;
    cookoff::headless(
        stage.order.clone(),
        &cookoff::Ending {
            export: None,
            build: None,
            shows: cookoff::Shows::Cookoff,
            as_json: shared.json,
        },
    )
}

pub fn cookoff(order: Order, ending: &cookoff::Ending, look: &Look, flags: Layer) -> Result<Exit> {
    let checked = process::block_on(async {
        Ok(cookoff::destination(&order, ending).await?.map(|to| (to.kind, to.description)))
    })?;
    let (tracker, description) = checked.unzip();
    show(Opening::Examine(Box::new(Order { tracker, ..order }), description), look, flags)
}

fn show(opening: Opening, look: &Look, flags: Layer) -> Result<Exit> {
    let flags = Layer { theme: look.theme.clone(), mouse: look.no_mouse.then_some(false), ..flags };
    let Ending { desk, voice, exported, built, interrupted } =
        tui::run(opening, Options { flags, colour: look.color })?;
    built
        .iter()
        .try_for_each(|built| output::print(&format!("{}\n", build::summary(built, voice))))?;
    if let Some(desk) = desk {
        let board = desk.board();
        output::print(&report::paragraphs([
            report::scores(&desk, &board),
            report::next_step(&desk, &board, voice),
        ]))?;
        exported.iter().try_for_each(|done| {
            output::print(&format!(
                "\n{}\n\n{}",
                tickets::summary(done),
                tickets::next_step(done.kind)
            ))
        })?;
        if let Some(error) = desk.cookoff().exam().and_then(|exam| exam.status.error()) {
            return Err(error);
        }
    }
    Ok(if interrupted { Exit::Interrupted } else { Exit::Done })
}
