//! Reads tasks back out of commit messages, also where a squash has joined several.

use serde::Serialize;

use super::message::{
    CLOSES, DECISION, DONE, REJECTED, REVERTS, SPEC, TEST, TESTED_AT, TICKET, VERDICT, inert,
};
use super::reverts;
use crate::cookoff::Id;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::one_line;
use crate::tasks::Task;

/// Wherever landed work can be. A task's own branch is no such place, though it starts from one.
pub(super) const EVERY_BRANCH: &[&str] =
    &["HEAD", "--exclude=jeff-task/*", "--branches", "--remotes", "--tags"];
const RECENT_COMMITS: usize = 20_000;
/// Opens the message of `git merge --squash`, which lists the newest commit first.
const SQUASHED: &str = "Squashed commit of the following:";

/// What a commit says of one task that it holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TaskCommit {
    pub commit: String,
    pub task: String,
    pub title: String,
    pub spec: Option<String>,
    pub ticket: Option<u32>,
    pub issue: Option<String>,
    pub decisions: Vec<BuiltDecision>,
    pub tests: Vec<String>,
    /// Whether the commit holds other work too.
    #[serde(skip)]
    pub is_squashed: bool,
    /// The commit that has taken it back.
    pub reverted_by: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BuiltDecision {
    pub id: Id,
    /// What it said at the time.
    pub answer: String,
    /// Such as `met at src/loan.py:12`.
    pub verdict: Option<String>,
    pub test: Option<String>,
}

/// Oldest first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History(pub Vec<TaskCommit>);

impl History {
    /// Of the commits that `git log` selects. Where git has no history, it is empty.
    pub async fn of(git: AsyncGit<'_>, revisions: &[&str]) -> Result<Self> {
        let log = ["log", "--ignore-missing", "--no-show-signature", "--encoding=UTF-8", "-z"];
        let form = ["--format=%H%n%B", "--topo-order", "--reverse", "--fixed-strings"];
        let words = ["--grep", DONE, "--grep", REJECTED, "--grep", REVERTS];
        let logged = git.ask(&[&log[..], &form, &words, revisions, &["--"]].concat()).await?;
        let mut history = Self::default();
        for entry in logged.unwrap_or_default().split('\0') {
            if let Some((commit, message)) = entry.split_once('\n') {
                history.take_in(commit, message);
                let unmerged = reverts::unmerged_by(git, message).await?;
                unmerged.iter().for_each(|merged| history.revert(merged, commit));
            }
        }
        Ok(history)
    }

    /// Of the newest commits on every branch, so that a very long history costs no more than that.
    pub async fn recent(git: AsyncGit<'_>) -> Result<Self> {
        let skip = format!("--skip={RECENT_COMMITS}");
        let oldest = ["rev-list", "--ignore-missing", "--timestamp", "--max-count=1", &skip];
        let oldest = git.ask(&[&oldest, EVERY_BRANCH, &["--"]].concat()).await?.unwrap_or_default();
        let since = oldest.split_once(' ').map(|(time, _)| format!("--max-age={time}"));
        Self::of(git, &[EVERY_BRANCH, since.as_deref().as_slice()].concat()).await
    }

    /// Those that nothing has taken back.
    pub fn standing(&self) -> impl DoubleEndedIterator<Item = &TaskCommit> {
        self.0.iter().filter(|entry| entry.reverted_by.is_none())
    }

    /// The newest commit of each task: one that stands, if there is one.
    pub fn latest(&self) -> Vec<TaskCommit> {
        let mut latest: Vec<TaskCommit> = Vec::new();
        for entry in &self.0 {
            latest.retain(|known| {
                !known.is_named(&entry.task, &entry.title)
                    || (known.reverted_by.is_none() && entry.reverted_by.is_some())
            });
            if !latest.iter().any(|known| known.is_named(&entry.task, &entry.title)) {
                latest.push(entry.clone());
            }
        }
        latest
    }

