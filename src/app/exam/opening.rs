//! Opens an exam in the journal, and says what it will do.

use jiff::Timestamp;

use super::CookoffOptions;
use crate::agent::{self, Failure, Identity};
use crate::cookoff::Mode;
use crate::cookoff::record::{Cookoff, Event, Locked, Scope, Setup, Status, VERSION};
use crate::cookoff::rules::plan::{self, PARALLEL_FROM};
use crate::cookoff::rules::{grilled, questions};
use crate::cookoff::store::publish::{self, Found};
use crate::spec::{Spec, insert};
use crate::sys::text::count;
use crate::sys::{Result, files};

/// Appends the events that open the exam, all or none of them, and describes it.
pub fn open_exam(
    options: &CookoffOptions,
    saved: &str,
    journal: &mut Locked<'_>,
) -> Result<String> {
    let mut cookoff = journal.state().clone();
    let (events, plan) = opening(options, saved, &mut cookoff)?;
    events.into_iter().try_for_each(|event| journal.append(event))?;
    Ok(plan)
}

/// What an offline exam would make of `cookoff`.
pub fn unsaved_offline(options: &CookoffOptions, mut cookoff: Cookoff) -> Result<Cookoff> {
    let options = CookoffOptions { mode: Some(Mode::Offline), ..options.clone() };
    opening(&options, &crate::spec::read_file(&options.paths.spec)?, &mut cookoff)?;
    Ok(cookoff)
}

/// Applies the events that open the exam, and returns them with a description.
fn opening(
    options: &CookoffOptions,
    saved: &str,
    cookoff: &mut Cookoff,
) -> Result<(Vec<Event>, String)> {
    let CookoffOptions { paths, settings, .. } = options;
    let grilled =
        options.grilled.as_deref().map_or_else(|| Ok(paths.default_grilled()), files::resolve)?;
    let found = publish::find(paths, cookoff, &grilled)?;

    let mut events = Vec::new();
    let mut add = |cookoff: &mut Cookoff, event: &dyn Fn(&Cookoff) -> Option<Event>| {
        if let Some(event) = event(cookoff) {
            cookoff.apply(Timestamp::now(), event.clone());
            events.push(event);
        }
    };
    let (spec, grilled, threshold) =
        (paths.key(&paths.spec), paths.key(&grilled), settings.threshold);
    add(cookoff, &|now| {
        (now.spec_path != spec).then(|| Event::Created { version: VERSION, spec: spec.into() })
    });
    add(cookoff, &|now| {
        let is_new = (&*now.grilled_path, now.threshold) != (grilled, threshold);
        is_new.then(|| Event::Configured { grilled: grilled.into(), threshold })
    });
    if let Found::Foreign(text) = &found {
        let carried = grilled::carried(text);
        if !carried.is_empty() {
            add(cookoff, &|now| plan::revision(now, &insert::strip(text)));
            add(cookoff, &|now| {
                Some(Event::Imported { decisions: questions::adopt(now, carried.clone()) })
            });
        }
        add(cookoff, &|_| Some(Event::Wrote { digest: Spec::new(text).digest().to_owned() }));
    }
    add(cookoff, &|now| plan::revision(now, saved));

    let (mode, why) = choose_mode(options.mode, cookoff);
    let agents = (mode != Mode::Offline)
        .then(|| settings.agents.each_ref().map(|name| Identity::of(name, settings)));
    let setup = Setup { mode, agents };
    let exams_before = cookoff.exams.len();
    add(cookoff, &|now| plan::opening(now, &setup, options.fresh));
    let work = describe_work(cookoff, cookoff.exams.len() > exams_before);
    add(cookoff, &|now| {
        let exam =
            now.exam().filter(|exam| exam.status != Status::Finished && !exam.needs_agents());
        exam.map(|exam| plan::closing(now, exam))
    });

    let required = options.needed_agents(cookoff).filter(|_| options.needs_a_call(cookoff));
    for identity in required.into_iter().flatten() {
        options.agent(&identity)?;
        // Each line is sent behind its number.
        if !agent::can_take(
            &identity,
            cookoff.spec.text().chars().count() + 7 * cookoff.spec.line_count(),
        ) {
            return Err(Failure::Overflow.into_error(&identity.name));
        }
    }
    Ok((events, format!("{why}{work}")))
}

fn choose_mode(asked: Option<Mode>, cookoff: &Cookoff) -> (Mode, String) {
    let earlier =
        cookoff.exams.iter().map(|exam| exam.setup.mode).rfind(|mode| *mode != Mode::Offline);
    let lines = count(cookoff.spec.line_count(), "line");
    match (asked, earlier) {
        (Some(Mode::Offline), None) => (Mode::Offline, "Offline: not examined by models.".into()),
        (Some(Mode::Offline), Some(_)) => {
            let why = "Offline: not examined by models. This sets aside their earlier cards and \
                       decisions; a run without --offline brings those back.";
            (Mode::Offline, why.into())
        }
        (Some(mode), Some(earlier)) if mode == earlier => {
            (mode, format!("Mode: {}, as before.", mode.name()))
        }
        (Some(mode), _) => (mode, format!("Mode: {}, as you asked.", mode.name())),
        // Growing past the limit is no reason to pay for the whole spec again.
        (None, Some(mode)) => (mode, format!("Mode: {}, as before.", mode.name())),
        (None, None) if cookoff.spec.line_count() >= PARALLEL_FROM => {
            (Mode::Parallel, format!("Mode: parallel, for {lines} ({PARALLEL_FROM} or more)."))
        }
        (None, None) => (Mode::Relay, format!("Mode: relay, for {lines} (under {PARALLEL_FROM}).")),
    }
}

fn describe_work(cookoff: &Cookoff, is_new: bool) -> String {
    let Some(exam) = cookoff.exam().filter(|exam| exam.setup.mode != Mode::Offline) else {
        return String::new();
    };
    match &exam.scope {
        _ if !exam.needs_agents() => " Nothing has changed, so nothing is asked again.".into(),
        _ if !is_new => format!(" Resuming with {} saved.", count(exam.calls.len(), "call")),
        Scope::Changes { changed, removed } if changed.is_empty() => {
            format!(" Examining only the removal of {}.", count(removed.len(), "section"))
        }
        Scope::Changes { changed, .. } => {
            format!(" Examining only {}.", count(changed.len(), "changed section"))
        }
        Scope::Whole | Scope::Fresh => long_spec_warning(&cookoff.spec).into(),
    }
}

fn long_spec_warning(spec: &Spec) -> &'static str {
    if spec.text().len() > 400_000 { " A model may refuse a spec this long." } else { "" }
}
