//! The card: one decision, with all that is needed to settle it cold.

mod built;
mod options;
mod settled;
mod words;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::tickets;
use crate::cookoff::Stakes;
use crate::cookoff::rules::{Decision, Tag};
use crate::sys::text::count;
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane, Tab};
use crate::tui::theme::Theme;
use crate::tui::ui::{Purpose, Ui};
use crate::tui::widgets::draw::{self, Row, Spans, label, look, plain, span};
use words::{Quotes, card_groups, no_card};

const MOST_DOTS: usize = 24;
const INPUT_ROWS: u16 = 3;

/// The height that the card wants, with its frame, if it may have `most`.
pub fn height(ui: &Ui, screen: &CookoffScreen, width: u16, most: u16) -> u16 {
    let area = Rect::new(0, 0, width, most);
    let rows = u16::try_from(rows(ui, screen, area).len()).unwrap_or(most);
    rows.saturating_add(2 + input_height(ui)).min(most)
}

pub fn hidden_rows(ui: &Ui, screen: &CookoffScreen, area: Rect) -> usize {
    rows(ui, screen, area).len().saturating_sub(room_for_rows(ui, area))
}

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    if screen.is_reviewing() && ui.input().is_none() {
        return settled::draw(ui, screen, frame, area);
    }
    let theme = ui.theme();
    let is_focused = screen.focus == Pane::Card && screen.tab == Tab::Cookoff;
    let (all, room_for_rows) = (rows(ui, screen, area), room_for_rows(ui, area));
    let hidden = all.len().saturating_sub(room_for_rows);
    let scroll = screen.card_scroll.min(hidden);
    let block = match shown(ui, screen) {
        Some(card) => {
            let (place, title) = (label(place(screen, card, theme), area), title(card, theme));
            let note = if scroll < hidden {
                span(format!("{} more: ctrl-d", count(hidden - scroll, "row")), theme.warn)
            } else {
                span(tickets::touched_by(screen, card), theme.muted)
            };
            let title_area =
                Rect { width: area.width.saturating_sub(place.width() as u16), ..area };
            draw::frame(title, is_focused, title_area, theme)
                .title(place.right_aligned())
                .title_bottom(label(progress(screen, theme), area))
                .title_bottom(label(vec![note], area).right_aligned())
        }
        None => draw::frame(vec![span("Cards", Style::new().bold())], is_focused, area, theme)
            .title_bottom(label(progress(screen, theme), area)),
    };
    let inner = block.inner(area);
    let visible: Vec<_> = all.into_iter().skip(scroll).take(room_for_rows).collect();
    let used = visible.len() as u16;
    draw::pane(frame, block, visible, area);
    if hidden > 0 {
        draw::scrollbar(frame, area, scroll, hidden + 1, theme);
    }

    if let Some((purpose @ (Purpose::Answer(_) | Purpose::AskBack(_)), text_box)) = ui.input() {
        let words =
            if matches!(purpose, Purpose::Answer(_)) { "Your answer " } else { "Ask both agents " };
        let rule = "─".repeat(usize::from(inner.width).saturating_sub(words.len()));
        let below = Rect { y: inner.y + used, height: inner.height.saturating_sub(used), ..inner };
        frame.render_widget(
            Line::from(vec![span(words, theme.accent.bold()), span(rule, theme.border)]),
            below,
        );
        frame.render_widget(
            text_box,
            Rect { y: below.y + 1, height: below.height.saturating_sub(1), ..below }
                .intersection(inner),
        );
    }
}

/// While the Chef types, the card stays the one that the words are for.
fn shown<'a>(ui: &Ui, screen: &'a CookoffScreen) -> Option<&'a Decision> {
    match ui.input() {
        Some((Purpose::Answer(id) | Purpose::AskBack(id), _)) => screen.decision(id),
        _ => screen.card(),
    }
}

fn input_height(ui: &Ui) -> u16 {
    if matches!(ui.input(), Some((Purpose::Answer(_) | Purpose::AskBack(_), _))) {
        INPUT_ROWS
    } else {
        0
    }
}

fn room_for_rows(ui: &Ui, area: Rect) -> usize {
    draw::inside(area).1.saturating_sub(input_height(ui).into())
}

fn title(card: &Decision, theme: &Theme) -> Spans {
    let (symbol, style) = look(card.tag, theme);
    let stakes = card.question.stakes;
    vec![
        span(format!("{symbol} {}", card.tag), style.bold()),
        span(if card.tag == Tag::NeedsMax { " (you)" } else { "" }, style),
        span(" · ", theme.muted),
        span(
            format!("{} stakes", stakes.name()),
            if stakes == Stakes::High { Style::new().bold() } else { theme.muted },
        ),
        span(format!(" · {}", card.question.kind.name()), theme.muted),
        span(
            card.only.map(|seat| format!(" · raised by {}", seat.name())).unwrap_or_default(),
            theme.muted,
        ),
    ]
}

fn place(screen: &CookoffScreen, card: &Decision, theme: &Theme) -> Spans {
    let queue = screen.queue();
    let among = queue
        .iter()
        .position(|id| *id == card.id)
        .map(|index| format!(" · {} of {}", index + 1, queue.len()));
    vec![
        span(card.id.to_string(), Style::new().bold()),
        span(among.unwrap_or_default(), theme.muted),
    ]
}

/// A dot for each card that the Chef has settled, and a ring for each one left.
fn progress(screen: &CookoffScreen, theme: &Theme) -> Spans {
    let settled = screen
        .assessment
        .decisions
        .iter()
        .filter(|decision| decision.is_closed() && decision.ruling.is_some())
        .count();
    let queue = screen.queue();
    if settled + queue.len() > MOST_DOTS {
        return vec![span(format!("{settled} settled, {} open", queue.len()), theme.muted)];
    }
    let open = queue.iter().map(|id| {
        if Some(*id) == screen.selected {
            span("◉", Style::new().bold())
        } else {
            span("○", theme.muted)
        }
    });
    let dots = std::iter::repeat_n(span("●", theme.accent), settled).chain(open);
    let mut spans: Spans = dots.flat_map(|dot| [plain(" "), dot]).skip(1).collect();
    // A card that arrives never displaces the one in view, so it has to be pointed out.
    let is_graver = |other: &&Decision| {
        screen
            .card()
            .is_some_and(|card| card.is_open() && other.question.stakes > card.question.stakes)
    };
    if let graver @ 1.. = screen
        .assessment
        .open()
        .iter()
        .filter(is_graver)
        .filter(|other| !screen.deferred.contains(&other.id))
        .count()
    {
        spans.push(span(format!("  {graver} with higher stakes: press g"), theme.warn));
    }
    spans
}

/// Airy where there is room, and tight where there is not. If it still does not fit, the options
/// come first and the quotes are a scroll away: nothing is cut.
fn rows(ui: &Ui, screen: &CookoffScreen, area: Rect) -> Vec<Row> {
    let (width, height) = (draw::inside(area).0, room_for_rows(ui, area));
    let laid_out = |quotes| {
        let mut groups = match shown(ui, screen) {
            Some(card) => card_groups(ui, screen, card, width, quotes),
            None => no_card(ui, screen, width),
        };
        groups.retain(|group| !group.is_empty());
        groups
    };
    let groups = laid_out(Quotes::InPlace);
    let fitting = [groups.join(&Line::default()), groups.concat()]
        .into_iter()
        .find(|rows| rows.len() <= height);
    fitting.unwrap_or_else(|| laid_out(Quotes::Last).concat())
}
