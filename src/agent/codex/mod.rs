//! Codex: one `codex app-server` carries every call, each on a thread of its own.

mod efforts;
mod programs;
mod server;
pub(super) mod turn;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::launch::Launch;
use super::version::Oldest;
use super::{Agent, Failure, Reply, Request, Signal, Thread};
use crate::sys::git::places;
use crate::sys::sandbox::{CodexReading, Shell};
use crate::sys::{Error, Hint};
use programs::Programs;
use server::Server;
use turn::{CodexReader, LOGGED_OUT};

/// In 0.160 and before, its sandbox does not start with the files that a build hides.
const OLDEST: Oldest = Oldest { version: "0.162.1", update: "npm install -g @openai/codex" };
/// The name of the permissions that each thread is given.
const PROFILE: &str = "jeff";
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
    /// Codex runs `git status` outside its sandbox, so the one for builds has guarded variables.
    building: OnceCell<Server>,
    programs: OnceCell<Programs>,
    /// What was said of each thread at its start.
    threads: RefCell<HashMap<String, Reply>>,
}

impl Codex {
    pub(super) fn new(launch: Launch) -> Self {
        Self {
            launch,
            server: OnceCell::new(),
            building: OnceCell::new(),
            programs: OnceCell::new(),
            threads: RefCell::default(),
        }
    }

    async fn server(&self) -> Result<&Server, Failure> {
        let start = async || {
            OLDEST.check(self.launch.version().await)?;
            Server::start(&self.launch, Vec::new()).await
        };
        self.server.get_or_try_init(start).await
    }

    async fn server_for(&self, request: &Request) -> Result<&Server, Failure> {
        if request.shell.is_none() {
            return self.server().await;
        }
        let start = || Server::start(&self.launch, places::guarding(&request.folder));
        self.building.get_or_try_init(start).await
    }

    async fn take_turn(
        &self,
        request: &Request,
        signals: &dyn Fn(Signal),
    ) -> Result<Reply, Failure> {
        let (thread, reply) = match &request.thread {
            Thread::Continue(id) => {
                (id.clone(), self.threads.borrow().get(id).cloned().unwrap_or_default())
            }
            Thread::Single | Thread::Start => self.start_thread(request).await?,
        };
        signals(Signal::Thread(thread.clone()));
        let parameters = json!({
            "threadId": thread,
            "input": [{"type": "text", "text": request.message()}],
            "outputSchema": request.schema,
            "effort": self.launch.effort,
            "sandboxPolicy": request.shell.as_ref().and_then(turn_policy),
        });
        let mut events = self.server_for(request).await?.start_turn(&thread, parameters).await?;
        let mut turn = CodexReader::new(self.launch.allows_overage, reply);
        let mut stopped_for = None;
        loop {
            let event = events.next(turn.is_thinking).await?;
            let Some(outcome) = turn.take(&event, &request.folder, signals) else { continue };
            if event["method"] == "turn/completed" {
                events.finish().await;
                return outcome.map_err(|failure| stopped_for.unwrap_or(failure));
            }
            // Heard to its end, so that the thread is free for the next turn.
            events.interrupt();
            stopped_for = outcome.err();
        }
    }

    /// The settings that hold its commands to what `request` allows.
    async fn limits(&self, server: &Server, request: &Request) -> Result<Value, Failure> {
        if let Some(shell) = &request.shell {
            return Ok(for_shell(shell));
        }
        let programs = self.programs.get_or_try_init(|| Programs::of(server));
        let (programs, reading) = tokio::try_join!(programs, request.reading())?;
        let CodexReading { filesystem, inherited, variables } =
            reading.for_codex(&programs.search_path, &programs.own)?;
        let mut config = with_variables(&inherited, &variables);
        config["permissions.jeff.filesystem"] = filesystem.into();
        Ok(config)
    }

