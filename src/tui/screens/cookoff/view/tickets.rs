//! The tickets: a preview beside the card, and a view of their own.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use crate::cookoff::record::{Job, Priority};
use crate::cookoff::rules::Decision;
use crate::sys::text::{clip, list};
use crate::tickets::Ticket;
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane};
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, Spans, label, plain, span, spinner, spread, wrap};
use crate::tui::widgets::markdown;

const SIDE_BY_SIDE: u16 = 120;

pub fn touched_by(screen: &CookoffScreen, card: &Decision) -> String {
    let ids: Vec<_> = screen.plan.touched_by(card.id).map(Ticket::id).collect();
    match ids.len() {
        0 => String::new(),
        1 => format!("touches ticket {}", ids[0]),
        all if all == screen.plan.kept().count() => "touches every ticket".into(),
        _ => format!("touches tickets {}", clip(&list(ids), 24)),
    }
}

pub fn preview(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    let (theme, (width, height)) = (ui.theme(), draw::inside(area));
    let (mut rows, _) = listing(ui, screen, width, (height / 2).max(3), false);
    if let Some(ticket) = screen.ticket() {
        let gist: Vec<_> =
            screen.plan.gist(ticket).take(height.saturating_sub(rows.len())).collect();
        let lines = gist.iter().map(String::as_str);
        rows.push(span("─".repeat(width), theme.border).into());
        rows.extend(markdown::rows(lines, width, theme).take(height.saturating_sub(rows.len())));
    }
    let block = draw::frame(
        vec![span("Tickets", Style::new().bold())],
        screen.focus == Pane::Tickets,
        area,
        theme,
    );
    draw::pane(
        frame,
        block.title_bottom(label(status(ui, screen), area).right_aligned()),
        rows,
        area,
    );
}

pub fn draw(ui: &Ui, screen: &CookoffScreen, frame: &mut Frame, area: Rect) {
    let (theme, count) = (ui.theme(), screen.plan.tickets.len());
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
    let (rows, is_whole) = listing(ui, screen, width, height, true);
    let title = vec![
        span("Tickets", Style::new().bold()),
        span(format!("  {}", screen.plan.split.project), theme.muted),
    ];
    draw::pane(
        frame,
        draw::frame(title, true, side, theme)
            .title_bottom(label(status(ui, screen), side).right_aligned()),
        rows,
        side,
    );
    if !is_whole {
        draw::scrollbar(frame, side, screen.ticket, count, theme);
    }

    let Some(ticket) = screen.ticket() else { return };
    let (body, (width, height)) = (screen.plan.body(ticket), draw::inside(page));
    let mut rows =
        if screen.ticket_scroll == 0 { facts(screen, ticket, width, theme) } else { Vec::new() };
    rows.extend(
        markdown::rows(body.lines().skip(screen.ticket_scroll), width, theme).take(height + 1),
    );
    let is_whole = rows.len() <= height && screen.ticket_scroll == 0;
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
        draw::scrollbar(frame, page, screen.ticket_scroll, body.lines().count(), theme);
    }
}

fn status(ui: &Ui, screen: &CookoffScreen) -> Spans {
    let theme = ui.theme();
    let exported = screen.plan.kept().filter(|ticket| !ticket.exports.is_empty()).count();
    vec![match screen.plan.split.drafted {
        _ if screen.is_exporting => {
            span(format!("exporting: {exported} of {}", screen.plan.kept().count()), theme.accent)
        }
        _ if screen.snapshot.live
            && screen.drafts.iter().any(|draft| draft.call.job == Job::Draft) =>
        {
            span(format!("{} drafting", spinner(ui)), theme.accent)
        }
        _ if screen.plan.split.listed => span("the plan's own tasks", theme.muted),
        true => span("drafted by an agent", theme.muted),
        false => span("by structure", theme.muted),
    }]
}

fn listing(
    ui: &Ui,
    screen: &CookoffScreen,
    width: usize,
    height: usize,
    is_full: bool,
) -> (Vec<Row>, bool) {
    let (theme, plan) = (ui.theme(), &screen.plan);
    let cursor = plan
        .tickets
        .iter()
        .position(|ticket| Some(ticket.id()) == screen.ticket().map(Ticket::id))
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

fn facts(screen: &CookoffScreen, ticket: &Ticket, width: usize, theme: &Theme) -> Vec<Row> {
    let facts = [
        ("Files   ", list(&ticket.part.files)),
        ("After   ", list(&ticket.part.after)),
        ("Linked  ", list(&ticket.linked)),
        ("Blocked ", screen.plan.blocker(ticket).unwrap_or_default()),
    ];
    let rows = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .flat_map(|(name, value)| wrap(vec![span(name, theme.muted)], vec![plain(value)], width));
    let mut rows: Vec<_> = rows.collect();
    rows.extend(rows.last().map(|_| Line::default()));
    rows
}
