//! A plan's own task list as its tickets, and its boxes as the work lands.

use jeff::spec::Spec;
use jeff::tickets::reconcile;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::script::Script;
use crate::support::{Project, seeded};

const LOANS: &str = "specs/001-loans";
const LOANS_SPEC: &str = "# Feature Specification: Loans

### User Story 1 - Borrow (Priority: P1)

A member borrows a book.

1. **Given** a free book, **When** it is borrowed, **Then** it is due in 14 days.

### User Story 2 - Return (Priority: P2)

A member brings a book back.

## Requirements

- **FR-001**: Loans MUST be stored.
- **FR-002**: Late loans MUST be flagged.
";
const LOANS_TASKS: &str = "# Tasks: Loans

## Phase 1: Setup

- [X] T001 Create the project
- [ ] T002 Initialize the store in src/store/__init__.py

## Phase 2: User Story 1 - Borrow (Priority: P1)

**Goal**: Books can leave the shelf.

### Tests (OPTIONAL - only if tests requested)

- [ ] T003 [P] [US1] Contract test for borrowing

### Implementation

- [ ] T004 [P] [US1] Create Loan in src/loan.py (depends on T005)
- [ ] T005 [P] [US1] Create Book in src/book.py
- [ ] T006 [P] [US1] Create Member in src/member.py
- [ ] T007 [US1] Wire borrowing, per FR-002

## Phase 3: User Story 2 - Return (Priority: P2)

- [ ] T008 [US2] Add returns
- [ ] T009 Run all tests and verify they pass

## Parallel Example: User Story 1

Launch T005 and T006 together.
";

const KIRO_REQUIREMENTS: &str = "# Requirements Document

### Requirement 1

**User Story:** As a grower, I want fruit.

#### Acceptance Criteria

1. WHEN it is June THEN figs SHALL be ripe
2. WHEN it is May THEN yams SHALL be dug

### Requirement 2

#### Acceptance Criteria

1. WHEN asked THEN a lime SHALL fall
";
const KIRO_TASKS: &str = "# Implementation Plan

- [ ] 1. Plant the beds
  - [-] 1.1 Add fig
    - Water it
    - _Requirements: 1.1_
  - [ ] 1.2 Add yam
    - _Requirements: 1.2_
  - [ ]* 1.3 Add kale
    - **Validates: Requirements 1.1-1.2**
- [ ] 2. Checkpoint - Ensure all tests pass
- [~] 3. Add lime
  - _Requirements: 2_

## Task Dependency Graph

```json
{\"waves\": [{\"id\": 0, \"tasks\": [\"1.1\", \"1.2\"]}, [\"1.3\"]]}
```
";
const KIRO: &str = ".kiro/specs/garden";
const KIRO_LIST: &str = ".kiro/specs/garden/tasks.md";

fn spec_kit() -> Project {
    let project = Project::new();
    project.write(&format!("{LOANS}/spec.md"), LOANS_SPEC);
    project.write(&format!("{LOANS}/research.md"), "# Research\n\nSQLite was compared.\n");
    project.write(&format!("{LOANS}/tasks.md"), LOANS_TASKS);
    project
}

fn with_kiro(project: Project) -> Project {
    project.write(&format!("{KIRO}/requirements.md"), KIRO_REQUIREMENTS);
    project.write(KIRO_LIST, KIRO_TASKS);
    project
}

fn tickets(project: &Project, spec: &str) -> Vec<Value> {
    project.json(&["tickets", spec])["tickets"].as_array().unwrap().clone()
}

/// Each ticket as its id, its task and what it comes after.
fn order(tickets: &[Value]) -> Vec<String> {
    let row = |it: &Value| format!("{} {} {}", it["id"], it["task"].as_str().unwrap(), it["after"]);
    tickets.iter().map(row).collect()
}

fn body(ticket: &Value) -> &str {
    ticket["body"].as_str().unwrap()
}

