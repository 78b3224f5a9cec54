//! Builds in which git is slow, hangs, is killed or is interrupted, or the ledger is locked.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::agents::Act;
use crate::support::kitchen::{changed, roles, usual};
use crate::support::{COOK, Project, Ran, is_running, signal, wait_for};

/// Runs `script` before each git command that holds `words`.
fn before_git(project: &Project, words: &str, script: &str) {
    let git = which::which("git").unwrap();
    std::fs::remove_file(project.outside.join("bin/git")).unwrap();
    project.install(
        "git",
        &format!(r#"case "$*" in *"{words}"*) {script};; esac; exec {git:?} "$@""#),
    );
}

/// Notes its pid in `../held`, and waits for `../go`.
const HOLD: &str = r#"echo $$ > "$HOME/pid"; mv "$HOME/pid" "$HOME/../held"
    while [ ! -e "$HOME/../go" ] && [ -e "$HOME" ]; do sleep 0.02; done"#;

fn held_git(project: &Project) -> u32 {
    wait_for("git", || project.path("../held").exists());
    project.read("../held").trim().parse().unwrap()
}

/// Starts a build, and presses Ctrl-C as a terminal does once git is held.
fn interrupt(project: &Project) -> std::process::Child {
    let running = project.program(COOK, &["1", "--unsandboxed"]).process_group(0).spawn().unwrap();
    held_git(project);
    kill_process_group(Pid::from_child(&running), Signal::INT).unwrap();
    running
}

#[test]
fn a_slow_checkout_holds_up_no_other_task() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let _agents = project.staff(|_, _| None);
    before_git(&project, "1-add-fig/tree", HOLD);
    let running = project.program(COOK, &["all", "--unsandboxed"]).spawn().unwrap();
    wait_for("the other task", || project.landed("main") == ["task 2 · done: Add yam"]);
    project.write("../go", "");
    Ran::of(running).ok();
    assert_eq!(project.landed("main").len(), 2);
}

#[test]
fn a_git_that_hangs_is_stopped_and_named() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    before_git(&project, "commit.gpgsign", HOLD);
    let mut command = project.program(COOK, &["1", "--unsandboxed"]);
    let ran = Ran::from(command.env("JEFF_GIT_SECONDS", "3").output().unwrap());
    ran.exits(1).prints("commit.gpgsign").prints("within 3 s").prints("JEFF_GIT_SECONDS");
    assert!(!is_running(held_git(&project)));
    project.write("../go", "");
    project.build(&["1"]).ok().prints("Landed:");
}

#[test]
fn ctrl_c_lets_a_branch_finish_moving() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    before_git(&project, "merge --quiet", HOLD);
    let running = interrupt(&project);
    std::thread::sleep(std::time::Duration::from_millis(200));
    project.write("../go", "");
    Ran::of(running).exits(130).prints("Landed:");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn ctrl_c_as_a_calls_work_is_committed_repeats_no_call() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|_, _| None);
    before_git(&project, "add --all", HOLD);
    let running = interrupt(&project);
    std::thread::sleep(std::time::Duration::from_millis(200));
    project.write("../go", "");
    Ran::of(running).exits(130);
    project.build(&["1"]).ok();
    assert_eq!(roles(&agents), "plan implement review");
}

#[test]
fn ctrl_c_does_not_wait_for_any_other_git_that_hangs() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    before_git(&project, "commit.gpgsign", HOLD);
    Ran::of(interrupt(&project)).exits(130).prints("the build was stopped");
    assert!(!is_running(held_git(&project)));
}

