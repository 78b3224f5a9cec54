//! After a build: rejecting, retrying, and what becomes of a branch.

use serde_json::json;

use crate::support::Project;
use crate::support::kitchen::{SUITE, changed, roles};

/// With the store out of git, and these tasks locked.
pub fn lite(names: &[&str]) -> Project {
    let project = Project::with_tasks(&[]);
    project.git(&["rm", "-r", "--quiet", ".jeff"]);
    project.git(&["commit", "--quiet", "--amend", "--no-edit"]);
    project.cook(&["lite"]).ok();
    project.write(".jeff/profile.md", jeff_profile());
    names.iter().for_each(|name| drop(project.cook(&["add", "Add", name]).ok()));
    project.cook(&["lock", "all"]).ok();
    project
}

fn jeff_profile() -> String {
    let head =
        json!({"mode": "lite", "plan_store": "docs", "ledger": ".jeff/tasks", "sources": []});
    format!("```json\n{head}\n```\n\nTest command: `{SUITE}`\n")
}

fn both_modes(names: &[&str]) -> [(Project, &'static str); 2] {
    [(Project::with_tasks(names), "main"), (lite(names), "jeff/tasks")]
}

fn files(project: &Project, branch: &str) -> String {
    project.git(&["ls-tree", "--name-only", branch])
}

fn statuses(project: &Project) -> Vec<String> {
    let listed = project.cook(&["ls"]).ok().out;
    listed.lines().filter_map(|row| Some(row.split('\t').nth(1)?.to_owned())).collect()
}

#[test]
fn a_rejected_task_is_reverted_by_a_new_commit_and_built_again_with_the_reason() {
    for (project, branch) in both_modes(&["fig", "yam"]) {
        let agents = project.staff(|_, _| None);
        project.build(&["all", "--jobs", "1"]).ok();
        let before = project.git(&["rev-parse", branch]);
        project
            .cook(&["reject", "1", "It never fixes #4."])
            .ok()
            .prints(&format!("on {branch} reverts its work"))
            .prints("stays as it is: task 2");
        assert_eq!(project.git(&["rev-parse", &format!("{branch}^")]), before);
        assert!(
            !files(&project, branch).contains("fig") && files(&project, branch).contains("yam")
        );
        assert!(project.git(&["log", "-1", "--format=%B", branch]).contains("fixes issue #4"));
        project.cook(&["validate"]).ok();

        agents.take();
        project.build(&["all"]).ok().prints("Landed:\n  task 1");
        assert!(agents.calls().iter().all(|call| call.prompt.contains("It never fixes #4.")));
        assert_eq!(
            project.landed(branch)[2..],
            ["task 1 · rejected: Add fig", "task 1 · done: Add fig"]
        );
        project.cook(&["reject", "1", "Still wrong."]).ok().prints("reverts its work");
        assert!(!files(&project, branch).contains("fig"));
    }
}

#[test]
fn work_that_others_build_on_is_changed_in_place_and_open_tasks_wait_again() {
    for (project, branch) in both_modes(&["fig"]) {
        let _agents = project.staff(|call, earlier| {
            let again = (call.role(), call.task(), earlier) == ("plan", "fig", 1);
            again.then(|| {
                changed(call, "echo 'test $(grep -c . fig.txt) = 2' >> fig_test.sh", json!({}))
            })
        });
        project.install("grep", &format!("exec {:?} \"$@\"", which::which("grep").unwrap()));
        for name in ["Add yam", "Add nut"] {
            project.cook(&["add", name, "--after", "1"]).ok();
        }
        project.cook(&["lock", "all"]).ok();
        project.build(&["1", "2"]).ok();
        project
            .cook(&["reject", "1", "Two figs."])
            .ok()
            .prints("because task 2 builds on it")
            .prints("waits for it again: task 3");
        assert_eq!(project.landed(branch).len(), 2);
        project.build(&["3"]).ok().prints("it comes after 1");
        project.build(&["all"]).ok();
        assert_eq!(project.git(&["show", &format!("{branch}:fig.txt")]), "fig\nfig");
        assert_eq!(project.landed(branch).len(), 4);
    }
}

#[test]
fn a_rejection_loses_no_edit_and_no_later_commit_of_the_users() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    project.cook(&["reject", "1", "No"]).fails("task 1 has not landed");
    project.cook(&["reject", "9", "No"]).fails("no task has the id 9");
    project.build(&["1"]).ok();
    project.cook(&["reject", "1", " "]).fails("the reason is empty");
    project.cook(&["retry", "1"]).fails("`cook reject 1 REASON`");
    project.write("fig.txt", "mine\n");
    project.cook(&["reject", "1", "No"]).fails("nothing was changed");
    assert!(statuses(&project).is_empty());
    project.commit("my own");
    project.cook(&["reject", "1", "No"]).ok().prints("the same lines of fig.txt");
    assert_eq!((&*project.read("fig.txt"), &*project.git(&["branch"])), ("mine\n", "* main"));
}

