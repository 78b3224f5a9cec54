//! A task's own checkout, in which jeff makes every commit.

use std::path::{Path, PathBuf};

use crate::sys::git::{AsyncGit, Git};
use crate::sys::text::slug;
use crate::sys::{Result, files};
use crate::tasks::Task;
use crate::tasks::store::Store;

#[derive(Clone)]
pub struct Worktree {
    root: PathBuf,
    /// Holds the checkout, and beside it what git never sees: build output and replies.
    folder: PathBuf,
    path: PathBuf,
    branch: String,
}

/// Removes the worktree and caches of a task that was given up. Its branch stays.
pub fn clear_away(store: &Store, task: &Task) {
    let Worktree { root, folder, path, .. } = Worktree::of(store, task);
    if folder.exists() && Git(&root).run(["worktree", "remove", &path.to_string_lossy()]).is_ok() {
        let _ = std::fs::remove_dir_all(folder);
    }
}

impl Worktree {
    pub fn of(store: &Store, task: &Task) -> Self {
        let name = format!("{}-{}", slug(&task.id.to_string()), task.slug);
        let folder = store.workspace.local_path("builds").join(&name);
        let (root, branch) = (store.root().to_owned(), format!("jeff-task/{name}"));
        Self { root, path: folder.join("tree"), folder, branch }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the work reachable, and lets the user look at it.
    pub fn branch(&self) -> &str {
        &self.branch
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn cache(&self) -> PathBuf {
        self.beside("cache")
    }

    pub fn replies(&self) -> PathBuf {
        self.beside("replies")
    }

    /// The note of what the `setupCommand` has installed in it.
    pub fn installed(&self) -> PathBuf {
        self.beside("set-up.json")
    }

    pub fn git(&self) -> AsyncGit<'_> {
        AsyncGit(&self.path)
    }

    /// Opens it at `commit`. What a stopped run or a person has left in it, or on its branch, is
    /// kept under the names that this returns.
    pub async fn open(&self, commit: &str) -> Result<Vec<String>> {
        let root = AsyncGit(&self.root);
        let inside = self.folder.strip_prefix(&self.root).unwrap_or(&self.folder).display();
        for name in ["cache", "replies"] {
            files::create_folder(&self.root, format!("{inside}/{name}"))?;
        }
        let mut strays = Vec::from_iter(root.commit(&format!("refs/heads/{}", self.branch)).await?);
        if !self.path.join(".git").exists() {
            let _ = std::fs::remove_file(self.installed());
            let path = self.path.to_string_lossy();
            root.run(&["worktree", "add", "--force", "--force", "--detach", &path, commit]).await?;
        } else if self.differs_from(commit).await? {
            let head = self.git().require_commit("HEAD").await?;
            strays.push(self.commit(&head, "Unfinished work").await?);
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
        self.restore(commit).await?;
        Ok(kept)
    }

    pub async fn ignored(&self) -> Result<Vec<PathBuf>> {
        let listing =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        self.git().paths(&listing).await
    }

    /// Returns what it has removed.
    pub async fn remove_ignored(&self, but: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut paths = self.ignored().await?;
        paths.retain(|path| {
            !but.iter().any(|spared| path.starts_with(spared) || spared.starts_with(path))
        });
        for path in &paths {
            let path = path.to_string_lossy();
            self.git()
                .run(&["--literal-pathspecs", "clean", "--quiet", "-ffdx", "--", &path])
                .await?;
        }
        Ok(paths)
    }

    pub async fn differs_from(&self, commit: &str) -> Result<bool> {
        let git = self.git();
        Ok(git.commit("HEAD").await?.as_deref() != Some(commit) || git.is_dirty().await?)
    }

    /// Ignored files stay, since they are dependencies and build output.
    pub async fn restore(&self, commit: &str) -> Result<()> {
        self.git().run(&["checkout", "--quiet", "--force", "--detach", commit]).await?;
        self.git().run(&["clean", "--quiet", "-ffd"]).await.map(drop)
    }

    /// Commits the files as they are on top of `parent`, but for `.jeff`, which no task may touch.
    pub async fn commit(&self, parent: &str, message: &str) -> Result<String> {
        let git = self.git();
        // Git lists a folder only if it is a repository of its own, which could not be committed.
        let untracked = git.untracked().await?;
        for nested in untracked.iter().filter(|path| path.to_string_lossy().ends_with('/')) {
            let _ = std::fs::remove_dir_all(self.path.join(nested).join(".git"));
        }
        git.run(&["add", "--all"]).await?;
        git.run(&["reset", "--quiet", parent, "--", ".jeff"]).await?;
        let tree = git.run(&["write-tree"]).await?;
        let commit = git.run(&["commit-tree", &tree, "-p", parent, "-m", message]).await?;
        self.restore(&commit).await?;
        Ok(commit)
    }

    /// Puts the change from `base` to `work` on `tip`, as one commit. Returns it and the files in
    /// which it holds conflict markers.
    pub async fn replay(
        &self,
        [base, work, tip]: [&str; 3],
        message: &str,
    ) -> Result<(String, Vec<PathBuf>)> {
        let (git, tree) = (self.git(), format!("{work}^{{tree}}"));
        let whole = git.run(&["commit-tree", &tree, "-p", base, "-m", message]).await?;
        self.restore(tip).await?;
        let pick = ["-c", "rerere.enabled=false", "cherry-pick", "--no-commit", &whole];
        let picked = git.attempt(&pick).await?;
        let conflicts = git.paths(&["diff", "-z", "--name-only", "--diff-filter=U"]).await?;
        if conflicts.is_empty() {
            picked?;
        }
        Ok((self.commit(tip, message).await?, conflicts))
    }

    pub async fn mark(&self, commit: &str) -> Result<()> {
        self.git().run(&["branch", "--force", &self.branch, commit]).await.map(drop)
    }

    /// The work has landed, so a failure here loses nothing.
    pub async fn remove(&self) {
        let (root, folder) = (AsyncGit(&self.root), self.folder.clone());
        let _ = root.run(&["worktree", "remove", "--force", &self.path.to_string_lossy()]).await;
        let _ = root.run(&["branch", "--delete", "--force", &self.branch]).await;
        let _ = tokio::task::spawn_blocking(|| std::fs::remove_dir_all(folder)).await;
    }
}
