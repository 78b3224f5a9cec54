//! What code holds judges to: a verdict on every point, a ruling on every hit, and who judges.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::agents::{Act, Agents, Call};
use crate::support::kitchen::{SUITE, changed, finds, met, roles};

const TEXT: &str = ".jeff/tasks/0001-add-fig/task.md";
const BUILD: [&str; 3] = ["1", "--test-command", SUITE];
const TICKET: &str = "# Add fig\n\n## What\n\nA fig.\n\n### Decisions\n\n\
    - **Q4** Which colour? **→** Green.\n- **Q9** Who eats it? **→** Birds.\n\n\
    ## Done When\n\n- It exists\n- It is ripe\n- It is sweet\n- Q4 holds: Green.\n";

/// In lite mode, where a task's ledger stays once it has landed.
fn with_ticket() -> Project {
    let project = Project::with_tasks(&["fig"]);
    project.write(TEXT, TICKET);
    let mut config: Value = serde_json::from_str(&project.read(".jeff/config.json")).unwrap();
    config["mode"] = "lite".into();
    project.write(".jeff/config.json", config.to_string());
    project.commit("write it out");
    project
}

fn ledger(project: &Project) -> jeff::tasks::Task {
    project.cook(&["validate"]).ok();
    serde_json::from_value(project.task("1")).unwrap()
}

/// A review that finds every point met, but says `keys` of the one called `id`.
fn review_with(call: &Call, id: &str, keys: &Value) -> Act {
    let mut verdicts: Vec<_> = call.ids().into_iter().map(|id| met(call, id)).collect();
    for verdict in verdicts.iter_mut().filter(|verdict| verdict["id"] == id) {
        verdict.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    }
    changed(call, "", json!({"verdicts": verdicts}))
}

#[test]
fn a_review_of_one_criterion_in_three_is_void() {
    let project = with_ticket();
    let agents = project.staff(|call, _| {
        (call.role() == "review").then(|| changed(call, "", json!({"verdicts": [met(call, "C1")]})))
    });
    project.build(&BUILD).ok().prints("it gives no verdict on C2, C3, Q4, Q9");
    assert_eq!(roles(&agents), "plan implement review review review");
}

#[test]
fn an_exported_ticket_and_a_rejection_give_their_points() {
    let project = Project::with_tasks(&[]);
    project.write(
        "spec.md",
        "# Fruit\n\n## 1. Add fig\n\nWrite the file of the fig.\n\nIts colour: TBD.\n\n\
         ### Acceptance criteria\n\n- It exists\n- It is ripe\n\n\
         ## 2. Add yam\n\nWrite the file of the yam.\n\n### Acceptance criteria\n\n- It is dug\n",
    );
    project.run(&["cookoff", "spec.md", "--offline"]);
    project.run(&["decide", "spec.md", "1", "--answer", "The fig is green."]).ok();
    project.run(&["tickets", "spec.md", "--to", "local"]).ok();
    project.commit("add the tickets");
    let agents = project.staff(|_, _| None);
    let points = || {
        project.cook(&["lock", "1"]);
        project.build(&["1"]).ok().prints("Landed:");
        agents.take().last().unwrap().ids().join(" ")
    };
    assert_eq!(points(), "C1 C2 Q1");
    project.cook(&["reject", "1", "It is too small."]).ok();
    assert_eq!(points(), "C1 C2 Q1 A1");
}

#[test]
fn a_verdict_with_no_real_place_or_no_reason_or_that_passes_a_point_over_is_void() {
    let at = |file, line, quote| json!({"place": {"file": file, "line": line, "quote": quote}});
    let flaws = [
        ("C2", at("fig.txt", 2, ""), "for C2 it cites fig.txt:2, and that file has 1 line"),
        ("Q9", at("fig.txt", 1, "birds"), "“birds” is not in that file"),
        ("C1", at(TEXT, 1, "Add fig"), "that is no part of the work"),
        ("C3", json!({"reason": " "}), "for C3 it gives no reason"),
        ("Q4", json!({"verdict": "untouched"}), "for Q4 it says `untouched`"),
        ("C3", json!({"id": "C2"}), "it gives no verdict on C3"),
    ];
    let (project, given) = (with_ticket(), flaws.clone());
    let _agents = project.staff(move |call, earlier| {
        (call.role() == "review").then(|| review_with(call, given[earlier].0, &given[earlier].1))
    });
    for three in flaws.chunks(3) {
        let ran = project.build(&BUILD).ok().prints("was void 3 times");
        three.iter().fold(ran, |ran, (.., why)| ran.notes(why));
        project.cook(&["lock", "1"]).ok();
    }
}

