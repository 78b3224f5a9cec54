//! Finds the projects in a commit, and the package manager of each.

use serde_json::Value;

use super::manifests::{Manifests, is_manifest, is_requirements, is_sample, join, lies_in, split};

/// How many folders down a project may lie.
const DEEPEST: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Npm,
    Pnpm,
    Yarn,
    /// Yarn from version 2, whose flags differ.
    Berry,
    Uv,
    Poetry,
    Pip,
    Cargo,
    Go,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
    Rust,
    Go,
}

/// A workspace is one project, with all its members.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub manifests: &'a Manifests,
    /// Empty at the top of the repository.
    pub folder: &'a str,
    pub manager: Manager,
}

impl Manager {
    pub fn language(self) -> Language {
        match self {
            Self::Npm | Self::Pnpm | Self::Yarn | Self::Berry => Language::JavaScript,
            Self::Uv | Self::Poetry | Self::Pip => Language::Python,
            Self::Cargo => Language::Rust,
            Self::Go => Language::Go,
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn | Self::Berry => "yarn",
            Self::Uv => "uv",
            Self::Poetry => "poetry",
            Self::Pip => "pip",
            Self::Cargo => "cargo",
            Self::Go => "go",
        }
    }

    fn lockfiles(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package-lock.json", "npm-shrinkwrap.json"],
            Self::Pnpm => &["pnpm-lock.yaml"],
            Self::Yarn | Self::Berry => &["yarn.lock"],
            Self::Uv => &["uv.lock"],
            Self::Poetry => &["poetry.lock"],
            Self::Pip => &[],
            Self::Cargo => &["Cargo.lock"],
            Self::Go => &["go.sum"],
        }
    }
}

/// The language of a manifest.
pub fn language_of(path: &str) -> Option<Language> {
    match split(path).1 {
        "package.json" | "pnpm-workspace.yaml" => Some(Language::JavaScript),
        "pyproject.toml" | "setup.py" | "setup.cfg" => Some(Language::Python),
        "Cargo.toml" => Some(Language::Rust),
        "go.mod" => Some(Language::Go),
        _ => is_requirements(path).then_some(Language::Python),
    }
}

/// Outer projects come first.
pub fn find(manifests: &Manifests) -> Vec<Project<'_>> {
    let depth = |path: &str| path.matches('/').count();
    let paths = manifests.paths().filter(|path| is_manifest(path) && !is_sample(path));
    let mut paths: Vec<_> = paths.filter(|path| depth(path) <= DEEPEST).collect();
    paths.sort_by_key(|path| depth(path));
    let mut found: Vec<Project> = Vec::new();
    for path in paths {
        let (Some(language), (folder, name)) = (language_of(path), split(path)) else { continue };
        let folder = match split(folder) {
            (above, "requirements") => above,
            // These two names are common where there is nothing to install.
            _ if name == "setup.cfg" => continue,
            _ if name == "setup.py" && !manifests.text(path).contains("setup(") => continue,
            _ => folder,
        };
        let project = Project { manifests, folder, manager: manager(manifests, folder, language) };
        let holds_it = |outer: &Project| {
            let is_member = outer.is_workspace() && project.lockfile().is_none();
            outer.manager.language() == language
                && (outer.folder == folder || (is_member && lies_in(folder, outer.folder)))
        };
        if !found.iter().any(holds_it) {
            found.push(project);
        }
    }
    found
}

fn manager(manifests: &Manifests, folder: &str, language: Language) -> Manager {
    let has = |name| manifests.has(&join(folder, name));
    let text = |name| manifests.text(&join(folder, name));
    let package: Value = serde_json::from_str(text("package.json")).unwrap_or_default();
    let named = package["packageManager"].as_str().unwrap_or_default();
    let is_berry =
        has(".yarnrc.yml") || named.starts_with("yarn@") && !named.starts_with("yarn@1.");
    let yarn = if is_berry { Manager::Berry } else { Manager::Yarn };
    match language {
        Language::JavaScript if named.starts_with("npm@") => Manager::Npm,
        Language::JavaScript if named.starts_with("pnpm@") => Manager::Pnpm,
        Language::JavaScript if named.starts_with("yarn@") => yarn,
        Language::JavaScript if has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") => {
            Manager::Pnpm
        }
        Language::JavaScript if has("yarn.lock") => yarn,
        Language::JavaScript => Manager::Npm,
        Language::Python if has("uv.lock") => Manager::Uv,
        Language::Python if has("poetry.lock") => Manager::Poetry,
        Language::Python if text("pyproject.toml").contains("[tool.poetry") => Manager::Poetry,
        Language::Python if text("pyproject.toml").contains("[tool.uv") => Manager::Uv,
        Language::Python => Manager::Pip,
        Language::Rust => Manager::Cargo,
        Language::Go => Manager::Go,
    }
}

impl<'a> Project<'a> {
    pub fn has(self, name: &str) -> bool {
        self.manifests.has(&join(self.folder, name))
    }

