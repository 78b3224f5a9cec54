//! `jeff apply`, and `A` on screen.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents};
use crate::support::script::{SPEC, Script, Topic, overruling, says};
use crate::support::{Project, id};

const OVERRULED: &str = "The last write wins.";

/// Settles the card on edits, beside one agreement. Agent A then answers with `act`.
fn settled(project: &Project, act: impl Fn(Value) -> Act + Send + 'static) -> Agents {
    let erratum = json!({"line": 22, "words": "the bin", "fix": "It is called the trash."});
    let script = Script { errata: vec![erratum], ..Script::usual() };
    let agents = Agents::serve(project, move |call| {
        if !call.wants("edits") {
            return script.act(call);
        }
        let due = call.listing("Decisions to write");
        act(json!({"elsewhere": [{"line": 18, "words": "shared by link"}], "edits": [
            {"ids": [due[0]["id"]], "line": 9, "old": OVERRULED, "new": "Both edits\nare kept."},
            {"ids": [due[1]["id"]], "line": 14, "old": "1 MB.", "new": "1 MB. More is refused."},
            {"ids": ["E1"], "line": 22, "old": "the bin.", "new": "the trash."},
        ]}))
    });
    let result = project.json(&["cookoff", "parallel", "spec.md"]);
    project.run(&["decide", "spec.md", &id(&result, "two edits"), "a"]).ok();
    agents.take();
    agents
}

fn sound(edits: Value) -> Act {
    Act::reply(&edits)
}

fn edited() -> String {
    SPEC.replace(OVERRULED, "Both edits\nare kept.")
        .replace("1 MB.", "1 MB. More is refused.")
        .replace("the bin", "the trash")
}

#[test]
fn the_diff_that_was_shown_is_written_for_one_call_and_nothing_comes_back() {
    let project = Project::with_spec(SPEC);
    let agents = settled(&project, sound);
    let shown = project.run(&["apply", "spec.md"]).ok().prints("-The last write wins.\n+Both");
    let shown =
        shown.prints("words on line 19 may no longer hold").notes("`jeff apply spec.md --yes`");
    assert_eq!(project.read("spec.md"), SPEC);

    let written = project.run(&["apply", "spec.md", "--yes"]).ok();
    assert_eq!(written.notes("Wrote 2 decisions and 1 erratum").out, shown.out);
    assert_eq!(project.read("spec.md"), edited());

    project.run(&["check", "spec.md"]).ok();
    project.run(&["cookoff", "spec.md"]).ok();
    project.run(&["apply", "spec.md", "--yes"]).ok().notes("Nothing to write");
    assert_eq!(agents.calls().iter().map(|call| call.seat).collect::<String>(), "a");
}

#[test]
fn another_decision_makes_another_diff() {
    let project = Project::with_spec(SPEC);
    let agents = settled(&project, sound);
    project.run(&["apply", "spec.md"]).ok();
    let card = id(&project.json(&["decide", "spec.md"]), "link");
    project.run(&["decide", "spec.md", &card, "--answer", "never"]).ok();
    project.run(&["apply", "spec.md"]).ok().prints("+Does a link expire? → never");
    assert_eq!(agents.calls().len(), 2);
    project.run(&["apply", "spec.md", "--fresh"]).ok();
    assert_eq!(agents.calls().len(), 3);
}

#[test]
fn an_applied_answer_stays_so_when_its_check_rewords_it() {
    let project = Project::with_spec(SPEC);
    let reviews = vec![(
        "never",
        json!({"sentence": "A link never expires.", "unclear": false, "overrules": []}),
    )];
    let _agents = Script { reviews, ..Script::usual() }.serve(&project);
    let card = id(&project.json(&["cookoff", "spec.md"]), "link");
    project.run(&["decide", "spec.md", &card, "--answer", "never"]).ok();
    project.run(&["apply", "spec.md", "--offline", "--yes"]).ok();
    project.run(&["cookoff", "spec.md"]).ok().notes("checked your answers");
    project.run(&["apply", "spec.md", "--offline"]).ok().notes("Nothing to write");
}

