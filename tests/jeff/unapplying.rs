//! What becomes of a ruling when its text is taken back, edited by hand, or left by a kill.

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents};
use crate::support::script::{SPEC, Script, Topic, overruling, says};
use crate::support::{Project, decision, decisions, id};

const GRILLED: &str = "spec.grilled.md";
const APPLY: [&str; 4] = ["apply", "spec.md", "--offline", "--yes"];

/// Two rulings and one agreement, committed. From then on the agents ask nothing.
fn settled() -> (Project, Agents) {
    let project = Project::with_spec(SPEC);
    let _asking = Script::usual().serve(&project);
    let result = project.json(&["cookoff", "parallel", "spec.md"]);
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "a"]).ok();
    project.run(&["decide", "spec.md", &id(&result, "link"), "a"]).ok();
    project.commit("Examine");
    let quiet = Script::of([]).serve(&project);
    (project, quiet)
}

/// Examines the spec as it is now, from the journal or else from the grilled file alone.
fn examined(project: &Project, spec: &str, keeps_journal: bool) -> Value {
    if !keeps_journal {
        std::fs::remove_dir_all(project.path(".jeff/cookoffs")).unwrap();
    }
    project.json(&["cookoff", spec])
}

fn state(result: &Value, question: &str) -> &'static str {
    let found = decision(result, question);
    match (found["open"] == true, found["applied"] == true) {
        (true, _) => "card",
        (false, true) => "written",
        (false, false) => "due",
    }
}

fn states(result: &Value) -> [&'static str; 3] {
    ["two edits", "link", "larger note"].map(|question| state(result, question))
}

#[test]
fn an_apply_that_git_takes_back_is_due_again_and_writes_the_same() {
    for keeps_journal in [true, false] {
        let (project, _agents) = settled();
        let before = project.json(&["decide", "spec.md"]);
        project.run(&APPLY).ok();
        let written = project.read("spec.md");
        project.git(&["checkout", "spec.md"]);
        assert_eq!(states(&project.json(&["decide", "spec.md"])), ["due"; 3]);

        let after = examined(&project, "spec.md", keeps_journal);
        for earlier in decisions(&before) {
            let now = decision(&after, earlier["question"].as_str().unwrap());
            let told =
                |it: &Value| json!([it["id"], it["tag"], it["lines"], it["answer"]["overrules"]]);
            assert_eq!(told(now), told(earlier));
        }
        assert!(!project.read(GRILLED).contains("Now written"));

        project.write("spec.md", &written);
        assert_eq!(states(&examined(&project, "spec.md", keeps_journal)), ["written"; 3]);
        project.git(&["checkout", "spec.md"]);
        examined(&project, "spec.md", keeps_journal);
        project.run(&APPLY).ok();
        assert_eq!(project.read("spec.md"), written);
    }
}

#[test]
fn a_built_in_question_is_not_asked_anew_when_its_answer_is_taken_out() {
    let project = Project::with_spec("# P\n\nThe limit is TBD.\n");
    let first = project.json(&["cookoff", "spec.md", "--offline"]);
    for (card, answer) in [("placeholder", "The limit is five."), ("acceptance", "It prints 3.")] {
        project.run(&["decide", "spec.md", &id(&first, card), "--answer", answer]).ok();
    }
    project.commit("Examine");
    project.run(&APPLY).ok();
    project.git(&["checkout", "spec.md"]);
    project.run(&["cookoff", "spec.md", "--offline"]).ok().notes("The spec no longer says");
    let after = project.json(&["decide", "spec.md"]);
    assert_eq!(decisions(&after).len(), decisions(&first).len());
    assert_eq!(["placeholder", "acceptance"].map(|it| state(&after, it)), ["due"; 2]);
}

#[test]
fn an_edit_by_hand_makes_a_card_only_of_the_ruling_whose_words_it_changes() {
    for keeps_journal in [true, false] {
        let (project, _agents) = settled();
        project.run(&APPLY).ok();
        project.edit("spec.md", "Edits never get lost.", "Edits never get lost. Ever.");
        project.edit("spec.md", "Do it now.", "Do it next year.");
        let result = examined(&project, "spec.md", keeps_journal);
        assert_eq!(states(&result), ["written", "card", "written"]);
        assert_eq!(decision(&result, "link")["choices"][0]["decision"], "Do it now.");

        project.git(&["checkout", "spec.md"]);
        assert_eq!(states(&examined(&project, "spec.md", keeps_journal)), ["due"; 3]);
    }
}

