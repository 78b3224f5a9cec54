//! What is installed, logged in and sandboxed, and how to fix what is not.

use futures_util::future::join_all;
use serde::Serialize;

use super::build::is_repository_with_commit;
use super::exam::pairs;
use super::live_check;
use crate::agent::{self, Identity};
use crate::build::toolchain::Toolchain;
use crate::build::trial::Trial;
use crate::build::{Caution, cautions};
use crate::sys::sandbox::Confinement;
use crate::sys::{Error, Hint, log};
use crate::tasks::store::Store;
use crate::workspace::Workspace;
use crate::workspace::settings::{AgentsFrom, Settings};

const GIT: &str = "git";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Check {
    pub subject: String,
    pub ok: bool,
    /// Whether the current settings need it.
    pub required: bool,
    pub detail: String,
    #[serde(skip)]
    pub fix: Option<Hint>,
}

/// It calls no model.
pub async fn examine(settings: &Settings) -> Vec<Check> {
    let mut names: Vec<&str> = Vec::new();
    let seats = settings.agents.iter().map(String::as_str);
    let others = settings.programs.keys().map(String::as_str).chain(agent::names_to_check());
    for name in seats.chain(others.filter(|name| !settings.agent_names().contains(name))) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let agents = names.into_iter().map(async |name| {
        finding(
            name,
            settings.agents.iter().any(|agent| agent == name),
            inspect(name, settings).await,
        )
    });
    let mut findings = join_all(agents).await;
    // Until some setting names the agents, any that work will do: the first cookoff offers them.
    if settings.agents_from == AgentsFrom::Default && !other_pairs(settings, &findings).is_empty() {
        let offered = agent::installed_names();
        for check in &mut findings {
            check.required = check.ok && offered.contains(&&*check.subject);
        }
    }

    let git = which::which("git").map(|path| path.display().to_string());
    let missing = Error::new("git is missing")
        .with_hint("Install it: jeff needs it to check quotes from your repository.");
    findings.push(finding(GIT, true, git.map_err(|_| missing)));
    findings.push(finding("builds", false, inspect_builds(settings).await));
    findings.push(finding("logs", false, Ok(log::folder().display().to_string())));
    findings
}

/// The pairs that would work, if the one in the settings does not.
pub fn other_pairs(settings: &Settings, checks: &[Check]) -> Vec<[String; 2]> {
    let working = || checks.iter().filter(|check| check.ok).map(|check| check.subject.as_str());
    if settings.agents.iter().all(|seat| working().any(|subject| subject == seat)) {
        return Vec::new();
    }
    let mut installed = agent::installed_names();
    installed.retain(|name| working().any(|subject| settings.name_and_model(subject).0 == *name));
    pairs(&installed)
}

/// Makes one real call to each agent that is needed and has passed its check.
pub async fn call_agents(settings: &Settings, checks: &[Check]) -> Vec<Check> {
    let seats = checks.iter().filter(|check| check.ok && check.required && check.subject != GIT);
    let call = async |Check { subject, .. }: &Check| {
        finding(&format!("{subject} live"), true, live_check::call(subject, settings).await)
    };
    join_all(seats.map(call)).await
}

/// Tries the repository's set-up, lint and suite. It takes as long as they do, so `starting` is told.
pub async fn try_project(
    workspace: &Workspace,
    settings: &Settings,
    starting: impl Fn(),
) -> Vec<Check> {
    let tried = project_checks(&Store::of(workspace), settings, starting).await;
    let mut checks = tried.unwrap_or_else(|error| {
        vec![finding("baseline", false, Err(error.within("it was not tried")))]
    });
    // Outside a repository there are none.
    for Caution { subject, text } in cautions(&workspace.root).await.unwrap_or_default() {
        checks.push(finding(subject, false, Err(Error::new(text.trim_end_matches('.')))));
    }
    checks
}

async fn project_checks(
    store: &Store,
    settings: &Settings,
    starting: impl Fn(),
) -> Result<Vec<Check>, Error> {
    let root = store.root();
    if !is_repository_with_commit(root).await? {
        return Ok(Vec::new());
    }
    let set = store.test_command()?.or(store.unproven_test_command()?);
    let toolchain = &Toolchain::of(store, set.as_deref()).await?;
    let test_command = set.as_deref().or(toolchain.usual_test.as_deref());
    if test_command.is_none() && toolchain.set_up.is_none() {
        let none = "no test command is set or found, so a build will ask for one";
        return Ok(vec![finding("baseline", false, Ok(none.into()))]);
    }
    let confinement = &Confinement::prepare(root, false, settings.idle)
        .await?
        .granting(settings.allow.clone())?;
    starting();
    let faults = Trial { root, confinement, toolchain, test_command }.of_head().await?;
    let reached = if faults.set_up.is_some() { 1 } else { 3 };
    let lint = toolchain.lint();
    let steps = [
        (
            "set-up",
            toolchain.set_up.as_deref(),
            faults.set_up,
            "Commit a fix, or set `setupCommand` in .jeff/config.json.",
        ),
        (
            "lint",
            lint.as_deref(),
            faults.lint,
            "Tasks are held back only for new findings. Commit a fix, or set `lintCommand` in .jeff/config.json.",
        ),
        (
            "baseline",
            test_command,
            faults.suite,
            "Commit a fix, or give the build another --test-command.",
        ),
    ];
    let checks = steps.into_iter().take(reached).filter_map(|(subject, command, fault, step)| {
        let mut passed = format!("`{}` passes in a fresh checkout of HEAD", command?);
        if subject == "baseline" && set.is_none() {
            passed += ". That command is jeff's guess, so the first build asks you to confirm it, or to give --test-command";
        }
        let result = fault.map_or(Ok(passed), |why| Err(Error::new(why).with_hint(step)));
        Some(finding(subject, false, result))
    });
    Ok(checks.collect())
}

async fn inspect_builds(settings: &Settings) -> Result<String, Error> {
    Confinement::probe(settings.idle).await?;
    let builder = agent::usual_builder(settings);
    let reviewer = settings.reviewer.as_deref().filter(|reviewer| *reviewer != builder);
    let crew: Vec<_> = [builder].into_iter().chain(reviewer).collect();
    for name in &crew {
        let agent = agent::find(&Identity::of(name, settings), settings)?;
        if let Some(fault) = agent.build_fault(true).await {
            return Err(fault.within(&format!("{name} cannot build")));
        }
    }
    Ok(format!("{} and the tests can run in sandboxes", crate::sys::text::list(crew)))
}

async fn inspect(name: &str, settings: &Settings) -> Result<String, Error> {
    let agent = agent::find(&Identity::of(name, settings), settings)?;
    let version = agent.version().await;
    let billing = agent.prepare().await.map_err(|failure| {
        let error = failure.into_error(name);
        let is_untold = |version: &&String| !error.cause.contains(*version);
        let version = version.iter().find(is_untold).map(|version| format!(" (version {version})"));
        Error { cause: format!("{}{}", error.cause, version.unwrap_or_default()), ..error }
    })?;
    let sandbox = agent.sandbox_fault().await;
    let version = version.map(|version| format!("{version}, ")).unwrap_or_default();
    sandbox.map_or(Ok(format!("{version}{billing}")), Err)
}

fn finding(subject: &str, required: bool, result: Result<String, Error>) -> Check {
    let (ok, detail, fix) = match result {
        Ok(detail) => (true, detail, None),
        Err(Error { cause, hint, .. }) => (false, cause, hint),
    };
    Check { subject: subject.to_owned(), ok, required, detail, fix }
}
