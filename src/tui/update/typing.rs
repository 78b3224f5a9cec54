//! The text box: letters are text here, never commands.

use crossterm::event::KeyEvent;
use tui_textarea::TextArea;

use super::{cards, moving, tickets};
use crate::app::line::Command;
use crate::cookoff::rules::chef::Move;
use crate::sys::text::{one_line, printable};
use crate::tui::keys::Action;
use crate::tui::reader::search_pattern;
use crate::tui::state::{Effect, Overlay, Purpose, State};

fn text_box(state: &mut State) -> Option<(Purpose, &mut TextArea<'static>)> {
    match state.overlays.last_mut()? {
        Overlay::Input(purpose, area) => Some((*purpose, area)),
        _ => None,
    }
}

pub fn key(state: &mut State, key: KeyEvent) {
    if let Some((_, area)) = text_box(state) {
        area.input(key);
    }
    // The start screen follows a search as it is typed.
    if let Some((Purpose::Search, area)) = state.input()
        && let Some(pattern) = search_pattern(&area.lines().concat())
        && let (None, Some(start)) = (&state.room, &mut state.start)
    {
        start.cursor = start
            .entries()
            .iter()
            .position(|entry| pattern.is_match(&entry.name))
            .unwrap_or(start.cursor);
    }
}

/// Words that are left with Esc come back when the same box is opened again.
pub fn keep_draft(state: &mut State) {
    if let Some((purpose, area)) =
        text_box(state).filter(|(purpose, _)| !matches!(purpose, Purpose::Search | Purpose::Task))
    {
        let text = area.lines().join("\n");
        state.drafts.insert(purpose, text);
    }
}

/// One edit, which never submits. On the start screen it opens the box for a spec.
pub fn paste(state: &mut State, pasted: &str) {
    if state.room.is_none() && state.overlays.is_empty() {
        state.ask_for(Purpose::Spec, "");
    }
    let text = pasted.replace("\r\n", "\n").replace('\r', "\n");
    if let Some((purpose, area)) = text_box(state) {
        area.insert_str(if purpose == Purpose::Search {
            one_line(&text).into()
        } else {
            printable(&text)
        });
    }
}

pub fn replace(state: &mut State, text: &str) {
    if let Some((_, area)) = text_box(state) {
        area.clear();
        paste(state, text.trim_end());
    }
}

/// The option after the one in the box. `None` once the Chef has typed, which it would overwrite.
pub fn next_option(state: &State) -> Option<String> {
    let (Purpose::Answer(id), area) = state.input()? else { return None };
    let choices = &state.room.as_ref()?.decision(id)?.choices;
    let next = match area.lines().concat() {
        text if text.is_empty() => 0,
        text => choices.iter().position(|choice| choice.answer.decision == text)? + 1,
    };
    match choices.get(next) {
        Some(choice) => Some(choice.answer.decision.clone()),
        None => (next > 0).then(String::new),
    }
}

pub fn edit(state: &mut State, action: Action) -> Option<Effect> {
    let (_, area) = text_box(state)?;
    match action {
        Action::NewLine => area.insert_newline(),
        Action::ClearLine => drop(area.delete_line_by_head()),
        _ => return Some(Effect::Compose(area.lines().join("\n"))),
    }
    None
}

pub fn submit(state: &mut State) -> Option<Effect> {
    let (purpose, text) =
        text_box(state).map(|(purpose, area)| (purpose, area.lines().join("\n")))?;
    if text.trim().is_empty() {
        state.overlays.pop();
        return None;
    }
    // While the Chef typed, the card may have been merged into its twin.
    let room = state.room.as_ref();
    let shown = |id| room.and_then(|room| room.decision(id)).map_or(id, |card| card.id);
    let mut effect = None;
    // If a move is refused, its words stay in the box.
    match purpose {
        Purpose::Answer(id) => cards::play(state, Move::Answer(shown(id), text))?,
        Purpose::AskBack(id) => cards::play(state, Move::AskBack(shown(id), text))?,
        Purpose::Title(id) => {
            tickets::amend(state, id, |amendment| amendment.title = Some(one_line(&text)))
        }
        Purpose::Task => {
            effect = Some(Effect::Line(Command::Answer(state.line.chosen.clone()?, text)))
        }
        Purpose::Spec => {
            effect = Some(Effect::OpenPasted {
                text: text + "\n",
                offline: state.start.as_ref()?.offline,
            })
        }
        Purpose::Search => state.search = search_pattern(&text),
    }
    state.overlays.pop();
    // The start screen has followed the search already.
    if purpose == Purpose::Search && state.room.is_some() {
        moving::find(state, 1);
    }
    effect
}
