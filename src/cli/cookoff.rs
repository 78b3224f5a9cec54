//! `jeff cookoff`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use futures_util::future::OptionFuture;
use tokio_util::sync::CancellationToken;

use super::args::{Build, Cookoff, GlobalArgs};
use super::progress::Commentary;
use super::{Exit, build, json, output, report, screen, tickets};
use crate::app::{self, CookoffOptions, Destination, Examination, ExportStatus, SpecPaths, Start};
use crate::build::BuildSetup;
use crate::cookoff::Mode;
use crate::cookoff::record::{Stop, TicketId};
use crate::spec;
use crate::sys::process::{self, StopSignals};
use crate::sys::{Error, Result, files};
use crate::tasks::store::Store;
use crate::tickets::{Plan, Ticket};
use crate::tui::terminal;
use crate::workspace::settings::Settings;
use crate::workspace::settings::TrackerKind;
use crate::workspace::voice::Phrase;

/// What follows the exam when there is no screen.
pub struct Ending {
    /// The inner `None` leaves the choice of tracker to jeff.
    pub export: Option<Option<TrackerKind>>,
    /// With --go.
    pub build: Option<Build>,
    pub shows: Shows,
    pub as_json: bool,
}

pub enum Shows {
    Cookoff,
    /// All of them in brief, or one in full.
    Tickets(Option<TicketId>),
}

pub fn run(arguments: &Cookoff, global: GlobalArgs) -> Result<Exit> {
    let options = options(arguments, global)?;
    let ending = Ending {
        export: arguments.to_tickets,
        build: arguments.go.then(|| arguments.build.clone()),
        shows: Shows::Cookoff,
        as_json: global.json,
    };
    // With --go nothing waits for a key, and `dahso:go` needs the terminal next.
    if terminal::is_available() && !arguments.no_tui && !global.json && !arguments.go {
        screen::cookoff(options, &ending, &arguments.look, arguments.layer(global))
    } else {
        headless(options, &ending)
    }
}

pub fn headless(options: CookoffOptions, ending: &Ending) -> Result<Exit> {
    process::block_on(async {
        let (settings, spec) = (options.settings.clone(), options.paths.spec.clone());
        let destination = destination(&options, ending).await?;
        let is_ours = destination.as_ref().is_some_and(|to| to.kind != TrackerKind::Dahso);
        let store = Store::of(&options.paths.workspace);
        let builder = ending
            .build
            .as_ref()
            .filter(|_| is_ours)
            .map(|flags| build::prepare(store, &settings, flags));
        let builder = OptionFuture::from(builder).await.transpose()?;
        let Start::Here(examination) = Examination::start(options)? else {
            return Err(Error::new(format!(
                "another process is examining {}",
                files::shown(&spec)
            ))
            .with_hint(format!(
                "Wait for it, or watch it and settle its cards with `jeff tui {}`.",
                files::as_argument(&spec)
            )));
        };
        output::note(&format!(
            "{}: {}. {}",
            settings.voice.say(Phrase::Examining),
            files::shown(&spec),
            examination.plan
        ));
        destination
            .iter()
            .for_each(|to| output::note(&format!("Tickets go to {}.", to.description)));

        let enough = StopSignals::listen()?.into_token();
        finish(*examination, destination, builder, ending, &settings, &enough).await
    })
}

/// Checks the tracker, so that what can be refused is refused before the first call.
pub async fn destination(options: &CookoffOptions, ending: &Ending) -> Result<Option<Destination>> {
    let Some(named) = ending.export else { return Ok(None) };
    Destination::prepare(named, &options.settings, &options.paths.workspace).await.map(Some)
}

fn options(arguments: &Cookoff, global: GlobalArgs) -> Result<CookoffOptions> {
    let (mode, path) = mode_and_spec(&arguments.words)?;
    let place = SpecPaths::of(&as_file(path)?)?;
    let settings = Settings::load(&place.workspace, arguments.layer(global))?;
    let mut named = arguments.model.iter().chain(&arguments.effort).map(|(agent, _)| agent);
    if let Some(stranger) = named.find(|agent| !settings.agents.contains(agent)) {
        let [a, b] = &settings.agents;
        return Err(Error::usage(format!("`{stranger}` is not one of this run's agents"))
            .with_hint(format!("They are {a} and {b}; --agents chooses others.")));
    }
    let mode = if arguments.offline { Some(Mode::Offline) } else { mode };
    Ok(CookoffOptions {
        mode,
        fresh: arguments.fresh,
        grilled: arguments.output.clone(),
        drafts_tickets: arguments.to_tickets.is_some(),
        ..CookoffOptions::new(place, settings)
    })
}

