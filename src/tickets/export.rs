//! Writes a cookoff's tickets to a tracker. Running it again only does what is still missing.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use crate::cookoff::record::{Event, Export, RunLock, TicketId};
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::git::Git;
use crate::sys::text::digest;
use crate::sys::{Error, Hint, Result};
use crate::tickets::trackers::{self, Batch, EarlierTicket, HandOver, References, Tracker};
use crate::tickets::{MOST_TICKETS, Plan, Ticket};
use crate::workspace::settings::Settings;
use crate::workspace::settings::TrackerKind;

/// A tracker that has been checked.
pub struct Destination {
    pub kind: TrackerKind,
    /// Where tickets go, in words.
    pub description: String,
    tracker: Box<dyn Tracker>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportStatus {
    Created,
    Unchanged,
    Rewritten,
    /// It has changed here, and the tracker's copy was left alone.
    Stale,
    /// It was exported, and has since been finished or taken out there.
    Retired,
}

#[derive(Debug, Clone)]
pub struct Exported {
    pub kind: TrackerKind,
    pub plan: Plan,
    pub project: Option<String>,
    pub tickets: Vec<(TicketId, String, ExportStatus)>,
    /// In the tracker, though dropped or no longer in the spec.
    pub orphans: Vec<String>,
    /// Still open in the tracker, though ticked in the plan.
    pub ticked: Vec<String>,
}

impl Destination {
    pub async fn prepare(
        named: Option<TrackerKind>,
        settings: &Settings,
        paths: &SpecPaths,
    ) -> Result<Self> {
        let (kind, mut tracker) = trackers::choose(named, settings, paths).await?;
        Ok(Self { kind, description: tracker.prepare().await?, tracker })
    }

    /// `progress` hears of each ticket once it is safely there.
    pub async fn export(
        &mut self,
        handle: &mut CookoffHandle,
        progress: &dyn Fn(&Ticket, &str, ExportStatus),
        notify: &dyn Fn(String),
    ) -> Result<Exported> {
        let exported = self.write(handle, progress, notify).await;
        self.tracker.close();
        exported
    }

