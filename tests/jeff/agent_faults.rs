//! Agents that are missing, fail, or reply badly. None of it may look like success.

use serde_json::json;

use crate::support::agents::{Act, Agents, Job};
use crate::support::script::{SPEC, Script, with};
use crate::support::{Project, any_agreed, decision, decisions, id, wait_for};

const COOKOFF: [&str; 3] = ["cookoff", "parallel", "spec.md"];
const CAPTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/captures");

/// A `claude` that is logged in and replays a recorded stream, with exit code 0.
fn install_claude(project: &Project, capture: &str) {
    project.install(
        "claude",
        &format!(
            r#"case "$*" in *"auth status"*) echo '{{"loggedIn":true,"authMethod":"claude.ai"}}';;
               --version) echo 9.0.0;;
               *) cat > /dev/null; cat '{CAPTURES}/claude-{capture}.jsonl';; esac"#
        ),
    );
}

#[test]
fn a_missing_agent_is_named_before_any_call() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    project
        .run(&["cookoff", "spec.md", "--agents", "a,codex"])
        .fails("codex is missing")
        .notes("--offline");
    project
        .run(&["cookoff", "spec.md", "--agents", "a,hal"])
        .exits(2)
        .notes("no agent called `hal`");
    assert!(agents.calls().is_empty() && !project.path("spec.grilled.md").exists());
}

#[test]
fn a_codex_that_dies_at_once_is_named_with_its_last_words() {
    let project = Project::with_spec(SPEC);
    let _agents = Script::usual().serve(&project);
    project.install("codex", "echo 'bad config.toml' >&2; exit 3");
    project
        .run(&["cookoff", "spec.md", "--agents", "a,codex"])
        .fails("codex ended with exit status: 3: bad config.toml");
}

#[test]
fn an_agent_that_dies_mid_run_stops_it_and_the_finished_calls_are_kept() {
    let project = Project::with_spec(SPEC);
    let (script, mut may_die) = (Script::usual(), true);
    let agents = Agents::serve(&project, move |call| match (call.job, call.seat) {
        (Job::Pick, 'b') if std::mem::take(&mut may_die) => {
            script.act(call).then(Act::shell("kill -9 $$"))
        }
        _ => script.act(call),
    });
    project.run(&COOKOFF).fails("b ended with signal: 9").notes("Finished calls saved: 3");
    let stopped = project.json(&["decide", "spec.md"]);
    assert!(!any_agreed(&stopped) && stopped["ready"] == false);
    project.run(&["decide", "spec.md", &id(&stopped, "bin"), "--dismiss"]).ok();
    assert!(
        !project.read("spec.grilled.md").contains("Keep both edits"),
        "a sealed pick is readable"
    );

    agents.take();
    assert_eq!(decision(&project.json(&COOKOFF), "larger")["tag"], "CONSENSUS");
    assert_eq!(agents.take().len(), 1);
}

#[test]
fn claude_exiting_0_with_an_error_or_no_answer_fails_the_call() {
    let cases = [
        ("usage-limit", "The limit resets at 06:21"),
        ("logged-out", "claude is not logged in"),
        ("prose", "claude did not reply in the form"),
        ("empty", "claude returned an empty reply"),
        ("overflow", "claude cannot hold this much text"),
        ("stall", "claude ended with exit status: 0"),
    ];
    for (capture, cause) in cases {
        let project = Project::with_spec(SPEC);
        install_claude(&project, capture);
        project
            .run(&["cookoff", "spec.md", "--agents", "claude,claude"])
            .fails(cause)
            .notes("on your Claude subscription");
        assert!(decisions(&project.json(&["decide", "spec.md"])).is_empty());
    }
}

#[test]
fn a_reply_that_breaks_its_schema_gets_one_corrective_turn() {
    for (bad_replies, succeeds) in [(1, true), (2, false)] {
        let project = Project::with_spec(SPEC);
        let (script, mut left) = (Script::usual(), bad_replies);
        let agents = Agents::serve(&project, move |call| match call.job {
            Job::Pick if call.seat == 'b' && left > 0 => {
                left -= 1;
                Act::reply(&json!({"picks": [{"id": "one"}]}))
            }
            _ => script.act(call),
        });
        let ran = project.run(&COOKOFF);
        let answering: Vec<_> = agents
            .calls()
            .into_iter()
            .filter(|call| (call.job, call.seat) == (Job::Pick, 'b'))
            .collect();
        assert_eq!(answering.len(), 2);
        assert!(answering[1].prompt.contains("did not fit the schema (picks[0].id: invalid type"));
        if succeeds {
            ran.ok()
        } else {
            ran.fails("b did not reply in the form")
        };
    }
}

#[test]
fn a_first_attempt_is_dropped_with_the_answers_begun_from_it() {
    let project = Project::with_spec(SPEC);
    let (script, mut is_first) = (Script::usual(), true);
    let _agents = Agents::serve(&project, move |call| match call.job {
        Job::Ask if std::mem::take(&mut is_first) => {
            let stale = json!({"kind": "missing", "dimension": "goals", "stakes": "high", "lines": [3], "text": "Stale?", "options": ["Yes.", "No."]});
            Act::print(&format!("{{\"questions\":[{stale}],")).then(Act::wait_for("cut"))
        }
        _ => script.act(call),
    });
    let running = project.spawn(&["cookoff", "relay", "spec.md", "--json"]);
    wait_for("the stale question's answer", || project.events("replied").len() == 1);
    project.write("cut", "");

    let result = crate::support::Ran::of(running).ok().json();
    assert_eq!(decisions(&result).iter().map(|d| d["id"].as_u64().unwrap()).min(), Some(2));
    assert_eq!(
        (decisions(&result).len(), &decision(&result, "larger")["tag"]),
        (4, &json!("AGREED"))
    );
}

