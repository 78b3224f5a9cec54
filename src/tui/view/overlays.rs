//! What lies on top of a view: help, questions, the paste box, and errors.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::draw::{self, Row, keycap, plain, prose, span, wrap};
use super::{Layout, text};
use crate::cookoff::rules::Tag;
use crate::sys::text::count;
use crate::sys::{Error, Hint};
use crate::tui::keys::{self, Binding};
use crate::tui::room::Room;
use crate::tui::state::{Overlay, Purpose, State};
use crate::tui::theme::Theme;
use crate::workspace::voice::Phrase;

const HELP_WIDTH: u16 = 88;
const LEGEND: [(Tag, &str); 5] = [
    (Tag::Conflict, "The two agents picked differently"),
    (Tag::NeedsMax, "It needs you: the agents cannot settle it"),
    (Tag::Consensus, "Both picked the same option; AGREED in relay"),
    (Tag::PlausibleDefault, "Agreed in a follow-up, or accepted in bulk"),
    (Tag::Decided, "You settled it"),
];

pub fn draw(state: &State, frame: &mut Frame, body: Rect) {
    let theme = state.theme();
    let titled =
        |title: &str, area| draw::frame(vec![span(title, Style::new().bold())], true, area, theme);
    for overlay in &state.overlays {
        match overlay {
            Overlay::Help { scroll } => {
                let (rows, area) = help(state, body);
                let hidden = hidden_help_rows(state);
                draw::blank(frame, area, theme);
                draw::pane(
                    frame,
                    titled("Keys", area),
                    rows.into_iter().skip(hidden.min(*scroll)).collect(),
                    area,
                );
                if hidden > 0 {
                    draw::scrollbar(frame, area, *scroll, hidden + 1, theme);
                }
            }
            Overlay::Leaving { .. } => {
                let words = "The agents are still working. Finished calls and your decisions are saved, and you can resume.";
                confirm("Leave?", words, ["stop them", "stay"], frame, body, theme);
            }
            Overlay::Exporting(place) => {
                let Some(room) = &state.room else { continue };
                let open = match room.assessment.open().len() {
                    0 => String::new(),
                    open => format!(
                        " With {} still open, they take flagged defaults.",
                        count(open, "card")
                    ),
                };
                let words =
                    format!("{} go to {place}.{open}", count(room.plan.kept().count(), "ticket"));
                confirm("Export?", &words, ["export", "not yet"], frame, body, theme);
            }
            Overlay::Input(
                purpose @ (Purpose::Spec | Purpose::Title(_) | Purpose::Task),
                text_box,
            ) => {
                let (title, area) = match purpose {
                    Purpose::Spec => ("A new spec", centred(body, 100, 30)),
                    // Below the question, which must stay in sight.
                    Purpose::Task => {
                        ("Your answer", Rect { y: body.bottom() - 5, height: 5, ..body })
                    }
                    _ => ("Title", centred(body, 84, 4)),
                };
                let block = titled(title, area);
                draw::blank(frame, area, theme);
                frame.render_widget(&**text_box, block.inner(area));
                frame.render_widget(block, area);
            }
            Overlay::Input(..) => {}
            Overlay::Code { file, reader } => text::code(state, file, reader, frame, body),
        }
    }
}

fn confirm(
    title: &str,
    words: &str,
    [yes, no]: [&str; 2],
    frame: &mut Frame,
    body: Rect,
    theme: &Theme,
) {
    let width = body.width.min(62);
    let mut rows = wrap(vec![], vec![plain(words)], usize::from(width) - 4);
    let keys = vec![
        keycap("y", theme.accent),
        plain(format!(" {yes}   ")),
        keycap("n", theme.accent),
        plain(format!(" {no}")),
    ];
    rows.extend([Line::default(), keys.into()]);
    let area = centred(body, width, rows.len() + 2);
    draw::blank(frame, area, theme);
    draw::pane(
        frame,
        draw::frame(vec![span(title, Style::new().bold())], true, area, theme),
        rows,
        area,
    );
}

pub fn hidden_help_rows(state: &State) -> usize {
    let (rows, area) = help(state, Layout::of(state).body);
    rows.len().saturating_sub(draw::inside(area).1)
}

