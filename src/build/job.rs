//! One task, from wherever it stands to a commit or a question.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::landing::Landing;
use super::rules::{self, Step};
use super::running::SET_UP;
use super::target::{Need, Target, is_ancestor, needs};
use super::worktree::{Worktree, git};
use super::{BuildProgress, Run, Stop, TaskOutcome};
use crate::agent::Identity;
use crate::sys::git::Git;
use crate::sys::text::{one_line, slug};
use crate::sys::{Error, Result, files};
use crate::tasks::store::Store;
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::{Stage, Status, Task, TaskId};

const TREE: &str = "tree";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// The commit that the work stands on, and the one that holds it so far.
    pub base: String,
    pub checkpoint: String,
    /// Where it lands and who builds it, so that resuming needs no flag.
    pub branch: String,
    pub agent: Option<Identity>,
    /// Whether the Chef has heard that the branch does not fit the task.
    pub was_warned: bool,
    /// How often it has stopped for the Chef. A reply from before a stop is not used after it.
    pub stops: u32,
    /// The questions that were answered from the repository.
    pub grounded: u32,
    /// Each specialist's id, stage, agent, model, effort and tokens.
    pub calls: Vec<Value>,
}

impl Progress {
    /// Where a task's ledger holds it.
    const KEY: &str = "build";

    /// Empty for a task that no build has touched.
    pub fn of(task: &Task) -> Self {
        task.other
            .get(Self::KEY)
            .and_then(|progress| Self::deserialize(progress).ok())
            .unwrap_or_default()
    }
}

pub struct Job<'a> {
    pub run: &'a Run<'a>,
    pub store: &'a Store,
    pub file: String,
    pub task: Task,
    pub progress: Progress,
    pub target: Target,
    pub worktree: Worktree,
    /// For what git never sees: the worktree, build output and replies.
    pub folder: PathBuf,
    /// Calls that the ledger does not list yet.
    pub calls: RefCell<Vec<Value>>,
    /// How often a judge has been found to have edited the worktree.
    pub edits: Cell<u32>,
}

/// `text` is the task's task.md.
pub async fn work(run: &Run<'_>, id: &TaskId, text: &Path) -> TaskOutcome {
    let store = &run.setup.store;
    let worked = async { Job::open(run, id)?.work().await };
    let has_left = || {
        store
            .list()
            .is_ok_and(|tasks| !tasks.iter().any(|task| task.id == *id && rules::is_open(task)))
    };
    let outcome = match worked.await {
        Ok(outcome) => outcome,
        Err(Stop::Asks(question)) => TaskOutcome::Asks { question, file: files::shown(text) },
        Err(Stop::Waits(why)) => TaskOutcome::Waits { why },
        Err(Stop::Failed(_)) if has_left() => TaskOutcome::Waits {
            why: "it was abandoned meanwhile, or is not in the store of the branch \
                  that is now checked out"
                .into(),
        },
        Err(Stop::Failed(error)) => TaskOutcome::Failed { why: error.cause, hint: error.hint },
    };
    if let TaskOutcome::Waits { why } | TaskOutcome::Failed { why, .. } = &outcome {
        run.tell(
            id,
            BuildProgress::Note(format!("stopped: {}", why.lines().next().unwrap_or_default())),
        );
    }
    outcome
}

/// Removes the worktree and caches of a task that was given up. Its branch stays.
pub fn clear_away(store: &Store, task: &Task) {
    let folder = store.workspace.local_path("builds").join(name(task));
    if folder.exists()
        && git(store.root(), &["worktree", "remove", &folder.join(TREE).to_string_lossy()]).is_ok()
    {
        let _ = std::fs::remove_dir_all(folder);
    }
}

fn name(task: &Task) -> String {
    format!("{}-{}", slug(&task.id.to_string()), task.slug)
}

impl<'a> Job<'a> {
    fn open(run: &'a Run<'a>, id: &TaskId) -> Result<Self, Stop> {
        let store = &run.setup.store;
        let (file, task) = store.lock()?.get(&id.to_string())?;
        if let Some(question) = rules::question(&task) {
            return Err(Stop::Asks(question));
        }
        let target = Target::of(run.setup, &task);
        let is_here = |commit: &String| Git(store.root()).commit(commit).as_ref() == Some(commit);
        let mut progress = Progress::of(&task);
        let is_blank = task.plan.is_none() && progress.checkpoint == progress.base;
        if task.stage <= Stage::Test && (is_blank || !is_here(&progress.checkpoint)) {
            progress.base = target.tip(run.setup)?;
            progress.checkpoint.clone_from(&progress.base);
        } else if !is_here(&progress.base) || !is_here(&progress.checkpoint) {
            return Err(Stop::Waits(
                "it was begun by hand or in another checkout, and must be finished there".into(),
            ));
        }
        let name = name(&task);
        let folder = store.workspace.local(&format!("builds/{name}"))?;
        files::create_folder(&folder, "cache")?;
        if !folder.join(TREE).exists() {
            let _ = std::fs::remove_file(folder.join(SET_UP));
        }
        let worktree = Worktree::at(store.root(), folder.join(TREE), &name);
        for kept in worktree.open(&progress.checkpoint)? {
            run.tell(
                id,
                BuildProgress::Note(format!(
                    "changes that are no part of its build are kept as {kept}"
                )),
            );
        }
        Ok(Self {
            run,
            store,
            file,
            task,
            progress,
            target,
            worktree,
            folder,
            calls: RefCell::default(),
            edits: Cell::new(0),
        })
    }

