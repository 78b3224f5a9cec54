//! What the panes share: frames, wrapping, lists and the look of a tag.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{
    Block, BorderType, Clear, Padding, Paragraph, Scrollbar, ScrollbarOrientation, ScrollbarState,
};
use textwrap::{Options, WordSplitter};

use crate::cookoff::rules::{Choice, Tag};
use crate::sys::text::clip;
use crate::tui::theme::Theme;
use crate::tui::ui::Ui;

pub type Row = Line<'static>;
pub type Spans = Vec<Span<'static>>;

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

pub fn plain(text: impl Into<String>) -> Span<'static> {
    Span::raw(text.into())
}

/// Prose in which `code` is coloured.
pub fn prose(text: &str, style: Style, theme: &Theme) -> Spans {
    if !text.matches('`').count().is_multiple_of(2) {
        return vec![span(text, style)];
    }
    let styles = [style, style.patch(theme.code)].into_iter().cycle();
    text.split('`').zip(styles).map(|(piece, style)| span(piece, style)).collect()
}

/// `spans` wrapped behind `lead`, with later rows indented as far.
pub fn wrap(lead: Spans, spans: Spans, width: usize) -> Vec<Row> {
    let indent = plain(" ".repeat(lead.iter().map(Span::width).sum()));
    wrap_behind(lead, &[indent], spans, width)
}

/// `spans` wrapped behind `first`, then behind `rest`, which is as wide.
pub fn wrap_behind(
    first: Spans,
    rest: &[Span<'static>],
    mut spans: Spans,
    width: usize,
) -> Vec<Row> {
    for span in spans.iter_mut().filter(|span| span.content.contains('\t')) {
        span.content = span.content.replace('\t', "    ").into();
    }
    let text: String = spans.iter().map(|span| &*span.content).collect();
    let screen = width.saturating_sub(rest.iter().map(Span::width).sum()).max(2);
    let options = Options::new(screen).word_splitter(WordSplitter::NoHyphenation);

    let (mut done, mut span_start, mut first) = (0, 0, Some(first));
    let mut spans = spans.iter().peekable();
    let row = |piece: std::borrow::Cow<'_, str>| {
        let start = done + text[done..].find(&*piece).unwrap_or(0);
        done = start + piece.len();
        let mut row = first.take().unwrap_or_else(|| rest.to_vec());
        while let Some(next) = spans.peek() {
            let span_end = span_start + next.content.len();
            row.extend(
                text.get(start.max(span_start)..done.min(span_end))
                    .map(|part| span(part, next.style)),
            );
            if span_end > done {
                break;
            }
            span_start = span_end;
            spans.next();
        }
        Line::from(row)
    };
    textwrap::wrap(&text, options).into_iter().map(row).collect()
}

/// `spans` on one row, cut to `width` with an ellipsis.
pub fn fit(spans: Spans, width: usize) -> Row {
    let mut left = width;
    let total: usize = spans.iter().map(Span::width).sum();
    let mut row = Vec::new();
    for next in spans {
        if total > width && next.width() >= left {
            row.push(span(clip(&format!("{}  ", next.content), left), next.style));
            break;
        }
        left -= next.width();
        row.push(next);
    }
    Line::from(row)
}

/// `left` and `right` at the two ends of a row. `left` gives way.
pub fn spread(left: Spans, right: Spans, width: usize) -> Row {
    let screen = width.saturating_sub(right.iter().map(Span::width).sum());
    let mut row = fit(left, screen.saturating_sub(1));
    row.push_span(" ".repeat(screen.saturating_sub(row.width())));
    row.extend(right);
    row
}

/// The row as a bar in the selection's style.
pub fn selected(row: Row, width: usize, theme: &Theme) -> Row {
    // Reversed colours would make a patchwork of it.
    let is_reversed = theme.selection.add_modifier.contains(ratatui::style::Modifier::REVERSED);
    let padding = plain(" ".repeat(width.saturating_sub(row.width())));
    let spans = row.spans.into_iter().chain([padding]);
    spans
        .map(|part| {
            span(
                part.content,
                if is_reversed { theme.selection } else { part.style.patch(theme.selection) },
            )
        })
        .collect()
}

