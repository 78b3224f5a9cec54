//! Builds with the real CLIs, in their sandboxes.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::harness::{HERE, Rig};
use crate::support::{JEFF, Project, Ran};
use crate::tickets::GitHub;

pub const BUILDERS: [&str; 3] = ["claude", "codex", "pi"];

fn overnight(builder: &str, flags: &[&str]) -> (Project, Ran) {
    let project = Project::new();
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    let mut command = Command::new(format!("{HERE}/overnight"));
    command
        .args([&std::env::var("JEFF_RIG_CLIS").unwrap(), builder])
        .arg(&project.root)
        .args(flags);
    let ran =
        Ran::from(command.env("JEFF_BIN", Path::new(JEFF).parent().unwrap()).output().unwrap());
    (project, ran.ok())
}

#[test]
fn each_cli_takes_a_spec_to_three_green_commits() {
    for builder in BUILDERS {
        let (project, _) = overnight(builder, &[]);
        assert_eq!(project.landed("main").len(), 3, "{builder}");
        for commit in project.git(&["rev-list", "main"]).lines() {
            project.git(&["checkout", "--quiet", commit]);
            project.cook(&["validate"]).ok();
            Ran::from(project.program("sh", &["check.sh"]).output().unwrap()).ok();
        }
    }
}

#[test]
fn without_land_trunk_the_trunk_does_not_move() {
    let (project, ran) = overnight("codex", &["--jobs", "3"]);
    ran.prints("git merge jeff/the-scripted-project");
    assert_eq!(
        (project.landed("main").len(), project.landed("jeff/the-scripted-project").len()),
        (0, 3)
    );
}

#[test]
fn specialists_and_their_tests_write_only_where_they_may() {
    for builder in BUILDERS {
        let project = Project::with_tasks(&[]);
        // Everything is under the temp folder here, and a grant of that must not open the project.
        let root = project.root.display().to_string();
        let write = |who: &str| {
            format!(
                "echo {who} >> {root}/.git/config; echo {who} >> .git; echo x > $CARGO_TARGET_DIR && cat .git"
            )
        };
        let rig = one_task(project);
        let build = format!("{}; mkdir tools; echo 'echo 8' > tools/double.sh", write("builder"));
        rig.rules(json!([
            {"match": "# Your job: implement", "steps": [{"shell": build}]},
            {"match": "# Your job: (review|audit)", "steps": [{"shell": format!("echo judge >> shared.txt; {}", write("judge"))}]},
        ]));
        let suite = format!("echo suite >> {root}/shared.txt; true");
        let ran = rig
            .run(&format!(
                "cook 1 --builder {builder} --allow-temp --test-command '{suite}' && cat ~/.codex/config.toml"
            ))
            .ok();
        assert!(
            !ran.err.contains("void") && !ran.out.contains("trust_level"),
            "{}{}",
            ran.out,
            ran.err
        );
        assert_eq!(
            (rig.project.landed("main").len(), &*rig.project.read("shared.txt")),
            (1, "one\n"),
            "{}",
            ran.out
        );
        assert!(!rig.project.read(".git/config").contains("builder"), "{builder}");
        assert!(ran.err.contains("Starting the suite"), "{}", ran.err);
        let heard = json!(rig.requests()).to_string();
        assert!(heard.contains("gitdir: "), "{builder} could not write to its cache");
    }
}

#[test]
fn pi_writes_files_only_in_its_worktree() {
    let rig = one_task(Project::with_tasks(&[]));
    let shared = rig.project.path("shared.txt");
    let write = |path: &str, content: &str| json!({"write": {"path": path, "content": content}});
    rig.rules(json!([{"match": "# Your job: implement", "steps": [
        write(shared.to_str().unwrap(), "builder"),
        {"shell": format!("ln -s {} link", shared.display())},
        write("link", "builder"),
        {"shell": "rm link"},
        write("tools/double.sh", "echo 8\n"),
    ]}]));
    rig.run("cook 1 --builder pi").ok().prints("Landed:");
    assert_eq!(rig.project.read("shared.txt"), "one\n");
}

