//! Finds the requirements that a task cites, in whichever file they are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::spec::{Block, BlockKind, FileKind, Heading, Line, Lines, Spec, markdown, topic};
use crate::sys::text::pattern;
use crate::tickets::headings::{self, numbered};

/// The word in `_Requirements: 1.1, 2.3_`, as Kiro also writes it in other languages.
const REQUIREMENT: &str = "requirements?|requisitos?|requerimientos?|exigences?|anforderung(?:en)?|требовани[ея]|要件|需求|요구사항";
const NUMBER: &str = r"[0-9]{1,3}(?:\.[0-9]{1,3})?";

/// `FR-001`, `US1`, `User Story 1` or `Property 5`, or a range such as `FR-001 to FR-004`.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b)(?<kind>[A-Z]{1,5}|User Story |Property )-?(?<first>[0-9]{1,4})(?<letter>[a-z])?(?-u:\b)(?:(?:–|\.\.|-| - | – | to | through )[A-Z]{0,5}-?(?<last>[0-9]{1,4})(?-u:\b))?",
    )
});
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)(?:{REQUIREMENT})[*_:：\s]+(?<numbers>{NUMBER}(?:(?:[,;、，&–-]|and|\([^)]*\)|\s)+{NUMBER})*)"
    ))
});
static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"\([^)]*\)|(?<first>{NUMBER})(?:\s*[–-]\s*(?<last>{NUMBER}))?"))
});
static OPENS_WITH_NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i)^[\s*_-]*(?:validates[*:\s]+(?:{REQUIREMENT})|(?:{REQUIREMENT})\**[:：])[*_\s]*\S"
    ))
});
static NUMBERED_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i)^(?:(?:{REQUIREMENT})\s*)?(?<number>[0-9]{{1,3}})(?:[.:：]?\s|[:：]|$)"))
});
/// `2.1 WHEN …`, as in Kiro's `bugfix.md`.
static CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\s*#-]*(?<number>[0-9]{1,3})\.(?<clause>[0-9]{1,3})[*.:]*\s"));

/// Kind, number and sub-number: `("FR", 1, 0)` or `("", 2, 3)`. In this order ranges are ranges.
type Key = (String, u32, u32);

#[derive(Debug, Clone, Default)]
pub struct Citation {
    pub lines: Vec<Lines>,
    /// Whether it is a story or part of one, which concerns only the tasks that cite it.
    pub is_story: bool,
    /// The first line of each criterion in it.
    pub criteria: Vec<Line>,
}

/// All that a task could cite.
#[derive(Default)]
pub struct Index {
    by_key: BTreeMap<Key, Citation>,
    /// OpenSpec's requirements, whose names are their ids; in lower case.
    by_name: Vec<(String, Citation)>,
}

pub fn is_list_of_requirements(line: &str) -> bool {
    OPENS_WITH_NUMBERS.is_match(line)
}

impl Index {
    /// `list` is where the tasks are, which define nothing.
    pub fn of(spec: &Spec, list: &[Lines]) -> Self {
        let mut index = Self::default();
        for heading in headings::all(spec) {
            if !topic::holds(list, *heading.lines.start()) {
                index.add_section(spec, &heading);
            }
        }
        for (line, text) in spec.numbered().filter(|(line, _)| !topic::holds(list, *line)) {
            index.add_line(spec, line, text);
        }
        index
    }

    pub fn cited_in(&self, text: &str) -> Vec<&Citation> {
        let codes = CODE.captures_iter(text).filter_map(|code| {
            let first = key(&code)?;
            let last = code.name("last").and_then(|last| last.as_str().parse().ok());
            Some((last.map_or(first.clone(), |last| (first.0.clone(), last, u32::MAX)), first))
        });
        let lists = NUMBERS.captures_iter(text).filter_map(|found| found.name("numbers"));
        let numbers = lists.flat_map(|list| SPAN.captures_iter(list.as_str())).filter_map(|span| {
            let first = number(span.name("first")?.as_str())?;
            let last = match span.name("last").and_then(|last| number(last.as_str())) {
                // "1.2-4"
                Some((kind, clause, 0)) if first.2 > 0 => (kind, first.1, clause),
                last => last.unwrap_or(first.clone()),
            };
            Some((last, first))
        });
        let spans = codes.chain(numbers).map(|(last, first)| first.clone()..=last.max(first));
        let by_key = spans.flat_map(|span| self.by_key.range(span)).map(|(_, citation)| citation);
        let words = text.to_lowercase();
        let by_name = self.by_name.iter().filter(|(name, _)| words.contains(name));
        by_key.chain(by_name.map(|(_, citation)| citation)).collect()
    }

