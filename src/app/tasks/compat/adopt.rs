//! Lite mode's link to a team's own plans: Markdown files and GitHub issues.

use std::path::PathBuf;

use crc::{CRC_32_CKSUM, Crc};
use jiff::Timestamp;

use crate::app::import::IssueSource;
use crate::spec::Spec;
use crate::sys::gh::IssueReference;
use crate::sys::{Context, Error, Result, files};
use crate::tasks::store::Store;
use crate::tasks::validate::{RuleSet, Summary};
use crate::tasks::{Task, TaskId, owner, plan};

const LONGEST_BASE: usize = 160;

pub enum PlanTarget {
    File(PathBuf),
    Issue(Box<IssueSource>),
}

pub fn require_lite(store: &Store, what: &str) -> Result<()> {
    match store.rules() {
        RuleSet::Lite => Ok(()),
        RuleSet::Full => Err(Error::new(format!("{what} is for lite mode only"))
            .with_hint("`cook lite` switches to it.")),
    }
}

/// Makes a task of a plan or an issue. Returns its id, and whether it is new.
pub fn adopt(store: &Store, reference: &str, warn: &dyn Fn(&str)) -> Result<(TaskId, bool)> {
    require_lite(store, "`cook on`")?;
    let is_it = |task: &&Summary| task.external_ref.as_deref() == Some(reference);
    if let Some(task) = store.list()?.iter().find(is_it) {
        return Ok((task.id.clone(), false));
    }
    let (text, issue) = match IssueReference::read(reference) {
        Some(issue) => {
            let issue = IssueSource::within(store.workspace.clone(), issue)?;
            (issue.read_opening()?, issue.name_if_in_doubt()?)
        }
        None => {
            let (file, anchor) = reference.split_once('#').unwrap_or((reference, ""));
            // Copied, since the file may not be committed, and a builder sees only what is.
            let plan =
                Spec::new(&files::read_optional_text(&inside(store, file)?)?.unwrap_or_default());
            // jeff 3.6.2 takes any anchor, but the rest of the plan is not this task.
            let missing = format!(
                "No heading in {file} has the anchor {anchor}, so say in the task's task.md what the work is.\n"
            );
            let section = match plan::section(plan.text(), anchor) {
                _ if anchor.is_empty() => plan.text(),
                Some(lines) => plan.slice(lines),
                None => {
                    warn(missing.trim_end());
                    &missing
                }
            };
            (format!("# {reference}\n\n{section}"), None)
        }
    };

    let mut writer = store.lock()?;
    if let Some(task) = writer.summaries().find(is_it) {
        return Ok((task.id.clone(), false));
    }
    let task = Task::new(
        TaskId::Text(reference.into()),
        "lite-adopt".into(),
        reference.into(),
        Timestamp::now(),
    );
    let task = Task { external_ref: Some(reference.into()), issue, ..task };
    writer.create(&folder_name(reference), &task, &owner::others_text(&text))?;
    Ok((task.id, true))
}

impl PlanTarget {
    pub fn named(store: &Store, target: &str) -> Result<Self> {
        match IssueReference::read(target) {
            Some(issue) => {
                require_lite(store, "a plan in an issue")?;
                Ok(Self::Issue(Box::new(IssueSource::within(store.workspace.clone(), issue)?)))
            }
            None => inside(store, target).map(Self::File),
        }
    }

    pub fn read(&self) -> Result<String> {
        match self {
            Self::File(path) => std::fs::read_to_string(path).cannot("read", path),
            Self::Issue(issue) => issue.body(),
        }
    }

    pub fn write(&self, text: String) -> Result<()> {
        match self {
            Self::File(path) => files::replace(path, text),
            Self::Issue(issue) => issue.set_body(text),
        }
    }
}

/// A file of the repository, named from its root or else from the working folder.
fn inside(store: &Store, name: &str) -> Result<PathBuf> {
    let path = store
        .root()
        .join(name)
        .canonicalize()
        .or_else(|_| std::fs::canonicalize(name))
        .cannot("find", name.as_ref())?;
    match path.starts_with(store.root()) && path.is_file() {
        true => Ok(path),
        false => Err(Error::new(format!("{name} is not a file inside the repository"))),
    }
}

fn folder_name(reference: &str) -> String {
    let words: Vec<_> = reference
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let mut base = if words.is_empty() { "task".into() } else { words.join("-") };
    base.truncate(LONGEST_BASE);
    // POSIX `cksum` follows the data with its length, in as few bytes as that takes.
    let length = reference.len().to_le_bytes();
    let used = length.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    format!(
        "lite-{base}-{}",
        Crc::<u32>::new(&CRC_32_CKSUM).checksum(&[reference.as_bytes(), &length[..used]].concat())
    )
}
