//! Whether a task that is to be built still says what its spec says.

use super::trace::SpecCommits;
use crate::cookoff::Id;
use crate::cookoff::record::{Event, Part};
use crate::cookoff::rules::Assessment;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::spec::{Moves, Spec};
use crate::sys::git::AsyncGit;
use crate::sys::text::list;
use crate::sys::threads::wait_for;
use crate::sys::{Result, files};
use crate::tasks::store::Store;
use crate::tasks::{Origin, Task};
use crate::tickets::trackers::{is_edited_by_hand, takes_new_text};
use crate::tickets::{Plan, Ticket, answer};
use crate::workspace::settings::TrackerKind;

/// What has become of a task's part of its spec, unless the Chef has let that pass.
pub struct Drift {
    /// Once this is among the task's [`Origin::waived`], it holds the task back no more.
    pub mark: String,
    pub what: String,
    /// What else the Chef can do, as a sentence.
    remedy: String,
}

enum Lookup<'a> {
    Found(Box<Comparison<'a>>),
    /// There is nothing to compare the task with.
    Missing(Drift),
}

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
    let Lookup::Found(it) = Lookup::of(store, task, from_a_spec(task)?).ok()? else {
        return None;
    };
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
    let origin = from_a_spec(task)?;
    let why = || -> Result<_> {
        let lookup = Lookup::of(store, task, origin)?;
        let answers = match &lookup {
            Lookup::Found(it) if origin.is_rework => it.needless_rework()?,
            Lookup::Found(it) => it.changed_answers()?,
            Lookup::Missing(_) => None,
        };
        let told = |Drift { what, remedy, .. }| {
            let id = shell_words::quote(&task.id.to_string()).into_owned();
            format!("{what}.\n{remedy} To build the task as it is, run `cook lock {id}`.")
        };
        Ok(answers.or(lookup.drift(origin)?.map(told)))
    };
    why().unwrap_or_else(|error| {
        Some(format!("its decisions cannot be checked until this is mended: {}", error.cause))
    })
}

pub fn drift(store: &Store, task: &Task) -> Result<Option<Drift>> {
    let Some(origin) = from_a_spec(task) else { return Ok(None) };
    Lookup::of(store, task, origin)?.drift(origin)
}

/// Lets tasks pass the edits that `apply` makes, since those say only what their decisions do.
pub fn across_apply<T>(
    handle: &mut CookoffHandle,
    apply: impl FnOnce(&mut CookoffHandle) -> Result<T>,
) -> Result<T> {
    let (store, before) = (Store::of(&handle.paths.workspace), handle.cookoff().clone());
    let applied = apply(handle)?;
    if !store.is_set_up() || before.saved == handle.cookoff().saved {
        return Ok(applied);
    }
    let plans = [&before, handle.cookoff()].map(|it| Plan::of(it, &Assessment::of(it, false)));
    let edit = |old: &Part| {
        let new = plans[1].split.parts.iter().find(|new| new.id == old.id)?;
        Some((plans[0].wording(old), plans[1].wording(new))).filter(|(old, new)| old != new)
    };
    let edits: Vec<_> = plans[0].split.parts.iter().filter_map(edit).collect();
    let next = |origin: &Origin| {
        let is_due = |(old, new): &&(String, String)| {
            (origin.wordings.contains(old) || origin.waived.contains(old))
                && !origin.wordings.contains(new)
        };
        edits.iter().find(is_due).map(|(_, new)| new.clone())
    };
    let mut writer = store.lock()?;
    let ids = writer.ids_where(|task| {
        !task.status.is_finished() && task.ticket.as_ref().and_then(next).is_some()
    });
    writer.edit_all(&ids, |mut task| {
        task.ticket.iter_mut().for_each(|origin| origin.wordings.extend(next(origin)));
        Ok(task)
    })?;
    Ok(applied)
}

fn from_a_spec(task: &Task) -> Option<&Origin> {
    task.ticket.as_ref().filter(|origin| !origin.spec.is_empty())
}

impl<'a> Lookup<'a> {
    fn of(store: &'a Store, task: &'a Task, origin: &'a Origin) -> Result<Self> {
        let name = wait_for(async || AsyncGit(store.root()).name_now(&origin.spec).await)?;
        let Ok(paths) = SpecPaths::of(&store.root().join(&name)) else {
            return Ok(Self::Missing(Drift {
                mark: "no spec".into(),
                what: format!("its spec, {name}, is missing, so nothing shows that it is current"),
                remedy: "Bring the file back. If it has a new name, run `jeff cookoff` and \
                         `jeff tickets --to local` on that."
                    .into(),
            }));
        };
        let spec = files::as_argument(paths.named());
        let Some(handle) = CookoffHandle::at(paths)? else {
            return Ok(Self::Missing(Drift {
                mark: "no record".into(),
                what: format!(
                    "this checkout has no record of the decisions on {spec}, so nothing shows \
                     that the task is current"
                ),
                remedy: format!("Bring its grilled file back, or run `jeff cookoff {spec}`."),
            }));
        };
        let assessment = handle.assessment();
        Ok(Self::Found(Box::new(Comparison { store, task, origin, assessment, handle, spec })))
    }

