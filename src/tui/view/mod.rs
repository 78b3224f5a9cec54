//! Draws the state. One file a pane; none of them changes anything.

mod bars;
mod card;
mod decisions;
mod draw;
mod gauges;
mod layout;
mod line;
mod overlays;
mod start;
mod streams;
mod text;
mod tickets;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::{Paragraph, Wrap};

pub use bars::tab_at;
pub use card::hidden_card_rows;
pub use layout::Layout;
pub use overlays::hidden_help_rows;
pub use text::scrolled;

use super::room::{Pane, Room, Tab};
use super::state::State;
use crate::sys::text::printable;

const SMALLEST: (u16, u16) = (40, 10);

pub fn fits(area: Rect) -> bool {
    area.width >= SMALLEST.0 && area.height >= SMALLEST.1
}

/// No key may settle a card that cannot be seen.
pub fn shows_card(state: &State) -> bool {
    // The footer asks for each of its keys, so the usual case does without a layout.
    let has_focus = state
        .room
        .as_ref()
        .is_some_and(|room| (room.tab, room.focus) == (Tab::Cookoff, Pane::Card));
    fits(state.area) && (has_focus || !Layout::of(state).area_of(Pane::Card).is_empty())
}

pub fn view(state: &State, frame: &mut Frame) {
    let area = frame.area();
    frame.buffer_mut().set_style(area, state.theme().base);
    if !fits(area) {
        let notice = format!("jeff needs {}×{} or more. q quits.", SMALLEST.0, SMALLEST.1);
        return frame.render_widget(Paragraph::new(notice).wrap(Wrap { trim: true }), area);
    }

    let layout = Layout::within(state, area);
    bars::header(state, frame, layout.header);
    match (&state.room, &state.start) {
        _ if state.line.is_shown => line::draw(state, frame, layout.body),
        (Some(room), _) => room_view(state, room, &layout, frame),
        (None, Some(start)) => start::draw(state, start, frame, layout.body),
        (None, None) => {}
    }
    overlays::draw(state, frame, layout.body);
    bars::footer(state, frame, layout.footer);

    // The last line of defence: whatever a pane let through, the terminal gets no control code.
    for cell in frame
        .buffer_mut()
        .content
        .iter_mut()
        .filter(|cell| cell.symbol().len() > 1 || cell.symbol() < " ")
    {
        if let std::borrow::Cow::Owned(clean) = printable(cell.symbol()) {
            cell.set_symbol(if clean.is_empty() { " " } else { &clean });
        }
    }
}

fn room_view(state: &State, room: &Room, layout: &Layout, frame: &mut Frame) {
    let shown = |area: &Rect| !area.is_empty();
    if shown(&layout.alert) {
        overlays::alert(state, room, frame, layout.alert);
    }
    if shown(&layout.gauges) {
        gauges::draw(state, room, frame, layout.gauges);
    }
    for (pane, area) in layout.panes.iter().filter(|(_, area)| shown(area)) {
        match pane {
            Pane::Card => card::draw(state, room, frame, *area),
            Pane::Stream(seat) => streams::draw(state, room, *seat, frame, *area),
            Pane::Tickets => tickets::preview(state, room, frame, *area),
        }
    }
    match room.tab {
        Tab::Cookoff => {}
        Tab::Decisions => decisions::draw(state, room, frame, layout.main),
        Tab::Tickets => tickets::draw(state, room, frame, layout.main),
        Tab::Spec => text::spec(state, room, frame, layout.main),
    }
}
