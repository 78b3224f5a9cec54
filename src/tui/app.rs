//! The loop that owns the state: it takes in every waiting event, runs the effects, and draws once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{Event as Input, EventStream};
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio::sync::mpsc;

use super::state::{Effect, Event, Start, State};
use super::terminal::{self, PANICKED, Screen};
use super::theme::{Depth, Theme, When};
use super::{highlight, update, view};
use crate::app::demo::{self, DemoProject};
use crate::app::line::Line;
use crate::app::survey::{Entry, Standing, survey};
use crate::app::{self, CookoffHandle, CookoffOptions, Session, Snapshot, SpecPaths, doctor};
use crate::build::BuildReport;
use crate::cookoff::Mode;
use crate::spec::{self, Spec};
use crate::sys::process::{self, StopSignals};
use crate::sys::{Context, Error, Result, files};
use crate::tasks::store::Store;
use crate::workspace::Workspace;
use crate::workspace::settings::{self, Layer, Settings};
use crate::workspace::voice::Voice;

const TICK: Duration = Duration::from_millis(100);
/// News that comes faster than this is drawn together. Keys never wait for it.
const FRAME: Duration = Duration::from_millis(30);

pub struct Options {
    /// The flags, which apply to whatever is opened from the start screen too.
    pub flags: Layer,
    pub colour: When,
}

pub enum Opening {
    Start,
    /// A saved or running cookoff; the start screen if the spec has none.
    Spec(PathBuf),
    /// With the place that its tickets go to, if they were asked for.
    Examine(Box<CookoffOptions>, Option<String>),
    Demo,
}

/// What is left to say once the screen is gone.
pub struct Ending {
    /// The last cookoff that was open, unless it was the demo.
    pub handle: Option<CookoffHandle>,
    pub voice: Voice,
    pub exported: Option<app::Exported>,
    pub built: Option<BuildReport>,
    pub interrupted: bool,
}

struct App {
    state: State,
    flags: Layer,
    root: PathBuf,
    events: mpsc::UnboundedSender<Event>,
    inbox: mpsc::UnboundedReceiver<Event>,
    session: Option<Session>,
    line: Option<Line>,
    stage: Option<DemoProject>,
    /// The spec that `jeff tui` was given, to be put first on the start screen.
    named: Option<PathBuf>,
    /// That spec, until some cookoff has been opened: another process may be about to start it.
    awaited: Option<PathBuf>,
}

pub fn run(opening: Opening, Options { flags, colour }: Options) -> Result<Ending> {
    let root = match &opening {
        Opening::Examine(options, _) => options.paths.root().to_owned(),
        Opening::Spec(spec) => SpecPaths::of(spec)?.workspace.root,
        Opening::Start | Opening::Demo => Workspace::here()?.root,
    };
    let settings = Settings::load(&Workspace { root: root.clone() }, flags.clone())?;
    let depth = Depth::detect(colour);
    crossterm::style::force_color_output(depth != Depth::Mono);
    let themes = Theme::all(&settings::user_folder().join("themes"), depth)?;
    let theme = match settings.theme.as_str() {
        "auto" => Theme::position(
            &themes,
            if terminal::has_light_background() { "light" } else { "dark" },
        )?,
        name => Theme::position(&themes, name)?,
    };

    let (events, inbox) = mpsc::unbounded_channel();
    let state = State::new(&settings, themes, theme);
    let mut app = App {
        state,
        flags,
        root,
        events,
        inbox,
        session: None,
        line: None,
        stage: None,
        named: None,
        awaited: None,
    };
    process::block_on(async {
        let stop = StopSignals::listen()?;
        app.open(opening, settings)?;
        let signalled = app.show(stop).await;
        let was_running =
            app.state.room.as_ref().is_some_and(|room| room.snapshot.ours && !room.snapshot.demo);
        let handle = app.close()?;
        let built = app.line.take().map(Line::close).transpose()?.flatten();
        Ok(Ending {
            handle,
            built,
            voice: app.state.voice,
            exported: app.state.room.take().and_then(|room| room.exported),
            interrupted: signalled? || was_running,
        })
    })
}

impl App {
    fn open(&mut self, opening: Opening, settings: Settings) -> Result<()> {
        match opening {
            Opening::Examine(options, place) => {
                place.into_iter().for_each(|place| {
                    self.tell(Event::News(app::News::Notice(format!("Tickets go to {place}."))))
                });
                return self.examine(*options);
            }
            Opening::Demo => return self.play_demo(),
            Opening::Spec(spec) if self.watch(&spec)? => return Ok(()),
            Opening::Spec(spec) => {
                self.named = Some(spec::read_file(&spec).and_then(|_| SpecPaths::of(&spec))?.spec);
                self.awaited.clone_from(&self.named);
            }
            Opening::Start => {}
        }
        let project = self.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.state.start = Some(Start { project, ..Start::default() });
        self.survey();
        self.in_background(move |tell| {
            let findings = process::block_on(async { Ok(doctor::examine(&settings).await) });
            tell(findings.map_or_else(Event::Failed, Event::Diagnosed));
        });
        Ok(())
    }

