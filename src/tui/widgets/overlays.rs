//! What lies on top of a screen: the help, questions, the text box and cited code.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::draw::{self, Row, keycap, plain, prose, span, wrap};
use super::text;
use crate::cookoff::rules::Tag;
use crate::sys::AgentOffer;
use crate::tui::applying;
use crate::tui::keys::{self, Binding, KeyScope};
use crate::tui::theme::Theme;
use crate::tui::ui::{Confirmation, Overlay, Purpose, Ui};

const HELP_WIDTH: u16 = 88;
const LEGEND: [(Tag, &str); 6] = [
    (Tag::Conflict, "The two agents picked differently"),
    (Tag::NeedsMax, "It needs you: the agents cannot settle it"),
    (Tag::Consensus, "Both picked it; AGREED if they took turns"),
    (Tag::PlausibleDefault, "A default that nobody has looked at closely"),
    (Tag::Decided, "You settled it"),
    (Tag::Remembered, "Your ruling on another spec settles it"),
];

/// `scopes` are those that the help explains.
pub fn draw(ui: &Ui, scopes: &[KeyScope], frame: &mut Frame) {
    let (theme, body) = (ui.theme(), draw::body(ui));
    let titled =
        |title: &str, area| draw::frame(vec![span(title, Style::new().bold())], true, area, theme);
    for overlay in &ui.overlays {
        match overlay {
            Overlay::Help { scroll } => {
                let (rows, area) = help(ui, scopes);
                let hidden = hidden_help_rows(ui, scopes);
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
            Overlay::Confirm(Confirmation::Quit | Confirmation::BackToStart, words) => {
                confirm("Leave?", words, ["stop it", "stay"], frame, body, theme);
            }
            Overlay::Confirm(Confirmation::Retry, words) => {
                confirm("Start it again?", words, ["start again", "leave it"], frame, body, theme);
            }
            Overlay::Confirm(Confirmation::Export, words) => {
                confirm("Export?", words, ["export", "not yet"], frame, body, theme);
            }
            Overlay::Agents(cause, offer) => {
                let width = body.width.min(70);
                let rows = agents(cause, offer, usize::from(width) - 4, theme);
                let area = centred(body, width, rows.len() + 2);
                draw::blank(frame, area, theme);
                draw::pane(frame, titled("Choose two agents", area), rows, area);
            }
            Overlay::Input(purpose, text_box) => {
                let (title, area) = match purpose {
                    Purpose::Spec => ("A new spec", centred(body, 100, 30)),
                    // Below the question, which must stay in sight.
                    Purpose::Task => {
                        ("Your answer", Rect { y: body.bottom() - 5, height: 5, ..body })
                    }
                    Purpose::Rejection => {
                        ("Why do you reject it?", Rect { y: body.bottom() - 5, height: 5, ..body })
                    }
                    Purpose::Title(_) => ("Title", centred(body, 84, 4)),
                    Purpose::TestCommand => {
                        ("Which command runs the whole test suite?", centred(body, 84, 3))
                    }
                    // The card and the footer draw their own.
                    Purpose::Answer(_) | Purpose::AskBack(_) | Purpose::Search => continue,
                };
                let block = titled(title, area);
                draw::blank(frame, area, theme);
                frame.render_widget(&**text_box, block.inner(area));
                frame.render_widget(block, area);
            }
            Overlay::Apply { stage, scroll, .. } => applying::draw(ui, stage, *scroll, frame),
            Overlay::Code { file, reader } => {
                draw::blank(frame, body, theme);
                text::code(ui, reader).draw(file, frame);
            }
        }
    }
}

fn agents(cause: &str, offer: &AgentOffer, width: usize, theme: &Theme) -> Vec<Row> {
    let say = |text: &str, style| wrap(vec![], prose(text, style, theme), width);
    let pair = |(number, [a, b]): (usize, &[String; 2])| {
        Line::from(vec![keycap(&number.to_string(), theme.accent), plain(format!(" {a} and {b}"))])
    };
    let kept = offer.kept_in.as_ref().map_or_else(
        || "This spec will remember your choice.".to_owned(),
        |file| format!("Your choice is kept in {}.", file.display()),
    );
    let pairs = (1..).zip(&offer.pairs).map(pair).collect();
    [say(&offer.introduction(cause), Style::new()), pairs, say(&kept, theme.muted)]
        .join(&Line::default())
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

pub fn hidden_help_rows(ui: &Ui, scopes: &[KeyScope]) -> usize {
    let (rows, area) = help(ui, scopes);
    rows.len().saturating_sub(draw::inside(area).1)
}

fn help(ui: &Ui, scopes: &[KeyScope]) -> (Vec<Row>, Rect) {
    let body = draw::body(ui);
    let (theme, width) = (ui.theme(), body.width.min(HELP_WIDTH));
    let group = |scope: &KeyScope| {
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
    let mut groups: Vec<_> = scopes.iter().map(group).collect();
    if scopes.contains(&KeyScope::Cookoff) {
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
