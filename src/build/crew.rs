//! The agents that build and judge.

use std::rc::Rc;

use super::role::Role;
use crate::agent::{self, Agent, Identity};
use crate::sys::Result;
use crate::workspace::settings::Settings;

type Seat = (Identity, Rc<dyn Agent>);

/// The builder, at the effort for implementing and at that for its other roles, and whoever judges.
pub struct Crew {
    implementer: Seat,
    others: Seat,
    judge: Seat,
    pub identity: Identity,
    /// The agent that judges in the builder's place, if one does.
    pub reviewer: Option<Identity>,
    pub billing: String,
}

impl Crew {
    pub async fn prepare(
        identity: Identity,
        reviewer: Option<Identity>,
        settings: &Settings,
        unsandboxed: bool,
    ) -> Result<Self> {
        let reviewer = reviewer.filter(|reviewer| *reviewer != identity);
        let builder = Hired::prepare(&identity, "build", settings, unsandboxed).await?;
        let (implementer, others) = (builder.at("high", settings)?, builder.at("xhigh", settings)?);
        let (mut judge, mut billing) = (others.clone(), builder.billing);
        if let Some(reviewer) = &reviewer {
            let hired = Hired::prepare(reviewer, "be the reviewer", settings, unsandboxed).await?;
            judge = hired.at("xhigh", settings)?;
            billing.push_str(&format!(", and judging with {}", hired.billing));
        }
        Ok(Self { implementer, others, judge, identity, reviewer, billing })
    }

    pub(super) fn for_role(&self, role: Role) -> (&Identity, &dyn Agent) {
        let (identity, agent) = match role {
            Role::Implement => &self.implementer,
            Role::Capture | Role::Ground | Role::Plan | Role::Refactor => &self.others,
            Role::Review | Role::Audit | Role::Refute | Role::Council(_) => &self.judge,
        };
        (identity, &**agent)
    }
}

/// An agent that is logged in, and can work in a build.
struct Hired {
    seat: Seat,
    takes_effort_by_role: bool,
    billing: String,
}

impl Hired {
    async fn prepare(
        identity: &Identity,
        job: &str,
        settings: &Settings,
        unsandboxed: bool,
    ) -> Result<Self> {
        let (name, agent) = (&identity.name, agent::find(identity, settings)?);
        let billing = agent.prepare().await.map_err(|failure| failure.into_error(name))?;
        if let Some(fault) = agent.build_fault(!unsandboxed).await {
            return Err(fault.within(&format!("{name} cannot {job}")));
        }
        Ok(Self {
            takes_effort_by_role: identity.effort.is_none() && agent.takes_effort_by_role().await,
            seat: (identity.clone(), agent),
            billing: format!("{name}, {billing}"),
        })
    }

    fn at(&self, effort: &str, settings: &Settings) -> Result<Seat> {
        if !self.takes_effort_by_role {
            return Ok(self.seat.clone());
        }
        let identity = Identity { effort: Some(effort.to_owned()), ..self.seat.0.clone() };
        Ok((identity.clone(), agent::find(&identity, settings)?))
    }
}
