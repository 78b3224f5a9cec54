//! Builds through the binary, with scripted specialists.

use jeff::build::rules;
use jeff::tasks::validate::Summary;
use jeff::tasks::{Origin, Priority, Stage, Status, TaskId};
use proptest::prelude::*;
use serde_json::json;

use crate::support::agents::Act;
use crate::support::kitchen::{SUITE, changed, finds, roles, usual};
use crate::support::{COOK, Project, Ran, seeded, signal, wait_for};

const FIG: [&str; 1] = ["task 1 · done: Add fig"];

#[test]
fn each_task_lands_as_one_commit_with_its_bookkeeping() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let agents = project.staff(|call, _| match (call.role(), call.task()) {
        ("plan", "fig") => {
            Some(changed(call, "", json!({"complexity": "complex", "refactor": "Tidy it"})))
        }
        ("implement", "fig") => Some(changed(
            call,
            "echo 'os.system(\"rm \" + name)' > run.py; echo x > .jeff/stray",
            json!({}),
        )),
        ("audit", _) => Some(finds(call, "follow-up", "Quote the name")),
        _ => None,
    });
    project.build(&["all", "--jobs", "1"]).ok().prints("Landed:\n  task 1: Add fig");
    let mut called: Vec<_> = roles(&agents).split(' ').map(str::to_owned).collect();
    called[3..6].sort();
    assert_eq!(
        called.join(" "),
        "plan implement refactor audit review review plan implement review"
    );
    assert_eq!(project.landed("main"), [FIG[0], "task 2 · done: Add yam"]);
    assert_eq!(project.cook(&["ls"]).out, "3\tpending\tcapture\tp3\tQuote the name\n");
    // The follow-up is another task, and so the user's to commit.
    let left = " M .jeff/BACKLOG.md\n?? .jeff/tasks/0003-quote-the-name/";
    assert_eq!(
        (&*project.git(&["status", "--porcelain"]), &*project.git(&["branch"])),
        (left, "* main")
    );
    assert!(!project.path(".jeff/stray").exists());
    project.cook(&["baseline", "check"]).ok();
    project.git(&["stash", "--quiet", "--include-untracked"]);
    project.git(&["checkout", "--quiet", "HEAD^"]);
    project.cook(&["validate"]).ok();
}

#[test]
fn a_new_task_is_captured_and_waits_for_its_lock_and_so_do_those_after_it() {
    let project = Project::with_tasks(&[]);
    let agents = project.staff(|_, _| None);
    project.cook(&["add", "Add fig"]).ok();
    project.cook(&["add", "Add yam", "--after", "1"]).ok();
    project.build(&["all"]).ok().prints("`cook lock 1`").prints("it comes after 1");
    project.build(&["next"]).ok();
    assert_eq!(roles(&agents), "capture");
    assert!(
        project
            .read(".jeff/tasks/0001-add-fig/task.md")
            .contains("## Done When\n\n- The file exists")
    );
    project.cook(&["lock", "1"]).ok();
    assert_eq!(project.build(&["1", "--json"]).ok().json()["tasks"][0]["fate"], "landed");
}

#[test]
fn an_audit_that_skips_a_hit_of_the_scan_is_void() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|call, _| match call.role() {
        "implement" => {
            let key = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
            Some(changed(call, &format!("echo '{key}' > key.txt"), json!({})))
        }
        "audit" => {
            let all: Vec<_> = jeff::tasks::returns::categories().collect();
            Some(changed(call, "", json!({"not_examined": all})))
        }
        _ => None,
    });
    project.build(&["1"]).ok().prints("has not examined the scan's hit at key.txt:1");
    assert!(project.landed("main").is_empty());
}

#[test]
fn a_finding_that_survives_sends_it_back_and_a_refuted_one_does_not() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("review", _) => Some(finds(call, "blocking", "It loses data")),
        ("implement", 1) => Some(if call.prompt.contains("It loses data\nAt fig.txt:1") {
            usual(call)
        } else {
            Act::print("")
        }),
        ("refute", 1) => Some(changed(call, "", json!({"verdict": "refuted"}))),
        _ => None,
    });
    project.build(&["1"]).ok().notes("back to implement: It loses data");
    assert_eq!(roles(&agents), "plan implement review refute implement review refute");
    project.cook(&["ls"]).prints("It loses data");
    assert_eq!(project.landed("main"), FIG);
}