    fn take_in(&mut self, commit: &str, message: &str) {
        let mut sections: Vec<Vec<&str>> = vec![Vec::new()];
        // A squash indents each message, or makes a list of them.
        for line in message.lines().map(|line| line.trim_start_matches([' ', '*']).trim_end()) {
            if heading(line, DONE).or(heading(line, REJECTED)).is_some() {
                sections.push(Vec::new());
            }
            sections.last_mut().into_iter().for_each(|section| section.push(line));
        }
        let opening = sections.remove(0);
        for reverted in opening.iter().filter_map(|line| line.strip_prefix(REVERTS)) {
            self.revert(reverted.split(['.', ',', ' ']).next().unwrap_or_default(), commit);
        }
        let is_listed_backwards = opening.contains(&SQUASHED);
        if is_listed_backwards {
            sections.reverse();
        }
        let is_squashed =
            sections.len() > 1 || is_listed_backwards || message.contains("\n* task ");
        for section in sections {
            if let Some((task, title)) = heading(section[0], DONE) {
                let (commit, task, title) = (commit.into(), task.into(), title.into());
                let mut entry =
                    TaskCommit { commit, task, title, is_squashed, ..TaskCommit::default() };
                section.iter().for_each(|line| _ = entry.take_in(line));
                self.0.push(entry);
            } else if let Some((task, title)) = heading(section[0], REJECTED) {
                for entry in self.0.iter_mut().filter(|entry| entry.is_named(task, title)) {
                    entry.reverted_by.get_or_insert_with(|| commit.to_owned());
                }
            }
        }
    }

    /// A revert of a revert brings the work back. `reverted` may be a short hash.
    fn revert(&mut self, reverted: &str, by: &str) {
        let is_it = |commit: &str| {
            commit == reverted || (reverted.len() > 6 && commit.starts_with(reverted))
        };
        for entry in &mut self.0 {
            if is_it(&entry.commit) {
                entry.reverted_by = Some(by.to_owned());
            } else if entry.reverted_by.as_deref().is_some_and(is_it) {
                entry.reverted_by = None;
            }
        }
    }
}

impl TaskCommit {
    pub fn is_of(&self, task: &Task) -> bool {
        self.is_named(&task.id.to_string(), &one_line(&task.title))
    }

    /// Whether it was built from the same ticket, in whichever store.
    pub fn is_ticket_of(&self, task: &Task) -> bool {
        let origin = task.ticket.as_ref().filter(|origin| !origin.is_rework);
        origin.is_some_and(|it| self.spec.as_ref() == Some(&it.spec) && self.ticket == Some(it.id))
            && self.has_title(&one_line(&task.title))
    }

    /// Two stores give out the same ids, so the title counts too.
    pub fn is_named(&self, task: &str, title: &str) -> bool {
        self.task == task && self.has_title(title)
    }

    /// A message has a title such as "Fix #12" in a form that closes nothing.
    pub fn has_title(&self, title: &str) -> bool {
        let is_same =
            |own: &str, other: &str| without_pull_request(own) == without_pull_request(other);
        is_same(&self.title, title) || is_same(&inert(&self.title), &inert(title))
    }

    fn take_in(&mut self, line: &str) -> Option<()> {
        if let Some(issue) = line.strip_prefix(CLOSES) {
            self.issue.get_or_insert_with(|| issue.to_owned());
        } else if let Some(file) = line.strip_prefix(TEST) {
            self.tests.push(file.to_owned());
        } else if let Some(ticket) = line.strip_prefix(TICKET) {
            self.ticket = ticket.parse().ok();
        } else if let Some(spec) = line.strip_prefix(SPEC) {
            self.spec = Some(spec.to_owned());
        } else if let Some(decision) = line.strip_prefix(DECISION) {
            let (id, answer) = decision.split_once(' ')?;
            let (id, answer) = (id.parse().ok()?, answer.to_owned());
            self.decisions.push(BuiltDecision { id, answer, verdict: None, test: None });
        } else {
            let (id, verdict) = line.strip_prefix(VERDICT)?.split_once(' ')?;
            let decision = self.decisions.iter_mut().find(|it| id.parse() == Ok(it.id))?;
            let (verdict, test) = match verdict.split_once(TESTED_AT) {
                Some((verdict, test)) => (verdict, Some(test.to_owned())),
                None => (verdict, None),
            };
            (decision.verdict, decision.test) = (Some(verdict.to_owned()), test);
        }
        Some(())
    }
}

