//! The tickets: a preview beside the card, and a view of their own.

use std::sync::LazyLock;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use regex::Regex;

use super::draw::{self, Row, Spans, label, plain, prose, span, spinner, spread, wrap};
use crate::cookoff::record::{Job, Priority};
use crate::cookoff::rules::Decision;
use crate::spec::markdown;
use crate::sys::text::{clip, list, pattern};
use crate::tickets::Ticket;
use crate::tui::room::{Pane, Room};
use crate::tui::state::State;
use crate::tui::theme::Theme;

const SIDE_BY_SIDE: u16 = 120;

static OVERRULED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:~~([^~]+)~~)? \*\*\[(overruled by Q.*?)\]\*\*"));

pub fn touched_by(room: &Room, card: &Decision) -> String {
    let ids: Vec<_> = room.plan.touched_by(card.id).map(Ticket::id).collect();
    match ids.len() {
        0 => String::new(),
        1 => format!("touches ticket {}", ids[0]),
        all if all == room.plan.kept().count() => "touches every ticket".into(),
        _ => format!("touches tickets {}", clip(&list(ids), 24)),
    }
}

pub fn preview(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    let (theme, (width, height)) = (state.theme(), draw::inside(area));
    let (mut rows, _) = listing(state, room, width, (height / 2).max(3), false);
    if let Some(ticket) = room.ticket() {
        let gist: Vec<_> = room.plan.gist(ticket).take(height.saturating_sub(rows.len())).collect();
        let lines = gist.iter().map(String::as_str);
        rows.push(span("─".repeat(width), theme.border).into());
        rows.extend(text(lines, width, theme).take(height.saturating_sub(rows.len())));
    }
    let block = draw::frame(
        vec![span("Tickets", Style::new().bold())],
        room.focus == Pane::Tickets,
        area,
        theme,
    );
    draw::pane(
        frame,
        block.title_bottom(label(status(state, room), area).right_aligned()),
        rows,
        area,
    );
}

pub fn draw(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    let (theme, count) = (state.theme(), room.plan.tickets.len());
    let [side, page] = match area.width {
        SIDE_BY_SIDE.. => Layout::horizontal([Length(area.width * 2 / 5), Fill(1)]).areas(area),
        _ => Layout::vertical([
            Length(
                (area.height * 2 / 5).min(count.saturating_add(2).try_into().unwrap_or(u16::MAX)),
            ),
            Fill(1),
        ])
        .areas(area),
    };
    let (width, height) = draw::inside(side);
    let (rows, is_whole) = listing(state, room, width, height, true);
    let title = vec![
        span("Tickets", Style::new().bold()),
        span(format!("  {}", room.plan.split.project), theme.muted),
    ];
    draw::pane(
        frame,
        draw::frame(title, true, side, theme)
            .title_bottom(label(status(state, room), side).right_aligned()),
        rows,
        side,
    );
    if !is_whole {
        draw::scrollbar(frame, side, room.ticket, count, theme);
    }

    let Some(ticket) = room.ticket() else { return };
    let (body, (width, height)) = (room.plan.body(ticket), draw::inside(page));
    let mut rows =
        if room.ticket_scroll == 0 { facts(room, ticket, width, theme) } else { Vec::new() };
    rows.extend(text(body.lines().skip(room.ticket_scroll), width, theme).take(height + 1));
    let is_whole = rows.len() <= height && room.ticket_scroll == 0;
    let block = draw::frame(
        vec![span(format!("{}  {}", ticket.id(), ticket.part.title), Style::new().bold())],
        false,
        page,
        theme,
    );
    let hint = if is_whole { "" } else { "ctrl-d and ctrl-u scroll" };
    draw::pane(
        frame,
        block.title_bottom(label(vec![span(hint, theme.muted)], page).right_aligned()),
        rows,
        page,
    );
    if !is_whole {
        draw::scrollbar(frame, page, room.ticket_scroll, body.lines().count(), theme);
    }
}

