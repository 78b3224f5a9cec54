//! Makes a checkout ready to run the project's commands.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::commands::{Installation, SetUpPlan, Toolchain};
use super::manifests::Manifests;
use super::snapshots::remove_inside;
use crate::sys::git::AsyncGit;
use crate::sys::sandbox::Ran;
use crate::sys::text::digest;
use crate::sys::threads::off_thread;
use crate::sys::{Context, Result, env, files};

/// A package manager builds on whatever it finds under these names.
const ENVIRONMENTS: [&str; 2] = ["node_modules", ".venv"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckoutUse<'a> {
    /// Specialists work in it on top of `base`, so nothing in it is trusted.
    Work { base: &'a str },
    /// It is fresh, and nothing has run in it.
    Gate,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    /// Why not, with the end of the command's output.
    Failed(String),
}

impl Toolchain {
    /// `folder` is a checkout of `commit`. `run` runs a command at its top, with the network.
    pub async fn make_ready(
        &self,
        folder: &Path,
        commit: &str,
        purpose: CheckoutUse<'_>,
        run: impl AsyncFn(&str) -> Result<Ran>,
    ) -> Result<Readiness> {
        let git = AsyncGit(folder);
        let manifests = Manifests::read(git, commit).await?;
        let plan = self.plan(&manifests);
        if plan.installs.is_empty() && plan.others.is_empty() {
            return Ok(Readiness::Ready);
        }
        let key = |rest: &str| {
            let path = env::variable("PATH");
            digest(format!(
                "{:?}",
                (&plan.installs, &plan.others, path, manifests.set_up_digest(), rest)
            ))
        };
        // A checkout for work is not set up again at each edit, since only the gate gives verdicts.
        let work_key = match purpose {
            CheckoutUse::Work { base } => Some(key(if plan.reads_sources { base } else { "" })),
            CheckoutUse::Gate => None,
        };
        let last = locked(&self.installations).get(folder).cloned().unwrap_or_default();
        let is_whole = last.outputs.iter().all(|output| folder.join(output).exists());
        if work_key.as_ref() == Some(&last.key) && is_whole {
            return Ok(Readiness::Ready);
        }
        if let Some(file) = Manifests::conflicted(git, commit).await? {
            return Ok(Readiness::Failed(format!(
                "set-up cannot run: {file} holds conflict markers"
            )));
        }

        let strays = self.uninstall(folder).await?;
        let is_untouched = purpose == CheckoutUse::Gate || strays.is_empty();
        let exact_key =
            key(&if plan.reads_sources { manifests.whole_digest() } else { String::new() });
        let site = SetUpSite { folder, commit, strays, is_untouched, run };
        if let Some(why) = self.install(&site, &plan, &exact_key[..32]).await? {
            return Ok(Readiness::Failed(why));
        }
        if let Some(key) = work_key {
            let outputs = site.outputs().await?;
            let mut lasting = untracked(folder, &["--ignored", "--exclude-standard"]).await?;
            lasting.retain(|path| outputs.contains(path));
            locked(&self.installations)
                .insert(folder.to_owned(), Installation { key, outputs: lasting });
        }
        Ok(Readiness::Ready)
    }

    /// Removes what was installed in a checkout, by anyone. Returns the untracked paths that stay.
    pub async fn uninstall(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let last = locked(&self.installations).remove(folder).unwrap_or_default();
        let (installed, strays): (Vec<_>, Vec<_>) =
            untracked(folder, &[]).await?.into_iter().partition(|path| {
                last.outputs.contains(path) || ENVIRONMENTS.iter().any(|name| path.ends_with(name))
            });
        let folder = folder.to_owned();
        let remove = move |path: &PathBuf| remove_inside(&folder, path).cannot("remove", path);
        off_thread(move || installed.iter().try_for_each(remove)).await?;
        Ok(strays)
    }

    /// Returns why it has failed, if it has.
    async fn install(
        &self,
        site: &SetUpSite<'_, impl AsyncFn(&str) -> Result<Ran>>,
        plan: &SetUpPlan,
        key: &str,
    ) -> Result<Option<String>> {
        if !plan.installs.is_empty() {
            let turn = locked(&self.turns).entry(key.to_owned()).or_default().clone();
            let _turn = turn.lock().await;
            let owned = (self.snapshots.clone(), key.to_owned(), site.folder.to_owned());
            let (snapshots, key, folder) = owned.clone();
            if off_thread(move || Ok(snapshots.restore(&key, &folder))).await?.is_err() {
                if let Some(why) = site.run_all(&plan.installs).await? {
                    return Ok(Some(why));
                }
                let (outputs, (snapshots, key, folder)) = (site.outputs().await?, owned);
                if site.is_untouched
                    && let Err(error) =
                        off_thread(move || Ok(snapshots.keep(&key, &folder, &outputs))).await?
                {
                    tracing::warn!("this set-up cannot be kept for the next checkout: {error}");
                }
            }
        }
        site.run_all(&plan.others).await
    }
}

/// One checkout that is being set up.
struct SetUpSite<'a, Run> {
    folder: &'a Path,
    commit: &'a str,
    /// The untracked paths that were there before.
    strays: Vec<PathBuf>,
    /// Whether nothing that a builder or a test has left in it can have a part in the result.
    is_untouched: bool,
    run: Run,
}

impl<Run: AsyncFn(&str) -> Result<Ran>> SetUpSite<'_, Run> {
    async fn run_all(&self, commands: &[String]) -> Result<Option<String>> {
        for command in commands {
            // Python would load what a test has left in that folder.
            let ran =
                (self.run)(&format!("unset PYTHONPYCACHEPREFIX VIRTUAL_ENV\n{command}")).await?;
            if ran.code != 0 {
                return Ok(Some(format!("the set-up `{command}` failed:\n{}", ran.output)));
            }
            let changed =
                AsyncGit(self.folder).changed(&["--ignore-submodules=all", self.commit]).await?;
            if let Some(file) = changed.first() {
                let file = file.display();
                return Ok(Some(format!(
                    "the set-up `{command}` changes {file}, which is committed"
                )));
            }
            // So that no task commits them, where the project has not told git to ignore them.
            for path in
                untracked(self.folder, &["--exclude-standard", "--no-empty-directory"]).await?
            {
                let is_installed = ENVIRONMENTS.iter().any(|name| path.ends_with(name))
                    || path.extension().is_some_and(|kind| kind == "egg-info");
                let path = self.folder.join(path);
                if is_installed && path.is_dir() && !path.is_symlink() {
                    files::ignore_in_git(&path)?;
                }
            }
        }
        Ok(None)
    }

    async fn outputs(&self) -> Result<Vec<PathBuf>> {
        let mut paths = untracked(self.folder, &[]).await?;
        paths.retain(|path| !self.strays.contains(path));
        Ok(paths)
    }
}

/// With no `flags`, ignored paths too. A folder stands for all that is in it.
async fn untracked(folder: &Path, flags: &[&str]) -> Result<Vec<PathBuf>> {
    let listing = [&["ls-files", "-z", "--others", "--directory"], flags].concat();
    let paths = AsyncGit(folder).paths(&listing).await?;
    Ok(paths.iter().map(|path| path.components().collect()).collect())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
