//! Outages, usage limits, paid overage and cost, with the real CLIs.

use serde_json::{Value, json};

use crate::harness::Rig;
use crate::pipeline::{BUILDERS, DOUBLE, one_task};
use crate::support::{EXAMPLE, Project};

const IMPLEMENT: &str = "# Your job: implement";

/// Each CLI's own retries take minutes, and jeff's part only begins after them.
fn without_retries(rig: Rig) -> Rig {
    rig.project.write("../rig/home/.pi/agent/settings.json", r#"{"retry": {"enabled": false}}"#);
    rig.run(
        "printf 'request_max_retries = 0\\nstream_max_retries = 0\\n' > ../retries; \
             sed -i '/^requires_openai_auth/r ../retries' $CODEX_HOME/config.toml",
    )
    .ok();
    rig.with(&["--env", "CLAUDE_CODE_MAX_RETRIES=0"])
}

/// The headers of a plan that is used up until `resets`, with paid usage to fall back on or not.
fn spent_plan(resets: &str, can_pay: bool) -> Value {
    json!({
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": resets,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-overage-status": if can_pay { "allowed" } else { "rejected" },
        "x-codex-primary-used-percent": "100",
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": resets,
        "x-codex-credits-has-credits": can_pay.to_string(),
        "x-codex-credits-unlimited": "false",
    })
}

fn usage_limit(builder: &str, resets: &str) -> Value {
    let code = if builder == "codex" { "usage_limit_reached" } else { "rate_limit_error" };
    json!({"match": IMPLEMENT, "step": 1, "times": 1, "status": 429, "code": code,
        "headers": spent_plan(resets, false)})
}

/// The steps of the implementer's requests. A thread that is resumed does not go back to 0.
fn steps(rig: &Rig) -> Vec<u64> {
    let mut requests = rig.requests();
    requests.retain(|request| request["prompt"].as_str().unwrap().contains(IMPLEMENT));
    requests.iter().map(|request| request["step"].as_u64().unwrap()).collect()
}

#[test]
fn an_outage_pauses_the_build_and_the_specialist_goes_on_in_its_thread() {
    for builder in BUILDERS {
        let rig = without_retries(one_task(Project::with_tasks(&[])));
        rig.rules(json!([
            {"match": "# Your job: plan", "times": 1, "status": 529},
            {"match": IMPLEMENT, "step": 1, "times": 1, "fault": "drop"},
        ]));
        let ran = rig.run(&format!("cook all --builder {builder}")).ok().prints("Landed:");
        assert_eq!(ran.err.matches("Paused until").count(), 2, "{builder}: {}", ran.err);
        assert_eq!(steps(&rig), [0, 1, 1], "{builder}");
        assert_eq!(rig.project.landed("main").len(), 1);
    }
}

#[test]
fn a_specialist_whose_thread_is_lost_starts_over_and_is_told_of_its_edits() {
    let rig = without_retries(one_task(Project::with_tasks(&[])));
    // A file in the place of the folder where Claude Code saves its threads.
    rig.project.write("../rig/home/.claude/projects", "");
    rig.rules(json!([{"match": IMPLEMENT, "step": 1, "times": 1, "status": 529}]));
    rig.run("cook all --builder claude").ok().prints("Landed:");
    assert_eq!(steps(&rig), [0, 1, 0, 1]);
    assert!(json!(rig.requests()).to_string().contains("An earlier try at this was cut off"));
}

#[test]
fn a_usage_limit_is_waited_out() {
    for builder in ["claude", "codex"] {
        let rig = one_task(Project::with_tasks(&[])).with(&["--subscription"]);
        rig.rules(json!([usage_limit(builder, "+2")]));
        rig.run(&format!("cook all --builder {builder}"))
            .ok()
            .notes(&format!("UTC: {builder} has reached its usage limit"))
            .prints("Landed:");
        assert_eq!(steps(&rig), [0, 1, 1], "{builder}");
    }
}

#[test]
fn an_outage_that_outlasts_the_wait_starts_no_further_task() {
    let rig = without_retries(one_task(Project::with_tasks(&[])));
    rig.project.cook(&["add", "Add another", "--body", DOUBLE]).ok();
    rig.project.cook(&["lock", "2"]).ok();
    rig.rules(json!([{"status": 529}]));
    rig.run("cook all --builder claude --jobs 1 --max-wait 3s")
        .exits(1)
        .prints("A longer --max-wait")
        .prints("the build was stopped");
    assert_eq!(rig.requests().len(), 2);
}

#[test]
fn the_screen_shows_until_when_the_build_is_paused_and_can_stop_it() {
    let rig = one_task(Project::with_tasks(&[])).with(&["--subscription"]);
    rig.rules(json!([usage_limit("codex", "+3600")]));
    let mut screen = rig.screen("jeff tui --builder codex");
    screen.shows("5 Tasks").press("5").shows("Add double").press("B");
    screen.shows("The build goes on by itself").shows("Paused until").shows("of about 100k");
    screen.press("!").shows("no build is running");
}

#[test]
fn a_paused_cookoff_says_why_on_the_screen() {
    let rig = Rig::new(Project::with_spec(EXAMPLE)).with(&["--subscription"]);
    rig.rules(json!([{"api": "anthropic", "status": 429, "headers": spent_plan("+3600", false)}]));
    rig.screen("jeff cookoff spec.md --max-wait 2h").shows("claude has reached its usage limit");
}

#[test]
fn overage_is_not_spent_unless_it_is_allowed() {
    for builder in ["claude", "codex"] {
        let rig = one_task(Project::with_tasks(&[])).with(&["--subscription"]);
        let build = format!("cook all --builder {builder}");
        // The command outlasts the moment that jeff needs to end the turn.
        let charged = |resets, command| json!([{"match": IMPLEMENT, "shell": command, "headers": spent_plan(resets, true)}]);
        rig.rules(charged("4102444800", "sleep 3"));
        rig.run(&build).exits(1).prints("charged as extra usage").prints("--allow-overage");
        assert_eq!(steps(&rig), [0], "{builder}");
        rig.rules(charged("4102444800", "mkdir tools; echo 'echo 8' > tools/double.sh"));
        rig.run(&format!("{build} --allow-overage")).ok().prints("Landed:");
    }
}

#[test]
fn a_reply_that_reaches_the_limit_is_kept_and_the_next_call_waits() {
    for builder in ["claude", "codex"] {
        let rig = one_task(Project::with_tasks(&[])).with(&["--subscription"]);
        let reply = json!({"packages": [], "dispute": null, "question": null});
        rig.rules(json!([{"match": IMPLEMENT, "step": 1, "json": reply,
            "headers": spent_plan("+1", true)}]));
        rig.run(&format!("cook all --builder {builder}")).ok().prints("Landed:");
        assert_eq!(steps(&rig), [0, 1], "{builder}");
    }
}

#[test]
fn pi_on_a_claude_subscription_needs_overage_to_be_allowed() {
    let rig = Rig::new(Project::new()).with(&["--logged-out"]);
    let login = json!({"type": "oauth", "access": "made-up", "refresh": "made-up", "expires": 4_102_444_800_000_u64});
    rig.project.write("../rig/home/.pi/agent/auth.json", json!({"anthropic": login}).to_string());
    rig.run("jeff doctor --agents pi,pi").exits(1).prints("--allow-overage");
    rig.run("jeff doctor --agents pi,pi --allow-overage").ok().prints("billed per token");
}

#[test]
fn a_cookoff_rides_out_a_short_outage() {
    let rig = without_retries(Rig::new(Project::with_spec(EXAMPLE)));
    rig.rules(json!(
        ["openai", "anthropic"].map(|api| json!({"api": api, "times": 2, "status": 529}))
    ));
    rig.run("jeff cookoff parallel spec.md")
        .ok()
        .notes("Expect about 4 calls")
        .notes("Paused until")
        .notes("The cookoff took 4 calls");
}

#[test]
fn cost_is_kept_by_vendor_and_a_resumed_thread_is_not_counted_twice() {
    let rig = Rig::new(Project::with_spec(EXAMPLE));
    let result = rig.run("jeff cookoff relay spec.md --json").ok().json();
    let [claude, codex] = ["claude", "codex"].map(|agent| &result["cost"]["agents"][agent]);
    let tokens = |key: &str| claude[key].as_u64().unwrap();
    // The list prices of the pinned CLI's model, in dollars for a million tokens.
    assert_eq!(claude["micro_usd"], 4 * tokens("input_tokens") + 20 * tokens("output_tokens"));
    assert_eq!((&claude["calls"], &codex["micro_usd"]), (&json!(2), &Value::Null));
}

#[test]
fn cache_reads_stand_apart_and_weigh_a_tenth_in_a_budget() {
    for builder in BUILDERS {
        let rig = one_task(Project::with_tasks(&[])).with(&["--cached", "1"]);
        rig.run(&format!("cook all --builder {builder} --budget 25k"))
            .ok()
            .notes("expect about 5 calls")
            .prints("more from its cache");
        let read = rig.requests().into_iter().map(|r| r["input_chars"].as_u64().unwrap() / 4);
        assert!(read.sum::<u64>() > 25_000, "{builder}");
    }
}
