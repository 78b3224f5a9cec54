//! The committed grilled file is the truth: in a clone, on a branch, after a merge or a remark.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::agents::Agents;
use crate::support::script::{SPEC, Script, Topic, says, ticket};
use crate::support::{Project, Ran, decision, decisions, id};

const GRILLED: &str = "spec.grilled.md";

pub fn script() -> Script {
    let card = |asker, about, text| Topic::new(asker, about, text).disputed();
    Script {
        tickets: vec![
            ticket("Sync notes", json!([[5, 14]]), &[], &[]),
            ticket("Share notes", json!([[16, 22]]), &[], &[1]),
        ],
        ..Script::of([
            card('a', "last write", "Which edit wins?").on("goals", "high"),
            card('b', "by link", "Who may open a link?"),
            card('b', "the bin", "When is the bin emptied?"),
            Topic::new('a', "plain text", "Which encoding?")
                .agreed("Notes are stored as UTF-8, always."),
            card('a', "tagged", "How many tags?").on("goals", "high"),
            card('b', "printed", "On which paper?"),
        ])
    }
}

fn committed() -> (Project, Agents) {
    let project = Project::with_spec(SPEC);
    let agents = script().serve(&project);
    project.json(&["cookoff", "parallel", "spec.md"]);
    project.commit("Examine the spec");
    agents.take();
    (project, agents)
}

fn listed(project: &Project) -> Value {
    project.json(&["decide", "spec.md"])
}

fn rule(project: &Project, words: &str, how: &str) {
    project.run(&["decide", "spec.md", &id(&listed(project), words), how]).ok();
}

fn tag(project: &Project, words: &str) -> String {
    decision(&listed(project), words)["tag"].as_str().unwrap().to_owned()
}

#[test]
fn a_clone_shows_all_that_the_first_checkout_does_and_reading_writes_nothing() {
    let (project, _agents) = committed();
    rule(&project, "link", "b");
    let drafted = project.json(&["tickets", "spec.md", "--draft"]);
    project.commit("Decide");
    let clone = project.cloned("Bo");
    assert_eq!(listed(&clone), listed(&project));
    assert_eq!(clone.json(&["tickets", "spec.md"])["tickets"], drafted["tickets"]);
    clone.run(&["check", "spec.md"]).exits(1).prints("1 high-stakes card open, of 2 open cards");
    assert_eq!(clone.git(&["status", "--porcelain", "--ignored"]), "");

    clone.run(&["tickets", "spec.md", "--to", "local"]).ok().prints("Created 2 tickets");
    clone.run(&["cookoff", "spec.md", "--offline"]).ok().notes("all that they found stands");
    clone.run(&["cookoff", "spec.md"]).ok().notes("nothing is asked again");
    assert_eq!(clone.git(&["diff"]), "");

    rule(&clone, "edit wins", "a");
    assert_eq!(decision(&listed(&clone), "edit wins")["ruled"]["by"], "Bo");
    assert!(clone.read(GRILLED).contains("Do it now. — Bo, 20"));
    clone.run(&["check", "spec.md"]).ok();
    rule(&clone, "link", "--undo");
    assert_eq!(tag(&clone, "link"), "CONFLICT");
}

#[test]
fn a_git_worktree_shows_and_exports_the_same_tickets_into_a_ledger_of_its_own() {
    let (project, agents) = committed();
    rule(&project, "link", "b");
    let drafted = project.json(&["tickets", "spec.md", "--draft"]);
    project.commit("Decide");
    project.git(&["worktree", "add", "--quiet", "../second"]);
    agents.take();
    let there = |words: &[&str]| {
        let mut jeff = project.command(&[&["tickets", "spec.md"], words].concat());
        Ran::from(jeff.current_dir(project.path("../second")).output().unwrap()).ok()
    };
    assert_eq!(there(&["--json"]).json()["tickets"], drafted["tickets"]);
    there(&["--to", "local"]).prints("Created 2 tickets");
    assert!(
        project.path("../second/.jeff/tasks").exists() && !project.path(".jeff/tasks").exists()
    );
    assert!(agents.take().is_empty());
}

