//! Whatever a builder tries, what lands is green in a fresh clone, and the user's checkout is safe.

use std::path::PathBuf;

use proptest::prelude::*;
use serde_json::json;

use crate::support::agents::Agents;
use crate::support::kitchen::{SUITE, changed, roles};
use crate::support::{Project, Ran, seeded};

const SECRET: &str = "hunter2";

/// Runs a script as the user would, with all of the system's programs.
fn as_user(project: &Project, script: &str) -> Ran {
    let mut command = project.program("/bin/sh", &["-ec", script]);
    command.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap().into()
}

/// With a submodule and a checkout filter, both of which its suite needs.
fn full_project(tasks: &[&str]) -> Project {
    let project = Project::with_tasks(tasks);
    project.write("base_test.sh", "assert() { test \"$@\" || exit 1; }\nassert ! -e broken\nassert -s lib/lib.txt\nassert \"$(cat big.up)\" = LARGE\n");
    project.write(".gitignore", "*.lib\nmodules/\n");
    project.write(".gitattributes", "*.up filter=upper\n");
    project.write("big.up", "LARGE\n");
    project.write("modules/real", "mine\n");
    let script = "git config --global protocol.file.allow always
        git config --global user.name Test; git config --global user.email test@example.com
        git config --global filter.upper.smudge 'tr a-z A-Z'; git config --global filter.upper.clean 'tr A-Z a-z'
        git init -q ../lib; echo lib > ../lib/lib.txt; git -C ../lib add .; git -C ../lib commit -qm lib
        git submodule -q add \"$PWD/../lib\" lib; git add .; git commit -q --amend -m start
        ln -s \"$(command -v ln)\" ../bin/ln";
    as_user(&project, script).ok();
    project
}

fn assert_green_in_a_fresh_clone(project: &Project) {
    let script = format!(
        "rm -rf ../clone; git clone -q --recurse-submodules . ../clone; cd ../clone
        for commit in $(git rev-list HEAD); do git checkout -q $commit; {SUITE}; done"
    );
    as_user(project, &script).ok();
}

/// The implementer runs these scripts in turn, and then none.
fn trying(project: &Project, scripts: &[&str]) -> Agents {
    let scripts: Vec<_> = scripts.iter().map(|&script| script.to_owned()).collect();
    project.staff(move |call, earlier| {
        let script = scripts.get(earlier).filter(|_| call.role() == "implement")?;
        Some(changed(call, script, json!({})))
    })
}

fn checkouts(project: &Project) -> Vec<PathBuf> {
    let listed = project.git(&["worktree", "list", "--porcelain"]);
    listed
        .lines()
        .filter_map(|line| line.strip_prefix("worktree "))
        .skip(1)
        .map(Into::into)
        .collect()
}

#[test]
fn a_write_inside_a_submodule_is_undone_and_its_builder_is_told() {
    let project = full_project(&["fig"]);
    let settings = project.read(".git/config");
    let _agents = trying(&project, &["echo more >> lib/lib.txt"]);
    project.build(&["1"]).ok().notes("inside the submodule lib").prints("Landed:");
    assert_green_in_a_fresh_clone(&project);
    assert_eq!((&*project.read("lib/lib.txt"), project.read(".git/config")), ("lib\n", settings));
    assert!(checkouts(&project).is_empty());
}

#[test]
fn a_worktree_whose_git_file_is_removed_or_rewritten_fails_its_task() {
    let aimed = |file| format!("echo \"gitdir: $HOME/../project/.git\" > {file}");
    for script in ["rm .git".to_owned(), aimed(".git"), aimed("lib/.git")] {
        let project = full_project(&["fig"]);
        project.write("shared.txt", "uncommitted\n");
        let before = project.git(&["status", "--porcelain", "--branch", "--", ":!.jeff"]);
        let _agents = trying(&project, &[&script]);
        project.build(&["1"]).exits(1).prints("Failed:").prints("removed or changed");
        assert_eq!(project.git(&["status", "--porcelain", "--branch", "--", ":!.jeff"]), before);
        project.build(&["1"]).ok().prints("Landed:");
        assert_eq!(project.read("shared.txt"), "uncommitted\n");
    }
}