/// The first `blockers` reviews each find the same fault in new words.
fn council(blockers: usize, blocks: bool) -> (Project, Ran, String) {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(move |call, earlier| match call.role() {
        "review" if earlier < blockers => Some(finds(call, "blocking", &format!("Fault, put way {earlier}"))),
        "vote" => Some(changed(call, "", json!({"votes": [{"id": "F1", "reason": "So", "blocks": earlier == 0 || (blocks && earlier == 1)}]}))),
        _ => None,
    });
    let (ran, called) = (project.build(&["1"]).ok(), roles(&agents));
    let first = format!("plan {}vote vote vote", "implement review refute ".repeat(3));
    project.cook(&["validate"]).ok();
    (project, ran, called.strip_prefix(&first).unwrap().to_owned())
}

#[test]
fn a_council_ships_with_a_follow_up() {
    let (project, _, rest) = council(9, false);
    assert_eq!((project.landed("main"), &*rest), (vec![FIG[0].to_owned()], ""));
    project.cook(&["ls"]).prints("Fault, put way 2");
}

#[test]
fn a_council_blocks_and_one_fix_ships() {
    let (project, _, rest) = council(3, true);
    assert_eq!((project.landed("main"), &*rest), (vec![FIG[0].to_owned()], " implement review"));
}

#[test]
fn a_council_whose_fix_fails_ends_with_the_chef() {
    let (project, ran, rest) = council(9, true);
    ran.prints("Back to you, Chef.\n  task 1: Add fig\n    Fault, put way 2");
    assert_eq!((project.landed("main").len(), &*rest), (0, " implement review refute"));
}

#[test]
fn a_red_baseline_starts_nothing() {
    let project = Project::with_tasks(&["fig", "yam"]);
    project.write("broken", "");
    project.commit("break it");
    let agents = project.staff(|_, _| None);
    let ran = project.build(&["all"]).exits(1).prints("is red without this task");
    assert_eq!((ran.err.matches("the baseline").count(), &*roles(&agents)), (1, ""));
}

#[test]
fn jeff_itself_sends_back_green_tests_edited_tests_and_a_red_suite() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|call, earlier| {
        let script = match (call.role(), earlier) {
            ("plan", 0) => "echo true > fig_test.sh",
            ("implement", 0) => "echo true > fig_test.sh",
            ("implement", 1) => "echo > broken",
            ("implement", 2) => "rm broken",
            _ => "",
        };
        Some(changed(call, script, json!({})))
    });
    project
        .build(&["1"])
        .ok()
        .notes("pass before the work is done")
        .notes("were put back")
        .notes("the whole suite is red");
    assert_eq!(project.read("fig_test.sh"), "test -s fig.txt\n");
}

#[test]
fn a_suite_that_stays_red_ends_in_a_card() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|call, _| {
        (call.role() == "implement").then(|| changed(call, "echo > broken", json!({})))
    });
    project.build(&["1"]).ok().prints("own checks have sent it back 4 times");
    assert_eq!((project.landed("main").len(), agents.calls().len()), (0, 5));
}

#[test]
fn a_judge_that_edits_cites_nothing_real_or_gives_no_verdict_passes_nothing() {
    let project = Project::with_tasks(&["fig"]);
    let nope = json!({"verdicts": [{"id": "C1", "reason": "So", "verdict": "met", "place": {"file": "src/nope.rs", "line": 9}}]});
    let _agents = project.staff(move |call, earlier| match (call.role(), earlier) {
        ("review", 0) => Some(changed(call, "echo mine >> fig.txt", json!({}))),
        ("review", 1) => Some(changed(call, "", nope.clone())),
        ("review", 2 | 3) => Some(Act::print("Looking good so far")),
        _ => None,
    });
    project
        .build(&["1"])
        .exits(1)
        .notes("edited while it judged")
        .notes("cites src/nope.rs:9")
        .prints("Failed:");
    assert!(project.landed("main").is_empty());
    project.build(&["1"]).ok();
    assert_eq!(project.read("fig.txt"), "fig\n");
}