    async fn work(mut self) -> Result<TaskOutcome, Stop> {
        if let Some(landed) = self.finish_interrupted_landing()? {
            return Ok(landed);
        }
        if self.task.stage != Stage::Capture {
            self.progress.branch.clone_from(&self.target.0);
            self.progress.agent = Some(self.run.setup.crew.identity.clone());
            self.record(Vec::new())?;
        }
        loop {
            let step = rules::next(&self.task, &self.progress.checkpoint);
            if let Step::Ask(question) = step {
                if self.task.status != Status::Blocked && self.task.stage != Stage::Capture {
                    self.record(vec![Change::Block(question.clone())])?;
                }
                return Err(Stop::Asks(question));
            }
            let mut changes = match self.take(step).await {
                Err(Stop::Asks(question)) => vec![Change::Block(question)],
                other => other?,
            };
            // A task is only written as done once it has landed.
            let after = self.advanced(&self.task, changes.clone())?;
            if after.status == Status::Done {
                match self.land(after).await? {
                    Landing::Done(landed) => return Ok(landed),
                    Landing::SentBack(instead) => changes = instead,
                }
            }
            self.record(changes)?;
        }
    }

    async fn take(&mut self, step: Step) -> Result<Vec<Change>, Stop> {
        if step == Step::Plan
            && self.task.plan.is_none()
            && !self.progress.was_warned
            && let Some(misfit) = self.misfit()?
        {
            self.progress.was_warned = true;
            return Err(Stop::Asks(misfit));
        }
        if step != Step::Capture {
            self.set_up_worktree(&self.progress.base, &self.progress.checkpoint).await?;
        }
        match step {
            Step::Ask(question) => Err(Stop::Asks(question)),
            Step::Capture => self.capture().await,
            Step::Plan => self.plan().await,
            Step::Implement => self.implement().await,
            Step::Refactor => self.refactor().await,
            Step::Gate => self.gate().await,
            Step::Judge => self.judge().await,
            Step::Refute => self.refute().await,
            Step::Council(stage) => self.council(stage).await,
            Step::ShipFix => self.ship_fix(),
        }
    }

    fn advanced(&self, task: &Task, changes: Vec<Change>) -> Result<Task> {
        let world = world_at(&self.progress.checkpoint);
        let mut task = changes
            .into_iter()
            .try_fold(task.clone(), |task, change| advance(&task, change, &world))?;
        let mut progress = self.progress.clone();
        progress.calls.extend(self.calls.borrow().iter().cloned());
        progress.stops += u32::from(task.status == Status::Blocked || task.stage == Stage::Capture);
        task.other.insert(Progress::KEY.into(), json!(progress));
        Ok(task)
    }

    /// Applies `changes` to the task as it is on disk, where the Chef may have changed it.
    fn record(&mut self, changes: Vec<Change>) -> Result<()> {
        self.worktree.mark(&self.progress.checkpoint)?;
        let mut writer = self.store.lock()?;
        let mut task = self.advanced(&writer.get(&self.task.id.to_string())?.1, changes)?;
        task.other.extend(
            self.task
                .other
                .get_key_value(rules::CAPTURED)
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        writer.put(&self.file, &task)?;
        for kickback in task.kickbacks.iter().skip(self.task.kickbacks.len()) {
            self.tell(BuildProgress::Note(format!(
                "back to {}: {}",
                kickback.to,
                one_line(&kickback.reason)
            )));
        }
        self.progress = Progress::of(&task);
        self.calls.take();
        self.task = task;
        Ok(())
    }

    /// Whether the branch lacks work that the task comes after, or has the task itself already.
    fn misfit(&self) -> Result<Option<String>> {
        let (root, base, branch) = (self.store.root(), &self.progress.base, &self.target.0);
        let subject = Task { status: Status::Done, ..self.task.clone() }.commit_subject();
        let named = Git(root).run([
            "log",
            "--format=%s",
            "--fixed-strings",
            &format!("--grep={subject}"),
            base,
        ])?;
        if named.lines().any(|line| line == subject) {
            return Ok(Some(format!(
                "{branch} has the commit \"{subject}\" already. `cook abandon` drops the task."
            )));
        }
        let missing =
            needs(&self.task).into_iter().find(|need| !is_ancestor(root, &need.commit, base));
        Ok(missing.map(|Need { task, commit, branch: there }| {
            format!("It comes after task {task}, which landed on {there} as {commit}, and {branch} lacks that commit.")
        }))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.store.text_beside(&self.file, name)
    }

    /// Adds to a file beside the ledger, unless a run that was stopped has done so.
    pub fn append(&self, name: &str, more: &str) -> Result<(), Error> {
        let (writer, text) = (self.store.lock()?, self.text(name)?);
        if text.contains(more) {
            return Ok(());
        }
        writer.put_beside(&self.file, name, format!("{}\n\n{more}\n", text.trim_end()).trim_start())
    }

    pub fn tell(&self, progress: BuildProgress) {
        self.run.tell(&self.task.id, progress);
    }
}

/// The worktree is restored after every step, so it is always clean.
pub fn world_at(commit: &str) -> CheckoutState {
    CheckoutState { now: jiff::Timestamp::now(), head: Some(commit.to_owned()), is_clean: true }
}
