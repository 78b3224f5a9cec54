//! Tries a commit's set-up, lint and suite as a build would, with no task and no model.

use std::path::Path;

use super::checkout::{Checkout, project_folder};
use super::toolchain::{CheckoutUse, Readiness, Toolchain};
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::sandbox::{Confinement, Purpose};

pub struct Trial<'a> {
    pub root: &'a Path,
    pub confinement: &'a Confinement,
    pub toolchain: &'a Toolchain,
    pub test_command: Option<&'a str>,
}

/// Why each has failed, if it has. Nothing is run after a set-up that fails.
#[derive(Default)]
pub struct TrialFaults {
    pub set_up: Option<String>,
    pub lint: Option<String>,
    pub suite: Option<String>,
}

impl Trial<'_> {
    pub async fn of_head(&self) -> Result<TrialFaults> {
        self.of(&AsyncGit(self.root).require_commit("HEAD").await?).await
    }

    pub async fn of(&self, commit: &str) -> Result<TrialFaults> {
        // No task's name starts so.
        let checkout = Checkout::named(self.root, "_trial");
        let faults = self.run_in(&checkout, commit).await;
        checkout.remove().await?;
        // It stays if a task has a checkout.
        let _ = std::fs::remove_dir(project_folder(self.root));
        faults
    }

    async fn run_in(&self, checkout: &Checkout, commit: &str) -> Result<TrialFaults> {
        checkout.create(commit).await?;
        let (path, cache) = (checkout.path(), checkout.cache());
        let run = async |command: &str, purpose| {
            self.confinement.run_in(command, path, &cache, purpose).await
        };
        if let Readiness::Failed(why) =
            self.toolchain.make_ready(checkout, commit, CheckoutUse::Gate, &run).await?
        {
            return Ok(TrialFaults { set_up: Some(why), ..TrialFaults::default() });
        }
        let check = async |command: Option<&str>| -> Result<Option<String>> {
            let Some(command) = command else { return Ok(None) };
            let ran = run(&self.toolchain.activated(command), Purpose::Check).await?;
            Ok(match (ran.code, checkout.first_edit().await?) {
                (0, None) => None,
                (0, Some(file)) => {
                    Some(format!("`{command}` changes {}, which is committed", file.display()))
                }
                _ => Some(format!("`{command}` is red:\n{}", ran.output)),
            })
        };
        let lint = check(self.toolchain.lint().as_deref()).await?;
        Ok(TrialFaults { set_up: None, lint, suite: check(self.test_command).await? })
    }
}