    async fn write(
        &mut self,
        handle: &mut CookoffHandle,
        progress: &dyn Fn(&Ticket, &str, ExportStatus),
        notify: &dyn Fn(String),
    ) -> Result<Exported> {
        let busy =
            || Error::new("another process is exporting these tickets").with_hint("Wait for it.");
        let _lock = RunLock::take_for_export(&handle.paths.create_folder()?)?.ok_or_else(busy)?;
        handle.refresh()?;
        let (assessment, again) = (handle.assessment(), Hint::Examine(handle.paths.spec.clone()));
        if !assessment.finished {
            return Err(
                Error::new("the cookoff is not finished, so nothing is exported").with_hint(again)
            );
        }
        if handle.is_outdated() {
            return Err(Error::new(
                "the spec has been edited since it was examined, so nothing is exported",
            )
            .with_hint(again));
        }

        let plan = Plan::of(handle.cookoff(), &assessment);
        if plan.kept().count() > MOST_TICKETS {
            return Err(Error::new(format!(
                "one export takes {MOST_TICKETS} tickets at most, and this spec has {}",
                plan.kept().count()
            ))
            .with_hint("Divide the spec into several files."));
        }
        let ticketing = handle.cookoff().ticketing.clone();
        let key = ticketing.key.clone().unwrap_or_else(|| key(handle));
        if ticketing.key.is_none() {
            handle.record(Event::Keyed { key: key.clone() })?;
        }
        if ticketing.fixed.as_ref() != Some(&plan.split) {
            handle.record(Event::Fixed { split: Box::new((*plan.split).clone()) })?;
        }

        let batch = Batch { key: &key, plan: &plan, notify };
        let resume = |error: Error| {
            let safe = "No ticket is created twice. Mend the cause";
            let first = match &error.hint {
                Some(Hint::Advice(advice)) => format!("{advice} {safe}"),
                Some(_) => return error,
                None => safe.to_owned(),
            };
            error.with_hint(Hint::Retry(first))
        };
        let mut found = self.tracker.open(&batch).await.map_err(resume)?;
        let recorded = |id| ticketing.exports.get(&(self.kind, id));
        let (mut exports, mut retired) = (BTreeMap::new(), BTreeSet::new());
        for ((_, id), export) in
            ticketing.exports.iter().filter(|((kind, _), _)| *kind == self.kind)
        {
            let there = found.iter().find(|found| found.reference == export.reference);
            let is_renumbered = || {
                let title = plan.kept().find(|it| it.id() == *id).map(|it| self.tracker.title(it));
                found.iter().any(|found| found.id == *id && Some(&found.title) == title.as_ref())
            };
            if there.is_none()
                && !(self.kind == TrackerKind::Local && is_renumbered())
                && self.tracker.was_retired(&export.reference, &found)?
            {
                retired.insert(*id);
            }
            let mut export = export.clone();
            // Git may have brought back an older text of a task than the one that was last written.
            if let Some(task) = there.filter(|_| self.kind == TrackerKind::Local) {
                export.digest.clone_from(&task.digest);
            }
            exports.extend((there.is_some() || retired.contains(id)).then_some((*id, export)));
        }
        let mut orphans: BTreeSet<_> = found.iter().map(|found| found.reference.clone()).collect();
        let done = plan.split.parts.iter().filter(|part| part.done);
        let done: BTreeSet<_> = done.map(|part| (part.id, &part.title)).collect();
        let mut ticked = Vec::new();
        for earlier in found.iter().filter(|found| done.contains(&(found.id, &found.title))) {
            orphans.remove(&earlier.reference);
            ticked.extend((!earlier.is_closed).then(|| earlier.reference.clone()));
        }
        found.retain(|found| !done.contains(&(found.id, &found.title)));
        found.retain(|found| exports.values().all(|export| export.reference != found.reference));
        // Stored by a call that then failed, or by another checkout, whose ids may differ.
        for ticket in plan.kept() {
            let title = self.tracker.title(ticket);
            let namesakes = (0..found.len()).filter(|index| found[*index].title == title);
            let stored = namesakes.min_by_key(|index| found[*index].id != ticket.id());
            if let (Some(index), Entry::Vacant(entry)) = (stored, exports.entry(ticket.id())) {
                let EarlierTicket { reference, digest, .. } = found.remove(index);
                entry.insert(Export { reference, digest });
            }
        }

        let mut references: References =
            exports.iter().map(|(id, export)| (*id, export.reference.clone())).collect();
        let (mut tickets, mut unrecorded, mut told) = (Vec::new(), Vec::new(), 0);
        let kept: Vec<_> = plan.kept().collect();
        let mut record = |unrecorded: Vec<Event>, tickets: &[(TicketId, String, ExportStatus)]| {
            handle.record_all(unrecorded)?;
            for (ticket, (_, reference, status)) in kept.iter().zip(tickets).skip(told) {
                progress(ticket, reference, *status);
            }
            told = tickets.len();
            Ok::<_, Error>(())
        };
        for ticket in plan.kept() {
            let (id, mut digest) = (ticket.id(), plan.digest(ticket));
            let status = match exports.get(&id) {
                Some(_) if retired.contains(&id) => ExportStatus::Retired,
                Some(export) if export.digest == digest => ExportStatus::Unchanged,
                Some(_)
                    if self
                        .tracker
                        .rewrite(&batch, ticket, &references)
                        .await
                        .map_err(resume)? =>
                {
                    ExportStatus::Rewritten
                }
                Some(_) => ExportStatus::Stale,
                None => {
                    let reference =
                        self.tracker.create(&batch, ticket, &references).await.map_err(resume)?;
                    references.insert(id, reference);
                    ExportStatus::Created
                }
            };
            if matches!(status, ExportStatus::Stale | ExportStatus::Retired) {
                digest.clone_from(&exports[&id].digest);
            }
            let export = Export { reference: references[&id].clone(), digest };
            if recorded(id) != Some(&export) {
                unrecorded.push(Event::Exported { tracker: self.kind, id, export: export.clone() });
            }
            orphans.remove(&export.reference);
            tickets.push((id, export.reference, status));
            if !self.tracker.holds_back() {
                record(std::mem::take(&mut unrecorded), &tickets)?;
            }
        }
        self.tracker.flush(&batch).map_err(resume)?;
        record(unrecorded, &tickets)?;
        references.retain(|id, _| !retired.contains(id));
        self.tracker.link(&batch, &references).await.map_err(resume)?;

        Ok(Exported {
            kind: self.kind,
            project: self.tracker.project().map(str::to_owned),
            plan,
            tickets,
            orphans: orphans.into_iter().collect(),
            ticked,
        })
    }

    pub async fn hand_over(&mut self) -> Result<Option<HandOver>> {
        self.tracker.hand_over().await
    }
}

/// The same in every checkout of a repository, so that each finds the others' tickets.
fn key(handle: &CookoffHandle) -> String {
    let (root, cookoff) = (handle.paths.root(), handle.cookoff());
    let first_commit = Git(root).run(["rev-list", "--max-parents=0", "--first-parent", "HEAD"]);
    let repository = first_commit.unwrap_or_else(|_| root.display().to_string());
    let title = cookoff.spec.outline().title.as_deref().unwrap_or_default();
    digest(format!("{repository}\n{}\n{title}", cookoff.spec_path.display()))[..12].to_owned()
}
