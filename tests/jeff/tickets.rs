//! Tickets through the binary, with the local tracker.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, Topic, says, ticket, with};
use crate::support::{Project, Ran, id, returns, signal, wait_for};

const EXPORT: [&str; 4] = ["cookoff", "parallel", "spec.md", "--to-tickets"];
const OFFLINE: [&str; 4] = ["cookoff", "spec.md", "--offline", "--to-tickets=local"];

pub fn five_steps() -> String {
    let step = |(n, name): (usize, &str)| {
        format!("## {n}. Add {name}\n\nIt lives in `src/{name}.rs` and `src/lib.rs`.\n\n")
    };
    format!(
        "# Orchard\n\nGrow fruit.\n\n{}",
        (1..).zip(["apples", "pears", "plums", "figs", "limes"]).map(step).collect::<String>()
    )
}

fn drafting() -> Script {
    let mut script = Script::usual();
    script.topics.push(Topic {
        round: 2,
        ..Topic::new('a', "plain text", "Which encoding?").agreed("UTF-8.")
    });
    script.tickets = vec![
        ticket("Store notes", json!([[11, 14]]), &["src/store.rs"], &[]),
        ticket("Merge edits", json!([[5, 9]]), &["src/store.rs", "src/sync.rs"], &[1]),
        ticket("Share and delete notes", json!([[16, 22]]), &[], &[1]),
        with(ticket("Test syncing end to end", json!([]), &[], &[]), "acceptance", true.into()),
    ];
    script
}

fn tickets(result: &Value) -> &[Value] {
    result["tickets"].as_array().unwrap()
}

#[test]
fn a_ticket_carries_its_text_its_decisions_its_defaults_and_the_constraints() {
    let project = Project::with_spec(SPEC);
    let agents = drafting().serve(&project);
    let ran = project.run(&EXPORT).ok();
    assert!(
        ran.err.find("Tickets go to the local ledger").unwrap()
            < ran.err.find("examining the spec").unwrap()
    );
    assert_eq!(agents.calls().len(), 5);

    let ids = regex::Regex::new(r"Q\d").unwrap();
    let body = project.read(".jeff/tasks/0002-merge-edits/task.md");
    insta::assert_snapshot!(ids.replace_all(&body, "Q"));
    ran.prints("Created 4 tickets under project \"Notes sync\" (.jeff/tasks):\n\n  1. [Medium] Store notes — src/store.rs  <-> linked to #2  (task 1)")
        .prints("  4. [High]   Test syncing end to end")
        .prints("Of these, 3 are based on [NEEDS MAX]");

    let task = project.task("2");
    assert_eq!(
        (&task["status"], &task["deps"], &task["ticket"]["lines"], &task["ticket"]["spec"]),
        (&json!("pending"), &json!([1]), &json!([[5, 9]]), &json!("spec.md"))
    );
    assert_eq!(project.task("4")["deps"], json!([1, 2, 3]));
    project.cook(&["validate"]).ok();
    project.cook(&["doctor"]).prints("mode: lite");
    project.run(&EXPORT).ok().prints("Created 0 tickets");
    assert_eq!(agents.calls().len(), 5);

    project.run(&["decide", "spec.md", "--defaults"]).ok();
    project.run(&["tickets", "spec.md", "--show", "3"]).prints(
        "not explicitly confirmed by the user. If it is wrong, change it to “Do it later.” (The price",
    );
}

#[test]
fn the_draft_is_made_beside_the_grill_and_enough_exports_nothing() {
    let project = Project::with_spec(SPEC);
    let script = drafting();
    let agents =
        Agents::serve(
            &project,
            move |call| {
                if call.job == Job::Pick { Act::hang() } else { script.act(call) }
            },
        );
    let running = project.spawn(&EXPORT);
    wait_for("the draft", || project.events("replied").len() == 3);
    assert!(agents.calls().iter().any(|call| call.job == Job::Draft));
    signal(running.id(), rustix::process::Signal::INT);
    Ran::of(running).exits(130);
    assert!(!project.path(".jeff/tasks").exists());
    project.run(&["tickets", "spec.md", "--to", "local"]).fails("not been examined to the end");
}

