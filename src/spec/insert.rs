//! Puts notes and a stamp into a spec so that the rest renders as before, and takes them out
//! again byte for byte.
//!
//! An insertion goes in just before a line's ending and brings its own line breaks, so a missing
//! final newline and mixed endings need no special care. If the spec itself shows jeff's markers,
//! ours get one more `~` than any of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{Block, BlockKind, Line, Spec, markdown, saved_lines};

const OPEN: &str = "<!-- jeff:";
const CLOSE: &str = "<!-- /jeff -->";
const END: &str = " -->";
pub const STAMP: &str = "stamp ";

/// A blockquote to insert.
#[derive(Debug, Clone, Default)]
pub struct Note {
    /// Names the note in its opening marker.
    pub label: String,
    /// The line that it concerns; without one it goes to the end, and with 0 to the start.
    pub about: Option<Line>,
    /// Markdown, one line each.
    pub lines: Vec<String>,
    /// Comments that follow it, one line each.
    pub comments: Vec<String>,
}

/// Where a note goes: after this line, at this indent. Line 0 is before everything.
pub(super) type Place = (Line, Reverse<usize>);

/// How near to its line a note is put.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    InsideLists,
    TopLevel,
}

/// The spec as it was `saved`, with `notes`. The last one's label must start with [`STAMP`].
pub fn insert(saved: &str, spec: &Spec, notes: &[Note]) -> String {
    let open = format!("{OPEN}{}", "~".repeat(marker_depth(saved).map_or(0, |depth| depth + 1)));
    let end = last_safe_line(spec);

    let places = |reach| {
        let mut places: BTreeMap<Place, Vec<&Note>> = BTreeMap::new();
        for note in notes {
            places.entry(place(spec, note.about, reach, end)).or_default().push(note);
        }
        places
    };
    // A few odd lists cannot take a note without a change in how they render.
    let near = places(Reach::InsideLists);
    let has_list_notes = near.keys().any(|(_, indent)| indent.0 > 0);
    let is_safe = !has_list_notes
        || renders_alike(spec.text(), &splice(spec.text(), &outlines(&near), &open), &open);
    splice(saved, &if is_safe { near } else { places(Reach::TopLevel) }, &open)
}

/// One short note in each place, which is as good a probe as all of them and quicker to parse.
fn outlines(places: &BTreeMap<Place, Vec<&Note>>) -> BTreeMap<Place, Vec<&'static Note>> {
    static PROBE: LazyLock<Note> =
        LazyLock::new(|| Note { lines: vec!["x".into()], ..Note::default() });
    places.keys().map(|place| (*place, vec![&*PROBE])).collect()
}

/// JSON that cannot end the comment which hides it.
pub fn hidden(json: &str) -> String {
    json.replace('>', "\\u003e").replace('<', "\\u003c")
}

/// A grilled text with another stamp.
pub fn with_stamp(grilled: &str, new: &str) -> String {
    match stamp_span(grilled) {
        Some(span) => [&grilled[..span.start], new, &grilled[span.end..]].concat(),
        None => grilled.to_owned(),
    }
}

/// `text` without jeff's insertions. A text with no stamp has none.
pub fn strip(text: &str) -> String {
    without(text, &insertions(text))
}

/// The same, given the insertions of `text`.
pub fn without(text: &str, found: &[Insertion<'_>]) -> String {
    if !found.iter().any(|insertion| insertion.label.starts_with(STAMP)) {
        return text.to_owned();
    }
    let mut original = String::with_capacity(text.len());
    let mut done = 0;
    for Insertion { span, .. } in found {
        original.push_str(&text[done..span.start.max(done)]);
        done = span.end;
    }
    original + &text[done..]
}

/// The stamp of a grilled text.
pub fn stamp(text: &str) -> Option<&str> {
    stamp_span(text).map(|span| &text[span])
}

fn stamp_span(text: &str) -> Option<Range<usize>> {
    let Insertion { label, span, .. } =
        insertions(text).into_iter().rfind(|found| found.label.starts_with(STAMP))?;
    let start = span.start + text[span].find(STAMP)?;
    Some(start + STAMP.len()..start + label.len())
}

pub struct Insertion<'a> {
    pub label: &'a str,
    /// The lines between its markers, without their indent.
    pub lines: Vec<&'a str>,
    /// The bytes that were inserted.
    pub span: Range<usize>,
}

/// The insertions of a grilled text, in order.
pub fn insertions(text: &str) -> Vec<Insertion<'_>> {
    let Some(depth) = marker_depth(text) else { return Vec::new() };
    let open = format!("{OPEN}{}", "~".repeat(depth));
    let first = text.len() - text.trim_start_matches('\u{feff}').len();
    let (mut found, mut current, mut lines) = (Vec::new(), None, Vec::new());
    let (mut offset, mut leading_end) = (first, first);
    for (line, ending) in saved_lines(&text[first..]) {
        let bare = line.trim_matches([' ', '\t']);
        if let Some(label) = bare.strip_prefix(&open).and_then(|rest| rest.strip_suffix(END)) {
            let breaks = if line.starts_with('<') { 2 } else { 1 };
            let before = (0..breaks)
                .fold(&text[..offset], |before, _| before.strip_suffix(ending).unwrap_or(before));
            // A merge that took both sides of a marker leaves two in a row.
            match current {
                Some(_) => lines.push(bare),
                None => current = Some((label, before.len(), offset == leading_end, ending)),
            }
        } else if bare == CLOSE
            && let Some((label, start, leads, ending)) = current.take()
        {
            let mut end = offset + line.len();
            if leads && text[end..].starts_with(&ending.repeat(2)) {
                end += 2 * ending.len();
                leading_end = end;
            }
            found.push(Insertion { label, lines: std::mem::take(&mut lines), span: start..end });
        } else if current.is_some() {
            lines.push(bare);
        }
        offset += line.len() + ending.len();
    }
    found
}

