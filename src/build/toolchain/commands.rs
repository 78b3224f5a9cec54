//! The commands of a repository, inferred or set.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock, Mutex};

use regex::{Captures, Regex};

use super::manifests::{Manifests, join};
use super::projects::{self, Language, Manager, Project};
use super::requests::{Addition, PackageRequest};
use super::snapshots::Snapshots;
use super::{lint, scripts};
use crate::sys::git::AsyncGit;
use crate::sys::text::{digest, pattern};
use crate::sys::{Result, env};
use crate::tasks::store::Store;

/// Each command runs at the top of a checkout, and goes to its own subfolder. Lint is settled
/// before the build, so that no task can drop it. Set-up follows each commit's own manifests.
#[derive(Debug)]
pub struct Toolchain {
    /// As it is at the start.
    pub set_up: Option<String>,
    /// Each is run by itself, so that one which is red already hides no other.
    pub linters: Vec<String>,
    /// What jeff proposes where no test command is set.
    pub usual_test: Option<String>,
    /// The user's own `setupCommand`. An empty one turns set-up off.
    named_set_up: Option<String>,
    /// The subfolders of the projects that a test command for others leaves out.
    left_out: Vec<String>,
    python_folders: Vec<String>,
    python_tools: Vec<String>,
    /// HEAD as the build began. What a commit has beyond that is a builder's.
    pub(super) users_commit: String,
    pub(super) snapshots: Snapshots,
    /// What the last few commits hold, since listing a large one takes long.
    pub(super) listings: Mutex<HashMap<String, Arc<Manifests>>>,
    /// What each checkout for work was last set up with.
    pub(super) installations: Mutex<HashMap<PathBuf, Installation>>,
    /// Held while set-up runs for a key, so that others wait for its snapshot.
    pub(super) turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Installation {
    pub key: String,
    pub outputs: Vec<PathBuf>,
}

/// The set-up of one commit.
#[derive(Default)]
pub(super) struct SetUpPlan {
    /// Shell lines that come before each command that has the network.
    pub preamble: String,
    /// Commands that only see whether a lockfile is stale.
    pub checks: Vec<String>,
    /// Commands whose whole result lies in the checkout.
    pub installs: Vec<String>,
    /// Commands that may leave something elsewhere, and so run in each checkout.
    pub others: Vec<String>,
    /// Commands that fetch the programs which the checks and the next commands need.
    pub tools: Vec<String>,
    /// Commands that do the project's own part again, without the network.
    pub rebuilds: Vec<String>,
    /// Whether files other than the manifests may change the result.
    pub reads_sources: bool,
    /// Whether the commands are all jeff's own.
    pub is_inferred: bool,
}

impl Toolchain {
    /// As HEAD has it. `test_command` is the one that is set, if any.
    pub async fn of(store: &Store, test_command: Option<&str>) -> Result<Self> {
        let git = AsyncGit(store.root());
        let users_commit = git.require_commit("HEAD").await?;
        let manifests = Manifests::read(git, &users_commit).await?;
        let config = store.workspace.config();
        let named = |key| config.text(key).map(|command| command.trim().to_owned());
        let folder = &digest(store.root().as_os_str().as_encoded_bytes())[..16];
        let snapshots = Snapshots(env::state_folder().join("set-ups").join(folder));
        let named = [named("setupCommand"), named("lintCommand")];
        let toolchain = Self::infer(&manifests, named, test_command, snapshots);
        let listings = Mutex::new([(users_commit.clone(), Arc::new(manifests))].into());
        Ok(Self { users_commit, listings, ..toolchain })
    }

