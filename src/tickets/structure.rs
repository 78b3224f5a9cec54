//! The units of work that a spec's own structure shows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use regex::Regex;

use super::headings::{self, LABEL_LEVEL, numbered};
use super::ranges::merged;
use super::titles::{
    ACCEPTANCE, BACKGROUND, CONTAINER, NEXT_STEPS, NOT_STEPS, TASKS, WORK, is_history, is_named,
    is_step, is_wholly, is_work_label,
};
use super::{lists, naming};
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, Heading, Lines, Spec, markdown};

#[derive(Debug, Clone, Default)]
pub struct Structure {
    /// Empty if structure alone cannot tell.
    pub units: Vec<Unit>,
    /// Whether each unit builds on the one before.
    pub is_ordered: bool,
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
    /// Whether a word such as "Step" stands before its number.
    is_labelled: bool,
}

impl Unit {
    fn new(name: String, lines: Lines) -> Self {
        Self { name, lines, is_labelled: false }
    }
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
        // In a spec of several files, the title of each is above all that it says.
        let is_above_a_file = |heading: &Heading| {
            let file = spec.file_at(*heading.lines.start());
            file.is_some_and(|file| {
                heading.level == 1
                    && heading.lines.start() <= file.lines.start()
                    && !WORK.is_match(&heading.text)
            })
        };
        headings.retain(|heading| !is_above_a_file(heading));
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
        let found = structure.work(spec, &headings);
        (structure.units, structure.is_ordered) = found.unwrap_or_default();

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

    /// Numbered headings, else a list, else the parts of a section. But where one of a document's
    /// numbered chapters is called the work, the others only lead up to it.
    fn work(&self, spec: &Spec, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let by_headings = self.numbered_headings(headings);
        let is_the_work = |unit: &&Unit| is_wholly(&unit.name, &WORK) && !unit.is_labelled;
        let chapter = by_headings.iter().flat_map(|(units, _)| units).find(is_the_work);
        let inside = chapter.and_then(|chapter| {
            let is_in = |unit: &Unit| chapter.lines.contains(unit.lines.start());
            let mut lists =
                self.list_items(spec, headings).into_iter().chain(self.subsections(headings));
            lists.find(|(units, _)| units.iter().all(is_in))
        });
        inside
            .or(by_headings)
            .or_else(|| self.list_items(spec, headings))
            .or_else(|| self.subsections(headings))
    }

