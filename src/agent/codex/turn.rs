//! Reads the notifications of one Codex turn.

use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use crate::agent::call::shown_in;
use crate::agent::{Failure, Reply, Signal, Usage};

pub const LOGGED_OUT: Failure = Failure::LoggedOut { command: "codex login" };
/// The share of a limit, in percent, from which the next request is likely to be charged.
const NEARLY_SPENT: f64 = 99.0;
const REFUSED: [&str; 3] = ["cyberPolicy", "bioPolicy", "misalignmentPolicyViolation"];
const OUT_OF_MONEY: [&str; 4] = [
    "sessionBudgetExceeded",
    "apiKeySpendLimitExceeded",
    "projectSpendLimitExceeded",
    "organizationSpendLimitExceeded",
];
const PASSING: [&str; 9] = [
    "policyCapacityUnavailable",
    "serverOverloaded",
    "rateLimitExceeded",
    "flexUnavailable",
    "internalServerError",
    "httpConnectionFailed",
    "responseStreamConnectionFailed",
    "responseStreamDisconnected",
    "responseTooManyFailedAttempts",
];

/// A connection that is lost has no kind of its own, so only Codex's first words tell.
const DROPPED: [&str; 3] = [
    "stream disconnected before completion",
    "request timed out",
    "Error while reading the server response",
];

#[derive(Default)]
pub struct CodexReader {
    allows_overage: bool,
    /// It says nothing until it has finished thinking.
    pub is_thinking: bool,
    /// All but the text, which the end of the turn brings.
    reply: Reply,
    has_answered: bool,
    has_credits: bool,
    /// A remark on the way is no part of the answer.
    in_remark: bool,
    resets: Option<Timestamp>,
}

impl CodexReader {
    pub fn new(allows_overage: bool, reply: Reply) -> Self {
        Self { allows_overage, reply, ..Self::default() }
    }

    /// Returns the final message once the turn has ended.
    pub fn take(
        &mut self,
        notification: &Value,
        folder: &Path,
        signals: &dyn Fn(Signal),
    ) -> Option<Result<Reply, Failure>> {
        let parameters = &notification["params"];
        let item = &parameters["item"];
        match (notification["method"].as_str()?, item["type"].as_str()) {
            ("item/started", Some("agentMessage")) => {
                self.in_remark = is_remark(item);
                signals(Signal::Restart);
            }
            ("item/started", Some("reasoning")) => {
                self.is_thinking = true;
                signals(Signal::Activity("thinking".into()));
            }
            ("item/completed", kind) => {
                self.is_thinking = false;
                self.has_answered = kind == Some("agentMessage") && !is_remark(item);
            }
            ("model/rerouted", _) => {
                let model = self.reply.model.insert(parameters["toModel"].as_str()?.to_owned());
                signals(Signal::Activity(format!("switched to {model}")));
            }
            ("item/started", Some("commandExecution")) => {
                signals(Signal::Activity(activity(&item["commandActions"][0], folder)?));
            }
            ("item/agentMessage/delta", _) if !self.in_remark => {
                signals(Signal::Text(parameters["delta"].as_str()?.to_owned()));
            }
            ("error", _) if parameters["willRetry"] == true => Signal::reconnecting(signals),
            ("thread/tokenUsage/updated", _) => {
                let last = &parameters["tokenUsage"]["last"];
                let usage =
                    Usage::reported(last, &["inputTokens"], "cachedInputTokens", "outputTokens");
                signals(Signal::Spent(usage));
            }
            ("account/rateLimits/updated", _) => {
                return self.take_limits(&parameters["rateLimits"]).map(Err);
            }
            ("turn/completed", _) => {
                let text = self.conclude(&parameters["turn"]);
                return Some(text.map(|text| Reply { text, ..self.reply.clone() }));
            }
            _ => {}
        }
        None
    }

    /// They come after each request, so the turn is ended before the next is charged.
    fn take_limits(&mut self, limits: &Value) -> Option<Failure> {
        // An update leaves out what has not changed.
        self.resets = reset_time(limits, 100.0).or(self.resets);
        if let Some(has_credits) = limits["credits"]["hasCredits"].as_bool() {
            self.has_credits = has_credits && limits["credits"]["unlimited"] != true;
        }
        let resets = reset_time(limits, NEARLY_SPENT);
        if resets.is_some() && self.has_credits && !self.allows_overage {
            self.reply.limit = Some(Failure::Overage { resets });
        }
        self.reply.limit.clone().filter(|_| !self.has_answered)
    }

    fn conclude(&self, turn: &Value) -> Result<String, Failure> {
        match turn["status"].as_str() {
            Some("completed") => {
                let mut items = turn["items"].as_array().into_iter().flatten();
                let last = items.rfind(|item| item["type"] == "agentMessage" && !is_remark(item));
                last.and_then(|item| item["text"].as_str()).map(str::to_owned).ok_or(Failure::Empty)
            }
            Some("interrupted") => Err(Failure::Broken("was interrupted".into())),
            _ => Err(self.failure(&turn["error"])),
        }
    }

