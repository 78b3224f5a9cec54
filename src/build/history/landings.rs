//! The tasks that have landed from this checkout, and whether some branch still holds each.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::copies::{self, Found};
use super::read::EVERY_BRANCH;
use super::reverts::Reverts;
use crate::build::target::OURS;
use crate::sys::git::AsyncGit;
use crate::sys::text::to_json;
use crate::sys::{Result, files};
use crate::tasks::TaskId;
use crate::tasks::store::{Store, Writer};

const FILE: &str = "landed.json";
/// Older landings are taken to be there to stay, so that a look costs the same after years.
const MOST: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landed {
    pub task: TaskId,
    pub title: String,
    pub branch: String,
    /// Where its work was last seen.
    pub commit: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Survey {
    /// Oldest first, each with the commit that holds it now.
    pub standing: Vec<Landed>,
    /// Those that no branch, remote branch or tag holds any more, and those that were reverted.
    pub dropped: Vec<Dropped>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Dropped {
    pub landed: Landed,
    pub reverted_by: Option<String>,
}

/// As they were last written down. It asks git nothing.
pub fn read(store: &Store) -> Result<Vec<Landed>> {
    Ok(files::read_cached(&store.workspace.local_path(FILE))?.unwrap_or_default())
}

/// Each of these is made under the store's lock.
pub fn edit(writer: &Writer, edit: impl FnOnce(&mut Vec<Landed>)) -> Result<()> {
    let before = read(writer.store())?;
    let mut after = before.clone();
    edit(&mut after);
    if after == before {
        return Ok(());
    }
    let kept = &after[after.len().saturating_sub(MOST)..];
    files::replace(&writer.store().workspace.local("")?.join(FILE), to_json(&kept)?)
}

pub fn note(writer: &Writer, landed: Landed) -> Result<()> {
    edit(writer, |all| {
        all.retain(|other| other.task != landed.task);
        all.push(landed);
    })
}

/// It writes nothing. While every commit is where it was, it costs two calls of git.
pub async fn survey(store: &Store) -> Result<Survey> {
    let (git, all) = (AsyncGit(store.root()), read(store)?);
    let Some(oldest) = all.first() else { return Ok(Survey::default()) };
    // A revert counts where work is built on, and not on just any branch.
    let mut places = BTreeSet::from(["HEAD".to_owned(), format!("--branches={OURS}*")]);
    places.extend(all.iter().map(|landed| format!("refs/heads/{}", landed.branch)));
    let places: Vec<_> = places.iter().map(String::as_str).collect();
    let since = format!("^{}", oldest.commit);
    let reverts = Reverts::among(git, &[&places[..], &[&since]].concat()).await?;
    // A commit that git has collected can no longer be compared with a squash, so it is left be.
    let mut question = vec!["rev-list", "--ignore-missing"];
    question.extend(all.iter().map(|landed| &*landed.commit).chain(["--not"]));
    let unreached =
        git.ask(&[&question, EVERY_BRANCH, &["--"]].concat()).await?.unwrap_or_default();

    let (mut survey, mut squashes) = (Survey::default(), Vec::<(String, String)>::new());
    'tasks: for mut landed in all.into_iter().rev() {
        if unreached.contains(&landed.commit) {
            let task = landed.task.to_string();
            let mut found = copies::find(git, &task, &landed.commit, EVERY_BRANCH).await?;
            // A later task may have rewritten its lines before both were squashed.
            for (later, squash) in &squashes {
                if found.is_none() && git.is_ancestor(&landed.commit, later).await? {
                    found = Some(Found::Alike(squash.clone()));
                }
            }
            let Some(found) = found else {
                survey.dropped.insert(0, Dropped { landed, reverted_by: None });
                continue;
            };
            let original = std::mem::replace(&mut landed.commit, found.commit().to_owned());
            if let Found::Alike(squash) = found {
                squashes.push((original, squash));
            }
        }
        // Its work may have been put back since, by a cherry-pick or in another checkout.
        while let Some(revert) = reverts.of(&landed.commit) {
            let (task, later) = (landed.task.to_string(), format!("^{revert}"));
            let later = [&places[..], &[&later]].concat();
            let again = copies::find(git, &task, &landed.commit, &later).await?;
            match again {
                Some(again) if git.is_ancestor(revert, again.commit()).await? => {
                    again.commit().clone_into(&mut landed.commit);
                }
                Some(_) | None => {
                    survey.dropped.insert(0, Dropped { landed, reverted_by: Some(revert.into()) });
                    continue 'tasks;
                }
            }
        }
        survey.standing.insert(0, landed);
    }
    Ok(survey)
}
