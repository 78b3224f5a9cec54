//! Takes a spec through its cookoff. Whatever can be refused is refused before the first call.

use std::cell::RefCell;
use std::rc::Rc;

use futures_util::future::try_join_all;
use tokio_util::sync::CancellationToken;

use super::examinable::examinable;
use super::opening::open_exam;
use super::pairs::with_offer;
use super::{AgentSource, CookoffOptions};
use crate::agent::{Agent, Identity};
use crate::cookoff::record::{Cookoff, Event, Journal, RunLock, Stop};
use crate::cookoff::rules::plan;
use crate::cookoff::run::{Progress, Runner, Work, estimate};
use crate::cookoff::store::CookoffHandle;
use crate::cookoff::store::live::LiveFile;
use crate::sys::{Result, env};
use crate::workspace::max_wait::MaxWait;

const NO_PROJECT: &str = "The agents see only the spec, since its project would be your whole home \
    folder. To let them read your code, run `git init` in the folder that has it.";

#[derive(Debug, Clone, PartialEq)]
pub enum Update {
    /// Something to tell the user once, such as how an agent is billed.
    Notice(String),
    Progress(Progress),
}

/// A cookoff that this process has taken up.
pub struct Examination {
    /// Why this mode, and how much there is to do.
    pub plan: String,
    options: CookoffOptions,
    journal: Journal,
    only_follow_ups: bool,
    /// Kept only if there is a call to make, since it is what shows a cookoff as running.
    _lock: Option<RunLock>,
}

impl Examination {
    /// Records the spec's text and opens the exam that `options` calls for. Starts no process.
    ///
    /// `None` if another process is running this cookoff.
    pub fn start(options: CookoffOptions) -> Result<Option<Self>> {
        // What is no spec leaves no journal behind.
        examinable(&options.paths, "")?;
        let folder = options.paths.create_folder()?;
        let Some(lock) = RunLock::take(&folder)? else { return Ok(None) };
        let mut journal = Journal::open(&folder)?;
        let plan = journal.locked(|journal| open_exam(&options, journal))?;
        Ok(Some(Self::new(plan, options, journal, false, lock)))
    }

    /// Takes up a saved cookoff only to put the Chef's follow-ups and typed answers to its agents.
    pub fn for_follow_ups(options: CookoffOptions) -> Result<Option<Self>> {
        let paths = &options.paths;
        let Some(lock) = RunLock::take(&paths.folder())? else { return Ok(None) };
        let journal = Journal::open(&paths.folder())?;
        Ok(Some(Self::new(String::new(), options, journal, true, lock)))
    }

    fn new(
        plan: String,
        options: CookoffOptions,
        journal: Journal,
        only_follow_ups: bool,
        lock: RunLock,
    ) -> Self {
        let lock = options.needed_agents(journal.state()).map(|_| lock);
        Self { plan, options, journal, only_follow_ups, _lock: lock }
    }

    pub fn cookoff(&self) -> &Cookoff {
        self.journal.state()
    }

    /// Makes the calls that are missing. Returns the cookoff, and why it stopped if it did.
    pub async fn run(
        mut self,
        watcher: &dyn Fn(Update),
        enough: &CancellationToken,
    ) -> Result<(CookoffHandle, Option<Stop>)> {
        let was_running = self.cookoff().exam().is_some_and(|exam| !exam.is_finished());
        let stop = self.call_agents(watcher, enough).await;
        for item in plan::closed_by_edit(self.cookoff()).filter(|_| was_running) {
            watcher(Update::Notice(format!(
                "{} is gone, since you edited its text and no agent has asked it again: {}",
                item.id, item.question.text
            )));
        }
        Ok((CookoffHandle::new(self.options.paths, self.journal), stop?))
    }

    async fn call_agents(
        &mut self,
        watcher: &dyn Fn(Update),
        enough: &CancellationToken,
    ) -> Result<Option<Stop>> {
        let cookoff = self.journal.state();
        let Some(identities) = self.options.needed_agents(cookoff) else {
            return Ok(None);
        };
        let has_begun =
            cookoff.exam().is_some_and(|exam| exam.is_finished() || !exam.calls.is_empty());
        let options = &self.options;
        let preparing = async {
            match prepare(&identities, options, watcher).await {
                Err(error) if options.offers_agents && !has_begun => {
                    Err(with_offer(error, &options.settings).await)
                }
                prepared => prepared,
            }
        };
        let agents = match enough.run_until_cancelled(preparing).await {
            Some(Ok(agents)) => agents,
            Some(Err(error)) => return self.stop(error.into(), watcher),
            None => return self.stop(Stop::Enough, watcher),
        };

        let drafts = self.options.wants_draft(self.cookoff()) && !self.only_follow_ups;
        let is_real = self.options.agent_source == AgentSource::Installed;
        let estimate = estimate(self.journal.state(), drafts);
        if let Some(estimate) = estimate.filter(|_| is_real && !self.only_follow_ups) {
            watcher(Update::Notice(format!(
                "Expect {estimate}, and more if the agents read much of the repository."
            )));
        }
        if is_real && env::holds_home(self.options.paths.root()) {
            watcher(Update::Notice(NO_PROJECT.into()));
        }
        let live = RefCell::new(LiveFile::new(&self.options.paths.folder()));
        let runner = Runner {
            journal: &mut self.journal,
            agents,
            root: self.options.paths.root(),
            hidden: &self.options.paths.cookoffs(),
            budget: self.options.settings.budget,
            max_wait: self.options.settings.max_wait.unwrap_or(MaxWait::BRIEF),
            work: Work { exam: !self.only_follow_ups, tickets: drafts },
            watcher: &|progress| {
                live.borrow_mut().note(&progress);
                watcher(Update::Progress(progress));
            },
        };
        match runner.run(enough).await {
            Some(stop) => self.stop(stop, watcher),
            None => Ok(None),
        }
    }

    fn stop(&mut self, reason: Stop, watcher: &dyn Fn(Update)) -> Result<Option<Stop>> {
        // Typed answers stand whether or not they are checked, so the rest of the work goes on.
        if let Some(error) = reason.error().filter(|_| !self.options.needs_a_call(self.cookoff())) {
            let cause = error.cause.trim_end_matches('.');
            watcher(Update::Notice(format!(
                "Your own answers are not checked for clashes yet: {cause}."
            )));
            return Ok(None);
        }
        let recorded = self.journal.append(Event::Stopped { reason: reason.clone() });
        // A failure to record a failure would only hide it.
        if reason == Stop::Enough {
            recorded?;
        }
        Ok(Some(reason))
    }
}

/// Finds both agents, checks their logins and says how each is billed.
async fn prepare(
    [a, b]: &[Identity; 2],
    options: &CookoffOptions,
    watcher: &dyn Fn(Update),
) -> Result<[Rc<dyn Agent>; 2]> {
    let first = options.agent(a)?;
    let second = if a == b { Rc::clone(&first) } else { options.agent(b)? };
    let distinct = [(a, &first), (b, &second)].into_iter().take(if a == b { 1 } else { 2 });
    let billing = distinct.map(async |(Identity { name, .. }, agent)| {
        agent
            .prepare()
            .await
            .map(|how| format!("{name}: {how}."))
            .map_err(|failure| failure.into_error(name))
    });
    let mut notices = try_join_all(billing).await?;
    // Two models of one CLI are billed alike.
    notices.dedup();
    notices.into_iter().map(Update::Notice).for_each(watcher);
    Ok([first, second])
}
