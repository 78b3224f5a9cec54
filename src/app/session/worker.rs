//! The session's own thread: it obeys commands, runs the cookoff, and watches the journal.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use super::{Command, News, Snapshot};
use crate::app::{
    AgentSource, CookoffHandle, CookoffOptions, Destination, Examination, Start, Update,
};
use crate::cookoff::record::{Call, Event, Stop};
use crate::cookoff::run::{Draft, Progress};
use crate::cookoff::store::live::read_drafts;
use crate::sys::process;
use crate::sys::{Error, Result};

const POLL: Duration = Duration::from_millis(100);
/// The spec is read again only at every so many polls.
const SPEC_POLLS: u32 = 20;

pub fn work(
    handle: CookoffHandle,
    options: CookoffOptions,
    examination: Option<Examination>,
    outdated: bool,
    commands: mpsc::UnboundedReceiver<Command>,
    news: &dyn Fn(News),
) -> Result<CookoffHandle> {
    let shared = Shared { news, drafts: RefCell::default(), recorded: Notify::new() };
    let mut worker = Worker {
        options: options.continuing(&handle),
        handle,
        shared: &shared,
        running: None,
        exporting: None,
        enough: CancellationToken::new(),
        outdated,
        recorded: 0,
        published: 0,
        owes_follow_ups: false,
        lost: None,
    };
    if let Some(Err(error)) = examination.map(|examination| worker.run(examination)) {
        news(News::Failed(error));
    }
    process::block_on(worker.serve(commands))
}

/// What a running examination reports into.
struct Shared<'a> {
    news: &'a dyn Fn(News),
    drafts: RefCell<BTreeMap<Call, Draft>>,
    recorded: Notify,
}

struct Worker<'a> {
    handle: CookoffHandle,
    options: CookoffOptions,
    shared: &'a Shared<'a>,
    running: Option<LocalBoxFuture<'a, Result<Option<Stop>>>>,
    exporting: Option<LocalBoxFuture<'a, Result<News>>>,
    enough: CancellationToken,
    outdated: bool,
    recorded: usize,
    /// How many of those the grilled file has.
    published: usize,
    /// The Chef has asked back or typed an answer, and no run has been started for it.
    owes_follow_ups: bool,
    /// Why a move was not saved, to be said again when the screen is gone.
    lost: Option<Error>,
}

