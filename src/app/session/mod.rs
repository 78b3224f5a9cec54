//! A cookoff for an interactive face: commands in, news out.
//!
//! It works on a thread of its own, so that no key ever waits for a disk or a model. It makes no
//! difference to the face whether this process or another runs the cookoff.

mod worker;

use std::thread::JoinHandle;

use tokio::sync::mpsc;

use super::{CookoffHandle, CookoffOptions, Examination, Exported, SpecPaths, Start};
use crate::cookoff::record::{Cookoff, Event};
use crate::cookoff::run::Draft;
use crate::sys::{Error, Result};

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub paths: SpecPaths,
    pub cookoff: Cookoff,
    /// Some process is running it.
    pub live: bool,
    /// That process is this one.
    pub ours: bool,
    /// The spec on disk has been edited since.
    pub outdated: bool,
    pub demo: bool,
    /// How many of the face's own events it includes.
    pub recorded: usize,
}

#[derive(Debug, Clone)]
pub enum News {
    Snapshot(Box<Snapshot>),
    Drafts(Vec<Draft>),
    Notice(String),
    /// Where an export would go, in words.
    Destination(String),
    Exported(Box<Exported>),
    Failed(Error),
}

enum Command {
    Record(Event),
    Enough,
    Resume,
    Draft,
    PrepareExport,
    Export,
}

pub struct Session {
    commands: mpsc::UnboundedSender<Command>,
    thread: JoinHandle<Result<CookoffHandle>>,
}

impl Session {
    /// Runs `options`, or attaches to the process that already does.
    pub fn examine(
        options: CookoffOptions,
        news: impl Fn(News) + Send + 'static,
    ) -> Result<(Self, Snapshot)> {
        let examination = match Examination::start(options.clone())? {
            Start::Here(examination) => Some(*examination),
            Start::Elsewhere => None,
        };
        let starting = || {
            Error::new("another process is just starting this cookoff")
                .with_hint("Try again in a moment.")
        };
        let handle = CookoffHandle::at(options.paths.clone())?.ok_or_else(starting)?;
        Ok(Self::spawn(handle, options, examination, news))
    }

    /// Opens a saved or running cookoff, and makes no call until asked to.
    pub fn watch(
        handle: CookoffHandle,
        options: CookoffOptions,
        news: impl Fn(News) + Send + 'static,
    ) -> (Self, Snapshot) {
        Self::spawn(handle, options, None, news)
    }

    fn spawn(
        handle: CookoffHandle,
        options: CookoffOptions,
        examination: Option<Examination>,
        news: impl Fn(News) + Send + 'static,
    ) -> (Self, Snapshot) {
        let outdated = examination.is_none() && handle.is_outdated();
        let ours = examination.as_ref().is_some_and(Examination::needs_agents);
        let first = worker::snapshot(&handle, &options, ours, outdated, 0);
        let (commands, received) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || {
            worker::work(handle, options, examination, outdated, received, &news)
        });
        (Self { commands, thread }, first)
    }

    /// Appends a move of the Chef's, and brings the grilled file up to date.
    pub fn record(&self, event: Event) {
        let _ = self.commands.send(Command::Record(event));
    }

    /// Stops the run, in whichever process it is.
    pub fn enough(&self) {
        let _ = self.commands.send(Command::Enough);
    }

    /// Goes on after a stop, or examines what was edited.
    pub fn resume(&self) {
        let _ = self.commands.send(Command::Resume);
    }

    /// Has an agent draft the tickets, once the exam allows it.
    pub fn draft(&self) {
        let _ = self.commands.send(Command::Draft);
    }

    /// Checks the tracker; the news then says where the tickets would go.
    pub fn prepare_export(&self) {
        let _ = self.commands.send(Command::PrepareExport);
    }

    pub fn export(&self) {
        let _ = self.commands.send(Command::Export);
    }

    /// Saves every move, and stops the run if it is this process's.
    pub fn close(self) -> Result<CookoffHandle> {
        drop(self.commands);
        self.thread.join().unwrap_or_else(|_| {
            Err(Error::new("the cookoff crashed").with_hint("Run the same command to resume."))
        })
    }
}