    fn failure(&self, error: &Value) -> Failure {
        let message = error["message"].as_str().unwrap_or("no reason given").to_owned();
        // Either a name, or an object of one name that holds the HTTP status.
        let info = &error["codexErrorInfo"];
        let detail = info.as_object().and_then(|info| info.iter().next());
        let name = detail.map(|(name, _)| name.as_str()).or(info.as_str());
        match (name, detail.and_then(|(_, detail)| detail["httpStatusCode"].as_u64())) {
            (Some("unauthorized"), _) | (_, Some(401)) => {
                Failure::Denied { message, fix: "Log in again with `codex login`".into() }
            }
            (Some("usageLimitExceeded"), _) => Failure::UsageLimit { message, resets: self.resets },
            (Some(name), _) if OUT_OF_MONEY.contains(&name) => {
                Failure::Denied { message, fix: "Raise the account's spending limit".into() }
            }
            (Some(name), _) if REFUSED.contains(&name) => Failure::Refused(message),
            (Some("contextWindowExceeded"), _) => Failure::Overflow,
            (_, Some(429 | 500..)) => Failure::Busy(message),
            (Some(name), None) if PASSING.contains(&name) => Failure::Busy(message),
            (Some("other"), _) if DROPPED.iter().any(|words| message.starts_with(words)) => {
                Failure::Busy(message)
            }
            _ => Failure::Broken(format!("failed: {message}")),
        }
    }
}

fn is_remark(message: &Value) -> bool {
    message["phase"] == "commentary"
}

fn activity(action: &Value, folder: &Path) -> Option<String> {
    let field = |name| action[name].as_str();
    Some(match (field("type")?, field("path"), field("query")) {
        ("read", Some(path), _) => format!("reading {}", shown_in(folder, path)),
        ("search", _, Some(query)) => format!("searching for {query}"),
        _ => format!("running {}", field("command")?),
    })
}

/// When the last of the windows that are used to at least `percent` opens again.
fn reset_time(limits: &Value, percent: f64) -> Option<Timestamp> {
    let windows = [&limits["primary"], &limits["secondary"]].into_iter();
    let spent = windows.filter(|window| window["usedPercent"].as_f64() >= Some(percent));
    Timestamp::from_second(spent.filter_map(|window| window["resetsAt"].as_i64()).max()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::captures::{Heard, events};

    fn replay(events: Vec<Value>) -> (Option<Result<String, Failure>>, Heard) {
        let (mut turn, heard) = (CodexReader::default(), Heard::default());
        let mut take = |event| turn.take(&event, Path::new("<cwd>"), &|signal| heard.note(signal));
        (events.into_iter().find_map(&mut take).map(|reply| Ok(reply?.text)), heard)
    }

    #[test]
    fn the_streamed_text_is_the_final_answer_also_after_a_cut() {
        for name in ["app-ok", "app-cut-once", "app-tools"] {
            let (reply, heard) = replay(events(name));
            assert_eq!(heard.text(), reply.unwrap().unwrap(), "{name}");
            assert!(heard.spent().input_tokens > 2000);
        }
        assert_eq!(replay(events("app-tools")).1.activities(), ["running sh t.sh"]);
    }

    #[test]
    fn each_failure_is_told_apart() {
        let failure = |name| replay(events(name)).0.unwrap().unwrap_err();
        assert!(matches!(failure("app-401"), Failure::Denied { .. }));
        assert!(matches!(failure("app-429"), Failure::Busy(_)));
        assert!(matches!(failure("app-500"), Failure::Busy(_)));
        assert!(matches!(failure("app-usage-limit"), Failure::UsageLimit { .. }));
        assert_eq!(failure("app-overflow"), Failure::Overflow);
        assert_eq!(failure("app-empty"), Failure::Empty);
        assert!(matches!(failure("app-interrupt"), Failure::Broken(_)));
    }

    #[test]
    fn only_the_final_message_counts() {
        let message = |phase, text| json!({"type": "agentMessage", "phase": phase, "text": text});
        let ended = |items| {
            let turn = json!({"status": "completed", "items": items});
            replay(vec![json!({"method": "turn/completed", "params": {"turn": turn}})]).0.unwrap()
        };
        let interim = message("commentary", r#"{"verdict":"pass"}"#);
        let last = message("final_answer", r#"{"verdict":"needs-work"}"#);
        assert_eq!(ended(json!([interim, last])).unwrap(), r#"{"verdict":"needs-work"}"#);
        assert_eq!(ended(json!([interim])), Err(Failure::Empty));
    }
}
