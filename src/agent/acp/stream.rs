//! From a session's updates to a reply. The protocol has no schemas, so the JSON comes as text,
//! perhaps with prose or a fence around it.

use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::cli::AcpCli;
use super::failures;
use crate::agent::{Failure, Signal, Usage};
use crate::sys::process::{ChildFault, MAX_OUTPUT};

pub struct AcpReader {
    cli: AcpCli,
    /// All since the last use of a tool.
    text: String,
    /// Where in `text` the part that has been passed on starts: at its first brace.
    streamed_from: Option<usize>,
    /// Where in `text` the last chunk starts.
    last_chunk: usize,
    activity: String,
    counted: Usage,
}

impl AcpReader {
    pub fn new(cli: AcpCli) -> Self {
        let (text, activity, counted) = Default::default();
        Self { cli, text, streamed_from: None, last_chunk: 0, activity, counted }
    }

    pub fn take(&mut self, update: &Value, signals: &dyn Fn(Signal)) {
        // Qwen counts each request to its model by itself.
        self.spend(usage(&update["_meta"]["usage"]), signals);
        match update["sessionUpdate"].as_str() {
            Some("agent_message_chunk") => {
                self.take_text(update["content"]["text"].as_str().unwrap_or_default(), signals);
            }
            Some("agent_thought_chunk") => self.show("thinking".into(), signals),
            Some("tool_call" | "tool_call_update") => {
                if update["sessionUpdate"] == "tool_call" {
                    self.restart(signals);
                }
                activity(update).into_iter().for_each(|activity| self.show(activity, signals));
            }
            Some("usage_update") if update["cost"]["currency"] == "USD" => {
                let total = Usage::default().costing(&update["cost"]["amount"]);
                self.spend(total.beyond(self.counted), signals);
            }
            _ => {}
        }
    }

    /// The reply's text, given the result of the request that sent `prompt`.
    pub fn conclude(
        mut self,
        result: &Value,
        prompt: &str,
        signals: &dyn Fn(Signal),
    ) -> Result<String, Failure> {
        self.spend(usage(&result["usage"]).beyond(self.counted), signals);
        if self.text.len() > MAX_OUTPUT {
            return Err(ChildFault::TooMuchOutput.into());
        }
        let object = longest_object(&self.text);
        // Copilot ends a failed turn like any other, with the error as its last chunk.
        let ends_the_object =
            |object: &Range<usize>| object.start < self.last_chunk && self.last_chunk < object.end;
        if let Some(error) = self.text[self.last_chunk..].strip_prefix("Error: ")
            && !object.as_ref().is_some_and(ends_the_object)
        {
            return Err(failures::of_words(self.cli, error));
        }
        if self.counted.tokens() == 0 {
            self.spend(Usage::estimate(prompt, &self.text), signals);
        }
        match result["stopReason"].as_str().unwrap_or_default() {
            "end_turn" => {}
            "max_tokens" if self.text.is_empty() => return Err(Failure::Overflow),
            "max_tokens" => return Err(Failure::Broken("reached its limit for one reply".into())),
            "refusal" => return Err(Failure::Refused(self.text)),
            other => return Err(Failure::Broken(format!("stopped before it answered: {other}"))),
        }
        let Some(object) = object else { return Ok(self.text) };
        let reply = self.text[object.clone()].to_owned();
        // What was passed on was prose, or an attempt that the CLI gave up without a word.
        if self.streamed_from != Some(object.start) {
            signals(Signal::Restart);
            signals(Signal::Text(reply.clone()));
        }
        Ok(reply)
    }

    fn take_text(&mut self, chunk: &str, signals: &dyn Fn(Signal)) {
        if chunk.is_empty() || self.text.len() > MAX_OUTPUT {
            return;
        }
        // Copilot's own notices come as chunks too. Within a reply, only one about a retry can.
        if self.cli == AcpCli::Copilot && chunk.starts_with("Info: ") {
            if chunk.ends_with("etrying...") {
                self.restart(signals);
                return Signal::reconnecting(signals);
            } else if self.streamed_from.is_none() {
                return;
            }
        }
        self.last_chunk = self.text.len();
        self.text.push_str(chunk);
        self.streamed_from =
            self.streamed_from.or_else(|| Some(self.last_chunk + chunk.find('{')?));
        if let Some(start) = self.streamed_from {
            signals(Signal::Text(self.text[start.max(self.last_chunk)..].to_owned()));
        }
    }