pub fn frame(title: Spans, is_focused: bool, area: Rect, theme: &Theme) -> Block<'static> {
    Block::bordered()
        // With no colour, only the line itself can show the focus.
        .border_type(if is_focused && theme.accent.fg.is_none() {
            BorderType::Thick
        } else {
            BorderType::Rounded
        })
        .border_style(if is_focused { theme.accent } else { theme.border })
        .title(label(title, area))
        .title_style(Style::reset().patch(theme.base))
        .padding(Padding::horizontal(1))
}

/// Words set into a frame's edge.
pub fn label(spans: Spans, area: Rect) -> Row {
    if spans.iter().all(|span| span.content.is_empty()) {
        return Line::default();
    }
    let words = fit(spans, usize::from(area.width).saturating_sub(4));
    [plain(" ")].into_iter().chain(words.spans).chain([plain(" ")]).collect()
}

/// The room inside a [`frame`].
pub fn inside(area: Rect) -> (usize, usize) {
    (usize::from(area.width).saturating_sub(4), usize::from(area.height).saturating_sub(2))
}

pub fn pane(frame: &mut Frame, block: Block<'_>, rows: Vec<Row>, area: Rect) {
    frame.render_widget(Paragraph::new(rows).block(block), area);
}

/// Empties an area for something that lies on top.
pub fn blank(frame: &mut Frame, area: Rect, theme: &Theme) {
    frame.render_widget(Clear, area);
    frame.buffer_mut().set_style(area, theme.base);
}

/// The rows of a list around the entry `cursor`, and whether that is all of it.
///
/// Only the entries in view are laid out, so a frame costs the same however long the list is.
pub fn window(
    count: usize,
    cursor: usize,
    height: usize,
    entry: impl Fn(usize) -> Vec<Row>,
) -> (Vec<Row>, bool) {
    if count == 0 {
        return (Vec::new(), true);
    }
    let cursor = cursor.min(count - 1);
    let own = entry(cursor);
    let spare = height.saturating_sub(own.len());
    let below: Vec<_> = (cursor + 1..count).flat_map(&entry).take(spare + 1).collect();
    let above: Vec<_> = (0..cursor)
        .rev()
        .flat_map(|index| entry(index).into_iter().rev())
        .take(spare + 1)
        .collect();
    let is_whole = above.len() + own.len() + below.len() <= height;
    let kept_above = above.len().min(spare - below.len().min(spare - spare / 2));
    let rows = above.into_iter().take(kept_above).rev().chain(own).chain(below);
    (rows.take(height).collect(), is_whole)
}

/// Shows on a frame's right edge how far along `position` is.
pub fn scrollbar(frame: &mut Frame, area: Rect, position: usize, count: usize, theme: &Theme) {
    let edge = area.inner(ratatui::layout::Margin::new(0, 1));
    if edge.is_empty() {
        return;
    }
    let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight)
        .begin_symbol(None)
        .end_symbol(None)
        .track_symbol(None);
    let mut state =
        ScrollbarState::new(count).position(position).viewport_content_length((count / 4).max(1));
    frame.render_stateful_widget(bar.thumb_symbol("┃").thumb_style(theme.muted), edge, &mut state);
}

pub fn spinner(ui: &Ui) -> &'static str {
    const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
    FRAMES[(ui.now.as_millisecond() / 100).rem_euclid(10) as usize]
}

/// A symbol goes with each colour, for those who cannot tell the colours apart.
pub fn look(tag: Tag, theme: &Theme) -> (&'static str, Style) {
    match tag {
        Tag::Decided | Tag::Remembered => ("●", theme.accent),
        Tag::Agreed | Tag::Consensus => ("✓", theme.good),
        Tag::PlausibleDefault => ("≈", theme.good),
        Tag::Conflict => ("≠", theme.bad),
        Tag::NeedsMax => ("?", theme.warn),
        Tag::Pending => ("·", theme.muted),
    }
}

/// An option's key has the colour of whoever picked it.
pub fn key_style(choice: &Choice, theme: &Theme) -> Style {
    match choice.picked_by[..] {
        [] => Style::new(),
        [seat] => theme.seat(seat),
        _ => theme.good,
    }
}

/// A key as a small cap.
pub fn keycap(key: &str, style: Style) -> Span<'static> {
    span(format!(" {key} "), style.reversed().bold())
}

/// All but the header and the footer.
pub fn body(ui: &Ui) -> Rect {
    Rect { y: ui.area.y + 1, height: ui.area.height.saturating_sub(2), ..ui.area }
}
