//! Relay mode: turns, follow-ups and caps.

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, Topic};
use crate::support::{Project, decision, decisions};

fn topic(asker: char, round: u64, text: &str) -> Topic {
    Topic { round, ..Topic::new(asker, "plain text", text) }
}

fn seats(agents: &Agents) -> String {
    agents.calls().iter().map(|call| call.seat).collect()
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
fn each_turn_picks_and_then_asks_until_one_asks_nothing() {
    let project = Project::with_spec(SPEC);
    let topics = [
        topic('a', 1, "Said?").agreed("It is said."),
        topic('b', 1, "Left out?"),
        topic('a', 2, "And then?"),
    ];
    let agents = Script::of(topics).serve(&project);

    let result = project.json(&["cookoff", "spec.md"]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(
        ["Said?", "Left out?", "And then?"].map(tag),
        ["AGREED", "AGREED", "PLAUSIBLE DEFAULT"]
    );
    assert_eq!(seats(&agents), "abab");
    let third = &agents.calls()[2];
    assert_eq!(third.listing("Also raised")[0]["agreed"], "It is said.");
    assert!(third.listing("Questions to pick on")[0].get("agreed").is_none());
}

#[test]
fn b_looks_through_its_own_lens_though_a_asks_nothing() {
    let project = Project::with_spec(SPEC);
    let agents = Script::of([topic('b', 1, "Left out?").disputed()]).serve(&project);
    assert_eq!(decisions(&project.json(&["cookoff", "spec.md"]))[0]["tag"], "CONFLICT");
    assert_eq!(seats(&agents), "aba");
}

#[test]
fn the_last_turn_only_picks_so_that_no_question_is_left_over() {
    let project = Project::with_spec(SPEC);
    let turns = (1..=3)
        .flat_map(|round| ['a', 'b'].map(|seat| topic(seat, round, &format!("{seat} {round}?"))));
    let agents = Script { before: 1.0, after: 0.5, ..Script::of(turns) }.serve(&project);

    let result = project.json(&["cookoff", "spec.md"]);
    assert_eq!((seats(&agents), agents.calls()[5].job), ("ababab".into(), Job::Pick));
    assert_eq!(decision(&result, "a 3?")["tag"], "PLAUSIBLE DEFAULT");
    assert!(agents.calls()[2].prompt.contains("still weak on goals"));
    assert_eq!(decision(&result, "Goals score is still weak")["open"], true);
}

#[test]
fn a_turn_starts_while_the_one_before_is_still_sealing_its_picks() {
    let project = Project::with_spec(SPEC);
    let script = Script::usual();
    let _agents = Agents::serve(&project, move |call| {
        let reply = script.reply(call).to_string();
        let (early, rest) = reply.split_at(reply.find("\"sealed\"").unwrap());
        match call.seat {
            'b' => Act::print(early).then(Act::wait_for("picked")).then(Act::print(rest)),
            _ if call.wants("picks") => script.act(call).then(Act::shell(": > picked")),
            _ => script.act(call),
        }
    });
    assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "link")["tag"], "CONFLICT");
}
