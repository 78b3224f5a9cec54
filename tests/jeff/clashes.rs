//! Answers that cannot both hold, and the Chef's own words.

use serde_json::{Value, json};

use crate::support::agents::{Agents, Job};
use crate::support::script::{SPEC, Script, Topic, says};
use crate::support::{Project, decision, id};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];

fn examined(script: Script) -> (Project, Agents, Value) {
    let project = Project::with_spec(SPEC);
    let agents = Script { before: 0.25, ..script }.serve(&project);
    let result = project.json(&COOKOFF);
    agents.take();
    (project, agents, result)
}

fn two_cards() -> Vec<Topic> {
    vec![
        Topic::new('a', "by link", "Who reads?")
            .picked(says("Anyone reads."), says("Friends read.")),
        Topic::new('b', "to the bin", "What is kept?")
            .picked(says("Keep 500 notes."), says("Keep none.")),
    ]
}

fn open(result: &Value) -> [bool; 2] {
    ["Who reads?", "What is kept?"].map(|words| decision(result, words)["open"] == true)
}

fn type_both(project: &Project, result: &Value) {
    for (words, answer) in [("Who", "All is public."), ("What", "All is private.")] {
        project.run(&["decide", "spec.md", &id(result, words), "--answer", answer]).ok();
    }
}

#[test]
fn two_agreed_answers_that_clash_are_both_cards() {
    let topics = two_cards()
        .into_iter()
        .zip(["Anyone reads.", "Keep none."])
        .map(|(topic, both)| topic.agreed(both));
    let (project, _agents, result) =
        examined(Script { clashes: vec![["Anyone reads.", "Keep none."]], ..Script::of(topics) });
    assert_eq!((open(&result), &result["ready"]), ([true; 2], &json!(false)));
    assert_eq!(open(&project.json(&["decide", "spec.md", &id(&result, "Who"), "c"])), [false; 2]);
}

#[test]
fn picking_an_option_that_clashes_with_a_settled_one_says_so_at_once() {
    let mut topics = two_cards();
    topics[1] = topics[1].clone().agreed("Keep none.");
    let (project, _agents, result) =
        examined(Script { clashes: vec![["Anyone reads.", "Keep none."]], ..Script::of(topics) });
    let (card, settled) = (id(&result, "Who"), id(&result, "What"));
    project.run(&["decide", "spec.md", &card]).prints(&format!("clashes with Q{settled}"));

    project
        .run(&["decide", "spec.md", &card, "a"])
        .ok()
        .prints(&format!("Q{settled} is open again."));
    project.run(&["check", "spec.md"]).exits(1);
    project.run(&["decide", "spec.md", &card, "--undo"]).ok();
    let by_default = project.json(&["decide", "spec.md", "--defaults"]);
    assert_eq!(decision(&by_default, "Who")["answer"]["decision"], "Friends read.");
}

#[test]
fn typed_answers_are_checked_by_one_call_and_a_clash_stays_until_both_are_kept() {
    let script =
        Script { clashes: vec![["All is public.", "All is private."]], ..Script::of(two_cards()) };
    let (project, agents, result) = examined(script);
    type_both(&project, &result);
    project.run(&["decide", "spec.md"]).prints("typed 2 answers that no agent has checked");
    project.run(&["tickets", "spec.md", "--offline"]).ok();
    assert!(agents.calls().is_empty());

    let mut checked = project.json(&COOKOFF);
    assert_eq!((open(&checked), &checked["ready"]), ([true, false], &json!(false)));
    for (words, answer, left) in
        [("Who", "All is public.", [false, true]), ("What", "All is private.", [false; 2])]
    {
        let choices = decision(&checked, words)["choices"].as_array().unwrap();
        let key = choices.iter().find(|choice| choice["decision"] == answer).unwrap()["key"]
            .as_str()
            .unwrap();
        checked = project.json(&["decide", "spec.md", &id(&result, words), key]);
        assert_eq!(open(&checked), left);
    }
    project.json(&COOKOFF);
    assert_eq!(agents.calls().iter().map(|call| call.job).collect::<Vec<_>>(), [Job::Review]);
}

#[test]
fn an_asker_may_report_a_clash_between_two_rulings() {
    let (project, agents, result) = examined(Script::of(two_cards()));
    type_both(&project, &result);
    assert_eq!(project.json(&COOKOFF)["ready"], true);
    drop(agents);

    let _agents = Script { clashes: vec![["All is public.", "All is private."]], ..Script::of([]) }
        .serve(&project);
    project.edit("spec.md", "1 MB", "2 MB");
    let after = project.json(&COOKOFF);
    assert_eq!((open(&after), &after["ready"]), ([true, false], &json!(false)));
}