    /// Runs the screen until the user leaves. True if it was a signal that ended it.
    async fn show(&mut self, mut stop: StopSignals) -> Result<bool> {
        let mut screen = Screen::take(self.state.mouse)?;
        let mut keys = Some(EventStream::new());
        let mut taken_back: Option<Instant> = None;
        let (mut drawn, mut is_stale, mut is_urgent) = (Instant::now(), true, true);
        loop {
            if is_stale && (is_urgent || drawn.elapsed() >= FRAME) {
                screen.draw(|frame| {
                    (self.state.area, self.state.now) = (frame.area(), Timestamp::now());
                    view(&self.state, frame);
                })?;
                (drawn, is_stale) = (Instant::now(), false);
            }
            let pause = if is_stale { FRAME } else { TICK }.saturating_sub(drawn.elapsed());
            let event = tokio::select! {
                biased;
                () = PANICKED.cancelled() => return Err(Error::new("jeff has crashed")),
                // A Ctrl-C that was meant for the editor reaches jeff too, just after it.
                is_interrupt = stop.next() => match is_interrupt && taken_back.is_some_and(|since| since.elapsed() < TICK * 5) {
                    true => continue,
                    false => return Ok(true),
                },
                input = keys.get_or_insert_with(EventStream::new).next() => match input {
                    Some(Ok(input)) => Event::Terminal(input),
                    _ => return Ok(true),
                },
                Some(event) = self.inbox.recv() => event,
                () = tokio::time::sleep(pause), if is_stale || self.state.is_moving() => Event::Tick,
                () = tokio::time::sleep(TICK * 3), if self.awaited.is_some() => match self.attach() {
                    true => Event::Tick,
                    false => continue,
                },
            };
            if matches!(&event, Event::Terminal(Input::Mouse(mouse)) if mouse.kind.is_moved()) {
                continue;
            }
            (is_stale, is_urgent) = (true, matches!(event, Event::Terminal(_)));
            for effect in update(&mut self.state, event, Timestamp::now()) {
                match effect {
                    Effect::Quit => return Ok(false),
                    // Otherwise it would go on reading the keys that are meant for the other program.
                    Effect::Suspend | Effect::Compose(_) | Effect::EditSpec => keys = None,
                    _ => {}
                }
                if let Err(error) = self.perform(effect, &mut screen) {
                    self.tell(Event::Failed(error));
                }
                taken_back = keys.is_none().then(Instant::now).or(taken_back);
            }
        }
    }

    fn perform(&mut self, effect: Effect, screen: &mut Screen) -> Result<()> {
        let place = self.state.room.as_ref().map(|room| room.snapshot.paths.clone());
        match (effect, &self.session, place) {
            (Effect::Open { spec, offline }, ..) => self.open_spec(&spec, offline)?,
            (Effect::OpenPasted { text, offline }, ..) => {
                self.open_spec(&app::save_pasted(&text)?, offline)?
            }
            (Effect::OpenDemo, ..) => self.play_demo()?,
            (Effect::Leave, ..) => {
                let closed = self.close();
                self.survey();
                closed?;
            }
            (Effect::OpenLine, ..) if self.line.is_none() => {
                let (settings, events) = (
                    Settings::load(&Workspace { root: self.root.clone() }, self.flags.clone())?,
                    self.events.clone(),
                );
                let tell = move |news| drop(events.send(Event::Line(news)));
                self.line = Some(Line::open(
                    Store::of(&Workspace { root: self.root.clone() }),
                    settings,
                    tell,
                ));
            }
            (Effect::Line(command), ..) => {
                self.line.iter().for_each(|line| line.send(command.clone()))
            }
            (Effect::Record(event), Some(session), _) => session.record(event),
            (Effect::Enough, Some(session), _) => session.enough(),
            (Effect::Resume, Some(session), _) => session.resume(),
            (Effect::Draft, Some(session), _) => session.draft(),
            (Effect::PrepareExport, Some(session), _) => session.prepare_export(),
            (Effect::Export, Some(session), _) => session.export(),
            (Effect::Cite(cited), _, Some(place)) => {
                for (file, line) in cited.into_iter().rev() {
                    let text = Arc::new(Spec::new(&spec::read_grilled(&place.root().join(&file))?));
                    self.tell(Event::Cited { file, line, text });
                }
            }
            (Effect::Highlight(text, language), ..) => self.in_background(move |tell| {
                highlight::all(&text, language, |tokens| {
                    tell(Event::Highlighted(Arc::clone(&text), Arc::new(tokens)))
                });
            }),
            (Effect::Copy(text), _, Some(place)) => {
                // A terminal does not say whether it took the text.
                screen.send(CopyToClipboard::to_clipboard_from(&text))?;
                let file = place.cookoffs().join("copied.md");
                files::replace_unsynced(&file, text)?;
                self.tell(Event::Said(format!(
                    "Copied, and saved as {}",
                    place.key(&file).display()
                )));
            }
            (Effect::Compose(text), ..) => {
                let file = tempfile::Builder::new()
                    .suffix(".md")
                    .tempfile()
                    .cannot("create", Path::new("a temporary file"))?;
                files::replace_unsynced(file.path(), text)?;
                screen.lend(|| terminal::edit(file.path()))??;
                self.tell(Event::Composed(
                    files::read_optional_text(file.path())?.unwrap_or_default(),
                ));
            }
            (Effect::EditSpec, _, Some(place)) => screen.lend(|| terminal::edit(&place.spec))??,
            (Effect::Mouse(on), ..) => screen.set_mouse(on)?,
            (Effect::Bell, ..) => screen.send(crossterm::style::Print('\x07'))?,
            (Effect::Suspend, ..) => screen.suspend()?,
            _ => {}
        }
        Ok(())
    }

