//! The command by which the user opens a pull request. jeff only ever prints it.

use serde::Serialize;

use super::history::{History, message};
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::count;

#[derive(Debug, Clone, Serialize)]
pub struct PullRequest {
    pub branch: String,
    /// For a POSIX shell. It pushes, and makes the report the pull request's text.
    pub command: String,
}

/// One for each of jeff's `unmerged` branches, and one if `commits` have landed on the trunk.
pub async fn commands(
    git: AsyncGit<'_>,
    trunk: &str,
    unmerged: &[String],
    commits: &[&str],
) -> Result<Vec<PullRequest>> {
    if unmerged.is_empty() && commits.is_empty() {
        return Ok(Vec::new());
    }
    let remotes = git.run(&["remote"]).await?;
    let remote = remotes.lines().min_by_key(|name| *name != "origin").unwrap_or("origin");
    let mut requests = Vec::new();
    for branch in unmerged {
        let range = format!("{trunk}..{branch}");
        let title = title(&History::of(git, &[&range]).await?, branch);
        let command = command(
            &["git", "push", "-u", remote, branch],
            &["cook", "report", &range],
            &["--base", trunk, "--head", branch, "--title", &title],
        );
        requests.push(PullRequest { branch: branch.clone(), command });
    }
    if let Some(last) = commits.last() {
        let head = format!("refs/remotes/{remote}/HEAD");
        let is_default = match git.ask(&["symbolic-ref", "--quiet", &head]).await? {
            Some(default) => default == format!("refs/remotes/{remote}/{trunk}"),
            None => ["main", "master"].contains(&trunk),
        };
        let range = format!("{}..{trunk}", base(git, remote, trunk, is_default, commits).await?);
        let title = title(&History::of(git, &[&range]).await?, trunk);
        // A pull request needs a branch other than the one that it is for.
        let head = if is_default { format!("jeff/tasks-{last:.8}") } else { trunk.to_owned() };
        let command = command(
            &["git", "push", remote, &format!("{trunk}:refs/heads/{head}")],
            &["cook", "report", &range],
            &["--head", &head, "--title", &title],
        );
        requests.push(PullRequest { branch: trunk.to_owned(), command });
    }
    Ok(requests)
}

/// Where the trunk's pull request starts, so that its report closes only the issues of its own
/// commits: at the remote's default branch if git knows that, and else before the first of `commits`.
async fn base(
    git: AsyncGit<'_>,
    remote: &str,
    trunk: &str,
    is_default: bool,
    commits: &[&str],
) -> Result<String> {
    let defaults: &[&str] = if is_default { &[trunk] } else { &["HEAD", "main", "master"] };
    for default in defaults {
        if git.commit(&format!("refs/remotes/{remote}/{default}")).await?.is_some() {
            return Ok(format!("{remote}/{default}"));
        }
    }
    let first = git.run(&[&["merge-base", "--octopus"], commits].concat()).await?;
    Ok(format!("{first:.12}^"))
}

fn title(history: &History, otherwise: &str) -> String {
    let tasks = history.latest();
    let mut standing = tasks.iter().filter(|task| task.reverted_by.is_none());
    let Some(first) = standing.next() else { return otherwise.to_owned() };
    message::inert(&match standing.count() {
        0 => first.title.clone(),
        more => format!("{}, and {}", first.title, count(more, "more task")),
    })
}

fn command(push: &[&str], report: &[&str], options: &[&str]) -> String {
    let [push, report, options] = [push, report, options].map(shell_words::join);
    format!("{push} && {report} | gh pr create {options} --body-file -")
}
