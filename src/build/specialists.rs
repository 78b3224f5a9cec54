//! Asks fresh specialists for one task, and keeps their replies on disk.

use std::cell::{Cell, RefCell};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::log::TaskReporter;
use super::record::TaskRecord;
use super::report::Halt;
use super::role::{ROLE, Role};
use super::shared::{SharedState, Spending};
use super::worktree::Worktree;
use super::{BuildSetup, briefs};
use crate::agent::{self, Request, Signal, Thread, Usage, schema};
use crate::sys::text::{digest, to_json};
use crate::sys::{Result, files};
use crate::tasks::{SpecialistCall, TaskId, Unknown};

/// How many judges in a row may be void before the Chef is asked.
const TRIES: usize = 3;

pub struct Specialists<'a> {
    setup: &'a BuildSetup,
    spending: &'a Spending,
    shared: &'a SharedState,
    worktree: &'a Worktree,
    reporter: TaskReporter<'a>,
    /// Calls that the ledger does not list yet.
    calls: RefCell<Vec<SpecialistCall>>,
    /// How often a judge has been found to have edited the worktree. Locked while one looks.
    edits: Mutex<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Consulted<T> {
    pub reply: T,
    pub agent_id: String,
    /// What a builder left, committed.
    pub commit: String,
    #[serde(rename = "evidence")]
    call: SpecialistCall,
}

impl<'a> Specialists<'a> {
    pub fn new(
        setup: &'a BuildSetup,
        shared: &'a SharedState,
        worktree: &'a Worktree,
        reporter: TaskReporter<'a>,
    ) -> Self {
        Self {
            setup,
            spending: &shared.spending,
            shared,
            worktree,
            reporter,
            calls: RefCell::default(),
            edits: Mutex::new(0),
        }
    }

    pub fn take_calls(&self) -> Vec<SpecialistCall> {
        self.calls.take()
    }

    /// Asks a specialist, or finds that it has been asked.
    pub async fn consult<T: Serialize + DeserializeOwned + JsonSchema>(
        &self,
        record: &TaskRecord<'_>,
        role: Role,
        material: &str,
    ) -> Result<Consulted<T>, Halt> {
        self.consult_checked(record, role, 0, material, async |_| Ok(None)).await
    }

    /// `seat` tells apart those that get the same prompt. A reply in which `flaw` finds something
    /// is void, and a new specialist is told why.
    pub async fn consult_checked<T: Serialize + DeserializeOwned + JsonSchema>(
        &self,
        record: &TaskRecord<'_>,
        role: Role,
        seat: usize,
        material: &str,
        flaw: impl AsyncFn(&T) -> Result<Option<String>>,
    ) -> Result<Consulted<T>, Halt> {
        let (git, task, checkpoint) =
            (self.worktree.git(), record.task(), &record.state.checkpoint);
        let prompt = briefs::prompt(self.setup, record, git, role, material).await?;
        let moment =
            (checkpoint, record.state.stops, task.kickbacks.len(), task.judgment_history.len());
        let key = digest(to_json(&(moment, seat, &prompt))?);
        let path = self.worktree.replies().join(&key);
        if let Some(kept) = files::read_cached::<Consulted<T>>(&path)?
            && git.commit(&kept.commit).await?.is_some()
        {
            self.calls.borrow_mut().push(kept.call.clone());
            return Ok(kept);
        }

        let mut cause = String::new();
        for _ in 0..TRIES {
            let edits = *self.edits.lock().await;
            let warning = if cause.is_empty() {
                String::new()
            } else {
                format!("\n\nAn earlier reply was void: {cause}.")
            };
            let (reply, call) =
                self.call::<T>(&task.id, role, &key, format!("{prompt}{warning}")).await?;
            let _unsaved = self.spending.unsaved.read().await;
            self.calls.borrow_mut().push(call.clone());
            // A reply may quote what a command printed, and goes into the ledger.
            let masked = self.setup.confinement.mask(&to_json(&reply)?);
            let reply = serde_json::from_str(&masked).unwrap_or(reply);
            let commit = if role.edits() {
                self.worktree.commit(checkpoint, role.name()).await?
            } else {
                checkpoint.clone()
            };
            // Judges share the worktree, so an edit voids all who may have seen it.
            if !role.edits() && self.undo_edits(checkpoint).await? != edits {
                cause = "the files were edited while it judged".into();
            } else if let Some(flaw) = flaw(&reply).await? {
                cause = flaw;
            } else {
                let consulted = Consulted { reply, agent_id: call.agent_id.clone(), commit, call };
                files::replace(&path, to_json(&consulted)?)?;
                return Ok(consulted);
            }
            self.reporter.note(format!("{} is void: {cause}", role.name()));
        }
        Err(Halt::Asks(format!(
            "Its {} was void {TRIES} times. The last time: {cause}.",
            role.name()
        )))
    }

    /// Returns how often that has been needed.
    async fn undo_edits(&self, checkpoint: &str) -> Result<u32> {
        let mut edits = self.edits.lock().await;
        if self.worktree.was_edited(checkpoint).await? {
            *edits += 1;
            self.worktree.restore(checkpoint).await?;
        }
        Ok(*edits)
    }

    async fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        task: &TaskId,
        role: Role,
        key: &str,
        prompt: String,
    ) -> Result<(T, SpecialistCall)> {
        self.spending.allow_call(self.setup.budget)?;
        self.reporter.began(role.name(), role.doing());
        let (identity, agent) = self.setup.crew.for_role(role);
        let (folder, cache) = (self.worktree.path(), self.worktree.cache());
        let request = Request {
            role: ROLE,
            briefing: String::new(),
            prompt,
            schema: schema::of::<T>(),
            thread: Thread::Start,
            folder: folder.to_owned(),
            hidden: self.worktree.replies(),
            shell: Some(self.setup.confinement.shell(folder, &cache, role.edits())?),
        };
        let usage = Cell::new(Usage::default());
        let listen = |signal| match signal {
            Signal::Spent(more) => {
                usage.update(|total| total + more);
                self.spending.add(&identity.name, more);
            }
            Signal::Activity(activity) => {
                self.reporter.note(format!("{}: {activity}", role.name()))
            }
            Signal::Unwritten(file) => {
                let warning = format!(
                    "In task {task}, Claude Code did not let its agent write {file}. If the task needs that change, make it yourself."
                );
                self.shared.warn(self.reporter, warning);
            }
            Signal::Paused(pause) => self.reporter.note(pause),
            Signal::Text(_) | Signal::Restart | Signal::Thread(_) => {}
        };
        let patience = self.spending.patience(&identity.name, self.setup.max_wait);
        let answered =
            agent::ask::<T>(agent, request, &patience, &listen).await.map_err(|failure| {
                let error = failure.into_error(&identity.name);
                if failure.fails_every_call() {
                    self.spending.refuse_calls(error.clone());
                }
                error
            })?;
        let call = SpecialistCall {
            stage: role.name().into(),
            // A program names no thread, and each of its processes is a new agent.
            agent_id: answered.thread.unwrap_or_else(|| format!("{}-{}", role.name(), &key[..12])),
            agent: identity.name.clone(),
            model: answered.model,
            effort: answered.effort.or(identity.effort.clone()),
            usage: usage.get(),
            seconds: answered.worked.as_secs(),
            other: Unknown::new(),
        };
        Ok((answered.value, call))
    }
}