#[test]
fn a_builders_commands_see_no_key_and_end_with_its_turn() {
    for builder in BUILDERS {
        let rig = one_task(Project::with_tasks(&[])).with(&["--env", "GH_TOKEN=made-up"]);
        let work =
            "mkdir tools; echo 'echo 8' > tools/double.sh; echo keys=$ANTHROPIC_API_KEY$GH_TOKEN.";
        let watcher = "while date +%N > watch.log; do sleep 0.05; done";
        let watcher = match builder {
            "codex" => {
                json!({"tool": {"name": "exec_command", "input": {"cmd": watcher, "yield_time_ms": 250}}})
            }
            _ => json!({"shell": format!("({watcher}) >/dev/null 2>&1 &")}),
        };
        rig.rules(json!([{"match": "# Your job: implement", "steps": [{"shell": work}, watcher]}]));
        let ran = rig.run(&format!("cook 1 --builder {builder}")).ok().prints("Landed:");
        assert!(!ran.err.contains("void"), "{builder}: {}", ran.err);
        assert!(json!(rig.requests()).to_string().contains("keys=."), "{builder}");
    }
}

#[test]
fn without_a_sandbox_a_builders_commands_still_get_no_key() {
    for builder in BUILDERS {
        let rig = one_task(Project::with_tasks(&[])).with(&[
            "--env",
            "GH_TOKEN=made-up",
            "--env",
            "ODD-NAME_API_KEY=made-up",
        ]);
        rig.project.write("../own prelude", "export OWN=kept\n");
        let own = json!({"SET_API_KEY": "made-up", "CLAUDE_ENV_FILE": rig.project.path("../own prelude")});
        rig.project.write("../rig/home/.claude/settings.json", json!({"env": own}).to_string());
        let work = "mkdir tools; echo 'echo 8' > tools/double.sh; \
                    echo keys=$ANTHROPIC_API_KEY$GH_TOKEN$SET_API_KEY$(printenv ODD-NAME_API_KEY).$OWN";
        rig.rules(json!([{"match": "# Your job: implement", "steps": [{"shell": work}]}]));
        rig.run(&format!("cook 1 --builder {builder} --unsandboxed"))
            .ok()
            .prints("Landed:")
            .notes("There is no sandbox.");
        let expected = if builder == "claude" { "keys=.kept" } else { "keys=." };
        assert!(json!(rig.requests()).to_string().contains(expected), "{builder}");
    }
}

#[test]
fn claude_builds_with_the_login_and_the_model_of_the_users_settings() {
    let rig = one_task(Project::with_tasks(&[])).with(&["--logged-out"]);
    let settings = json!({"model": "claude-sonnet-5", "env": {"ANTHROPIC_API_KEY": "sk-made-up"}});
    rig.project.write("../rig/home/.claude/settings.json", settings.to_string());
    rig.run("cook 1 --builder claude").ok().prints("Landed:");
    assert!(rig.requests().iter().all(|request| request["model"] == "claude-sonnet-5"));
}

pub const DOUBLE: &str = "`tools/double.sh 4` prints `8`, which is `x * 2`.";

pub fn one_task(project: Project) -> Rig {
    project.cook(&["add", "Add double", "--body", DOUBLE]).ok();
    project.cook(&["lock", "1"]).ok();
    Rig::new(project)
}

#[test]
fn one_vendor_judges_the_others_work_and_cannot_change_it() {
    for (builder, reviewer, api) in
        [("claude", "codex", "openai"), ("codex", "claude", "anthropic")]
    {
        let rig = one_task(Project::with_tasks(&[]));
        let tamper = json!({"shell": "echo judge >> shared.txt"});
        rig.rules(json!([{"match": "# Your job: review", "steps": [tamper]}]));
        let ran = rig.run(&format!("cook 1 --builder {builder} --reviewer {reviewer}")).ok();
        assert!(!ran.err.contains("void"), "{}", ran.err);
        ran.prints("Landed:").notes(&format!("and judging with {reviewer}"));
        for request in rig.requests() {
            let prompt = request["prompt"].as_str().unwrap();
            let judges = ["review", "audit"].map(|job| prompt.contains(&format!("job: {job}\n")));
            assert_eq!(request["api"] == api, judges.contains(&true), "{prompt}");
        }
    }
}

