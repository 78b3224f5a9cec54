//! One call to an agent: its budget, its live draft, and its entry in the journal.

use std::cell::{Cell, RefCell};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::draft::Stream;
use super::prompts::{Prompt, ROLE};
use super::{Halted, Progress, Run, replies};
use crate::agent::{self, Estimate, Request, Signal, Thread, Usage, schema};
use crate::cookoff::Mode;
use crate::cookoff::record::{Call, Cookoff, Event, Findings, Job, Replied};
use crate::sys::Error;

/// Tokens that a call is expected to use beyond its prompt, for the CLI's own text and the reply.
const OVERHEAD: u64 = 3_000;

/// Tokens of a prompt beside the spec: the instructions, and the other agent's questions.
const INSTRUCTIONS: u64 = 3_000;

/// What an exam that has yet to make its first call is likely to use.
pub fn estimate(cookoff: &Cookoff, drafts_tickets: bool) -> Option<Estimate> {
    let exam = cookoff.exam().filter(|exam| exam.needs_agents() && exam.calls.is_empty())?;
    // A relay's later turns find the spec in their thread.
    let (calls, readings) = match exam.setup.mode {
        Mode::Parallel => (4, 4),
        Mode::Relay => (5, 2),
        Mode::Offline => return None,
    };
    let [calls, readings] = [calls, readings].map(|number| number + u64::from(drafts_tickets));
    let sent = cookoff.spec.without_embedded_files(1..=cookoff.spec.line_count());
    let spec = Usage::estimate(&sent, "").tokens();
    Some(Estimate {
        calls,
        tokens: readings * spec + calls * (INSTRUCTIONS + OVERHEAD),
        micro_usd: 0,
    })
}

/// Settles a call's accounts however it ends, cancellation included.
struct Meter<'a, 'run> {
    run: &'a Run<'run>,
    call: Call,
    reserved: u64,
    usage: Cell<Usage>,
    replied: Cell<bool>,
}

impl<'run> Run<'run> {
    /// Makes `call` and records what `read` finds in the reply.
    ///
    /// `on_stream` sees the reply as it grows, and `None` when the agent starts over.
    pub(super) async fn call<T: DeserializeOwned + JsonSchema>(
        &self,
        call: Call,
        prompt: Prompt,
        on_stream: &dyn Fn(Option<&Stream>),
        read: impl FnOnce(T) -> Result<Findings, Halted>,
    ) -> Result<(), Halted> {
        let meter = self.admit(call, &prompt)?;
        let in_relay = self.exam().setup.mode == Mode::Relay && matches!(call.job, Job::Ask(_));
        let mut schema = schema::of::<T>();
        if !prompt.has_memory {
            replies::drop_rulings(&mut schema);
        }
        let request = Request {
            role: ROLE,
            briefing: prompt.briefing,
            prompt: prompt.turn,
            schema,
            // Taken, not copied: a thread that is cut off mid-turn is never used again.
            thread: if in_relay {
                self.threads[call.seat].take().map_or(Thread::Start, Thread::Continue)
            } else {
                Thread::Single
            },
            folder: self.root.to_owned(),
            hidden: self.hidden.to_owned(),
            shell: None,
        };

        let stream = RefCell::new(Stream::new(call));
        let show = || (self.watcher)(Progress::Draft(stream.borrow().draft.clone()));
        let listen = |signal| {
            match signal {
                Signal::Spent(more) => return meter.add(more),
                Signal::Thread(_) | Signal::Unwritten(_) => return,
                Signal::Paused(words) => stream.borrow_mut().pause(words),
                Signal::Activity(activity) => stream.borrow_mut().set_activity(&activity),
                Signal::Restart => {
                    stream.borrow_mut().restart();
                    on_stream(None);
                }
                Signal::Text(text) if !stream.borrow_mut().push(&text) => return,
                Signal::Text(_) => on_stream(Some(&stream.borrow())),
            }
            show();
        };
        show();
        let (agent, patience) = (&*self.agents[call.seat], &self.patience[call.seat]);
        let answered = agent::ask::<T>(agent, request, patience, &listen).await;
        let answered =
            answered.map_err(|failure| self.fail(failure.into_error(&self.name(call.seat))))?;

        let findings = read(answered.value)?;
        let replied = Replied { call, model: answered.model, usage: meter.usage.get(), findings };
        self.record(|_| Event::Replied(Box::new(replied)))?;
        meter.replied.set(true);
        if in_relay {
            self.threads[call.seat].set(answered.thread);
        }
        Ok(())
    }

    /// Lets a call start if nothing has failed and the budget should cover it.
    fn admit(&self, call: Call, prompt: &Prompt) -> Result<Meter<'_, 'run>, Halted> {
        if self.error.borrow().is_some() {
            return Err(Halted);
        }
        let expected = Usage::estimate(&prompt.briefing, &prompt.turn).tokens() + OVERHEAD;
        let committed = self.exam().usage.tokens() + self.reserved.get();
        if let Some(budget) = self.budget.filter(|budget| committed + expected > *budget) {
            let cause = format!(
                "the budget of {budget} tokens does not cover the next call: about {committed} are \
                 spent or under way, and it needs about {expected}"
            );
            return Err(self.halt(
                Error::new(cause).with_hint("To resume, run it again with a higher --budget."),
            ));
        }
        self.reserved.update(|reserved| reserved + expected);
        Ok(Meter {
            run: self,
            call,
            reserved: expected,
            usage: Cell::default(),
            replied: Cell::new(false),
        })
    }
}

impl Meter<'_, '_> {
    fn add(&self, more: Usage) {
        self.usage.update(|usage| usage + more);
    }
}

impl Drop for Meter<'_, '_> {
    fn drop(&mut self) {
        let (usage, replied) = (self.usage.get(), self.replied.get());
        self.run.reserved.update(|reserved| reserved - self.reserved);
        if !replied {
            let _ = self.run.record(|_| Event::Spent { usage });
        }
        (self.run.watcher)(Progress::Ended { call: self.call, usage, replied });
    }
}
