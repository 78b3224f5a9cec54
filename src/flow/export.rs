//! Writes a cookoff's tickets to a tracker. Running it again only does what is still missing.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::Desk;
use crate::base::text::digest;
use crate::base::{Error, Result, files};
use crate::config::Settings;
use crate::cookoff::record::{Event, Export, RunLock, TicketId, TrackerKind};
use crate::git::Git;
use crate::tickets::{MOST_TICKETS, Plan, Ticket};
use crate::tracker::{self, Batch, Found, HandOver, References, Tracker};

/// A tracker that has been checked.
pub struct Destination {
    pub kind: TrackerKind,
    /// Where tickets go, in words.
    pub description: String,
    tracker: Box<dyn Tracker>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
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
    pub tickets: Vec<(TicketId, String, Fate)>,
    /// In the tracker, though dropped or no longer in the spec.
    pub orphans: Vec<String>,
}

impl Destination {
    pub async fn prepare(
        named: Option<TrackerKind>,
        settings: &Settings,
        root: &std::path::Path,
    ) -> Result<Self> {
        let (kind, mut tracker) = tracker::choose(named, settings, root)?;
        Ok(Self { kind, description: tracker.prepare().await?, tracker })
    }

    /// `progress` hears of each ticket once it is safely there.
    pub async fn export(
        &mut self,
        desk: &mut Desk,
        progress: &dyn Fn(&Ticket, &str, Fate),
    ) -> Result<Exported> {
        let exported = self.write(desk, progress).await;
        self.tracker.close();
        exported
    }

    async fn write(
        &mut self,
        desk: &mut Desk,
        progress: &dyn Fn(&Ticket, &str, Fate),
    ) -> Result<Exported> {
        let busy = || Error::new("another process is exporting these tickets").next("Wait for it.");
        let _lock = RunLock::take_for_export(&desk.place.folder())?.ok_or_else(busy)?;
        desk.refresh()?;
        let (board, again) = (
            desk.board(),
            format!("Run `jeff cookoff {}` first.", files::as_argument(&desk.place.spec)),
        );
        if !board.finished {
            return Err(
                Error::new("the cookoff is not finished, so nothing is exported").next(again)
            );
        }
        if desk.is_outdated() {
            return Err(Error::new(
                "the spec has been edited since it was examined, so nothing is exported",
            )
            .next(again));
        }

        let plan = Plan::of(desk.cookoff(), &board);
        if plan.kept().count() > MOST_TICKETS {
            return Err(Error::new(format!(
                "one export takes {MOST_TICKETS} tickets at most, and this spec has {}",
                plan.kept().count()
            ))
            .next("Divide the spec into several files."));
        }
        let ticketing = desk.cookoff().ticketing.clone();
        let key = ticketing.key.clone().unwrap_or_else(|| key(desk));
        if ticketing.key.is_none() {
            desk.record(Event::Keyed { key: key.clone() })?;
        }
        if ticketing.fixed.as_ref() != Some(&plan.split) {
            desk.record(Event::Fixed { split: Box::new((*plan.split).clone()) })?;
        }

        let batch = Batch { key: &key, plan: &plan };
        let resume = |error: Error| {
            let step = "Run the same command again to go on; no ticket is created twice.";
            Error {
                next_step: Some(
                    error.next_step.map_or(step.into(), |first| format!("{first} {step}")),
                ),
                ..error
            }
        };
        let mut found = self.tracker.open(&batch).await.map_err(resume)?;
        let recorded = |id| ticketing.exports.get(&(self.kind, id));
        let (mut exports, mut retired) = (BTreeMap::new(), BTreeSet::new());
        for ((_, id), export) in
            ticketing.exports.iter().filter(|((kind, _), _)| *kind == self.kind)
        {
            let is_there = found.iter().any(|found| found.reference == export.reference);
            if !is_there && self.tracker.was_retired(&export.reference, &found)? {
                retired.insert(*id);
            }
            exports.extend((is_there || retired.contains(id)).then(|| (*id, export.clone())));
        }
        let mut orphans: BTreeSet<_> = found.iter().map(|found| found.reference.clone()).collect();
        found.retain(|found| exports.values().all(|export| export.reference != found.reference));
        // Stored by a call that then failed, or by another checkout, whose ids may differ.
        for ticket in plan.kept() {
            let title = self.tracker.title(ticket);
            let namesakes = (0..found.len()).filter(|index| found[*index].title == title);
            let stored = namesakes.min_by_key(|index| found[*index].id != ticket.id());
            if let (Some(index), Entry::Vacant(entry)) = (stored, exports.entry(ticket.id())) {
                let Found { reference, digest, .. } = found.remove(index);
                entry.insert(Export { reference, digest });
            }
        }

        let mut references: References =
            exports.iter().map(|(id, export)| (*id, export.reference.clone())).collect();
        let mut tickets = Vec::new();
        for ticket in plan.kept() {
            let (id, mut digest) = (ticket.id(), plan.digest(ticket));
            let fate = match exports.get(&id) {
                Some(_) if retired.contains(&id) => Fate::Retired,
                Some(export) if export.digest == digest => Fate::Unchanged,
                Some(_)
                    if self
                        .tracker
                        .rewrite(&batch, ticket, &references)
                        .await
                        .map_err(resume)? =>
                {
                    Fate::Rewritten
                }
                Some(_) => Fate::Stale,
                None => {
                    let reference =
                        self.tracker.create(&batch, ticket, &references).await.map_err(resume)?;
                    references.insert(id, reference);
                    Fate::Created
                }
            };
            if matches!(fate, Fate::Stale | Fate::Retired) {
                digest.clone_from(&exports[&id].digest);
            }
            let export = Export { reference: references[&id].clone(), digest };
            if recorded(id) != Some(&export) {
                desk.record(Event::Exported { tracker: self.kind, id, export: export.clone() })?;
            }
            progress(ticket, &export.reference, fate);
            orphans.remove(&export.reference);
            tickets.push((id, export.reference, fate));
        }
        references.retain(|id, _| !retired.contains(id));
        self.tracker.link(&batch, &references).await.map_err(resume)?;

        Ok(Exported {
            kind: self.kind,
            project: self.tracker.project().map(str::to_owned),
            plan,
            tickets,
            orphans: orphans.into_iter().collect(),
        })
    }

    pub async fn hand_over(&mut self) -> Result<Option<HandOver>> {
        self.tracker.hand_over().await
    }
}

/// The same in every checkout of a repository, so that each finds the others' tickets.
fn key(desk: &Desk) -> String {
    let (root, cookoff) = (&desk.place.root, desk.cookoff());
    let first_commit = Git(root).run(["rev-list", "--max-parents=0", "--first-parent", "HEAD"]);
    let repository = first_commit.unwrap_or_else(|_| root.display().to_string());
    let title = cookoff.spec.outline().title.as_deref().unwrap_or_default();
    digest(format!("{repository}\n{}\n{title}", cookoff.spec_path.display()))[..12].to_owned()
}