#[test]
fn spec_kits_tasks_keep_their_ids_order_and_marks_and_carry_what_they_cite() {
    let project = spec_kit();
    let all = tickets(&project, LOANS);
    assert_eq!(
        order(&all),
        [
            "2 T002 []",
            "3 T003 [2]",
            "5 T005 [2]",
            "4 T004 [2,5]",
            "6 T006 [2]",
            "7 T007 [4,5,6]",
            "8 T008 [7]"
        ]
    );
    assert_eq!(all[0]["title"], "Initialize the store in src/store/__init__.py");
    assert_eq!((&all[1]["optional"], &all[1]["priority"]), (&json!(true), &json!("Low")));
    assert_eq!(all[3]["title"], "Create Loan in src/loan.py");
    assert_eq!(all[3]["files"], json!(["src/loan.py"]));
    insta::assert_snapshot!(body(&all[5]));
    assert!(!body(&all[4]).contains("- Given a free book"), "{}", body(&all[4]));

    project
        .run(&["tickets", LOANS])
        .prints("7 tickets for project \"001-loans\", from the plan's own task list")
        .prints("T007: Wire borrowing, per FR-002  after #4, #6")
        .prints("Ticked in the plan, so no ticket: T001")
        .prints("not work: tasks.md:26-30");
}

#[test]
fn kiros_waves_stars_and_requirement_numbers_hold_also_in_one_file() {
    let project = with_kiro(Project::with_spec(format!("{KIRO_REQUIREMENTS}\n{KIRO_TASKS}")));
    for spec in [KIRO, "spec.md"] {
        let all = tickets(&project, spec);
        assert_eq!(order(&all), ["1 1.1 []", "2 1.2 []", "3 1.3 [1,2]", "4 3 [1,2]"]);
        let fig = body(&all[0]);
        let done =
            "## Done When\n\n- Add fig\n- Water it\n- WHEN it is June THEN figs SHALL be ripe\n\n";
        assert!(
            fig.contains(done) && fig.contains("As a grower") && !fig.contains("yams"),
            "{fig}"
        );
        assert!(body(&all[2]).contains("yams") && body(&all[3]).contains("a lime SHALL fall"));
    }
}

#[test]
fn an_openspec_group_is_one_ticket_with_the_requirement_that_it_names() {
    let (project, change) = (Project::new(), "openspec/changes/add-fines");
    project.write(&format!("{change}/proposal.md"), "## Why\n\nBooks come back late.\n");
    project.write(
        &format!("{change}/specs/loans/spec.md"),
        "## REMOVED Requirements\n\n### Requirement: Grace days\n\n**Reason**: Unused.\n",
    );
    let tasks = "## 1. Model\n\n- [x] 1.1 Add fines\n\n## 2. Rules\n\n- [x] 2.1 Charge\n- [ ] 2.2 Drop grace days\n\n\
        ## 3. Verification\n\n- [ ] 3.1 Run it all\n";
    project.write(&format!("{change}/tasks.md"), tasks);
    let all = tickets(&project, change);
    assert_eq!(order(&all), ["2 2 []", "3 3 [2]"]);
    assert_eq!(
        (&all[0]["cites"], &all[1]["acceptance"]),
        (&json!("specs/loans/spec.md:3-5"), &json!(true))
    );
    assert!(
        body(&all[0]).contains("## Done When\n\n- 2.2 Drop grace days\n\n"),
        "{}",
        body(&all[0])
    );
}

