//! Changes to the store. Each is made under the lock, and only if the store stays valid.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jiff::Timestamp;
use serde_json::json;

use super::lock::{Lock, NewFolder};
use super::places::Places;
use super::{Store, find, pretty};
use crate::spec::Spec;
use crate::sys::text::{one_line, slug};
use crate::sys::threads::off_thread;
use crate::sys::{Context, Error, Result, files};
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::validate::{self, Examined, Phase, RuleSet, StoreContext, Summary, Violation};
use crate::tasks::{LandsOn, Origin, Priority, Refusal, Status, Task, TaskId, backlog};
use crate::workspace::paths::{BACKLOG, PRUNED, STATE, TASKS};

/// The store, locked and read.
pub struct Writer {
    store: Store,
    pub(super) lock: Lock,
    context: StoreContext,
    tasks: Vec<Examined>,
    places: Places,
    /// Whether the tasks are known to have no fault.
    is_sound: bool,
    /// New tasks that [`Self::flush`] has yet to write.
    staged: Vec<(TaskId, NewFolder)>,
}

#[derive(Debug, Clone)]
pub struct NewTask {
    pub title: String,
    /// The text of `task.md`.
    pub text: String,
    pub priority: Priority,
    pub deps: Vec<TaskId>,
    /// Why it cannot start yet.
    pub blocker: Option<String>,
    pub ticket: Option<Origin>,
    pub finding: Option<String>,
    pub lands_on: Option<LandsOn>,
}

impl Store {
    pub(super) fn backlog(&self) -> Result<String> {
        Ok(files::read_optional_text(&self.root().join(BACKLOG))?.unwrap_or_default())
    }

    /// [`Self::lock`] for an event loop. Waiting and editing both happen on another thread, so the
    /// lock is never held by anything that waits for the loop.
    pub async fn edit<T: Send + 'static>(
        &self,
        edit: impl FnOnce(&mut Writer) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        off_thread(move || edit(&mut store.lock()?)).await
    }

    pub fn lock(&self) -> Result<Writer> {
        if !self.root().join(STATE).exists() {
            return Err(Error::new("there is no task store here")
                .with_hint("Run `cook init`, or `cook lite` to keep it out of git."));
        }
        let lock = Lock::take(&files::create_folder(self.root(), STATE)?)?;
        let context = self.context()?;
        let tasks = self.examine(context.mode)?;
        let (store, places) = (self.clone(), Places::of(&tasks));
        Ok(Writer { store, lock, context, tasks, places, is_sound: false, staged: Vec::new() })
    }
}

impl Writer {
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn mode(&self) -> RuleSet {
        self.context.mode
    }

    /// From here on, nothing is written for a group, or for others, that may not read `spec`.
    /// `path` leads to its first file.
    pub fn keep_private_like(&mut self, spec: &Spec, path: &Path) {
        let first = self.store.root().join(path);
        let others = spec.files().iter().map(|file| first.with_file_name(&file.name));
        for file in others.chain([first.clone()]).filter_map(|path| path.metadata().ok()) {
            for (read, all) in [(0o040, 0o070), (0o004, 0o007)] {
                if file.mode() & read == 0 {
                    self.lock.withheld |= all;
                }
            }
        }
    }

    pub fn summaries(&self) -> impl Iterator<Item = &Summary> {
        self.tasks.iter().filter_map(|task| task.summary.as_ref())
    }

    pub fn has(&self, id: &TaskId) -> bool {
        !self.places.of_id(id).is_empty()
    }

    /// In order.
    pub fn ids_where(&self, test: impl Fn(&Summary) -> bool) -> Vec<TaskId> {
        let chosen = self.summaries().filter(|task| test(task));
        let mut ids: Vec<_> = chosen.map(|task| task.id.clone()).collect();
        ids.sort();
        ids
    }

    /// Whether the id was given out, and its task has left both the store and the backlog.
    pub fn was_pruned(&self, id: u64) -> Result<bool> {
        let backlog = self.store.backlog()?;
        let is_struck = backlog::without_task(&backlog, &id.into()) == backlog;
        Ok(is_struck && self.get(&id.to_string()).is_err())
    }

    /// The task whose id reads `id`, and its file.
    pub fn get(&self, id: &str) -> Result<(String, Task)> {
        let readings = TaskId::readings(id);
        let places: Vec<_> = readings.iter().flat_map(|id| self.places.of_id(id)).collect();
        let file = match places[..] {
            [only] => &self.tasks[*only].file,
            _ => find(&self.tasks, id)?,
        };
        Ok((file.to_owned(), self.store.read(file)?))
    }

