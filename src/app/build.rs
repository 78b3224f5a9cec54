//! Checks that a build can work, and chooses its tasks.

use std::num::NonZeroUsize;
use std::path::Path;

use super::tasks::dropped::reopen_dropped;
use super::tasks::{lock_pending, outdated};
use crate::agent::{self, Identity};
use crate::build::rules;
use crate::build::toolchain::Toolchain;
use crate::build::{BuildSetup, Crew, Land};
use crate::cookoff::store::CookoffHandle;
use crate::sys::git::{self, AsyncGit};
use crate::sys::sandbox::{Confinement, Grants};
use crate::sys::{Error, Hint, Result};
use crate::tasks::store::Store;
use crate::tasks::{BuildState, Stage, TaskId};
use crate::tickets::{Destination, ExportStatus, Exported};
use crate::workspace::max_wait::MaxWait;
use crate::workspace::settings::Settings;
use crate::workspace::settings::TrackerKind;

const USUAL_JOBS: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct BuildOptions {
    pub builder: Option<String>,
    pub reviewer: Option<String>,
    pub jobs: Option<NonZeroUsize>,
    pub land: Option<Land>,
    pub test_command: Option<String>,
    pub unsandboxed: bool,
    pub grants: Grants,
}

impl BuildOptions {
    /// The names of those that were given.
    pub(super) fn flags(&self) -> impl Iterator<Item = &'static str> {
        let Self { builder, reviewer, jobs, land, test_command, unsandboxed, grants } = self;
        let Grants { network, temp, env, paths, copy } = grants;
        let flags = [
            ("--builder", builder.is_some()),
            ("--reviewer", reviewer.is_some()),
            ("--jobs", jobs.is_some()),
            ("--land", land.is_some()),
            ("--test-command", test_command.is_some()),
            ("--unsandboxed", *unsandboxed),
            ("--allow-network", *network),
            ("--allow-temp", *temp),
            ("--allow-env", !env.is_empty()),
            ("--allow-path", !paths.is_empty()),
            ("--copy", !copy.is_empty()),
        ];
        flags.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

pub(super) async fn is_repository_with_commit(root: &Path) -> Result<bool> {
    if git::top_level(root) != Some(root) {
        return Ok(false);
    }
    AsyncGit(root).require_version().await?;
    Ok(AsyncGit(root).commit("HEAD").await?.is_some())
}

/// Everything that can be refused is refused here, before the first call.
pub async fn prepare(
    store: Store,
    settings: &Settings,
    options: BuildOptions,
) -> Result<BuildSetup> {
    let (root, git) = (store.root(), AsyncGit(store.root()));
    let refuse = |cause: &str, step: &str| Error::new(cause).with_hint(step);
    if !is_repository_with_commit(root).await? {
        return Err(refuse(
            "a build needs a git repository with a commit",
            "Run `git init`, and commit.",
        ));
    }
    let trunk = git.ask(&["branch", "--show-current"]).await?.filter(|name| !name.is_empty());
    let trunk = trunk
        .ok_or_else(|| refuse("no branch is checked out", "Switch to the branch to build on."))?;
    git.ask(&["var", "GIT_COMMITTER_IDENT"]).await?.ok_or_else(|| {
        refuse("git does not know who commits", "Set user.name and user.email with `git config`.")
    })?;
    for name in ["jeff", "jeff-task"] {
        if git.commit(&format!("refs/heads/{name}")).await?.is_some() {
            return Err(refuse(
                &format!("git cannot make jeff's branches `{name}/…` beside your branch `{name}`"),
                &format!("Rename it with `git branch -m {name} NAME`."),
            ));
        }
    }
    let killed = store.clone();
    crate::sys::threads::off_thread(move || {
        crate::build::recover(&killed)?;
        // That may have finished a revert.
        reopen_dropped(&killed)
    })
    .await?;
    store.check()?;

    let set = store.test_command()?;
    let named = options.test_command.filter(|command| !command.trim().is_empty());
    let test_command = named.or(set.clone()).or(store.unproven_test_command()?);
    let toolchain = Toolchain::of(&store, test_command.as_deref()).await?;
    let test_command = test_command.ok_or_else(|| {
        Error::new("no test command is set")
            .with_hint(Hint::NameTestCommand(toolchain.usual_test.clone()))
    })?;
    let begun = begun(&store)?;
    let builders = begun.iter().filter_map(|state| state.agent.as_ref());
    let builder = agent_for(options.builder.as_deref(), builders, settings)
        .unwrap_or_else(|| Identity::of(agent::usual_builder(settings), settings));
    let reviewers = begun.iter().filter_map(|state| state.reviewer.as_ref());
    let reviewer = agent_for(options.reviewer.as_deref(), reviewers, settings)
        .or_else(|| Some(Identity::of(settings.reviewer.as_ref()?, settings)));
    // The flag may name a program, as the setting may.
    let settings =
        &Settings { reviewer: options.reviewer.or(settings.reviewer.clone()), ..settings.clone() };
    // First, since in a host's sandbox bubblewrap fails too, and would be blamed.
    agent::find(&builder, settings)?;
    let confinement = Confinement::prepare(root, options.unsandboxed, settings.idle)
        .await?
        .granting(settings.allow.clone().and(options.grants))?;
    let crew = Crew::prepare(builder, reviewer, settings, options.unsandboxed).await?;
    if set.is_none() {
        store.keep_unproven_test_command(&test_command)?;
    }
    Ok(BuildSetup {
        toolchain,
        store,
        crew,
        confinement,
        trunk,
        land: options.land,
        test_command,
        jobs: options.jobs.map_or(USUAL_JOBS, usize::from),
        budget: settings.budget,
        max_wait: settings.max_wait.unwrap_or(MaxWait::UNATTENDED),
        keep_awake: settings.keep_awake,
        outdated: outdated::why_it_waits,
    })
}

/// How the open tasks were being built when they stopped.
fn begun(store: &Store) -> Result<Vec<BuildState>> {
    let tasks = store.list()?.into_iter();
    let begun = tasks.filter(|task| rules::is_open(task) && task.stage > Stage::Capture);
    begun.filter_map(|task| store.read(&task.file).map(|task| task.build).transpose()).collect()
}

/// The one that is named, or else the first of those that had the job `earlier`, with its model.
fn agent_for<'a>(
    named: Option<&str>,
    mut earlier: impl Iterator<Item = &'a Identity>,
    settings: &Settings,
) -> Option<Identity> {
    let earlier = earlier
        .find(|agent| named.is_none_or(|seat| settings.name_and_model(seat).0 == agent.name));
    let seat = named.or(earlier.map(|agent| &*agent.name))?;
    let Identity { name, model, effort } = Identity::of(seat, settings);
    let (earlier_model, earlier_effort) =
        earlier.cloned().map(|agent| (agent.model, agent.effort)).unwrap_or_default();
    Some(Identity { name, model: model.or(earlier_model), effort: effort.or(earlier_effort) })
}

