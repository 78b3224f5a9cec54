//! Opens an exam in the journal, and says what it will do.

use std::path::{Path, PathBuf};

use super::CookoffOptions;
use super::examinable::examinable;
use crate::agent::{self, Failure};
use crate::cookoff::Mode;
use crate::cookoff::grilled::Stamp;
use crate::cookoff::record::{Cookoff, Exam, ExamText, Item, Locked, Scope, Setup};
use crate::cookoff::rules::plan::{self, PARALLEL_FROM};
use crate::cookoff::store::sync::{self, Changes, Effort};
use crate::cookoff::store::{SpecPaths, publish, require_whole_spec, spec_of};
use crate::spec::folders::LeftOut;
use crate::spec::{Moves, Spec, folders, insert};
use crate::sys::git::Git;
use crate::sys::text::{count, list};
use crate::sys::{Error, Result, files, git};
use crate::workspace::paths::STATE;

/// Appends the events that open the exam, all or none of them, and describes it.
pub fn open_exam(options: &CookoffOptions, journal: &mut Locked<'_>) -> Result<String> {
    let CookoffOptions { paths, settings, .. } = options;
    let grilled =
        options.grilled.as_deref().map_or_else(|| Ok(paths.default_grilled()), files::resolve)?;
    let is_new = publish::replaceable(paths, journal.state(), &grilled)?.is_empty();
    let mut changes = Changes::to(journal.state());
    changes.name(paths, &grilled, settings.threshold);
    changes.sync(
        paths,
        &grilled,
        if options.fresh { Effort::Salvage } else { Effort::BothSides },
    )?;
    require_whole_spec(paths, &changes.cookoff)?;
    let saved = &examinable(paths, &changes.cookoff.saved)?;
    if is_new && changes.cookoff.exams.is_empty() && !options.fresh {
        offer_record_of_old_name(paths, &grilled, saved)?;
    }
    changes.name(paths, &grilled, settings.threshold);
    let plan = begin(options, saved, &mut changes, || git::tracks(&grilled))?;
    let plan = plan + &describe_unapplied(journal.state(), &changes.cookoff);
    changes.events.into_iter().try_for_each(|event| journal.append(event))?;
    let recovered =
        " A merge had dropped decisions from the grilled file, and they are back: see `git diff`.";
    let plan = plan + &describe_left_out(paths.sources(saved)?.left_out());
    Ok(plan + if changes.has_recovered { recovered } else { "" })
}

/// What an offline exam would make of `cookoff`.
pub fn unsaved_offline(options: &CookoffOptions, cookoff: &Cookoff) -> Result<Cookoff> {
    let options = CookoffOptions { mode: Some(Mode::Offline), ..options.clone() };
    let (paths, mut changes) = (&options.paths, Changes::to(cookoff));
    changes.name(paths, &paths.default_grilled(), options.settings.threshold);
    begin(&options, &paths.read(&cookoff.saved)?, &mut changes, || false)?;
    Ok(changes.cookoff)
}

fn begin(
    options: &CookoffOptions,
    saved: &str,
    changes: &mut Changes,
    is_shared: impl FnOnce() -> bool,
) -> Result<String> {
    changes.add(plan::revision(&changes.cookoff, saved));
    let by_models = changes.cookoff.exam().filter(|exam| exam.setup.mode != Mode::Offline);
    if options.mode == Some(Mode::Offline)
        && by_models.is_some_and(|exam| {
            exam.is_finished() && plan::has_examined(exam, &changes.cookoff.spec)
        })
    {
        return Ok(
            "Offline: models have examined this text already, and all that they found stands."
                .into(),
        );
    }

    let (mode, why) = choose_mode(options.mode, &changes.cookoff);
    let agents = Some(options.examiners(&changes.cookoff)?).filter(|_| mode != Mode::Offline);
    let setup = as_before(Setup { mode, agents }, options, &changes.cookoff);
    let exams_before = changes.cookoff.exams.len();
    changes.add(plan::opening(&changes.cookoff, &setup, options.fresh, is_shared));
    let work = describe_work(&changes.cookoff, changes.cookoff.exams.len() > exams_before);
    let needs_no_call =
        changes.cookoff.exam().filter(|exam| !exam.is_finished() && !exam.needs_agents());
    changes.add(needs_no_call.map(|exam| plan::closing(&changes.cookoff, exam)));

    let cookoff = &changes.cookoff;
    let required = options.needed_agents(cookoff).filter(|_| options.needs_a_call(cookoff));
    for identity in required.into_iter().flatten() {
        options.agent(&identity)?;
        // Each line is sent behind its number.
        let sent = cookoff.spec.without_embedded_files(1..=cookoff.spec.line_count());
        let size = sent.chars().count() + 7 * sent.lines().count();
        if !agent::can_take(&identity, size) {
            return Err(Failure::Overflow.into_error(&identity.name));
        }
    }
    let files = match cookoff.spec.files() {
        [] => String::new(),
        all => format!(
            "One spec of {}: {}. ",
            count(all.len(), "file"),
            list(all.iter().map(|it| &it.name))
        ),
    };
    Ok(format!("{files}{why}{}{work}", describe_agents(&setup, options)))
}

