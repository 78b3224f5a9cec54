//! From an event to the next state and the effects to run. No I/O, and no clock but `now`.

use crossterm::event::{Event as Input, KeyEventKind, MouseEvent, MouseEventKind};
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;

use super::keys::{self, Action, TypingAction};
use super::messages::{Effect, UiEvent};
use super::reader::{Reader, search_pattern};
use super::screens::cookoff::state::{CookoffScreen, Tab};
use super::screens::cookoff::update as cookoff;
use super::screens::start::update as start;
use super::screens::tasks::update as tasks;
use super::state::{Parts, Screen, State};
use super::step::Step;
use super::ui::{Confirmation, Overlay, Purpose};
use super::widgets::{overlays, text};
use super::{applying, seating, typing};
use crate::app::{Activity, AppCommand, AppEvent};

const FLASH: SignedDuration = SignedDuration::from_secs(4);

pub fn update(state: &mut State, event: UiEvent, now: Timestamp) -> Vec<Effect> {
    state.ui.now = now;
    state.ui.flash.take_if(|(_, since)| now.duration_since(*since) >= FLASH);
    take(state, event);
    if let Screen::Cookoff(screen) = &mut state.screen {
        screen.colour_spec_on_show(&mut state.ui);
    }
    std::mem::take(&mut state.ui.effects)
}

fn take(state: &mut State, event: UiEvent) {
    let Parts { start, cookoff, ui, .. } = state.parts();
    match event {
        UiEvent::Terminal(input) => take_input(state, input),
        UiEvent::Tick => {}
        UiEvent::App(event) => hear(state, event),
        UiEvent::Listed(specs) => {
            if let Some(screen) = start {
                screen.list(specs);
            }
        }
        UiEvent::Diagnosed(checks) => {
            if let Some(screen) = start {
                screen.diagnose(checks);
            }
        }
        UiEvent::Cited { file, line, text } => {
            let language = file.rsplit(['.', '/']).next().map(str::to_owned);
            let mut reader = Reader::new(text.clone());
            reader.show(vec![line]);
            ui.overlays.push(Overlay::Code { file, reader });
            ui.effects.push(Effect::Highlight(text, language));
        }
        UiEvent::Highlighted(text, tokens) => {
            let mut readers = Vec::from_iter(cookoff.map(|screen| &mut screen.spec));
            for overlay in &mut ui.overlays {
                if let Overlay::Code { reader, .. } = overlay {
                    readers.push(reader);
                }
            }
            for reader in readers.into_iter().filter(|it| it.text.digest() == text.digest()) {
                reader.tokens = Some(tokens.clone());
            }
        }
        UiEvent::Composed(text) => typing::replace(ui, &text),
        UiEvent::Said(message) => ui.say(message),
        UiEvent::Failed(error) => ui.say(error.cause),
    }
}

