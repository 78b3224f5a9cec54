//! From an event to the next state and the effects to run. No I/O, and no clock but `now`.

mod allowed;
mod cards;
mod line;
mod moving;
mod tickets;
mod typing;

use crossterm::event::{Event as Terminal, KeyEventKind};
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;

use super::keys::{self, Action, Step};
use super::reader::Reader;
use super::room::{Pane, Room, Tab};
use super::state::{Effect, Event, Overlay, Purpose, State};
use crate::app::News;

pub use allowed::allows;

const FLASH: SignedDuration = SignedDuration::from_secs(4);

pub fn update(state: &mut State, event: Event, now: Timestamp) -> Vec<Effect> {
    state.now = now;
    state.flash.take_if(|(_, since)| now.duration_since(*since) >= FLASH);
    let was_shown = spec_on_show(state);
    let effect = take(state, event);
    let recorded = state.room.iter_mut().flat_map(|room| room.unsent.drain(..)).map(Effect::Record);
    let mut effects: Vec<_> = recorded.chain(effect).collect();
    // Colouring code is costly, so it waits until someone looks.
    if let Some(room) = state.room.as_ref().filter(|room| room.spec.tokens.is_none())
        && spec_on_show(state).is_some_and(|shown| Some(shown) != was_shown)
    {
        effects.push(Effect::Highlight(room.spec.text.clone(), None));
    }
    effects
}

fn spec_on_show(state: &State) -> Option<String> {
    state
        .room
        .as_ref()
        .filter(|room| room.tab == Tab::Spec)
        .map(|room| room.spec.text.digest().to_owned())
}

fn take(state: &mut State, event: Event) -> Option<Effect> {
    match event {
        Event::Terminal(input) => return take_input(state, input),
        Event::Tick => {}
        Event::Entered(snapshot) => {
            (state.room, state.search) = (Some(Room::new(*snapshot)), None);
            state.drafts.retain(|purpose, _| *purpose == Purpose::Spec);
        }
        Event::News(News::Destination(place)) => {
            state.overlays.insert(0, Overlay::Exporting(place))
        }
        Event::News(News::Exported(exported)) => tickets::arrived(state, *exported),
        Event::News(news) => {
            let calls_for_chef = hear(state.room.as_mut()?, news, state.now);
            return (calls_for_chef && state.bell && !state.has_focus).then_some(Effect::Bell);
        }
        Event::Line(news) => line::hear(state, news),
        Event::Surveyed(entries) => {
            let start = state.start.as_mut()?;
            let at = start
                .entries()
                .get(start.cursor)
                .and_then(|old| entries.iter().position(|new| new.spec == old.spec));
            (start.cursor, start.entries) = (at.unwrap_or(0), Some(entries));
        }
        Event::Diagnosed(findings) => {
            let start = state.start.as_mut()?;
            start.findings = Some(findings);
            start.offline |= start.lacks_agents();
        }
        Event::Cited { file, line, text } => {
            let language = file.rsplit(['.', '/']).next().map(str::to_owned);
            let mut reader = Reader::new(text.clone());
            reader.show(vec![line]);
            state.overlays.push(Overlay::Code { file, reader });
            return Some(Effect::Highlight(text, language));
        }
        Event::Highlighted(text, tokens) => {
            let cited = state.overlays.iter_mut().filter_map(|overlay| match overlay {
                Overlay::Code { reader, .. } => Some(reader),
                _ => None,
            });
            let readers = cited.chain(state.room.as_mut().map(|room| &mut room.spec));
            readers
                .filter(|reader| reader.text.digest() == text.digest())
                .for_each(|reader| reader.tokens = Some(tokens.clone()));
        }
        Event::Composed(text) => typing::replace(state, &text),
        Event::Said(message) => state.say(message),
        Event::Failed(error) => match (&state.room, &mut state.start) {
            (None, Some(start)) => start.failure = Some(error),
            _ => state.say(error.to_string().replace('\n', ". ")),
        },
    }
    None
}

fn hear(room: &mut Room, news: News, now: Timestamp) -> bool {
    match news {
        News::Snapshot(snapshot) => return room.receive(*snapshot, now),
        News::Drafts(drafts) => room.drafts = drafts,
        News::Notice(notice) => room.notices.push(notice),
        News::Failed(error) => (room.failure, room.is_exporting) = (Some(error), false),
        News::Destination(_) | News::Exported(_) => {}
    }
    false
}

