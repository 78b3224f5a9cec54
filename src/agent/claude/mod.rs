//! Claude Code: one `claude -p` for each call.

mod account;
pub(super) mod stream;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::launch::Launch;
use super::{Agent, Failure, Reply, Request, Signal, Thread};
use crate::sys::process::Command;
use crate::sys::sandbox::Shell;
use crate::sys::{Error, Hint, Result, log};
use account::{Account, PRELUDE, can_unset};
use stream::{ClaudeReader, LOGGED_OUT};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
/// A repository's own settings can name programs to run, even in safe mode.
const OWN_SETTINGS_ONLY: &str = "--setting-sources=user";

pub fn install() -> Hint {
    Hint::Install {
        how: "`npm install -g @anthropic-ai/claude-code`".into(),
        flags: "--agents codex,codex or --offline".into(),
    }
}

pub struct Claude(Launch);

impl Claude {
    pub(super) fn new(launch: Launch) -> Result<Self> {
        launch.check_effort("claude", &EFFORTS)?;
        Ok(Self(launch))
    }

    fn turn(&self, request: &Request, account: &Account) -> Command {
        let mut command = Command::new(&self.0.program);
        command
            .envs(&account.env)
            .args(["-p", "--output-format", "stream-json", "--verbose"])
            .args(["--include-partial-messages", "--safe-mode", "--strict-mcp-config"])
            .args(["--permission-prompts", "none"])
            .args(["--json-schema", &request.schema.to_string()])
            .args(self.0.model.iter().map(|model| format!("--model={model}")))
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "2")
            .current_dir(&request.folder);
        let denied = |folder: PathBuf| format!("Read(/{}/**)", glob_literal(&folder));
        let hidden: Vec<_> =
            request.hidden_folders().map(denied).chain(account.denied_tools()).collect();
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
            settings["sandbox"] = sandbox(shell, &request.folder, account);
            account.settings().for_each(|(key, value)| settings[key] = value.clone());
        } else {
            command.args([OWN_SETTINGS_ONLY, "--permission-mode", "dontAsk"]);
            command.args(["--tools", "Read,Grep,Glob", "--system-prompt", request.role]);
        }
        command.args(["--settings", &settings.to_string()]);
        if let Some(effort) = &self.0.effort {
            command.arg(format!("--effort={effort}")).env_remove("CLAUDE_CODE_EFFORT_LEVEL");
        }
        match &request.thread {
            Thread::Single => command.arg("--no-session-persistence"),
            Thread::Start => &mut command,
            Thread::Continue(id) => command.arg(format!("--resume={id}")),
        };
        command
    }
}

#[async_trait(?Send)]
impl Agent for Claude {
    async fn prepare(&self) -> Result<String, Failure> {
        let (text, exit) = self.0.query(&[OWN_SETTINGS_ONLY, "auth", "status"]).await?;
        let status: Value = log::if_unreadable("claude's login", text.parse())
            .ok_or_else(|| Failure::Broken(exit.to_string()).after_unread(text.lines().count()))?;
        billing(&status).ok_or(LOGGED_OUT)
    }

    async fn version(&self) -> Option<String> {
        self.0.version().await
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

    fn takes_effort_by_role(&self) -> bool {
        true
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let account = request.shell.as_ref().map(|_| Account::read()).unwrap_or_default();
        let mut command = self.turn(request, &account);
        let prelude =
            request.shell.as_ref().map(|shell| prelude(&account.prelude(shell), &request.hidden));
        let prelude = prelude.transpose().map_err(Failure::no_state_folder)?;
        command.envs(prelude.iter().map(|file| (PRELUDE, file.path())));

        let mut stream = ClaudeReader::default();
        let take = |event: &Value| stream.take(event, &request.folder, signals);
        self.0.take_turn(command, request, take).await
    }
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
    let denied: Vec<_> = shell
        .git_files
        .iter()
        .map(AsRef::as_ref)
        .chain((!shell.may_edit).then_some(folder))
        .collect();
    let readable =
        [&shell.readable[..], &shell.caches, &shell.git_files, &[folder.to_owned()]].concat();
    json!({
        "enabled": shell.is_confined(),
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": {"allowWrite": shell.caches, "denyWrite": denied, "denyRead": shell.hidden, "allowRead": readable},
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
