//! The same command again: unchanged, edited, fresh, and after any stop.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::agents::{Agents, Job};
use crate::support::script::{SPEC, Script, Topic};
use crate::support::{Project, decision, decisions, id, seeded};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];

fn settled() -> (Project, Agents, Value) {
    let project = Project::with_spec(SPEC);
    let mut script = Script::usual();
    script.topics.push(Topic::new('a', "encrypted", "Who holds the key?").disputed());
    let agents = script.serve(&project);
    let result = project.json(&COOKOFF);
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "a"]).ok();
    project.run(&["decide", "spec.md", &id(&result, "link"), "--answer", "Never."]).ok();
    let result = project.json(&["decide", "spec.md", &id(&result, "bin"), "--dismiss"]);
    agents.take();
    (project, agents, result)
}

#[test]
fn an_unchanged_spec_costs_no_call_however_it_is_saved() {
    let (project, agents, before) = settled();
    fs::remove_file(project.outside.join("bin/agent")).unwrap();
    project.write("spec.md", format!("\u{feff}{}", SPEC.replace('\n', "\r\n")));
    let again = project.json(&COOKOFF);
    assert_eq!((&again["decisions"], &again["usage"]["calls"]), (&before["decisions"], &json!(0)));
    assert!(agents.calls().is_empty());
    assert_eq!(project.run(&["strip", "spec.grilled.md"]).out, project.read("spec.md"));
}

#[test]
fn an_edit_is_examined_alone_and_decisions_follow_their_text() {
    let (project, agents, before) = settled();
    project.edit(
        "spec.md",
        "- Notes are stored as plain text.",
        "- Notes are encrypted.\n- They are text.",
    );
    let after = project.json(&COOKOFF);

    for words in ["two edits", "link", "bin", "larger"] {
        assert_eq!(id(&after, words), id(&before, words));
        assert_eq!(decision(&after, words)["tag"], decision(&before, words)["tag"]);
    }
    assert_eq!(decision(&after, "link")["lines"], json!([19]));
    assert_eq!(id(&after, "the key"), "5");
    assert!(project.read("spec.grilled.md").contains("They are text."));

    let calls = agents.take();
    assert!(
        calls
            .iter()
            .filter(|call| call.job == Job::Ask)
            .all(|call| call.prompt.contains("Changed lines: [11-16]"))
    );
    assert!(calls.iter().all(|call| call.prompt.contains("\"decision\":\"Never.\"")));
    assert_eq!(
        calls.iter().map(|call| call.listing("Questions to answer").len()).sum::<usize>(),
        2
    );
}

#[test]
fn a_decision_on_changed_text_comes_back_to_be_confirmed() {
    let (project, _agents, before) = settled();
    project.edit("spec.md", "shared by link.", "shared by link or by mail.");
    let card = decision(&project.json(&COOKOFF), "link").clone();
    assert_eq!(
        (&card["tag"], &card["options"]["a"]["decision"]),
        (&json!("NEEDS MAX"), &json!("Never."))
    );
    let confirmed = project.json(&["decide", "spec.md", &id(&before, "link"), "a"]);
    assert_eq!(confirmed["decisions"], before["decisions"]);
}

#[test]
fn moving_a_section_costs_no_call_and_removing_one_is_examined() {
    let (project, agents, _) = settled();
    let (head, deleting) = SPEC.split_at(SPEC.find("## Deleting").unwrap());
    project.write("spec.md", head.replace("## Conflicts", &format!("{deleting}\n## Conflicts")));
    let moved = project.json(&COOKOFF);
    assert!(agents.take().is_empty());
    assert_eq!(
        (&decision(&moved, "bin")["tag"], &decision(&moved, "bin")["lines"]),
        (&json!("DECIDED"), &json!([7]))
    );

    project.edit(
        "spec.md",
        "## Storage\n\n- Notes are stored as plain text.\n- A note holds at most 1 MB.\n\n",
        "",
    );
    assert_eq!(decisions(&project.json(&COOKOFF)).len(), 3);
    assert!(agents.take()[0].prompt.contains("removed or renamed: [\"Storage\"]"));
}

