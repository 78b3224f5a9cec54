//! The units of work that a spec's own structure shows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::headings::{self, LABEL_LEVEL, numbered};
use super::{lists, naming};
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, Heading, Lines, Spec, markdown};
use crate::sys::text::pattern;

fn words(alternatives: &str) -> Regex {
    pattern(&format!("(?i)^(?:{alternatives})"))
}

/// Labels that mean work wherever they stand.
const ORDERED: &str = "step task phase milestone stage pr schritt aufgabe étape tâche paso tarea etapa fase passo шаг этап задача ステップ タスク 步骤 任务 阶段 步 阶";
const UNORDERED: [&str; 4] = ["requirement", "user story", "feature", "epic"];
/// Labels that number something else.
const NOT_STEPS: &str = "option alternative approach chapter section part state status scenario example appendix annex version v figure table \
    risk question q decision adr case uc persona rule level tier goal principle assumption attempt rfc kapitel chapitre capítulo 章 节";

/// Sections that no builder needs. Only a whole title counts, since their lines are left out.
static HISTORY: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:\w+ )?alternatives?(?: considered)?|(?:considered|rejected|other) (?:options|ideas|approaches)|pros and cons.*|references?|(?:table of )?contents|change ?log|(?:implementation|revision|version) history|completion|acknowledge?ments|prior art|drawbacks|release sign-?off|production readiness|future (?:work|considerations|enhancements)|status)(?: (?:summary|review|checklist|questionnaire|notes))*(?::|\s*\(.*)?$",
    )
});
/// Those among them that are as often the name of a feature.
static ALSO_A_FEATURE: LazyLock<Regex> = LazyLock::new(|| {
    words("status|change ?log|completion|references?|contents|(?:revision|version) history")
});
/// Sections that inform the work without being any.
static BACKGROUND: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:project|executive|product|global|key|design|current|technical|files?|target|related) )?(?:overview|background|introduction|abstract|summary|context|motivation|purpose|problem|scope|goals?|objectives?|non-?goals|out of scope|what we.re not|audience|personas?|stakeholders|glossary|terminology|definitions|assumptions|constraints|dependencies|risks?|timeline|open questions|appendix|decisions$|decision drivers|consequences|proposals|structure|impact|notes|comments on the issue|states?$|statuses|state machine|lifecycle|user stories \(optional\)|概要|背景|目的|はじめに|概述|简介|einleitung|hintergrund|überblick|(?:nicht-)?ziele|対象外|非目标|fuera de alcance|hors périmètre|introducción|contexto|objetivos?|contexte|objectifs?|введение|обзор)",
    )
});
/// Chapters that hold work without being a unit of it.
static CONTAINER: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:non-?)?functional |technical )?(?:requirements|features|user stories|use cases|workflows|architecture|design$|implementation$)",
    )
});
static WORK: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:proposed|implementation|next|migration|rollout) )?(?:implementation|plan|steps|tasks|to-?dos?|work(?: items)?|changes|milestones|action items|checklist):?$",
    )
});
static ACCEPTANCE: LazyLock<Regex> = LazyLock::new(|| {
    words(
        r"(?:(?:final|manual|overall|end-to-end) )?(?:acceptance|success|verification|validation|test plan|demo|done when|definition of done|受け入れ|验收|abnahme|akzeptanz)\s?(?:criteria|tests?|plan|steps|metrics|checklist|基準|条件|标准|kriterien)?:?$",
    )
});

#[derive(Debug, Clone, Default)]
pub struct Structure {
    /// Empty if structure alone cannot tell.
    pub units: Vec<Unit>,
    /// Whether each unit builds on the one before.
    pub is_ordered: bool,
    /// Whether it is a checklist with every box ticked.
    pub is_done: bool,
    /// The criteria of the whole: those that lie in no unit.
    pub acceptance: Vec<Lines>,
    pub history: Vec<Lines>,
    pub background: Vec<Lines>,
}

#[derive(Debug, Clone)]
pub struct Unit {
    /// May be empty, as under a bare "Requirement 1".
    pub name: String,
    pub lines: Lines,
}

