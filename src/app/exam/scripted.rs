//! The demo's agents: a script in place of the models.

use std::time::Duration;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::agent::{Agent, Failure, Reply, Request, Signal};

const SCRIPT: &str = include_str!("../../../assets/demo/script.json");
const READS: [&str; 2] = ["src/queue.ts", "src/storage.ts"];

/// Plays one seat from the script.
pub struct ScriptedAgent {
    seat: &'static str,
    pace: u32,
    script: Value,
}

impl ScriptedAgent {
    pub fn new(is_first: bool, pace: u32) -> Self {
        // A little apart, as two models would be.
        let (seat, pace) = if is_first { ("a", pace) } else { ("b", pace - pace / 7) };
        Self { seat, pace, script: serde_json::from_str(SCRIPT).unwrap_or_default() }
    }

    fn topics(&self) -> impl Iterator<Item = &Value> {
        self.script["topics"].as_array().into_iter().flatten()
    }

    fn reply(&self, request: &Request) -> Value {
        let wants = |key: &str| request.schema["properties"].get(key).is_some();
        if wants("tickets") {
            return self.script["proposal"].clone();
        }
        let listed = |key: &str| -> Vec<Value> {
            let lines =
                request.prompt.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            lines.filter(|shown| shown.get("lines").is_some() && shown.get(key).is_some()).collect()
        };
        let own: Vec<_> = self.topics().filter(|topic| topic["asker"] == self.seat).collect();
        let mut reply = json!({
            "picks": listed("options").iter().filter_map(|shown| self.pick(shown)).collect::<Vec<_>>(),
            "questions": own.iter().map(|topic| &topic["question"]).collect::<Vec<_>>(),
            "sealed": (1..).zip(&own).map(|(n, topic)| self.sealed(n, topic)).collect::<Vec<_>>(),
            "offers": listed("so_far").iter().filter_map(|shown| self.offer(shown)).collect::<Vec<_>>(),
            "answers": [],
            "clashes": [],
            "errata": [],
            "moot": [],
            "scores": self.script["scores"],
        });
        if let Some(reply) = reply.as_object_mut() {
            reply.retain(|key, _| wants(key));
        }
        reply
    }

    fn topic_of(&self, shown: &Value) -> Option<&Value> {
        self.topics().find(|topic| topic["question"]["text"] == shown["question"])
    }

    fn sealed(&self, n: usize, topic: &Value) -> Value {
        let own = &topic[self.seat];
        json!({
            "n": n, "prices": topic["prices"], "option": own["option"],
            "overrules": topic["overrules"], "needs": own["needs"], "quote": own["quote"],
        })
    }

    /// The script numbers the options in its own order, and the prompt has them shuffled.
    fn pick(&self, shown: &Value) -> Option<Value> {
        let topic = self.topic_of(shown)?;
        let own = &topic[self.seat];
        let wanted = &topic["question"]["options"][usize::deserialize(&own["option"]).ok()? - 1];
        let place = shown["options"].as_object()?.values().position(|option| option == wanted)?;
        Some(json!({
            "id": shown["id"], "option": place + 1, "own": null, "stakes": topic["question"]["stakes"],
            "needs": own["needs"], "quote": own["quote"], "twin": null,
        }))
    }

    fn offer(&self, shown: &Value) -> Option<Value> {
        let topic = self.topic_of(shown)?;
        let options =
            topic["question"]["options"].as_array()?.iter().zip(topic["prices"].as_array()?);
        let options = options.map(
            |(decision, price)| json!({"decision": decision, "price": price, "overrules": []}),
        );
        Some(json!({
            "id": shown["id"], "reply": "A replay cannot hear you; a real agent would answer here.",
            "options": options.collect::<Vec<_>>(), "option": topic[self.seat]["option"],
            "needs": null, "quote": null,
        }))
    }

    async fn take_time(&self, bytes: usize) {
        sleep(Duration::from_secs_f64(bytes as f64 / f64::from(self.pace))).await;
    }
}

#[async_trait(?Send)]
impl Agent for ScriptedAgent {
    async fn prepare(&self) -> Result<String, Failure> {
        Ok("played by a script, at no cost".into())
    }

    async fn call(&self, request: &Request, signals: &dyn Fn(Signal)) -> Result<Reply, Failure> {
        let reply = self.reply(request);
        for file in READS.iter().filter(|_| reply.get("questions").is_some()) {
            signals(Signal::Activity(format!("reading {file}")));
            self.take_time(350).await;
        }
        let text = reply.to_string();
        for piece in text.split_inclusive(' ') {
            signals(Signal::Text(piece.to_owned()));
            self.take_time(piece.len()).await;
        }
        Ok(Reply { text, ..Reply::default() })
    }
}
