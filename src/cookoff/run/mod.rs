//! Runs an exam: which calls are made, in what order, and what is recorded of them.
//!
//! Each step first asks the journal whether it is done, so a run resumes from any point.

mod calls;
mod draft;
mod evidence;
pub mod prompts;
mod reading;
mod replies;
mod schedule;
mod steps;

use std::cell::{Cell, Ref, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::{Notify, OnceCell};
use tokio_util::sync::CancellationToken;

pub use calls::estimate;
pub use draft::{Draft, Stream};

use super::Seat;
use super::memory::{self, Memory};
use super::record::{Call, Cookoff, Event, Exam, Journal, Round, Stop};
use crate::agent::{Agent, Patience, Usage};
use crate::sys::{Error, Result};
use crate::workspace::max_wait::MaxWait;

/// How often the journal is read for what other processes appended.
const POLL: Duration = Duration::from_millis(100);
/// After one call fails, the time that the others get to finish: they are paid for.
const LAST_CALL: Duration = Duration::from_secs(3);

/// What a run tells its watcher, beyond what the journal says.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// A call has started or moved on.
    Draft(Draft),
    Ended {
        call: Call,
        usage: Usage,
        replied: bool,
    },
    /// The journal has grown.
    Recorded,
    /// Something that the agents are not shown, though the user would expect it.
    Omitted(String),
}

/// What to do beside the Chef's follow-ups and typed answers, which are always served.
#[derive(Debug, Clone, Copy)]
pub struct Work {
    pub exam: bool,
    pub tickets: bool,
}

pub struct Runner<'a> {
    pub journal: &'a mut Journal,
    pub agents: [Rc<dyn Agent>; 2],
    pub root: &'a Path,
    /// The folder of all journals, which the agents must not read.
    pub hidden: &'a Path,
    pub budget: Option<u64>,
    pub max_wait: MaxWait,
    pub work: Work,
    pub watcher: &'a dyn Fn(Progress),
}

struct Run<'a> {
    journal: RefCell<&'a mut Journal>,
    agents: [Rc<dyn Agent>; 2],
    root: &'a Path,
    hidden: &'a Path,
    budget: Option<u64>,
    /// Shared if both seats have one agent.
    patience: [Rc<Patience>; 2],
    watcher: &'a dyn Fn(Progress),
    /// Read for the first call that needs it, and then the same for all.
    memory: OnceCell<Memory>,
    /// The relay threads whose last turn ended cleanly in this process.
    threads: [Cell<Option<String>>; 2],
    /// Tokens that running calls are expected to use.
    reserved: Cell<u64>,
    /// The first thing that went wrong. No call starts after it.
    error: RefCell<Option<Error>>,
    failing: CancellationToken,
    /// Wakes the steps that wait for the journal to say something.
    changed: Notify,
}

/// The run cannot go on; the reason is in [`Run::error`].
struct Halted;

impl Runner<'_> {
    /// Runs until all is done, something fails, or the Chef says enough here or in the journal.
    pub async fn run(self, enough: &CancellationToken) -> Option<Stop> {
        let Self { journal, agents, root, hidden, budget, max_wait, work, watcher } = self;
        let setup = &journal.state().exams[journal.state().current].setup;
        let [a, b] = Seat::BOTH.map(|seat| Rc::new(Patience::new(setup.name(seat), max_wait)));
        let is_one_agent = setup.name(Seat::A) == setup.name(Seat::B);
        let patience = [Rc::clone(&a), if is_one_agent { a } else { b }];
        let run = Run {
            journal: RefCell::new(journal),
            agents,
            root,
            hidden,
            budget,
            patience,
            watcher,
            memory: OnceCell::new(),
            threads: Default::default(),
            reserved: Cell::new(0),
            error: RefCell::new(None),
            failing: CancellationToken::new(),
            changed: Notify::new(),
        };
        let last_call = async {
            run.failing.cancelled().await;
            tokio::time::sleep(LAST_CALL).await;
        };
        let was_enough = tokio::select! {
            biased;
            () = enough.cancelled() => true,
            said = run.enough_in_journal() => said.is_ok(),
            () = last_call => false,
            () = run.everything(work) => false,
        };
        run.error.take().map(Stop::from).or(was_enough.then_some(Stop::Enough))
    }
}

impl Run<'_> {
    fn state(&self) -> Ref<'_, Cookoff> {
        Ref::map(self.journal.borrow(), |journal| journal.state())
    }

    fn exam(&self) -> Ref<'_, Exam> {
        Ref::map(self.state(), |state| &state.exams[state.current])
    }

    async fn memory(&self) -> &Memory {
        let recall = async || {
            let spec = self.state().spec_path.clone();
            let sources = memory::Sources::find(self.root, &spec).await;
            let memory = Memory::recall(self.root, sources, &self.state());
            memory.notices.iter().cloned().map(Progress::Omitted).for_each(self.watcher);
            memory
        };
        self.memory.get_or_init(recall).await
    }

    fn is_done(&self, call: Call) -> bool {
        self.exam().calls.contains_key(&call)
    }

    fn has_asked(&self, round: Round, seat: Seat) -> bool {
        self.exam().asked.contains_key(&(round, seat))
    }

    /// Waits until `is_so`, or until the run is halted.
    async fn until(&self, is_so: impl Fn() -> bool) -> Result<(), Halted> {
        while self.error.borrow().is_none() {
            if is_so() {
                return Ok(());
            }
            self.changed.notified().await;
        }
        Err(Halted)
    }

    fn name(&self, seat: Seat) -> String {
        self.exam().setup.name(seat).to_owned()
    }

    /// Appends the event that `event` makes of the latest state.
    fn record(&self, event: impl FnOnce(&Cookoff) -> Event) -> Result<(), Halted> {
        let appended =
            self.journal.borrow_mut().locked(|journal| journal.append(event(journal.state())));
        appended.map_err(|error| self.fail(error))?;
        self.changed.notify_waiters();
        (self.watcher)(Progress::Recorded);
        Ok(())
    }

    /// Starts no further call, and lets the running ones finish.
    fn halt(&self, error: Error) -> Halted {
        self.error.borrow_mut().get_or_insert(error);
        self.changed.notify_waiters();
        Halted
    }

    fn fail(&self, error: Error) -> Halted {
        self.failing.cancel();
        self.halt(error)
    }

    async fn enough_in_journal(&self) -> Result<(), Halted> {
        while !self.state().enough {
            tokio::time::sleep(POLL).await;
            let refreshed = self.journal.borrow_mut().refresh();
            refreshed.map_err(|error| self.fail(error))?;
            self.changed.notify_waiters();
        }
        Ok(())
    }
}
