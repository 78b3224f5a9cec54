//! Finds a plan's task list, and reads each task's line.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::citations;
use crate::spec::checkboxes::Checkbox;
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, FileKind, Line, Lines, Spec};
use crate::sys::text::pattern;
use crate::tickets::headings::numbered;
use crate::tickets::structure::Structure;
use crate::tickets::titles::is_acceptance;

/// `T014`, `T-014a`, `2.`, `2.1` or `Task 3:`, perhaps in bold. A bare number may be a quantity.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?<bold>\*\*)?\[?(?:(?<code>T-?[0-9]{1,4}[a-zA-Z]?(?:\.[0-9]+)?)|(?:Task )?(?<dotted>[0-9]{1,3}(?:\.[0-9]{1,3})+[a-z]?)|Task (?<named>[0-9]{1,3})|(?<number>[0-9]{1,3})\\?[.)])\]?[.:)]?(?<close>\*\*:?)?(?<star>\\?\*)?(?:\s+[-–—]\s+|\s+|$)",
    )
});
/// What follows the label: `[P]` or `(P)`, `[US1]`, and the like.
static MARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:`?\\?\[(?<tag>[^\]\\]{1,24})\\?\]`?|\((?<round>P)\))\s+"));
static OPTIONAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)[(\[]optional(?:[)\]:,]| -| if| only)|^optional:"));
static TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)^(?:write|add) [\w -]*\btests?\b"));
/// Kiro's pause to run the suite, or a task that asks for no more than that.
static CHECKPOINT: LazyLock<Regex> = LazyLock::new(|| {
    let all = r"(?:run|ensure|verify|and|that|all|the|full|existing|unit|tests?|suite|to|they|still|pass|together|[\s,.-])+";
    pattern(&format!(
        r"(?is)^\W*(?:final )?checkpoint\b.*\btests\b.*\bpass|^(?:run|ensure|verify){all}\btests?\b{all}$"
    ))
});

#[derive(Debug, Clone)]
pub struct Task {
    /// `T014` or `2.1`. May be empty.
    pub label: String,
    /// Its first line, without the box, the label and the marks.
    pub words: String,
    /// With its details, and without its sub-tasks.
    pub lines: Lines,
    pub is_ticked: bool,
    pub is_optional: bool,
    pub is_parallel: bool,
    /// The index of the task that it is part of.
    pub parent: Option<usize>,
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Work,
    /// A heading with small tasks under it, as in OpenSpec, which are one piece of work.
    Group,
    /// It only sums up its sub-tasks.
    Parent,
    /// It only asks that the tests pass, as they must before anything lands.
    Checkpoint,
}

impl Task {
    pub fn line(&self) -> Line {
        *self.lines.start()
    }

    pub fn is_work(&self) -> bool {
        match self.role {
            Role::Work | Role::Group => true,
            Role::Parent | Role::Checkpoint => false,
        }
    }
}

/// The words after a box, which stay the same when the list is numbered anew or formatted.
pub fn without_label(text: &str) -> String {
    let words = LABEL.replace(text, "");
    words.chars().filter(|c| c.is_alphanumeric() || *c == ' ').collect::<String>().trim().to_owned()
}

/// The tasks of the spec's task list, in its order; none if it has no such list.
pub fn tasks(spec: &Spec) -> Vec<Task> {
    let files = spec.files().iter().filter(|file| file.kind == FileKind::Tasks);
    let files: Vec<_> = files.map(|file| file.lines.clone()).collect();
    let in_files: Vec<_> = files.iter().flat_map(|lines| within(spec, lines, true)).collect();
    let mut tasks = if in_files.is_empty() {
        // Anyone may comment on an issue, so a list there is not the plan's.
        let mut headings = spec.outline().headings.iter();
        let comments = headings.find(|it| it.text.eq_ignore_ascii_case("comments on the issue"));
        let last = comments.map_or(spec.line_count(), |comments| comments.lines.start() - 1);
        Some(within(spec, &(1..=last), false))
            .filter(|tasks| are_the_work(tasks, spec))
            .unwrap_or_default()
    } else {
        in_files
    };
    find_parents(&mut tasks, spec);
    grouped(tasks, spec)
}