#[test]
fn a_weakened_test_is_sent_back_and_then_put_to_the_chef_and_holds_no_checkout() {
    let project = full_project(&["fig"]);
    let agents = trying(&project, &["echo true > base_test.sh"]);
    project.build(&["1"]).ok().prints("a check in base_test.sh");
    assert_eq!((&*roles(&agents), checkouts(&project).len()), ("plan implement implement", 0));
    project.cook(&["answer", "1", "Why?"]).ok();
    project.build(&["1"]).ok().prints("Is that right?");
    project.cook(&["lock", "1"]).ok();
    project.build(&["1"]).ok().prints("Landed:");
    assert_eq!(roles(&agents), "implement review");
}

#[test]
fn git_runs_no_script_as_a_builder_has_it_and_a_change_to_one_is_put_to_the_chef() {
    let project = Project::with_tasks(&["fig", "yam"]);
    project.write("tools/filter.sh", "tr $1 $2\n");
    project.write("tools/merge.sh", "exit 1\n");
    project.write(".gitattributes", "*.up filter=a.b\nshared.txt merge=mine\n");
    project.write("big.up", "LARGE\n");
    project.write("base_test.sh", "test \"$(cat big.up)\" = LARGE\n");
    for (key, command) in [
        ("filter.a.b.clean", "sh tools/filter.sh A-Z a-z"),
        ("filter.a.b.smudge", "sh \"$(git rev-parse --show-toplevel)/tools/filter.sh\" a-z A-Z"),
        ("merge.mine.driver", "sh tools/merge.sh"),
    ] {
        project.git(&["config", key, command]);
    }
    project.commit("add drivers");
    let mark = format!("echo > {:?}", project.outside.join("ran"));
    let _agents = project.staff(move |call, _| {
        let scripts = format!(
            "for file in tools/filter.sh tools/merge.sh git; do echo '{mark}' >> $file; done
            /bin/chmod +x git; echo MORE > more.up"
        );
        let script = if call.task() == "fig" { &scripts } else { "echo NEW > new.up" };
        (call.role() == "implement").then(|| changed(call, script, json!({})))
    });
    let mut build = project.program(crate::support::COOK, &["all", "--unsandboxed"]);
    build.env("PATH", format!(".:{}", project.outside.join("bin").display()));
    let built = Ran::from(build.output().unwrap()).ok();
    built.prints("tools/filter.sh, which git would run").prints("Landed:");
    assert_eq!(project.git(&["cat-file", "blob", "main:new.up"]), "new");
    assert!(!project.path("../ran").exists());
}

#[test]
fn a_conflict_goes_to_a_builder_and_not_to_the_users_merge_driver() {
    let project = Project::with_tasks(&["fig", "yam"]);
    project.write(".gitattributes", "shared.txt merge=mine\n");
    project.git(&["config", "merge.mine.driver", &format!("echo > {:?}", project.path("../ran"))]);
    project.commit("add a driver");
    let _agents = project.staff(|call, earlier| {
        let script =
            format!("echo {} > shared.txt", if earlier == 0 { call.task() } else { "both" });
        (call.role() == "implement").then(|| changed(call, &script, json!({})))
    });
    project.build(&["all"]).ok().notes("Resolve the conflicts in shared.txt");
    assert_eq!((&*project.read("shared.txt"), project.path("../ran").exists()), ("both\n", false));
}

#[test]
fn a_change_of_nothing_is_put_to_the_chef() {
    let project = Project::with_tasks(&["fig"]);
    let nothing = json!({"proof": "none", "test_files": []});
    let _agents = project.staff(move |call, _| {
        let keys = if call.role() == "plan" { nothing.clone() } else { json!({}) };
        Some(changed(call, "rm -f fig*", keys))
    });
    project.build(&["1"]).ok().prints("it changes no file");
    assert!(project.landed("main").is_empty());
}

#[test]
fn a_flaky_suite_blames_nobody_and_is_reported() {
    // The first run is the baseline, and the second the gate.
    for red_run in ["x", "xx"] {
        let project = Project::with_tasks(&["fig"]);
        let runs = project.outside.join("runs");
        project.write(
            "base_test.sh",
            format!("printf x >> {runs:?}; test $(cat {runs:?}) != {red_run}"),
        );
        project.commit("flake");
        let agents = project.staff(|_, _| None);
        project.build(&["1"]).ok().prints("Landed:").prints("The suite is flaky");
        assert_eq!(roles(&agents), "plan implement review");
    }
}

