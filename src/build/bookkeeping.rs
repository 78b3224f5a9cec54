//! What the ledger must say once a task has landed. All of it happens under the store's lock.

use serde_json::{Value, json};

use super::history::landings::{self, Landed};
use super::intent::Intent;
use super::rules;
use super::target::Target;
use crate::sys::git::AsyncGit;
use crate::sys::threads::wait_for;
use crate::sys::{Context, Result, encoding, files};
use crate::tasks::store::{Store, Writer, pretty};
use crate::tasks::transitions::{Change, CheckoutState, advance};
use crate::tasks::validate::RuleSet;
use crate::tasks::{Prerequisite, Task, TaskId, Unknown, backlog};
use crate::workspace::paths::{BACKLOG, CONFIG, TASKS};

/// A committed file, and its new text. With none it is removed.
pub type FileEdit = (String, Option<String>);

/// Writes the task as done, and tells those that come after it where to find it. After a kill at
/// any point, the same call goes on.
pub fn close(writer: &mut Writer, mut task: Task, commit: &str, target: &Target) -> Result<()> {
    let checkout = CheckoutState::clean_at(commit);
    if writer.ids_where(|other| other.id == task.id).is_empty() {
        return Ok(());
    }
    if task.test_command().is_none() {
        task = advance(&task, Change::Untestable, &checkout)?;
    }
    let (file, on_disk) = writer.get(&task.id.to_string())?;
    task.commits.push(commit.into());
    let waiting = writer.ids_where(|other| rules::is_open(other) && other.deps.contains(&task.id));
    task.deps = on_disk.deps;
    task.awaited_by = [on_disk.awaited_by, waiting.clone()].concat();
    task.awaited_by.sort();
    task.awaited_by.dedup();
    note_landing(writer, &task, commit, target)?;
    if target.is_ours() {
        for id in waiting {
            let (file, mut waiting) = writer.get(&id.to_string())?;
            waiting.needs.retain(|need| need.task != task.id);
            waiting.needs.push(Prerequisite {
                task: task.id.clone(),
                commit: commit.to_owned(),
                branch: target.branch.clone(),
                other: Unknown::new(),
            });
            writer.put(&file, &waiting)?;
        }
    }
    writer.put(&file, &task)?;
    match writer.mode() {
        RuleSet::Lite => writer.strike_from_backlog(&task.id),
        RuleSet::Full => writer.prune(&task.id.to_string(), &checkout).map(drop),
    }
}

fn note_landing(writer: &Writer, task: &Task, commit: &str, target: &Target) -> Result<()> {
    let (title, branch) = (task.title.clone(), target.branch.clone());
    landings::note(writer, Landed { task: task.id.clone(), title, branch, commit: commit.into() })
}

/// Amends a commit that has just landed on the user's own branch, so that the committed store no
/// longer holds its task. It could not bring that along: git would not merge over files that the
/// store has changed. Nothing that the user has not committed gets into it.
///
/// Returns the commit that has taken its place, if one has.
pub fn amend(writer: &Writer, intent: &Intent, target: &Target) -> Result<Option<String>> {
    if writer.mode() == RuleSet::Lite {
        return Ok(None);
    }
    let (store, reference, commit) = (writer.store(), target.reference(), &*intent.commit);
    wait_for(async || {
        let git = AsyncGit(store.root());
        let is_at_head = git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await?.as_ref()
            == Some(&reference)
            && git.commit("HEAD").await?.as_deref() == Some(commit);
        let edits =
            if is_at_head { edits(store, commit, &intent.task.id).await? } else { Vec::new() };
        if edits.is_empty() {
            return Ok(None);
        }
        let tree = edited_tree(store, commit, &edits).await?;
        let message = git.messages(&["-1", commit]).await?;
        let amended = git.commit_as_user(&tree, &format!("{commit}^"), &message).await?;
        let mut reset = vec!["--literal-pathspecs", "reset", "--quiet", &amended, "--"];
        reset.extend(edits.iter().map(|(file, _)| file.as_str()));
        git.run(&reset).await?;
        git.run(&["update-ref", "-m", "jeff: bookkeeping", &reference, &amended, commit]).await?;
        note_landing(writer, &intent.task, &amended, target)?;
        Ok(Some(amended))
    })
}

/// What takes the task out of the store that `commit` holds.
async fn edits(store: &Store, commit: &str, id: &TaskId) -> Result<Vec<FileEdit>> {
    let (git, mut edits) = (AsyncGit(store.root()), Vec::new());
    let text = async |file: &str| git.file_at(commit, file).await;
    let parse =
        |text: Option<String>| text.and_then(|text| serde_json::from_str::<Value>(&text).ok());
    // Only a ledger that has the id as a word can name the task.
    let (word, ledgers) = (id.to_string(), format!("{TASKS}/*/task.json"));
    let search =
        ["grep", "--no-color", "-z", "-l", "-w", "-F", "-e", &word, commit, "--", &ledgers];
    let found = git.ask(&search).await?.unwrap_or_default();
    for file in found.split('\0').filter_map(|name| Some(name.split_once(':')?.1)) {
        let Some(mut task) = parse(text(file).await?) else { continue };
        if task["id"] == json!(id) {
            let folder = file.trim_end_matches("task.json");
            let own = git.run(&["ls-tree", "-r", "-z", "--name-only", commit, folder]).await?;
            edits.extend(own.split_terminator('\0').map(|file| (file.to_owned(), None)));
        } else if let Some(deps) = task.get_mut("deps").and_then(Value::as_array_mut)
            && deps.contains(&json!(id))
        {
            deps.retain(|dep| *dep != json!(id));
            edits.push((file.to_owned(), Some(pretty(&task))));
        }
    }
    if let Some(old) = text(BACKLOG).await?.map(|old| old + "\n") {
        let new = backlog::without_task(&old, id);
        edits.extend(
            (new.lines().count() < old.lines().count()).then(|| (BACKLOG.into(), Some(new))),
        );
    }
    if let Some(Value::Object(mut config)) = parse(text(CONFIG).await?)
        && !config.contains_key("testCommand")
        && let Some(command) = store.test_command()?
    {
        config.insert("testCommand".into(), command.into());
        edits.push((CONFIG.into(), Some(pretty(&config))));
    }
    Ok(edits)
}

pub async fn edited_tree(store: &Store, commit: &str, edits: &[FileEdit]) -> Result<String> {
    let (git, local) = (AsyncGit(store.root()), store.workspace.local("")?);
    let scratch = tempfile::tempdir_in(&local).cannot("write", &local)?;
    let (index, content) = (scratch.path().join("index"), scratch.path().join("content"));
    git.run_on_index(&index, &["read-tree", commit]).await?;
    for (file, text) in edits {
        let Some(text) = text else {
            git.run_on_index(&index, &["update-index", "--force-remove", "--", file]).await?;
            continue;
        };
        let has_mark = text.starts_with('\u{feff}');
        let old = if has_mark { git.bytes_at(commit, file).await? } else { None };
        files::replace_unsynced(&content, encoding::encode_like(&old.unwrap_or_default(), text))?;
        // The text came from a commit, so git has converted it already.
        let blob =
            git.run(&["hash-object", "-w", "--no-filters", &content.to_string_lossy()]).await?;
        git.run_on_index(&index, &["update-index", "--cacheinfo", "100644", &blob, file]).await?;
    }
    git.run_on_index(&index, &["write-tree"]).await
}