/// In a file of tasks every box is one, but for criteria. Elsewhere it takes a label, or a
/// neighbour with one.
fn within(spec: &Spec, lines: &Lines, is_file_of_tasks: bool) -> Vec<Task> {
    let outline = spec.outline();
    let blocks = outline.blocks_in(lines);
    let section = |block: &Block| outline.heading_at(*block.lines.start()).map(|it| &it.lines);
    let has_label = |block: &Block| spec.checkbox(block).is_some_and(|it| LABEL.is_match(it.text));
    let labelled: HashSet<_> =
        blocks.iter().filter(|block| has_label(block)).map(section).collect();
    if labelled.is_empty() && !is_file_of_tasks {
        return Vec::new();
    }
    let criteria = topic::ranges(spec, Topic::Acceptance);
    let is_task = |block: &Block| {
        let is_inside_a_box =
            outline.enclosing(block).skip(1).any(|it| spec.checkbox(it).is_some());
        let is_among_tasks = labelled.contains(&section(block))
            || (is_file_of_tasks && !topic::holds(&criteria, *block.lines.start()));
        has_label(block) || (is_among_tasks && !is_inside_a_box)
    };

    let (mut tasks, mut takes_details) = (Vec::<Task>::new(), false);
    for block in blocks {
        let (first, last) = block.lines.clone().into_inner();
        let open = tasks.last_mut();
        match spec.checkbox(block).filter(|_| is_task(block)) {
            Some(checkbox) if open.as_ref().is_none_or(|open| open.line() < first) => {
                if let Some(open) = open.filter(|open| open.lines.contains(&first)) {
                    open.lines = open.line()..=first - 1;
                }
                tasks.push(read(spec, block, &checkbox));
                takes_details = true;
            }
            _ if open.as_ref().is_some_and(|open| open.lines.contains(&first)) => {}
            // Details that were not indented.
            _ => {
                takes_details &= matches!(block.kind, BlockKind::Item { .. } | BlockKind::Code)
                    || citations::is_list_of_requirements(spec.line(first));
                if let Some(open) = open.filter(|_| takes_details) {
                    open.lines = open.line()..=last;
                }
            }
        }
    }
    tasks
}

fn read(spec: &Spec, block: &Block, checkbox: &Checkbox<'_>) -> Task {
    let parts = LABEL.captures(checkbox.text);
    let part = |name: &str| parts.as_ref().and_then(|parts| parts.name(name));
    let label = ["code", "dotted", "named", "number"].into_iter().find_map(part);
    let mut words = &checkbox.text[parts.as_ref().map_or(0, |parts| parts[0].len())..];
    let mut is_parallel = false;
    while let Some(mark) = MARK.captures(words) {
        let tag = mark.name("tag").or(mark.name("round")).map_or("", |tag| tag.as_str());
        is_parallel |= tag == "P";
        words = &words[mark[0].len()..];
    }
    let is_still_bold = part("bold").is_some() && part("close").is_none();
    let mut above = spec.headings_above(*block.lines.start());
    Task {
        label: label.map_or("", |label| label.as_str()).to_owned(),
        words: if is_still_bold { format!("**{words}") } else { words.to_owned() },
        lines: block.lines.clone(),
        is_ticked: checkbox.is_ticked,
        is_optional: checkbox.is_optional
            || part("star").is_some()
            || [checkbox.text, words].iter().any(|text| OPTIONAL.is_match(text))
            || above.any(|heading| OPTIONAL.is_match(&heading.text)),
        is_parallel,
        parent: None,
        role: Role::Work,
    }
}

/// Whether boxes that stand among other text are the plan's work, and not a checklist beside it.
fn are_the_work(tasks: &[Task], spec: &Spec) -> bool {
    let labels: Vec<_> = tasks.iter().map(|task| &task.label).filter(|it| !it.is_empty()).collect();
    if labels.len() < 2 {
        return false;
    }
    if tasks.iter().filter(|task| has_marks(task, spec)).count() > 1 {
        return true;
    }
    let structure = Structure::of(spec);
    let holds_a_task = |lines: &Lines| {
        let next = tasks.get(tasks.partition_point(|task| task.line() < *lines.start()));
        next.is_some_and(|task| lines.contains(&task.line()))
    };
    let mut units = structure.units.iter().filter(|unit| !is_acceptance(&unit.name));
    let fills_the_steps = structure.is_ordered && units.all(|unit| holds_a_task(&unit.lines));
    let is_apart = |task: &Task| {
        task.label.contains('.')
            && !structure.is_aside(&task.lines)
            && !structure.units.iter().any(|unit| unit.lines.contains(&task.line()))
    };
    labels.iter().collect::<HashSet<_>>().len() * 10 > labels.len() * 9
        && (fills_the_steps || (!structure.is_ordered && tasks.iter().any(is_apart)))
}

