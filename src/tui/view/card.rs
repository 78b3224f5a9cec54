//! The card: one decision, with all that is needed to settle it cold.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::bars::phrase;
use super::draw::{
    self, Row, Spans, fit, keycap, label, look, plain, prose, span, spinner, wrap, wrap_behind,
};
use super::{Layout, tickets};
use crate::base::text::{clip, count};
use crate::cookoff::rules::{Decision, Reason, Tag};
use crate::cookoff::{Answer, Seat, Stakes};
use crate::flow::demo;
use crate::tui::room::{Pane, Room, Tab};
use crate::tui::state::{Purpose, State};
use crate::tui::theme::Theme;

const LINES_SHOWN: usize = 3;
const MOST_DOTS: usize = 24;
const INPUT_ROWS: u16 = 3;

/// The height that the card wants, with its frame, if it may have `most`.
pub fn height(state: &State, room: &Room, width: u16, most: u16) -> u16 {
    let area = Rect::new(0, 0, width, most);
    let rows = u16::try_from(rows(state, room, area).len()).unwrap_or(most);
    rows.saturating_add(2 + input_height(state)).min(most)
}

pub fn hidden_card_rows(state: &State) -> usize {
    let area = Layout::of(state).area_of(Pane::Card);
    state
        .room
        .as_ref()
        .map_or(0, |room| rows(state, room, area).len().saturating_sub(room_for_rows(state, area)))
}

pub fn draw(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    let theme = state.theme();
    let is_focused = room.focus == Pane::Card && room.tab == Tab::Cookoff;
    let block = match shown(state, room) {
        Some(card) => {
            let (place, title) = (label(place(room, card, theme), area), title(card, theme));
            let title_area =
                Rect { width: area.width.saturating_sub(place.width() as u16), ..area };
            draw::frame(title, is_focused, title_area, theme)
                .title(place.right_aligned())
                .title_bottom(label(progress(room, theme), area))
                .title_bottom(
                    label(vec![span(tickets::touched_by(room, card), theme.muted)], area)
                        .right_aligned(),
                )
        }
        None => draw::frame(vec![span("Cards", Style::new().bold())], is_focused, area, theme)
            .title_bottom(label(progress(room, theme), area)),
    };
    let inner = block.inner(area);
    let (all, room_for_rows) = (rows(state, room, area), room_for_rows(state, area));
    let hidden = all.len().saturating_sub(room_for_rows);
    let scroll = room.card_scroll.min(hidden);
    let visible: Vec<_> = all.into_iter().skip(scroll).take(room_for_rows).collect();
    let used = visible.len() as u16;
    draw::pane(frame, block, visible, area);
    if hidden > 0 {
        draw::scrollbar(frame, area, scroll, hidden + 1, theme);
    }

    if let Some((purpose @ (Purpose::Answer(_) | Purpose::AskBack(_)), text_box)) = state.input() {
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
fn shown<'a>(state: &State, room: &'a Room) -> Option<&'a Decision> {
    match state.input() {
        Some((Purpose::Answer(id) | Purpose::AskBack(id), _)) => room.decision(id),
        _ => room.card(),
    }
}

fn input_height(state: &State) -> u16 {
    if matches!(state.input(), Some((Purpose::Answer(_) | Purpose::AskBack(_), _))) {
        INPUT_ROWS
    } else {
        0
    }
}

fn room_for_rows(state: &State, area: Rect) -> usize {
    draw::inside(area).1.saturating_sub(input_height(state).into())
}

fn title(card: &Decision, theme: &Theme) -> Spans {
    let (symbol, style) = look(card.tag, theme);
    let stakes = card.question.stakes;
    vec![
        span(format!("{symbol} {}", card.tag), style.bold()),
        span(" · ", theme.muted),
        span(
            format!("{} stakes", stakes.name()),
            if stakes == Stakes::High { Style::new().bold() } else { theme.muted },
        ),
        span(format!(" · {}", card.question.dimension.name()), theme.muted),
        span(
            card.only.map(|seat| format!(" · raised by {}", seat.name())).unwrap_or_default(),
            theme.muted,
        ),
    ]
}

