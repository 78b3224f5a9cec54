//! What a project holds: its cookoffs, and the files that could be specs.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::cookoff::record::Journal;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::sys::git::Git;
use crate::workspace::Workspace;
use crate::workspace::paths::{COOKOFFS, PASTED_SPECS};

/// Documents that every project has, and that are not specs.
const NOT_SPECS: [&str; 12] = [
    "readme",
    "changelog",
    "license",
    "licence",
    "contributing",
    "agents",
    "claude",
    "skill",
    "security",
    "code_of_conduct",
    "requirements.txt",
    "cmakelists",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Listing {
    pub spec: PathBuf,
    /// From the project's root.
    pub name: String,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    Running { open: usize },
    Stopped { open: usize },
    Edited,
    Finished { open: usize, ready: bool, offline: bool },
    NotExamined,
}

/// Running cookoffs, then saved ones, then other documents; the latest first. `named` leads.
pub fn specs(root: &Path, named: Option<PathBuf>) -> Vec<Listing> {
    let folders =
        root.join(COOKOFFS).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = folders.filter_map(|folder| saved(root, &folder)).collect();
    let files: Vec<_> = match Git(root).visible_files() {
        Ok(files) => files.iter().map(|file| root.join(file)).collect(),
        Err(_) => {
            root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        }
    };
    let examined: Vec<_> = entries.iter().map(|entry| entry.spec.clone()).collect();
    let is_state = |path: &Path| {
        path.starts_with(root.join(".jeff")) && !path.starts_with(root.join(PASTED_SPECS))
    };
    let others = files
        .into_iter()
        .filter(|path| could_be_spec(path) && !is_state(path) && !examined.contains(path));
    entries.extend(others.map(|spec| Listing::new(root, spec, Standing::NotExamined)));
    entries.sort_by_cached_key(|entry| {
        let modified = entry.spec.metadata().and_then(|file| file.modified()).ok();
        let is_running = matches!(entry.standing, Standing::Running { .. });
        (!is_running, entry.standing == Standing::NotExamined, Reverse(modified))
    });
    if let Some(named) = named {
        let place = entries.iter().position(|entry| entry.spec == named);
        let known = place.map(|place| entries.remove(place));
        entries
            .insert(0, known.unwrap_or_else(|| Listing::new(root, named, Standing::NotExamined)));
    }
    entries
}

impl Listing {
    pub fn new(root: &Path, spec: PathBuf, standing: Standing) -> Self {
        Self {
            name: spec.strip_prefix(root).unwrap_or(&spec).display().to_string(),
            spec,
            standing,
        }
    }
}

fn saved(root: &Path, folder: &Path) -> Option<Listing> {
    let journal = Journal::exists_in(folder).then(|| Journal::open(folder))?.ok()?;
    let spec = root.join(&journal.state().spec_path);
    journal.state().exam().filter(|_| spec.is_file())?;
    let handle = CookoffHandle::new(
        SpecPaths { workspace: Workspace { root: root.to_owned() }, spec: spec.clone() },
        journal,
    );
    let assessment = handle.assessment();
    let open = assessment.open().len();
    let standing = match assessment.finished {
        _ if handle.is_live() => Standing::Running { open },
        _ if handle.is_outdated() => Standing::Edited,
        true => {
            Standing::Finished { open, ready: assessment.is_ready(), offline: assessment.offline }
        }
        false => Standing::Stopped { open },
    };
    Some(Listing::new(root, spec, standing))
}

fn could_be_spec(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_text = [".md", ".markdown", ".txt", ".rst"].iter().any(|ending| name.ends_with(ending));
    let is_usual = NOT_SPECS
        .iter()
        .any(|usual| name == *usual || name.split(['.', '-']).next() == Some(usual));
    is_text && !is_usual && !name.ends_with(".grilled.md") && path.is_file()
}