#[test]
fn an_answer_that_is_undone_after_it_was_written_is_not_passed_off_as_the_agents_own() {
    let (project, _agents) = settled();
    let card = id(&project.json(&["decide", "spec.md"]), "larger note");
    project.run(&["decide", "spec.md", &card, "--answer", "It is cut."]).ok();
    project.run(&APPLY).ok();
    project.run(&["decide", "spec.md", &card, "--undo"]).ok().prints("still states an earlier");
    assert_eq!(state(&project.json(&["decide", "spec.md"]), "larger note"), "due");
    project.run(&APPLY).ok();
    assert!(project.read("spec.md").contains("~~It is cut.~~"));
}

#[test]
fn a_ruling_finds_its_lines_again_when_its_text_is_restored() {
    for (keeps_journal, between) in
        [(true, "# Other\n\nWords.\n"), (false, &SPEC[..SPEC.find("## Conf").unwrap()])]
    {
        let (project, _agents) = settled();
        let before = project.json(&["decide", "spec.md"]);
        project.write("spec.md", between);
        assert_eq!(state(&examined(&project, "spec.md", keeps_journal), "two edits"), "card");
        project.write("spec.md", SPEC);
        let after = examined(&project, "spec.md", keeps_journal);
        for question in ["two edits", "link"] {
            let told = |result| {
                let it = decision(result, question);
                json!([it["tag"], it["lines"], it["answer"]["overrules"]])
            };
            assert_eq!(told(&after), told(&before));
        }
    }
}

const FOLDER: &str = "specs/001-bin";
const FIRST: &str = "specs/001-bin/spec.md";
const SECOND: &str = "specs/001-bin/plan.md";
const PLAN: &str =
    "# Plan\n\n* The tools are copied on a Sunday.\n* The old cards are kept for a month.\n";

/// A Spec Kit folder with a ruling on each of two neighbouring lines, which agent A edits.
fn spec_kit() -> (Project, Agents) {
    let project = Project::new();
    project.write(
        FIRST,
        "# Feature Specification: The bin\n\n## Requirements\n\n- **FR-001**: Keep notes.\n",
    );
    project.write(SECOND, PLAN);
    let days = overruling(says("The tools are copied on a Monday."), 13, "Sunday");
    let script = Script::of([
        Topic::new('a', "The tools", "Which day?").picked(days, says("Any day will do for that.")),
        Topic::new('a', "old cards", "How long?").picked(
            says("Old cards are kept for a whole year."),
            says("They are shredded at once."),
        ),
    ]);
    let agents = Agents::serve(&project, move |call| {
        if !call.wants("edits") {
            return script.act(call);
        }
        let edit = |due: &Value| {
            let (old, new) = if due["question"] == "Which day?" {
                ("Sunday", "Monday")
            } else {
                ("month", "year")
            };
            json!({"ids": [due["id"]], "line": due["lines"][0], "old": old, "new": new})
        };
        let edits: Vec<_> = call.listing("Decisions to write").iter().map(edit).collect();
        Act::reply(&json!({"edits": edits, "elsewhere": []}))
    });
    let result = project.json(&["cookoff", "parallel", FOLDER]);
    for question in ["Which day?", "How long?"] {
        project.run(&["decide", FOLDER, &id(&result, question), "a"]).ok();
    }
    project.commit("Examine");
    (project, agents)
}

#[test]
fn decisions_on_neighbouring_lines_stay_on_their_own() {
    for flags in [&["--yes"][..], &["--yes", "--offline"]] {
        let (project, _agents) = spec_kit();
        project.run(&[&["apply", FOLDER], flags].concat()).ok();
        project.commit("Apply");
        for clone in [&project, &project.cloned("Bo")] {
            let result = clone.json(&["decide", FOLDER]);
            for (question, words) in [("Which day?", "* The tools"), ("How long?", "* The old")] {
                let line = clone.read(SECOND).lines().position(|it| it.starts_with(words)).unwrap();
                assert_eq!(
                    decision(&result, question)["places"],
                    json!([format!("plan.md:{}", line + 1)])
                );
            }
        }
    }
}

#[test]
fn one_edit_can_be_taken_back_though_the_clarifications_still_list_its_answer() {
    for keeps_journal in [true, false] {
        let (project, _agents) = spec_kit();
        project.run(&["apply", FOLDER, "--yes"]).ok();
        let written = [FIRST, SECOND].map(|name| project.read(name));
        project.edit(SECOND, "a year", "a month");
        let result = examined(&project, FOLDER, keeps_journal);
        assert_eq!(["Which day?", "How long?"].map(|it| state(&result, it)), ["written", "due"]);

        project.git(&["checkout", SECOND]);
        let result = examined(&project, FOLDER, keeps_journal);
        assert_eq!(["Which day?", "How long?"].map(|it| state(&result, it)), ["due"; 2]);
        project.run(&["apply", FOLDER, "--yes"]).ok().notes("Wrote 2 decisions");
        assert_eq!([FIRST, SECOND].map(|name| project.read(name)), written);
    }
}

