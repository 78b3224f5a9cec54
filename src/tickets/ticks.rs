//! Which boxes of a plan stand for a ticket, and ticking them once it is built.

use std::collections::HashMap;
use std::path::Path;

use super::task_list::{self, Role};
use super::{Plan, Ticket};
use crate::spec::topic::{self, Topic};
use crate::spec::{Line, Spec, checkboxes};
use crate::sys::files;
use crate::tasks::PlanBox;

impl Plan {
    /// A criterion's box is left to whoever checks it, unless the plan lists it as a task.
    pub(super) fn boxes(&self, ticket: &Ticket) -> Vec<PlanBox> {
        let (spec, part) = (&self.spec, &ticket.part);
        let names = self.box_names.get_or_init(|| names(spec, Path::new(&self.spec_name)));
        let criteria = self.criteria.get_or_init(|| topic::ranges(spec, Topic::Acceptance));
        let is_work = |line: &Line| {
            let is_shared = |other: &Ticket| {
                other.id() != ticket.id() && topic::holds(&other.part.lines, *line)
            };
            let is_criterion = part.acceptance || topic::holds(criteria, *line);
            self.split.listed || !(is_criterion || self.kept().any(is_shared))
        };
        let lines = part.lines.iter().cloned().flatten().filter(|line| names.contains_key(line));
        let is_open = |line: &Line| {
            let checkbox = spec.outline().block_at(*line).and_then(|block| spec.checkbox(block));
            checkbox.is_some_and(|checkbox| !checkbox.is_ticked)
        };
        lines.filter(is_open).filter(is_work).map(|line| names[&line].clone()).collect()
    }
}

/// `path` leads to the spec's first file from the project's root.
fn names(spec: &Spec, path: &Path) -> HashMap<Line, PlanBox> {
    let mut seen: HashMap<(String, String), usize> = HashMap::new();
    let mut names = HashMap::new();
    for block in &spec.outline().blocks {
        let (line, Some(checkbox)) = (*block.lines.start(), spec.checkbox(block)) else { continue };
        let file = spec.file_at(line).map_or(path.to_owned(), |it| path.with_file_name(&it.name));
        let file = files::tidied(&file).to_string_lossy().into_owned();
        let words = task_list::without_label(checkbox.text);
        let alike = seen.entry((file.clone(), words.clone())).or_default();
        names.entry(line).or_insert(PlanBox { file, words, alike_before: *alike });
        *alike += 1;
    }
    names
}

/// `saved`, the text of one file, with these boxes of it ticked. So is each task that only sums up
/// others, once they all are. `None` if the file has none of the boxes.
pub fn tick(saved: &str, boxes: &[&PlanBox]) -> Option<String> {
    let ticked = checkboxes::ticked(saved, &find(saved, boxes)?);
    Some(checkboxes::ticked(&ticked, &finished_sums(&Spec::new(&ticked))))
}

pub fn are_ticked(saved: &str, boxes: &[&PlanBox]) -> bool {
    find(saved, boxes).is_some_and(|lines| checkboxes::ticked(saved, &lines) == saved)
}

/// The reverse of [`tick`].
pub fn untick(saved: &str, boxes: &[&PlanBox]) -> Option<String> {
    let open = checkboxes::unticked(saved, &find(saved, boxes)?);
    let [mut before, now] = [saved, &open].map(|text| finished_sums(&Spec::new(text)));
    before.retain(|line| !now.contains(line));
    Some(checkboxes::unticked(&open, &before))
}

fn find(saved: &str, boxes: &[&PlanBox]) -> Option<Vec<Line>> {
    let names = names(&Spec::new(saved), Path::new(&boxes.first()?.file));
    let wanted = names.iter().filter(|(_, name)| boxes.contains(name));
    Some(wanted.map(|(line, _)| *line).collect::<Vec<_>>()).filter(|lines| !lines.is_empty())
}

/// The parents and checkpoints that have no required work left.
fn finished_sums(spec: &Spec) -> Vec<Line> {
    let tasks = task_list::tasks(spec);
    let work = || (0..tasks.len()).filter(|index| tasks[*index].is_work());
    let is_due = |index: usize| !tasks[index].is_ticked && !tasks[index].is_optional;
    let is_finished = |sum: &usize| {
        let is_part = |index: &usize| task_list::lineage(&tasks, *index).any(|it| it == *sum);
        match tasks[*sum].role {
            Role::Parent => {
                work().filter(is_part).any(|index| tasks[index].is_ticked)
                    && !work().filter(is_part).any(is_due)
            }
            Role::Checkpoint => !work().take_while(|index| index < sum).any(is_due),
            Role::Work | Role::Group => false,
        }
    };
    (0..tasks.len()).filter(is_finished).map(|index| tasks[index].line()).collect()
}
