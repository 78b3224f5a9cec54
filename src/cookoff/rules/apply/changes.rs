//! What a spec does not say yet: its settled decisions and its errata.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::{Assessment, Decision};
use crate::cookoff::{Basis, Erratum, Id, Kind, Ruling};
use crate::spec::{Line, Lines, Passage, Spec};
use crate::sys::text::pattern;

/// An edit may lie this far from a line that it concerns; further within the line's own section.
const NEAR: usize = 5;
const NEAR_IN_SECTION: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub struct SpecChange {
    pub source: Source,
    /// Empty for an erratum.
    pub question: String,
    /// The decision, or the erratum's fix.
    pub sentence: String,
    /// The sentence is as the Chef typed it, and may make no sense without its question.
    pub needs_question: bool,
    pub settles_contradiction: bool,
    /// The lines concerned, the most telling first. There may be none.
    pub lines: Vec<Line>,
    pub overrules: Vec<Passage>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Decision(Id),
    /// With its number among the errata.
    Erratum(usize, Erratum),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decision(id) => id.fmt(f),
            Self::Erratum(number, _) => write!(f, "E{number}"),
        }
    }
}

impl SpecChange {
    pub fn any_in(assessment: &Assessment) -> bool {
        !assessment.errata.is_empty() || assessment.decisions.iter().any(is_due)
    }

    pub fn all(cookoff: &Cookoff, assessment: &Assessment) -> Vec<Self> {
        let mut due: Vec<_> = assessment.decisions.iter().filter(|it| is_due(it)).collect();
        due.sort_by_key(|decision| (decision.question.lines.first().copied(), decision.id));
        let decisions = due.into_iter().filter_map(|decision| Self::of_decision(cookoff, decision));
        let spec = &cookoff.spec;
        let is_said = |change: &Self| {
            change.overrules.is_empty()
                && spec.says(1..=spec.line_count(), &Spec::new(&change.sentence))
        };
        // The text was right, and the contract is the Chef's to mend.
        let is_for_a_contract = |change: &Self| {
            change.settles_contradiction
                && change.overrules.is_empty()
                && !change.needs_question
                && spec.contract_among(&change.lines).is_some()
        };
        let decisions = decisions.filter(|change| !is_said(change) && !is_for_a_contract(change));
        // One in a contract has no line that could be edited.
        let errata = (1..).zip(&assessment.errata).filter(|(_, it)| spec.is_own_line(it.line));
        decisions.chain(errata.map(Self::of_erratum)).collect()
    }

    /// The lines that its edits may touch, in order. Empty if it concerns none.
    pub fn reach(&self, spec: &Spec) -> Vec<Lines> {
        let headings = &spec.outline().headings;
        let around = |&line: &Line| {
            let next = headings.partition_point(|heading| *heading.lines.start() <= line);
            let start = |place: usize| headings.get(place).map(|heading| *heading.lines.start());
            let first = next.checked_sub(1).and_then(start).unwrap_or(1);
            let last = start(next).map_or(spec.line_count(), |next| next - 1);
            let first =
                first.clamp(line.saturating_sub(NEAR_IN_SECTION), line.saturating_sub(NEAR));
            let last = last.clamp(line + NEAR, line + NEAR_IN_SECTION);
            let own = spec.file_at(line).map_or(1..=spec.line_count(), |file| file.lines.clone());
            first.max(*own.start())..=last.min(*own.end())
        };
        let mut reach: Vec<_> = self.lines.iter().map(around).collect();
        reach.sort_by_key(|lines| *lines.start());
        reach.dedup_by(|later, first| {
            let joins = *later.start() <= first.end() + 1;
            if joins {
                *first = *first.start()..=*first.end().max(later.end());
            }
            joins
        });
        reach
    }