    fn infer(
        manifests: &Manifests,
        [named_set_up, named_lint]: [Option<String>; 2],
        test_command: Option<&str>,
        snapshots: Snapshots,
    ) -> Self {
        let mut projects = projects::find(manifests);
        let left_out = left_out(&projects, test_command.unwrap_or_default());
        projects.retain(|project| !left_out.iter().any(|folder| folder == project.folder));
        let tests =
            projects.iter().filter_map(|project| Some(project.inside(&scripts::test(*project)?)));
        let others = [
            ("package.json", "npm test"),
            ("pyproject.toml", "python3 -m pytest"),
            // One Seatbelt sandbox cannot be started inside another.
            ("Package.swift", "swift test --disable-sandbox"),
            ("Makefile", "make test"),
        ];
        let other = others.into_iter().find(|(file, _)| manifests.has(file));
        let usual_test = all_of(tests.collect()).or(other.map(|(_, command)| command.to_owned()));
        let mut linters =
            named_lint.map_or_else(|| lint::commands(manifests, &projects), |own| vec![own]);
        linters.retain(|command| !command.is_empty());
        let lint = all_of(linters.clone());
        let checks = [test_command.or(usual_test.as_deref()), lint.as_deref()];
        let checks = checks.map(Option::unwrap_or_default).join(" ");
        let python =
            projects.iter().filter(|project| project.manager.language() == Language::Python);
        let mut toolchain = Self {
            set_up: None,
            linters,
            usual_test,
            named_set_up,
            left_out,
            python_folders: python.map(|project| project.folder.to_owned()).collect(),
            python_tools: lint::python_tools(manifests, &checks),
            users_commit: String::new(),
            snapshots,
            listings: Mutex::default(),
            installations: Mutex::default(),
            turns: Mutex::default(),
        };
        let plan = toolchain.plan(manifests);
        toolchain.set_up = all_of([plan.installs, plan.others].concat());
        toolchain
    }

    /// `command`, with the checkout's own Python environment active if it has one.
    pub fn activated(&self, command: &str) -> String {
        let inner = self.python_folders.iter().rev().filter(|folder| !folder.is_empty());
        let folders = inner.map(String::as_str).chain([""]).map(|folder| join(folder, ".venv"));
        // The environment holds its own compiled files, which no test has had the chance to write.
        format!(
            "for venv in {}; do if [ -d \"$venv/bin\" ]; then unset PYTHONPYCACHEPREFIX; export \
             VIRTUAL_ENV=\"$PWD/$venv\" PATH=\"$PWD/$venv/bin:$PATH\" PYTHONDONTWRITEBYTECODE=1; fi; done\n{command}",
            shell_words::join(folders)
        )
    }

    /// All of the linters as one command.
    pub fn lint(&self) -> Option<String> {
        all_of(self.linters.clone())
    }

    /// The Python environments that set-up makes, from the top of a checkout.
    pub fn python_environments(&self) -> impl Iterator<Item = String> {
        self.python_folders.iter().map(|folder| join(folder, ".venv"))
    }

    /// The error tells the builder what to ask instead.
    pub fn addition(
        &self,
        manifests: &Manifests,
        request: &PackageRequest,
    ) -> Result<Addition, String> {
        request.addition(&projects::find(manifests))
    }

    /// The command that updates the lockfile of each project with a manifest among `changed`.
    pub fn relock(&self, manifests: &Manifests, changed: &[String]) -> Option<String> {
        let mut projects = self.projects(manifests);
        projects.retain(|project| changed.iter().any(|path| project.owns(path)));
        let scripts =
            projects.iter().filter_map(|project| Some(project.inside(&scripts::relock(*project)?)));
        all_of(scripts.collect()).filter(|_| self.named_set_up.as_deref() != Some(""))
    }

    /// Whether [`Self::relock`] would write this lockfile.
    pub fn relocks(&self, manifests: &Manifests, changed: &[String], lockfile: &str) -> bool {
        self.projects(manifests).iter().any(|project| {
            project.lockfile().as_deref() == Some(lockfile)
                && changed.iter().any(|path| project.owns(path))
        })
    }

    /// A lockfile of `old` whose project is still in `new`, with none.
    pub fn dropped_lockfile(&self, old: &Manifests, new: &Manifests) -> Option<String> {
        // Go removes its own with the last package.
        let mut loose = self.projects(new);
        loose.retain(|project| project.lockfile().is_none() && project.manager != Manager::Go);
        let place = |project: &Project| (project.folder.to_owned(), project.manager.language());
        let mut before = self.projects(old).into_iter();
        before.find_map(|old| {
            old.lockfile().filter(|_| loose.iter().any(|new| place(new) == place(&old)))
        })
    }

