//! A request for a cookoff, and the agents that it comes to.

use std::path::PathBuf;
use std::rc::Rc;

use super::scripted::ScriptedAgent;
use crate::agent::{self, Agent, Identity};
use crate::cookoff::record::{Cookoff, Exam};
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::cookoff::{Mode, Seat};
use crate::sys::{Error, Result};
use crate::workspace::settings::{AgentsFrom, Settings, TrackerKind};

/// What the user asked for.
#[derive(Debug, Clone)]
pub struct CookoffOptions {
    pub paths: SpecPaths,
    pub settings: Settings,
    /// `None` lets the spec's length decide.
    pub mode: Option<Mode>,
    pub fresh: bool,
    /// Whether this goes on with the exam that is saved, however little that has done.
    pub continues: bool,
    /// Whether other agents are offered for one that does not work. They would start a new exam.
    pub offers_agents: bool,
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
            continues: false,
            offers_agents: true,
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
        Self {
            mode: Some(exam.setup.mode),
            continues: true,
            fresh: false,
            grilled: Some(handle.grilled_path()),
            ..self
        }
    }

    /// Whether agents or models were named for this run.
    pub(super) fn names_agents(&self) -> bool {
        self.settings.agents_from == AgentsFrom::Flag || !self.settings.model_flags.is_empty()
    }

    /// Seats these two, as `--agents` would.
    pub(in crate::app) fn seat(&mut self, agents: [String; 2]) {
        let settings = &mut self.settings;
        (settings.agents, settings.agents_from) = (agents, AgentsFrom::Flag);
        // They may be about the agent that does not work.
        settings.model_flags.clear();
        settings.effort_flags.clear();
    }

    /// The agents that the settings come to, whatever the spec remembers.
    pub(super) fn usual_agents(&self) -> [Identity; 2] {
        self.settings.agents.each_ref().map(|seat| Identity::of(seat, &self.settings))
    }

    /// Who examines: those that `--agents` names, else those that did so last, else the usual ones.
    pub(super) fn examiners(&self, cookoff: &Cookoff) -> Result<[Identity; 2]> {
        let settings = &self.settings;
        let today = |Identity { name, model, .. }| {
            let usual = Identity::of(&name, settings);
            if settings.model_flags.contains(&name) { usual } else { Identity { model, ..usual } }
        };
        let agents =
            self.remembered(cookoff).map_or_else(|| self.usual_agents(), |last| last.map(today));
        let [a, b] = agents.each_ref().map(|agent| &agent.name);
        let mut tuned = settings.model_flags.iter().chain(&settings.effort_flags);
        match tuned.find(|name| ![a, b].contains(name)) {
            Some(stranger) => {
                Err(Error::usage(format!("`{stranger}` is not one of this run's agents"))
                    .with_hint(format!("They are {a} and {b}; --agents chooses others.")))
            }
            None => Ok(agents),
        }
    }

    fn remembered(&self, cookoff: &Cookoff) -> Option<[Identity; 2]> {
        if self.settings.agents_from == AgentsFrom::Flag {
            return None;
        }
        // Agents that never answered, perhaps for want of a login, must not outrank new settings.
        let has_worked = |exam: &&Exam| exam.is_finished() || !exam.calls.is_empty();
        let current = cookoff.exam().filter(|exam| self.continues || has_worked(exam));
        let mut exams = current.into_iter().chain(cookoff.exams.iter().rev().filter(has_worked));
        exams.find_map(|exam| self.agents_of(exam, cookoff))
    }

    pub(in crate::app) fn agent(&self, identity: &Identity) -> Result<Rc<dyn Agent>> {
        match self.agent_source {
            AgentSource::Installed => agent::find(identity, &self.settings),
            AgentSource::Scripted { pace } => {
                Ok(Rc::new(ScriptedAgent::new(identity.name == self.settings.agents[0], pace)))
            }
        }
    }

    /// A plan's own task list is its split.
    pub(super) fn wants_draft(&self, cookoff: &Cookoff) -> bool {
        self.drafts_tickets && !crate::tickets::has_task_list(&cookoff.spec)
    }

    /// Whether there is a call to make that cannot be done without.
    pub(super) fn needs_a_call(&self, cookoff: &Cookoff) -> bool {
        let is_due = |exam: &Exam| {
            exam.needs_agents() || (self.wants_draft(cookoff) && exam.lacks_proposal())
        };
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
            if may_run(name, cookoff) || settings.agent_names().contains(&name.as_str()) {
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
