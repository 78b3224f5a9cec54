//! Takes a spec through its cookoff. Whatever can be refused is refused before the first call.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::demo::Understudy;
use super::live::LiveFile;
use super::publish::{self, Found};
use super::{Desk, Place};
use crate::agent::{self, Agent, Failure, Identity};
use crate::base::text::count;
use crate::base::{Error, Result, files};
use crate::config::Settings;
use crate::cookoff::Mode;
use crate::cookoff::record::{
    Cookoff, Event, Journal, Locked, RunLock, Scope, Setup, Status, Stop, TrackerKind, VERSION,
};
use crate::cookoff::rules::grilled::{self, Stamp};
use crate::cookoff::rules::intake;
use crate::cookoff::rules::plan::{self, PARALLEL_FROM};
use crate::cookoff::run::{Progress, Runner, Work};
use crate::spec::{self, Spec, insert};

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

    fn agent(&self, identity: &Identity) -> Result<Rc<dyn Agent>> {
        match self.cast {
            Cast::Installed => agent::find(identity, &self.settings),
            Cast::Scripted { pace } => {
                Ok(Rc::new(Understudy::new(identity.name == self.settings.agents[0], pace)))
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Update {
    /// Something to tell the user once, such as how an agent is billed.
    Notice(String),
    Progress(Progress),
}

pub enum Start {
    Here(Box<Examination>),
    /// Another process is running this cookoff.
    Elsewhere,
}

/// A cookoff that this process holds the run lock of.
pub struct Examination {
    /// Why this mode, and how much there is to do.
    pub plan: String,
    order: Order,
    journal: Journal,
    only_follow_ups: bool,
    _lock: RunLock,
}

impl Examination {
    /// Records the spec's text and opens the exam that `order` calls for. Starts no process.
    pub fn start(order: Order) -> Result<Start> {
        let saved = spec::read_file(&order.place.spec)?;
        if let Some(stamp) = Stamp::read(&saved).filter(|stamp| stamp.seals(&saved)) {
            let cause = format!("{} is a grilled file", files::shown(&order.place.spec));
            return Err(
                Error::new(cause).next(format!("Examine its spec, {}, instead.", stamp.spec))
            );
        }
        let folder = order.place.create_folder()?;
        let Some(lock) = RunLock::take(&folder)? else { return Ok(Start::Elsewhere) };
        let mut journal = Journal::open(&folder)?;
        let plan = journal.locked(|journal| open_exam(&order, &saved, journal))?;
        Ok(Start::Here(Box::new(Self {
            plan,
            order,
            journal,
            only_follow_ups: false,
            _lock: lock,
        })))
    }

    /// Takes up a saved cookoff only to put the Chef's follow-ups to its agents.
    pub fn for_follow_ups(order: Order) -> Result<Start> {
        let place = &order.place;
        let Some(lock) = RunLock::take(&place.folder())? else { return Ok(Start::Elsewhere) };
        let journal = Journal::open(&place.folder())?;
        let plan = String::new();
        Ok(Start::Here(Box::new(Self { plan, order, journal, only_follow_ups: true, _lock: lock })))
    }

    pub fn cookoff(&self) -> &Cookoff {
        self.journal.state()
    }

    /// Makes the calls that are missing. Returns the cookoff, and why it stopped if it did.
    pub async fn run(
        mut self,
        watcher: &dyn Fn(Update),
        enough: &CancellationToken,
    ) -> Result<(Desk, Option<Stop>)> {
        let stop = self.call_agents(watcher, enough).await;
        Ok((Desk::new(self.order.place, self.journal), stop?))
    }

    async fn call_agents(
        &mut self,
        watcher: &dyn Fn(Update),
        enough: &CancellationToken,
    ) -> Result<Option<Stop>> {
        let cookoff = self.journal.state();
        let Some(identities) = needed_agents(cookoff, &self.order) else {
            return Ok(None);
        };
        let prepared = enough.run_until_cancelled(prepare(&identities, &self.order, watcher)).await;
        let agents = match prepared {
            Some(Ok(agents)) => agents,
            Some(Err(Error { cause, next_step, .. })) => {
                return self.stop(Stop::Failed { cause, next_step });
            }
            None => return self.stop(Stop::Enough),
        };

        let live = RefCell::new(LiveFile::new(&self.order.place.folder()));
        let runner = Runner {
            journal: &mut self.journal,
            agents,
            root: &self.order.place.root,
            hidden: &self.order.place.cookoffs(),
            budget: self.order.settings.budget,
            work: Work {
                exam: !self.only_follow_ups,
                tickets: self.order.drafts_tickets && !self.only_follow_ups,
            },
            watcher: &|progress| {
                live.borrow_mut().note(&progress);
                watcher(Update::Progress(progress));
            },
        };
        match runner.run(enough).await {
            Some(stop) => self.stop(stop),
            None => Ok(None),
        }
    }

    fn stop(&mut self, reason: Stop) -> Result<Option<Stop>> {
        let recorded = self.journal.append(Event::Stopped { reason: reason.clone() });
        // A failure to record a failure would only hide it.
        if reason == Stop::Enough {
            recorded?;
        }
        Ok(Some(reason))
    }
}

/// Appends the events that open the exam, all or none of them, and describes it.
fn open_exam(order: &Order, saved: &str, journal: &mut Locked<'_>) -> Result<String> {
    let Order { place, settings, .. } = order;
    let mut cookoff = journal.state().clone();
    let grilled =
        order.grilled.as_deref().map_or_else(|| Ok(place.default_grilled()), files::resolve)?;
    let found = publish::find(place, &cookoff, &grilled)?;

    let mut events = Vec::new();
    let mut add = |cookoff: &mut Cookoff, event: &dyn Fn(&Cookoff) -> Option<Event>| {
        if let Some(event) = event(cookoff) {
            cookoff.apply(Timestamp::now(), event.clone());
            events.push(event);
        }
    };
    let (spec, grilled, threshold) =
        (place.key(&place.spec), place.key(&grilled), settings.threshold);
    add(&mut cookoff, &|now| {
        (now.spec_path != spec).then(|| Event::Created { version: VERSION, spec: spec.into() })
    });
    add(&mut cookoff, &|now| {
        let is_new = (&*now.grilled_path, now.threshold) != (grilled, threshold);
        is_new.then(|| Event::Configured { grilled: grilled.into(), threshold })
    });
    if let Found::Foreign(text) = &found {
        let carried = grilled::carried(text);
        if !carried.is_empty() {
            add(&mut cookoff, &|now| plan::revision(now, &insert::strip(text)));
            add(&mut cookoff, &|now| {
                Some(Event::Imported { decisions: intake::adopt(now, carried.clone()) })
            });
        }
        add(&mut cookoff, &|_| Some(Event::Wrote { digest: Spec::new(text).digest().to_owned() }));
    }
    add(&mut cookoff, &|now| plan::revision(now, saved));

    let (mode, why) = choose_mode(order.mode, &cookoff);
    let agents = (mode != Mode::Offline)
        .then(|| settings.agents.each_ref().map(|name| Identity::of(name, settings)));
    let setup = Setup { mode, agents };
    let exams_before = cookoff.exams.len();
    add(&mut cookoff, &|now| plan::opening(now, &setup, order.fresh));
    let work = describe_work(&cookoff, cookoff.exams.len() > exams_before);
    add(&mut cookoff, &|now| {
        let exam =
            now.exam().filter(|exam| exam.status != Status::Finished && !exam.needs_agents());
        exam.map(|exam| plan::closing(now, exam))
    });

    for identity in needed_agents(&cookoff, order).into_iter().flatten() {
        order.agent(&identity)?;
        // Each line is sent behind its number.
        if !agent::can_take(
            &identity,
            cookoff.spec.text().chars().count() + 7 * cookoff.spec.line_count(),
        ) {
            return Err(Failure::Overflow.of(&identity.name));
        }
    }
    events.into_iter().try_for_each(|event| journal.append(event))?;
    Ok(format!("{why}{work}"))
}

fn choose_mode(asked: Option<Mode>, cookoff: &Cookoff) -> (Mode, String) {
    let earlier =
        cookoff.exams.iter().map(|exam| exam.setup.mode).rfind(|mode| *mode != Mode::Offline);
    let lines = count(cookoff.spec.line_count(), "line");
    match (asked, earlier) {
        (Some(Mode::Offline), _) => (Mode::Offline, "Offline: not examined by models.".into()),
        (Some(mode), _) => (mode, format!("Mode: {}, as you asked.", mode.name())),
        // Growing past the limit is no reason to pay for the whole spec again.
        (None, Some(mode)) => (mode, format!("Mode: {}, as before.", mode.name())),
        (None, None) if cookoff.spec.line_count() >= PARALLEL_FROM => {
            (Mode::Parallel, format!("Mode: parallel, for {lines} ({PARALLEL_FROM} or more)."))
        }
        (None, None) => (Mode::Relay, format!("Mode: relay, for {lines} (under {PARALLEL_FROM}).")),
    }
}

fn describe_work(cookoff: &Cookoff, is_new: bool) -> String {
    let Some(exam) = cookoff.exam().filter(|exam| exam.setup.mode != Mode::Offline) else {
        return String::new();
    };
    match &exam.scope {
        _ if !exam.needs_agents() => " Nothing has changed, so nothing is asked again.".into(),
        _ if !is_new => format!(" Resuming with {} saved.", count(exam.calls.len(), "call")),
        Scope::Changes { changed, removed } if changed.is_empty() => {
            format!(" Examining only the removal of {}.", count(removed.len(), "section"))
        }
        Scope::Changes { changed, .. } => {
            format!(" Examining only {}.", count(changed.len(), "changed section"))
        }
        Scope::Whole | Scope::Fresh => long_spec_warning(&cookoff.spec).into(),
    }
}

fn long_spec_warning(spec: &Spec) -> &'static str {
    if spec.text().len() > 400_000 { " A model may refuse a spec this long." } else { "" }
}

/// The exam's own agents and models, at today's effort.
fn needed_agents(
    cookoff: &Cookoff,
    Order { settings, drafts_tickets, .. }: &Order,
) -> Option<[Identity; 2]> {
    let exam = cookoff.exam().filter(|exam| {
        exam.needs_agents()
            || (*drafts_tickets && exam.lacks_proposal())
            || cookoff.waiting_follow_ups().next().is_some()
    });
    let today = |agent: Identity| Identity {
        effort: settings.efforts.get(&agent.name).cloned().or(agent.effort),
        ..agent
    };
    Some(exam?.setup.agents.clone()?.map(today))
}

/// Finds both agents, checks their logins and says how each is billed.
async fn prepare(
    [a, b]: &[Identity; 2],
    order: &Order,
    watcher: &dyn Fn(Update),
) -> Result<[Rc<dyn Agent>; 2]> {
    let first = order.agent(a)?;
    let second = if a == b { Rc::clone(&first) } else { order.agent(b)? };
    let distinct = [(a, &first), (b, &second)].into_iter().take(if a == b { 1 } else { 2 });
    let billing = distinct.map(async |(Identity { name, .. }, agent)| {
        agent
            .prepare()
            .await
            .map(|how| format!("{name}: {how}."))
            .map_err(|failure| failure.of(name))
    });
    try_join_all(billing).await?.into_iter().map(Update::Notice).for_each(watcher);
    Ok([first, second])
}
