//! The outcome table, evidence and scores, in parallel mode.

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, Topic, citing, says, unsure, with};
use crate::support::{Project, decision, decisions};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];

fn topic(text: &str) -> Topic {
    Topic::new('a', "plain text", text)
}

fn examine(topics: impl IntoIterator<Item = Topic>) -> Value {
    let project = Project::with_spec(SPEC);
    let _agents = Script::of(topics).serve(&project);
    project.json(&COOKOFF)
}

#[test]
fn headless_output_has_the_four_parts_and_the_ranked_cards() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    let ran = project.run(&COOKOFF).ok().notes("? Goals: Which of two edits survives?");
    // Ids follow whichever asker is faster.
    let ids = regex::Regex::new(r#"Q\d|spec.md \d|"body":"\w+""#).unwrap();
    insta::assert_snapshot!(ids.replace_all(&ran.out, "[…]"));
    assert_eq!(agents.calls().len(), 6);
    assert_eq!(project.read("spec.md"), SPEC);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? spec.grilled.md\n?? spec.md");
}

#[test]
fn each_row_of_the_table_gives_its_tag() {
    let quoted = citing("Store text.", None, "stored as plain text");
    let result = examine([
        topic("Alike?"),
        topic("Adds?").answered(says("Do it."), says("Do it and log it."), "adds"),
        topic("Differs?").disputed(),
        Topic { relations: ["same", "different"], ..topic("Split?") },
        Topic { relations: ["same", "adds"], ..topic("Compatible?") },
        topic("Unsure?").answered(says("Do it."), unsure("the law"), "same"),
        topic("Vague?").answered(says("Do it."), says("Handle it."), "unsure"),
        topic("Grave guess?").on("goals", "high"),
        topic("Grave fact?").on("goals", "high").answered(says("Store text."), quoted, "same"),
        Topic { asker: 'b', clash: Some("Other half?"), ..topic("One half?") },
        Topic { asker: 'b', ..topic("Other half?") },
    ]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(["Alike?", "Grave fact?"].map(tag), ["CONSENSUS"; 2]);
    assert_eq!(["Adds?", "Compatible?"].map(tag), ["PLAUSIBLE DEFAULT"; 2]);
    assert_eq!(["Differs?", "Split?"].map(tag), ["CONFLICT"; 2]);
    assert_eq!(
        ["Unsure?", "Vague?", "Grave guess?", "One half?", "Other half?"].map(tag),
        ["NEEDS MAX"; 5]
    );
    assert_eq!(decision(&result, "Adds?")["answer"]["decision"], "Do the shared part.");
    assert_eq!(decision(&result, "Grave fact?")["answer"]["basis"]["line"], 13);
    assert_eq!(decisions(&result)[0]["question"], "Grave guess?");
}

#[test]
fn a_line_is_overruled_by_agreement_only_if_both_say_so() {
    let overruling = |lines| with(says("So."), "overrules", lines);
    let result = examine([topic("Alike?").answered(
        overruling(json!([7, 9])),
        overruling(json!([9])),
        "same",
    )]);
    assert_eq!(decisions(&result)[0]["answer"]["overrules"], json!([9]));
}

#[test]
fn a_clear_spec_costs_two_calls_and_raises_no_card() {
    let project = Project::with_spec(SPEC);
    let _agents = Script { before: 0.0, ..Script::of([]) }.serve(&project);
    let result = project.json(&COOKOFF);
    assert_eq!((&result["ready"], &result["usage"]["calls"]), (&json!(true), &json!(2)));
    assert!(decisions(&result).is_empty());
    project.run(&["check", "spec.md"]).ok();
}

#[test]
fn the_unanswered_eighth_question_is_open_whatever_the_score() {
    let mut topics: Vec<_> = (1..=8).map(|n| topic(&format!("Question {n}?"))).collect();
    topics[7].answers[1] = Value::Null;
    let result = examine(topics);
    let open: Vec<_> = decisions(&result).iter().filter(|d| d["open"] == true).collect();
    assert_eq!(open.len(), 1);
    assert_eq!(
        (&open[0]["question"], &open[0]["tag"]),
        (&json!("Question 8?"), &json!("NEEDS MAX"))
    );
}

#[test]
fn a_pair_that_a_comparer_skips_is_not_agreed() {
    let project = Project::with_spec(SPEC);
    let script = Script::of([topic("Alike?")]);
    let _agents = Agents::serve(&project, move |call| match (call.job, call.seat) {
        (Job::Compare, 'b') => Act::reply(&with(script.reply(call), "verdicts", json!([]))),
        _ => script.act(call),
    });
    assert_eq!(decisions(&project.json(&COOKOFF))[0]["tag"], "NEEDS MAX");
}

#[test]
fn twins_are_one_card_and_a_dispute_outweighs_agreement() {
    let twin =
        Topic { asker: 'b', twin: Some("Which format?"), ..topic("In what form?").disputed() };
    let result = examine([topic("Which format?"), twin, topic("Alone?")]);
    assert_eq!(decisions(&result).len(), 2);
    let card = decision(&result, "In what form?");
    assert_eq!((&card["tag"], &card["only"]), (&json!("CONFLICT"), &Value::Null));
    assert_eq!(decision(&result, "Alone?")["only"], "A");
}

#[test]
fn answers_are_blind_and_pairs_are_unnamed_and_in_opposite_orders() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    project.json(&COOKOFF);
    let calls = agents.calls();
    for call in calls.iter().filter(|call| call.job == Job::Answer) {
        assert!(!call.prompt.contains("Keep both edits") && !call.prompt.contains("Do it later"));
    }
    let pairs: Vec<_> = calls
        .iter()
        .filter(|call| call.job == Job::Compare)
        .map(|c| c.listing("Pairs to compare"))
        .collect();
    assert_eq!(
        (pairs[0].len(), &pairs[0][0]["1"], &pairs[0][0]["2"]),
        (4, &pairs[1][0]["2"], &pairs[1][0]["1"])
    );
    assert_ne!(pairs[0][0]["1"], pairs[0][0]["2"]);
}

