//! Makes a checkout ready to run the project's commands.
//!
//! Packages are installed with the network, on a stand-in for the commit. Whatever the project runs
//! of its own at set-up then runs again on the commit itself, with no more rights than a test.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::added;
use super::commands::{Installation, SetUpPlan, Toolchain};
use super::manifests::Manifests;
use super::projects::Language;
use super::snapshots::remove_inside;
use super::stand_in::{StandIn, Version};
use crate::build::checkout::Checkout;
use crate::sys::git::AsyncGit;
use crate::sys::sandbox::{Purpose, Ran};
use crate::sys::text::digest;
use crate::sys::threads::off_thread;
use crate::sys::{Context, Result, env, files};

/// A package manager builds on whatever it finds under these names.
const ENVIRONMENTS: [&str; 2] = ["node_modules", ".venv"];
/// Packages are kept under these too. Anything else that set-up leaves was made from the sources.
const OTHER_PACKAGES: &str = "venv vendor deps .bundle .yarn .pnp.cjs .pnp.loader.mjs Pods";
const MOST_LISTINGS: usize = 12;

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
    /// `checkout` holds `commit`. `run` runs a command at its top.
    pub async fn make_ready(
        &self,
        checkout: &Checkout,
        commit: &str,
        purpose: CheckoutUse<'_>,
        run: impl AsyncFn(&str, Purpose) -> Result<Ran>,
    ) -> Result<Readiness> {
        let (git, folder) = (checkout.git(), checkout.path());
        let manifests = self.manifests(git, commit).await?;
        let plan = self.plan(&manifests);
        if plan.installs.is_empty() && plan.others.is_empty() {
            return Ok(Readiness::Ready);
        }
        // A checkout for work is not set up again at each edit, since only the gate gives verdicts.
        let work_key = match purpose {
            CheckoutUse::Work { base } => {
                Some(key(&plan, &manifests, if plan.reads_sources { base } else { "" }))
            }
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
        let stand_in = match self.stand_in(git, commit).await? {
            Ok(stand_in) => stand_in,
            Err(why) => return Ok(Readiness::Failed(why)),
        };

        let is_fresh = purpose == CheckoutUse::Gate;
        let strays = if is_fresh { Vec::new() } else { self.uninstall(folder).await? };
        let site = SetUpSite { checkout, commit, is_fresh, run };
        let mut fault = self.install_all(&site, &stand_in).await?;
        let is_stale = plan.reads_sources
            || self.plan(&stand_in.manifests).reads_sources
            || stand_in.manifests.set_up_digest() != manifests.set_up_digest()
            || stand_in.manifests.edited().any(|path| path.ends_with("pyproject.toml"));
        if fault.is_none() && is_stale {
            fault = site.run_all("", &plan.rebuilds, commit, Purpose::Rebuild).await?;
        }
        if let Some(why) = fault {
            return Ok(Readiness::Failed(why));
        }
        if let Some(key) = work_key {
            let mut outputs = untracked(folder, &["--ignored", "--exclude-standard"]).await?;
            outputs.retain(|path| !strays.contains(path));
            locked(&self.installations).insert(folder.to_owned(), Installation { key, outputs });
        }
        Ok(Readiness::Ready)
    }

    /// What `commit`, which is a full hash, holds.
    pub async fn manifests(&self, git: AsyncGit<'_>, commit: &str) -> Result<Arc<Manifests>> {
        if let Some(known) = locked(&self.listings).get(commit) {
            return Ok(known.clone());
        }
        let manifests = Arc::new(Manifests::read(git, commit).await?);
        let mut listings = locked(&self.listings);
        if listings.len() >= MOST_LISTINGS {
            listings.retain(|commit, _| *commit == self.users_commit);
        }
        listings.insert(commit.to_owned(), manifests.clone());
        Ok(manifests)
    }

    /// What a command with the network may see of `commit`. The error is for a builder.
    pub async fn stand_in(
        &self,
        git: AsyncGit<'_>,
        commit: &str,
    ) -> Result<Result<StandIn, String>> {
        let shared = &self.users_part(git, commit).await?;
        let (old, new) = (self.manifests(git, shared).await?, self.manifests(git, commit).await?);
        let users = Version { commit: shared, manifests: &old };
        Ok(StandIn::of(users, Version { commit, manifests: &new }, self.needs_sources(&new)))
    }

    /// Shell lines that keep a package manager from building a package that `commit` adds.
    pub async fn wheels_only(&self, git: AsyncGit<'_>, commit: &str) -> Result<String> {
        let shared = self.users_part(git, commit).await?;
        added::wheels_only(git, &shared, &*self.manifests(git, &shared).await?).await
    }

    /// The last commit of the user's that `commit` builds on.
    async fn users_part(&self, git: AsyncGit<'_>, commit: &str) -> Result<String> {
        let shared = git.ask(&["merge-base", &self.users_commit, commit]).await?;
        Ok(shared.unwrap_or_else(|| self.users_commit.clone()))
    }

    /// Removes what was installed in a checkout, by anyone. Returns the untracked paths that stay.
    pub async fn uninstall(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let last = locked(&self.installations).remove(folder).unwrap_or_default();
        let (installed, strays): (Vec<_>, Vec<_>) =
            untracked(folder, &[]).await?.into_iter().partition(|path| {
                last.outputs.contains(path) || ENVIRONMENTS.iter().any(|name| path.ends_with(name))
            });
        remove_all(folder, installed).await?;
        Ok(strays)
    }

    /// The part that has the network. Returns why it has failed, if it has.
    async fn install_all(
        &self,
        site: &SetUpSite<'_, impl AsyncFn(&str, Purpose) -> Result<Ran>>,
        stand_in: &StandIn,
    ) -> Result<Option<String>> {
        let (git, wanted) = (site.checkout.git(), &stand_in.manifests);
        let manifests = self.manifests(git, &stand_in.users_commit).await?;
        let own = Version { commit: &stand_in.users_commit, manifests: &manifests };
        let users = match StandIn::of(own, own, self.needs_sources(&manifests)) {
            Ok(users) => users,
            Err(why) => return Ok(Some(why)),
        };
        let adds = |language| added::differ(&users.manifests, wanted, language);
        let (mut plan, projects) = (self.plan(wanted), self.projects(wanted));
        if adds(Language::Python) {
            let lines = added::wheels_only(git, own.commit, own.manifests).await?;
            plan = plan.building_only_the_users(&lines, &projects);
        }
        let fault = if adds(Language::JavaScript) {
            let plan = plan.on_top_without_scripts(&projects);
            self.install_on_top(site, [&users, stand_in], &plan).await?
        } else {
            self.install(site, stand_in, &plan).await?
        };
        let is_limited = adds(Language::Python) || adds(Language::JavaScript);
        Ok(fault.map(|why| if is_limited { format!("{why}\n{}", added::RULE) } else { why }))
    }

    /// Installs the user's packages, then the rest, and at last runs the scripts of the rest.
    async fn install_on_top(
        &self,
        site: &SetUpSite<'_, impl AsyncFn(&str, Purpose) -> Result<Ran>>,
        [users, stand_in]: [&StandIn; 2],
        plan: &SetUpPlan,
    ) -> Result<Option<String>> {
        let (key, folder) = (snapshot_key(plan, &stand_in.manifests), site.checkout.path());
        let _turn = self.turn(&key).await;
        // Nothing with the network may run on what those scripts have left.
        let may_keep = plan.others.is_empty();
        if may_keep && (plan.installs.is_empty() || self.restore(&key, folder).await?) {
            return Ok(None);
        }
        let at = &stand_in.check_out(site.checkout).await?;
        let fetch = async |commands: &[String]| {
            site.run_all(&plan.preamble, commands, at, Purpose::SetUp).await
        };
        let scripted = async || {
            let (outputs, folder) = (untracked(folder, &[]).await?, folder.to_owned());
            off_thread(move || Ok(added::scripted(&folder, &outputs))).await
        };
        let mut fault = fetch(&plan.checks).await?;
        if fault.is_none() {
            fault = self.install(site, users, &self.plan(&users.manifests)).await?;
        }
        if fault.is_none() {
            site.checkout.switch_to(at).await?;
            // pip would leave a package there that the task has dropped.
            let mut environments = untracked(folder, &[]).await?;
            environments.retain(|path| folder.join(path).join("pyvenv.cfg").exists());
            remove_all(folder, environments).await?;
            let before = scripted().await?;
            fault = fetch(&[&plan.installs[..], &plan.others, &plan.tools].concat()).await?;
            if fault.is_none() && !self.ignores_scripts() {
                let (after, projects) = (scripted().await?, self.projects(&stand_in.manifests));
                let new: Vec<_> = after.difference(&before).collect();
                let commands = added::running_scripts(&new, &projects);
                fault = site.run_all("", &commands, at, Purpose::Rebuild).await?;
            }
        }
        if fault.is_none() && may_keep {
            self.keep(&key, folder, site.lasting(plan).await?).await?;
        }
        site.drop_what_was_built(plan).await?;
        site.checkout.switch_to(site.commit).await?;
        Ok(fault)
    }

    async fn turn(&self, key: &str) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = locked(&self.turns).entry(key.to_owned()).or_default().clone();
        turn.lock_owned().await
    }

    async fn restore(&self, key: &str, folder: &Path) -> Result<bool> {
        let (snapshots, key, folder) = (self.snapshots.clone(), key.to_owned(), folder.to_owned());
        off_thread(move || Ok(snapshots.restore(&key, &folder).is_ok())).await
    }

    async fn keep(&self, key: &str, folder: &Path, outputs: Vec<PathBuf>) -> Result<()> {
        let (snapshots, key, folder) = (self.snapshots.clone(), key.to_owned(), folder.to_owned());
        if let Err(error) = off_thread(move || Ok(snapshots.keep(&key, &folder, &outputs))).await? {
            tracing::warn!("this set-up cannot be kept for the next checkout: {error}");
        }
        Ok(())
    }

    async fn install(
        &self,
        site: &SetUpSite<'_, impl AsyncFn(&str, Purpose) -> Result<Ran>>,
        stand_in: &StandIn,
        plan: &SetUpPlan,
    ) -> Result<Option<String>> {
        let (key, folder) = (snapshot_key(plan, &stand_in.manifests), site.checkout.path());
        let turn = self.turn(&key).await;
        let restore = async || self.restore(&key, folder).await;
        if plan.others.is_empty() && (plan.installs.is_empty() || restore().await?) {
            return Ok(None);
        }

        let is_in_place = site.is_fresh && stand_in.is(site.commit);
        let at = if is_in_place { site.commit } else { &stand_in.check_out(site.checkout).await? };
        let fetch = async |commands: &[String]| {
            site.run_all(&plan.preamble, commands, at, Purpose::SetUp).await
        };
        let mut fault = None;
        if !plan.installs.is_empty() && !restore().await? {
            fault = fetch(&[&plan.installs[..], &plan.tools].concat()).await?;
            if fault.is_none() {
                self.keep(&key, folder, site.lasting(plan).await?).await?;
            }
        }
        drop(turn);
        if fault.is_none() {
            let tools = if plan.installs.is_empty() { &plan.tools[..] } else { &[] };
            fault = fetch(&[&plan.others, tools].concat()).await?;
        }
        site.drop_what_was_built(plan).await?;
        if !is_in_place {
            site.checkout.switch_to(site.commit).await?;
        }
        Ok(fault)
    }
}

