//! Files the task that undoes what was built on a decision's earlier answer.

use super::dropped::reopen_dropped;
use super::trace::{SpecCommits, Use};
use crate::build::OURS;
use crate::build::history::landings;
use crate::cookoff::record::Cookoff;
use crate::cookoff::rules::Decision;
use crate::spec::markdown::literal;
use crate::sys::git::Git;
use crate::sys::text::{clip, list, one_line};
use crate::sys::{Error, Result};
use crate::tasks::store::{NewTask, Store, Writer};
use crate::tasks::transitions::{Change, CheckoutState};
use crate::tasks::validate::RuleSet;
use crate::tasks::{LandsOn, Origin, Prerequisite, Priority, Task, TicketAnswer, Unknown};

/// Returns the task, which is locked, and whether it is new.
pub fn rework(store: &Store, cookoff: &Cookoff, decision: &Decision) -> Result<(Task, bool)> {
    let (id, commits) = (decision.id, SpecCommits::read(store, cookoff)?);
    let Some(answer) = &decision.settled else {
        return Err(Error::new(format!("{id} has no answer"))
            .with_hint("Settle it first, so that the task knows what to build."));
    };
    let mut outdated = commits.built_on(decision);
    outdated.retain(|used| used.outdated);
    if outdated.is_empty() {
        return Err(Error::new(format!("nothing has landed on another answer to {id}")).with_hint(
            "A ticket that has not been started, or that you have rejected, takes the answer with the next export.",
        ));
    }
    if !store.is_set_up() {
        store.set_up(RuleSet::Lite)?;
    }
    reopen_dropped(store)?;
    let origin = Origin {
        project: cookoff.ticketing.fixed.iter().map(|split| &*split.project).collect(),
        spec: cookoff.spec_path.display().to_string(),
        decisions: vec![id.0],
        answers: vec![TicketAnswer { decision: id.0, text: answer.decision.clone() }],
        is_rework: true,
        ..Origin::default()
    };
    let mut writer = store.lock()?;
    writer.keep_private_like(&cookoff.spec, &cookoff.spec_path);
    if let Some(task) = filed_already(&writer, &origin)? {
        return Ok((task, false));
    }
    let title = clip(&one_line(&format!("Change {id} to: {}", answer.decision)), 79).into_owned();
    let landed = landings::read(store)?;
    let on_a_branch = landed.iter().filter(|landed| {
        landed.branch.starts_with(OURS)
            && outdated.iter().any(|used| used.task == landed.task.to_string())
    });
    let needs: Vec<_> = on_a_branch
        .map(|landed| Prerequisite {
            task: landed.task.clone(),
            commit: landed.commit.clone(),
            branch: landed.branch.clone(),
            other: Unknown::new(),
        })
        .collect();
    let git = Git(store.root());
    for Use { commit, task, .. } in &outdated {
        let is_here = git.ask(["merge-base", "--is-ancestor", commit, "HEAD"])?.is_some();
        if !is_here && !landed.iter().any(|it| it.task.to_string() == *task) {
            return Err(Error::new(format!("this branch lacks task {task}, which is {commit:.8}"))
                .with_hint("Merge the branch that has it, or switch to that one."));
        }
    }
    let filed = writer.add(NewTask {
        text: text(&title, decision, &answer.decision, &outdated),
        title,
        priority: Priority::P1,
        deps: Vec::new(),
        blocker: None,
        ticket: Some(origin),
        finding: None,
        lands_on: (!needs.is_empty()).then_some(LandsOn::Branch),
    })?;
    let (file, task) = writer.get(&filed.id.to_string())?;
    writer.put(&file, &Task { needs, ..task })?;
    Ok((writer.change(&filed.id.to_string(), [Change::Lock], &CheckoutState::none())?, true))
}

/// An open task for the same change. One for an answer that has changed again is in the way.
fn filed_already(writer: &Writer, wanted: &Origin) -> Result<Option<Task>> {
    let is_for_it = |origin: &Origin| {
        origin.is_rework && origin.spec == wanted.spec && origin.decisions == wanted.decisions
    };
    let open = writer.ids_where(|task| {
        !task.status.is_finished() && task.ticket.as_ref().is_some_and(is_for_it)
    });
    let Some(id) = open.first() else { return Ok(None) };
    let (_, task) = writer.get(&id.to_string())?;
    if task.ticket.as_ref().is_some_and(|origin| origin.answers == wanted.answers) {
        return Ok(Some(task));
    }
    Err(Error::new(format!("task {id} is still open, and builds an earlier answer"))
        .with_hint(format!("Give it up with `cook abandon {id} REASON`, and try again.")))
}

fn text(title: &str, decision: &Decision, answer: &str, outdated: &[Use<'_>]) -> String {
    let commits = outdated.iter().map(|Use { commit, task, title, answer, tests, .. }| {
        let tests = match list(tests) {
            none if none.is_empty() => none,
            tests => format!(" Its tests: {tests}."),
        };
        let words =
            format!("Commit {commit} (task {task}, {title}) was built on “{answer}”{tests}");
        format!("- {}\n", literal(&words))
    });
    let (id, commits) = (decision.id, commits.collect::<String>());
    let [title, question, answer] = [title, &decision.question.text, answer].map(literal);
    format!(
        "# {title}\n\n## What\n\n\
         The owner has changed a decision after work was built on it. Undo what follows the earlier \
         answer, in the code, the tests and the docs, and build the new one. Leave all else as it is.\n\n\
         {commits}\n### Decisions\n\n- **{id}** {question} **→** {answer}\n\n\
         ## Done When\n\n- {id} holds: {answer}\n- Nothing is left that follows the earlier answer.\n"
    )
}
