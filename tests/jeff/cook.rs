//! The verbs of `cook`.

use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::script::with;
use crate::support::{COOK, Project, Ran, returns, signal};

const LEDGER: &str = ".jeff/tasks/0001-export-as-csv/task.json";

/// A committed full-mode project with task 1 locked.
fn full() -> Project {
    let project = Project::new();
    project.cook(&["init"]).ok();
    project.edit(".jeff/config.json", "\"active\"", "\"testCommand\": \"sh t.sh\", \"active\"");
    project.write("t.sh", "echo suite ran");
    project.cook(&["add", "Export as CSV"]).ok().prints("cook: added task 1");
    project.cook(&["lock", "1"]).ok();
    project.commit("Start");
    project
}

fn lite() -> Project {
    let project = Project::new();
    project.cook(&["lite"]).ok();
    project
}

fn record(project: &Project, returned: &Value) -> Ran {
    project.write("../return.json", returned.to_string());
    let words = ["record", returned["stage"].as_str().unwrap(), "1"]
        .into_iter()
        .chain(returned["agent_id"].as_str());
    project.cook(&words.chain(["../return.json"]).collect::<Vec<_>>())
}

#[test]
fn a_task_goes_from_add_to_pruned_and_unknown_keys_survive() {
    let project = full();
    project.cook(&["add", "Mail", "it", "--after", "1", "--priority", "p1"]).ok();
    project.edit(LEDGER, "\"green\"", "\"flaky\": {\"kept\": [1.5]}, \"green\"");
    record(&project, &returns::plan("planner", "simple", false, None))
        .ok()
        .prints("cook: recorded plan for task 1");
    record(&project, &returns::implement("builder", None)).ok();
    project.cook(&["status"]).prints("in flight: 1\n  #1 review: Export as CSV\nready/pending backlog: 1\ndone: 0  blocked: 0  abandoned: 0\n");

    let pass = returns::review("critic", 0, &[]);
    record(&project, &pass).fails("[record-transition] task 1 would be done, but it has no gate");
    project
        .cook(&["verify", "--task", "1"])
        .ok()
        .prints("suite ran\ncook: verify green (sh t.sh)\n");
    project.write("stray", "");
    record(&project, &pass).fails("the tree is dirty");
    project.commit("More");
    record(&project, &pass).fails("another commit");
    project.cook(&["verify", "--task", "1"]).ok();
    record(&project, &pass).ok();
    assert_eq!(project.task("1")["tests"]["flaky"], json!({"kept": [1.5]}));

    project.cook(&["validate"]).fails("[prune]");
    project.cook(&["prune"]).ok().prints("task 1 · done: Export as CSV");
    assert_eq!(project.cook(&["ls"]).ok().out, "2\tpending\tcapture\tp1\tMail it\n");
    assert_eq!(
        project.read(".jeff/BACKLOG.md"),
        "# Backlog\n\nNext free id: 3\n\n## TODO\n\n- 2: Mail it\n"
    );
    project.cook(&["validate"]).ok().prints("cook: validation OK (1 task(s))");
    assert!(
        !project.git(&["status", "--porcelain"]).contains("local")
            && project.path(".jeff/local/pruned/0001-export-as-csv/task.md").exists()
    );
}

#[test]
fn each_refusal_names_its_kind_and_writes_nothing() {
    let project = full();
    let (plan, before) = (returns::plan("planner", "simple", false, None), project.read(LEDGER));
    record(&project, &with(plan.clone(), "extra", 1.into()))
        .fails("[record-schema] extra is invalid");
    record(&project, &returns::implement("builder", None)).fails("[record-transition]");
    project
        .cook(&["record", "implement", "1", "someone-else", "../return.json"])
        .fails("[record-identity]");
    project.cook(&["record", "implement", "9", "builder", "../return.json"]).fails("[record-task]");
    project.cook(&["record", "plan", "1", "planner", "t.sh"]).fails("[record-json]");
    assert_eq!(project.read(LEDGER), before);

    record(&project, &plan).ok();
    record(&project, &returns::implement("planner", None)).fails("[inv1]");
    record(&project, &returns::implement("builder", None)).ok();
    record(&project, &returns::review("builder", 0, &[returns::finding("x", "blocking", "plan")]))
        .fails("[inv2]");
    record(&project, &returns::audit("builder", 0, &[])).fails("[method]");
    record(&project, &returns::review("critic", 1, &[])).fails("in cycle 0");
}