#[test]
fn an_empty_or_endless_reply_stops_the_run() {
    for (script, cause) in
        [(":", "a returned an empty reply"), ("tr '\\0' x < /dev/zero", "limit of 16 MB")]
    {
        let project = Project::with_spec(SPEC);
        let _agents = Agents::serve(&project, move |_| Act::shell(script));
        project.run(&["cookoff", "relay", "spec.md"]).fails(cause);
    }
}

#[test]
fn a_score_out_of_range_is_no_reply() {
    let project = Project::with_spec(SPEC);
    let script = Script { before: 7.0, ..Script::usual() };
    let _agents = Agents::serve(&project, move |call| {
        Act::reply(&with(script.reply(call), "questions", json!([])))
    });
    project.run(&["cookoff", "relay", "spec.md"]).fails("scores.goals.before");
}

#[test]
fn the_budget_stops_before_a_call_and_a_higher_one_resumes() {
    let project = Project::with_spec(SPEC);
    let agents = Script::usual().serve(&project);
    project.run(&["cookoff", "relay", "spec.md", "--budget", "100"]).fails("higher --budget");
    assert!(agents.calls().is_empty());
    project.run(&["cookoff", "relay", "spec.md", "--budget", "7k"]).fails("budget of 7000 tokens");
    assert!((1..3).contains(&agents.calls().len()));
    project.run(&["cookoff", "relay", "spec.md", "--budget", "1m"]).ok();
    assert_eq!(agents.calls().len(), 3);
}

#[test]
fn the_companion_is_found_by_version_and_its_empty_answer_fails() {
    let project = Project::with_spec(SPEC);
    let cookoff =
        ["cookoff", "spec.md", "--agents", "companion,companion", "--model", "companion=m1"];
    project.install("node", r#"echo "$* $CODEX_COMPANION_APP_SERVER_ENDPOINT" > ../args; cat > ../prompt; cat ../reply"#);
    project.run(&cookoff).fails("openai-codex plugin");
    for version in ["1.0.9", "1.0.10"] {
        project.write(&format!("../home/.claude/plugins/cache/openai-codex/codex/{version}/scripts/codex-companion.mjs"), "");
    }
    project.write("../reply", "Codex did not return a final message.\n");
    project.run(&cookoff).fails("companion returned an empty reply");
    assert!(
        project
            .read("../args")
            .contains("1.0.10/scripts/codex-companion.mjs task --fresh --model m1 unix:")
    );
    assert!(project.read("../prompt").contains("fits this schema"));

    let clear = json!({"before": 0, "after": 0, "gap": ""});
    let scores = json!({"goals": clear, "acceptance": clear, "boundaries": clear, "alternatives": clear, "assumptions": clear});
    let reply = json!({"questions": [], "picks": [], "sealed": [], "moot": [], "errata": [], "clashes": [], "scores": scores});
    project.write("../reply", format!("```json\n{reply}\n```\n"));
    assert_eq!(project.json(&cookoff)["ready"], true);
}

#[test]
fn doctor_says_what_is_missing_and_how_to_fix_it() {
    let project = Project::new();
    install_claude(&project, "ok");
    project
        .run(&["doctor", "--agents", "claude,codex"])
        .exits(1)
        .prints("✓ claude")
        .prints("npm install -g @openai/codex");
    assert_eq!(project.json(&["doctor", "--agents", "claude,claude"])["ok"], true);
}

#[test]
fn a_cli_that_is_too_old_is_asked_for_nothing_but_its_version() {
    let cases = [
        ("claude", "2.1.299 (Claude Code)", "`claude update`"),
        ("codex", "codex-cli 0.99.0", "`npm install -g @openai/codex`"),
        ("pi", "0.87.1", "`pi update`"),
    ];
    for (agent, version, update) in cases {
        let project = Project::with_tasks(&["fig"]);
        project.write("spec.md", SPEC);
        let asked = project.outside.join("asked");
        project.install(agent, &format!("echo \"$*\" >> {asked:?}; echo '{version}'"));
        let agents = format!("{agent},{agent}");
        project.run(&["cookoff", "spec.md", "--agents", &agents]).fails("or later").notes(update);
        project.build(&["all", "--builder", agent]).fails("or later");
        project.run(&["doctor", "--agents", &agents]).exits(1).prints("or later");
        assert!(project.read("../asked").lines().all(|line| line == "--version"), "{agent}");
    }
}

#[test]
fn a_claude_whose_version_is_unknown_is_not_asked_for_its_login() {
    for (answer, is_fit) in [("echo Our own wrapper", true), ("echo broken >&2; exit 3", false)] {
        let project = Project::new();
        let asked = project.outside.join("asked");
        project.install("claude", &format!("echo \"$*\" >> {asked:?}; {answer}"));
        let ran = project.run(&["doctor", "--agents", "claude,claude"]);
        ran.exits(i32::from(!is_fit)).prints(if is_fit { "unchecked" } else { "broken" });
        assert!(project.read("../asked").lines().all(|line| line == "--version"), "{answer}");
    }
}

#[test]
fn a_report_names_variables_but_holds_no_key_and_no_home_folder() {
    let project = Project::with_spec(SPEC);
    project.install("codex", r#"echo "cannot use $OPENAI_API_KEY from $HOME/.codex" >&2; exit 3"#);
    let mut command = project.command(&["doctor", "--report"]);
    let ran =
        crate::support::Ran::from(command.env("OPENAI_API_KEY", "hunter-2").output().unwrap());
    let ran = ran.exits(1).prints("variables: OPENAI_API_KEY").prints("git: git version");
    assert!(!ran.prints("cannot use [masked] from ~/.codex").out.contains("hunter-2"));
}