    /// The bytes of the spec that each overruled passage covers, if its words are still there.
    pub fn overruled(&self, spec: &Spec) -> impl Iterator<Item = Option<Range<usize>>> {
        self.overrules.iter().map(|passage| {
            let pieces = spec.pieces(passage);
            let ((first, from), (last, to)) = (pieces.first()?, pieces.last()?);
            let (start, end) =
                (spec.offset_of(*first) + from.start, spec.offset_of(*last) + to.end);
            let after_label =
                task_label(spec, *first).map(|label| label.end).filter(|it| *it < end);
            Some(start.max(after_label.unwrap_or(start))..end)
        })
    }

    fn of_decision(cookoff: &Cookoff, decision: &Decision) -> Option<Self> {
        let spec = &*cookoff.spec;
        let (answer, question) = (decision.settled.as_ref()?, &decision.question);
        let mut overrules = answer.overrules.clone();
        if overrules.is_empty() {
            overrules = placeholders(spec, decision);
        }
        if let Some(earlier) = &cookoff.items[&decision.id].applied {
            overrules.push(written_earlier(spec, decision, earlier));
        }
        let mut lines: Vec<_> = overrules.iter().map(|passage| passage.line).collect();
        lines.extend(&question.lines);
        if let Basis::Spec { line, .. } = answer.basis {
            lines.push(line);
        }
        let mut seen = HashSet::new();
        lines.retain(|line| spec.is_own_line(*line) && seen.insert(*line));
        let is_unworded =
            matches!(decision.ruling, Some(Ruling::Typed { expanded: None, review: None, .. }));
        Some(Self {
            source: Source::Decision(decision.id),
            question: question.text.clone(),
            sentence: answer.decision.clone(),
            // A built-in check only points at a line, and the answer goes beside that line.
            needs_question: is_unworded && !decision.choices.is_empty(),
            settles_contradiction: question.kind == Kind::Contradiction,
            lines,
            overrules,
        })
    }

    fn of_erratum((number, erratum): (usize, &Erratum)) -> Self {
        let Erratum { line, words, fix } = erratum.clone();
        Self {
            source: Source::Erratum(number, erratum.clone()),
            question: String::new(),
            sentence: fix,
            needs_question: false,
            settles_contradiction: false,
            lines: vec![line],
            overrules: Vec::from_iter((!words.is_empty()).then_some(Passage { line, words })),
        }
    }
}

/// The bytes of the box and the id that start `line`, by which a task list is read and ticked.
pub(super) fn task_label(spec: &Spec, line: Line) -> Option<Range<usize>> {
    static LABEL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*[-*+] \[.\]\*? (?:(?:T\d+\w*|\d[\d.]*) )?"));
    let start = spec.offset_of(line);
    LABEL.find(spec.line(line)).map(|label| start..start + label.end())
}

fn is_due(decision: &Decision) -> bool {
    decision.is_closed() && decision.settled.is_some() && !decision.is_applied
}

/// An answer that the Chef has changed since it was applied. An agent may have reworded it then.
fn written_earlier(spec: &Spec, decision: &Decision, sentence: &str) -> Passage {
    let first = decision.question.lines.first().copied();
    let about = first.unwrap_or(spec.line_count());
    let lines = first.map_or(1..=about, |first| first..=first + NEAR_IN_SECTION);
    let found = spec.locate(sentence, lines, about);
    Passage { line: found.map_or(about, |it| spec.line_at(it.start)), words: sentence.to_owned() }
}

/// The placeholders on a question's lines that it names: its answer takes their place.
fn placeholders(spec: &Spec, Decision { question, .. }: &Decision) -> Vec<Passage> {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\[(NEEDS CLARIFICATION)[^\]]*\]|\b(TB[DC])\b|(\?\?\?)"));
    let only_one = |&line: &Line| {
        let mut found = PLACEHOLDER.captures_iter(spec.line(line));
        let (words, [name]) = found.next().filter(|_| found.next().is_none())?.extract();
        question.text.contains(name).then(|| Passage { line, words: words.to_owned() })
    };
    question.lines.iter().filter_map(only_one).collect()
}