#[test]
fn a_question_that_the_repository_does_not_answer_waits_while_others_go_on() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let agents = project.staff(|call, _| {
        let asks =
            call.role() == "implement" && call.task() == "fig" && !call.prompt.contains("SQLite");
        asks.then(|| changed(call, "", json!({"question": "Which database?"})))
    });
    project.build(&["all"]).ok().prints("task 1: Add fig\n    Which database?");
    assert_eq!(project.landed("main"), ["task 2 · done: Add yam"]);
    agents.take();
    project.cook(&["answer", "1", "SQLite."]).ok();
    project.build(&["all"]).ok();
    assert_eq!((&*roles(&agents), &*project.read("fig.txt")), ("implement review", "fig\n"));
}

#[test]
fn a_conflict_is_resolved_and_judged_again_and_the_users_edit_holds_the_landing() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let agents = project.staff(|call, earlier| {
        let line = if earlier == 0 { call.task() } else { "both" };
        (call.role() == "implement")
            .then(|| changed(call, &format!("echo {line} > shared.txt"), json!({})))
    });
    project.write("shared.txt", "mine\n");
    project.build(&["all"]).ok().prints("main cannot move");
    assert_eq!((project.landed("main").len(), &*project.read("shared.txt")), (0, "mine\n"));
    assert_eq!(
        (&project.task("1")["status"], project.git(&["show", "jeff-task/1-add-fig:shared.txt"])),
        (&json!("in_progress"), "fig".into())
    );

    agents.take();
    project.git(&["checkout", "--", "shared.txt"]);
    project.write("staged.txt", "mine\n");
    project.git(&["add", "staged.txt"]);
    project.build(&["all"]).ok().notes("Resolve the conflicts in shared.txt");
    assert_eq!((&*roles(&agents), &*project.read("shared.txt")), ("implement review", "both\n"));
    assert_eq!(
        (project.landed("main").len(), &*project.git(&["status", "--porcelain"])),
        (2, "A  staged.txt")
    );
}

#[test]
fn a_trunk_that_moves_is_gated_again_but_not_judged_again() {
    for (file, ending) in [("other.txt", "Landed:"), ("broken", "is red without this task")] {
        let project = Project::with_tasks(&["fig"]);
        let root = project.root.display().to_string();
        let commit = format!(
            "(cd {root} && echo > {file} && git add {file} && git commit --quiet -m meanwhile)"
        );
        let agents = project.staff(move |call, _| {
            (call.role() == "review").then(|| changed(call, &commit, json!({})))
        });
        project.build(&["1"]).exits(i32::from(file == "broken")).prints(ending);
        assert_eq!(roles(&agents), "plan implement review");
        assert_eq!(project.landed("main").len(), if file == "broken" { 1 } else { 2 });
    }
}

#[test]
fn a_server_that_the_suite_leaves_logging_holds_nothing_up() {
    let project = Project::with_tasks(&["fig"]);
    project.write("base_test.sh", "while echo tick; do sleep 0.05; done &\n");
    project.commit("start a server");
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok().prints("Landed:");
}