/// The keys of what lies under the help.
fn help(state: &State, body: Rect) -> (Vec<Row>, Rect) {
    let (theme, width) = (state.theme(), body.width.min(HELP_WIDTH));
    let beneath = state.overlays.split_last().map_or(&[][..], |(_, beneath)| beneath);
    let group = |scope: &keys::Scope| {
        let entry = |Binding { keys, help, .. }: &Binding| {
            wrap(
                vec![span(format!("{:<20}", keys.join(" ")), theme.accent.bold())],
                vec![plain(*help)],
                usize::from(width).saturating_sub(4),
            )
        };
        let title = Line::from(span(scope.title(), Style::new().bold().underlined()));
        [title].into_iter().chain(keys::active(&[*scope]).flat_map(entry)).collect::<Vec<_>>()
    };
    let mut groups: Vec<_> = state.scopes_under(beneath).iter().map(group).collect();
    if state.room.is_some() && beneath.is_empty() {
        let entry = |(tag, meaning): &(Tag, &str)| {
            let (symbol, style) = draw::look(*tag, theme);
            wrap(
                vec![span(format!("{symbol} {tag:<18}"), style.bold())],
                vec![plain(*meaning)],
                usize::from(width).saturating_sub(4),
            )
        };
        let title = Line::from(span("Tags", Style::new().bold().underlined()));
        groups.insert(1, [title].into_iter().chain(LEGEND.iter().flat_map(entry)).collect());
    }
    let rows = groups.join(&Line::default());
    let area = centred(body, width, rows.len() + 2);
    (rows, area)
}

fn centred(body: Rect, width: u16, height: usize) -> Rect {
    body.centered(
        Constraint::Length(width),
        Constraint::Length(u16::try_from(height).unwrap_or(u16::MAX)),
    )
}

pub fn alert_height(state: &State, room: &Room, body: Rect) -> u16 {
    match room.error() {
        Some(error) => {
            error_rows(&error, draw::inside(body).0, state.theme()).len().min(8) as u16 + 2
        }
        None => u16::from(room.can_resume()),
    }
}

/// Why nothing is running, and the key that goes on.
pub fn alert(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    let theme = state.theme();
    let Some(error) = room.error() else {
        let words = match room.snapshot.outdated {
            true => " The spec has been edited. R examines the changes.".to_owned(),
            false => format!(
                " {} The agents have not finished. R resumes.",
                state.voice.say(Phrase::Stopped)
            ),
        };
        return frame.render_widget(
            draw::fit(vec![keycap("!", theme.warn), span(words, theme.warn)], area.width.into()),
            area,
        );
    };
    let hint = if room.can_resume() { "  R resumes" } else { "" };
    failure(&error, hint, frame, area, theme);
}

pub fn failure(error: &Error, hint: &str, frame: &mut Frame, area: Rect, theme: &Theme) {
    let title = vec![span("✗ Failed", theme.bad.bold()), span(hint, Style::new().bold())];
    let block = draw::frame(title, false, area, theme).border_style(theme.bad);
    draw::pane(frame, block, error_rows(error, draw::inside(area).0, theme), area);
}

pub fn error_rows(error: &Error, width: usize, theme: &Theme) -> Vec<Row> {
    let step = error.hint.iter().map(next_step);
    let parts = [(error.cause.clone(), Style::new().bold())]
        .into_iter()
        .chain(step.map(|step| (step, Style::new())));
    parts.flat_map(|(text, style)| wrap(vec![], prose(&text, style, theme), width)).collect()
}

pub fn next_step(hint: &Hint) -> String {
    match hint {
        Hint::Retry(first) if first.is_empty() => "Press R to go on.".into(),
        Hint::Retry(first) => format!("{first}, then press R."),
        Hint::Examine(_) => "Press R to examine it first.".into(),
        Hint::Decide(_) => "Settle its cards first.".into(),
        Hint::NameTestCommand(_) => "Start the build again, and type the command.".into(),
        Hint::Install { how, .. } => format!("Install it with {how}."),
        Hint::Advice(advice) => advice.clone(),
    }
}
