//! Which actions are open in a state.

use super::{cards, line, typing};
use crate::cookoff::rules::chef;
use crate::tui::keys::Action;
use crate::tui::room::{Pane, Room, Tab};
use crate::tui::state::{Purpose, State};
use crate::tui::view;

/// Whether `action` would do anything now. The footer shows only these.
pub fn allows(state: &State, action: Action) -> bool {
    let room = state.room.as_ref();
    let in_room = |test: fn(&Room) -> bool| room.is_some_and(test);
    let card = room.and_then(Room::card);
    match action {
        Action::Pick(_)
        | Action::Confirm
        | Action::Dismiss
        | Action::Reopen
        | Action::Later
        | Action::Answer
        | Action::AskBack
            if !view::shows_card(state) =>
        {
            false
        }
        Action::Defaults | Action::Undo if !view::fits(state.area) => false,
        Action::Sideways(_) => {
            in_room(|room| room.assessment.open().iter().any(|open| Some(open.id) != room.selected))
        }
        Action::Pick(key) => card.is_some_and(|card| card.choice(key).is_some()),
        Action::Confirm => card.is_some_and(|card| card.to_confirm().is_some()),
        Action::NextOption => typing::next_option(state).is_some(),
        Action::Answer | Action::Dismiss | Action::ShowLines => card.is_some(),
        Action::AskBack => card.is_some() && !in_room(|room| room.assessment.offline),
        Action::Later => {
            card.is_some_and(|card| card.is_open())
                && in_room(|room| room.assessment.open().len() > 1)
        }
        Action::Reopen => card.is_some_and(|card| card.is_closed()),
        Action::ShowCode => card.is_some_and(|card| cards::citations(card).next().is_some()),
        Action::ShowCard => card.is_some(),
        Action::Undo => room.and_then(cards::undoable).is_some(),
        Action::Defaults => in_room(|room| !chef::defaultable(&room.assessment).is_empty()),
        Action::Enough => in_room(|room| room.snapshot.live),
        Action::Resume => in_room(Room::can_resume),
        Action::Note(_) => in_room(|room| !room.notes.is_empty()),
        Action::Retitle | Action::Reprioritise | Action::DropTicket => {
            in_room(|room| room.ticket().is_some() && !room.is_exporting)
        }
        Action::Draft => in_room(|room| {
            room.assessment.finished
                && !room.snapshot.live
                && room.exam().is_some_and(|exam| exam.lacks_proposal())
        }),
        Action::Export => in_room(|room| {
            room.assessment.finished
                && !room.snapshot.live
                && !room.snapshot.outdated
                && !room.is_exporting
        }),
        Action::ShowLine => !state.line.is_shown && !in_room(|room| room.snapshot.demo),
        Action::Tab(_) => room.is_some(),
        Action::LockTask
        | Action::AnswerTask
        | Action::BuildTask
        | Action::BuildAll
        | Action::StopBuild => line::allows(&state.line, action),
        Action::Match(_) => state.search.is_some(),
        Action::NewLine | Action::Compose => {
            state.input().is_some_and(|(purpose, _)| purpose != Purpose::Search)
        }
        Action::Open => state.start.as_ref().is_some_and(|start| !start.entries().is_empty()),
        Action::Back => {
            let is_deep =
                in_room(|room| room.zoomed || room.tab != Tab::Cookoff || room.focus != Pane::Card);
            !state.overlays.is_empty()
                || state.line.is_shown
                || state.search.is_some()
                || is_deep
                || (room.is_some() && state.start.is_some())
        }
        _ => true,
    }
}