    pub(super) fn plan(&self, manifests: &Manifests) -> SetUpPlan {
        static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(?:npm (?:ci|install)|pnpm install|yarn(?: install)?|uv sync)(?: --[\w=-]+)*$",
            )
        });
        let projects = self.projects(manifests);
        let reads_sources = projects.iter().any(|project| project.set_up_reads_sources());
        let each = |script: fn(Project) -> Option<String>| -> Vec<_> {
            projects.iter().filter_map(|project| Some(project.inside(&script(*project)?))).collect()
        };
        let (tools, rebuilds) = (each(scripts::fetch_build_tools), each(scripts::rebuild));
        let mut plan = SetUpPlan { reads_sources, tools, rebuilds, ..SetUpPlan::default() };
        if self.ignores_scripts() {
            plan.rebuilds.clear();
        }
        match self.named_set_up.as_deref() {
            Some("") => return SetUpPlan::default(),
            Some(named) if PLAIN.is_match(named) => plan.installs.push(named.to_owned()),
            Some(named) => {
                // It would otherwise install into the user's own environment.
                let needs_own = named.contains("pip install") && !named.contains("venv");
                let own = if needs_own {
                    "python3 -m venv .venv && . .venv/bin/activate && "
                } else {
                    ""
                };
                plan.others.push(format!("{own}{named}"));
                plan.rebuilds.push(without_installs(&format!("{own}{named}")));
                plan.reads_sources = true;
            }
            None => {
                plan.is_inferred = true;
                for project in projects {
                    let tools = scripts::fetch_check_tools(project, &self.python_tools);
                    plan.tools.extend(tools.map(|script| project.inside(&script)));
                    let script = scripts::install(project);
                    // These keep their packages in a cache.
                    let is_elsewhere =
                        [Manager::Cargo, Manager::Go, Manager::Berry].contains(&project.manager);
                    let list = if is_elsewhere { &mut plan.others } else { &mut plan.installs };
                    list.extend(script.map(|script| project.inside(&script)));
                }
            }
        }
        plan
    }

    pub(super) fn ignores_scripts(&self) -> bool {
        self.named_set_up.as_ref().is_some_and(|named| named.contains("--ignore-scripts"))
    }

    /// Whether set-up needs a task's own source files, and can be kept from running them.
    pub(super) fn needs_sources(&self, manifests: &Manifests) -> bool {
        let projects = self.projects(manifests);
        let only_fetches = |it: &Project| [Manager::Cargo, Manager::Go].contains(&it.manager);
        self.named_set_up.as_ref().is_none_or(|named| without_installs(named) == ":")
            && (projects.iter().all(only_fetches) || projects.iter().any(|it| it.copies_sources()))
    }

    pub(super) fn projects<'a>(&self, manifests: &'a Manifests) -> Vec<Project<'a>> {
        let mut projects = projects::find(manifests);
        projects.retain(|project| !self.left_out.iter().any(|folder| folder == project.folder));
        projects
    }
}

/// A set-up command of the user's, without the steps that only install packages.
fn without_installs(command: &str) -> String {
    static INSTALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?m)(^|&& *|; *|\()(?:npm (?:ci|install|i)|pnpm (?:install|i)|yarn install|uv sync",
            r"|poetry install|(?:uv |\S*python3? -m |\S*/)?pip3? install|python3? -m venv|uv venv)",
            r#"\b(?:'[^']*'|"[^"]*"|\d?>&\d|[^&;|()'"\n])*|(^)yarn(?: +--\S+)* *(&&|$)"#,
        ))
    });
    // A copy of one of the project's folders would be stale. jeff renews only its top, in `.venv`.
    let copies = |step: &str| {
        let words: Vec<_> = step.split([' ', '\'', '"']).filter(|word| !word.is_empty()).collect();
        let mut pairs = words.array_windows().skip_while(|[word, _]| *word != "install");
        pairs.any(|[flag, word]| {
            let is_top = *word == "." || word.starts_with(".[");
            !["-e", "--editable", "-r", "-c"].contains(flag)
                && if is_top { !command.contains(".venv") } else { word.starts_with('.') }
        })
    };
    let left = |step: &Captures| {
        let part = |number| step.get(number).map_or("", |part| part.as_str());
        if copies(part(0)) { part(0).to_owned() } else { format!("{}: {}", part(1), part(3)) }
    };
    INSTALL.replace_all(command, left).trim_end().to_owned()
}

