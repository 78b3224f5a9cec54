//! Specialists' returns, each the least that is valid.

use serde_json::{Value, json};

fn run() -> Value {
    json!({"command": "make test", "output": "ran"})
}

pub fn plan(agent: &str, complexity: &str, audit: bool, refactor: Option<&str>) -> Value {
    json!({
        "stage": "plan", "agent_id": agent, "result": "red", "complexity": complexity, "auditRequired": audit,
        "refactorOpportunity": refactor, "slices": ["one"], "testFiles": ["t.sh"], "redRun": run(), "escalation": null,
    })
}

pub fn implement(agent: &str, dispute: Option<&str>) -> Value {
    json!({
        "stage": "implement", "agent_id": agent, "result": if dispute.is_some() { "kickback" } else { "green" },
        "files": ["a.rs"], "greenRun": run(), "kickback": dispute.map(|reason| json!({"to": "plan", "reason": reason})),
    })
}

pub fn refactor(agent: &str) -> Value {
    json!({"stage": "refactor", "agent_id": agent, "result": "clean", "files": [], "outsideDiff": [], "greenRun": run(), "summary": []})
}

pub fn finding(what: &str, class: &str, kick_to: &str) -> Value {
    json!({"file": "a.rs", "line": 3, "severity": "high", "class": class, "kickTo": kick_to, "what": what, "why": "It breaks."})
}

pub fn review(agent: &str, cycle: usize, findings: &[Value]) -> Value {
    let verdict = if findings.is_empty() { "pass" } else { "needs-work" };
    json!({"stage": "review", "agent_id": agent, "cycle": cycle, "verdict": verdict, "findings": findings, "evidence": [run()], "acLedger": []})
}

pub fn audit(agent: &str, cycle: usize, findings: &[Value]) -> Value {
    let mut audit = review(agent, cycle, findings);
    audit.as_object_mut().unwrap().remove("acLedger");
    audit["findings"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|finding| finding["cwe"] = Value::Null);
    audit["stage"] = "audit".into();
    audit["scan"] =
        json!({"command": "cook scan", "recommendation": "PASS", "reportPath": "scan.txt"});
    audit["coverage"] = jeff::tasks::returns::categories()
        .map(|name| json!({"category": name, "status": "covered_no_hits"}))
        .collect();
    audit
}

pub fn refute(agent: &str, cycle: usize, source: &str, what: &str, verdict: &str) -> Value {
    json!({
        "stage": "refute", "agent_id": agent, "cycle": cycle, "source": source, "finding": format!("a.rs:3 {what}"),
        "verdict": verdict, "rationale": "I traced it.", "evidence": [run()],
    })
}

/// `votes` are `(source, what, blocking votes)`. What does not survive is filed as task 2.
pub fn council(stage: &str, votes: &[(&str, &str, u64)]) -> Value {
    let members = ["integrity", "security", "pragmatist"]
        .map(|lens| json!({"agent_id": lens, "lens": lens, "temperature": null}));
    let vote = |(n, (source, what, votes)): (usize, &(&str, &str, u64))| json!({"id": format!("F{n}"), "summary": what, "source": source, "blockingVotes": votes, "survived": *votes >= 2, "followupTaskId": (*votes < 2).then_some(2)});
    let blocks = votes.iter().any(|(.., votes)| *votes >= 2);
    json!({"stage": "council", "council": {
        "convened": true, "stage": stage, "members": members, "findings": votes.iter().enumerate().map(vote).collect::<Vec<_>>(),
        "verdict": if blocks { "block" } else { "ship" }, "outcome": (!blocks).then_some("shipped"),
    }})
}
