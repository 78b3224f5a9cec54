//! CLIs that speak the Agent Client Protocol: one process for each call.
//!
//! The protocol does not keep an agent from writing, and each of these CLIs loads hooks, plugins
//! and settings from its working folder. So it never sees the repository as that folder. It runs
//! in one of jeff's, with its own tools off, and reads through those that [`tools`] serves.

mod cli;
mod connection;
mod failures;
mod reading;
pub(super) mod stream;
mod tools;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Mutex;

use super::launch::Launch;
use super::{Agent, Failure, Reply, Request, Signal, histories};
use crate::sys::process::Command;
use crate::sys::{Error, Result, files};
pub(super) use cli::AcpCli;
use connection::Connection;
use stream::AcpReader;
use tools::ToolServer;
pub use tools::{TOOLS_COMMAND, serve_tools};

const LONGEST_START: Duration = Duration::from_secs(60);
const HOW_TO_READ: &str = "The repository is not in your working folder. To look at it, use the \
    read, search and list tools, whose paths start at its top. You have no others.";

pub struct Acp {
    cli: AcpCli,
    launch: Launch,
}

struct Session {
    connection: Connection,
    id: Value,
    model: Option<String>,
    /// Holds the files that the CLI was started with.
    _state: TempDir,
}

impl Acp {
    pub(super) fn new(cli: AcpCli, launch: Launch) -> Result<Self> {
        cli.check_effort(&launch)?;
        Ok(Self { cli, launch })
    }

    /// It is beneath the user's own folder, since the CLIs look for settings in every folder above.
    /// It is always the same one, so that each CLI's list of projects gains a single entry.
    fn working_folder(&self) -> Result<PathBuf> {
        let folder = histories::acp_folder().join("jeff");
        files::create_private_folder(&folder)?;
        if let Some((name, settings)) = self.cli.folder_settings() {
            let file = files::create_folder(&folder, name)?.join("settings.json");
            files::replace_unsynced(&file, settings.to_string())?;
        }
        Ok(folder)
    }

    async fn open(&self, tools: Option<&ToolServer>, idle: Duration) -> Result<Session, Failure> {
        let folder = self.working_folder().map_err(|error| Failure::Broken(error.cause))?;
        let state = TempDir::with_prefix_in("call-", histories::acp_folder())
            .map_err(Failure::no_state_folder)?;
        let mut command = Command::new(&self.launch.program);
        command.current_dir(&folder).env("PWD", &folder).env_remove("INIT_CWD");
        // A login that has run out must fail the call, and not open a browser.
        command.env("NO_BROWSER", "true");
        self.cli
            .confine(&mut command, &self.launch, tools, state.path())
            .map_err(Failure::no_state_folder)?;

        let mut connection = Connection::start(self.cli, command, idle)?;
        let client = json!({"name": "jeff", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client});
        connection.request("initialize", hello, |_| ()).await?;
        let servers = Vec::from_iter(tools.and_then(|tools| self.cli.server_in_session(tools)));
        let wanted = json!({"cwd": folder.to_string_lossy(), "mcpServers": servers});
        let mut session = connection.request("session/new", wanted, |_| ()).await?;
        let id = session["sessionId"].take();
        for (option, value) in self.cli.session_options(&self.launch) {
            let setting = json!({"sessionId": id, "configId": option, "value": value});
            connection.request("session/set_config_option", setting, |_| ()).await?;
        }
        let model = self.launch.model.clone().or_else(|| model_of(&session));
        Ok(Session { connection, id, model, _state: state })
    }
}

#[async_trait(?Send)]
impl Agent for Acp {
    /// The protocol has no question about the login, but a session cannot be opened without one.
    async fn prepare(&self) -> Result<String, Failure> {
        // OpenCode creates its database when it first starts, and fails if two do that at once.
        static OPENCODE: Mutex<()> = Mutex::const_new(());
        let _alone = if self.cli == AcpCli::Opencode { Some(OPENCODE.lock().await) } else { None };
        let session = self.open(None, self.launch.idle.min(LONGEST_START)).await?;
        let model = session.model.map(|model| format!("{model}, ")).unwrap_or_default();
        Ok(format!("{model}billed to the login or API key that it is set up with"))
    }

    async fn version(&self) -> Option<String> {
        let mut command = Command::new(&self.launch.program);
        // Some read the working folder's settings even for this.
        command.arg("--version").current_dir("/").env("PWD", "/");
        let (text, _) = self.launch.query_with(command, String::new()).await.ok()?;
        let version = text.split_whitespace().find(|word| word.contains('.'))?;
        Some(version.trim_end_matches('.').to_owned())
    }

    async fn build_fault(&self, _: bool) -> Option<Error> {
        let fix = "Choose claude, codex or pi for that, with --builder or --reviewer.";
        Some(Error::new("jeff only lets it read, so it can only examine specs").with_hint(fix))
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        if request.shell.is_some() {
            return Err(Failure::Broken("can only examine specs, and cannot work on code".into()));
        }
        let tools = ToolServer::new(&request.folder, request.hidden_paths().await?.into_iter())?;
        let mut session = self.open(Some(&tools), self.launch.idle).await?;
        // The role is first, since a text that starts with a slash would be taken for a command.
        let text = format!(
            "{}\n{HOW_TO_READ}\n\n{}\n\n{}",
            request.role,
            request.message(),
            request.schema_in_words()
        );
        let prompt = json!({"sessionId": session.id, "prompt": [{"type": "text", "text": text}]});
        let mut reader = AcpReader::new(self.cli);
        let take = |update: &Value| reader.take(update, signals);
        let result = session.connection.request("session/prompt", prompt, take).await?;
        let reply = reader.conclude(&result, &text, signals);
        let text = reply.map_err(|failure| session.connection.explain(failure))?;
        Ok(Reply { text, model: session.model, ..Reply::default() })
    }
}

/// Gemini and Qwen have an older field for it, and Qwen gives it a name that is fit to show.
fn model_of(session: &Value) -> Option<String> {
    let entry = |list: &Value, key: &str, wanted: &Value| {
        list.as_array()?.iter().find(|entry| entry[key] == *wanted).cloned()
    };
    let (models, current) = (&session["models"], &session["models"]["currentModelId"]);
    let model = match entry(&session["configOptions"], "category", &json!("model")) {
        Some(option) if current.is_null() => option["currentValue"].clone(),
        _ => entry(&models["availableModels"], "modelId", current)
            .map_or_else(|| current.clone(), |model| model["name"].clone()),
    };
    model.as_str().map(str::to_owned)
}
