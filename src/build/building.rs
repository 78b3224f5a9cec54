//! The steps that make a change, and the checks that code holds it to.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::briefs::Role;
use super::job::Job;
use super::replies::{Captured, Grounded, Implemented, Planned, Proof, Refactored, filled, given};
use super::{BuildProgress, Stop, rules};
use crate::spec::markdown::literal;
use crate::sys::git::Git;
use crate::sys::sandbox::Ran;
use crate::sys::text::{list, one_line};
use crate::sys::{Error, Result};
use crate::tasks::returns::Return;
use crate::tasks::transitions::Change;
use crate::tasks::validate::Mode;
use crate::tasks::{Stage, scan};

/// How many of a task's questions the repository may answer before the Chef is asked.
const MOST_GROUNDED: u32 = 2;

pub type Steps = Result<Vec<Change>, Stop>;

pub fn recorded(value: &Value) -> Result<Change> {
    Ok(Change::Record(Return::parse(value["stage"].as_str().unwrap_or_default(), value)?))
}

pub fn rejected(to: Stage, reason: String) -> Vec<Change> {
    vec![Change::Rejected { to, reason }]
}

impl Job<'_> {
    pub async fn capture(&mut self) -> Steps {
        let Captured { acceptance, non_goals, questions } =
            self.consult(Role::Capture, 0, "", &|_| Ok(())).await?.reply;
        let sections = [
            ("Done When", &acceptance),
            ("Non-goals", &non_goals),
            ("Questions for the owner", &questions),
        ];
        for (title, items) in sections.into_iter().filter(|(_, items)| !filled(items).is_empty()) {
            self.append("task.md", &format!("## {title}\n\n{}", bullets(items)))?;
        }
        self.task.other.insert(rules::CAPTURED.into(), true.into());
        let questions = filled(&questions).join("\n");
        Ok(Vec::from_iter((!questions.is_empty()).then_some(Change::Block(questions))))
    }

    pub async fn plan(&mut self) -> Steps {
        if self.task.plan.is_none() {
            self.require_green(&self.progress.base).await?;
        }
        let planned = self.consult::<Planned>(Role::Plan, 0, "", &|_| Ok(())).await?;
        let (plan, commit) = (&planned.reply, &planned.commit);
        if let Some(question) = given(plan.question.as_ref()) {
            return self.ground(question).await;
        }
        let command = given(plan.test_command.as_ref()).filter(|_| plan.proof != Proof::None);
        let test_files: Vec<_> =
            filled(&plan.test_files).iter().map(|file| file.trim_start_matches("./")).collect();
        let missing = test_files.iter().find(|file| self.file_at(commit, file).is_none());
        let ran = match command {
            Some(command) => self.shell(command, commit).await?,
            None => Ran { code: 0, output: "No test can show this work.".into() },
        };
        let is_acceptance = self.task.origin().is_some_and(|origin| origin.acceptance);
        let may_start_green = is_acceptance || self.task.agents.implementer_agent_id.is_some();
        let fault = match plan.proof {
            _ if missing.is_some() => {
                missing.map(|file| format!("the test file {file} does not exist"))
            }
            Proof::None => None,
            _ if command.is_none() || test_files.is_empty() => {
                Some("the plan names no test file or no command".into())
            }
            Proof::Red if ran.code == 0 && !may_start_green => {
                Some("its tests pass before the work is done, so they show nothing".into())
            }
            Proof::Red | Proof::Green => None,
        };
        self.advance_to(commit)?;
        if let Some(fault) = fault {
            return Ok(rejected(Stage::Plan, fault));
        }
        if !filled(&plan.choices).is_empty() {
            self.append(
                "notes.md",
                &format!("## The planner chose\n\n{}", bullets(&plan.choices)),
            )?;
        }
        Ok(vec![recorded(&json!({
            "stage": "plan",
            "agent_id": planned.agent_id,
            "result": if ran.code == 0 { "plan" } else { "red" },
            "complexity": plan.complexity,
            "auditRequired": plan.needs_audit,
            "refactorOpportunity": given(plan.refactor.as_ref()),
            "slices": filled(&plan.slices),
            "testFiles": test_files,
            "redRun": {"command": command, "output": ran.output},
            "escalation": null,
        }))?])
    }

    pub async fn implement(&mut self) -> Steps {
        let done = self.consult::<Implemented>(Role::Implement, 0, "", &|_| Ok(())).await?;
        if let Some(question) = given(done.reply.question.as_ref()) {
            return self.ground(question).await;
        }
        let dispute = given(done.reply.dispute.as_ref());
        let (files, run) = match dispute {
            Some(reason) => {
                self.worktree.restore(&self.progress.checkpoint)?;
                (Vec::new(), json!({"command": null, "output": reason}))
            }
            None => match self.take_in(&done.commit).await? {
                Ok(taken) => taken,
                Err(fault) => return Ok(rejected(Stage::Implement, fault)),
            },
        };
        Ok(vec![recorded(&json!({
            "stage": "implement",
            "agent_id": done.agent_id,
            "result": if dispute.is_some() { "kickback" } else { "green" },
            "files": files,
            "greenRun": run,
            "kickback": dispute.map(|reason| json!({"to": "plan", "reason": reason})),
        }))?])
    }

    pub async fn refactor(&mut self) -> Steps {
        let (git, before) = (Git(self.store.root()), self.progress.checkpoint.clone());
        let is_lite = self.store.rules() == Mode::Lite;
        let reach =
            if is_lite { "Edit only the files that the change so far touches." } else { "" };
        let done = self.consult::<Refactored>(Role::Refactor, 0, reach, &|_| Ok(())).await?;
        let inside = git.changed(&[&self.progress.base, &before])?;
        let outside = names(
            git.changed(&[&before, &done.commit])?.iter().filter(|file| !inside.contains(file)),
        );
        let taken = if is_lite && !outside.is_empty() {
            Err(format!("it reached outside the task's own files, to {}", list(&outside)))
        } else {
            self.take_in(&done.commit).await?
        };
        let (files, run) = match taken {
            Ok(taken) => taken,
            Err(fault) => {
                self.advance_to(&before)?;
                return Ok(rejected(
                    Stage::Refactor,
                    format!("{fault}\nThat refactor was undone."),
                ));
            }
        };
        Ok(vec![recorded(&json!({
            "stage": "refactor",
            "agent_id": done.agent_id,
            "result": if files.is_empty() { "clean" } else { "refactored" },
            "files": files,
            "outsideDiff": outside,
            "greenRun": run,
            "summary": filled(&done.reply.summary),
        }))?])
    }

    /// The whole suite and the scan, once for each checkpoint.
    pub async fn gate(&self) -> Steps {
        self.tell(BuildProgress::Began("the suite"));
        let Ran { code, output } = self.suite(&self.progress.checkpoint).await?;
        let added = self.additions()?;
        if code != 0 {
            return Ok(rejected(Stage::Implement, format!("the whole suite is red:\n{output}")));
        }
        if added.lines().any(|line| line.starts_with("+<<<<<<< HEAD")) {
            return Ok(rejected(
                Stage::Implement,
                "a conflict marker is left in the change".into(),
            ));
        }
        let audit = (!scan::patch(&added).is_empty()).then_some(Change::RequireAudit);
        Ok(audit
            .into_iter()
            .chain([Change::Verified { command: self.run.setup.test_command.clone(), code }])
            .collect())
    }

    pub fn additions(&self) -> Result<String> {
        Git(&self.worktree.path).additions(&[&self.progress.base, &self.progress.checkpoint])
    }

    pub fn file_at(&self, commit: &str, file: &str) -> Option<String> {
        self.worktree.git(&["cat-file", "blob", &format!("{commit}:{file}")]).ok()
    }

    pub fn test_files(&self) -> Vec<PathBuf> {
        let listed = self.task.plan.as_ref().and_then(|plan| plan.get("testFiles")?.as_array());
        listed.into_iter().flatten().filter_map(Value::as_str).map(PathBuf::from).collect()
    }

    pub fn test_command(&self) -> Option<&str> {
        self.task.plan.as_ref()?.get("redRun")?["command"].as_str()
    }

    pub fn advance_to(&mut self, commit: &str) -> Result<()> {
        commit.clone_into(&mut self.progress.checkpoint);
        self.worktree.restore(commit)
    }

    /// Makes a builder's commit the checkpoint, with the plan's tests as they were. Returns the
    /// files that it changed and the run of those tests, or why it must be sent back.
    async fn take_in(
        &mut self,
        commit: &str,
    ) -> Result<Result<(Vec<String>, Value), String>, Error> {
        let (before, tests) = (self.progress.checkpoint.clone(), self.test_files());
        let changed = Git(self.store.root()).changed(&[&before, commit])?;
        let tampered = names(changed.iter().filter(|file| tests.contains(file)));
        self.advance_to(commit)?;
        if !tampered.is_empty() {
            for file in &tampered {
                self.worktree.git(&["--literal-pathspecs", "checkout", &before, "--", file])?;
            }
            self.progress.checkpoint = self.worktree.commit(commit, "Put the tests back")?;
            return Ok(Err(format!(
                "it changed the plan's tests, which were put back: {}",
                list(&tampered)
            )));
        }
        let Some(command) = self.test_command() else {
            return Ok(Ok((
                names(&changed),
                json!({"command": null, "output": "No test can show this work."}),
            )));
        };
        Ok(match self.shell(command, commit).await? {
            Ran { code: 0, output } => {
                Ok((names(&changed), json!({"command": command, "output": output})))
            }
            Ran { output, .. } => {
                Err(format!("the plan's tests fail, run as `{command}`:\n{output}"))
            }
        })
    }

    /// A question reaches the Chef only if the repository does not answer it, by a checked quote.
    async fn ground(&mut self, question: &str) -> Steps {
        self.worktree.restore(&self.progress.checkpoint)?;
        if self.progress.grounded < MOST_GROUNDED {
            let Grounded { answer, file, quote } =
                self.consult(Role::Ground, 0, question, &|_| Ok(())).await?.reply;
            let (source, quote) =
                (self.file_at(&self.progress.base, &file).unwrap_or_default(), one_line(&quote));
            if let Some(answer) = given(answer.as_ref())
                .filter(|_| !quote.is_empty() && one_line(&source).contains(&quote))
            {
                let lines =
                    [question.to_owned(), answer.to_owned(), format!("{file} says: {quote}")];
                self.append(
                    "notes.md",
                    &format!("## Answered by the repository\n\n{}", bullets(&lines)),
                )?;
                self.progress.grounded += 1;
                return Ok(Vec::new());
            }
        }
        Err(Stop::Asks(question.to_owned()))
    }
}

pub fn names<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    files.into_iter().map(|file| file.display().to_string()).collect()
}

fn bullets(items: &[String]) -> String {
    filled(items)
        .iter()
        .map(|item| format!("- {}", literal(&one_line(item))))
        .collect::<Vec<_>>()
        .join("\n")
}