fn describe_left_out(mut all: Vec<(PathBuf, LeftOut)>) -> String {
    const MOST_NAMED: usize = 10;
    let sentence = |alike: &[(PathBuf, LeftOut)]| {
        let why = match alike[0].1 {
            LeftOut::NotOfLayout => {
                "as this kind of folder has no such file (to have one examined, name all the files)"
            }
            LeftOut::Link => "as jeff follows no link",
            LeftOut::Ignored => "as ignored by git",
            LeftOut::NoDocument => "as neither Markdown, text nor a contract",
        };
        let names = list(alike.iter().take(MOST_NAMED).map(|(way, _)| way.display()));
        match alike.len().saturating_sub(MOST_NAMED) {
            0 => format!(" Left out, {why}: {names}."),
            more => format!(" Left out, {why}: {names} and {more} more."),
        }
    };
    all.sort_by_key(|(_, why)| *why);
    all.chunk_by(|first, second| first.1 == second.1).map(sentence).collect()
}

fn describe_unapplied(before: &Cookoff, after: &Cookoff) -> String {
    let was_applied = |item: &&Item| {
        let same = before.items.get(&item.id).filter(|it| it.question.text == item.question.text);
        same.is_some_and(Item::is_applied) && !item.is_applied() && !item.rulings.is_empty()
    };
    match list(after.standing().filter(was_applied).map(|item| item.id)) {
        ids if ids.is_empty() => ids,
        ids => format!(
            " The spec no longer says what was written into it for {ids}. No ruling is lost."
        ),
    }
}

/// Said only where the settings would lead one to expect others.
fn describe_agents(setup: &Setup, options: &CookoffOptions) -> String {
    let usual = Setup { mode: setup.mode, agents: Some(options.usual_agents()) };
    match &setup.agents {
        Some([a, b]) if !setup.matches(&usual) => {
            format!(" This spec's agents are {a} and {b}; --agents chooses others.")
        }
        Some(_) | None => String::new(),
    }
}

/// A colleague's exam stands, whichever agents and models are usual here, unless others are named.
fn as_before(setup: Setup, options: &CookoffOptions, cookoff: &Cookoff) -> Setup {
    let stands = |exam: &&Exam| {
        let is_a_colleagues = matches!(exam.text, ExamText::Marks(_));
        is_a_colleagues
            && exam.setup.mode == setup.mode
            && exam.is_finished()
            && plan::has_examined(exam, &cookoff.spec)
    };
    let earlier =
        cookoff.exam().filter(stands).filter(|_| !options.fresh && !options.names_agents());
    earlier.map_or(setup.clone(), |exam| exam.setup.clone())
}

/// A spec that was renamed or moved without its grilled file should not start again in silence.
fn offer_record_of_old_name(paths: &SpecPaths, grilled: &Path, saved: &str) -> Result<()> {
    let spec = Spec::new(saved);
    let beside =
        grilled.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    // Nobody moves a spec to where jeff saves its own.
    let may_have_moved = !paths.key(&paths.spec).starts_with(STATE);
    let elsewhere = may_have_moved.then(|| Git(paths.root()).visible_files(&["*.grilled.md"]).ok());
    let elsewhere = elsewhere.into_iter().flatten().flatten().map(|path| paths.root().join(path));
    let others = beside.map(|entry| entry.path()).filter(|path| folders::is_grilled(path));
    let others = others.chain(elsewhere);
    for other in others {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        if other.with_file_name(name.replace(".grilled.md", ".md")).exists() {
            continue;
        }
        let text = sync::read(&other).unwrap_or_default();
        if Stamp::read(&text).is_some_and(|stamp| !spec_of(&other, &stamp).exists()) {
            let old = Spec::new(&insert::strip(&text));
            if !Moves::between(&old, &spec).rewrites(&old) {
                let (from, to) = (files::as_argument(&other), files::as_argument(grilled));
                return Err(Error::new(format!(
                    "{} holds this spec's decisions, under its old name",
                    files::shown(&other)
                ))
                .with_hint(format!(
                    "To keep them, run `mv {from} {to}`. To start again, add --fresh."
                )));
            }
        }
    }
    Ok(())
}

fn choose_mode(asked: Option<Mode>, cookoff: &Cookoff) -> (Mode, String) {
    let earlier =
        cookoff.exams.iter().map(|exam| exam.setup.mode).rfind(|mode| *mode != Mode::Offline);
    let lines = count(cookoff.spec.line_count(), "line");
    match (asked, earlier) {
        (Some(Mode::Offline), None) => (Mode::Offline, "Offline: not examined by models.".into()),
        (Some(Mode::Offline), Some(_)) => (
            Mode::Offline,
            "Offline: the agents' earlier questions are kept, but no agent has read all of this text.".into(),
        ),
        (Some(mode), Some(earlier)) if mode == earlier => {
            (mode, format!("Mode: {}, as before.", mode.name()))
        }
        (Some(mode), _) => (mode, format!("Mode: {}, as you asked.", mode.name())),
        // Growing past the limit is no reason to pay for the whole spec again.
        (None, Some(mode)) => (mode, format!("Mode: {}, as before.", mode.name())),
        (None, None) if cookoff.spec.line_count() >= PARALLEL_FROM => {
            (Mode::Parallel, format!("Mode: parallel, for {lines} ({PARALLEL_FROM} or more), so both agents work at once."))
        }
        (None, None) => (Mode::Relay, format!("Mode: relay, for {lines} (under {PARALLEL_FROM}), so the agents take turns.")),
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
