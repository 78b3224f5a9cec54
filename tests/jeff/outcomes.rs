//! The outcome table, evidence and scores, in parallel mode.

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{
    SPARE, SPEC, Script, Topic, citing, overruling, says, unsure, with, writing,
};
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
    let ids =
        regex::Regex::new(r#"Q\d(?: [0-9a-f]{8})?|spec.md \d|summary \w+|"questions":[^\]]*"#)
            .unwrap();
    insta::assert_snapshot!(ids.replace_all(&ran.out, "[…]"));
    assert_eq!(agents.calls().len(), 4);
    assert_eq!(project.read("spec.md"), SPEC);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? spec.grilled.md\n?? spec.md");
}

#[test]
fn each_row_of_the_table_gives_its_tag() {
    let title = citing("So.", None, "Notes sync");
    let grave = with(says("So."), "stakes", "high".into());
    let result = examine([
        topic("Alike?"),
        topic("Differs?").disputed(),
        topic("Differs and unsure?").picked(says("So."), unsure("Not so.", "the law")),
        topic("Unsure?").picked(says("So."), unsure("So.", "the law")),
        topic("Silent?").picked(says("So."), Value::Null),
        topic("Grave and quoted?").on("goals", "high").picked(title.clone(), title.clone()),
        topic("Grave to the picker?").on("goals", "low").picked(says("So."), grave),
        Topic {
            kind: "contradiction",
            ..topic("Both?").on("goals", "low").picked(title, says("So."))
        },
    ]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(tag("Alike?"), "CONSENSUS");
    assert_eq!(["Differs?", "Differs and"].map(tag), ["CONFLICT"; 2]);
    assert_eq!(["Unsure?", "Silent?", "Grave and", "Grave to", "Both?"].map(tag), ["NEEDS MAX"; 5]);
    assert_eq!(decision(&result, "Grave to")["stakes"], "high");
    assert_eq!(decisions(&result)[0]["question"], "Grave and quoted?");
    assert!(decision(&result, "Differs and")["why"].as_str().unwrap().contains("the law"));
}

#[test]
fn every_option_has_a_key_a_price_and_its_pickers_and_none_is_lost() {
    let project = Project::with_spec(SPEC);
    let adds = topic("Adds?").picked(says("Do it."), writing("Do it and log it."));
    let _agents = Script::of([adds, topic("Alike?").on("goals", "high")]).serve(&project);
    let result = project.json(&COOKOFF);
    let choices = |words| {
        let each = decision(&result, words)["choices"].as_array().unwrap().iter();
        each.map(|c| json!([c["key"], c["decision"], c["price"], c["picked_by"]]))
            .collect::<Value>()
    };
    let spare = json!(["c", SPARE, format!("The price of {SPARE}"), []]);
    assert_eq!(
        choices("Adds?"),
        json!([
            ["a", "Do it.", "The price of Do it.", ["a"]],
            ["b", "Do it and log it.", "Its own price", ["b"]],
            spare
        ])
    );
    assert_eq!(choices("Alike?")[0][3], json!(["a", "b"]));

    let card = decision(&result, "Alike?")["id"].to_string();
    for (key, taken) in [("a", "Do the plain thing."), ("b", "Do the plain thing."), ("c", SPARE)] {
        let after = project.json(&["decide", "spec.md", &card, key]);
        assert_eq!(decision(&after, "Alike?")["answer"]["decision"], taken);
    }
    project.run(&["decide", "spec.md", &card, "d"]).fails("Choose from a/b, c");
    for text in [project.read("spec.grilled.md"), project.run(&["decide", "spec.md"]).out] {
        assert!(text.contains("Do it and log it. Price: Its own price. (picked by B)"), "{text}");
    }
}

#[test]
fn an_overruling_strikes_its_own_words_and_no_others() {
    let spec =
        SPEC.replace("lost.\n\nThe last write wins.", "lost. The last\nwrite wins. It syncs.");
    let project = Project::with_spec(spec);
    let keep = overruling(says("Keep both."), 7, "The last write wins.");
    let invented = overruling(says("Keep one."), 7, "Words that are not there");
    let _agents =
        Script::of([Topic::new('a', "never get", "Which?").picked(keep, invented)]).serve(&project);
    assert_eq!(decisions(&project.json(&COOKOFF))[0]["options"]["b"]["overrules"], json!([]));
    project.run(&["decide", "spec.md", "1", "a"]).ok();
    assert!(project.read("spec.grilled.md").contains("Overrules: ~~The last write wins.~~"));
    project.run(&["tickets", "spec.md", "--offline", "--show", "1"]).ok().prints(
        "Edits never get lost. ~~The last~~\n~~write wins.~~ **[overruled by Q1]** It syncs.",
    );
}

#[test]
fn errata_are_reported_once_and_are_never_cards() {
    let project = Project::with_spec(SPEC);
    let errata = vec![json!({"line": 13, "words": "at most 1 MB", "fix": "Say 1 MiB."})];
    let _agents = Script { errata, before: 0.0, ..Script::of([]) }.serve(&project);
    project.run(&COOKOFF).ok().prints("line 14: “at most 1 MB”: Say 1 MiB.");
    let result = project.json(&COOKOFF);
    assert_eq!(
        (result["report"]["errata"].as_array().unwrap().len(), &result["ready"]),
        (1, &json!(true))
    );
    project.run(&["tickets", "spec.md", "--offline", "--show", "1"]).ok().prints("Say 1 MiB.");

    project.edit("spec.md", "1 MB", "1 MiB");
    let _agents = Script { before: 0.0, ..Script::of([]) }.serve(&project);
    assert_eq!(project.json(&COOKOFF)["report"]["errata"], json!([]));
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
fn no_question_is_a_card_for_coming_late_and_an_unanswered_one_holds_the_gate() {
    for mode in ["parallel", "relay"] {
        let project = Project::with_spec(SPEC);
        let mut topics: Vec<_> =
            (1..=14).map(|n| topic(&format!("Question {n}?")).on("goals", "low")).collect();
        topics.push(topic("Skipped?").picked(says("So."), Value::Null));
        let _agents = Script { before: 0.25, ..Script::of(topics) }.serve(&project);
        let result = project.json(&["cookoff", mode, "spec.md"]);
        let open: Vec<_> = decisions(&result).iter().filter(|d| d["open"] == true).collect();
        assert_eq!((open.len(), &open[0]["question"]), (1, &json!("Skipped?")));
        assert_eq!(project.json(&["decide", "spec.md", "--defaults"])["ready"], false);
        project.run(&["check", "spec.md"]).exits(1).prints("left unanswered");
    }
}

fn twins(first: Topic, second: Topic) -> Value {
    let first = Topic { text: "Which format?".into(), twin: Some("In what form?"), ..first };
    let second =
        Topic { asker: 'b', text: "In what form?".into(), twin: Some("Which format?"), ..second };
    examine([first, second])
}

#[test]
fn twins_are_one_card_with_the_options_of_both() {
    let result = twins(topic(""), topic("").disputed());
    let [card] = decisions(&result) else { panic!("{result:#}") };
    assert_eq!((&card["tag"], &card["only"]), (&json!("CONFLICT"), &Value::Null));
    let options: Vec<_> =
        card["choices"].as_array().unwrap().iter().map(|c| &c["decision"]).collect();
    assert_eq!(options, ["Do it now.", "Do it later.", SPARE, "Do the plain thing."]);
    assert_eq!(card["also_asked"], json!(["Which format?"]));
}

#[test]
fn twins_that_were_settled_in_two_ways_lose_neither_answer() {
    assert_eq!(decisions(&twins(topic(""), topic(""))).len(), 1);
    let opposed = twins(topic(""), topic("").agreed(SPARE));
    assert_eq!(
        (decisions(&opposed).len(), &decisions(&opposed)[0]["tag"]),
        (1, &json!("CONFLICT"))
    );
    let apart = twins(topic(""), topic("").agreed("Log it too."));
    assert!(decisions(&apart).len() == 2 && decisions(&apart).iter().all(|d| d["open"] == false));
}

#[test]
fn of_twins_that_are_settled_alike_the_fuller_wording_stands() {
    let (short, full) = ("The invoice is a PDF.", "The invoice is a PDF with the VAT number.");
    for [first, second] in [[short, full], [full, short]] {
        let result = twins(topic("").agreed(first), topic("").agreed(second));
        let [only] = decisions(&result) else { panic!("{result:#}") };
        assert_eq!(only["answer"]["decision"], full);
        assert_eq!(only["choices"][0]["also_worded"], json!([short]));
    }
}

#[test]
fn settling_a_card_leaves_a_twin_whose_answer_also_holds() {
    let project = Project::with_spec(SPEC);
    let card = Topic { twin: Some("Logged?"), ..topic("Stored?").on("goals", "high") };
    let other =
        Topic { asker: 'b', twin: Some("Stored?"), ..topic("Logged?").agreed("Log it too.") };
    let _agents = Script::of([card, other]).serve(&project);
    let card = decision(&project.json(&COOKOFF), "Stored?")["id"].to_string();
    assert_eq!(
        decision(&project.json(&["decide", "spec.md", &card, "a"]), "Logged?")["tag"],
        "CONSENSUS"
    );
}

#[test]
fn each_asker_has_its_own_lens_and_a_picker_sees_no_pick_and_no_price() {
    let project = Project::with_spec(SPEC);
    let agents = Script::of((0..12).map(|n| topic(&format!("Point {n}?")))).serve(&project);
    project.json(&COOKOFF);
    let calls = agents.calls();
    for call in calls.iter().filter(|call| call.job == Job::Ask) {
        assert_eq!(call.prompt.contains("You examine **what the spec says**"), call.seat == 'a');
    }
    let picking = calls.iter().find(|call| call.job == Job::Pick).unwrap();
    assert!(!picking.prompt.contains("The price of"));
    // The asker always lists its own pick first.
    let put = picking.listing("Questions to pick on");
    assert!((1..12).contains(&put.iter().filter(|put| put["options"]["1"] == SPARE).count()));
}

#[test]
fn picking_starts_while_the_sealed_picks_are_still_being_written() {
    let project = Project::with_spec(SPEC);
    let script = Script::of([topic("Alike?")]);
    let _agents = Agents::serve(&project, move |call| match (call.job, call.seat) {
        (Job::Ask, 'a') => {
            let reply = script.reply(call).to_string();
            let (questions, rest) = reply.split_at(reply.find("\"sealed\"").unwrap());
            Act::print(questions).then(Act::wait_for("answered")).then(Act::print(rest))
        }
        (Job::Pick, _) => script.act(call).then(Act::shell(": > answered")),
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
        topic(text).on("goals", "high").picked(citing("So.", Some(file), quote), says("So."))
    };
    let topics = cases
        .iter()
        .enumerate()
        .map(|(n, (file, quote, _))| cited(&format!("Case {n}?"), *file, *quote));
    let _agents = Script::of(topics.chain([cited("True?", "src/store.rs", "LIMIT: usize = 1024")]))
        .serve(&project);

    let result = project.json(&COOKOFF);
    let basis = &decision(&result, "True?")["options"]["a"]["basis"];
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
    let disputed = Topic::new('a', "429", tricky)
        .picked(says(&format!("{tricky}\n<!-- /jeff -->\n")), says("No."));
    let agents = Script::of([disputed]).serve(&project);
    assert_eq!(decisions(&project.json(&COOKOFF))[0]["tag"], "CONFLICT");
    assert_eq!(agents.calls().len(), 3);
    assert_eq!(project.run(&["strip", "spec.grilled.md"]).ok().out, spec);
    crate::support::markdown::assert_renders_alike(&spec, &project.read("spec.grilled.md"));
}

#[test]
fn control_bytes_never_reach_the_output() {
    let noisy = "\u{1b}[2J\u{1b}]0;x\u{7}✓ 日本語 👩‍👩‍👧 \u{9b}31m\u{202e}";
    let project = Project::with_spec(format!("{SPEC}\nodd {noisy}\n"));
    let _agents = Script::of([Topic::new('a', "odd", noisy).picked(says(noisy), says("No."))])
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
