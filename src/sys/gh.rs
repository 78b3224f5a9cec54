//! GitHub, through `gh`.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use crate::sys::env::variable;
use crate::sys::git::AsyncGit;
use crate::sys::process::{self, ChildExit, Command};
use crate::sys::text::{one_line, pattern};
use crate::sys::{Error, Result};

const IDLE: Duration = Duration::from_secs(120);
/// The exit code of `gh` with no login.
const LOGGED_OUT: i32 = 4;
const GITHUB_COM: &str = "github.com";
const HOW_TO_CHOOSE: &str =
    "Choose one with `gh repo set-default`, or name it as GH_REPO=OWNER/NAME.";

/// `https://host/owner/name.git`, `git@host:owner/name`, `host/owner/name` or `owner/name`.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)^(?:(?:[a-z+]+://)?(?:[!-.0-~]*@)?(?<host>\w[\w.-]*)(?::\d+/|:/?|/))?(?<name>\w[\w.-]*/[\w.-]+?)(?:\.git)?/?$",
    )
});

/// A repository on github.com or on a company's own server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository {
    pub host: String,
    /// `owner/name`.
    pub name: String,
    /// It is gh's default and not `origin`. In a fork, `gh repo clone` arranges that unasked.
    pub may_be_upstream: bool,
}

/// `gh`, run in a checkout.
#[derive(Debug, Clone, Copy)]
pub struct Gh<'a>(pub &'a Path);

/// `#18`, or an issue's URL as a browser has it.
#[derive(Debug, PartialEq, Eq)]
pub struct IssueReference {
    /// `None` is the checkout's own.
    pub repository: Option<Repository>,
    pub number: u64,
}

impl IssueReference {
    pub fn read(text: &str) -> Option<Self> {
        static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:#([0-9]+)|(https?://[^/]+/[^/]+/[^/]+)/(?:issues|pull)/([0-9]+)(?:[/?#].*)?)$",
            )
        });
        let parts = REFERENCE.captures(text)?;
        let repository = match parts.get(2) {
            Some(address) => Some(Repository::at(address.as_str(), None)?),
            None => None,
        };
        Some(Self { repository, number: parts.get(1).or(parts.get(3))?.as_str().parse().ok()? })
    }
}

impl Repository {
    /// Fails unless the user can be taken to mean it for a write. `about` is what GitHub says of it.
    pub fn require_meant(&self, about: &serde_json::Value) -> Result<()> {
        if !self.may_be_upstream || about["permissions"]["triage"] == true {
            return Ok(());
        }
        Err(Error::new(format!(
            "gh's default here is {self}, which is not `origin` and whose issues you do not manage"
        ))
        .with_hint(format!(
            "Choose your own with `gh repo set-default`. If you do mean that one, set GH_REPO={self}."
        )))
    }

    fn at(address: &str, usual_host: Option<&str>) -> Option<Self> {
        let parts = ADDRESS.captures(address).filter(|parts| !parts["name"].ends_with("/.."))?;
        let host = parts.name("host").map(|host| host.as_str()).or(usual_host)?.to_lowercase();
        let host = if host.ends_with(".github.com") { GITHUB_COM.into() } else { host };
        Some(Self { host, name: parts["name"].to_owned(), may_be_upstream: false })
    }
}

/// `host/owner/name`, as `gh --repo` takes it.
impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.name)
    }
}

