//! One task, from wherever it stands to a commit or a question.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::confinement::Ran;
use super::landing::{Landing, Target};
use super::rules::{self, Step};
use super::worktree::Worktree;
use super::{Fate, News, Run, Stop};
use crate::base::text::{one_line, slug};
use crate::base::{Error, Result, files};
use crate::git::Git;
use crate::ledger::store::Store;
use crate::ledger::transitions::{Change, World, advance};
use crate::ledger::{Stage, Status, Task, TaskId};

/// The key under which a task's ledger holds its [`Progress`].
const PROGRESS: &str = "build";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// The commit that the work stands on, and the one that holds it so far.
    pub base: String,
    pub checkpoint: String,
    /// How often it has stopped for the Chef. A reply from before a stop is not used after it.
    pub stops: u32,
    /// The questions that were answered from the repository.
    pub grounded: u32,
    /// Each specialist's id, stage, agent, model, effort and tokens.
    pub calls: Vec<Value>,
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

pub async fn work(run: &Run<'_>, id: &TaskId) -> Fate {
    let worked = async { Job::open(run, id)?.work().await };
    match worked.await {
        Ok(fate) => fate,
        Err(Stop::Asks(question)) => Fate::Asks { question },
        Err(Stop::Waits(why)) => Fate::Waits { why },
        Err(Stop::Failed(error)) => Fate::Failed { why: error.to_string() },
    }
}

impl<'a> Job<'a> {
    fn open(run: &'a Run<'a>, id: &TaskId) -> Result<Self, Stop> {
        let store = &run.setup.store;
        let (file, task) = store.lock()?.get(&id.to_string())?;
        if let Step::Ask(question) = rules::next(&task, "") {
            return Err(Stop::Asks(question));
        }
        let target = Target::of(run.setup, &task);
        let recorded =
            task.other.get(PROGRESS).and_then(|progress| Progress::deserialize(progress).ok());
        let is_here = |commit: &String| Git(&store.root).commit(commit).as_ref() == Some(commit);
        let mut progress = recorded.unwrap_or_default();
        if task.stage <= Stage::Test && (task.plan.is_none() || !is_here(&progress.checkpoint)) {
            progress.base = target.tip(run.setup)?;
            progress.checkpoint.clone_from(&progress.base);
        } else if !is_here(&progress.base) || !is_here(&progress.checkpoint) {
            return Err(Stop::Waits(
                "it was begun by hand or in another checkout, and must be finished there".into(),
            ));
        }
        let name = format!("{}-{}", slug(&id.to_string()), task.slug);
        let folder = store.local(&format!("builds/{name}"))?;
        files::create_folder(&folder, "cache")?;
        let worktree =
            Worktree::open(&store.root, folder.join("tree"), &name, &progress.checkpoint)?;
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

    async fn work(mut self) -> Result<Fate, Stop> {
        if let Some(landed) = self.finish_interrupted_landing()? {
            return Ok(landed);
        }
        loop {
            let step = rules::next(&self.task, &self.progress.checkpoint);
            if let Step::Ask(question) = step {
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
        if step != Step::Capture {
            self.set_up_worktree().await?;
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
        task.other.insert(PROGRESS.into(), json!(progress));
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
            self.tell(News::Ended(format!(
                "back to {}: {}",
                kickback.to,
                one_line(&kickback.reason)
            )));
        }
        self.progress = Progress::deserialize(&task.other[PROGRESS]).unwrap_or_default();
        self.calls.take();
        self.task = task;
        Ok(())
    }

    async fn set_up_worktree(&self) -> Result<(), Stop> {
        let (config, done) = (self.store.config(), self.folder.join("set-up"));
        let Some(command) = config.text("setupCommand").filter(|_| !done.exists()) else {
            return Ok(());
        };
        self.tell(News::Began("setup"));
        match self.shell(command, &self.progress.checkpoint).await? {
            Ran { code: 0, .. } => Ok(files::replace(&done, "")?),
            Ran { output, .. } => {
                Err(Stop::Waits(format!("the setupCommand `{command}` failed:\n{output}")))
            }
        }
    }

    /// Runs a command at `commit`, and leaves the worktree as that commit has it.
    pub async fn shell(&self, command: &str, commit: &str) -> Result<Ran> {
        let (confinement, path) = (&self.run.setup.confinement, &self.worktree.path);
        self.worktree.restore(commit)?;
        let shell = confinement.shell(path, Some(&self.folder.join("cache")), true);
        let mut ran = confinement.run(command, path, &shell).await?;
        if let (0, Some(file)) = (ran.code, Git(path).changed(&[commit])?.first()) {
            ran = Ran {
                code: 1,
                output: format!(
                    "It passed, but only after changing {}, which is committed.",
                    file.display()
                ),
            };
        }
        self.worktree.restore(commit)?;
        Ok(ran)
    }

    /// Runs the whole suite, and logs the run.
    pub async fn suite(&self, commit: &str) -> Result<Ran> {
        let command = &self.run.setup.test_command;
        let ran = self.shell(command, commit).await?;
        self.store.log_run(command, ran.code == 0, &world_at(commit))?;
        Ok(ran)
    }

    pub fn text(&self, name: &str) -> Result<String> {
        Ok(files::read_optional_text(&self.store.beside(&self.file, name))?.unwrap_or_default())
    }

    /// Adds to a file beside the ledger, unless a run that was stopped has done so.
    pub fn append(&self, name: &str, more: &str) -> Result<(), Error> {
        let (writer, text) = (self.store.lock()?, self.text(name)?);
        if text.contains(more) {
            return Ok(());
        }
        writer.put_beside(&self.file, name, format!("{}\n\n{more}\n", text.trim_end()).trim_start())
    }

    pub fn tell(&self, news: News) {
        (self.run.listener)(&self.task.id, news);
    }
}

/// The worktree is restored after every step, so it is always clean.
pub fn world_at(commit: &str) -> World {
    World { now: jiff::Timestamp::now(), head: Some(commit.to_owned()), is_clean: true }
}
