//! The two streams: questions and answers as the agents write them.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::draw::{self, Row, Spans, label, look, plain, prose, span, spinner, wrap};
use crate::cookoff::record::{Item, Job, Slot};
use crate::cookoff::rules::Tag;
use crate::cookoff::run::Draft;
use crate::cookoff::{Answer, Basis, Dimension, Mode, Seat};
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
    let being_answered =
        || items.iter().rposition(|item| streamed(room, item, answerer(room, seat)).is_some());
    let cursor = if is_busy {
        being_answered().filter(|_| written.is_empty()).unwrap_or(count)
    } else {
        selected.unwrap_or(0)
    };

    let entry = |index: usize| {
        let mut rows = match items.get(index) {
            Some(item) => item_rows(state, room, seat, item, width),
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

/// Whose answers a pane shows: in parallel the other seat's, in relay its own.
fn answerer(room: &Room, pane: Seat) -> Seat {
    if room.mode() == Mode::Parallel { pane.other() } else { pane }
}

fn title(state: &State, room: &Room, seat: Seat) -> Spans {
    let theme = state.theme();
    let name = |seat| {
        span(room.agent(seat).rsplit('/').next().unwrap_or_default(), theme.seat(seat).bold())
    };
    let letter = span(format!("{}  ", seat.name()), theme.muted);
    match (room.mode(), seat) {
        (Mode::Offline, _) => vec![span("Built-in checks", Style::new().bold())],
        (Mode::Parallel, _) => {
            vec![letter, name(seat), plain(" asks, "), name(seat.other()), plain(" answers")]
        }
        (Mode::Relay, Seat::A) => vec![letter, name(seat), plain(" asks and compares")],
        (Mode::Relay, Seat::B) => vec![letter, name(seat), plain(" answers blind")],
    }
}

fn empty(room: &Room, seat: Seat) -> &'static str {
    match (room.mode(), seat) {
        (Mode::Offline, _) => "The built-in checks found nothing.",
        _ if room.board.finished => "No questions.",
        _ if !room.snapshot.live => "Nothing was asked before the run stopped.",
        (Mode::Relay, Seat::B) => "Waiting for questions.",
        _ => "Reading the spec.",
    }
}

/// What the agent whose work shows in this pane is doing.
fn status(state: &State, room: &Room, pane: Seat) -> Spans {
    let shows_here = |draft: &&Draft| match draft.call.job {
        Job::Answer(_) | Job::AnswerChef(_) => draft.call.seat == answerer(room, pane),
        _ => draft.call.seat == pane,
    };
    let Some(draft) = room
        .drafts
        .iter()
        .filter(shows_here)
        .max_by_key(|draft| draft.call.job)
        .filter(|_| room.snapshot.live)
    else {
        return Spans::new();
    };
    let doing = match (&draft.activity, draft.call.job) {
        (Some(activity), _) => activity.clone(),
        (_, Job::Ask(_)) if draft.verdicts == 0 && !draft.answers.is_empty() => {
            "sealing its own answers".into()
        }
        (_, Job::Compare) if draft.verdicts > 0 => format!("comparing pair {}", draft.verdicts),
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

/// As much as `seat` has written of its open answer to the item's latest question.
fn streamed<'a>(room: &'a Room, item: &Item, seat: Seat) -> Option<&'a str> {
    let slot = Slot { id: item.id, turn: item.exchanges.last()?.turn };
    room.drafts.iter().filter(|draft| draft.call.seat == seat).find_map(|draft| {
        let number = match draft.call.job {
            Job::Answer(round) => {
                room.exam()?.put(round, seat.other()).find(|posed| posed.slot == slot)?.number
            }
            Job::AnswerChef(asked) if asked == slot => 1,
            _ => return None,
        };
        draft.answers.iter().find(|(n, _)| *n == number).map(|(_, text)| text.as_str())
    })
}

fn heading(state: &State, dimension: Option<Dimension>, text: &str, style: Style) -> Spans {
    let dimension =
        dimension.map(|dimension| span(format!("{}  ", dimension.name()), state.theme().muted));
    dimension.into_iter().chain(prose(text, style, state.theme())).collect()
}

fn item_rows(state: &State, room: &Room, pane: Seat, item: &Item, width: usize) -> Vec<Row> {
    let (theme, seat) = (state.theme(), answerer(room, pane));
    let decision = room.decision(item.id);
    let (symbol, style) = look(decision.map_or(Tag::Pending, |decision| decision.tag), theme);
    let is_selected =
        room.card().is_some_and(|card| Some(card.id) == decision.map(|decision| decision.id));
    let (id_style, text_style) = if is_selected {
        (theme.selection.bold(), Style::new().bold())
    } else {
        (style, Style::new())
    };

    let mut words = vec![span(item.id.to_string(), id_style), plain(" ")];
    words.extend(heading(state, Some(item.question.dimension), &item.question.text, text_style));
    words.extend(
        decision
            .filter(|twin| twin.id != item.id)
            .map(|twin| span(format!(" (see {})", twin.id), theme.muted)),
    );
    let mut rows = wrap(vec![span(format!("{symbol} "), style.bold())], words, width);

    for (index, exchange) in item.exchanges.iter().enumerate() {
        if index > 0 || exchange.by_chef {
            let mark = if exchange.by_chef { "  you: " } else { "  ↳ " };
            rows.extend(wrap(
                vec![span(mark, theme.accent)],
                prose(&exchange.text, Style::new(), theme),
                width,
            ));
        }
        let is_sealed = item.asker == Some(seat)
            && !exchange.by_chef
            && exchange.put
            && exchange.answers[seat.other()].is_none();
        let words = match (
            &exchange.answers[seat],
            streamed(room, item, seat).filter(|_| index + 1 == item.exchanges.len()),
        ) {
            (Some(_), _) if is_sealed => vec![span("sealed", theme.muted.italic())],
            (Some(answer), _) => said(state, answer),
            (None, Some(text)) => prose(text, Style::new(), theme),
            (None, None) => continue,
        };
        let bar = [plain("  "), span("▎", theme.seat(seat))];
        rows.extend(draw::wrap_behind(bar.to_vec(), &bar, words, width));
    }
    rows
}

fn said(state: &State, answer: &Answer) -> Spans {
    let theme = state.theme();
    if !answer.is_firm() {
        let words = answer
            .needs
            .as_ref()
            .map_or("No answer.".into(), |needs| format!("Unsure; needs {needs}"));
        return vec![span(words, theme.muted.italic())];
    }
    let mut words = prose(&answer.decision, Style::new(), theme);
    words.extend(match &answer.basis {
        Basis::Spec { line, .. } => Some(span(format!(" spec:{line}"), theme.good)),
        Basis::Repo { file, line, .. } => Some(span(format!(" {file}:{line}"), theme.good)),
        Basis::Guess | Basis::Rejected { .. } => None,
    });
    words
}
