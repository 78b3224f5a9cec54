//! Decides which lines go into which ticket. An agent proposes; nothing that it says can lose a
//! line of work.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::numbering::{UNNUMBERED, number};
use super::ranges::{joined, merged, written};
use super::structure::{Structure, is_ticked};
use super::{lists, naming, not_work, task_list};
use crate::cookoff::record::{Cookoff, Part, Priority, Proposal, Proposed, Split, TicketId};
use crate::spec::topic::{self, Topic};
use crate::spec::{Line, Lines, Spec};
use crate::sys::text::{clip, one_line};

/// From here on, ids are those of parts that code has added.
const STRUCTURAL: TicketId = 1 << 30;

/// The split as it stands now. Tickets that have ids keep them.
pub fn split(cookoff: &Cookoff) -> Split {
    let (spec, ticketing) = (&cookoff.spec, &cookoff.ticketing);
    let proposal = cookoff.exam().and_then(|exam| exam.proposal.as_ref());
    let is_exported = !ticketing.exports.is_empty();
    let is_current = |fixed: &&Split| {
        ticketing.fixed_for == spec.digest() && (fixed.drafted || proposal.is_none() || is_exported)
    };
    // What is in a tracker stays as it is, and only new work is added to it.
    let anchored = ticketing.fixed.as_ref().filter(|_| is_exported);
    let new = match (listed(spec, &cookoff.spec_path, anchored), &ticketing.fixed) {
        (Some(listed), _) => listed,
        (None, Some(fixed)) if is_current(&fixed) && !fixed.listed => {
            let mut fixed = fixed.clone();
            mark_done(&mut fixed, &Structure::of(spec), spec);
            return fixed;
        }
        (None, _) => cover(spec, &cookoff.spec_path, proposal, anchored),
    };
    number(new, ticketing.fixed.as_ref(), ticketing.last_id)
}

/// A first split: by the plan's task list, else by the proposal, else by structure alone.
pub fn reconcile(spec: &Spec, name: &str, proposal: Option<&Proposal>) -> Split {
    let path = Path::new(name);
    number(listed(spec, path, None).unwrap_or_else(|| cover(spec, path, proposal, None)), None, 0)
}

/// Whether the plan has a task list of its own, so that no agent need draft a split.
pub fn has_task_list(spec: &Spec) -> bool {
    task_list::tasks(spec).iter().any(|task| task.is_work())
}

/// Tickets that were exported before the plan had its list stay the split.
fn listed(spec: &Spec, path: &Path, anchored: Option<&Split>) -> Option<Split> {
    let tasks = task_list::tasks(spec);
    if !tasks.iter().any(|task| task.is_work()) || anchored.is_some_and(|split| !split.listed) {
        return None;
    }
    let project = anchored.map_or_else(|| project(spec, path), |split| split.project.clone());
    let mut split = Split { project, ..task_list::split(&tasks, spec, UNNUMBERED) };
    for test in split.parts.iter_mut().filter(|part| part.acceptance) {
        (test.title, test.priority) = (naming::verifying(&split.project), Priority::High);
    }
    Some(split)
}

fn project(spec: &Spec, path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    naming::folder(spec, path).unwrap_or_else(|| naming::project(spec, &name))
}

fn cover(spec: &Spec, path: &Path, proposal: Option<&Proposal>, anchored: Option<&Split>) -> Split {
    let structure = Structure::of(spec);
    let proposed = proposal
        .map(|proposal| sanitise(spec, proposal))
        .filter(|split| split.parts.iter().any(|part| !part.acceptance));
    let mut split = match (anchored.cloned(), proposed) {
        (Some(anchored), proposed) => extend(anchored, proposed, spec),
        (None, proposed) => proposed.unwrap_or_default(),
    };
    if split.project.is_empty() || (anchored.is_none() && naming::folder(spec, path).is_some()) {
        split.project = project(spec, path);
    }
    split.listed = false;
    split
        .parts
        .retain(|part| !part.lines.is_empty() || (part.acceptance && !part.checks.is_empty()));

    add_units(&mut split, &structure, spec);
    add_whole(&mut split, &structure, spec);
    add_acceptance(&mut split, &structure, spec);
    not_work::keep_requirements(&mut split, &structure, spec);
    sort_the_rest(&mut split, &structure, spec);
    for part in &mut split.parts {
        part.lines = joined(std::mem::take(&mut part.lines), spec);
        if part.files.is_empty() && !part.acceptance {
            part.files = naming::files(&part.lines, spec);
        }
    }
    order(&mut split.parts, &structure);
    mark_done(&mut split, &structure, spec);
    split
}

