//! The plugins, each installed by its real host, whose model is scripted to do as the skill says.

use serde_json::{Value, json};

use crate::harness::Rig;
use crate::support::{EXAMPLE, Project};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// A script that installs the plugin.
pub fn install(host: &str) -> String {
    let checkout = shell_words::quote(CHECKOUT);
    match host {
        "claude" => {
            format!("claude plugin marketplace add {checkout} && claude plugin install jeff@jeff")
        }
        "codex" => format!("codex plugin marketplace add {checkout} && codex plugin add jeff@jeff"),
        _ => format!("pi install {checkout}"),
    }
}

/// A script that installs the plugin and sends the host a message.
fn in_host(host: &str, flags: &str, message: &str) -> String {
    let send = match host {
        "claude" => "claude --allowedTools Bash -p",
        "codex" => "codex exec",
        _ => "pi -p",
    };
    format!("{} && {send} {flags} {}", install(host), shell_words::quote(message))
}

/// The host's model runs these commands, and then ends its turn.
fn running(commands: &[&str]) -> Value {
    let steps = commands.iter().map(|command| json!({"shell": command}));
    let steps: Vec<_> = steps.chain([json!({"text": "Done."})]).collect();
    json!([{"match": "# Cook|`cook(off)?` skill|Commit it", "steps": steps}])
}

fn heard(rig: &Rig) -> String {
    json!(rig.requests()).to_string()
}

#[test]
fn claude_finds_no_fault_in_its_manifests() {
    let checkout = shell_words::quote(CHECKOUT);
    Rig::new(Project::new())
        .run(&format!("for part in . skills; do claude plugin validate --strict {checkout}/$part || exit; done"))
        .ok();
}

#[test]
fn a_cookoff_outlives_the_shell_call_of_each_host() {
    let hosts = [
        ("claude", "", "/cookoff spec.md"),
        ("codex", "--sandbox danger-full-access", "$jeff:cookoff spec.md"),
        ("pi", "", "/cookoff spec.md"),
    ];
    for (host, flags, message) in hosts {
        let rig = Rig::new(Project::with_spec(EXAMPLE));
        let wait = "jeff wait";
        rig.rules(running(&["jeff detach --seconds 0 cookoff parallel spec.md", wait, wait, wait]));
        rig.run(&in_host(host, flags, message)).ok();
        let heard = heard(&rig);
        for words in ["without being interviewed", "Run 1 goes on", "Aggregate:"] {
            assert!(heard.contains(words), "{host} did not hear {words:?}");
        }
        assert!(rig.project.read("spec.grilled.md").contains("CONSENSUS"), "{host}");
    }
}

#[test]
fn a_run_detaches_from_a_session_that_began_outside_its_pid_namespace() {
    let rig = Rig::new(Project::with_spec(EXAMPLE));
    rig.run("for _ in 1 2 3 4 5; do jeff detach cookoff spec.md --offline || exit; done").ok();
}

#[test]
fn in_the_sandbox_of_codex_jeff_says_what_is_in_the_way() {
    let rig = Rig::new(Project::with_spec(EXAMPLE));
    rig.rules(running(&["jeff detach cookoff spec.md", "jeff detach cookoff spec.md --offline"]));
    rig.run(&in_host("codex", "--sandbox workspace-write", "$jeff:cookoff spec.md")).ok();
    assert!(heard(&rig).contains("from this sandbox, which has no network"));
    assert!(heard(&rig).contains("Aggregate:"));

    let rig = Rig::new(Project::with_tasks(&["fig"]));
    rig.rules(running(&["jeff detach cook all --builder codex"]));
    rig.run(&in_host("codex", "--sandbox workspace-write", "$jeff:cook all")).ok();
    assert!(heard(&rig).contains("from this sandbox, which has no network"));
}

#[test]
fn pi_builds_with_its_own_model() {
    let project = Project::with_tasks(&[]);
    let body = "`tools/double.sh 4` prints `8`, which is `x * 2`.";
    project.cook(&["add", "Add double", "--body", body]).ok();
    project.cook(&["lock", "1"]).ok();
    let rig = Rig::new(project);
    rig.rules(running(&[r#"jeff detach cook 1 --builder pi --model "pi=$PI_PROVIDER/$PI_MODEL""#]));
    rig.run(&in_host("pi", "--model claude-sonnet-5", "/cook 1")).ok();
    assert_eq!(rig.project.landed("main").len(), 1);
    assert!(rig.requests().iter().all(|request| request["model"] == "claude-sonnet-5"));
}

#[test]
fn the_hook_keeps_a_broken_store_from_being_committed() {
    let codex = "--sandbox danger-full-access --dangerously-bypass-hook-trust";
    for (host, flags) in [("claude", ""), ("codex", codex)] {
        let rig = Rig::new(Project::with_tasks(&[]));
        rig.project.write(".jeff/tasks/0001-bad/task.json", "{");
        rig.rules(running(&[
            "git commit --allow-empty -m broken",
            "rm -r .jeff/tasks/0001-bad",
            "git commit --allow-empty -m mended",
        ]));
        rig.run(&in_host(host, flags, "Commit it.")).ok();
        assert_eq!(rig.project.landed("main"), ["mended"], "{host}");
        assert!(heard(&rig).contains("[parse]") && heard(&rig).contains("has opted in"), "{host}");
    }
}

#[test]
fn without_the_program_the_hook_is_in_no_one_s_way() {
    let rig = Rig::new(Project::with_tasks(&[]));
    rig.rules(running(&["git commit --allow-empty -m plain"]));
    let without = r#"PATH=${PATH/$(dirname "$(command -v jeff)"):}; ! command -v jeff"#;
    rig.run(&format!("{without} && {}", in_host("claude", "", "Commit it."))).ok();
    assert_eq!(rig.project.landed("main"), ["plain"]);
}
