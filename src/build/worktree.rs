//! A task's own checkout, in which jeff makes every commit.

use std::path::{Path, PathBuf};

use super::checkout::{Checkout, Sweep};
use super::former;
use super::intent::DELETING;
use crate::sys::git::{AsyncGit, Git};
use crate::sys::sandbox::is_litter;
use crate::sys::text::{list, slug};
use crate::sys::threads::off_thread;
use crate::sys::{Result, files};
use crate::tasks::Task;
use crate::tasks::store::Store;

/// Below the project's local folder.
pub const BUILDS: &str = "builds";
/// Begins a line in the message of a commit from which a write inside a submodule was left out.
const LEFT_OUT: &str = "Left out: ";

#[derive(Clone)]
pub struct Worktree {
    root: PathBuf,
    name: String,
    /// What cannot be made again, such as replies. It moves with the project, and git never sees it.
    folder: PathBuf,
    checkout: Checkout,
    branch: String,
}

/// Removes the worktree and caches of a task that was given up. Its branch stays.
pub fn clear_away(store: &Store, task: &Task) {
    let Worktree { checkout, folder, .. } = Worktree::of(store, task);
    if !checkout.is_whole() || Git(checkout.path()).is_dirty() == Ok(false) {
        let _ = checkout.remove_now();
        // An earlier release has its checkout here, with any edits.
        if !folder.join("tree").exists() {
            let _ = files::remove_folder(&folder);
        }
    }
}

impl Worktree {
    pub fn of(store: &Store, task: &Task) -> Self {
        let name = format!("{}-{}", slug(&task.id.to_string()), task.slug);
        Self {
            root: store.root().to_owned(),
            folder: store.workspace.local_path(BUILDS).join(&name),
            checkout: Checkout::named(store.root(), &name),
            branch: format!("jeff-task/{name}"),
            name,
        }
    }

    pub fn path(&self) -> &Path {
        self.checkout.path()
    }

    pub fn checkout(&self) -> &Checkout {
        &self.checkout
    }

    /// Keeps the work reachable, and lets the user look at it.
    pub fn branch(&self) -> &str {
        &self.branch
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn cache(&self) -> PathBuf {
        self.checkout.cache()
    }

    pub fn replies(&self) -> PathBuf {
        self.beside("replies")
    }

    pub fn git(&self) -> AsyncGit<'_> {
        self.checkout.git()
    }

    /// Opens it at `commit`. What a stopped run or a person has left in it, or on its branch, is
    /// kept under the names that this returns.
    pub async fn open(&self, commit: &str) -> Result<Vec<String>> {
        let (root, replies) = (AsyncGit(&self.root), self.replies());
        files::create_folder(&self.root, replies.strip_prefix(&self.root).unwrap_or(&replies))?;
        let mut strays = Vec::from_iter(root.commit(&format!("refs/heads/{}", self.branch)).await?);
        let is_whole = self.checkout.is_whole();
        let mut others =
            former::find(&self.root, &root.common_folder().await?, |name| name == self.name);
        if is_whole {
            others.retain(|other| !other.is_at(self.path()));
            self.checkout.reopen().await?;
            if self.differs_from(commit).await? {
                let head = self.git().require_commit("HEAD").await?;
                strays.push(self.commit(&head, "Unfinished work").await?);
            }
        }
        for other in &others {
            strays.extend(other.salvage(&self.root).await?);
        }
        let mut kept = Vec::new();
        for stray in strays {
            let changed = root.changed(&[&format!("{commit}...{stray}")]).await;
            if !changed.is_ok_and(|files| files.is_empty()) {
                let name = format!("refs/jeff/kept/{}", &stray[..12]);
                root.run(&["update-ref", &name, &stray]).await?;
                kept.push(name);
            }
        }
        off_thread(move || others.iter().try_for_each(|other| other.remove())).await?;
        if is_whole {
            self.restore(commit).await?;
        } else {
            self.checkout.create_or_take_over(commit).await?;
        }
        Ok(kept)
    }

    /// For a task that waits. Its work is on its branch, and its replies stay.
    pub async fn close(&self) {
        let _ = self.checkout.remove().await;
    }

    pub async fn ignored(&self) -> Result<Vec<PathBuf>> {
        let listing =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        self.git().paths(&listing).await
    }

    pub async fn differs_from(&self, commit: &str) -> Result<bool> {
        self.checkout.submodules()?;
        let git = self.git();
        Ok(git.commit("HEAD").await?.as_deref() != Some(commit) || git.is_dirty().await?)
    }

