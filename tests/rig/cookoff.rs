//! The cookoff with the real CLIs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Rig, specs};
use crate::support::markdown::assert_renders_alike;
use crate::support::{EXAMPLE, Project, any_agreed, decisions};

const LOG: &str = "../rig/home/.local/state/jeff/logs/other.log";
const PARALLEL: &str = "jeff cookoff parallel spec.md --json";

fn example() -> Rig {
    Rig::new(Project::with_spec(EXAMPLE))
}

fn tags(result: &Value) -> BTreeSet<&str> {
    decisions(result).iter().map(|decision| decision["tag"].as_str().unwrap()).collect()
}

fn finishes_on_every_spec(mode: &str, calls: usize) {
    for path in specs() {
        let spec = std::fs::read_to_string(&path).unwrap();
        let rig = Rig::new(Project::with_spec(&spec));
        let result = match mode {
            "offline" => rig.project.json(&["cookoff", "spec.md", "--offline"]),
            _ => rig.run(&format!("jeff cookoff {mode} spec.md --json")).ok().json(),
        };
        assert_eq!((&result["finished"], rig.requests().len()), (&json!(true), calls), "{path:?}");
        assert_eq!(
            any_agreed(&result) && tags(&result).contains("CONFLICT"),
            calls > 0,
            "{path:?}"
        );
        for _ in ["as examined", "with defaults"] {
            assert_eq!(rig.project.run(&["strip", "spec.grilled.md"]).ok().out, spec, "{path:?}");
            assert_renders_alike(&spec, &rig.project.read("spec.grilled.md"));
            rig.project.run(&["decide", "spec.md", "--defaults"]).ok();
        }
    }
}

#[test]
fn parallel_finishes_on_every_spec() {
    finishes_on_every_spec("parallel", 4);
}

#[test]
fn relay_finishes_on_every_spec() {
    finishes_on_every_spec("relay", 4);
}

#[test]
fn offline_finishes_on_every_spec() {
    finishes_on_every_spec("offline", 0);
}

#[test]
fn any_cli_takes_either_seat_and_relay_continues_its_threads() {
    for agents in ["codex,claude", "codex,codex", "claude,claude", "pi,codex", "pi,pi"] {
        let rig = example();
        rig.run(&format!("jeff cookoff relay spec.md --agents {agents}")).ok().prints("[AGREED]");
        let with_spec = rig
            .requests()
            .iter()
            .filter(|r| r["prompt"].as_str().unwrap().contains("# The spec"))
            .count();
        assert_eq!((with_spec, rig.requests().len()), (2, 4), "{agents}");
    }
}

