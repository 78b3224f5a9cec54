//! A highlighted text with line numbers: the grilled spec, or a cited file.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::Layout;
use super::draw::{self, Row, Spans, label, look, plain, prose, span, wrap_behind};
use crate::cookoff::rules::{Decision, Overruled};
use crate::spec::Line;
use crate::tui::highlight::Token;
use crate::tui::keys::Step;
use crate::tui::reader::Reader;
use crate::tui::room::Room;
use crate::tui::state::{Overlay, State};
use crate::tui::theme::Theme;

/// No screen holds more of one line than this many bytes, and laying out more only costs time.
const LONGEST_LINE: usize = 20_000;

struct Page<'a> {
    state: &'a State,
    reader: &'a Reader,
    /// Whose decisions are shown in the text.
    room: Option<&'a Room>,
    overruled: Overruled,
    area: Rect,
}

pub fn spec(state: &State, room: &Room, frame: &mut Frame, area: Rect) {
    Page::of_spec(state, room, area)
        .draw(&room.snapshot.cookoff.grilled_path.to_string_lossy(), frame);
}

pub fn code(state: &State, file: &str, reader: &Reader, frame: &mut Frame, area: Rect) {
    draw::blank(frame, area, state.theme());
    Page::of_code(state, reader, area).draw(file, frame);
}

/// Where the text in view is after `step`.
pub fn scrolled(state: &State, step: Step) -> (Line, usize) {
    let layout = Layout::of(state);
    let page = match (state.overlays.last(), &state.room) {
        (Some(Overlay::Code { reader, .. }), _) => Page::of_code(state, reader, layout.body),
        (_, Some(room)) => Page::of_spec(state, room, layout.main),
        _ => return (1, 0),
    };
    page.reader.scrolled(step, draw::inside(page.area).1, |line| page.rows(line).len())
}

impl<'a> Page<'a> {
    fn of_code(state: &'a State, reader: &'a Reader, area: Rect) -> Self {
        Self { state, reader, room: None, overruled: Overruled::default(), area }
    }

    fn of_spec(state: &'a State, room: &'a Room, area: Rect) -> Self {
        let decisions = room.assessment.decisions.iter();
        let settled =
            decisions.filter_map(|decision| Some((decision.id, decision.settled.as_ref()?)));
        Self {
            room: Some(room),
            overruled: Overruled::of(&room.spec.text, settled),
            ..Self::of_code(state, &room.spec, area)
        }
    }

    fn draw(&self, name: &str, frame: &mut Frame) {
        let (theme, Reader { text, top, skipped, .. }) = (self.state.theme(), self.reader);
        let (count, height) = (text.line_count(), draw::inside(self.area).1);
        let top = (*top).min(count).max(1);
        let skipped = (*skipped).min(self.rows(top).len() - 1);
        let mut rows: Vec<_> =
            (top..=count).flat_map(|line| self.rows(line)).skip(skipped).take(height + 1).collect();
        let is_whole = rows.len() <= height && top == 1 && skipped == 0;
        rows.truncate(height);
        let place = label(vec![span(format!("line {top} of {count}"), theme.muted)], self.area);
        let block = draw::frame(vec![span(name, Style::new().bold())], true, self.area, theme);
        draw::pane(frame, block.title_bottom(place.right_aligned()), rows, self.area);
        if !is_whole {
            draw::scrollbar(frame, self.area, top - 1, count, theme);
        }
    }