#[test]
fn a_question_about_an_unchanged_line_is_kept_after_an_edit() {
    let (project, agents, _) = examined(Script::of([]));
    drop(agents);
    let clash =
        Topic { kind: "contradiction", ..Topic::new('a', "never get lost", "Lost or not?") };
    let _agents = Script { before: 0.0, ..Script::of([clash]) }.serve(&project);
    project.edit("spec.md", "goes to the bin", "loses its edits");
    let result = project.json(&COOKOFF);
    assert_eq!(
        (&decision(&result, "Lost")["open"], &result["ready"]),
        (&json!(true), &json!(false))
    );
}

#[test]
fn words_that_lean_on_an_option_become_a_sentence_that_stands_alone() {
    let review = json!({"sentence": "Keep 300 notes.", "unclear": false, "overrules": [{"line": 22, "words": "goes to the bin"}]});
    let script = Script { reviews: vec![("a, but 300", review)], ..Script::of(two_cards()) };
    let (project, _agents, result) = examined(script);
    for (typed, stored) in [
        ("B.", "Keep none."),
        ("A note is kept for a day.", "A note is kept for a day."),
        ("A and B both keep it", "A and B both keep it"),
        ("a, b and c are wrong", "a, b and c are wrong"),
        ("option b: and say so", "Keep none, and say so"),
        ("a, but 300", "Keep 500 notes, but 300"),
    ] {
        let after = project.json(&["decide", "spec.md", &id(&result, "What"), "--answer", typed]);
        assert_eq!(decision(&after, "What")["answer"]["decision"], stored);
    }

    project.json(&COOKOFF);
    let ticket = project.run(&["tickets", "spec.md", "--offline", "--show", "1"]).ok();
    ticket
        .prints("**→** Keep 300 notes. (The owner wrote: “a, but 300”)")
        .prints("~~goes to the bin~~");
}

#[test]
fn an_answer_that_cannot_be_understood_comes_back_once() {
    let unclear = json!({"sentence": null, "unclear": true, "overrules": []});
    let (project, agents, result) =
        examined(Script { reviews: vec![("Some.", unclear)], ..Script::of(two_cards()) });
    project.run(&["decide", "spec.md", &id(&result, "Who"), "--answer", "Some."]).ok();
    assert_eq!(project.json(&COOKOFF)["ready"], false);
    project.run(&["decide", "spec.md", &id(&result, "Who"), "d"]).ok().prints("[DECIDED] Some.");
    assert_eq!((&project.json(&COOKOFF)["ready"], agents.calls().len()), (&json!(true), 1));
}

#[test]
fn keeping_every_answer_ends_two_clashes_on_one_decision() {
    let topics = ["One.", "Two.", "Three."]
        .map(|both| Topic::new('a', "by link", &format!("{both}?")).agreed(both));
    let (project, _agents, mut result) = examined(Script {
        clashes: vec![["One.", "Two."], ["One.", "Three."]],
        ..Script::of(topics)
    });
    for _ in 0..4 {
        result =
            project.json(&["decide", "spec.md", &result["decisions"][0]["id"].to_string(), "a"]);
    }
    assert_eq!(result["ready"], true);
}

#[test]
fn no_earlier_ruling_hides_a_contradiction_that_an_edit_brings() {
    let project = Project::with_spec(SPEC);
    let agents = Script::of(two_cards()).serve(&project);
    let result = project.json(&["cookoff", "relay", "spec.md"]);
    project.run(&["decide", "spec.md", &id(&result, "Who"), "a"]).ok();
    drop(agents);

    let again =
        Topic { kind: "contradiction", ..Topic::new('a', "is private", "Who reads?").disputed() };
    let agents = Script { before: 0.0, ..Script::of([again]) }.serve(&project);
    project.edit("spec.md", "Edits never get lost.", "Each note is private.");
    assert_eq!(project.json(&["cookoff", "spec.md"])["ready"], false);
    drop(agents);

    let _agents =
        Script { before: 0.0, moot: Some("Who reads?"), ..Script::of([]) }.serve(&project);
    project.edit("spec.md", "1 MB", "2 MB");
    assert_eq!(project.json(&["cookoff", "spec.md"])["ready"], false);
}
