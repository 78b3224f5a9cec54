//! `jeff cookoff`.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;

use super::args::{Cookoff, Shared};
use super::progress::Commentary;
use super::{Exit, json, output, report, screen};
use crate::base::{Error, Result, files};
use crate::config::Settings;
use crate::cookoff::Mode;
use crate::cookoff::record::Stop;
use crate::flow::{self, Examination, Order, Place, Start};
use crate::tui::{Opening, terminal};
use crate::voice::{Phrase, Voice};
use crate::{process, spec};

pub fn run(arguments: &Cookoff, shared: Shared) -> Result<Exit> {
    let order = order(arguments, shared)?;
    if terminal::is_available() && !arguments.no_tui && !shared.json {
        screen::show(Opening::Examine(Box::new(order)), &arguments.look, arguments.layer(shared))
    } else {
        headless(order, shared.json)
    }
}

pub fn headless(order: Order, as_json: bool) -> Result<Exit> {
    let (voice, spec) = (order.settings.voice, order.place.spec.clone());
    match Examination::start(order)? {
        Start::Here(examination) => {
            output::note(&format!(
                "{}: {}. {}",
                voice.say(Phrase::Examining),
                files::shown(&spec),
                examination.plan
            ));
            process::block_on(examine(*examination, voice, as_json))
        }
        Start::Elsewhere => {
            Err(Error::new(format!("another process is examining {}", files::shown(&spec))).next(
                format!(
                    "Wait for it, or watch it and settle its cards with `jeff tui {}`.",
                    files::as_argument(&spec)
                ),
            ))
        }
    }
}

fn order(arguments: &Cookoff, shared: Shared) -> Result<Order> {
    let (mode, path) = mode_and_spec(&arguments.words)?;
    let place = Place::of(&as_file(path)?)?;
    let settings = Settings::load(&place.root, arguments.layer(shared))?;
    let mut named = arguments.model.iter().chain(&arguments.effort).map(|(agent, _)| agent);
    if let Some(stranger) = named.find(|agent| !settings.agents.contains(agent)) {
        let [a, b] = &settings.agents;
        return Err(Error::usage(format!("`{stranger}` is not one of this run's agents"))
            .next(format!("They are {a} and {b}; --agents chooses others.")));
    }
    let mode = if arguments.offline { Some(Mode::Offline) } else { mode };
    Ok(Order {
        mode,
        fresh: arguments.fresh,
        grilled: arguments.output.clone(),
        ..Order::new(place, settings)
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
        .next(usage)),
        _ => Err(Error::usage("no spec is named").next(usage)),
    }
}

/// Saves stdin or a pipe as a named spec, so that it can be resumed and decided like any other.
fn as_file(path: &Path) -> Result<PathBuf> {
    if path == Path::new("-") {
        flow::save_pasted(&spec::read_stream(std::io::stdin().lock(), "stdin")?)
    } else if path.is_file() {
        Ok(path.to_owned())
    } else {
        flow::save_pasted(&spec::read_file(path)?)
    }
}

async fn examine(examination: Examination, voice: Voice, as_json: bool) -> Result<Exit> {
    let commentary = RefCell::new(Commentary::new(examination.cookoff()));
    let (enough, signalled) = (CancellationToken::new(), Cell::new(false));
    let mut stop = process::StopSignals::listen()?;
    let signals = async {
        stop.next().await;
        signalled.set(true);
        enough.cancel();
        std::future::pending().await
    };
    let watcher = |update| commentary.borrow_mut().say(update);
    let (mut desk, stop) = tokio::select! {
        ended = examination.run(&watcher, &enough) => ended?,
        never = signals => never,
    };
    if let Some(Stop::Failed { cause, next_step }) = stop {
        let saved = desk.cookoff().exam().map_or(0, |exam| exam.calls.len());
        output::note(&format!("{} Finished calls saved: {saved}.", voice.say(Phrase::Stopped)));
        return Err(Error { next_step, ..Error::new(cause) });
    }

    let grilled = desk.publish()?;
    let board = desk.board();
    if as_json {
        output::json(&json::cookoff(&desk, &board, commentary.borrow().usage))?;
    } else {
        output::print(&format!(
            "{}\n\n{}",
            grilled.trim_start_matches('\u{feff}').trim_end(),
            report::closing(&desk, &board, voice)
        ))?;
    }
    Ok(if stop.is_some() || signalled.get() { Exit::Interrupted } else { Exit::Done })
}