    /// Fails on any fault in the rules, as jeff 3.6.2 does before it records.
    pub fn require_valid(&self) -> Result<()> {
        let faults = validate::all_faults(&self.tasks, &self.context).into_iter();
        let is_held = |fault: &Violation| {
            self.summaries()
                .any(|task| task.file == fault.file && self.check_prunable(&task.id).is_err())
        };
        let blocking = faults.filter(|fault| {
            matches!(fault.phase(), Phase::Parse | Phase::Schema | Phase::Rules)
                && !(fault.marker == "prune" && is_held(fault))
        });
        blocking
            .min_by_key(Violation::phase)
            .map_or(Ok(()), |fault| Err(Error::new(fault.to_string())))
    }

    /// Applies all of `changes` or none.
    pub fn change(
        &mut self,
        id: &str,
        changes: impl IntoIterator<Item = Change>,
        world: &CheckoutState,
    ) -> Result<Task> {
        let (file, task) = self.get(id)?;
        let task =
            changes.into_iter().try_fold(task, |task, change| advance(&task, change, world))?;
        self.put(&file, &task)?;
        Ok(task)
    }

    /// Edits each of these tasks, and waits for the disk once. A kill leaves each one whole.
    pub fn edit_all(&mut self, ids: &[TaskId], edit: impl Fn(Task) -> Result<Task>) -> Result<()> {
        let mut edited = Vec::new();
        for id in ids {
            let (file, task) = self.get(&id.to_string())?;
            let task = edit(task)?;
            self.admit(&file, Some(&task))?;
            edited.push((self.store.root().join(file), pretty(&task)));
        }
        self.lock.write_all(&edited)
    }

    /// Writes a task that was changed in what no rule of the method is about.
    pub fn put(&mut self, file: &str, task: &Task) -> Result<()> {
        self.admit(file, Some(task))?;
        self.lock.write(&self.store.root().join(file), &pretty(task))
    }

    pub fn put_beside(&self, file: &str, name: &str, text: &str) -> Result<()> {
        self.lock.write(&self.store.beside(file, name), text)
    }

    /// The lowest id that neither a task nor `backlog` has taken.
    pub(super) fn next_id(&self, backlog: &str) -> Result<u64> {
        if let Some(unread) = self.places.unread.map(|place| &self.tasks[place]) {
            return Err(Error::new(format!("{} is invalid, so its id is not known", unread.file))
                .with_hint("`cook validate` says why."));
        }
        Ok((self.places.highest + 1).max(backlog::next_id(backlog).unwrap_or(0)))
    }

    /// Files a pending task under the next free id.
    pub fn add(&mut self, new: NewTask) -> Result<Task> {
        let task = self.stage(new)?;
        self.flush().map(|()| task)
    }

    /// As [`Self::add`], but nothing is written before [`Self::flush`].
    pub fn stage(
        &mut self,
        NewTask { title, text, priority, deps, blocker, ticket, finding, lands_on }: NewTask,
    ) -> Result<Task> {
        let backlog = if self.staged.is_empty() { self.store.backlog()? } else { String::new() };
        let id = self.next_id(&backlog)?;
        let slug =
            Some(slug(&title)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "task".into());
        let status = if blocker.is_some() { Status::Blocked } else { Status::Pending };
        let task = Task {
            priority,
            deps,
            ticket,
            finding,
            lands_on,
            status,
            blocked_reason: blocker,
            ..Task::new(id.into(), slug, one_line(&title), Timestamp::now())
        };
        let folder = self.new_folder(&format!("{id:04}-{}", task.slug), &task, text)?;
        self.staged.push((task.id.clone(), folder));
        Ok(task)
    }

    /// Writes the staged tasks, and then lists them in the backlog. So are the tickets that a kill
    /// between those two steps has left out.
    pub fn flush(&mut self) -> Result<()> {
        let (ids, folders): (HashSet<_>, Vec<_>) =
            std::mem::take(&mut self.staged).into_iter().unzip();
        files::create_folder(self.store.root(), TASKS)?;
        self.lock.write_folders(&folders)?;
        let old = self.store.backlog()?;
        let next = backlog::next_id(&old).unwrap_or(0);
        let is_new = |task: &&Summary| {
            ids.contains(&task.id) || (task.ticket.is_some() && !task.status.is_finished())
        };
        let numbered =
            self.summaries().filter(is_new).filter_map(|it| Some((it.id.number()?, &*it.title)));
        let unlisted: Vec<_> = numbered.filter(|(id, _)| *id >= next).collect();
        if unlisted.is_empty() {
            return Ok(());
        }
        self.lock.write(&self.store.root().join(BACKLOG), &backlog::with_tasks(&old, &unlisted))
    }