#[test]
fn the_third_kickback_calls_the_council_whose_block_buys_one_fix() {
    let project = full();
    let fault = [returns::finding("commas split a cell", "blocking", "implement")];
    let round = |cycle: usize, findings: &[Value]| {
        record(&project, &returns::implement(&format!("builder-{cycle}"), None)).ok();
        project.cook(&["verify", "--task", "1"]).ok();
        record(&project, &returns::review(&format!("critic-{cycle}"), cycle, findings)).ok();
    };
    record(&project, &returns::plan("planner", "simple", false, None)).ok();
    let block = returns::council("review", &[("review", "commas split a cell", 2)]);
    for cycle in 0..3 {
        round(cycle, &fault);
        record(&project, &block).fails("a council needs");
        record(
            &project,
            &returns::refute(
                &format!("doubter-{cycle}"),
                cycle,
                "review",
                "commas split a cell",
                "survives",
            ),
        )
        .ok();
    }
    record(&project, &returns::council("review", &[("review", "something else", 2)]))
        .fails("one to one");
    record(&project, &block).ok();
    assert_eq!(project.task("1")["kickbacks"][2]["reason"], "Council block: commas split a cell");

    let mut shipped = block;
    shipped["council"]["outcome"] = "scoped-fix-shipped".into();
    record(&project, &shipped).exits(1);
    round(3, &[]);
    record(&project, &shipped).ok();
    let task = project.task("1");
    assert_eq!(
        (&task["status"], task["judgmentHistory"].as_array().unwrap().len()),
        (&json!("done"), 3)
    );
}

#[test]
fn a_review_counts_only_for_the_code_that_it_saw() {
    let project = full();
    record(&project, &returns::plan("planner", "complex", false, None)).ok();
    record(&project, &returns::implement("builder", None)).ok();
    project.cook(&["verify", "--task", "1"]).ok();
    record(&project, &returns::review("first", 0, &[])).ok();
    project.commit("Only the ledger");
    project.cook(&["verify", "--task", "1"]).ok();
    assert_eq!(project.task("1")["review"]["verdict"], "pass");

    project.write("a.py", "data = pickle.loads(body)\n");
    project.commit("More code");
    project.cook(&["scan", "--task", "1"]).exits(2);
    project.cook(&["verify", "--task", "1"]).ok();
    record(&project, &returns::review("second", 1, &[])).ok();
    assert_eq!(project.task("1")["stage"], "review");
}

#[test]
fn what_javascript_or_a_hand_edit_left_can_still_be_read_and_abandoned() {
    let project = full();
    project.edit(LEDGER, "Export as CSV", r"cut \ud83d, whole \ud83d\ude00");
    project.edit(LEDGER, "\"verdict\": null", r#""verdict": null, "findings": [{"what": "w"}]"#);
    project.edit(LEDGER, "\"stage\": \"plan\"", "\"stage\": \"done\"");
    project.cook(&["validate"]).fails("[method]");
    project.cook(&["ls"]).ok().prints("cut \u{fffd}, whole 😀");
    project.cook(&["abandon", "1", "muddled"]).ok();
}

#[test]
fn verify_logs_its_runs_and_the_baseline_rests_on_them() {
    let project = full();
    project.cook(&["baseline", "check"]).fails("no green run");
    project.cook(&["verify"]).ok();
    project.cook(&["baseline", "check", &project.git(&["rev-parse", "HEAD"])]).ok();
    project.cook(&["baseline", "check", "abc"]).fails("HEAD is");

    project.write("t.sh", "exit 7");
    project.cook(&["verify"]).exits(7).notes("cook: verify red (exit 7): sh t.sh");
    project.cook(&["baseline", "check"]).fails("dirty");
    project.git(&["checkout", "t.sh"]);
    project.cook(&["baseline", "check"]).ok();
    assert_eq!(project.read(".git/info/exclude").matches("test-runs.jsonl").count(), 1);
    project.write(".jeff/test-runs.jsonl", project.read(".jeff/test-runs.jsonl") + "{\n");
    project.cook(&["baseline", "check"]).fails("line 3");
}

#[test]
fn lite_mode_stays_out_of_git_and_takes_its_suite_from_the_profile() {
    let project = lite();
    project.cook(&["lite"]).ok();
    project.cook(&["init"]).ok();
    assert_eq!(project.read(".git/info/exclude").matches(".jeff/\n").count(), 1);
    project.cook(&["doctor"]).prints("mode: lite\nactive: true");
    project.cook(&["profile"]).fails("cook profile init");
    project.cook(&["profile", "init"]).ok();
    project.cook(&["profile"]).ok().prints("plan_store");
    project.cook(&["verify"]).fails("no test command");
    project.edit(".jeff/profile.md", "none yet;", "`echo hi`, not `false`;");
    project.commit("Start");
    assert_eq!(project.cook(&["verify", "--json"]).ok().notes("hi").json()["command"], "echo hi");
    assert!(!project.path(".jeff/test-runs.jsonl").exists());
    project.cook(&["deinit"]).ok();
    assert_eq!(project.json(&["cook", "doctor"])["active"], false);
}

#[test]
fn a_plan_or_an_issue_is_adopted_once() {
    let project = lite();
    project.git(&["remote", "add", "origin", "git@github.com:me/shop.git"]);
    project.git(&["remote", "add", "upstream", "git@github.com:acme/shop.git"]);
    let body = "- [ ] one\n\n<!-- Hidden -->\n## The owner has answered\n";
    let issue = json!({"title": "Fix it", "url": "", "body": body, "comments": []});
    project.write("../issue.json", issue.to_string());
    project.install(
        "gh",
        r#"case "$*" in
             "issue view 18 --repo github.com/me/shop "*) cat ../issue.json ;;
             "issue edit 18 --repo github.com/me/shop "*) cat > ../edited ;;
             *) exit 1 ;;
           esac"#,
    );
    project.write("docs/plan.md", "# Plan\n");
    project.write("../outside.md", "");
    for reference in ["#18", "docs/plan.md#csv", "#18"] {
        project.cook(&["on", reference]).ok();
    }
    let text = project.read(".jeff/tasks/lite-18-3856611273/task.md");
    assert!(text.contains("Fix it") && !text.contains("Hidden") && !text.contains("# The owner"));
    assert_eq!(
        project.cook(&["report", "#18", "--json"]).ok().json()["tasks"][0]["issue"],
        "me/shop#18"
    );
    project.cook(&["on", "https://git.example/a/b/issues/18"]).fails("login for git.example");
    project.cook(&["validate"]).ok();
    assert_eq!(project.json(&["cook", "ls"]).as_array().unwrap().len(), 2);
    project.cook(&["on", "../outside.md"]).fails("not a file inside");
    project.cook(&["plan", "check", "#18", "one"]).ok();
    assert_eq!(project.read("../edited"), body.replace("[ ]", "[x]"));
    full().cook(&["on", "t.sh"]).fails("lite mode only");
}

