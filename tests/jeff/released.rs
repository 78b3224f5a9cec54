//! Journals and grilled files that an earlier release wrote, with what it made of them.

use serde_json::{Value, json};

use crate::support::agents::Job;
use crate::support::script::Script;
use crate::support::{EXAMPLE, Project, decisions};

const MODES: [&str; 2] = ["parallel", "relay"];
const JOURNAL: &str = ".jeff/cookoffs/spec-bc6661da34ec/journal.jsonl";

fn fixture(mode: &str, name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released");
    std::fs::read_to_string(format!("{folder}/{mode}/{name}")).unwrap()
}

/// What must not change of each decision, by its id.
fn essentials(result: &Value) -> Vec<Value> {
    let answer = |of: &Value| {
        json!([of["decision"], of["consequence"], of["check"], of["overrules"], of["basis"]])
    };
    let mut each: Vec<_> = decisions(result).iter().collect();
    each.sort_by_key(|d| d["id"].as_u64());
    let essence = |d: &Value| {
        let options = [answer(&d["options"]["a"]), json!(d["options"]["b"]["decision"])];
        json!([
            d["id"],
            d["tag"],
            d["question"],
            d["stakes"],
            d["lines"],
            d["only"],
            options,
            answer(&d["answer"])
        ])
    };
    each.into_iter().map(essence).collect()
}

#[test]
fn a_journal_of_version_1_opens_whole_and_takes_further_moves() {
    for mode in MODES {
        let project = Project::with_spec(EXAMPLE);
        project.write(JOURNAL, fixture(mode, "journal.jsonl"));
        project.write("spec.grilled.md", fixture(mode, "spec.grilled.md"));
        project.run(&["check", "spec.md"]).exits(1).prints("high-stakes card");
        let agents = Script::of([]).serve(&project);

        let then: Value = serde_json::from_str(&fixture(mode, "decide.json")).unwrap();
        let now = project.json(&["decide", "spec.md"]);
        assert_eq!(essentials(&project.json(&["cookoff", "spec.md"])), essentials(&then));
        assert_eq!(essentials(&now), essentials(&then));
        assert_eq!(
            (&now["report"]["aggregate"], &now["exam_usage"]),
            (&then["report"]["aggregate"], &then["exam_usage"])
        );

        project.run(&["decide", "spec.md", "2", "b"]).ok().prints("Q2 [DECIDED]");
        project.run(&["decide", "spec.md", "1", "--undo"]).ok().prints("Q1 [CONFLICT]");
        // Its one typed answer has never been checked.
        assert_eq!(agents.calls().iter().map(|call| call.job).collect::<Vec<_>>(), [Job::Review]);
        assert!(project.read(JOURNAL).starts_with(&fixture(mode, "journal.jsonl")));
    }
}

#[test]
fn the_rulings_in_a_grilled_file_of_version_1_reach_a_clone() {
    for mode in MODES {
        let project = Project::with_spec(EXAMPLE);
        project.write("spec.grilled.md", fixture(mode, "spec.grilled.md"));
        let _agents = Script::of([]).serve(&project);
        let ruled = |result: &Value| {
            let decided = decisions(result).iter().filter(|d| d["tag"] == "DECIDED");
            decided
                .map(|d| json!([d["id"], d["answer"]["decision"], d["answer"]["overrules"]]))
                .collect::<Vec<_>>()
        };
        let then = ruled(&serde_json::from_str(&fixture(mode, "decide.json")).unwrap());
        assert_eq!((ruled(&project.json(&["cookoff", "spec.md"])), 3), (then.clone(), then.len()));
    }
}

#[test]
fn a_run_of_version_1_that_stopped_anywhere_goes_on_with_its_questions() {
    for mode in MODES {
        let journal = fixture(mode, "journal.jsonl");
        let lines: Vec<_> = journal
            .split_inclusive('\n')
            .take_while(|line| !line.contains("\"finished\""))
            .collect();
        for kept in 1..=lines.len() {
            let project = Project::with_spec(EXAMPLE);
            project.write(JOURNAL, lines[..kept].concat());
            let _agents = Script { before: 0.0, ..Script::of([]) }.serve(&project);
            let result = project.json(&["cookoff", mode, "spec.md"]);
            assert_eq!(result["finished"], true);

            let events =
                lines[..kept].iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
            let asked = events.filter_map(|event| event["questions"].as_array().cloned()).flatten();
            for posed in asked.filter(|posed| posed["follows_up"] == false) {
                let text = &posed["question"]["text"];
                let is_twin = text.as_str().unwrap().starts_with("Point 9");
                let found = decisions(&result).iter().find(|d| d["id"] == posed["slot"]["id"]);
                let Some(found) = found.filter(|found| found["question"] == *text) else {
                    assert!(is_twin, "{mode}, {kept} lines: {text} is lost");
                    continue;
                };
                let why = found["why"].as_str().unwrap();
                assert!(
                    !why.contains("stopped") && !why.contains("no answer"),
                    "{mode}, {kept} lines: {found:#}"
                );
            }
        }
    }
}
