//! What differs between the CLIs: above all, how each is left with jeff's tools and no others.

use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value, json};

use super::tools::{SERVER, TOOLS, ToolServer};
use crate::agent::Failure;
use crate::agent::launch::Launch;
use crate::sys::process::Command;
use crate::sys::{Error, Hint, Result};

/// In place of a CLI's own, which is thousands of tokens about tools that are off.
const SYSTEM_PROMPT: &str = "You read, and you answer in the form that the user asks for.";
const COPILOT_EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// Qwen has no list of the only tools to allow that holds in its safe mode, so these are all that
/// it has. One that a later version adds must ask before it writes, and every such request is refused.
const QWEN_TOOLS: &str = "agent,artifact,ask_user_question,create_sub_session,cron_create,\
    cron_delete,cron_list,display_image,edit,enter_plan_mode,enter_worktree,exec,exit_plan_mode,\
    exit_worktree,get_goal,glob,grep_search,image_gen,list_agents,list_directory,loop_wakeup,lsp,\
    monitor,notebook_edit,propose_goal,read_file,read_mcp_resource,record_artifact,record_source,\
    report_findings,request_shutdown,run_shell_command,save_memory,send_message,skill,task_create,\
    task_list,task_stop,task_update,team_create,team_delete,team_plan_approval,todo_write,\
    tool_call,tool_search,update_goal,web_fetch,web_search,workflow,write_file,zoom_image";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AcpCli {
    Opencode,
    Copilot,
    Gemini,
    Qwen,
}

impl AcpCli {
    pub const ALL: [Self; 4] = [Self::Opencode, Self::Copilot, Self::Gemini, Self::Qwen];

    pub fn name(self) -> &'static str {
        match self {
            Self::Opencode => "opencode",
            Self::Copilot => "copilot",
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
        }
    }

    pub fn install(self) -> Hint {
        let package = match self {
            Self::Opencode => "opencode-ai",
            Self::Copilot => "@github/copilot",
            Self::Gemini => "@google/gemini-cli",
            Self::Qwen => "@qwen-code/qwen-code",
        };
        Hint::Install { how: format!("`npm install -g {package}`"), flags: "--offline".into() }
    }

    pub(super) fn logged_out(self) -> Failure {
        let command = match self {
            Self::Opencode => "opencode auth login",
            Self::Copilot => "copilot login",
            // These two ask for a login when they start.
            Self::Gemini | Self::Qwen => self.name(),
        };
        Failure::LoggedOut { command }
    }

    /// When its Google login has run out, Gemini starts a new one in the midst of the protocol.
    pub(super) fn asks_for_login(self, line: &str) -> bool {
        self == Self::Gemini && line.starts_with("https://accounts.google.com/")
    }

    pub(super) fn check_effort(self, launch: &Launch) -> Result<()> {
        match self {
            Self::Copilot => launch.check_effort(self.name(), &COPILOT_EFFORTS),
            // Its efforts depend on the model, and it refuses a wrong one itself.
            Self::Opencode => Ok(()),
            Self::Gemini | Self::Qwen if launch.effort.is_none() => Ok(()),
            Self::Gemini | Self::Qwen => {
                Err(Error::usage(format!("jeff cannot set the effort of {}", self.name()))
                    .with_hint("Leave it out, or set it in that CLI's own settings."))
            }
        }
    }

    /// The settings that have no flag, and the folder whose `settings.json` takes them.
    pub(super) fn folder_settings(self) -> Option<(&'static str, Value)> {
        match self {
            Self::Opencode | Self::Copilot => None,
            Self::Gemini => {
                // It would take a long list of like objects for a loop, and cut the reply short.
                let model = json!({"disableLoopDetection": true});
                Some((".gemini", json!({"model": model, "hooksConfig": {"enabled": false}})))
            }
            // It would spend a call on what the user might type next.
            Self::Qwen => Some((".qwen", json!({"ui": {"enableFollowupSuggestions": false}}))),
        }
    }

    /// Gives `command` its arguments and variables. Files that they name are written to `state`.
    pub(super) fn confine(
        self,
        command: &mut Command,
        launch: &Launch,
        tools: Option<&ToolServer>,
        state: &Path,
    ) -> io::Result<()> {
        let model = launch.model.iter().map(|model| format!("--model={model}"));
        match self {
            Self::Opencode => opencode(command),
            Self::Copilot => copilot(command.args(model), launch, tools),
            Self::Gemini => gemini(command.args(model), state)?,
            Self::Qwen => qwen(command.args(model)),
        }
        Ok(())
    }

    /// The entry for `session/new`. Copilot ignores that list, and gets the server as a flag.
    pub(super) fn server_in_session(self, tools: &ToolServer) -> Option<Value> {
        let ToolServer { program, arguments } = tools;
        (self != Self::Copilot)
            .then(|| json!({"name": SERVER, "command": program, "args": arguments, "env": []}))
    }

    /// OpenCode has no flags for these. In its settings, a model named `{file:…}` would be expanded.
    pub(super) fn session_options(self, launch: &Launch) -> Vec<(&'static str, &str)> {
        let options = [("model", &launch.model), ("effort", &launch.effort)].into_iter();
        let set = options.filter_map(|(option, value)| Some((option, value.as_deref()?)));
        set.filter(|_| self == Self::Opencode).collect()
    }
}