/// The tasks that `words` name: `next`, `all`, or ids.
pub fn chosen(store: &Store, words: &[String]) -> Result<Vec<TaskId>> {
    let tasks = store.list()?;
    let open: Vec<_> =
        tasks.iter().filter(|task| rules::is_open(task)).map(|task| task.id.clone()).collect();
    let named = |word: &String| match tasks.iter().find(|task| task.id.to_string() == *word) {
        Some(task) if rules::is_open(task) => Ok(task.id.clone()),
        Some(task) => Err(Error::new(format!("task {word} is {}", task.status))),
        None if word.parse::<u64>().is_ok() => {
            Err(Error::new(format!("there is no task {word}")).with_hint("`cook ls` lists them."))
        }
        None => Err(Error::new(format!("there is no command or task called `{word}`"))
            .with_hint("`cook help` lists the commands, and `cook ls` the tasks.")),
    };
    match words {
        [word] if word == "all" => Ok(open),
        [word] if word == "next" => {
            Ok(Vec::from_iter(rules::startable(&tasks, &open, &[]).map(|task| task.id.clone())))
        }
        ids => ids.iter().map(named).collect(),
    }
}

/// Makes exported tickets locked tasks. They keep off the trunk, since they may rest on guesses.
pub async fn adopt(
    setup: &BuildSetup,
    settings: &Settings,
    handle: &mut CookoffHandle,
    exported: &Exported,
) -> Result<Vec<TaskId>> {
    if exported.kind == TrackerKind::Local {
        return lock_exported(setup, exported).await;
    }
    let mut ledger =
        Destination::prepare(Some(TrackerKind::Local), settings, &handle.paths).await?;
    lock_exported(setup, &ledger.export(handle, &|_, _, _| (), &drop).await?).await
}

async fn lock_exported(setup: &BuildSetup, exported: &Exported) -> Result<Vec<TaskId>> {
    let is_ours = |id: &TaskId| {
        exported.tickets.iter().any(|(_, reference, status)| {
            *status != ExportStatus::Retired && *reference == id.to_string()
        })
    };
    let tasks = setup.store.list()?.into_iter();
    let tasks = tasks.filter(|task| rules::is_open(task) && is_ours(&task.id));
    let ids: Vec<_> = tasks.map(|task| task.id).collect();
    let keeps_off = setup.land.is_none();
    setup
        .store
        .edit(move |writer| {
            if keeps_off {
                crate::build::keep_off_trunk(writer, &ids)?;
            }
            lock_pending(writer, |id| ids.contains(id))?;
            Ok(ids)
        })
        .await
}
