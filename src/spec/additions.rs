//! Adds sentences to a spec for good, each after its block, so that the rest renders as before.

use std::cmp::Reverse;
use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::insert::{self, Reach};
use super::splice::{self, Splice};
use super::{BlockKind, Line, Spec, markdown, strike};

/// Above the sentences that concern no line, which would else read as part of the last section.
const HEADING: &str = "Further decisions";

pub struct Addition {
    pub about: Option<Line>,
    /// Plain words.
    pub sentence: String,
}

/// The splices for `additions` and for the `marks` that strike words out, in order. `None` if they
/// would change how the rest renders.
pub fn splices(spec: &Spec, additions: &[Addition], marks: &[Splice]) -> Option<Vec<Splice>> {
    [Reach::InsideLists, Reach::TopLevel].into_iter().find_map(|reach| {
        // The sort keeps a mark at the end of a line ahead of the sentences after that line.
        let marks = marks.iter().map(|mark| (mark.clone(), false));
        let mut all: Vec<_> =
            marks.chain(placed(spec, additions, reach)?.into_iter().map(|it| (it, true))).collect();
        all.sort_by_key(|(splice, _)| splice.bytes.start);

        let (mut added, mut growth) = (Vec::new(), 0);
        for (Splice { bytes, text }, is_addition) in &all {
            if *is_addition {
                added.push(bytes.start + growth..bytes.start + growth + text.len());
            }
            growth += text.len();
        }
        let all: Vec<_> = all.into_iter().map(|(splice, _)| splice).collect();
        let new = splice::within(spec.text(), 0..spec.text().len(), &all);
        let (rest, shown) = rendering(&new, &added);
        (rest == rendering(spec.text(), &[]).0 && shown == added.len()).then_some(all)
    })
}

/// Plain words as a line of Markdown that opens no heading, quote, list or table.
pub fn as_line(words: &str) -> String {
    let mut line = markdown::literal(words);
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let openers: &[_] = if digits == 0 { &["#", ">", "-", "+", "=", "|"] } else { &[". ", ") "] };
    if openers.iter().any(|opener| line[digits..].starts_with(opener)) {
        line.insert(digits, '\\');
    }
    line
}

/// Puts whole blocks after `line`, with a blank line on each side.
pub fn blocks_after(spec: &Spec, line: Line, blocks: &str) -> Splice {
    let gap = if spec.line(line + 1).trim().is_empty() { "" } else { "\n" };
    Splice::insertion(spec.end_of(line), format!("\n\n{blocks}{gap}"))
}

fn placed(spec: &Spec, additions: &[Addition], reach: Reach) -> Option<Vec<Splice>> {
    let end = insert::last_safe_line(spec);
    // What concerns no line goes to the first file, and not to the end of a task list.
    let (first, start) = spec.first_file();
    let end_of_first = spec.line_at(start) - 1 + insert::last_safe_line(&first);
    let place = |addition: &Addition| {
        let introduced = addition.about.and_then(|line| introduced_by(spec, line));
        let reach = if introduced.is_some() { Reach::TopLevel } else { reach };
        let end = if addition.about.is_some() { end } else { end_of_first };
        (insert::place(spec, introduced.or(addition.about), reach, end), addition.about.is_none())
    };
    let mut placed: Vec<_> =
        additions.iter().map(|it| (place(it), as_line(&it.sentence))).collect();
    placed.sort_by_key(|(place, _)| *place);

    let has_heading = first.outline().headings.last().is_some_and(|last| last.text == HEADING);
    let groups = placed.chunk_by(|left, right| left.0 == right.0);
    let splice = |group: &[((insert::Place, bool), String)]| {
        let ((line, Reverse(indent)), is_general) = group[0].0;
        let sentences: Vec<_> = group.iter().map(|(_, sentence)| sentence.as_str()).collect();
        if indent > 0 {
            let bullet = format!("\n{}- ", " ".repeat(indent));
            let bullets = format!("{bullet}{}", sentences.join(&bullet));
            return Some(Splice::insertion(spec.end_of(line), bullets));
        }
        let heading =
            if is_general && !has_heading { format!("## {HEADING}\n\n") } else { String::new() };
        (line > 0).then(|| blocks_after(spec, line, &(heading + &sentences.join("\n\n"))))
    };
    groups.map(splice).collect()
}

/// The start of what the paragraph at `line` leads up to with a colon. Nothing comes between them.
fn introduced_by(spec: &Spec, line: Line) -> Option<Line> {
    let block = spec.outline().block_at(line).filter(|it| it.kind == BlockKind::Paragraph)?;
    let last = *block.lines.end();
    let next = spec.outline().blocks_in(&(last + 1..=spec.line_count())).first()?;
    let introduces = spec.line(last).trim_end().trim_end_matches('*').ends_with([':', '：']);
    (introduces && next.kind != BlockKind::Heading).then_some(*next.lines.start())
}

/// What `text` renders as, without strikes and without what starts in `added`; and in how many of
/// those ranges a paragraph or list item starts.
fn rendering<'a>(text: &'a str, added: &[Range<usize>]) -> (Vec<Event<'a>>, usize) {
    let skipped = markdown::front_matter_len(text);
    let (mut kept, mut shown) = (Vec::new(), Vec::new());
    for (event, span) in markdown::parser(&text[skipped..]).into_offset_iter() {
        let start = span.start + skipped;
        let place = added.partition_point(|range| range.end <= start);
        match event {
            _ if added.get(place).is_some_and(|range| range.contains(&start)) => {
                if matches!(event, Event::Start(Tag::Paragraph | Tag::Item)) {
                    shown.push(place);
                }
            }
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {}
            Event::InlineHtml(tag) if strike::TAGS.contains(&&*tag) => {}
            event => kept.push(event),
        }
    }
    shown.dedup();
    (pulldown_cmark::TextMergeStream::new(kept.into_iter()).collect(), shown.len())
}