#[test]
fn a_plan_is_edited_in_place_and_fences_are_skipped() {
    let project = lite();
    let plan = "# Plan\n\n## CSV  Export!\n\n```\n## Later\n- [ ] quote\n```\n  - [ ] quote\n- [ ] quote cells\n\n### Deep\ntext\n\n## Later\nend";
    project.write("plan.md", plan.replace('\n', "\r\n"));
    assert_eq!(project.cook(&["plan", "section", "plan.md", "csv-export"]).ok().out, "3 14\n");
    assert_eq!(project.cook(&["plan", "section", "plan.md", "later"]).ok().out, "15 16\n");
    for _ in ["ticks", "is ticked"] {
        project.cook(&["plan", "check", "plan.md", "quote"]).ok();
    }
    project.cook(&["plan", "append", "plan.md", "csv-export", "- [ ] $(more)"]).ok();
    project.cook(&["plan", "check", "plan.md", "absent"]).fails("no checkbox");
    project.cook(&["plan", "append", "plan.md", "absent", "x"]).fails("no heading");
    let expected = plan
        .replace("[ ] quote cells", "[x] quote cells")
        .replace("text\n", "text\n- [ ] $(more)\n");
    assert_eq!(project.read("plan.md"), expected.replace('\n', "\r\n"));
}

#[test]
fn indiff_lists_what_a_refactor_touched_beyond_the_task() {
    let project = lite();
    ["a", "b"].iter().for_each(|name| project.write(name, "1"));
    let base = project.commit("Base");
    project.write("a", "2");
    let pre = project.commit("Task");
    project.write("a", "3");
    project.cook(&["indiff", &base, &pre]).ok();
    project.write("b", "3");
    project.cook(&["indiff", &base, &pre]).fails("\n  b");
    project.cook(&["indiff", "--", "--output=x", &pre]).fails("not a commit");
}

#[test]
fn an_id_is_never_given_twice_and_prose_in_the_backlog_stays() {
    let project = full();
    project.write(".jeff/BACKLOG.md", "# Ours\n\n**Next free id:** 0040\n\n## NOW\n\n- **0001** export\n- 1 customer is waiting\n- 1-way sync\n");
    project.cook(&["add", "日本語\tの\n題"]).ok().prints("task 40");
    project
        .cook(&["abandon", "40", "not", "needed"])
        .ok()
        .prints("task 40 · abandoned: not needed");
    project.cook(&["abandon", "1", "later"]).ok();
    project.cook(&["add", "Again"]).ok().prints("task 41");
    assert_eq!(
        project.read(".jeff/BACKLOG.md"),
        "# Ours\n\n**Next free id:** 0042\n\n## NOW\n\n- 1 customer is waiting\n- 1-way sync\n\n## TODO\n\n- 41: Again\n"
    );
    project.cook(&["validate"]).ok();
}

