//! What a project holds: its cookoffs, and the files that could be specs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cookoff::record::Journal;
use crate::cookoff::store::{CookoffHandle, SpecPaths};
use crate::spec::folders::{self, Layout, is_grilled};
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
    let files: Vec<_> = match Git(root).visible_files(&[]) {
        Ok(files) => files.iter().map(|file| root.join(file)).collect(),
        Err(_) => {
            root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        }
    };
    let is_state = |path: &Path| {
        path.starts_with(root.join(".jeff")) && !path.starts_with(root.join(PASTED_SPECS))
    };
    let is_spec = |path: &PathBuf| {
        let has_record = || {
            !is_grilled(path)
                && path.extension().is_some_and(|it| it == "md")
                && folders::has_record(path)
        };
        !is_state(path) && ((could_be_spec(path) && !belongs_to_a_tool(root, path)) || has_record())
    };
    let folders = root.join(COOKOFFS).read_dir().into_iter().flatten().flatten();
    let journalled = folders.filter_map(|folder| spec_of_journal(root, &folder.path()));
    let specs: BTreeSet<_> = files.into_iter().filter(is_spec).chain(journalled).collect();
    let mut entries = listings(root, specs);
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

fn spec_of_journal(root: &Path, folder: &Path) -> Option<PathBuf> {
    let journal = Journal::exists_in(folder).then(|| Journal::open(folder))?.ok()?;
    Some(root.join(&journal.state().spec_path)).filter(|spec| spec.is_file())
}

/// A spec of several files is listed once.
fn listings(root: &Path, files: BTreeSet<PathBuf>) -> Vec<Listing> {
    let (mut entries, mut others) = (Vec::new(), BTreeSet::new());
    for spec in files {
        let paths = SpecPaths::new(Workspace { root: root.to_owned() }, spec.clone());
        let has_record = paths.default_grilled().exists() || paths.folder().exists();
        if let Some(Ok(Some(handle))) = has_record.then(|| CookoffHandle::at(paths)) {
            let files = handle.cookoff().spec.files().iter().skip(1);
            others.extend(files.map(|file| handle.paths.other_file(&file.name)));
            entries.push(Listing::new(root, spec, standing(&handle)));
        } else {
            entries.push(Listing::new(root, spec, Standing::NotExamined));
        }
    }
    let mut folders = BTreeSet::new();
    entries.retain_mut(|entry| {
        if entry.standing != Standing::NotExamined {
            return true;
        }
        let mut above = entry.spec.ancestors().skip(1).take_while(|it| it.starts_with(root));
        let Some(folder) = above.find(|folder| Layout::of(folder).is_some()) else {
            return !others.contains(&entry.spec);
        };
        let is_listed = others.iter().any(|other| other.starts_with(folder));
        *entry = Listing::new(root, folder.to_owned(), Standing::NotExamined);
        !is_listed && folders.insert(entry.spec.clone())
    });
    entries
}

fn standing(handle: &CookoffHandle) -> Standing {
    let assessment = handle.assessment();
    let open = assessment.open().len();
    match assessment.finished {
        _ if handle.is_live() => Standing::Running { open },
        _ if handle.is_outdated() => Standing::Edited,
        true => {
            Standing::Finished { open, ready: assessment.is_ready(), offline: assessment.offline }
        }
        false => Standing::Stopped { open },
    }
}

/// Commands, templates and finished changes are Markdown too, and would bury the specs.
fn belongs_to_a_tool(root: &Path, path: &Path) -> bool {
    let path = path.strip_prefix(root).unwrap_or(path);
    let has = |name: &str| path.iter().any(|part| part == name);
    let is_hidden = path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    (is_hidden && !has("specs") && !has("plans"))
        || (has("openspec") && (has("archive") || !has("changes")))
}

fn could_be_spec(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_text = [".md", ".markdown", ".txt", ".rst"].iter().any(|ending| name.ends_with(ending));
    let is_usual = NOT_SPECS
        .iter()
        .any(|usual| name == *usual || name.split(['.', '-']).next() == Some(usual));
    is_text && !is_usual && !is_grilled(path) && path.is_file()
}