#[test]
fn a_task_list_costs_no_draft_and_a_tick_no_exam_and_no_id() {
    let project = spec_kit();
    let agents = Script { before: 0.0, ..Script::of([]) }.serve(&project);
    let export = ["cookoff", "parallel", LOANS, "--to-tickets=local"];
    project.run(&export).ok().prints("Created 7 tickets");
    assert_eq!(agents.take().len(), 2);

    project.edit(&format!("{LOANS}/tasks.md"), "[ ] T002", "[x] T002");
    project.commit("A tick");
    let clone = project.cloned("clone");
    for place in [&project, &clone] {
        place.run(&["check", LOANS]).ok();
        let all = tickets(place, LOANS);
        assert_eq!(order(&all)[..2], ["3 T003 []", "5 T005 []"]);
        assert!(all.iter().all(|ticket| ticket["changed_since_export"] == false));
    }
    project
        .run(&export)
        .ok()
        .prints("Created 0 tickets")
        .prints("but still open in the local ledger: 1.");
    assert!(agents.calls().is_empty());
}

#[test]
fn a_task_that_is_put_into_a_renumbered_list_is_the_only_new_ticket() {
    let project = Project::new();
    let export = |names: &[&str]| {
        let task = |(number, name)| format!("- [ ] T00{number} Add {name}\n");
        project.write("spec.md", (1..).zip(names).map(task).collect::<String>());
        project.run(&["tickets", "spec.md", "--to", "local"]).ok()
    };
    export(&["fig", "yam"]);
    export(&["soil", "fig", "yam"]).prints("Created 1 ticket ");
    export(&["soil", "fig", "sweet yam"]).prints("Created 0 tickets");
    assert_eq!(order(&tickets(&project, "spec.md")), ["3 T001 []", "1 T002 [3]", "2 T003 [1]"]);
}

#[test]
fn markdown_is_one_file_that_is_no_part_of_the_spec_and_never_replaces_an_edit() {
    let (project, export) = (spec_kit(), ["tickets", LOANS, "--to", "markdown"]);
    let file = format!("{LOANS}/spec.tickets.md");
    project.run(&export).ok().prints(&file);
    let text = project.read(&file);
    assert!(
        text.contains("- **Task:** T007\n") && text.contains("**After:** ticket 4, ticket 6\n")
    );
    assert_eq!(text.matches("Loans MUST be stored").count(), 1, "{text}");

    project.edit(&format!("{LOANS}/tasks.md"), "Add returns", "Add quick returns");
    project.run(&export).ok().prints("Created 0 tickets");
    assert!(
        project.read(&file).contains("# 8. Add quick returns")
            && !project.path(".jeff/tasks").exists()
    );
    project.edit(&file, "# 8. ", "Mine.\n\n# 8. ");
    project.run(&export).fails("words in it that jeff did not write");
}

#[test]
fn specs_with_one_title_get_a_branch_each() {
    let project = Project::with_tasks(&[]);
    let specs = ["specs/001-a/spec.md", "specs/002-b/spec.md", "one.md", "two.md"];
    for (spec, name) in specs.into_iter().zip(["fig", "yam", "kale", "lime"]) {
        project.write(spec, format!("# Garden\n\n## Step 1: Add {name}\n"));
        project.run(&["tickets", spec, "--to", "local"]).ok();
    }
    let _agents = project.staff(|_, _| None);
    project.cook(&["lock", "all"]).ok();
    project.build(&["all", "--land", "branch"]).ok();
    let branches = project.git(&["branch", "--format=%(refname:short)"]);
    assert!(
        branches.starts_with("jeff/001-a\njeff/002-b\njeff/garden\njeff/garden-"),
        "{branches}"
    );
}

fn exported_garden() -> Project {
    let project = with_kiro(Project::with_tasks(&[]));
    project.run(&["tickets", KIRO, "--to", "local"]).ok();
    project.cook(&["lock", "all"]).ok();
    project
}

fn ticked(list: &str) -> Vec<&str> {
    let ticked = list.lines().filter_map(|line| line.split_once("[x]"));
    ticked.filter_map(|(_, words)| words.split(' ').nth(1)).collect()
}