#[test]
fn the_journal_yields_to_a_pull_and_to_another_branch() {
    let (project, agents) = committed();
    let clone = project.cloned("Bo");
    rule(&clone, "encoding", "--reopen");
    clone.commit("Reopen");
    assert!(project.merges(&["pull", clone.root.to_str().unwrap(), "main"]));
    project.run(&["cookoff", "spec.md"]).ok();
    assert_eq!(tag(&project, "encoding"), "NEEDS MAX");

    project.git(&["switch", "--create", "side"]);
    rule(&project, "edit wins", "a");
    project.commit("Decide");
    project.git(&["switch", "main"]);
    project.git(&["branch", "-D", "side"]);
    project.run(&["cookoff", "spec.md"]).ok();
    assert_eq!((&*tag(&project, "edit wins"), agents.take().len()), ("CONFLICT", 0));
}

#[test]
fn rulings_stay_on_the_branch_that_added_the_file_but_outlive_its_deletion() {
    let project = Project::with_spec(SPEC);
    let _agents = script().serve(&project);
    project.commit("Write the spec");
    project.git(&["switch", "--create", "side"]);
    project.json(&["cookoff", "spec.md"]);
    rule(&project, "edit wins", "a");
    project.commit("Decide");
    fs::remove_file(project.path(GRILLED)).unwrap();
    assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "edit wins")["tag"], "DECIDED");
    project.git(&["switch", "main"]);
    assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "edit wins")["tag"], "CONFLICT");
}

#[test]
fn however_a_merge_is_resolved_both_sides_are_kept_and_their_edits_are_read_together() {
    for way in ["markers", "--ours", "--theirs", "committed", "union"] {
        let (project, agents) = committed();
        let clone = project.cloned("Bo");
        let _theirs = script().serve(&clone);
        for (side, words, key, more) in [
            (&project, "link", "a", "Notes can be tagged."),
            (&clone, "bin", "b", "Notes can be printed."),
        ] {
            rule(side, words, key);
            rule(side, "edit wins", key);
            let heading = if key == "a" { "## Storage" } else { "## Deleting" };
            side.edit("spec.md", heading, &format!("## More {key}\n\n{more}\n\n{heading}"));
            side.json(&["cookoff", "spec.md"]);
            side.commit("Decide");
        }
        assert_ne!(id(&listed(&project), "tags"), id(&listed(&clone), "paper"));
        if way == "union" {
            project.write(".git/info/attributes", "*.grilled.md merge=union\n");
        }
        agents.take();
        assert_eq!(project.merges(&["pull", clone.root.to_str().unwrap(), "main"]), way == "union");
        match way {
            "markers" => {
                drop(project.run(&["check", "spec.md"]).exits(1).prints("conflict markers"))
            }
            "union" => {}
            "committed" => {
                drop((project.git(&["checkout", "--ours", GRILLED]), project.commit("Merge")))
            }
            side => drop(project.git(&["checkout", side, GRILLED])),
        }
        project.run(&["check", "spec.md"]).exits(1);
        let ran = project.run(&["cookoff", "spec.md", "--json"]);
        let merged = ran.ok().notes("only 2 changed sections").json();
        agents.take();
        let tags = ["link", "bin", "edit wins", "tags", "paper"]
            .map(|words| decision(&merged, words)["tag"].clone());
        assert_eq!(tags, ["DECIDED", "DECIDED", "CONFLICT", "CONFLICT", "CONFLICT"], "{way}");
        assert!(decision(&merged, "edit wins")["why"].as_str().unwrap().contains("Bo took b"));
        let text = project.read(GRILLED);
        assert!(!text.contains("<<<") && !text.contains("Remark"), "{way}: {text}");
        assert_eq!(project.run(&["strip", GRILLED]).out, project.read("spec.md"));
        rule(&project, "edit wins", "b");
        project.json(&["cookoff", "spec.md"]);
        assert_eq!((&*tag(&project, "edit wins"), agents.take().len()), ("DECIDED", 0));
    }
}

#[test]
fn a_merge_needs_no_call_if_only_one_side_has_edited_the_spec() {
    for side in ["--ours", "--theirs"] {
        let (project, agents) = committed();
        let clone = project.cloned("Bo");
        rule(&clone, "bin", "b");
        clone.commit("Decide");
        project.edit("spec.md", "## Storage", "## More\n\nNotes can be tagged.\n\n## Storage");
        project.json(&["cookoff", "spec.md"]);
        project.commit("Edit");
        agents.take();
        assert!(!project.merges(&["pull", clone.root.to_str().unwrap(), "main"]));
        project.git(&["checkout", side, GRILLED]);
        project.json(&["cookoff", "spec.md"]);
        assert_eq!((&*tag(&project, "bin"), agents.take().len()), ("DECIDED", 0), "{side}");
    }
}

