//! Markdown, a line at a time.

use std::sync::LazyLock;

use ratatui::style::Style;
use regex::Regex;

use super::draw::{Row, Spans, plain, prose, span, wrap};
use crate::spec::markdown;
use crate::sys::text::pattern;
use crate::tui::theme::Theme;

static OVERRULED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"~~([^~]+)~~| \*\*\[(overruled by Q.*?)\]\*\*"));

pub fn rows<'a>(
    lines: impl Iterator<Item = &'a str> + 'a,
    width: usize,
    theme: &'a Theme,
) -> impl Iterator<Item = Row> + 'a {
    lines.flat_map(move |line| {
        let line = &line[..line.floor_char_boundary(4_000)];
        match line.strip_prefix("- ") {
            _ if OVERRULED.is_match(line) => wrap(vec![], with_overrulings(line, theme), width),
            _ if line.starts_with("##") => wrap(
                vec![],
                vec![span(
                    markdown::plain(line),
                    if line.starts_with("####") { Style::new().bold() } else { theme.heading },
                )],
                width,
            ),
            Some(item) => {
                wrap(vec![span("• ", theme.accent)], vec![plain(markdown::plain(item))], width)
            }
            None => wrap(vec![], prose(line, Style::new(), theme), width),
        }
    })
}

fn with_overrulings(line: &str, theme: &Theme) -> Spans {
    let (mut spans, mut done) = (Spans::new(), 0);
    for found in OVERRULED.captures_iter(line) {
        spans.push(plain(&line[done..found.get_match().start()]));
        spans.extend(found.get(1).map(|words| span(words.as_str(), theme.muted.crossed_out())));
        spans.extend(found.get(2).map(|by| span(format!(" ({})", by.as_str()), theme.warn)));
        done = found.get_match().end();
    }
    spans.push(plain(&line[done..]));
    spans
}
