//! Numbers what a review must rule on, from a task's text, its plan and its change.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::spec::markdown::plain_with_tags;
use crate::spec::topic::{self, Topic};
use crate::spec::{Block, BlockKind, Heading, Lines, Spec};
use crate::sys::text::{clip, list, one_line, pattern};
use crate::tasks::{Point, PointKind, owner};

/// The task itself has the rest.
const LONGEST_TEXT: usize = 1_000;
/// More changed test files than this share the last point.
const MOST_TESTS: usize = 20;

static DECISION_ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bQ[0-9]+\b"));

#[derive(Debug, Clone, PartialEq)]
pub struct Asked {
    pub point: Point,
    /// False for a ruling that may concern only work which is left to other tasks.
    pub must_be_met: bool,
}

/// There is always a criterion, since a task that lists none still asks for something.
pub fn number(text: &str, choices: &[String], changed_tests: &[String]) -> Vec<Asked> {
    let task = Spec::new(text);
    let mut criteria = criteria(&task);
    let decisions = decisions(&task, &criteria);
    // A ticket repeats in this way each decision that has no check of its own.
    criteria.retain(|text| {
        !decisions.iter().any(|asked| text.starts_with(&format!("{} holds: ", asked.point.id)))
    });
    if criteria.is_empty() {
        criteria.push("All that the task describes is done.".into());
    }
    let mut tests = changed_tests.to_vec();
    if tests.len() > MOST_TESTS {
        let rest = list(tests.split_off(MOST_TESTS - 1));
        tests.push(rest);
    }
    numbered('C', PointKind::Criterion, criteria)
        .chain(decisions)
        .chain(answers(&task))
        .chain(numbered('P', PointKind::Choice, choices.to_vec()))
        .chain(numbered('T', PointKind::Test, tests))
        .collect()
}

/// As a reviewer is given them.
pub fn listing(asked: &[Asked]) -> String {
    let line =
        |Asked { point, .. }: &Asked| format!("{} ({}): {}\n", point.id, point.kind, point.text);
    asked.iter().map(line).collect()
}

fn numbered(letter: char, kind: PointKind, texts: Vec<String>) -> impl Iterator<Item = Asked> {
    (1..).zip(texts).map(move |(number, text)| Asked {
        point: point(format!("{letter}{number}"), kind, &text),
        must_be_met: true,
    })
}

fn point(id: String, kind: PointKind, text: &str) -> Point {
    Point { id, kind, text: clip(&one_line(text), LONGEST_TEXT).into_owned() }
}

/// What stands under Done When or a heading like it, and every box that is not ticked.
fn criteria(task: &Spec) -> Vec<String> {
    let stated = topic::ranges(task, Topic::Acceptance);
    let stated_in = |is_wanted: &dyn Fn(&Lines) -> bool| -> Vec<String> {
        let lists = stated.iter().filter(|lines| is_wanted(lines));
        let boxes = task.outline().blocks.iter().filter(|block| {
            matches!(block.kind, BlockKind::Item { ticked: Some(false), .. })
                && !topic::holds(&stated, *block.lines.start())
                && is_wanted(&block.lines)
        });
        let listed = lists.flat_map(|lines| statements(task, lines));
        listed.chain(boxes.map(|block| words(task, block))).collect()
    };
    // A ticket copies the spec into these sections, and gathers its own criteria under Done When.
    let is_ticket = sections(task, "Done When").next().is_some();
    let is_under = |title: &str, lines: &Lines| {
        is_ticket && sections(task, title).any(|section| section.lines.contains(lines.start()))
    };
    let copies = ["What", "What it is for", "Context"];
    let mut found = stated_in(&|lines| !copies.iter().any(|title| is_under(title, lines)));
    // Where they are many, it only points to them.
    if found.iter().any(|text| text.contains(" under What ")) {
        found.extend(stated_in(&|lines| is_under("What", lines)));
    }
    let mut seen = HashSet::new();
    found.retain(|text| !text.is_empty() && seen.insert(text.clone()));
    found
}

/// One keeps the id that it has in the spec's record. One that was written by hand gets a `D`.
fn decisions(task: &Spec, criteria: &[String]) -> Vec<Asked> {
    let listed = sections(task, "Decisions").chain(sections(task, "Rulings"));
    let mut found: Vec<Asked> = Vec::new();
    for (number, text) in (1..).zip(listed.flat_map(|section| statements(task, &section.lines))) {
        let is_new = |id: &str| found.iter().all(|earlier| earlier.point.id != id);
        let (id, text) = match DECISION_ID.find(&text) {
            Some(id) if id.start() == 0 && is_new(id.as_str()) => {
                (id.as_str().to_owned(), text[id.end()..].trim_start_matches([':', '.', ' ']))
            }
            _ => (format!("D{number}"), &*text),
        };
        let names_it = |text: &String| DECISION_ID.find_iter(text).any(|it| it.as_str() == id);
        let must_be_met = criteria.iter().any(names_it);
        found.push(Asked { point: point(id, PointKind::Decision, text), must_be_met });
    }
    found
}