/// If the test command names the subfolders of some projects, those of the rest.
fn left_out(projects: &[Project], test_command: &str) -> Vec<String> {
    let words: Vec<_> = test_command.split([' ', '=', '(', ')', ';', '\'', '"']).collect();
    let is_named = |folder: &&str| {
        words
            .iter()
            .any(|word| std::path::Path::new(word.trim_start_matches("./")).starts_with(folder))
    };
    let folders = projects.iter().map(|project| project.folder).filter(|folder| !folder.is_empty());
    let (named, rest): (Vec<_>, Vec<_>) = folders.partition(is_named);
    rest.into_iter().filter(|_| !named.is_empty()).map(str::to_owned).collect()
}

fn all_of(commands: Vec<String>) -> Option<String> {
    (!commands.is_empty()).then(|| commands.join(" && "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn infer(files: &[(&str, &str)], test_command: Option<&str>) -> Toolchain {
        Toolchain::infer(
            &Manifests::of(files),
            [None, None],
            test_command,
            Snapshots(PathBuf::new()),
        )
    }

    #[test]
    fn each_manager_is_set_up_frozen() {
        let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
        let python = ("pyproject.toml", "[tool.pytest]");
        for (files, set_up, test) in [
            (&[package, ("package-lock.json", "")][..], "npm ci", "npm test"),
            (&[package, ("pnpm-lock.yaml", "")], "pnpm install --frozen-lockfile", "pnpm test"),
            (&[package, ("yarn.lock", "")], "yarn install --frozen-lockfile", "yarn test"),
            (&[package, ("yarn.lock", ""), (".yarnrc.yml", "")], "--immutable", "yarn test"),
            (&[python, ("uv.lock", "")], "uv sync --locked", "uv run --no-sync python -m pytest"),
            (&[python, ("poetry.lock", "")], "poetry install", "python3 -m pytest"),
            (&[python, ("requirements.txt", "")], "-r requirements.txt", "python3 -m pytest"),
            (
                &[("Cargo.toml", "[workspace]"), ("Cargo.lock", "")],
                "--locked",
                "cargo test --workspace",
            ),
            (&[("a b/go.mod", "")], "(cd 'a b' && go mod download)", "(cd 'a b' && go test ./...)"),
        ] {
            let toolchain = infer(files, None);
            assert!(toolchain.set_up.unwrap().contains(set_up), "{set_up}");
            assert_eq!(toolchain.usual_test.as_deref(), Some(test));
        }
    }

    #[test]
    fn only_the_steps_that_install_are_left_out_of_a_second_run() {
        for (command, left) in [
            ("npm ci --silent && npm run codegen", ": && npm run codegen"),
            ("(cd api && .venv/bin/pip install -e '.[a]') && make", "(cd api && : ) && make"),
            ("yarn --frozen-lockfile && yarn build", ": && yarn build"),
            ("venv/bin/pip install .", "venv/bin/pip install ."),
            ("npm run install-tools", "npm run install-tools"),
        ] {
            assert_eq!(without_installs(command), left);
        }
    }

    #[test]
    fn nothing_is_set_up_that_has_no_packages_or_is_not_tested() {
        assert_eq!(
            infer(&[("package.json", "{}"), ("pyproject.toml", "[tool.a]")], None).set_up,
            None
        );
        let toolchain = infer(&[("a/go.mod", ""), ("b/go.mod", "")], Some("cd b && go test"));
        assert_eq!(toolchain.set_up.as_deref(), Some("(cd b && go mod download)"));
    }
}
