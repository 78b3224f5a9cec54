//! Relay mode: rounds, follow-ups and caps.

use serde_json::json;

use crate::support::agents::Job;
use crate::support::script::{SPEC, Script, Topic, says};
use crate::support::{Project, decision, decisions};

fn topic(round: u64, text: &str) -> Topic {
    Topic { round, ..Topic::new('a', "plain text", text) }
}

#[test]
fn the_length_of_a_spec_chooses_the_mode_and_jeff_says_why() {
    for (lines, why) in [(199, "relay, for 199 lines"), (200, "parallel, for 200 lines")] {
        let project = Project::with_spec("A line.\n".repeat(lines));
        let _agents = Script::of([]).serve(&project);
        project.run(&["cookoff", "spec.md"]).ok().notes(why);
    }
}

#[test]
fn a_follow_up_replaces_vague_answers_and_later_rounds_see_the_earlier() {
    let project = Project::with_spec(SPEC);
    let vague = |text| topic(1, text).answered(says("Do it."), says("Handle it."), "unsure");
    let agents = Script::of([
        topic(1, "At once?"),
        vague("Cleared up?"),
        vague("Still foggy?"),
        Topic { follows: Some("Cleared up?"), ..topic(2, "And when it fails?") },
        Topic { follows: Some("Still foggy?"), round: 2, ..vague("And then?") },
    ])
    .serve(&project);

    let result = project.json(&["cookoff", "spec.md"]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(
        ["At once?", "Cleared up?", "Still foggy?"].map(tag),
        ["AGREED", "PLAUSIBLE DEFAULT", "NEEDS MAX"]
    );
    assert_eq!(decisions(&result).len(), 3);
    let calls = agents.calls();
    assert_eq!(calls.iter().map(|call| call.seat).collect::<String>(), "ababa");
    assert!(calls[3].prompt.contains("At once?") && calls[4].prompt.contains("At once?"));
}

#[test]
fn ten_questions_are_spent_by_stakes_and_the_rest_become_cards() {
    let project = Project::with_spec(SPEC);
    let first = (1..=8).map(|n| topic(1, &format!("First {n}?")));
    let second = [("low", "Minor?"), ("medium", "Middling?"), ("high", "Grave?")];
    let second = second.map(|(stakes, text)| topic(2, text).on("goals", stakes).disputed());
    let agents = Script::of(first.chain(second)).serve(&project);

    let result = project.json(&["cookoff", "spec.md"]);
    let put: usize =
        agents.calls().iter().map(|call| call.listing("Questions to answer").len()).sum();
    assert_eq!((put, &decision(&result, "Grave?")["tag"]), (10, &json!("CONFLICT")));
    let unasked = decision(&result, "Minor?");
    assert_eq!((&unasked["tag"], &unasked["options"]["b"]), (&json!("NEEDS MAX"), &json!(null)));
}

#[test]
fn a_spec_above_the_gate_gets_one_extra_round_on_its_weakest_dimension() {
    let project = Project::with_spec(SPEC);
    let topics = (1..=3).map(|round| topic(round, &format!("Round {round}?")));
    let extra = [topic(4, "On goals?"), topic(4, "Off topic?").on("boundaries", "high")];
    let agents =
        Script { before: 1.0, after: 0.5, ..Script::of(topics.chain(extra)) }.serve(&project);

    let result = project.json(&["cookoff", "spec.md"]);
    assert_eq!(agents.calls().iter().filter(|call| call.job == Job::Answer).count(), 4);
    assert_eq!(decision(&result, "On goals?")["tag"], "AGREED");
    assert_eq!(decision(&result, "Off topic?")["tag"], "NEEDS MAX");
    assert_eq!(decision(&result, "Goals score is still weak")["open"], true);
}
