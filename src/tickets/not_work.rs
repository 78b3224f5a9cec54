//! Lines that a drafting agent calls "not work". It is believed only where the spec's headings agree.

use std::sync::LazyLock;

use regex::Regex;

use super::ranges::{merged, written};
use super::structure::{Structure, is_ticked};
use crate::cookoff::record::{Proposal, Split};
use crate::spec::topic::{self, Topic};
use crate::spec::{FileKind, Line, Lines, Spec};
use crate::sys::text::pattern;

static DEMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:must|shall|should|never|cannot|may not|ha(?:s|ve) to|needs? to|required|muss|müssen|darf|doit|doivent|deben?|devem?|долж\w+)\b|必须|必ず|なければ",
    )
});

/// Takes the rest out of `split.not_work`, so that every ticket carries it. What demands something
/// outside the background also goes into the last ticket, which then has to meet it.
pub fn keep_requirements(split: &mut Split, structure: &Structure, spec: &Spec) {
    let non_goals = topic::ranges(spec, Topic::NonGoals);
    let placed = split.parts.iter().flat_map(|part| &part.lines).chain(&split.shared);
    let (placed, called) = (merged(placed.cloned()), std::mem::take(&mut split.not_work));
    let last =
        split.parts.iter().rposition(|part| !part.lines.iter().any(|it| is_ticked(spec, it)));
    let mut demands: Option<(Lines, bool)> = None;
    for line in written(&merged(called), spec).filter(|line| !topic::holds(&placed, *line)) {
        let block = spec.block_around(line);
        let known = demands.take().filter(|(known, _)| *known == block);
        let (_, is_demand) = *demands
            .insert(known.unwrap_or_else(|| (block.clone(), DEMAND.is_match(spec.slice(block)))));
        let is_support = spec.file_at(line).is_some_and(|file| file.kind == FileKind::Support)
            && spec.file_at(line) != spec.files().first();
        let is_background = topic::holds(&structure.background, line);
        if is_known_aside(line, structure, spec) || is_support || (is_background && !is_demand) {
            split.not_work.push(line..=line);
        } else if is_demand && !is_background && !topic::holds(&non_goals, line) {
            last.into_iter().for_each(|last| split.parts[last].lines.push(line..=line));
            split.shared.push(line..=line);
        }
    }
    split.shared = merged(std::mem::take(&mut split.shared));
}

/// Left out on no agent's word.
pub fn is_known_aside(line: Line, structure: &Structure, spec: &Spec) -> bool {
    topic::holds(&structure.history, line) || spec.is_comment(line)
}

/// The ranges as the agent gave them, as far as the spec has them.
pub fn called_so(proposal: &Proposal, spec: &Spec) -> Vec<Lines> {
    let range = |ends: &Vec<i64>| {
        let ends = || ends.iter().map(|end| Line::try_from(*end).unwrap_or(0).max(1));
        Some(ends().min()?..=ends().max()?.min(spec.line_count())).filter(|it| !it.is_empty())
    };
    merged(proposal.not_work.iter().filter_map(range))
}
