//! Ticks a task's boxes in its plan.
//!
//! That happens on top of the branch, after the work has been put there, so two tasks that tick
//! neighbouring lines are never in conflict.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::bookkeeping::{FileEdit, edited_tree};
use super::target::Target;
use crate::sys::git::AsyncGit;
use crate::sys::{Context, Result, encoding, files};
use crate::tasks::store::Store;
use crate::tasks::{PlanBox, Task};
use crate::tickets::ticks::{are_ticked, tick, untick};

/// What the user is told of a box that a task's commit does not tick.
pub enum Remark {
    Ticked(String),
    StillOpen(String),
}

/// The tree of `commit` with the boxes ticked, if it has any. A plan that the user has edited
/// where the branch is checked out is left alone, since git would not move the branch over that.
pub async fn ticked_tree(
    store: &Store,
    target: &Target,
    task: &Task,
    commit: &str,
) -> Result<Option<String>> {
    let (git, mut edits) = (AsyncGit(store.root()), Vec::new());
    for (file, boxes) in by_file(task) {
        let file = &git.name_at(commit, file).await?;
        let Some(old) = git.exact_text_at(commit, file).await? else { continue };
        let Some(new) = tick(&old, &boxes).filter(|new| *new != old) else { continue };
        if !is_edited(git, target, file).await? {
            edits.push((file.to_owned(), Some(new)));
        }
    }
    if edits.is_empty() {
        return Ok(None);
    }
    edited_tree(store, commit, &edits).await.map(Some)
}

/// The plan in which `revision` has all of the task's boxes ticked already, if there is one.
pub async fn ticked_in(git: AsyncGit<'_>, task: &Task, revision: &str) -> Result<Option<String>> {
    let mut plan = None;
    for (file, boxes) in by_file(task) {
        let file = git.name_at(revision, file).await?;
        if !git.exact_text_at(revision, &file).await?.is_some_and(|it| are_ticked(&it, &boxes)) {
            return Ok(None);
        }
        plan = Some(file);
    }
    Ok(plan)
}

/// Ticks in the user's own files what the landed `commit` does not have ticked, as when the plan is
/// not committed. Returns what to tell them.
pub async fn tick_the_rest(store: &Store, task: &Task, commit: &str) -> Result<Vec<Remark>> {
    let (root, git, mut notes) = (store.root(), AsyncGit(store.root()), Vec::new());
    for (file, boxes) in by_file(task) {
        let committed = git.exact_text_at(commit, &git.name_at(commit, file).await?).await?;
        if committed.is_some_and(|text| tick(&text, &boxes).as_ref() == Some(&text)) {
            continue;
        }
        let file = &git.name_now(file).await?;
        let path = own_file(root, file);
        let old = path.as_ref().and_then(|path| own_text(path));
        match path.zip(old.as_deref().and_then(|old| tick(old, &boxes))) {
            Some((_, new)) if Some(&new) == old.as_ref() => {}
            Some((path, new)) => {
                rewrite(&path, &new)?;
                notes.push(Remark::Ticked(format!(
                    "its box is ticked in your own {file}, which is not committed as it stands"
                )));
            }
            None => notes.push(Remark::StillOpen(format!(
                "its box was not found in {file}, so tick it yourself"
            ))),
        }
    }
    Ok(notes)
}

/// The edits that take the task's ticks out of `tip` again, in the files where its `commit` did
/// nothing else. To git, a later tick on the next line would be a conflict.
pub async fn unticking(
    store: &Store,
    task: &Task,
    commit: &str,
    tip: &str,
) -> Result<Vec<FileEdit>> {
    let (git, mut edits) = (AsyncGit(store.root()), Vec::new());
    for (file, boxes) in by_file(task) {
        let (file, at_tip) = (&git.name_at(commit, file).await?, git.name_at(tip, file).await?);
        let before = git.exact_text_at(&format!("{commit}^"), file).await?;
        let ticked = before.and_then(|before| tick(&before, &boxes));
        if ticked.is_some() && ticked == git.exact_text_at(commit, file).await? {
            let open = git.exact_text_at(tip, &at_tip).await?.and_then(|now| untick(&now, &boxes));
            edits.extend(open.map(|open| (at_tip, Some(open))));
        }
    }
    Ok(edits)
}

/// The edits that open the task's boxes at `tip`, for a task whose work stays there.
pub async fn opening(store: &Store, task: &Task, tip: &str) -> Result<Vec<FileEdit>> {
    let (git, mut edits) = (AsyncGit(store.root()), Vec::new());
    for (file, boxes) in by_file(task) {
        let file = &git.name_at(tip, file).await?;
        let Some(old) = git.exact_text_at(tip, file).await? else { continue };
        let open = untick(&old, &boxes).filter(|open| *open != old);
        edits.extend(open.map(|open| (file.to_owned(), Some(open))));
    }
    Ok(edits)
}

/// Undoes [`tick_the_rest`]. A tick that is committed is left for a commit to take out.
pub async fn untick_the_rest(store: &Store, task: &Task) -> Result<()> {
    let root = store.root();
    for (file, boxes) in by_file(task) {
        let file = &AsyncGit(root).name_now(file).await?;
        let is_ticked = |text: &String| untick(text, &boxes).is_some_and(|open| open != *text);
        if AsyncGit(root).exact_text_at("HEAD", file).await?.as_ref().is_some_and(is_ticked) {
            continue;
        }
        let Some(path) = own_file(root, file) else { continue };
        let ticked = own_text(&path).filter(is_ticked);
        if let Some(open) = ticked.and_then(|ticked| untick(&ticked, &boxes)) {
            rewrite(&path, &open)?;
        }
    }
    Ok(())
}

/// A ledger may come with a clone, so it is not trusted to name just any file.
fn own_file(root: &Path, file: &str) -> Option<PathBuf> {
    root.join(file).canonicalize().ok().filter(|path| path.starts_with(root))
}

fn own_text(path: &Path) -> Option<String> {
    encoding::decode(&std::fs::read(path).ok()?)
}

/// In the encoding that the file has.
fn rewrite(path: &Path, text: &str) -> Result<()> {
    let old = std::fs::read(path).cannot("read", path)?;
    files::replace(path, encoding::encode_like(&old, text))
}

fn by_file(task: &Task) -> BTreeMap<&str, Vec<&PlanBox>> {
    let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for plan_box in task.ticket.iter().flat_map(|origin| &origin.boxes) {
        files.entry(plan_box.file.as_str()).or_default().push(plan_box);
    }
    files
}

async fn is_edited(git: AsyncGit<'_>, target: &Target, file: &str) -> Result<bool> {
    let Some(checkout) = target.checkout(git).await? else { return Ok(false) };
    let status = ["--literal-pathspecs", "status", "--porcelain", "--", file];
    Ok(!AsyncGit(Path::new(&checkout)).run(&status).await?.is_empty())
}