#[test]
fn another_clone_of_a_full_store_can_reject_a_task() {
    let project = Project::with_tasks(&["fig"]);
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok();
    let clone = project.cloned("other");
    clone.git(&["config", "user.name", "Other"]);
    clone.git(&["config", "user.email", "other@example.com"]);
    clone.cook(&["reject", "1", "No"]).ok().prints("reverts its work");
    assert_eq!(statuses(&clone), ["in_progress"]);
    clone.cook(&["validate"]).ok();
}

#[test]
fn a_merged_task_is_reverted_on_jeffs_branch_however_it_was_merged() {
    for is_squashed in [false, true] {
        let project = lite(&["fig", "yam"]);
        let _agents = project.staff(|_, _| None);
        project.build(&["all"]).ok();
        if is_squashed {
            project.git(&["merge", "--squash", "jeff/tasks"]);
            project.commit("The night");
            project.cook(&["reject", "1", "No"]).fails("git branch -D jeff/tasks");
        } else {
            project.git(&["merge", "jeff/tasks"]);
        }
        project.git(&["branch", "-D", "jeff/tasks"]);
        project.cook(&["reject", "1", "No"]).ok().prints("until you merge jeff/tasks again");
        assert!(project.path("fig.txt").exists());
        project.git(&["merge", "jeff/tasks"]);
        assert!(!project.path("fig.txt").exists() && project.path("yam.txt").exists());
        project.build(&["1"]).ok().prints("Landed:");
    }
}

#[test]
fn the_tasks_of_a_branch_that_is_deleted_unmerged_are_pending_again() {
    for (project, _) in both_modes(&["fig"]) {
        let agents = project.staff(|_, _| None);
        project.cook(&["add", "Add yam", "--after", "1"]).ok();
        project.cook(&["lock", "all"]).ok();
        project.build(&["all", "--land", "branch"]).ok();
        let tip = project.git(&["rev-parse", "jeff/tasks"]);
        project.git(&["branch", "-D", "jeff/tasks"]);
        assert_eq!(statuses(&project), ["pending", "pending"]);
        assert_eq!(project.task("1")["status"], "pending");
        // Looking has changed nothing, and a branch that was pushed counts.
        project.git(&["update-ref", "refs/remotes/origin/night", &tip]);
        assert!(!statuses(&project).contains(&"pending".to_owned()));
        project.git(&["update-ref", "-d", "refs/remotes/origin/night"]);

        agents.take();
        project.build(&["all"]).ok().prints("no branch has that work").prints("it comes after 1");
        assert_eq!(roles(&agents), "");
        project.cook(&["lock", "all"]).ok();
        project.build(&["all"]).ok();
        assert_eq!((project.landed("jeff/tasks").len(), project.landed("main").len()), (2, 0));
        project.cook(&["validate"]).ok();
    }
}

