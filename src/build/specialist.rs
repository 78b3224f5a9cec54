//! One fresh specialist: its agent, what it may touch, and its reply, which is kept on disk.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::briefs::{ROLE, Role};
use super::job::Job;
use super::{BuildProgress, Stop};
use crate::agent::{self, Agent, Failure, Identity, Request, Signal, Thread, Usage, schema};
use crate::sys::git::Git;
use crate::sys::text::digest;
use crate::sys::{Error, Hint, Result, files};
use crate::workspace::settings::Settings;

/// How many judges in a row may be void before the Chef is asked.
const TRIES: usize = 3;

/// One agent, at the effort for implementing and at that for every other role.
pub struct Crew {
    seats: [(Identity, Rc<dyn Agent>); 2],
    pub identity: Identity,
    pub billing: String,
}

#[derive(Serialize, Deserialize)]
pub struct Consulted<T> {
    pub reply: T,
    pub agent_id: String,
    /// What a builder left, committed.
    pub commit: String,
    evidence: Value,
}

impl Crew {
    pub async fn prepare(
        identity: Identity,
        settings: &Settings,
        unsandboxed: bool,
    ) -> Result<Self> {
        let name = identity.name.as_str();
        let agent = agent::find(&identity, settings)?;
        let seat = |effort: &str| -> Result<_> {
            if !agent.takes_effort_by_role() || identity.effort.is_some() {
                return Ok((identity.clone(), Rc::clone(&agent)));
            }
            let identity = Identity { effort: Some(effort.to_owned()), ..identity.clone() };
            Ok((identity.clone(), agent::find(&identity, settings)?))
        };
        if let Some(fault) = agent.build_fault(!unsandboxed).await {
            return Err(fault.within(&format!("{name} cannot build")));
        }
        let billing = agent.prepare().await.map_err(|failure| failure.into_error(name))?;
        Ok(Self {
            seats: [seat("high")?, seat("xhigh")?],
            billing: format!("{name}, {billing}"),
            identity,
        })
    }
}

impl Job<'_> {
    /// Asks a specialist, or finds that it has been asked. `seat` tells apart those that get the
    /// same prompt. A reply that fails `check` is void, and a new specialist is told why.
    pub async fn consult<T: Serialize + DeserializeOwned + JsonSchema>(
        &self,
        role: Role,
        seat: usize,
        material: &str,
        check: &dyn Fn(&T) -> Result<(), String>,
    ) -> Result<Consulted<T>, Stop> {
        let prompt = self.brief(role, material)?;
        let moment = (
            &self.progress.checkpoint,
            self.progress.stops,
            self.task.kickbacks.len(),
            self.task.judgment_history.len(),
        );
        let key = digest(json!([moment, seat, prompt]).to_string());
        let path = files::create_folder(&self.folder, "replies")?.join(&key);
        let kept = files::read_cached::<Consulted<T>>(&path)?;
        if let Some(kept) =
            kept.filter(|kept| Git(self.store.root()).commit(&kept.commit).is_some())
        {
            self.calls.borrow_mut().push(kept.evidence.clone());
            return Ok(kept);
        }

        let mut cause = String::new();
        for _ in 0..TRIES {
            let edits = self.edits.get();
            let warning = if cause.is_empty() {
                String::new()
            } else {
                format!("\n\nAn earlier reply was void: {cause}.")
            };
            let mut consulted = self.call::<T>(role, &key, format!("{prompt}{warning}")).await?;
            self.calls.borrow_mut().push(consulted.evidence.clone());
            if role.edits() {
                consulted.commit = self.worktree.commit(&consulted.commit, role.name())?;
            } else if self.worktree.differs_from(&consulted.commit)? {
                self.edits.update(|edits| edits + 1);
                self.worktree.restore(&consulted.commit)?;
            }
            // Judges share the worktree, so an edit voids all who may have seen it.
            let untouched = (self.edits.get() == edits)
                .then_some(())
                .ok_or("the files were edited while it judged".to_owned());
            match untouched.and_then(|()| check(&consulted.reply)) {
                Ok(()) => {
                    return Ok(
                        files::replace(&path, json!(consulted).to_string()).map(|()| consulted)?
                    );
                }
                Err(why) => cause = why,
            }
            self.tell(BuildProgress::Note(format!("{} is void: {cause}", role.name())));
        }
        Err(Stop::Asks(format!(
            "Its {} was void {TRIES} times. The last time: {cause}.",
            role.name()
        )))
    }

    async fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        role: Role,
        key: &str,
        prompt: String,
    ) -> Result<Consulted<T>, Stop> {
        let run = self.run;
        if let Some(budget) = run.setup.budget.filter(|budget| run.usage.get().tokens() >= *budget)
        {
            let spent = Error::new(format!("the budget of {budget} tokens is spent"))
                .with_hint(Hint::retry_after(""));
            run.halt.borrow_mut().get_or_insert(spent);
        }
        if let Some(halt) = run.halt.borrow().clone() {
            return Err(halt.into());
        }
        self.tell(BuildProgress::Began(role.name()));
        let (identity, agent) = &run.setup.crew.seats[usize::from(role != Role::Implement)];
        let request = Request {
            role: ROLE,
            briefing: String::new(),
            prompt,
            schema: schema::of::<T>(),
            thread: Thread::Start,
            folder: self.worktree.path.clone(),
            hidden: self.folder.join("replies"),
            shell: Some(run.setup.confinement.shell(
                &self.worktree.path,
                Some(&self.folder.join("cache")),
                role.edits(),
            )),
        };
        let usage = std::cell::Cell::new(Usage::default());
        let listen = |signal| match signal {
            Signal::Spent(more) => {
                [&usage, &run.usage].iter().for_each(|total| total.update(|total| total + more))
            }
            Signal::Activity(activity) => {
                self.tell(BuildProgress::Note(format!("{}: {activity}", role.name())))
            }
            Signal::Text(_) | Signal::Restart => {}
        };
        let answered = agent::ask::<T>(&**agent, request, &listen).await.map_err(|failure| {
            let error = failure.into_error(&identity.name);
            if matches!(failure.kind(), Failure::UsageLimit { .. } | Failure::LoggedOut { .. }) {
                run.halt.replace(Some(error.clone()));
            }
            error
        })?;
        // A program names no thread, and each of its processes is a new agent.
        let agent_id = answered.thread.unwrap_or_else(|| format!("{}-{}", role.name(), &key[..12]));
        let evidence = json!({"stage": role.name(), "agent_id": agent_id, "agent": identity.name, "model": answered.model, "effort": identity.effort, "usage": usage.get()});
        Ok(Consulted {
            reply: answered.value,
            agent_id,
            commit: self.progress.checkpoint.clone(),
            evidence,
        })
    }
}
