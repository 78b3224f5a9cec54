//! A request for a cookoff, and the agents that it comes to.

use std::path::PathBuf;
use std::rc::Rc;

use super::scripted::ScriptedAgent;
use crate::agent::{self, Agent, Identity};
use crate::cookoff::record::{Cookoff, Exam};
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::cookoff::{Mode, Seat};
use crate::sys::Result;
use crate::workspace::settings::Settings;
use crate::workspace::settings::TrackerKind;

/// What the user asked for.
#[derive(Debug, Clone)]
pub struct CookoffOptions {
    pub paths: SpecPaths,
    pub settings: Settings,
    /// `None` lets the spec's length decide.
    pub mode: Option<Mode>,
    pub fresh: bool,
    /// Whether agents or models were named for this run.
    pub names_agents: bool,
    pub grilled: Option<PathBuf>,
    /// Whether an agent should draft the tickets too.
    pub drafts_tickets: bool,
    /// Whether the Chef's typed answers are reason enough to call an agent.
    pub reviews_answers: bool,
    /// Where tickets are exported to; `None` leaves the choice to jeff.
    pub tracker: Option<TrackerKind>,
    pub agent_source: AgentSource,
}

/// Who plays the two agents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AgentSource {
    Installed,
    /// The demo's script, which writes this many bytes a second.
    Scripted {
        pace: u32,
    },
}

impl CookoffOptions {
    pub fn new(paths: SpecPaths, settings: Settings) -> Self {
        Self {
            paths,
            settings,
            mode: None,
            fresh: false,
            names_agents: false,
            grilled: None,
            drafts_tickets: false,
            reviews_answers: true,
            tracker: None,
            agent_source: AgentSource::Installed,
        }
    }

    /// These options as they would have to be to go on with a saved cookoff.
    #[must_use]
    pub fn continuing(mut self, handle: &CookoffHandle) -> Self {
        let Some(exam) = handle.cookoff().exam() else { return self };
        self.settings.threshold = handle.cookoff().threshold;
        for (named, agent) in
            self.settings.agents.iter_mut().zip(exam.setup.agents.iter().flatten())
        {
            if may_run(&agent.name, handle.cookoff()) && !agent.name.contains('/') {
                named.clone_from(&agent.name);
            }
            self.settings.models.remove(&agent.name);
            self.settings
                .models
                .extend(agent.model.clone().map(|model| (agent.name.clone(), model)));
        }
        Self {
            mode: Some(exam.setup.mode),
            fresh: false,
            grilled: Some(handle.grilled_path()),
            ..self
        }
    }

    pub(in crate::app) fn agent(&self, identity: &Identity) -> Result<Rc<dyn Agent>> {
        match self.agent_source {
            AgentSource::Installed => agent::find(identity, &self.settings),
            AgentSource::Scripted { pace } => {
                Ok(Rc::new(ScriptedAgent::new(identity.name == self.settings.agents[0], pace)))
            }
        }
    }

    /// Whether there is a call to make that cannot be done without.
    pub(super) fn needs_a_call(&self, cookoff: &Cookoff) -> bool {
        let is_due =
            |exam: &Exam| exam.needs_agents() || (self.drafts_tickets && exam.lacks_proposal());
        cookoff.exam().is_some_and(is_due) || !cookoff.waiting_follow_ups().is_empty()
    }

    /// The exam's own agents and models, at today's effort, if there is any call to make.
    pub(super) fn needed_agents(&self, cookoff: &Cookoff) -> Option<[Identity; 2]> {
        if self.mode == Some(Mode::Offline) {
            return None;
        }
        let reviews = self.reviews_answers && cookoff.unreviewed().next().is_some();
        let exam = cookoff.exam().filter(|_| reviews || self.needs_a_call(cookoff));
        self.agents_of(exam?, cookoff)
    }

    pub(in crate::app) fn agents_of(
        &self,
        exam: &Exam,
        cookoff: &Cookoff,
    ) -> Option<[Identity; 2]> {
        let settings = &self.settings;
        let today = |agent: Identity| Identity {
            effort: settings.efforts.get(&agent.name).cloned().or(agent.effort),
            ..agent
        };
        let agents = exam.setup.agents.clone()?;
        Some(Seat::BOTH.map(|seat| {
            let name = &agents[seat].name;
            if may_run(name, cookoff) || settings.agents.contains(name) {
                today(agents[seat].clone())
            } else {
                Identity::of(&settings.agents[seat], settings)
            }
        }))
    }
}

/// A grilled file that came with a clone must not choose a program to run.
fn may_run(name: &str, cookoff: &Cookoff) -> bool {
    agent::built_in_names().any(|known| known == name)
        || cookoff.chosen_agents.iter().any(|chosen| chosen == name)
}
