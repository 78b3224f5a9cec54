//! Draws the start screen.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::state::StartScreen;
use crate::app::discover::{Listing, Standing};
use crate::app::doctor::Check;
use crate::sys::text::count;
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, keycap, plain, prose, span, spread, wrap};
use crate::tui::widgets::errors::{self, Alert};

const SIDE_BY_SIDE: u16 = 110;
const SIDE: u16 = 50;

pub fn draw(ui: &Ui, start: &StartScreen, frame: &mut Frame, mut area: Rect) {
    let theme = ui.theme();
    if let Some(error) = &start.failure {
        area = Alert { error, retry: "enter" }.draw("", frame, area, theme);
    }
    let is_wide = area.width >= SIDE_BY_SIDE;
    let setup =
        setup(start, usize::from(if is_wide { SIDE } else { area.width }) - 4, is_wide, theme);
    let [list, side] = match is_wide {
        true => Layout::horizontal([Fill(1), Length(SIDE)]).areas(area),
        false => Layout::vertical([
            Fill(1),
            Length((setup.len() as u16 + 2).min(area.height.saturating_sub(5))),
        ])
        .areas(area),
    };
    draw::pane(
        frame,
        draw::frame(vec![span("Getting started", Style::new().bold())], false, side, theme),
        setup,
        side,
    );

    let (entries, (width, height)) = (start.specs(), draw::inside(list));
    let entry = |index: usize| {
        let row = entry_row(&entries[index], width, theme);
        vec![if index == start.cursor { draw::selected(row, width, theme) } else { row }]
    };
    let (mut rows, is_whole) = draw::window(entries.len(), start.cursor, height, entry);
    if start.specs.as_ref().is_some_and(Vec::is_empty) {
        rows = wrap(
            vec![],
            vec![span("There is no spec in this project yet. Press p to paste one.", theme.muted)],
            width,
        );
    }
    let how = if start.offline { "  new ones are examined offline" } else { "" };
    let title = vec![span("Cookoffs and specs", Style::new().bold()), span(how, theme.warn)];
    draw::pane(frame, draw::frame(title, true, list, theme), rows, list);
    if !is_whole {
        draw::scrollbar(frame, list, start.cursor, entries.len(), theme);
    }
}

fn entry_row(Listing { name, standing, .. }: &Listing, width: usize, theme: &Theme) -> Row {
    let cards = |open| count(open, "open card");
    let (symbol, words, style) = match *standing {
        Standing::Running { open } => ("▶", format!("running, {}", cards(open)), theme.accent),
        Standing::Stopped { open } => ("■", format!("stopped, {}", cards(open)), theme.warn),
        Standing::Edited => ("✎", "edited since".into(), theme.warn),
        Standing::Finished { open: 0, ready: true, offline } => {
            ("✓", if offline { "ready, offline" } else { "ready" }.into(), theme.good)
        }
        Standing::Finished { open, ready: true, .. } => {
            ("✓", format!("ready, {}", cards(open)), theme.good)
        }
        Standing::Finished { open, .. } => ("?", cards(open), theme.warn),
        Standing::NotExamined => (" ", "not examined".into(), theme.muted),
    };
    spread(
        vec![span(format!("{symbol} "), style.bold()), plain(name.clone())],
        vec![span(words, style)],
        width,
    )
}

fn setup(start: &StartScreen, width: usize, is_airy: bool, theme: &Theme) -> Vec<Row> {
    let say = |text: &str, style| wrap(vec![], prose(text, style, theme), width);
    let offer = |key, words: &str| {
        wrap(vec![keycap(key, theme.accent), plain(" ")], vec![plain(words)], width)
    };
    let check = |Check { subject, ok, detail, fix, .. }: &Check| match ok {
        true => wrap(
            vec![span("✓ ", theme.good)],
            vec![plain(format!("{subject}  ")), span(detail.clone(), theme.muted)],
            width,
        ),
        false => {
            let mut words = prose(&format!("{detail}. "), Style::new(), theme);
            words.extend(prose(
                &fix.as_ref().map(|fix| errors::next_step(fix, "enter")).unwrap_or_default(),
                theme.muted,
                theme,
            ));
            wrap(vec![span("✗ ", theme.bad)], words, width)
        }
    };
    let checks = match &start.checks {
        Some(checks) => checks.iter().filter(|check| check.required).flat_map(check).collect(),
        None => say("Checking the agents…", theme.muted),
    };
    let offline = match (start.offline, start.lacks_agents()) {
        (true, true) => "Offline mode is on: built-in checks, no model",
        (true, false) => "Offline mode is on: switch back to the agents",
        (false, _) => "Work offline, with built-in checks and no model",
    };
    let offers = [
        offer("d", "Play the demo; it needs nothing installed"),
        offer("o", offline),
        offer("p", "Paste a spec"),
    ];
    let intro = say(
        "Pick a spec. Two agents examine it independently, and you settle only what they cannot, one key each.",
        Style::new(),
    );
    match is_airy {
        true => {
            [intro, checks].into_iter().chain(offers).collect::<Vec<_>>().join(&Line::default())
        }
        false => [checks, offers.concat()].join(&Line::default()),
    }
}