#[test]
fn a_squash_or_a_rebase_keeps_tasks_done_and_lets_the_next_ones_build() {
    let merges: [&[&[&str]]; 3] = [
        &[&["merge", "--squash", "jeff/tasks"], &["commit", "--no-edit"]],
        &[&["merge", "--squash", "jeff/tasks"], &["commit", "-m", "In my own words"]],
        &[&["cherry-pick", "main..jeff/tasks"]],
    ];
    for merge in merges {
        let project = lite(&["fig", "yam"]);
        let _agents = project.staff(|_, _| None);
        project.cook(&["add", "Add nut", "--after", "1"]).ok();
        project.cook(&["lock", "all"]).ok();
        project.build(&["1", "2"]).ok();
        project.write("shared.txt", "two\n");
        project.commit("meanwhile");
        merge.iter().for_each(|command| drop(project.git(command)));
        project.write("fig.txt", "edited since\n");
        project.commit("and since");
        project.git(&["branch", "-D", "jeff/tasks"]);
        assert_eq!(statuses(&project), ["done", "done", "in_progress"], "{merge:?}");
        project.build(&["all"]).ok().prints("Landed:\n  task 3");
    }
}

#[test]
fn a_retry_starts_from_todays_trunk_and_keeps_the_old_work() {
    for (project, branch) in both_modes(&["yam", "fig"]) {
        let agents = project.staff(|call, _| {
            let breaks = (call.role(), call.task()) == ("implement", "fig");
            breaks.then(|| changed(call, "test -e help.txt || echo > broken", json!({})))
        });
        project.build(&["all", "--jobs", "1"]).ok().prints("sent it back 4 times");
        project.write("help.txt", "");
        project.git(&["add", "help.txt"]);
        project.git(&["commit", "--quiet", "-m", "help"]);
        let kept = project.cook(&["retry", "2", "--json"]).ok().json()["kept"][0].clone();
        assert!(files(&project, kept.as_str().unwrap()).contains("broken"));
        agents.take();
        project.build(&["all"]).ok().prints("Landed:");
        assert_eq!(roles(&agents), "plan implement review");
        assert!(files(&project, branch).contains("fig.txt"));
    }
}

#[test]
fn an_abandoned_task_can_be_retried_and_an_unstarted_one_cannot() {
    for (project, _) in both_modes(&["fig"]) {
        let _agents = project.staff(|_, _| None);
        project.cook(&["abandon", "1", "Later"]).ok();
        project.cook(&["retry", "1"]).ok();
        project.build(&["1"]).ok().prints("Landed:");
        project.cook(&["add", "Add yam"]).ok();
        project.cook(&["retry", "2"]).fails("has not been started");
    }
}

#[test]
fn a_task_that_git_has_reverted_is_pending_again_and_what_comes_after_it_waits() {
    let reverts: [&[&[&str]]; 5] = [
        &[&["revert", "--no-edit", "HEAD"]],
        &[&["merge", "jeff/tasks"], &["revert", "--no-edit", "--reference", "HEAD"]],
        &[
            &["merge", "--no-ff", "--no-edit", "jeff/tasks"],
            &["revert", "--no-edit", "-m1", "HEAD"],
        ],
        &[
            &["merge", "--squash", "jeff/tasks"],
            &["commit", "-m", "In my own words"],
            &["branch", "-D", "jeff/tasks"],
            &["revert", "--no-edit", "HEAD"],
        ],
        &[&["switch", "jeff/tasks"], &["revert", "--no-edit", "HEAD"], &["switch", "main"]],
    ];
    for (commands, is_full) in reverts.into_iter().zip([true, false, false, false, false]) {
        let project = if is_full { Project::with_tasks(&["fig"]) } else { lite(&["fig"]) };
        let agents = project.staff(|_, _| None);
        project.cook(&["add", "Add yam", "--after", "1"]).ok();
        project.cook(&["lock", "all"]).ok();
        if is_full {
            project.edit(
                ".jeff/tasks/0002-add-yam/task.json",
                "\"updatedAt\": \"2",
                "\"updatedAt\": \"1",
            );
            project.commit("Another task");
        }
        project.build(&["1"]).ok();
        commands.iter().for_each(|command| drop(project.git(command)));
        assert_eq!(statuses(&project), ["pending", "in_progress"], "{commands:?}");
        agents.take();
        project.build(&["all"]).ok().prints("has reverted it").prints("it comes after 1");
        assert_eq!(roles(&agents), "");
        project.cook(&["lock", "1"]).ok();
        project.build(&["all"]).ok().prints("Landed:\n  task 1");
        let branch = if is_full { "main" } else { "jeff/tasks" };
        assert!(["fig.txt", "yam.txt"].iter().all(|it| files(&project, branch).contains(it)));
        assert!(!statuses(&project).contains(&"pending".to_owned()));
        project.cook(&["validate"]).ok();
    }
}

