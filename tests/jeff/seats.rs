//! A model for each seat, a spec's memory of its agents, and a machine with one vendor.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::Project;
use crate::support::agents::Agents;
use crate::support::script::{SPEC, Script};

const CONFIG: &str = "../home/.config/jeff/config.toml";

/// Who was called since the last look, as `program:model`.
fn called(agents: &Agents) -> Vec<String> {
    let calls = agents.take().into_iter();
    let seats = calls.map(|call| format!("{}:{}", call.seat, call.model.unwrap_or_default()));
    seats.collect::<BTreeSet<_>>().into_iter().collect()
}

fn cookoff(project: &Project, flags: &[&str]) -> crate::support::Ran {
    project.run(&[&["cookoff", "parallel", "spec.md"], flags].concat())
}

fn add_a_section(project: &Project, name: &str) {
    project.write("spec.md", format!("{}\n## {name}\n\nIt does more.\n", project.read("spec.md")));
}

/// A `claude` that is logged in, finds nothing to ask, and notes its arguments.
fn with_only_claude() -> Project {
    let project = Project::with_spec(SPEC);
    let clear = json!({"before": 0, "after": 0, "gap": ""});
    let scores = json!({"goals": clear, "acceptance": clear, "boundaries": clear, "alternatives": clear, "assumptions": clear});
    let reply = json!({"questions": [], "picks": [], "sealed": [], "moot": [], "errata": [], "clashes": [], "scores": scores});
    let result = json!({"type": "result", "subtype": "success", "is_error": false, "structured_output": reply});
    project.write("../result", format!("{result}\n"));
    project.install(
        "claude",
        r#"case "$*" in
           *"auth status"*) echo '{"loggedIn": true, "authMethod": "claude.ai"}' ;;
           --version) echo 99.0.0 ;;
           *) echo "$*" >> ../arguments; cat > /dev/null; cat ../result ;;
           esac"#,
    );
    project
}

#[test]
fn each_seat_has_a_model_of_its_own() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    cookoff(&project, &["--agents", "a:big,a:local/small:8b"])
        .ok()
        .prints("with a:big as A and a:local/small:8b as B");
    assert_eq!(called(&agents), ["a:big", "a:local/small:8b"]);

    cookoff(&project, &["--agents", "a:huge,a", "--model", "a=tiny"]).ok();
    assert_eq!(called(&agents), ["a:huge", "a:tiny"]);
    for bad in ["a:,b", ":big,b"] {
        cookoff(&project, &["--agents", bad]).exits(2).notes("claude:opus,claude:sonnet");
    }
}

#[test]
fn a_setting_gives_a_seat_its_model_and_a_flag_outranks_it() {
    for (flags, expected) in [(&[][..], "a:x/big"), (&["--model", "a=tiny"], "a:tiny")] {
        let project = Project::with_spec(SPEC);
        let agents = Script::usual().serve(&project);
        let config = r#"{"agents": ["a:x/big", "b"], "models": {"a": "usual", "b": "usual"}}"#;
        project.write(".jeff/config.json", config);
        cookoff(&project, flags).ok();
        assert_eq!(called(&agents), [expected, "b:usual"]);
    }
}

#[test]
fn a_program_keeps_a_name_that_has_a_colon() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    project.edit(CONFIG, "\nb = ", "\n'llama:8b' = ");
    cookoff(&project, &["--agents", "a,llama:8b"]).ok();
    assert_eq!(called(&agents), ["a:", "b:"]);
}

