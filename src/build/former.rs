//! A task's checkouts that git still lists, but that jeff no longer works in: those of earlier
//! releases, those from before the project's folder was renamed, and those that were half made.

use std::path::{Path, PathBuf};

use super::checkout::{checkout_of, pointed_at, project_folder};
use super::trash;
use crate::sys::git::places::{TREE, all_places, settings_among};
use crate::sys::git::{AsyncGit, drivers};
use crate::sys::{Result, files};
use crate::workspace::paths::LOCAL;

pub struct FormerCheckout {
    git_files: PathBuf,
    /// `None` if this project is a copy, and the checkout is the original's.
    tree: Option<PathBuf>,
}

/// Those whose place has a name that `is_wanted`. `common` is git's folder for the repository.
pub fn find(root: &Path, common: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<FormerCheckout> {
    let released = Path::new(LOCAL).join("builds");
    let former = |git_files: PathBuf| {
        let tree = checkout_of(&git_files).filter(|tree| tree.ends_with(TREE))?;
        let (name, above) = (tree.parent()?.file_name()?.to_str()?, tree.parent()?.parent()?);
        let tree = match above {
            _ if !is_wanted(name) => return None,
            _ if above.ends_with(&released) => root.join(&released).join(name).join(TREE),
            _ if above.starts_with(all_places()) => tree,
            _ => return None,
        };
        match pointed_at(&tree) {
            Some(other) if other != git_files && !tree.starts_with(root) => {
                Some(FormerCheckout { git_files, tree: None })
            }
            // Another checkout of the same repository may have a task of the same name.
            Some(_) if !tree.starts_with(root) && !tree.starts_with(project_folder(root)) => None,
            Some(_) | None => Some(FormerCheckout { git_files, tree: Some(tree) }),
        }
    };
    let listed = common.join("worktrees").read_dir().into_iter().flatten().flatten();
    listed.filter_map(|entry| former(entry.path())).collect()
}

impl FormerCheckout {
    pub fn is_at(&self, path: &Path) -> bool {
        self.tree.as_deref() == Some(path)
    }

    /// A commit of its files as they are, if git can still make one.
    pub async fn salvage(&self, root: &Path) -> Result<Option<String>> {
        let is_filled = |tree: &&PathBuf| tree.is_dir() && self.git_files.join("index").exists();
        let Some(tree) = self.tree.as_ref().filter(is_filled) else { return Ok(None) };
        let _ = std::fs::remove_file(self.git_files.join("index.lock"));
        drivers::pin(root, &settings_among(&self.git_files)).await?;
        let ask = async |arguments: &[&str]| {
            AsyncGit(tree).attempt_with(&self.git_files, arguments).await.map(Result::ok)
        };
        // Git would run in each submodule, whose `.git` may have been rewritten.
        let links = ask(&["ls-files", "-z", "--stage"]).await?.unwrap_or_default();
        let links = links.split('\0').filter(|entry| entry.starts_with("160000"));
        for (_, inside) in links.filter_map(|link| link.split_once('\t')) {
            ask(&["update-index", "--assume-unchanged", "--", inside]).await?;
        }
        ask(&["add", "--all"]).await?;
        let Some(files) = ask(&["write-tree"]).await? else { return Ok(None) };
        ask(&["commit-tree", &files, "-p", "HEAD", "-m", "Unfinished work"]).await
    }

    pub fn remove(&self) -> Result<()> {
        if let Some(tree) = &self.tree {
            // An earlier release kept the task's replies beside it.
            let place = tree.parent().filter(|place| place.starts_with(all_places()));
            trash::throw_away(place.unwrap_or(tree))?;
        }
        files::remove_folder(&self.git_files)
    }
}
