//! A task whose decisions have changed since it was written.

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
