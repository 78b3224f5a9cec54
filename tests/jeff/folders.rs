//! A folder, or several files, as one spec.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents};
use crate::support::script::{Script, Topic, citing, overruling, says};
use crate::support::{Project, decision, id};

const FOLDER: &str = "specs/001-bin";
const SPEC: &str = "\
# Feature Specification: The bin

## Requirements

- **FR-001**: A deleted note is kept for 30 days.
";
const PLAN: &str =
    "\u{feff}# Plan\r\n\r\nA job runs nightly.\r\nIt purges after 7 days.\r\n\r\nNo more.";
const TASKS: &str = "---\ndescription: Tasks\n---\n\n# Tasks\n\n- [ ] T001 Add the job\n";
const QUESTION: &str = "How long is a note kept?";

fn path(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

fn spec_kit() -> Project {
    let project = Project::new();
    for (name, text) in [("spec.md", SPEC), ("plan.md", PLAN), ("tasks.md", TASKS)] {
        project.write(&path(name), text);
    }
    project.write(&path("checklists/requirements.md"), "- [ ] No TBD is left\n");
    project
}

/// The files disagree. A sides with the spec, and B quotes the plan.
fn disagreement() -> Script {
    let a = overruling(says("It purges after 30 days."), 14, "It purges after 7 days.");
    let b = citing("A note is kept for 7 days.", Some("plan.md"), "purges after 7 days");
    Script::of(
        [Topic { kind: "contradiction", ..Topic::new('a', "7 days", QUESTION) }.picked(a, b)],
    )
}

fn names(result: &Value) -> Vec<&str> {
    let files = result["files"].as_array().unwrap().iter();
    files.map(|file| file["path"].as_str().unwrap().rsplit('/').next().unwrap()).collect()
}

#[test]
fn a_card_cites_each_file_by_its_own_lines_in_any_clone() {
    let project = spec_kit();
    project.write(&path("research.md"), "Private.\n");
    project.write(".gitignore", "research.md\n");
    project.write(".specify/memory/constitution.md", "# Rules\n\nA deleted note is never lost.\n");
    let agents = disagreement().serve(&project);
    let result = project.json(&["cookoff", "parallel", FOLDER]);
    assert_eq!(names(&result), ["spec.md", "plan.md", "tasks.md"]);
    assert_eq!(decision(&result, QUESTION)["places"], json!(["plan.md:4"]));
    let prompt = &agents.take()[0].prompt;
    assert!(prompt.contains("|# File: plan.md\n") && prompt.contains("never lost"), "{prompt}");

    project.commit("Examine");
    let clone = project.cloned("Other");
    for name in [FOLDER.to_owned(), path("spec.md"), path("tasks.md"), path("spec.grilled.md")] {
        let listed = clone.run(&["decide", &name]).ok().prints("plan.md:4 │ It purges");
        listed.prints("overrules plan.md:4").prints("plan.md:4: “purges after 7 days”");
    }
    let mut check = clone.command(&["check", &path("tasks.md")]);
    let ran = crate::support::Ran::from(check.env("GITHUB_ACTIONS", "true").output().unwrap());
    ran.exits(1).prints("::error file=specs/001-bin/plan.md,line=4,");
    clone.run(&["decide", FOLDER, &id(&result, QUESTION), "a"]).ok();
    clone.run(&["check", FOLDER, &path("plan.md")]).ok();
}

#[test]
fn a_change_to_any_file_or_a_new_one_is_stale_and_only_that_is_examined() {
    let project = spec_kit();
    let _agents = disagreement().serve(&project);
    let result = project.json(&["cookoff", "parallel", FOLDER]);
    project.run(&["decide", FOLDER, &id(&result, QUESTION), "a"]).ok();
    let _agents = Script::of([]).serve(&project);

    let changes: [&dyn Fn(); 3] = [
        &|| project.edit(&path("tasks.md"), "the job", "the nightly job"),
        &|| project.write(&path("research.md"), "Cron will do.\n"),
        &|| std::fs::remove_file(project.path(&path("research.md"))).unwrap(),
    ];
    for change in changes {
        change();
        project.run(&["check", &path("spec.md")]).exits(1).prints("changed since");
        project.run(&["cookoff", &path("spec.md")]).ok().notes("Examining only");
        project.run(&["check", FOLDER]).ok();
    }
    assert_eq!(decision(&project.json(&["decide", FOLDER]), QUESTION)["tag"], "DECIDED");
}

#[test]
fn a_spec_that_was_examined_alone_keeps_its_decisions_when_its_folder_is() {
    let project = spec_kit();
    let _agents = Script::of([Topic::new('a', "30 days", QUESTION).disputed()]).serve(&project);
    let result = project.json(&["cookoff", "parallel", &path("spec.md")]);
    project.run(&["decide", &path("spec.md"), &id(&result, QUESTION), "a"]).ok();
    project.run(&["check", &path("spec.md")]).ok();
    project.run(&["check", FOLDER]).exits(1).prints("changed since");

    let _agents = Script::of([]).serve(&project);
    let result = project.json(&["cookoff", FOLDER]);
    let kept = decision(&result, QUESTION);
    assert_eq!((&kept["tag"], &kept["places"]), (&json!("DECIDED"), &json!(["spec.md:5"])));
}

fn settled(project: &Project, edits: Value) -> Agents {
    let script = disagreement();
    let agents = Agents::serve(project, move |call| match call.wants("edits") {
        true => Act::reply(&json!({"edits": edits, "elsewhere": []})),
        false => script.act(call),
    });
    let result = project.json(&["cookoff", "parallel", FOLDER]);
    project.run(&["decide", FOLDER, &id(&result, QUESTION), "a"]).ok();
    agents
}

#[test]
fn apply_edits_each_file_as_it_was_saved_and_records_the_answer_in_the_first() {
    let project = spec_kit();
    let _agents = settled(&project, json!([{"ids": ["Q1"], "line": 14, "old": "7", "new": "30"}]));
    let applied = project.run(&["apply", FOLDER, "--yes"]).ok();
    applied.prints("+++ specs/001-bin/plan.md\n@@ -2,5").prints("+++ specs/001-bin/spec.md");
    assert_eq!(project.read(&path("plan.md")), PLAN.replace('7', "30"));
    assert_eq!(project.read(&path("tasks.md")), TASKS);
    assert!(project.read(&path("spec.md")).contains("→ A: It purges after 30 days.\n\n## Req"));
    project.run(&["check", FOLDER]).ok();
    project.run(&["apply", FOLDER]).ok().notes("Nothing to write");
}

#[test]
fn apply_leaves_a_task_its_box_and_its_id() {
    let project = spec_kit();
    let pick = overruling(says("A trigger purges."), 26, "T001 Add the job");
    let script = Script::of([Topic::new('a', "Add the job", "A job?").picked(pick.clone(), pick)]);
    let _agents = Agents::serve(&project, move |call| {
        let edit = json!({"ids": ["Q1"], "line": 26, "old": "- [ ] T001 Add the job", "new": "A trigger purges."});
        match call.wants("edits") {
            true => Act::reply(&json!({"edits": [edit], "elsewhere": []})),
            false => script.act(call),
        }
    });
    project.json(&["cookoff", "parallel", FOLDER]);
    project.run(&["apply", FOLDER, "--yes"]).ok().prints("tasks.md:7 changes a task's box or id");
    assert!(project.read(&path("tasks.md")).contains("- [ ] T001 ~~Add the job~~"));
}

#[test]
fn an_apply_that_was_killed_between_two_files_is_finished_by_the_next() {
    let project = spec_kit();
    let _agents = settled(&project, json!([]));
    let before = project.read(&path("spec.grilled.md"));
    project.run(&["apply", FOLDER, "--offline", "--yes"]).ok();
    let written = project.read(&path("plan.md"));

    let journal = std::fs::read_to_string(project.journal()).unwrap();
    let cut = journal[..journal.find(r#""event":"applied""#).unwrap()].rfind('\n').unwrap();
    std::fs::write(project.journal(), &journal[..=cut]).unwrap();
    project.write(&path("spec.grilled.md"), before);
    project.write(&path("plan.md"), PLAN);

    project.run(&["apply", FOLDER]).ok().notes("was cut short");
    assert_eq!(project.read(&path("plan.md")), written);
    project.run(&["check", FOLDER]).ok();
}

#[test]
fn several_files_go_by_the_first_one_and_a_pattern_may_find_the_grilled_file() {
    let project = Project::new();
    project.write("docs/b.md", "# Bin\n\nIt is emptied TBD.\n");
    project.write("docs/a.md", "The size is TBD.\n");
    project.write("docs/other.md", "# Other\n");
    let result = project.json(&["cookoff", "docs/b.md", "docs/a.md", "--offline"]);
    assert_eq!(decision(&result, "The size")["places"], json!(["a.md:1"]));
    let again = ["cookoff", "docs/a.md", "docs/b.grilled.md", "docs/b.md", "--offline"];
    assert_eq!(project.json(&again)["decisions"], result["decisions"]);
    assert_eq!(names(&project.json(&["decide", "docs/b.md"])), ["b.md", "a.md"]);

    // A decision that concerns no line is added to the first file.
    project.run(&["decide", "docs/b.md", &id(&result, "acceptance"), "--answer", "It runs."]).ok();
    project.run(&["apply", "docs/b.md", "--yes"]).ok();
    assert!(project.read("docs/b.md").ends_with("## Further decisions\n\nIt runs.\n"));
}

#[test]
fn a_file_that_is_private_or_outside_never_joins_a_spec() {
    let project = Project::new();
    project.write("plan/index.md", "# Plan\n");
    project.write("plan/more/b.md", "More.\n");
    project.write("plan/private.md", "SECRET\n");
    project.write(".gitignore", "private.md\n");
    project.write("../outside.md", "SECRET\n");
    project.write(".env", "SECRET\n");
    symlink(project.outside.join("outside.md"), project.path("plan/link.md")).unwrap();
    assert_eq!(names(&project.json(&["cookoff", "plan", "--offline"])), ["index.md", "b.md"]);

    // A record that has come with a clone names other files.
    let record = project.read("plan/index.grilled.md").replace("jeff-folder", "jeff-file");
    for name in ["../../outside.md", "../.env", "link.md", "private.md"] {
        std::fs::remove_dir_all(project.path(".jeff")).unwrap();
        project.write(
            "plan/index.grilled.md",
            record.replace(r#""more/b.md" -->"#, &format!("{name:?} -->")),
        );
        project.run(&["cookoff", "plan/index.md", "--offline"]).ok();
        assert!(!project.read("plan/index.grilled.md").contains("SECRET"), "{name}");
    }
}

#[test]
fn the_start_screen_lists_a_folder_once_and_none_of_a_tools_own_files() {
    let project = spec_kit();
    project.write(".specify/templates/plan-template.md", "# Plan\n");
    let mut screen = project.screen(&["tui"]);
    screen.shows(FOLDER);
    assert!(!screen.raw().contains(".md"), "{}", screen.raw());
    screen.press("q").exits(0);
}

#[test]
fn what_is_not_one_spec_is_refused_with_its_cause() {
    let project = spec_kit();
    let refused = |words: &[&str], cause: &str| {
        project.run(&[&["cookoff", "--offline"], words].concat()).fails(cause)
    };
    refused(&["specs"], "is a folder of specs").notes("such as specs/001-bin");
    project.write("empty/picture.png", "x");
    refused(&["empty"], "no Markdown or text file");
    refused(&[&path("spec.md"), "empty/picture.png"], "is not a Markdown or text file");
    refused(&[&path("spec.md"), "gone.md"], "gone.md");
    project.write(&path("plan.md"), "# Plan\n\n```sh\nmake\n");
    refused(&[FOLDER], "plan.md:3 opens a code block");
    project.write(&path("plan.md"), "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    refused(&[FOLDER], "plan.md has conflict markers");
    std::fs::remove_file(project.path(&path("spec.md"))).unwrap();
    symlink("tasks.md", project.path(&path("spec.md"))).unwrap();
    refused(&[FOLDER], "is a link");
    assert!(!project.path(".jeff").exists());
}

#[test]
fn a_contract_is_read_by_the_agents_watched_by_the_gate_and_never_edited() {
    const CONTRACT: &str = "paths:\n  /bin:\n    description: Notes stay for 90 days.\n";
    let project = spec_kit();
    let openapi = path("contracts/openapi.yaml");
    project.write(&openapi, CONTRACT);
    let quoting = citing("It is kept 90 days.", Some("contracts/openapi.yaml"), "stay for 90 days");
    let topic = Topic::new('a', "File: contracts", QUESTION).picked(quoting, says("It is not."));
    let agents = Script::of([topic]).serve(&project);
    let result = project.json(&["cookoff", "parallel", FOLDER]);
    assert_eq!(result["files"][3]["kind"], "contract");
    let told = format!("{{\"path\":\"{openapi}\"");
    assert!(agents.take().iter().all(|call| call.prompt.contains(&told)));
    let card = id(&result, QUESTION);
    let shown = project.run(&["decide", FOLDER, &card]).ok().prints("openapi.yaml:3");
    assert!(!shown.out.contains("<!--"), "{}", shown.out);
    project
        .run(&["decide", FOLDER, &card, "a"])
        .ok()
        .prints("openapi.yaml, which jeff never edits");
    project.run(&["apply", FOLDER, "--offline", "--yes"]).ok();
    assert_eq!(project.read(&openapi), CONTRACT);
    project.run(&["tickets", FOLDER]).ok().prints("openapi.yaml");
    project.write(&openapi, CONTRACT.replace('\n', "\r\n"));
    project.run(&["check", FOLDER]).ok();

    let _agents = Script::of([]).serve(&project);
    let changes: [&dyn Fn(); 3] = [
        &|| project.write(&path("events.proto"), "message Purged {}\n"),
        &|| project.edit(&path("events.proto"), "Purged", "Kept"),
        &|| std::fs::remove_file(project.path(&path("events.proto"))).unwrap(),
    ];
    for change in changes {
        change();
        project.run(&["check", &path("spec.md")]).exits(1).prints("changed since");
        project.run(&["cookoff", FOLDER]).ok().notes("Examining only");
        project.run(&["check", FOLDER]).ok();
    }
    project.run(&["cookoff", &path("spec.md"), &openapi]).ok();
    project.edit(&openapi, "90", "9");
    project.run(&["check", &path("spec.md")]).exits(1).prints("changed since");
}

#[test]
fn each_file_that_is_left_out_of_a_folder_is_named_with_the_reason() {
    let project = spec_kit();
    for name in ["security.md", "research.md", "sketch.png"] {
        project.write(&path(name), "Words.\n");
    }
    project.write(".gitignore", "research.md\n");
    symlink("plan.md", project.path(&path("quickstart.md"))).unwrap();
    for _ in 0..2 {
        project
            .run(&["cookoff", FOLDER, "--offline"])
            .ok()
            .notes("name all the files): checklists/requirements.md, security.md.")
            .notes("follows no link: quickstart.md.")
            .notes("ignored by git: research.md.")
            .notes("nor a contract: sketch.png.");
    }
}

#[test]
fn a_projects_rules_reach_the_agents_whole_and_whatever_does_not_is_named() {
    let project = spec_kit();
    let reason = "Every service MUST keep its data in the region of its customer. ".repeat(5);
    let constitution = |rules| {
        let rule = |number| format!("## Principle {number}\n\nRule{number}x holds. {reason}\n\n");
        let all: String = (0..rules).map(rule).collect();
        let long = format!("## Long\n\nNever do this:\n\n{}\n\n", reason.repeat(8));
        project.write(".specify/memory/constitution.md", all + &long + "## No floats\n");
    };
    let agents = Script::of([]).serve(&project);
    let examine = || project.run(&["cookoff", FOLDER, "--fresh"]).ok();
    constitution(50);
    project.write(".jeff/memory/time.md", "Store UTC.\n");
    assert!(!examine().err.contains("do not get"));
    let prompt = agents.take().remove(0).prompt;
    assert!((0..50).all(|number| prompt.contains(&format!("Rule{number}x"))));
    for words in ["Never do this:", reason.repeat(8).trim(), "No floats", "Store UTC."] {
        assert!(prompt.contains(words), "{words}");
    }

    constitution(200);
    project.write(".jeff/memory/long.md", format!("Keep it short. {}", reason.repeat(10)));
    symlink("time.md", project.path(".jeff/memory/link.md")).unwrap();
    examine()
        .notes("these parts of .specify/memory/constitution.md: “Principle")
        .notes("these parts of .jeff/memory/long.md: “Keep it short.")
        .notes("do not get .jeff/memory/link.md, since jeff follows no link");
}
