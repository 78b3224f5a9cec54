//! Makes a split of a task list.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::citations::{self, Citation, Index};
use super::reading::{Role, Task};
use super::sequence::{DEPENDS, lineage, sequence};
use crate::cookoff::record::{Part, Priority, Split, TicketId};
use crate::spec::{Block, BlockKind, FileKind, Line, Lines, Spec, markdown, topic};
use crate::sys::text::pattern;
use crate::tickets::headings::numbered;
use crate::tickets::ranges::{joined, merged, written};
use crate::tickets::titles::is_acceptance;
use crate::tickets::{lists, naming, removal};

/// The sections of a task list that say how to work through it, which is jeff's job.
static PROCEDURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:format: \[|(?:task )?dependenc(?:y graph|ies & execution order)|parallel (?:example|execution|opportunit)|task summary)",
    )
});

static DUNDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)__([a-z]\w*?)__"));

/// The parts are numbered from `first_id` in the order of the list, and stand in that of the work.
pub fn split(tasks: &[Task], spec: &Spec, first_id: TicketId) -> Split {
    let own = merged(tasks.iter().map(|task| task.lines.clone()));
    let introductions: Vec<_> = tasks.iter().map(|task| introduction(task, spec, &own)).collect();
    let list = merged(own.iter().chain(introductions.iter().flatten()).cloned());
    let index = Index::of(spec, &list);
    let id = |task: usize| first_id + task as TicketId;

    let (mut parts, mut stories) = (Vec::new(), Vec::new());
    // For each criterion, the required parts that cite it, by their places in `parts`.
    let mut citers: BTreeMap<Line, Vec<usize>> = BTreeMap::new();
    for (place, after) in sequence(tasks, spec) {
        let task = &tasks[place];
        let parents = lineage(tasks, place).skip(1).map(|outer| tasks[outer].lines.clone());
        let citations = cited_by(task, spec, &index, parents.clone());
        let is_heading = |lines: &Lines| {
            spec.outline().block_at(*lines.start()).is_some_and(|it| it.kind == BlockKind::Heading)
        };
        let prose = introductions[place].iter().filter(|lines| !is_heading(lines)).cloned();
        let cited = citations.iter().flat_map(|citation| citation.lines.clone());
        let cited = cited.chain(parents).chain(prose);
        for citation in citations.iter().filter(|citation| citation.is_story) {
            stories.extend(citation.lines.clone());
            for line in citation.criteria.iter().filter(|_| !task.is_optional) {
                citers.entry(*line).or_default().push(parts.len());
            }
        }
        parts.push(Part {
            id: id(place),
            cited: trimmed(cited, spec),
            after: after.into_iter().map(id).collect(),
            ..part(task, spec)
        });
    }
    add_criteria(&mut parts, &citers, spec);
    // Only what comes last can check the whole.
    parts.iter_mut().rev().skip(1).for_each(|part| part.acceptance = false);
    if let [only] = &mut parts[..] {
        only.acceptance = false;
    }

    let (stories, asides) = (merged(stories), asides(spec, &list));
    let in_parts = merged(parts.iter().flat_map(|part| part.lines.clone()));
    let whole = [1..=spec.line_count()];
    let rest = written(&whole, spec).filter(|line| !topic::holds(&in_parts, *line));
    let (not_work, shared): (Vec<_>, Vec<_>) = rest
        .filter(|line| !topic::holds(&stories, *line) && !topic::holds(&list, *line))
        .partition(|line| topic::holds(&asides, *line) || spec.is_comment(*line));
    let checkpoints = tasks.iter().filter(|task| task.role == Role::Checkpoint);
    let not_work = not_work.into_iter().map(|line| line..=line);
    Split {
        parts,
        shared: joined(shared.into_iter().map(|line| line..=line).collect(), spec),
        not_work: trimmed(not_work.chain(checkpoints.map(|task| task.lines.clone())), spec),
        listed: true,
        ..Split::default()
    }
}

/// What the task says by itself.
fn part(task: &Task, spec: &Spec) -> Part {
    let lines = trimmed([task.lines.clone()], spec);
    let is_group = task.role == Role::Group;
    let without_order = DEPENDS.replace_all(&task.words, "");
    let text = words(&without_order).replace("()", "").replace(" )", "");
    let name = lists::first_sentence(if task.label.is_empty() {
        lists::without_number(&text)
    } else {
        &text
    });
    let name = name.trim_end_matches(['.', ':', ' ']);
    let phase = spec.headings_above(task.line()).find(|heading| numbered(&heading.text).is_some());
    Part {
        title: if is_group || name.is_empty() || removal::called_for(spec, task.line()).is_some() {
            naming::title(name, &task.lines, spec)
        } else {
            title(name)
        },
        priority: match task.is_optional {
            true => Priority::Low,
            false => naming::priority(phase.map_or(name, |phase| &phase.text)),
        },
        files: naming::files_also_bare(spec.slice(task.lines.clone())),
        checks: checks(task, spec),
        acceptance: is_group && is_acceptance(name),
        label: task.label.clone(),
        optional: task.is_optional,
        done: task.is_ticked,
        lines,
        ..Part::default()
    }
}

/// A long one first loses its remark in brackets, or the path that it ends with.
fn title(name: &str) -> String {
    let ends = name.match_indices(" (").map(|(end, _)| end);
    let before_a_path = name.match_indices(" in ").map(|(end, _)| end).filter(|end| {
        name[*end..].split_whitespace().nth(1).is_some_and(|word| word.contains('/'))
    });
    let shorter = ends.chain(before_a_path).map(|end| &name[..end]).chain([name]);
    let fitting = shorter.filter(|title| title.len() > 20 && naming::short(title) == *title);
    fitting.max_by_key(|title| title.len()).map_or_else(|| naming::short(name), str::to_owned)
}

