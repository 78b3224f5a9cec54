//! The agent that builds.

use std::rc::Rc;

use super::role::Role;
use crate::agent::{self, Agent, Identity};
use crate::sys::Result;
use crate::workspace::settings::Settings;

/// One agent, at the effort for implementing and at that for every other role.
pub struct Crew {
    implementer: (Identity, Rc<dyn Agent>),
    others: (Identity, Rc<dyn Agent>),
    pub identity: Identity,
    pub billing: String,
}

impl Crew {
    pub async fn prepare(
        identity: Identity,
        settings: &Settings,
        unsandboxed: bool,
    ) -> Result<Self> {
        let name = identity.name.as_str();
        let agent = agent::find(&identity, settings)?;
        let billing = agent.prepare().await.map_err(|failure| failure.into_error(name))?;
        let is_by_role = identity.effort.is_none() && agent.takes_effort_by_role().await;
        let seat = |effort: &str| -> Result<_> {
            if !is_by_role {
                return Ok((identity.clone(), Rc::clone(&agent)));
            }
            let identity = Identity { effort: Some(effort.to_owned()), ..identity.clone() };
            Ok((identity.clone(), agent::find(&identity, settings)?))
        };
        if let Some(fault) = agent.build_fault(!unsandboxed).await {
            return Err(fault.within(&format!("{name} cannot build")));
        }
        Ok(Self {
            implementer: seat("high")?,
            others: seat("xhigh")?,
            billing: format!("{name}, {billing}"),
            identity,
        })
    }

    pub(super) fn for_role(&self, role: Role) -> (&Identity, &dyn Agent) {
        let (identity, agent) =
            if role == Role::Implement { &self.implementer } else { &self.others };
        (identity, &**agent)
    }
}