#[test]
fn a_changed_answer_replaces_its_clarification_and_is_named_until_it_has() {
    let (project, _agents) = spec_kit();
    let apply = ["apply", FOLDER, "--offline", "--yes"];
    project.run(&apply).ok();
    let card = id(&project.json(&["decide", FOLDER]), "How long?");
    let stale = format!("earlier answer to Q{card}. `jeff apply {FOLDER}` replaces it.");
    project.run(&["decide", FOLDER, &card, "b"]).ok().prints(&stale);
    project.run(&["check", FOLDER]).prints(&stale);

    project.run(&apply).ok();
    let text = project.read(FIRST);
    let listed: Vec<_> = text.lines().filter(|line| line.contains("How long?")).collect();
    assert_eq!(listed, ["- Q: How long? → A: They are shredded at once."]);
    assert!(!project.run(&["check", FOLDER]).ok().out.contains("earlier answer"));
}

/// Leaves the journal as a kill before its last `event` would, and the grilled file as committed.
fn kill_before(project: &Project, event: &str, grilled: &str) {
    let journal = std::fs::read_to_string(project.journal()).unwrap();
    let at = journal.rfind(&format!(r#""event":"{event}""#)).unwrap();
    std::fs::write(project.journal(), &journal[..=journal[..at].rfind('\n').unwrap()]).unwrap();
    project.git(&["checkout", grilled]);
}

#[test]
fn while_an_apply_is_half_written_every_command_names_it() {
    let (project, agents) = spec_kit();
    project.run(&["apply", FOLDER, "--yes"]).ok();
    let written = project.read(SECOND);
    kill_before(&project, "applied", &format!("{FOLDER}/{GRILLED}"));
    project.write(SECOND, PLAN);
    agents.take();

    let step = format!("Run `jeff apply {FOLDER}` to write the rest");
    project.run(&["check", FOLDER]).exits(1).prints(&step);
    project.run(&["decide", FOLDER]).ok().prints(&step);
    project.run(&["cookoff", FOLDER]).fails(&step);
    project.run(&["apply", FOLDER, "--yes"]).ok();
    assert_eq!((project.read(SECOND), agents.calls().len()), (written, 0));
    project.run(&["check", FOLDER]).ok();
}

#[test]
fn a_half_written_apply_that_is_then_edited_leaves_the_rest_due() {
    let (project, _agents) = spec_kit();
    project.run(&["apply", FOLDER, "--yes"]).ok();
    kill_before(&project, "applied", &format!("{FOLDER}/{GRILLED}"));
    project.write(SECOND, format!("{PLAN}\nMore.\n"));
    let result = project.json(&["cookoff", FOLDER]);
    assert_eq!(["Which day?", "How long?"].map(|it| state(&result, it)), ["due"; 2]);
    project.run(&["apply", FOLDER, "--yes"]).ok().notes("Wrote 2 decisions");
}

#[test]
fn a_command_that_was_killed_before_the_grilled_file_writes_it_when_run_again() {
    let (project, _agents) = settled();
    let listed = project.json(&["decide", "spec.md"]);
    let [link, edits] = ["link", "two edits"].map(|question| id(&listed, question));
    project.run(&["decide", "spec.md", &link, "b"]).ok();
    let sheet = project.run(&["share", "spec.md"]).ok().out;
    project.write("reply.md", sheet.replacen("- [ ]", "- [x]", 1));
    project.commit("Share");

    let commands: [(&[&str], _); 6] = [
        (&["decide", "spec.md", "--from", "reply.md"], "wrote"),
        (&["decide", "spec.md", &link, "--undo"], "wrote"),
        (&["decide", "spec.md", &edits, "--reopen"], "wrote"),
        (&APPLY, "applied"),
        (&["decide", "spec.md", &edits, "a"], ""),
        (&APPLY, "wrote"),
    ];
    for (command, event) in commands {
        project.run(command).ok();
        let whole = project.read(GRILLED);
        if !event.is_empty() {
            kill_before(&project, event, GRILLED);
            project.run(command).ok();
        }
        assert_eq!(project.read(GRILLED), whole, "{command:?}");
        project.commit("Go on");
    }
    project.run(&["check", "spec.md"]).ok();
}