/// The most tildes in any line that looks like an opening marker.
fn marker_depth(text: &str) -> Option<usize> {
    let markers = saved_lines(text)
        .filter_map(|(line, _)| line.trim_start_matches([' ', '\u{feff}']).strip_prefix(OPEN));
    markers.map(|rest| rest.len() - rest.trim_start_matches('~').len()).max()
}

/// The line that a note on `about` normally follows.
pub fn anchor(spec: &Spec, about: Option<Line>) -> Line {
    place(spec, about, Reach::InsideLists, spec.line_count()).0
}

pub(super) fn place(spec: &Spec, about: Option<Line>, reach: Reach, end: Line) -> Place {
    let outline = spec.outline();
    let after = |block: &Block| match (block.kind, reach) {
        (BlockKind::Item { indent, .. }, Reach::InsideLists) => (*block.lines.end(), indent),
        (BlockKind::Item { .. }, Reach::TopLevel) => (end_of_lists(spec, block), 0),
        _ => (*block.lines.end(), 0),
    };
    let place = about.and_then(|line| outline.block_at(line)).map(after);
    let front = outline.blocks.first().filter(|block| block.kind == BlockKind::FrontMatter);
    let start = front.map_or((0, 0), after);
    let place = place.or((about == Some(0)).then_some(start));
    let (line, indent) = place.filter(|(line, _)| *line <= end).unwrap_or((end, 0));
    (line, Reverse(indent))
}

/// The last line of the run of lists that `item` is in.
fn end_of_lists(spec: &Spec, item: &Block) -> Line {
    let outline = spec.outline();
    let outermost = outline.enclosing(item).last().unwrap_or(item);
    let later = outline.blocks_in(&(*outermost.lines.start()..=spec.line_count()));
    let items = later.iter().take_while(|block| matches!(block.kind, BlockKind::Item { .. }));
    items.map(|block| *block.lines.end()).max().unwrap_or(*item.lines.end())
}

/// The last line that a note can follow: not one inside a fence or comment that never closes.
pub fn last_safe_line(spec: &Spec) -> Line {
    let blocks = &spec.outline().blocks;
    let Some(last) = blocks.last() else { return spec.line_count() };
    if matches!(last.kind, BlockKind::Code | BlockKind::Html) {
        let probe = format!("{}\n\n# probe\n", spec.slice(*last.lines.start()..=spec.line_count()));
        if !markdown::parser(&probe).any(|event| matches!(event, Event::Start(Tag::Heading { .. })))
        {
            let before = &blocks[..blocks.len() - 1];
            return before.iter().map(|block| *block.lines.end()).max().unwrap_or(0);
        }
    }
    let is_written = |line: &Line| !spec.line(*line).trim_ascii().is_empty();
    (1..=spec.line_count()).rev().find(is_written).unwrap_or(0)
}

fn splice(saved: &str, places: &BTreeMap<Place, Vec<&Note>>, open: &str) -> String {
    let body = saved.trim_start_matches('\u{feff}');
    let eol = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let mut out = saved[..saved.len() - body.len()].to_owned();
    let notes_after = |line: Line| {
        let here = places.range((line, Reverse(usize::MAX))..=(line, Reverse(0)));
        here.flat_map(|((_, indent), notes)| notes.iter().map(|note| (*note, " ".repeat(indent.0))))
    };
    let write = |note: &Note, indent: &str, out: &mut String| {
        out.extend([indent, open, &note.label, END]);
        for line in &note.lines {
            out.extend([eol, indent, if line.is_empty() { ">" } else { "> " }, line]);
        }
        for comment in &note.comments {
            out.extend([eol, indent, comment]);
        }
        out.extend([eol, indent, CLOSE]);
    };

    // With no line before them, these have their line breaks behind.
    for (note, _) in notes_after(0) {
        write(note, "", &mut out);
        out.extend([eol, eol]);
    }
    for (number, (line, ending)) in (1..).zip(saved_lines(body)) {
        out.push_str(line);
        for (note, indent) in notes_after(number) {
            // A blank line would turn a tight list into a loose one.
            out.extend([eol, if indent.is_empty() { eol } else { "" }]);
            write(note, &indent, &mut out);
        }
        out.push_str(ending);
    }
    out
}

/// Whether `grilled` parses as `original` does, apart from whole insertions.
fn renders_alike(original: &str, grilled: &str, open: &str) -> bool {
    let skipped = markdown::front_matter_len(original);
    let mut kept: Vec<Event<'_>> = Vec::new();
    let mut inside = false;
    let mut events = markdown::parser(&grilled[skipped..]);
    while let Some(event) = events.next() {
        match &event {
            Event::Html(html) if html.trim_start().starts_with(open) => {
                inside = true;
                while kept.pop().is_some_and(|event| event != Event::Start(Tag::HtmlBlock)) {}
            }
            Event::Html(html) if inside && html.trim() == CLOSE => {
                inside = false;
                events.find(|event| *event == Event::End(TagEnd::HtmlBlock));
            }
            _ if inside => {}
            _ => kept.push(event),
        }
    }
    kept.into_iter().eq(markdown::parser(&original[skipped..]))
}