    pub fn text(self, name: &str) -> &'a str {
        self.manifests.text(&join(self.folder, name))
    }

    pub fn package(self) -> Value {
        serde_json::from_str(self.text("package.json")).unwrap_or_default()
    }

    pub fn pyproject(self) -> Value {
        toml::from_str(self.text("pyproject.toml")).unwrap_or_default()
    }

    /// Its path from the top, if one is committed.
    pub fn lockfile(self) -> Option<String> {
        let name = self.manager.lockfiles().iter().find(|name| self.has(name))?;
        Some(join(self.folder, name))
    }

    pub fn is_workspace(self) -> bool {
        match self.manager {
            Manager::Npm | Manager::Yarn | Manager::Berry => {
                !self.package()["workspaces"].is_null()
            }
            Manager::Pnpm => self.has("pnpm-workspace.yaml"),
            Manager::Uv => self.text("pyproject.toml").contains("[tool.uv.workspace]"),
            Manager::Cargo => self.text("Cargo.toml").contains("[workspace"),
            Manager::Poetry | Manager::Pip | Manager::Go => false,
        }
    }

    /// Whether `path` is a manifest of its own or of a member.
    pub fn owns(self, path: &str) -> bool {
        let folder = split(path).0;
        let is_own = folder == self.folder || folder == join(self.folder, "requirements");
        language_of(path) == Some(self.manager.language())
            && (is_own || self.is_workspace() && lies_in(path, self.folder))
    }

    /// Whether set-up builds or copies the project's own code, so that any file may change its result.
    pub fn set_up_reads_sources(self) -> bool {
        let has_addon = || self.manifests.paths().any(|path| split(path).1 == "binding.gyp");
        self.own_texts().any(|(path, text)| reads_sources(path, text))
            || self.manager.language() == Language::JavaScript && has_addon()
    }

    /// Whether installing it copies a folder of the repository, where npm would link to that.
    pub fn copies_sources(self) -> bool {
        let is_local = |(path, text): (&str, &str)| match split(path).1 {
            "package.json" => serde_json::from_str(text).is_ok_and(|it| has_local_dependency(&it)),
            _ => reads_sources(path, text),
        };
        [Manager::Pnpm, Manager::Yarn, Manager::Berry].contains(&self.manager)
            && self.own_texts().any(is_local)
    }

    /// Its manifests and those of its members.
    pub fn own_texts(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.manifests.texts().filter(move |(path, _)| self.owns(path))
    }

    /// `script` as it is run from the top.
    pub fn inside(self, script: &str) -> String {
        inside(self.folder, script)
    }
}

pub fn inside(folder: &str, script: &str) -> String {
    match folder {
        "" => script.to_owned(),
        // Without the dot, `cd` would take a dash for a flag.
        _ if folder.starts_with('-') => inside(&format!("./{folder}"), script),
        _ => format!("(cd {} && {script})", shell_words::quote(folder)),
    }
}

/// The names of the scripts that installing a package runs, in their order. Husky only sets up hooks.
pub fn install_scripts(package: &Value) -> impl Iterator<Item = &'static str> {
    let hooks = "preinstall install postinstall prepublish preprepare prepare postprepare";
    let counts = |script: &str| !["husky", "husky install"].contains(&script);
    hooks.split(' ').filter(move |hook| package["scripts"][hook].as_str().is_some_and(counts))
}

fn reads_sources(path: &str, text: &str) -> bool {
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
    match split(path).1 {
        "package.json" => {
            let package: Value = serde_json::from_str(text).unwrap_or_default();
            install_scripts(&package).next().is_some() || has_local_dependency(&package)
        }
        "pnpm-workspace.yaml" => mentions(&["injectWorkspacePackages", "file:"]),
        // It is a program, and may read anything.
        "setup.py" => true,
        "pyproject.toml" | "setup.cfg" => mentions(&[
            "dynamic",
            "attr:",
            "maturin",
            "scikit",
            "meson",
            "Cython",
            "ext-modules",
            "cmdclass",
            ".hooks",
            "backend-path",
            "poetry.build",
            "force-include",
            "file:",
            "{ path",
            "{path",
            "{ file",
            "{file",
            "editable = false",
            "setuptools-rust",
        ]),
        "Cargo.toml" | "go.mod" => false,
        _ => text.lines().map(str::trim).any(|line| {
            let is_path = line.starts_with('.') || line.contains('/') && !line.contains("://");
            let includes_other = line.starts_with("-r") || line.starts_with("-c");
            let is_other_editable = line.starts_with("-e") && !matches!(line, "-e ." | "-e ./");
            !line.starts_with('#')
                && (is_path && !line.starts_with('-')
                    || line.contains("file:")
                    || is_other_editable
                    || includes_other && !is_requirements(&join(split(path).0, line)))
        }),
    }
}

fn has_local_dependency(package: &Value) -> bool {
    let kinds = ["dependencies", "devDependencies", "optionalDependencies", "dependenciesMeta"];
    let ranges =
        kinds.iter().filter_map(|kind| package[kind].as_object()).flat_map(|all| all.values());
    let is_local =
        |range: &str| ["file:", "portal:", "."].iter().any(|start| range.starts_with(start));
    ranges.into_iter().any(|range| range.as_str().is_none_or(is_local))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_or_a_sample_is_no_project_of_its_own() {
        let manifests = Manifests::of(&[
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            ("yarn.lock", ""),
            ("packages/a/package.json", "{}"),
            ("site/package.json", "{}"),
            ("site/pnpm-lock.yaml", ""),
            ("api/requirements/dev.txt", ""),
            ("examples/a/go.mod", ""),
        ]);
        let found: Vec<_> = find(&manifests).iter().map(|one| (one.folder, one.manager)).collect();
        assert_eq!(found, [("", Manager::Yarn), ("site", Manager::Pnpm), ("api", Manager::Pip)]);
    }

    #[test]
    fn set_up_that_builds_or_copies_the_project_reads_its_sources() {
        for (path, text, reads) in [
            ("package.json", r#"{"scripts": {"prepare": "tsc"}}"#, true),
            ("package.json", r#"{"dependencies": {"a": "file:a"}}"#, true),
            ("package.json", r#"{"main": "./a.js", "scripts": {"prepare": "husky"}}"#, false),
            ("requirements.txt", ".", true),
            ("requirements.txt", "-r pins.txt", true),
            ("requirements-dev.txt", "-e .\n-r requirements.txt\nsix==1.16", false),
        ] {
            assert_eq!(reads_sources(path, text), reads, "{text}");
        }
    }
}