    pub fn create(&mut self, name: &str, task: &Task, text: &str) -> Result<()> {
        let folder = self.new_folder(name, task, text.to_owned())?;
        files::create_folder(self.store.root(), TASKS)?;
        self.lock.write_folders(&[folder])
    }

    fn new_folder(&mut self, name: &str, task: &Task, text: String) -> Result<NewFolder> {
        self.admit(&format!("{TASKS}/{name}/task.json"), Some(task))?;
        let files =
            vec![("task.json", pretty(task)), ("task.md", text), ("notes.md", String::new())];
        Ok(NewFolder { path: self.store.root().join(TASKS).join(name), files })
    }

    /// Takes a finished task out of the store. Its folder is kept where git does not see it.
    ///
    /// Each step leaves a store from which the same call goes on.
    pub fn prune(&mut self, id: &str, world: &CheckoutState) -> Result<Task> {
        let (file, task) = self.get(id)?;
        if !task.is_finished() {
            return Err(Error::new(format!("task {id} is {}", task.status))
                .with_hint("Only a done or abandoned task is pruned."));
        }
        self.check_prunable(&task.id)?;
        // Losing a dependency breaks no rule, so the store is not judged again for each.
        let waits = |other: &Examined| {
            other.summary.as_ref().is_some_and(|other| other.deps.contains(&task.id))
        };
        for other in self.tasks.iter_mut().filter(|other| waits(other)) {
            let waiting = self.store.read(&other.file)?;
            let freed = advance(&waiting, Change::DropDependency(task.id.clone()), world)?;
            // The task's commit makes the same edit, and the file must not differ from that.
            let freed = Task { updated_at: waiting.updated_at, ..freed };
            self.lock.write(&self.store.root().join(&other.file), &pretty(&freed))?;
            *other = Examined::of(other.file.clone(), &json!(freed), self.context.mode);
        }
        self.strike_from_backlog(&task.id)?;
        self.admit(&file, None)?;

        let folder = self.store.beside(&file, "");
        let name = folder.file_name().unwrap_or_default().display().to_string();
        let pruned = self.store.workspace.local(PRUNED)?;
        let mut places = (1..).map(|copy| {
            pruned.join(if copy == 1 { name.clone() } else { format!("{name}.{copy}") })
        });
        let place = places.find(|place| !place.exists()).unwrap_or_default();
        std::fs::rename(&folder, place).cannot("move", Path::new(&file))?;
        Ok(task)
    }

    /// Writes a task that starts again, and returns its file. A pruned one moves back into the store.
    pub fn reopen(&mut self, file: &str, mut task: Task) -> Result<String> {
        task.deps.retain(|dep| self.summaries().any(|other| other.id == *dep));
        let mut file = file.to_owned();
        if file.starts_with(TASKS) {
            self.put(&file, &task)?;
        } else {
            let pruned = self.store.beside(&file, "");
            // Without the number that tells two pruned copies apart.
            let name = pruned.file_stem().unwrap_or_default().display().to_string();
            let folder = files::create_folder(self.store.root(), TASKS)?.join(&name);
            file = format!("{TASKS}/{name}/task.json");
            self.admit(&file, Some(&task))?;
            self.lock.write(&pruned.join("task.json"), &pretty(&task))?;
            std::fs::rename(&pruned, &folder).cannot("create", &folder)?;
        }
        let listed = self.store.backlog()?;
        let is_listed = backlog::without_task(&listed, &task.id).len() < listed.len();
        if let Some(id) = task.id.number().filter(|_| !is_listed) {
            let listed = backlog::with_task(&listed, id, &task.title);
            self.lock.write(&self.store.root().join(BACKLOG), &listed)?;
        }
        Ok(file)
    }

