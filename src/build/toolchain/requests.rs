//! What a builder's request for a package comes to. Its name is only ever text.

use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::manifests::{join, split};
use super::projects::{Language, Manager, Project, inside};
use super::scripts::{DEV_REQUIREMENTS, POETRY, REQUIREMENTS};
use crate::sys::text::pattern;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PackageRequest {
    pub name: String,
    pub version: Option<String>,
    pub manifest: String,
    pub is_dev: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Addition {
    /// A command, run from the top, that changes the manifest and the lockfile.
    Run(String),
    /// pip has no such command.
    Write { file: String, text: String },
}

impl PackageRequest {
    /// The error tells the builder what to ask instead.
    pub(super) fn addition(&self, projects: &[Project]) -> Result<Addition, String> {
        let manifest = self.manifest.trim().trim_start_matches("./");
        let holds_it =
            |project: &&Project| project.manifests.has(manifest) && project.owns(manifest);
        let project = *projects.iter().rfind(holds_it).ok_or(
            "`manifest` must be the path of a manifest that is committed, such as package.json",
        )?;
        let spec = self.spec(project.manager.language())?;
        let folder = split(manifest).0;
        let is_root_of_many = project.is_workspace() && folder == project.folder;
        let is_locked = project.lockfile().is_some();
        let flag = |is_on: bool, flag: &'static str| if is_on { flag } else { "" };
        let poetry = format!("{POETRY} add --lock --no-interaction");
        let (command, more, dev) = match project.manager {
            Manager::Npm if is_locked => {
                ("npm install --package-lock-only --ignore-scripts --no-audit --no-fund", "", " -D")
            }
            Manager::Npm => {
                ("npm install --no-package-lock --ignore-scripts --no-audit", "", " -D")
            }
            Manager::Pnpm => {
                ("pnpm add --lockfile-only --ignore-scripts", flag(is_root_of_many, " -w"), " -D")
            }
            Manager::Yarn => ("yarn add --ignore-scripts", flag(is_root_of_many, " -W"), " -D"),
            Manager::Berry => ("yarn add --mode update-lockfile", "", " -D"),
            Manager::Uv => ("uv add --no-sync", "", " --dev"),
            Manager::Poetry => (poetry.as_str(), "", " --group dev"),
            Manager::Cargo => ("cargo add", "", " --dev"),
            Manager::Go => ("go get", "", ""),
            Manager::Pip => return self.for_pip(project, manifest, &spec),
        };
        let (dev, spec) = (flag(self.is_dev, dev), shell_words::quote(&spec));
        Ok(Addition::Run(inside(folder, &format!("{command}{more}{dev} {spec}"))))
    }

    /// A name in the registry, which no package manager can take for a flag, a path or an address.
    fn spec(&self, language: Language) -> Result<String, String> {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:\^|~=?|[<>=]=?)?v?[0-9]+(?:\.[0-9x*]+)*(?:-?[a-z]+[.0-9]*)?$")
        });
        let (name, word) = (self.name.trim(), "[A-Za-z0-9][A-Za-z0-9._-]*");
        let form = match language {
            Language::JavaScript => format!("^(?:@{word}/)?{word}$"),
            Language::Python => format!(r"^{word}(?:\[{word}(?:,{word})*\])?$"),
            Language::Rust => format!("^{word}$"),
            Language::Go => format!(r"^{word}\.{word}(?:/{word})+$"),
        };
        let archives = [".tgz", ".tar", ".gz", ".bz2", ".xz", ".zip", ".whl"];
        if !pattern(&form).is_match(name) || archives.iter().any(|end| name.ends_with(end)) {
            return Err("`name` must be a package's name in its registry, and nothing more".into());
        }
        let version = self.version.as_deref().map(str::trim);
        let Some(version) = version.filter(|version| !["", "latest", "*"].contains(version)) else {
            return Ok(name.to_owned());
        };
        if !VERSION.is_match(version) {
            return Err(
                "`version` must be null, or one version such as 1.2.3, ^1.2 or >=1.2".into()
            );
        }
        let is_bare = version.starts_with(|first: char| first.is_ascii_digit());
        Ok(match language {
            Language::Python if is_bare => format!("{name}=={version}"),
            Language::Python => format!("{name}{}", version.replace('^', ">=")),
            Language::Go if is_bare => format!("{name}@v{version}"),
            Language::JavaScript | Language::Rust | Language::Go => format!("{name}@{version}"),
        })
    }

    fn for_pip(&self, project: Project, manifest: &str, spec: &str) -> Result<Addition, String> {
        let old = project.manifests.text(manifest);
        let mut installed = REQUIREMENTS.iter().chain(&DEV_REQUIREMENTS);
        let text = if installed.any(|file| join(project.folder, file) == manifest) {
            let name = |line: &str| {
                let end = line.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
                line[..end.unwrap_or(line.len())].to_lowercase().replace('_', "-")
            };
            let others = old.lines().filter(|line| name(line) != name(spec));
            Some(others.chain([spec]).flat_map(|line| [line, "\n"]).collect())
        } else if self.is_dev {
            with_entry(old, "project.optional-dependencies", "(?:dev|tests?)", spec)
                .or_else(|| with_entry(old, "dependency-groups", "dev", spec))
                .or_else(|| {
                    with_entry(
                        &format!("{old}\n[dependency-groups]\n"),
                        "dependency-groups",
                        "dev",
                        spec,
                    )
                })
        } else {
            with_entry(old, "project", "dependencies", spec)
        };
        let text = text
            .ok_or("jeff cannot add to this manifest. Edit it yourself, and jeff installs that")?;
        Ok(Addition::Write { file: manifest.to_owned(), text })
    }
}

