//! The header, with the tabs, and the footer, with the keys that work right now.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::draw::{Spans, fit, keycap, plain, span, spinner, spread};
use crate::cookoff::record::{Job, Status, Stop};
use crate::sys::text::compact;
use crate::tui::keys::{self, Action};
use crate::tui::room::{Room, Tab};
use crate::tui::state::{Purpose, State};
use crate::tui::update::allows;
use crate::workspace::voice::Phrase;

const METER_CELLS: usize = 20;

pub fn header(state: &State, frame: &mut Frame, area: Rect) {
    let theme = state.theme();
    let mut left = vec![keycap("jeff", theme.accent), plain(" ")];
    let mut right = Spans::new();
    if let Some(room) = &state.room {
        if room.snapshot.demo {
            left.extend([
                keycap(
                    if state.is_narrow() { "DEMO" } else { "DEMO: a scripted replay" },
                    theme.warn,
                ),
                plain(" "),
            ]);
        }
        let path = &room.snapshot.cookoff.spec_path;
        let name =
            if state.is_narrow() { path.file_name().unwrap_or_default() } else { path.as_os_str() };
        left.push(span(name.to_string_lossy(), Style::new().bold()));
        left.push(span(format!("  {}", activity(state, room)), theme.muted));
        right.extend(tabs(state, room).into_iter().flat_map(|(_, spans)| spans));
        right.extend(line_tab(state, room));
        right.push(span(meter(state, room), theme.muted));
    } else if let Some(start) = &state.start {
        left.push(span(start.project.clone(), Style::new().bold()));
    }
    frame.render_widget(spread(left, right, area.width.into()), area);
}

pub fn tab_at(state: &State, position: Position) -> Option<Tab> {
    let room = state.room.as_ref().filter(|_| position.y == 0)?;
    let behind =
        meter(state, room).len() + line_tab(state, room).iter().map(Span::width).sum::<usize>();
    let mut edge = usize::from(state.area.width).saturating_sub(behind);
    let column = usize::from(position.x);
    tabs(state, room).into_iter().rev().find_map(|(tab, spans)| {
        let end = edge;
        edge = edge.saturating_sub(spans.iter().map(Span::width).sum());
        (edge..end).contains(&column).then_some(tab)
    })
}

fn tabs(state: &State, room: &Room) -> Vec<(Tab, Spans)> {
    let is_shown = |tab| tab == room.tab && !state.line.is_shown;
    (1..)
        .zip(Tab::ALL)
        .map(|(number, tab)| (tab, label(state, number, tab.name(), is_shown(tab))))
        .collect()
}

/// The demo has no tasks.
fn line_tab(state: &State, room: &Room) -> Spans {
    if room.snapshot.demo {
        Spans::new()
    } else {
        label(state, Tab::ALL.len() + 1, "Line", state.line.is_shown)
    }
}

fn label(state: &State, number: usize, name: &'static str, is_shown: bool) -> Spans {
    let theme = state.theme();
    let name = match is_shown {
        true => span(name, theme.accent.bold().underlined()),
        false if state.is_narrow() => return vec![span(format!(" {number}"), theme.muted)],
        false => plain(name),
    };
    let gap = if state.is_narrow() { " " } else { "  " };
    vec![span(format!("{gap}{number} "), theme.muted), name]
}

/// Elapsed time and tokens.
fn meter(state: &State, room: &Room) -> String {
    let Some(exam) = room.exam().filter(|_| !room.assessment.offline && state.area.width >= 70)
    else {
        return " ".into();
    };
    let is_running = room.snapshot.live && exam.status == Status::Running;
    let seconds = (if is_running { state.now } else { exam.active })
        .duration_since(exam.started)
        .as_secs()
        .max(0);
    let time = format!("{}:{:02}", seconds / 60, seconds % 60);
    match (compact(exam.usage.tokens()), state.is_narrow()) {
        _ if room.snapshot.demo => format!("  {time} "),
        (tokens, true) => format!("  {time} {tokens} tok "),
        (tokens, false) => format!("{:>METER_CELLS$} ", format!("{time}  {tokens} tokens")),
    }
}