    /// The same but for a tool's litter, and for new files that are empty. Claude's sandbox mounts
    /// over such files while a command runs, and another judge may be looking meanwhile.
    pub async fn was_edited(&self, commit: &str) -> Result<bool> {
        if !self.differs_from(commit).await? {
            return Ok(false);
        }
        let git = self.git();
        let has_content = |path: &PathBuf| {
            !is_litter(path)
                && self.path().join(path).symlink_metadata().is_ok_and(|file| file.len() > 0)
        };
        Ok(git.commit("HEAD").await?.as_deref() != Some(commit)
            || !git.run(&["status", "--porcelain", "--untracked-files=no"]).await?.is_empty()
            || git.untracked().await?.iter().any(has_content))
    }

    /// The first committed file that has been changed since it was restored.
    pub async fn first_edit(&self) -> Result<Option<PathBuf>> {
        self.checkout.first_edit().await
    }

    /// Ignored files stay, since they are dependencies and build output.
    pub async fn restore(&self, commit: &str) -> Result<()> {
        self.checkout.restore(commit, Sweep::Unignored).await
    }

    /// The same where nothing has run since it was last restored or committed.
    pub async fn move_to(&self, commit: &str) -> Result<()> {
        if self.git().commit("HEAD").await?.as_deref() == Some(commit) {
            return Ok(());
        }
        self.restore(commit).await
    }

    /// Commits the files as they are on top of `parent`, but for `.jeff`, which no task may touch,
    /// and for what is inside a submodule, which no commit here can hold.
    pub async fn commit(&self, parent: &str, message: &str) -> Result<String> {
        let git = self.git();
        let message = match list(
            self.checkout.undo_submodule_writes(parent).await?.iter().map(|path| path.display()),
        ) {
            none if none.is_empty() => message.to_owned(),
            written => format!("{message}\n\n{LEFT_OUT}{written}"),
        };
        // Git lists a folder only if it is a repository of its own, which could not be committed.
        let untracked = git.untracked().await?;
        for nested in untracked.iter().filter(|path| path.to_string_lossy().ends_with('/')) {
            files::remove_folder(&self.path().join(nested).join(".git"))?;
        }
        for litter in untracked.iter().filter(|path| is_litter(path)) {
            files::remove_folder(&self.path().join(litter))?;
        }
        git.run(&["add", "--all"]).await?;
        git.run(&["reset", "--quiet", parent, "--", ".jeff"]).await?;
        let tree = git.run(&["write-tree"]).await?;
        let commit = git.run(&["commit-tree", &tree, "-p", parent, "-m", &message]).await?;
        self.restore(&commit).await?;
        Ok(commit)
    }

    /// The submodules whose changes were left out of the commits after `before`, up to `commit`.
    pub async fn left_out(&self, before: &str, commit: &str) -> Result<Option<String>> {
        let messages = self.git().messages(&[&format!("{before}..{commit}")]).await?;
        Ok(messages.lines().find_map(|line| line.strip_prefix(LEFT_OUT)).map(str::to_owned))
    }

    /// Puts the change from `base` to `work` on `tip`. Returns a commit of the result, and the
    /// files in which that holds conflict markers.
    pub async fn replay(&self, [base, work, tip]: [&str; 3]) -> Result<(String, Vec<PathBuf>)> {
        let (git, tree) = (self.git(), format!("{work}^{{tree}}"));
        let whole = git.run(&["commit-tree", &tree, "-p", base, "-m", "The task's work"]).await?;
        if base == tip {
            return Ok((whole, Vec::new()));
        }
        self.restore(tip).await?;
        let pick = ["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", &whole];
        let picked = git.attempt(&pick).await?;
        let conflicts = git.paths(&["diff", "-z", "--name-only", "--diff-filter=U"]).await?;
        if conflicts.is_empty() {
            picked?;
        }
        Ok((self.commit(tip, "The task's work").await?, conflicts))
    }

    pub async fn mark(&self, commit: &str) -> Result<()> {
        AsyncGit(&self.root).run(&["branch", "--force", &self.branch, commit]).await.map(drop)
    }

    /// For a task that has landed. The next one takes its checkout over, if it can.
    pub async fn hand_on(&self) {
        let _ = self.checkout.make_spare().await;
        self.remove().await;
    }

    /// The work has landed, so a failure here loses nothing.
    pub async fn remove(&self) {
        let (root, folder) = (AsyncGit(&self.root), self.folder.clone());
        self.close().await;
        if let Ok(common) = root.common_folder().await {
            let others = former::find(&self.root, &common, |name| name == self.name);
            let _ = off_thread(move || others.iter().try_for_each(|other| other.remove())).await;
        }
        // This takes locks that the user's own git needs too.
        let _ = std::fs::write(self.beside(DELETING), "");
        let _ = root.run(&["branch", "--delete", "--force", &self.branch]).await;
        let _ = off_thread(move || files::remove_folder(&folder)).await;
    }
}