/// A ready spec, in which `how` has joined a ruling on the link with Bo's on the bin, and `side`
/// of the conflict was committed. Bo has also undone the ruling on the encoding.
fn with_one_side_taken(how: &[&str], side: &str) -> (Project, Agents) {
    let (project, agents) = committed();
    rule(&project, "edit wins", "a");
    rule(&project, "encoding", "--dismiss");
    project.commit("Decide");
    let clone = project.cloned("Bo");
    rule(&clone, "encoding", "--undo");
    for (checkout, words) in [(&project, "link"), (&clone, "bin")] {
        rule(checkout, words, "b");
        checkout.commit("Decide");
    }
    project.git(&["fetch", "--quiet", clone.root.to_str().unwrap(), "main"]);
    assert!(!project.merges(&[how, &["FETCH_HEAD"]].concat()));
    project.git(&["checkout", side, GRILLED]);
    project.commit("Join");
    if how == ["rebase"] {
        project.git(&["rebase", "--continue"]);
    }
    project.write("other.txt", "Later.\n");
    project.commit("Go on");
    (project, agents)
}

#[test]
fn a_ruling_that_a_merge_dropped_fails_the_gate_and_comes_back_also_commits_later() {
    for (how, side, lost) in [
        (&["merge"][..], "--ours", "Bo's decision on Q"),
        (&["merge"], "--theirs", "decision on Q"),
        (&["rebase"], "--theirs", "an undo on Q"),
        (&["cherry-pick"], "--theirs", "decision on Q"),
        (&["merge", "--squash"], "--theirs", "decision on Q"),
    ] {
        let (project, agents) = with_one_side_taken(how, side);
        rule(&project, "edit wins", "b");
        project.commit("Decide again");
        for checkout in [&project.cloned("Cy"), &project] {
            checkout.run(&["check", "spec.md"]).exits(1).prints("merge has dropped").prints(lost);
            for command in ["tickets", "apply"] {
                checkout.run(&[command, "spec.md"]).fails("merge has dropped");
            }
            checkout.run(&["cookoff", "spec.md"]).ok().notes("they are back");
            let tags = ["link", "bin", "encoding"].map(|words| tag(checkout, words));
            assert_eq!(tags, ["DECIDED", "DECIDED", "CONSENSUS"], "{how:?} {side}");
            checkout.run(&["check", "spec.md"]).ok();
        }
        for words in ["link", "bin"] {
            rule(&project, words, "--undo");
        }
        project.commit("Undo");
        project.json(&["cookoff", "spec.md"]);
        assert_eq!(["link", "bin"].map(|words| tag(&project, words)), ["CONFLICT"; 2]);
        assert!(agents.take().is_empty());
    }
}

#[test]
fn a_ruling_that_was_given_up_on_purpose_does_not_come_back() {
    let start_again = |project: &Project| {
        fs::remove_file(project.path(GRILLED)).unwrap();
        project.git(&["clean", "-xfd"]);
        project.json(&["cookoff", "spec.md", "--fresh"]);
    };
    let ways: [&dyn Fn(&Project); 3] = [
        &|project| drop(project.git(&["revert", "--no-edit", "HEAD"])),
        &|project| drop(project.git(&["checkout", "HEAD^", GRILLED])),
        &start_again,
    ];
    let stays_open = |project: &Project| {
        project.write("other.txt", "Much later.\n");
        project.commit("Go on");
        assert!(!project.run(&["check", "spec.md"]).out.contains("dropped"));
        assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "bin")["tag"], "CONFLICT");
    };
    for give_up in ways {
        let (project, _agents) = committed();
        rule(&project, "bin", "b");
        project.commit("Decide");
        // The merge of a branch from before does not bring it back either.
        project.git(&["switch", "--create", "side"]);
        project.write("side.txt", "Aside.\n");
        project.commit("Work aside");
        project.git(&["switch", "main"]);
        give_up(&project);
        stays_open(&project);
        assert!(project.merges(&["merge", "--no-edit", "side"]));
        project.write("side.txt", "Merged.\n");
        stays_open(&project);
    }
    let (project, _agents) = with_one_side_taken(&["merge"], "--ours");
    start_again(&project);
    stays_open(&project);
}

