//! Pipes, signals, silence and several runs at once.

use std::process::Stdio;

use rustix::process::Signal;

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, Topic};
use crate::support::{
    Project, Ran, any_agreed, decision, decisions, id, is_running, signal, wait_for,
};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];

/// Agents whose picks wait for the file `go`, and a run that has got that far.
fn stalled_at_picking(project: &Project) -> (Agents, std::process::Child) {
    let script = Script::usual();
    let agents = Agents::serve(project, move |call| match call.job {
        Job::Pick => Act::shell("trap '' TERM").then(Act::wait_for("go")).then(script.act(call)),
        _ => script.act(call),
    });
    let running = project.spawn(&COOKOFF);
    wait_for("both picks", || agents.calls().len() == 4 && project.events("replied").len() == 2);
    (agents, running)
}

#[test]
fn a_stdin_that_never_closes_does_not_hold_the_run() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    let mut running = project.command(&COOKOFF).stdin(Stdio::piped()).spawn().unwrap();
    let _open = running.stdin.take();
    Ran::of(running).ok();
}

#[test]
fn a_large_prompt_and_a_child_that_writes_first_do_not_deadlock() {
    let project = Project::with_spec(format!(
        "{SPEC}\n{}",
        "Forty bytes of text stand on this line.\n".repeat(7_500)
    ));
    let agents = Script::usual().serve(&project);
    let agent = project.read("../bin/agent");
    let megabyte = "head -c 1000000 /dev/zero | tr '\\0' ' '";
    project.install("agent", &format!("{megabyte}; {megabyte} >&2\n{agent}"));
    project.run(&COOKOFF).ok();
    assert!(agents.calls().iter().map(|call| call.prompt.len()).min() > Some(300_000));
}

#[test]
fn a_silent_agent_fails_at_the_idle_limit_and_is_gone() {
    let project = Project::with_spec(SPEC);
    let agents = Agents::serve(&project, |_| Act::hang());
    Ran::from(project.command(&COOKOFF).env("JEFF_IDLE_SECONDS", "1").output().unwrap())
        .fails("was silent for 1 s");
    assert!(agents.are_gone());
}

#[test]
fn a_grandchild_that_holds_the_pipe_neither_delays_nor_survives() {
    let project = Project::with_spec(SPEC);
    let script = Script::of([]);
    let _agents = Agents::serve(&project, move |call| {
        script.act(call).then(Act::shell("sleep 600 & echo $! > left"))
    });
    project.run(&["cookoff", "relay", "spec.md"]).ok();
    wait_for("the grandchild to end", || !is_running(project.read("left").trim().parse().unwrap()));
}

#[test]
fn a_signal_stops_at_once_reports_saves_decisions_and_leaves_no_child() {
    for sent in [Signal::INT, Signal::TERM, Signal::HUP] {
        let project = Project::with_spec(SPEC);
        let (agents, running) = stalled_at_picking(&project);
        let card = id(&project.json(&["decide", "spec.md"]), "bin");
        project.run(&["decide", "spec.md", &card, "--answer", "A week."]).ok();

        signal(running.id(), sent);
        Ran::of(running)
            .exits(130)
            .prints("Ambiguity Report:")
            .prints("[DECIDED] A week.")
            .prints("to resume");
        assert!(agents.are_gone());
        assert!(!any_agreed(&project.json(&["decide", "spec.md"])));
        project.run(&["check", "spec.md"]).exits(1).prints("not finished");
    }
}

#[test]
fn after_sigkill_no_child_is_left_and_no_finished_call_is_repeated() {
    let project = Project::with_spec(SPEC);
    let (agents, running) = stalled_at_picking(&project);
    signal(running.id(), Signal::KILL);
    Ran::of(running);
    let orphans = agents.take();
    wait_for("the orphans to end", || orphans.iter().all(|call| !is_running(call.pid)));

    project.write("go", "");
    project.run(&COOKOFF).ok().notes("Resuming with 2 calls saved");
    assert_eq!(agents.take().iter().map(|call| call.job).collect::<Vec<_>>(), [Job::Pick; 2]);
}

#[test]
fn a_second_run_says_why_not_and_a_decision_beside_the_first_outranks_it() {
    let project = Project::with_spec(SPEC);
    let (_agents, running) = stalled_at_picking(&project);
    project.run(&COOKOFF).fails("another process is examining spec.md");
    let meanwhile = project.json(&["decide", "spec.md"]);
    assert_eq!(decision(&meanwhile, "larger")["tag"], "PENDING");
    project.run(&["decide", "spec.md", &id(&meanwhile, "larger"), "--answer", "Split it."]).ok();

    project.write("go", "");
    Ran::of(running).ok().prints("[DECIDED] Split it.");
}

#[test]
fn two_specs_of_one_name_examined_at_once_stay_apart() {
    let project = Project::new();
    let names = ["apples", "pears"];
    let _agents = Script::of(
        names.map(|name| Topic::new('a', &format!("Count {name}"), &format!("Which {name}?"))),
    )
    .serve(&project);
    let running = names.map(|name| {
        project.write(&format!("{name}/spec.md"), format!("Count {name}.\n"));
        project.spawn(&["cookoff", &format!("{name}/spec.md"), "--json"])
    });
    for (child, name) in running.into_iter().zip(names) {
        let result = Ran::of(child).ok().json();
        assert_eq!((decisions(&result).len(), id(&result, name)), (1, "1".into()));
    }
}

#[test]
fn a_spec_from_stdin_is_saved_by_name_and_resumed() {
    let project = Project::new();
    let agents = Script::usual().serve(&project);
    let pipe = |text: &str| {
        project.run_with_input(&["cookoff", "-", "--json"], text).ok().json()["spec"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let saved = pipe(SPEC);
    assert!(saved.starts_with(".jeff/specs/notes-sync-") && project.read(&saved) == SPEC);
    agents.take();
    assert!(pipe(SPEC) == saved && agents.take().is_empty());
    assert_ne!(pipe("# Notes sync\n\nAnother plan.\n"), saved);
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let project = Project::with_spec("A line of a long spec.\n".repeat(20_000));
    let mut running = project.spawn(&["cookoff", "spec.md", "--offline"]);
    drop(running.stdout.take());
    assert!(!Ran::of(running).ok().err.contains("error"));
}