#[test]
fn a_git_that_was_killed_gives_no_verdict() {
    // If these were read as "no": a missing test file, a void review, and edits in the way.
    for words in [":fig_test.sh", ":fig.txt", "merge --quiet"] {
        let project = Project::with_tasks(&["fig"]);
        let agents = project.staff(|_, _| None);
        before_git(&project, words, r#"[ -e "$HOME/../go" ] || kill -9 $$"#);
        project.build(&["1"]).exits(1).prints("was killed");
        assert_eq!(project.task("1")["kickbacks"], serde_json::json!([]), "{words}");
        project.write("../go", "");
        project.build(&["1"]).ok().prints("Landed:");
        assert!(roles(&agents).starts_with("plan implement review"), "{words}");
    }
}

#[test]
fn a_build_goes_on_after_a_kill_with_its_git() {
    // What git leaves when it is killed in each of these.
    for (words, left) in [
        ("--force --detach", r#": > "$GIT_DIR/index.lock""#),
        ("add --all", r#": > "$GIT_DIR/index.lock""#),
        (
            "branch --force",
            "mkdir -p .git/refs/heads/jeff-task; : > .git/refs/heads/jeff-task/1-add-fig.lock",
        ),
        ("merge --quiet", ": > .git/index.lock; echo fig > fig.txt; : > fig_test.sh"),
        ("--literal-pathspecs reset", ": > .git/index.lock"),
        ("cherry-pick", r#": > "$GIT_DIR/MERGE_MSG.lock""#),
        // A slow one, whose files come long after it began.
        ("merge --quiet", ": > .git/index.lock; echo fig > fig.txt; touch -t 209901010000 fig.txt"),
        ("branch --delete", ": > .git/packed-refs.lock; : > .git/config.lock"),
    ] {
        let project = Project::with_tasks(&["fig"]);
        let kill = format!(
            r#"[ -e "$HOME/killed" ] || {{ : > "$HOME/killed"; PATH=/bin; {left}; kill -9 $PPID $$; }}"#
        );
        before_git(&project, words, &kill);
        // So that the landing has to replay the work.
        let moved = "git -C \"$HOME/../project\" commit -q --allow-empty -m Meanwhile";
        let meanwhile = if words == "cherry-pick" { moved } else { "" };
        let _agents = project.staff(move |call, _| {
            (call.role() == "review").then(|| changed(call, meanwhile, serde_json::json!({})))
        });
        assert_eq!(project.build(&["all"]).code, None, "{words}");
        project.build(&["all"]).ok();
        project.git(&["config", "--unset", "user.name"]);
        project.git(&["pack-refs", "--all"]);
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1, "{words}");
        let landed = project.landed("main").into_iter().filter(|subject| subject != "Meanwhile");
        assert_eq!((landed.count(), &*project.git(&["status", "--porcelain"])), (1, ""), "{words}");
    }
}

fn with_a_landed_task() -> Project {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|call, _| {
        (call.role() == "implement")
            .then(|| changed(call, "echo two > shared.txt", serde_json::json!({})))
    });
    project.build(&["1"]).ok();
    project
}

fn assert_rejected_once(project: &Project) {
    assert_eq!(project.landed("main").len(), 2);
    assert_eq!(project.git(&["status", "--porcelain", "--", ".", ":!.jeff"]), "");
    assert_eq!(project.read(".jeff/tasks/0001-add-fig/task.md").matches("Wrong").count(), 1);
}

#[test]
fn a_rejection_goes_on_after_a_kill_with_its_git() {
    let project = with_a_landed_task();
    let kill = r#"[ -e "$HOME/killed" ] || { : > "$HOME/killed"; : > .git/index.lock
        rm fig.txt; echo one > shared.txt; kill -9 $PPID $$; }"#;
    before_git(&project, "merge --quiet", kill);
    assert_eq!(project.cook(&["reject", "1", "Wrong"]).code, None);
    for _ in 0..2 {
        project.cook(&["reject", "1", "Wrong"]).ok();
        assert_rejected_once(&project);
    }
}

#[test]
fn ctrl_c_lets_a_rejection_finish_once_the_branch_moves() {
    let project = with_a_landed_task();
    before_git(&project, "merge --quiet", HOLD);
    let mut command = project.program(COOK, &["reject", "1", "Wrong"]);
    let running = command.process_group(0).spawn().unwrap();
    held_git(&project);
    kill_process_group(Pid::from_child(&running), Signal::INT).unwrap();
    project.write("../go", "");
    Ran::of(running).ok();
    assert_rejected_once(&project);
}

#[test]
fn a_build_goes_on_after_a_kill_between_done_and_prune() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let _agents = project.staff(|_, _| None);
    // With a file in the place of that folder, it gets no further than a kill would let it.
    project.write(".jeff/local/pruned", "");
    project.build(&["1"]);
    assert_eq!(project.task("1")["status"], "done");
    std::fs::remove_file(project.path(".jeff/local/pruned")).unwrap();
    project.build(&["all"]).ok();
    assert_eq!((project.landed("main").len(), &*project.git(&["status", "--porcelain"])), (2, ""));
}

#[test]
fn a_suspend_past_the_idle_limit_repeats_no_call() {
    let project = Project::with_tasks(&["fig"]);
    let go = project.outside.join("go").display().to_string();
    let agents = project.staff(move |call, _| Some(Act::wait_for(&go).then(usual(call))));
    let mut command = project.program(COOK, &["1", "--unsandboxed"]);
    let running = command.env("JEFF_IDLE_SECONDS", "3").spawn().unwrap();
    wait_for("the plan", || agents.calls().len() == 1);
    signal(running.id(), Signal::STOP);
    std::thread::sleep(std::time::Duration::from_secs(4));
    signal(running.id(), Signal::CONT);
    std::thread::sleep(std::time::Duration::from_millis(300));
    project.write("../go", "");
    Ran::of(running).ok();
    assert_eq!(roles(&agents), "plan implement review");
}

#[test]
fn a_task_that_waits_for_the_ledger_holds_up_no_other_task() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let home = project.outside.join("home").display().to_string();
    let agents = project.staff(move |call, _| {
        let wait = Act::wait_for(&format!("{home}/{}", call.task()));
        Some(wait.then(usual(call)))
    });
    let running = project.program(COOK, &["all", "--unsandboxed"]).spawn().unwrap();
    wait_for("both plans", || agents.calls().len() == 2);
    let ledger = std::fs::File::open(project.path(".jeff")).unwrap();
    ledger.lock().unwrap();
    let has_moved =
        |branch: &str| project.git(&["rev-parse", branch]) != project.git(&["rev-parse", "main"]);
    // A task's branch moves just before its ledger is written.
    for (name, branch) in [("fig", "jeff-task/1-add-fig"), ("yam", "jeff-task/2-add-yam")] {
        project.write(&format!("../home/{name}"), "");
        wait_for(name, || has_moved(branch));
    }
    drop(ledger);
    Ran::of(running).ok();
    assert_eq!(project.landed("main").len(), 2);
}
