//! Which tasks of a list wait for which.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::reading::Task;
use crate::spec::{BlockKind, Spec};
use crate::sys::text::pattern;

/// `(depends on T012, T013)`, `(after T3-T5)` or `_Depends: 1.2, 2.1_`.
pub static DEPENDS: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"(?:tasks? )?T?-?[0-9]+(?:\.[0-9]+)*[a-z]?";
    pattern(&format!(
        r"(?i)(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|\((?:after|requires))[*_:\s]+(?<labels>{label}(?:(?:[,;&+–-]|and|through|to|\s)+{label})*)"
    ))
});
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"T?-?[0-9]+(?:\.[0-9]+)*[a-z]?";
    pattern(&format!(r"(?<first>{label})(?:\s*(?:[–-]|through|to)\s*(?<last>{label}))?"))
});

/// The work in the order that it is done: each task's index, with those of the tasks that it
/// comes after.
///
/// The list is a series of steps, and each waits for the one before. A step is one task, a run of
/// tasks that are marked as parallel, or one of Kiro's waves. Nothing waits for an optional task
/// unless it says so.
pub fn sequence(tasks: &[Task], spec: &Spec) -> Vec<(usize, Vec<usize>)> {
    let by_label: HashMap<&str, usize> =
        tasks.iter().map(|task| task.label.as_str()).zip(0..).collect();
    let named = |index: usize| {
        let own = lineage(tasks, index).map(|index| spec.slice(tasks[index].lines.clone()));
        let mut named: Vec<_> = own.flat_map(|text| named_in(text, tasks, &by_label)).collect();
        named.retain(|other| *other != index);
        named
    };
    let named: Vec<_> = (0..tasks.len()).map(named).collect();
    let steps = by_waves(tasks, spec).unwrap_or_else(|| by_marks(tasks, spec));
    let mut work: Vec<_> = (0..tasks.len()).filter(|index| tasks[*index].is_work()).collect();
    work.sort_by_key(|index| steps[*index]);

    let (mut done, mut order) = (BTreeSet::new(), Vec::new());
    let (mut before, mut beside, mut step) = (Vec::new(), Vec::new(), None);
    for index in behind_those_named(work, &named) {
        if step.replace(steps[index]) != Some(steps[index]) && !beside.is_empty() {
            before = std::mem::take(&mut beside);
        }
        let after = named[index].iter().filter(|other| done.contains(*other)).chain(&before);
        order.push((index, after.copied().collect::<BTreeSet<_>>().into_iter().collect()));
        beside.extend((!tasks[index].is_optional).then_some(index));
        done.insert(index);
    }
    order
}

/// A task, and then each that it is part of.
pub fn lineage(tasks: &[Task], index: usize) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(Some(index), |index| tasks[*index].parent)
}

/// The work that `text` says it depends on. A parent stands for its sub-tasks.
fn named_in(text: &str, tasks: &[Task], by_label: &HashMap<&str, usize>) -> Vec<usize> {
    let lists = DEPENDS.captures_iter(text).filter_map(|found| found.name("labels"));
    let ranges = lists.flat_map(|labels| RANGE.captures_iter(labels.as_str()));
    let span = |range: regex::Captures<'_>| {
        let first = *by_label.get(&range["first"])?;
        let last = range.name("last").and_then(|last| by_label.get(last.as_str()));
        Some(first..=last.map_or(first, |last| first.max(*last)))
    };
    let with_parts = |named: usize| {
        let is_part = move |index: &usize| lineage(tasks, *index).any(|outer| outer == named);
        let is_awaited = move |index: &usize| *index == named || !tasks[*index].is_optional;
        (named..tasks.len()).take_while(is_part).filter(is_awaited)
    };
    let named = ranges.filter_map(span).flatten().flat_map(with_parts);
    named.filter(|index| tasks[*index].is_work()).collect()
}

/// Keeps the order, but for a task that names a later one. In a circle, the order decides.
fn behind_those_named(work: Vec<usize>, named: &[Vec<usize>]) -> Vec<usize> {
    let (mut waiting, mut order) = (std::collections::VecDeque::from(work), Vec::new());
    let mut is_placed = vec![false; named.len()];
    loop {
        let is_free = |index: &usize| named[*index].iter().all(|other| is_placed[*other]);
        let Some(next) = waiting.remove(waiting.iter().position(is_free).unwrap_or(0)) else {
            return order;
        };
        is_placed[next] = true;
        order.push(next);
    }
}

/// Tasks with the same one may be done side by side.
type Step = (usize, usize);

fn by_marks(tasks: &[Task], spec: &Spec) -> Vec<Step> {
    let group = |task: &Task| {
        (task.parent, spec.outline().heading_at(task.line()).map(|heading| &heading.lines))
    };
    let is_beside = |a: &Task, b: &Task| a.is_parallel && b.is_parallel && group(a) == group(b);
    let runs = tasks.chunk_by(is_beside).enumerate();
    runs.flat_map(|(step, run)| std::iter::repeat_n((step, 0), run.len())).collect()
}

/// A task that the graph leaves out comes after all that stands above it in the list.
fn by_waves(tasks: &[Task], spec: &Spec) -> Option<Vec<Step>> {
    let waves = waves(spec)?;
    if !tasks.iter().any(|task| waves.contains_key(&task.label)) {
        return None;
    }
    let mut latest = 0;
    let step = |index: usize| {
        // The sub-tasks of a parent that is in a wave keep their order.
        let in_wave = lineage(tasks, index)
            .find_map(|outer| Some((*waves.get(&tasks[outer].label)?, index - outer)));
        let step = in_wave.unwrap_or((latest, tasks.len() + index));
        latest = latest.max(step.0);
        step
    };
    Some((0..tasks.len()).map(step).collect())
}

/// The wave of each task in Kiro's "Task Dependency Graph", counted from 1.
fn waves(spec: &Spec) -> Option<HashMap<String, usize>> {
    let code = spec.outline().blocks.iter().rev().filter(|block| block.kind == BlockKind::Code);
    let mut graphs = code.map(|block| spec.slice(block.lines.clone())).filter_map(|text| {
        let json =
            text.get(text.find('{').filter(|_| text.contains("\"waves\""))?..=text.rfind('}')?)?;
        serde_json::from_str::<Value>(json).ok()
    });
    let mut labels = HashMap::new();
    for (number, wave) in (1..).zip(graphs.next()?["waves"].as_array()?) {
        for task in wave.get("tasks").unwrap_or(wave).as_array().into_iter().flatten() {
            let task = task.get("id").unwrap_or(task);
            labels.insert(task.as_str().map_or_else(|| task.to_string(), str::to_owned), number);
        }
    }
    Some(labels)
}
