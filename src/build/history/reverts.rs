//! Which commits have been taken back, by what `git revert` writes into its message.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::message::REVERTS;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::pattern;

/// With `--reference` the hashes are short. The second is a reverted merge's own side.
static REVERT: LazyLock<Regex> = LazyLock::new(|| {
    let mainline = r"(?:.*, reversing\s+changes made to ([0-9a-f]{7,}))?";
    pattern(&format!(r"(?m)^[ *]*{REVERTS}([0-9a-f]{{7,}}){mainline}"))
});

/// Each revert with the commits that it takes back, newest first.
pub struct Reverts(Vec<(String, Vec<String>)>);

impl Reverts {
    pub async fn among(git: AsyncGit<'_>, revisions: &[&str]) -> Result<Self> {
        let log = ["log", "--ignore-missing", "--no-show-signature", "--encoding=UTF-8", "-z"];
        let form = ["--format=%H%n%B", "--topo-order", "--fixed-strings", "--grep", REVERTS];
        let logged = git.ask(&[&log[..], &form, revisions, &["--"]].concat()).await?;
        let (logged, mut reverts) = (logged.unwrap_or_default(), Vec::new());
        for (revert, message) in logged.split('\0').filter_map(|entry| entry.split_once('\n')) {
            let named = REVERT.captures_iter(message).map(|named| named[1].to_owned());
            let undone = [named.collect(), unmerged_by(git, message).await?].concat();
            reverts.push((revert.to_owned(), undone));
        }
        Ok(Self(reverts))
    }

    /// The revert that has taken `commit` back, and has not been taken back itself.
    pub fn of(&self, commit: &str) -> Option<&str> {
        let mut in_force: Vec<&(String, Vec<String>)> = Vec::new();
        let undoes = |(_, undone): &&(String, Vec<String>), commit: &str| {
            undone.iter().any(|hash| commit.starts_with(hash))
        };
        for revert in &self.0 {
            if !in_force.iter().any(|later| undoes(later, &revert.0)) {
                in_force.push(revert);
            }
        }
        in_force.into_iter().find(|revert| undoes(revert, commit)).map(|(by, _)| &**by)
    }
}

/// The commits that came with a merge which `message` reverts.
pub async fn unmerged_by(git: AsyncGit<'_>, message: &str) -> Result<Vec<String>> {
    let range = |named: Captures<'_>| Some(format!("{}..{}", named.get(2)?.as_str(), &named[1]));
    let mut commits = Vec::new();
    for merged in REVERT.captures_iter(message).filter_map(range).collect::<Vec<_>>() {
        let merged = git.ask(&["rev-list", &merged, "--"]).await?.unwrap_or_default();
        commits.extend(merged.lines().map(str::to_owned));
    }
    Ok(commits)
}
