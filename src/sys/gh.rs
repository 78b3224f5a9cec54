//! GitHub, through `gh`.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::sys::process::{self, ChildExit, Command};
use crate::sys::text::one_line;
use crate::sys::{Error, Result};

const IDLE: Duration = Duration::from_secs(120);
/// The exit code of `gh` with no login.
const LOGGED_OUT: i32 = 4;

/// `gh`, run in a checkout.
#[derive(Debug, Clone, Copy)]
pub struct Gh<'a>(pub &'a Path);

#[derive(Debug, Deserialize)]
pub struct Issue {
    #[serde(default)]
    pub title: String,
    pub body: Option<String>,
}

/// What `gh issue` takes for a reference such as `#18` or an issue's URL.
pub fn issue_argument(reference: &str) -> Option<&str> {
    let is_number =
        |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let url = reference.strip_prefix("https://").and_then(|rest| rest.rsplit_once("/issues/"));
    let url = url.filter(|(place, number)| place.split('/').count() == 3 && is_number(number));
    reference.strip_prefix('#').filter(is_number).or(url.map(|_| reference))
}

impl Gh<'_> {
    pub async fn issue(self, argument: &str) -> Result<Issue> {
        let text =
            self.run(&["issue", "view", argument, "--json", "title,body"], String::new()).await?;
        serde_json::from_str(&text)
            .map_err(|error| Error::new(format!("gh printed no issue: {error}")))
    }

    pub async fn set_body(self, argument: &str, body: String) -> Result<()> {
        self.run(&["issue", "edit", argument, "--body-file", "-"], body).await.map(drop)
    }

    pub async fn run(self, arguments: &[&str], input: String) -> Result<String> {
        let (text, exit) = self.attempt(arguments, input).await?;
        if exit.status.success() { Ok(text) } else { Err(failure(&exit)) }
    }

    /// As [`Self::run`], for a caller that reads a failure's output itself.
    pub async fn attempt(self, arguments: &[&str], input: String) -> Result<(String, ChildExit)> {
        let program = which::which("gh").map_err(|_| {
            Error::new("gh is missing").with_hint("Install the GitHub CLI and run `gh auth login`.")
        })?;
        let mut command = Command::new(program);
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

pub fn failure(exit: &ChildExit) -> Error {
    match exit.status.code() {
        Some(LOGGED_OUT) => Error::new("gh is not logged in").with_hint("Run `gh auth login`."),
        _ => Error::new(format!("gh {}", one_line(&exit.to_string()))),
    }
}