    fn open_spec(&mut self, spec: &Path, offline: bool) -> Result<()> {
        if self.watch(spec)? {
            return Ok(());
        }
        let options = self.options(SpecPaths::of(spec)?)?;
        self.examine(CookoffOptions { mode: offline.then_some(Mode::Offline), ..options })
    }

    /// Opens the spec's cookoff, if it has one.
    fn watch(&mut self, spec: &Path) -> Result<bool> {
        let Some(handle) = CookoffHandle::at(SpecPaths::of(&app::check::spec_behind(spec))?)?
        else {
            return Ok(false);
        };
        let options = self.options(handle.paths.clone())?;
        self.enter(Session::watch(handle, options, self.reporter()));
        Ok(true)
    }

    fn attach(&mut self) -> bool {
        let is_idle = self.state.overlays.is_empty() && !self.state.line.is_shown;
        self.awaited.clone().is_some_and(|spec| is_idle && self.watch(&spec) == Ok(true))
    }

    fn examine(&mut self, options: CookoffOptions) -> Result<()> {
        self.enter(Session::examine(options, self.reporter())?);
        Ok(())
    }

    fn play_demo(&mut self) -> Result<()> {
        let options = self.stage.insert(DemoProject::set(demo::PACE)?).options.clone();
        self.examine(options)
    }

    fn options(&self, place: SpecPaths) -> Result<CookoffOptions> {
        let settings = Settings::load(&place.workspace, self.flags.clone())?;
        Ok(CookoffOptions::new(place, settings))
    }

    fn enter(&mut self, (session, snapshot): (Session, Snapshot)) {
        (self.session, self.awaited) = (Some(session), None);
        update(&mut self.state, Event::Entered(Box::new(snapshot)), Timestamp::now());
    }

    fn close(&mut self) -> Result<Option<CookoffHandle>> {
        let handle = self.session.take().map(Session::close).transpose();
        // Its last news must not reach the next room.
        let waiting: Vec<_> = std::iter::from_fn(|| self.inbox.try_recv().ok()).collect();
        waiting
            .into_iter()
            .filter(|event| !matches!(event, Event::News(_)))
            .for_each(|event| self.tell(event));
        let was_demo = self.stage.take().is_some();
        Ok(handle?.filter(|_| !was_demo))
    }

    fn survey(&self) {
        let (root, named) = (self.root.clone(), self.named.clone());
        self.in_background(move |tell| {
            let mut entries = survey(&root);
            if let Some(named) = named {
                let known = entries
                    .iter()
                    .position(|entry| entry.spec == named)
                    .map(|index| entries.remove(index));
                entries.insert(
                    0,
                    known.unwrap_or_else(|| Entry::new(&root, named, Standing::NotExamined)),
                );
            }
            tell(Event::Surveyed(entries));
        });
    }

    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }

    fn reporter(&self) -> impl Fn(app::News) + Send + use<> {
        let events = self.events.clone();
        move |news| drop(events.send(Event::News(news)))
    }

    fn in_background(&self, work: impl FnOnce(&dyn Fn(Event)) + Send + 'static) {
        let events = self.events.clone();
        std::thread::spawn(move || work(&|event| drop(events.send(event))));
    }
}
