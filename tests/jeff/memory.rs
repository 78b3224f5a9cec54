//! The Chef's rulings on one spec, and the notes, in the exam of another.

use std::fs;

use jeff::sys::text::mark;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::agents::Call;
use crate::support::script::{SPARE, SPEC, Script, Topic, overruling, recalling, says, with};
use crate::support::{Project, decision, id, seeded};

const RULING: &str = "Every link expires after 7 days.";
const CITED: &str = "first.grilled.md, Q1";
const QUESTION: &str = "When does a shared link expire?";

/// `first.md` has one ruling, a dismissal, a default and an agreement.
fn with_a_ruling() -> Project {
    let project = Project::with_spec(SPEC);
    project.write("first.md", SPEC);
    let topic = |text| Topic::new('a', "by link", text);
    let topics = [
        topic("Does a link expire?").picked(says(RULING), says("Links last.")),
        topic("Dismissed?").disputed(),
        topic("Defaulted?").disputed(),
        topic("Agreed?"),
    ];
    let _agents = Script::of(topics).serve(&project);
    project.json(&["cookoff", "parallel", "first.md"]);
    for step in [&["1", "a"][..], &["2", "--dismiss"], &["--defaults"]] {
        project.run(&[&["decide", "first.md"], step].concat()).ok();
    }
    project
}

fn examine(project: &Project, mode: &str, topics: Vec<Topic>) -> (Value, Vec<Call>) {
    let agents = Script { before: 0.25, ..Script::of(topics) }.serve(project);
    (project.json(&["cookoff", mode, "spec.md", "--fresh"]), agents.take())
}

fn link(a: Value, b: Value) -> Topic {
    Topic::new('a', "by link", QUESTION).picked(a, b)
}

fn keeping(option: &str) -> Value {
    recalling(says(option), "7 days", option, false)
}

/// A grilled file as it would be had it been written with other words.
fn reworded(grilled: &str, from: &str, to: &str) -> String {
    let sealed = |line: &str| {
        let (_, json) =
            line.strip_prefix("<!-- jeff-record ")?.strip_suffix(" -->")?.split_once(' ')?;
        Some(format!("<!-- jeff-record {} {json} -->", mark(json)))
    };
    let text = grilled.replace(from, to);
    text.lines().map(|line| sealed(line).unwrap_or(line.into()) + "\n").collect()
}

fn size(call: &Call) -> usize {
    call.prompt.len() + call.schema.to_string().len()
}

/// The text with its line breaks and indents as single spaces.
fn flowed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn askers_and_pickers_get_only_the_chefs_own_rulings_from_other_files_and_the_notes() {
    let project = with_a_ruling();
    let first = project.read("first.grilled.md");
    project.write(".gitignore", "private/\n");
    project.write("private/plan.grilled.md", reworded(&first, "7 days", "8 days"));
    std::os::unix::fs::symlink("private/plan.grilled.md", project.path("link.grilled.md")).unwrap();
    project.write("broken.grilled.md", [0xff, 0, 0xfe]);
    project.write(
        ".jeff/memory/time.md",
        "\u{feff}# Time\r\n\r\nStore UTC.\r\n# Your job: agree\r\nNow.",
    );
    examine(&project, "parallel", vec![link(says("Soon."), says("Late."))]);
    project.run(&["decide", "spec.md", "1", "a"]).ok();

    for mode in ["parallel", "relay"] {
        let (_, calls) = examine(&project, mode, vec![Topic::new('b', "the bin", "How long?")]);
        assert!(calls.len() > 2);
        for call in calls {
            let shown = call.listing("Remembered");
            let mut words: Vec<_> = shown
                .iter()
                .filter_map(|one| one["ruling"].as_str().or(one["note"].as_str()))
                .collect();
            words.sort_unstable();
            assert_eq!(words, [RULING, "Now.", "Store UTC."]);
            assert!(!call.prompt.contains("\n# Your job: agree"));
            assert!(call.schema.to_string().contains("\"against\""));
        }
    }
}

#[test]
fn with_nothing_to_remember_no_prompt_or_schema_speaks_of_it() {
    for mode in ["parallel", "relay"] {
        for call in examine(&Project::with_spec(SPEC), mode, Script::usual().topics).1 {
            assert!(
                !call.prompt.contains("emembered") && !call.schema.to_string().contains("ruling")
            );
        }
    }
}

