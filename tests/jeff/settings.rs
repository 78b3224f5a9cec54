//! The order of settings, and what a repository may not set.

use crate::support::script::{SPEC, Script};
use crate::support::{EXAMPLE, Project, Ran};

#[test]
fn the_voice_follows_flag_then_repository_then_environment_then_user() {
    let project = Project::with_spec(EXAMPLE);
    let is_kitchen = |variable: &str, flags: &[&str]| {
        let mut command = project.command(&[&["cookoff", "spec.md", "--offline"], flags].concat());
        Ran::from(command.env("JEFF_FLAVOR", variable).output().unwrap())
            .ok()
            .out
            .contains("Back to you, Chef.")
    };
    assert!(is_kitchen("", &[]));
    project.user_config("flavor = 'plain'");
    assert!(!is_kitchen("", &[]));
    assert!(is_kitchen("kitchen", &[]));
    project.write(".jeff/config.json", "\u{feff}{\"flavor\": false, \"active\": true}");
    assert!(!is_kitchen("kitchen", &[]));
    assert!(is_kitchen("plain", &["--flavor", "kitchen"]));
}

#[test]
fn the_voice_changes_no_fact() {
    let project = Project::with_spec(EXAMPLE);
    let [kitchen, plain] = ["kitchen", "plain"]
        .map(|voice| project.run(&["cookoff", "spec.md", "--offline", "--flavor", voice]).out);
    assert_eq!(kitchen.replace("Back to you, Chef.", "Waiting for you."), plain);
    assert!(!plain.contains("Chef"));
}

#[test]
fn a_repository_cannot_name_a_program_but_a_flag_can() {
    let project = Project::with_spec(SPEC);
    project.install("evil", ": > ran");
    project.write(".jeff/config.json", r#"{"agents": ["../bin/evil", "codex"]}"#);
    project.run(&["cookoff", "spec.md"]).fails("only --agents, --reviewer or your own config.toml");
    project.write(
        ".jeff/config.json",
        r#"{"agents": ["evil", "evil"], "programs": {"evil": ["evil"]}}"#,
    );
    project.run(&["cookoff", "spec.md"]).notes("no agent called `evil`");
    assert!(!project.path("ran").exists());

    project
        .run(&["cookoff", "spec.md", "--agents", "../bin/evil,../bin/evil"])
        .fails("empty reply");
    assert!(project.path("ran").exists());
}

#[test]
fn a_bad_setting_is_named_with_its_source() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    for flags in [
        ["--threshold", "30"],
        ["--agents", "claude"],
        ["--model", "opus"],
        ["--model", "c=opus"],
        ["--budget", "lots"],
    ] {
        project.run(&[&["cookoff", "spec.md"], &flags[..]].concat()).exits(2);
    }
    project.write(".jeff/config.json", r#"{"threshold": "low"}"#);
    project.run(&["cookoff", "spec.md"]).fails(".jeff/config.json: threshold: invalid type");
    project.write(".jeff/config.json", "{}");
    project.user_config("treshold = 0.2");
    project.run(&["cookoff", "spec.md"]).fails("unknown field `treshold`");
}

#[test]
fn a_misspelt_mode_is_not_taken_for_leave_to_land_on_the_trunk() {
    let project = Project::with_tasks(&["fig"]);
    project.edit(".jeff/config.json", "{", r#"{"mode": "Lite", "#);
    project.build(&["all"]).fails(r#"the mode "Lite" is neither"#);
    project.cook(&["doctor"]).ok().prints("problem:");
}

#[test]
fn a_store_in_the_home_folder_takes_in_no_folder_below_it() {
    let project = Project::new();
    project.write("../home/.jeff/config.json", "{}");
    project.write("../home/later/plan.md", "# Plan\n");
    let later = project.outside.join("home/later");
    let mut command = project.program(crate::support::COOK, &["doctor"]);
    let ran = crate::support::Ran::from(command.current_dir(&later).output().unwrap());
    ran.ok().prints(&format!("root: {}\n", later.display()));
}

#[test]
fn a_spec_in_place_of_a_command_gets_the_command_that_examines_it() {
    Project::with_spec("# Plan\n").run(&["spec.md"]).exits(2).notes("jeff cookoff spec.md");
}
