//! Runs the project's own commands in a task's worktree.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::job::{Job, world_at};
use super::{BuildProgress, Stop};
use crate::sys::git::Git;
use crate::sys::sandbox::Ran;
use crate::sys::text::list;
use crate::sys::{Result, files};

pub const SET_UP: &str = "set-up.json";

/// What the `setupCommand` was last run for, and the ignored paths that it left.
#[derive(Default, Serialize, Deserialize)]
struct SetUp {
    base: String,
    installed: Vec<PathBuf>,
}

impl Job<'_> {
    /// Runs the `setupCommand` at `commit`, once for each `base`: a new one may need other packages.
    pub async fn set_up_worktree(&self, base: &str, commit: &str) -> Result<(), Stop> {
        let (config, last) = (self.store.workspace.config(), self.last_set_up()?);
        let Some(command) = config.text("setupCommand").filter(|_| last.base != base) else {
            return Ok(());
        };
        self.tell(BuildProgress::Began("setup"));
        self.worktree.remove_ignored(&last.installed)?;
        let Ran { code, output } = self.shell(command, commit).await?;
        if code != 0 {
            return Err(Stop::Waits(format!("the setupCommand `{command}` failed:\n{output}")));
        }
        let done = SetUp { base: base.to_owned(), installed: self.worktree.ignored()? };
        Ok(files::replace(&self.folder.join(SET_UP), json!(done).to_string())?)
    }

    /// Runs a command at `commit`, and leaves the worktree as that commit has it.
    pub async fn shell(&self, command: &str, commit: &str) -> Result<Ran> {
        let (confinement, path) = (&self.run.setup.confinement, &self.worktree.path);
        self.worktree.restore(commit)?;
        let shell = confinement.shell(path, Some(&self.folder.join("cache")), true);
        let mut ran = confinement.run(command, path, &shell).await?;
        if let (0, Some(file)) = (ran.code, Git(path).changed(&[commit])?.first()) {
            ran = Ran {
                code: 1,
                output: format!(
                    "It passed, but only after changing {}, which is committed.",
                    file.display()
                ),
            };
        }
        self.worktree.restore(commit)?;
        Ok(ran)
    }

    /// Runs the whole suite with no file that would not land, and logs the run.
    pub async fn suite(&self, commit: &str) -> Result<Ran> {
        let command = &self.run.setup.test_command;
        self.worktree.restore(commit)?;
        let removed = self.worktree.remove_ignored(&self.last_set_up()?.installed)?;
        let mut ran = self.shell(command, commit).await?;
        if !removed.is_empty() {
            let names = list(removed.iter().take(20).map(|path| path.display()));
            ran.output = format!(
                "{}\nIt ran without these, which git ignores and so would not land: {names}",
                ran.output
            );
        }
        self.store.log_run(command, ran.code == 0, &world_at(commit))?;
        Ok(ran)
    }

    /// Waits unless the suite is green at `commit`. A repository with no test yet needs no baseline.
    pub async fn require_green(&self, commit: &str) -> Result<(), Stop> {
        let (command, mut known) =
            (&self.run.setup.test_command, self.run.red_baselines.lock().await);
        if !known.contains_key(commit) && !self.store.was_green(commit, Some(command))? {
            self.tell(BuildProgress::Began("the baseline"));
            let Ran { code, output } = self.suite(commit).await?;
            let files =
                self.worktree.git(&["ls-tree", "-r", "--name-only", commit])?.to_lowercase();
            let is_test = |file: &str| {
                !file.starts_with(".jeff/")
                    && ["test", ".spec.", "_spec."].iter().any(|word| file.contains(word))
            };
            known.extend(
                (code != 0 && files.lines().any(is_test))
                    .then(|| (commit.to_owned(), output.into())),
            );
        }
        known.get(commit).map_or(Ok(()), |output| {
            Err(Stop::Waits(format!(
                "`{command}` is red without this task, at {}. Commit a fix, name another \
                 --test-command, or install what it needs with a setupCommand.\n{output}",
                &commit[..8]
            )))
        })
    }

    fn last_set_up(&self) -> Result<SetUp> {
        Ok(files::read_cached(&self.folder.join(SET_UP))?.unwrap_or_default())
    }
}
