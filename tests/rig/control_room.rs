//! The control room with the real CLIs.

use crate::harness::Rig;
use crate::support::{EXAMPLE, Project, decisions};

#[test]
fn four_calls_and_one_key_a_card_make_a_spec_ready() {
    let rig = Rig::new(Project::with_spec(EXAMPLE)).with(&["--tps", "1500"]);
    let mut screen = rig.screen("jeff cookoff parallel spec.md");
    screen.shows("claude on what it says").shows("Point 1").shows("finished").read_card();
    let cards = decisions(&rig.project.json(&["decide", "spec.md"]))
        .iter()
        .filter(|d| d["open"] == true)
        .count();
    for left in (1..=cards).rev() {
        screen.shows(&format!("1 of {left} "));
        let key = if screen.text().contains("CONFLICT") { "c" } else { "\r" };
        screen.press(key);
    }
    screen.shows("What the agents settled").press("q").exits(0);
    assert!(!screen.raw().contains("\"sealed\""));
    assert_eq!((cards, rig.requests().len()), (12, 4));
    rig.project.run(&["check", "spec.md"]).ok();
}