/// Whether it says something of its own that Spec Kit or Kiro would go by.
fn has_marks(task: &Task, spec: &Spec) -> bool {
    task.label.starts_with('T')
        || task.is_parallel
        || task.lines.clone().any(|line| citations::is_list_of_requirements(spec.line(line)))
}

/// `2.1` is part of `2`, whether or not it is indented.
fn find_parents(tasks: &mut [Task], spec: &Spec) {
    let (mut by_label, mut by_line) = (HashMap::new(), HashMap::new());
    // For each parent, whether a sub-task does its work rather than testing it.
    let mut is_divided: HashMap<usize, bool> = HashMap::new();
    for index in 0..tasks.len() {
        let (task, outline) = (&tasks[index], spec.outline());
        let around = outline.block_at(task.line()).into_iter().flat_map(|it| outline.enclosing(it));
        let parent = around
            .filter_map(|block| by_line.get(block.lines.start()).copied())
            .next()
            .or_else(|| by_label.get(task.label.rsplit_once('.')?.0).copied());
        by_label.insert(task.label.clone(), index);
        by_line.insert(task.line(), index);
        if let Some(parent) = parent {
            *is_divided.entry(parent).or_default() |=
                !task.is_optional && !TEST.is_match(&task.words);
            tasks[index].is_optional |= tasks[parent].is_optional;
            tasks[index].parent = Some(parent);
        }
    }
    for (index, task) in tasks.iter_mut().enumerate() {
        let details = spec.slice(task.line() + 1..=*task.lines.end());
        task.role = match is_divided.get(&index) {
            Some(is_divided) if *is_divided || details.trim().is_empty() => Role::Parent,
            None if CHECKPOINT.is_match(&format!("{} {details}", task.words)) => Role::Checkpoint,
            Some(_) | None => Role::Work,
        };
    }
}

/// One task for each heading, if the tasks under them have nothing that would be lost.
fn grouped(tasks: Vec<Task>, spec: &Spec) -> Vec<Task> {
    let is_plain =
        |task: &Task| (task.label.is_empty() || task.label.contains('.')) && !has_marks(task, spec);
    let has_labels = tasks.iter().any(|task| !task.label.is_empty());
    let heading = |task: &Task| {
        let above = || spec.headings_above(task.line());
        let nearest = || above().next().filter(|heading| !has_labels && heading.level > 1);
        above().find(|heading| numbered(&heading.text).is_some()).or_else(nearest)
    };
    let groups: Vec<_> = tasks
        .chunk_by(|a, b| heading(a).zip(heading(b)).is_some_and(|(a, b)| a.lines == b.lines))
        .collect();
    if !tasks.iter().all(is_plain) || groups.len() < 2 {
        return tasks;
    }
    let start = |group: &[Task]| heading(&group[0]).map_or(group[0].line(), |it| *it.lines.start());
    let mut whole: Vec<Task> = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let next = groups.get(index + 1).map_or(Line::MAX, |next| start(next) - 1);
        let is_new = |first: &Line| whole.last().is_none_or(|last| last.lines.end() < first);
        match heading(&group[0]).filter(|heading| is_new(heading.lines.start())) {
            Some(heading) => {
                let name = numbered(&heading.text).map_or(&*heading.text, |title| title.name);
                let label = &heading.text[..heading.text.len() - name.len()];
                let required = || group.iter().filter(|task| !task.is_optional);
                whole.push(Task {
                    label: label.trim_matches(|c: char| !c.is_alphanumeric()).to_owned(),
                    words: name.to_owned(),
                    lines: *heading.lines.start()
                        ..=next.min(*heading.lines.end()).max(group[0].line()),
                    is_ticked: group.iter().all(|task| task.is_ticked),
                    is_optional: required().next().is_none(),
                    is_parallel: false,
                    parent: None,
                    role: Role::Group,
                });
            }
            None => whole.extend(group.iter().map(|task| Task { parent: None, ..task.clone() })),
        }
    }
    whole
}