/// Hands each of the worker's events to the screen that it concerns, in front or not.
fn hear(state: &mut State, event: AppEvent) {
    let is_on_tasks = matches!(state.screen, Screen::Tasks(_));
    let Parts { cookoff, tasks, ui, .. } = state.parts();
    if let AppEvent::Ended(Activity::Exam, Err(error)) = &event {
        seating::offer(ui, error);
    }
    match (event, cookoff, tasks) {
        (AppEvent::Opened(snapshot), ..) => {
            ui.search = None;
            ui.drafts.retain(|purpose, _| *purpose == Purpose::Spec);
            state.open(Screen::Cookoff(Box::new(CookoffScreen::new(*snapshot))));
            state.close_hidden_cookoff();
        }
        (AppEvent::Closed, ..) => ui.effects.push(Effect::ListSpecs),
        (AppEvent::Changed(snapshot), Some(screen), _) => cookoff::receive(screen, ui, *snapshot),
        (AppEvent::Drafts(drafts), Some(screen), _) => screen.drafts = drafts,
        (
            AppEvent::ExamStarted { plan: notice, .. } | AppEvent::Notice(notice),
            Some(screen),
            _,
        ) => {
            screen.notices.push(notice);
        }
        (AppEvent::ExportChecked(place), Some(screen), _) => {
            cookoff::offer_export(screen, ui, &place)
        }
        (AppEvent::Redrafted(pending), ..) => applying::show(ui, pending),
        (AppEvent::Applied(what), ..) => ui.say(format!("Wrote {what} into the spec.")),
        (AppEvent::Ended(Activity::Apply, Err(error)), ..) => applying::fail(ui, error),
        (AppEvent::Exported(exported), ..) => ui.say(cookoff::export_in_brief(&exported)),
        (AppEvent::Ended(Activity::Export, ended), Some(screen), _) => {
            screen.is_exporting = false;
            screen.failure = ended.err();
        }
        (AppEvent::Ended(Activity::ExportCheck, ended), Some(screen), _) => {
            screen.failure = ended.err();
        }
        (AppEvent::Ended(Activity::Exam, Err(error)), Some(screen), _) => {
            screen.failure = Some(error)
        }
        (AppEvent::BuildStarted(start), ..) => {
            let sandbox = if start.is_sandboxed { "" } else { "There is no sandbox. " };
            let cautions: String = start.cautions.iter().map(|it| format!("{it} ")).collect();
            ui.say(format!(
                "{sandbox}{cautions}Building with {}. The suite is {}.",
                start.billing, start.test_command
            ));
        }
        (AppEvent::Tasks(overview), _, Some(screen)) => screen.overview = *overview,
        (AppEvent::TaskReopened(news), _, Some(screen)) => tasks::reopened(screen, ui, news),
        (AppEvent::Commits(commits), Some(screen), _) => screen.commits = commits,
        (AppEvent::ReworkFiled(id), ..) => {
            ui.say(format!("Task {id} changes it. Press 5 for Tasks, and b to build it."));
        }
        (AppEvent::Ended(Activity::Rejection, Err(error)), _, Some(screen)) => {
            (screen.news, screen.failure) = (None, Some(error));
        }
        (AppEvent::Ended(Activity::Build, Err(error)), _, Some(screen)) => {
            tasks::build_failed(screen, ui, error, is_on_tasks);
        }
        (AppEvent::Failed(error) | AppEvent::Ended(_, Err(error)), ..) => {
            *state.screen.failure() = Some(error)
        }
        // Its screen has been closed, or the next snapshot shows it.
        (
            AppEvent::Changed(_)
            | AppEvent::Drafts(_)
            | AppEvent::ExamStarted { .. }
            | AppEvent::Notice(_)
            | AppEvent::ExportChecked(_)
            | AppEvent::Tasks(_)
            | AppEvent::TaskReopened(_)
            | AppEvent::Commits(_)
            | AppEvent::NotExamined
            | AppEvent::RunningElsewhere(_)
            | AppEvent::CallEnded { .. }
            | AppEvent::TicketCreated { .. }
            | AppEvent::TaskMoved(..)
            | AppEvent::Ended(_, Ok(())),
            ..,
        ) => {}
    }
}

fn take_input(state: &mut State, input: Input) {
    if let Screen::Cookoff(screen) = &mut state.screen {
        screen.has_had_a_key |= input.is_key() || input.is_mouse();
    }
    match input {
        Input::Key(key) if key.kind == KeyEventKind::Release => {}
        Input::Key(key) => match (keys::action(state.scopes(), key), &mut state.screen) {
            (Some(action), _) => act(state, action),
            (None, screen) => {
                typing::key(&mut state.ui, key);
                if let Screen::Start(screen) = screen {
                    start::follow_search(screen, &state.ui);
                }
            }
        },
        Input::Paste(text) => {
            if matches!(state.screen, Screen::Start(_)) && state.ui.overlays.is_empty() {
                state.ui.ask_for(Purpose::Spec, "");
            }
            typing::paste(&mut state.ui, &text);
        }
        Input::Mouse(event) => mouse(state, event),
        Input::Resize(columns, rows) => state.ui.area = Rect::new(0, 0, columns, rows),
        Input::FocusGained => state.ui.has_focus = true,
        Input::FocusLost => state.ui.has_focus = false,
    }
}