fn status(state: &State, room: &Room) -> Spans {
    let theme = state.theme();
    let exported = room.plan.kept().filter(|ticket| !ticket.exports.is_empty()).count();
    vec![match room.plan.split.drafted {
        _ if room.is_exporting => {
            span(format!("exporting: {exported} of {}", room.plan.kept().count()), theme.accent)
        }
        _ if room.snapshot.live && room.drafts.iter().any(|draft| draft.call.job == Job::Draft) => {
            span(format!("{} drafting", spinner(state)), theme.accent)
        }
        true => span("drafted by an agent", theme.muted),
        false => span("by structure", theme.muted),
    }]
}

fn listing(
    state: &State,
    room: &Room,
    width: usize,
    height: usize,
    is_full: bool,
) -> (Vec<Row>, bool) {
    let (theme, plan) = (state.theme(), &room.plan);
    let cursor = plan
        .tickets
        .iter()
        .position(|ticket| Some(ticket.id()) == room.ticket().map(Ticket::id))
        .unwrap_or(0);
    let entry = |index: usize| {
        let ticket = &plan.tickets[index];
        let (priority, style) = match ticket.priority() {
            Priority::High => ("High", Style::new().bold()),
            Priority::Medium => ("Med ", theme.muted),
            Priority::Low => ("Low ", theme.muted),
        };
        let title = span(
            ticket.part.title.clone(),
            if ticket.dropped { theme.muted.crossed_out() } else { Style::new() },
        );
        let mark = match (ticket.exports.first(), plan.defaults(ticket).count()) {
            _ if ticket.dropped => span(if is_full { "dropped" } else { "" }, theme.muted),
            (Some(_), _) if is_full && plan.is_stale(ticket) => span("changed", theme.warn),
            (Some((_, export)), _) => span(
                format!(
                    "✓{}",
                    if is_full { format!(" {}", export.reference) } else { String::new() }
                ),
                theme.good,
            ),
            (None, 0) => plain(""),
            (None, open) => span(format!("?{open}"), theme.warn),
        };
        let row = spread(
            vec![
                span(format!("{:>2} ", ticket.id()), theme.muted),
                span(format!("{priority} "), style),
                title,
            ],
            vec![mark],
            width,
        );
        vec![if index == cursor { draw::selected(row, width, theme) } else { row }]
    };
    draw::window(plan.tickets.len(), cursor, height, entry)
}

fn facts(room: &Room, ticket: &Ticket, width: usize, theme: &Theme) -> Vec<Row> {
    let facts = [
        ("Files   ", list(&ticket.part.files)),
        ("After   ", list(&ticket.part.after)),
        ("Linked  ", list(&ticket.linked)),
        ("Blocked ", room.plan.blocker(ticket).unwrap_or_default()),
    ];
    let rows = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .flat_map(|(name, value)| wrap(vec![span(name, theme.muted)], vec![plain(value)], width));
    let mut rows: Vec<_> = rows.collect();
    rows.extend(rows.last().map(|_| Line::default()));
    rows
}

/// Markdown, a line at a time.
pub fn text<'a>(
    lines: impl Iterator<Item = &'a str> + 'a,
    width: usize,
    theme: &'a Theme,
) -> impl Iterator<Item = Row> + 'a {
    lines.flat_map(move |line| {
        let line = &line[..line.floor_char_boundary(4_000)];
        match line.strip_prefix("- ") {
            _ if OVERRULED.is_match(line) => wrap(vec![], with_overrulings(line, theme), width),
            _ if line.starts_with("##") => wrap(
                vec![],
                vec![span(
                    markdown::plain(line),
                    if line.starts_with("####") { Style::new().bold() } else { theme.heading },
                )],
                width,
            ),
            Some(item) => {
                wrap(vec![span("• ", theme.accent)], vec![plain(markdown::plain(item))], width)
            }
            None => wrap(vec![], prose(line, Style::new(), theme), width),
        }
    })
}

fn with_overrulings(line: &str, theme: &Theme) -> Spans {
    let (mut spans, mut done) = (Spans::new(), 0);
    for found in OVERRULED.captures_iter(line) {
        spans.push(plain(&line[done..found.get_match().start()]));
        spans.extend(found.get(1).map(|words| span(words.as_str(), theme.muted.crossed_out())));
        spans.push(span(format!(" ({})", &found[2]), theme.warn));
        done = found.get_match().end();
    }
    spans.push(plain(&line[done..]));
    spans
}
