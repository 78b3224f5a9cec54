//! What a commit holds that bears on its set-up.

use std::collections::{BTreeMap, BTreeSet};

use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::digest;

const LOCKFILES: [&str; 9] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "uv.lock",
    "poetry.lock",
    "Cargo.lock",
    "go.sum",
    "go.work.sum",
];
const MANIFESTS: [&str; 8] = [
    "package.json",
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Cargo.toml",
    "go.mod",
    "go.work",
];
/// These change what a package manager installs, or where.
const SETTINGS: [&str; 12] = [
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pnpmfile.cjs",
    ".nvmrc",
    ".node-version",
    ".python-version",
    ".tool-versions",
    ".gitignore",
    ".gitattributes",
    "uv.toml",
    "poetry.toml",
];
/// The files whose text is read, as git's patterns.
const READ: [&str; 14] = [
    "*requirements/*.txt",
    "*constraints/*.txt",
    "*package.json",
    "*pnpm-workspace.yaml",
    "*pyproject.toml",
    "*setup.py",
    "*setup.cfg",
    "*Cargo.toml",
    "*requirements*.txt",
    "*constraints*.txt",
    "Makefile",
    ".github/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
];

#[derive(Debug, Clone, Default)]
pub struct Manifests {
    /// Every path, with its mode and its object.
    objects: BTreeMap<String, String>,
    texts: BTreeMap<String, String>,
    /// In a stand-in, the files that are not as the user has committed them.
    edited: BTreeSet<String>,
}

impl Manifests {
    pub async fn read(git: AsyncGit<'_>, commit: &str) -> Result<Self> {
        let listing = git.run(&["ls-tree", "-r", "-z", commit]).await?;
        let entries = listing.split('\0').filter_map(|entry| entry.split_once('\t'));
        let objects = entries.map(|(object, path)| (path.to_owned(), object.to_owned())).collect();
        // One command prints them all, however many a workspace has.
        let lines = grep(git, &["-e", "", commit, "--"], &READ).await?;
        let (mut texts, prefix) = (BTreeMap::<String, String>::new(), format!("{commit}:"));
        for (path, line) in lines.split('\n').filter_map(|line| line.split_once('\0')) {
            let text = texts.entry(path.trim_start_matches(&prefix).to_owned()).or_default();
            text.extend([line, "\n"]);
        }
        Ok(Self { objects, texts, edited: BTreeSet::new() })
    }

    /// The first manifest or lockfile that holds a conflict marker.
    pub async fn conflicted(git: AsyncGit<'_>, commit: &str) -> Result<Option<String>> {
        let names = LOCKFILES.iter().chain(&MANIFESTS).chain(&SETTINGS).chain(&[".txt"]);
        let patterns: Vec<_> = names.map(|name| format!("*{name}")).collect();
        let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
        let found = grep(git, &["-l", "-e", "^<<<<<<< ", commit, "--"], &patterns).await?;
        let mut paths = found.split('\0').filter_map(|found| Some(found.split_once(':')?.1));
        Ok(paths.find(|path| steers_set_up(path) && !is_sample(path)).map(str::to_owned))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.objects.keys().map(String::as_str)
    }

    pub fn has(&self, path: &str) -> bool {
        self.objects.contains_key(path)
    }

    /// Its mode, kind and hash.
    pub fn object(&self, path: &str) -> Option<&str> {
        self.objects.get(path).map(String::as_str)
    }

    /// The paths that are not the same in `other`.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed = self.paths().filter(|path| self.object(path) != other.object(path));
        changed.chain(other.paths().filter(|path| !self.has(path)))
    }

    /// With no `object`, the file is removed.
    pub fn edit(&mut self, path: &str, object: Option<&str>, text: &str) {
        self.edited.insert(path.to_owned());
        self.objects.remove(path);
        self.texts.remove(path);
        self.objects.extend(object.map(|object| (path.to_owned(), object.to_owned())));
        self.texts.extend((!text.is_empty()).then(|| (path.to_owned(), text.to_owned())));
    }

    pub fn edited(&self) -> impl Iterator<Item = &str> {
        self.edited.iter().map(String::as_str)
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.texts.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// Stays the same while nothing changes that a package manager reads.
    pub fn set_up_digest(&self) -> String {
        // An editable install notes which packages there are, and fails without a file that it names.
        let counts_by_name = |path: &str| {
            let name = split(path).1;
            name == "__init__.py" || name.starts_with("README") || name.starts_with("LICEN")
        };
        let parts = self.objects.iter().filter_map(|(path, object)| {
            if steers_set_up(path) || object.starts_with("160000") {
                Some(format!("{path}\0{object}\0"))
            } else {
                counts_by_name(path).then(|| format!("{path}\0"))
            }
        });
        digest(parts.collect::<String>())
    }

    /// Stays the same while no file changes, but for jeff's own.
    pub fn whole_digest(&self) -> String {
        let own = self.objects.iter().filter(|(path, _)| !path.starts_with(".jeff/"));
        digest(own.flat_map(|(path, object)| [path, "\0", object, "\0"]).collect::<String>())
    }

    #[cfg(test)]
    pub fn of(files: &[(&str, &str)]) -> Self {
        let texts: BTreeMap<_, _> =
            files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect();
        let object = |(path, text): (&String, _)| (path.clone(), format!("100644 blob {text}"));
        Self { objects: texts.iter().map(object).collect(), texts, edited: BTreeSet::new() }
    }
}

async fn grep(git: AsyncGit<'_>, query: &[&str], patterns: &[&str]) -> Result<String> {
    let plain = "grep -z --text --no-color --no-line-number --no-column --no-recurse-submodules";
    let words: Vec<_> = plain.split(' ').chain(query.iter().chain(patterns).copied()).collect();
    Ok(git.ask(&words).await?.unwrap_or_default())
}

pub fn is_lockfile(path: &str) -> bool {
    LOCKFILES.contains(&split(path).1)
}

pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&split(path).1) || is_requirements(path)
}

pub fn is_requirements(path: &str) -> bool {
    path.ends_with(".txt") && (path.contains("requirements") || path.contains("constraints"))
}

/// Whether it lies among examples, fixtures or other people's code.
pub fn is_sample(path: &str) -> bool {
    const FOLDERS: &str = "node_modules vendor third_party fixtures __fixtures__ testdata test \
                           tests example examples samples templates doc docs fuzz benches";
    let is_one = |part: &str| FOLDERS.split(' ').any(|name| name == part);
    split(path).0.split('/').any(|part| part.starts_with('.') || is_one(part))
}

fn steers_set_up(path: &str) -> bool {
    is_manifest(path)
        || is_lockfile(path)
        || SETTINGS.contains(&split(path).1)
        || path.contains(".yarn/")
        || [".patch", ".tgz", ".whl"].iter().any(|end| path.ends_with(end))
}

/// Its folder, which is empty at the top, and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub fn lies_in(path: &str, folder: &str) -> bool {
    std::path::Path::new(path).starts_with(folder)
}