#[test]
fn a_linked_private_utf_16_spec_with_crlf_and_no_last_line_break_stays_so() {
    let saved = |text: &str| -> Vec<u8> {
        let text = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let project = Project::new();
    let real = project.path("docs/real.md");
    project.write("docs/real.md", saved(SPEC));
    fs::set_permissions(&real, Permissions::from_mode(0o600)).unwrap();
    symlink("docs/real.md", project.path("spec.md")).unwrap();
    let _agents = settled(&project, sound);
    project.run(&["apply", "spec.md", "--yes"]).ok();

    assert_eq!(fs::read(&real).unwrap(), saved(&edited()));
    assert!(project.path("spec.md").is_symlink());
    for private in [real, project.journal().with_file_name("edits.json")] {
        assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn offline_it_strikes_and_inserts_with_no_call() {
    let project = Project::with_spec(SPEC);
    let agents = settled(&project, sound);
    project.run(&["apply", "spec.md", "--offline"]).ok().notes("--offline --yes");
    project.run(&["apply", "spec.md", "--offline", "--yes"]).ok();
    let expected = SPEC
        .replace(OVERRULED, "~~The last write wins.~~\n\nKeep both edits.")
        .replace("1 MB.", "1 MB.\n  - It is refused.")
        .replace("the bin.", "~~the bin~~.\n\nCorrection: It is called the trash.");
    assert_eq!((project.read("spec.md"), agents.calls().len()), (expected, 0));
    project.run(&["check", "spec.md"]).ok();
}

#[test]
fn an_answer_to_a_built_in_check_strikes_its_placeholder() {
    let project = Project::with_spec("# Exports\n\nLinks last TBD.\n");
    let card = id(&project.json(&["cookoff", "spec.md", "--offline"]), "placeholder");
    project.run(&["decide", "spec.md", &card, "--answer", "Links last a day."]).ok();
    project.run(&["apply", "spec.md", "--yes"]).ok();
    assert_eq!(project.read("spec.md"), "# Exports\n\nLinks last ~~TBD~~.\n\nLinks last a day.\n");
    let again = project.run(&["cookoff", "spec.md", "--offline"]).ok();
    assert!(!again.out.contains("~~TBD~~.”"), "{}", again.out);
}

#[test]
fn what_is_left_out_is_said_and_stays_due() {
    let project = Project::with_spec(SPEC.replace(OVERRULED, &format!("    {OVERRULED}")));
    let _agents = settled(&project, |_| Act::reply(&json!({"edits": [], "elsewhere": []})));
    let result = project.json(&["apply", "spec.md", "--yes"]);
    let how: Vec<_> = result["changes"].as_array().unwrap().iter().map(|it| &it["how"]).collect();
    assert_eq!(how, ["left_out", "inserted", "inserted"]);
    assert!(!project.read("spec.md").contains("Keep both"));
    let again = project.run(&["apply", "spec.md", "--offline", "--yes"]);
    again.fails("Nothing can be written").prints("is left out: it overrules code");
}

#[test]
fn a_spec_that_is_edited_before_or_during_the_call_is_refused() {
    let project = Project::with_spec(SPEC);
    let agents = settled(&project, |edits| Act::shell("echo Mine. >> spec.md").then(sound(edits)));
    for _ in 0..2 {
        project.run(&["apply", "spec.md", "--yes"]).fails("has been edited since");
        assert_eq!((project.read("spec.md"), agents.calls().len()), (format!("{SPEC}Mine.\n"), 1));
    }
}

#[test]
fn an_unfinished_exam_is_refused() {
    let project = Project::with_spec(SPEC);
    project.run(&["apply", "spec.md"]).fails("has not been examined");
    let _agents = Agents::serve(&project, |_| Act::shell("exit 1"));
    project.run(&["cookoff", "spec.md"]).exits(1);
    project.run(&["apply", "spec.md", "--yes"]).fails("has not been examined to the end");
}

#[test]
fn on_a_terminal_it_asks_first() {
    let project = Project::with_spec(SPEC);
    let _agents = settled(&project, sound);
    for (answer, text) in [("\r", SPEC.to_owned()), ("y\r", edited())] {
        project.screen(&["apply", "spec.md"]).shows("[y/N]").press(answer).exits(0);
        assert_eq!(project.read("spec.md"), text);
    }
}

#[test]
fn the_screen_shows_the_diff_and_writes_it_on_yes() {
    let project = Project::with_spec(SPEC);
    let agents = settled(&project, sound);
    let mut screen = project.screen(&["tui", "spec.md"]);
    screen.shows("Does a link expire?").press("A").shows("- The last write wins.").press("n");
    screen.shows("Does a link expire?");
    assert_eq!(project.read("spec.md"), SPEC);
    screen.press("A").shows("+ Both edits").press("y").shows("Wrote 2 decisions");
    screen.press("3").shows("More is refused.").press("q").exits(0);
    assert_eq!((project.read("spec.md"), agents.calls().len()), (edited(), 1));
}

#[test]
fn the_screen_offers_the_offline_way_and_refuses_a_diff_whose_decision_was_reopened() {
    let project = Project::with_spec(SPEC);
    let _agents = settled(&project, |_| Act::shell("exit 1"));
    let mut screen = project.screen(&["tui", "spec.md"]);
    screen.shows("Does a link expire?").press("A").shows("with no call.");
    screen.press("o").shows("+ Keep both edits.");
    let card = id(&project.json(&["decide", "spec.md"]), "two edits");
    project.run(&["decide", "spec.md", &card, "--reopen"]).ok();
    screen.press("y").shows("a decision has changed");
    assert_eq!(project.read("spec.md"), SPEC);
}

#[test]
fn an_answer_that_is_changed_after_it_was_applied_overrules_the_first() {
    let project = Project::with_spec(SPEC);
    let _agents = settled(&project, sound);
    let card = id(&project.json(&["decide", "spec.md"]), "link");
    for key in ["a", "b"] {
        project.run(&["decide", "spec.md", &card, key]).ok();
        project.run(&["apply", "spec.md", "--offline", "--yes"]).ok();
    }
    let text = project.read("spec.md");
    assert!(text.contains("Do it later.") && text.contains("~~Do it now.~~"), "{text}");
}

#[test]
fn a_card_that_is_settled_later_still_overrules_words_on_an_edited_line() {
    let project = Project::with_spec(SPEC);
    let picks = |line| overruling(says("Drafts are erased."), line, "A deleted note");
    let topic = Topic::new('a', "the bin", "Which notes?").picked(picks(22), says("All."));
    let erratum = json!({"line": 22, "words": "the bin", "fix": "It is called the trash."});
    let _agents = Script { errata: vec![erratum], ..Script::of([topic]) }.serve(&project);
    let card = id(&project.json(&["cookoff", "parallel", "spec.md"]), "Which notes?");
    project.run(&["apply", "spec.md", "--offline", "--yes"]).ok();
    project.run(&["decide", "spec.md", &card, "a"]).ok();
    project.run(&["apply", "spec.md", "--offline", "--yes"]).ok();
    assert!(project.read("spec.md").contains("~~A deleted note~~ goes to ~~the bin~~."));
}
