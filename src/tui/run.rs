//! The loop that owns the state: it takes in every waiting event, runs the effects, and draws once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{Event as Input, EventStream};
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::highlight;
use super::messages::{Effect, UiEvent};
use super::screens::cookoff::state::CookoffScreen;
use super::screens::start::state::StartScreen;
use super::seating;
use super::state::{Screen, State};
use super::terminal::{self, PANICKED, Tty};
use super::theme::{Depth, Theme, When};
use super::ui::Ui;
use super::update::update;
use super::view::view;
use crate::app::{
    AppCommand, AppEvent, IfUnexamined, Worker, WorkerOptions, Wrapup, discover, doctor,
};
use crate::cookoff::store::SpecPaths;
use crate::spec::{self, Spec};
use crate::sys::process::{self, StopSignals};
use crate::sys::{Context, Error, Hint, Result, files};
use crate::workspace::settings::{self, Settings};
use crate::workspace::voice::Voice;

const TICK: Duration = Duration::from_millis(100);
/// Events that come faster than this are drawn together. Keys never wait for it.
const FRAME: Duration = Duration::from_millis(30);

/// What is left to say once the screen is gone.
pub struct Left {
    pub wrapup: Wrapup,
    pub voice: Voice,
    pub by_signal: bool,
}

struct EventLoop<'a> {
    state: State,
    worker: &'a Worker,
    heard: UnboundedReceiver<AppEvent>,
    events: UnboundedSender<UiEvent>,
    inbox: UnboundedReceiver<UiEvent>,
    root: PathBuf,
    /// The spec that `jeff tui` was given, to be put first on the start screen.
    named: Option<PathBuf>,
    /// No cookoff has been open yet, and another process may be about to start that spec's.
    is_awaited: bool,
}

/// Opens on what `first` opens, or else on the start screen.
pub fn run(first: Option<AppCommand>, options: WorkerOptions, colour: When) -> Result<Left> {
    let root = options.workspace.root.clone();
    let settings = Settings::load(&options.workspace, options.flags.clone())?;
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

    let project = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut ui = Ui::new(project, &settings, themes, theme);

    let (worker, mut heard) = Worker::start(WorkerOptions { sends_snapshots: true, ..options });
    let shown = process::block_on(async {
        let stop = StopSignals::listen()?;
        let screen = match first.clone() {
            Some(command) => first_screen(&worker, command, &mut heard, &mut ui).await?,
            None => Screen::Start(StartScreen::default()),
        };
        let named = match (&screen, first) {
            (Screen::Start(_), Some(AppCommand::Open(spec, _))) => {
                let paths = SpecPaths::of(&spec)?;
                paths.read("")?;
                Some(paths.named().to_owned())
            }
            _ => None,
        };
        let (events, inbox) = mpsc::unbounded_channel();
        let (state, is_awaited) = (State::new(screen, ui), named.is_some());
        let mut screen =
            EventLoop { state, worker: &worker, heard, events, inbox, root, named, is_awaited };
        if matches!(screen.state.screen, Screen::Start(_)) {
            screen.list_specs();
            screen.in_background(move |tell| {
                let checks = process::block_on(async { Ok(doctor::examine(&settings).await) });
                tell(checks.map_or_else(UiEvent::Failed, UiEvent::Diagnosed));
            });
        }
        Ok((screen.show(stop).await?, screen.state.ui.voice))
    });
    let wrapup = worker.finish()?;
    let (by_signal, voice) = shown?;
    Ok(Left { wrapup, voice, by_signal })
}

/// Before the terminal is taken, so that a refusal is printed plainly.
async fn first_screen(
    worker: &Worker,
    command: AppCommand,
    heard: &mut UnboundedReceiver<AppEvent>,
    ui: &mut Ui,
) -> Result<Screen> {
    worker.send(command);
    match heard.recv().await {
        Some(AppEvent::Opened(snapshot)) => {
            Ok(Screen::Cookoff(Box::new(CookoffScreen::new(*snapshot))))
        }
        Some(AppEvent::Ended(_, Err(error @ Error { hint: Some(Hint::ChooseAgents(_)), .. }))) => {
            seating::offer(ui, &error);
            Ok(Screen::Start(StartScreen::default()))
        }
        Some(AppEvent::Failed(error) | AppEvent::Ended(_, Err(error))) => Err(error),
        _ => Ok(Screen::Start(StartScreen::default())),
    }
}