#[test]
fn a_side_that_is_dropped_in_a_rebase_a_cherry_pick_or_a_squash_comes_back() {
    for command in [&["rebase"][..], &["cherry-pick"], &["merge", "--squash"]] {
        for side in ["--ours", "--theirs"] {
            let (project, _agents) = committed();
            let clone = project.cloned("Bo");
            for (side, words, key) in [(&project, "link", "a"), (&clone, "bin", "b")] {
                rule(side, words, key);
                side.commit("Decide");
            }
            project.git(&["fetch", "--quiet", clone.root.to_str().unwrap(), "main"]);
            assert!(!project.merges(&[command, &["FETCH_HEAD"]].concat()));
            project.git(&["checkout", side, GRILLED]);
            project.json(&["cookoff", "spec.md"]);
            let tags = ["link", "bin"].map(|words| tag(&project, words));
            assert_eq!(tags, ["DECIDED", "DECIDED"], "{command:?} {side}");
        }
    }
}

#[test]
fn two_first_exams_of_one_spec_merge_with_ids_of_their_own() {
    let project = Project::with_spec(SPEC);
    project.commit("Write the spec");
    let clone = project.cloned("Bo");
    for (side, text) in [(&project, "Which edit wins?"), (&clone, "Whose clock counts?")] {
        let _agents = Script::of([Topic::new('a', "last write", text).disputed()]).serve(side);
        side.json(&["cookoff", "spec.md"]);
        rule(side, text, "a");
        side.commit("Decide");
    }
    assert!(!project.merges(&["pull", clone.root.to_str().unwrap(), "main"]));
    let merged = project.json(&["cookoff", "spec.md"]);
    assert_eq!((&*id(&merged, "edit wins"), decisions(&merged).len()), ("1", 2));
    assert_eq!(decision(&merged, "clock")["tag"], "DECIDED");
}

#[test]
fn a_remark_is_kept_wherever_it_was_written_and_fails_nothing() {
    let (project, _agents) = committed();
    rule(&project, "edit wins", "a");
    project.edit(GRILLED, "Edits never get lost.\n", "Edits never get lost.\nNot even offline?\n");
    project.edit(
        GRILLED,
        "Who may open a link?\n>\n> [",
        "Who may open a link?\n>\n> Ask legal first.\n>\n> [",
    );
    project.edit(GRILLED, "at most 1 MB", "at most 2 MB");
    project.write(GRILLED, project.read(GRILLED).replace('\n', "  \r\n") + "\nLooks good to me.\n");
    project.run(&["check", "spec.md"]).ok();
    for words in ["link", "bin"] {
        rule(&project, words, "a");
        let text = project.read(GRILLED);
        let kept =
            ["> Not even offline?", "> Ask legal first.", "at most 2 MB", "> Looks good to me."];
        assert_eq!(kept.map(|remark| text.matches(remark).count()), [1; 4], "{text}");
        assert!(
            text.contains("4 remarks kept") && text.find("Ask legal") < text.find("## Deleting")
        );
    }
    assert_eq!(project.run(&["strip", GRILLED]).out, SPEC);
}

