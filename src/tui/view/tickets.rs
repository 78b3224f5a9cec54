//! The ticket preview.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::draw::{self, span, wrap};
use crate::cookoff::rules::Decision;
use crate::tui::room::{Pane, Room};
use crate::tui::state::State;

pub fn ticket_count(_: &Room) -> usize {
    0
}

pub fn touched_by(_: &Room, _: &Decision) -> String {
    String::new()
}

pub fn preview(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    let theme = state.theme();
    let block = draw::frame(
        vec![span("Tickets", Style::new().bold())],
        room.focus == Pane::Tickets,
        area,
        theme,
    );
    draw::pane(
        frame,
        block,
        wrap(vec![], vec![span("No tickets.", theme.muted)], draw::inside(area).0),
        area,
    );
}
