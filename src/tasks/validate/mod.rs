//! Validation. The first phase that finds a fault reports all of its own and ends the run.
//!
//! Each file is judged alone and boiled down to a [`Summary`], so a store is never in memory whole.

mod invariants;
mod method;

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Origin, Priority, Stage, Status, TaskId, profile, schema};
use crate::sys::text::parse_json;
use invariants::Breach;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleSet {
    Full,
    Lite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Parse,
    Schema,
    Gate,
    Rules,
    Profile,
    /// States that jeff 3.6.2 accepts though its method forbids them.
    Method,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Violation {
    pub file: String,
    pub message: String,
    pub marker: &'static str,
}

/// One `task.json`, judged alone.
#[derive(Debug, Clone)]
pub struct Examined {
    pub file: String,
    /// `None` if it does not fit the schema.
    pub summary: Option<Summary>,
    pub faults: Vec<Violation>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Its `task.json`, from the root.
    #[serde(skip)]
    pub file: String,
    pub id: TaskId,
    pub status: Status,
    pub stage: Stage,
    pub priority: Priority,
    pub title: String,
    pub deps: Vec<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_ref: Option<String>,
    #[serde(skip)]
    pub ticket: Option<Origin>,
    #[serde(skip)]
    pub follow_ups: Vec<TaskId>,
}

/// What validation needs of a store beside its tasks.
#[derive(Debug, Clone)]
pub struct StoreContext {
    pub mode: RuleSet,
    pub config_problem: Option<String>,
    pub profile: Option<Vec<u8>>,
}

impl Violation {
    pub fn phase(&self) -> Phase {
        match self.marker {
            "parse" => Phase::Parse,
            "schema" => Phase::Schema,
            "gate" => Phase::Gate,
            "profile" => Phase::Profile,
            "method" => Phase::Method,
            _ => Phase::Rules,
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, message, marker } = self;
        // Both forms are those of jeff 3.6.2, behind the name of the file.
        if self.phase() == Phase::Schema {
            write!(f, "{file}: [{marker}] {message}")
        } else {
            write!(f, "{file}: {message} [{marker}]")
        }
    }
}

impl Examined {
    /// All that the rules across tasks look at.
    pub fn links(&self) -> Option<impl PartialEq> {
        let task = self.summary.as_ref()?;
        Some((&task.id, &task.deps, &task.follow_ups, task.status.is_finished()))
    }

    pub fn of_bytes(file: String, bytes: &[u8], mode: RuleSet) -> Self {
        match parse_json(bytes) {
            Ok(task) => Self::of(file, &task, mode),
            Err(why) => Self::unreadable(file, why),
        }
    }

    pub fn unreadable(file: String, why: String) -> Self {
        Self {
            faults: vec![Violation { file: file.clone(), message: why, marker: "parse" }],
            file,
            summary: None,
        }
    }

    pub fn of(file: String, task: &Value, mode: RuleSet) -> Self {
        let mut misshapen = schema::TASK.breaches(task);
        if mode == RuleSet::Full {
            misshapen.extend(schema::FULL_MODE.breaches(task));
        }
        if misshapen.is_empty() && invariants::council(task).is_some() {
            misshapen = schema::JUDGED.breaches(task);
        }
        let fault = |(marker, message): Breach| Violation { file: file.clone(), message, marker };
        let Some(mut summary) = Summary::deserialize(task).ok().filter(|_| misshapen.is_empty())
        else {
            let faults = misshapen.into_iter().map(|message| fault(("schema", message))).collect();
            return Self { file, summary: None, faults };
        };
        summary.file.clone_from(&file);
        // One that cannot be read is among the faults below.
        summary.ticket = task.get("ticket").and_then(|origin| Origin::deserialize(origin).ok());
        summary.follow_ups = invariants::follow_ups(task).collect();
        let breaches = invariants::breaches(task)
            .into_iter()
            .chain(method::breaches(task).into_iter().map(|why| ("method", why.into())))
            .chain(method::unreadable(task).map(|why| ("method", why)));
        let faults = breaches
            .map(|(marker, why)| fault((marker, format!("task {}: {why}", summary.id))))
            .collect();
        Self { file, summary: Some(summary), faults }
    }
}

/// The faults to report.
pub fn verdict(tasks: &[Examined], context: &StoreContext) -> Vec<Violation> {
    let mut faults = all_faults(tasks, context);
    let first = faults.iter().map(Violation::phase).min();
    faults.retain(|fault| Some(fault.phase()) == first);
    faults
}

/// The faults of every phase.
pub fn all_faults(
    tasks: &[Examined],
    StoreContext { mode, config_problem, profile }: &StoreContext,
) -> Vec<Violation> {
    let mut faults: Vec<_> = tasks.iter().flat_map(|task| task.faults.clone()).collect();
    faults.extend(across_tasks(tasks, *mode));
    let in_store =
        |name: &str, message, marker| Violation { file: format!(".jeff/{name}"), message, marker };
    // jeff 3.6.2 passes an empty full store unseen.
    let marker = if tasks.is_empty() && *mode == RuleSet::Full { "method" } else { "profile" };
    faults.extend(
        profile
            .iter()
            .filter_map(|bytes| profile::check(bytes).err())
            .map(|why| in_store("profile.md", why, marker)),
    );
    faults.extend(config_problem.clone().map(|why| in_store("config.json", why, "method")));
    faults
}

fn across_tasks(tasks: &[Examined], mode: RuleSet) -> Vec<Violation> {
    let tasks = tasks.iter().filter_map(|task| task.summary.as_ref());
    let mut files: HashMap<&TaskId, &String> = HashMap::new();
    tasks.clone().for_each(|task| _ = files.entry(&task.id).or_insert(&task.file));
    let stuck = if mode == RuleSet::Full { behind_a_cycle(tasks.clone()) } else { HashSet::new() };

    let mut faults = Vec::new();
    for task in tasks {
        let mut breach = |marker, why: String| {
            faults.push(Violation {
                file: task.file.clone(),
                message: format!("task {}: {why}", task.id),
                marker,
            })
        };
        let is_unknown = |id: &&TaskId| !files.contains_key(id);
        task.follow_ups
            .iter()
            .filter(is_unknown)
            .for_each(|id| breach("inv10", format!("its follow-up {id} is no task in this store")));
        if mode == RuleSet::Lite {
            continue;
        }
        task.deps.iter().filter(is_unknown).for_each(|id| {
            breach(
                "inv5",
                format!("its dependency {} is no task in this store", serde_json::json!(id)),
            )
        });
        if stuck.contains(&task.id) {
            breach("inv5", "its dependencies lead into a cycle".into());
        }
        if *files[&task.id] != task.file {
            breach(
                "duplicate-id",
                format!("{} has the same id; run `cook renumber`", files[&task.id]),
            );
        }
        if task.status.is_finished() {
            breach(
                "prune",
                format!("it is {} and still in the store; run `cook prune`", task.status),
            );
        }
    }
    faults
}

/// The tasks that are left when those with no open dependency are taken away, again and again.
fn behind_a_cycle<'a>(tasks: impl Iterator<Item = &'a Summary> + Clone) -> HashSet<&'a TaskId> {
    let mut waiting: HashMap<&TaskId, usize> = tasks.clone().map(|task| (&task.id, 0)).collect();
    let mut dependents: HashMap<&TaskId, Vec<&TaskId>> = HashMap::new();
    for (id, dep) in tasks.flat_map(|task| task.deps.iter().map(|dep| (&task.id, dep))) {
        if waiting.contains_key(dep) {
            dependents.entry(dep).or_default().push(id);
            waiting.entry(id).and_modify(|count| *count += 1);
        }
    }
    let mut free: Vec<_> =
        waiting.iter().filter(|(_, count)| **count == 0).map(|(id, _)| *id).collect();
    while let Some(id) = free.pop() {
        waiting.remove(id);
        for dependent in dependents.remove(id).unwrap_or_default() {
            let count = waiting.entry(dependent).or_default();
            *count -= 1;
            free.extend((*count == 0).then_some(dependent));
        }
    }
    waiting.into_keys().collect()
}