#[test]
fn fresh_asks_again_and_keeps_the_chefs_decisions() {
    let (project, agents, before) = settled();
    let fresh = project.json(&[&COOKOFF[..], &["--fresh"]].concat());
    assert!(agents.take().len() >= 5);
    assert_eq!(fresh["decisions"], before["decisions"]);
}

#[test]
fn another_setup_asks_again_and_going_back_is_free() {
    let (project, agents, before) = settled();
    project.json(&[&COOKOFF[..], &["--model", "a=larger"]].concat());
    assert!(!agents.take().is_empty());
    let offline = project.json(&["cookoff", "spec.md", "--offline"]);
    assert!(
        decisions(&offline).iter().all(|d| d["tag"] == "DECIDED") && decisions(&offline).len() == 3
    );
    assert_eq!(project.json(&COOKOFF)["decisions"], before["decisions"]);
    assert!(agents.take().is_empty());
}

#[test]
fn a_damaged_or_newer_journal_is_named_and_left_alone() {
    let (project, _agents, _) = settled();
    let whole = fs::read_to_string(project.journal()).unwrap();
    for (from, to, cause) in [
        ("\"configured\"", "\"confi", "line 2 of"),
        ("\"version\":1", "\"version\":2", "newer jeff"),
    ] {
        let changed = whole.replacen(from, to, 1);
        fs::write(project.journal(), &changed).unwrap();
        project.run(&COOKOFF).fails(cause);
        assert_eq!(fs::read_to_string(project.journal()).unwrap(), changed);
    }
}

fn outcomes(result: &Value, decided: &BTreeSet<String>) -> BTreeSet<String> {
    let undecided =
        decisions(result).iter().filter(|d| !decided.contains(&d["question"].to_string()));
    undecided.map(|d| format!("{} {} {}", d["question"], d["tag"], d["options"])).collect()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_journal_cut_at_any_byte_resumes_with_no_call_repeated_and_no_decision_lost(
        mode in prop::sample::select(vec!["parallel", "relay"]),
        line: Index,
        byte: Index,
    ) {
        let project = Project::with_spec(SPEC);
        let mut script = Script::usual();
        script.topics[3].round = 2;
        let agents = script.serve(&project);
        let whole = project.json(&["cookoff", mode, "spec.md"]);
        let calls = agents.take().len();
        let mut lines: Vec<_> = fs::read_to_string(project.journal()).unwrap().split_inclusive('\n').map(str::to_owned).collect();

        // The Chef settles each first card as soon as it is asked, while the calls go on.
        for at in (0..lines.len()).rev() {
            let event: Value = serde_json::from_str(&lines[at]).unwrap();
            if let Some(id) = event["questions"][0]["slot"]["id"].as_u64() {
                let ruled = json!({"at": event["at"], "event": "ruled", "rulings": [[id, {"kind": "typed", "text": "Mine, café."}]]});
                lines.insert(at + 1, format!("{ruled}\n"));
            }
        }
        let line = line.index(lines.len());
        let cut = lines[..line].concat().len() + byte.index(lines[line].len() + 1);
        fs::write(project.journal(), &lines.concat().as_bytes()[..cut]).unwrap();
        let (finished, rulings) = (project.events("replied").len(), project.events("ruled").len());

        let resumed = project.json(&["cookoff", mode, "spec.md"]);
        prop_assert_eq!(agents.take().len(), calls - finished);
        let decided = decisions(&resumed).iter().filter(|d| d["answer"]["decision"] == "Mine, café.");
        let decided: BTreeSet<_> = decided.map(|d| d["question"].to_string()).collect();
        prop_assert_eq!(decided.len(), rulings);
        prop_assert_eq!(outcomes(&resumed, &decided), outcomes(&whole, &decided));
    }
}
