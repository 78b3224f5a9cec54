//! The offline checks. They are few, so that each finding is worth a card.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::cookoff::{ByDimension, Dimension, Kind, Level, Question, Score, Scores, Stakes};
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, Line, Spec, markdown};
use crate::sys::text::{clip, one_line, pattern};

/// Below this size, in bytes of prose, a text without acceptance criteria is only an idea.
const SHORTEST_SPEC: usize = 400;
/// Below this one, a spec can do without non-goals.
const NEEDS_NON_GOALS: usize = 2_400;
/// In bytes. A longer block explains rather than demands.
const LONGEST_CRITERION: usize = 300;
const EXCERPT_CELLS: usize = 160;
const MOST_FINDINGS: usize = 1_000;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b(?:TBD\b|tbd\b|TBC\b|TODO:|FIXME:))|\[TODO\]|\?\?\?|(?i-u:needs clarification[:\]]|\bto be (?:decided|determined|confirmed)\b)",
    )
});
static UNMEASURABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:fast|quick(?:ly)?|snappy|performant|responsive|scalable|intuitive(?:ly)?|user-friendly|easy to use|seamless(?:ly)?|smooth(?:ly)?|robust|reliabl[ey]|reasonabl[ey]|acceptabl[ey]|good enough|works? well|looks? (?:good|nice))(?:[ .,;:!)]|$)",
    )
});
static ONLY_NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)criteria(?:[^:]|$)"));
static SAYS_NONE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^(?:none|n/a|no open|resolved|answered)\b"));

pub fn run(spec: &Spec) -> Vec<Question> {
    let prose = spec.prose();
    let open = listed_questions(spec);
    let mut found = placeholders(spec, &prose, &open);
    found.extend(open.iter().map(|block| {
        let text =
            format!("The spec lists this as open: “{}” What is the answer?", excerpt(spec, block));
        question(Dimension::Assumptions, Stakes::Medium, Some(*block.lines.start()), text)
    }));
    found.extend(unmeasurable(spec, &prose));

    let size: usize = prose.iter().map(|(_, words)| words.len()).sum();
    let covered = |topic| is_covered(spec, &prose, topic, size < SHORTEST_SPEC);
    // The checks know English words only, so in another script an absence proves nothing.
    let legible =
        prose.iter().map(|(_, words)| words.bytes().filter(u8::is_ascii).count()).sum::<usize>()
            * 10
            >= size * 9;
    if (legible || size < SHORTEST_SPEC) && !covered(Topic::Acceptance) {
        let text = "The spec has no acceptance criteria. What must be seen to call it done?";
        found.push(question(Dimension::Acceptance, Stakes::High, None, text.into()));
    }
    if legible && size >= NEEDS_NON_GOALS && !covered(Topic::NonGoals) {
        let text = "The spec names no non-goals. What should a builder leave out?";
        found.push(question(Dimension::Boundaries, Stakes::Medium, None, text.into()));
    }
    within_limit(merge_repeats(found))
}

/// A heading with nothing below it does not count, nor a short text that only names the topic.
fn is_covered(spec: &Spec, prose: &[(Line, String)], topic: Topic, is_short: bool) -> bool {
    let is_heading = |block: &Block| block.kind == BlockKind::Heading;
    let sections = topic::ranges(spec, topic);
    let mut blocks = sections.iter().flat_map(|lines| spec.outline().blocks_in(lines));
    let takes_it_up = |(line, words): &(Line, String)| {
        topic::is_mentioned(topic, words)
            && !(is_short && ONLY_NAMED.is_match(words))
            && !(topic::holds(&sections, *line)
                && spec.outline().block_at(*line).is_some_and(is_heading))
    };
    blocks.any(|block| !is_heading(block) && block.kind != BlockKind::Html)
        || prose.iter().any(takes_it_up)
}

fn within_limit(mut found: Vec<Question>) -> Vec<Question> {
    if let Some(more @ 1..) = found.len().checked_sub(MOST_FINDINGS) {
        found.truncate(MOST_FINDINGS);
        let text = format!(
            "The checks found {more} more than these {MOST_FINDINGS}. Can you settle some in the spec itself, or divide it?"
        );
        found.push(question(Dimension::Goals, Stakes::High, None, text));
    }
    found
}

/// Scores by the findings alone.
pub fn scores(found: &[Question]) -> Scores {
    ByDimension::from_fn(|dimension| {
        let here = found.iter().filter(|question| question.dimension == dimension);
        let before = match here.map(|question| question.stakes.weight()).sum() {
            0 => Level::CLEAR,
            1..=3 => Level::HALF,
            _ => Level::THREE_QUARTERS,
        };
        Score { before, ..Score::default() }
    })
}

