//! Scrolling, selecting and searching, by key and by mouse.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;
use regex::Regex;

use crate::cookoff::Id;
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane, Tab};
use crate::tui::screens::cookoff::view::layout::Layout;
use crate::tui::screens::cookoff::view::{card, header, spec};
use crate::tui::step::{Step, cycle};
use crate::tui::ui::Ui;
use crate::tui::widgets::text::WHEEL_ROWS;

/// Entries to a page, in lists whose entries take several rows.
const PAGE: usize = 8;

pub fn step(screen: &mut CookoffScreen, ui: &Ui, pane: Pane, step: Step) {
    let page = ui.page();
    match (screen.tab, pane) {
        (Tab::Spec, _) => {
            let scrolled = spec::pane(ui, screen, Layout::of(ui, screen).main).scrolled(step);
            (screen.spec.top, screen.spec.skipped) = scrolled;
        }
        (Tab::Tickets, _) if matches!(step, Step::HalfPages(_)) => {
            let rows = screen.ticket().map_or(0, |ticket| screen.plan.body(ticket).lines().count());
            screen.ticket_scroll = step.from(screen.ticket_scroll, rows, page);
        }
        (Tab::Tickets, _) | (Tab::Cookoff, Pane::Tickets) => {
            (screen.ticket, screen.ticket_scroll) =
                (step.from(screen.ticket, screen.plan.tickets.len(), PAGE), 0);
        }
        (Tab::Decisions, _) => among(screen, &listed(screen), step, page),
        (Tab::Cookoff, Pane::Card)
            if matches!(step, Step::HalfPages(_)) && !screen.is_reviewing() =>
        {
            let hidden = card::hidden_rows(ui, screen, Layout::of(ui, screen).area_of(Pane::Card));
            screen.card_scroll = step.from(screen.card_scroll, hidden + 1, PAGE);
        }
        (Tab::Cookoff, Pane::Card) => among_cards(screen, step),

        (Tab::Cookoff, Pane::Stream(seat)) => {
            let ids: Vec<_> = screen.stream(seat).iter().map(|item| item.id).collect();
            // A stream is entered at its end, where the eye is.
            let is_inside = screen.selected.is_some_and(|selected| ids.contains(&selected));
            among(
                screen,
                &ids,
                if is_inside || step == Step::First { step } else { Step::Last },
                PAGE,
            );
            screen.following[seat] = step == Step::Last;
        }
    }
}

pub fn among_cards(screen: &mut CookoffScreen, step: Step) {
    let ids = screen.walk();
    if ids.is_empty() {
        screen.select(None);
    }
    among(screen, &ids, step, PAGE);
}

/// Steps through the decisions in the order of the spec.
pub fn among_notes(screen: &mut CookoffScreen, direction: isize) {
    let notes: Vec<_> =
        screen.notes.iter().flat_map(|(line, ids)| ids.iter().map(|id| (*line, *id))).collect();
    let is_in_view = |line: usize| (screen.spec.top..=screen.spec.top + 3).contains(&line);
    let here =
        notes.iter().position(|(line, id)| Some(*id) == screen.selected && is_in_view(*line));
    let ahead = notes.partition_point(|(line, _)| *line < screen.spec.top);
    let from = here.or(if direction > 0 { ahead.checked_sub(1) } else { Some(ahead) });
    if let Some((line, id)) = cycle(from, notes.len(), direction).next().map(|index| notes[index]) {
        screen.select(Some(id));
        screen.spec.show(vec![line]);
        screen.spec.marked =
            screen.card().map(|card| card.question.lines.clone()).unwrap_or_default();
    }
}

fn listed(screen: &CookoffScreen) -> Vec<Id> {
    screen.assessment.decisions.iter().map(|decision| decision.id).collect()
}

fn among(screen: &mut CookoffScreen, ids: &[Id], step: Step, page: usize) {
    let here = ids.iter().position(|id| Some(*id) == screen.selected);
    let target = here
        .map_or(if step == Step::Last { ids.len().saturating_sub(1) } else { 0 }, |here| {
            step.from(here, ids.len(), page)
        });
    if let Some(id) = ids.get(target) {
        screen.select(Some(*id));
    }
}

/// False if nothing matches.
pub fn find(screen: &mut CookoffScreen, pattern: &Regex, direction: isize) -> bool {
    if screen.tab == Tab::Spec {
        let mut reader = screen.spec.clone();
        let in_notes = |line| {
            screen
                .notes
                .get(&line)
                .is_some_and(|ids| ids.iter().any(|id| mentions(screen, *id, pattern)))
        };
        let found = reader.find(pattern, direction, in_notes);
        screen.spec = reader;
        return found;
    }
    let ids = listed(screen);
    let mut order =
        cycle(ids.iter().position(|id| Some(*id) == screen.selected), ids.len(), direction);
    let found = order.find(|index| mentions(screen, ids[*index], pattern));
    found.map(|index| screen.select(Some(ids[index]))).is_some()
}

fn mentions(screen: &CookoffScreen, id: Id, pattern: &Regex) -> bool {
    screen.decision(id).is_some_and(|decision| {
        let answers =
            decision.choices.iter().map(|choice| &*choice.answer).chain(&decision.settled);
        let heading = format!("{id} {} {}", decision.tag, decision.question.text);
        answers.map(|answer| &answer.decision).chain([&heading]).any(|text| pattern.is_match(text))
    })
}

pub fn mouse(
    screen: &mut CookoffScreen,
    ui: &Ui,
    MouseEvent { kind, column, row, .. }: MouseEvent,
) {
    let at = Position::new(column, row);
    let pane = Layout::of(ui, screen).pane_at(at);
    let wheel = |direction: isize| match (screen.tab, pane) {
        (Tab::Spec, _) => Step::Lines(direction * WHEEL_ROWS),
        (_, Some(Pane::Card)) => Step::HalfPages(direction),
        (_, Some(Pane::Stream(_) | Pane::Tickets) | None) => Step::Lines(direction),
    };
    match kind {
        MouseEventKind::ScrollDown => step(screen, ui, pane.unwrap_or(Pane::Card), wheel(1)),
        MouseEventKind::ScrollUp => step(screen, ui, pane.unwrap_or(Pane::Card), wheel(-1)),
        MouseEventKind::Down(MouseButton::Left) => {
            if let Some(tab) = header::tab_at(ui, screen, at) {
                screen.switch_to(tab);
            }
            screen.focus = pane.unwrap_or(screen.focus);
        }
        _ => {}
    }
}