#[test]
fn an_index_that_another_git_holds_for_a_moment_does_not_stop_a_landing() {
    let project = Project::with_tasks(&["fig"]);
    let lock = project.path(".git/index.lock");
    let _agents = project.staff(move |call, _| {
        if call.role() == "review" {
            let lock = lock.clone();
            std::fs::write(&lock, "").unwrap();
            std::thread::spawn(move || {
                std::thread::sleep(std::time::Duration::from_secs(1));
                std::fs::remove_file(lock)
            });
        }
        None
    });
    project.build(&["1"]).ok().prints("Landed:");
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn a_task_has_landed_even_if_its_bookkeeping_cannot_be_committed() {
    let project = Project::with_tasks(&["fig"]);
    let git = which::which("git").unwrap();
    std::fs::remove_file(project.outside.join("bin/git")).unwrap();
    project
        .install("git", &format!(r#"case "$*" in *read-tree*) exit 1;; esac; exec {git:?} "$@""#));
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok().prints("Landed:").notes("Commit .jeff yourself");
    assert_eq!(project.landed("main").len(), 1);
}

#[test]
fn a_kill_in_any_call_repeats_only_that_call() {
    let project = Project::with_tasks(&["fig"]);
    let mut cut_off = Vec::new();
    let agents = project.staff(move |call, _| {
        let role = call.role().to_owned();
        if !cut_off.contains(&role) {
            cut_off.push(role);
            let work = if call.role() == "implement" { "echo > half.txt" } else { "" };
            return Some(Act::shell(work).then(Act::hang()));
        }
        Some(match call.role() {
            "plan" => changed(call, "", json!({"refactor": "Tidy it", "needs_audit": true})),
            "review" => finds(call, "blocking", "Wrong"),
            "vote" => changed(
                call,
                "",
                json!({"votes": [{"id": "F1", "reason": "Fine", "blocks": false}]}),
            ),
            _ => usual(call),
        })
    });
    let kept = || {
        project
            .path(".jeff/local/builds/1-add-fig/replies")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.file_name().len() == 32)
            .count()
    };
    // The calls made and the replies kept when it hangs: in plan, implement, refactor, both judges,
    // refute, and one vote of three.
    for moment in [(1, 0), (3, 1), (5, 2), (8, 3), (11, 5), (25, 18)] {
        let running = project.program(COOK, &["1", "--unsandboxed"]).spawn().unwrap();
        wait_for("a call that hangs", || (agents.calls().len(), kept()) == moment);
        signal(running.id(), rustix::process::Signal::KILL);
        Ran::of(running);
        project.cook(&["validate"]).ok();
        assert!(project.landed("main").is_empty());
    }
    project.build(&["1"]).ok();
    let called = roles(&agents);
    let counts = ["plan", "implement", "refactor", "review", "audit", "refute", "vote"]
        .map(|role| called.matches(role).count());
    assert_eq!(counts, [2, 4, 4, 4, 4, 4, 4]);
    assert!(project.landed("main") == FIG && !project.path("half.txt").exists());
}

#[test]
fn a_kill_in_any_test_run_repeats_no_call() {
    let project = Project::with_tasks(&["fig"]);
    let runs = project.outside.join("runs");
    // Every other run kills jeff: the baseline, the red run, the green run and the gate.
    let killer = format!(
        "if [ -e {runs:?} ]; then rm {runs:?}; else echo > {runs:?}; kill -9 $PPID; sleep 5; fi"
    );
    let (suite, own) = (
        format!("{killer}; {SUITE}"),
        json!({"test_command": format!("{killer}; sh fig_test.sh")}),
    );
    let agents = project
        .staff(move |call, _| (call.role() == "plan").then(|| changed(call, "", own.clone())));
    let tries =
        (1..9).find(|_| project.build(&["1", "--test-command", &suite]).out.contains("Landed:"));
    assert_eq!((tries, &*roles(&agents)), (Some(5), "plan implement review"));
}

#[test]
fn a_kill_in_any_git_command_of_the_landing_lands_it_once() {
    for verb in ["commit.gpgsign", "merge --quiet", "read-tree", "update-ref -m", "branch --delete"]
    {
        let project = Project::with_tasks(&["fig"]);
        let agents = project.staff(|_, _| None);
        let (git, bin) = (which::which("git").unwrap(), project.outside.join("bin/git"));
        std::fs::remove_file(&bin).unwrap();
        let once = project.outside.join("killed");
        project.install("git", &format!(
            r#"{git:?} "$@"; code=$?; case "$*" in *"{verb}"*) [ -e {once:?} ] || {{ echo > {once:?}; kill -9 $PPID; }};; esac; exit $code"#
        ));
        assert!(project.build(&["all"]).out.is_empty() && once.exists(), "{verb}");
        project.build(&["all"]).ok();
        assert_eq!(
            (project.landed("main"), &*roles(&agents)),
            (vec![FIG[0].to_owned()], "plan implement review"),
            "{verb}"
        );
        assert_eq!(
            (&*project.cook(&["ls"]).out, &*project.git(&["status", "--porcelain"])),
            ("no tasks\n", ""),
            "{verb}"
        );
    }
}

#[test]
fn lite_mode_lands_on_a_branch_and_keeps_a_refactor_inside_the_change() {
    let project = Project::with_tasks(&["fig"]);
    project.cook(&["lite"]).ok();
    let _agents = project.staff(|call, earlier| match (call.role(), earlier) {
        ("plan", _) => Some(changed(call, "", json!({"refactor": "Tidy it"}))),
        ("refactor", 0) => Some(changed(call, "echo two > shared.txt", json!({}))),
        _ => None,
    });
    project.build(&["1"]).fails("no test command is set");
    project
        .build(&["1", "--test-command", SUITE])
        .ok()
        .notes("reached outside")
        .prints("git merge jeff/tasks");
    assert_eq!(
        (project.landed("main").len(), project.landed("jeff/tasks")),
        (0, vec![FIG[0].to_owned()])
    );
    assert_eq!(project.git(&["diff", "--name-only", "main", "jeff/tasks"]), "fig.txt\nfig_test.sh");
    let task = project.task("1");
    assert_eq!(
        (&task["status"], &task["build"]["calls"][0]["agent"]),
        (&json!("done"), &json!("a"))
    );
}

#[test]
fn a_build_is_refused_unconfined_and_stops_at_its_budget() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|_, _| None);
    project.cook(&["all"]).fails("--unsandboxed");
    project.git(&["branch", "jeff"]);
    project.build(&["all"]).fails("beside your branch `jeff`");
    project.git(&["branch", "-D", "jeff"]);
    project.build(&["all", "--budget", "10"]).exits(1).prints("the budget of 10 tokens is spent");
    assert_eq!(roles(&agents), "plan");
    project.build(&["all"]).ok();
    assert_eq!(roles(&agents), "implement review");
}