/// One checkout that is being set up.
struct SetUpSite<'a, Run> {
    checkout: &'a Checkout,
    commit: &'a str,
    /// Whether it holds nothing but that commit.
    is_fresh: bool,
    run: Run,
}

impl<Run: AsyncFn(&str, Purpose) -> Result<Ran>> SetUpSite<'_, Run> {
    /// `at` is the commit that is checked out meanwhile.
    async fn run_all(
        &self,
        preamble: &str,
        commands: &[String],
        at: &str,
        purpose: Purpose,
    ) -> Result<Option<String>> {
        let folder = self.checkout.path();
        for command in commands {
            // Python would load what a test has left in that folder.
            let script = format!("unset PYTHONPYCACHEPREFIX VIRTUAL_ENV\n{preamble}{command}");
            let ran = (self.run)(&script, purpose).await?;
            if ran.code != 0 {
                let how = match purpose {
                    Purpose::Rebuild => " when install scripts ran again, confined as tests are",
                    Purpose::SetUp | Purpose::Check => "",
                };
                return Ok(Some(format!("the set-up `{command}` failed{how}:\n{}", ran.output)));
            }
            self.checkout.submodules()?;
            let changed = AsyncGit(folder).changed(&["--ignore-submodules=all", at]).await?;
            if let Some(file) = changed.first() {
                let file = file.display();
                return Ok(Some(format!(
                    "the set-up `{command}` changes {file}, which is committed"
                )));
            }
            // So that no task commits them, where the project has not told git to ignore them.
            for path in untracked(folder, &["--no-empty-directory"]).await? {
                let is_installed = ENVIRONMENTS.iter().any(|name| path.ends_with(name))
                    || path.extension().is_some_and(|kind| kind == "egg-info");
                let path = folder.join(path);
                if is_installed && path.is_dir() && !path.is_symlink() {
                    files::ignore_in_git(&path)?;
                }
            }
        }
        Ok(None)
    }

    /// It was made from a stand-in's sources.
    async fn drop_what_was_built(&self, plan: &SetUpPlan) -> Result<()> {
        if !plan.reads_sources {
            return Ok(());
        }
        let mut made = untracked(self.checkout.path(), &[]).await?;
        made.retain(|path| !holds_packages(path));
        remove_all(self.checkout.path(), made).await
    }

    /// What set-up has left that holds for other sources too.
    async fn lasting(&self, plan: &SetUpPlan) -> Result<Vec<PathBuf>> {
        let mut paths = untracked(self.checkout.path(), &[]).await?;
        paths.retain(|path| !plan.reads_sources || holds_packages(path));
        Ok(paths)
    }
}

fn snapshot_key(plan: &SetUpPlan, manifests: &Manifests) -> String {
    key(plan, manifests, &if plan.reads_sources { manifests.whole_digest() } else { String::new() })
}

fn key(plan: &SetUpPlan, manifests: &Manifests, rest: &str) -> String {
    let commands = (&plan.preamble, &plan.installs, &plan.others, &plan.tools);
    let all = (commands, env::variable("PATH"), manifests.set_up_digest(), rest);
    digest(format!("{all:?}"))[..32].to_owned()
}

fn holds_packages(path: &Path) -> bool {
    let mut names = OTHER_PACKAGES.split(' ').chain(ENVIRONMENTS);
    names.any(|name| path.iter().any(|part| part == name))
}

async fn remove_all(folder: &Path, paths: Vec<PathBuf>) -> Result<()> {
    let folder = folder.to_owned();
    let remove = move |path: &PathBuf| remove_inside(&folder, path).cannot("remove", path);
    off_thread(move || paths.iter().try_for_each(remove)).await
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