#[test]
fn an_unmet_decision_blocks_with_no_finding_and_the_last_verdicts_are_kept() {
    let project = with_ticket();
    let agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("review", 0) => {
            Some(review_with(call, "Q4", &json!({"verdict": "unmet", "reason": "It is blue"})))
        }
        ("implement", 1) => Some(changed(call, "echo green >> fig.txt", json!({}))),
        ("review", _) => {
            let place = json!({"file": "./fig.txt", "line": 40, "quote": "green"});
            let test = json!({"file": "fig_test.sh", "line": 1, "quote": "test -s"});
            Some(review_with(call, "Q4", &json!({"place": place, "test": test})))
        }
        _ => None,
    });
    project.build(&BUILD).ok().notes("back to implement: Q4 is not followed: It is blue");
    assert_eq!(roles(&agents), "plan implement review refute implement review");
    let verdicts = ledger(&project).verdicts();
    let ids: Vec<_> = verdicts.iter().map(|verdict| &*verdict.point.id).collect();
    assert_eq!(ids, ["C1", "C2", "C3", "Q4", "Q9"]);
    let places = [&verdicts[3].place, verdicts[3].test.as_ref().unwrap()].map(ToString::to_string);
    assert_eq!(places, ["fig.txt:3", "fig_test.sh:1"]);
}

#[test]
fn a_planners_choice_against_a_ruling_goes_back_to_the_planner() {
    let project = with_ticket();
    let agents = project.staff(|call, earlier| match call.role() {
        "plan" => {
            let choice = if earlier == 0 { "It is blue." } else { "It is round." };
            Some(changed(call, "", json!({"choices": [choice]})))
        }
        "review" if call.prompt.contains("P1 (choice): It is blue.") => {
            let unmet =
                json!({"verdict": "unmet", "reason": "Q4 says green", "fixed_by": "implement"});
            Some(review_with(call, "P1", &unmet))
        }
        _ => None,
    });
    project.build(&BUILD).ok().notes("back to plan: P1 cannot stand: Q4 says green");
    assert_eq!(roles(&agents), "plan implement review refute plan implement review");
    assert_eq!(ledger(&project).own_choices(), ["It is round."]);
}

#[test]
fn an_old_test_that_the_change_edits_and_an_answer_of_the_chef_are_ruled_on() {
    let project = with_ticket();
    let _agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("plan", 0) => Some(changed(call, "", json!({"question": "How big?"}))),
        ("implement", _) => Some(changed(call, "echo true >> base_test.sh", json!({}))),
        _ => None,
    });
    project.build(&BUILD).ok().prints("How big?");
    project.cook(&["answer", "1", "Small."]).ok();
    project.build(&BUILD).ok().prints("Landed:");
    let verdicts = ledger(&project).verdicts();
    let rest: Vec<_> = verdicts[5..].iter().map(|it| (&*it.point.id, &*it.point.text)).collect();
    assert_eq!(rest, [("A1", "How big? Small."), ("T1", "base_test.sh")]);
}

#[test]
fn a_refuted_blocker_is_recorded_with_its_rationale_and_counts_against_no_cap() {
    let project = with_ticket();
    let _agents = project.staff(|call, _| match call.role() {
        "review" => {
            Some(review_with(call, "C2", &json!({"verdict": "unmet", "reason": "It is hard"})))
        }
        "refute" => Some(changed(call, "", json!({"verdict": "refuted", "rationale": "It gives"}))),
        _ => None,
    });
    project.build(&BUILD).ok().prints("Landed:");
    let task = ledger(&project);
    assert_eq!(task.verdicts()[1].standing, jeff::tasks::Standing::Refuted);
    assert_eq!((&*task.refuted()[0].rationale, &task.convergence), ("It gives", &None));
    let filed = task.follow_ups();
    assert_eq!((filed.len(), &*filed[0].what), (1, "C2 is not met: It is hard"));
    let folders = std::fs::read_dir(project.path(".jeff/tasks")).unwrap();
    let mut texts = folders.flat_map(|it| std::fs::read_to_string(it?.path().join("task.md")));
    assert!(texts.any(|text| text.contains("refuted it: It gives")));
}

