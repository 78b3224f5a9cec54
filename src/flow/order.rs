//! A request for a cookoff, and the agents that it comes to.

use std::path::PathBuf;
use std::rc::Rc;

use super::demo::Understudy;
use super::{Desk, Place};
use crate::agent::{self, Agent, Identity};
use crate::base::Result;
use crate::config::Settings;
use crate::cookoff::Mode;
use crate::cookoff::record::{Cookoff, Exam, TrackerKind};

/// What the user asked for.
#[derive(Debug, Clone)]
pub struct Order {
    pub place: Place,
    pub settings: Settings,
    /// `None` lets the spec's length decide.
    pub mode: Option<Mode>,
    pub fresh: bool,
    pub grilled: Option<PathBuf>,
    /// Whether an agent should draft the tickets too.
    pub drafts_tickets: bool,
    /// Whether the Chef's typed answers are reason enough to call an agent.
    pub reviews_answers: bool,
    /// Where the control room exports to; `None` leaves the choice to jeff.
    pub tracker: Option<TrackerKind>,
    pub cast: Cast,
}

/// Who plays the two agents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cast {
    Installed,
    /// The demo's script, which writes this many bytes a second.
    Scripted {
        pace: u32,
    },
}

impl Order {
    pub fn new(place: Place, settings: Settings) -> Self {
        Self {
            place,
            settings,
            mode: None,
            fresh: false,
            grilled: None,
            drafts_tickets: false,
            reviews_answers: true,
            tracker: None,
            cast: Cast::Installed,
        }
    }

    /// This order as it would have to be to go on with a saved cookoff.
    #[must_use]
    pub fn continuing(mut self, desk: &Desk) -> Self {
        let Some(exam) = desk.cookoff().exam() else { return self };
        self.settings.threshold = desk.cookoff().threshold;
        for (named, agent) in
            self.settings.agents.iter_mut().zip(exam.setup.agents.iter().flatten())
        {
            if !agent.name.contains('/') {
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
            grilled: Some(desk.grilled_path()),
            ..self
        }
    }

    pub(super) fn agent(&self, identity: &Identity) -> Result<Rc<dyn Agent>> {
        match self.cast {
            Cast::Installed => agent::find(identity, &self.settings),
            Cast::Scripted { pace } => {
                Ok(Rc::new(Understudy::new(identity.name == self.settings.agents[0], pace)))
            }
        }
    }

    /// Whether there is a call to make that the order cannot do without.
    pub(super) fn needs_a_call(&self, cookoff: &Cookoff) -> bool {
        let is_due =
            |exam: &Exam| exam.needs_agents() || (self.drafts_tickets && exam.lacks_proposal());
        cookoff.exam().is_some_and(is_due) || !cookoff.waiting_follow_ups().is_empty()
    }

    /// The exam's own agents and models, at today's effort, if there is any call to make.
    pub(super) fn needed_agents(&self, cookoff: &Cookoff) -> Option<[Identity; 2]> {
        let settings = &self.settings;
        let reviews = self.reviews_answers && cookoff.unreviewed().next().is_some();
        let exam = cookoff.exam().filter(|_| reviews || self.needs_a_call(cookoff));
        let today = |agent: Identity| Identity {
            effort: settings.efforts.get(&agent.name).cloned().or(agent.effort),
            ..agent
        };
        Some(exam?.setup.agents.clone()?.map(today))
    }
}