/// What jeff has added to the text in the Chef's name, a section each time.
fn answers(task: &Spec) -> impl Iterator<Item = Asked> {
    (1..).zip(owner::sections(task)).map(|(number, heading)| {
        let blocks = task.outline().blocks_in(&heading.lines).iter().skip(1);
        let said = blocks.filter(|block| block.parent.is_none()).map(|block| words(task, block));
        let said = said.collect::<Vec<_>>().join(" ");
        // A rejection is always about this very work. An answer may be no more than "go on".
        let is_answer = heading.text == owner::ANSWERED;
        let text = if is_answer { said } else { format!("{}: {said}", heading.text) };
        Asked {
            point: point(format!("A{number}"), PointKind::Answer, &text),
            must_be_met: !is_answer,
        }
    })
}

/// The task's own sections of that name. The headings that a ticket copies lie deeper.
fn sections<'a>(task: &'a Spec, title: &'a str) -> impl Iterator<Item = &'a Heading> {
    task.outline().headings.iter().filter(move |heading| {
        (2..=3).contains(&heading.level) && heading.text.eq_ignore_ascii_case(title)
    })
}

/// The items of a section, each with what is nested in it; or its prose, if it has no list.
fn statements(task: &Spec, lines: &Lines) -> Vec<String> {
    let blocks = task.outline().blocks_in(lines).iter();
    let (items, prose): (Vec<_>, Vec<_>) = blocks
        .filter(|block| block.parent.is_none() && block.kind != BlockKind::Heading)
        .partition(|block| matches!(block.kind, BlockKind::Item { .. }));
    let stated = if items.is_empty() { prose } else { items };
    stated.into_iter().map(|block| words(task, block)).collect()
}

fn words(task: &Spec, block: &Block) -> String {
    let source = task.slice(block.lines.clone());
    if block.kind == BlockKind::Table { one_line(source) } else { plain_with_tags(source) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(text: &str) -> String {
        listing(&number(text, &[], &[]))
    }

    const TICKET: &str = "# Merge\n\n## What\n\n#### Acceptance\n\n- Nothing is lost\n\n\
        #### Decisions\n\n- Use Rust\n\n### Decisions\n\nThese outrank the text.\n\n\
        - **Q7** Which survives? **→** Both.\n- **Q70** How long? **→** A day.\n\n\
        ## Done When\n\n- Nothing is lost\n- Q70 holds: A day.\n\n\
        ## Context\n\n#### Success criteria\n\n- [ ] All love it\n\n\
        ## The owner has answered\n\n> Which store?\n\nSQLite.\n";

    #[test]
    fn a_ticket_gives_its_own_criteria_and_decisions_and_none_that_it_only_copies() {
        assert_eq!(
            listed(TICKET),
            "C1 (criterion): Nothing is lost\nQ7 (decision): Which survives? → Both.\n\
             Q70 (decision): How long? → A day.\nA1 (answer): Which store? SQLite.\n"
        );
        let due: Vec<_> = number(TICKET, &[], &[]).iter().map(|it| it.must_be_met).collect();
        assert_eq!(due, [true, false, true, false]);
    }

    #[test]
    fn criteria_that_a_ticket_only_points_to_are_numbered_too() {
        let text = "# A\n\n## What\n\n#### Acceptance\n\n- One\n- Two\n\n\
                    ## Done When\n\n- Every criterion under What holds.\n";
        assert!(listed(text).ends_with("C2 (criterion): One\nC3 (criterion): Two\n"));
    }

    #[test]
    fn a_task_written_by_hand_is_read_in_any_usual_form() {
        let text = "# A\r\n\r\n- [x] Old\r\n- [ ] Boxed\r\n\r\n**Acceptance criteria:**\r\n\r\n\
                    1. Listed\r\n   - in full\r\n\r\n## Rulings\r\n\r\n* No new package\r\n\r\n\
                    ## Done when\r\n\r\nIn prose.\r\n";
        assert_eq!(
            listed(text),
            "C1 (criterion): Listed in full\nC2 (criterion): In prose.\nC3 (criterion): Boxed\n\
             D1 (decision): No new package\n"
        );
        assert_eq!(listed(""), "C1 (criterion): All that the task describes is done.\n");
    }

    #[test]
    fn no_changed_test_is_left_out_however_many_there_are() {
        let files: Vec<_> = (0..25).map(|number| format!("{number}_test.go")).collect();
        let asked = number("", &[], &files);
        assert_eq!(asked.len(), 1 + MOST_TESTS);
        assert!(files.iter().all(|file| listing(&asked).contains(file)));
    }
}
