//! The commands of the README and of the recipe for CI, as they are written there.

use crate::harness::Rig;
use crate::support::{EXAMPLE, Project, decisions};

const README: &str = include_str!("../../README.md");
const PLAN: &str = "# Number tools\n\nSmall shell tools, each of one whole number.\n\n\
## 1. Add double\n\n`tools/double.sh 4` prints `8`, which is `x * 2`.\n\n\
## 2. Add square\n\n`tools/square.sh 4` prints `16`, which is `x * x`.\n\n\
## 3. Add triple\n\n`tools/triple.sh 4` prints `12`, which is `x * 3`.\n";

fn blocks(page: &str) -> Vec<&str> {
    page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn the_first_commands_examine_the_example() {
    let rig = Rig::new(Project::new());
    rig.project.write("assets/examples/team-exports.md", EXAMPLE);
    let first = blocks(README)[0].replace("cargo run --release --", "jeff");
    let [demo, cookoff, _tests] = first.lines().collect::<Vec<_>>()[..] else { panic!("{first}") };
    rig.screen(demo).shows("· finished").press("q").exits(0);
    rig.run(cookoff).ok().prints("Ambiguity Report");
    assert_eq!(rig.requests().len(), 4);
}

#[test]
fn the_tour_ends_in_commits_and_passes_the_recipe_for_ci() {
    let rig = Rig::new(Project::with_tasks(&[]));
    rig.project.write("docs/plan.md", PLAN);
    for line in blocks(README)[1].lines() {
        if line.starts_with("jeff check") {
            rig.run(line).exits(1);
            let cards = rig.project.json(&["decide", "docs/plan.md"]);
            for card in decisions(&cards).iter().filter(|card| card["open"] == true) {
                rig.project
                    .run(&["decide", "docs/plan.md", &card["id"].to_string(), "--dismiss"])
                    .ok();
            }
        }
        rig.run(line).ok();
    }
    assert_eq!(rig.project.landed("main").len(), 3);

    rig.project.commit("add the plan");
    let recipe = format!("set -e\n{}", blocks(include_str!("../../docs/install.md"))[2]);
    rig.run(&recipe).ok().prints("docs/plan").prints("validation OK");
    rig.project.edit("docs/plan.md", "Small", "Large");
    assert_ne!(rig.run(&recipe).code, Some(0));
}

#[test]
fn each_host_installs_the_plugin_from_the_checkout() {
    let (rig, checkout) =
        (Rig::new(Project::new()), shell_words::quote(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(blocks(README).len(), 3, "a new block needs a test");
    for line in blocks(README)[2].lines() {
        rig.run(&format!("cd {checkout} && {line}")).ok().prints("nstalled");
    }
}
