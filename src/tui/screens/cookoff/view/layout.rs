//! Where each pane goes. The card gets the room that it needs first.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout as Split, Position, Rect};

use super::{alert, card, gauges};
use crate::cookoff::{Mode, Seat};
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane, Tab};
use crate::tui::ui::Ui;
use crate::tui::widgets::draw;

/// From this size on, gauges and tickets have a column of their own.
const WIDE: (u16, u16) = (110, 22);
const SHORTEST_STREAMS: u16 = 4;
/// Narrower than this, the two streams are stacked.
const SIDE_BY_SIDE: u16 = 70;

#[derive(Debug, Default)]
pub struct Layout {
    pub gauges: Rect,
    /// The list or the text of a view that has one.
    pub main: Rect,
    pub panes: Vec<(Pane, Rect)>,
}

impl Layout {
    pub fn of(ui: &Ui, screen: &CookoffScreen) -> Self {
        let [_, main] =
            Split::vertical([Length(alert::height(ui, screen)), Fill(1)]).areas(draw::body(ui));
        let mut layout = Self { main, ..Self::default() };
        match screen.tab {
            Tab::Cookoff if screen.zoomed && ui.input().is_none() => {
                layout.panes.push((screen.focus, layout.main))
            }
            Tab::Cookoff => layout.cookoff(ui, screen),
            Tab::Decisions => {
                let card = card::height(
                    ui,
                    screen,
                    layout.main.width,
                    layout.main.height.saturating_sub(5),
                )
                .max(layout.main.height / 3);
                let [list, card] = Split::vertical([Fill(1), Length(card)]).areas(layout.main);
                layout.main = list;
                layout.panes.push((Pane::Card, card));
            }
            Tab::Spec | Tab::Tickets => {}
        }
        layout
    }

    pub fn pane_at(&self, position: Position) -> Option<Pane> {
        self.panes.iter().find(|(_, area)| area.contains(position)).map(|(pane, _)| *pane)
    }

    pub fn area_of(&self, wanted: Pane) -> Rect {
        self.panes
            .iter()
            .find(|(pane, _)| *pane == wanted)
            .map(|(_, area)| *area)
            .unwrap_or_default()
    }

    fn cookoff(&mut self, ui: &Ui, screen: &CookoffScreen) {
        let is_wide = self.main.width >= WIDE.0 && self.main.height >= WIDE.1;
        let left;
        if is_wide {
            let (side, tickets);
            [left, side] =
                Split::horizontal([Fill(1), Length((self.main.width / 4).clamp(32, 44))])
                    .areas(self.main);
            [self.gauges, tickets] = Split::vertical([Length(gauges::HEIGHT), Fill(1)]).areas(side);
            self.panes.push((Pane::Tickets, tickets));
        } else {
            [self.gauges, left] = Split::vertical([Length(1), Fill(1)]).areas(self.main);
        }

        if screen.is_reviewing() && ui.input().is_none() {
            return self.panes.push((Pane::Card, left));
        }
        // A card of the usual size leaves the streams where they are, whichever card it is.
        let steady =
            if is_wide { (left.height / 2).min(22) } else { (left.height * 2 / 3).min(16) };
        let most = if left.height >= 18 { left.height - SHORTEST_STREAMS } else { left.height };
        let steady = if screen.card().is_some() || is_wide { steady } else { 0 };
        let mut card = card::height(ui, screen, left.width, most).max(steady);
        let is_cut = card::hidden_rows(ui, screen, Rect { height: card, ..left }) > 0;
        if is_cut || left.height - card < SHORTEST_STREAMS {
            card = left.height;
        }
        let [top, card] = Split::vertical([Fill(1), Length(card)]).areas(left);
        let has_no_place = (top.is_empty() && screen.focus != Pane::Card)
            || (!is_wide && screen.focus == Pane::Tickets);
        if has_no_place && ui.input().is_none() {
            return self.panes.push((screen.focus, left));
        }
        self.panes.push((Pane::Card, card));

        let halves = [Fill(1), Fill(1)];
        let areas: [Rect; 2] = match top {
            _ if screen.mode() == Mode::Offline => [top, Rect::default()],
            Rect { width: SIDE_BY_SIDE.., .. } => Split::horizontal(halves).areas(top),
            Rect { height: 8.., .. } => Split::vertical(halves).areas(top),
            _ if screen.focus == Pane::Stream(Seat::B) => [Rect::default(), top],
            _ => [top, Rect::default()],
        };
        self.panes.extend(Seat::BOTH.map(|seat| (Pane::Stream(seat), areas[seat])));
    }
}
