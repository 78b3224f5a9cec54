//! The header's part that is about the cookoff: its name, what is going on, and the tabs.

use ratatui::layout::Position;
use ratatui::style::Style;
use ratatui::text::Span;

use crate::cookoff::record::{Job, Status, Stop};
use crate::sys::text::compact;
use crate::tui::screens::cookoff::state::{CookoffScreen, Tab};
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{Spans, keycap, plain, span, spinner};
use crate::workspace::voice::Phrase;

const METER_CELLS: usize = 20;

/// The left side and the right.
pub fn spans(ui: &Ui, screen: &CookoffScreen, is_on_tasks: bool) -> (Spans, Spans) {
    let (theme, mut left) = (ui.theme(), Spans::new());
    if screen.snapshot.demo {
        left.extend([
            keycap(if ui.is_narrow() { "DEMO" } else { "DEMO: a scripted replay" }, theme.warn),
            plain(" "),
        ]);
    }
    let path = &screen.snapshot.cookoff.spec_path;
    let name = if ui.is_narrow() { path.file_name().unwrap_or_default() } else { path.as_os_str() };
    left.push(span(name.to_string_lossy(), Style::new().bold()));
    left.push(span(format!("  {}", activity(ui, screen)), theme.muted));
    let mut right: Spans =
        tabs(ui, screen, is_on_tasks).into_iter().flat_map(|(_, spans)| spans).collect();
    right.push(span(meter(ui, screen), theme.muted));
    (left, right)
}

pub fn tab_at(ui: &Ui, screen: &CookoffScreen, position: Position) -> Option<Tab> {
    let mut edge = usize::from(ui.area.width).saturating_sub(meter(ui, screen).len());
    let (tab, _) = tabs(ui, screen, false).into_iter().rfind(|(_, spans)| {
        let end = edge;
        edge = edge.saturating_sub(spans.iter().map(Span::width).sum());
        position.y == 0 && (edge..end).contains(&usize::from(position.x))
    })?;
    tab
}

/// The last leads to the tasks, of which the demo has none.
fn tabs(ui: &Ui, screen: &CookoffScreen, is_on_tasks: bool) -> Vec<(Option<Tab>, Spans)> {
    let own = |(number, tab): (usize, Tab)| {
        (Some(tab), label(ui, number, tab.name(), tab == screen.tab && !is_on_tasks))
    };
    let mut tabs: Vec<_> = (1..).zip(Tab::ALL).map(own).collect();
    if !screen.snapshot.demo {
        tabs.push((None, label(ui, tabs.len() + 1, "Tasks", is_on_tasks)));
    }
    tabs
}

fn label(ui: &Ui, number: usize, name: &'static str, is_shown: bool) -> Spans {
    let theme = ui.theme();
    let name = match is_shown {
        true => span(name, theme.accent.bold().underlined()),
        false if ui.is_narrow() => return vec![span(format!(" {number}"), theme.muted)],
        false => plain(name),
    };
    let gap = if ui.is_narrow() { " " } else { "  " };
    vec![span(format!("{gap}{number} "), theme.muted), name]
}

/// Elapsed time and tokens.
fn meter(ui: &Ui, screen: &CookoffScreen) -> String {
    let Some(exam) = screen.exam().filter(|_| !screen.assessment.offline && ui.area.width >= 70)
    else {
        return " ".into();
    };
    let is_running = screen.snapshot.live && exam.status == Status::Running;
    let seconds = (if is_running { ui.now } else { exam.active })
        .duration_since(exam.started)
        .as_secs()
        .max(0);
    let time = format!("{}:{:02}", seconds / 60, seconds % 60);
    match (compact(exam.usage.tokens()), ui.is_narrow()) {
        _ if screen.snapshot.demo => format!("  {time} "),
        (tokens, true) => format!("  {time} {tokens} tok "),
        (tokens, false) => format!("{:>METER_CELLS$} ", format!("{time}  {tokens} tokens")),
    }
}

fn activity(ui: &Ui, screen: &CookoffScreen) -> String {
    let furthest = screen
        .drafts
        .iter()
        .map(|draft| draft.call.job)
        .min_by_key(|job| !matches!(job, Job::Pick));
    let doing = match (furthest, screen.exam().map(|exam| &exam.status)) {
        _ if screen.assessment.offline => return "offline · not examined by models".into(),
        (job, _) if screen.snapshot.live => {
            let elsewhere = if screen.snapshot.ours { "" } else { " (attached)" };
            format!("{} {}{elsewhere}", spinner(ui), job.map_or("starting", Job::doing))
        }
        (_, Some(Status::Finished)) => "finished".into(),
        (_, Some(Status::Stopped(Stop::Failed { .. }))) => "failed".into(),
        _ => "stopped".into(),
    };
    if ui.is_narrow() { doing } else { format!("{} · {doing}", screen.mode().name()) }
}

pub fn phrase(screen: &CookoffScreen) -> Phrase {
    match screen.assessment.open() {
        [_, ..] => Phrase::YourTurn,
        [] if screen.snapshot.live && !screen.assessment.finished => Phrase::Working,
        [] if !screen.assessment.finished => Phrase::Stopped,
        [] if screen.is_ready() => Phrase::Ready,
        [] => Phrase::NotReady,
    }
}
