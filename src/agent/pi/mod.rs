//! Pi: one `pi --mode json` for each call, with `extension.ts` for its reply and its limits.

pub(super) mod stream;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::launch::Launch;
use super::version::Oldest;
use super::{Agent, Failure, Reply, Request, Signal, Thread};
use crate::sys::process::Command;
use crate::sys::{Error, Hint, Result, log};
use stream::{ANSWER_TOOL, LOGGED_OUT, PiReader};

const OLDEST: Oldest = Oldest { version: "1.0.3", update: "pi update" };
const EFFORTS: [&str; 7] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const EXTENSION: &str = "extension.ts";

pub fn install() -> Hint {
    Hint::Install {
        how: "`npm install -g @earendil-works/pi-coding-agent` on Node.js 22".into(),
        flags: "--offline".into(),
    }
}

pub struct Pi {
    launch: Launch,
    /// The folder of each thread that may be continued.
    threads: RefCell<HashMap<String, Rc<TempDir>>>,
}

impl Pi {
    pub(super) fn new(launch: Launch) -> Result<Self> {
        launch.check_effort("pi", &EFFORTS)?;
        Ok(Self { launch, threads: RefCell::default() })
    }

    /// With nothing loaded, from the user or the repository, that could run a program.
    fn command(&self, mode: &str) -> Command {
        let mut command = Command::new(&self.launch.program);
        command
            .args(["--mode", mode, "--no-approve", "--no-extensions", "--no-builtin-tools"])
            .args(["--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"])
            .args(self.launch.model.iter().flat_map(|model| ["--model", model]))
            .args(self.launch.effort.iter().flat_map(|effort| ["--thinking", effort]));
        command
    }

    fn turn(&self, request: &Request, state: &Path, hidden: &[PathBuf]) -> Command {
        let shell = request.shell.as_ref().map(|shell| {
            let wrapper = shell.wrapper(&request.folder);
            let words = wrapper.iter().map(|word| word.to_string_lossy());
            json!({"wrapper": shell_words::join(words), "mayEdit": shell.may_edit, "isConfined": shell.is_confined()})
        });
        let hidden: Vec<_> = hidden.iter().map(|path| path.display().to_string()).collect();
        let call = json!({"answerTool": ANSWER_TOOL, "schema": request.schema, "hidden": hidden, "shell": shell});
        let mut command = self.command("json");
        command
            // One who works on code keeps the CLI's own instructions, which teach its tools.
            .arg(if shell.is_some() { "--append-system-prompt" } else { "--system-prompt" })
            .arg(format!("{}\nReply by calling {ANSWER_TOOL}.", request.role))
            .arg("--extension")
            .arg(state.join(EXTENSION))
            .arg("--session-dir")
            .arg(state)
            .env("JEFF_PI_CALL", call.to_string())
            // The compiled extension would be kept in the temp folder, where a builder may write.
            .env("JITI_FS_CACHE", "false")
            // It saves a command's long output there, for the model to read.
            .envs(request.shell.iter().flat_map(|shell| Some(("TMPDIR", shell.temp.folder()?))))
            .current_dir(&request.folder);
        match &request.thread {
            Thread::Single => command.arg("--no-session"),
            Thread::Start => &mut command,
            Thread::Continue(id) => command.args(["--session-id", id]),
        };
        command
    }

    /// Where the thread and the extension are kept: out of every agent's reach.
    fn state(&self, request: &Request) -> std::io::Result<Rc<TempDir>> {
        if let Thread::Continue(id) = &request.thread {
            return self
                .threads
                .borrow()
                .get(id)
                .cloned()
                .ok_or(std::io::ErrorKind::NotFound.into());
        }
        let state = TempDir::with_prefix_in("pi-", &request.hidden)?;
        std::fs::write(state.path().join(EXTENSION), include_str!("extension.ts"))?;
        Ok(Rc::new(state))
    }

    /// The model that Pi would use, with its provider.
    async fn model(&self) -> Result<Value, Failure> {
        let mut command = self.command("rpc");
        command.arg("--no-session");
        let asked = format!("{}\n", json!({"type": "get_state"}));
        let (text, exit) = self.launch.query_with(command, asked).await?;
        let parse = |line: &str| log::if_unreadable("a line of pi's state", line.parse());
        let events: Vec<Value> = text.lines().filter_map(parse).collect();
        let unread = text.lines().count() - events.len();
        let state = events.iter().find(|event| event["command"] == "get_state");
        let state = state.ok_or_else(|| Failure::Broken(exit.to_string()).after_unread(unread))?;
        Ok(state["data"]["model"].clone())
    }
}

#[async_trait(?Send)]
impl Agent for Pi {
    async fn prepare(&self) -> Result<String, Failure> {
        OLDEST.check(self.launch.version().await)?;
        let model = self.model().await?;
        let provider = model["provider"].as_str().ok_or(LOGGED_OUT)?;
        let (text, _) =
            self.launch.query(&["auth", "check", "--provider", provider, "--json"]).await?;
        let login: Value = log::if_unreadable("pi's login", text.parse())
            .ok_or_else(|| LOGGED_OUT.after_unread(text.lines().count()))?;
        let how = match login["authType"].as_str() {
            _ if login["status"] != "ready" => return Err(LOGGED_OUT),
            Some("api_key") => "per token to its API key for",
            // Anthropic charges all that Pi does on a subscription as extra usage.
            _ if provider == "anthropic" && self.launch.allows_overage => {
                "per token, as extra usage outside your subscription with"
            }
            _ if provider == "anthropic" => return Err(Failure::OutsidePlan),
            _ => "to its login with",
        };
        Ok(format!("{}, billed {how} {provider}", model["id"].as_str().unwrap_or_default()))
    }

    async fn version(&self) -> Option<String> {
        self.launch.version().await
    }

    /// It builds in the sandbox that jeff runs tests in, which is checked for every builder.
    async fn build_fault(&self, _: bool) -> Option<Error> {
        None
    }

    async fn takes_effort_by_role(&self) -> bool {
        true
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let state = self.state(request).map_err(Failure::no_state_folder)?;
        let command = self.turn(request, state.path(), &request.hidden_paths().await?);
        let mut stream = PiReader::default();
        let take = |event: &Value| stream.take(event, &request.folder, signals);
        let outcome = self.launch.take_turn(command, request, take).await;
        let thread = stream.thread.filter(|_| request.thread != Thread::Single);
        self.threads.borrow_mut().extend(thread.map(|id| (id, state)));
        outcome
    }
}
