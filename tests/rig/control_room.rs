//! The control room with the real CLIs.

use crate::harness::Rig;
use crate::support::{EXAMPLE, Project};

#[test]
fn keys_give_the_same_grilled_file_as_jeff_decide() {
    let [by_key, by_command] =
        [(); 2].map(|()| Rig::new(Project::with_spec(EXAMPLE)).with(&["--tps", "1500"]));
    let mut screen = by_key.screen("jeff cookoff relay spec.md");
    screen
        .shows("claude asks and compares")
        .shows("Point 1a")
        .shows("Retry three times")
        .shows("finished")
        .read_card();
    let first = screen.press("g").card("1 of 5");
    let second = screen.press("b").card("1 of 4");
    screen.press("eTen seconds.\r").shows("1 of 3").press("Dq").exits(0);
    assert!(!screen.raw().contains("\"decision\""));

    let decide = "jeff decide spec.md";
    by_command.run(&format!("jeff cookoff relay spec.md --json && {decide} {first} b && {decide} {second} --answer 'Ten seconds.' --defaults")).ok();
    assert_eq!(by_key.project.read("spec.grilled.md"), by_command.project.read("spec.grilled.md"));
}
