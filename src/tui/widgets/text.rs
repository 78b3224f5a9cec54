//! A highlighted text with line numbers: the grilled spec, or a cited file.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

use super::draw::{self, Row, Spans, label, plain, span, wrap_behind};
use crate::cookoff::rules::Overruled;
use crate::spec::Line;
use crate::tui::highlight::Token;
use crate::tui::reader::Reader;
use crate::tui::step::Step;
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;

pub const WHEEL_ROWS: isize = 3;
/// No screen holds more of one line than this many bytes, and laying out more only costs time.
const LONGEST_LINE: usize = 20_000;

pub struct TextPane<'a> {
    pub ui: &'a Ui,
    pub reader: &'a Reader,
    pub overruled: Overruled,
    pub notes: Notes<'a>,
    pub area: Rect,
}

/// The rows that follow a line, given the margin and the width.
type Notes<'a> = Box<dyn Fn(Line, &Span<'static>, usize) -> Vec<Row> + 'a>;

pub fn code<'a>(ui: &'a Ui, reader: &'a Reader) -> TextPane<'a> {
    let notes = Box::new(|_, _: &_, _| Vec::new());
    TextPane { ui, reader, overruled: Overruled::default(), notes, area: draw::body(ui) }
}

impl TextPane<'_> {
    /// Where the text is after `step`.
    pub fn scrolled(&self, step: Step) -> (Line, usize) {
        self.reader.scrolled(step, draw::inside(self.area).1, |line| self.rows(line).len())
    }

    pub fn draw(&self, name: &str, frame: &mut Frame) {
        let (theme, Reader { text, top, skipped, .. }) = (self.ui.theme(), self.reader);
        let (count, height) = (text.line_count(), draw::inside(self.area).1);
        let top = (*top).min(count).max(1);
        let skipped = (*skipped).min(self.rows(top).len() - 1);
        let mut rows: Vec<_> =
            (top..=count).flat_map(|line| self.rows(line)).skip(skipped).take(height + 1).collect();
        let is_whole = rows.len() <= height && top == 1 && skipped == 0;
        rows.truncate(height);
        let place = match text.file_at(top) {
            Some(file) => format!("{} of {}", text.place(top), file.own_line(count)),
            None => format!("line {top} of {count}"),
        };
        let place = label(vec![span(place, theme.muted)], self.area);
        let block = draw::frame(vec![span(name, Style::new().bold())], true, self.area, theme);
        draw::pane(frame, block.title_bottom(place.right_aligned()), rows, self.area);
        if !is_whole {
            draw::scrollbar(frame, self.area, top - 1, count, theme);
        }
    }

    /// One line and the decisions that follow it: at least one row.
    fn rows(&self, line: Line) -> Vec<Row> {
        let (theme, width) = (self.ui.theme(), draw::inside(self.area).0);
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
        let text = &self.reader.text;
        let number =
            if text.is_own_line(line) { text.own_line(line).to_string() } else { String::new() };
        let mut rows = wrap_behind(
            vec![span(format!("{number:>digits$}{edge} "), style)],
            &margin,
            words,
            width,
        );
        rows.extend((self.notes)(line, &margin[0], width));
        rows
    }

    /// A line in runs of one style.
    fn words(&self, line: Line) -> Spans {
        let (theme, text) = (self.ui.theme(), self.reader.text.shown_line(line));
        let text = &text[..text.floor_char_boundary(LONGEST_LINE)];
        let start = self.reader.text.offset_of(line);
        let mut matches =
            self.ui.search.iter().flat_map(|pattern| pattern.find_iter(text)).peekable();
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
