//! Scrolling, selecting and searching, by key and by mouse.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use crate::cookoff::Id;
use crate::tui::cycle;
use crate::tui::keys::Step;
use crate::tui::room::{Pane, Room, Tab};
use crate::tui::state::{Overlay, State};
use crate::tui::view::{self, Layout};

const WHEEL_ROWS: isize = 3;
/// Entries to a page, in lists whose entries take several rows.
const PAGE: usize = 8;

pub fn step(state: &mut State, step: Step) {
    step_in(state, state.room.as_ref().map_or(Pane::Card, |room| room.focus), step);
}

fn step_in(state: &mut State, pane: Pane, step: Step) {
    let page = usize::from(state.area.height).saturating_sub(4);
    let is_text = is_reading(state);
    let scrolled = if is_text { view::scrolled(state, step) } else { (1, 0) };
    let hidden = match state.overlays.last() {
        Some(Overlay::Help { .. }) => view::hidden_help_rows(state),
        _ if is_text => 0,
        _ => view::hidden_card_rows(state),
    };
    match (state.overlays.last_mut(), &mut state.room, &mut state.start) {
        (Some(Overlay::Help { scroll }), ..) => *scroll = step.from(*scroll, hidden + 1, page),
        (Some(Overlay::Code { reader, .. }), ..) => (reader.top, reader.skipped) = scrolled,
        (Some(_), ..) | (None, None, None) => {}
        (None, None, Some(start)) => {
            start.cursor = step.from(start.cursor, start.entries().len(), page)
        }
        (None, Some(room), _) => match (room.tab, pane) {
            (Tab::Spec, _) => (room.spec.top, room.spec.skipped) = scrolled,
            (Tab::Tickets, _) if matches!(step, Step::HalfPages(_)) => {
                let rows = room.ticket().map_or(0, |ticket| room.plan.body(ticket).lines().count());
                room.ticket_scroll = step.from(room.ticket_scroll, rows, page);
            }
            (Tab::Tickets, _) | (Tab::Cookoff, Pane::Tickets) => {
                (room.ticket, room.ticket_scroll) =
                    (step.from(room.ticket, room.plan.tickets.len(), PAGE), 0);
            }
            (Tab::Decisions, _) => among(room, &listed(room), step, page),
            (_, Pane::Card) if matches!(step, Step::HalfPages(_)) && !room.is_reviewing() => {
                room.card_scroll = step.from(room.card_scroll, hidden + 1, PAGE);
            }
            (_, Pane::Card) => among_cards(room, step),

            (_, Pane::Stream(seat)) => {
                let ids: Vec<_> = room.stream(seat).iter().map(|item| item.id).collect();
                // A stream is entered at its end, where the eye is.
                let is_inside = room.selected.is_some_and(|selected| ids.contains(&selected));
                among(
                    room,
                    &ids,
                    if is_inside || step == Step::First { step } else { Step::Last },
                    PAGE,
                );
                room.following[seat] = step == Step::Last;
            }
        },
    }
}

fn is_reading(state: &State) -> bool {
    !state.overlays.is_empty() || state.room.as_ref().is_some_and(|room| room.tab == Tab::Spec)
}

pub fn among_cards(room: &mut Room, step: Step) {
    let ids = room.walk();
    if ids.is_empty() {
        room.select(None);
    }
    among(room, &ids, step, PAGE);
}

/// Steps through the decisions in the order of the spec.
pub fn among_notes(room: &mut Room, direction: isize) {
    let notes: Vec<_> =
        room.notes.iter().flat_map(|(line, ids)| ids.iter().map(|id| (*line, *id))).collect();
    let is_in_view = |line: usize| (room.spec.top..=room.spec.top + 3).contains(&line);
    let here = notes.iter().position(|(line, id)| Some(*id) == room.selected && is_in_view(*line));
    let ahead = notes.partition_point(|(line, _)| *line < room.spec.top);
    let from = here.or(if direction > 0 { ahead.checked_sub(1) } else { Some(ahead) });
    if let Some((line, id)) = cycle(from, notes.len(), direction).next().map(|index| notes[index]) {
        room.select(Some(id));
        room.spec.show(vec![line]);
        room.spec.marked = room.card().map(|card| card.question.lines.clone()).unwrap_or_default();
    }
}

fn listed(room: &Room) -> Vec<Id> {
    room.assessment.decisions.iter().map(|decision| decision.id).collect()
}

fn among(room: &mut Room, ids: &[Id], step: Step, page: usize) {
    let here = ids.iter().position(|id| Some(*id) == room.selected);
    let target = here
        .map_or(if step == Step::Last { ids.len().saturating_sub(1) } else { 0 }, |here| {
            step.from(here, ids.len(), page)
        });
    ids.get(target).into_iter().for_each(|id| room.select(Some(*id)));
}

pub fn find(state: &mut State, direction: isize) {
    let Some(pattern) = &state.search else { return };
    let found = match (state.overlays.last_mut(), &mut state.room, &mut state.start) {
        (Some(Overlay::Code { reader, .. }), ..) => reader.find(pattern, direction, |_| false),
        (_, Some(room), _) if room.tab == Tab::Spec => {
            let mut reader = room.spec.clone();
            let in_notes = |line| {
                room.notes
                    .get(&line)
                    .is_some_and(|ids| ids.iter().any(|id| mentions(room, *id, pattern)))
            };
            let found = reader.find(pattern, direction, in_notes);
            room.spec = reader;
            found
        }
        (_, Some(room), _) => {
            let ids = listed(room);
            let mut order =
                cycle(ids.iter().position(|id| Some(*id) == room.selected), ids.len(), direction);
            let found = order.find(|index| mentions(room, ids[*index], pattern));
            found.map(|index| room.select(Some(ids[index]))).is_some()
        }
        (_, None, Some(start)) => {
            let mut order = cycle(Some(start.cursor), start.entries().len(), direction);
            let found = order.find(|index| pattern.is_match(&start.entries()[*index].name));
            found.map(|index| start.cursor = index).is_some()
        }
        (_, None, None) => false,
    };
    if !found {
        state.say("No match.");
    }
}

fn mentions(room: &Room, id: Id, pattern: &regex::Regex) -> bool {
    room.decision(id).is_some_and(|decision| {
        let answers =
            decision.choices.iter().map(|choice| &*choice.answer).chain(&decision.settled);
        let heading = format!("{id} {} {}", decision.tag, decision.question.text);
        answers.map(|answer| &answer.decision).chain([&heading]).any(|text| pattern.is_match(text))
    })
}

pub fn mouse(state: &mut State, MouseEvent { kind, column, row, .. }: MouseEvent) {
    let at = Position::new(column, row);
    let pane = Layout::of(state).pane_at(at);
    let is_text = is_reading(state);
    let wheel = |direction: isize| match pane {
        Some(Pane::Card) if !is_text => Step::HalfPages(direction),
        _ => Step::Lines(direction * if is_text { WHEEL_ROWS } else { 1 }),
    };
    match kind {
        MouseEventKind::ScrollDown => step_in(state, pane.unwrap_or(Pane::Card), wheel(1)),
        MouseEventKind::ScrollUp => step_in(state, pane.unwrap_or(Pane::Card), wheel(-1)),
        MouseEventKind::Down(MouseButton::Left) if state.overlays.is_empty() => {
            let tab = view::tab_at(state, at);
            let Some(room) = &mut state.room else { return };
            tab.into_iter().for_each(|tab| room.switch_to(tab));
            room.focus = pane.unwrap_or(room.focus);
        }
        _ => {}
    }
}