    /// Makes each open task that comes after `reopened` wait for it again, and returns those.
    pub fn wait_again_for(&mut self, reopened: &Task) -> Result<Vec<TaskId>> {
        let mut waiting = Vec::new();
        for id in self.ids_where(|other| !other.status.is_finished() && other.id != reopened.id) {
            let (file, mut task) = self.get(&id.to_string())?;
            if task.comes_after(reopened) {
                task.needs.retain(|need| need.task != reopened.id);
                task.deps.retain(|dep| *dep != reopened.id);
                task.deps.push(reopened.id.clone());
                self.put(&file, &task)?;
                waiting.push(id);
            }
        }
        Ok(waiting)
    }

    /// Blocks each open task that comes after one that was abandoned, until the Chef has spoken.
    pub fn hold_those_after(&mut self, abandoned: &Task) -> Result<()> {
        let Task { id, title, .. } = abandoned;
        for other in self.ids_where(|other| !other.status.is_finished() && other.deps.contains(id))
        {
            let asked = self.get(&other.to_string())?.1.blocked_reason.unwrap_or_default();
            let question = format!(
                "{asked}\nIt comes after task {id}, \"{title}\", which was abandoned. Is it still wanted?"
            );
            let block = Change::Block(question.trim_start().to_owned());
            self.change(&other.to_string(), [block], &CheckoutState::none())?;
        }
        Ok(())
    }

    /// A council's record must keep pointing at a task, so that task has to wait for it.
    pub fn check_prunable(&self, id: &TaskId) -> Result<()> {
        match self.summaries().find(|other| other.follow_ups.contains(id) && other.id != *id) {
            Some(origin) => Err(Error::new(format!(
                "task {id} is a follow-up that the council of task {} filed",
                origin.id
            ))
            .with_hint(format!("Finish or abandon task {} first.", origin.id))),
            None => Ok(()),
        }
    }

    /// The backlog lists open work only.
    pub fn strike_from_backlog(&self, id: &TaskId) -> Result<()> {
        let old = self.store.backlog()?;
        let new = backlog::without_task(&old, id);
        if new == old { Ok(()) } else { self.lock.write(&self.store.root().join(BACKLOG), &new) }
    }

    /// Takes the change into the store as read, unless it brings a fault that was not there.
    fn admit(&mut self, file: &str, task: Option<&Task>) -> Result<()> {
        let place = self.places.of_file(file);
        let new = task.map(|task| Examined::of(file.to_owned(), &json!(task), self.mode()));
        // Judging the whole store for each change would make an export or `cook lock all` quadratic.
        match (place, new) {
            (Some(place), Some(new))
                if new.faults.is_empty() && new.links() == self.tasks[place].links() =>
            {
                self.tasks[place] = new;
            }
            (None, Some(new)) if self.is_harmless(&new) => {
                self.places.add(self.tasks.len(), &new);
                self.tasks.push(new);
            }
            (place, new) => {
                let admitted = self.admit_after_judging_all(place, new);
                self.places = Places::of(&self.tasks);
                admitted?;
            }
        }
        Ok(())
    }

    /// In a sound store nothing waits for a new task, so it cannot close a cycle.
    fn is_harmless(&self, new: &Examined) -> bool {
        let fits = |task: &Summary| {
            !self.has(&task.id) && task.deps.iter().chain(&task.follow_ups).all(|id| self.has(id))
        };
        self.is_sound && new.faults.is_empty() && new.summary.as_ref().is_some_and(fits)
    }

    fn admit_after_judging_all(
        &mut self,
        place: Option<usize>,
        new: Option<Examined>,
    ) -> Result<()> {
        let start = place.unwrap_or(self.tasks.len());
        let (old_span, new_span) =
            (start..start + place.iter().len(), start..start + new.iter().len());
        let old: Vec<_> = self.tasks.splice(old_span, new).collect();
        let faults = self.task_faults(&self.tasks);
        self.is_sound = faults.is_empty();
        if faults.is_empty() {
            return Ok(());
        }
        let before = [&self.tasks[..start], &old, &self.tasks[new_span.end..]].concat();
        let known: HashSet<_> = self.task_faults(&before).into_iter().collect();
        let Some(fault) = faults.into_iter().find(|fault| !known.contains(fault)) else {
            return Ok(());
        };
        self.tasks = before;
        Err(Refusal::Invalid(fault).into())
    }

    /// A finished task is in the store for a moment before it is pruned.
    fn task_faults(&self, tasks: &[Examined]) -> Vec<Violation> {
        let mut faults = validate::all_faults(tasks, &self.context);
        faults.retain(|fault| fault.marker != "prune" && fault.file.starts_with(TASKS));
        faults
    }
}
