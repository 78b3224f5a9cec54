//! JSON-RPC with one agent's process, one request at a time.

use std::time::Duration;

use serde_json::{Value, json};

use super::cli::AcpCli;
use super::failures;
use crate::agent::Failure;
use crate::agent::launch::OWN_CALL;
use crate::agent::launch::parse_event;
use crate::sys::process::{Child, Command, Input};

/// Dropping it ends the process, and with that its turn.
pub struct Connection {
    cli: AcpCli,
    /// `None` once it has ended.
    child: Option<Child>,
    input: Input,
    last_id: u64,
    unread: usize,
}

impl Connection {
    pub fn start(cli: AcpCli, mut command: Command, idle: Duration) -> Result<Self, Failure> {
        command.env(OWN_CALL, "1");
        let (child, input) = Child::converse(command, idle)?;
        Ok(Self { cli, child: Some(child), input, last_id: 0, unread: 0 })
    }

    /// Waits for the result. Meanwhile `on_update` hears what happens in the session.
    pub async fn request(
        &mut self,
        method: &str,
        parameters: Value,
        mut on_update: impl FnMut(&Value),
    ) -> Result<Value, Failure> {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": parameters}));
        loop {
            let mut message = self.receive().await.map_err(|failure| self.explain(failure))?;
            match (message.get("id"), message["method"].as_str()) {
                (Some(id), Some(asked)) => self.send(refusal(id, asked, &message["params"])),
                (None, Some("session/update")) => on_update(&message["params"]["update"]),
                (Some(id), None) if *id == self.last_id => {
                    return match message.get("error") {
                        Some(error) => Err(self.explain(failures::of_error(self.cli, error))),
                        None => Ok(message["result"].take()),
                    };
                }
                _ => {}
            }
        }
    }

    /// Adds how many lines could not be read.
    pub fn explain(&self, failure: Failure) -> Failure {
        failure.after_unread(self.unread)
    }

    async fn receive(&mut self) -> Result<Value, Failure> {
        let mut child = self.child.take().ok_or(Failure::Empty)?;
        while let Some(line) = child.line().await? {
            child.log.printed(&line);
            if self.cli.asks_for_login(&line) {
                // The lines before it were its prompt, and are no fault of their own.
                self.unread = 0;
                return Err(self.cli.logged_out());
            }
            if let Some(message) = parse_event(child.log, &line, &mut self.unread) {
                self.child = Some(child);
                return Ok(message);
            }
        }
        Err(Failure::Broken(child.exit().await?.to_string()))
    }

    /// If the process is gone, the next read says so.
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let _ = self.input.send(format!("{message}\n"));
    }
}

/// jeff's own tools need no permission, so whatever the agent asks for is refused.
fn refusal(id: &Value, method: &str, parameters: &Value) -> Value {
    if method != "session/request_permission" {
        return json!({"id": id, "error": {"code": -32601, "message": "Method not found"}});
    }
    let mut options = parameters["options"].as_array().into_iter().flatten();
    let outcome = match options.find(|option| option["kind"] == "reject_once") {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    };
    json!({"id": id, "result": {"outcome": outcome}})
}