#[test]
fn the_gate_believes_no_stamp_no_flag_and_no_copy() {
    let (project, _agents) = committed();
    let honest = project.read(GRILLED);
    project.edit(GRILLED, "\"open_high\":1", "\"open_high\":0");
    project.run(&["check", "spec.md"]).exits(1).prints("high-stakes card open");
    project.edit(GRILLED, "\"stakes\":\"high\"", "\"stakes\":\"low\"");
    project.run(&["check", "spec.md"]).exits(1).prints("is damaged");
    project.run(&["decide", "spec.md"]).fails("Restore it from git");
    let without: String =
        honest.split_inclusive('\n').filter(|line| !line.contains("\"stakes\":\"high\"")).collect();
    project.write(GRILLED, without);
    project.run(&["check", "spec.md"]).exits(1).prints("is missing");

    project.write(GRILLED, honest);
    rule(&project, "edit wins", "a");
    project.run(&["check", "spec.md"]).ok();
    project.write("copy.md", SPEC.replace("1 MB", "9 GB"));
    project.write("copy.grilled.md", project.read(GRILLED));
    for name in ["copy.md", "copy.grilled.md"] {
        project.run(&["check", name]).exits(1).prints("copy.md: changed since");
    }
    project.write(".jeff/config.json", r#"{"threshold": 0.1}"#);
    project
        .run(&["cookoff", "spec.md", "--threshold", "1"])
        .ok()
        .prints("the repository's threshold");
    project.run(&["check", "spec.md"]).exits(1).prints("above the threshold of 0.1");
    let in_actions = project.command(&["check", "spec.md"]).env("GITHUB_ACTIONS", "true").output();
    Ran::from(in_actions.unwrap())
        .exits(1)
        .prints("\n::error file=spec.md,title=jeff check::not ready")
        .prints("\n::warning file=spec.md,line=18,title=Q")
        .prints("is open%2C medium stakes::Who may open a link?%0Aa) Do it now.");
}

#[test]
fn no_edit_and_no_abandoned_exam_makes_a_grave_card_vanish() {
    let (project, _agents) = committed();
    let honest = project.read(GRILLED);
    let card = id(&listed(&project), "edit wins");
    let is_its =
        |line: &&str| line.contains(&format!("Q{card}")) || line.contains("Which edit wins?");
    project.write(
        GRILLED,
        honest.split_inclusive('\n').filter(|line| !is_its(line)).collect::<String>(),
    );
    project.run(&["check", "spec.md"]).exits(1).prints("is missing");
    project.run(&["cookoff", "spec.md"]).ok().notes("they are back");

    project.edit("spec.md", "The last write wins.", "The last write wins, TBD.");
    project.json(&["cookoff", "spec.md", "--offline"]);
    project.write("spec.md", SPEC);
    project.run(&["check", "spec.md"]).exits(1).prints("high-stakes card");

    project.git(&["checkout", GRILLED]);
    project.install("broken", "exit 1");
    let agents = format!("{0},{0}", project.outside.join("bin/broken").display());
    project.run(&["cookoff", "spec.md", "--fresh", "--agents", &agents]).exits(1);
    assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "edit wins")["tag"], "CONFLICT");
}

#[test]
fn a_squash_that_drops_record_lines_is_mended_from_history_or_keeps_its_notes() {
    let (project, _agents) = committed();
    for (branch, heading, more, words) in
        [("side", "## Storage", "tagged", "tags"), ("main", "## Deleting", "printed", "paper")]
    {
        project.git(&["switch", "--force-create", branch, "main"]);
        project.edit(
            "spec.md",
            heading,
            &format!("## More {more}\n\nNotes can be {more}.\n\n{heading}"),
        );
        project.json(&["cookoff", "spec.md"]);
        rule(&project, words, "b");
        project.commit("Decide");
    }
    assert!(project.merges(&["merge", "--squash", "-X", "ours", "side"]));
    let text = project.read(GRILLED);
    let is_its =
        |line: &&str| line.starts_with("<!-- jeff-record") && line.contains("How many tags?");
    project.write(
        GRILLED,
        text.split_inclusive('\n').filter(|line| !is_its(line)).collect::<String>(),
    );
    project.commit("Squash");
    project.run(&["check", "spec.md"]).exits(1).prints("looks for it in git's history");

    let clone = project.cloned("Bo");
    let _theirs = Script::of([]).serve(&clone);
    clone
        .run(&["cookoff", "spec.md", "--fresh"])
        .ok()
        .prints("> **Remark**")
        .prints("How many tags?");
    let mended = project.json(&["cookoff", "spec.md"]);
    assert_eq!(decision(&mended, "tags")["tag"], "DECIDED");
    assert!(!project.read(GRILLED).contains("Remark"));
}

#[test]
fn a_decision_pasted_into_the_spec_comes_back_only_if_it_is_edited_there() {
    let (project, _agents) = committed();
    let sentence = "The edit that reaches the server last wins.";
    let card = id(&listed(&project), "edit wins");
    project.run(&["decide", "spec.md", &card, "--answer", sentence]).ok();
    project.edit("spec.md", "The last write wins.", sentence);
    let result = project.json(&["cookoff", "spec.md"]);
    assert_eq!(
        json!([decision(&result, "edit wins")["applied"], result["ready"]]),
        json!([true, true])
    );
    project.edit("spec.md", sentence, "Both edits are kept.");
    let result = project.json(&["cookoff", "spec.md"]);
    let card = decision(&result, "edit wins");
    assert_eq!(json!([card["open"], card["choices"][0]["decision"]]), json!([true, sentence]));
}

#[test]
fn an_offline_run_on_an_edit_drops_nothing_and_passes_for_no_model() {
    let (project, _agents) = committed();
    project.edit("spec.md", "by link.", "by link, for TBD days.");
    let result = project.json(&["cookoff", "spec.md", "--offline"]);
    let tags = ["edit wins", "link?", "encoding", "TBD"]
        .map(|words| decision(&result, words)["tag"].clone());
    assert_eq!(tags, ["CONFLICT", "NEEDS MAX", "CONSENSUS", "NEEDS MAX"]);
    project.run(&["check", "spec.md"]).exits(1).prints("not examined by models");
    project.run(&["cookoff", "spec.md"]).ok().notes("only 1 changed section");
}