impl Worker<'_> {
    async fn serve(
        mut self,
        mut commands: mpsc::UnboundedReceiver<Command>,
    ) -> Result<CookoffHandle> {
        let (mut polls, mut told) = (0, None);
        loop {
            let mut export = None;
            let outcome = tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => self.obey(command),
                    None => break,
                },
                Some(ended) = OptionFuture::from(self.running.as_mut()) => self.conclude(ended),
                Some(news) = OptionFuture::from(self.exporting.as_mut()) => {
                    self.exporting = None;
                    news.map(|news| export = Some(news))
                }
                () = self.shared.recorded.notified() => Ok(()),
                () = tokio::time::sleep(POLL) => {
                    polls += 1;
                    self.look_around(polls % SPEC_POLLS == 0)
                }
            };
            if let Err(error) = outcome.and(self.handle.refresh()) {
                (self.shared.news)(News::Failed(error));
            }
            let status = (
                self.handle.position(),
                self.handle.is_live(),
                self.running.is_some(),
                self.outdated,
                self.recorded,
            );
            if told.replace(status) != Some(status) {
                let snapshot = snapshot(
                    &self.handle,
                    &self.options,
                    self.running.is_some(),
                    self.outdated,
                    self.recorded,
                );
                (self.shared.news)(News::Snapshot(Box::new(snapshot)));
            }
            // After the snapshot, so that the next key finds the tickets exported.
            export.into_iter().for_each(self.shared.news);
        }

        self.enough.cancel();
        if let Some(running) = self.running.take() {
            let ended = running.await;
            self.conclude(ended)?;
        }
        if let Some(error) = self.lost {
            return Err(error.within("a move was not saved"));
        }
        if self.recorded > 0 {
            self.handle.publish()?;
        } else {
            self.handle.mend_grilled();
        }
        self.handle.refresh()?;
        Ok(self.handle)
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Record(event) => {
                self.recorded += 1;
                self.owes_follow_ups |=
                    matches!(event, Event::AskedBack { .. }) || event.is_typed_answer();
                self.handle.record(event).inspect_err(|error| self.lost = Some(error.clone()))?;
            }
            Command::Enough if self.running.is_some() => self.enough.cancel(),
            Command::Enough => self.handle.record(Event::Enough)?,
            Command::PrepareExport | Command::Export => {
                return self.start_export(matches!(command, Command::Export));
            }
            Command::Resume | Command::Draft if self.running.is_some() => {}
            Command::Resume | Command::Draft => {
                self.options.drafts_tickets |= matches!(command, Command::Draft);
                let start = Examination::start(self.options.clone())?;
                self.handle.refresh()?;
                self.outdated = self.handle.is_outdated();
                self.start(start)?;
            }
        }
        Ok(())
    }

    fn look_around(&mut self, at_the_spec: bool) -> Result<()> {
        // Only once the keys pause, so that writing the file never competes with a frame.
        if std::mem::replace(&mut self.published, self.recorded) < self.recorded {
            self.handle.publish()?;
        }
        if at_the_spec {
            self.outdated = self.handle.is_outdated();
        }
        if self.running.is_some() {
            return Ok(());
        }
        let live = self.handle.is_live();
        let drafts = if live { read_drafts(&self.handle.paths.folder()) } else { Vec::new() };
        if self.shared.drafts.borrow().values().ne(&drafts) {
            self.shared
                .drafts
                .replace(drafts.iter().map(|draft| (draft.call, draft.clone())).collect());
            (self.shared.news)(News::Drafts(drafts));
        }
        // A running process takes up follow-ups by itself.
        if !live && std::mem::take(&mut self.owes_follow_ups) {
            self.start(Examination::for_follow_ups(self.options.clone())?)?;
        }
        Ok(())
    }

    /// With a handle of its own, so that the Chef's moves go on meanwhile.
    fn start_export(&mut self, writes: bool) -> Result<()> {
        let (options, shared) = (self.options.clone(), self.shared);
        let Some(mut handle) =
            CookoffHandle::at(options.paths.clone())?.filter(|_| self.exporting.is_none())
        else {
            return Ok(());
        };
        let exporting = async move {
            let mut destination =
                Destination::prepare(options.tracker, &options.settings, &options.paths.workspace)
                    .await?;
            if !writes {
                return Ok(News::Destination(destination.description));
            }
            Ok(News::Exported(Box::new(
                destination.export(&mut handle, &|_, _, _| shared.recorded.notify_one()).await?,
            )))
        };
        self.exporting = Some(exporting.boxed_local());
        Ok(())
    }

    fn start(&mut self, start: Start) -> Result<()> {
        match start {
            Start::Here(examination) => self.run(*examination),
            Start::Elsewhere => Ok(()),
        }
    }

    fn run(&mut self, examination: Examination) -> Result<()> {
        let shared = self.shared;
        if !examination.plan.is_empty() {
            (shared.news)(News::Notice(examination.plan.clone()));
        }
        // It never counts as running, so no key is refused while the grilled file is written.
        if !examination.needs_agents() {
            return self.conclude(Ok(None));
        }
        self.enough = CancellationToken::new();
        let enough = self.enough.clone();
        let running =
            async move { Ok(examination.run(&|update| shared.hear(update), &enough).await?.1) };
        self.running = Some(running.boxed_local());
        Ok(())
    }

    fn conclude(&mut self, ended: Result<Option<Stop>>) -> Result<()> {
        self.running = None;
        let stop = ended?;
        self.owes_follow_ups &= stop.is_none();
        stop.as_ref().and_then(Stop::error).map_or_else(|| self.handle.publish().map(drop), Err)
    }
}

impl Shared<'_> {
    fn hear(&self, update: Update) {
        let mut drafts = self.drafts.borrow_mut();
        match update {
            Update::Notice(notice) => return (self.news)(News::Notice(notice)),
            Update::Progress(Progress::Recorded) => return self.recorded.notify_one(),
            Update::Progress(Progress::Draft(draft)) => drafts.insert(draft.call, draft),
            Update::Progress(Progress::Ended { call, .. }) => drafts.remove(&call),
        };
        (self.news)(News::Drafts(drafts.values().cloned().collect()));
    }
}

pub fn snapshot(
    handle: &CookoffHandle,
    options: &CookoffOptions,
    ours: bool,
    outdated: bool,
    recorded: usize,
) -> Snapshot {
    let (paths, cookoff) = (handle.paths.clone(), handle.cookoff().clone());
    Snapshot {
        paths,
        cookoff,
        live: handle.is_live(),
        ours,
        outdated,
        demo: options.agent_source != AgentSource::Installed,
        recorded,
    }
}
