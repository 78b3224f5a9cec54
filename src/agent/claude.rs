//! Claude Code: one `claude -p` for each call.

use std::path::Path;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Agent, Failure, Launch, Reply, Request, Shell, Signal, Thread, Usage, shown_in};
use crate::base::{Error, Result};
use crate::process::{Child, Command};

pub const INSTALL: &str = "Install it with `npm install -g @anthropic-ai/claude-code`, or use \
    --agents codex,codex or --offline.";
const LOGGED_OUT: Failure = Failure::LoggedOut { command: "claude auth login" };
const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];
/// A repository's own settings can name programs to run, even in safe mode.
const OWN_SETTINGS_ONLY: &str = "--setting-sources=user";
/// The tool through which a structured answer arrives.
const ANSWER_TOOL: &str = "StructuredOutput";

pub struct Claude(Launch);

impl Claude {
    pub(super) fn new(launch: Launch) -> Result<Self> {
        // The CLI would only warn, and go on at its default.
        match &launch.effort {
            Some(effort) if !EFFORTS.contains(&effort.as_str()) => {
                let choices = format!("Choose from {}.", EFFORTS.join(", "));
                Err(Error::usage(format!("claude has no effort `{effort}`")).next(choices))
            }
            _ => Ok(Self(launch)),
        }
    }

    fn turn(&self, request: &Request) -> Command {
        let mut command = Command::new(&self.0.program);
        command
            .args(["-p", "--output-format", "stream-json", "--verbose"])
            .args(["--include-partial-messages", "--safe-mode", "--strict-mcp-config"])
            .args(["--permission-prompts", "none"])
            .args(["--json-schema", &request.schema.to_string()])
            .args(self.0.model.iter().map(|model| format!("--model={model}")))
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "2")
            .current_dir(&request.folder);
        let hidden = format!("Read(/{}/**)", glob_literal(&request.hidden));
        let mut settings = json!({"permissions": {"deny": [hidden]}});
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
            command
                .args(["--append-system-prompt", request.role])
                .envs(shell.variables.iter().cloned());
            settings["sandbox"] = sandbox(shell, &request.folder);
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
        let status: Value =
            serde_json::from_str(&text).map_err(|_| Failure::Broken(exit.to_string()))?;
        billing(&status).ok_or(LOGGED_OUT)
    }

    async fn version(&self) -> Option<String> {
        self.0.version().await
    }

    async fn build_fault(&self, confined: bool) -> Option<Error> {
        let missing =
            ["bwrap", "socat"].into_iter().find(|tool| confined && which::which(tool).is_err())?;
        Some(
            Error::new(format!("its sandbox needs `{missing}`"))
                .next("Install bubblewrap and socat."),
        )
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let mut child = Child::run(self.turn(request), request.message(), self.0.idle)?;
        let mut stream = Stream::default();
        while let Some(line) = child.line().await? {
            let Ok(event) = serde_json::from_str(&line) else { continue };
            if let Some(outcome) = stream.take(&event, &request.folder, signals) {
                let mut reply = outcome?;
                if request.thread == Thread::Single {
                    reply.thread = None;
                } else {
                    // The thread is only sure to be on disk once the process has ended.
                    child.output(|_| ()).await?;
                }
                return Ok(reply);
            }
        }
        Err(Failure::Broken(child.exit().await?.to_string()))
    }
}

