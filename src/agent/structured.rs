//! One call that must end in a value of a given type, with bounded second chances.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Agent, Failure, Reply, Request, Signal, Thread, Usage};
use crate::sys::text::clip;

/// The CLIs have retried by then, so jeff adds a single try.
const BUSY_PAUSE: Duration = Duration::from_secs(2);

pub struct Answered<T> {
    pub value: T,
    pub thread: Option<String>,
    pub model: Option<String>,
}

/// Calls `agent` until it returns a `T`: again after a busy service, and once to correct its form.
pub async fn ask<T: DeserializeOwned>(
    agent: &dyn Agent,
    mut request: Request,
    signals: &dyn Fn(Signal),
) -> Result<Answered<T>, Failure> {
    let (mut may_wait, mut may_correct) = (true, true);
    loop {
        signals(Signal::Spent(Usage { calls: 1, ..Usage::default() }));
        let called = agent.call(&request, signals).await;
        let (problem, reply) = match called.inspect_err(|why| tracing::warn!("an agent {why}")) {
            Ok(reply) if reply.text.trim().is_empty() => return Err(Failure::Empty),
            Ok(reply) => match parse(&reply.text) {
                Ok(value) => {
                    return Ok(Answered { value, thread: reply.thread, model: reply.model });
                }
                Err(problem) => (problem, reply),
            },
            Err(failure)
                if matches!(failure.kind(), Failure::Busy(_)) && std::mem::take(&mut may_wait) =>
            {
                signals(Signal::Restart);
                signals(Signal::Activity("waiting for the service".into()));
                tokio::time::sleep(BUSY_PAUSE).await;
                continue;
            }
            Err(failure) => return Err(failure),
        };
        tracing::warn!("a reply does not fit its schema: {problem}");
        signals(Signal::Restart);
        if !std::mem::take(&mut may_correct) {
            return Err(Failure::Malformed(problem));
        }
        signals(Signal::Activity("correcting its reply".into()));
        request = correction(request, reply, &problem);
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    // Agents with no schema support tend to fence their JSON.
    let text = text.trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let json = fenced.map_or(text, |inside| inside.trim_start_matches("json"));
    let mut reader = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string())?;
    reader.end().map_err(|error| error.to_string())?;
    Ok(value)
}

fn correction(request: Request, reply: Reply, problem: &str) -> Request {
    let complaint = format!(
        "Your last reply did not fit the schema ({}). Send the whole reply again, as one JSON \
         object that fits it.",
        clip(problem, 300)
    );
    match reply.thread {
        Some(id) => Request { prompt: complaint, thread: Thread::Continue(id), ..request },
        None => Request { prompt: format!("{}\n\n{complaint}", request.prompt), ..request },
    }
}
