//! Where a spec's files are.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::cookoff::grilled::Stamp;
use crate::spec::sources::{self, OtherFiles, Sources};
use crate::spec::{self, Line, Spec, folders};
use crate::sys::text::{digest, slug};
use crate::sys::{Context, Error, Result, files};
use crate::workspace::Workspace;
use crate::workspace::paths::{COOKOFFS, PASTED_SPECS};

/// All paths are absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SpecPaths {
    /// The project that the agents read.
    pub workspace: Workspace,
    /// Its one file, or the first of several.
    pub spec: PathBuf,
    pub others: OtherFiles,
    /// The grilled file, if the user named that instead of the spec.
    pub named_grilled: Option<PathBuf>,
}

impl SpecPaths {
    pub fn new(workspace: Workspace, spec: PathBuf) -> Self {
        Self { workspace, spec, others: OtherFiles::AsRecorded, named_grilled: None }
    }

    /// `path` is a file or a folder. A later file of an examined spec stands for that spec.
    pub fn of(path: &Path) -> Result<Self> {
        let own = Self::as_named(path)?;
        Ok(own.whole_spec().unwrap_or(own))
    }

    fn whole_spec(&self) -> Option<Self> {
        if self.others == OtherFiles::Folder || folders::has_record(&self.spec) {
            return None;
        }
        let above = self.spec.ancestors().skip(1).take_while(|it| it.starts_with(self.root()));
        let beside = above.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let holder = |grilled: PathBuf| {
            let recorded = spec::read_grilled(&grilled).ok()?;
            let whole = Self::as_named(&spec_behind(&grilled)).ok()?;
            let holds_it =
                whole.sources(&recorded).ok()?.paths().skip(1).any(|it| *it == self.spec);
            holds_it.then_some(whole)
        };
        let records = beside.map(|entry| entry.path()).filter(|path| folders::is_grilled(path));
        records.filter(|grilled| sources::is_of_several_files(grilled)).find_map(holder)
    }

    fn as_named(path: &Path) -> Result<Self> {
        let path = path.canonicalize().cannot("read", path)?;
        let (spec, others) = match path.is_dir() {
            true => (sources::first_in(&path)?, OtherFiles::Folder),
            false => (path, OtherFiles::AsRecorded),
        };
        Ok(Self { others, ..Self::new(Workspace::of_spec(&spec)?, spec) })
    }

    /// Several files as one spec, which goes by the name of the first.
    pub fn of_several(first: &Path, others: &[PathBuf]) -> Result<Self> {
        if let Some(folder) = Some(first).filter(|first| first.is_dir()) {
            let cause = format!("{} is a folder, which is a whole spec", files::shown(folder));
            return Err(Error::usage(cause).with_hint("Name one folder, or only files."));
        }
        let paths = Self::as_named(first)?;
        Ok(Self { others: OtherFiles::Named(sources::companions(&paths.spec, others)?), ..paths })
    }

    /// `path` is a spec, or its grilled file.
    pub fn behind(path: &Path) -> Result<Self> {
        let spec = spec_behind(path);
        let named_grilled = (spec != path).then(|| files::resolve(path)).transpose()?;
        Ok(Self { named_grilled, ..Self::of(&spec)? })
    }

    /// What names this spec in a command.
    pub fn named(&self) -> &Path {
        match self.others {
            OtherFiles::Folder => self.folder_of_spec(),
            OtherFiles::AsRecorded | OtherFiles::Named(_) => &self.spec,
        }
    }

    pub fn folder_of_spec(&self) -> &Path {
        self.spec.parent().unwrap_or(&self.spec)
    }

    /// `recorded` is the spec as it was last examined, or its grilled file.
    pub fn sources(&self, recorded: &str) -> Result<Sources> {
        Sources::find(&self.spec, &self.others, recorded)
    }

    /// The spec's text as it is now; see [`Self::sources`].
    pub fn read(&self, recorded: &str) -> Result<String> {
        self.sources(recorded)?.read()
    }

    /// The file that `line` of `spec` is in.
    pub fn file_at(&self, spec: &Spec, line: Line) -> PathBuf {
        spec.file_at(line).map_or_else(|| self.spec.clone(), |file| self.other_file(&file.name))
    }

    /// One of the spec's files, by its name in the spec.
    pub fn other_file(&self, name: &str) -> PathBuf {
        let path = self.folder_of_spec().join(name);
        files::resolve(&path).unwrap_or(path)
    }

    /// The way from the folder of `grilled` to the spec.
    pub fn way_from(&self, grilled: &Path) -> String {
        let way = pathdiff::diff_paths(&self.spec, grilled.parent().unwrap_or(grilled));
        way.as_ref().unwrap_or(&self.spec).to_string_lossy().into_owned()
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
        // It holds copies of the spec, which may be private.
        fs::set_permissions(&folder, Permissions::from_mode(0o700)).cannot("write", &folder)?;
        Ok(folder)
    }

    pub fn default_grilled(&self) -> PathBuf {
        folders::grilled_file(&self.spec)
    }
}

/// The spec that `path` was grilled from, or `path` itself if it is no grilled file.
pub fn spec_behind(path: &Path) -> PathBuf {
    // A spec may show a stamp as an example, but then it has a grilled file of its own.
    if path.is_dir() || folders::has_record(path) {
        return path.to_owned();
    }
    let stamp = spec::read_grilled(path).ok().and_then(|text| Stamp::read(&text));
    stamp.map_or_else(|| path.to_owned(), |stamp| spec_of(path, &stamp))
}

/// The spec of the same name beside it comes first, since the pair may have been copied or renamed.
pub fn spec_of(grilled: &Path, stamp: &Stamp) -> PathBuf {
    let named = grilled.with_file_name(&stamp.spec);
    let name = grilled.file_name().unwrap_or_default().to_string_lossy();
    let beside = name.strip_suffix(".grilled.md").map(|stem| match named.extension() {
        Some(extension) => grilled.with_file_name(format!("{stem}.{}", extension.display())),
        None => grilled.with_file_name(stem),
    });
    beside.filter(|beside| beside.is_file()).unwrap_or(named)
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