    fn add_section(&mut self, spec: &Spec, heading: &Heading) {
        let blocks = spec.outline().blocks_in(&heading.lines).iter();
        let is_criterion = |block: &&Block| {
            matches!(block.kind, BlockKind::Item { numbered: true, .. }) && block.parent.is_none()
        };
        let criteria: Vec<_> = blocks.filter(is_criterion).map(|it| it.lines.clone()).collect();
        let whole = |is_story: bool| Citation {
            lines: vec![heading.lines.clone()],
            is_story,
            criteria: criteria.iter().map(|lines| *lines.start()).filter(|_| is_story).collect(),
        };
        let has_label = numbered(&heading.text).is_some_and(|title| !title.label.is_empty());
        let requirement = NUMBERED_REQUIREMENT
            .captures(&heading.text)
            .filter(|_| has_label || is_in_requirements(spec, *heading.lines.start()))
            .and_then(|parts| parts["number"].parse().ok());

        if let Some(name) = heading.text.strip_prefix("Requirement: ") {
            // One word, such as "Export", is in a task by chance.
            if name.trim().contains(' ') {
                self.by_name.push((name.trim().to_lowercase(), whole(false)));
            }
        } else if let Some(number) = requirement {
            self.by_key.entry((String::new(), number, 0)).or_insert(whole(true));
            let Some(first) = criteria.first() else { return };
            let story = *heading.lines.start()..=first.start() - 1;
            for (place, lines) in (1..).zip(&criteria) {
                let written = spec.line(*lines.start()).trim_start().split(['.', ')']).next();
                // Markdown lets every item be "1.".
                let clause = written.and_then(|it| it.parse().ok()).unwrap_or(0).max(place);
                self.by_key.entry((String::new(), number, clause)).or_insert(Citation {
                    lines: vec![story.clone(), lines.clone()],
                    is_story: true,
                    criteria: vec![*lines.start()],
                });
            }
        } else if let Some(key) = opening_code(&heading.text) {
            let is_story = key.0 == "US";
            self.by_key.entry(key).or_insert(whole(is_story));
        }
    }

    /// A paragraph, list item or table row that opens with its id.
    fn add_line(&mut self, spec: &Spec, line: Line, text: &str) {
        let Some(block) = spec.outline().block_at(line) else { return };
        let lines = match block.kind {
            BlockKind::Item { .. } if *block.lines.start() == line => block.lines.clone(),
            BlockKind::Paragraph if *block.lines.start() == line && !CLAUSE.is_match(text) => {
                block.lines.clone()
            }
            BlockKind::Paragraph | BlockKind::Table => line..=line,
            _ => return,
        };
        let clause = CLAUSE.captures(text).filter(|_| is_in_requirements(spec, line));
        let clause = clause.and_then(|it| number(&format!("{}.{}", &it["number"], &it["clause"])));
        let code = || opening_code(text.trim_start_matches(|c: char| !c.is_alphabetic()));
        if let Some(key) = clause.or_else(code) {
            let citation = Citation { lines: vec![lines], is_story: false, criteria: Vec::new() };
            self.by_key.entry(key).or_insert(citation);
        }
    }
}

/// The words of the list item that starts on `line`.
pub fn statement(spec: &Spec, line: Line) -> String {
    markdown::plain(spec.slice(spec.block_around(line)))
}

fn is_in_requirements(spec: &Spec, line: Line) -> bool {
    spec.file_at(line).is_some_and(|file| file.kind == FileKind::Requirements)
}

/// The code that `text` defines, as in `**FR-001**: The system…`. "S3 holds it" defines none.
fn opening_code(text: &str) -> Option<Key> {
    let code = CODE.captures(text).filter(|code| text.starts_with(&code[0]))?;
    let rest = text[code[0].len()..].trim_start();
    let is_set_off =
        code[0].contains(['-', ' ']) || rest.starts_with([':', '*', '|', '-', '–', '—', '.']);
    key(&code).filter(|_| is_set_off)
}

fn key(code: &Captures<'_>) -> Option<Key> {
    let kind = if &code["kind"] == "User Story " { "US" } else { &code["kind"] };
    let letter = code.name("letter").map_or(0, |letter| letter.as_str().as_bytes()[0]);
    Some((kind.to_owned(), code["first"].parse().ok()?, letter.into()))
}

fn number(text: &str) -> Option<Key> {
    let (number, clause) = text.split_once('.').unwrap_or((text, "0"));
    Some((String::new(), number.parse().ok()?, clause.parse().ok()?))
}