fn mode_and_spec(words: &[PathBuf]) -> Result<(Option<Mode>, &Path)> {
    let mode = |word: &Path| {
        [Mode::Relay, Mode::Parallel].into_iter().find(|mode| word == Path::new(mode.name()))
    };
    let usage = "Use `jeff cookoff [relay|parallel] SPEC`; quote a name that has spaces.";
    match words {
        [spec] if mode(spec).is_none() || spec.is_file() => Ok((None, spec)),
        [first, spec] if mode(first).is_some() => Ok((mode(first), spec)),
        [spec, last] if mode(last).is_some() => Ok((mode(last), spec)),
        [first, _, ..] => Err(Error::usage(format!(
            "`{}` is not a mode, and jeff examines one spec at a time",
            first.display()
        ))
        .with_hint(usage)),
        _ => Err(Error::usage("no spec is named").with_hint(usage)),
    }
}

/// Saves stdin or a pipe as a named spec, so that it can be resumed and decided like any other.
fn as_file(path: &Path) -> Result<PathBuf> {
    if path == Path::new("-") {
        app::save_pasted(&spec::read_stream(std::io::stdin().lock(), "stdin")?)
    } else if path.is_file() {
        Ok(path.to_owned())
    } else {
        app::save_pasted(&spec::read_file(path)?)
    }
}

async fn finish(
    examination: Examination,
    destination: Option<Destination>,
    builder: Option<BuildSetup>,
    ending: &Ending,
    settings: &Settings,
    enough: &CancellationToken,
) -> Result<Exit> {
    let voice = settings.voice;
    let commentary = RefCell::new(Commentary::new(examination.cookoff()));
    let (mut handle, stop) =
        examination.run(&|update| commentary.borrow_mut().say(update), enough).await?;
    if let Some(error) = stop.as_ref().and_then(Stop::error) {
        let saved = handle.cookoff().exam().map_or(0, |exam| exam.calls.len());
        output::note(&format!("{} Finished calls saved: {saved}.", voice.say(Phrase::Stopped)));
        return Err(error);
    }
    let grilled = handle.publish()?;
    let grilled = grilled.trim_start_matches('\u{feff}').trim_end();

    // "Enough" never goes on to export or build.
    let mut destination = destination.filter(|_| stop.is_none());
    let progress = |ticket: &Ticket, reference: &str, status| {
        if status == ExportStatus::Created {
            output::note(&format!("  {reference}  {}", ticket.part.title));
        }
    };
    let exporting =
        OptionFuture::from(destination.as_mut().map(|to| to.export(&mut handle, &progress)));
    let exported = enough.run_until_cancelled(exporting).await.flatten().transpose();
    let is_interrupted = stop.is_some() || enough.is_cancelled();

    let mut built = None;
    if let (Ok(Some(exported)), Some(setup)) = (&exported, &builder) {
        let tasks = app::build::adopt(setup, settings, &mut handle, exported).await?;
        built = Some(build::run(setup, tasks, voice, enough).await?);
    }

    let assessment = handle.assessment();
    let has_tickets = ending.export.is_some() || matches!(ending.shows, Shows::Tickets(_));
    let plan = has_tickets.then(|| Plan::of(handle.cookoff(), &assessment));
    let summary = exported.iter().flatten().flat_map(|done| {
        [
            tickets::summary(done),
            if ending.build.is_some() { "" } else { tickets::next_step(done.kind) }.into(),
        ]
    });
    let summary =
        report::paragraphs(summary.chain(built.iter().map(|built| build::summary(built, voice))));
    match (&ending.shows, &plan) {
        _ if ending.as_json => {
            let mut result =
                json::cookoff(&handle, &assessment, plan.as_ref(), commentary.borrow().usage);
            built.iter().for_each(|built| result["build"] = serde_json::json!(built));
            output::json(&result)?
        }
        (Shows::Tickets(shown), Some(plan)) if ending.export.is_none() => {
            output::print(&tickets::preview(&handle, plan, *shown)?)?
        }
        (Shows::Tickets(_), _) if exported.is_ok() => output::print(&summary)?,
        // After a failed export, the grilled spec is what tickets can be made from by hand.
        _ => output::print(&report::paragraphs([
            grilled.to_owned(),
            report::closing(&handle, &assessment, voice),
            summary,
        ]))?,
    }
    if let (Some(_), Some(destination), Some(_)) = (exported?, &mut destination, &ending.build) {
        let hand_over = destination.hand_over().await?;
        if let Some(hand_over) = hand_over {
            return tickets::hand_over(&hand_over, handle.paths.root(), ending.as_json);
        }
    }
    Ok(if is_interrupted {
        Exit::Interrupted
    } else {
        built.as_ref().map_or(Exit::Done, build::exit)
    })
}
