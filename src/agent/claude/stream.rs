//! Reads the events of one `claude -p`.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::agent::call::shown_in;
use crate::agent::{Failure, Reply, Signal, Usage};

pub const LOGGED_OUT: Failure = Failure::LoggedOut { command: "claude auth login" };
/// The tool through which a structured answer arrives.
const ANSWER_TOOL: &str = "StructuredOutput";
/// The first tries may be cured by a refreshed login. The CLI itself would go on for minutes.
const TRIES_AT_A_LOGIN: u64 = 3;
/// The share of a limit from which the next request is likely to be charged.
const NEARLY_SPENT: f64 = 0.99;

#[derive(Default)]
pub struct ClaudeReader {
    allows_overage: bool,
    /// The thread's running total, in millionths of a dollar.
    paid: u64,
    reply: Reply,
    /// Where its API key comes from, if it uses one.
    key_source: Option<String>,
    in_answer: bool,
    /// Its answer was accepted, so no request follows.
    has_answered: bool,
    /// The kind of the last API error, and when its limit resets.
    error: Option<String>,
    resets: Option<Timestamp>,
    /// What has been signalled, of the whole turn and of the message that is being written.
    counted: Usage,
    counted_of_message: Usage,
}

impl ClaudeReader {
    pub fn new(allows_overage: bool, paid: u64) -> Self {
        Self { allows_overage, paid, ..Self::default() }
    }

    /// The thread, and what it has cost.
    pub fn running_total(&self) -> Option<(String, u64)> {
        Some((self.reply.thread.clone()?, self.paid))
    }

    pub fn take(
        &mut self,
        event: &Value,
        folder: &Path,
        signals: &dyn Fn(Signal),
    ) -> Option<Result<Reply, Failure>> {
        let text = |name: &str| event[name].as_str().map(str::to_owned);
        match (event["type"].as_str()?, event["subtype"].as_str()) {
            ("system", Some("init")) => {
                (self.reply.thread, self.reply.model) = (text("session_id"), text("model"));
                self.key_source = text("apiKeySource").filter(|source| source != "none");
                signals(Signal::Thread(self.reply.thread.clone()?));
            }
            ("system", Some("api_retry")) => {
                if event["error"] == "authentication_failed"
                    && event["attempt"].as_u64() >= Some(TRIES_AT_A_LOGIN)
                {
                    let status = &event["error_status"];
                    return Some(Err(self.denied(format!("HTTP status {status}"), status)));
                }
                Signal::reconnecting(signals);
            }
            ("system", _) => {
                signals(Signal::Activity(format!("switched to {}", text("fallback_model")?)));
            }
            ("user", _) => {
                let is_error = event["message"]["content"][0]["is_error"] == true;
                self.has_answered = self.in_answer && !is_error;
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
            ("rate_limit_event", _) => return self.take_limit(&event["rate_limit_info"]).map(Err),
            ("result", _) => {
                // Claude Code guards files such as `.npmrc` and `.husky/*`, whatever jeff allows.
                let denials = event["permission_denials"].as_array().into_iter().flatten();
                let writes = denials.filter(|denial| denial["tool_name"] != "Read");
                for file in writes.filter_map(|denial| denial["tool_input"]["file_path"].as_str()) {
                    signals(Signal::Unwritten(shown_in(folder, file).to_owned()));
                }
                let total = usage(&event["usage"]).costing(&event["total_cost_usd"]);
                signals(Signal::Spent(
                    total.beyond(Usage { micro_usd: self.paid, ..self.counted }),
                ));
                self.paid = self.paid.max(total.micro_usd);
                return Some(self.conclude(event));
            }
            _ => {}
        }
        None
    }

    /// It comes after each request, so the turn is ended before the next is charged.
    fn take_limit(&mut self, limit: &Value) -> Option<Failure> {
        self.resets = limit["resetsAt"].as_i64().and_then(|at| Timestamp::from_second(at).ok());
        let may_charge =
            limit["overageStatus"].as_str().is_some_and(|is| is.starts_with("allowed"));
        let is_charged = limit["isUsingOverage"] == true
            || (may_charge && limit["utilization"].as_f64() >= Some(NEARLY_SPENT));
        self.reply.limit = (is_charged && !self.allows_overage)
            .then_some(Failure::Overage { resets: self.resets });
        self.reply.limit.clone().filter(|_| !self.has_answered)
    }

    fn denied(&self, message: String, status: &Value) -> Failure {
        let fix = match (&self.key_source, status.as_u64()) {
            (Some(source), _) => format!("Correct or remove its API key, which is from {source}"),
            (None, None) => return LOGGED_OUT,
            (None, Some(403)) => "Check that your account may use Claude from this network".into(),
            (None, Some(_)) => "Log in again with `claude auth login`".into(),
        };
        Failure::Denied { message, fix }
    }

    fn take_partial(&mut self, event: &Value, signals: &dyn Fn(Signal)) {
        if event["type"] == "message_start" {
            // The CLI changes the model after a refusal or an error.
            let model = event["message"]["model"].as_str().map(str::to_owned);
            self.reply.model = model.or(self.reply.model.take());
            self.counted_of_message = Usage::default();
            self.count(&event["message"]["usage"], signals);
        } else if event["type"] == "message_delta" {
            self.count(&event["usage"], signals);
        } else if event["type"] == "content_block_start" {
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

    /// Counts as the turn goes, since one that is stopped never gives its total.
    fn count(&mut self, so_far: &Value, signals: &dyn Fn(Signal)) {
        let more = usage(so_far).beyond(self.counted_of_message);
        self.counted_of_message += more;
        self.counted += more;
        signals(Signal::Spent(more));
    }

    fn conclude(&self, result: &Value) -> Result<Reply, Failure> {
        let said = result["result"].as_str().or(result["errors"][0].as_str()).unwrap_or_default();
        let message = said.to_owned();
        // API failures also say `subtype: "success"`.
        if result["is_error"] == true {
            return Err(match self.error.as_deref() {
                _ if result["terminal_reason"] == "prompt_too_long" => Failure::Overflow,
                _ if result["api_error"] == "usage_limit_reached" => {
                    Failure::UsageLimit { message, resets: self.resets }
                }
                _ if result["subtype"] == "error_max_structured_output_retries" => {
                    Failure::Malformed(message)
                }
                _ if result["stop_reason"] == "refusal" => Failure::Refused(message),
                Some("authentication_failed") => self.denied(message, &result["api_error_status"]),
                Some("billing_error") => {
                    Failure::Denied { message, fix: "Check the account's balance".into() }
                }
                Some("rate_limit" | "server_error" | "overloaded") => Failure::Busy(message),
                _ => Failure::Broken(format!("failed: {message}")),
            });
        }
        // The CLI has already asked again by now, so prose gets no further turn.
        match &result["structured_output"] {
            Value::Null if message.trim().is_empty() => Err(Failure::Empty),
            Value::Null => Err(Failure::Malformed("it wrote prose".into())),
            answer => Ok(Reply { text: answer.to_string(), ..self.reply.clone() }),
        }
    }
}

fn usage(count: &Value) -> Usage {
    let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Usage::reported(count, &input, "cache_read_input_tokens", "output_tokens")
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::captures::{Heard, events};

    fn replay(name: &str) -> (Option<Result<Reply, Failure>>, Heard) {
        let (mut stream, heard) = (ClaudeReader::default(), Heard::default());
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
        assert!(failure("401").to_string().ends_with("API Error: 401 mock error 401"));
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
