//! Keeps a face up to date with a cookoff and with the tasks, whichever process changes them.

use std::time::{Duration, Instant};

use super::exam::AgentSource;
use super::tasks::overview::{Observer, Overview};
use super::tasks::trace::SpecCommits;
use super::{AppEvent, CookoffOptions, Snapshot};
use crate::build::history::landings::{self, Landed};
use crate::cookoff::record::Event;
use crate::cookoff::run::Draft;
use crate::cookoff::store::CookoffHandle;
use crate::cookoff::store::live::read_drafts;
use crate::sys::threads::off_thread;
use crate::sys::{Error, Result};
use crate::tasks::TaskId;
use crate::tasks::store::Store;

const SPEC_PAUSE: Duration = Duration::from_secs(2);
const SHORTEST_REST: Duration = Duration::from_millis(200);
/// A large store is looked at less often: the pause is this many times as long as the look.
const REST: u32 = 30;
const LONGEST_REST: Duration = Duration::from_secs(5);

/// All that a snapshot depends on.
#[derive(Clone, Copy, PartialEq)]
struct Told {
    position: (u64, u64),
    live: bool,
    ours: bool,
    outdated: bool,
    recorded: usize,
}

pub struct OpenCookoff {
    pub handle: CookoffHandle,
    pub options: CookoffOptions,
    /// The Chef has asked back or typed an answer, and no run has been started for it.
    pub owes_follow_ups: bool,
    outdated: bool,
    spec_read: Instant,
    recorded: usize,
    /// How many of those the grilled file has.
    published: usize,
    /// Why a move was not saved, to be said again when the screen is gone.
    lost: Option<Error>,
    drafts: Vec<Draft>,
    told: Option<Told>,
    /// This checkout's landings when its commits were last read, and when they were last compared.
    landed: Option<(Vec<Landed>, Instant)>,
}

impl OpenCookoff {
    pub fn new(handle: CookoffHandle, options: CookoffOptions) -> Self {
        Self {
            options: options.continuing(&handle),
            outdated: handle.is_outdated(),
            handle,
            owes_follow_ups: false,
            spec_read: Instant::now(),
            recorded: 0,
            published: 0,
            lost: None,
            drafts: Vec::new(),
            told: None,
            landed: None,
        }
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.recorded += 1;
        self.owes_follow_ups |= matches!(event, Event::AskedBack { .. }) || event.is_typed_answer();
        self.handle.record(event).inspect_err(|error| self.lost = Some(error.clone()))
    }

    pub fn reread_spec(&mut self) -> Result<()> {
        self.handle.refresh()?;
        (self.outdated, self.spec_read) = (self.handle.is_outdated(), Instant::now());
        Ok(())
    }

    /// Called once the keys pause, so that writing the grilled file never competes with a frame.
    pub fn catch_up(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.published, self.recorded) < self.recorded {
            // If this fails, closing tries again.
            self.handle.publish()?;
        }
        if self.spec_read.elapsed() >= SPEC_PAUSE {
            self.reread_spec()?;
        }
        Ok(())
    }

    /// The replies that another process is writing, if they have changed.
    pub fn new_drafts(&mut self) -> Option<Vec<Draft>> {
        let live = self.handle.is_live();
        let drafts = if live { read_drafts(&self.handle.paths.folder()) } else { Vec::new() };
        (std::mem::replace(&mut self.drafts, drafts.clone()) != drafts).then_some(drafts)
    }

    /// What has landed from its tickets. Git is asked once, and again when a task has come or gone.
    pub async fn new_commits(&mut self) -> Option<SpecCommits> {
        if self.landed.as_ref().is_some_and(|(_, compared)| compared.elapsed() < SPEC_PAUSE) {
            return None;
        }
        let store = Store::of(&self.handle.paths.workspace);
        let landed = landings::read(&store).unwrap_or_default();
        let before = self.landed.replace((landed.clone(), Instant::now()));
        if before.is_some_and(|(before, _)| before == landed) {
            return None;
        }
        let cookoff = self.handle.cookoff().clone();
        off_thread(move || SpecCommits::read(&store, &cookoff)).await.ok()
    }

    /// What the face has yet to be told.
    pub fn news(&mut self, is_examining: bool) -> Option<AppEvent> {
        let live = self.handle.is_live();
        let ours = live && is_examining;
        let status = Told {
            position: self.handle.position(),
            live,
            ours,
            outdated: self.outdated,
            recorded: self.recorded,
        };
        let told = self.told.replace(status);
        if told == Some(status) {
            return None;
        }
        let snapshot = Box::new(Snapshot {
            paths: self.handle.paths.clone(),
            cookoff: self.handle.cookoff().clone(),
            live,
            ours,
            outdated: self.outdated,
            demo: self.options.agent_source != AgentSource::Installed,
            recorded: self.recorded,
        });
        Some(if told.is_some() { AppEvent::Changed(snapshot) } else { AppEvent::Opened(snapshot) })
    }

    pub fn close(mut self) -> Result<CookoffHandle> {
        if let Some(error) = self.lost {
            return Err(error.within("an answer of yours was not saved"));
        }
        if self.recorded > 0 && self.handle.cookoff().unwritten_since.is_some() {
            self.handle.publish()?;
        }
        self.handle.refresh()?;
        Ok(self.handle)
    }
}

pub struct TaskWatch {
    chosen: Option<TaskId>,
    due: Instant,
    observer: Observer,
    told: Option<Overview>,
    failure: Option<Error>,
}

impl TaskWatch {
    pub fn new() -> Self {
        Self {
            chosen: None,
            due: Instant::now(),
            observer: Observer::default(),
            told: None,
            failure: None,
        }
    }

    pub fn choose(&mut self, id: Option<TaskId>) {
        self.chosen = id.or(self.chosen.take());
    }

    pub fn look_now(&mut self) {
        self.due = Instant::now();
    }

    /// What the face has yet to be told.
    pub async fn news(&mut self, store: &Store, is_building: bool) -> Option<AppEvent> {
        let began = Instant::now();
        if began < self.due {
            return None;
        }
        let (store, chosen) = (store.clone(), self.chosen.clone());
        let mut observer = std::mem::take(&mut self.observer);
        let look = move || Ok((observer.look(&store, chosen.as_ref(), is_building), observer));
        let read = off_thread(look).await.and_then(|(read, observer)| {
            self.observer = observer;
            read
        });
        self.due = Instant::now() + (began.elapsed() * REST).clamp(SHORTEST_REST, LONGEST_REST);
        match read {
            Ok(tasks) if self.told.as_ref() == Some(&tasks) => None,
            Ok(tasks) => Some(AppEvent::Tasks(Box::new(self.told.insert(tasks).clone()))),
            Err(error) if self.failure.as_ref() == Some(&error) => None,
            Err(error) => Some(AppEvent::Failed(self.failure.insert(error).clone())),
        }
    }
}