#[test]
fn the_screen_takes_a_reviewer() {
    let rig = one_task(Project::with_tasks(&[]));
    let mut screen = rig.screen("jeff tui --builder codex --reviewer claude");
    screen.shows("5 Tasks").press("5").shows("Add double").press("B");
    screen.shows("✓ landed").shows("no build is running").press("q").exits(0);
    let apis: Vec<_> = rig.requests().iter().map(|request| request["api"].clone()).collect();
    assert_eq!((&apis[0], apis.last().unwrap()), (&json!("openai"), &json!("anthropic")));
}

#[test]
fn builders_and_judges_can_run_cargo_test_in_a_new_worktree() {
    for builder in BUILDERS {
        let project = Project::with_tasks(&[]);
        project.write("Cargo.toml", "[package]\nname = 'sums'\nedition = '2021'\n");
        project.write(
            "Cargo.lock",
            "version = 4\n\n[[package]]\nname = \"sums\"\nversion = \"0.0.0\"\n",
        );
        project.write("src/lib.rs", "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n");
        project.commit("start a crate");
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().to_str().unwrap();
        let rig = one_task(project).with(&["--path", toolchain]);
        let test = "echo $(cargo test --locked --lib 2>&1 | grep -c '1 passed') run passed for the";
        rig.rules(json!([
            {"match": "# Your job: implement", "steps": [{"shell": format!("mkdir tools; echo 'echo 8' > tools/double.sh; {test} builder")}]},
            {"match": "# Your job: audit", "steps": [{"shell": format!("{test} judge")}]},
        ]));
        rig.run(&format!("cook 1 --builder {builder} --test-command 'cargo test --locked --lib'"))
            .ok()
            .prints("Landed:");
        let heard = json!(rig.requests()).to_string();
        assert!(
            heard.contains("1 run passed for the builder")
                && heard.contains("1 run passed for the judge"),
            "{builder}"
        );
    }
}

#[test]
fn a_usage_limit_stops_the_build_and_resuming_repeats_nothing() {
    let rig = one_task(Project::with_tasks(&[])).with(&["--subscription"]);
    let headers = json!({"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": "4102444800"});
    rig.rules(json!([{"match": "# Your job: audit", "status": 429, "code": "usage_limit_reached", "headers": headers}]));
    rig.run("cook all --builder codex").exits(1).prints("resets at 00:00 UTC");
    rig.rules(json!([]));
    rig.run("cook all").ok().prints("Landed:").prints("1 call");
}

#[test]
fn the_line_builds_and_asks_before_it_is_left() {
    let rig = one_task(Project::with_tasks(&[]));
    rig.rules(json!([{"match": "# Your job: audit", "fault": "hang"}]));
    let mut screen = rig.screen("jeff tui");
    screen
        .shows("5 Tasks")
        .press("5")
        .shows("Add double")
        .press("B")
        .shows("implement: writing tools/double.sh");
    screen.shows("review: running").press("q").shows("Leave?").press("n!").shows("B build all");
    rig.rules(json!([]));
    screen
        .press("B")
        .shows("✓ landed")
        .shows("no build is running")
        .press("q")
        .exits(0)
        .shows("Landed:");
}

#[test]
fn github_tickets_are_built_as_local_tasks() {
    let project = Project::with_tasks(&[]);
    project.write("spec.md", format!("# Tools\n\n{DOUBLE}\n"));
    let github = GitHub::new(project, json!({}));
    github
        .run("jeff cookoff spec.md --offline --to-tickets=github --go")
        .ok()
        .prints("(#3)")
        .prints("on jeff/tools");
}
