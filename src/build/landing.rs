//! Puts a passed task on its branch as one commit, gated as it lands. One task at a time.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::building::{names, rejected};
use super::job::{Job, world_at};
use super::target::{Need, add_need, is_ancestor};
use super::worktree::git;
use super::{BuildProgress, Stop, TaskOutcome, rules};
use crate::sys::git::{self, Git};
use crate::sys::sandbox::Ran;
use crate::sys::text::list;
use crate::sys::{Result, files};
use crate::tasks::transitions::{Change, advance};
use crate::tasks::validate::{Mode, Summary};
use crate::tasks::{Stage, Task};

/// How often the branch may move during a landing before the task waits.
const TRIES: usize = 5;
const INTENT: &str = "landing.json";

pub enum Landing {
    Done(TaskOutcome),
    SentBack(Vec<Change>),
}

/// Written before the branch moves, so that a stop at that moment lands nothing twice.
#[derive(Serialize, Deserialize)]
struct Intent {
    commit: String,
    task: Task,
}

impl Job<'_> {
    /// `done` is the task as it will be written once it has landed.
    pub async fn land(&mut self, done: Task) -> Result<Landing, Stop> {
        let (run, root) = (self.run, self.store.root());
        let _turn = run.landing.lock().await;
        self.tell(BuildProgress::Began("landing"));
        let judged = self.additions()?;
        for _ in 0..TRIES {
            let tip = self.target.tip(run.setup)?;
            let commits = [&*self.progress.base, &self.progress.checkpoint, &tip];
            let (commit, conflicts) = self.worktree.replay(commits, &message(&done))?;
            let back = if conflicts.is_empty() {
                self.objection(&done, &judged, &tip, &commit).await?
            } else {
                Some(self.back_to_resolve(&conflicts))
            };
            if let Some(changes) = back {
                self.progress.base = tip;
                self.advance_to(&commit)?;
                return Ok(Landing::SentBack(changes));
            }
            if self.target.tip(run.setup)? != tip {
                continue;
            }
            if self.store.lock()?.get(&done.id.to_string())?.1.is_finished() {
                return Err(Stop::Waits("it was given up while it was being built".into()));
            }
            let intent = Intent { commit, task: done };
            files::replace(&self.folder.join(INTENT), json!(intent).to_string())?;
            if let Err(refusal) = self.target.fast_forward(root, &intent.commit) {
                self.worktree.restore(&self.progress.checkpoint)?;
                let (branch, work) = (&self.target.0, &self.worktree.branch);
                return Err(Stop::Waits(format!(
                    "it has passed, on {work}, but {branch} cannot move. Commit the files named here, or set just those aside with `git stash push -u -- FILE`.\n{}",
                    refusal.cause
                )));
            }
            return Ok(Landing::Done(self.conclude(intent)?));
        }
        Err(Stop::Waits(format!("it has passed, but {} keeps moving", self.target.0)))
    }

    fn back_to_resolve(&self, conflicts: &[PathBuf]) -> Vec<Change> {
        let in_tests = conflicts.iter().any(|file| self.test_files().contains(file));
        let reason = format!(
            "other work has landed meanwhile. Resolve the conflicts in {}, keeping both changes",
            list(names(conflicts))
        );
        rejected(if in_tests { Stage::Plan } else { Stage::Implement }, reason)
    }

    /// Why `commit`, the work as it stands on `tip`, cannot land on the judgments that it has.
    async fn objection(
        &self,
        done: &Task,
        judged: &str,
        tip: &str,
        commit: &str,
    ) -> Result<Option<Vec<Change>>, Stop> {
        let (git, setup) = (Git(self.store.root()), self.run.setup);
        let is_as_gated = git.changed(&[&self.progress.checkpoint, commit])?.is_empty()
            && done.tests.gate.as_ref().is_some_and(|gate| gate.command == setup.test_command);
        self.set_up_worktree(tip, commit).await?;
        if !rules::is_same_change(judged, &git.additions(&[tip, commit])?) {
            return Ok(Some(vec![Change::Void]));
        }
        if !is_as_gated && let Ran { code: 1.., output } = self.suite(commit).await? {
            self.require_green(tip).await?;
            let reason =
                format!("with the work that has landed meanwhile, the suite is red:\n{output}");
            return Ok(Some(rejected(Stage::Implement, reason)));
        }
        Ok(None)
    }

    pub fn finish_interrupted_landing(&self) -> Result<Option<TaskOutcome>> {
        let intent = files::read_cached::<Intent>(&self.folder.join(INTENT))?;
        let has_landed = |intent: &Intent| {
            is_ancestor(self.store.root(), &intent.commit, &self.target.reference())
        };
        intent.filter(has_landed).map(|intent| self.conclude(intent)).transpose()
    }

    fn conclude(&self, Intent { mut commit, mut task }: Intent) -> Result<TaskOutcome> {
        let (mut writer, world) = (self.store.lock()?, world_at(&commit));
        if self.test_command().is_none() {
            task = advance(&task, Change::Untestable, &world)?;
        }
        task.commits.push(commit.clone().into());
        task.deps = writer.get(&task.id.to_string())?.1.deps;
        let waits = |other: &Summary| {
            self.target.is_ours() && rules::is_open(other) && other.deps.contains(&task.id)
        };
        let waiting: Vec<_> = writer
            .summaries()
            .filter(|other| waits(other))
            .map(|other| other.file.clone())
            .collect();
        for file in waiting {
            let mut other = self.store.read(&file)?;
            add_need(
                &mut other,
                Need {
                    task: task.id.clone(),
                    commit: commit.clone(),
                    branch: self.target.0.clone(),
                },
            );
            writer.put(&file, &other)?;
        }
        self.store.adopt_test_command(&self.run.setup.test_command)?;
        writer.put(&self.file, &task)?;
        if writer.mode() == Mode::Lite {
            writer.strike_from_backlog(&task.id)?;
        } else {
            writer.prune(&task.id.to_string(), &world)?;
            match self.add_bookkeeping(&commit, &task) {
                Ok(amended) => commit = amended.unwrap_or(commit),
                Err(error) => self.tell(BuildProgress::Note(format!(
                    "its bookkeeping is not in the commit. Commit .jeff yourself. {}",
                    error.cause
                ))),
            }
        }
        drop(writer);
        self.store.log_run(&self.run.setup.test_command, true, &world_at(&commit))?;
        self.worktree.remove();
        let _ = std::fs::remove_dir_all(&self.folder);
        self.tell(BuildProgress::Note(format!("landed on {} as {}", self.target.0, &commit[..8])));
        Ok(TaskOutcome::Landed { commit, branch: self.target.0.clone(), defaults: defaults(&task) })
    }

    /// Amends the commit that has just landed on the user's own branch with the live store. It could
    /// not bring the store along: git would not merge over files that the store has changed.
    ///
    /// Called under the store's lock, so that no other writer's unfinished file gets in.
    fn add_bookkeeping(&self, commit: &str, task: &Task) -> Result<Option<String>> {
        let (root, reference) = (self.store.root(), self.target.reference());
        let is_at_head = git(root, &["symbolic-ref", "--quiet", "HEAD"])
            .is_ok_and(|head| head == reference)
            && Git(root).commit("HEAD").as_deref() == Some(commit);
        if !is_at_head || git::ignores(&root.join(crate::workspace::paths::CONFIG)) {
            return Ok(None);
        }
        self.worktree.restore(commit)?;
        let own_index =
            format!("--git-dir={}", self.worktree.git(&["rev-parse", "--absolute-git-dir"])?);
        git(root, &[&own_index, "--work-tree=.", "add", "--all", "--", ".jeff"])?;
        let tree = self.worktree.git(&["write-tree"])?;
        let amended =
            git(root, &["commit-tree", &tree, "-p", &format!("{commit}^"), "-m", &message(task)])?;
        git(root, &["reset", "--quiet", &amended, "--", ".jeff"])?;
        git(root, &["update-ref", "-m", "jeff: bookkeeping", &reference, &amended, commit])?;
        Ok(Some(amended))
    }
}

fn defaults(task: &Task) -> Vec<String> {
    task.origin().map(|origin| origin.defaults).unwrap_or_default()
}

fn message(task: &Task) -> String {
    let rests_on: String =
        defaults(task).iter().map(|default| format!("\nDefault {default}")).collect();
    format!("{}\n{rests_on}", task.commit_subject()).trim_end().to_owned()
}
