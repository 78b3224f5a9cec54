//! A task whose decisions or part of the spec have changed since it was written.

use crate::reports::locked_from_a_spec;
use crate::support::kitchen::SUITE;
use crate::support::{Project, Ran};

const EXPORT: [&str; 4] = ["tickets", "spec.md", "--to", "local"];
const RENEW: &str = "`jeff tickets spec.md --to local`";

fn build(project: &Project, id: &str) -> Ran {
    project.build(&[id, "--test-command", SUITE])
}

fn change(project: &Project, card: &str) {
    project.run(&["decide", "spec.md", card, "--answer", "At the gate."]).ok();
}

#[test]
fn a_locked_task_waits_for_the_export_that_gives_it_the_new_answer() {
    let (project, agents, card) = locked_from_a_spec();
    change(&project, &card);
    agents.take();
    build(&project, "1").prints("Waiting:").prints(&format!("Q{card} has changed")).prints(RENEW);
    assert!(agents.calls().is_empty());
    project.run(&EXPORT).ok().prints("(task 1, rewritten)");
    build(&project, "1").ok().prints("Landed:");
    project.cook(&["report", "1"]).ok().prints("At the gate.");
}

#[test]
fn a_task_that_was_edited_or_whose_spec_was_renamed_waits_too() {
    let (project, _agents, card) = locked_from_a_spec();
    let text = ".jeff/tasks/0001-add-fig/task.md";
    project.edit(text, "## What", "Mine.\n\n## What");
    for end in ["md", "grilled.md"] {
        project.git(&["mv", &format!("spec.{end}"), &format!("new.{end}")]);
    }
    project.run(&["decide", "new.md", &card, "--answer", "At the gate."]).ok();
    build(&project, "1").prints("Waiting:").prints("by hand").prints("new.md");
    std::fs::remove_file(project.path(text)).unwrap();
    project.run(&["tickets", "new.md", "--to", "local"]).ok().prints("(task 1, rewritten)");
    build(&project, "1").ok().prints("Landed:");
}

#[test]
fn an_answer_that_changes_during_a_build_keeps_the_task_from_landing() {
    for (role, has_plan) in [("plan", false), ("review", true)] {
        let (project, agents, card) = locked_from_a_spec();
        drop(agents);
        let (arrived, has_arrived) = std::sync::mpsc::channel();
        let (go_on, may_go_on) = std::sync::mpsc::channel::<()>();
        let _agents = project.staff(move |call, _| {
            if call.role() == role {
                let _ = arrived.send(());
                let _ = may_go_on.recv();
            }
            None
        });
        std::thread::scope(|scope| {
            let building = scope.spawn(|| build(&project, "1"));
            has_arrived.recv().unwrap();
            // A typed answer would have the export call an agent, which is held up here.
            project.run(&["decide", "spec.md", &card, "c"]).ok();
            let exported = project.run(&EXPORT).out;
            drop(go_on);
            assert_eq!(exported.contains("(task 1, rewritten)"), !has_plan, "{exported}");
            let built = building.join().unwrap().prints("Waiting:").out;
            assert_eq!(built.contains("`cook retry 1`"), has_plan, "{built}");
        });
        if has_plan {
            project.cook(&["retry", "1"]).ok().prints(RENEW);
            project.run(&EXPORT).ok().prints("(task 1, rewritten)");
        }
        build(&project, "1").ok().prints("Landed:");
        assert!(!project.run(&["decide", "spec.md", &card]).ok().out.contains("--rework"));
    }
}

#[test]
fn after_a_deleted_branch_a_task_takes_the_new_answer_and_its_rework_waits() {
    let (project, agents, card) = locked_from_a_spec();
    build(&project, "1").ok();
    change(&project, &card);
    let filed = project.json(&["decide", "spec.md", &card, "--rework"])["rework"].to_string();
    project.git(&["branch", "-D", "jeff/orchard"]);
    project.cook(&["lock", "1"]).ok();
    build(&project, "1").prints("Waiting:").prints(RENEW);
    project.run(&EXPORT).ok();
    build(&project, "1").ok().prints("Landed:");
    agents.take();
    build(&project, &filed).prints("Waiting:").prints(&format!("`cook abandon {filed} REASON`"));
    assert!(agents.calls().is_empty());
}