#[test]
fn a_model_cannot_pass_for_a_flag() {
    let project = with_only_claude();
    project.write(".jeff/config.json", r#"{"agents": ["claude:--yolo", "claude"]}"#);
    cookoff(&project, &[]).exits(2).notes("`--yolo` is not a model of claude");
}

#[test]
fn a_spec_remembers_its_agents_in_a_clone_too() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    cookoff(&project, &["--agents", "b:big,b:small"]).ok();
    agents.take();
    cookoff(&project, &[]).ok().notes("This spec's agents are b:big and b:small");
    assert!(agents.take().is_empty());
    project.run(&["cookoff", "spec.md", "--offline"]).ok();
    project.commit("Examine the spec");

    let clone = project.cloned("Ann");
    let theirs = Script::usual().serve(&clone);
    for (project, agents) in [(&project, &agents), (&clone, &theirs)] {
        add_a_section(project, "More");
        project.run(&["cookoff", "spec.md", "--offline"]).ok();
        cookoff(project, &[]).ok().notes("Examining only");
        assert_eq!(called(agents), ["b:big", "b:small"]);
    }

    cookoff(&project, &["--model", "a=huge"]).exits(2).notes("They are b and b");
    cookoff(&project, &["--model", "b=huge"]).ok();
    assert_eq!(called(&agents), ["b:huge"]);
    cookoff(&project, &["--agents", "a,b"]).ok();
    agents.take();
    cookoff(&project, &["--fresh"]).ok();
    assert_eq!(called(&agents), ["a:", "b:"]);
}

#[test]
fn agents_that_never_answered_are_not_remembered() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    project.install("codex", "exit 3");
    cookoff(&project, &["--agents", "codex,codex"]).fails("codex ended");
    cookoff(&project, &[]).ok();
    assert_eq!(called(&agents), ["a:", "b:"]);
}

#[test]
fn with_one_vendor_doctor_passes_and_a_pipe_gets_the_exact_commands() {
    let project = with_only_claude();
    let pair = "--agents claude:opus,claude:sonnet";
    project.run(&["doctor"]).ok().prints("Ready for a cookoff").prints(pair);
    assert_eq!(project.json(&["doctor"])["other_pairs"][1], json!(["claude", "claude"]));

    project.write("my spec.md", SPEC);
    let command = format!("jeff cookoff 'my spec.md' --threshold 0.2 {pair}");
    project
        .run(&["cookoff", "my spec.md", "--threshold", "0.2"])
        .fails("codex is missing")
        .notes(&command);
    assert!(!project.path("../arguments").exists() && !project.path(CONFIG).exists());

    let words = shell_words::split(&command).unwrap();
    project.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).ok();
    let arguments = project.read("../arguments");
    assert!(arguments.contains("--model=opus") && arguments.contains("--model=sonnet"));
    project.run(&["cookoff", "my spec.md", "--fresh"]).ok();

    project.user_config("agents = ['claude', 'codex']");
    project.run(&["doctor"]).exits(1).prints("These agents work here").prints(pair);
}

#[test]
fn on_a_terminal_the_choice_is_asked_once_and_kept() {
    let project = with_only_claude();
    project.user_config("# Mine\n[efforts]\nclaude = 'high'\n");
    let mut terminal = project.screen(&["cookoff", "spec.md", "--no-tui"]);
    terminal.shows("1  claude:opus and claude:sonnet").shows("Type a number").press("\r").exits(1);
    assert!(!project.read(CONFIG).contains("agents"));

    let mut terminal = project.screen(&["cookoff", "spec.md", "--no-tui"]);
    terminal.shows("Type a number").press("1\r").exits(0);
    assert_eq!(
        project.read(CONFIG),
        "agents = [\"claude:opus\", \"claude:sonnet\"]\n# Mine\n[efforts]\nclaude = 'high'\n"
    );
    project.write("other.md", SPEC);
    project.run(&["cookoff", "other.md"]).ok().prints("claude:opus as A");
    project.run(&["doctor"]).ok().prints("with claude:opus and claude:sonnet");
}

#[test]
fn the_screen_offers_the_pairs_for_an_agent_that_is_missing_or_does_not_work() {
    for is_installed in [false, true] {
        let project = with_only_claude();
        if is_installed {
            project.install("codex", "exit 3");
        }
        let mut screen = project.screen(&["cookoff", "spec.md"]);
        screen.shows("Choose two agents").shows("claude:opus and claude:sonnet").press("2");
        crate::support::wait_for("the exam", || project.run(&["check", "spec.md"]).code == Some(0));
        screen.press("\x03");
        assert!(project.read("spec.grilled.md").contains("with claude in both seats"));
        assert_eq!(project.read(CONFIG), "agents = [\"claude\", \"claude\"]\n");
    }
}