fn act(state: &mut State, action: Action) {
    if !state.allows(action) {
        if let (Action::Card(action), Screen::Cookoff(screen)) = (action, &state.screen) {
            cookoff::cards::explain_refusal(screen, &mut state.ui, action);
        }
        return;
    }
    let ui = &mut state.ui;
    ui.flash = None;
    match (action, &mut state.screen) {
        (Action::Start(action), Screen::Start(screen)) => start::act(screen, ui, action),
        (Action::Card(action), Screen::Cookoff(screen)) => cookoff::cards::act(screen, ui, action),
        (Action::Cookoff(action), Screen::Cookoff(screen)) => cookoff::act(screen, ui, action),
        (Action::Ticket(action), Screen::Cookoff(screen)) => {
            cookoff::tickets::act(screen, ui, action)
        }
        (Action::Task(action), Screen::Tasks(screen)) => tasks::act(screen, ui, action),
        (
            Action::Start(_)
            | Action::Card(_)
            | Action::Cookoff(_)
            | Action::Ticket(_)
            | Action::Task(_),
            _,
        ) => {}
        (Action::Apply(action), _) => applying::act(ui, action),
        (Action::Seat(index), screen) => {
            seating::choose(ui, index);
            *screen.failure() = None;
        }
        (Action::Typing(action), _) => edit(state, action),
        (Action::Tab(index), _) => {
            state.show(|screen| matches!(screen, Screen::Cookoff(_)));
            if let (Screen::Cookoff(screen), Some(tab)) = (&mut state.screen, Tab::ALL.get(index)) {
                screen.switch_to(*tab);
            }
        }
        (Action::ShowTasks, _) => {
            ui.send(AppCommand::WatchTasks(None));
            if !state.show(|screen| matches!(screen, Screen::Tasks(_))) {
                state.open(Screen::Tasks(Box::default()));
            }
        }
        (Action::Search, _) => ui.ask_for(Purpose::Search, ""),
        (Action::Match(direction), _) => find(state, direction),
        (Action::Move(by), _) => step(state, by),
        (Action::Voice, _) => {
            ui.voice = ui.voice.toggled();
            ui.say(format!("Voice: {}", ui.voice.name()));
        }
        (Action::Theme, _) => {
            ui.theme = (ui.theme + 1) % ui.themes.len();
            ui.say(format!("Theme: {}", ui.theme().title));
        }
        (Action::Mouse, _) => {
            ui.mouse = !ui.mouse;
            ui.say(if ui.mouse { "Mouse on" } else { "Mouse off: you can select text" });
            ui.effects.push(Effect::Mouse(ui.mouse));
        }
        (Action::Help, _) => {
            if ui.overlays.pop_if(|top| matches!(top, Overlay::Help { .. })).is_none() {
                ui.overlays.push(Overlay::Help { scroll: 0 });
            }
        }
        (Action::Quit, _) if !ui.overlays.is_empty() => drop(ui.overlays.pop()),
        (Action::Quit, _) => ask_or_do(state, Confirmation::Quit, state.unfinished_work()),
        (Action::Interrupt, _) => ui.effects.push(Effect::Quit),
        (Action::Yes, _) => {
            if let Some(Overlay::Confirm(confirmed, _)) = ui.overlays.pop() {
                ask_or_do(state, confirmed, None);
            }
        }
        (Action::Back, _) => back(state),
        (Action::Suspend, _) => ui.effects.push(Effect::Suspend),
    }
}

fn ask_or_do(state: &mut State, what: Confirmation, warning: Option<&str>) {
    let Parts { cookoff, tasks, ui, .. } = state.parts();
    match (what, warning, cookoff) {
        (_, Some(warning), _) => ui.overlays.push(Overlay::Confirm(what, warning.to_owned())),
        (Confirmation::Quit, ..) => ui.effects.push(Effect::Quit),
        (Confirmation::BackToStart, ..) => {
            ui.send(AppCommand::Close);
            state.show(|screen| matches!(screen, Screen::Start(_)));
            state.close_hidden_cookoff();
        }
        (Confirmation::Export, _, Some(screen)) => cookoff::tickets::export(screen, ui),
        (Confirmation::Export, _, None) => {}
        (Confirmation::Retry, ..) => tasks.into_iter().for_each(|screen| tasks::retry(screen, ui)),
    }
}

fn back(state: &mut State) {
    typing::keep_draft(&mut state.ui);
    if state.ui.overlays.pop().is_some() {
        return;
    }
    match &mut state.screen {
        Screen::Tasks(_) => {
            if !state.show(|screen| matches!(screen, Screen::Cookoff(_))) {
                state.show(|screen| matches!(screen, Screen::Start(_)));
            }
        }
        Screen::Start(_) => state.ui.search = None,
        Screen::Cookoff(_) if state.ui.search.is_some() => state.ui.search = None,
        Screen::Cookoff(screen) if screen.is_off_its_card() => cookoff::back(screen),
        Screen::Cookoff(screen) => {
            let warning = screen.unfinished_work();
            ask_or_do(state, Confirmation::BackToStart, warning);
        }
    }
}

