//! Whatever works as a heading, in Markdown, reStructuredText or plain text, and what it says.

use std::sync::LazyLock;

use regex::Regex;

use crate::spec::{BlockKind, Heading, Line, Spec, markdown};
use crate::sys::text::pattern;

/// The level of a line that only looks like a heading, such as `**F1: Import**`.
pub const LABEL_LEVEL: usize = 7;

/// `3.`, `Step 2:`, `US-001`, `Étape II —`, `第三步`, `一、`.
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
    let (number, han) = (r"\d{1,4}(?:\.\d+)*", "[一二三四五六七八九十]+");
    let words = r"(?<word>\p{L}+(?: \p{L}+)?)";
    pattern(&format!(
        r"^[^\p{{L}}\d]*(?:{number}(?:[.)、．:]|\s)|{han}[、.．]|[IVX]+[.)]\s|第(?:{han}|\d+)(?<counter>\p{{L}})段?|{words}(?:[ #-]*{number}[a-z]?|\s(?:[IVX]+|[A-H]|One|Two|Three|Four|Five|Six))(?:[.):：]|\s|$))[\s:：.、—–-]*(?<name>.*)$"
    ))
});

#[derive(Debug, Clone, PartialEq)]
pub struct Numbered<'a> {
    /// The word before the number, in lower case; empty if the number stands alone.
    pub label: String,
    pub name: &'a str,
}

pub fn numbered(title: &str) -> Option<Numbered<'_>> {
    let parts = NUMBERED.captures(title)?;
    let label = parts.name("word").or(parts.name("counter")).map_or("", |word| word.as_str());
    Some(Numbered { label: label.to_lowercase(), name: parts.name("name")?.as_str() })
}

/// Without the `{#id}`, `{.class}` or `{: #id .class }` that some dialects put after a heading.
pub fn without_attributes(title: &str) -> &str {
    let split = title.trim_end().strip_suffix('}').and_then(|it| it.rsplit_once('{'));
    let split = split.filter(|(_, inside)| inside.trim_start().starts_with([':', '#', '.']));
    // In `/loans/{:id}` it is part of a path.
    split.filter(|(words, _)| !words.ends_with('/')).map_or(title, |(words, _)| words.trim_end())
}

/// Every heading, in order, each reaching to the next one as shallow or shallower.
pub fn all(spec: &Spec) -> Vec<Heading> {
    let outline = spec.outline();
    let is_markdown =
        outline.headings.iter().any(|heading| spec.line(*heading.lines.start()).starts_with('#'));
    let mut headings = if is_markdown { outline.headings.clone() } else { adorned(spec) };
    let taken: std::collections::HashSet<_> =
        headings.iter().map(|heading| *heading.lines.start()).collect();
    let paragraphs = outline.blocks.iter().filter(|block| block.kind == BlockKind::Paragraph);
    let first_lines = paragraphs.flat_map(|block| {
        block.lines.clone().take(if headings.is_empty() { usize::MAX } else { 1 })
    });
    let labels: Vec<_> = first_lines
        .filter(|line| !taken.contains(line))
        .filter_map(|line| label(spec, line, is_markdown))
        .collect();
    headings.extend(labels);
    for heading in &mut headings {
        heading.text.truncate(without_attributes(&heading.text).len());
    }
    headings.sort_by_key(|heading| *heading.lines.start());
    Heading::close_all(&mut headings, spec.line_count());
    headings
}

/// Titles that are underlined, and perhaps overlined. Each new style is one level deeper.
fn adorned(spec: &Spec) -> Vec<Heading> {
    let adornment = |line: Line| {
        let text = spec.line(line).trim_end();
        let mark = text.chars().next().filter(|mark| "=-~^\"'*+#".contains(*mark))?;
        (text.len() >= 3 && text.chars().all(|c| c == mark)).then_some(mark)
    };
    let is_blank = |line: Line| spec.line(line).trim().is_empty();
    let mut styles = Vec::new();
    let skipped = spec.line_at(markdown::front_matter_len(spec.text()));
    let title = |(line, text): (Line, &str)| {
        let mark = adornment(line + 1).filter(|_| !is_blank(line) && adornment(line).is_none())?;
        let has_overline = adornment(line - 1) == Some(mark) && is_blank(line.saturating_sub(2));
        (has_overline || is_blank(line - 1)).then(|| {
            styles.extend(Some((mark, has_overline)).filter(|style| !styles.contains(style)));
            let level =
                styles.iter().position(|style| *style == (mark, has_overline)).unwrap_or(0) + 1;
            let first = line - usize::from(has_overline);
            Heading {
                level: level.min(LABEL_LEVEL - 1),
                text: text.trim().to_owned(),
                lines: first..=first,
            }
        })
    };
    spec.numbered().skip(skipped - 1).filter_map(title).collect()
}

/// A short line that is all bold or, in a text with no Markdown headings, reads as a title.
fn label(spec: &Spec, line: Line, is_markdown: bool) -> Option<Heading> {
    let source = spec.line(line).trim();
    // Pasted text may have a no-break space after the marks, which Markdown does not accept.
    if let Some((marks, title)) = source
        .split_once('\u{a0}')
        .filter(|(marks, _)| marks.len() < LABEL_LEVEL && marks.bytes().all(|mark| mark == b'#'))
    {
        return Some(Heading {
            level: marks.len(),
            text: markdown::plain(&format!("# {title}")),
            lines: line..=line,
        });
    }
    let is_bold = source.starts_with("**")
        && source.trim_end_matches(':').ends_with("**")
        && source.matches("**").count() == 2;
    let may_be_title = is_bold || !is_markdown;
    let text =
        Some(source).filter(|source| may_be_title && source.len() < 160).map(markdown::plain)?;
    let is_numbered = numbered(&text).is_some_and(|title| !title.label.is_empty());
    let reads_as_title = !is_markdown
        && source.len() < 40
        && (source.ends_with(':')
            || source.len() > 3
                && source == source.to_uppercase()
                && source != source.to_lowercase());
    (is_numbered || reads_as_title).then(|| Heading {
        level: LABEL_LEVEL - usize::from(!is_numbered),
        text,
        lines: line..=line,
    })
}
