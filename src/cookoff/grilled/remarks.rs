//! Finds what people have written into a grilled file, so that the next one keeps it.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use super::entry::RecordEntry;
use super::notes::{letters, note};
use super::{GrilledFile, render, restore, summary};
use crate::cookoff::record::{Cookoff, Event, ExamText, Item};
use crate::cookoff::rules::Assessment;
use crate::spec::insert::{self, Insertion, Note, STAMP};
use crate::spec::{BlockKind, Line, Spec};
use crate::sys::text::{mark, pattern, printable};

const LABEL: &str = "remark";
const LEAD: &str = "**Remark**, found in this file:";

/// Lines of the verdict and the report, which a merge may leave in any mixture.
static OF_A_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\*\*(?:Ready|Not ready|Not finished|Ambiguity Report)|[-*+] (?:\*\*|and \d)|\||Push lightly on:|This is the spec with)",
    )
});
/// How jeff's own paragraphs in a note begin.
static OF_A_NOTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\*\*(?:Q\d|Overruled by|Erratum)|\\?\[[A-Z]|Overrules[ :]|[-*+] (?:\*\*[a-z/]+\*\*|Not chosen:))",
    )
});

/// Of a text that is just as jeff wrote it.
pub fn may_have_remarks(text: &str) -> bool {
    text.contains(LEAD)
}

/// Each as a note beside the words of `cookoff`'s spec that it followed.
pub fn remarks(file: &GrilledFile, cookoff: &Cookoff) -> Vec<Note> {
    let mut missing = file.missing();
    let is_asked_anew = |item: &Item| {
        cookoff.exam_of(item).is_some_and(|exam| matches!(exam.text, ExamText::Whole(_)))
    };
    // Unless history has brought it back.
    missing.retain(|id| cookoff.items.get(id).is_none_or(is_asked_anew));
    let spec_lines = LazyCell::new(|| {
        cookoff
            .spec
            .text()
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect::<HashSet<_>>()
    });
    // Every word that jeff itself would have written.
    let own = LazyCell::new(|| {
        let mut then = cookoff.clone();
        let restored = restore(file, &cookoff.saved, &cookoff.spec, cookoff);
        then.apply(Timestamp::UNIX_EPOCH, Event::Restored(Box::new(restored)));
        let written = [&then, cookoff]
            .map(|state| render(state, &Assessment::of(state, false), "", Vec::new()));
        let all = [summary::fixed_words(), written.concat()].concat().replace("\\n", " ");
        words(&all).map(str::to_owned).collect::<HashSet<_>>()
    });
    let mut found: Vec<(Option<Line>, Vec<String>)> = Vec::new();
    for side in &file.sides {
        let insertions = insert::insertions(side);
        let shown = Spec::new(&insert::without(side, &insertions));
        let place = |line: Line| {
            let earlier = shown.outline().blocks_in(&(1..=line)).iter().rev();
            earlier
                .into_iter()
                .find_map(|block| cookoff.spec.line_of(&shown.anchor_of(*block.lines.start())))
        };
        let (mut line, mut done) = (1, 0);
        for insertion in &insertions {
            line += side[done..insertion.span.start.max(done)].matches('\n').count();
            done = insertion.span.end;
            let id = insertion.label.split(' ').next().and_then(|name| name.parse().ok());
            let is_orphan = id.is_some_and(|id| missing.contains(&id));
            let lines = if is_orphan {
                unquoted(insertion)
            } else {
                in_note(insertion, file, |text| words(text).all(|word| own.contains(word)))
            };
            // A merge may lose a closing marker, so that a note runs on into the spec.
            let is_new =
                |line: &&str| insertion.label == LABEL || !spec_lines.contains(line.trim());
            let lines: Vec<_> = lines.into_iter().filter(is_new).map(str::to_owned).collect();
            if !lines.is_empty() {
                found.push((place(line), lines));
            }
        }
        if shown.digest() != file.stamp.hash && shown.mark() != file.stamp.body {
            found.extend(
                in_text(&shown, file, &cookoff.spec)
                    .into_iter()
                    .map(|(line, lines)| (place(line), lines)),
            );
        }
    }
    let mut seen = HashSet::new();
    found.retain(|remark| seen.insert(remark.clone()));
    let remark = |(about, lines): (_, Vec<String>)| {
        let lines = lines.iter().map(|line| printable(line).trim_end().to_owned()).collect();
        note(LABEL.into(), about, vec![vec![LEAD.into()], lines])
    };
    found.into_iter().map(remark).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn unquoted<'a>(note: &Insertion<'a>) -> Vec<&'a str> {
    let visible = note.lines.iter().filter(|line| !line.starts_with("<!-- jeff"));
    visible
        .map(|line| {
            line.strip_prefix('>').map_or(*line, |rest| rest.strip_prefix(' ').unwrap_or(rest))
        })
        .collect()
}

