//! Branches that give out the same task ids.

use serde_json::{Value, json};

use crate::support::Project;

/// Each task as its title, and the titles of those that it waits for.
fn order(project: &Project) -> Vec<String> {
    let ids = project.cook(&["ls"]).ok().out;
    let tasks = ids.lines().map(|row| project.task(row.split('\t').next().unwrap()));
    let title = |task: &Value| task["title"].as_str().unwrap().to_owned();
    let with_deps = |task: Value| {
        let deps = task["deps"].as_array().unwrap().iter();
        let deps: Vec<_> = deps.map(|id| title(&project.task(&id.to_string()))).collect();
        format!("{} {deps:?}", title(&task))
    };
    let mut all: Vec<_> = tasks.map(with_deps).collect();
    all.sort();
    all
}

fn add_two(project: &Project, first: &str, second: &str) {
    project.cook(&["add", first]).ok();
    project.cook(&["add", second, "--after", "1"]).ok();
    project.commit(first);
}

#[test]
fn however_two_branches_meet_each_task_gets_its_own_id_and_keeps_its_order() {
    let ways: [(&[&str], bool); 6] = [
        (&["merge", "x"], false),
        (&["-c", "merge.conflictStyle=diff3", "merge", "x"], false),
        (&["merge", "x"], true),
        (&["merge", "-X", "ours", "x"], false),
        (&["merge", "--squash", "x"], true),
        (&["rebase", "x"], false),
    ];
    for (way, commits_first) in ways {
        let project = Project::with_tasks(&[]);
        project.git(&["switch", "--quiet", "--create", "x"]);
        add_two(&project, "Fig", "Yam");
        project.git(&["switch", "--quiet", "main"]);
        add_two(&project, "Kale", "Lime");
        project.merges(way);
        if commits_first {
            project.commit("Merge");
        }
        project.cook(&["lock", "all"]).fails("`cook renumber`");
        project.cook(&["validate"]).fails("`cook renumber`");

        project.cook(&["renumber"]).ok().prints("task 1 is now task 3").prints("now task 4");
        let expected = ["Fig []", "Kale []", r#"Lime ["Kale"]"#, r#"Yam ["Fig"]"#];
        assert_eq!(order(&project), expected, "{way:?}");
        let backlog = project.read(".jeff/BACKLOG.md");
        let lines: Vec<_> = backlog.lines().filter(|line| !line.is_empty()).collect();
        assert_eq!(lines[..3], ["# Backlog", "Next free id: 5", "## TODO"], "{way:?} {backlog}");
        assert_eq!(lines.len(), 7, "{way:?} {backlog}");
        project.cook(&["validate"]).ok();
        project.cook(&["renumber"]).ok().prints("no two tasks have the same id");
        project.cook(&["lock", "all"]).ok();
    }
}

#[test]
fn an_export_finds_its_tasks_under_their_new_ids_also_once_they_are_pruned() {
    let project = Project::with_tasks(&[]);
    let export = |spec: &str| project.run(&["tickets", spec, "--to", "local"]).ok();
    project.write("a.md", "# A\n\n1. Add fig\n2. Add kale\n3. Add lime\n");
    project.write("b.md", "# B\n\n1. Add pear\n2. Add plum\n3. Add yam\n");
    project.commit("Specs");
    project.git(&["switch", "--quiet", "--create", "x"]);
    export("a.md");
    project.commit("A");
    project.git(&["switch", "--quiet", "main"]);
    export("b.md");
    project.commit("B");
    project.merges(&["merge", "x"]);
    project.cook(&["renumber"]).ok().prints("task 1 is now task 4: Add pear");
    assert_eq!(project.task("6")["deps"], json!([5]));

    for id in ["2", "6"] {
        project.cook(&["abandon", id, "Not wanted"]).ok();
    }
    let again = export("b.md").prints("Created 0 tickets").prints("Add plum  (task 5)");
    assert!(!again.out.contains("No longer"), "{}", again.out);
}

#[test]
fn a_task_that_could_mean_either_waits_for_both() {
    let project = Project::new();
    project.cook(&["init"]).ok();
    for words in [&["Fig"][..], &["Kale"], &["Yam", "--after", "1"]] {
        project.cook(&[&["add"], words].concat()).ok();
    }
    project.edit(".jeff/tasks/0002-kale/task.json", "\"id\": 2", "\"id\": 1");
    project.cook(&["renumber"]).ok().prints("Task 3 waited for an id that several tasks had");
    assert_eq!(project.task("3")["deps"], json!([1, 4]));
}
