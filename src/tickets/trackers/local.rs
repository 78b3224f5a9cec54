//! Tickets as pending tasks in `.jeff/tasks`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use async_trait::async_trait;

use super::tracker::{Batch, EarlierTicket, References, Tracker, named};
use crate::cookoff::record::Priority;
use crate::sys::Result;
use crate::sys::gh::Gh;
use crate::sys::git::{self, AsyncGit};
use crate::sys::text::{digest, list, slug};
use crate::tasks::store::{NewTask, Store, Writer};
use crate::tasks::validate::RuleSet;
use crate::tasks::{self, Origin, Stage, Status, Task, TaskId, TicketAnswer, owner};
use crate::tickets::ticket::answer;
use crate::tickets::{Plan, Ticket};
use crate::workspace::Workspace;
use crate::workspace::settings::TrackerKind;

pub struct Local {
    store: Store,
    /// Held from `open` to `close`, so that the store is read once.
    writer: Option<Writer>,
    /// `owner/name` if an issue's number alone could mean another repository, and else empty.
    repository: String,
    /// See [`Origin::branch`].
    branch: Option<String>,
    former_names: BTreeMap<String, Rename>,
}

/// How it is known that a spec once had another name.
#[derive(Clone, Copy, PartialEq)]
enum Rename {
    InGit,
    ByTitles,
}

impl Local {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            store: Store::of(workspace),
            writer: None,
            repository: String::new(),
            branch: None,
            former_names: BTreeMap::new(),
        }
    }

    fn writer(&mut self) -> Result<&mut Writer> {
        let writer = self.writer.take().map_or_else(|| self.store.lock(), Ok)?;
        Ok(self.writer.insert(writer))
    }
}

#[async_trait(?Send)]
impl Tracker for Local {
    async fn prepare(&mut self) -> Result<String> {
        self.store.check()?;
        let setting_up = if self.store.is_set_up() { "" } else { ", which is set up in lite mode" };
        Ok(format!("the local ledger, .jeff/tasks{setting_up}"))
    }

    async fn open(&mut self, batch: &Batch<'_>) -> Result<Vec<EarlierTicket>> {
        if batch.plan.kept().any(|ticket| issue(ticket).is_some()) {
            self.repository = Gh(self.store.root()).name_if_in_doubt().await?.unwrap_or_default();
        }
        match (self.store.is_set_up(), git::top_level(self.store.root())) {
            (true, _) => {}
            (false, Some(_)) => self.store.set_up(RuleSet::Lite)?,
            (false, None) => self
                .store
                .workspace
                .configure([("active", true.into()), ("mode", "lite".into())])?,
        }
        let (store, root) = (self.store.clone(), self.store.root().to_owned());
        self.writer()?.keep_private_like(&batch.plan.spec, Path::new(&batch.plan.spec_name));
        let pruned = store.pruned();
        let mut known: Vec<_> =
            self.writer()?.summaries().map(|it| (it.ticket.clone(), it.title.clone())).collect();
        known.extend(pruned.iter().map(|task| (task.ticket.clone(), task.title.clone())));
        self.former_names = former_names(&root, batch.plan, &known).await?;
        let former_names = self.former_names.clone();
        // A committed task is also recognised if the key has changed, or the spec has moved.
        let titles: HashSet<_> = batch.plan.kept().map(|ticket| &ticket.part.title).collect();
        let is_ours = |origin: &Origin, title: &String| {
            origin.export == batch.key
                || origin.spec == batch.plan.spec_name
                || former_names.contains_key(&origin.spec)
                || (titles.contains(title)
                    && origin.project == batch.plan.split.project
                    && !root.join(&origin.spec).exists())
        };
        let tasks = self.writer()?.summaries();
        let origins = tasks.filter_map(|task| Some((task.ticket.as_ref()?, &task.title)));
        let (ours, others): (Vec<_>, Vec<_>) = origins.partition(|(it, title)| is_ours(it, title));
        self.branch = match ours.first() {
            Some((origin, _)) => same_branch(origin, batch),
            None => own_branch(batch, others.iter().map(|(origin, _)| *origin)),
        };
        let found = self.writer()?.summaries().cloned().filter_map(|task| {
            let origin =
                task.ticket.filter(|origin| !origin.is_rework && is_ours(origin, &task.title))?;
            Some(EarlierTicket {
                id: origin.id,
                digest: origin.digest,
                is_closed: task.status.is_finished(),
                title: task.title,
                reference: task.id.to_string(),
            })
        });
        let mut found: Vec<_> = found.collect();
        // The journal knows these under another spec's name, or under another id.
        for task in pruned {
            let reference = task.id.to_string();
            if let Some(origin) = task.ticket
                && (former_names.contains_key(&origin.spec)
                    || (origin.former_task.is_some() && is_ours(&origin, &task.title)))
                && !origin.is_rework
                && found.iter().all(|other| other.reference != reference)
            {
                let Origin { id, digest, .. } = origin;
                found.push(EarlierTicket {
                    id,
                    digest,
                    title: task.title,
                    reference,
                    is_closed: true,
                });
            }
        }
        Ok(found)
    }

