//! The spec, with its errata and decisions between the lines.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::cookoff::rules::{Decision, Overruled};
use crate::spec::{Line, Spec};
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, Spans, look, prose, span, wrap_behind};
use crate::tui::widgets::text::TextPane;

pub fn pane<'a>(ui: &'a Ui, screen: &'a CookoffScreen, area: Rect) -> TextPane<'a> {
    let decisions = screen.assessment.decisions.iter();
    let settled = decisions.filter_map(|decision| Some((decision.id, decision.settled.as_ref()?)));
    TextPane {
        ui,
        reader: &screen.spec,
        overruled: Overruled::of(&screen.spec.text, settled),
        notes: Box::new(|line, margin, width| notes(screen, line, margin, width, ui.theme())),
        area,
    }
}

fn notes(
    screen: &CookoffScreen,
    line: Line,
    margin: &Span<'static>,
    width: usize,
    theme: &Theme,
) -> Vec<Row> {
    let mut rows = Vec::new();
    for erratum in screen.assessment.errata.iter().filter(|erratum| erratum.line == line) {
        let bar = [margin.clone(), span("▎ ", theme.muted)];
        let words = prose(&format!("Erratum: {erratum}"), theme.muted, theme);
        rows.extend(wrap_behind(bar.to_vec(), &bar, words, width));
    }
    for decision in
        screen.notes.get(&line).into_iter().flatten().filter_map(|id| screen.decision(*id))
    {
        let is_selected = screen.card().is_some_and(|card| card.id == decision.id);
        let bar = [
            margin.clone(),
            span(if is_selected { "█ " } else { "▎ " }, look(decision.tag, theme).1),
        ];
        rows.extend(
            note(decision, &screen.spec.text, theme)
                .into_iter()
                .flat_map(|part| wrap_behind(bar.to_vec(), &bar, part, width)),
        );
    }
    rows
}

fn note(decision: &Decision, spec: &Spec, theme: &Theme) -> Vec<Spans> {
    let (symbol, style) = look(decision.tag, theme);
    let mut head = vec![span(format!("{symbol} {} {}  ", decision.id, decision.tag), style.bold())];
    head.extend(prose(&decision.question.text, theme.muted, theme));
    let mut parts = vec![head];
    if let Some(answer) = &decision.settled {
        let mut words = prose(&answer.decision, Style::new().bold(), theme);
        words.extend(
            decision.grounds(spec).map(|grounds| span(format!("  {grounds}"), theme.muted)),
        );
        parts.push(words);
    } else if decision.is_closed() || decision.choices.is_empty() {
        parts.push(prose(&decision.reason.to_string(), Style::new().italic(), theme));
    } else {
        parts.extend(decision.choices.iter().map(|choice| {
            let key = span(format!("{:<5}", choice.keys()), draw::key_style(choice, theme).bold());
            [key].into_iter().chain(prose(&choice.answer.decision, Style::new(), theme)).collect()
        }));
    }
    parts
}