    /// Starts a thread. Returns its id, and what is known of each of its replies.
    async fn start_thread(&self, request: &Request) -> Result<(String, Reply), Failure> {
        let server = self.server_for(request).await?;
        let asking = server.request("config/read", json!({"cwd": request.folder}));
        let (user_config, limits) = tokio::try_join!(asking, self.limits(server, request))?;
        let parameters = json!({
            "cwd": request.folder,
            "approvalPolicy": "never",
            // One who works on code keeps the CLI's own instructions, which teach its tools.
            (if request.shell.is_some() { "developerInstructions" } else { "baseInstructions" }): request.role,
            "model": self.launch.model,
            "config": thread_config(limits, &user_config["config"]),
            // Sealed answers stay off the disk, and the user's history stays theirs.
            "ephemeral": true,
        });
        let started = server.request("thread/start", parameters).await?;
        let id = started["thread"]["id"].as_str();
        let id = id.ok_or_else(|| Failure::Broken("started a thread with no id".into()))?;
        if started["activePermissionProfile"]["id"] != PROFILE
            || started["approvalPolicy"] != "never"
        {
            let cause = "did not apply the permissions that jeff confines it with, so it was given \
                no work. A managed configuration of Codex may override them";
            return Err(Failure::Broken(cause.into()));
        }
        let text = |name: &str| started[name].as_str().map(str::to_owned);
        let reply = Reply {
            thread: Some(id.to_owned()),
            model: text("model"),
            effort: self.launch.effort.clone().or(text("reasoningEffort")),
            ..Reply::default()
        };
        self.threads.borrow_mut().insert(id.to_owned(), reply.clone());
        Ok((id.to_owned(), reply))
    }
}

#[async_trait(?Send)]
impl Agent for Codex {
    async fn prepare(&self) -> Result<String, Failure> {
        let server = self.server().await?;
        let status = server.request("getAuthStatus", json!({})).await;
        let status = status.map_err(|failure| server.explain(failure))?;
        efforts::check(server, &self.launch).await?;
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

    async fn takes_effort_by_role(&self) -> bool {
        let Ok(server) = self.server().await else { return false };
        efforts::may_be_set_by_role(server, &self.launch).await
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let server = self.server_for(request).await?;
        self.take_turn(request, signals).await.map_err(|failure| server.explain(failure))
    }
}

fn turn_policy(shell: &Shell) -> Option<Value> {
    (!shell.is_confined()).then(|| json!({"type": "dangerFullAccess"}))
}

fn for_shell(shell: &Shell) -> Value {
    let mut config = with_variables(&shell.inherited, &shell.variables);
    config["permissions.jeff.filesystem"] = shell.codex_filesystem().into();
    config["permissions.jeff.network.enabled"] = shell.has_network.into();
    // Otherwise a thread that may write would mark the repository as trusted for good.
    for folder in [&shell.tree, &shell.checkout] {
        config["projects"][&*folder.to_string_lossy()] = json!({"trust_level": "untrusted"});
    }
    // jeff gives it the instructions as they were before any builder touched them.
    config["project_doc_max_bytes"] = 0.into();
    config
}

/// Commands get these variables and no others.
fn with_variables(inherited: &[String], set: &[(&str, PathBuf)]) -> Value {
    // The user's start-up files would bring their variables back.
    let mut config = json!({"allow_login_shell": false, "features.shell_snapshot": false});
    for (name, value) in set {
        config[format!("shell_environment_policy.set.{name}")] = json!(value);
    }
    let names = inherited.iter().map(String::as_str).chain(set.iter().map(|(name, _)| *name));
    config["shell_environment_policy.include_only"] = names.collect();
    config
}

/// Its limits, with everything switched off that costs tokens or could run a program.
fn thread_config(mut config: Value, user_config: &Value) -> Value {
    config["default_permissions"] = PROFILE.into();
    config["agents.enabled"] = false.into();
    config["skills.include_instructions"] = false.into();
    config["web_search"] = "disabled".into();
    config["notify"] = json!([]);
    for feature in
        ["plugins", "hooks", "apps", "goals", "image_generation", "sleep_tool", "view_image"]
    {
        config[format!("features.{feature}")] = false.into();
    }
    for name in
        user_config["mcp_servers"].as_object().into_iter().flat_map(|servers| servers.keys())
    {
        // As an object, since a name may hold a dot.
        config["mcp_servers"][name] = json!({"enabled": false});
    }
    config
}
