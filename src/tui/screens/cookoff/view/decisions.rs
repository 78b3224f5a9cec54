//! Every decision on one list, to browse and reopen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, look, plain, prose, span, wrap};

/// From this width on a row has the tag and stakes in words.
const WORDY: usize = 96;

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    let (theme, decisions, (width, height)) =
        (ui.theme(), &screen.assessment.decisions, draw::inside(area));
    let cursor = decisions
        .iter()
        .position(|decision| Some(decision.id) == screen.card().map(|card| card.id));
    let entry = |index: usize| {
        let decision = &decisions[index];
        let (symbol, style) = look(decision.tag, theme);
        let mut row = vec![span(format!("{symbol} {:<5}", decision.id.to_string()), style.bold())];
        if width >= WORDY {
            row.push(span(format!("{:<18} ", decision.tag), style));
        }
        row.push(span(format!("{:<8}", decision.question.stakes.name()), theme.muted));
        let indent = plain(" ".repeat(row.iter().map(Span::width).sum()));
        let mut rows = wrap(row, prose(&decision.question.text, Style::new(), theme), width);
        if let Some(answer) = &decision.settled {
            let words = prose(&answer.decision, theme.muted, theme);
            rows.extend(wrap(vec![indent, span("→ ", theme.muted)], words, width));
        }
        if Some(index) == cursor {
            rows = rows.into_iter().map(|row| draw::selected(row, width, theme)).collect();
        }
        rows
    };
    let (mut rows, is_whole) = draw::window(decisions.len(), cursor.unwrap_or(0), height, entry);
    rows.extend(
        decisions.is_empty().then(|| span("No question has been raised.", theme.muted).into()),
    );
    let tally = format!("  {} in all, {} open", decisions.len(), screen.assessment.open().len());
    let title = vec![span("Decisions", Style::new().bold()), span(tally, theme.muted)];
    draw::pane(frame, draw::frame(title, true, area, theme), rows, area);
    if !is_whole {
        draw::scrollbar(frame, area, cursor.unwrap_or(0), decisions.len(), theme);
    }
}