    /// On another branch, or after its folder was deleted by hand, a task is missing but not done.
    fn was_retired(&mut self, reference: &str, _: &[EarlierTicket]) -> Result<bool> {
        reference.parse().map_or(Ok(false), |id| self.writer()?.was_pruned(id))
    }

    async fn create(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        earlier: &References,
    ) -> Result<String> {
        let (branch, writer) = (self.branch.clone(), self.writer()?);
        let (text, deps) = (page(batch.plan, ticket), deps(writer, ticket, earlier));
        let origin = Origin { branch, after: deps.clone(), ..origin(batch, ticket, &text) };
        let new = NewTask {
            title: ticket.part.title.clone(),
            text,
            priority: priority(ticket),
            deps,
            blocker: batch.plan.blocker(ticket),
            ticket: Some(origin),
            finding: None,
            lands_on: None,
        };
        Ok(writer.stage(new)?.id.to_string())
    }

    async fn rewrite(
        &mut self,
        batch: &Batch<'_>,
        ticket: &Ticket,
        references: &References,
    ) -> Result<bool> {
        let (store, writer) = (self.store.clone(), self.writer()?);
        let Some(Ok((file, task))) = references.get(&ticket.id()).map(|id| writer.get(id)) else {
            return Ok(false);
        };
        let on_disk = store.text_beside(&file, "task.md")?;
        let unedited = task.ticket.clone().filter(|origin| !is_edited_by_hand(origin, &on_disk));
        let Some(earlier) = unedited.filter(|_| takes_new_text(&task)) else { return Ok(false) };

        let text = page(batch.plan, ticket);
        let (status, blocked_reason) = match batch.plan.blocker(ticket) {
            Some(blocker) => (Status::Blocked, Some(blocker)),
            None if is_unstarted(&task) => (Status::Pending, None),
            None => (task.status, task.blocked_reason.clone()),
        };
        let mut task = Task {
            title: ticket.part.title.clone(),
            priority: priority(ticket),
            status,
            blocked_reason,
            updated_at: tasks::time(jiff::Timestamp::now()),
            ..task
        };
        task.ticket = Some(Origin {
            branch: same_branch(&earlier, batch),
            after: earlier.after,
            ..origin(batch, ticket, &text)
        });
        // A reply that was kept from a stopped build is about the old text.
        task.build.iter_mut().for_each(|build| build.stops += 1);
        writer.put_beside(&file, "task.md", &(text + &owner::split(&on_disk).1))?;
        writer.put(&file, &task).map(|()| true)
    }

    fn holds_back(&self) -> bool {
        true
    }

    fn flush(&mut self, _: &Batch<'_>) -> Result<()> {
        self.writer()?.flush()
    }

    fn close(&mut self) {
        self.writer = None;
    }