impl Structure {
    pub fn of(spec: &Spec) -> Self {
        let mut headings = headings::all(spec);
        let is_title = |first: &Heading| {
            first.lines.end() == &spec.line_count()
                && first.level < LABEL_LEVEL - 1
                && !WORK.is_match(&first.text)
        };
        if headings.first().is_some_and(is_title) {
            headings.remove(0);
        }
        let named = |test: &Regex| {
            merged(
                headings
                    .iter()
                    .filter(|heading| is_named(heading, test))
                    .map(|heading| heading.lines.clone()),
            )
        };
        let front_matter =
            spec.outline().blocks.first().filter(|block| block.kind == BlockKind::FrontMatter);
        let history = headings.iter().filter(|heading| is_history(heading, spec));
        let history = history.map(|heading| heading.lines.clone());
        let mut structure = Self {
            acceptance: merged(named(&ACCEPTANCE).into_iter().chain(unnumbered_criteria(spec))),
            history: merged(history.chain(front_matter.map(|block| block.lines.clone()))),
            background: named(&BACKGROUND),
            ..Self::default()
        };
        let found = structure
            .numbered_headings(&headings)
            .or_else(|| structure.list_items(spec, &headings))
            .or_else(|| structure.subsections(&headings));
        let has_found = found.is_some();
        let (units, is_ordered) = found.unwrap_or_default();
        let (done, open): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|unit| is_ticked(spec, &unit.lines));
        structure.history =
            merged(structure.history.into_iter().chain(done.into_iter().map(|unit| unit.lines)));
        structure.is_done = has_found && open.is_empty();
        (structure.units, structure.is_ordered) = (open, is_ordered);

        let starts: Vec<_> = structure.units.iter().map(|unit| *unit.lines.start()).collect();
        let in_units: Vec<_> = structure.units.iter().map(|unit| unit.lines.clone()).collect();
        let holds_a_unit = |lines: &Lines| {
            starts
                .get(starts.partition_point(|start| start < lines.start()))
                .is_some_and(|start| lines.contains(start))
        };
        structure
            .acceptance
            .retain(|lines| !holds_a_unit(lines) && !topic::holds(&in_units, *lines.start()));
        structure
    }

    /// The shallowest series of numbered headings that is work; of two, the longer.
    fn numbered_headings(&self, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let mut series: BTreeMap<(usize, String), Vec<Unit>> = BTreeMap::new();
        for (heading, title) in
            headings.iter().filter_map(|heading| Some((heading, numbered(&heading.text)?)))
        {
            let is_inside = |ranges: &[Lines]| {
                topic::holds(ranges, *heading.lines.start()) && !ranges.contains(&heading.lines)
            };
            let is_aside = is_inside(&self.history)
                || (is_inside(&self.background) && !is_work_label(&title.label));
            let is_bold_number = heading.level == LABEL_LEVEL && title.label.is_empty();
            let numbers_something_else = NOT_STEPS
                .split_whitespace()
                .any(|label| title.label.rsplit(' ').next() == Some(label));
            if !is_aside
                && !is_bold_number
                && !numbers_something_else
                && !ACCEPTANCE.is_match(title.name)
            {
                series
                    .entry((heading.level, title.label))
                    .or_default()
                    .push(Unit { name: title.name.to_owned(), lines: heading.lines.clone() });
            }
        }
        let work = series.into_iter().filter_map(|((level, label), mut units)| {
            let count = units.len();
            if !is_work_label(&label) {
                units.retain(|unit| {
                    !topic::holds(&self.history, *unit.lines.start())
                        && ![&BACKGROUND, &CONTAINER].iter().any(|test| is_wholly(&unit.name, test))
                });
            }
            // Mostly such titles, and these are the chapters of a document.
            let is_work = units.len() * 2 > count && (count > 1 || is_work_label(&label));
            is_work.then(|| {
                (level, label.is_empty() || ORDERED.split(' ').any(|known| known == label), units)
            })
        });
        let size =
            |units: &[Unit]| units.iter().map(|unit| unit.lines.clone().count()).sum::<usize>();
        work.min_by_key(|(level, _, units)| (*level, std::cmp::Reverse(size(units))))
            .map(|(_, is_ordered, units)| (units, is_ordered))
    }

    /// A checklist, else a numbered list, if it is the spec's work and not a note beside it.
    fn list_items(&self, spec: &Spec, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let work = headings.iter().filter(|heading| is_named(heading, &WORK));
        let work = merged(work.map(|heading| heading.lines.clone()));
        let is_listed_as_work = |lines: &Lines| topic::holds(&work, *lines.start());
        let stands_alone = headings.iter().all(|heading| self.is_aside(&heading.lines));
        let blocks = spec.outline().blocks.iter().filter(|block| {
            block.parent.is_none()
                && block.kind != BlockKind::Heading
                && !self.is_aside(&block.lines)
        });
        let blocks: Vec<_> = blocks.collect();
        let all_lines: usize = blocks.iter().map(|block| block.lines.clone().count()).sum();
        let is_most = |items: &[Lines]| items.iter().cloned().flatten().count() * 2 > all_lines;
        let unit = |lines: Lines| Unit { name: lists::name(spec, &lines), lines };

        let (open, ticked) = lists::checklist(&blocks);
        let boxes = [&open[..], &ticked].concat();
        if boxes.len() > 1
            && (stands_alone || boxes.iter().any(is_listed_as_work) || is_most(&boxes))
        {
            // Ticked boxes beside other text may be only the part that is done.
            let says_all = !open.is_empty() || is_most(&ticked);
            return says_all.then(|| (open.into_iter().map(unit).collect(), true));
        }
        let items = lists::numbered_items(spec, &blocks);
        let orders = items.iter().filter(|lines| naming::is_order(&lists::name(spec, lines)));
        let is_all_work = stands_alone || (is_most(&items) && orders.count() * 2 > items.len());
        let items = items.into_iter().filter(|lines| is_all_work || is_listed_as_work(lines));
        Some((items.map(unit).collect::<Vec<_>>(), true)).filter(|(units, _)| units.len() > 1)
    }

    /// The unnumbered parts of a section such as "Implementation".
    fn subsections(&self, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let parent = headings.iter().find(|heading| is_named(heading, &WORK))?;
        let is_part = |heading: &&Heading| {
            heading.level == parent.level + 1
                && parent.lines.contains(heading.lines.start())
                && !self.is_aside(&heading.lines)
        };
        let unit =
            |heading: &Heading| Unit { name: heading.text.clone(), lines: heading.lines.clone() };
        let units: Vec<_> = headings.iter().filter(is_part).map(unit).collect();
        (units.len() > 1).then_some((units, true))
    }

    fn is_aside(&self, lines: &Lines) -> bool {
        let asides = [&self.acceptance, &self.history, &self.background];
        asides.iter().any(|ranges| topic::holds(ranges, *lines.start()))
    }
}