    fn restart(&mut self, signals: &dyn Fn(Signal)) {
        (self.text, self.last_chunk) = Default::default();
        if self.streamed_from.take().is_some() {
            signals(Signal::Restart);
        }
    }

    fn show(&mut self, activity: String, signals: &dyn Fn(Signal)) {
        if activity != self.activity {
            self.activity.clone_from(&activity);
            signals(Signal::Activity(activity));
        }
    }

    fn spend(&mut self, more: Usage, signals: &dyn Fn(Signal)) {
        if more != Usage::default() {
            self.counted += more;
            signals(Signal::Spent(more));
        }
    }
}

/// Some CLIs leave the cache out of their input, or the thoughts out of their output. All count
/// both in the total.
fn usage(count: &Value) -> Usage {
    let said = Usage::reported(count, &["inputTokens"], "cachedReadTokens", "outputTokens");
    let [total, thoughts] =
        ["totalTokens", "thoughtTokens"].map(|key| count[key].as_u64().unwrap_or(0));
    let written = said.output_tokens.saturating_add(thoughts);
    let input_tokens = said.input_tokens.max(total.saturating_sub(written));
    let output_tokens = said.output_tokens.max(total.saturating_sub(input_tokens));
    Usage { input_tokens, output_tokens, ..said }
}

fn activity(call: &Value) -> Option<String> {
    let input = |name| call["rawInput"][name].as_str();
    // Gemini gives the input only as part of a title.
    let titled = || call["title"].as_str()?.strip_prefix("read(path: ")?.split([',', ')']).next();
    match (input("pattern"), input("path").or_else(titled)) {
        (Some(pattern), _) => Some(format!("searching for {pattern}")),
        (None, Some(path)) => Some(format!("reading {path}")),
        (None, None) => None,
    }
}

/// Where the longest whole JSON object in `text` is.
fn longest_object(text: &str) -> Option<Range<usize>> {
    let (mut longest, mut from) = (None::<Range<usize>>, 0);
    while let Some(start) = text[from..].find('{').map(|offset| from + offset) {
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        from = start + 1;
        if values.next().is_some_and(|value| value.is_ok()) {
            from = start + values.byte_offset();
            longest = longest.filter(|longest| longest.len() > from - start).or(Some(start..from));
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::agent::captures::Heard;

    fn read(chunks: &[&str]) -> (Result<String, Failure>, Heard) {
        let (mut reader, heard) = (AcpReader::new(AcpCli::Copilot), Heard::default());
        let signals = |signal| heard.note(signal);
        for text in chunks {
            let chunk = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}});
            reader.take(&chunk, &signals);
        }
        (reader.conclude(&json!({"stopReason": "end_turn"}), "", &signals), heard)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_reply_is_found_and_streamed_whatever_is_around_it(
            before in "(Here it is, as \\{asked\\}: )?(\\{\"a\": \\[\\{\\}, \"cu)?(```json\n)?",
            inside in "(Info: |Error: |[é{}\"\\\\]){0,8}",
            after in "(\n```)?( I left out \\{\\}\\.)?",
            size in 1usize..40,
        ) {
            let reply = json!({"a": [{"b": inside}]}).to_string();
            let text: Vec<char> = format!("{before}{reply}{after}").chars().collect();
            let chunks: Vec<String> = text.chunks(size).map(String::from_iter).collect();
            let (found, heard) = read(&chunks.iter().map(String::as_str).collect::<Vec<_>>());
            prop_assert!(heard.text().starts_with(&reply));
            prop_assert_eq!(found, Ok(reply));
        }
    }

    #[test]
    fn copilot_s_notices_are_not_part_of_the_reply() {
        assert_eq!(read(&["Info: Disabled tools: bash"]).0, Ok(String::new()));
        let failed = read(&["{\"a", "Error: retried 5 times. Last error: 529 {\"error\": 1}"]).0;
        assert!(matches!(failed, Err(Failure::Busy(_))));
    }

    #[test]
    fn the_cache_and_the_thoughts_are_counted_once() {
        for count in [
            json!({"inputTokens": 10, "cachedReadTokens": 90, "outputTokens": 2, "thoughtTokens": 5, "totalTokens": 107}),
            json!({"inputTokens": 100, "cachedReadTokens": 90, "outputTokens": 7, "thoughtTokens": 5, "totalTokens": 107}),
        ] {
            let Usage { input_tokens, cache_read_tokens, output_tokens, .. } = usage(&count);
            assert_eq!((input_tokens, cache_read_tokens, output_tokens), (100, 90, 7));
        }
    }
}
