//! Fills a checkout's submodules from the user's own, with no network and no change to a setting.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::git::{AsyncGit, drivers, places};
use crate::sys::text::digest;
use crate::sys::{Error, Hint, Result, files};

#[derive(Serialize, Deserialize)]
pub struct Submodule {
    pub path: PathBuf,
    pub git_files: PathBuf,
}

/// The submodules of one checkout. Those that the user has not checked out stay empty.
#[derive(Default, Serialize, Deserialize)]
pub struct Submodules {
    pub filled: Vec<Submodule>,
    pub empty: Vec<PathBuf>,
}

impl Submodule {
    async fn run(&self, arguments: &[&str]) -> Result<String> {
        self.attempt(arguments).await?
    }

    async fn attempt(&self, arguments: &[&str]) -> Result<Result<String>> {
        AsyncGit(&self.path).attempt_with(&self.git_files, arguments).await
    }
}

/// Checks out, at any depth, each submodule that the user has checked out in `root`.
pub async fn fill(
    root: &Path,
    tree: &Path,
    git_files: &Path,
    commit: &str,
    clean_flags: &str,
) -> Result<Submodules> {
    let (mut all, mut left) = (Submodules::default(), pinned(tree, commit).await?);
    while let Some((inside, commit)) = left.pop() {
        let (source, path) = (root.join(&inside), files::create_folder(tree, &inside)?);
        if !source.join(".git").exists() {
            files::remove_folder(&path)?;
            files::create_folder(tree, &inside)?;
            all.empty.push(path);
            continue;
        }
        let name = digest(inside.as_os_str().as_encoded_bytes());
        let submodule = Submodule { path, git_files: git_files.join("modules").join(name) };
        if !submodule.path.join(".git").exists() {
            borrow(&source, &submodule).await?;
        }
        submodule
            .attempt(&["checkout", "--quiet", "--force", "--detach", &commit])
            .await?
            .map_err(|error| {
                let cause = format!("cannot check out the submodule {}", inside.display());
                Error::new(format!("{cause}: {}", error.cause))
                    .with_hint(Hint::retry_after("Run `git submodule update --recursive`"))
            })?;
        submodule.run(&["clean", "--quiet", clean_flags]).await?;
        if submodule.path.join(".gitmodules").exists() {
            let listing = submodule.run(&["ls-tree", "-r", "-z", &commit]).await?;
            left.extend(links(&listing).map(|(below, commit)| (inside.join(below), commit)));
        }
        all.filled.push(submodule);
    }
    Ok(all)
}

/// The submodules of `commit` in which anything was written or committed.
pub async fn written(tree: &Path, commit: &str, filled: &[Submodule]) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for (inside, commit) in pinned(tree, commit).await? {
        let path = tree.join(&inside);
        let is_written = match filled.iter().find(|submodule| submodule.path == path) {
            Some(submodule) => {
                let status = ["status", "--porcelain", "--untracked-files=normal"];
                submodule.run(&["rev-parse", "HEAD"]).await? != commit
                    || !submodule.run(&status).await?.is_empty()
            }
            None => path.read_dir().is_ok_and(|mut entries| entries.next().is_some()),
        };
        written.extend(is_written.then_some(inside));
    }
    Ok(written)
}

/// A clone that shares the objects of `source`, its large files among them.
async fn borrow(source: &Path, submodule: &Submodule) -> Result<()> {
    let Submodule { path, git_files } = submodule;
    files::remove_folder(git_files)?;
    files::remove_folder(path)?;
    files::create_folder(git_files.parent().unwrap_or(git_files), "")?;
    let git = AsyncGit(source);
    let from = git.run(&["rev-parse", "--absolute-git-dir"]).await?;
    let own = format!("--separate-git-dir={}", git_files.display());
    let large_files = format!("--config=lfs.storage={from}/lfs");
    let clone =
        ["-c", "protocol.file.allow=always", "clone", "--quiet", "--shared", "--no-checkout"];
    let places = [&own, &large_files, "--", &from, &path.to_string_lossy()];
    git.run(&[&clone[..], &places].concat()).await?;
    drivers::pin(source, &places::settings_among(git_files)).await
}

async fn pinned(tree: &Path, commit: &str) -> Result<Vec<(PathBuf, String)>> {
    if !tree.join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    Ok(links(&AsyncGit(tree).run(&["ls-tree", "-r", "-z", commit]).await?).collect())
}

fn links(listing: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let links = listing.split('\0').filter_map(|entry| entry.strip_prefix("160000 commit "));
    links
        .filter_map(|link| link.split_once('\t'))
        .map(|(commit, path)| (path.into(), commit.into()))
}
