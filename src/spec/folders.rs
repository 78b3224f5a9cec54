//! Which files of a folder are its spec, and where the project's rules for it are.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::FileKind;
use crate::sys::git::{self, Git};
use crate::sys::{Error, Result, files};

const DOCUMENTS: [&str; 4] = ["md", "markdown", "txt", "rst"];
/// Languages that are only written to define an interface.
const INTERFACES: [&str; 7] = ["graphql", "graphqls", "gql", "proto", "thrift", "avsc", "wsdl"];
/// OpenSpec's capabilities may be nested, and so are exported wikis.
const DEEPEST: usize = 6;

/// The tool that laid a folder out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    SpecKit,
    Kiro,
    OpenSpec,
}

/// Why a file in a spec's folder is no part of the spec.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    NotOfLayout,
    Link,
    Ignored,
    NoDocument,
}

impl Layout {
    pub fn of(folder: &Path) -> Option<Self> {
        let has = |name: &str| folder.join(name).is_file();
        let is_in = |parent: &str| folder.parent().is_some_and(|above| above.ends_with(parent));
        if has("proposal.md") && (is_in("openspec/changes") || has(".openspec.yaml")) {
            Some(Self::OpenSpec)
        } else if is_in(".kiro/specs")
            && ["requirements.md", "bugfix.md", "design.md"].into_iter().any(has)
        {
            Some(Self::Kiro)
        } else if has("spec.md") && is_in("specs") && is_of_spec_kit(folder) {
            Some(Self::SpecKit)
        } else {
            None
        }
    }

    /// Its files in the order of reading. A name that ends with `/` stands for all below it.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::SpecKit => &[
                "spec.md",
                "plan.md",
                "research.md",
                "data-model.md",
                "contracts/",
                "quickstart.md",
                "tasks.md",
            ],
            Self::Kiro => &["requirements.md", "bugfix.md", "design.md", "tasks.md"],
            Self::OpenSpec => &["proposal.md", "specs/", "design.md", "tasks.md"],
        }
    }

    /// The project's rules for the spec in `folder`.
    pub fn rules(self, folder: &Path) -> Vec<PathBuf> {
        let above = folder.ancestors().nth(2).unwrap_or(folder);
        match self {
            Self::SpecKit => vec![above.join(".specify/memory/constitution.md")],
            Self::Kiro => {
                let all = files_below(&above.join("steering"), DEEPEST);
                all.into_iter().filter(|path| is_document(path)).collect()
            }
            Self::OpenSpec => vec![above.join("config.yaml"), above.join("project.md")],
        }
    }
}

pub fn is_document(path: &Path) -> bool {
    let is_text =
        |ending: &std::ffi::OsStr| DOCUMENTS.iter().any(|it| ending.eq_ignore_ascii_case(it));
    path.extension().is_some_and(is_text) && !is_grilled(path) && !is_tickets(path)
}

/// Whether the file at `way` from a spec's folder defines an interface, and is no document.
pub(super) fn is_contract(way: &Path) -> bool {
    let name = way.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
    let is_named_so = stem.split(|c: char| !c.is_alphabetic()).any(|word| {
        ["api", "apis", "swagger", "schema", "schemas"].iter().any(|end| word.ends_with(end))
    });
    let is_among_contracts = way.iter().rev().skip(1).any(|folder| folder == "contracts");
    INTERFACES.contains(&ending)
        || (["yaml", "yml", "json"].contains(&ending) && is_named_so)
        || (is_among_contracts && !DOCUMENTS.contains(&ending))
}

/// The contracts in the folder of `first`, and below it.
pub(super) fn contracts(first: &Path) -> Result<Vec<PathBuf>> {
    let folder = first.parent().unwrap_or(first);
    let mut all = files_below(folder, DEEPEST);
    all.retain(|path| path.strip_prefix(folder).is_ok_and(is_contract) && is_plain_file(path));
    as_public_as(first, all)
}

/// The files in and below `folder` that are neither `taken` nor jeff's own, each with the reason.
pub fn left_out(folder: &Path, taken: &[&PathBuf]) -> Vec<(PathBuf, LeftOut)> {
    let is_source = |path: &Path| taken.contains(&&path.with_added_extension("md"));
    let is_jeffs = |path: &Path| {
        is_grilled(path) || is_tickets(path) || path.extension().is_some_and(|it| it == "imported")
    };
    let layout = Layout::of(folder);
    let with_reason = |path: PathBuf| {
        let way = path.strip_prefix(folder).unwrap_or(&path).to_owned();
        let is_named = |layout: Layout| layout.names().iter().any(|name| way.starts_with(name));
        let why = if path.is_symlink() {
            LeftOut::Link
        } else if is_contract(&way) || (is_document(&way) && layout.is_none_or(is_named)) {
            LeftOut::Ignored
        } else if is_document(&way) {
            LeftOut::NotOfLayout
        } else {
            LeftOut::NoDocument
        };
        (way, why)
    };
    let all = files_below(folder, DEEPEST).into_iter();
    all.filter(|path| !taken.contains(&path) && !is_jeffs(path) && !is_source(path))
        .map(with_reason)
        .collect()
}