    /// Follows steps that were added, moved or removed. A dependency that the user set stays.
    async fn link(&mut self, batch: &Batch<'_>, references: &References) -> Result<()> {
        let (repository, former_names) = (self.repository.clone(), self.former_names.clone());
        let writer = self.writer()?;
        // In the order of the work, so that two swapped steps never wait for each other.
        for ticket in batch.plan.kept() {
            let Some(Ok((file, mut task))) = references.get(&ticket.id()).map(|id| writer.get(id))
            else {
                continue;
            };
            if let Some(origin) = task.ticket.as_mut().filter(|it| it.spec != batch.plan.spec_name)
            {
                // Git leads from a box's old file to its new one, and older branches have the old.
                if former_names.get(&origin.spec) != Some(&Rename::InGit) {
                    origin.boxes = batch.plan.boxes(ticket);
                }
                origin.spec.clone_from(&batch.plan.spec_name);
                writer.put(&file, &task)?;
            }
            // A task that needs no new text is built on the spec as it is.
            let wording = batch.plan.wording(&ticket.part);
            if let Some(origin) = &mut task.ticket
                && !origin.wordings.contains(&wording)
                && origin.digest == batch.plan.digest(ticket)
            {
                origin.wordings.push(wording);
                writer.put(&file, &task)?;
            }
            // The issue may have been made since the task was.
            if let (Some(origin), Some(issue)) =
                (&mut task.ticket, issue(ticket).map(|issue| format!("{repository}{issue}")))
                && origin.issue.replace(issue.clone()) != Some(issue)
            {
                writer.put(&file, &task)?;
            }
            // A pruned task stays among them, since a rejection may bring it back.
            let earlier = task.ticket.iter().flat_map(|origin| &origin.after);
            let mut after = deps(writer, ticket, references);
            after.extend(earlier.filter(|id| !writer.has(id)).cloned());
            after.sort();
            let outdated = task.ticket.clone().filter(|origin| origin.after != after);
            let Some(origin) = outdated.filter(|_| !task.is_finished()) else { continue };
            if !takes_new_text(&task) {
                let missed = writer.ids_where(|other| {
                    after.contains(&other.id)
                        && !task.deps.contains(&other.id)
                        && !other.status.is_finished()
                });
                if !missed.is_empty() {
                    (batch.notify)(format!(
                        "Task {id} already has a plan, so it will not wait for what now comes before it: task {}. \
                         To make it wait, run `cook retry {id}` and export again.",
                        list(missed),
                        id = task.id
                    ));
                }
                continue;
            }
            task.deps.retain(|dep| !origin.after.contains(dep) && !after.contains(dep));
            task.deps.extend(after.iter().filter(|id| writer.has(id)).cloned());
            task.ticket = Some(Origin { after, ..origin });
            writer.put(&file, &task)?;
        }
        Ok(())
    }
}

/// The specs that are gone, and that this plan was renamed from. `tasks` has each task's title.
async fn former_names(
    root: &Path,
    plan: &Plan,
    tasks: &[(Option<Origin>, String)],
) -> Result<BTreeMap<String, Rename>> {
    let mut by_spec: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (origin, title) in tasks {
        if let Some(origin) = origin.as_ref().filter(|origin| !origin.is_rework) {
            by_spec.entry(&origin.spec).or_default().push(title);
        }
    }
    by_spec.retain(|spec, _| !root.join(spec).exists());
    let titles: HashSet<_> = plan.split.parts.iter().map(|part| &part.title).collect();
    let mut names = BTreeMap::new();
    for (spec, own) in by_spec {
        let now = AsyncGit(root).name_now(spec).await?;
        if now == plan.spec_name {
            names.insert(spec.clone(), Rename::InGit);
        } else if now == *spec && own.len() > 1 && own.iter().all(|it| titles.contains(it)) {
            names.insert(spec.clone(), Rename::ByTitles);
        }
    }
    Ok(names)
}

