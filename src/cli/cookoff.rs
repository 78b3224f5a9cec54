//! `jeff cookoff`.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::args::{Cookoff, Shared};
use super::progress::Commentary;
use super::{Exit, block_on, json, output, report};
use crate::base::{Context, Error, Result, files};
use crate::config::Settings;
use crate::cookoff::Mode;
use crate::cookoff::record::Stop;
use crate::flow::{self, Examination, Order, Place, Start};
use crate::spec;
use crate::voice::{Phrase, Voice};

pub fn run(arguments: Cookoff, shared: Shared) -> Result<Exit> {
    let order = order(arguments, shared)?;
    let (voice, spec) = (order.settings.voice, order.place.spec.clone());
    match Examination::start(order)? {
        Start::Here(examination) => {
            output::note(&format!(
                "{}: {}. {}",
                voice.say(Phrase::Examining),
                files::shown(&spec),
                examination.plan
            ));
            block_on(headless(*examination, voice, shared.json))
        }
        Start::Elsewhere => {
            Err(Error::new(format!("another process is examining {}", files::shown(&spec))).next(
                format!(
                    "Wait for it, or settle its cards meanwhile with `jeff decide {}`.",
                    files::as_argument(&spec)
                ),
            ))
        }
    }
}

fn order(arguments: Cookoff, shared: Shared) -> Result<Order> {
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
    Ok(Order { place, settings, mode, fresh: arguments.fresh, grilled: arguments.output })
}

fn mode_and_spec(words: &[PathBuf]) -> Result<(Option<Mode>, &Path)> {
    let mode = |word: &Path| {
        [Mode::Relay, Mode::Parallel].into_iter().find(|mode| word == Path::new(mode.name()))
    };
    let usage = "Use `jeff cookoff [relay|parallel] SPEC`; quote a name that has spaces.";
    match words {
        [spec] if mode(spec).is_none() || spec.is_file() => Ok((None, spec)),
        [first, spec] if mode(first).is_some() => Ok((mode(first), spec)),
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

async fn headless(examination: Examination, voice: Voice, as_json: bool) -> Result<Exit> {
    let commentary = RefCell::new(Commentary::new(examination.cookoff()));
    let (enough, signalled) = (CancellationToken::new(), Cell::new(false));
    let listen = |kind| signal(kind).cannot("listen for", Path::new("signals"));
    let (mut interrupt, mut terminate, mut hang_up) = (
        listen(SignalKind::interrupt())?,
        listen(SignalKind::terminate())?,
        listen(SignalKind::hangup())?,
    );
    let signals = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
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
