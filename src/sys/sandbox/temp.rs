//! Commands get a temp folder of their own, since the user's holds other programs' files.

use std::path::{Path, PathBuf};

use super::folders;

#[derive(Debug, Clone)]
pub enum Temp {
    Own {
        folder: PathBuf,
        /// The user's temp folders, which the command cannot see into.
        hidden: Vec<PathBuf>,
    },
    /// The user has granted theirs, or turned the sandbox off.
    Shared,
}

impl Temp {
    pub fn own(folder: &Path, already_hidden: &[PathBuf]) -> Self {
        let mut hidden = users_folders();
        hidden.retain(|path| !already_hidden.iter().any(|above| path.starts_with(above)));
        Self::Own { folder: folder.to_owned(), hidden }
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Own { folder, .. } => Some(folder),
            Self::Shared => None,
        }
    }

    pub fn hidden(&self) -> &[PathBuf] {
        match self {
            Self::Own { hidden, .. } => hidden,
            Self::Shared => &[],
        }
    }
}

/// By their real names. None of them lies in another.
pub fn users_folders() -> Vec<PathBuf> {
    let all = ["/tmp".into(), "/var/tmp".into(), std::env::temp_dir()];
    let real = all.iter().filter_map(|folder: &PathBuf| folder.canonicalize().ok());
    folders::outermost(real.filter(|folder| folder.parent().is_some()).collect())
}
