//! The same command again: unchanged, edited, fresh, and after any stop.

use std::collections::BTreeSet;
use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::agents::{Agents, Job};
use crate::support::script::{SPEC, Script, Topic, citing};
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
    project.run(&["decide", "spec.md", &id(&result, "bin"), "--dismiss"]).ok();
    let result = project.json(&COOKOFF);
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
        calls.iter().map(|call| call.listing("Questions to pick on").len()).sum::<usize>(),
        1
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
    let [now, then] = [&confirmed, &before].map(|it| decision(it, "link"));
    assert_eq!((&now["tag"], &now["answer"]), (&then["tag"], &then["answer"]));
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
    assert!(agents.take().len() >= 3);
    assert_eq!(fresh["decisions"], before["decisions"]);
}

#[test]
fn another_setup_asks_again_and_going_back_is_free() {
    let (project, agents, before) = settled();
    project.json(&[&COOKOFF[..], &["--model", "a=larger"]].concat());
    assert!(!agents.take().is_empty());
    let offline = project.json(&["cookoff", "spec.md", "--offline"]);
    assert_eq!(decided(&offline), decided(&before));
    assert_eq!(project.json(&COOKOFF)["decisions"], before["decisions"]);
    assert!(agents.take().is_empty());
}

#[test]
fn a_damaged_or_newer_journal_is_named_and_left_alone() {
    let (project, _agents, _) = settled();
    let whole = fs::read_to_string(project.journal()).unwrap();
    for (from, to, cause) in [
        ("\"configured\"", "\"confi", "line 2 of"),
        ("\"version\":2", "\"version\":3", "newer jeff"),
    ] {
        let changed = whole.replacen(from, to, 1);
        fs::write(project.journal(), &changed).unwrap();
        project.run(&COOKOFF).fails(cause);
        assert_eq!(fs::read_to_string(project.journal()).unwrap(), changed);
    }
}

#[test]
fn a_card_outlives_an_edit_nearby_unless_both_askers_call_it_moot() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    let before = project.json(&COOKOFF);
    drop(agents);

    let agents = Script::of([]).serve(&project);
    project.edit("spec.md", "A note can be", "Links are long.\n\nA note can be");
    assert_eq!(decision(&project.json(&COOKOFF), "link")["tag"], "CONFLICT");
    drop(agents);

    let _agents = Script { moot: Some("link"), ..Script::of([]) }.serve(&project);
    project.edit("spec.md", "Links are long.", "Links never expire.");
    assert_eq!(decisions(&project.json(&COOKOFF)).len(), decisions(&before).len() - 1);
}

#[test]
fn a_grave_card_that_goes_with_an_edit_is_named() {
    let project = Project::with_spec(SPEC);
    let topic = Topic::new('a', "by link", "Does a link expire?").on("goals", "high");
    let agents = Script::of([topic]).serve(&project);
    project.run(&["cookoff", "spec.md"]).ok();
    drop(agents);
    project.edit("spec.md", "by link", "by a secret link");
    let _agents = Script::of([]).serve(&project);
    project
        .run(&["cookoff", "spec.md"])
        .ok()
        .notes("no agent has asked it again: Does a link expire?");
    assert!(!project.run(&["cookoff", "spec.md"]).ok().err.contains("is gone"));
}

#[test]
fn an_edit_of_marks_that_change_the_meaning_is_no_change_of_layout() {
    for (before, after) in [
        ("Wait 2*n seconds.", "Wait 2**n seconds."),
        ("Delete *.tmp files.", "Delete .tmp files."),
        ("Run `rm -rf build/tmp`.", "Run `rm -rf build /tmp`."),
        ("```sh\nrm -rf build/tmp\n```", "```sh\nrm -rf build /tmp\n```"),
        ("```js\nfee = (a + b) * c\n```", "```js\nfee = a + b * c\n```"),
        ("```py\nif a:\n if b:\n  c()\n d()\n```", "```py\nif a:\n if b:\n  c()\nd()\n```"),
        ("```yaml\nsep: \",\"\n```", "```yaml\nsep: \";\"\n```"),
    ] {
        let spec = |text| format!("# Fees\n\n## Done when\n\n{text}\n");
        let project = Project::with_spec(spec(before));
        project.run(&["cookoff", "spec.md", "--offline"]).ok();
        project.write("spec.md", spec(before).replace('\n', "  \r\n"));
        project.run(&["check", "spec.md", "--offline"]).ok();
        project.write("spec.md", spec(after));
        project.run(&["check", "spec.md", "--offline"]).exits(1).prints("changed since");
    }
}

#[test]
fn an_undone_card_is_still_there_after_an_offline_run() {
    let (project, _agents, result) = settled();
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "--undo"]).ok();
    project.run(&["cookoff", "spec.md", "--offline"]).ok().prints("[CONFLICT]");
    assert_eq!(decision(&project.json(&COOKOFF), "two edits")["tag"], "CONFLICT");
}

