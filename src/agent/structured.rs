//! One call that must end in a value of a given type, with bounded second chances.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::{Agent, Failure, Patience, Reply, Request, Signal, Thread, Usage};
use crate::sys::text::clip;

const GO_ON: &str = "Your work was cut off by an outage or a usage limit, which is over now. Your \
    last command or edit may not have been carried out, so check that first. Then go on, and end \
    with the whole reply that was asked for.";
const START_OVER: &str = "An earlier try at this was cut off. Any edits that it made are still in \
    the folder: keep those that you need, and undo the others.";

pub struct Answered<T> {
    pub value: T,
    pub thread: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Without the pauses.
    pub worked: Duration,
}

/// Calls `agent` until it returns a `T`: again after each pause, and once to correct its form.
pub async fn ask<T: DeserializeOwned>(
    agent: &dyn Agent,
    request: Request,
    patience: &Patience,
    signals: &dyn Fn(Signal),
) -> Result<Answered<T>, Failure> {
    let mut request = request.outside_home()?;
    let mut asking = Asking {
        agent,
        patience,
        signals,
        failures: 0,
        waited: Duration::ZERO,
        worked: Duration::ZERO,
    };
    let mut may_correct = true;
    loop {
        let reply = asking.turn(&request).await?;
        if reply.text.trim().is_empty() {
            return Err(Failure::Empty);
        }
        let problem = match parse(&reply.text) {
            Ok(value) => {
                let Reply { thread, model, effort, .. } = reply;
                return Ok(Answered { value, thread, model, effort, worked: asking.worked });
            }
            Err(problem) => problem,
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

struct Asking<'a> {
    agent: &'a dyn Agent,
    patience: &'a Patience,
    signals: &'a dyn Fn(Signal),
    failures: u32,
    waited: Duration,
    worked: Duration,
}

impl Asking<'_> {
    /// Takes one turn to its end, however often the service cuts it off. It counts as one call.
    async fn turn(&mut self, request: &Request) -> Result<Reply, Failure> {
        self.patience.sit_out(&mut self.waited, self.signals).await?;
        (self.signals)(Signal::Spent(Usage { calls: 1, ..Usage::default() }));
        let (mut next, mut is_resumed) = (request.clone(), false);
        loop {
            let (outcome, progress) = self.attempt(&next).await;
            let failure = match outcome {
                Ok(mut reply) => {
                    reply.limit.take().map(|limit| self.patience.hold(limit, 0)).transpose()?;
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            tracing::warn!("an agent {failure}");
            (self.signals)(Signal::Restart);
            let is_lost = is_resumed && matches!(failure.kind(), Failure::Broken(_));
            if is_lost && progress.is_none() && request.thread == Thread::Start {
                let prompt = format!("{}\n\n{START_OVER}", request.prompt);
                (next, is_resumed) = (Request { prompt, ..request.clone() }, false);
                continue;
            }
            self.patience.hold(failure, self.failures)?;
            self.failures += 1;
            self.patience.sit_out(&mut self.waited, self.signals).await?;
            if let Some(id) = progress {
                let (prompt, thread) = (GO_ON.to_owned(), Thread::Continue(id));
                (next, is_resumed) = (Request { prompt, thread, ..request.clone() }, true);
            }
        }
    }

    /// Also gives the thread, if it can be continued and the model has added to it.
    async fn attempt(&mut self, request: &Request) -> (Result<Reply, Failure>, Option<String>) {
        let (thread, has_written) = (RefCell::new(None), Cell::new(false));
        let listen = |signal: Signal| {
            if let Signal::Thread(id) = &signal {
                thread.replace(Some(id.clone()));
            } else if matches!(signal, Signal::Spent(usage) if usage.output_tokens > 0) {
                has_written.set(true);
            }
            (self.signals)(signal);
        };
        let began = Instant::now();
        let outcome = self.agent.call(request, &listen).await;
        self.worked += began.elapsed();
        (outcome, thread.take().filter(|_| has_written.get() && request.thread != Thread::Single))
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
