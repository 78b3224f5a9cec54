//! Draws the state, and changes nothing.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Paragraph, Wrap};

use super::screens::cookoff::view::header;
use super::screens::{cookoff, start, tasks};
use super::state::{Screen, State};
use super::ui::SMALLEST;
use super::widgets::draw::{self, Spans, keycap, plain, span, spread};
use super::widgets::footer::{self, Footer};
use super::widgets::overlays;
use crate::sys::text::printable;

pub fn view(state: &State, frame: &mut Frame) {
    let (ui, area) = (&state.ui, frame.area());
    frame.buffer_mut().set_style(area, ui.theme().base);
    if !ui.fits() {
        let notice = format!("jeff needs {}×{} or more. q quits.", SMALLEST.0, SMALLEST.1);
        return frame.render_widget(Paragraph::new(notice).wrap(Wrap { trim: true }), area);
    }

    let body = draw::body(ui);
    let mut footer = Footer {
        scopes: state.scopes(),
        allows: &|action| state.allows(action),
        status: None,
        is_time_to_export: false,
    };
    match &state.screen {
        Screen::Start(screen) => start::view::draw(ui, screen, frame, body),
        Screen::Cookoff(screen) => {
            footer.status = Some(header::phrase(screen));
            footer.is_time_to_export = screen.is_time_to_export();
            cookoff::view::draw(ui, screen, frame);
        }
        Screen::Tasks(screen) => tasks::view::draw(ui, screen, frame, body),
    }
    let (name, tabs) = match state.cookoff() {
        Some(screen) => header::spans(ui, screen, matches!(state.screen, Screen::Tasks(_))),
        None => (vec![span(ui.project.clone(), Style::new().bold())], Spans::new()),
    };
    let left = [vec![keycap("jeff", ui.theme().accent), plain(" ")], name].concat();
    frame.render_widget(spread(left, tabs, area.width.into()), Rect { height: 1, ..area });
    overlays::draw(ui, state.scopes_under_help(), frame);
    footer::draw(ui, &footer, frame, Rect { y: body.bottom(), height: 1, ..area });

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