fn sandbox(shell: &Shell, folder: &Path) -> Value {
    let denied: Vec<_> = shell
        .git_files
        .iter()
        .map(AsRef::as_ref)
        .chain((!shell.may_edit).then_some(folder))
        .collect();
    json!({
        "enabled": shell.is_confined,
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": {"allowWrite": shell.caches, "denyWrite": denied},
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

/// Reads the events of one `claude -p`.
#[derive(Default)]
struct Stream {
    reply: Reply,
    in_answer: bool,
    /// The kind of the last API error, and when its limit resets.
    error: Option<String>,
    resets: Option<i64>,
}

impl Stream {
    fn take(
        &mut self,
        event: &Value,
        folder: &Path,
        signals: &dyn Fn(Signal),
    ) -> Option<Result<Reply, Failure>> {
        let text = |name: &str| event[name].as_str().map(str::to_owned);
        match (event["type"].as_str()?, event["subtype"].as_str()) {
            ("system", Some("init")) => {
                (self.reply.thread, self.reply.model) = (text("session_id"), text("model"));
            }
            ("system", Some("api_retry")) => {
                signals(Signal::Restart);
                signals(Signal::Activity("reconnecting".into()));
            }
            ("stream_event", _) => self.take_partial(&event["event"], signals),
            ("assistant", _) => {
                self.error = text("error");
                let blocks = event["message"]["content"].as_array()?.iter();
                blocks
                    .filter_map(|block| activity(block, folder))
                    .map(Signal::Activity)
                    .for_each(signals);
            }
            ("rate_limit_event", _) => self.resets = event["rate_limit_info"]["resetsAt"].as_i64(),
            ("result", _) => {
                signals(Signal::Spent(usage(&event["usage"])));
                return Some(self.conclude(event));
            }
            _ => {}
        }
        None
    }

    fn take_partial(&mut self, event: &Value, signals: &dyn Fn(Signal)) {
        if event["type"] == "content_block_start" {
            let block = &event["content_block"];
            self.in_answer = block["name"] == ANSWER_TOOL;
            if self.in_answer {
                signals(Signal::Restart);
            } else if block["type"] == "thinking" {
                signals(Signal::Activity("thinking".into()));
            }
        } else if self.in_answer
            && let Some(json) = event["delta"]["partial_json"].as_str()
        {
            signals(Signal::Text(json.to_owned()));
        }
    }

    fn conclude(&mut self, result: &Value) -> Result<Reply, Failure> {
        let said = result["result"].as_str().or(result["errors"][0].as_str()).unwrap_or_default();
        let message = said.to_owned();
        // API failures also say `subtype: "success"`.
        if result["is_error"] == true {
            return Err(match self.error.as_deref() {
                _ if result["terminal_reason"] == "prompt_too_long" => Failure::Overflow,
                _ if result["api_error"] == "usage_limit_reached" => {
                    let resets = self.resets.and_then(|at| jiff::Timestamp::from_second(at).ok());
                    Failure::UsageLimit { message, resets }
                }
                _ if result["subtype"] == "error_max_structured_output_retries" => {
                    Failure::Malformed(message)
                }
                Some("authentication_failed") => LOGGED_OUT,
                Some("rate_limit" | "server_error") => Failure::Busy(message),
                _ => Failure::Broken(format!("failed: {message}")),
            });
        }
        // The CLI has already asked again by now, so prose gets no further turn.
        match &result["structured_output"] {
            Value::Null if message.trim().is_empty() => Err(Failure::Empty),
            Value::Null => Err(Failure::Malformed("it wrote prose".into())),
            answer => Ok(Reply { text: answer.to_string(), ..std::mem::take(&mut self.reply) }),
        }
    }
}

fn activity(block: &Value, folder: &Path) -> Option<String> {
    let input = |name| block["input"][name].as_str();
    match block["name"].as_str()? {
        "Read" => Some(format!("reading {}", shown_in(folder, input("file_path")?))),
        "Edit" | "Write" => Some(format!("writing {}", shown_in(folder, input("file_path")?))),
        "Bash" => Some(format!("running {}", input("command")?)),
        "Grep" => Some(format!("searching for {}", input("pattern")?)),
        "Glob" => Some(format!("listing {}", input("pattern")?)),
        _ => None,
    }
}

fn usage(reported: &Value) -> Usage {
    let tokens = |name| reported[name].as_u64().unwrap_or(0);
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input_tokens = input.into_iter().map(tokens).sum();
    Usage { calls: 0, input_tokens, output_tokens: tokens("output_tokens") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::captures::{Heard, events};

    fn replay(name: &str) -> (Option<Result<Reply, Failure>>, Heard) {
        let (mut stream, heard) = (Stream::default(), Heard::default());
        let mut take =
            |event| stream.take(&event, Path::new("<cwd>"), &|signal| heard.note(signal));
        (events(&format!("claude-{name}")).into_iter().find_map(&mut take), heard)
    }

    #[test]
    fn the_streamed_text_is_the_final_answer_also_after_a_cut() {
        for name in ["ok", "read", "cut-once"] {
            let (reply, heard) = replay(name);
            let reply = reply.unwrap().unwrap();
            assert_eq!(heard.text(), reply.text, "{name}");
            assert_eq!(reply.model.as_deref(), Some("claude-opus-5-6"));
            assert!(reply.thread.is_some() && heard.spent().input_tokens > 2000);
        }
        assert_eq!(replay("read").1.activities(), ["reading README.md"]);
    }

    #[test]
    fn each_failure_is_told_apart() {
        let failure = |name| replay(name).0.unwrap().unwrap_err();
        assert_eq!(failure("logged-out"), LOGGED_OUT);
        assert_eq!(failure("401"), LOGGED_OUT);
        assert!(matches!(failure("429"), Failure::Busy(_)));
        assert!(matches!(failure("500"), Failure::Busy(_)));
        assert!(matches!(failure("usage-limit"), Failure::UsageLimit { resets: Some(_), .. }));
        assert_eq!(failure("overflow"), Failure::Overflow);
        assert_eq!(failure("empty"), Failure::Empty);
        assert!(matches!(failure("prose"), Failure::Malformed(_)));
        assert!(matches!(failure("invalid"), Failure::Malformed(_)));
        assert!(matches!(failure("interrupt"), Failure::Broken(_)));
    }

    #[test]
    fn a_stalled_stream_has_no_outcome() {
        assert!(replay("stall").0.is_none());
    }
}
