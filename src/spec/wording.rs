//! What a spec says, apart from how it is laid out, so that a formatter changes nothing here.
//!
//! Marks and anchors are stored in grilled files. A change to how they are made needs a migration.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};
use regex::{Captures, Regex};

use super::{Block, grouping, markdown};
use crate::sys::text::{mark, pattern};

/// Starts a block, once more for each list around it.
pub const BLOCK_START: char = '\u{1}';

/// A key of YAML whose value is one short string, which no formatter wraps.
static QUOTED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^[\s-]*[\w-]+:\s+["']([^\s"']*)["']\s*$"#));

/// Prettier changes the case of hexadecimal numbers and colours, and closes tags such as `<br>`.
static RESPELLED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:\b0x|#)[0-9a-f]+\b|<!doctype|/>"));

/// What counts in a piece of text, beside its letters and digits.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    /// All but spacing. The parser has taken the marks of emphasis out.
    Prose,
    /// Also where there is a space, as in `rm -r build /tmp`.
    Code,
    /// All but spacing, and how deep each line is nested.
    Python,
    /// Prettier changes which quotes it has, and its last commas.
    Data,
    /// Prettier also adds and removes quotes, semicolons and round brackets that are not needed.
    Script,
    /// As a script, and also how its keys are nested. Prettier changes how lists are indented.
    Yaml,
    /// Prettier changes all of its marks.
    Markdown,
}

impl Dialect {
    fn of(language: &str) -> Self {
        match language {
            "python" | "py" => Self::Python,
            "json" | "jsonc" => Self::Data,
            "js" | "javascript" | "jsx" | "mjs" | "cjs" | "ts" | "typescript" | "tsx" | "json5"
            | "css" | "scss" | "less" | "graphql" | "html" | "vue" => Self::Script,
            "yaml" | "yml" => Self::Yaml,
            "md" | "markdown" => Self::Markdown,
            _ => Self::Code,
        }
    }

    fn counts_indent_of(self, line: &str) -> bool {
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        match self {
            Self::Python => true,
            // A line that ends with a comma is part of a `{…}` that Prettier has wrapped.
            Self::Yaml => {
                let key = line.trim().split_once(':').filter(|(_, value)| !value.ends_with(','));
                key.is_some_and(|(name, _)| is_name(name))
            }
            Self::Prose | Self::Code | Self::Data | Self::Script | Self::Markdown => false,
        }
    }

