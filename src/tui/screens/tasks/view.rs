//! Draws the tasks.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;

use super::state::{Page, TasksScreen};
use crate::app::tasks::overview::{self, Details};
use crate::build::BuildStatus;
use crate::sys::text::compact;
use crate::tasks::{Class, Status};
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, fit, label, plain, span, spread, wrap};
use crate::tui::widgets::errors::Alert;
use crate::tui::widgets::markdown;
use crate::workspace::voice::Phrase;

const SIDE_BY_SIDE: u16 = 100;

pub fn draw(ui: &Ui, screen: &TasksScreen, frame: &mut Frame, mut area: Rect) {
    let theme = ui.theme();
    if let Some(error) = &screen.failure {
        area = Alert { error, retry: "B" }.draw("", frame, area, theme);
    }
    if let Some(pause) = &screen.overview.status.pause {
        area = draw_pause(pause, frame, area, theme);
    }
    let count = screen.overview.rows.len();
    let [side, page] = match area.width {
        _ if count == 0 => [area, Rect::ZERO],
        SIDE_BY_SIDE.. => Layout::horizontal([Length(area.width * 2 / 5), Fill(1)]).areas(area),
        _ => Layout::vertical([
            Length((area.height / 3).max(4).min(count.min(99) as u16 + 2)),
            Fill(1),
        ])
        .areas(area),
    };
    let (width, height) = draw::inside(side);
    let entry = |index: usize| {
        let row = entry(&screen.overview.rows[index], screen.overview.is_building, width, theme);
        vec![if index == screen.cursor() { draw::selected(row, width, theme) } else { row }]
    };
    let (mut rows, is_whole) = draw::window(count, screen.cursor(), height, entry);
    if count == 0 {
        rows = wrap(
            vec![],
            vec![span(
                "There is no task yet. Export a spec's tickets with X, or run `cook add TITLE`.",
                theme.muted,
            )],
            width,
        );
    }
    let status = span(build_status(&screen.overview), theme.accent);
    let block = draw::frame(vec![span("Tasks", Style::new().bold())], true, side, theme);
    draw::pane(frame, block.title_bottom(label(vec![status], side).right_aligned()), rows, side);
    if !is_whole {
        draw::scrollbar(frame, side, screen.cursor(), count, theme);
    }

    let Some(row) = screen.row() else { return };
    let (width, height) = draw::inside(page);
    let is_on_build = screen.page() == Page::LastBuild;
    let details = screen.details().filter(|_| !is_on_build);
    let mut rows = details.map(|details| card(ui, screen, details, width)).unwrap_or_default();
    rows.extend(body(screen, width, height.saturating_sub(rows.len()), theme));
    let pages = Page::ALL.map(|page| {
        span(
            format!(" {} ", page.name()),
            if page == screen.page() { theme.accent.bold().underlined() } else { theme.muted },
        )
    });
    let title =
        if is_on_build { "The last build".into() } else { format!("{}  {}", row.id, row.title) };
    let block = draw::frame(vec![span(title, Style::new().bold())], false, page, theme);
    draw::pane(frame, block.title_bottom(label(pages.into(), page).right_aligned()), rows, page);
}

/// Draws it at the top of `area`, and returns the rest.
fn draw_pause(pause: &str, frame: &mut Frame, area: Rect, theme: &Theme) -> Rect {
    let rows = wrap(vec![], vec![plain(pause)], draw::inside(area).0);
    let height = (rows.len() as u16 + 2).min(area.height / 2);
    let [own, rest] = Layout::vertical([Length(height), Fill(1)]).areas(area);
    let title = vec![span("The build goes on by itself", theme.warn.bold())];
    draw::pane(frame, draw::frame(title, false, own, theme).border_style(theme.warn), rows, own);
    rest
}

fn build_status(overview: &overview::Overview) -> String {
    let BuildStatus { pause, tokens, expected_tokens } = &overview.status;
    let state = if pause.is_some() { "paused" } else { "building" };
    match expected_tokens {
        _ if !overview.is_building => "no build is running".into(),
        0 => state.into(),
        _ => format!("{state}, {} of about {} tokens", compact(*tokens), compact(*expected_tokens)),
    }
}

fn entry(row: &overview::Row, is_building: bool, width: usize, theme: &Theme) -> Row {
    let (symbol, stage, style) = match row.status {
        Status::Blocked => ("?", "asks", theme.warn),
        Status::Pending => ("·", "pending", theme.muted),
        Status::InProgress if !is_building => ("■", row.stage.name(), theme.muted),
        Status::InProgress => ("▶", row.stage.name(), theme.accent),
        Status::Done => ("✓", "landed", theme.good),
        Status::Abandoned => ("✗", "abandoned", theme.muted),
    };
    let left = vec![
        span(format!("{symbol} {stage:<10}"), style),
        span(format!("{:>2} ", row.id.to_string()), theme.muted),
        plain(row.title.clone()),
    ];
    spread(left, vec![], width)
}

/// What the Chef's last move has done, the question if there is one, and the findings that stand.
fn card(ui: &Ui, screen: &TasksScreen, details: &Details, width: usize) -> Vec<Row> {
    let (theme, page, mut rows) = (ui.theme(), screen.page(), Vec::new());
    for line in screen.news.iter().flat_map(|news| news.lines()) {
        rows.extend(wrap(vec![], vec![span(line, theme.accent)], width));
    }
    if let Some(question) = &details.question {
        rows.push(span(ui.voice.say(Phrase::YourTurn), theme.warn.bold()).into());
        rows.extend(
            question.lines().take(12).flat_map(|line| wrap(vec![], vec![plain(line)], width)),
        );
    }
    for finding in details.findings.iter().filter(|_| page != Page::Text) {
        let style = if finding.class == Class::Blocking { theme.bad } else { theme.muted };
        let words = vec![
            span(format!("{}:{} ", finding.file, finding.line), theme.link),
            plain(finding.what.clone()),
        ];
        rows.extend(wrap(vec![span(format!("{} ", finding.class), style)], words, width));
    }
    rows.extend(rows.last().map(|_| span("─".repeat(width), theme.border).into()));
    rows
}

fn body(screen: &TasksScreen, width: usize, height: usize, theme: &Theme) -> Vec<Row> {
    let lines = screen.page_text().lines();
    match screen.page() {
        _ if screen.page_text().is_empty() => vec![span("Nothing yet.", theme.muted).into()],
        Page::Report | Page::Text | Page::LastBuild => {
            markdown::rows(lines.skip(screen.scroll), width, theme).take(height).collect()
        }
        Page::Diff => lines
            .skip(screen.scroll)
            .take(height)
            .map(|text| fit(vec![span(text.replace('\t', "    "), diff_style(text, theme))], width))
            .collect(),
        Page::Log => {
            let entry = |text: &str| match text.strip_prefix("  ") {
                Some(text) => wrap(vec![plain("  ")], vec![plain(text)], width),
                None => vec![span(text, theme.heading).into()],
            };
            let mut rows: Vec<_> = lines
                .rev()
                .skip(screen.scroll)
                .flat_map(|text| entry(text).into_iter().rev())
                .take(height)
                .collect();
            rows.reverse();
            rows
        }
    }
}

fn diff_style(line: &str, theme: &Theme) -> Style {
    match line.as_bytes() {
        _ if line.starts_with("diff ") => theme.heading,
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => theme.muted,
        [b'+', ..] => theme.good,
        [b'-', ..] => theme.bad,
        _ => Style::new(),
    }
}
