//! The worker's events as plain lines on stderr.

use std::collections::BTreeMap;
use std::time::Instant;

use super::output;
use crate::agent::Usage;
use crate::app::{AppEvent, BuildStart};
use crate::build::BuildProgress;
use crate::cookoff::Seat;
use crate::cookoff::record::{Call, Job};
use crate::cookoff::run::Draft;
use crate::sys::files;
use crate::sys::text::{clip, compact, count, one_line};
use crate::workspace::voice::{Phrase, Voice};

pub struct Commentary {
    voice: Voice,
    names: [String; 2],
    started: Instant,
    running: BTreeMap<Call, Reported>,
}

/// How much of a call has been reported.
#[derive(Default)]
struct Reported {
    questions: usize,
    activity: Option<String>,
}

impl Commentary {
    pub fn new(voice: Voice) -> Self {
        let (names, running) = Default::default();
        Self { voice, names, started: Instant::now(), running }
    }

    pub fn say(&mut self, event: AppEvent) {
        match event {
            AppEvent::ExamStarted { spec, plan, agents } => {
                self.names = Seat::BOTH.map(|seat| format!("{} {}", seat.name(), agents[seat]));
                self.started = Instant::now();
                let examining = self.voice.say(Phrase::Examining);
                output::note(&format!("{examining}: {}. {plan}", files::shown(&spec)));
            }
            AppEvent::Notice(notice) => output::note(&notice),
            AppEvent::Drafts(drafts) => drafts.into_iter().for_each(|draft| self.follow(draft)),
            AppEvent::CallEnded { call, usage, replied } => self.end(call, usage, replied),
            AppEvent::TicketCreated { reference, title } => {
                output::note(&format!("  {reference}  {title}"));
            }
            AppEvent::BuildStarted(start) => announce(start),
            AppEvent::TaskMoved(id, BuildProgress::Began(step)) => {
                output::note(&format!("task {id}  Starting {step}."));
            }
            AppEvent::TaskMoved(id, BuildProgress::Note(text)) => {
                output::note(&format!("task {id}    {}", clip(&one_line(&text), 200)));
            }
            // The closing report covers these, or only a screen asks for them.
            AppEvent::Opened(_)
            | AppEvent::Changed(_)
            | AppEvent::NotExamined
            | AppEvent::Closed
            | AppEvent::RunningElsewhere(_)
            | AppEvent::Redrafted(_)
            | AppEvent::Applied(_)
            | AppEvent::ExportChecked(_)
            | AppEvent::Exported(_)
            | AppEvent::Tasks(_)
            | AppEvent::TaskReopened(_)
            | AppEvent::Commits(_)
            | AppEvent::ReworkFiled(_)
            | AppEvent::Ended(..)
            | AppEvent::Failed(_) => {}
        }
    }

    fn end(&mut self, call: Call, usage: Usage, replied: bool) {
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

    fn follow(&mut self, Draft { call, activity, questions, asking, .. }: Draft) {
        let said = self.running.remove(&call).unwrap_or_else(|| {
            self.line(call, call.job.doing());
            Reported::default()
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
        self.running.insert(call, Reported { questions: whole, activity });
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

fn announce(start: BuildStart) {
    let BuildStart {
        tasks,
        billing,
        estimate,
        set_up,
        lint,
        test_command,
        overridden,
        is_sandboxed,
        cautions,
    } = start;
    let (tasks, sandbox) =
        (count(tasks, "task"), if is_sandboxed { "" } else { " There is no sandbox." });
    output::note(&format!(
        "Building {tasks} with {billing}. Each change must pass `{test_command}`.{sandbox}"
    ));
    if let Some((file, set)) = overridden {
        output::note(&format!(
            "That test command is for this build only: {file} still says `{set}`."
        ));
    }
    for (name, command) in [("Set-up", set_up), ("Lint", lint)] {
        if let Some(command) = command {
            output::note(&format!("{name} is `{command}`."));
        }
    }
    cautions.iter().for_each(|caution| output::note(caution));
    output::note(&estimate);
}