#[test]
fn a_revert_that_is_undone_or_on_a_side_branch_leaves_the_task_done() {
    let project = lite(&["fig"]);
    let _agents = project.staff(|_, _| None);
    project.build(&["1", "--land", "trunk"]).ok();
    let landed = project.git(&["rev-parse", "HEAD"]);
    for way_back in
        [&["revert", "--no-edit", "HEAD"][..], &["cherry-pick", &landed], &["switch", "main"]]
    {
        project.git(&["switch", "-C", "side", "main"]);
        project.git(&["revert", "--no-edit", "HEAD"]);
        assert_eq!(statuses(&project), ["pending"]);
        project.git(way_back);
        assert_eq!(statuses(&project), ["done"], "{way_back:?}");
    }
}

#[test]
fn a_task_of_which_only_the_tests_are_left_is_pending_again() {
    let project = lite(&["fig"]);
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok();
    project.git(&["checkout", "jeff/tasks", "--", "fig_test.sh"]);
    project.commit("Keep the test");
    project.git(&["branch", "-D", "jeff/tasks"]);
    assert_eq!(statuses(&project), ["pending"]);
}

#[test]
fn a_rejection_reverts_nothing_that_the_suite_needs() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let _agents = project.staff(|_, _| None);
    project.build(&["all", "--jobs", "1"]).ok();
    project.write("mine_test.sh", "test -e fig.txt\n");
    project.commit("My own test");
    let reject = |id| project.cook(&["reject", id, "No", "--unsandboxed"]).ok();
    reject("1").prints("the test suite fails without it");
    assert!(!reject("2").prints("reverts its work").out.contains("not tested"));
    assert!(project.path("fig.txt").exists() && !project.path("yam.txt").exists());
}

#[test]
fn a_build_and_the_doctor_say_that_hooks_and_uncommitted_rules_do_not_count() {
    let project = Project::with_tasks(&["fig", "yam"]);
    let _agents = project.staff(|_, _| None);
    let quiet = project.build(&["1"]).ok().err;
    assert!(!quiet.contains("hook") && !quiet.contains("committed rules"), "{quiet}");
    project.install("pre-commit", "exit 1");
    let bin = project.environment().into_iter().find(|(name, _)| *name == "PATH").unwrap().1;
    project.git(&["config", "core.hooksPath", bin.to_str().unwrap()]);
    project.write("docs/AGENTS.md", "No tabs.\n");
    project.write("CLAUDE.md", "No tabs.\n");
    project.write(".git/info/exclude", "CLAUDE.md\n");
    project.build(&["2"]).ok().notes("has pre-commit.").notes("CLAUDE.md, docs/AGENTS.md");
    project.run(&["doctor"]).prints("`lintCommand`").prints("docs/AGENTS.md");
}

#[test]
fn a_rejection_whose_revert_is_deleted_can_be_made_again() {
    let project = lite(&["fig"]);
    let _agents = project.staff(|_, _| None);
    project.build(&["1"]).ok();
    project.git(&["merge", "--quiet", "jeff/tasks"]);
    project.cook(&["reject", "1", "Wrong"]).ok();
    project.git(&["branch", "-D", "jeff/tasks"]);
    project.build(&["1"]).ok().prints("`cook reject 1 REASON` takes it out again");
    project.cook(&["reject", "1", "Wrong"]).ok();
    project.build(&["1"]).ok().prints("Landed:");
    assert_eq!(project.landed("jeff/tasks").len(), 3);
}