#[test]
fn every_hit_of_the_scan_is_ruled_on_and_a_real_one_blocks() {
    let project = with_ticket();
    let agents = project.staff(|call, earlier| {
        let ruling =
            |id, is_harmless| json!({"id": id, "reason": "So", "is_harmless": is_harmless});
        let (script, keys) = match (call.role(), earlier) {
            ("implement", 0) => {
                ("printf 'eval(a)\\neval(b)\\n' > a.py; cat a.py > b.py", json!({}))
            }
            ("implement", _) => ("rm b.py", json!({})),
            ("audit", 0) => ("", json!({"hits": [ruling("H1", true)]})),
            ("audit", 1) => ("", json!({"hits": [ruling("H1", true), ruling("H2", false)]})),
            _ => return None,
        };
        Some(changed(call, script, keys))
    });
    project
        .build(&BUILD)
        .ok()
        .notes("audit is void: it gives no verdict on H2")
        .notes("back to implement: b.py has data run as code");
    assert_eq!(roles(&agents).matches("audit").count(), 3);
    let task = ledger(&project);
    let [ruling] = task.hit_rulings() else { panic!("{:?}", task.hit_rulings()) };
    assert_eq!((&*ruling.file, &*ruling.lines, ruling.is_harmless), ("a.py", &[1, 2][..], true));
}

/// Each call as its role and the agent that took it.
fn seats(agents: &Agents) -> String {
    let seated = |call: &Call| format!("{}:{}", call.role(), call.seat);
    agents.take().iter().map(seated).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_reviewer_takes_every_judges_call_and_is_remembered_by_a_task_that_stops() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("plan", _) => Some(changed(call, "", json!({"needs_audit": true}))),
        ("implement", 0) => Some(changed(call, "", json!({"question": "How big?"}))),
        ("review", _) => Some(finds(call, "blocking", "It is wrong")),
        _ => None,
    });
    project.build(&["1", "--reviewer", "b", "--model", "b=big"]).ok().notes("and judging with b");
    assert_eq!(seats(&agents), "plan:a implement:a ground:a");
    project.cook(&["answer", "1", "Small."]).ok();
    project.build(&["1"]).ok();
    let called = seats(&agents);
    let kinds: BTreeSet<_> = called.split(' ').collect();
    assert_eq!(Vec::from_iter(kinds), ["audit:b", "implement:a", "refute:b", "review:b", "vote:b"]);
}

#[test]
fn the_reviewer_is_a_setting_too_and_a_wrong_one_is_refused_before_any_call() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let agents = project.staff(|_, _| None);
    let set = |reviewer| {
        let config = json!({"active": true, "testCommand": SUITE, "reviewer": reviewer});
        project.write(".jeff/config.json", config.to_string());
    };
    project.build(&["1", "--reviewer", "nobody"]).exits(1).notes("no agent called `nobody`");
    set("./judge");
    project.build(&["1"]).exits(1).notes("`./judge` is a program");
    set("b");
    project.build(&["1"]).ok();
    project.build(&["2", "--reviewer", "a"]).ok();
    assert_eq!(seats(&agents), "plan:a implement:a review:b plan:a implement:a review:a");
}

#[test]
fn one_fault_that_two_judges_find_is_refuted_filed_and_sent_back_once() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("plan", _) => Some(changed(call, "", json!({"needs_audit": true}))),
        ("review" | "audit", 0) => Some(finds(call, "blocking", "The lid leaks")),
        ("review", _) => Some(finds(call, "blocking", "The jar cracks")),
        ("audit", _) => Some(finds(call, "blocking", "A cracked jar")),
        ("refute", 1) => Some(changed(call, "", json!({"verdict": "refuted"}))),
        _ => None,
    });
    project.build(&["1"]).ok().prints("Landed:");
    let calls = agents.take();
    let prompts = |role| calls.iter().filter(move |it| it.role() == role).map(|it| &it.prompt);
    let refutes: Vec<_> = prompts("refute").collect();
    assert!(refutes.len() == 2 && refutes[1].contains("A cracked jar"));
    let again = prompts("implement").nth(1).unwrap();
    assert_eq!(["The lid leaks", "It is reached"].map(|it| again.matches(it).count()), [1, 1]);
    assert_eq!(project.cook(&["ls"]).ok().out.lines().count(), 1);
    assert!(project.read(".jeff/tasks/0002-the-jar-cracks/task.md").contains("A cracked jar"));

    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|call, _| match call.role() {
        "plan" => Some(changed(call, "", json!({"needs_audit": true}))),
        role @ ("review" | "audit") => Some(finds(call, "follow-up", &format!("Slow, by {role}"))),
        _ => None,
    });
    project.build(&["1"]).ok();
    assert_eq!(project.cook(&["ls"]).ok().out.lines().count(), 1);
}
