//! Where a spec's files are.

use std::path::{Path, PathBuf};

use crate::base::text::{digest, slug};
use crate::base::{Context, Result, files};
use crate::git;
use crate::spec::Spec;

pub(super) const COOKOFFS: &str = ".jeff/cookoffs";
pub(super) const PASTED: &str = ".jeff/specs";

/// All paths are absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The project that the agents read, and that holds `.jeff`.
    pub root: PathBuf,
    pub spec: PathBuf,
}

impl Place {
    pub fn of(spec: &Path) -> Result<Self> {
        let spec = spec.canonicalize().cannot("read", spec)?;
        let folder = spec.parent().unwrap_or(&spec);
        let here = working_folder()?;
        // A plan kept outside any repository is about the one that the user stands in.
        let root = git::top_level(folder)
            .or_else(|| git::top_level(&here))
            .or_else(|| marked_root(folder))
            .unwrap_or(if spec.starts_with(&here) { &here } else { folder });
        Ok(Self { root: root.to_owned(), spec })
    }

    /// `path` as the journal stores it: from the root, if it lies beneath.
    pub fn key<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The folder of all the project's cookoffs.
    pub fn cookoffs(&self) -> PathBuf {
        self.root.join(COOKOFFS)
    }

    /// The folder of this spec's cookoff.
    pub fn folder(&self) -> PathBuf {
        let key = self.key(&self.spec);
        let name = slug(&key.file_stem().unwrap_or_default().to_string_lossy());
        let name = if name.is_empty() { "spec" } else { &name };
        self.cookoffs()
            .join(format!("{name}-{}", &digest(key.as_os_str().as_encoded_bytes())[..12]))
    }

    pub fn create_folder(&self) -> Result<PathBuf> {
        let folder = files::create_folder(&self.root, self.key(&self.folder()))?;
        files::ignore_in_git(&self.cookoffs())?;
        Ok(folder)
    }

    pub fn default_grilled(&self) -> PathBuf {
        self.spec.with_extension("grilled.md")
    }
}

/// The project that the working folder is in.
pub fn project_root() -> Result<PathBuf> {
    let here = working_folder()?;
    Ok(git::top_level(&here).or_else(|| marked_root(&here)).unwrap_or(&here).to_owned())
}

/// Saves a spec that came without a file. The same text always gets the same name, and no other
/// text gets it.
pub fn save_pasted(saved: &str) -> Result<PathBuf> {
    let spec = Spec::new(saved);
    let title = slug(spec.outline().title.as_deref().unwrap_or_default());
    let title = if title.is_empty() { "spec" } else { &title };
    let folder = files::create_folder(&project_root()?, PASTED)?;
    let path = folder.join(format!("{title}-{}.md", &spec.digest()[..8]));
    // If it is there and differs, the user has gone on editing it.
    if !path.exists() {
        files::replace(&path, saved)?;
    }
    Ok(path)
}

fn working_folder() -> Result<PathBuf> {
    Path::new(".").canonicalize().cannot("find", Path::new("the working folder"))
}

fn marked_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".jeff").is_dir())
}