/// The id and title in a line such as `task 3 · done: Add loans`.
fn heading<'a>(line: &'a str, word: &str) -> Option<(&'a str, &'a str)> {
    line.strip_prefix("task ")?.split_once(word).filter(|(id, _)| !id.contains(" · "))
}

/// GitHub adds ` (#12)` to the subject of a squash.
fn without_pull_request(title: &str) -> &str {
    let split = title.strip_suffix(')').and_then(|title| title.rsplit_once(" (#"));
    split
        .filter(|(_, number)| number.parse::<u64>().is_ok())
        .map_or(title, |(title, _)| without_pull_request(title))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::build::history::message;
    use crate::tasks::{Origin, Status, TicketAnswer};

    fn task(id: u64, title: &str, answer: &str) -> Task {
        let answers = vec![TicketAnswer { decision: 7, text: answer.into() }];
        let ticket = Some(Origin { id: 2, spec: "a of b.md".into(), answers, ..Origin::default() });
        let new = Task::new(id.into(), "slug".into(), title.into(), jiff::Timestamp::UNIX_EPOCH);
        Task { status: Status::Done, ticket, ..new }
    }

    fn standing(messages: &[String]) -> Vec<String> {
        let mut history = History::default();
        (0..).zip(messages).for_each(|(hash, text)| history.take_in(&format!("c{hash}"), text));
        history.standing().map(|entry| entry.task.clone()).collect()
    }

    #[test]
    fn a_rejection_counts_in_either_kind_of_squash_and_so_does_a_revert_by_hand() {
        let [fig, yam] = [task(1, "Fig", "Red"), task(2, "Yam", "Big")];
        let [first, second] = [&fig, &yam].map(|task| message::landed(task, None));
        let back = message::rejected(&fig, None, "No", &["c0".into()]);
        assert_eq!(
            standing(&[format!("Night (#4)\n\n* {first}\n\n* {second}\n\n* {back}")]),
            ["2"]
        );
        let indented = [back, second, first.clone()].join("\n\n").replace('\n', "\n    ");
        assert_eq!(standing(&[format!("{SQUASHED}\n\n    {indented}")]), ["2"]);
        let revert = |hash| format!("Revert\n\n{REVERTS}{hash}.");
        assert!(standing(&[first.clone(), revert("c0")]).is_empty());
        assert_eq!(standing(&[first, revert("c0"), revert("c1")]), ["1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_words_are_read_back_as_one_task_and_close_no_issue(
            title in "T(task 9| · done: | · rejected: |\\(#3\\)| Fixes #3| fix |[a-z *]){0,6}",
            answer in "A(\n|task 9 · done: x|Jeff-Test: x|Fixes #3|Closes o/r#4|[a-z ]){0,6}",
        ) {
            let (task, mut history) = (task(1, &title, &answer), History::default());
            let message = message::landed(&task, None);
            history.take_in("c", &message);
            let [entry] = &history.0[..] else { panic!("{history:?}") };
            prop_assert!(entry.is_of(&task) && entry.tests.is_empty() && entry.issue.is_none());
            prop_assert_eq!(&entry.decisions[0].answer, &message::inert(&answer));
            prop_assert_eq!(entry.spec.as_deref(), Some("a of b.md"));
            prop_assert!(!message.contains(" Fixes #") && !message.contains(" Closes o"));
        }
    }
}