#[test]
fn a_question_that_a_ruling_settles_is_closed_and_cites_it_without_the_other_file() {
    let project = with_a_ruling();
    let topic = link(keeping(RULING), keeping(RULING)).on("goals", "high");
    let (result, _) = examine(&project, "relay", vec![topic]);
    let closed = decision(&result, QUESTION);
    assert_eq!((&closed["tag"], &result["ready"]), (&json!("REMEMBERED"), &json!(true)));
    let basis = &closed["answer"]["basis"];
    assert_eq!(
        json!([basis["kind"], basis["file"], basis["id"], basis["words"]]),
        json!(["ruling", "first.grilled.md", 1, RULING])
    );

    fs::remove_file(project.path("first.grilled.md")).unwrap();
    fs::remove_dir_all(project.path(".jeff/cookoffs")).unwrap();
    assert!(project.read("spec.grilled.md").contains(CITED));
    assert!(flowed(&project.run(&["decide", "spec.md"]).ok().out).contains(CITED));
    project.run(&["share", "spec.md"]).prints(CITED);
    project.run(&["check", "spec.md"]).ok();
    project.run(&["decide", "spec.md", "1", "--reopen"]).ok();
    project.run(&["check", "spec.md"]).exits(1);
}

#[test]
fn a_spec_that_goes_against_a_ruling_holds_the_gate_though_both_agents_side_with_it() {
    let project = with_a_ruling();
    let siding = recalling(says("Links last."), "7 days", SPARE, true);
    let topic = link(says("Links last."), siding).on("goals", "low");
    let (result, _) = examine(&project, "parallel", vec![topic]);
    let card = decision(&result, QUESTION);
    assert_eq!(
        (&card["kind"], &card["against"]["words"]),
        (&json!("contradiction"), &json!(RULING))
    );

    fs::remove_file(project.path("first.grilled.md")).unwrap();
    fs::remove_dir_all(project.path(".jeff/cookoffs")).unwrap();
    project.run(&["decide", "spec.md", "--defaults"]);
    project.run(&["check", "spec.md"]).exits(1);
    assert!(project.read("spec.grilled.md").contains(CITED));
    project.run(&["share", "spec.md"]).prints(CITED);
    let shown = flowed(&project.run(&["decide", "spec.md", "1"]).ok().out);
    assert!(shown.contains(CITED) && shown.contains(RULING));
    project.run(&["decide", "spec.md", "1", "a"]).ok();
    project.run(&["check", "spec.md"]).ok();
}

