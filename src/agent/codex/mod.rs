//! Codex: one `codex app-server` carries every call, each on a thread of its own.

mod server;
pub(super) mod turn;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::launch::Launch;
use super::{Agent, Failure, Reply, Request, Signal, Thread};
use crate::sys::sandbox::Shell;
use crate::sys::{Error, Hint};
use server::Server;
use turn::{CodexReader, LOGGED_OUT};

/// The server takes 2^20 characters, and jeff's own words need some of them.
pub const LONGEST_TEXT: usize = 1_000_000;

pub fn install() -> Hint {
    Hint::Install {
        how: "`npm install -g @openai/codex`".into(),
        flags: "--agents claude,claude or --offline".into(),
    }
}

pub struct Codex {
    launch: Launch,
    server: OnceCell<Server>,
}

impl Codex {
    pub(super) fn new(launch: Launch) -> Self {
        Self { launch, server: OnceCell::new() }
    }

    async fn server(&self) -> Result<&Server, Failure> {
        self.server.get_or_try_init(|| Server::start(&self.launch)).await
    }

    async fn take_turn(
        &self,
        request: &Request,
        signals: &dyn Fn(Signal),
    ) -> Result<Reply, Failure> {
        let (thread, model) = match &request.thread {
            Thread::Continue(id) => (id.clone(), None),
            Thread::Single | Thread::Start => self.start_thread(request).await?,
        };
        let parameters = json!({
            "threadId": thread,
            "input": [{"type": "text", "text": request.message()}],
            "outputSchema": request.schema,
            "effort": self.launch.effort,
            "sandboxPolicy": request.shell.as_ref().and_then(turn_policy),
        });
        let mut events = self.server().await?.start_turn(&thread, parameters).await?;
        let mut turn = CodexReader::default();
        loop {
            if let Some(outcome) = turn.take(&events.next().await?, &request.folder, signals) {
                events.finish().await;
                return outcome.map(|text| Reply { text, thread: Some(thread), model });
            }
        }
    }

    /// Starts a thread and returns its id and model.
    async fn start_thread(&self, request: &Request) -> Result<(String, Option<String>), Failure> {
        let server = self.server().await?;
        let user_config = server.request("config/read", json!({"cwd": request.folder})).await?;
        let parameters = json!({
            "cwd": request.folder,
            "approvalPolicy": "never",
            // One who works on code keeps the CLI's own instructions, which teach its tools.
            (if request.shell.is_some() { "developerInstructions" } else { "baseInstructions" }): request.role,
            "model": self.launch.model,
            "config": thread_config(request, &user_config["config"]),
            // Sealed answers stay off the disk, and the user's history stays theirs.
            "ephemeral": true,
        });
        let started = server.request("thread/start", parameters).await?;
        let id = started["thread"]["id"].as_str();
        let id = id.ok_or_else(|| Failure::Broken("started a thread with no id".into()))?;
        Ok((id.to_owned(), started["model"].as_str().map(str::to_owned)))
    }
}

#[async_trait(?Send)]
impl Agent for Codex {
    async fn prepare(&self) -> Result<String, Failure> {
        let server = self.server().await?;
        let status = server.request("getAuthStatus", json!({})).await;
        let status = status.map_err(|failure| server.explain(failure))?;
        Ok(match status["authMethod"].as_str() {
            _ if status["requiresOpenaiAuth"] == false => {
                "billed by its configured provider".into()
            }
            None => return Err(LOGGED_OUT),
            Some("apikey") => "billed per token to its API key".into(),
            Some("chatgpt") => "on your ChatGPT subscription".into(),
            Some(method) => format!("billed to its login ({method})"),
        })
    }

    async fn version(&self) -> Option<String> {
        self.launch.version().await
    }

    async fn sandbox_fault(&self) -> Option<Error> {
        let problem = match self.launch.query(&["sandbox", "--", "true"]).await {
            Ok((_, exit)) if exit.status.success() => return None,
            Ok((_, exit)) => exit.to_string(),
            Err(failure) => failure.to_string(),
        };
        let fix = "It cannot read your repository without one. On Linux, install bubblewrap and allow user namespaces.";
        Some(Error::new(format!("its sandbox {problem}")).with_hint(fix))
    }

    async fn build_fault(&self, confined: bool) -> Option<Error> {
        if confined { self.sandbox_fault().await } else { None }
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let server = self.server().await?;
        self.take_turn(request, signals).await.map_err(|failure| server.explain(failure))
    }
}

fn turn_policy(shell: &Shell) -> Option<Value> {
    (!shell.is_confined()).then(|| json!({"type": "dangerFullAccess"}))
}

/// Holds a specialist's commands to what `shell` allows.
fn confine(config: &mut Value, shell: &Shell) {
    config["permissions.jeff.filesystem"] = shell.codex_filesystem().into();
    config["permissions.jeff.network.enabled"] = shell.has_network.into();
    // Otherwise a thread that may write would mark the repository as trusted for good.
    for folder in [&shell.tree, &shell.checkout] {
        config["projects"][&*folder.to_string_lossy()] = json!({"trust_level": "untrusted"});
    }
    for (name, value) in &shell.variables {
        config[format!("shell_environment_policy.set.{name}")] = json!(value);
    }
    config["shell_environment_policy.include_only"] = shell.variable_names().collect();
    // The user's start-up files would bring their variables back.
    config["allow_login_shell"] = false.into();
    config["features.shell_snapshot"] = false.into();
    // jeff gives it the instructions as they were before any builder touched them.
    config["project_doc_max_bytes"] = 0.into();
}

/// No write access but what a shell allows, with everything switched off that costs tokens or could run a program.
fn thread_config(request: &Request, user_config: &Value) -> Value {
    let mut config = json!({
        "default_permissions": "jeff",
        "permissions.jeff.filesystem": {":root": "read"},
        "agents.enabled": false,
        "skills.include_instructions": false,
        "web_search": "disabled",
        "notify": [],
    });
    if let Some(shell) = &request.shell {
        confine(&mut config, shell);
    } else {
        for hidden in request.hidden_folders() {
            config["permissions.jeff.filesystem"][&*hidden.to_string_lossy()] = "none".into();
        }
        // Emptied and not excluded, which would replace the user's own list.
        for name in crate::sys::sandbox::logins_in_environment() {
            config[format!("shell_environment_policy.set.{name}")] = "".into();
        }
    }
    for feature in
        ["plugins", "hooks", "apps", "goals", "image_generation", "sleep_tool", "view_image"]
    {
        config[format!("features.{feature}")] = false.into();
    }
    for name in
        user_config["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys())
    {
        config[format!("mcp_servers.{name}.enabled")] = false.into();
    }
    config
}