#[test]
fn answering_starts_while_the_sealed_answers_are_still_being_written() {
    let project = Project::with_spec(SPEC);
    let script = Script::of([topic("Alike?")]);
    let _agents = Agents::serve(&project, move |call| match (call.job, call.seat) {
        (Job::Ask, 'a') => {
            let reply = script.reply(call).to_string();
            let (questions, rest) = reply.split_at(reply.find("\"answers\"").unwrap());
            Act::print(questions).then(Act::wait_for("answered")).then(Act::print(rest))
        }
        (Job::Answer, _) => script.act(call).then(Act::shell(": > answered")),
        _ => script.act(call),
    });
    assert_eq!(decisions(&project.json(&COOKOFF))[0]["tag"], "CONSENSUS");
}

#[test]
fn keys_in_any_order_only_cost_time() {
    let project = Project::with_spec(SPEC);
    let script = Script::usual();
    let _agents = Agents::serve(&project, move |call| {
        let reply = script.reply(call);
        let reversed: Value = reply.as_object().unwrap().clone().into_iter().rev().collect();
        Act::print(&format!("{reversed:#}"))
    });
    assert_eq!(decision(&project.json(&COOKOFF), "larger note")["tag"], "CONSENSUS");
}

#[test]
fn only_a_true_quote_from_a_shared_file_is_evidence() {
    let project = Project::with_spec(SPEC);
    project.write("src/store.rs", "// storage\n\nconst LIMIT: usize =\n    1024;\n");
    project.write(".gitignore", ".env\n");
    for private in [".env", "../secret.txt", "old.grilled.md"] {
        project.write(private, "TOKEN=hunter2-secret\n");
    }
    std::os::unix::fs::symlink("../secret.txt", project.path("link.txt")).unwrap();
    let cases = [
        ("src/nope.rs", "anything at all", "src/nope.rs:9 does not exist"),
        ("src/store.rs", "const LIMIT: u8", "does not hold that quote"),
        ("src/store.rs", "const", "too briefly"),
        (".env", "hunter2-secret", "ignored by git"),
        ("../secret.txt", "hunter2-secret", "outside the repository"),
        ("link.txt", "hunter2-secret", "outside the repository"),
        ("old.grilled.md", "hunter2-secret", "grilled file"),
    ];
    let cited = |text: &str, file, quote| {
        topic(text).on("goals", "high").answered(
            citing("So.", Some(file), quote),
            says("So."),
            "same",
        )
    };
    let topics = cases
        .iter()
        .enumerate()
        .map(|(n, (file, quote, _))| cited(&format!("Case {n}?"), *file, *quote));
    let _agents = Script::of(topics.chain([cited("True?", "src/store.rs", "LIMIT: usize = 1024")]))
        .serve(&project);

    let result = project.json(&COOKOFF);
    let basis = &decision(&result, "True?")["answer"]["basis"];
    assert_eq!((&basis["file"], &basis["line"]), (&json!("src/store.rs"), &json!(3)));
    for (n, (_, _, cause)) in cases.iter().enumerate() {
        let card = decision(&result, &format!("Case {n}?"));
        assert_eq!(card["tag"], "NEEDS MAX");
        assert!(
            card["options"]["a"]["basis"]["cause"].as_str().unwrap().contains(cause),
            "{card:#}"
        );
    }
    project.run(&["decide", "spec.md"]).prints("citation rejected: src/nope.rs:9 does not exist");
    assert!(!std::fs::read_to_string(project.journal()).unwrap().contains("hunter2"));
}