    /// One line and the decisions that follow it: at least one row.
    fn rows(&self, line: Line) -> Vec<Row> {
        let (theme, width) = (self.state.theme(), draw::inside(self.area).0);
        let digits = self.reader.text.line_count().to_string().len();
        let (edge, style) = if self.reader.marked.contains(&line) {
            ("▶", theme.accent.bold())
        } else {
            (" ", theme.muted)
        };
        let mut words = self.words(line);
        for (_, id) in self.overruled.on(line) {
            words.push(span(format!("  overruled by {id}"), theme.warn));
        }
        let margin = [plain(" ".repeat(digits + 2))];
        let mut rows = wrap_behind(
            vec![span(format!("{line:>digits$}{edge} "), style)],
            &margin,
            words,
            width,
        );

        if let Some(room) = self.room {
            for erratum in room.assessment.errata.iter().filter(|erratum| erratum.line == line) {
                let bar = [margin[0].clone(), span("▎ ", theme.muted)];
                let words = prose(&format!("Erratum: {erratum}"), theme.muted, theme);
                rows.extend(wrap_behind(bar.to_vec(), &bar, words, width));
            }
            for decision in
                room.notes.get(&line).into_iter().flatten().filter_map(|id| room.decision(*id))
            {
                let is_selected = room.card().is_some_and(|card| card.id == decision.id);
                let bar = [
                    margin[0].clone(),
                    span(if is_selected { "█ " } else { "▎ " }, look(decision.tag, theme).1),
                ];
                rows.extend(
                    note(decision, theme)
                        .into_iter()
                        .flat_map(|part| wrap_behind(bar.to_vec(), &bar, part, width)),
                );
            }
        }
        rows
    }

    /// A line in runs of one style.
    fn words(&self, line: Line) -> Spans {
        let (theme, text) = (self.state.theme(), self.reader.text.line(line));
        let text = &text[..text.floor_char_boundary(LONGEST_LINE)];
        let start = self.reader.text.offset_of(line);
        let mut matches =
            self.state.search.iter().flat_map(|pattern| pattern.find_iter(text)).peekable();
        let overruled = self.overruled.on(line);
        let mut runs = Spans::new();
        for (offset, c) in text.char_indices() {
            let token = self.reader.tokens.as_ref().and_then(|tokens| tokens.get(start + offset));
            matches.next_if(|found| found.end() <= offset);
            let style = match matches.peek().filter(|found| found.start() <= offset) {
                Some(_) => theme.warn.reversed(),
                None if overruled.iter().any(|(bytes, _)| bytes.contains(&offset)) => {
                    theme.muted.crossed_out()
                }
                None => token.map_or(Style::new(), |token| paint(*token, theme)),
            };
            match runs.last_mut().filter(|run| run.style == style) {
                Some(run) => run.content.to_mut().push(c),
                None => runs.push(span(c, style)),
            }
        }
        runs
    }
}

fn note(decision: &Decision, theme: &Theme) -> Vec<Spans> {
    let (symbol, style) = look(decision.tag, theme);
    let mut head = vec![span(format!("{symbol} {} {}  ", decision.id, decision.tag), style.bold())];
    head.extend(prose(&decision.question.text, theme.muted, theme));
    let mut parts = vec![head];
    if let Some(answer) = &decision.settled {
        let mut words = prose(&answer.decision, Style::new().bold(), theme);
        words.extend(decision.grounds().map(|grounds| span(format!("  {grounds}"), theme.muted)));
        parts.push(words);
    } else if decision.is_closed() || decision.choices.is_empty() {
        parts.push(prose(&decision.reason.to_string(), Style::new().italic(), theme));
    } else {
        parts.extend(decision.choices.iter().map(|choice| {
            let key = span(format!("{:<5}", choice.keys()), draw::key_style(choice, theme).bold());
            [key].into_iter().chain(prose(&choice.answer.decision, Style::new(), theme)).collect()
        }));
    }
    parts
}

fn paint(token: Token, theme: &Theme) -> Style {
    match token {
        Token::Plain => Style::new(),
        Token::Heading => theme.heading,
        Token::Strong => Style::new().bold(),
        Token::Emphasis => Style::new().italic(),
        Token::Code => theme.code,
        Token::Link => theme.link,
        Token::Marker => theme.accent,
        Token::Comment => theme.comment,
        Token::String => theme.string,
        Token::Number => theme.number,
        Token::Keyword => theme.keyword,
        Token::Name => theme.name,
    }
}
