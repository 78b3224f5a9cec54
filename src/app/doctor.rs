//! What is installed, logged in and sandboxed, and how to fix what is not. It calls no model.

use futures_util::future::join_all;
use serde::Serialize;

use crate::agent::{self, Identity};
use crate::sys::sandbox::Confinement;
use crate::sys::{Error, Hint, log};
use crate::workspace::settings::Settings;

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

pub async fn examine(settings: &Settings) -> Vec<Check> {
    let mut names: Vec<&str> = Vec::new();
    let configured = settings.agents.iter().chain(settings.programs.keys()).map(String::as_str);
    for name in configured.chain(agent::built_in_names()) {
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

    let git = which::which("git").map(|path| path.display().to_string());
    let missing = Error::new("git is missing")
        .with_hint("Install it: jeff needs it to check quotes from your repository.");
    findings.push(finding("git", true, git.map_err(|_| missing)));
    findings.push(finding("builds", false, inspect_builds(settings).await));
    findings.push(finding("logs", false, Ok(log::folder().display().to_string())));
    findings
}

async fn inspect_builds(settings: &Settings) -> Result<String, Error> {
    let builder = &settings.agents[0];
    Confinement::probe(settings.idle).await?;
    let fault = agent::find(&Identity::of(builder, settings), settings)?.build_fault(true).await;
    fault.map_or(Ok(format!("{builder} and the tests can run in sandboxes")), |fault| {
        Err(fault.within(&format!("{builder} cannot build")))
    })
}

async fn inspect(name: &str, settings: &Settings) -> Result<String, Error> {
    let agent = agent::find(&Identity::of(name, settings), settings)?;
    let (version, billing, sandbox) =
        tokio::join!(agent.version(), agent.prepare(), agent.sandbox_fault());
    let billing = billing.map_err(|failure| failure.into_error(name))?;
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
