//! Keeps the packages that a builder has added from running code while set-up has the network.
//!
//! For JavaScript, the user's own packages are installed first, as they always are. The rest go on
//! top with no scripts, and those run afterwards as tests do. For Python, only the user's own
//! packages may be built from source. Cargo and Go run nothing while they fetch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::commands::SetUpPlan;
use super::manifests::{Manifests, is_lockfile, is_manifest, split};
use super::projects::{Language, Manager, Project, language_of};
use super::scripts;
use crate::sys::Result;
use crate::sys::git::AsyncGit;

/// For a builder, below the output of a set-up that has failed.
pub const RULE: &str = "A package that a task adds gets no network for its install scripts, and a \
    Python one must have a wheel. If that is the cause, choose another package, or ask the Chef to \
    commit this one.";
/// The wheels that set-up has built so far, by their packages' names. All of those are the user's.
const BUILT: &str = r#"$(find "$PIP_CACHE_DIR/wheels" "$UV_CACHE_DIR"/sdists-* -maxdepth 7 -name '*-*-*-*-*.whl' ! -path '*/src/*' 2>/dev/null | sed 's,.*/,,; s,-.*,,')"#;

/// A package that has an install script.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Scripted {
    folder: PathBuf,
    name: String,
    version: String,
}

/// Whether `tasks` may want a package in `language` that `users` does not.
pub fn differ(users: &Manifests, tasks: &Manifests, language: Language) -> bool {
    let of_lockfile = |path| match split(path).1 {
        "uv.lock" | "poetry.lock" => Language::Python,
        "Cargo.lock" => Language::Rust,
        "go.sum" | "go.work.sum" => Language::Go,
        _ => Language::JavaScript,
    };
    tasks.differences(users).any(|path| {
        is_lockfile(path) && of_lockfile(path) == language
            || is_manifest(path) && language_of(path) == Some(language)
    })
}

/// Shell lines after which Python's package managers build only what the user has committed.
pub async fn wheels_only(git: AsyncGit<'_>, commit: &str, users: &Manifests) -> Result<String> {
    let mut names = Vec::new();
    for path in users.paths().filter(|path| ["uv.lock", "poetry.lock"].contains(&split(path).1)) {
        names.extend(without_wheels(&git.file_at(commit, path).await?.unwrap_or_default()));
    }
    Ok(format!(
        "own=$(printf '%s\\n' {} {BUILT} | sort -u | xargs); listed=$(echo $own | tr ' ' ,)\n\
         export PIP_ONLY_BINARY=:all: UV_NO_BUILD=1 POETRY_INSTALLER_ONLY_BINARY=:all:\n\
         test -z \"$own\" || export UV_NO_BINARY_PACKAGE=\"$own\" POETRY_INSTALLER_NO_BINARY=\"$listed\"\n",
        shell_words::join(names)
    ))
}

fn without_wheels(lockfile: &str) -> Vec<String> {
    let lock: Value = toml::from_str(lockfile).unwrap_or_default();
    let has_none = |package: &&Value| {
        package["wheels"].is_null() && !package["files"].to_string().contains(".whl")
    };
    let packages = lock["package"].as_array().into_iter().flatten().filter(has_none);
    packages.filter_map(|package| package["name"].as_str().map(str::to_owned)).collect()
}

impl SetUpPlan {
    /// `lines` are from [`wheels_only`].
    pub fn building_only_the_users(mut self, lines: &str, projects: &[Project]) -> Self {
        // A wheel can hold code that runs whenever Python starts, so new ones are installed last.
        if self.is_inferred {
            let make = |it: &Project| Some(it.inside(&scripts::environment(*it)?));
            let first = projects.iter().filter_map(make).chain(std::mem::take(&mut self.tools));
            self.installs.splice(..0, first.collect::<Vec<_>>());
        }
        let only_own = "pip install --only-binary :all: --no-binary ${listed:-:none:}";
        for command in self.installs.iter_mut().chain(&mut self.others) {
            *command = command
                .replace(" --compile-bytecode", if self.is_inferred { " --inexact" } else { "" })
                .replace("pip3 install", &only_own.replace("pip", "pip3"))
                .replace("pip install", only_own);
        }
        self.preamble += lines;
        self
    }

