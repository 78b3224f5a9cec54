//! The two streams: the questions that each agent asks, and what became of them.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::draw::{self, Row, Spans, label, look, plain, prose, span, spinner, wrap};
use crate::cookoff::record::{Item, Job};
use crate::cookoff::rules::Tag;
use crate::cookoff::run::Draft;
use crate::cookoff::{Dimension, Mode, Seat};
use crate::tui::room::{Pane, Room};
use crate::tui::state::State;

/// From this height on there is a blank row between entries.
const AIRY: usize = 14;

pub fn draw(state: &State, room: &Room, seat: Seat, frame: &mut Frame, area: Rect) {
    let (theme, (width, height)) = (state.theme(), draw::inside(area));
    let items = room.stream(seat);
    let written = unposed(room, seat);
    let count = items.len() + written.len();
    let selected = items.iter().position(|item| Some(item.id) == room.selected);
    let is_busy = room.snapshot.live && room.following[seat];
    let cursor = if is_busy { count } else { selected.unwrap_or(0) };

    let entry = |index: usize| {
        let mut rows = match items.get(index) {
            Some(item) => item_rows(state, room, item, width),
            None => {
                let (dimension, text) = &written[index - items.len()];
                let mut words = heading(state, *dimension, text, Style::new());
                words.extend((index + 1 == count).then(|| span("▌", theme.seat(seat))));
                wrap(vec![span("· ", theme.muted)], words, width)
            }
        };
        rows.extend(
            (height >= AIRY && index + 1 < count && room.mode() != Mode::Offline)
                .then(Line::default),
        );
        rows
    };
    let (mut rows, is_whole) = draw::window(count, cursor, height, entry);
    if count == 0 {
        rows = wrap(vec![], vec![span(empty(room, seat), theme.muted)], width);
    }
    let block =
        draw::frame(title(state, room, seat), room.focus == Pane::Stream(seat), area, theme);
    draw::pane(frame, block.title_bottom(label(status(state, room, seat), area)), rows, area);
    if !is_whole {
        draw::scrollbar(frame, area, cursor.min(count - 1), count, theme);
    }
}

fn title(state: &State, room: &Room, seat: Seat) -> Spans {
    let theme = state.theme();
    let name = |seat| {
        span(room.agent(seat).rsplit('/').next().unwrap_or_default(), theme.seat(seat).bold())
    };
    let letter = span(format!("{}  ", seat.name()), theme.muted);
    let lens = match seat {
        Seat::A => " on what it says",
        Seat::B => " on what it leaves out",
    };
    if room.mode() == Mode::Offline {
        return vec![span("Built-in checks", Style::new().bold())];
    }
    vec![letter, name(seat), plain(lens)]
}

fn empty(room: &Room, seat: Seat) -> &'static str {
    match (room.mode(), seat) {
        (Mode::Offline, _) => "The built-in checks found nothing.",
        _ if room.assessment.finished => "No questions.",
        _ if !room.snapshot.live => "Nothing was asked before the run stopped.",
        (Mode::Relay, Seat::B) => "Waiting for its turn.",
        _ => "Reading the spec.",
    }
}

/// What the agent whose work shows in this pane is doing.
fn status(state: &State, room: &Room, pane: Seat) -> Spans {
    let Some(draft) = room
        .drafts
        .iter()
        .filter(|draft| draft.call.seat == pane)
        .max_by_key(|draft| draft.call.job)
        .filter(|_| room.snapshot.live)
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
    let (theme, seat) = (state.theme(), draft.call.seat);
    vec![
        span(format!("{} {} ", spinner(state), room.agent(seat)), theme.seat(seat)),
        span(doing, theme.muted),
    ]
}

/// Questions that are still being written, and so have no id yet.
fn unposed(room: &Room, seat: Seat) -> &[(Option<Dimension>, String)] {
    let is_unposed = |draft: &&Draft| match draft.call.job {
        Job::Ask(round) => {
            draft.call.seat == seat
                && room.exam().is_some_and(|exam| !exam.asked.contains_key(&(round, seat)))
        }
        _ => false,
    };
    room.drafts
        .iter()
        .find(is_unposed)
        .filter(|_| room.snapshot.live)
        .map_or(&[], |draft| &draft.questions)
}

fn heading(state: &State, dimension: Option<Dimension>, text: &str, style: Style) -> Spans {
    let dimension =
        dimension.map(|dimension| span(format!("{}  ", dimension.name()), state.theme().muted));
    dimension.into_iter().chain(prose(text, style, state.theme())).collect()
}

fn item_rows(state: &State, room: &Room, item: &Item, width: usize) -> Vec<Row> {
    let theme = state.theme();
    let decision = room.decision(item.id);
    let (symbol, style) = look(decision.map_or(Tag::Pending, |decision| decision.tag), theme);
    let lead = vec![span(format!("{symbol} "), style.bold())];
    let is_on_card =
        decision.is_some_and(|decision| room.card().is_some_and(|card| card.id == decision.id));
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
        _ if is_on_card && !room.zoomed => {
            words.push(span("is on the card", theme.muted));
            return wrap(lead, words, width);
        }
        _ => words.extend(heading(
            state,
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