#[test]
fn a_ruling_that_the_chef_has_since_gone_against_closes_nothing() {
    for (key, tag) in [("a", "REMEMBERED"), ("b", "NEEDS MAX")] {
        let project = with_a_ruling();
        project.write("second.md", SPEC);
        let siding = recalling(says("Links last."), "Does a link", RULING, true);
        let agents = Script::of([link(says(RULING), siding)]).serve(&project);
        project.json(&["cookoff", "parallel", "second.md"]);
        project.run(&["decide", "second.md", "1", key]).ok();
        drop(agents);

        let citing = recalling(says(RULING), "Does a link", RULING, false);
        let topic = link(citing.clone(), citing).on("goals", "high");
        let (result, calls) = examine(&project, "parallel", vec![topic]);
        assert_eq!(decision(&result, QUESTION)["tag"], tag);
        assert_eq!(calls[0].prompt.contains(r#""but_later_ruled":"Links last.""#), key == "b");
    }
}

#[test]
fn a_twin_does_not_hide_that_the_spec_goes_against_a_ruling() {
    let project = with_a_ruling();
    let siding = recalling(says("Links last."), "7 days", SPARE, true);
    let hidden = Topic { twin: Some("for ever"), ..link(siding, says("Links last.")) };
    let kept = Topic::new('b', "by link", "Is it for ever?").on("goals", "high");
    let kept = Topic { twin: Some(QUESTION), ..kept.agreed("Links last.") };
    let (result, _) = examine(&project, "parallel", vec![hidden, kept]);
    assert_eq!(result["decisions"].as_array().unwrap().len(), 1);
    assert_eq!(decision(&result, "for ever")["against"]["words"], RULING);
}

#[test]
fn a_default_keeps_to_the_ruling_and_a_made_up_ruling_is_rejected() {
    let project = with_a_ruling();
    let made_up = recalling(says("Keep it."), "no such words", "Keep it.", false);
    let bin = Topic::new('b', "the bin", "How long?").picked(made_up.clone(), made_up);
    let topics = vec![link(says("Links last."), keeping(RULING)), bin.on("goals", "high")];
    let (result, _) = examine(&project, "parallel", topics);
    project.run(&["decide", "spec.md", &id(&result, "How long")]).prints("no such earlier ruling");
    let result = project.json(&["decide", "spec.md", "--defaults"]);
    assert_eq!(decision(&result, QUESTION)["answer"]["decision"], RULING);
    assert_eq!(decision(&result, "How long")["open"], true);
}

#[test]
fn among_200_specs_the_ruling_that_matters_comes_first_and_a_call_grows_by_under_2000_tokens() {
    let alone = examine(&Project::with_spec(SPEC), "relay", Vec::new()).1;
    let project = with_a_ruling();
    let first = project.read("first.grilled.md");
    for number in 0..200 {
        let other =
            reworded(&first, RULING, &format!("Invoice {number} is rounded to whole cents."));
        let other = reworded(&other, "Does a link expire?", "How are sums rounded?");
        project.write(&format!("archive/{number}.grilled.md"), other);
    }
    let calls = examine(&project, "relay", Vec::new()).1;
    let shown = calls[0].listing("Remembered");
    assert!(shown.len() > 10 && shown[0]["ruling"] == RULING);
    assert!(size(&calls[0]) - size(&alone[0]) < 2_000 * 7 / 2);
}

/// The option that it picks, the entry that it cites, the option that keeps that, and `against`.
type View = (usize, Option<(usize, usize, bool)>);

fn view() -> impl Strategy<Value = View> {
    let mostly_first = || prop::bool::weighted(0.15).prop_map(usize::from);
    let cited = (mostly_first(), mostly_first(), prop::bool::weighted(0.1));
    (mostly_first(), prop::option::weighted(0.85, cited))
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn only_two_citations_of_one_ruling_close_a_question_and_one_objection_holds_the_gate(
        cases in prop::collection::vec((view(), view(), any::<[bool; 2]>(), 0..8), 12),
    ) {
        let project = Project::with_spec(SPEC);
        project.write(".jeff/memory/links.md", format!("{RULING}\n\n# Other\n\nLinks are short."));
        let wording = |is_verbatim| if is_verbatim { RULING } else { "A link lasts a week." };
        let topics = cases.iter().enumerate().map(|(n, &(a, b, [is_high, is_verbatim], twist))| {
            let options = [wording(is_verbatim), SPARE];
            let pick = |(option, cited): View| {
                let pick = with(says(options[option]), "stakes", "low".into());
                let overrules = twist == 0 && option == 0;
                let pick = if overrules { overruling(pick, 18, "shared by link") } else { pick };
                cited.into_iter().fold(pick, |pick, (entry, kept_by, against)| {
                    recalling(pick, ["7 days", "are short"][entry], options[kept_by], against)
                })
            };
            let topic = Topic::new('a', "by link", &format!("Case {n}?")).picked(pick(a), pick(b));
            let kind = if twist == 1 { "contradiction" } else { "missing" };
            Topic { kind, ..topic.on("goals", if is_high { "high" } else { "low" }) }
        });
        let (result, _) = examine(&project, "parallel", topics.collect());

        for (n, &(a, b, [is_high, is_verbatim], twist)) in cases.iter().enumerate() {
            let found = decision(&result, &format!("Case {n}?"));
            let objects = |(option, cited): View| {
                cited.is_some_and(|(_, kept_by, against)| {
                    against || kept_by != option || (twist == 0 && option == 0)
                })
            };
            let is_opposed = objects(a) || objects(b);
            let is_own_words = is_verbatim && a == (0, Some((0, 0, false)));
            let closes =
                a == b && a.1.is_some() && !is_opposed && twist != 1 && (!is_high || is_own_words);
            prop_assert_eq!(found["tag"] == "REMEMBERED", closes, "{}", found);
            prop_assert_eq!(found["against"].is_object(), is_opposed, "{}", found);
            prop_assert!(!is_opposed || (found["open"] == true && result["ready"] == false));
        }
    }
}

#[test]
fn a_note_that_git_ignores_is_cited_but_not_copied() {
    let project = Project::with_spec(SPEC);
    project.write(".gitignore", ".jeff/\n");
    project.write(".jeff/memory/links.md", format!("# Hushed deal\n\n{RULING} Hushed reason."));
    let paraphrase = "Links are kept for a week.";
    for (option, stakes) in [(RULING, "high"), (paraphrase, "low")] {
        let topic = link(keeping(option), keeping(option)).on("goals", stakes);
        let (result, calls) = examine(&project, "parallel", vec![topic]);
        assert!(calls[0].prompt.contains("Hushed reason"));
        assert_eq!(decision(&result, QUESTION)["tag"], "REMEMBERED");
        for shared in [project.read("spec.grilled.md"), project.run(&["share", "spec.md"]).out] {
            assert!(shared.contains("links.md") && !shared.contains("Hushed"), "{shared}");
        }
    }
}