/// The same ticket on GitHub, which the task's commit is to close.
fn issue(ticket: &Ticket) -> Option<String> {
    let on_github = ticket.exports.iter().find(|(kind, _)| *kind == TrackerKind::Github);
    on_github.map(|(_, export)| export.reference.clone())
}

/// A name for the spec's branch, if its project's would give none, or that of another spec.
fn own_branch<'a>(
    batch: &Batch<'_>,
    mut others: impl Iterator<Item = &'a Origin>,
) -> Option<String> {
    let usual = slug(&batch.plan.split.project);
    let is_unfit = usual.is_empty() || others.any(|other| other.branch_name() == usual);
    let mark: String = batch.key.chars().take(6).collect();
    is_unfit.then(|| slug(&format!("{} {mark}", &usual[..usual.len().min(40)])))
}

/// Two builders that each ticked their own box would be in conflict.
fn page(plan: &Plan, ticket: &Ticket) -> String {
    let page = owner::others_text(&plan.page(ticket));
    if plan.boxes(ticket).is_empty() {
        return page;
    }
    format!(
        "{page}\nLeave the plan's checkboxes as they are: jeff ticks this task's when it lands.\n"
    )
}

fn is_unstarted(task: &Task) -> bool {
    task.stage == Stage::Capture && !task.is_finished()
}

/// Whether nothing rests on its text yet, so that an export may write it again.
pub fn takes_new_text(task: &Task) -> bool {
    is_unstarted(task) || (task.stage == Stage::Plan && task.plan.is_none() && !task.is_finished())
}

/// `text` is its task.md. One that was taken away holds nothing to lose.
pub fn is_edited_by_hand(origin: &Origin, text: &str) -> bool {
    !text.is_empty() && origin.text != digest(owner::split(text).0)
}

/// Keeps a spec's tasks on one branch, though its project now has another name.
fn same_branch(earlier: &Origin, batch: &Batch<'_>) -> Option<String> {
    let is_renamed = earlier.project != batch.plan.split.project;
    earlier.branch.clone().or_else(|| is_renamed.then(|| earlier.branch_name()))
}

/// Those that are still in the store: a pruned task is done.
fn deps(writer: &Writer, ticket: &Ticket, references: &References) -> Vec<TaskId> {
    let wanted = named(&ticket.part.after, references).flat_map(|id| TaskId::readings(id));
    wanted.filter(|id| writer.has(id)).collect::<BTreeSet<_>>().into_iter().collect()
}

fn priority(ticket: &Ticket) -> tasks::Priority {
    match ticket.priority() {
        Priority::High => tasks::Priority::P1,
        Priority::Medium => tasks::Priority::P2,
        Priority::Low => tasks::Priority::P3,
    }
}

fn origin(Batch { key, plan, .. }: &Batch<'_>, ticket: &Ticket, text: &str) -> Origin {
    Origin {
        export: (*key).to_owned(),
        id: ticket.id(),
        project: plan.split.project.clone(),
        spec: plan.spec_name.clone(),
        lines: ticket.part.lines.iter().map(|lines| [*lines.start(), *lines.end()]).collect(),
        decisions: ticket.part.decisions.iter().map(|id| id.0).collect(),
        answers: plan
            .decisions(ticket)
            .filter_map(|decision| {
                let text = answer(decision)?.decision.clone();
                Some(TicketAnswer { decision: decision.id.0, text })
            })
            .collect(),
        issue: issue(ticket),
        is_rework: false,
        defaults: plan
            .defaults(ticket)
            .map(|decision| format!("{}: {}", decision.id, Plan::choice(decision)))
            .collect(),
        files: ticket.part.files.clone(),
        acceptance: ticket.part.acceptance,
        boxes: plan.boxes(ticket),
        digest: plan.digest(ticket),
        text: digest(text),
        wordings: vec![plan.wording(&ticket.part)],
        waived: Vec::new(),
        ..Origin::default()
    }
}
