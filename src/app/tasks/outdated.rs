//! Whether a task that is to be built still says what its spec says.

use super::trace::SpecCommits;
use crate::cookoff::Id;
use crate::cookoff::rules::Assessment;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::git::AsyncGit;
use crate::sys::text::list;
use crate::sys::threads::wait_for;
use crate::sys::{Result, files};
use crate::tasks::store::Store;
use crate::tasks::{Origin, Task};
use crate::tickets::trackers::{is_edited_by_hand, takes_new_text};
use crate::tickets::{Plan, Ticket, answer};
use crate::workspace::settings::TrackerKind;

/// A task beside the record of the spec that it was made from.
struct Comparison<'a> {
    store: &'a Store,
    task: &'a Task,
    origin: &'a Origin,
    handle: CookoffHandle,
    assessment: Assessment,
    /// The spec as a command names it.
    spec: String,
}

/// What to do before a task starts again, if its spec has changed in any way.
pub fn advice(store: &Store, task: &Task) -> Option<String> {
    let it = Comparison::of(store, task).ok()??;
    if it.origin.is_rework {
        return it.superseded().map(|why| format!("It will not be built, because {why}"));
    }
    let plan = Plan::of(it.handle.cookoff(), &it.assessment);
    it.changed_ticket(&plan).map(|_| {
        format!(
            "Its ticket or one of its decisions has changed since it was exported. \
             Run `jeff tickets {} --to local` first, which renews its text.",
            it.spec
        )
    })
}

/// Why a build must not go on with the task, and the commands that put it right.
pub fn why_it_waits(store: &Store, task: &Task) -> Option<String> {
    let why = || match Comparison::of(store, task)? {
        Some(it) if it.origin.is_rework => it.needless_rework(),
        Some(it) => it.changed_answers(),
        None => Ok(None),
    };
    why().unwrap_or_else(|error| {
        Some(format!("its decisions cannot be checked until this is mended: {}", error.cause))
    })
}

impl<'a> Comparison<'a> {
    /// `None` if the task has no spec, or this checkout has no record of it.
    fn of(store: &'a Store, task: &'a Task) -> Result<Option<Self>> {
        let Some(origin) = &task.ticket else { return Ok(None) };
        let name = wait_for(async || AsyncGit(store.root()).name_now(&origin.spec).await)?;
        let Ok(paths) = SpecPaths::of(&store.root().join(name)) else { return Ok(None) };
        let spec = files::as_argument(paths.named());
        let Some(handle) = CookoffHandle::at(paths)? else { return Ok(None) };
        Ok(Some(Self { store, task, origin, assessment: handle.assessment(), handle, spec }))
    }

    /// Ids may differ between checkouts, so they count last.
    fn changed_ticket<'p>(&self, plan: &'p Plan) -> Option<&'p Ticket> {
        let id = self.task.id.to_string();
        let is_exported_as_it = |ticket: &&Ticket| {
            let mut exports = ticket.exports.iter();
            exports.any(|(kind, export)| *kind == TrackerKind::Local && export.reference == id)
        };
        let namesakes = plan.kept().filter(|ticket| ticket.part.title == self.task.title);
        let ticket = plan
            .kept()
            .find(is_exported_as_it)
            .or_else(|| namesakes.min_by_key(|ticket| ticket.id() != self.origin.id))
            .or_else(|| plan.kept().find(|ticket| ticket.id() == self.origin.id))?;
        (plan.digest(ticket) != self.origin.digest).then_some(ticket)
    }

    fn changed_answers(&self) -> Result<Option<String>> {
        let Self { store, task, origin, spec, .. } = self;
        let plan = Plan::of(self.handle.cookoff(), &self.assessment);
        let Some(ticket) = self.changed_ticket(&plan) else { return Ok(None) };
        let differs = |id: Id, now: &str| {
            match origin.answers.iter().find(|built| built.decision == id.0) {
                Some(built) => built.text != now,
                // A task of version 0.1.0 names its decisions, but none of their answers.
                None => !origin.answers.is_empty() || !origin.decisions.contains(&id.0),
            }
        };
        let changed = plan
            .decisions(ticket)
            .filter(|it| answer(it).is_some_and(|now| differs(it.id, &now.decision)));
        let changed = list(changed.map(|decision| decision.id));
        if changed.is_empty() {
            return Ok(None);
        }
        let (id, mut steps) = (&task.id, Vec::new());
        if !takes_new_text(task) {
            steps.push(format!("run `cook retry {id}`, which sets its work so far aside"));
        }
        let file = store.find(&id.to_string())?;
        if is_edited_by_hand(origin, &store.text_beside(&file, "task.md")?) {
            let text = files::shown(&store.beside(&file, "task.md"));
            steps.push(format!("move {text} elsewhere, since it was edited by hand"));
        }
        steps.push(format!("run `jeff tickets {spec} --to local`"));
        Ok(Some(format!(
            "the answer to {changed} has changed since the task was written.\nTo renew it, {}.",
            steps.join(", and then ")
        )))
    }

    /// For a rework task: the answer that it builds is no longer the answer.
    fn superseded(&self) -> Option<String> {
        let built = self.origin.answers.first()?;
        let decision = self.assessment.decisions.iter().find(|it| it.id.0 == built.decision)?;
        let (id, task, spec) = (decision.id, &self.task.id, &self.spec);
        (decision.settled.as_ref().map(|now| &now.decision) != Some(&built.text)).then(|| {
            format!(
                "it has an earlier answer to {id}. Run `cook abandon {task} REASON`. \
                 `jeff decide {spec} {id}` then says whether another task is needed."
            )
        })
    }

    fn needless_rework(&self) -> Result<Option<String>> {
        let superseded = self.superseded();
        // Its own commit hides the earlier ones, and is what it has to change.
        if superseded.is_some() || self.task.is_reworked_in_place() {
            return Ok(superseded);
        }
        let mut decisions = self.assessment.decisions.iter();
        let Some(decision) = decisions.find(|it| self.origin.decisions.contains(&it.id.0)) else {
            return Ok(None);
        };
        let is_needed = SpecCommits::read(self.store, self.handle.cookoff())?.is_outdated(decision);
        Ok((!is_needed).then(|| {
            format!(
                "no work that has landed follows an earlier answer to {} any more, so it has \
                 nothing to change.\n`cook abandon {} REASON` closes it.",
                decision.id, self.task.id
            )
        }))
    }
}