fn edit(state: &mut State, action: TypingAction) {
    let Parts { cookoff, ui, .. } = state.parts();
    match action {
        TypingAction::Submit => submit(state),
        TypingAction::NewLine => typing::paste(ui, "\n"),
        TypingAction::ClearLine => typing::clear_line(ui),
        TypingAction::Compose => {
            let text = typing::text(ui).map(|(_, text)| text).unwrap_or_default();
            ui.effects.push(Effect::Compose(text));
        }
        TypingAction::NextOption => {
            if let Some(option) = cookoff.and_then(|screen| screen.next_option(ui)) {
                typing::replace(ui, &option);
            }
        }
    }
}

fn submit(state: &mut State) {
    let Some((purpose, text)) = typing::text(&mut state.ui) else { return };
    let ui = &mut state.ui;
    let is_taken = text.trim().is_empty()
        || match (purpose, &mut state.screen) {
            (Purpose::Search, screen) => {
                ui.search = search_pattern(&text);
                ui.overlays.pop();
                // The start screen has followed the search already.
                if !matches!(screen, Screen::Start(_)) {
                    find(state, 1);
                }
                return;
            }
            (_, Screen::Start(screen)) => start::submit(screen, ui, text),
            (_, Screen::Cookoff(screen)) => cookoff::submit(screen, ui, purpose, text),
            (_, Screen::Tasks(screen)) => tasks::submit(screen, ui, purpose, text),
        };
    // If a move is refused, its words stay in the box.
    if is_taken {
        ui.overlays.pop();
    }
}

fn step(state: &mut State, by: Step) {
    let is_on_help = matches!(state.ui.overlays.last(), Some(Overlay::Help { .. }));
    let hidden_help = if is_on_help {
        overlays::hidden_help_rows(&state.ui, state.scopes_under_help())
    } else {
        0
    };
    let (ui, page) = (&state.ui, state.ui.page());
    let scrolled = match ui.overlays.last() {
        Some(Overlay::Code { reader, .. }) => text::code(ui, reader).scrolled(by),
        Some(Overlay::Apply { .. }) => return applying::step(&mut state.ui, by),
        Some(
            Overlay::Help { .. } | Overlay::Input(..) | Overlay::Confirm(..) | Overlay::Agents(..),
        )
        | None => (1, 0),
    };
    match (state.ui.overlays.last_mut(), &mut state.screen) {
        (Some(Overlay::Help { scroll }), _) => *scroll = by.from(*scroll, hidden_help + 1, page),
        (Some(Overlay::Code { reader, .. }), _) => (reader.top, reader.skipped) = scrolled,
        (
            Some(
                Overlay::Input(..)
                | Overlay::Confirm(..)
                | Overlay::Agents(..)
                | Overlay::Apply { .. },
            ),
            _,
        ) => {}
        (None, Screen::Start(screen)) => {
            screen.cursor = by.from(screen.cursor, screen.specs().len(), page)
        }
        (None, Screen::Cookoff(screen)) => {
            cookoff::moving::step(screen, &state.ui, screen.focus, by)
        }
        (None, Screen::Tasks(screen)) => tasks::step(screen, &mut state.ui, by),
    }
}

fn find(state: &mut State, direction: isize) {
    let Some(pattern) = &state.ui.search else { return };
    let is_found = match (state.ui.overlays.last_mut(), &mut state.screen) {
        (Some(Overlay::Code { reader, .. }), _) => reader.find(pattern, direction, |_| false),
        (_, Screen::Start(screen)) => start::find(screen, pattern, direction),
        (_, Screen::Cookoff(screen)) => cookoff::moving::find(screen, pattern, direction),
        (_, Screen::Tasks(_)) => false,
    };
    if !is_found {
        state.ui.say("No match.");
    }
}

fn mouse(state: &mut State, event: MouseEvent) {
    let rows = if state.ui.overlays.is_empty() { 1 } else { text::WHEEL_ROWS };
    match (&mut state.screen, event.kind) {
        (Screen::Cookoff(screen), _) if state.ui.overlays.is_empty() => {
            cookoff::moving::mouse(screen, &state.ui, event);
        }
        (_, MouseEventKind::ScrollDown) => step(state, Step::Lines(rows)),
        (_, MouseEventKind::ScrollUp) => step(state, Step::Lines(-rows)),
        _ => {}
    }
}