/// A part is done if all of it lies in units or list items that are ticked.
fn mark_done(split: &mut Split, structure: &Structure, spec: &Spec) {
    let units = structure.units.iter().map(|unit| &unit.lines);
    let items = spec.outline().blocks.iter().filter(|block| spec.checkbox(block).is_some());
    let all = units.chain(items.map(|item| &item.lines));
    let done = merged(all.filter(|lines| is_ticked(spec, lines)).cloned());
    for part in &mut split.parts {
        part.done = !part.lines.is_empty()
            && written(&part.lines, spec).all(|line| topic::holds(&done, line));
    }
}

/// The proposal with ranges that exist, run forward and cut no block in two.
fn sanitise(spec: &Spec, proposal: &Proposal) -> Split {
    let range = |ends: &Vec<i64>| {
        let (first, last) = (
            *ends.iter().min()?.max(&1),
            *ends.iter().max()?.min(&i64::try_from(spec.line_count()).ok()?),
        );
        let (first, last) = (usize::try_from(first).ok()?, usize::try_from(last).ok()?);
        let is_written = |line: &Line| !spec.line(*line).trim().is_empty();
        let (first, last) = ((first..=last).find(is_written)?, (first..=last).rfind(is_written)?);
        Some(*smallest_whole(spec, first).start()..=*smallest_whole(spec, last).end())
    };
    let ranges = |given: &[Vec<i64>]| merged(given.iter().filter_map(range));
    let id = |position: i64| {
        TicketId::try_from(position)
            .ok()
            .filter(|position| *position < UNNUMBERED)
            .map(|position| UNNUMBERED + position)
    };
    let part = |(position, ticket): (i64, &Proposed)| {
        let lines = ranges(&ticket.lines);
        let untitled = || naming::title("", &lines.first().cloned().unwrap_or(1..=1), spec);
        Part {
            id: id(position).unwrap_or(UNNUMBERED),
            title: Some(naming::short(&ticket.title))
                .filter(|title| !title.is_empty())
                .unwrap_or_else(untitled),
            priority: ticket.priority,
            files: naming::tidy_files(ticket.files.iter().cloned()),
            after: ticket.after.iter().filter_map(|position| id(*position)).collect(),
            decisions: ticket.decisions.clone(),
            checks: ticket
                .checks
                .iter()
                .map(|check| one_line(check))
                .filter(|check| !check.is_empty())
                .collect(),
            acceptance: ticket.acceptance,
            lines,
            ..Part::default()
        }
    };
    Split {
        project: clip(&one_line(&proposal.project), 59).into_owned(),
        parts: (1..).zip(&proposal.tickets).map(part).collect(),
        shared: ranges(&proposal.constraints),
        not_work: ranges(&proposal.not_work),
        drafted: true,
        listed: false,
    }
}

/// The least text around `line` that makes sense alone: its block, or its row of a table.
fn smallest_whole(spec: &Spec, line: Line) -> Lines {
    if spec.table_head(line).is_some() {
        return line..=line;
    }
    lists::typed_item_around(spec, line).unwrap_or_else(|| spec.block_around(line))
}