#[test]
fn each_box_is_ticked_in_its_tasks_commit_and_opened_again_by_a_rejection() {
    let project = exported_garden();
    project.commit("The plan");
    let _agents = project.staff(|_, _| None);
    project.build(&["1", "2", "--jobs", "2", "--land", "trunk"]).ok();
    assert_eq!(ticked(&project.git(&["show", &format!("HEAD^:{KIRO_LIST}")])).len(), 1);
    assert_eq!(ticked(&project.read(KIRO_LIST)), ["1.", "1.1", "1.2", "2."]);
    assert_eq!(project.git(&["status", "--porcelain", ".kiro"]), "");

    let first = if project.landed("main")[0].contains("fig") { "1" } else { "2" };
    project.cook(&["reject", first, "Too small"]).ok().prints("reverts its work");
    assert_eq!(ticked(&project.read(KIRO_LIST)), [if first == "1" { "1.2" } else { "1.1" }]);
}

#[test]
fn a_list_in_utf_16_is_ticked_and_opened_again_in_that_encoding() {
    let saved = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let done = saved(&KIRO_TASKS.replace("[-] 1.1", "[x] 1.1"));
    for (is_committed, attribute) in
        [(true, ""), (true, "working-tree-encoding=UTF-16LE-BOM"), (false, "")]
    {
        let project = with_kiro(Project::with_tasks(&[]));
        project.write(".git/info/attributes", format!("tasks.md {attribute}\n"));
        project.write(KIRO_LIST, saved(KIRO_TASKS));
        project.run(&["tickets", KIRO, "--to", "local"]).ok();
        project.cook(&["lock", "all"]).ok();
        if is_committed {
            project.commit("The plan");
        }
        let _agents = project.staff(|_, _| None);
        let list = || std::fs::read(project.path(KIRO_LIST)).unwrap();
        project.build(&["1", "--land", "trunk"]).ok();
        assert_eq!(list(), done, "{is_committed} {attribute}");
        assert_eq!(project.git(&["status", "--porcelain", "-uno", ".kiro"]), "");
        project.cook(&["reject", "1", "Too small"]).ok();
        assert_eq!(list(), saved(&KIRO_TASKS.replace("[-] 1.1", "[ ] 1.1")));
    }
}

#[test]
fn a_plan_that_is_not_committed_or_is_being_edited_is_ticked_where_it_lies() {
    let project = exported_garden();
    let _agents = project.staff(|_, _| None);
    project.build(&["1", "--land", "trunk"]).ok();
    assert_eq!(ticked(&project.read(KIRO_LIST)), ["1.1"]);
    assert_eq!(project.git(&["ls-files", ".kiro"]), "");

    project.commit("The plan");
    project.edit(KIRO_LIST, "Water it", "Water it well");
    project.build(&["2", "--land", "trunk"]).ok();
    assert_eq!(project.landed("main").iter().filter(|it| it.contains("done")).count(), 2);
    assert!(
        project.read(KIRO_LIST).contains("Water it well\n    - _Requirements: 1.1_\n  - [x] 1.2")
    );
}

#[test]
fn tasks_and_their_boxes_follow_a_renamed_folder() {
    let project = exported_garden();
    project.commit("The plan");
    let _agents = project.staff(|_, _| None);
    project.build(&["1", "--land", "trunk"]).ok();
    let (moved, list) = (".kiro/specs/plot", ".kiro/specs/plot/tasks.md");
    project.git(&["mv", KIRO, moved]);
    project.commit("A better name");
    project.build(&["2", "--land", "trunk"]).ok();
    assert_eq!(
        ticked(&project.git(&["show", &format!("HEAD:{list}")])),
        ["1.", "1.1", "1.2", "2."]
    );
    project.run(&["tickets", moved, "--to", "local"]).ok().prints("Created 0 tickets");
    project.cook(&["reject", "1", "Too small"]).ok();
    assert_eq!(ticked(&project.read(list)), ["1.2"]);
}