    /// It adds to what is installed, and runs no script.
    pub fn on_top_without_scripts(mut self, projects: &[Project]) -> Self {
        // That one would remove all that is there. It still has to say whether the lockfile is stale.
        let clean = self.installs.iter().filter(|command| command.contains("npm ci"));
        self.checks = clean.map(|command| command.replace("npm ci", "npm ci --dry-run")).collect();
        for command in self.installs.iter_mut().chain(&mut self.others) {
            *command = command.replace("npm ci", "npm install --no-save");
        }
        self.preamble += "export npm_config_ignore_scripts=true pnpm_config_ignore_scripts=true \
                          YARN_ENABLE_SCRIPTS=false\n";
        // Yarn refuses a setting that it does not know from version 2 on.
        if projects.iter().all(|project| project.manager != Manager::Berry) {
            self.preamble += "export YARN_IGNORE_SCRIPTS=true\n";
        }
        self
    }
}

/// Those that are installed in `tree`. `outputs` are the paths that set-up has left there.
pub fn scripted(tree: &Path, outputs: &[PathBuf]) -> BTreeSet<Scripted> {
    let lists = outputs.iter().filter_map(|path| match path.file_name()?.to_str()? {
        "node_modules" | "unplugged" => Some(tree.join(path)),
        ".yarn" => Some(tree.join(path).join("unplugged")),
        _ => None,
    });
    let (mut found, mut left) = (BTreeSet::new(), lists.collect::<Vec<_>>());
    while let Some(list) = left.pop() {
        let entries = list.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            let (folder, name) = (entry.path(), entry.file_name());
            let is_scope =
                name.as_encoded_bytes().starts_with(b"@") && list.ends_with("node_modules");
            left.push(if is_scope || name == ".pnpm" {
                folder.clone()
            } else {
                folder.join("node_modules")
            });
            let text = std::fs::read(folder.join("package.json")).unwrap_or_default();
            let package: Value = serde_json::from_slice(&text).unwrap_or_default();
            let has_hook = |hook| package["scripts"][hook].is_string();
            if ["preinstall", "install", "postinstall"].into_iter().any(has_hook)
                || folder.join("binding.gyp").exists()
            {
                let [name, version] = ["name", "version"]
                    .map(|key| package[key].as_str().unwrap_or_default().to_owned());
                let folder = folder.strip_prefix(tree).unwrap_or(&folder).to_owned();
                found.insert(Scripted { folder, name, version });
            }
        }
    }
    found
}

/// The commands that run the install scripts of `packages`.
pub fn running_scripts(packages: &[&Scripted], projects: &[Project]) -> Vec<String> {
    let is_javascript = |it: &&Project| it.manager.language() == Language::JavaScript;
    let projects = || projects.iter().filter(is_javascript);
    let command = |project: &Project| {
        let is_own = |package: &&&Scripted| {
            let around = projects().rfind(|it| package.folder.starts_with(it.folder));
            around.is_some_and(|it| it.folder == project.folder) && !package.name.starts_with('-')
        };
        let (rebuild, with_version) = match project.manager {
            Manager::Pnpm => ("pnpm rebuild", true),
            Manager::Berry => ("yarn rebuild", false),
            // The first Yarn has no such command, and lays packages out as npm does.
            Manager::Npm | Manager::Yarn => ("npm rebuild", true),
            Manager::Uv | Manager::Poetry | Manager::Pip | Manager::Cargo | Manager::Go => {
                return None;
            }
        };
        let named = |it: &&Scripted| {
            if with_version { format!("{}@{}", it.name, it.version) } else { it.name.clone() }
        };
        let names: BTreeSet<_> = packages.iter().filter(is_own).map(named).collect();
        (!names.is_empty())
            .then(|| project.inside(&format!("{rebuild} {}", shell_words::join(names))))
    };
    projects().filter_map(command).collect()
}
