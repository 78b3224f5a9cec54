//! What kind of failure an agent reports. The protocol has a code for a missing login alone, and
//! the CLIs pass on the provider's own words for the rest.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::cli::AcpCli;
use crate::agent::Failure;
use crate::sys::text::pattern;

const AUTHENTICATION_REQUIRED: i64 = -32000;

static PASSING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(429|503|529)\b"));
static LOGGED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b401\b|authentication.(failed|error|required)|unauthorized|api.key not valid|(invalid|incorrect) (x-)?api.key",
    )
});
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)prompt (is|as) too long|context.(overflow|length|window)|ContextOverflow|input token count",
    )
});
static UNPAID: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b40[23]\b|credit balance|insufficient.(quota|balance|credits)")
});
static LIMIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b429\b|quota|(usage|rate).limit|too many requests"));
static BUSY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b5(0[0234]|29)\b|overloaded|service.unavailable|fetch failed|connection error|(unable to|cannot) connect|ECONN|ENOTFOUND|timed out",
    )
});

/// From a JSON-RPC error. Gemini gives the HTTP status as its code, and Qwen the cause as `details`.
pub fn of_error(cli: AcpCli, error: &Value) -> Failure {
    let code = error["code"].as_i64();
    if code == Some(AUTHENTICATION_REQUIRED) {
        return cli.logged_out();
    }
    let data = &error["data"];
    let message = data["details"].as_str().or(error["message"].as_str()).unwrap_or_default();
    let message = message.trim_start_matches("Internal error: ");
    let status = code.filter(|code| *code > 0).map(|status| status.to_string());
    let kind = status.as_deref().or(data["errorName"].as_str()).unwrap_or_default();
    classify(cli, &format!("{kind} {message}"), message)
}

pub fn of_words(cli: AcpCli, message: &str) -> Failure {
    classify(cli, message, message)
}

fn classify(cli: AcpCli, signs: &str, message: &str) -> Failure {
    // A rate limit's own words may count tokens, and any number may be among them.
    let is_passing = PASSING.is_match(signs);
    if OVERFLOW.is_match(signs) && !is_passing {
        Failure::Overflow
    } else if !is_passing && LOGGED_OUT.is_match(signs) {
        cli.logged_out()
    } else if UNPAID.is_match(signs) {
        let fix = format!("Check the plan and the balance of the account that {} uses", cli.name());
        Failure::Denied { message: message.to_owned(), fix }
    } else if LIMIT.is_match(signs) {
        // The CLI has already waited out what was only a rate limit.
        Failure::UsageLimit { message: message.to_owned(), resets: None }
    } else if BUSY.is_match(signs) {
        Failure::Busy(message.to_owned())
    } else if signs.contains("empty response") {
        Failure::Empty
    } else {
        Failure::Broken(format!("failed: {message}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_cli_s_way_to_word_a_failure_is_told_apart() {
        let of = |error| of_error(AcpCli::Qwen, &error);
        let qwen = |details| {
            of(json!({"code": -32603, "message": "Internal error", "data": {"details": details}}))
        };
        let opencode = |message: &str| {
            let message = format!("Internal error: {message}");
            of(json!({"code": -32603, "message": message, "data": {"errorName": "APIError"}}))
        };
        assert_eq!(opencode("invalid x-api-key"), AcpCli::Qwen.logged_out());
        assert_eq!(opencode("Overloaded"), Failure::Busy("Overloaded".into()));
        assert_eq!(opencode("No such model"), Failure::Broken("failed: No such model".into()));
        assert_eq!(qwen("400 prompt is too long: 401 tokens > 400"), Failure::Overflow);
        assert_eq!(qwen("Model stream ended with empty response text."), Failure::Empty);
        assert!(matches!(qwen("429 insufficient_quota"), Failure::Denied { .. }));
        let counted = qwen("429 Quota on input token count: requested 401");
        assert!(matches!(counted, Failure::UsageLimit { .. }));
        assert!(matches!(qwen("429 slow down"), Failure::UsageLimit { .. }));
        assert!(matches!(of(json!({"code": 500, "message": "terminated"})), Failure::Busy(_)));
    }
}
