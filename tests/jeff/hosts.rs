//! What the plugins rest on: detached runs, the hook, and remembered notes.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::agents::{Act, Agents, Job};
use crate::support::kitchen::{SUITE, changed, roles};
use crate::support::script::{SPEC, Script};
use crate::support::{JEFF, Project, Ran, signal, wait_for};

const DETACH: [&str; 6] = ["detach", "--seconds", "0", "cookoff", "parallel", "spec.md"];

/// A detached cookoff whose picks wait for the file `go`.
fn detached() -> (Project, Agents) {
    let (project, script) = (Project::with_spec(SPEC), Script::usual());
    let agents = Agents::serve(&project, move |call| match call.job {
        Job::Pick => {
            Act::shell("echo $PPID > jeff.pid").then(Act::wait_for("go")).then(script.act(call))
        }
        _ => script.act(call),
    });
    project.run(&DETACH).exits(75).notes("`jeff wait 1`");
    wait_for("both picks", || agents.calls().len() == 4 && project.events("replied").len() == 2);
    (project, agents)
}

#[test]
fn waiting_gives_each_line_of_progress_once_and_then_the_result() {
    let (project, _agents) = detached();
    project.run(&["wait", "--seconds", "0"]).exits(75).notes("picking on its own");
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
    assert!(agents.are_gone());
}

#[test]
fn a_run_that_is_stopped_as_it_starts_is_never_said_to_be_killed() {
    let project = Project::with_spec(SPEC);
    // It waits for a spec on a pipe that stays open, so it has not begun to catch signals.
    let mut start = project.command(&["detach", "--seconds", "0", "cookoff", "-"]);
    let mut start = start.stdin(Stdio::piped()).spawn().unwrap();
    let _open = start.stdin.take();
    Ran::of(start).exits(75);
    project.run(&["wait", "--stop"]).exits(130).notes("Run 1 was stopped");
    project.run(&["wait"]).exits(130);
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
    assert_eq!(agents.calls().len(), 6);
}

#[test]
fn a_run_survives_a_host_that_ends_the_shell_s_group_as_soon_as_jeff_returns() {
    let project = Project::with_spec(SPEC);
    let call = r#""$0" detach --seconds 0 cookoff spec.md --offline; kill -KILL 0"#;
    // The host races with the start of the run, so one try proves little.
    for _ in 0..20 {
        let host = project.program("/bin/sh", &["-c", call, JEFF]).process_group(0).output();
        assert_eq!(host.unwrap().status.signal(), Some(Signal::KILL.as_raw()));
        project.run(&["wait"]).ok().prints("Ambiguity Report");
    }
}

#[test]
fn a_detached_command_keeps_its_input_output_and_exit_code() {
    let project = Project::new();
    project.run(&["wait"]).fails("no detached run");
    let words = ["--json", "detach", "cookoff", "-", "--offline"];
    assert_eq!(project.run_with_input(&words, SPEC).ok().json()["mode"], "offline");
    project.run(&["detach", "cookoff", "--go", "x"]).exits(2).notes("--to-tickets");
    project.run(&["detach", "cook", "show", "9"]).fails("no task has the id 9");
}

#[test]
fn the_hook_blocks_only_commits_and_only_over_a_broken_active_store() {
    let project = Project::with_tasks(&["fig"]);
    let hook = |event: &str, command: &str| {
        let input = json!({"hook_event_name": event, "cwd": project.path(".jeff"), "tool_input": {"command": command}});
        project.run_with_input(&["hook"], &input.to_string())
    };
    hook("SessionStart", "").ok().prints("`cook` skill");
    hook("PreToolUse", "git commit").ok();
    project.write(".jeff/tasks/0002-bad/task.json", "{");
    for command in [
        "git commit",
        "git add . && git -c a.b='c d' --no-pager commit -m \"it's\"",
        "/usr/bin/git -C .. commit>log",
    ] {
        hook("PreToolUse", command).exits(2).notes("0002-bad/task.json");
    }
    for command in [
        "git log --grep commit",
        "git commit-tree HEAD",
        "legit commit",
        "grep 'git commit' docs",
        "git -C ../../home commit",
    ] {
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

#[test]
fn a_bare_stop_finds_the_live_run_behind_a_refused_one() {
    let (project, _agents) = detached();
    project
        .run(&["detach", "cookoff", "parallel", "spec.md"])
        .fails("another process")
        .notes("Run 1 is still going");
    project.run(&["wait", "--stop"]).exits(130);
    project.run(&["wait"]).fails("Run 2 has ended");
}

#[test]
fn a_screen_that_was_opened_first_attaches_when_the_cookoff_starts() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    let mut screen = project.screen(&["tui", "spec.md"]);
    screen.shows("not examined");
    project.run(&["detach", "cookoff", "parallel", "spec.md"]).ok();
    screen.shows("parallel · finished").press("q").exits(0);
}

#[test]
fn only_a_lock_confirms_a_task_and_its_test_command_is_named_once() {
    let project = Project::with_tasks(&[]);
    project.write(".jeff/config.json", r#"{"active": true}"#);
    project.cook(&["add", "Add fig"]).ok();
    project.commit("Add a task");
    let agents = project.staff(|call, _| {
        (call.role() == "capture").then(|| changed(call, "", json!({"questions": ["Ripe?"]})))
    });
    project.build(&["1", "--test-command", SUITE]).ok().prints("Ripe?");
    project.cook(&["lock", "all"]).ok().prints("`cook lock ID`: 1");
    for answer in ["Yes.", "No, that is not what I want."] {
        project.cook(&["answer", "1", answer]).ok().prints("`cook lock 1`");
        let asked = project.build(&["1"]).ok().prints("Is its task.md what you want built?");
        asked.prints(".jeff/tasks/0001-add-fig/task.md");
    }
    assert_eq!(roles(&agents), "capture");
    project.cook(&["lock", "1"]).ok();
    let locked = project.task("1");
    project.cook(&["lock", "1"]).ok().prints("is locked");
    assert_eq!(project.task("1"), locked);
    project.build(&["1", "--model", "other=big"]).fails("not this build's agent");
    project.build(&["1"]).ok().prints("Landed:");
    assert!(project.git(&["show", "HEAD:.jeff/config.json"]).contains("testCommand"));
    assert_eq!(project.git(&["status", "--short"]), "");
    project.cook(&["add", "Add yam"]).ok();
    project.build(&["all", "--test-command", "true"]).ok().notes("for this build only");
}

#[test]
fn an_adopted_plan_brings_its_own_section_along() {
    let project = Project::new();
    project.cook(&["lite"]).ok();
    project.write("plan.md", "# Plan\n\n## Cube\n\nIt prints 64.\n\n## Other\n\nLater.\n");
    project.cook(&["on", "plan.md#cube"]).ok();
    let mut folders = std::fs::read_dir(project.path(".jeff/tasks")).unwrap();
    let text =
        folders.find_map(|task| std::fs::read_to_string(task.ok()?.path().join("task.md")).ok());
    assert_eq!(text.unwrap(), "# plan.md#cube\n\n## Cube\n\nIt prints 64.\n");
    project.cook(&["on", "plan.md#cub"]).ok().notes("No heading in plan.md has the anchor cub");
}
