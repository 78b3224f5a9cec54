//! Claude Code: one `claude -p` for each call.

mod account;
pub(super) mod stream;

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::sync::OnceCell;

use super::launch::Launch;
use super::version::{self, Oldest};
use super::{Agent, Failure, Reply, Request, Signal, Thread};
use crate::sys::process::Command;
use crate::sys::sandbox::Shell;
use crate::sys::{Error, Hint, Result, log};
use account::{Account, PRELUDE, can_unset};
use stream::{ClaudeReader, LOGGED_OUT};

/// In some before it, `claude auth status` drops a login that it has just refreshed.
const OLDEST: Oldest = Oldest { version: "2.1.303", update: "claude update" };
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
/// A repository's own settings can name programs to run, even in safe mode.
const OWN_SETTINGS_ONLY: &str = "--setting-sources=user";

pub fn install() -> Hint {
    Hint::Install {
        how: "`npm install -g @anthropic-ai/claude-code`".into(),
        flags: "--agents codex,codex or --offline".into(),
    }
}

pub struct Claude {
    launch: Launch,
    /// What each thread has cost so far, since a resumed one reports its running total.
    micro_usd: RefCell<HashMap<String, u64>>,
    applied_effort: OnceCell<Option<String>>,
}

impl Claude {
    pub(super) fn new(launch: Launch) -> Result<Self> {
        launch.check_effort("claude", &EFFORTS)?;
        Ok(Self { launch, micro_usd: RefCell::default(), applied_effort: OnceCell::new() })
    }

    fn turn(&self, request: &Request, account: &Account, hidden: &[PathBuf]) -> Command {
        let mut command = Command::new(&self.launch.program);
        command
            .envs(&account.env)
            .args(["-p", "--output-format", "stream-json", "--verbose"])
            .args(["--include-partial-messages", "--safe-mode", "--strict-mcp-config"])
            .args(["--permission-prompts", "none"])
            .args(["--json-schema", &without_caps(request.schema.clone()).to_string()])
            .args(self.launch.model.iter().map(|model| format!("--model={model}")))
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1")
            // A command in the background would keep the process alive after its reply.
            .env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")
            .envs(self.launch.is_hasty.then_some(("CLAUDE_CODE_MAX_RETRIES", "1")))
            .current_dir(&request.folder);
        let denied = |path: &PathBuf| {
            format!("Read(/{}{})", glob_literal(path), if path.is_file() { "" } else { "/**" })
        };
        let hidden: Vec<_> = hidden.iter().map(denied).chain(account.denied_tools()).collect();
        let mut settings = json!({"permissions": {"deny": hidden}});
        if let Some(shell) = &request.shell {
            let (mode, tools) = if shell.may_edit {
                ("acceptEdits", "Read,Grep,Glob,Edit,Write,Bash")
            } else {
                ("dontAsk", "Read,Grep,Glob,Bash")
            };
            // Without --restricted, a user's own allow rule would let it write outside the worktree.
            command.args([
                "--restricted",
                "--permission-mode",
                mode,
                "--tools",
                tools,
                "--allowedTools",
                "Bash",
            ]);
            command.args(["--append-system-prompt", request.role]);
            for name in account.logins().chain(shell.withheld()).filter(|name| !can_unset(name)) {
                command.env_remove(name);
            }
            // Otherwise its commands could read what the user's own sessions keep there.
            command.envs(shell.temp.folder().map(|folder| ("CLAUDE_CODE_TMPDIR", folder)));
            settings["sandbox"] = sandbox(shell, &request.folder, account);
            account.settings().for_each(|(key, value)| settings[key] = value.clone());
        } else {
            command.args([OWN_SETTINGS_ONLY, "--permission-mode", "dontAsk"]);
            command.args(["--tools", "Read,Grep,Glob", "--system-prompt", request.role]);
            // The user's own settings may allow it to read anywhere.
            settings["permissions"]["blockReadsOutsideWorkingDirectories"] = true.into();
        }
        command.args(["--settings", &settings.to_string()]);
        if let Some(effort) = &self.launch.effort {
            command.arg(format!("--effort={effort}")).env_remove("CLAUDE_CODE_EFFORT_LEVEL");
        }
        match &request.thread {
            // Nothing reads its cache later, and one that lasts an hour costs more to write.
            Thread::Single => {
                command.arg("--no-session-persistence").env("FORCE_PROMPT_CACHING_5M", "1")
            }
            Thread::Start => &mut command,
            Thread::Continue(id) => command.arg(format!("--resume={id}")),
        };
        command
    }

