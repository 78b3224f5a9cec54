//! Tries the commit that takes a task back, before its branch moves there.

use crate::build::toolchain::Toolchain;
use crate::build::trial::{Trial, TrialFaults};
use crate::sys::Result;
use crate::sys::sandbox::Confinement;
use crate::tasks::store::Store;
use crate::workspace::settings::Settings;

pub struct RevertGate<'a> {
    pub settings: &'a Settings,
    pub unsandboxed: bool,
    /// It takes as long as the suite does, so this is told first.
    pub starting: &'a (dyn Fn() + Sync),
}

pub(super) enum RevertTrial {
    Passes,
    /// What fails on it, and not before it.
    Breaks(&'static str),
    /// Why nothing is known.
    Unknown(String),
}

impl RevertGate<'_> {
    pub(super) async fn try_out(&self, store: &Store, tip: &str, revert: &str) -> RevertTrial {
        self.run(store, tip, revert).await.unwrap_or_else(|error| RevertTrial::Unknown(error.cause))
    }

    async fn run(&self, store: &Store, tip: &str, revert: &str) -> Result<RevertTrial> {
        let Some(suite) = store.test_command()?.or(store.unproven_test_command()?) else {
            return Ok(RevertTrial::Unknown("no test command is set".into()));
        };
        let (root, toolchain) = (store.root(), &Toolchain::of(store, Some(&suite)).await?);
        let confinement = &Confinement::prepare(root, self.unsandboxed, self.settings.idle)
            .await?
            .granting(self.settings.allow.clone())?;
        let trial = Trial { root, confinement, toolchain, test_command: Some(&suite) };
        (self.starting)();
        let after = failing(trial.of(revert).await?);
        let before = if after.is_empty() { Vec::new() } else { failing(trial.of(tip).await?) };
        // Nothing runs after a set-up that fails, and lint may have been red for long.
        let old = before.iter().find(|step| **step != LINT && after.contains(step));
        Ok(match (after.iter().find(|step| !before.contains(step)), old) {
            (Some(step), _) if !before.contains(&SET_UP) => RevertTrial::Breaks(step),
            (_, Some(step)) => RevertTrial::Unknown(format!("{step} fails before it too")),
            (Some(_), None) => RevertTrial::Unknown(format!("{SET_UP} fails before it")),
            (None, None) => RevertTrial::Passes,
        })
    }
}

const SET_UP: &str = "set-up";
const LINT: &str = "lint";

fn failing(TrialFaults { set_up, lint, suite }: TrialFaults) -> Vec<&'static str> {
    let steps = [(SET_UP, set_up), ("the test suite", suite), (LINT, lint)];
    steps.into_iter().filter_map(|(step, fault)| fault.map(|_| step)).collect()
}
