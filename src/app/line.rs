//! The tasks as a screen sees them, whichever process builds them: commands in, news out.

use std::collections::BTreeMap;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, OptionFuture};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::build::{self, BuildOptions};
use crate::build::rules;
use crate::build::{Progress, Report, log};
use crate::sys::git::Git;
use crate::sys::process;
use crate::sys::{Error, Result};
use crate::tasks::store::Store;
use crate::tasks::validate::Summary;
use crate::tasks::{Finding, Stage, Status, TaskId};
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
    Tasks(Box<Tasks>),
    Failed(Error),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tasks {
    /// Those that wait for the Chef, then by stage, then the finished ones.
    pub rows: Vec<Row>,
    pub shown: Option<Details>,
    /// In any process, and in this one.
    pub is_building: bool,
    pub is_building_here: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub stage: Stage,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Details {
    pub id: TaskId,
    pub question: Option<String>,
    pub findings: Vec<Finding>,
    pub log: String,
    pub text: String,
    pub diff: String,
    /// The two commits that `diff` lies between.
    between: Option<[String; 2]>,
}

pub struct Line {
    commands: mpsc::UnboundedSender<Command>,
    worker: JoinHandle<Result<Option<Report>>>,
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
    pub fn close(self) -> Result<Option<Report>> {
        drop(self.commands);
        self.worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

async fn serve(
    store: &Store,
    settings: &Settings,
    mut inbox: mpsc::UnboundedReceiver<Command>,
    tell: &dyn Fn(News),
) -> Result<Option<Report>> {
    let (mut told, mut chosen, mut report) = (None::<Tasks>, None, None);
    let (mut building, mut enough) =
        (None::<LocalBoxFuture<'_, Result<Report>>>, CancellationToken::new());
    let mut last_failure = None;
    loop {
        let began = Instant::now();
        match survey(store, told.as_ref(), chosen.as_ref(), building.is_some()) {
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
                Some(Command::Lock(id)) => build::lock(store, &id.to_string()).map(drop),
                Some(Command::Answer(id, text)) => {
                    build::answer(store, &id.to_string(), &text).map(drop)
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
) -> Result<Report> {
    let tasks = build::chosen(store, &[word])?;
    let setup =
        build::prepare(store.clone(), settings, BuildOptions::default(), &|_| false).await?;
    crate::build::build(&setup, tasks, &|_, _| (), &enough).await
}

fn survey(
    store: &Store,
    before: Option<&Tasks>,
    chosen: Option<&TaskId>,
    is_building_here: bool,
) -> Result<Tasks> {
    let listed = store.list()?;
    let row = |Summary { id, title, status, stage, .. }: &Summary| Row {
        id: id.clone(),
        title: title.clone(),
        status: *status,
        stage: *stage,
    };
    let mut rows: BTreeMap<_, _> = listed.iter().map(|task| (task.id.clone(), row(task))).collect();
    // A full store prunes what has landed, but it stays in view.
    for gone in before.iter().flat_map(|before| &before.rows) {
        if !rows.contains_key(&gone.id)
            && (gone.status == Status::Done || landed(store, &gone.id).is_some())
        {
            rows.insert(
                gone.id.clone(),
                Row { status: Status::Done, stage: Stage::Done, ..gone.clone() },
            );
        }
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|row| {
        (row.status != Status::Blocked, row.status == Status::Abandoned, row.stage)
    });

    let earlier = before.and_then(|before| before.shown.as_ref());
    let is_listed = |id: &&TaskId| rows.iter().any(|row| row.id == **id);
    let id = chosen
        .or(earlier.map(|shown| &shown.id))
        .filter(is_listed)
        .or(rows.first().map(|row| &row.id));
    let file =
        |id: &TaskId| listed.iter().find(|task| task.id == *id).map(|task| task.file.as_str());
    let shown = id.map(|id| details(store, id, file(id), earlier)).transpose()?;
    Ok(Tasks {
        rows,
        shown,
        is_building: is_building_here || crate::build::is_building(store),
        is_building_here,
    })
}

fn details(
    store: &Store,
    id: &TaskId,
    file: Option<&str>,
    earlier: Option<&Details>,
) -> Result<Details> {
    let task = file.and_then(|file| store.read(file).ok());
    let open = task.as_ref().filter(|task| !task.is_finished());
    let between = match open {
        Some(task) => Some(Progress::of(task)).map(|progress| [progress.base, progress.checkpoint]),
        None => landed(store, id).map(|commit| [format!("{commit}^"), commit]),
    };
    let git = Git(store.root());
    let diff = match (earlier.filter(|earlier| earlier.between == between), &between) {
        (Some(earlier), _) => Some(earlier.diff.clone()),
        (None, Some([from, to])) => git
            .commit(from)
            .zip(git.commit(to))
            .and_then(|(from, to)| git.patch(&[&from, &to]).ok()),
        (None, None) => None,
    };
    let text = file.map(|file| store.text_beside(file, "task.md")).transpose()?;
    Ok(Details {
        id: id.clone(),
        question: open.and_then(rules::question),
        findings: task
            .iter()
            .flat_map(|task| task.findings().map(|(_, finding)| finding.clone()))
            .collect(),
        log: log::read(store, id)?,
        text: text.unwrap_or_default(),
        diff: diff.unwrap_or_default(),
        between,
    })
}

fn landed(store: &Store, id: &TaskId) -> Option<String> {
    let subject = format!("--grep=task {id} · done: ");
    Git(store.root())
        .run(["log", "-1", "--branches", "--format=%H", "--fixed-strings", &subject])
        .ok()
        .filter(|commit| !commit.is_empty())
}