/// `has_own_words` says whether jeff would have written each word of a line somewhere.
fn in_note<'a>(
    note: &Insertion<'a>,
    file: &GrilledFile,
    has_own_words: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    let mut lines = unquoted(note);
    if note.label == LABEL {
        let lead = lines.iter().take_while(|line| line.is_empty() || **line == LEAD).count();
        return lines.split_off(lead);
    }
    let has_only_signs = lines
        .iter()
        .any(|line| !line.is_empty() && words(line).next().is_none() && !line.starts_with('|'));
    if !has_only_signs && note.label.ends_with(&mark(&letters(&lines))) {
        return Vec::new();
    }
    let is_summary = note.label.starts_with(summary::LABEL) || note.label.starts_with(STAMP);
    let is_merged = note.lines.iter().any(|line| line.starts_with("<!-- jeff:"));
    let has_no_mark = is_merged || file.stamp.version == 1 || !note.label.contains(' ');
    // A formatter may have wrapped a line of jeff's, whose paragraph then goes on.
    let (mut is_in_own_paragraph, mut above) = (false, "");
    lines.retain(|line| {
        let has_lead = OF_A_NOTE.is_match(line) || (is_summary && OF_A_SUMMARY.is_match(line));
        let is_wrapped = is_in_own_paragraph && (above.len() > 40 && words(line).next().is_some());
        let is_own = (has_lead && (is_summary || has_no_mark || line.contains("] Open, ")))
            || ((has_lead || is_wrapped || words(line).count() >= 8) && has_own_words(line));
        (is_in_own_paragraph, above) = (is_own, line);
        !is_own && !line.is_empty()
    });
    lines
}

/// The lines of the file's copy of the spec that neither the spec nor an examined text has.
fn in_text(shown: &Spec, file: &GrilledFile, spec: &Spec) -> Vec<(Line, Vec<String>)> {
    let mut examined = HashSet::new();
    for entry in &file.entries {
        if let RecordEntry::Exam(exam) = entry {
            examined.extend(exam.is.sections.iter().map(|section| &section.1));
        }
    }
    let words = spec.words_in(1..=spec.line_count());
    let mut found: Vec<(Line, Vec<String>)> = Vec::new();
    let mut last = 0;
    for section in shown.sections().into_iter().filter(|section| !examined.contains(&section.mark))
    {
        for line in section.lines {
            let block = shown.block_around(line);
            let is_one_piece = shown
                .outline()
                .block_at(line)
                .is_some_and(|block| matches!(block.kind, BlockKind::Code | BlockKind::Html));
            let own = shown.words_in(if is_one_piece { block } else { line..=line });
            let own = own.trim_start_matches(char::is_control);
            if own.is_empty()
                || spec.line_of(&shown.anchor_of(line)).is_some()
                || words.contains(own)
            {
                continue;
            }
            match found.last_mut().filter(|_| last + 1 == line) {
                Some((_, lines)) => lines.push(shown.line(line).to_owned()),
                None => found.push((line, vec![shown.line(line).trim_start().to_owned()])),
            }
            last = line;
        }
    }
    found
}
