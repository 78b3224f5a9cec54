//! Finds what to colour in Markdown and code. It can take a while, so it runs off the UI loop.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::spec::{Spec, markdown};

/// Some grammars take very long on minified code.
const LONGEST_LINE: usize = 2_000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static SCOPES: LazyLock<Vec<(Scope, Token)>> = LazyLock::new(|| {
    let named = [
        ("comment", Token::Comment),
        ("string", Token::String),
        ("constant", Token::Number),
        ("keyword.operator", Token::Plain),
        ("keyword", Token::Keyword),
        ("storage", Token::Keyword),
        ("entity", Token::Name),
        ("support", Token::Name),
        ("variable.function", Token::Name),
    ];
    named.into_iter().filter_map(|(name, token)| Some((Scope::new(name).ok()?, token))).collect()
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Plain,
    Heading,
    Strong,
    Emphasis,
    Code,
    Link,
    Marker,
    Comment,
    String,
    Number,
    Keyword,
    Name,
}

/// One token for each byte of a text.
pub type Tokens = Vec<Token>;

/// Fenced blocks: their language, and where their lines are.
type Fences = Vec<(String, Vec<Range<usize>>)>;

/// Colours `text` as `language`, or else as Markdown: first without its code, which is the slow part.
pub fn all(text: &Spec, language: Option<String>, mut show: impl FnMut(Tokens)) {
    let length = text.text().len();
    let (mut tokens, fences) = match language {
        Some(language) => {
            (vec![Token::Plain; length], vec![(language, Vec::from_iter(Some(0..length)))])
        }
        None => markdown(text),
    };
    show(tokens.clone());
    fences.iter().for_each(|(language, pieces)| code(text.text(), language, pieces, &mut tokens));
    show(tokens);
}

fn markdown(spec: &Spec) -> (Tokens, Fences) {
    let text = spec.text();
    let skipped = markdown::front_matter_len(text);
    let (mut tokens, mut fences) = (vec![Token::Plain; text.len()], Fences::new());
    tokens[..skipped].fill(Token::Comment);
    let mut in_fence = false;
    for (event, span) in markdown::parser(&text[skipped..]).into_offset_iter() {
        let mut span = span.start + skipped..span.end + skipped;
        let token = match event {
            Event::Start(Tag::Heading { .. }) => Token::Heading,
            Event::Start(Tag::Strong | Tag::TableHead) => Token::Strong,
            Event::Start(Tag::Emphasis) => Token::Emphasis,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => Token::Link,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                in_fence = true;
                fences.push((
                    info.split([' ', ',', '{']).next().unwrap_or_default().to_owned(),
                    Vec::new(),
                ));
                Token::Comment
            }
            Event::End(TagEnd::CodeBlock) => {
                in_fence = false;
                continue;
            }
            Event::Text(_) if in_fence => {
                fences.last_mut().into_iter().for_each(|(_, lines)| lines.push(span.clone()));
                Token::Plain
            }
            Event::Start(Tag::Item) => {
                let item = &text[span.clone()];
                let indent = item.len() - item.trim_start().len();
                span.end =
                    span.start + indent + item[indent..].find(char::is_whitespace).unwrap_or(0);
                Token::Marker
            }
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => Token::Code,
            Event::Html(_) | Event::InlineHtml(_) | Event::Rule => Token::Comment,
            Event::TaskListMarker(_) => Token::Marker,
            _ => continue,
        };
        tokens[span].fill(token);
    }
    (tokens, fences)
}

/// Colours the `pieces` of `text` as `language`, which is a name or a file ending.
fn code(text: &str, language: &str, pieces: &[Range<usize>], tokens: &mut Tokens) {
    let Some(syntax) = Some(language)
        .filter(|name| !name.is_empty())
        .and_then(|name| SYNTAXES.find_syntax_by_token(name))
    else {
        return;
    };
    let (mut state, mut stack) = (ParseState::new(syntax), ScopeStack::new());
    for piece in pieces {
        let mut offset = piece.start;
        for line in text[piece.clone()].split_inclusive('\n') {
            let parsed = Some(line)
                .filter(|line| line.len() <= LONGEST_LINE)
                .and_then(|line| state.parse_line(line, &SYNTAXES).ok());
            for (span, operation) in ScopeRangeIterator::new(&parsed.unwrap_or_default(), line) {
                let _ = stack.apply(operation);
                let token =
                    |scope: &Scope| SCOPES.iter().find(|(known, _)| known.is_prefix_of(*scope));
                let token = stack
                    .as_slice()
                    .iter()
                    .rev()
                    .find_map(token)
                    .map_or(Token::Plain, |(_, token)| *token);
                tokens[offset + span.start..offset + span.end].fill(token);
            }
            offset += line.len();
        }
    }
}
