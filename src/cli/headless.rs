//! The worker with no screen: its events as lines on stderr, and its result on stdout.

use super::args::GlobalArgs;
use super::exit::Exit;
use super::progress::Commentary;
use super::{build, json, output, report, ticket_report};
use crate::app::ExportStep;
use crate::app::{Activity, AppCommand, AppEvent, Journey, Worker, WorkerOptions, Wrapup};
use crate::cookoff::grilled::without_record;
use crate::cookoff::record::TicketId;
use crate::sys::process::{self, StopSignals};
use crate::sys::{AgentOffer, Error, Hint, Result, files};
use crate::tickets::Plan;
use crate::tui::terminal;
use crate::workspace::voice::{Phrase, Voice};

pub struct Finished {
    pub wrapup: Wrapup,
    pub result: Result<()>,
}

/// What goes to stdout.
#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    Cookoff,
    /// All of them in brief, or one in full.
    Tickets(Option<TicketId>),
}

/// Carries out one command, until it ends or a signal stops it.
pub fn run(options: WorkerOptions, command: AppCommand, voice: Voice) -> Result<Finished> {
    let activity = if matches!(command, AppCommand::Build { .. }) {
        Activity::Build
    } else if matches!(command, AppCommand::Redraft { .. } | AppCommand::Apply(_)) {
        Activity::Apply
    } else {
        Activity::Exam
    };
    let (worker, mut events) = Worker::start(options);
    let mut commentary = Commentary::new(voice);
    let mut until_it_ends = |command: &AppCommand| {
        process::block_on(async {
            let mut signals = StopSignals::listen()?;
            worker.send(command.clone());
            loop {
                tokio::select! {
                    _ = signals.next() => worker.send(AppCommand::Stop(activity)),
                    event = events.recv() => match event {
                        Some(AppEvent::Ended(_, result)) => return result,
                        Some(AppEvent::Failed(error)) => return Err(error),
                        Some(AppEvent::RunningElsewhere(spec)) => return Err(elsewhere(&spec)),
                        Some(event) => commentary.say(event),
                        None => return Ok(()),
                    },
                }
            }
        })
    };
    let mut result = until_it_ends(&command);
    if let Err(Error { hint: Some(Hint::NameTestCommand(Some(usual))), .. }) = &result
        && terminal::is_available()
        && output::confirm(&format!("No test command is set. Use `{usual}`?"))
    {
        worker.send(AppCommand::UseTestCommand(usual.clone()));
        result = until_it_ends(&command);
    }
    if let Err(Error { cause, hint: Some(Hint::ChooseAgents(offer)), .. }) = &result
        && terminal::is_available()
        && let Some(agents) = choose_agents(cause, offer)
    {
        let are_kept = offer.kept_in.is_some();
        result = until_it_ends(&AppCommand::UseAgents { agents, are_kept });
    }
    let wrapup = worker.finish()?;
    report::cost(&wrapup).inspect(|cost| output::note(cost));
    Ok(Finished { wrapup, result })
}

fn choose_agents(cause: &str, offer: &AgentOffer) -> Option<[String; 2]> {
    output::note(&offer.introduction(cause));
    for (number, [a, b]) in (1..).zip(&offer.pairs) {
        output::note(&format!("  {number}  {a} and {b}"));
    }
    if let Some(file) = &offer.kept_in {
        output::note(&format!("Your choice is kept in {}.", file.display()));
    }
    let number: usize = output::ask("Type a number, or press Enter to stop:")?.parse().ok()?;
    offer.pairs.get(number.checked_sub(1)?).cloned()
}

pub fn journey(
    options: WorkerOptions,
    journey: Journey,
    shows: Shows,
    global: GlobalArgs,
) -> Result<Exit> {
    let voice = journey.options.settings.voice;
    let (exports, builds) = (journey.export == ExportStep::Write, journey.builds);
    let finished = run(options, AppCommand::Run(Box::new(journey)), voice)?;
    conclude(finished, shows, (exports, builds), voice, global)
}

/// Prints what came of a journey. The pair says whether it was to export, and to build.
pub fn conclude(
    Finished { wrapup, result }: Finished,
    shows: Shows,
    (exports, builds): (bool, bool),
    voice: Voice,
    global: GlobalArgs,
) -> Result<Exit> {
    let Some(handle) = &wrapup.cookoff else { return result.map(|()| report::exit(&wrapup)) };
    let Some(grilled) = &wrapup.grilled else {
        let saved = handle.cookoff().exam().map_or(0, |exam| exam.calls.len());
        output::note(&format!("{} Finished calls saved: {saved}.", voice.say(Phrase::Stopped)));
        return result.map(|()| Exit::Failed);
    };
    let assessment = handle.assessment();
    let plan =
        (exports || shows != Shows::Cookoff).then(|| Plan::of(handle.cookoff(), &assessment));
    let summary = report::paragraphs([
        ticket_report::export(&wrapup, !builds),
        wrapup.built.iter().map(|built| build::summary(built, voice)).collect(),
    ]);
    match (shows, &plan) {
        _ if global.json => {
            let (commits, usage) =
                (super::trace::commits_if_exported(handle)?, wrapup.cost.total());
            let mut value = json::cookoff(handle, &assessment, plan.as_ref(), &commits, usage);
            value["cost"] = serde_json::json!(wrapup.cost);
            if let Some(built) = &wrapup.built {
                value["build"] = serde_json::json!(built);
            }
            output::json(&value)?;
        }
        (Shows::Tickets(shown), Some(plan)) if !exports => {
            output::print(&ticket_report::preview(handle, plan, shown)?)?;
        }
        (Shows::Tickets(_), _) if result.is_ok() => output::print(&summary)?,
        // After a failed export, the grilled spec is what tickets can be made from by hand.
        (Shows::Cookoff | Shows::Tickets(_), _) => output::print(&report::paragraphs([
            without_record(grilled.trim_start_matches('\u{feff}').trim_end()),
            report::closing(handle, &assessment),
            // The demo's files are about to go.
            if wrapup.demo.is_some() {
                String::new()
            } else {
                report::next_step(handle, &assessment, voice)
            },
            summary,
        ]))?,
    }
    result?;
    match &wrapup.hand_over {
        Some(hand_over) => ticket_report::hand_over(hand_over, handle.paths.root(), global.json),
        None => Ok(report::exit(&wrapup)),
    }
}

fn elsewhere(spec: &std::path::Path) -> Error {
    Error::new(format!("another process is examining {}", files::shown(spec))).with_hint(format!(
        "Wait for it, or watch it and settle its cards with `jeff tui {}`.",
        files::as_argument(spec)
    ))
}