/// Where `--to markdown` writes the tickets of `spec`.
pub fn tickets_file(spec: &Path) -> PathBuf {
    spec.with_extension("tickets.md")
}

fn is_tickets(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".tickets.md")
}

/// Where the grilled file of `spec` is, unless the user has named another place.
pub fn grilled_file(spec: &Path) -> PathBuf {
    spec.with_extension("grilled.md")
}

pub fn is_grilled(path: &Path) -> bool {
    path.to_string_lossy().ends_with(".grilled.md")
}

/// The documents that make up the spec in `folder`. The first one lies in the folder itself.
pub fn documents(folder: &Path) -> Result<Vec<PathBuf>> {
    let Some(layout) = Layout::of(folder) else { return plain_documents(folder) };
    // Otherwise the next file would name the spec, and start a second record.
    if let Some(main) = Some(folder.join(layout.names()[0])).filter(|main| main.is_symlink()) {
        let cause = format!("{} is a link, and jeff follows none in a folder", files::shown(&main));
        return Err(Error::new(cause).with_hint("Put the file itself in its place."));
    }
    let found = layout.names().iter().flat_map(|name| match name.strip_suffix('/') {
        Some(below) => documents_below(&folder.join(below), DEEPEST),
        None => vec![folder.join(name)],
    });
    let found: Vec<_> = found.filter(|path| is_plain_file(path)).collect();
    found.first().map_or(Ok(Vec::new()), |first| as_public_as(first, found.clone()))
}

fn plain_documents(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut all = documents_below(folder, DEEPEST);
    if !git::ignores(folder) {
        all = not_ignored(folder, all)?;
    }
    require_one_spec(folder, &all)?;
    all.sort_by_cached_key(|path| {
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().to_lowercase();
        let is_front_page = ["readme.", "index."].iter().any(|start| name.starts_with(start));
        let kind = if is_front_page { FileKind::Requirements } else { FileKind::of(&name) };
        (kind == FileKind::Tasks, name.contains('/'), kind, name)
    });
    match all.iter().position(|path| path.parent() == Some(folder)) {
        Some(first) => {
            all[..=first].rotate_right(1);
            Ok(all)
        }
        None => Err(Error::new(format!(
            "{} has no Markdown or text file of its own",
            files::shown(folder)
        ))
        .with_hint("Name the folder that the spec's main file is in, or the files themselves.")),
    }
}

/// Without those that git ignores, unless it ignores `first` too.
pub(super) fn as_public_as(first: &Path, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let visible = not_ignored(first.parent().unwrap_or(first), paths.clone())?;
    Ok(if visible != paths && git::ignores(first) { paths } else { visible })
}

/// Those of `paths` that git does not ignore. The grilled file, which is committed, copies them.
fn not_ignored(folder: &Path, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let Some(top) = git::top_level(folder).filter(|_| !paths.is_empty()) else { return Ok(paths) };
    let beneath = paths.iter().fold(folder, |above, path| {
        above.ancestors().find(|it| path.starts_with(it)).unwrap_or(top)
    });
    let visible: HashSet<_> = Git(beneath).visible_files(&[])?.into_iter().collect();
    paths.retain(|path| path.strip_prefix(beneath).is_ok_and(|name| visible.contains(name)));
    Ok(paths)
}

fn require_one_spec(folder: &Path, documents: &[PathBuf]) -> Result<()> {
    let mut below: Vec<_> = documents.iter().filter_map(|path| path.parent()).collect();
    below.dedup();
    let laid_out = below.into_iter().find(|below| Layout::of(below).is_some());
    let examined: Vec<_> = documents.iter().filter(|path| has_record(path)).collect();
    let example = laid_out.or(examined.get(1).map(|path| path.as_path()));
    example.map_or(Ok(()), |example| {
        let name = files::shown(folder);
        Err(Error::new(format!("{name} is a folder of specs, and not one spec"))
            .with_hint(format!("Name one of them, such as {}.", files::as_argument(example))))
    })
}

pub fn has_record(document: &Path) -> bool {
    grilled_file(document).exists()
}

fn documents_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut all = files_below(folder, depth);
    all.retain(|path| is_document(path) && is_plain_file(path));
    all
}

/// By name. Links are listed but not followed, since a clone could point one at anything.
fn files_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if depth == 0 || folder.is_symlink() {
        return Vec::new();
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let is_shown = |entry: &std::fs::DirEntry| {
        let name = entry.file_name();
        !name.as_encoded_bytes().starts_with(b".") && name != "node_modules"
    };
    let mut paths: Vec<_> = entries.filter(is_shown).map(|entry| entry.path()).collect();
    paths.sort();
    let within = |path: PathBuf| match path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        true => files_below(&path, depth - 1),
        false => vec![path],
    };
    paths.into_iter().flat_map(within).collect()
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.is_file())
}

/// Many projects have a `specs` folder of their own making.
fn is_of_spec_kit(folder: &Path) -> bool {
    ["../../.specify", "checklists"].iter().any(|sign| folder.join(sign).is_dir())
}