/// jeff's tools, as a CLI names them.
fn tool_names(before: &str, between: &str) -> [String; 3] {
    TOOLS.map(|tool| format!("{before}{SERVER}{between}{tool}"))
}

/// An agent's own permissions come after the user's, and the last rule that matches wins.
fn opencode(command: &mut Command) {
    let allowed = tool_names("", "_").map(|tool| (tool, json!("allow")));
    let permission: Map<_, _> =
        [("*".to_owned(), json!("deny"))].into_iter().chain(allowed).collect();
    let reader = json!({"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": permission});
    let settings = json!({
        "default_agent": "jeff-reader",
        // A title would cost a second call.
        "agent": {"jeff-reader": reader, "title": {"disable": true}},
        "share": "disabled",
        "snapshot": false,
        "autoupdate": false,
    });
    command
        .args(["acp", "--pure"])
        .env("OPENCODE_CONFIG_CONTENT", settings.to_string())
        .env("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
}

fn copilot(command: &mut Command, launch: &Launch, tools: Option<&ToolServer>) {
    let server = |ToolServer { program, arguments }: &ToolServer| {
        let server = json!({"command": program, "args": arguments, "tools": TOOLS});
        format!("--additional-mcp-config={}", json!({"mcpServers": {SERVER: server}}))
    };
    command
        .args(["--acp", "--disable-builtin-mcps", "--no-custom-instructions"])
        .args(["--no-auto-update", "--no-remote-export"])
        .arg(format!("--available-tools={}", tool_names("", "-").join(",")))
        .arg(format!("--allow-tool={SERVER}"))
        .args(tools.map(server))
        .args(launch.effort.iter().map(|effort| format!("--reasoning-effort={effort}")))
        .env_remove("COPILOT_ALLOW_ALL");
}

fn gemini(command: &mut Command, state: &Path) -> io::Result<()> {
    let (policy, prompt) = (state.join("policy.toml"), state.join("system.md"));
    let allowed = json!(tool_names("mcp_", "_"));
    let rules = format!(
        "[[rule]]\ntoolName = '*'\ndecision = 'deny'\npriority = 998\n\
         [[rule]]\ntoolName = {allowed}\ndecision = 'allow'\npriority = 999\n"
    );
    fs::write(&policy, rules)?;
    fs::write(&prompt, SYSTEM_PROMPT)?;
    // Gemini splits a list of policies at commas, which the path of a home folder may hold.
    let policy = Path::new("..").join(state.file_name().unwrap_or_default()).join("policy.toml");
    command
        // Only in a folder that it trusts does it read settings and start tool servers.
        .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
        .args(["--acp", "--approval-mode=default", "--extensions=none"])
        .arg(format!("--allowed-mcp-server-names={SERVER}"))
        // The second outranks every rule of the user's, but is ignored on a managed machine.
        .args(["--policy", "--admin-policy"].map(|flag| format!("{flag}={}", policy.display())))
        .env("GEMINI_SYSTEM_MD", prompt)
        // In a container it could not start the tool server.
        .env("GEMINI_SANDBOX", "false")
        // It writes the whole conversation there when a request fails.
        .env("TMPDIR", state);
    Ok(())
}

fn qwen(command: &mut Command) {
    command
        .args(["--acp", "--safe-mode", "--approval-mode=default", "--no-chat-recording"])
        .arg(format!("--system-prompt={SYSTEM_PROMPT}"))
        .arg(format!("--exclude-tools={QWEN_TOOLS}"))
        .arg(format!("--allowed-tools={}", tool_names("mcp__", "__").join(",")))
        .env("QWEN_SANDBOX", "false")
        // Otherwise the first request can leave before the tools are known.
        .env("QWEN_CODE_LEGACY_MCP_BLOCKING", "1");
}
