//! Runs the commands of the manual's walk-through, and holds them to the output that it shows.

use regex::Regex;

use crate::harness::{HERE, Rig};
use crate::support::Project;

const PAGE: &str = include_str!("../../docs/walkthrough.md");

/// Each command with what the page shows after it.
fn steps() -> Vec<(&'static str, &'static str)> {
    let blocks =
        PAGE.split("```console\n$ ").skip(1).map(|rest| rest.split_once("\n```").unwrap().0);
    let steps = blocks.flat_map(|block| block.split("\n$ "));
    steps.map(|step| step.split_once('\n').unwrap_or((step, ""))).collect()
}

/// A line with `…` stands for any lines, and a date for any date.
fn pattern(shown: &str) -> Regex {
    let line = |line: &str| match line {
        "…" => "(.*\n)*".to_owned(),
        _ => regex::escape(line).replace(&regex::escape("2027-01-02"), "[0-9-]{10}") + "\n",
    };
    Regex::new(&format!("^{}$", shown.lines().map(line).collect::<String>())).unwrap()
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let responder = format!("{HERE}/walkthrough_responder");
    let rig = Rig::new(Project::new()).with(&["--responder", &shell_words::quote(&responder)]);
    rig.run(&format!("cp -r '{HERE}/../../assets/examples/late-fees/.' .")).ok();
    rig.project.git(&["config", "user.name", "Your Name"]);
    rig.project.git(&["config", "user.email", "you@example.com"]);
    rig.project.commit("Start");
    assert!(steps().len() > 10);
    for (command, shown) in steps() {
        let ran = rig.run(&format!("exec 2>&1; {command}")).ok();
        assert!(pattern(shown).is_match(&ran.out), "$ {command}\n{}", ran.out);
    }
}
