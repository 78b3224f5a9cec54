//! A running cookoff as plain lines on stderr.

use std::collections::BTreeMap;
use std::time::Instant;

use super::output;
use crate::agent::Usage;
use crate::app::Update;
use crate::cookoff::Seat;
use crate::cookoff::record::{Call, Cookoff, Job};
use crate::cookoff::run::{Draft, Progress};
use crate::sys::text::{compact, count};

pub struct Commentary {
    /// What this run has used.
    pub usage: Usage,
    names: [String; 2],
    started: Instant,
    running: BTreeMap<Call, Said>,
}

/// How much of a call has been reported.
#[derive(Default)]
struct Said {
    questions: usize,
    activity: Option<String>,
}

impl Commentary {
    pub fn new(cookoff: &Cookoff) -> Self {
        let name = |seat: Seat| {
            format!("{} {}", seat.name(), cookoff.exam().map_or("", |exam| exam.setup.name(seat)))
        };
        Self {
            usage: Usage::default(),
            names: Seat::BOTH.map(name),
            started: Instant::now(),
            running: BTreeMap::new(),
        }
    }

    pub fn say(&mut self, update: Update) {
        match update {
            Update::Notice(notice) => output::note(&notice),
            Update::Progress(Progress::Draft(draft)) => self.follow(draft),
            Update::Progress(Progress::Ended { call, usage, replied }) => {
                self.usage += usage;
                let said = self.running.remove(&call).unwrap_or_default();
                let done = match call.job {
                    _ if !replied => return,
                    Job::Ask(_) => format!("asked {}", count(said.questions, "question")),
                    Job::Pick | Job::PickAgain(_) => "picked".into(),
                    Job::Draft => "drafted tickets".into(),
                    Job::Offer(_) => "offered options".into(),
                    Job::Review => "checked your answers".into(),
                };
                self.line(call, &format!("{done} ({} tokens)", compact(usage.tokens())));
            }
            Update::Progress(Progress::Recorded) => {}
        }
    }

    fn follow(&mut self, Draft { call, activity, questions, asking, .. }: Draft) {
        let said = self.running.remove(&call).unwrap_or_else(|| {
            self.line(call, call.job.doing());
            Said::default()
        });
        if let Some(activity) = activity.as_ref().filter(|_| activity != said.activity) {
            self.line(call, activity);
        }
        let whole = questions.len().saturating_sub(usize::from(asking));
        for (dimension, text) in questions.iter().take(whole).skip(said.questions) {
            self.line(
                call,
                &format!("? {}: {text}", dimension.map_or("", |dimension| dimension.name())),
            );
        }
        self.running.insert(call, Said { questions: whole, activity });
    }

    fn line(&self, call: Call, text: &str) {
        let seconds = self.started.elapsed().as_secs();
        let width = self.names.iter().map(String::len).max().unwrap_or(0);
        output::note(&format!(
            "{:>2}:{:02}  {:width$}  {text}",
            seconds / 60,
            seconds % 60,
            self.names[call.seat]
        ));
    }
}
