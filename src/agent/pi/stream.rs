//! Reads the events of one `pi --mode json`.

use std::path::Path;

use serde_json::Value;

use crate::agent::call::shown_in;
use crate::agent::{Failure, Reply, Signal, Usage};

pub const LOGGED_OUT: Failure = Failure::LoggedOut { command: "pi auth login PROVIDER" };
pub const ANSWER_TOOL: &str = "StructuredOutput";

#[derive(Default)]
pub struct PiReader {
    pub thread: Option<String>,
    /// The assistant's latest message, and the reply that its tool call carried.
    last: Value,
    answer: Option<String>,
    /// Which block of the message is the reply, while it is being written.
    answer_block: Option<u64>,
    was_corrected: bool,
}

impl PiReader {
    pub fn take(
        &mut self,
        event: &Value,
        folder: &Path,
        signals: &dyn Fn(Signal),
    ) -> Option<Result<Reply, Failure>> {
        match event["type"].as_str()? {
            "session" => {
                self.thread = event["id"].as_str().map(str::to_owned);
                signals(Signal::Thread(self.thread.clone()?));
            }
            "message_update" => self.take_partial(&event["assistantMessageEvent"], signals),
            "message_end" if event["message"]["role"] == "assistant" => {
                let input = ["input", "cacheRead", "cacheWrite"];
                let count = &event["message"]["usage"];
                let usage = Usage::reported(count, &input, "cacheRead", "output");
                signals(Signal::Spent(usage.costing(&count["cost"]["total"])));
                (self.last, self.answer, self.answer_block) =
                    (event["message"].clone(), None, None);
            }
            "tool_execution_start" => signals(Signal::Activity(activity(event, folder)?)),
            "tool_execution_end" if event["toolName"] == ANSWER_TOOL => {
                if event["isError"] != true {
                    self.answer = Some(event["result"]["details"].to_string());
                } else if std::mem::replace(&mut self.was_corrected, true) {
                    // Pi would go on asking for ever.
                    return Some(Err(Failure::Malformed(text_of(&event["result"]))));
                }
            }
            "auto_retry_start" => Signal::reconnecting(signals),
            "agent_settled" => return Some(self.conclude()),
            _ => {}
        }
        None
    }

    fn take_partial(&mut self, event: &Value, signals: &dyn Fn(Signal)) {
        let block = event["contentIndex"].as_u64();
        match (event["type"].as_str(), event["delta"].as_str()) {
            (Some("thinking_start"), _) => signals(Signal::Activity("thinking".into())),
            (Some("toolcall_start"), _) if event["toolName"] == ANSWER_TOOL => {
                self.answer_block = block;
                signals(Signal::Restart);
            }
            (Some("toolcall_delta"), Some(json)) if block == self.answer_block => {
                signals(Signal::Text(json.to_owned()));
            }
            _ => {}
        }
    }

    /// Pi exits with 0 whatever happened, so only its last message tells.
    fn conclude(&mut self) -> Result<Reply, Failure> {
        let field = |name: &str| self.last[name].as_str().unwrap_or_default();
        let message = field("errorMessage").to_owned();
        let model = Some(format!("{}/{}", field("provider"), field("model")));
        match (field("stopReason"), message.split(' ').next()) {
            ("stop" | "toolUse", _) => {
                let text = self.answer.take().unwrap_or_else(|| text_of(&self.last));
                let effort = self.last["thinkingLevel"].as_str().map(str::to_owned);
                Ok(Reply { text, thread: self.thread.clone(), model, effort, limit: None })
            }
            ("length", _) => Err(Failure::Broken("reached its limit for one reply".into())),
            _ if self.last["isOverflow"] == true => Err(Failure::Overflow),
            // The message starts with the HTTP status, where there is one.
            (_, Some("401" | "403")) => Err(Failure::Denied {
                message,
                fix: "Correct its API key, or log in again with `pi auth login PROVIDER`".into(),
            }),
            // Pi cannot tell a usage limit from a rate limit, and has already waited for the latter.
            (_, Some("429")) => Err(Failure::UsageLimit { message, resets: None }),
            _ if self.last["isTransient"] == true => Err(Failure::Busy(message)),
            _ => Err(Failure::Broken(format!("failed: {message}"))),
        }
    }
}

fn text_of(message: &Value) -> String {
    message["content"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|block| block["text"].as_str())
        .collect()
}

fn activity(call: &Value, folder: &Path) -> Option<String> {
    let input = |name| call["args"][name].as_str();
    Some(match call["toolName"].as_str()? {
        "read" => format!("reading {}", shown_in(folder, input("path")?)),
        "edit" | "write" => format!("writing {}", shown_in(folder, input("path")?)),
        "bash" => format!("running {}", input("command")?),
        "grep" => format!("searching for {}", input("pattern")?),
        "find" => format!("listing {}", input("pattern")?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::captures::{Heard, events};

    fn replay(name: &str) -> (Result<Reply, Failure>, Heard) {
        let (mut stream, heard) = (PiReader::default(), Heard::default());
        let take = |event| stream.take(&event, Path::new("<cwd>"), &|signal| heard.note(signal));
        (events(&format!("pi-{name}")).into_iter().find_map(take).unwrap(), heard)
    }

    #[test]
    fn the_streamed_text_is_the_final_answer_also_after_a_cut() {
        for name in ["read", "cut-once"] {
            let (reply, heard) = replay(name);
            let reply = reply.unwrap();
            assert_eq!(reply.text, r#"{"answer":"The later edit wins, and both are kept."}"#);
            assert_eq!(heard.text().parse::<Value>().unwrap().to_string(), reply.text, "{name}");
            assert!(reply.model.unwrap().starts_with("anthropic/") && heard.spent().tokens() > 0);
        }
        assert_eq!(replay("read").1.activities(), ["reading README.md"]);
    }

    #[test]
    fn each_failure_is_told_apart() {
        let failure = |name| replay(name).0.unwrap_err();
        assert!(matches!(failure("401"), Failure::Denied { .. }));
        assert!(matches!(failure("500"), Failure::Busy(_)));
        assert_eq!(failure("overflow"), Failure::Overflow);
        assert!(matches!(failure("invalid"), Failure::Malformed(_)));
    }
}