fn placeholders(spec: &Spec, prose: &[(Line, String)], listed: &[&Block]) -> Vec<Question> {
    let acceptance = topic::ranges(spec, Topic::Acceptance);
    let non_goals = topic::ranges(spec, Topic::NonGoals);
    let is_listed = |line: &Line| {
        let after = listed.partition_point(|block| block.lines.start() <= line);
        after > 0 && listed[after - 1].lines.contains(line)
    };
    let marked =
        prose.iter().filter(|(line, words)| PLACEHOLDER.is_match(words) && !is_listed(line));
    let ask = |(line, words): &(Line, String)| {
        let dimension = match (topic::holds(&acceptance, *line), topic::holds(&non_goals, *line)) {
            (true, _) => Dimension::Acceptance,
            (_, true) => Dimension::Boundaries,
            _ => Dimension::Goals,
        };
        let heading =
            spec.outline().heading_at(*line).filter(|heading| heading.lines.start() != line);
        let place =
            heading.map_or("The spec".into(), |heading| format!("“{}”", clip(&heading.text, 60)));
        let words = marked_sentences(spec, *line, words);
        let text = format!(
            "{place} has a placeholder: “{}” What goes there?",
            clip(&words, EXCERPT_CELLS)
        );
        question(dimension, Stakes::High, Some(*line), text)
    };
    marked.map(ask).collect()
}

fn marked_sentences(spec: &Spec, line: Line, words: &str) -> String {
    let sentences = spec.sentences_at(line).into_iter().map(|sentence| markdown::plain(&sentence));
    let marked: Vec<_> = sentences.filter(|sentence| PLACEHOLDER.is_match(sentence)).collect();
    if marked.is_empty() { one_line(words) } else { marked.join(" ") }
}

/// The entries under a heading such as "Open questions" that are not ticked or struck off.
fn listed_questions(spec: &Spec) -> Vec<&Block> {
    let ranges = topic::ranges(spec, Topic::OpenQuestions);
    let blocks = ranges.iter().flat_map(|lines| spec.outline().blocks_in(lines));
    let is_open = |block: &&Block| {
        let source = spec.slice(block.lines.clone());
        let is_entry = match block.kind {
            BlockKind::Item { ticked, .. } => block.parent.is_none() && ticked != Some(true),
            BlockKind::Paragraph => source.trim_end().ends_with(['?', '？']),
            _ => false,
        };
        is_entry && !source.contains("~~") && !SAYS_NONE.is_match(&markdown::plain(source))
    };
    blocks.filter(is_open).collect()
}

/// Criteria that rest on a word of taste and hold no number.
fn unmeasurable(spec: &Spec, prose: &[(Line, String)]) -> Vec<Question> {
    let acceptance = topic::ranges(spec, Topic::Acceptance);
    let ask = |(line, words): &(Line, String)| {
        let word =
            UNMEASURABLE.find(words)?.as_str().trim_end_matches(|c: char| !c.is_alphabetic());
        let block = spec.outline().block_at(*line)?;
        let is_criterion = matches!(block.kind, BlockKind::Item { .. } | BlockKind::Paragraph);
        let source =
            Some(spec.slice(block.lines.clone())).filter(|source| source.len() < LONGEST_CRITERION);
        let criterion = markdown::plain(source.filter(|_| is_criterion)?);
        // The number in a label such as `SC-004:` measures nothing.
        let body = criterion
            .split_once(": ")
            .filter(|(label, _)| !label.contains(' '))
            .map_or(&*criterion, |(_, body)| body);
        // The last line of a user story gives a motive, not a criterion.
        (!body.contains(|c: char| c.is_ascii_digit()) && !criterion.starts_with("So that")).then(
            || {
                let text =
                    format!("No test can fail this: “{criterion}” How is “{word}” measured?");
                question(Dimension::Acceptance, Stakes::Medium, Some(*line), text)
            },
        )
    };
    prose.iter().filter(|(line, _)| topic::holds(&acceptance, *line)).filter_map(ask).collect()
}

fn excerpt(spec: &Spec, block: &Block) -> String {
    clip(&markdown::plain(spec.slice(block.lines.clone())), EXCERPT_CELLS).into_owned()
}

/// A question names no line number, so that it keeps its words, and so its id, through edits.
fn question(dimension: Dimension, stakes: Stakes, line: Option<Line>, text: String) -> Question {
    let lines = line.into_iter().collect();
    Question { kind: Kind::Missing, dimension, stakes, lines, text: one_line(&text) }
}

fn merge_repeats(found: Vec<Question>) -> Vec<Question> {
    let mut merged: Vec<Question> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for question in found {
        let place = *places.entry(question.text.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => first.lines.extend(question.lines),
            None => merged.push(question),
        }
    }
    merged
}