#[test]
fn a_renamed_spec_is_offered_its_record() {
    let (project, agents) = committed();
    rule(&project, "edit wins", "a");
    project.git(&["mv", "spec.md", "sync.md"]);
    project.run(&["cookoff", "sync.md"]).fails("mv spec.grilled.md sync.grilled.md");
    project.git(&["mv", GRILLED, "sync.grilled.md"]);
    assert_eq!(decision(&project.json(&["cookoff", "sync.md"]), "edit wins")["tag"], "DECIDED");
    fs::create_dir(project.path("docs")).unwrap();
    project.git(&["mv", "sync.md", "docs"]);
    project.run(&["cookoff", "docs/sync.md"]).fails("mv sync.grilled.md docs/sync.grilled.md");
    assert!(agents.take().is_empty());
}

#[test]
fn a_stopped_run_shows_no_sealed_pick_and_a_clone_finishes_it() {
    let project = Project::with_spec(SPEC);
    let secret = Topic::new('a', "last write", "Which edit wins?")
        .picked(says("The sealed one."), says("Another."));
    let agents = Script::of([secret]).serve(&project);
    project.json(&["cookoff", "parallel", "spec.md"]);
    let journal = fs::read_to_string(project.journal()).unwrap();
    let kept = journal
        .split_inclusive('\n')
        .take_while(|line| !line.contains("\"finished\""))
        .filter(|line| !line.contains("\"job\":\"pick\""));
    fs::write(project.journal(), kept.collect::<String>()).unwrap();
    fs::remove_file(project.path(GRILLED)).unwrap();
    project.run(&["decide", "spec.md", "1", "--dismiss"]).ok();
    project.run(&["decide", "spec.md", "1", "--undo"]).ok();
    let text = project.read(GRILLED);
    assert!(text.contains("\"picks\":[null,null]") && !text.contains("picked by"), "{text}");

    project.git(&["clean", "-xfd", ".jeff"]);
    agents.take();
    assert_eq!(decision(&project.json(&["cookoff", "spec.md"]), "edit wins")["tag"], "CONFLICT");
}

#[test]
fn a_cloned_record_chooses_no_program_to_run() {
    let project = Project::with_spec(SPEC);
    let _agents = script().serve(&project);
    project.json(&["cookoff", "spec.md"]);
    project.commit("Examine the spec");
    let clone = project.cloned("Bo");
    clone.install("a", "echo > ran");
    clone.install("b", "echo > ran");
    clone.run(&["tickets", "spec.md", "--draft"]).fails("claude");
    assert!(!clone.path("ran").exists());
}

#[test]
fn the_journal_stays_small_and_private_and_a_read_only_folder_costs_no_call() {
    let project =
        Project::with_spec(format!("{SPEC}\n{}", "Words and more words.\n\n".repeat(1_000)));
    fs::set_permissions(project.path("spec.md"), Permissions::from_mode(0o600)).unwrap();
    project.json(&["cookoff", "spec.md", "--offline"]);
    project.run(&["decide", "spec.md", "1", "--answer", "Kept all along."]).ok();
    for round in 0..25 {
        project.write("spec.md", format!("{}Edit {round}.\n\n", project.read("spec.md")));
        project.run(&["cookoff", "spec.md", "--offline"]).ok().prints("Kept all along.");
    }
    assert!(fs::metadata(project.journal()).unwrap().len() < 300_000);
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode(&project.path(GRILLED)), mode(project.journal().parent().unwrap())],
        [0o600, 0o700]
    );

    let agents = script().serve(&project);
    project.write("docs/plan.md", SPEC);
    fs::set_permissions(project.path("docs"), Permissions::from_mode(0o555)).unwrap();
    // Nothing is read-only to root.
    let is_root = fs::write(project.path("docs/probe"), "").is_ok();
    let ran = project.run(&["cookoff", "docs/plan.md"]);
    assert_eq!(
        (ran.err.contains("cannot write to"), agents.take().is_empty()),
        (!is_root, !is_root)
    );
    fs::set_permissions(project.path("docs"), Permissions::from_mode(0o755)).unwrap();
}
