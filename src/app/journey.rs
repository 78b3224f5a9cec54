//! The steps from a spec to commits. Whatever can be refused is refused before the first call.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tokio::sync::{Notify, mpsc};
use tokio_util::sync::CancellationToken;

use super::apply;
use super::build::{self, BuildOptions};
use super::exam::{Examination, Update, with_offer};
use super::tasks::last_build::LastBuild;
use super::{AppEvent, BuildStart, CookoffOptions, ExportStep, Journey, Wrapup};
use crate::build::BuildSetup;
use crate::cookoff::Seat;
use crate::cookoff::record::{Call, Stop};
use crate::cookoff::run::{Draft, Progress};
use crate::cookoff::store::CookoffHandle;
use crate::sys::awake::Awake;
use crate::sys::{Error, Hint, Result};
use crate::tasks::TaskId;
use crate::tasks::store::Store;
use crate::tickets::{Destination, ExportStatus, Exported, Ticket};
use crate::workspace::max_wait::MaxWait;
use crate::workspace::settings::{Settings, TrackerKind};

/// What the steps report into.
pub struct Reporter {
    events: mpsc::UnboundedSender<AppEvent>,
    /// Woken when a step has added to the record.
    pub recorded: Notify,
    pub wrapup: RefCell<Wrapup>,
    drafts: RefCell<BTreeMap<Call, Draft>>,
}

pub async fn run(
    Journey { mut options, export: step, builds }: Journey,
    build_options: BuildOptions,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    // An exam that a build follows is left alone, as the build is.
    options.settings.max_wait = options.settings.max_wait.or(builds.then_some(MaxWait::UNATTENDED));
    let _awake =
        (builds && options.settings.keep_awake).then(|| Awake::keep("A build is to follow"));
    let checks = check_ahead(&options, step, builds.then_some(build_options));
    let Some((destination, builder)) = stop.run_until_cancelled(checks).await.transpose()? else {
        reporter.wrapup.borrow_mut().is_interrupted = true;
        return Ok(());
    };
    let (settings, spec) = (options.settings.clone(), options.paths.spec.clone());
    let offers_agents = options.offers_agents;
    let examination = match Examination::start(options) {
        Ok(Some(examination)) => examination,
        Ok(None) => {
            reporter.tell(AppEvent::RunningElsewhere(spec));
            return Ok(());
        }
        Err(error @ Error { hint: Some(Hint::Install { .. }), .. }) if offers_agents => {
            let offered = stop.run_until_cancelled(with_offer(error.clone(), &settings)).await;
            return Err(offered.unwrap_or(error));
        }
        Err(error) => return Err(error),
    };
    let exam = examination.cookoff().exam();
    let agents = Seat::BOTH.map(|seat| exam.map_or("", |exam| exam.setup.name(seat)).to_owned());
    reporter.tell(AppEvent::ExamStarted { spec, plan: examination.plan.clone(), agents });
    if let Some(destination) = &destination {
        reporter.tell(AppEvent::Notice(format!("Tickets go to {}.", destination.description)));
    }

    let Some(mut handle) = examine(examination, reporter, stop).await? else { return Ok(()) };
    let rest = async {
        let Some(mut destination) = destination.filter(|_| step == ExportStep::Write) else {
            return Ok(());
        };
        let Some(exported) = write_tickets(&mut destination, &mut handle, reporter, stop).await?
        else {
            return Ok(());
        };
        // The export's own summary is printed only once the build is over.
        let left_out = exported.plan.not_work_notice();
        if builds && !left_out.is_empty() {
            reporter.tell(AppEvent::Notice(left_out));
        }
        if let Some(setup) = &builder {
            let tasks = build::adopt(setup, &settings, &mut handle, &exported).await?;
            build_tasks(setup, tasks, reporter, stop).await?;
        }
        if builds {
            let mut hand_over = destination.hand_over().await?;
            if let Some(hand_over) = hand_over.as_mut().filter(|_| settings.budget.is_some()) {
                hand_over.objections.push("your budget does not apply to it".into());
            }
            reporter.wrapup.borrow_mut().hand_over = hand_over;
        }
        Ok(())
    };
    let ended = rest.await;
    reporter.wrapup.borrow_mut().cookoff = Some(handle);
    ended
}

/// Puts the Chef's follow-ups and typed answers to the agents of a saved cookoff.
pub async fn follow_up(
    options: CookoffOptions,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    // A process that is running the cookoff takes them up by itself.
    if let Some(examination) = Examination::for_follow_ups(options)? {
        examine(examination, reporter, stop).await?;
    }
    Ok(())
}

