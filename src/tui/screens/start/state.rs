//! The state of the start screen.

use crate::app::discover::Listing;
use crate::app::doctor::Check;
use crate::sys::Error;
use crate::tui::keys::StartAction;

#[derive(Debug, Clone, Default)]
pub struct StartScreen {
    /// `None` until they are known.
    pub specs: Option<Vec<Listing>>,
    pub checks: Option<Vec<Check>>,
    pub cursor: usize,
    pub offline: bool,
    pub failure: Option<Error>,
}

impl StartScreen {
    /// Whether an agent that a cookoff needs does not work.
    pub fn lacks_agents(&self) -> bool {
        self.checks.iter().flatten().any(|check| check.required && !check.ok)
    }

    pub fn specs(&self) -> &[Listing] {
        self.specs.as_deref().unwrap_or_default()
    }

    pub fn list(&mut self, specs: Vec<Listing>) {
        let chosen = self.specs().get(self.cursor).map(|listing| &listing.spec);
        self.cursor = specs.iter().position(|new| Some(&new.spec) == chosen).unwrap_or(0);
        self.specs = Some(specs);
    }

    pub fn diagnose(&mut self, checks: Vec<Check>) {
        self.checks = Some(checks);
        self.offline |= self.lacks_agents();
    }

    pub fn allows(&self, action: StartAction) -> bool {
        action != StartAction::Open || !self.specs().is_empty()
    }
}
