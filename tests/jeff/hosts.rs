//! What the plugins rest on: detached runs, the hook, and remembered notes.

use std::io::Write;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script};
use crate::support::{Project, Ran, is_running, signal, wait_for};

const DETACH: [&str; 6] = ["detach", "--seconds", "0", "cookoff", "parallel", "spec.md"];

/// A detached cookoff whose comparisons wait for the file `go`.
fn detached() -> (Project, Agents) {
    let (project, script) = (Project::with_spec(SPEC), Script::usual());
    let agents = Agents::serve(&project, move |call| match call.job {
        Job::Compare => {
            Act::shell("echo $PPID > jeff.pid").then(Act::wait_for("go")).then(script.act(call))
        }
        _ => script.act(call),
    });
    project.run(&DETACH).exits(75).notes("`jeff wait 1`");
    wait_for("both comparisons", || agents.calls().len() == 6);
    (project, agents)
}

fn with_input(project: &Project, words: &[&str], input: &str) -> Ran {
    let mut child = project.command(words).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    Ran::of(child)
}

#[test]
fn waiting_gives_each_line_of_progress_once_and_then_the_result() {
    let (project, _agents) = detached();
    project.run(&["wait", "--seconds", "0"]).exits(75).notes("comparing");
    project.write("go", "");
    let ended = project.run(&["wait"]).ok().prints("Ambiguity Report");
    assert!(!ended.err.contains("examining the spec"), "{}", ended.err);
    assert_eq!(project.run(&["wait", "1"]).ok().out, ended.out);
    assert!(!project.git(&["status", "--short"]).contains(".jeff/local"));
}

#[test]
fn stopping_prints_the_report_so_far_and_leaves_no_agent() {
    let (project, agents) = detached();
    project.run(&["wait", "--stop"]).exits(130).prints("Ambiguity Report");
    assert!(agents.calls().iter().all(|call| !is_running(call.pid)));
}

#[test]
fn a_killed_run_is_said_to_be_killed_and_resumes() {
    let (project, agents) = detached();
    let pid = || std::fs::read_to_string(project.path("jeff.pid")).ok()?.trim().parse().ok();
    let mut jeff = None;
    wait_for("its id", || (jeff = pid(), jeff.is_some()).1);
    signal(jeff.unwrap(), Signal::KILL);
    project.run(&["wait"]).fails("run 1 was killed");
    project.write("go", "");
    project.run(&["detach", "cookoff", "parallel", "spec.md"]).ok();
    assert_eq!(agents.calls().len(), 8);
}

#[test]
fn a_detached_command_keeps_its_input_output_and_exit_code() {
    let project = Project::new();
    project.run(&["wait"]).fails("no detached run");
    let words = ["--json", "detach", "cookoff", "-", "--offline"];
    assert_eq!(with_input(&project, &words, SPEC).ok().json()["mode"], "offline");
    project.run(&["detach", "cookoff", "--go", "x"]).exits(2).notes("--to-tickets");
    project.run(&["detach", "cook", "show", "9"]).fails("no task has the id 9");
}

#[test]
fn the_hook_blocks_only_commits_and_only_over_a_broken_active_store() {
    let project = Project::with_tasks(&["fig"]);
    let hook = |event: &str, command: &str| {
        let input = json!({"hook_event_name": event, "cwd": project.path(".jeff"), "tool_input": {"command": command}});
        with_input(&project, &["hook"], &input.to_string())
    };
    hook("SessionStart", "").ok().prints("`cook` skill");
    hook("PreToolUse", "git commit").ok();
    project.write(".jeff/tasks/0002-bad/task.json", "{");
    for command in [
        "git commit",
        "git add . && git -c a.b='c d' --no-pager commit -m \"it's\"",
        "/usr/bin/git -C . commit;",
    ] {
        hook("PreToolUse", command).exits(2).notes("0002-bad/task.json");
    }
    for command in ["git log --grep commit", "git commit-tree HEAD", "legit commit"] {
        hook("PreToolUse", command).ok();
    }
    project.write(".jeff/config.json", r#"{"active": false}"#);
    hook("PreToolUse", "git commit").ok();
    assert_eq!(hook("SessionStart", "").ok().out, "");
}

#[test]
fn every_specialist_is_given_the_remembered_notes_but_no_linked_file() {
    let project = Project::with_tasks(&["fig"]);
    project.write(".jeff/memory/money.md", "Amounts are whole cents.\n");
    project.write("../secret", "private-words");
    std::os::unix::fs::symlink(project.path("../secret"), project.path(".jeff/memory/x.md"))
        .unwrap();
    let agents = project.staff(|_, _| None);
    project.build(&["all"]).ok().prints("Landed:");
    for call in agents.calls() {
        assert!(call.prompt.contains("whole cents") && !call.prompt.contains("private-words"));
    }
}

#[test]
fn every_manifest_has_the_version_of_the_program() {
    for manifest in [
        include_str!("../../package.json"),
        include_str!("../../skills/.claude-plugin/plugin.json"),
        include_str!("../../skills/.codex-plugin/plugin.json"),
    ] {
        assert_eq!(manifest.parse::<Value>().unwrap()["version"], env!("CARGO_PKG_VERSION"));
    }
}