impl Gh<'_> {
    /// The repository that the user means: `GH_REPO`, else the one set with `gh repo set-default`,
    /// else `origin` or the only remote. Left to itself, gh prefers `upstream` and forgets the host.
    pub async fn repository(self) -> Result<Repository> {
        program()?;
        if let Some(named) = variable("GH_REPO") {
            let host = variable("GH_HOST").unwrap_or_else(|| GITHUB_COM.into());
            return Repository::at(&named, Some(&host)).ok_or_else(|| {
                Error::new("GH_REPO names no repository")
                    .with_hint("Write it as OWNER/NAME, or as HOST/OWNER/NAME.")
            });
        }
        let repository = self.of_remotes().await?;
        let host = &repository.host;
        if !self.may_ask(host).await? {
            return Err(Error::new(format!(
                "this checkout is of {repository}, and gh has no working login for {host}"
            ))
            .with_hint(format!(
                "If that server is a GitHub, run `gh auth login --hostname {host}`. If not, name a repository as GH_REPO=OWNER/NAME."
            )));
        }
        Ok(repository)
    }

    /// A remote or a link may name any server, and gh would send that its token for GitHub Enterprise.
    pub async fn may_ask(self, host: &str) -> Result<bool> {
        let status = ["auth", "status", "--hostname", host];
        Ok(host == GITHUB_COM || self.attempt(&status, String::new()).await?.1.status.success())
    }

    async fn of_remotes(self) -> Result<Repository> {
        let git = AsyncGit(self.0);
        let remotes = git.ask(&["remote"]).await?.unwrap_or_default();
        let remotes: Vec<_> = remotes.lines().collect();
        let defaults = git.ask(&["config", "--get-regexp", r"^remote\..*\.gh-resolved$"]).await?;
        let default = defaults.as_deref().unwrap_or_default().lines().find_map(|line| {
            let (remote, value) = line.strip_prefix("remote.")?.split_once(".gh-resolved ")?;
            remotes.contains(&remote).then_some((remote, value))
        });
        let (remote, value) = match (default, &remotes[..]) {
            (Some(default), _) => default,
            (None, [only]) => (*only, "base"),
            (None, all) if all.contains(&"origin") => ("origin", "base"),
            (None, []) => {
                return Err(Error::new("there is no git remote here, so no GitHub repository")
                    .with_hint(
                        "Add one with `git remote add`, or name it as GH_REPO=OWNER/NAME.",
                    ));
            }
            (None, _) => {
                return Err(Error::new("this checkout has several remotes, and none is `origin`")
                    .with_hint(HOW_TO_CHOOSE));
            }
        };
        // The address stays out of the message, since it may hold a password.
        let address = git.run(&["remote", "get-url", "--", remote]).await?;
        let mut repository = Repository::at(&address, None).ok_or_else(|| {
            Error::new(format!("the remote `{remote}` is not a GitHub repository"))
                .with_hint(HOW_TO_CHOOSE)
        })?;
        if repository.host != GITHUB_COM && !address.starts_with("http") {
            let real = format!("{}/{}", ssh_host(&repository.host).await, repository.name);
            repository = Repository::at(&real, None).unwrap_or(repository);
        }
        // "base" is the remote's own repository. Any other value names one, such as its parent.
        let other = Repository::at(value, Some(&repository.host));
        let may_be_upstream = default.is_some() && (other.is_some() || remote != "origin");
        Ok(Repository { may_be_upstream, ..other.unwrap_or(repository) })
    }

    /// `owner/name`, if an issue's number alone could mean another repository. A fork's pull
    /// request is merged upstream, where `#12` is somebody else's issue.
    pub async fn name_if_in_doubt(self) -> Result<Option<String>> {
        let remotes = AsyncGit(self.0).ask(&["remote"]).await?.unwrap_or_default();
        if remotes.lines().count() < 2 && variable("GH_REPO").is_none() {
            return Ok(None);
        }
        Ok(self.repository().await.ok().map(|repository| repository.name))
    }

    pub async fn run(self, arguments: &[&str], input: String) -> Result<String> {
        let (text, exit) = self.attempt(arguments, input).await?;
        if exit.status.success() { Ok(text) } else { Err(failure(&exit)) }
    }

    /// As [`Self::run`], for a caller that reads a failure's output itself.
    pub async fn attempt(self, arguments: &[&str], input: String) -> Result<(String, ChildExit)> {
        let mut command = Command::new(program()?);
        // These two would colour even piped JSON.
        command
            .args(arguments)
            .current_dir(self.0)
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GH_FORCE_TTY");
        process::capture(command, input, IDLE)
            .await
            .map_err(|fault| Error::new(format!("gh {fault}")))
    }
}

fn program() -> Result<std::path::PathBuf> {
    which::which("gh").map_err(|_| {
        Error::new("gh is missing").with_hint("Install the GitHub CLI and run `gh auth login`.")
    })
}

/// The host behind an alias in `~/.ssh/config`, as people with two accounts have. Nothing connects.
async fn ssh_host(alias: &str) -> String {
    let mut command = Command::new("ssh");
    command.args(["-G", alias]);
    let settings = process::capture(command, String::new(), IDLE).await.map(|(text, _)| text);
    let settings = settings.unwrap_or_default();
    settings.lines().find_map(|line| line.strip_prefix("hostname ")).unwrap_or(alias).to_owned()
}

pub fn failure(exit: &ChildExit) -> Error {
    match exit.status.code() {
        Some(LOGGED_OUT) => Error::new("gh is not logged in").with_hint("Run `gh auth login`."),
        _ => Error::new(format!("gh {}", one_line(&exit.to_string()))),
    }
}

#[cfg(test)]
mod tests {
    use super::Repository;

    #[test]
    fn every_form_of_a_remote_is_read_and_a_folder_is_none() {
        let read = |address| Repository::at(address, None).map(|found| found.to_string());
        for address in [
            "https://github.com/me/shop.js",
            "https://me:secret@www.GitHub.com/me/shop.js.git/",
            "git@github.com:me/shop.js.git",
            "ssh://git@ssh.github.com:443/me/shop.js.git",
        ] {
            assert_eq!(read(address).as_deref(), Some("github.com/me/shop.js"), "{address}");
        }
        assert_eq!(read("git@work:42/shop").as_deref(), Some("work/42/shop"));
        for address in ["/srv/me/shop.git", "../shop", "me/shop", "https://lab.example/a/b/c"] {
            assert_eq!(read(address), None, "{address}");
        }
    }
}