#[test]
fn a_preview_writes_nothing_and_drafts_only_when_asked() {
    let project = Project::with_spec(SPEC);
    let agents = drafting().serve(&project);
    project
        .run(&["tickets", "spec.md"])
        .ok()
        .prints("split at the spec's headings and lists, with no model");
    assert!(!project.path("spec.grilled.md").exists() && !project.path(".jeff/cookoffs").exists());
    project.json(&["cookoff", "spec.md"]);
    agents.take();
    assert_eq!(tickets(&project.json(&["tickets", "spec.md"])).len(), 1);
    assert!(agents.take().is_empty());
    project
        .run(&["tickets", "spec.md", "--draft"])
        .ok()
        .prints("4 tickets for project \"Notes sync\", drafted by an agent");
    project
        .run(&["tickets", "spec.md", "--show", "3"])
        .ok()
        .prints("# Share and delete notes\n\n## What");
    assert!(agents.take().len() == 1 && !project.path(".jeff/tasks").exists());
    project.run(&["cookoff", "spec.md", "--go"]).exits(2);
    project
        .run(&["cookoff", "spec.md", "--to-tickets=local", "--go"])
        .fails("a build needs a git repository with a commit");
}

#[test]
fn a_change_of_mind_rewrites_only_what_nobody_has_touched() {
    let project = Project::with_spec(SPEC);
    let _agents = drafting().serve(&project);
    let result = project.json(&EXPORT);
    project.cook(&["lock", "2"]).ok();
    project.edit(".jeff/tasks/0004-test-syncing-end-to-end/task.md", "## What", "Mine.\n\n## What");
    project
        .run(&["decide", "spec.md", &id(&result, "two edits"), "b"])
        .ok()
        .prints("Changed since the export:\n  2. Merge edits\n  4. Test");
    project.run(&["decide", "spec.md", &id(&result, "link"), "--answer", "After a week."]).ok();

    let again = project.run(&["tickets", "spec.md", "--to", "local"]).ok();
    again
        .prints("(task 1)")
        .prints("(task 2, rewritten)")
        .prints("(task 3, rewritten)")
        .prints("(task 4, out of date")
        .prints("If you have edited its task.md, move that file elsewhere.");
    assert!(
        project.read(".jeff/tasks/0003-share-and-delete-notes/task.md").contains("After a week.")
    );
}

#[test]
fn what_only_the_chef_can_do_blocks_its_ticket_until_it_is_settled() {
    let project = Project::with_spec(SPEC);
    let must_act =
        with(says("Use ours."), "needs", json!({"what": "buy a domain", "blocks": true}));
    let topics =
        vec![Topic::new('a', "by link", "Which domain?").picked(must_act.clone(), must_act)];
    let _agents = Script { topics, ..drafting() }.serve(&project);
    project.run(&EXPORT).ok().prints("#3 is blocked by Q1");
    assert_eq!(
        [&project.task("2")["status"], &project.task("3")["status"]],
        ["pending", "blocked"]
    );
    project.run(&["decide", "spec.md", "1", "--answer", "notes.example"]).ok();
    project.run(&EXPORT).ok();
    assert_eq!(project.task("3")["status"], "pending");
}

