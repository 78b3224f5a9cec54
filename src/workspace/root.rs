//! Finds the project's root.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::paths;
use crate::sys::{Context, Result, env, files, git};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workspace {
    /// Absolute, with links resolved.
    pub root: PathBuf,
}

impl Workspace {
    /// The project that the working folder is in.
    pub fn here() -> Result<Self> {
        Self::around(&working_folder()?)
    }

    /// The project that `folder` is in: `$COOK_ROOT`, else the top of its checkout, else the
    /// nearest folder with a `.jeff`, else `folder` itself.
    pub fn around(folder: &Path) -> Result<Self> {
        Self::find(&[folder], folder)
    }

    /// A spec that is kept outside any repository is about the one that the user stands in.
    pub fn of_spec(spec: &Path) -> Result<Self> {
        let (folder, here) = (spec.parent().unwrap_or(spec), working_folder()?);
        Self::find(&[folder, &here], if spec.starts_with(&here) { &here } else { folder })
    }

    fn find(folders: &[&Path], last_resort: &Path) -> Result<Self> {
        if let Some(named) = env::variable("COOK_ROOT").map(PathBuf::from) {
            return Ok(Self { root: named.canonicalize().cannot("find", &named)? });
        }
        let checkout = folders.iter().find_map(|folder| git::top_level(folder));
        let marked = || {
            let mut above = folders[0].ancestors().take_while(|folder| !is_shared(folder));
            above.find(|folder| folder.join(paths::STATE).is_dir())
        };
        Ok(Self { root: checkout.or_else(marked).unwrap_or(last_resort).to_owned() })
    }

    /// `path` from the root, if it lies beneath.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// Where [`Self::local`] is, whether or not it exists.
    pub fn local_path(&self, name: &str) -> PathBuf {
        self.root.join(paths::LOCAL).join(name)
    }

    /// A folder that git never sees.
    pub fn local(&self, name: &str) -> Result<PathBuf> {
        let folder = files::create_folder(&self.root, Path::new(paths::LOCAL).join(name))?;
        files::ignore_in_git(&self.root.join(paths::LOCAL))?;
        Ok(folder)
    }
}

/// Anyone can leave a `.jeff` in a folder such as /tmp, and one loose spec leaves one in the home
/// folder. So neither marks a project below.
fn is_shared(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    folder.metadata().is_ok_and(|about| about.mode() & STICKY != 0) || env::holds_home(folder)
}

fn working_folder() -> Result<PathBuf> {
    Path::new(".").canonicalize().cannot("find", Path::new("the working folder"))
}