    fn drift(self, origin: &Origin) -> Result<Option<Drift>> {
        let drift = match self {
            Self::Found(_) if origin.is_rework => None,
            Self::Found(it) => it.changed_text()?,
            Self::Missing(drift) => Some(drift),
        };
        Ok(drift.filter(|drift| !origin.waived.contains(&drift.mark)))
    }
}

impl Comparison<'_> {
    /// The task's part of the plan, even if that is ticked. Ids may differ between checkouts.
    fn part<'p>(&self, plan: &'p Plan) -> Option<&'p Part> {
        let ticked = plan.split.parts.iter().filter(|part| part.done);
        let parts = || plan.kept().map(|ticket| &ticket.part).chain(ticked.clone());
        let (exports, id) = (&self.handle.cookoff().ticketing.exports, self.task.id.to_string());
        let has_title = |part: &&Part| part.title == self.task.title;
        let has_id = |part: &&Part| part.id == self.origin.id;
        let is_exported_as_it = |part: &&Part| {
            exports.get(&(TrackerKind::Local, part.id)).is_some_and(|it| it.reference == id)
        };
        (parts().filter(has_title).find(has_id))
            .or_else(|| parts().find(is_exported_as_it))
            .or_else(|| parts().find(has_title))
            .or_else(|| parts().find(has_id))
    }

    fn changed_ticket<'p>(&self, plan: &'p Plan) -> Option<&'p Ticket> {
        let id = self.part(plan)?.id;
        plan.kept().find(|it| it.id() == id).filter(|it| plan.digest(it) != self.origin.digest)
    }

    /// It goes by the spec on disk, which may not have been examined yet.
    fn changed_text(&self) -> Result<Option<Drift>> {
        let (saved, mut cookoff) = (self.handle.read_spec()?, self.handle.cookoff().clone());
        if *cookoff.saved != saved {
            let moves = Moves::between(&cookoff.spec, &Spec::new(&saved));
            let edit = Event::Revised { saved, moves, touched: Vec::new(), pasted: Vec::new() };
            cookoff.apply(jiff::Timestamp::now(), edit);
        }
        let (plan, spec) = (Plan::of(&cookoff, &self.assessment), &self.spec);
        let Some(part) = self.part(&plan) else {
            return Ok(Some(Drift {
                mark: "no ticket".into(),
                what: format!("its part of {spec} has been deleted, or its ticket dropped"),
                remedy: format!("To give it up, run `cook abandon {} REASON`.", self.task.id),
            }));
        };
        let mark = plan.wording(part);
        // A task of version 0.1.0 has no mark to compare.
        if self.origin.wordings.is_empty() || self.origin.wordings.contains(&mark) {
            return Ok(None);
        }
        let what = format!("its part of {spec} has been edited since the task was written");
        Ok(Some(Drift { mark, what, remedy: self.how_to_renew()? }))
    }

    fn changed_answers(&self) -> Result<Option<String>> {
        let (origin, plan) = (self.origin, Plan::of(self.handle.cookoff(), &self.assessment));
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
        let remedy = self.how_to_renew()?;
        Ok(Some(format!(
            "the answer to {changed} has changed since the task was written.\n{remedy}"
        )))
    }

    fn how_to_renew(&self) -> Result<String> {
        let Self { store, task, origin, spec, .. } = self;
        let (id, mut steps) = (&task.id, Vec::new());
        if self.handle.is_outdated() {
            steps.push(format!("run `jeff cookoff {spec}`"));
        }
        if !takes_new_text(task) {
            steps.push(format!("run `cook retry {id}`, which sets its work so far aside"));
        }
        let file = store.find(&id.to_string())?;
        if is_edited_by_hand(origin, &store.text_beside(&file, "task.md")?) {
            let text = files::shown(&store.beside(&file, "task.md"));
            steps.push(format!("move {text} elsewhere, since it was edited by hand"));
        }
        steps.push(format!("run `jeff tickets {spec} --to local`"));
        Ok(format!("To renew it, {}.", steps.join(", and then ")))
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