fn place(room: &Room, card: &Decision, theme: &Theme) -> Spans {
    let queue = room.queue();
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
fn progress(room: &Room, theme: &Theme) -> Spans {
    let settled = room
        .board
        .decisions
        .iter()
        .filter(|decision| decision.is_closed() && decision.is_ruled())
        .count();
    let queue = room.queue();
    if settled + queue.len() > MOST_DOTS {
        return vec![span(format!("{settled} settled, {} open", queue.len()), theme.muted)];
    }
    let open = queue.iter().map(|id| {
        if Some(*id) == room.selected {
            span("◉", Style::new().bold())
        } else {
            span("○", theme.muted)
        }
    });
    let dots = std::iter::repeat_n(span("●", theme.accent), settled).chain(open);
    let mut spans: Spans = dots.flat_map(|dot| [plain(" "), dot]).skip(1).collect();
    // A card that arrives never displaces the one in view, so it has to be pointed out.
    let is_graver = |other: &&Decision| {
        room.card()
            .is_some_and(|card| card.is_open() && other.question.stakes > card.question.stakes)
    };
    if let graver @ 1.. = room
        .board
        .open()
        .iter()
        .filter(is_graver)
        .filter(|other| !room.deferred.contains(&other.id))
        .count()
    {
        spans.push(span(format!("  {graver} graver; g goes to the first"), theme.warn));
    }
    spans
}

/// Airy where there is room, and tight where there is not.
fn rows(state: &State, room: &Room, area: Rect) -> Vec<Row> {
    let (width, height) = (draw::inside(area).0, room_for_rows(state, area));
    let laid_out = |quote_rows| {
        let mut groups = match shown(state, room) {
            Some(card) => card_groups(state, room, card, width, quote_rows),
            None => no_card(state, room, width),
        };
        groups.retain(|group| !group.is_empty());
        groups
    };
    let groups = laid_out(3);
    let fitting = [groups.join(&Line::default()), groups.concat()]
        .into_iter()
        .find(|rows| rows.len() <= height);
    fitting.unwrap_or_else(|| laid_out(1).concat())
}

fn card_groups(
    state: &State,
    room: &Room,
    card: &Decision,
    width: usize,
    quote_rows: usize,
) -> Vec<Vec<Row>> {
    let (theme, spec) = (state.theme(), &room.spec.text);
    let heading = card
        .question
        .lines
        .first()
        .and_then(|line| spec.outline().heading_at(*line))
        .map(|heading| &heading.text);
    let mut trail: Vec<_> =
        spec.outline().title.iter().chain(heading).map(String::as_str).collect();
    trail.dedup();
    let mut question = Vec::from_iter(
        (!trail.is_empty()).then(|| fit(vec![span(trail.join(" › "), theme.muted)], width)),
    );
    question.extend(wrap(vec![], prose(&card.question.text, Style::new().bold(), theme), width));

    let quote = |line: &usize| {
        let words = clip(
            &spec.sentences_at(*line).join(" "),
            (width.saturating_sub(7) * quote_rows).saturating_sub(8 * (quote_rows - 1)),
        )
        .into_owned();
        let gutter = |number: String| {
            vec![span(format!("{number:>4} "), theme.muted), span("│ ", theme.border)]
        };
        wrap_behind(
            gutter(line.to_string()),
            &gutter(String::new()),
            prose(&words, Style::new(), theme),
            width,
        )
    };
    let quotes = card.question.lines.iter().take(LINES_SHOWN).flat_map(quote).collect();

    let mut why = Vec::new();
    if let Some((text, is_waiting)) = &card.follow_up {
        let mark = if *is_waiting && room.snapshot.live { spinner(state) } else { "↳" };
        why.extend(wrap(
            vec![span(format!("{mark} "), theme.accent)],
            prose(text, Style::new(), theme),
            width,
        ));
    }
    let reason = match (&card.reason, &card.follow_up) {
        (Reason::AskedBack, Some((_, true))) => {
            "Waiting for their answers; these are the earlier ones.".to_owned()
        }
        (Reason::AskedBack, _) => "Their answers to your follow-up:".to_owned(),
        (reason, _) => reason.to_string(),
    };
    why.extend(wrap(vec![], prose(&reason, look(card.tag, theme).1.italic(), theme), width));

    let mut groups = vec![question, quotes, why];
    let is_an_option =
        |answer: &&Answer| card.choices().any(|(_, option)| option.decision == answer.decision);
    if let Some(answer) = card.settled.as_ref().filter(|answer| !is_an_option(answer)) {
        groups.push(wrap(
            vec![keycap("✓", theme.good), plain(" ")],
            prose(&answer.decision, Style::new().bold(), theme),
            width,
        ));
    }
    groups.extend(card.choices().map(|(seat, answer)| option(card, seat, answer, width, theme)));
    if card.is_open() && card.choices().next().is_none() {
        let offer = |key, words: &str| {
            wrap(vec![keycap(key, theme.accent), plain(" ")], vec![plain(words)], width)
        };
        groups.extend([
            offer("e", "Answer it in your own words."),
            offer("x", "It needs no decision."),
        ]);
    }
    groups
}

fn option(card: &Decision, seat: Seat, answer: &Answer, width: usize, theme: &Theme) -> Vec<Row> {
    let is_taken = card.settled.as_ref().is_some_and(|settled| settled.decision == answer.decision);
    let style = match (is_taken, card.is_closed()) {
        (true, _) => Style::new().bold(),
        (false, true) => theme.muted,
        (false, false) => Style::new(),
    };
    let mut words = prose(&answer.decision, style, theme);
    words.extend(is_taken.then(|| span(" ✓", theme.good.bold())));
    let mut rows = wrap(vec![keycap(seat.key(), theme.seat(seat)), plain(" ")], words, width);

    let backing = span(
        card.backing(seat).replace("; ", " · "),
        if answer.basis.is_evidence() && answer.is_firm() { theme.good } else { theme.muted },
    );
    let indent = || vec![plain("    ")];
    if answer.consequence.is_empty() {
        rows.extend(wrap(indent(), vec![backing], width));
        return rows;
    }
    let mut effect =
        prose(&format!("→ {}", answer.consequence.trim_end_matches('.')), theme.muted, theme);
    if 7 + Line::from(effect.clone()).width() + backing.width() <= width {
        effect.extend([span(" · ", theme.muted), backing]);
        rows.extend(wrap(indent(), effect, width));
    } else {
        rows.extend(
            [effect, vec![backing]].into_iter().flat_map(|part| wrap(indent(), part, width)),
        );
    }
    rows
}

fn no_card(state: &State, room: &Room, width: usize) -> Vec<Vec<Row>> {
    let (theme, board) = (state.theme(), &room.board);
    let say = |text: &str, style| wrap(vec![], vec![span(text, style)], width);
    let headline = state.voice.say(phrase(room));
    let demo_label = room
        .snapshot
        .demo
        .then(|| say(&format!("This is {}, and nothing is saved.", demo::LABEL), theme.warn));
    let tally = |tags: &[Tag]| {
        board.decisions.iter().filter(|decision| tags.contains(&decision.tag)).count()
    };
    let mut groups = if room.snapshot.live && !board.finished {
        vec![
            say(&format!("{} {headline}", spinner(state)), theme.accent.bold()),
            say(
                "Whatever the agents cannot settle between them comes up here as a card.",
                Style::new(),
            ),
            room.notices.iter().flat_map(|notice| say(notice, theme.muted)).collect(),
        ]
    } else if board.finished {
        let (mark, style, gate) = if board.is_ready() {
            ("✓", theme.good, "passes")
        } else {
            ("✗", theme.bad, "misses")
        };
        let grilled = room.snapshot.cookoff.grilled_path.display();
        let counts = [
            (&[Tag::Agreed, Tag::Consensus][..], "agreed"),
            (&[Tag::PlausibleDefault], "by default"),
            (&[Tag::Decided], "decided by you"),
        ];
        let counts = counts
            .iter()
            .filter(|(tags, _)| tally(tags) > 0)
            .map(|(tags, how)| format!("{} {how}", tally(tags)));
        let counts = Some(crate::base::text::list(counts)).filter(|counts| !counts.is_empty());
        vec![
            say(&format!("{mark} {headline}"), style.bold()),
            say(
                &format!(
                    "No card is open. {grilled} {gate} the gate at {:.2}.",
                    board.report.aggregate
                ),
                Style::new(),
            ),
            say(
                &counts.map_or("No question was raised.".into(), |counts| {
                    format!("{}: {counts}.", count(board.decisions.len(), "decision"))
                }),
                theme.muted,
            ),
            say(
                "Press 2 for the decisions, 3 for the spec, 4 for the tickets, or X to export them.",
                theme.muted,
            ),
        ]
    } else {
        vec![
            say(headline, Style::new().bold()),
            say("No card is open, but the run is not finished.", Style::new()),
        ]
    };
    groups.extend(demo_label);
    groups
}