pub async fn redraft(
    options: CookoffOptions,
    offline: bool,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    let notify = |notice| reporter.tell(AppEvent::Notice(notice));
    let proposed = stop.run_until_cancelled(apply::propose(options, offline, &notify)).await;
    if let Some(pending) = proposed.transpose()? {
        reporter.tell(AppEvent::Redrafted(Box::new(pending.clone())));
        reporter.wrapup.borrow_mut().redraft = Some(pending);
    }
    Ok(())
}

/// The export alone. It has a handle of its own, so that the Chef's moves go on meanwhile.
pub async fn export(
    options: CookoffOptions,
    step: ExportStep,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    let checked = stop.run_until_cancelled(destination(&options)).await.transpose()?;
    let Some(mut destination) = checked else { return Ok(()) };
    if step == ExportStep::Write {
        let Some(mut handle) = CookoffHandle::at(options.paths)? else { return Ok(()) };
        write_tickets(&mut destination, &mut handle, reporter, stop).await?;
    } else {
        reporter.tell(AppEvent::ExportChecked(destination.description));
    }
    Ok(())
}

/// A build alone, of tasks that exist.
pub async fn build(
    store: Store,
    settings: Settings,
    options: BuildOptions,
    (tasks, tuned): (Vec<String>, Vec<String>),
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    reopen_dropped(store.clone()).await?;
    let tasks = build::chosen(&store, &tasks)?;
    let prepared = stop.run_until_cancelled(build::prepare(store, &settings, options)).await;
    let Some(setup) = prepared.transpose()? else {
        reporter.wrapup.borrow_mut().is_interrupted = true;
        return Ok(());
    };
    let crew = || [&setup.crew.identity].into_iter().chain(&setup.crew.reviewer).map(|it| &it.name);
    if let Some(stranger) = tuned.iter().find(|agent| crew().all(|name| name != *agent)) {
        let names = crate::sys::text::list(crew());
        return Err(Error::new(format!("`{stranger}` is not this build's agent"))
            .with_hint(format!("It has {names}; --builder and --reviewer choose others.")));
    }
    build_tasks(&setup, tasks, reporter, stop).await
}

async fn destination(options: &CookoffOptions) -> Result<Destination> {
    Destination::prepare(options.tracker, &options.settings, &options.paths).await
}

async fn check_ahead(
    options: &CookoffOptions,
    step: ExportStep,
    build_options: Option<BuildOptions>,
) -> Result<(Option<Destination>, Option<BuildSetup>)> {
    if step == ExportStep::Skip {
        return Ok((None, None));
    }
    let destination = destination(options).await?;
    let Some(build_options) = build_options else { return Ok((Some(destination), None)) };
    if !is_built_here(destination.kind) {
        return refuse_flags(&build_options).map(|()| (Some(destination), None));
    }
    let store = Store::of(&options.paths.workspace);
    Ok((Some(destination), Some(build::prepare(store, &options.settings, build_options).await?)))
}

fn refuse_flags(options: &BuildOptions) -> Result<()> {
    let flags = crate::sys::text::list(options.flags());
    if flags.is_empty() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "the tickets would go to the app Dahso, whose own builder ignores {flags}"
    ))
    .with_hint(
        "To have jeff build them, say --to-tickets=local. For Dahso, leave those flags out.",
    ))
}

fn is_built_here(tracker: TrackerKind) -> bool {
    match tracker {
        TrackerKind::Local | TrackerKind::Github | TrackerKind::Markdown => true,
        TrackerKind::Dahso => false,
    }
}