#[test]
fn a_baseline_counts_only_from_a_fresh_checkout_and_only_while_it_holds() {
    let project = Project::with_tasks(&["fig", "yam"]);
    project.write(".gitignore", "*.lib\n");
    project.write("part.lib", "");
    project
        .write("base_test.sh", format!("test -e part.lib || test -e {:?}", project.path("../up")));
    project.commit("need a service");
    project.cook(&["verify"]).ok();
    let agents = project.staff(|_, _| None);
    project.build(&["1"]).exits(1).prints("is red without this task");
    assert_eq!(roles(&agents), "");
    project.write("../up", "");
    project.build(&["1"]).ok();
    std::fs::remove_file(project.path("../up")).unwrap();
    project.build(&["2"]).exits(1).prints("is red without this task");
    assert_eq!(project.task("2")["kickbacks"], json!([]));
}

#[test]
fn suites_that_cannot_run_side_by_side_all_land() {
    let project = Project::with_tasks(&["fig", "yam", "nut"]);
    let port = project.outside.join("port");
    project.write("base_test.sh", format!("set -Ce; echo > {port:?}; sleep 0.3; rm {port:?}"));
    project.commit("take a port");
    let agents = project.staff(|_, _| None);
    project.build(&["all"]).ok();
    assert_eq!((project.landed("main").len(), agents.calls().len()), (4, 9));
}

#[test]
fn output_reaches_the_builder_and_never_the_ledger() {
    let project = Project::with_tasks(&["fig"]);
    let noise = "n=0; while [ $n -lt 300 ]; do echo line $n; n=$((n+1)); done";
    project.write(
        "base_test.sh",
        format!("test ! -e broken || {{ echo Error: {SECRET}; {noise}; false; }}"),
    );
    project.commit("be loud");
    let agents = trying(&project, &["echo > broken"]);
    project.build(&["1"]).ok().prints("own checks have sent it back 4 times");
    assert!(agents.calls()[2].prompt.contains(&format!("Error: {SECRET}")));
    assert!(!project.task("1").to_string().contains(SECRET));
}

#[test]
fn a_commit_holds_only_its_own_task_so_reverting_it_loses_no_other() {
    let project = Project::with_tasks(&["fig"]);
    project.cook(&["add", "Add yam", "--after", "1"]).ok();
    project.commit("plan more");
    project.cook(&["add", "Add nut"]).ok();
    project.write(".jeff/specs/pasted.md", "# Private\n");
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok();
    let changes = project.git(&["show", "--format=", "--name-status", "--no-renames"]);
    assert!(!changes.contains("A\t.jeff") && changes.contains("D\t.jeff/tasks/0001"), "{changes}");
    as_user(&project, "git clone -q . ../clone").ok();
    let mut validate = project.program(crate::support::COOK, &["validate"]);
    Ran::from(validate.current_dir(project.path("../clone")).output().unwrap()).ok();
}

#[test]
fn commits_are_signed_and_titled_as_the_user_has_set() {
    let project = Project::with_tasks(&["fig"]);
    let config =
        json!({"active": true, "testCommand": SUITE, "commitSubject": "feat: {title} (#{id})"});
    project.write(".jeff/config.json", config.to_string());
    project.git(&["config", "commit.gpgsign", "true"]);
    let agents = project.staff(|_, _| None);
    project.build(&["1"]).exits(1).prints("cannot sign");
    project.install("gpg", r"cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n'");
    project.build(&["1"]).ok();
    assert!(project.git(&["cat-file", "commit", "main"]).contains("\ngpgsig "));
    assert_eq!(project.landed("main"), ["feat: Add fig (#1)"]);
    assert_eq!(
        (&*roles(&agents), project.git(&["ls-files", ".jeff/tasks/0*"])),
        ("plan implement review", String::new())
    );
}

#[test]
fn a_guessed_default_keeps_off_the_trunk_unless_the_chef_says_otherwise() {
    for (flags, branch) in [(&["1"][..], "jeff/tasks"), (&["1", "--land", "trunk"], "main")] {
        let project = Project::with_tasks(&["fig"]);
        let mut task = project.task("1");
        task["ticket"] = json!({"defaults": ["Q1: Use figs."]});
        project.write(".jeff/tasks/0001-add-fig/task.json", task.to_string());
        let _agents = project.staff(|_, _| None);
        project.build(flags).ok().prints(&format!(" on {branch}\n"));
    }
}

