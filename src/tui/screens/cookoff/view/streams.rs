//! The two streams: the questions that each agent asks, and what became of them.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::cookoff::record::{Item, Job};
use crate::cookoff::rules::Tag;
use crate::cookoff::run::Draft;
use crate::cookoff::{Dimension, Mode, Seat};
use crate::tui::screens::cookoff::state::{CookoffScreen, Pane};
use crate::tui::ui::Ui;
use crate::tui::widgets::draw::{self, Row, Spans, label, look, plain, prose, span, spinner, wrap};

/// From this height on there is a blank row between entries.
const AIRY: usize = 14;

pub fn draw(ui: &Ui, screen: &CookoffScreen, seat: Seat, frame: &mut Frame, area: Rect) {
    let (theme, (width, height)) = (ui.theme(), draw::inside(area));
    let items = screen.stream(seat);
    let written = unposed(screen, seat);
    let count = items.len() + written.len();
    let selected = items.iter().position(|item| Some(item.id) == screen.selected);
    let is_busy = screen.snapshot.live && screen.following[seat];
    let cursor = if is_busy { count } else { selected.unwrap_or(0) };

    let entry = |index: usize| {
        let mut rows = match items.get(index) {
            Some(item) => item_rows(ui, screen, item, width),
            None => {
                let (dimension, text) = &written[index - items.len()];
                let mut words = heading(ui, *dimension, text, Style::new());
                words.extend((index + 1 == count).then(|| span("▌", theme.seat(seat))));
                wrap(vec![span("· ", theme.muted)], words, width)
            }
        };
        rows.extend(
            (height >= AIRY && index + 1 < count && screen.mode() != Mode::Offline)
                .then(Line::default),
        );
        rows
    };
    let (mut rows, is_whole) = draw::window(count, cursor, height, entry);
    if count == 0 {
        rows = wrap(vec![], vec![span(empty(screen, seat), theme.muted)], width);
    }
    let block =
        draw::frame(title(ui, screen, seat), screen.focus == Pane::Stream(seat), area, theme);
    draw::pane(frame, block.title_bottom(label(status(ui, screen, seat), area)), rows, area);
    if !is_whole {
        draw::scrollbar(frame, area, cursor.min(count - 1), count, theme);
    }
}

fn title(ui: &Ui, screen: &CookoffScreen, seat: Seat) -> Spans {
    let theme = ui.theme();
    let name = |seat| {
        span(screen.agent(seat).rsplit('/').next().unwrap_or_default(), theme.seat(seat).bold())
    };
    let letter = span(format!("{}  ", seat.name()), theme.muted);
    let lens = match seat {
        Seat::A => " on what it says",
        Seat::B => " on what it leaves out",
    };
    if screen.mode() == Mode::Offline {
        return vec![span("Built-in checks", Style::new().bold())];
    }
    vec![letter, name(seat), plain(lens)]
}

fn empty(screen: &CookoffScreen, seat: Seat) -> &'static str {
    match (screen.mode(), seat) {
        (Mode::Offline, _) => "The built-in checks found nothing.",
        _ if screen.assessment.finished => "No questions.",
        _ if !screen.snapshot.live => "Nothing was asked before the run stopped.",
        (Mode::Relay, Seat::B) => "Waiting for its turn.",
        _ => "Reading the spec.",
    }
}

/// What the agent whose work shows in this pane is doing.
fn status(ui: &Ui, screen: &CookoffScreen, pane: Seat) -> Spans {
    let Some(draft) = screen
        .drafts
        .iter()
        .filter(|draft| draft.call.seat == pane)
        .max_by_key(|draft| draft.call.job)
        .filter(|_| screen.snapshot.live)
    else {
        return Spans::new();
    };
    let doing = match (&draft.activity, draft.call.job) {
        (Some(activity), _) => activity.clone(),
        (_, Job::Ask(_)) if !draft.asking => "pricing the options".into(),
        (_, Job::Ask(_)) if draft.picks > 0 && draft.questions.is_empty() => {
            Job::Pick.doing().into()
        }
        (_, job) => job.doing().into(),
    };
    let (theme, seat) = (ui.theme(), draft.call.seat);
    vec![
        span(format!("{} {} ", spinner(ui), screen.agent(seat)), theme.seat(seat)),
        span(doing, theme.muted),
    ]
}

/// Questions that are still being written, and so have no id yet.
fn unposed(screen: &CookoffScreen, seat: Seat) -> &[(Option<Dimension>, String)] {
    let is_unposed = |draft: &&Draft| match draft.call.job {
        Job::Ask(round) => {
            draft.call.seat == seat
                && screen.exam().is_some_and(|exam| !exam.asked.contains_key(&(round, seat)))
        }
        _ => false,
    };
    screen
        .drafts
        .iter()
        .find(is_unposed)
        .filter(|_| screen.snapshot.live)
        .map_or(&[], |draft| &draft.questions)
}

fn heading(ui: &Ui, dimension: Option<Dimension>, text: &str, style: Style) -> Spans {
    let dimension =
        dimension.map(|dimension| span(format!("{}  ", dimension.name()), ui.theme().muted));
    dimension.into_iter().chain(prose(text, style, ui.theme())).collect()
}

fn item_rows(ui: &Ui, screen: &CookoffScreen, item: &Item, width: usize) -> Vec<Row> {
    let theme = ui.theme();
    let decision = screen.decision(item.id);
    let (symbol, style) = look(decision.map_or(Tag::Pending, |decision| decision.tag), theme);
    let lead = vec![span(format!("{symbol} "), style.bold())];
    let is_on_card =
        decision.is_some_and(|decision| screen.card().is_some_and(|card| card.id == decision.id));
    let mut words = vec![
        span(item.id.to_string(), if is_on_card { theme.selection.bold() } else { style }),
        plain(" "),
    ];
    match decision {
        Some(twin) if twin.id != item.id => {
            words.push(span(format!("the same question as {}", twin.id), theme.muted));
            return wrap(lead, words, width);
        }
        // A zoomed pane has no card beside it.
        _ if is_on_card && !screen.zoomed => {
            words.push(span("is on the card", theme.muted));
            return wrap(lead, words, width);
        }
        _ => words.extend(heading(
            ui,
            Some(item.question.dimension),
            &item.question.text,
            Style::new(),
        )),
    }
    let mut rows = wrap(lead, words, width);
    if let Some(answer) = decision.and_then(|decision| decision.settled.as_ref()) {
        let bar = [plain("  "), span("▎", style)];
        rows.extend(draw::wrap_behind(
            bar.to_vec(),
            &bar,
            prose(&answer.decision, theme.muted, theme),
            width,
        ));
    }
    rows
}
