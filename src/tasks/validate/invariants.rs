//! The rules of jeff 3.6.2 that one task decides alone. The task fits the schema.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::tasks::TaskId;

/// A marker, and what is wrong.
pub type Breach = (&'static str, String);

pub const SOURCES: [&str; 3] = ["review", "review2", "audit"];

/// Collects the rules that a task breaks.
#[derive(Default)]
struct Rules(Vec<Breach>);

pub fn breaches(task: &Value) -> Vec<Breach> {
    let mut rules = Rules::default();
    rules.basics(task);
    rules.separation(task);
    if task["status"] == "done" {
        rules.done(task);
    }
    if let Some(convergence) = task.get("convergence") {
        rules.counters(convergence);
    }
    if let Some(council) = council(task) {
        rules.members(task, council);
        rules.votes(task, council);
    }
    rules.0
}

/// The council, if it has been convened.
pub fn council(task: &Value) -> Option<&Value> {
    Some(&task["convergence"]["council"]).filter(|council| council["convened"] == true)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A judge's two ids: the one in `agents`, and the one in its record.
pub fn judge_ids<'a>(task: &'a Value, source: &str) -> [Option<&'a str>; 2] {
    let (in_agents, in_record) = match source {
        "review" => ("reviewer_agent_id", "reviewer_agent_id"),
        "review2" => ("reviewer2_agent_id", "reviewer_agent_id"),
        _ => ("audit_agent_id", "audit_agent_id"),
    };
    [task["agents"][in_agents].as_str(), task[source][in_record].as_str()]
}

pub fn implementer(task: &Value) -> Option<&str> {
    task["agents"]["implementer_agent_id"].as_str()
}

/// The tasks that the council's demoted findings were filed as.
pub fn follow_ups(task: &Value) -> impl Iterator<Item = TaskId> {
    let findings = council(task).into_iter().flat_map(|council| items(&council["findings"]));
    findings
        .filter(|finding| finding["survived"] == false)
        .filter_map(|finding| TaskId::deserialize(&finding["followupTaskId"]).ok())
}

impl Rules {
    fn forbid(&mut self, marker: &'static str, is_broken: bool, why: impl Into<String>) {
        if is_broken {
            self.0.push((marker, why.into()));
        }
    }

    fn basics(&mut self, task: &Value) {
        let is_blank = |key: &str| task[key].as_str().is_none_or(str::is_empty);
        self.forbid("required", is_blank("title"), "its title is empty");
        self.forbid("required", is_blank("slug"), "its slug is empty");
        self.forbid(
            "reason",
            task["status"] == "blocked" && is_blank("blockedReason"),
            "it is blocked with no blockedReason",
        );
        self.forbid(
            "reason",
            task["status"] == "abandoned" && is_blank("abandonReason"),
            "it is abandoned with no abandonReason",
        );
    }

    fn separation(&mut self, task: &Value) {
        let is_implementer = |id: Option<&str>| id.is_some() && id == implementer(task);
        self.forbid(
            "inv1",
            is_implementer(task["tests"]["authored_by_agent_id"].as_str()),
            "the implementer also wrote the tests",
        );
        for (source, ids_needed) in [("review", 1), ("review2", 2)] {
            let ids = judge_ids(task, source);
            let has_verdict =
                task[source]["verdict"] == "pass" || task[source]["verdict"] == "needs-work";
            let problem = match ids {
                _ if ids.into_iter().any(is_implementer) => "is by the implementer",
                [Some(in_agents), Some(in_record)] if in_agents != in_record => {
                    "names another reviewer than `agents` does"
                }
                _ if has_verdict && ids.iter().flatten().count() < ids_needed => {
                    "has a verdict but lacks its reviewer's id"
                }
                _ => continue,
            };
            self.0.push(("inv2", format!("{source} {problem}")));
        }
    }

    fn done(&mut self, task: &Value) {
        let tests = &task["tests"];
        let is_sound =
            |gate: &Value| gate["green"] == true && gate["clean"] == true && gate["hash"] != "";
        self.forbid(
            "gate",
            !tests.get("gate").is_none_or(is_sound),
            "it is done, but its gate is not green and clean at a commit",
        );

        let author = tests["authored_by_agent_id"].as_str();
        let is_tested = tests["green"] == true && author.is_some() && author != implementer(task);
        let is_excused = tests["green"] == "na"
            && !items(&tests["evidence"]).is_empty()
            && task["review"]["verdict"] == "pass";
        self.forbid(
            "inv4",
            !is_tested && !is_excused,
            "it is done without green tests by a separate author, or a reviewed \"na\"",
        );

        let passes = |source: &str| task[source]["verdict"] == "pass" || is_waived(task, source);
        let has_retired_id = ["plan_agent_id", "test_author_agent_id"]
            .iter()
            .any(|key| task["agents"].get(key).is_some());
        let needs_one_review =
            task["complexity"] == "simple" || (task.get("review2").is_none() && has_retired_id);
        self.forbid("inv4", !passes("review"), "it is done, but review has not passed");
        self.forbid(
            "inv4",
            !task["review2"].is_object() && !needs_one_review,
            "it is complex and done, but has no review2",
        );
        self.forbid(
            "inv4",
            task["review2"].is_object() && !passes("review2"),
            "it is done, but review2 has not passed",
        );
        self.forbid(
            "inv4",
            task["audit"]["verdict"] != "na" && !passes("audit"),
            "it is done, but the audit has not passed",
        );
    }

    fn counters(&mut self, convergence: &Value) {
        let cap = convergence["cap"].as_f64().unwrap_or_default();
        let is_within = |stage: &str| {
            convergence["stages"][stage]["blockingKickbacks"]
                .as_f64()
                .is_some_and(|count| (0.0..=cap).contains(&count))
        };
        self.forbid("inv7", cap < 1.0, "its cap is below 1");
        self.forbid(
            "inv7",
            !is_within("review") || !is_within("audit"),
            "a kickback counter is outside 0 to the cap",
        );
        let council = &convergence["council"];
        self.forbid(
            "inv8",
            council["convened"] == false && council["verdict"] == "block",
            "a council that never met has blocked it",
        );
    }

    fn members(&mut self, task: &Value, council: &Value) {
        let members = items(&council["members"]);
        let distinct = |key: &str| {
            members.iter().map(|member| member[key].as_str()).collect::<HashSet<_>>().len()
        };
        self.forbid(
            "inv8",
            [members.len(), distinct("lens"), distinct("agent_id")] != [3; 3],
            "its council is not three agents, one for each lens",
        );
        self.forbid("inv8", council["stage"].is_null(), "its council has no stage");

        let judges = SOURCES.into_iter().flat_map(|source| judge_ids(task, source));
        let findings = SOURCES.into_iter().flat_map(|source| items(&task[source]["findings"]));
        let refuters = findings.map(|finding| finding["refute"]["agent_id"].as_str());
        let mut active =
            judges.chain(refuters).chain([implementer(task)]).flatten().filter(|id| !id.is_empty());
        let has_a_stake = active.any(|id| members.iter().any(|member| member["agent_id"] == id));
        self.forbid("inv8", has_a_stake, "a council member also implemented, judged or refuted it");
    }

    fn votes(&mut self, task: &Value, council: &Value) {
        let findings = items(&council["findings"]);
        self.forbid("inv9", findings.is_empty(), "its council has no findings");
        for finding in findings {
            let (name, votes) =
                (&finding["id"], finding["blockingVotes"].as_f64().unwrap_or_default());
            let (survived, is_filed) =
                (finding["survived"] == true, !finding["followupTaskId"].is_null());
            self.forbid(
                "inv9",
                !(0.0..=3.0).contains(&votes),
                format!("finding {name} has {votes} votes of 3"),
            );
            self.forbid(
                "inv9",
                survived != (votes >= 2.0),
                format!("`survived` of finding {name} goes against its votes"),
            );
            self.forbid(
                "inv10",
                survived && is_filed,
                format!("finding {name} survived, yet has a follow-up task"),
            );
            self.forbid(
                "inv10",
                !survived && !is_filed,
                format!("finding {name} did not survive, yet has no follow-up task"),
            );
        }
        let due = if findings.iter().any(|finding| finding["survived"] == true) {
            "block"
        } else {
            "ship"
        };
        self.forbid(
            "inv9",
            council["verdict"] != due,
            format!("by its votes the council's verdict is {due}"),
        );

        if council["verdict"] == "block" {
            // Abandoning is a way out for the operator, though 3.6.2 refuses it.
            let waits = task["status"] == "blocked" || task["status"] == "abandoned";
            self.forbid(
                "inv11",
                council["outcome"] == "blocked-to-operator" && !waits,
                "its council sent it to the operator, but it is not blocked",
            );
            self.forbid(
                "inv11",
                task["status"] == "done" && council["outcome"] != "scoped-fix-shipped",
                "it is done over a council's block, with no scoped fix",
            );
        }
    }
}

/// Whether a council shipped the task over this judge's findings.
fn is_waived(task: &Value, source: &str) -> bool {
    council(task)
        .filter(|council| council["verdict"] == "ship" && council["outcome"] == "shipped")
        .is_some_and(|council| {
            let stage = source.trim_end_matches('2');
            items(&council["findings"]).iter().any(|finding| {
                finding.get("source").map_or(council["stage"] == stage, |named| named == source)
            })
        })
}