#[test]
fn a_new_first_section_adds_one_ticket_also_once_tasks_are_pruned() {
    let project = Project::with_spec(five_steps());
    project.cook(&["init"]).ok();
    project.run(&OFFLINE).ok();
    ["1", "2"]
        .iter()
        .for_each(|id| drop(project.cook(&["abandon", id, "finished elsewhere"]).ok()));
    project.cook(&["lock", "3"]).ok();

    let renumbered = (1..=5)
        .rev()
        .fold(five_steps(), |text, n| text.replace(&format!("## {n}."), &format!("## {}.", n + 1)));
    project.write("spec.md", renumbered.replace("## 2.", "## 1. Add soil\n\nDig first.\n\n## 2."));
    let result = project.json(&OFFLINE);
    let listed: Vec<_> = tickets(&result)
        .iter()
        .map(|ticket| format!("{} {} {}", ticket["id"], ticket["title"], ticket["lines"]))
        .collect();
    assert_eq!(
        listed[..3],
        [r#"6 "Add soil" [[5,7]]"#, r#"1 "Add apples" [[9,11]]"#, r#"2 "Add pears" [[13,15]]"#]
    );
    let statuses: Vec<_> = project
        .cook(&["ls"])
        .out
        .lines()
        .map(|row| row.split('\t').take(2).collect::<String>())
        .collect();
    assert_eq!(statuses, ["3in_progress", "4pending", "5pending", "6pending"]);
}

#[test]
fn two_specs_with_one_name_and_the_same_titles_both_get_their_tickets() {
    let project = Project::new();
    for folder in ["a", "b", "a"] {
        project.write(&format!("{folder}/spec.md"), five_steps());
        project.run(&["tickets", &format!("{folder}/spec.md"), "--to"]).ok();
    }
    assert_eq!(project.cook(&["ls"]).out.lines().count(), 10);

    // Without its journal an export still finds its own tasks.
    fs::remove_dir_all(project.path(".jeff/cookoffs")).unwrap();
    project.run(&["tickets", "b/spec.md", "--to"]).ok().prints("Created 0 tickets");
}

#[test]
fn a_tracker_that_cannot_work_is_refused_before_any_call() {
    let project = Project::with_spec(SPEC);
    let agents = drafting().serve(&project);
    project.run(&["cookoff", "spec.md", "--to-tickets=dahso"]).fails("dahso is missing");
    project.run(&["cookoff", "spec.md", "--to-tickets=github"]).fails("gh is missing");
    assert!(agents.calls().is_empty());

    for name in ["github", "GitHub"] {
        project.write(".jeff/config.json", format!(r#"{{"tracker": "{name}"}}"#));
        project.run(&["cookoff", "spec.md", "--to-tickets"]).ok().notes("the local ledger");
    }
}

#[test]
fn a_ticket_takes_only_its_own_table_rows_and_its_real_criteria() {
    let spec = "# Audit\n\nKeep a trail.\n\n## Events\n\n| Event | When |\n|---|---|\n| login | A user signs in |\n| export | A file leaves |\n\n---\n\n\
        ## User stories and acceptance criteria\n\n- **As a:** Auditor\n- **Acceptance criteria:**\n    - A login is in the trail.\n    - It names the user.\n";
    let project = Project::with_spec(spec);
    let mut script = Script::usual();
    script.topics.clear();
    script.tickets = vec![
        ticket("Record logins", json!([[9, 9], [14, 17]]), &[], &[]),
        ticket("Record exports", json!([[10, 10]]), &[], &[]),
    ];
    let _agents = script.serve(&project);
    project.run(&EXPORT).ok();

    let logins = project.read(".jeff/tasks/0001-record-logins/task.md");
    assert!(logins.contains("- A login is in the trail.\n- It names the user.\n\n##"), "{logins}");
    assert!(!logins.contains("\n- As a") && !logins.contains("A file leaves"), "{logins}");
    let exports = project.read(".jeff/tasks/0002-record-exports/task.md");
    assert!(
        exports.contains("| Event | When |\n|---|---|\n| export | A file leaves |\n"),
        "{exports}"
    );
    assert!(
        exports.contains("Keep a trail.\n\n## Built by other tickets\n\n- Record logins"),
        "{exports}"
    );
}

#[test]
fn dependencies_follow_steps_that_are_added_moved_and_removed() {
    let project = Project::new();
    let export = |steps: &[&str]| {
        let step =
            |(n, name)| format!("## {n}. Add {name}\n\nPlant {name}.\nWater the {name}.\n\n");
        project.write(
            "spec.md",
            format!("# Orchard\n\n{}", (1..).zip(steps).map(step).collect::<String>()),
        );
        project.run(&OFFLINE).ok()
    };
    let deps =
        |ids: &[&str]| ids.iter().map(|id| project.task(id)["deps"].clone()).collect::<Value>();
    export(&["apples", "pears", "plums"]);
    export(&["apples", "soil", "pears", "plums"]);
    assert_eq!(deps(&["4", "2", "3"]), json!([[1], [4], [2]]));
    export(&["apples", "soil", "plums"])
        .prints("No longer in the plan, and left alone in the local ledger: 2.");
    assert_eq!(deps(&["3"]), json!([[4]]));
    export(&["plums", "apples", "soil"]).prints("Created 0 tickets");
    assert_eq!(deps(&["3", "1", "4"]), json!([[], [3], [1]]));
}

#[test]
fn a_locked_task_follows_the_new_order_and_one_with_a_plan_is_pointed_out() {
    let project = Project::with_tasks(&[]);
    project.write("spec.md", "# Orchard\n\n1. Add fig\n2. Add yam\n");
    project.run(&OFFLINE).ok();
    project.cook(&["lock", "all"]).ok();
    project.edit("spec.md", "1. Add fig", "1. Add soil\n1. Add fig");
    project.run(&OFFLINE).ok();
    assert_eq!(project.task("1")["deps"], json!([3]));

    project.cook(&["lock", "all"]).ok();
    project.write("../plan.json", returns::plan("p", "simple", false, None).to_string());
    project.cook(&["record", "plan", "3", "p", "../plan.json"]).ok();
    project.edit("spec.md", "1. Add soil", "1. Add rain\n1. Add soil");
    project.run(&OFFLINE).ok().notes("Task 3 already has a plan");
    project.cook(&["retry", "3"]).ok();
    project.run(&OFFLINE).ok();
    assert_eq!(project.task("3")["deps"], json!([4]));
}

#[test]
fn the_tasks_of_a_private_spec_are_private_and_stay_so() {
    let project = Project::with_spec(five_steps());
    fs::set_permissions(project.path("spec.md"), fs::Permissions::from_mode(0o600)).unwrap();
    project.run(&OFFLINE).ok();
    project.edit("spec.md", "`src/apples.rs`", "`src/pips.rs`");
    project.run(&OFFLINE).ok().prints("(task 1, rewritten)");
    project.cook(&["lock", "all"]).ok();
    let task = ["", "task.md", "task.json"].map(|name| format!("tasks/0001-add-apples/{name}"));
    for name in task.iter().map(String::as_str).chain(["BACKLOG.md"]) {
        let mode = project.path(".jeff").join(name).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
}

#[test]
fn text_that_comes_back_or_is_added_later_is_in_a_ticket() {
    let project = Project::with_spec(five_steps());
    project.run(&OFFLINE).ok();
    project.edit("spec.md", "It lives in `src/pears.rs` and `src/lib.rs`.", "");
    project.run(&["tickets", "spec.md"]).ok();
    project.write("spec.md", five_steps());
    project.run(&OFFLINE).ok();
    assert!(project.read(".jeff/tasks/0002-add-pears/task.md").contains("src/pears.rs"));

    for text in ["# Shed\n\nBuild it.\n", "# Shed\n\nBuild it.\n\n## Roof\n\n```\nslate\n"] {
        project.write("shed.md", text);
        project.run(&["tickets", "shed.md", "--to"]).ok();
    }
    assert!(
        project
            .read(".jeff/tasks/0006-implement-shed/task.md")
            .contains("slate\n```\n\n## Done When")
    );
}

#[test]
fn the_tracker_and_not_the_journal_says_what_is_there() {
    let project = Project::with_spec(five_steps());
    project.run(&OFFLINE).ok();
    fs::remove_dir_all(project.path(".jeff/tasks/0002-add-pears")).unwrap();
    project.edit(".jeff/tasks/0003-add-plums/task.json", "\"deps\": [\n    2\n  ]", "\"deps\": []");
    project.run(&OFFLINE).ok().prints("Created 1 ticket ");

    // Moved, and with other work at an old ticket's place.
    for old in ["spec.md", "spec.grilled.md"] {
        fs::remove_file(project.path(old)).unwrap();
    }
    project.write("docs/plan.md", five_steps().replace("figs", "billing"));
    project
        .run(&["tickets", "docs/plan.md", "--to"])
        .ok()
        .prints("Created 1 ticket ")
        .prints("(task 7)");
    assert_eq!(project.task("7")["title"], "Add billing");
}

#[test]
fn an_export_that_was_killed_before_the_backlog_is_finished_by_the_next() {
    let project = Project::with_spec(five_steps());
    project.run(&OFFLINE).ok();
    let backlog = project.read(".jeff/BACKLOG.md");
    fs::remove_file(project.path(".jeff/BACKLOG.md")).unwrap();
    fs::remove_dir_all(project.path(".jeff/tasks/0005-add-limes")).unwrap();
    fs::remove_dir_all(project.path(".jeff/cookoffs")).unwrap();
    project.run(&OFFLINE).ok().prints("Created 1 ticket ");
    assert_eq!(project.read(".jeff/BACKLOG.md"), backlog);
}

#[test]
fn a_flood_of_tickets_is_refused() {
    let project =
        Project::with_spec((0..501).map(|n| format!("- [ ] Add part {n}\n")).collect::<String>());
    project.run(&["tickets", "spec.md", "--to"]).fails("500 tickets at most");
    assert!(!project.path(".jeff/tasks").exists());
}

#[test]
fn a_copied_range_brings_its_headings_and_an_embedded_image_reaches_no_prompt() {
    let image = format!("![Mock-up](data:image/png;base64,{})", "QUJD".repeat(5_000));
    let project = Project::with_spec(format!(
        "# Loans\n\n## REMOVED Requirements\n\n### Fines\n\nLate loans are fined.\n{image}\n"
    ));
    let script = Script {
        tickets: vec![ticket("Fines", json!([[7, 8]]), &[], &[])],
        before: 0.0,
        ..Script::of([])
    };
    let agents = script.serve(&project);
    let result = project.json(&EXPORT);
    let body = tickets(&result)[0]["body"].as_str().unwrap();
    assert!(body.contains("\n\n#### REMOVED Requirements\n\n##### Fines\n\nLate loans"), "{body}");
    let calls = agents.calls();
    assert!(
        calls.len() == 3
            && calls.iter().all(|call| !call.prompt.contains("QUJD"))
            && !body.contains("QUJD")
    );
}

#[test]
fn a_reworded_step_stays_one_task_in_its_place() {
    let project = Project::with_spec("# Orchard\n\n1. Add apples.\n2. Add pears.\n3. Add plums.\n");
    project.json(&OFFLINE);
    project.edit("spec.md", "Add pears.", "Add ripe quinces.");
    project
        .run(&OFFLINE)
        .ok()
        .prints("Created 0 tickets")
        .prints("Add ripe quinces  (task 2, rewritten)");
    assert_eq!(
        (&project.task("3")["deps"], project.cook(&["ls"]).out.lines().count()),
        (&json!([2]), 3)
    );
}

#[test]
fn a_decision_on_two_tickets_is_checked_in_the_one_that_can_meet_it() {
    let project = Project::with_spec(SPEC);
    let mut script = drafting();
    script.topics = vec![Topic::new('a', "plain text", "Which encoding?").agreed("UTF-8.")];
    script.tickets[2]["decisions"] = json!([1]);
    let _agents = script.serve(&project);
    let result = project.json(&EXPORT);
    let has = |words: &str| -> Vec<_> {
        tickets(&result)
            .iter()
            .map(|ticket| ticket["body"].as_str().unwrap().contains(words))
            .collect()
    };
    assert_eq!(has("Which encoding?"), [true, false, true, true]);
    assert_eq!(has("Q1 holds"), [false, false, true, true]);
}

#[test]
fn what_an_agent_calls_no_work_is_quoted_before_a_build_and_no_requirement_is_lost() {
    let project = Project::with_spec(
        "# Fruit\n\n## Background\n\nPaper was slow.\n\n## 1. Add fig\n\nTen.\n\n## 2. Add plum\n\nTwenty.\n\n\
         ## Privacy\n\nEvery file must be encrypted.\n\n## Storage\n\nFiles stay in Europe.\n",
    );
    project.git(&["config", "user.name", "Test"]);
    project.git(&["config", "user.email", "test@example.com"]);
    project.commit("start");
    let script = Script {
        tickets: vec![
            ticket("Add fig", json!([[7, 9]]), &[], &[]),
            ticket("Add plum", json!([[11, 13]]), &[], &[1]),
        ],
        ..Script::of([])
    };
    let _agents = Agents::serve(&project, move |call| match call.job {
        Job::Build => crate::support::kitchen::usual(call),
        _ if call.wants("not_work") => {
            let called = json!({"constraints": [], "not_work": [[3, 5], [15, 21]]});
            let mut reply = script.reply(call);
            reply.as_object_mut().unwrap().extend(called.as_object().unwrap().clone());
            Act::reply(&reply)
        }
        _ => script.act(call),
    });
    let go = ["cookoff", "spec.md", "--to-tickets", "--go", "--unsandboxed", "--test-command=true"];
    let said = project.run(&go).ok().err;
    let before = said.split("Building 2 tasks").next().unwrap();
    for words in ["Paper was slow.", "must be encrypted.", "stay in Europe."] {
        assert!(before.contains(words), "{said}");
    }
    let [fig, plum] = ["0001-add-fig", "0002-add-plum"]
        .map(|name| project.read(&format!(".jeff/tasks/{name}/task.md")));
    assert!(fig.contains("encrypted") && fig.contains("Europe") && !fig.contains("Paper"), "{fig}");
    assert!(plum.split("## Done When").next().unwrap().contains("encrypted"), "{plum}");
    project.run(&["tickets", "spec.md"]).prints("“Paper was slow.” (line 5). No ticket has it.");
}
