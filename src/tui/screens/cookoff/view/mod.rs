//! Draws a cookoff. One file a pane.

mod alert;
pub mod card;
mod decisions;
mod gauges;
pub mod header;
pub mod layout;
pub mod spec;
mod streams;
mod tickets;

use ratatui::Frame;

use super::state::{CookoffScreen, Pane, Tab};
use crate::tui::ui::Ui;
use layout::Layout;

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame) {
    let layout = Layout::of(ui, screen);
    alert::draw(ui, screen, frame);
    if !layout.gauges.is_empty() {
        gauges::draw(ui, screen, frame, layout.gauges);
    }
    for (pane, area) in layout.panes.iter().filter(|(_, area)| !area.is_empty()) {
        match pane {
            Pane::Card => card::draw(ui, screen, frame, *area),
            Pane::Stream(seat) => streams::draw(ui, screen, *seat, frame, *area),
            Pane::Tickets => tickets::preview(ui, screen, frame, *area),
        }
    }
    match screen.tab {
        Tab::Cookoff => {}
        Tab::Decisions => decisions::draw(ui, screen, frame, layout.main),
        Tab::Tickets => tickets::draw(ui, screen, frame, layout.main),
        Tab::Spec => {
            let name = screen.snapshot.cookoff.grilled_path.to_string_lossy();
            spec::pane(ui, screen, layout.main).draw(&name, frame);
        }
    }
}
