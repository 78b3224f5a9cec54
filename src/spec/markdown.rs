//! The Markdown dialect that jeff reads, and how foreign text is written into it.

use std::borrow::Cow;

use pulldown_cmark::{Event, Options, Parser};

use crate::sys::text::one_line;

/// Parses as GitHub does.
pub fn parser(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options)
}

/// The length in bytes of YAML or TOML front matter. `text` has `\n` line ends.
///
/// The parser's own option also takes a rule in mid-document for front matter.
pub fn front_matter_len(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next() else { return 0 };
    let closers: &[&str] = match first.trim_end() {
        "---" => &["---", "..."],
        "+++" => &["+++"],
        _ => return 0,
    };
    let (mut length, mut has_key) = (first.len(), false);
    for line in lines {
        length += line.len();
        if closers.contains(&line.trim_end()) {
            return if has_key { length } else { 0 };
        }
        let is_key = |key: &str| !key.is_empty() && !key.trim_end().contains([' ', '#', '*']);
        has_key |= line.split_once([':', '=']).is_some_and(|(key, _)| is_key(key));
    }
    0
}

/// `text` as one line that renders as its own words. Code spans stay code; nothing else is markup.
pub fn literal(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::with_capacity(text.len());
    let mut done = 0;
    for (event, span) in Parser::new(&text).into_offset_iter() {
        if matches!(&event, Event::Code(code) if !code.contains("<!--")) {
            escape(&text[done..span.start], &mut escaped);
            escaped.push_str(&text[span.clone()]);
            done = span.end;
        }
    }
    escape(&text[done..], &mut escaped);
    escaped
}

fn escape(prose: &str, out: &mut String) {
    for (offset, c) in prose.char_indices() {
        let starts_entity = || prose[offset + 1..].starts_with(|next: char| next != ' ');
        let inside_word = || prose[..offset].ends_with(char::is_alphanumeric);
        match c {
            '<' => out.push_str("&lt;"),
            '&' if starts_entity() => out.push_str("&amp;"),
            '_' if !inside_word() => out.push_str("\\_"),
            '\\' | '`' | '*' | '[' | ']' | '~' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
}

/// `text` as a code block whose fence is longer than any in it, so that nothing in it is markup.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

pub fn quoted(text: &str) -> String {
    let line = |line: &str| if line.is_empty() { ">".to_owned() } else { format!("> {line}") };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// `text` without its HTML comments. One that is shown as code stays.
pub fn without_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("<!--") {
        return text.into();
    }
    let (mut kept, mut done) = (String::new(), 0);
    for (event, span) in parser(text).into_offset_iter() {
        if !matches!(event, Event::Html(_) | Event::InlineHtml(_)) {
            continue;
        }
        while let Some(found) =
            text.get(span.start.max(done)..span.end).and_then(|it| it.find("<!--"))
        {
            let start = span.start.max(done) + found;
            kept.push_str(&text[done..start]);
            done = text[start + 2..].find("-->").map_or(text.len(), |end| start + end + 5);
        }
    }
    (kept + &text[done..]).into()
}

/// The words of a piece of Markdown, without its markup.
pub fn plain(markdown: &str) -> String {
    words(markdown, false)
}

/// As [`plain`], for a sentence that may be about a tag, such as "`<div>` is escaped".
pub fn plain_with_tags(markdown: &str) -> String {
    words(&without_comments(markdown.trim_start()), true)
}

fn words(markdown: &str, keeps_tags: bool) -> String {
    let mut words = String::new();
    for event in parser(markdown.trim_start()) {
        match event {
            Event::Text(text) | Event::Code(text) => words.push_str(&text),
            Event::Html(tag) | Event::InlineHtml(tag) if keeps_tags => words.push_str(&tag),
            Event::SoftBreak | Event::HardBreak | Event::Start(pulldown_cmark::Tag::Item) => {
                words.push(' ')
            }
            Event::End(pulldown_cmark::TagEnd::Paragraph | pulldown_cmark::TagEnd::Item) => {
                words.push(' ');
            }
            _ => {}
        }
    }
    one_line(&words)
}