#[test]
fn a_renamed_spec_gets_no_copy_of_a_task_that_is_done() {
    let project = Project::with_tasks(&[]);
    project.write("a/spec.md", "# Garden\n\n## Step 1: Add fig\n\n## Step 2: Add yam\n");
    project.run(&["tickets", "a/spec.md", "--to", "local"]).ok();
    project.cook(&["lock", "all"]).ok();
    project.commit("The plan");
    let _agents = project.staff(|_, _| None);
    project.build(&["1", "--land", "trunk"]).ok();
    project.git(&["mv", "a", "b"]);
    for _ in 0..2 {
        project.run(&["tickets", "b/spec.md", "--to", "local"]).ok().prints("Created 0 tickets");
    }
}

#[test]
fn a_box_that_has_moved_unseen_by_git_is_reported_until_the_next_export() {
    let (project, moved) = (exported_garden(), ".kiro/specs/plot");
    std::fs::rename(project.path(KIRO), project.path(moved)).unwrap();
    let _agents = project.staff(|_, _| None);
    project.cook(&["lock", "1"]).ok().prints("is missing");
    project.build(&["1", "--land", "trunk"]).ok().prints("Task 1 has landed, but its box was not");
    project.run(&["tickets", moved, "--to", "local"]).ok().prints("Created 0 tickets");
    project.build(&["2", "--land", "trunk"]).ok();
    assert_eq!(ticked(&project.read(&format!("{moved}/tasks.md"))), ["1.2"]);
}

/// Whether it is parallel, optional or ticked, and the task that it names.
type Marks = (bool, bool, bool, Option<usize>);

fn list(tasks: &[Marks], with_ticks: bool) -> Spec {
    let line = |(number, (is_parallel, is_optional, is_ticked, named)): (usize, &Marks)| {
        let state = if *is_ticked && with_ticks { 'x' } else { ' ' };
        let (star, parallel) =
            (["", "*"][*is_optional as usize], ["", "[P] "][*is_parallel as usize]);
        let named = named.map(|other| format!(" (depends on T{other:03})")).unwrap_or_default();
        format!("- [{state}]{star} T{number:03} {parallel}Add part {number}{named}\n")
    };
    Spec::new(&(1..).zip(tasks).map(line).collect::<String>())
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_list_is_in_a_workable_order_that_ticks_do_not_change(
        tasks in prop::collection::vec((any::<bool>(), any::<bool>(), any::<bool>(), prop::option::weighted(0.3, 0..12usize)), 2..10),
    ) {
        let [open, ticked] = [false, true].map(|ticks| reconcile(&list(&tasks, ticks), "spec", None).parts);
        prop_assert_eq!(open.len(), tasks.len());
        prop_assert_eq!(list(&tasks, true).mark(), list(&tasks, false).mark());
        for (place, (part, same)) in open.iter().zip(&ticked).enumerate() {
            let (.., is_ticked, named) = tasks[part.id as usize - 1];
            prop_assert_eq!(&part.label, &format!("T{:03}", part.id));
            prop_assert_eq!((part.id, &part.after, is_ticked), (same.id, &same.after, same.done));
            for id in &part.after {
                let earlier = open[..place].iter().find(|earlier| earlier.id == *id);
                prop_assert!(earlier.is_some_and(|it| !it.optional || named == Some(*id as usize)));
            }
        }
    }
}

#[test]
fn a_rejection_opens_the_box_also_where_the_work_stays_or_the_plan_is_not_committed() {
    for is_committed in [true, false] {
        let project = exported_garden();
        if is_committed {
            project.commit("The plan");
        }
        let _agents = project.staff(|_, _| None);
        project.build(&["1", "--land", "trunk"]).ok();
        project.write("fig.txt", "mine\n");
        project.git(&["commit", "--quiet", "-m", "mine", "fig.txt"]);
        project.cook(&["reject", "1", "Too small"]).ok().prints("Its work stays on main");
        assert!(ticked(&project.read(KIRO_LIST)).is_empty());
        assert_eq!(project.git(&["status", "--porcelain", "--untracked-files=no", ".kiro"]), "");
    }
}