#[test]
fn the_screen_shows_a_build_of_another_process_and_takes_its_answer() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let go = project.outside.join("go").display().to_string();
    let _agents = project.staff(move |call, earlier| match (call.role(), call.task(), earlier) {
        ("review", "fig", 0) => Some(finds(call, "blocking", "It loses data")),
        ("implement", "fig", 1) => Some(changed(call, "", json!({"question": "Which database?"}))),
        ("plan", "yam", _) => Some(Act::wait_for(&go).then(usual(call))),
        _ => None,
    });
    let running = project.program(COOK, &["all", "--unsandboxed"]).spawn().unwrap();
    let mut screen = project.screen(&["tui"]);
    screen
        .shows("5 Tasks")
        .press("5")
        .shows("? asks")
        .press("g")
        .shows("Which database?")
        .shows("blocking fig.txt:1 It loses data");
    screen
        .press("\t\t")
        .shows("+test -s fig.txt")
        .press("eSQLite.\r")
        .shows("✓ landed")
        .shows("▶ plan");
    project.write("../go", "");
    Ran::of(running).ok();
    assert_eq!(project.landed("main").len(), 2);
    screen.shows("no build is running").resize(40, 10).shows("✓ landed").resize(120, 32);
    project.cook(&["add", "Add nut"]).ok();
    screen.shows("B build all").press("B").shows("--unsandboxed").press("q").exits(0);
}

#[test]
fn the_screen_builds_with_its_flags_and_asks_for_a_first_test_command() {
    let project = Project::with_tasks(&["fig"]);
    project.cook(&["lite"]).ok();
    let _agents = project.staff(|_, _| None);
    let mut screen = project.screen(&["tui", "--unsandboxed", "--land", "trunk"]);
    screen.shows("5 Tasks").press("5").shows("B build all").press("B").shows("whole test suite?");
    screen.press(&format!("{SUITE}\r")).shows("✓ landed").shows("no build is running");
    screen.press("q").exits(0).shows("Landed:");
    assert_eq!(project.landed("main").len(), 1);
}

#[test]
fn the_gate_sees_what_setup_installs_and_no_other_file_that_would_not_land() {
    let project = Project::with_tasks(&["fig"]);
    project.write(".gitignore", "*.lib\n");
    project.write(
        "base_test.sh",
        "test -e package.lib && { test ! -e fig.txt || test -e part.lib || test -e part.txt; }\n",
    );
    project.write(
        ".jeff/config.json",
        json!({"active": true, "testCommand": SUITE, "setupCommand": "echo > package.lib"})
            .to_string(),
    );
    project.commit("ignore libraries");
    let _agents = project.staff(|call, earlier| {
        let script = if earlier == 0 {
            "echo > part.lib; git init --quiet nested"
        } else {
            "echo > part.txt"
        };
        (call.role() == "implement").then(|| changed(call, script, json!({})))
    });
    project.build(&["1"]).ok().notes("would not land: package.lib, part.lib").prints("Landed:");
    assert!(project.path("part.txt").exists());
}