/// Adds what is new in a later proposal to the tickets that exist.
fn extend(mut anchored: Split, proposed: Option<Split>, spec: &Spec) -> Split {
    // A line that was reworded is still part of its paragraph.
    for part in &mut anchored.parts {
        let kept = part
            .lines
            .iter()
            .map(|lines| *lines.start())
            .filter(|line| !spec.line(*line).trim().is_empty());
        part.lines = merged(kept.map(|line| smallest_whole(spec, line)));
    }
    let owners = owners(&anchored.parts, spec);
    let mut renamed = HashMap::new();
    for mut part in proposed.into_iter().flat_map(|proposed| proposed.parts) {
        let (taken, free): (Vec<_>, Vec<_>) =
            written(&part.lines, spec).partition(|line| owners[*line].is_some());
        match taken
            .first()
            .and_then(|line| owners[*line])
            .filter(|_| taken.len() >= free.len() || part.acceptance)
        {
            Some(owner) => {
                renamed.insert(part.id, anchored.parts[owner].id);
                let is_new = |line: &Line| !anchored.shared.contains(&(*line..=*line));
                anchored.parts[owner]
                    .lines
                    .extend(free.into_iter().filter(is_new).map(|line| line..=line));
            }
            None => {
                part.after.iter_mut().for_each(|id| *id = renamed.get(id).copied().unwrap_or(*id));
                anchored.parts.push(part);
            }
        }
    }
    (anchored.shared, anchored.not_work) = (merged(anchored.shared), merged(anchored.not_work));
    anchored
}

/// Gives every unit a ticket, and every line of a unit to one.
fn add_units(split: &mut Split, structure: &Structure, spec: &Spec) {
    let owners = owners(&split.parts, spec);
    let mut placed = BTreeSet::new();
    let mut previous: Option<TicketId> = None;
    for unit in &structure.units {
        let is_work = |owner: &usize| !split.parts[*owner].acceptance;
        let first_owner = unit.lines.clone().filter_map(|line| owners[line]).find(is_work);
        let mut owner = first_owner.unwrap_or_else(|| {
            split.parts.push(Part {
                id: STRUCTURAL + 1 + *unit.lines.start() as TicketId,
                title: naming::title(&unit.name, &unit.lines, spec),
                priority: naming::priority(&unit.name),
                ..Part::default()
            });
            split.parts.len() - 1
        });
        let part = &mut split.parts[owner];
        if !split.drafted {
            part.title = naming::title(&unit.name, &unit.lines, spec);
        }
        if structure.is_ordered && placed.insert(part.id) {
            // An agent's order stands, except around a step that it has not seen.
            if !split.drafted {
                part.after.clear();
            }
            let is_unseen = |previous: &TicketId| part.id.max(*previous) >= STRUCTURAL;
            let awaited = previous.filter(|previous| !split.drafted || is_unseen(previous));
            part.after.extend(awaited);
        }
        for line in written(std::slice::from_ref(&unit.lines), spec) {
            match owners[line].filter(|owner| !split.parts[*owner].acceptance) {
                Some(own) => owner = own,
                None if first_owner.is_some()
                    && (owners[line].is_some() || topic::holds(&split.shared, line)) => {}
                None => split.parts[owner].lines.push(line..=line),
            }
        }
        previous = Some(split.parts[owner].id);
    }
}

/// A spec that shows no units is one ticket, and so is whatever is added to it.
fn add_whole(split: &mut Split, structure: &Structure, spec: &Spec) {
    let is_aside = |line: &Line| {
        topic::holds(&structure.history, *line) || topic::holds(&structure.background, *line)
    };
    let whole = [1..=spec.line_count()];
    let mut lines: Vec<_> =
        written(&whole, spec).filter(|line| !is_aside(line)).map(|line| line..=line).collect();
    if lines.len() <= 1 {
        lines = whole.into();
    }
    match &mut split.parts[..] {
        _ if !structure.units.is_empty() => {}
        parts if parts.iter().all(|part| part.acceptance) => {
            let name = spec.outline().title.as_deref().unwrap_or(&split.project);
            let title = naming::title(name, &(1..=1), spec);
            split.parts = vec![Part { id: STRUCTURAL + 1, title, lines, ..Part::default() }];
        }
        [only] if !split.drafted => only.lines = lines,
        _ => {}
    }
}