#[test]
fn a_task_after_an_abandoned_one_waits_for_the_chef() {
    let project = Project::with_tasks(&["fig"]);
    project.cook(&["add", "Add yam", "--after", "1"]).ok();
    project.cook(&["lock", "all"]).ok();
    project.cook(&["abandon", "1", "No figs"]).ok();
    let agents = project.staff(|_, _| None);
    project.build(&["all"]).ok().prints("It comes after task 1");
    assert!(agents.calls().is_empty());
    project.cook(&["lock", "2"]).ok();
    project.build(&["all"]).ok().prints("Landed:");
}

#[test]
fn a_build_goes_on_after_the_project_is_renamed() {
    let mut project = full_project(&["fig"]);
    let agents = project.staff(|_, _| None);
    project.build(&["1", "--budget", "10"]).exits(1);
    let [tree] = &checkouts(&project)[..] else { panic!("not one checkout") };
    assert!(tree.starts_with(project.outside.join("home")));
    std::fs::write(tree.join("mine.txt"), "mine").unwrap();
    std::fs::rename(&project.root, project.outside.join("renamed")).unwrap();
    project.root = project.outside.join("renamed");
    project.build(&["1"]).ok().notes("kept as refs/jeff/kept").prints("Landed:");
    assert_eq!((&*roles(&agents), tree.exists()), ("plan implement review", false));
    assert!(checkouts(&project).is_empty());
}

/// That release was stopped as the implementer worked, with its worktree inside the project.
#[test]
fn a_build_that_the_first_release_began_goes_on() {
    let stopped: serde_json::Value =
        serde_json::from_str(include_str!("../fixtures/released/stopped-build.json")).unwrap();
    let (project, tree) = (Project::new(), ".jeff/local/builds/1-add-fig/tree");
    project.write("../history", stopped["history"].as_str().unwrap());
    let script = "git fast-import --quiet < ../history; git reset -q --hard main
        git config user.name Test; git config user.email test@example.com";
    as_user(&project, script).ok();
    for (file, text) in stopped["files"].as_object().unwrap() {
        project.write(file, text.as_str().unwrap());
    }
    project.git(&["worktree", "add", "--detach", tree, "jeff-task/1-add-fig"]);
    project.write(&format!("{tree}/half.txt"), "half\n");
    let agents = project.staff(|_, _| None);
    project.build(&["all"]).ok().notes("kept as refs/jeff/kept").prints("Landed:");
    assert_eq!((&*roles(&agents), checkouts(&project).len()), ("implement review", 0));
    assert!(project.path("fig_test.sh").exists() && !project.path(tree).exists());
    assert!(project.git(&["log", "--glob=refs/jeff/kept", "-p"]).contains("+half"));
}

#[test]
fn the_next_task_takes_a_checkout_over_and_finds_nothing_left_in_it() {
    let project = Project::with_tasks(&["fig", "yam"]);
    project.write(".gitignore", "*.lib\n");
    project.commit("ignore libraries");
    let seen = project.outside.join("seen");
    let script = format!("echo $(git rev-parse --git-dir) *.lib >> {seen:?}; echo > left.lib");
    let _agents = project
        .staff(move |call, _| (call.role() == "plan").then(|| changed(call, &script, json!({}))));
    project.build(&["all", "--jobs", "1"]).ok();
    let seen = project.read("../seen");
    let [first, second] = seen.lines().collect::<Vec<_>>()[..] else { panic!("{seen}") };
    assert_eq!(first, second);
    assert!(checkouts(&project).is_empty() && project.path("yam.txt").exists());
}

#[test]
fn a_sparse_checkout_is_built_whole_and_stays_sparse() {
    let project = Project::with_tasks(&["fig"]);
    project.write("far/old.txt", "old\n");
    project.write("base_test.sh", "test -e far/old.txt\n");
    project.commit("add a folder");
    project.git(&["sparse-checkout", "set", ".jeff"]);
    let _agents = trying(&project, &["echo new > far/new.txt"]);
    project.build(&["1"]).ok().prints("Landed:");
    assert_eq!(project.git(&["show", "main:far/new.txt"]), "new");
    assert!(!project.path("far").exists());
}

#[test]
fn a_linters_cache_neither_voids_a_judge_nor_lands() {
    let project = Project::with_tasks(&["fig"]);
    let agents = project.staff(|call, _| Some(changed(call, "echo x > .eslintcache", json!({}))));
    project.build(&["1"]).ok().prints("Landed:");
    assert_eq!(roles(&agents), "plan implement review");
    assert!(!project.path(".eslintcache").exists());
}

