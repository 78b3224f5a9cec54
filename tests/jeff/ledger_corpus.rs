//! `cook validate` against 457 stores with the verdicts of jeff 3.6.2, and where it goes beyond.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Project;

fn stores() -> impl Iterator<Item = Value> {
    include_str!("../fixtures/ledgers.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

/// The markers that `cook validate` prints for these files.
fn markers(project: &Project, files: &Value) -> BTreeSet<String> {
    let _ = std::fs::remove_dir_all(project.path(".jeff"));
    for (name, content) in files.as_object().unwrap() {
        project.write(name, content.as_str().map_or_else(|| content.to_string(), str::to_owned));
    }
    let ran = project.cook(&["validate"]);
    let marker =
        regex::Regex::new(r"^\.jeff/\S+: (?:\[(schema)\] .+ is invalid|.+ \[([a-z0-9-]+)\]$)")
            .unwrap();
    let faults = ran.err.lines().take_while(|line| !line.starts_with("cook: validation FAILED"));
    let found: BTreeSet<_> = faults
        .map(|line| marker.captures(line).expect(line).extract::<1>().1[0].to_owned())
        .collect();
    if found.is_empty() {
        ran.ok().prints("cook: validation OK (")
    } else {
        ran.fails("cook: validation FAILED")
    };
    found
}

#[test]
fn every_store_gets_its_recorded_verdict_and_markers() {
    let (project, mut wrong) = (Project::new(), Vec::new());
    for store in stores() {
        let expected: BTreeSet<String> = serde_json::from_value(store["markers"].clone()).unwrap();
        let found = markers(&project, &store["files"]);
        if found != expected || store["ok"] != found.is_empty() {
            wrong.push(format!("{}: {found:?}, not {expected:?}", store["name"]));
        }
    }
    assert_eq!((stores().count(), wrong), (457, vec![]));
}

#[test]
fn states_that_the_method_forbids_fail_under_their_own_marker() {
    let blocker = json!([{"class": "blocking"}]);
    let council = "/convergence/council";
    type Changes = Vec<(String, Value)>;
    let cases: Vec<(&str, Changes, &[&str])> = vec![
        ("done-simple", vec![("/audit/required".into(), true.into())], &["method"]),
        ("done-simple", vec![("/audit/verdict".into(), "pass".into())], &["method"]),
        (
            "done-audited",
            ["/audit", "/agents"]
                .map(|at| (format!("{at}/audit_agent_id"), "builder".into()))
                .into(),
            &["method"],
        ),
        (
            "done-audited",
            ["/review2/reviewer", "/review/reviewer", "/agents/reviewer2", "/agents/reviewer"]
                .map(|at| (format!("{at}_agent_id"), "x".into()))
                .into(),
            &["method"],
        ),
        ("done-simple", vec![("/agents/implementer_agent_id".into(), Value::Null)], &["method"]),
        ("done-simple", vec![("/tests/evidence".into(), json!([]))], &["method"]),
        ("done-simple", vec![("/review/findings".into(), blocker)], &["method"]),
        ("done-simple", vec![("/stage".into(), "review".into())], &["method"]),
        ("done-simple", vec![("/status".into(), "in_progress".into())], &["method"]),
        (
            "done-ship-review",
            vec![("/convergence/stages/review/blockingKickbacks".into(), 1.into())],
            &["method"],
        ),
        (
            "done-ship-review",
            vec![(format!("{council}/findings/0/summary"), "made up".into())],
            &["method"],
        ),
        (
            "done-ship-review",
            vec![(format!("{council}/findings/0/followupTaskId"), 7.into())],
            &["method"],
        ),
        ("council-block", vec![(format!("{council}/outcome"), "shipped".into())], &["method"]),
        ("council-block", vec![("/review/findings".into(), json!([null]))], &["schema"]),
        (
            "scoped-fix-failed",
            vec![("/status".into(), "abandoned".into()), ("/abandonReason".into(), "no".into())],
            &[],
        ),
    ];
    let project = Project::new();
    for (state, changes, expected) in cases {
        let mut store =
            stores().find(|store| store["name"] == format!("state/lite/{state}")).expect(state);
        let task = &mut store["files"][".jeff/tasks/0007-csv-export/task.json"];
        changes.iter().for_each(|(at, value)| *task.pointer_mut(at).expect(at) = value.clone());
        assert_eq!(Vec::from_iter(markers(&project, &store["files"])), expected, "{changes:?}");
    }
    for files in [json!({".jeff/config.json": "{"}), json!({".jeff/profile.md": "prose"})] {
        assert_eq!(Vec::from_iter(markers(&project, &files)), ["method"]);
    }
}

/// Whatever the transitions would write, they must be able to read, and write back the same.
#[test]
fn every_valid_task_survives_a_rewrite() {
    fn holds(rewritten: &Value, original: &Value) -> bool {
        match (rewritten, original) {
            (Value::Object(new), Value::Object(old)) => {
                old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
            }
            (Value::Array(new), Value::Array(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
            }
            _ => {
                rewritten == original
                    || (original.is_number() && rewritten.as_f64() == original.as_f64())
            }
        }
    }
    for store in stores().filter(|store| store["ok"] == true) {
        let tasks = store["files"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, task)| name.ends_with("task.json") && task.is_object());
        for (_, original) in tasks {
            let task: jeff::tasks::Task = serde_json::from_value(original.clone())
                .unwrap_or_else(|error| panic!("{}: {error}", store["name"]));
            assert!(holds(&json!(task), original), "{}", store["name"]);
        }
    }
}
