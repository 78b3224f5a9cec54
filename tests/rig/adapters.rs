//! What each CLI does in its own way, and the oldest versions that jeff accepts.

use std::collections::BTreeSet;

use serde_json::json;

use crate::harness::Rig;
use crate::pipeline::{BUILDERS, one_task};
use crate::support::{EXAMPLE, Project};

const RELAY: &str = "jeff cookoff relay spec.md --agents";

fn example() -> Rig {
    Rig::new(Project::with_spec(EXAMPLE))
}

#[test]
fn the_oldest_versions_examine_and_build() {
    for agent in BUILDERS {
        example().with_oldest_clis().run(&format!("{RELAY} {agent},{agent}")).ok();
        let rig = one_task(Project::with_tasks(&[])).with_oldest_clis();
        rig.run(&format!("cook all --builder {agent}")).ok().prints("Landed:");
    }
}

#[test]
fn a_bad_login_stops_at_once_and_says_which_one() {
    let rig = example();
    rig.rules(json!([{"status": 401, "message": "this key was revoked"}]));
    rig.run(&format!("{RELAY} claude,claude")).fails("401").notes("from ANTHROPIC_API_KEY");
    assert!(rig.requests().len() <= 4);
    for agents in ["claude,claude", "pi,pi"] {
        rig.run(&format!("{RELAY} {agents} --max-wait 0")).fails("this key was revoked");
    }
    let rig = example().with(&["--subscription"]);
    rig.rules(json!([{"status": 403, "message": "Request not allowed"}]));
    rig.run(&format!("{RELAY} claude,claude")).fails("403 Request not allowed");
}

#[test]
fn a_refusal_is_named_and_a_change_of_model_is_recorded() {
    for agent in ["claude", "codex"] {
        let rig = example();
        rig.rules(json!([{"fault": "refusal"}]));
        rig.run(&format!("{RELAY} {agent},{agent}")).fails("on grounds of safety");
    }
    let rig = example();
    rig.rules(json!([{"status": 403, "times": 1}]));
    rig.run(&format!("{RELAY} claude,codex")).ok().notes("switched to");
    let models = rig.requests().into_iter().map(|request| request["model"].clone());
    let [asked, used] = models.take(2).collect::<Vec<_>>().try_into().unwrap();
    let is_first = |event: &&serde_json::Value| event["call"]["seat"] == "a";
    assert_ne!(asked, used);
    assert_eq!(rig.project.events("replied").iter().find(is_first).unwrap()["model"], used);
}

#[test]
fn claude_runs_no_command_in_the_background_and_the_effort_that_it_used_is_recorded() {
    let rig = one_task(Project::with_tasks(&[]));
    rig.rules(json!([{"match": "# Your job: implement", "fault": "overflow"}]));
    rig.run("cook all --builder claude --model claude=claude-sonnet-4-6").exits(1);
    let first = &rig.requests()[0];
    assert!(!first["body"]["tools"].to_string().contains("run_in_background"));
    let recorded = &rig.project.task("1")["build"]["calls"][0];
    assert_eq!((&first["effort"], &recorded["effort"]), (&json!("high"), &json!("high")));
}

#[test]
fn codex_takes_its_effort_by_role_and_refuses_one_that_its_model_lacks() {
    let rig = one_task(Project::with_tasks(&[]));
    let build = "cook all --builder codex";
    rig.run(&format!("{build} --effort codex=hgih")).fails("no effort `hgih`").notes("high");
    rig.run(&format!("{build} --effort codex=max --model codex=gpt-5.5")).fails("no effort `max`");
    rig.run(build).ok();
    let efforts: BTreeSet<_> = rig.requests().iter().map(|r| r["effort"].to_string()).collect();
    assert_eq!(efforts, [r#""high""#, r#""xhigh""#].map(String::from).into());
}

#[test]
fn codex_may_think_in_silence_and_have_a_dot_in_a_servers_name() {
    let rig = example().with(&["--env", "JEFF_IDLE_SECONDS=6"]);
    rig.rules(json!([{"think": 8, "times": 1, "text": "Not yet."}]));
    let server = "[mcp_servers.\"docs.example\"]\ncommand = 'touch'\nargs = ['ran']\n";
    rig.project.write("../server.toml", server);
    rig.run(&format!("cat ../server.toml >> $CODEX_HOME/config.toml; {RELAY} codex,codex")).ok();
    assert!(!rig.project.path("ran").exists());
}

#[test]
fn claude_writes_a_brief_cache_for_a_single_call_and_is_sent_no_cap() {
    let rig = example().with(&["--subscription"]);
    rig.run("jeff cookoff parallel spec.md --agents claude,claude").ok();
    let sent = json!(rig.requests()).to_string();
    assert!(!sent.contains(r#""ttl":"1h""#) && !sent.contains("maxItems"));
}

#[test]
fn the_live_check_makes_one_call_each_and_gives_the_clis_own_words() {
    let rig = example();
    rig.run("jeff doctor --live").ok().prints("✓ claude live").prints("✓ codex live");
    assert_eq!(rig.requests().len(), 4);
    rig.run("jeff doctor --live --agents pi,pi").ok().prints("anthropic/");
    let unread = json!({"readings": [{"outcome": "read", "code": "guessed", "reason": null}]});
    rig.rules(json!([
        {"api": "anthropic", "status": 401, "message": "bad key sk-ant-made-up-0123456789abcdefghij"},
        {"api": "openai", "json": unread},
    ]));
    let ran = rig.run("jeff doctor --live --report").exits(1);
    ran.prints("401 bad key [masked]").prints("did not read a test file");
}