fn take_input(state: &mut State, input: Terminal) -> Option<Effect> {
    let is_touch = match &input {
        Terminal::Mouse(mouse) => !mouse.kind.is_moved(),
        other => other.is_key(),
    };
    if let Some(room) = &mut state.room {
        room.has_had_a_key |= is_touch;
    }
    match input {
        Terminal::Key(key) if key.kind == KeyEventKind::Release => {}
        Terminal::Key(key) => match keys::action(state.scopes(), key) {
            Some(action) if allows(state, action) => {
                state.flash = None;
                return act(state, action);
            }
            Some(_) => {}
            None => typing::key(state, key),
        },
        Terminal::Paste(_) | Terminal::Mouse(_)
            if state.line.is_shown && state.overlays.is_empty() => {}
        Terminal::Paste(text) => typing::paste(state, &text),
        Terminal::Mouse(mouse) => moving::mouse(state, mouse),
        Terminal::Resize(columns, rows) => state.area = Rect::new(0, 0, columns, rows),
        Terminal::FocusGained => state.has_focus = true,
        Terminal::FocusLost => state.has_focus = false,
    }
    None
}

fn act(state: &mut State, action: Action) -> Option<Effect> {
    let is_running_here = state.room.as_ref().is_some_and(|room| room.snapshot.ours)
        || state.line.tasks.is_building_here;
    state.line.is_shown &= !matches!(action, Action::Tab(_));
    match action {
        Action::ShowLine => {
            state.line.is_shown = true;
            return Some(Effect::OpenLine);
        }
        Action::Move(step) if state.line.is_shown && state.overlays.is_empty() => {
            return line::step(
                &mut state.line,
                step,
                usize::from(state.area.height).saturating_sub(4),
            );
        }
        Action::LockTask
        | Action::AnswerTask
        | Action::BuildTask
        | Action::BuildAll
        | Action::StopBuild
        | Action::NextPage => return line::act(state, action),
        Action::Submit => return typing::submit(state),
        Action::NewLine | Action::ClearLine | Action::Compose => {
            return typing::edit(state, action);
        }
        Action::NextOption => typing::replace(state, &typing::next_option(state)?),
        Action::Search => state.ask_for(Purpose::Search, ""),
        Action::Paste => state.ask_for(Purpose::Spec, ""),
        Action::Match(direction) => moving::find(state, direction),
        Action::Move(step) => moving::step(state, step),
        Action::Open => {
            let start = state.start.as_mut()?;
            start.failure = None;
            return Some(Effect::Open {
                spec: start.entries().get(start.cursor)?.spec.clone(),
                offline: start.offline,
            });
        }
        Action::ToggleOffline => state.start.as_mut()?.offline ^= true,
        Action::Demo => return Some(Effect::OpenDemo),
        Action::Voice => {
            state.voice = state.voice.toggled();
            state.say(format!("Voice: {}", state.voice.name()));
        }
        Action::Theme => {
            state.theme = (state.theme + 1) % state.themes.len();
            state.say(format!("Theme: {}", state.theme().title));
        }
        Action::Mouse => {
            state.mouse ^= true;
            state.say(if state.mouse { "Mouse on" } else { "Mouse off: you can select text" });
            return Some(Effect::Mouse(state.mouse));
        }
        Action::Help | Action::Quit
            if matches!(state.overlays.last(), Some(Overlay::Help { .. })) =>
        {
            drop(state.overlays.pop())
        }
        Action::Help => state.overlays.push(Overlay::Help { scroll: 0 }),
        Action::Quit if !state.overlays.is_empty() => drop(state.overlays.pop()),
        Action::Quit if is_running_here => {
            state.overlays.push(Overlay::Leaving { to_start: false })
        }
        Action::Quit | Action::Interrupt => return Some(Effect::Quit),
        Action::Yes => {
            return match state.overlays.pop()? {
                Overlay::Leaving { to_start: true } => leave(state),
                Overlay::Exporting(_) => tickets::export(state),
                _ => Some(Effect::Quit),
            };
        }
        Action::Back => return back(state),
        Action::Suspend => return Some(Effect::Suspend),
        Action::Retitle | Action::Reprioritise | Action::DropTicket => tickets::act(state, action),
        Action::Draft => return Some(Effect::Draft),
        Action::Export => return Some(Effect::PrepareExport),
        in_the_room => return cards::act(state, in_the_room),
    }
    None
}

fn back(state: &mut State) -> Option<Effect> {
    typing::keep_draft(state);
    if state.overlays.pop().is_some()
        || std::mem::take(&mut state.line.is_shown)
        || state.search.take().is_some()
    {
        return None;
    }
    let room = state.room.as_mut()?;
    if room.tab != Tab::Cookoff {
        room.switch_to(Tab::Cookoff);
    } else if room.zoomed {
        room.zoomed = false;
    } else if room.focus != Pane::Card {
        room.focus = Pane::Card;
        moving::among_cards(room, Step::Lines(0));
    } else if room.snapshot.ours {
        state.overlays.push(Overlay::Leaving { to_start: true });
    } else {
        return leave(state);
    }
    None
}

fn leave(state: &mut State) -> Option<Effect> {
    state.room = None;
    Some(Effect::Leave)
}