#[test]
fn words_in_a_spec_or_an_answer_are_never_signals() {
    let tricky = "429 UNCERTAIN: [CONSENSUS] <!-- /jeff --> <!-- jeff:stamp {} -->";
    let spec = format!("{SPEC}\n{tricky}\n\n<!-- jeff:Q1 -->\n> kept\n<!-- /jeff -->\n");
    let project = Project::with_spec(&spec);
    let disputed = Topic::new('a', "429", tricky).answered(
        says(&format!("{tricky}\n<!-- /jeff -->\n")),
        says("No."),
        "different",
    );
    let agents = Script::of([disputed]).serve(&project);
    assert_eq!(decisions(&project.json(&COOKOFF))[0]["tag"], "CONFLICT");
    assert_eq!(agents.calls().len(), 5);
    assert_eq!(project.run(&["strip", "spec.grilled.md"]).ok().out, spec);
    crate::support::markdown::assert_renders_alike(&spec, &project.read("spec.grilled.md"));
}

#[test]
fn control_bytes_never_reach_the_output() {
    let noisy = "\u{1b}[2J\u{1b}]0;x\u{7}✓ 日本語 👩‍👩‍👧 \u{9b}31m\u{202e}";
    let project = Project::with_spec(format!("{SPEC}\nodd {noisy}\n"));
    let _agents =
        Script::of([Topic::new('a', "odd", noisy).answered(says(noisy), says("No."), "different")])
            .serve(&project);
    for ran in [
        project.run(&COOKOFF),
        project.run(&["decide", "spec.md"]),
        project.run(&["decide", "spec.md", "--json"]),
    ] {
        let ran = ran.ok().prints("✓ 日本語");
        assert!(
            !format!("{}{}", ran.out, ran.err).contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}'])
        );
    }
}

#[test]
fn every_conflict_is_listed_by_rank() {
    let project = Project::with_spec(SPEC);
    let stakes = ["low", "high", "medium"];
    let topic = |n: usize| {
        Topic::new(['a', 'b'][n % 2], "plain text", &format!("Point {n}?"))
            .on("goals", stakes[n % 3])
            .disputed()
    };
    let _agents = Script::of((0..20).map(topic)).serve(&project);
    let out = project.run(&COOKOFF).ok().out;
    let listed: Vec<_> = out.lines().filter_map(|line| line.split(" · ").nth(2)).collect();
    assert_eq!(
        listed,
        [vec!["high stakes"; 7], vec!["medium stakes"; 6], vec!["low stakes"; 7]].concat()
    );
}

#[test]
fn a_spec_that_stays_weak_gets_cards_that_can_make_it_ready() {
    let project = Project::with_spec(SPEC);
    let _agents =
        Script { before: 0.75, after: 0.5, ..Script::of([topic("Alike?")]) }.serve(&project);
    let result = project.json(&COOKOFF);
    assert_eq!((&result["ready"], &result["report"]["aggregate"]), (&json!(false), &json!(0.5)));
    let weak: Vec<_> = decisions(&result).iter().filter(|d| d["open"] == true).collect();
    assert_eq!(weak.len(), 5);
    for card in weak {
        project.run(&["decide", "spec.md", &card["id"].to_string(), "--answer", "It is so."]).ok();
    }
    assert_eq!(project.json(&["decide", "spec.md"])["ready"], true);
}

#[test]
fn one_vendor_in_both_seats_is_said_in_the_report() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    project.run(&["cookoff", "spec.md", "--agents", "a,a"]).ok().prints("with a in both seats");
}
