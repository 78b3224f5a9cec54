//! What each specialist is told.

use std::path::Path;

use serde::Serialize;

use super::record::TaskRecord;
use super::role::Role;
use super::{BuildSetup, instructions};
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::{each_once, to_json};
use crate::tasks::{Finding, Kickback, PlanResult, TaskPlan};
use crate::workspace::paths::MEMORY;

/// More is left for the specialist to read.
const LONGEST_SHOWN: usize = 80_000;

#[derive(Serialize)]
struct ShownPlan<'a> {
    slices: Option<&'a [String]>,
    choices: &'a [String],
    tests: Option<&'a [String]>,
    command: Option<&'a str>,
    seen: Option<&'static str>,
    refactor: Option<&'a str>,
}

/// The whole prompt. A judge hears nothing of what the judges beside it say.
pub async fn prompt(
    setup: &BuildSetup,
    record: &TaskRecord<'_>,
    git: AsyncGit<'_>,
    role: Role,
    material: &str,
) -> Result<String> {
    let (store, task, base) = (&setup.store, record.task(), &record.state.base);
    let profile = store.profile()?.unwrap_or_default();
    let diff = git.patch(&[base, &record.state.checkpoint]).await?;
    let text = record.text("task.md")?;
    // From the base, so that a builder cannot write the rules for its own judges.
    let instructions = instructions::gather(git, base, &format!("{text}{diff}")).await?;
    let diff = unless_long(diff, &format!("with `git diff {base} HEAD`"));
    let memory = store.root().join(MEMORY);
    let memory = unless_long(store.memory()?, &format!("in {}", memory.display()));
    let plan = task.plan.as_ref().map(|plan| to_json(&shown(plan))).transpose()?;
    // A review and an audit that find one fault each send the task back.
    let is_repeat =
        |first: &Kickback, next: &Kickback| first.from != next.from && first.reason == next.reason;
    let kickbacks = task.kickbacks.chunk_by(is_repeat).map(|run| &run[0]).map(|kickback| {
        format!("From {} to {}: {}\n", kickback.from, kickback.to, record.in_full(&kickback.reason))
    });
    let blockers = task.blockers().map(|(_, finding)| {
        let checked =
            finding.refute.iter().map(|it| format!(" A second judge found: {}", it.rationale));
        let Finding { file, line, why, .. } = finding;
        format!("At {file}:{line}: {why}{}\n", checked.collect::<String>())
    });
    let sent_back: String = kickbacks.chain(each_once(blockers.filter(|_| role.edits()))).collect();
    let sections = [
        ("The repository's instructions", instructions),
        ("The team's profile", String::from_utf8_lossy(&profile).into_owned()),
        ("What the Chef asked to have remembered", memory),
        ("The whole suite, which jeff runs", setup.test_command.clone()),
        ("The lint, which jeff runs", setup.toolchain.lint().unwrap_or_default()),
        ("Python environments", python_environments(setup, git.0)),
        ("The task", text),
        ("Notes", record.text("notes.md")?),
        ("The plan", plan.unwrap_or_default()),
        ("The change so far", diff),
        ("Why it was sent back, oldest first", sent_back),
        ("For you", material.to_owned()),
    ];
    let sections = sections
        .iter()
        .filter(|(_, text)| !text.trim().is_empty())
        .map(|(title, text)| quoted(title, text));
    let briefs =
        role.instructions().iter().map(|text| without_front_matter(text).trim().to_owned());
    Ok(sections.chain(briefs).collect::<Vec<_>>().join("\n\n"))
}

/// A set-up command of the user's own may make none.
fn python_environments(setup: &BuildSetup, worktree: &Path) -> String {
    let advice = |folder| {
        format!("Run `. {folder}/bin/activate` before any Python command, as jeff does.\n")
    };
    let environments = setup.toolchain.python_environments();
    environments.filter(|folder| worktree.join(folder).exists()).map(advice).collect()
}

fn shown(plan: &TaskPlan) -> ShownPlan<'_> {
    ShownPlan {
        slices: plan.slices.as_deref(),
        choices: &plan.own_choices,
        tests: plan.test_files.as_deref(),
        command: plan.red_run.as_ref().and_then(|run| run.command.as_deref()),
        seen: plan.result.map(|result| match result {
            PlanResult::Red => "failing before the work",
            PlanResult::Plan | PlanResult::Escalation => "not failing before the work",
        }),
        refactor: plan.refactor_opportunity.as_ref().and_then(Option::as_deref),
    }
}

fn unless_long(text: String, way: &str) -> String {
    if text.len() > LONGEST_SHOWN {
        format!("It is too long to show. Read it {way}.")
    } else {
        text
    }
}

/// In a fence, so that none of `text` can pass for the brief.
fn quoted(title: &str, text: &str) -> String {
    format!("# {title}\n\n{}", crate::spec::markdown::fenced(text.trim()))
}

fn without_front_matter(text: &str) -> &str {
    &text[crate::spec::markdown::front_matter_len(text)..]
}