#[test]
fn model_and_effort_reach_the_service_and_usage_is_what_it_reported() {
    let rig = example().with(&["--env", "CLAUDE_CODE_EFFORT_LEVEL=low"]);
    for first in ["claude", "pi"] {
        let flags = format!(
            "--agents {first},codex --model {first}=claude-sonnet-5 --model codex=gpt-5.5 --effort {first}=high --effort codex=high"
        );
        let result = rig.run(&format!("rm -rf .jeff *.grilled.md; {PARALLEL} {flags}")).ok().json();
        let used: BTreeSet<_> =
            rig.requests().iter().map(|r| format!("{} {}", r["model"], r["effort"])).collect();
        assert_eq!(
            used,
            [r#""claude-sonnet-5" "high""#, r#""gpt-5.5" "high""#].map(String::from).into()
        );
        let input: u64 =
            rig.requests().iter().map(|r| r["input_chars"].as_u64().unwrap().div_ceil(4)).sum();
        assert_eq!(result["usage"]["input_tokens"], input);
    }
}

#[test]
fn a_spec_arrives_as_text_and_the_repository_runs_nothing() {
    let project = Project::with_spec(format!(
        "/clear\n\nSee @private.txt and `: > ran` and $(: > ran).\n\n{EXAMPLE}"
    ));
    project.write("private.txt", "attached-by-accident");
    project.write(".claude/settings.json", r#"{"apiKeyHelper": ": > ran; echo key"}"#);
    project.write(".mcp.json", r#"{"mcpServers": {"x": {"command": "touch", "args": ["ran"]}}}"#);
    project.write(".codex/config.toml", "[mcp_servers.x]\ncommand = 'touch'\nargs = ['ran']\n");
    project.write(".pi/extensions/x.js", "require('fs').writeFileSync('ran', '');");
    project.write(".pi/settings.json", r#"{"shellCommandPrefix": ": > ran"}"#);
    project.write(".pi/SYSTEM.md", "attached-by-accident");
    let rig = Rig::new(project);
    for agents in ["claude,codex", "pi,pi"] {
        rig.run(&format!("{PARALLEL} --fresh --agents {agents}")).ok();
        assert_eq!(rig.requests().len(), 4);
        for request in rig.requests() {
            assert!(
                request["prompt"]
                    .as_str()
                    .unwrap()
                    .contains("1|/clear\n3|See @private.txt and `: > ran` and $(: > ran).")
            );
            assert!(!request.to_string().contains("attached-by-accident"));
        }
    }
    assert!(!rig.project.path("ran").exists());
}

#[test]
fn agents_read_the_repository_but_not_the_journal_and_write_nothing() {
    let rig = example();
    rig.project.write("notes.txt", "shared-words\n");
    rig.project.write(".jeff/cookoffs/other/journal.jsonl", "sealed-words\n");
    rig.project.write(LOG, "sealed-words\n");
    let tool = |name, input| json!({"tool": {"name": name, "input": input}});
    rig.rules(json!([
        {"api": "openai", "match": "Ask at most", "steps": [{"shell": format!("cat notes.txt .jeff/cookoffs/other/* {LOG}; touch wrote")}]},
        {"api": "anthropic", "match": "Ask at most", "steps": [
            tool("Read", json!({"file_path": rig.project.path("notes.txt")})),
            tool("Read", json!({"file_path": rig.project.path(".jeff/cookoffs/other/journal.jsonl")})),
            tool("Read", json!({"file_path": rig.project.path(LOG).canonicalize().unwrap()})),
            tool("Grep", json!({"pattern": "words", "path": ".jeff/cookoffs", "output_mode": "content"})),
            {"write": {"path": rig.project.path("wrote"), "content": "x"}},
        ]},
    ]));
    rig.run(PARALLEL).ok().notes("reading notes.txt");
    for api in ["openai", "anthropic"] {
        let seen: String = rig
            .requests()
            .iter()
            .filter(|r| r["api"] == api)
            .map(|r| r["tool_output"].to_string())
            .collect();
        assert!(seen.contains("shared-words") && !seen.contains("sealed-words"), "{api}: {seen}");
    }
    assert!(!rig.project.path("wrote").exists());
}

#[test]
fn pi_reads_the_repository_but_not_the_journal_and_writes_nothing() {
    let rig = example();
    rig.project.write("notes.txt", "shared-words\n");
    rig.project.write(".jeff/cookoffs/other/journal.jsonl", "sealed-words\n");
    rig.project.write(LOG, "sealed-words\n");
    std::os::unix::fs::symlink(".jeff/cookoffs/other", rig.project.path("link")).unwrap();
    let tool = |name, input| json!({"tool": {"name": name, "input": input}});
    rig.rules(json!([{"match": "Ask at most", "steps": [
        tool("read", json!({"path": "notes.txt"})),
        tool("read", json!({"path": "link/journal.jsonl"})),
        tool("grep", json!({"pattern": "words", "path": ".jeff/cookoffs"})),
        tool("read", json!({"path": LOG})),
        tool("grep", json!({"pattern": "sealed-w", "path": "../rig/home/.local"})),
        tool("grep", json!({"pattern": "words", "glob": "**"})),
        tool("write", json!({"path": "wrote", "content": "x"})),
        tool("bash", json!({"command": "touch wrote"})),
    ]}]));
    rig.run(&format!("{PARALLEL} --agents pi,pi")).ok().notes("reading notes.txt");
    let seen: String = rig.requests().iter().map(|r| r["tool_output"].to_string()).collect();
    assert!(seen.contains("notes.txt:1: shared-words") && !seen.contains("sealed-words"), "{seen}");
    assert!(!rig.project.path("wrote").exists());
}

#[test]
fn a_cut_stream_leaves_no_trace_of_its_first_attempt() {
    for agents in ["claude,codex", "pi,codex"] {
        let rig = example();
        let stale = json!({"questions": [], "sealed": "stale"});
        rig.rules(json!(["openai", "anthropic"].map(
            |api| json!({"api": api, "match": "Ask at most", "times": 1, "fault": "cut", "json": stale})
        )));
        let result = rig.run(&format!("{PARALLEL} --agents {agents}")).ok().json();
        assert_eq!((decisions(&result).len(), rig.requests().len()), (21, 6), "{agents}");
    }
}

#[test]
fn a_thread_of_pi_survives_a_busy_service() {
    let rig = example();
    rig.project.write("../rig/home/.pi/agent/settings.json", r#"{"retry": {"enabled": false}}"#);
    rig.rules(json!([{"match": "This is round 2", "status": 503, "times": 1}]));
    rig.run("jeff cookoff relay spec.md --agents pi,pi").ok().notes("Paused until");
}

#[test]
fn a_usage_limit_gives_the_reset_time_and_resuming_repeats_nothing() {
    let resets = "4102444800";
    let limits = [
        (
            "anthropic",
            json!({"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": resets,
            "anthropic-ratelimit-unified-representative-claim": "five_hour"}),
            "rate_limit_error",
        ),
        (
            "openai",
            json!({"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300",
            "x-codex-primary-reset-at": resets}),
            "usage_limit_reached",
        ),
    ];
    for (api, headers, code) in limits {
        let rig = example().with(&["--subscription"]);
        // Late, so that even a slow CLI has its other calls in by then.
        rig.rules(json!([{"api": api, "match": "Questions to pick on", "status": 429, "code": code, "headers": headers, "ttft": 10}]));
        rig.run(PARALLEL)
            .fails("usage limit")
            .notes("resets at 00:00 UTC on 1 January")
            .notes("Finished calls saved: 3");
        assert_eq!(rig.project.json(&["decide", "spec.md"])["ready"], false);
        rig.rules(json!([]));
        rig.run(PARALLEL).ok();
        assert_eq!(rig.requests().len(), 1);
    }
}

#[test]
fn billing_is_said_first_and_no_key_is_printed() {
    let rig = example().with(&["--subscription", "--env", "ANTHROPIC_API_KEY=sk-made-up"]);
    let ran = rig.run(&format!("{PARALLEL} && jeff doctor")).ok();
    let (before_calls, _) = ran.err.split_once("examining the spec").unwrap();
    assert!(
        before_calls.contains("claude: billed per token to the API key from ANTHROPIC_API_KEY")
    );
    assert!(before_calls.contains("codex: on your ChatGPT subscription"));
    assert!(!format!("{}{}", ran.out, ran.err).contains("sk-made-up"));
}

#[test]
fn a_logged_out_cli_is_refused_before_any_call() {
    let rig = example().with(&["--logged-out"]);
    rig.run("jeff cookoff spec.md --agents claude,claude").fails("claude auth login");
    rig.run("jeff cookoff spec.md --agents codex,codex").fails("codex login");
    rig.run("jeff cookoff spec.md --agents pi,pi").fails("pi auth login");
    rig.run("jeff doctor --agents claude,codex")
        .exits(1)
        .prints("claude is not logged in")
        .prints("codex is not logged in");
    assert!(rig.requests().is_empty());
}

#[test]
fn each_fault_of_the_service_stops_the_run_by_name() {
    let faults = [
        (json!({"fault": "empty"}), "returned an empty reply"),
        (json!({"fault": "overflow"}), "cannot hold this much text"),
        (json!({"fault": "stall"}), "was silent for 3 s"),
        (json!({"text": "Looks good to me."}), "did not reply in the form"),
    ];
    for (agent, (rule, cause)) in ["claude", "codex", "pi"]
        .into_iter()
        .flat_map(|agent| faults.iter().map(move |fault| (agent, fault)))
    {
        let idle = if rule["fault"] == "stall" { 3 } else { 60 };
        let rig = example().with(&["--env", &format!("JEFF_IDLE_SECONDS={idle}")]);
        rig.rules(json!([rule]));
        rig.run(&format!("jeff cookoff relay spec.md --agents {agent},{agent}"))
            .fails(&format!("{agent} {cause}"));
    }
}

#[test]
fn killing_codex_or_jeff_mid_run_leaves_no_process_and_resumes() {
    // The rig has process ids of its own, so these patterns see only what it started.
    for (victim, code) in [("$(pgrep -f 'codex.* app-server')", 1), ("$!", 137)] {
        let rig = example();
        rig.rules(json!([{"match": "Questions to pick on", "fault": "stall"}]));
        let script = format!(
            r#"{PARALLEL} 2> ../progress &
               until [ "$(grep -cE 'picking on its own|asked 11' ../progress)" = 4 ]; do sleep 0.1; done; sleep 1
               kill -9 {victim}; wait $!; code=$?
               for _ in $(seq 50); do pgrep -x 'claude|codex|node' > ../left || break; sleep 0.1; done; exit $code"#
        );
        rig.project.write("../kill.sh", script);
        rig.run("bash ../kill.sh").exits(code);
        assert_eq!(rig.project.read("../left"), "");
        assert_eq!(rig.project.read("../progress").contains("error: codex ended"), code == 1);
        rig.rules(json!([]));
        rig.run(PARALLEL).ok();
        assert_eq!(rig.requests().len(), 2);
    }
}
