//! The tasks as a screen sees them, whichever process builds them: commands in, news out.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::build::{self, BuildOptions};
use super::tasks::overview;
pub use super::tasks::overview::{Details, Overview, Row};
use crate::build::BuildReport;
use crate::sys::process;
use crate::sys::{Error, Result};
use crate::tasks::TaskId;
use crate::tasks::store::Store;
use crate::workspace::settings::Settings;

const POLL: Duration = Duration::from_millis(250);
/// A large store is looked at less often: the pause is this many times as long as the look.
const REST: u32 = 30;
const LONGEST_REST: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub enum Command {
    Show(TaskId),
    Lock(TaskId),
    Answer(TaskId, String),
    /// An id, or `all`.
    Build(String),
    Stop,
}

#[derive(Debug, Clone)]
pub enum News {
    Tasks(Box<Overview>),
    Failed(Error),
}

pub struct Line {
    commands: mpsc::UnboundedSender<Command>,
    worker: JoinHandle<Result<Option<BuildReport>>>,
}

impl Line {
    pub fn open(store: Store, settings: Settings, tell: impl Fn(News) + Send + 'static) -> Self {
        let (commands, inbox) = mpsc::unbounded_channel();
        let worker =
            std::thread::spawn(move || process::block_on(serve(&store, &settings, inbox, &tell)));
        Self { commands, worker }
    }

    pub fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    /// Stops any build, and returns the report of the last one.
    pub fn close(self) -> Result<Option<BuildReport>> {
        drop(self.commands);
        self.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

async fn serve(
    store: &Store,
    settings: &Settings,
    mut inbox: mpsc::UnboundedReceiver<Command>,
    tell: &dyn Fn(News),
) -> Result<Option<BuildReport>> {
    let (mut told, mut chosen, mut report) = (None::<Overview>, None, None);
    let (mut building, mut enough) =
        (None::<LocalBoxFuture<'_, Result<BuildReport>>>, CancellationToken::new());
    let mut last_failure = None;
    loop {
        let began = Instant::now();
        match overview::read(store, told.as_ref(), chosen.as_ref(), building.is_some()) {
            Ok(tasks) if told.as_ref() == Some(&tasks) => {}
            Ok(tasks) => tell(News::Tasks(Box::new(told.insert(tasks).clone()))),
            Err(error) if last_failure.as_ref() == Some(&error.cause) => {}
            Err(error) => {
                last_failure = Some(error.cause.clone());
                tell(News::Failed(error));
            }
        }
        let done = tokio::select! {
            Some(ended) = OptionFuture::from(building.as_mut()) => {
                building = None;
                ended.map(|ended| report = Some(ended))
            }
            () = tokio::time::sleep((began.elapsed() * REST).clamp(POLL, LONGEST_REST)) => Ok(()),
            command = inbox.recv() => match command {
                None => break,
                Some(Command::Show(id)) => {
                    chosen = Some(id);
                    Ok(())
                }
                Some(Command::Lock(id)) => super::tasks::lock(store, &id.to_string()).map(drop),
                Some(Command::Answer(id, text)) => {
                    super::tasks::answer(store, &id.to_string(), &text).map(drop)
                }
                Some(Command::Build(_)) if building.is_some() => Ok(()),
                Some(Command::Build(word)) => {
                    enough = CancellationToken::new();
                    building = Some(run(store, settings, word, enough.clone()).boxed_local());
                    Ok(())
                }
                Some(Command::Stop) => {
                    enough.cancel();
                    Ok(())
                }
            },
        };
        done.unwrap_or_else(|error| tell(News::Failed(error)));
    }
    enough.cancel();
    Ok(OptionFuture::from(building).await.transpose()?.or(report))
}

async fn run(
    store: &Store,
    settings: &Settings,
    word: String,
    enough: CancellationToken,
) -> Result<BuildReport> {
    let tasks = build::chosen(store, &[word])?;
    let setup = build::prepare(store.clone(), settings, BuildOptions::default()).await?;
    crate::build::build(&setup, tasks, &|_, _| (), &enough).await
}