/// Returns the cookoff if the journey may go on. "Enough" never goes on to export or build.
async fn examine(
    examination: Examination,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<Option<CookoffHandle>> {
    let exam = examination.cookoff().exam();
    let agents = Seat::BOTH.map(|seat| exam.map_or("", |exam| exam.setup.name(seat)).to_owned());
    let hear = |update| {
        if let Update::Progress(Progress::Ended { call, usage, .. }) = &update {
            reporter.wrapup.borrow_mut().cost.add(&agents[call.seat], *usage);
        }
        reporter.hear(update);
    };
    let began = std::time::Instant::now();
    let (mut handle, stopped) = examination.run(&hear, stop).await?;
    reporter.wrapup.borrow_mut().cost.seconds += began.elapsed().as_secs();
    let grilled = stopped.as_ref().and_then(Stop::error).map_or_else(|| handle.publish(), Err);
    let mut wrapup = reporter.wrapup.borrow_mut();
    wrapup.grilled = grilled.as_ref().ok().cloned();
    wrapup.is_interrupted = stopped == Some(Stop::Enough);
    if grilled.is_ok() && stopped.is_none() {
        return Ok(Some(handle));
    }
    wrapup.cookoff = Some(handle);
    grilled.map(|_| None)
}

/// `None` if it was stopped halfway.
async fn write_tickets(
    destination: &mut Destination,
    handle: &mut CookoffHandle,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<Option<Exported>> {
    reopen_dropped(Store::of(&handle.paths.workspace)).await?;
    let progress = |ticket: &Ticket, reference: &str, status| {
        reporter.recorded.notify_one();
        if status == ExportStatus::Created {
            let (reference, title) = (reference.to_owned(), ticket.part.title.clone());
            reporter.tell(AppEvent::TicketCreated { reference, title });
        }
    };
    let notify = |notice| reporter.tell(AppEvent::Notice(notice));
    let exported = stop.run_until_cancelled(destination.export(handle, &progress, &notify)).await;
    // Also after a failure, so that other clones know of the tickets that were made.
    let published = handle.publish();
    let exported = exported.transpose()?;
    published?;
    let mut wrapup = reporter.wrapup.borrow_mut();
    wrapup.unfinished_export = exported.is_none().then_some(destination.kind);
    wrapup.exported.clone_from(&exported);
    if let Some(exported) = &exported {
        reporter.tell(AppEvent::Exported(Box::new(exported.clone())));
    }
    Ok(exported)
}

async fn build_tasks(
    setup: &BuildSetup,
    tasks: Vec<TaskId>,
    reporter: &Reporter,
    stop: &CancellationToken,
) -> Result<()> {
    let set = setup.store.test_command()?.filter(|set| *set != setup.test_command);
    let cautions = crate::build::cautions(setup.store.root()).await.unwrap_or_default();
    reporter.tell(AppEvent::BuildStarted(BuildStart {
        tasks: tasks.len(),
        billing: setup.crew.billing.clone(),
        estimate: crate::build::estimate(&setup.store, tasks.len())?,
        set_up: setup.toolchain.set_up.clone(),
        lint: setup.toolchain.lint(),
        test_command: setup.test_command.clone(),
        overridden: set.map(|set| (test_command_file(&setup.store), set)),
        is_sandboxed: setup.confinement.is_on(),
        cautions: cautions.into_iter().map(|caution| caution.text).collect(),
    }));
    let moved = |id: &TaskId, progress| reporter.tell(AppEvent::TaskMoved(id.clone(), progress));
    LastBuild::begin(&setup.store, &tasks)?;
    let report = crate::build::build(setup, tasks, &moved, stop).await?;
    // Only `cook report` needs it, so a full disk must not cost the summary.
    let _ = LastBuild::end(&setup.store, &report);
    reporter.wrapup.borrow_mut().built = Some(report);
    Ok(())
}

async fn reopen_dropped(store: Store) -> Result<()> {
    crate::sys::threads::off_thread(move || super::tasks::dropped::reopen_dropped(&store)).await
}

fn test_command_file(store: &Store) -> &'static str {
    use crate::tasks::validate::RuleSet;
    match store.rules() {
        RuleSet::Full => crate::workspace::paths::CONFIG,
        RuleSet::Lite => crate::workspace::paths::PROFILE,
    }
}

impl Reporter {
    pub fn new(events: mpsc::UnboundedSender<AppEvent>) -> Self {
        let (wrapup, drafts) = Default::default();
        Self { events, recorded: Notify::new(), wrapup, drafts }
    }

    pub fn tell(&self, event: AppEvent) {
        let _ = self.events.send(event);
    }

    fn hear(&self, update: Update) {
        let mut drafts = self.drafts.borrow_mut();
        match update {
            Update::Notice(notice) | Update::Progress(Progress::Omitted(notice)) => {
                return self.tell(AppEvent::Notice(notice));
            }
            Update::Progress(Progress::Recorded) => return self.recorded.notify_one(),
            Update::Progress(Progress::Draft(draft)) => {
                drafts.insert(draft.call, draft);
            }
            Update::Progress(Progress::Ended { call, usage, replied }) => {
                drafts.remove(&call);
                self.tell(AppEvent::CallEnded { call, usage, replied });
            }
        }
        self.tell(AppEvent::Drafts(drafts.values().cloned().collect()));
    }
}
