//! `jeff decide` and `jeff check`.

use serde_json::{Value, json};

use crate::support::script::{SPEC, Script};
use crate::support::{Project, Ran, decision, decisions, id, visible};

fn examined() -> (Project, Value) {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    let result = project.json(&["cookoff", "parallel", "spec.md"]);
    (project, result)
}

#[test]
fn a_choice_enters_the_spec_moves_the_gauge_and_is_undone_exactly() {
    let (project, before) = examined();
    let (card, grilled) = (id(&before, "two edits"), project.read("spec.grilled.md"));
    assert_eq!((&before["report"]["goals"], &before["ready"]), (&json!(0.5), &json!(false)));

    let after = project.json(&["decide", "spec.md", &card, "a"]);
    assert_eq!((&after["report"]["goals"], &after["ready"]), (&json!(0.0), &json!(true)));
    let text = project.read("spec.grilled.md");
    assert!(text.contains("[DECIDED] [A-only] Keep both edits."));
    assert!(text.contains(&format!("**Overruled by Q{card}:** ~~The last write wins.~~")));

    let undone = project.json(&["decide", "spec.md", &card, "--undo"]);
    assert_eq!(
        (&undone["report"], &undone["decisions"]),
        (&before["report"], &before["decisions"])
    );
    assert_eq!(visible(&project.read("spec.grilled.md")), visible(&grilled));
}

#[test]
fn a_card_can_be_answered_or_dismissed_and_an_agreement_reopened() {
    let (project, result) = examined();
    project
        .run(&["decide", "spec.md", &id(&result, "link"), "--answer", "- after `7` days\n<b>"])
        .ok();
    project.run(&["decide", "spec.md", &format!("Q{}", id(&result, "bin")), "--dismiss"]).ok();
    let result = project.json(&["decide", "spec.md", &id(&result, "larger"), "--reopen"]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(["link", "bin", "larger"].map(tag), ["DECIDED", "DECIDED", "NEEDS MAX"]);
    assert!(project.read("spec.grilled.md").contains("- after `7` days &lt;b>"));
}

#[test]
fn defaults_leave_the_high_stakes_cards_open() {
    let (project, _) = examined();
    let result = project.json(&["decide", "spec.md", "--defaults"]);
    let tag = |words| decision(&result, words)["tag"].as_str().unwrap();
    assert_eq!(
        ["two edits", "link", "bin"].map(tag),
        ["CONFLICT", "PLAUSIBLE DEFAULT", "PLAUSIBLE DEFAULT"]
    );
    assert_eq!(decision(&result, "bin")["answer"]["decision"], "For 30 days.");
}

#[test]
fn a_wrong_move_is_refused_and_changes_nothing() {
    let (project, result) = examined();
    let (bin, journal) = (id(&result, "bin"), std::fs::read(project.journal()).unwrap());
    project.run(&["decide", "spec.md", "99", "a"]).fails("no decision Q99").notes("Open cards: ");
    project.run(&["decide", "spec.md", &bin, "d"]).fails("has no option d");
    project.run(&["decide", "spec.md", &bin, "--undo"]).fails("nothing to undo");
    project.run(&["decide", "spec.md", &bin, "--answer", " "]).exits(2);
    project.run(&["decide", "spec.md", &bin, "a", "--dismiss"]).exits(2);
    project.run(&["decide", "spec.md", "--dismiss"]).exits(2);
    assert_eq!(std::fs::read(project.journal()).unwrap(), journal);

    project.write("other.md", SPEC);
    project.run(&["decide", "other.md"]).fails("jeff cookoff other.md");
}

#[test]
fn decisions_made_at_once_are_all_kept() {
    let (project, result) = examined();
    let decide = |d: &Value| {
        project.spawn(&["decide", "spec.md", &d["id"].to_string(), "--answer", "Mine."])
    };
    let running: Vec<_> = decisions(&result).iter().map(decide).collect();
    running.into_iter().for_each(|child| drop(Ran::of(child).ok()));
    assert_eq!(project.read("spec.grilled.md").matches("-only] Mine.").count(), 4);
}

#[test]
fn check_needs_only_the_two_files() {
    let (project, result) = examined();
    project.run(&["check", "spec.md"]).exits(1).prints("1 high-stakes card open");
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "b"]).ok();

    std::fs::remove_dir_all(project.path(".jeff")).unwrap();
    for name in ["spec.md", "spec.grilled.md"] {
        project.write(name, project.read(name).replace('\n', "\r\n"));
    }
    project.run(&["check", "spec.md", "spec.grilled.md"]).ok().prints("✓ spec.md");

    project.write("new.md", SPEC);
    project.run(&["check", "spec.md", "new.md"]).exits(1).prints("✗ new.md: not examined");
    project.edit("spec.md", "1 MB", "2 MB");
    let changed = project.run(&["check", "spec.md", "--json"]).exits(1).json();
    assert_eq!(changed["specs"][0]["problem"], "changed since it was examined");
}

#[test]
fn the_threshold_decides_what_is_ready() {
    let (project, result) = examined();
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "a"]).ok();
    let strict = project.json(&["cookoff", "spec.md", "--threshold", "0.1"]);
    assert_eq!((&strict["ready"], &strict["usage"]["calls"]), (&json!(false), &json!(0)));
    project.run(&["check", "spec.md"]).exits(1).prints("above the threshold of 0.1");
}

#[test]
fn a_listing_reports_a_grilled_file_that_a_kill_left_a_move_behind() {
    let (project, result) = examined();
    let stale = project.read("spec.grilled.md");
    project.run(&["decide", "spec.md", &id(&result, "bin"), "--answer", "A week."]).ok();
    let journal = std::fs::read_to_string(project.journal()).unwrap();
    let (before_the_write, _) = journal.trim_end().rsplit_once('\n').unwrap();
    std::fs::write(project.journal(), format!("{before_the_write}\n")).unwrap();
    project.write("spec.grilled.md", stale);
    project
        .run(&["decide", "spec.md"])
        .ok()
        .prints("A week.")
        .prints("does not have all of this yet");
    assert!(!project.read("spec.grilled.md").contains("A week."));
    project.run(&["cookoff", "spec.md", "--offline"]).ok();
    assert!(project.read("spec.grilled.md").contains("A week."));
}