#[test]
fn agreement_does_not_outlive_the_text_that_it_rests_on() {
    let project = Project::with_spec(SPEC);
    let quoting = citing("At most 1 MB.", None, "at most 1 MB");
    let topics = [
        Topic::new('a', "shared by link", "How large a share?").picked(quoting.clone(), quoting),
        Topic::new('a', "goes to the bin", "Is it final?"),
    ];
    let agents = Script::of(topics).serve(&project);
    let overruled = id(&project.json(&COOKOFF), "final");
    project.run(&["decide", "spec.md", &overruled, "--answer", "No."]).ok();
    drop(agents);

    let _agents = Script::of([]).serve(&project);
    project.write("spec.md", SPEC.replace("1 MB", "2 GB").replace("goes to the bin", "is gone"));
    project.json(&COOKOFF);
    let undone = project.json(&["decide", "spec.md", &overruled, "--undo"]);
    assert_eq!(
        (decisions(&undone).len(), &decision(&undone, "final")["tag"]),
        (1, &json!("NEEDS MAX"))
    );
}

#[test]
fn dismissing_a_weak_dimension_does_not_excuse_a_worse_one() {
    let project = Project::with_spec(SPEC);
    let agents = Script { before: 0.5, after: 0.5, ..Script::of([]) }.serve(&project);
    for card in decisions(&project.json(&COOKOFF)) {
        project.run(&["decide", "spec.md", &card["id"].to_string(), "--dismiss"]).ok();
    }
    project.edit("spec.md", "1 MB", "2 MB");
    assert_eq!(project.json(&COOKOFF)["ready"], true);
    drop(agents);

    let _agents = Script { before: 1.0, after: 1.0, ..Script::of([]) }.serve(&project);
    project.edit("spec.md", "2 MB", "some size");
    assert_eq!(project.json(&COOKOFF)["report"]["aggregate"], 1.0);
}

#[test]
fn wrapping_and_bullets_reopen_nothing() {
    let (project, _agents, result) = settled();
    project.run(&["decide", "spec.md", &id(&result, "larger"), "--answer", "Split it."]).ok();
    project.write(
        "spec.md",
        SPEC.replace("\n- ", "\n* ")
            .replace("be shared", "be\nshared")
            .replace("last write", "last\nwrite"),
    );
    assert!(decisions(&project.json(&COOKOFF)).iter().all(|decision| decision["tag"] == "DECIDED"));
    assert!(project.read("spec.grilled.md").contains("Overruled by"));
}

fn decided(result: &Value) -> Vec<String> {
    let decided = decisions(result).iter().filter(|d| d["tag"] == "DECIDED");
    decided.map(|d| format!("{} {} {}", d["id"], d["lines"], d["answer"])).collect()
}

#[test]
fn decisions_travel_with_the_grilled_file_to_a_clone_and_through_a_rename() {
    let (project, _agents, before) = settled();
    fs::remove_dir_all(project.path(".jeff")).unwrap();
    assert_eq!(decided(&project.json(&COOKOFF)), decided(&before));

    for ending in ["md", "grilled.md"] {
        fs::rename(
            project.path(&format!("spec.{ending}")),
            project.path(&format!("sync.{ending}")),
        )
        .unwrap();
    }
    project.edit("sync.md", "1 MB", "2 MB");
    assert_eq!(decided(&project.json(&["cookoff", "sync.md"])), decided(&before));
}

#[test]
fn each_branch_keeps_its_own_decisions() {
    let (project, _agents, on_main) = settled();
    let commit = || (project.git(&["add", "-A"]), project.git(&["commit", "-qm", "Decide"]));
    commit();
    project.git(&["switch", "-qc", "other"]);
    project.write("spec.md", "# Another plan\n\nIt is shared by link.\n");
    project.json(&COOKOFF);
    project
        .run(&["decide", "spec.md", &id(&on_main, "link"), "--answer", "On the branch only."])
        .ok();
    commit();

    project.git(&["switch", "-q", "main"]);
    assert_eq!(decided(&project.json(&["decide", "spec.md"])), decided(&on_main));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(decided(&project.json(&COOKOFF)), decided(&on_main));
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
        (script.topics[3].round, script.topics[1].round) = (2, 2);
        let agents = script.serve(&project);
        let whole = project.json(&["cookoff", mode, "spec.md"]);
        let calls = agents.take().len();
        let mut lines: Vec<_> = fs::read_to_string(project.journal()).unwrap().split_inclusive('\n').map(str::to_owned).collect();

        // The Chef settles each first card as soon as it is asked, while the calls go on.
        for at in (0..lines.len()).rev() {
            let event: Value = serde_json::from_str(&lines[at]).unwrap();
            if let Some(id) = event["questions"][0]["slot"]["id"].as_u64() {
                let ruled = json!({"at": event["at"], "event": "ruled", "rulings": [[id, {"kind": "typed", "text": "Mine, café.", "review": {"overrules": []}}]]});
                lines.insert(at + 1, format!("{ruled}\n"));
            }
        }
        let line = line.index(lines.len());
        let cut = lines[..line].concat().len() + byte.index(lines[line].len() + 1);
        fs::write(project.journal(), &lines.concat().as_bytes()[..cut]).unwrap();
        fs::remove_file(project.path("spec.grilled.md")).unwrap();
        let (finished, rulings) = (project.events("replied").len(), project.events("ruled").len());

        let resumed = project.json(&["cookoff", mode, "spec.md"]);
        prop_assert_eq!(agents.take().len(), calls - finished);
        let decided = decisions(&resumed).iter().filter(|d| d["answer"]["decision"] == "Mine, café.");
        let decided: BTreeSet<_> = decided.map(|d| d["question"].to_string()).collect();
        prop_assert_eq!(decided.len(), rulings);
        prop_assert_eq!(outcomes(&resumed, &decided), outcomes(&whole, &decided));
    }
}