/// `text` with `entry` first in a list of one TOML table. A missing list with a plain name is made.
fn with_entry(text: &str, table: &str, key: &str, entry: &str) -> Option<String> {
    let heading = format!("[{table}]\n");
    let start = text.find(&heading)? + heading.len();
    let end = text[start..].find("\n[").map_or(text.len(), |end| start + end);
    let (place, new) = match pattern(&format!(r"(?m)^{key} *= *\[")).find(&text[start..end]) {
        Some(list) => {
            let place = start + list.end();
            let new = match text[place..].chars().next() {
                Some('\n') => format!("\n    \"{entry}\","),
                Some(']') => format!("\"{entry}\""),
                _ => format!("\"{entry}\", "),
            };
            (place, new)
        }
        None if key.contains('|') => return None,
        None => {
            (start + text[start..end].trim_end().len(), format!("\n{key} = [\n    \"{entry}\",\n]"))
        }
    };
    let rest = if place == text.len() { "\n" } else { &text[place..] };
    let changed = format!("{}{new}{rest}", &text[..place]);
    toml::from_str::<toml::Table>(&changed).is_ok().then_some(changed)
}

#[cfg(test)]
mod tests {
    use super::super::{Manifests, projects};
    use super::*;

    fn add(manifest: &str, text: &str, name: &str, version: &str) -> Result<Addition, String> {
        let (name, version) = (name.into(), Some(version.into()));
        let request = PackageRequest { name, version, manifest: manifest.into(), is_dev: false };
        request.addition(&projects::find(&Manifests::of(&[(manifest, text)])))
    }

    #[test]
    fn a_name_is_never_a_flag_a_command_a_path_or_an_address() {
        for manifest in ["package.json", "requirements.txt", "Cargo.toml", "go.mod"] {
            for bad in
                ["-g", "a b", "a;b", "$(a)", "../a", "a/b", "a.tgz", "a\n-e .", "file:a", "a@b"]
            {
                assert!(add(manifest, "", bad, "").is_err(), "{manifest} {bad}");
                assert!(add(manifest, "", "a", bad).is_err(), "{manifest} {bad}");
            }
        }
        let quoted = "(cd core && cargo add 'itoa@>=1')".to_owned();
        assert_eq!(add("core/Cargo.toml", "", "itoa", ">=1"), Ok(Addition::Run(quoted)));
    }

    #[test]
    fn a_package_for_pip_is_written_into_its_manifest() {
        for (file, old, new) in [
            ("requirements.txt", "Six==1\nidna\n", "idna\nsix==2\n"),
            (
                "pyproject.toml",
                "[project]\ndependencies = [\"a\"]\n",
                "[project]\ndependencies = [\"six==2\", \"a\"]\n",
            ),
            (
                "pyproject.toml",
                "[project]\nname = \"a\"\n",
                "[project]\nname = \"a\"\ndependencies = [\n    \"six==2\",\n]\n",
            ),
        ] {
            assert_eq!(
                add(file, old, "six", "2"),
                Ok(Addition::Write { file: file.into(), text: new.into() })
            );
        }
    }
}