    /// The series of numbered headings that is work. Steps outrank requirements, and those outrank
    /// mere numbers; then the shallowest wins, and then the longest.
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
                let (name, lines) = (title.name.to_owned(), heading.lines.clone());
                let unit = Unit { name, lines, is_labelled: !title.label.is_empty() };
                series.entry((heading.level, title.label)).or_default().push(unit);
            }
        }
        let chapters = work_chapters(headings);
        let work = series.into_iter().filter_map(|((level, label), mut units)| {
            // Mere numbers start again in each chapter, and not every chapter is work.
            let is_in_chapter = |unit: &Unit| topic::holds(&chapters, *unit.lines.start());
            if label.is_empty() && units.iter().filter(|unit| is_in_chapter(unit)).count() > 1 {
                units.retain(is_in_chapter);
            }
            let count = units.len();
            if !is_work_label(&label) {
                units.retain(|unit| {
                    !topic::holds(&self.history, *unit.lines.start())
                        && ![&BACKGROUND, &CONTAINER].iter().any(|test| is_wholly(&unit.name, test))
                });
            }
            // Mostly such titles, and these are the chapters of a document.
            let is_work = units.len() * 2 > count && (count > 1 || is_work_label(&label));
            is_work.then_some((level, label, units))
        });
        let work: Vec<_> = work.collect();

        let lie_in = |units: &[Unit], ranges: &[Lines]| {
            units.iter().filter(|unit| topic::holds(ranges, *unit.lines.start())).count() * 2
                > units.len()
        };
        // The steps of each unit are not themselves the units.
        let is_nested = |level: usize, units: &[Unit]| {
            work.iter().filter(|(outer, ..)| *outer < level).any(|(.., outer)| {
                let outer = outer.iter().filter(|it| it.is_labelled || !is_wholly(&it.name, &WORK));
                lie_in(units, &merged(outer.map(|unit| unit.lines.clone())))
            })
        };
        let rank = |(level, label, units): &&(usize, String, Vec<Unit>)| {
            let is_named_work = is_step(label) || lie_in(units, &chapters);
            let size: usize = units.iter().map(|unit| unit.lines.clone().count()).sum();
            (
                !is_named_work || units.len() < 2,
                !is_work_label(label) && !is_named_work,
                *level,
                Reverse(size),
            )
        };
        let outermost = work.iter().filter(|(level, _, units)| !is_nested(*level, units));
        let (_, label, units) = outermost.min_by_key(rank)?;
        Some((units.clone(), label.is_empty() || is_step(label) || lie_in(units, &chapters)))
    }

    /// A checklist, else a numbered list, else bullets, if it is the spec's work and not a note beside it.
    fn list_items(&self, spec: &Spec, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let labelled = |test: &Regex| lists::under_labels(spec, |label| is_wholly(label, test));
        let work = merged(work_chapters(headings).into_iter().chain(labelled(&WORK)));
        let is_listed_as_work = |lines: &Lines| topic::holds(&work, *lines.start());
        let stands_alone = headings.iter().all(|heading| self.is_aside(&heading.lines));
        let blocks = spec.outline().blocks.iter().filter(|block| {
            block.parent.is_none()
                && block.kind != BlockKind::Heading
                && !self.is_aside(&block.lines)
        });
        let blocks: Vec<_> = blocks.collect();
        let is_label = |block: &Block| {
            block.kind == BlockKind::Paragraph
                && spec.slice(block.lines.clone()).trim_end().trim_end_matches('*').ends_with(':')
        };
        let size = |block: &&Block| block.lines.clone().count() - usize::from(is_label(block));
        let all_lines: usize = blocks.iter().map(size).sum();
        let is_most = |items: &[Lines]| items.iter().cloned().flatten().count() * 2 > all_lines;
        let unit = |lines: Lines| Unit::new(lists::name(spec, &lines), lines);

        let boxes = lists::checklist(spec, &blocks);
        let is_all_work = boxes.len() > 1 && (stands_alone || is_most(&boxes));
        if is_all_work || boxes.iter().any(is_listed_as_work) && boxes.len() > 1 {
            // Ticked boxes beside other text may be only the part that is done.
            let says_all = is_most(&boxes) || !boxes.iter().all(|lines| is_ticked(spec, lines));
            return says_all.then(|| (boxes.into_iter().map(unit).collect(), true));
        }
        let are_orders = |items: &[Lines]| {
            let orders = items.iter().filter(|lines| naming::is_order(&lists::name(spec, lines)));
            orders.count() * 2 > items.len()
        };
        let mut items = lists::numbered_items(spec, &blocks);
        let are_the_work = stands_alone || (is_most(&items) && are_orders(&items));
        if !are_the_work {
            items.retain(is_listed_as_work);
        }
        if items.len() < 2 {
            let bullets = lists::bullets(spec, &blocks);
            let bullets_under = |test: &Regex| {
                let named = headings.iter().filter(|heading| is_named(heading, test));
                let named = merged(named.map(|it| it.lines.clone()).chain(labelled(test)));
                let under = bullets.iter().filter(|lines| topic::holds(&named, *lines.start()));
                under.cloned().collect::<Vec<_>>()
            };
            let mut called_tasks = bullets_under(&TASKS);
            if called_tasks.is_empty() {
                // At the end of a long design they are only what follows the work.
                called_tasks = bullets_under(&NEXT_STEPS);
                if called_tasks.iter().cloned().flatten().count() * 4 < all_lines {
                    called_tasks.clear();
                }
            }
            let is_flat =
                headings.iter().all(|it| it.level >= LABEL_LEVEL - 1 || self.is_aside(&it.lines));
            let are_all_work = is_flat && is_most(&bullets) && are_orders(&bullets);
            items = if called_tasks.is_empty() && are_all_work { bullets } else { called_tasks };
        }
        Some((items.into_iter().map(unit).collect::<Vec<_>>(), true))
            .filter(|(units, _)| units.len() > 1)
    }

    /// The unnumbered parts of a section such as "Implementation".
    fn subsections(&self, headings: &[Heading]) -> Option<(Vec<Unit>, bool)> {
        let parent = headings.iter().find(|heading| is_named(heading, &WORK))?;
        let is_part = |heading: &&Heading| {
            heading.level == parent.level + 1
                && parent.lines.contains(heading.lines.start())
                && !self.is_aside(&heading.lines)
        };
        let unit = |heading: &Heading| Unit::new(heading.text.clone(), heading.lines.clone());
        let units: Vec<_> = headings.iter().filter(is_part).map(unit).collect();
        (units.len() > 1).then_some((units, true))
    }

    pub fn is_aside(&self, lines: &Lines) -> bool {
        let asides = [&self.acceptance, &self.history, &self.background];
        asides.iter().any(|ranges| topic::holds(ranges, *lines.start()))
    }
}

/// What stands under each heading that names the work.
fn work_chapters(headings: &[Heading]) -> Vec<Lines> {
    let chapters = headings.iter().filter(|heading| is_named(heading, &WORK));
    merged(
        chapters
            .map(|heading| heading.lines.start() + 1..=*heading.lines.end())
            .filter(|lines| !lines.is_empty()),
    )
}

/// Whether an item's own box is ticked, or a section has boxes and all of them are.
pub fn is_ticked(spec: &Spec, lines: &Lines) -> bool {
    let blocks = spec.outline().blocks_in(lines);
    let is_item = blocks.first().is_some_and(|first| matches!(first.kind, BlockKind::Item { .. }));
    let deciding = if is_item { &blocks[..1] } else { blocks };
    let mut boxes = deciding.iter().filter_map(|block| spec.checkbox(block)).peekable();
    boxes.peek().is_some() && boxes.all(|checkbox| checkbox.is_ticked)
}

/// "3. Email verification" is work, though it has the word in it.
fn unnumbered_criteria(spec: &Spec) -> impl Iterator<Item = Lines> {
    topic::ranges(spec, Topic::Acceptance)
        .into_iter()
        .filter(|lines| numbered(&markdown::plain(spec.line(*lines.start()))).is_none())
}