/// Each thing that the task asks for, but for what is ticked.
fn checks(task: &Task, spec: &Spec) -> Vec<String> {
    let blocks = spec.outline().blocks_in(&task.lines).iter();
    let check = |block: &Block| {
        let (line, checkbox) = (*block.lines.start(), spec.checkbox(block));
        let is_own = |other: &Line| spec.block_around(*other) == block.lines;
        let rest =
            block.lines.clone().skip(1).take_while(is_own).map(|line| spec.line(line).trim());
        let rest = rest.take_while(|text| !text.is_empty() && !text.starts_with("```"));
        let first = match checkbox {
            _ if line == task.line() => task.words.as_str(),
            Some(checkbox) if !checkbox.is_ticked => checkbox.text,
            None if task.role != Role::Group => spec.line(line).trim_start(),
            Some(_) | None => return None,
        };
        let lines = [first].into_iter().chain(rest);
        let text: Vec<_> = lines.filter(|it| !citations::is_list_of_requirements(it)).collect();
        Some(words(&text.join(" "))).filter(|text| !text.is_empty())
    };
    blocks.filter(|block| matches!(block.kind, BlockKind::Item { .. })).filter_map(check).collect()
}

/// Without markup. A bare `__init__.py` is a file, though Markdown makes it bold.
fn words(text: &str) -> String {
    if text.contains('`') {
        markdown::plain(text)
    } else {
        markdown::plain(&DUNDER.replace_all(text, r"\_\_${1}\_\_"))
    }
}

/// What it cites itself; else what its parents or its headings do, as in "Phase 3: User Story 1".
fn cited_by<'a>(
    task: &Task,
    spec: &Spec,
    index: &'a Index,
    parents: impl Iterator<Item = Lines>,
) -> Vec<&'a Citation> {
    let mut cited = index.cited_in(spec.slice(task.lines.clone()));
    let headings = spec.headings_above(task.line()).map(|heading| heading.text.as_str());
    for text in parents.map(|lines| spec.slice(lines)).chain(headings) {
        if !cited.iter().any(|citation| citation.is_story) {
            cited.extend(index.cited_in(text));
        }
    }
    cited
}

/// The headings that a task stands under, and the words that go with them, such as a phase's goal.
fn introduction(task: &Task, spec: &Spec, own: &[Lines]) -> Vec<Lines> {
    let outline = spec.outline();
    let (first, last) = (own.first().map(Lines::start), own.last().map(Lines::end));
    let holds_all = |lines: &Lines| first.into_iter().chain(last).all(|line| lines.contains(line));
    let groups = spec.headings_above(task.line()).filter(|heading| !holds_all(&heading.lines));
    let up_to_next_heading = |lines: &Lines| {
        let blocks = outline.blocks_in(lines).iter().enumerate();
        blocks.take_while(|(index, block)| *index == 0 || block.kind != BlockKind::Heading)
    };
    let blocks = groups.flat_map(|heading| up_to_next_heading(&heading.lines)).map(|(_, it)| it);
    let is_prose = |block: &&Block| {
        let line = *block.lines.start();
        !topic::holds(own, line)
            && block.parent.is_none()
            && spec.line(line).trim() != "---"
            && !spec.is_comment(line)
    };
    blocks.filter(is_prose).map(|block| block.lines.clone()).collect()
}

/// A criterion is checked in the last part that cites it, if all others that do are built by then.
fn add_criteria(parts: &mut [Part], citers: &BTreeMap<Line, Vec<usize>>, spec: &Spec) {
    let places: BTreeMap<_, _> = parts.iter().map(|part| part.id).zip(0..).collect();
    for (line, citers) in citers {
        let Some((last, others)) = citers.split_last() else { continue };
        let (mut before, mut pending) = (BTreeSet::from([*last]), vec![*last]);
        while let Some(place) = pending.pop().filter(|_| !others.is_empty()) {
            let earlier = parts[place].after.iter().map(|id| places[id]);
            pending.extend(earlier.filter(|place| *place >= others[0] && before.insert(*place)));
        }
        if others.iter().all(|other| before.contains(other)) {
            parts[*last].checks.push(citations::statement(spec, *line));
        }
    }
}

/// What no ticket copies: how to go through the list, and files that only back up the plan.
fn asides(spec: &Spec, list: &[Lines]) -> Vec<Lines> {
    let is_by_the_list = |line: Line| {
        let file = |line| spec.file_at(line).map(|file| &file.name);
        list.last().is_some_and(|lines| file(*lines.start()) == file(line))
    };
    let holds_a_task = |lines: &Lines| list.iter().any(|task| lines.contains(task.start()));
    let procedure = spec.outline().headings.iter().filter(|heading| {
        PROCEDURE.is_match(&heading.text)
            && is_by_the_list(*heading.lines.start())
            && !holds_a_task(&heading.lines)
    });
    let has_requirements = spec.files().iter().any(|file| file.kind == FileKind::Requirements);
    let support = spec.files().iter().skip(1);
    let support = support.filter(|it| matches!(it.kind, FileKind::Support | FileKind::Contract));
    let support =
        support.filter(|_| has_requirements).map(|it| it.heading_line()..=*it.lines.end());
    merged(procedure.map(|heading| heading.lines.clone()).chain(support))
}

/// In order, and with no blank line at either end.
fn trimmed(ranges: impl IntoIterator<Item = Lines>, spec: &Spec) -> Vec<Lines> {
    let ranges = merged(ranges);
    joined(written(&ranges, spec).map(|line| line..=line).collect(), spec)
}
