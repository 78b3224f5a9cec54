//! Where a spec's files are.

use std::path::{Path, PathBuf};

use crate::spec::Spec;
use crate::sys::text::{digest, slug};
use crate::sys::{Context, Result, files};
use crate::workspace::Workspace;
use crate::workspace::paths::{COOKOFFS, PASTED_SPECS};

/// All paths are absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SpecPaths {
    /// The project that the agents read.
    pub workspace: Workspace,
    pub spec: PathBuf,
}

impl SpecPaths {
    pub fn of(spec: &Path) -> Result<Self> {
        let spec = spec.canonicalize().cannot("read", spec)?;
        Ok(Self { workspace: Workspace::of_spec(&spec)?, spec })
    }

    pub fn root(&self) -> &Path {
        &self.workspace.root
    }

    /// `path` as the journal stores it: from the root, if it lies beneath.
    pub fn key<'a>(&self, path: &'a Path) -> &'a Path {
        self.workspace.relative(path)
    }

    /// The folder of all the project's cookoffs.
    pub fn cookoffs(&self) -> PathBuf {
        self.root().join(COOKOFFS)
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
        let folder = files::create_folder(self.root(), self.key(&self.folder()))?;
        files::ignore_in_git(&self.cookoffs())?;
        Ok(folder)
    }

    pub fn default_grilled(&self) -> PathBuf {
        self.spec.with_extension("grilled.md")
    }
}

/// Saves a spec that came without a file. The same text always gets the same name, and no other
/// text gets it.
pub fn save_pasted(saved: &str) -> Result<PathBuf> {
    let spec = Spec::new(saved);
    let title = slug(spec.outline().title.as_deref().unwrap_or_default());
    let title = if title.is_empty() { "spec" } else { &title };
    let folder = files::create_folder(&Workspace::here()?.root, PASTED_SPECS)?;
    let path = folder.join(format!("{title}-{}.md", &spec.digest()[..8]));
    // If it is there and differs, the user has gone on editing it.
    if !path.exists() {
        files::replace(&path, saved)?;
    }
    Ok(path)
}
