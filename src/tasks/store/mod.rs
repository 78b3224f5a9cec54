//! The store on disk: where its files are, and reading them.

mod lock;
mod places;
mod pruned;
mod renumbering;
mod runs;
mod suite;
mod writer;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use renumbering::Renumbered;
pub use writer::{NewTask, Writer};

use super::validate::{self, Examined, RuleSet, StoreContext, Summary, Violation};
use super::{Refusal, Refused, Task, TaskId};
use crate::sys::git;
use crate::sys::{Context, Error, Result, files, text};
use crate::workspace::paths::{self, MEMORY, PROFILE, STATE, TASKS};
use crate::workspace::{self, Workspace};

/// Below this many tasks a second thread costs more than it saves.
const TASKS_PER_THREAD: usize = 64;

#[derive(Debug, Clone)]
pub struct Store {
    pub workspace: Workspace,
}

impl Store {
    pub fn of(workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone() }
    }

    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    /// The rules that its tasks are held to. Those of full mode are jeff 3.6.2's default.
    pub fn rules(&self) -> RuleSet {
        match self.workspace.config().mode() {
            workspace::ProjectMode::Lite => RuleSet::Lite,
            workspace::ProjectMode::Off | workspace::ProjectMode::Full => RuleSet::Full,
        }
    }

    /// Whether it has opted in, or holds tasks whose rules an export must not change.
    pub fn is_set_up(&self) -> bool {
        self.workspace.config().mode() != workspace::ProjectMode::Off
            || self.task_files().is_ok_and(|files| !files.is_empty())
    }

    /// Creates what is missing and activates the store. Only `Lite` changes its mode.
    pub fn set_up(&self, mode: RuleSet) -> Result<()> {
        if git::top_level(self.root()) != Some(self.root()) {
            let cause = format!("{} is not the top of a git repository", self.root().display());
            return Err(Error::new(cause).with_hint("Run `git init` there first."));
        }
        let keep = files::create_folder(self.root(), TASKS)?.join(".gitkeep");
        files::open_for_append(&keep)?;
        files::create_folder(self.root(), MEMORY)?;
        self.workspace.configure(
            [("active", true.into())]
                .into_iter()
                .chain((mode == RuleSet::Lite).then(|| ("mode", "lite".into()))),
        )?;
        if mode == RuleSet::Lite { git::Git(self.root()).exclude(".jeff/") } else { Ok(()) }
    }

    pub fn profile(&self) -> Result<Option<Vec<u8>>> {
        files::read_optional(&self.root().join(PROFILE))
    }

    /// The notes that the Chef asked to have kept, by name. A link could lead to anything.
    pub fn memory(&self) -> Result<String> {
        let folder = self.root().join(MEMORY);
        if folder.is_symlink() || !folder.is_dir() {
            return Ok(String::new());
        }
        let paths =
            folder.read_dir().and_then(|notes| notes.map(|note| Ok(note?.path())).collect());
        let mut notes: Vec<PathBuf> = paths.cannot("read", &folder)?;
        notes.retain(|note| {
            note.extension().is_some_and(|kind| kind == "md")
                && note.is_file()
                && !note.is_symlink()
        });
        notes.sort();
        let named = |note: &PathBuf| {
            let text = files::read_optional_text(note)?.unwrap_or_default();
            Ok(format!("{}:\n{}\n\n", note.file_name().unwrap_or_default().display(), text.trim()))
        };
        notes.iter().map(named).collect()
    }

    pub fn validate(&self) -> Result<(usize, Vec<Violation>)> {
        let context = self.context()?;
        let tasks = self.examine(context.mode)?;
        Ok((tasks.len(), validate::verdict(&tasks, &context)))
    }

    /// Fails on an unknown mode, and on the first fault that `cook validate` would print.
    pub fn check(&self) -> Result<()> {
        if let Some(problem) = self.workspace.config().unknown_mode() {
            return Err(
                Error::new(format!("{}: {problem}", paths::CONFIG)).with_hint("Correct it.")
            );
        }
        self.validate()?.1.first().map_or(Ok(()), |fault| {
            Err(Error::new(format!("the task store is not valid: {fault}"))
                .with_hint("`cook validate` lists every fault."))
        })
    }

    /// Every task, by id. Fails if one cannot be read.
    pub fn list(&self) -> Result<Vec<Summary>> {
        // Either mode's tasks fit the lite schema.
        let tasks =
            self.examine(RuleSet::Lite)?.into_iter().map(|Examined { summary, faults, .. }| {
                let broken = || {
                    Error::new(faults.first().map(Violation::to_string).unwrap_or_default())
                        .with_hint("`cook validate` lists every fault.")
                };
                summary.ok_or_else(broken)
            });
        let mut tasks = tasks.collect::<Result<Vec<_>>>()?;
        tasks.sort_by(|left, right| left.id.cmp(&right.id));
        Ok(tasks)
    }

    /// The file of the task whose id reads `id`.
    pub fn find(&self, id: &str) -> Result<String> {
        find(&self.examine(RuleSet::Lite)?, id).map(str::to_owned)
    }

    pub fn read_json(&self, file: &str) -> Result<Value> {
        let path = self.root().join(file);
        text::parse_json(&std::fs::read(&path).cannot("read", &path)?)
            .map_err(|why| Error::new(format!("{file}: {why}")))
    }

    pub fn read(&self, file: &str) -> Result<Task> {
        let task = serde_path_to_error::deserialize(self.read_json(file)?);
        task.map_err(|error| Refusal::new(Refused::Task, format!("{file}: {error}")).into())
    }

    /// The path of a file beside a task's ledger, such as `task.md`.
    pub fn beside(&self, file: &str, name: &str) -> PathBuf {
        self.root().join(file).with_file_name(name)
    }

    /// The text of such a file; none if it is missing.
    pub fn text_beside(&self, file: &str, name: &str) -> Result<String> {
        Ok(files::read_optional_text(&self.beside(file, name))?.unwrap_or_default())
    }

    fn context(&self) -> Result<StoreContext> {
        let config = self.workspace.config();
        Ok(StoreContext {
            mode: self.rules(),
            config_problem: config.problem,
            profile: self.profile()?,
        })
    }

    fn examine(&self, mode: RuleSet) -> Result<Vec<Examined>> {
        let files = self.task_files()?;
        let examine = |files: &[String]| {
            files.iter().filter_map(|file| self.examine_one(file, mode)).collect::<Vec<_>>()
        };
        if files.len() <= TASKS_PER_THREAD {
            return Ok(examine(&files));
        }
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(std::thread::scope(|scope| {
            let shares = files.chunks(files.len().div_ceil(threads).max(TASKS_PER_THREAD));
            let workers: Vec<_> = shares.map(|share| scope.spawn(move || examine(share))).collect();
            workers
                .into_iter()
                .flat_map(|worker| {
                    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        }))
    }

    fn examine_one(&self, file: &str, mode: RuleSet) -> Option<Examined> {
        let path = self.root().join(file);
        let kind = match path.symlink_metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
            found => found.map(|found| found.file_type()),
        };
        let unreadable = |why: String| Examined::unreadable(file.to_owned(), why);
        Some(match kind {
            Ok(kind) if kind.is_symlink() => unreadable("it is a symbolic link".into()),
            Ok(kind) if !kind.is_file() => unreadable("it is not a file".into()),
            // It may have been pruned since it was listed.
            _ => match files::read_optional(&path) {
                Ok(bytes) => Examined::of_bytes(file.to_owned(), &bytes?, mode),
                Err(error) => unreadable(error.cause),
            },
        })
    }

    fn task_files(&self) -> Result<Vec<String>> {
        if let Some(link) =
            [STATE, TASKS].into_iter().find(|folder| self.root().join(folder).is_symlink())
        {
            return Err(Error::new(format!("{link} is a symbolic link"))
                .with_hint("Replace it with a real folder."));
        }
        let folder = self.root().join(TASKS);
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let entries = folder
            .read_dir()
            .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
            .cannot("read", &folder)?;
        let folders =
            entries.into_iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut files: Vec<_> = folders
            .map(|entry| format!("{TASKS}/{}/task.json", entry.file_name().display()))
            .collect();
        files.sort();
        Ok(files)
    }
}

fn find<'a>(tasks: &'a [Examined], id: &str) -> Result<&'a str> {
    let readings = TaskId::readings(id);
    let mut named = tasks
        .iter()
        .filter(|task| task.summary.as_ref().is_some_and(|summary| readings.contains(&summary.id)));
    let why = match (named.next(), named.next(), tasks.iter().find(|task| task.summary.is_none())) {
        (Some(only), None, _) => return Ok(&only.file),
        (Some(first), Some(second), _) => {
            format!(
                "{} and {} both have the id {id}; `cook renumber` gives one of them a new id",
                first.file, second.file
            )
        }
        (None, _, Some(broken)) => format!(
            "no task has the id {id}, unless it is {}, which `cook validate` rejects",
            broken.file
        ),
        (None, _, None) => format!(
            "no task has the id {id}; `cook ls` lists them, and `cook report {id}` shows one that was pruned"
        ),
    };
    Err(Error::new(why))
}

/// With two-space indents and a final newline.
pub fn pretty(value: &impl serde::Serialize) -> String {
    format!("{:#}\n", serde_json::json!(value))
}