impl EventLoop<'_> {
    /// Runs the screen until the user leaves. True if it was a signal that ended it.
    async fn show(&mut self, mut stop: StopSignals) -> Result<bool> {
        let mut tty = Tty::take(self.state.ui.mouse)?;
        let mut keys = Some(EventStream::new());
        let mut taken_back: Option<Instant> = None;
        let (mut drawn, mut is_stale, mut is_urgent) = (Instant::now(), true, true);
        loop {
            if is_stale && (is_urgent || drawn.elapsed() >= FRAME) {
                tty.draw(|frame| {
                    (self.state.ui.area, self.state.ui.now) = (frame.area(), Timestamp::now());
                    view(&self.state, frame);
                })?;
                (drawn, is_stale) = (Instant::now(), false);
            }
            let pause = if is_stale { FRAME } else { TICK }.saturating_sub(drawn.elapsed());
            let event = tokio::select! {
                biased;
                () = PANICKED.cancelled() => return Err(Error::new("jeff has crashed")),
                // A Ctrl-C that was meant for the editor reaches jeff too, just after it.
                is_interrupt = stop.next() => {
                    if is_interrupt && taken_back.is_some_and(|since| since.elapsed() < TICK * 5) {
                        continue;
                    }
                    return Ok(true);
                }
                input = keys.get_or_insert_with(EventStream::new).next() => match input {
                    Some(Ok(Input::Mouse(mouse))) if mouse.kind.is_moved() => continue,
                    Some(Ok(input)) => UiEvent::Terminal(input),
                    Some(Err(_)) | None => return Ok(true),
                },
                Some(event) = self.heard.recv() => match event {
                    AppEvent::NotExamined => continue,
                    event => UiEvent::App(event),
                },
                Some(event) = self.inbox.recv() => event,
                () = tokio::time::sleep(pause), if is_stale || self.state.is_moving() => UiEvent::Tick,
                () = tokio::time::sleep(TICK * 3), if self.is_awaited => {
                    self.look_for_named();
                    continue;
                }
            };
            self.is_awaited &=
                !matches!(event, UiEvent::App(AppEvent::Opened(_) | AppEvent::Failed(_)));
            (is_stale, is_urgent) = (true, matches!(event, UiEvent::Terminal(_)));
            for effect in update(&mut self.state, event, Timestamp::now()) {
                if matches!(effect, Effect::Quit) {
                    return Ok(false);
                }
                // Otherwise it would go on reading the keys that are meant for the other program.
                if matches!(effect, Effect::Suspend | Effect::Compose(_) | Effect::Edit(_)) {
                    keys = None;
                }
                if let Err(error) = self.perform(effect, &mut tty) {
                    self.tell(UiEvent::Failed(error));
                }
                taken_back = keys.is_none().then(Instant::now).or(taken_back);
            }
        }
    }

    fn perform(&mut self, effect: Effect, tty: &mut Tty) -> Result<()> {
        match effect {
            Effect::App(command) => self.worker.send(command),
            Effect::ListSpecs => self.list_specs(),
            Effect::Cite(root, cited) => {
                for (file, line) in cited.into_iter().rev() {
                    let text = Arc::new(Spec::new(&spec::read_grilled(&root.join(&file))?));
                    self.tell(UiEvent::Cited { file, line, text });
                }
            }
            Effect::Highlight(text, language) => self.in_background(move |tell| {
                highlight::all(&text, language, |tokens| {
                    tell(UiEvent::Highlighted(Arc::clone(&text), Arc::new(tokens)))
                });
            }),
            Effect::Copy(text, paths) => {
                // A terminal does not say whether it took the text.
                tty.send(CopyToClipboard::to_clipboard_from(&text))?;
                let file = paths.cookoffs().join("copied.md");
                files::replace_unsynced(&file, text)?;
                self.tell(UiEvent::Said(format!(
                    "Copied, and saved as {}",
                    paths.key(&file).display()
                )));
            }
            Effect::Compose(text) => {
                let file = tempfile::Builder::new().suffix(".md").tempfile();
                let file = file.cannot("create", Path::new("a temporary file"))?;
                files::replace_unsynced(file.path(), text)?;
                tty.lend(|| terminal::edit(file.path()))??;
                self.tell(UiEvent::Composed(
                    files::read_optional_text(file.path())?.unwrap_or_default(),
                ));
            }
            Effect::Edit(file) => tty.lend(|| terminal::edit(&file))??,
            Effect::Mouse(on) => tty.set_mouse(on)?,
            Effect::Bell => tty.send(crossterm::style::Print('\x07'))?,
            Effect::Suspend => tty.suspend()?,
            Effect::Quit => {}
        }
        Ok(())
    }

    fn look_for_named(&self) {
        let is_idle =
            self.state.ui.overlays.is_empty() && matches!(self.state.screen, Screen::Start(_));
        if let Some(spec) = self.named.clone().filter(|_| is_idle) {
            self.worker.send(AppCommand::Open(spec, IfUnexamined::SaySo));
        }
    }

    fn list_specs(&self) {
        let (root, named) = (self.root.clone(), self.named.clone());
        self.in_background(move |tell| tell(UiEvent::Listed(discover::specs(&root, named))));
    }

    fn tell(&self, event: UiEvent) {
        let _ = self.events.send(event);
    }

    fn in_background(&self, work: impl FnOnce(&dyn Fn(UiEvent)) + Send + 'static) {
        let events = self.events.clone();
        std::thread::spawn(move || work(&|event| drop(events.send(event))));
    }
}
