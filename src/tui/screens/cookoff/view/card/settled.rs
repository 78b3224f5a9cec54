//! After the last card: what the agents settled, each with its alternatives one key away.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::{built, options};
use crate::cookoff::rules::Decision;
use crate::sys::text::count;
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::screens::cookoff::view::header::phrase;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, label, look, prose, span, wrap};

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    let (theme, (width, height)) = (ui.theme(), draw::inside(area));
    let settled = screen.to_review();
    let cursor =
        settled.iter().position(|decision| Some(decision.id) == screen.selected).unwrap_or(0);

    let mut rows = verdict(ui, screen, width);
    let entry = |index: usize| match index == cursor {
        true => expanded(ui, screen, settled[index], width),
        false => brief(ui, settled[index], width),
    };
    let (list, is_whole) =
        draw::window(settled.len(), cursor, height.saturating_sub(rows.len()), entry);
    rows.extend(list);

    let title = vec![span("What the agents settled", Style::new().bold())];
    let place = vec![span(format!("{} of {}", cursor + 1, settled.len()), theme.muted)];
    let hint = vec![span("j and k move; an option's key changes the answer", theme.muted)];
    let block = draw::frame(title, true, area, theme)
        .title(label(place, area).right_aligned())
        .title_bottom(label(hint, area));
    draw::pane(frame, block, rows, area);
    if !is_whole {
        draw::scrollbar(frame, area, cursor, settled.len(), theme);
    }
}

fn verdict(ui: &Ui, screen: &CookoffScreen, width: usize) -> Vec<Row> {
    let (theme, assessment) = (ui.theme(), &screen.assessment);
    let (mark, style) = if screen.is_ready() { ("✓", theme.good) } else { ("✗", theme.bad) };
    let mut words = format!(" No card is open, and the spec {}.", screen.at_the_gate());
    if !assessment.errata.is_empty() {
        words += &format!(
            " Press 3 to see {} in the spec.",
            count(assessment.errata.len(), "plain mistake")
        );
    }
    let headline = span(format!("{mark} {}", ui.voice.say(phrase(screen))), style.bold());
    let mut rows = wrap(vec![], vec![headline, span(words, Style::new())], width);
    rows.push(Line::default());
    rows
}

/// Its answer, which is a sentence that stands by itself.
fn brief(ui: &Ui, decision: &Decision, width: usize) -> Vec<Row> {
    let theme = ui.theme();
    let (symbol, style) = look(decision.tag, theme);
    let words = decision
        .settled
        .as_ref()
        .map_or_else(|| decision.reason.to_string(), |answer| answer.decision.clone());
    let lead = span(format!("{symbol} {:<4}", decision.id.to_string()), style);
    wrap(vec![lead], prose(&words, Style::new(), theme), width)
}

fn expanded(ui: &Ui, screen: &CookoffScreen, decision: &Decision, width: usize) -> Vec<Row> {
    let theme = ui.theme();
    let lead = span(format!("▶ {:<4}", decision.id.to_string()), Style::new().bold());
    let question =
        wrap(vec![lead], prose(&decision.question.text, Style::new().bold(), theme), width);
    let mut rows: Vec<_> =
        question.into_iter().map(|row| draw::selected(row, width, theme)).collect();
    rows.extend(options::own_answer(decision, width, theme));
    for choice in &decision.choices {
        rows.extend(options::option(screen, decision, choice, width, theme));
        rows.extend(options::quotes(&screen.spec.text, choice, "", width, theme));
    }
    rows.extend(built::rows(screen, decision, width, theme));
    rows.push(Line::default());
    rows
}
