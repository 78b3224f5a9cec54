//! What a build says of its cost, and the settings for a run that nobody watches.

use crate::support::agents::Act;
use crate::support::kitchen::usual;
use crate::support::{Project, wait_for};

#[test]
fn an_estimate_goes_by_the_tasks_that_were_built_here() {
    let project = Project::with_tasks(&["fig", "kiwi", "plum"]);
    let _agents = project.staff(|_, _| None);
    let first = project.build(&["1", "--json"]).ok().notes("If the tasks are small, expect").json();
    assert_eq!(first["cost"]["agents"]["a"], first["usage"]);
    let calls = 2 * first["usage"]["calls"].as_u64().unwrap();
    project
        .build(&["all"])
        .ok()
        .notes(&format!("Going by the 1 task built here, expect about {calls} calls"))
        .prints(&format!("{calls} calls"));
}

#[test]
fn the_machine_is_kept_awake_for_as_long_as_a_build_runs() {
    let project = Project::with_tasks(&["fig", "kiwi"]);
    let awake = project.outside.join("awake");
    project.install("caffeinate", &format!("echo $$ > {awake:?}; shift; exec \"$@\""));
    let agents = project.staff(|_, _| None);
    let mut command = project.command(&["cook", "1", "--unsandboxed"]);
    assert!(command.env("JEFF_KEEP_AWAKE", "0").status().unwrap().success() && !awake.exists());
    drop(agents);

    let go = project.outside.join("go");
    let gate = go.display().to_string();
    let _agents = project.staff(move |call, _| Some(Act::wait_for(&gate).then(usual(call))));
    let mut build = project.spawn(&["cook", "2", "--unsandboxed"]);
    wait_for("caffeinate", || std::fs::read_to_string(&awake).is_ok_and(|id| id.ends_with('\n')));
    let holder = project.read("../awake").trim().parse().unwrap();
    assert!(crate::support::is_running(holder));
    std::fs::write(go, "").unwrap();
    assert!(build.wait().unwrap().success() && !crate::support::is_running(holder));
}

#[test]
fn a_wait_needs_its_unit_wherever_it_is_set() {
    let project = Project::with_tasks(&[]);
    for bad in ["5", "soon", "-3h", "1mo"] {
        project.run(&["doctor", &format!("--max-wait={bad}")]).exits(2).notes("such as 90s");
    }
    project.user_config("max_wait = '1h 30m'");
    project.run(&["doctor", "--report"]).prints("max wait 1 h 30 min");
    project.run(&["doctor", "--report", "--max-wait", "2d"]).prints("max wait 48 h");
    project.user_config("max_wait = 'long'");
    project.run(&["doctor"]).fails("such as 90s");
}

#[test]
fn a_repository_cannot_allow_overage() {
    let project = Project::new();
    project.write(".jeff/config.json", r#"{"allowOverage": true, "allow_overage": true}"#);
    assert!(!project.run(&["doctor", "--report"]).out.contains("overage allowed"));
    project.user_config("allow_overage = true");
    project.run(&["doctor", "--report"]).prints("overage allowed");
}
