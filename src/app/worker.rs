//! The one worker. It has a thread of its own, so that no key ever waits for a disk or a model.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::path::Path;
use std::rc::Rc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{JoinError, JoinSet, LocalSet};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::demo::DemoProject;
use super::journey::{self, Reporter};
use super::watch::{OpenCookoff, TaskWatch};
use super::{
    Activity, AppCommand, AppEvent, CookoffOptions, ExportStep, IfUnexamined, Journey,
    WorkerOptions, Wrapup, apply, tasks,
};
use crate::cookoff::Mode;
use crate::cookoff::record::Event;
use crate::cookoff::rules::chef;
use crate::cookoff::store::{CookoffHandle, SpecPaths, save_pasted};
use crate::sys::threads::off_thread;
use crate::sys::{Error, Result, process};
use crate::tasks::store::Store;
use crate::workspace::settings::{self, Settings};

const POLL: Duration = Duration::from_millis(100);

pub struct Worker {
    commands: UnboundedSender<AppCommand>,
    thread: JoinHandle<Result<Wrapup>>,
}

impl Worker {
    /// The events end when the worker does.
    pub fn start(options: WorkerOptions) -> (Self, UnboundedReceiver<AppEvent>) {
        let (commands, inbox) = mpsc::unbounded_channel();
        let (face, events) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || {
            process::block_on(LocalSet::new().run_until(Service::new(options, face).serve(inbox)))
        });
        (Self { commands, thread }, events)
    }

    pub fn send(&self, command: AppCommand) {
        let _ = self.commands.send(command);
    }

    /// Stops whatever runs, and saves every move.
    pub fn finish(self) -> Result<Wrapup> {
        drop(self.commands);
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

struct Service {
    options: WorkerOptions,
    face: UnboundedSender<AppEvent>,
    reporter: Rc<Reporter>,
    reported: UnboundedReceiver<AppEvent>,
    running: JoinSet<(Activity, Result<()>)>,
    stops: BTreeMap<Activity, CancellationToken>,
    /// Of the exam that is starting, whose cookoff is opened once it exists.
    starting: Option<CookoffOptions>,
    last_journey: Option<Journey>,
    cookoff: Option<OpenCookoff>,
    tasks: Option<TaskWatch>,
}

impl Service {
    fn new(options: WorkerOptions, face: UnboundedSender<AppEvent>) -> Self {
        let (events, reported) = mpsc::unbounded_channel();
        Self {
            options,
            face,
            reporter: Rc::new(Reporter::new(events)),
            reported,
            running: JoinSet::new(),
            stops: BTreeMap::new(),
            starting: None,
            last_journey: None,
            cookoff: None,
            tasks: None,
        }
    }

    async fn serve(mut self, mut inbox: UnboundedReceiver<AppCommand>) -> Result<Wrapup> {
        let mut next_poll = Instant::now() + POLL;
        loop {
            let is_watching = self.cookoff.is_some() || self.tasks.is_some();
            let done = tokio::select! {
                command = inbox.recv() => {
                    let Some(command) = command else { break };
                    next_poll = Instant::now() + POLL;
                    self.obey(command).await
                }
                Some(event) = self.reported.recv() => self.pass_on(event),
                Some(ended) = self.running.join_next() => {
                    self.conclude(ended);
                    Ok(())
                }
                () = self.reporter.recorded.notified() => Ok(()),
                () = tokio::time::sleep_until(next_poll), if is_watching => {
                    next_poll = Instant::now() + POLL;
                    self.poll()
                }
            };
            if let Err(error) = done.and(self.update_face()) {
                self.tell(AppEvent::Failed(error));
            }
            self.update_tasks().await;
        }
        self.stops.values().for_each(CancellationToken::cancel);
        while let Some(ended) = self.running.join_next().await {
            self.conclude(ended);
        }
        let mut wrapup = self.reporter.wrapup.take();
        if let Some(open) = self.cookoff {
            wrapup.cookoff = Some(open.close()?);
        }
        Ok(wrapup)
    }

    async fn obey(&mut self, command: AppCommand) -> Result<()> {
        if let Some(tasks) =
            self.tasks.as_mut().filter(|_| !matches!(command, AppCommand::Record(_)))
        {
            tasks.look_now();
        }
        match command {
            AppCommand::Run(journey) => self.run(*journey),
            AppCommand::PlayDemo { pace } => {
                let demo = DemoProject::create(pace)?;
                self.examine(demo.options.clone());
                self.reporter.wrapup.borrow_mut().demo = Some(demo);
            }
            AppCommand::Open(spec, otherwise) => self.open(&spec, otherwise)?,
            AppCommand::OpenPasted(text, otherwise) => {
                self.open(&save_pasted(&text)?, otherwise)?
            }
            AppCommand::Close => self.close().await?,
            AppCommand::Record(event) => self.open_cookoff()?.record(event)?,
            AppCommand::Resume => {
                let options = self.open_cookoff()?.options.clone();
                self.examine(options);
            }
            AppCommand::DraftTickets => {
                let options = &mut self.open_cookoff()?.options;
                options.drafts_tickets = true;
                let options = options.clone();
                self.examine(options);
            }
            AppCommand::Redraft { paths, offline, fresh } => {
                let options = match &self.cookoff {
                    Some(open) => open.options.clone(),
                    None => self.options_for(paths)?,
                };
                self.spawn(Activity::Apply, async move |reporter, stop| {
                    journey::redraft(CookoffOptions { fresh, ..options }, offline, reporter, stop)
                        .await
                });
            }
            AppCommand::Apply(pending) => {
                apply::write(&pending)?;
                self.reporter.tell(AppEvent::Applied(pending.redraft.tally()));
                self.reporter.tell(AppEvent::Ended(Activity::Apply, Ok(())));
                self.cookoff.as_mut().map(OpenCookoff::reread_spec).transpose()?;
            }
            AppCommand::CheckExport => self.export(ExportStep::CheckOnly)?,
            AppCommand::Export => self.export(ExportStep::Write)?,
            AppCommand::Build { tasks, tuned } => {
                let settings = Settings::load(&self.options.workspace, self.options.flags.clone())?;
                let (store, options) = (self.store(), self.options.build.clone());
                self.spawn(Activity::Build, async move |reporter, stop| {
                    journey::build(store, settings, options, (tasks, tuned), reporter, stop).await
                });
            }
            AppCommand::UseTestCommand(command) => self.options.build.test_command = Some(command),
            AppCommand::UseAgents { agents, are_kept } => self.use_agents(agents, are_kept),
            AppCommand::Stop(activity) => match (self.stops.get(&activity), &mut self.cookoff) {
                (Some(stop), _) => stop.cancel(),
                (None, Some(open)) if activity == Activity::Exam => {
                    open.handle.record(Event::Enough)?;
                }
                (None, _) => {}
            },
            AppCommand::WatchTasks(id) => self.tasks.get_or_insert_with(TaskWatch::new).choose(id),
            AppCommand::LockTask(id) => {
                let store = self.store();
                off_thread(move || tasks::lock(&store, &id.to_string())).await?;
            }
            AppCommand::AnswerTask(id, text) => {
                let store = self.store();
                off_thread(move || tasks::answer(&store, &id.to_string(), &text)).await?;
            }
            AppCommand::RejectTask(id, reason) => {
                let store = self.store();
                let mut settings = Settings::load(&store.workspace, self.options.flags.clone())?;
                settings.allow = settings.allow.and(self.options.build.grants.clone());
                let unsandboxed = self.options.build.unsandboxed;
                let reject = move || {
                    let gate =
                        tasks::RevertGate { settings: &settings, unsandboxed, starting: &|| () };
                    tasks::reject(&store, &id.to_string(), &reason, &gate)
                };
                if self.stops.contains_key(&Activity::Rejection) {
                    return Err(Error::new("another rejection is still being tested")
                        .with_hint("Try again when it has ended."));
                }
                self.spawn(Activity::Rejection, async move |reporter, _| {
                    reporter.tell(AppEvent::TaskReopened(off_thread(reject).await?.to_string()));
                    Ok(())
                });
            }
            AppCommand::RetryTask(id) => {
                let store = self.store();
                let done = off_thread(move || tasks::retry(&store, &id.to_string()));
                self.tell(AppEvent::TaskReopened(done.await?.to_string()));
            }
            AppCommand::Rework(id) => {
                let handle = &self.open_cookoff()?.handle;
                let (store, cookoff) =
                    (Store::of(&handle.paths.workspace), handle.cookoff().clone());
                let decision = chef::find(&handle.assessment(), id)?.clone();
                let (task, _) =
                    off_thread(move || tasks::rework(&store, &cookoff, &decision)).await?;
                self.tell(AppEvent::ReworkFiled(task.id));
            }
        }
        Ok(())
    }

    fn options_for(&self, paths: SpecPaths) -> Result<CookoffOptions> {
        let settings = Settings::load(&paths.workspace, self.options.flags.clone())?;
        Ok(CookoffOptions::new(paths, settings))
    }

    fn open(&mut self, spec: &Path, otherwise: IfUnexamined) -> Result<()> {
        let options = self.options_for(SpecPaths::behind(spec)?)?;
        match (CookoffHandle::at(options.paths.clone())?, otherwise) {
            (Some(handle), _) => self.cookoff = Some(OpenCookoff::new(handle, options)),
            (None, IfUnexamined::SaySo) => self.tell(AppEvent::NotExamined),
            (None, IfUnexamined::Examine) => self.examine(options),
            (None, IfUnexamined::ExamineOffline) => {
                self.examine(CookoffOptions { mode: Some(Mode::Offline), ..options });
            }
        }
        Ok(())
    }

    async fn close(&mut self) -> Result<()> {
        for activity in [Activity::Exam, Activity::Apply, Activity::ExportCheck, Activity::Export] {
            self.stops.get(&activity).into_iter().for_each(CancellationToken::cancel);
            while self.stops.contains_key(&activity)
                && let Some(ended) = self.running.join_next().await
            {
                self.conclude(ended);
            }
        }
        let closed = self.cookoff.take().map(OpenCookoff::close).transpose();
        let Wrapup { built, cost, .. } = self.reporter.wrapup.take();
        self.reporter.wrapup.replace(Wrapup { cost, built, ..Wrapup::default() });
        self.tell(AppEvent::Closed);
        closed.map(drop)
    }

    fn examine(&mut self, options: CookoffOptions) {
        self.run(Journey { options, export: ExportStep::Skip, builds: false });
    }

    fn use_agents(&mut self, agents: [String; 2], are_kept: bool) {
        let Some(mut journey) = self.last_journey.take() else { return };
        // The spec remembers them in any case, so the exam need not wait for the file.
        if are_kept && let Err(error) = settings::keep_agents(&agents) {
            self.tell(AppEvent::Notice(format!("The choice is for this spec alone: {error}.")));
        }
        if let Some(open) = &mut self.cookoff {
            open.options.seat(agents.clone());
        }
        journey.options.seat(agents);
        self.run(journey);
    }

    fn run(&mut self, journey: Journey) {
        self.last_journey = Some(journey.clone());
        self.starting = Some(journey.options.clone());
        let build = self.options.build.clone();
        self.spawn(Activity::Exam, async move |reporter, stop| {
            journey::run(journey, build, reporter, stop).await
        });
    }

    fn export(&mut self, step: ExportStep) -> Result<()> {
        let options = self.open_cookoff()?.options.clone();
        let activity =
            if step == ExportStep::Write { Activity::Export } else { Activity::ExportCheck };
        self.spawn(activity, async move |reporter, stop| {
            journey::export(options, step, reporter, stop).await
        });
        Ok(())
    }

    /// Does nothing while work of this kind is running.
    fn spawn(
        &mut self,
        activity: Activity,
        work: impl AsyncFnOnce(&Reporter, &CancellationToken) -> Result<()> + 'static,
    ) {
        if self.stops.contains_key(&activity) {
            return;
        }
        let (reporter, stop) = (Rc::clone(&self.reporter), CancellationToken::new());
        self.stops.insert(activity, stop.clone());
        self.running.spawn_local(async move { (activity, work(&reporter, &stop).await) });
    }

    fn conclude(&mut self, ended: Result<(Activity, Result<()>), JoinError>) {
        let (activity, result) = ended.unwrap_or_else(|error| resume_unwind(error.into_panic()));
        self.stops.remove(&activity);
        let was_stopped = result.is_err() || self.reporter.wrapup.borrow().is_interrupted;
        match (activity, &mut self.cookoff, &mut self.tasks) {
            (Activity::Exam, Some(open), _) if was_stopped => open.owes_follow_ups = false,
            (Activity::Build | Activity::Rejection, _, Some(tasks)) => tasks.look_now(),
            (
                Activity::Exam
                | Activity::Apply
                | Activity::ExportCheck
                | Activity::Export
                | Activity::Build
                | Activity::Rejection,
                ..,
            ) => {}
        }
        // Behind the work's own last events.
        self.reporter.tell(AppEvent::Ended(activity, result));
    }

    /// The face gets the state first, so that its next key finds what the event is about.
    fn pass_on(&mut self, event: AppEvent) -> Result<()> {
        let exists = matches!(event, AppEvent::ExamStarted { .. } | AppEvent::RunningElsewhere(_));
        let opened = if exists { self.open_started() } else { Ok(()) };
        let updated = opened.and(self.update_face());
        self.tell(event);
        updated
    }

    fn open_started(&mut self) -> Result<()> {
        let Some(options) = self.starting.take().filter(|_| self.options.sends_snapshots) else {
            return Ok(());
        };
        if let Some(open) = &mut self.cookoff {
            return open.reread_spec();
        }
        let handle = CookoffHandle::at(options.paths.clone())?.ok_or_else(|| {
            Error::new("another process is just starting this cookoff")
                .with_hint("Try again in a moment.")
        })?;
        self.cookoff = Some(OpenCookoff::new(handle, options));
        Ok(())
    }

    fn poll(&mut self) -> Result<()> {
        let Some(open) = &mut self.cookoff else { return Ok(()) };
        open.catch_up()?;
        if self.stops.contains_key(&Activity::Exam) {
            return Ok(());
        }
        let drafts = open.new_drafts();
        if !open.handle.is_live() && std::mem::take(&mut open.owes_follow_ups) {
            let options = open.options.clone();
            self.spawn(Activity::Exam, async move |reporter, stop| {
                journey::follow_up(options, reporter, stop).await
            });
        }
        if let Some(drafts) = drafts {
            self.tell(AppEvent::Drafts(drafts));
        }
        Ok(())
    }

    async fn update_tasks(&mut self) {
        let (store, is_building) = (self.store(), self.stops.contains_key(&Activity::Build));
        if let Some(tasks) = &mut self.tasks
            && let Some(news) = tasks.news(&store, is_building).await
        {
            let _ = self.face.send(news);
        }
        if let Some(open) = self.cookoff.as_mut().filter(|_| self.options.sends_snapshots)
            && let Some(commits) = open.new_commits().await
        {
            self.tell(AppEvent::Commits(commits));
        }
    }

    fn update_face(&mut self) -> Result<()> {
        let is_running = |activity| self.stops.contains_key(&activity);
        if let Some(open) = &mut self.cookoff {
            open.handle.refresh()?;
            if let Some(news) = open.news(is_running(Activity::Exam)) {
                let _ = self.face.send(news);
            }
        }
        Ok(())
    }

    fn open_cookoff(&mut self) -> Result<&mut OpenCookoff> {
        self.cookoff.as_mut().ok_or_else(|| Error::new("no cookoff is open"))
    }

    fn store(&self) -> Store {
        Store::of(&self.options.workspace)
    }

    fn tell(&self, event: AppEvent) {
        let _ = self.face.send(event);
    }
}
