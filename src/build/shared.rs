//! What the jobs of one build share.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use tokio::sync::{Mutex, RwLock};

use super::gate::slots::GateSlots;
use super::log::TaskReporter;
use crate::agent::{Cost, Patience, Usage};
use crate::sys::{Error, Hint, Result};
use crate::workspace::max_wait::MaxWait;

/// The tokens that are spent, and whether another call may start.
#[derive(Default)]
pub struct Spending {
    cost: RefCell<Cost>,
    /// By the agent's name, since all of its calls wait together.
    patience: RefCell<BTreeMap<String, Rc<Patience>>>,
    refusal: RefCell<Option<Error>>,
    /// Shared from the end of a call until its reply is on disk, so that a stop can wait for that.
    pub unsaved: RwLock<()>,
}

#[derive(Default)]
pub struct SharedState {
    pub spending: Spending,
    pub gates: GateSlots,
    /// Shared by runs of tests. One that must be alone holds it for writing.
    pub test_runs: RwLock<()>,
    /// What the Chef should know although no task was held back by it.
    pub warnings: RefCell<Vec<String>>,
    /// The commits whose suite this build has run as a baseline, and what went wrong, if anything.
    pub baselines: Mutex<HashMap<String, Option<String>>>,
    /// Held for a whole landing, so that tasks land in turn.
    pub landing: Mutex<()>,
    /// Held while a branch moves, so that no task starts on a commit that is about to be amended.
    pub branches: Mutex<()>,
}

impl SharedState {
    /// Says it now and in the build's report, but only once.
    pub fn warn(&self, reporter: TaskReporter<'_>, warning: String) {
        let mut warnings = self.warnings.borrow_mut();
        if !warnings.contains(&warning) {
            reporter.note(warning.lines().next().unwrap_or_default().to_owned());
            warnings.push(warning);
        }
    }
}

impl Spending {
    pub fn cost(&self) -> Cost {
        self.cost.borrow().clone()
    }

    pub fn add(&self, agent: &str, more: Usage) {
        self.cost.borrow_mut().add(agent, more);
    }

    pub fn patience(&self, agent: &str, max_wait: MaxWait) -> Rc<Patience> {
        let new = || Rc::new(Patience::new(agent, max_wait));
        Rc::clone(self.patience.borrow_mut().entry(agent.to_owned()).or_insert_with(new))
    }

    /// Until when the build is paused, and why.
    pub fn pause(&self) -> Option<String> {
        self.patience.borrow().values().find_map(|patience| patience.pause_in_words())
    }

    pub fn allow_call(&self, budget: Option<u64>) -> Result<()> {
        if let Some(budget) = budget.filter(|budget| self.cost().total().tokens() >= *budget) {
            let spent = Error::new(format!("the budget of {budget} tokens is spent"));
            self.refusal.borrow_mut().get_or_insert(spent.with_hint(Hint::retry_after("")));
        }
        self.refusal.borrow().clone().map_or(Ok(()), Err)
    }

    pub fn refuse_calls(&self, why: Error) {
        self.refusal.replace(Some(why));
    }

    pub fn refuses_calls(&self) -> bool {
        self.refusal.borrow().is_some()
    }
}