#[test]
fn a_resumed_build_keeps_its_branch_and_builder_and_a_users_commit_on_the_task_branch() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let agents = project.staff(|_, _| None);
    project
        .build(&["all", "--jobs", "1", "--budget", "10", "--land", "branch", "--builder", "b"])
        .exits(1);
    let mine =
        project.git(&["commit-tree", "main^{tree}", "-p", "jeff-task/1-add-fig", "-m", "mine"]);
    project.git(&["branch", "--force", "jeff-task/1-add-fig", &mine]);
    project.build(&["all"]).ok().notes(&format!("kept as refs/jeff/kept/{}", &mine[..12]));
    assert!(agents.calls().iter().all(|call| call.seat == 'b'));
    assert_eq!((project.landed("main").len(), project.landed("jeff/tasks").len()), (0, 2));
}

#[test]
fn a_task_is_never_built_without_the_work_that_it_comes_after() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    for name in ["Add yam", "Add nut"] {
        project.cook(&["add", name, "--after", "1"]).ok();
    }
    project.cook(&["lock", "all"]).ok();
    project.build(&["1", "--land", "branch"]).ok();
    project.build(&["2"]).ok().prints("on jeff/tasks");
    project.git(&["branch", "-D", "jeff/tasks"]);
    project.build(&["3"]).ok().prints("it comes after 1");
    project.cook(&["abandon", "3", "gone"]).ok();
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn work_that_no_test_can_show_is_recorded_so_and_the_repository_may_answer_a_question() {
    let project = Project::with_tasks(&["fig"]);
    project.write("shared.txt", "Here we use Postgres.\n");
    project.commit("say so");
    let agents = project.staff(|call, earlier| {
        let keys = if earlier == 0 {
            json!({"question": "Which database?"})
        } else {
            json!({"proof": "none", "test_files": []})
        };
        (call.role() == "plan").then(|| changed(call, "rm fig_test.sh", keys))
    });
    project.build(&["1"]).ok();
    assert_eq!(roles(&agents), "plan ground plan implement review");
    assert!(project.read(".jeff/local/pruned/0001-add-fig/task.json").contains(r#""green": "na""#));
}

#[test]
fn a_checkpoint_that_cannot_be_read_is_refused_and_not_forgotten() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|_, _| None);
    project.build(&["1", "--budget", "10"]).exits(1);
    project.edit(".jeff/tasks/0001-add-fig/task.json", r#""stops": 0"#, r#""stops": "none""#);
    project.cook(&["validate"]).fails("its `build` cannot be read");
    project.build(&["1"]).fails("its `build` cannot be read");
    project.cook(&["lock", "1"]).fails("build.stops");
    assert_eq!(roles(&agents), "plan");
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_task_starts_once_after_its_deps_and_never_beside_one_that_shares_a_file(
        shapes in prop::collection::vec((prop::collection::vec(0..8u64, 0..3), 0..4u8, any::<bool>()), 1..9),
    ) {
        let task = |(id, (deps, file, _)): (u64, &(Vec<u64>, u8, bool))| Summary {
file: String::new(),
            id: id.into(),
            status: Status::InProgress,
            stage: Stage::Plan,
            priority: Priority::P2,
            title: String::new(),
            deps: deps.iter().filter(|dep| **dep < id).map(|dep| (*dep).into()).collect(),
            external_ref: None,
            ticket: Some(Origin { files: vec![file.to_string()], ..Origin::default() }),
            follow_ups: Vec::new(),
        };
        let mut store: Vec<_> = (0..).zip(&shapes).map(task).collect();
        let (mut wanted, mut running): (Vec<_>, Vec<TaskId>) = (store.iter().map(|task| task.id.clone()).collect(), Vec::new());
        for (.., oldest_ends_first) in &shapes {
            while let Some(next) = rules::startable(&store, &wanted, &running) {
                let clashes = |other: &Summary| next.deps.contains(&other.id) || (running.contains(&other.id) && other.ticket == next.ticket);
                prop_assert!(!store.iter().any(clashes));
                wanted.retain(|id| *id != next.id);
                running.push(next.id.clone());
            }
            let ended = running.remove(if *oldest_ends_first { 0 } else { running.len() - 1 });
            store.retain(|task| task.id != ended);
        }
        prop_assert!(store.is_empty());
    }
}

#[test]
fn tests_do_not_get_the_agents_keys() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    let mut command = project.program(
        COOK,
        &["1", "--unsandboxed", "--test-command", r#"echo "[$OPENAI_API_KEY]"; false"#],
    );
    Ran::from(command.env("OPENAI_API_KEY", "sk-made-up").output().unwrap())
        .exits(1)
        .prints("    []");
}