/// One ticket tests the whole, unless the whole is one ticket.
fn add_acceptance(split: &mut Split, structure: &Structure, spec: &Spec) {
    let owners = owners(&split.parts, spec);
    let free: Vec<_> = written(&structure.acceptance, spec)
        .filter(|line| owners[*line].is_none())
        .map(|line| line..=line)
        .collect();
    let (mut tests, mut work): (Vec<_>, Vec<_>) =
        std::mem::take(&mut split.parts).into_iter().partition(|part| part.acceptance);
    if tests.is_empty() && !free.is_empty() && work.len() > 1 {
        let title = naming::verifying(&split.project);
        tests.push(Part { id: STRUCTURAL, title, acceptance: true, ..Part::default() });
    }
    if let Some(last) = tests.last_mut().or(work.last_mut()) {
        last.lines.extend(free);
    }
    for test in &mut tests {
        (test.priority, test.after) = (Priority::High, work.iter().map(|part| part.id).collect());
    }
    work.append(&mut tests);
    split.parts = work;
}

/// What no ticket holds is shared by all, unless it is known to be of no use to a builder.
fn sort_the_rest(split: &mut Split, structure: &Structure, spec: &Spec) {
    let (owners, non_goals) = (owners(&split.parts, spec), topic::ranges(spec, Topic::NonGoals));
    let is_useless = |line: &Line| {
        let is_called_so = topic::holds(&split.not_work, *line) && !topic::holds(&non_goals, *line);
        !topic::holds(&split.shared, *line)
            && (is_called_so || not_work::is_known_aside(*line, structure, spec))
    };
    let whole = [1..=spec.line_count()];
    let rest = written(&whole, spec)
        .filter(|line| owners[*line].is_none() || topic::holds(&split.shared, *line));
    let (not_work, shared): (Vec<_>, Vec<_>) = rest.partition(is_useless);
    [split.not_work, split.shared] = [not_work, shared]
        .map(|lines| joined(lines.into_iter().map(|line| line..=line).collect(), spec));
}

/// Keeps the given order where it can, and puts each part behind those that it comes after.
fn order(parts: &mut Vec<Part>, structure: &Structure) {
    // With no proposal, or with one that tickets were added to, the spec's order is the order.
    let is_in_spec_order =
        !structure.units.is_empty() && parts.iter().all(|part| part.checks.is_empty());
    parts.sort_by_key(|part| {
        (
            part.acceptance,
            part.lines.first().map(|lines| *lines.start()).filter(|_| is_in_spec_order),
        )
    });
    let known: BTreeSet<_> = parts.iter().map(|part| part.id).collect();
    let (mut waiting, mut placed) =
        (std::collections::VecDeque::from(std::mem::take(parts)), BTreeSet::new());
    while !waiting.is_empty() {
        let is_free = |part: &Part| {
            part.after.iter().all(|id| placed.contains(id) || !known.contains(id) || *id == part.id)
        };
        // In a cycle the first one goes first.
        let Some(mut part) = waiting.remove(waiting.iter().position(is_free).unwrap_or(0)) else {
            break;
        };
        part.after = BTreeSet::from_iter(part.after).intersection(&placed).copied().collect();
        placed.insert(part.id);
        parts.push(part);
    }
}

/// For each line, the first part that holds it.
fn owners(parts: &[Part], spec: &Spec) -> Vec<Option<usize>> {
    let mut owners = vec![None; spec.line_count() + 1];
    for (index, part) in parts.iter().enumerate().rev() {
        part.lines
            .iter()
            .cloned()
            .flatten()
            .filter(|line| spec.has_line(*line))
            .for_each(|line| owners[line] = Some(index));
    }
    owners
}
