//! Five gauges, and their mean against its gate.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::cookoff::Dimension;
use crate::cookoff::rules::rubric::{Gauge, Grade};
use crate::tui::screens::cookoff::state::CookoffScreen;
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, Spans, label, plain, span, spread};

pub const HEIGHT: u16 = 10;
const NAME_CELLS: usize = 13;

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    let (theme, report) = (ui.theme(), &screen.assessment.report);
    if area.height < HEIGHT {
        return frame.render_widget(strip(screen, area.width.into(), theme), area);
    }
    let width = draw::inside(area).0;
    let cells = width.saturating_sub(NAME_CELLS + 7);
    let row = |name: &str, name_style, value: f64, (symbol, style)| -> Row {
        let mut row = vec![span(format!("{name:NAME_CELLS$}"), name_style)];
        row.extend(bar(value, cells, style, theme));
        row.extend([span(format!(" {value:.2} "), name_style), span(symbol, style)]);
        row.into()
    };
    let each = |(dimension, gauge): (Dimension, &Gauge)| {
        row(dimension.name(), Style::new(), gauge.value, look(screen, gauge.grade(), theme))
    };
    let mut rows: Vec<_> = report.gauges.iter().map(each).collect();
    let grade = verdict(screen);
    let gate = NAME_CELLS
        + ((report.threshold * cells as f64).round() as usize).clamp(1, cells.max(1))
        - 1;
    let note = format!("ready at {:.2}", report.threshold);
    let marker = if gate + note.len() + 2 <= width {
        format!("{:gate$}▲ {note}", "")
    } else {
        format!("{note:>0$} ▲", gate - 1)
    };
    rows.extend([
        Line::default(),
        row("Aggregate", Style::new().bold(), report.aggregate, look(screen, grade, theme)),
        span(marker, theme.muted).into(),
    ]);

    let source = match screen.is_scored() && !screen.assessment.offline {
        true => format!("{:.2} before decisions", report.start),
        false => "by built-in checks".to_owned(),
    };
    let block = draw::frame(vec![span("Ambiguity", Style::new().bold())], false, area, theme);
    draw::pane(
        frame,
        block.title_bottom(label(vec![span(source, theme.muted)], area).right_aligned()),
        rows,
        area,
    );
}

fn verdict(screen: &CookoffScreen) -> Grade {
    if screen.assessment.report.passes() { Grade::Clear } else { Grade::Failing }
}

/// The same on one row.
fn strip(screen: &CookoffScreen, width: usize, theme: &Theme) -> Row {
    let report = &screen.assessment.report;
    let gauge = |(dimension, gauge): (Dimension, &Gauge)| {
        let name = if width >= 104 {
            dimension.name()
        } else {
            match dimension {
                Dimension::Goals => "Goals",
                Dimension::Acceptance => "Accept",
                Dimension::Boundaries => "Bounds",
                Dimension::Alternatives => "Altern",
                Dimension::Assumptions => "Assume",
            }
        };
        let value = format!("{:.2}", gauge.value);
        let value = if width >= 78 { value.trim_start_matches('0') } else { "" };
        let name = if width >= 64 { name } else { &name[..2] };
        let (symbol, style) = look(screen, gauge.grade(), theme);
        [span(format!(" {name} "), theme.muted), span(format!("{value}{symbol}"), style)]
    };
    let (sign, style) = if report.passes() { ("≤", theme.good) } else { (">", theme.bad) };
    let mean = vec![
        span(format!("{:.2}", report.aggregate), style.bold()),
        span(format!(" {sign} limit {}", report.threshold), theme.muted),
        plain(" "),
    ];
    let mean = if screen.is_scored() { mean } else { vec![span("not scored yet ", theme.muted)] };
    spread(report.gauges.iter().flat_map(gauge).collect(), mean, width)
}

fn bar(value: f64, cells: usize, style: Style, theme: &Theme) -> Spans {
    let filled = ((value * cells as f64).round() as usize).max(usize::from(value > 0.0)).min(cells);
    vec![span("━".repeat(filled), style), span("─".repeat(cells - filled), theme.border)]
}

/// Nothing looks clear before an agent has said so.
fn look(screen: &CookoffScreen, grade: Grade, theme: &Theme) -> (&'static str, Style) {
    match grade {
        Grade::Clear if !screen.is_scored() => ("·", theme.muted),
        Grade::Clear => (grade.symbol(), theme.good),
        Grade::Weak => (grade.symbol(), theme.warn),
        Grade::Failing => (grade.symbol(), theme.bad),
    }
}