fn activity(state: &State, room: &Room) -> String {
    let furthest =
        room.drafts.iter().map(|draft| draft.call.job).min_by_key(|job| !matches!(job, Job::Pick));
    let doing = match (furthest, room.exam().map(|exam| &exam.status)) {
        _ if room.assessment.offline => return "offline · not examined by models".into(),
        (job, _) if room.snapshot.live => {
            let elsewhere = if room.snapshot.ours { "" } else { " (attached)" };
            format!("{} {}{elsewhere}", spinner(state), job.map_or("starting", Job::doing))
        }
        (_, Some(Status::Finished)) => "finished".into(),
        (_, Some(Status::Stopped(Stop::Failed { .. }))) => "failed".into(),
        _ => "stopped".into(),
    };
    if state.is_narrow() { doing } else { format!("{} · {doing}", room.mode().name()) }
}

pub fn footer(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, width) = (state.theme(), usize::from(area.width));
    if let Some((Purpose::Search, text_box)) = state.input() {
        frame.render_widget(span(" /", theme.accent.bold()), area);
        return frame
            .render_widget(text_box, Rect { x: area.x + 2, width: area.width - 2, ..area });
    }
    let lead = match (&state.flash, &state.room) {
        (Some((message, _)), _) => span(format!(" {message}  "), theme.accent.bold()),
        (None, Some(room)) if area.width >= 100 && !state.line.is_shown => {
            span(format!(" {}  ", state.voice.say(phrase(room))), Style::new().bold())
        }
        _ => plain(""),
    };

    let mut hints: Vec<(String, &str, Action)> = Vec::new();
    let card = state.room.as_ref().and_then(Room::card);
    for binding in keys::active(state.scopes()).filter(|binding| !binding.hint.is_empty()) {
        if let Action::Pick(_) = binding.action {
            let keys = binding.keys.iter().flat_map(|key| key.chars());
            let keys = keys.filter(|key| card.is_some_and(|card| card.choice(*key).is_some()));
            let keys: Vec<_> =
                keys.filter(|key| allows(state, Action::Pick(*key))).map(String::from).collect();
            hints
                .extend((!keys.is_empty()).then(|| (keys.join("/"), binding.hint, binding.action)));
            continue;
        }
        if !allows(state, binding.action) {
            continue;
        }
        match hints.last_mut() {
            Some((keys, hint, _)) if *hint == binding.hint => {
                *keys = format!("{keys}/{}", binding.keys[0])
            }
            _ => hints.push((binding.keys[0].to_owned(), binding.hint, binding.action)),
        }
    }
    let cells = |(keys, hint, _): &(String, &str, Action)| keys.len() + hint.len() + 3;
    // What does not fit goes, the least needed first. The way to the help stays.
    while lead.width() + hints.iter().map(cells).sum::<usize>() > width + 1 {
        let need = |(place, (.., action)): (usize, &(String, &str, Action))| {
            let need = match action {
                Action::Help => 5,
                Action::Resume | Action::Pick(_) | Action::Confirm => 4,
                Action::Export
                    if state.room.as_ref().is_some_and(|room| {
                        room.tab == Tab::Tickets || room.assessment.open().is_empty()
                    }) =>
                {
                    4
                }
                Action::ShowLine if state.room.is_none() => 2,
                Action::Export | Action::ShowLine => 0,
                Action::Answer | Action::Undo | Action::Reopen | Action::Enough | Action::Back => 3,
                Action::Theme | Action::Voice | Action::Focus(_) | Action::ShowLines => 0,
                Action::ShowCode | Action::Quit | Action::Sideways(_) => 1,
                _ => 2,
            };
            (need, std::cmp::Reverse(place))
        };
        let Some((_, least)) = hints.iter().enumerate().map(need).min() else { break };
        hints.remove(least.0);
    }
    let hints = hints.into_iter().flat_map(|(keys, hint, _)| {
        [span(format!(" {keys}"), theme.accent.bold()), span(format!(" {hint} "), theme.muted)]
    });
    let row: Line<'_> = fit([lead].into_iter().chain(hints).collect(), width + 1);
    frame.render_widget(row, area);
}

pub fn phrase(room: &Room) -> Phrase {
    match room.assessment.open() {
        [_, ..] => Phrase::YourTurn,
        [] if room.snapshot.live && !room.assessment.finished => Phrase::Working,
        [] if !room.assessment.finished => Phrase::Stopped,
        [] if room.assessment.is_ready() => Phrase::Ready,
        [] => Phrase::NotReady,
    }
}