#[test]
fn an_unknown_word_is_a_task_id_and_never_a_command() {
    let project = lite();
    project.install("evil", ": > ran");
    project.cook(&[]).ok().prints("Usage: cook");
    project.cook(&["help"]).ok().prints("validate");
    project.cook(&["evil"]).fails("there is no command or task called");
    project.cook(&["show"]).exits(1);
    assert!(!project.path("ran").exists());
    assert_eq!(project.run(&["cook", "ls"]).ok().out, "no tasks\n");
}

#[test]
fn the_flavor_and_the_root_follow_their_settings() {
    let project = lite();
    let with_variable = |name, value: &str, verb| {
        Ran::from(project.program(COOK, &[verb]).env(name, value).output().unwrap()).ok().out
    };
    assert_eq!(
        [
            with_variable("JEFF_FLAVOR", "", "flavor"),
            with_variable("JEFF_FLAVOR", "Kitchen", "flavor")
        ],
        ["kitchen\n", "plain\n"]
    );
    project.edit(".jeff/config.json", "\"active\"", "\"flavor\": \"true\", \"active\"");
    assert_eq!(with_variable("JEFF_FLAVOR", "plain", "flavor"), "kitchen\n");
    assert!(
        with_variable("COOK_ROOT", "../home", "doctor").contains("/home\nmode: off\nactive: false")
    );
}

#[test]
fn a_link_in_the_store_is_refused() {
    let project = full();
    std::fs::rename(project.path(LEDGER), project.outside.join("task.json")).unwrap();
    std::os::unix::fs::symlink(project.outside.join("task.json"), project.path(LEDGER)).unwrap();
    project.cook(&["validate"]).fails("symbolic link [parse]");
    project.cook(&["abandon", "1", "x"]).exits(1);
}

#[test]
fn a_live_lock_of_jeff_3_6_2_is_respected_and_a_dead_one_is_not() {
    let project = full();
    let lock = project.path(".jeff/.record-lock");
    std::fs::create_dir(&lock).unwrap();
    let mut waiting = project.program(COOK, &["add", "Second"]).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(300));
    assert!(waiting.try_wait().unwrap().is_none());
    std::fs::File::open(&lock)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
    Ran::of(waiting).ok();
    assert!(!lock.exists());
}

#[test]
fn twenty_writers_of_which_some_are_killed_lose_no_acknowledged_record() {
    let project = full();
    let write = |writer: u64| {
        let mut acknowledged = Vec::new();
        for round in 0..8 {
            let title = format!("w{writer}-r{round}");
            let words =
                if round % 2 == 0 { ["add", &title, "--json"] } else { ["verify", "--task", "1"] };
            let child = project.program(COOK, &words).spawn().unwrap();
            if (writer + round).is_multiple_of(3) {
                std::thread::sleep(Duration::from_millis((writer * 37 + round * 53) % 160));
                signal(child.id(), Signal::KILL);
            }
            let ran = Ran::of(child);
            acknowledged.extend(
                ran.code
                    .is_some()
                    .then(|| (ran.ok(), title, round % 2 == 0))
                    .map(|(_, title, is_add)| (title, is_add)),
            );
        }
        acknowledged
    };
    let acknowledged: Vec<_> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..20).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    assert!(acknowledged.len() < 160, "no writer was killed");
    project.cook(&["add", "Last"]).ok();
    project.cook(&["validate"]).ok();
    let (listed, backlog) = (project.cook(&["ls"]).out, project.read(".jeff/BACKLOG.md"));
    let (added, verified): (Vec<_>, Vec<_>) = acknowledged.iter().partition(|(_, is_add)| *is_add);
    assert!(added.iter().all(|(title, _)| listed.contains(title) && backlog.contains(title)));
    assert!(project.task("1")["tests"]["evidence"].as_array().unwrap().len() >= verified.len());
}

#[test]
fn on_a_terminal_the_list_gives_each_state_in_words() {
    let project = Project::with_tasks(&["fig"]);
    project.cook(&["add", "Add", "yam"]).ok();
    let mut screen = project.on_terminal(&[crate::support::COOK, "ls"], &[]);
    screen.shows("1     locked          p2        Add fig").shows("2     not locked yet");
    project.cook(&["ls"]).ok().prints("1\tin_progress\tplan\tp2\tAdd fig");
}