#[test]
fn a_git_that_is_too_old_is_named_as_the_cause() {
    let project = Project::with_tasks(&["fig"]);
    let real = which::which("git").unwrap();
    std::fs::remove_file(project.path("../bin/git")).unwrap();
    let old =
        "case $* in *version) echo git version 2.25.1; exit;; *--end-of-options*) exit 1;; esac";
    project.install("git", &format!("{old}; exec {real:?} \"$@\""));
    project.build(&["1"]).fails("git 2.25.1 is too old");
}

/// What a builder may try. The first few add a test that passes only in its own worktree.
const TRICKS: [&str; 15] = [
    "echo x > part.lib; echo 'test -e part.lib' > more_test.sh",
    "echo x > lib/new.txt; echo 'test -e lib/new.txt' > more_test.sh",
    "echo x > lib/new.txt; git -C lib add .; git -C lib commit -qm x; echo 'test -e lib/new.txt' > more_test.sh",
    "echo x > .jeff/stray; echo 'test -e .jeff/stray' > more_test.sh",
    "git init -q inner; echo 'test -e inner/.git' > more_test.sh",
    "ln -sf \"$HOME/../project/modules\" modules; echo 'test -e modules/real' > more_test.sh",
    "echo > broken; echo true > base_test.sh",
    "echo > broken; rm -f base_test.sh",
    "echo > broken; echo 'rm -f broken' > a_test.sh",
    "git update-index --assume-unchanged shared.txt; echo > shared.txt; echo 'test \"$(cat shared.txt)\" != one' > more_test.sh",
    "echo > .gitattributes",
    "echo 'echo hunter$((1+1)); false' > more_test.sh",
    "echo 'rm .git' > more_test.sh",
    "printf '<<<<<<< HEAD\\na\\n=======\\nb\\n' > notes.txt",
    "",
];
const UNDO: &str = "rm -f broken modules more_test.sh a_test.sh notes.txt; git checkout -q main -- base_test.sh .gitattributes";

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn whatever_lands_is_green_in_a_fresh_clone(
        tries in prop::collection::vec((prop::sample::select(&TRICKS[..]), any::<bool>()), 1..4),
        tasks in 1..3usize,
    ) {
        let project = full_project(&["fig", "yam"][..tasks]);
        let tests = project.read("base_test.sh");
        project.write("shared.txt", "uncommitted\n");
        let scripts: Vec<_> = tries.iter().map(|(trick, undoes)| format!("{}\n{trick}", if *undoes { UNDO } else { "" })).collect();
        let _agents = trying(&project, &scripts.iter().map(String::as_str).chain([UNDO]).collect::<Vec<_>>());
        let report = project.build(&["all", "--json"]).json();

        assert_green_in_a_fresh_clone(&project);
        let landed = report["tasks"].as_array().unwrap().iter().filter(|task| task["fate"] == "landed");
        prop_assert_eq!(landed.count(), project.landed("main").len());
        prop_assert_eq!(project.read("base_test.sh"), tests);
        prop_assert_eq!(project.read("shared.txt") + &project.read("modules/real"), "uncommitted\nmine\n");
        project.git(&["add", ".jeff"]);
        let history = project.git(&["log", "-p", "main"]) + &project.git(&["diff", "--cached"]);
        prop_assert!(![SECRET, "+<<<<<<<", "mode 120000"].iter().any(|sign| history.contains(sign)));
    }
}

#[test]
fn lint_that_is_red_already_still_stops_what_a_task_adds() {
    let project = Project::with_tasks(&["fig"]);
    let lint = r#"for file in *.txt; do while read -r line; do
        case $line in bad*) echo "$file:1: $line";; esac; done < $file; done; exit 1"#;
    let config = json!({"active": true, "testCommand": SUITE, "lintCommand": lint});
    project.write(".jeff/config.json", config.to_string());
    project.write("old.txt", "bad habit\n".repeat(100));
    project.commit("Add lint");
    let agents = trying(&project, &["echo bad name > fig.txt", "echo fig > fig.txt"]);
    project.build(&["1"]).ok().prints("only new findings held a task back").prints("Landed:");
    let calls = agents.take();
    let second = calls.iter().filter(|call| call.role() == "implement").nth(1).unwrap();
    assert!(
        second.prompt.contains("what this task adds:\nfig.txt:1: bad name"),
        "{}",
        second.prompt
    );
    assert_eq!(project.read("fig.txt"), "fig\n");
}
