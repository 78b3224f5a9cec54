//! What every adapter implements, and what goes into a call and comes out of it.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

use super::{Failure, Usage, histories};
use crate::sys::sandbox::{Reading, Shell};
use crate::sys::{Error, env, files, log};

#[async_trait(?Send)]
pub trait Agent {
    /// Checks that a call could work, without making one, and says how calls are billed.
    /// It looks at the program's version first.
    async fn prepare(&self) -> Result<String, Failure>;

    /// The installed version, where the program can say.
    async fn version(&self) -> Option<String> {
        None
    }

    /// Why its sandbox cannot work here, and the fix.
    async fn sandbox_fault(&self) -> Option<Error> {
        None
    }

    /// Why it cannot be a builder, with its commands `confined` or not, and the fix.
    async fn build_fault(&self, confined: bool) -> Option<Error> {
        let fix = "Choose claude, codex or pi with --builder and --reviewer, or accept the risk with --unsandboxed.";
        confined.then(|| Error::new("it has no sandbox").with_hint(fix))
    }

    /// Whether each specialist's role sets its effort, unless the user has.
    async fn takes_effort_by_role(&self) -> bool {
        false
    }

    /// Runs one turn to its end. Dropping the future stops the turn.
    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure>;
}

#[derive(Debug, Clone)]
pub struct Request {
    pub role: &'static str,
    /// What a new thread must be told ahead of `prompt`; a continued one knows it already.
    pub briefing: String,
    pub prompt: String,
    pub schema: Value,
    pub thread: Thread,
    pub folder: PathBuf,
    /// A folder that the agent is not to read.
    pub hidden: PathBuf,
    /// With none, the agent only reads, and only in `folder`.
    pub shell: Option<Shell>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Thread {
    /// A new thread for this turn alone.
    Single,
    /// A new thread that will be continued, if the agent can.
    Start,
    Continue(String),
}

/// What a running turn reports.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Signal {
    /// More of the reply's JSON text.
    Text(String),
    /// The text so far is void.
    Restart,
    /// What the agent is doing, such as `reading src/lib.rs`.
    Activity(String),
    /// Its CLI did not let it write this file, although jeff would have.
    Unwritten(String),
    /// Tokens used since the last such signal. Failed turns use them too.
    Spent(Usage),
    /// The id that this turn can be continued with, should it fail.
    Thread(String),
    /// The call waits for its service. The words say until when, and why.
    Paused(String),
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    pub text: String,
    /// The id to continue with, if the agent can.
    pub thread: Option<String>,
    /// Those that were really used, where the CLI tells.
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Why the next call would have to wait, although this one was answered.
    pub limit: Option<Failure>,
}

impl Request {
    /// With the log's folder and the CLIs' histories, which hold the other agent's sealed answers too.
    fn hidden_folders(&self) -> impl Iterator<Item = PathBuf> {
        let histories = self.shell.is_none().then(histories::folders).into_iter().flatten();
        [self.hidden.clone()].into_iter().chain(log::folder().canonicalize().ok()).chain(histories)
    }

    /// What it may read if it has no shell.
    pub(super) async fn reading(&self) -> Result<Reading, Failure> {
        Ok(Reading::of(&self.folder, self.hidden_folders()).await?)
    }

    /// The files and folders that its CLI's own tools must not read.
    pub(super) async fn hidden_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        Ok(match &self.shell {
            Some(shell) => self.hidden_folders().chain(shell.git_logins.clone()).collect(),
            None => self.reading().await?.hidden,
        })
    }

    /// A spec that lies loose in the home folder does not make all of that its project, even if the
    /// user keeps their settings in git there.
    pub(super) fn outside_home(self) -> Result<Self, Failure> {
        if !env::holds_home(&self.folder) {
            return Ok(self);
        }
        let empty = env::state_folder().join("no-project");
        files::create_private_folder(&empty)?;
        Ok(Self { folder: files::resolve(&empty)?, ..self })
    }

    /// The end of the prompt, for a CLI that cannot be given a schema.
    pub(super) fn schema_in_words(&self) -> String {
        let order = "Reply with nothing but one JSON object that fits this schema:";
        format!("# The form of your reply\n\n{order}\n{}\n", self.schema)
    }

    /// The text of this turn.
    pub(super) fn message(&self) -> String {
        match self.thread {
            Thread::Continue(_) => self.prompt.clone(),
            Thread::Single | Thread::Start if self.briefing.is_empty() => self.prompt.clone(),
            Thread::Single | Thread::Start => format!("{}\n\n{}", self.briefing, self.prompt),
        }
    }
}

impl Signal {
    pub(super) fn reconnecting(signals: &dyn Fn(Self)) {
        signals(Self::Restart);
        signals(Self::Activity("the service did not answer; trying again".into()));
    }
}

/// A path from a tool call, as short as it can be said.
pub fn shown_in<'a>(folder: &Path, path: &'a str) -> &'a str {
    Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str).unwrap_or(path)
}
