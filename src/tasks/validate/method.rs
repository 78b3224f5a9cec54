//! States that jeff 3.6.2 accepts, though its own method forbids them.

use serde::Deserialize;
use serde_json::Value;

use super::invariants::{SOURCES, council, follow_ups, implementer, items, judge_ids};
use crate::tasks::{
    Attempt, BuildState, Convergence, HitRuling, LandsOn, Origin, PointVerdict, Prerequisite,
    TaskId, TaskPlan,
};

/// The keys that jeff 3.6.2 does not look into, and that a build could not read.
pub fn unreadable(task: &Value) -> impl Iterator<Item = String> {
    fn check<'a, T: Deserialize<'a>>(task: &'a Value, key: &str) -> Option<String> {
        let error = T::deserialize(task.get(key)?).err()?;
        Some(format!("its `{key}` cannot be read: {error}"))
    }
    [
        check::<Option<TaskPlan>>(task, "plan"),
        check::<Option<Origin>>(task, "ticket"),
        check::<Option<BuildState>>(task, "build"),
        check::<bool>(task, "captured"),
        check::<Option<String>>(task, "issue"),
        check::<Option<LandsOn>>(task, "landsOn"),
        check::<Vec<Prerequisite>>(task, "needs"),
        check::<Vec<TaskId>>(task, "awaitedBy"),
        check::<Vec<Attempt>>(task, "earlierAttempts"),
        check::<Option<String>>(task, "finding"),
        check::<Option<usize>>(task, "loopsFrom"),
        check::<Vec<Convergence>>(task, "earlierCouncils"),
        check::<Vec<PointVerdict>>(&task["review"], "pointVerdicts"),
        check::<Vec<PointVerdict>>(&task["review2"], "pointVerdicts"),
        check::<Vec<HitRuling>>(&task["audit"], "hitRulings"),
    ]
    .into_iter()
    .flatten()
}

pub fn breaches(task: &Value) -> Vec<&'static str> {
    let is_done = task["status"] == "done";
    let ids = |source| judge_ids(task, source).into_iter().flatten();
    let (audit, has_auditor) = (&task["audit"], ids("audit").next().is_some());
    let hides_a_blocker = |source: &str| {
        task[source]["verdict"] == "pass"
            && items(&task[source]["findings"]).iter().any(|finding| finding["class"] == "blocking")
    };
    let mut rules = vec![
        (
            is_done
                && audit["required"] == true
                && audit["verdict"] == "na"
                && audit["audit_agent_id"].is_null(),
            "it is done, but its required audit never ran",
        ),
        (is_done && audit["verdict"] == "pass" && !has_auditor, "its audit passed with no auditor"),
        (ids("audit").any(|id| Some(id) == implementer(task)), "the auditor is the implementer"),
        (
            ids("review").any(|first| ids("review2").any(|second| first == second)),
            "both reviews are by one agent",
        ),
        (is_done && implementer(task).is_none(), "it is done with no implementer"),
        (
            is_done
                && task["tests"]["green"] == true
                && items(&task["tests"]["evidence"]).is_empty(),
            "its tests are green with no evidence",
        ),
        (
            is_done && SOURCES.into_iter().any(hides_a_blocker),
            "it is done, but a record that says pass holds a blocking finding",
        ),
        (is_done != (task["stage"] == "done"), "only one of its status and its stage is done"),
    ];
    if let Some(council) = council(task) {
        let convergence = &task["convergence"];
        let count = convergence["stages"][council["stage"].as_str().unwrap_or_default()]["blockingKickbacks"].as_f64();
        let cycles = || items(&task["judgmentHistory"]).iter().chain([task]);
        let was_raised = |voted: &Value| {
            let mut findings = cycles().flat_map(|cycle| {
                SOURCES
                    .into_iter()
                    .filter(|source| voted.get("source").is_none_or(|named| named == source))
                    .flat_map(|source| items(&cycle[source]["findings"]))
            });
            findings.any(|finding| finding["what"] == voted["summary"])
        };
        let own_id = TaskId::deserialize(&task["id"]).ok();
        rules.extend([
            (count < convergence["cap"].as_f64(), "its council met below the cap"),
            (
                !items(&council["findings"]).iter().all(was_raised),
                "its council voted on a finding that no judge raised",
            ),
            (
                council["verdict"] == "block" && council["outcome"] == "shipped",
                "its council blocked it, yet the outcome is shipped",
            ),
            (follow_ups(task).any(|id| Some(id) == own_id), "it is its own follow-up"),
        ]);
    }
    rules.into_iter().filter_map(|(is_broken, why)| is_broken.then_some(why)).collect()
}