    fn counts(self, c: char) -> bool {
        match self {
            _ if c.is_whitespace() => false,
            Self::Prose | Self::Code | Self::Python => true,
            Self::Data => c != ',',
            Self::Script | Self::Yaml => !matches!(c, '"' | '\'' | ',' | ';' | '(' | ')'),
            Self::Markdown => c.is_alphanumeric(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Wording {
    /// With no spacing and no markup.
    pub words: String,
    /// Where each line's words start, and then where the last one's end.
    starts: Vec<usize>,
    /// For each block of the outline, its mark and how many before it have the same.
    pub blocks: Vec<(String, usize)>,
    pub by_mark: HashMap<String, Vec<usize>>,
}

impl Wording {
    /// `lines` are where the lines of `text` start.
    pub fn of(text: &str, lines: &[usize], blocks: &[Block]) -> Self {
        let mut wording = Self::default();
        wording.read(text, lines);
        let mut last: Option<(&RangeInclusive<usize>, String)> = None;
        for (index, block) in blocks.iter().enumerate() {
            // Lists may nest many times on one line.
            let same = last.take().filter(|(lines, _)| **lines == block.lines);
            let own =
                same.map_or_else(|| mark(wording.words_in(block.lines.clone())), |(_, own)| own);
            let alike = wording.by_mark.entry(own.clone()).or_default();
            wording.blocks.push((own.clone(), alike.len()));
            alike.push(index);
            last = Some((&block.lines, own));
        }
        wording
    }

    fn read(&mut self, text: &str, lines: &[usize]) {
        let front = markdown::front_matter_len(text);
        self.add(1, &text[..front], Dialect::Script);
        let (mut dialect, mut depth, mut indents) = (Dialect::Prose, 0, Vec::new());
        let mut script = String::new();
        for (event, span) in markdown::parser(&text[front..]).into_offset_iter() {
            let line = lines.partition_point(|start| *start <= front + span.start).max(1);
            match event {
                Event::Text(text) if matches!(dialect, Dialect::Python | Dialect::Yaml) => {
                    for code in text.lines().filter(|code| !code.trim().is_empty()) {
                        if dialect.counts_indent_of(code) {
                            let own = code.len() - code.trim_start().len();
                            indents.retain(|outer| *outer < own);
                            self.add(line, &format!("→{}", indents.len()), dialect);
                            indents.push(own);
                        }
                        self.add(line, code, dialect);
                        let value =
                            QUOTED_VALUE.captures(code).filter(|_| dialect == Dialect::Yaml);
                        let marks =
                            value.iter().flat_map(|value| value[1].matches([',', ';', '(', ')']));
                        self.add(line, &marks.collect::<String>(), Dialect::Prose);
                    }
                }
                Event::Text(text) if dialect == Dialect::Script => {
                    let respelled = |found: &Captures| found[0].to_lowercase().replace('/', "");
                    let text = RESPELLED.replace_all(&text, respelled);
                    self.add(line, &text, dialect);
                    script.push_str(&text);
                }
                Event::Text(text) | Event::FootnoteReference(text) => {
                    self.add(line, &text, dialect)
                }
                Event::Code(text) => self.add(line, text.trim(), Dialect::Code),
                Event::Html(text) | Event::InlineHtml(text) => {
                    self.add(line, &text, Dialect::Prose)
                }
                Event::Start(Tag::Link {
                    link_type: LinkType::Autolink | LinkType::Email, ..
                }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    self.add(line, &dest_url, Dialect::Prose)
                }
                Event::Start(Tag::Strikethrough) => self.add(line, "~", dialect),
                Event::Start(Tag::TableCell) => self.add(line, "|", dialect),
                Event::TaskListMarker(true) => self.add(line, "✓", dialect),
                Event::Start(Tag::List(_)) => depth += 1,
                Event::End(TagEnd::List(_)) => depth -= 1,
                // Whether an item's text is a paragraph depends only on the blank lines around it.
                Event::Start(Tag::Paragraph) if depth > 0 => {}
                Event::Start(Tag::Paragraph | Tag::Item | Tag::Heading { .. }) => {
                    self.add(line, &BLOCK_START.to_string().repeat(1 + depth.min(8)), dialect);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    dialect = Dialect::of(info.split_whitespace().next().unwrap_or_default());
                    self.add(line, " ", dialect);
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                    dialect = Dialect::Code;
                    self.add(line, " ", dialect);
                }
                Event::End(TagEnd::CodeBlock) => {
                    self.add_groups(line, &std::mem::take(&mut script));
                    self.add(line, " ", dialect);
                    dialect = Dialect::Prose;
                    indents.clear();
                }
                // markdownlint takes these off a heading.
                Event::End(TagEnd::Heading(_)) => {
                    let start = self.starts.last().copied().unwrap_or(0);
                    let kept =
                        self.words[start..].trim_end_matches(['.', ',', ';', ':', '!']).len();
                    self.words.truncate(start + kept);
                }
                _ => {}
            }
        }
        self.add(lines.len() + 1, "", dialect);
    }

    /// Says where the brackets that matter stand, by how many characters count before each.
    fn add_groups(&mut self, line: usize, script: &str) {
        let counted = script.char_indices().filter(|(_, c)| Dialect::Script.counts(*c));
        let counted: Vec<_> = counted.map(|(offset, _)| offset).collect();
        for inside in grouping::needed_brackets(script) {
            let [first, last] =
                [inside.start, inside.end].map(|end| counted.partition_point(|at| *at < end));
            self.add(line, &format!("({first}-{last})"), Dialect::Code);
        }
    }

    fn add(&mut self, line: usize, text: &str, dialect: Dialect) {
        self.starts.resize(line.max(self.starts.len()), self.words.len());
        for (index, piece) in text.split(|c| !dialect.counts(c)).enumerate() {
            if index > 0 && dialect == Dialect::Code && !self.words.ends_with(' ') {
                self.words.push(' ');
            }
            // "1, 5" is not "15".
            let is_digit = |c: char| c.is_ascii_digit();
            if piece.starts_with(is_digit) && self.words.ends_with(is_digit) {
                self.words.push(' ');
            }
            self.words.push_str(piece);
        }
    }

    pub fn words_in(&self, lines: RangeInclusive<usize>) -> &str {
        let start = |line: usize| {
            self.starts.get(line.saturating_sub(1)).copied().unwrap_or(self.words.len())
        };
        self.words.get(start(*lines.start())..start(lines.end().saturating_add(1))).unwrap_or("")
    }
}