    /// Claude Code lowers an effort that `model` does not take, and its events do not say so.
    async fn applied_effort(&self, model: &str, account: &Account) -> Option<String> {
        let mut command = Command::new(&self.launch.program);
        command
            .envs(&account.env)
            .args(["-p", "--input-format", "stream-json", "--output-format", "stream-json"])
            .args(["--verbose", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"])
            // With no settings file, the answer holds no key.
            .arg("--restricted")
            .args([
                format!("--model={model}"),
                format!("--effort={}", self.launch.effort.as_ref()?),
            ])
            .env_remove("CLAUDE_CODE_EFFORT_LEVEL");
        let request = json!({"subtype": "get_settings"});
        let asked = json!({"type": "control_request", "request_id": "1", "request": request});
        let (text, _) = self.launch.query_with(command, format!("{asked}\n")).await.ok()?;
        let mut events = text.lines().filter_map(|line| line.parse::<Value>().ok());
        let answer = events.find(|event| event["type"] == "control_response")?;
        answer["response"]["response"]["applied"]["effort"].as_str().map(str::to_owned)
    }
}

#[async_trait(?Send)]
impl Agent for Claude {
    async fn prepare(&self) -> Result<String, Failure> {
        let Some(version) = self.launch.version().await.filter(|it| version::is_known(it)) else {
            // It may be one of those that would drop the login.
            let (_, exit) = self.launch.query(&["--version"]).await?;
            let unchecked = "billed to its login, which is unchecked since its version is unknown";
            let failure = || Failure::Broken(exit.to_string());
            return exit.status.success().then(|| unchecked.into()).ok_or_else(failure);
        };
        OLDEST.check(Some(version))?;
        let (text, exit) = self.launch.query(&[OWN_SETTINGS_ONLY, "auth", "status"]).await?;
        let status: Value = log::if_unreadable("claude's login", text.parse())
            .ok_or_else(|| Failure::Broken(exit.to_string()).after_unread(text.lines().count()))?;
        billing(&status).ok_or(LOGGED_OUT)
    }

    async fn version(&self) -> Option<String> {
        self.launch.version().await
    }

    async fn build_fault(&self, confined: bool) -> Option<Error> {
        // On macOS it uses Seatbelt, which is always there.
        let confined = confined && cfg!(target_os = "linux");
        let missing =
            ["bwrap", "socat"].into_iter().find(|tool| confined && which::which(tool).is_err())?;
        Some(
            Error::new(format!("its sandbox needs `{missing}`"))
                .with_hint("Install bubblewrap and socat."),
        )
    }

    async fn takes_effort_by_role(&self) -> bool {
        true
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let account = request.shell.as_ref().map(|_| Account::read()).unwrap_or_default();
        let mut command = self.turn(request, &account, &request.hidden_paths().await?);
        let prelude =
            request.shell.as_ref().map(|shell| prelude(&account.prelude(shell), &request.hidden));
        let prelude = prelude.transpose().map_err(Failure::no_state_folder)?;
        command.envs(prelude.iter().map(|file| (PRELUDE, file.path())));

        let paid = match &request.thread {
            Thread::Continue(id) => self.micro_usd.borrow().get(id).copied(),
            Thread::Single | Thread::Start => None,
        };
        let mut stream = ClaudeReader::new(self.launch.allows_overage, paid.unwrap_or(0));
        let take = |event: &Value| stream.take(event, &request.folder, signals);
        let outcome = self.launch.take_turn(command, request, take).await;
        self.micro_usd.borrow_mut().extend(stream.running_total());
        let mut reply = outcome?;
        // Only a build records the effort.
        if let (Some(_), Some(model)) = (&request.shell, &reply.model) {
            let ask = || self.applied_effort(model, &account);
            reply.effort.clone_from(self.applied_effort.get_or_init(ask).await);
        }
        Ok(reply)
    }
}

/// Claude checks a reply only once it is written, so one item too many would cost a whole second
/// reply. The prompts give the limits, and jeff takes a longer list as it is.
fn without_caps(mut schema: Value) -> Value {
    if let Value::Object(keys) = &mut schema {
        keys.retain(|key, _| key != "maxItems");
        keys.values_mut().for_each(|inner| *inner = without_caps(inner.take()));
    }
    schema
}

fn prelude(script: &str, folder: &Path) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::with_prefix_in("claude-", folder)?;
    file.write_all(script.as_bytes()).map(|()| file)
}

fn sandbox(shell: &Shell, folder: &Path, account: &Account) -> Value {
    let logins: Vec<_> = account
        .logins()
        .filter(|name| !shell.gets(name))
        .map(|name| json!({"name": name, "mode": "deny"}))
        .collect();
    let denied = [&shell.git_files[..], &shell.guarded].concat();
    let writable = [shell.caches.clone(), shell.writable_temp()].concat();
    let readable =
        [&shell.readable[..], &writable, &shell.git_files, &[folder.to_owned()]].concat();
    let hidden = [shell.temp.hidden(), &shell.hidden, &shell.git_logins].concat();
    json!({
        "enabled": shell.is_confined(),
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": {"allowWrite": writable, "denyWrite": denied, "denyRead": hidden, "allowRead": readable},
        // Without it, no test could open a port on macOS.
        "network": {"allowLocalBinding": true},
        "credentials": {"envVars": logins},
    })
}

fn billing(status: &Value) -> Option<String> {
    let field = |name| status[name].as_str();
    Some(match (field("apiProvider"), field("apiKeySource"), field("authMethod")) {
        (Some(provider), ..) if provider != "firstParty" => format!("billed by {provider}"),
        _ if status["loggedIn"] != true => return None,
        (_, Some(source), _) => format!("billed per token to the API key from {source}"),
        (_, _, Some("claude.ai")) => "on your Claude subscription".into(),
        (_, _, method) => {
            format!("billed to its login ({})", method.unwrap_or("of an unknown kind"))
        }
    })
}

/// Permission rules read a path as a gitignore pattern.
fn glob_literal(path: &Path) -> String {
    let escape = |c| ["\\*?[]".contains(c).then_some('\\'), Some(c)].into_iter().flatten();
    path.to_string_lossy().chars().flat_map(escape).collect()
}