#[test]
fn a_task_whose_own_text_was_edited_waits_whether_or_not_that_is_examined() {
    for (old, new) in [("in `fig.txt`", "in `figs.txt`"), ("## 2.", "Figs are ripe.\n\n## 2.")] {
        let (project, agents, _) = locked_from_a_spec();
        project.edit("spec.md", old, new);
        agents.take();
        build(&project, "1").prints("has been edited").prints("`jeff cookoff spec.md`");
        assert!(agents.calls().is_empty());
        project.run(&["cookoff", "spec.md"]).ok();
        project.cook(&["lock", "all"]).ok();
        build(&project, "1").prints("has been edited").prints("`cook lock 1`");
        project.run(&EXPORT).ok().prints("(task 1, rewritten)");
        build(&project, "all").ok().prints("Landed:\n  task 1");
        assert_eq!(project.landed("jeff/orchard").len(), 2);
    }
}

#[test]
fn a_task_with_no_text_left_to_compare_waits_until_it_is_locked_by_name() {
    type Loss = fn(&Project);
    let losses: [(Loss, &str); 3] = [
        (|it| it.write("spec.md", it.read("spec.md").split("## 2").next().unwrap()), "deleted"),
        (|it| std::fs::remove_file(it.path("spec.md")).unwrap(), "is missing"),
        (
            |it| {
                std::fs::remove_file(it.path("spec.grilled.md")).unwrap();
                std::fs::remove_dir_all(it.path(".jeff/cookoffs")).unwrap();
            },
            "no record",
        ),
    ];
    for (lose, why) in losses {
        let (project, agents, _) = locked_from_a_spec();
        build(&project, "1").ok();
        lose(&project);
        agents.take();
        build(&project, "2").prints("Waiting:").prints(why);
        assert!(agents.calls().is_empty());
        project.cook(&["lock", "2"]).ok().prints(why);
        build(&project, "2").ok().prints("Landed:");
    }
}

#[test]
fn an_edit_elsewhere_a_new_layout_or_an_apply_holds_no_task_back() {
    let (project, _agents, card) = locked_from_a_spec();
    project.run(&["decide", "spec.md", &card, "c"]).ok();
    project.run(&EXPORT).ok();
    project.run(&["apply", "spec.md", "--yes", "--offline"]).ok();
    project.edit("spec.md", "for all who", "for those who");
    project.edit("spec.md", "## 2. Add yam", "## 3. Add yam");
    project.edit("spec.md", "## 1. Add fig", "## 1. Add nut\n\nA nut is hard.\n\n## 2. Add fig:");
    project.edit("spec.md", "is kept in the cellar", "is *kept*\nin the cellar");
    build(&project, "1").ok().prints("Landed:");
    project.run(&["cookoff", "spec.md"]).ok();
    build(&project, "2").ok().prints("Landed:");
}

/// Two locked tasks from a committed list.
fn listed() -> Project {
    let project = Project::with_spec("# Orchard\n\n- [ ] T001 Add fig\n- [ ] T002 Add yam\n");
    project.git(&["config", "user.name", "Test"]);
    project.git(&["config", "user.email", "test@example.com"]);
    project.write("base_test.sh", "true\n");
    project.run(&EXPORT).ok();
    project.commit("start");
    project.cook(&["lock", "all"]).ok();
    project
}

#[test]
fn a_ticket_that_is_ticked_or_has_landed_from_another_store_is_asked_about_and_no_other() {
    let project = listed();
    let agents = project.staff(|_, _| None);
    project.edit("spec.md", "[ ] T001", "[x] T001");
    project.commit("By hand");
    build(&project, "1").prints("Its box is ticked").prints("`cook abandon 1 REASON`");
    project.write("yam.txt", "yam\n");
    project.commit("task 9 · done: Add yam\n\nJeff-Spec: spec.md\nJeff-Ticket: 2");
    project.cook(&["abandon", "1", "Done"]).ok();
    project.cook(&["lock", "2"]).ok();
    build(&project, "2").prints("Its ticket has landed on main");
    assert!(agents.calls().is_empty());
}

#[test]
fn a_tick_that_the_gate_refuses_stays_out_of_the_commit() {
    let project = listed();
    let _agents = project.staff(|_, _| None);
    let lint =
        r#"while read -r line; do case $line in *"[x] T002"*) exit 1;; esac; done < spec.md"#;
    project.write("base_test.sh", lint);
    project.commit("A lint");
    build(&project, "all").ok().prints("task 2 does not tick its box");
    let plan = project.git(&["show", "jeff/orchard:spec.md"]);
    assert!(plan.contains("[x] T001") && plan.contains("[ ] T002"), "{plan}");
    assert_eq!(project.landed("jeff/orchard").len(), 3);
}