/// Whether a section has boxes, and all of them are ticked. An item has a box of its own to say that.
fn is_ticked(spec: &Spec, lines: &Lines) -> bool {
    let blocks = spec.outline().blocks_in(lines);
    let tick = |block: &Block| {
        if let BlockKind::Item { ticked, .. } = block.kind { Some(ticked) } else { None }
    };
    let boxes: Vec<_> = blocks.iter().filter_map(tick).flatten().collect();
    blocks.first().and_then(tick).is_none()
        && !boxes.is_empty()
        && boxes.iter().all(|is_ticked| *is_ticked)
}

/// "Status" over "Accepted" is history. Over "Add a /status route", or as step 2, it is not.
fn is_history(heading: &Heading, spec: &Spec) -> bool {
    let step = numbered(&heading.text);
    let name = step.as_ref().map_or(&*heading.text, |title| title.name);
    let first_line = || {
        let below = heading.lines.clone().skip(1).map(|line| markdown::plain(spec.line(line)));
        below.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
    };
    let is_feature =
        || ALSO_A_FEATURE.is_match(name) && (step.is_some() || naming::is_order(&first_line()));
    is_named(heading, &HISTORY) && !is_feature()
}

/// "3. Email verification" is work, though it has the word in it.
fn unnumbered_criteria(spec: &Spec) -> impl Iterator<Item = Lines> {
    topic::ranges(spec, Topic::Acceptance)
        .into_iter()
        .filter(|lines| numbered(&markdown::plain(spec.line(*lines.start()))).is_none())
}

fn is_work_label(label: &str) -> bool {
    ORDERED.split(' ').chain(UNORDERED).any(|known| known == label)
}

fn is_named(heading: &Heading, test: &Regex) -> bool {
    match numbered(&heading.text) {
        // "Step 1: Context" is a step, but "Step 9: Verification" is the acceptance.
        Some(title) => {
            (!is_work_label(&title.label) || ACCEPTANCE.is_match(title.name))
                && is_wholly(title.name, test)
        }
        None => is_wholly(&heading.text, test),
    }
}

/// "Scope and Objectives" is background. "Context menu" is not.
fn is_wholly(name: &str, test: &Regex) -> bool {
    const TAILS: &str = "and & of doing statement made considered summary review checklist";
    test.find(name).is_some_and(|found| {
        let rest = name[found.end()..].to_lowercase();
        let next_word = rest
            .trim_start()
            .split(|c: char| !c.is_ascii_alphabetic() && c != '&')
            .next()
            .unwrap_or_default();
        next_word.is_empty()
            || (rest.starts_with(' ') && TAILS.split(' ').any(|tail| tail == next_word))
    })
}

/// In order, and apart.
pub fn merged(ranges: impl IntoIterator<Item = Lines>) -> Vec<Lines> {
    let mut ranges: Vec<_> = ranges.into_iter().collect();
    ranges.sort_by_key(|lines| (*lines.start(), std::cmp::Reverse(*lines.end())));
    ranges.dedup_by(|next, last| {
        let overlaps = next.start() <= last.end();
        if overlaps {
            *last = *last.start()..=*last.end().max(next.end());
        }
        overlaps
    });
    ranges
}
