//! Each package manager's commands. They run in the project's own folder.

use serde_json::Value;

use super::projects::{Language, Manager, Project};

pub const REQUIREMENTS: [&str; 2] = ["requirements.txt", "requirements/base.txt"];
pub const DEV_REQUIREMENTS: [&str; 7] = [
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements/dev.txt",
    "requirements-test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
];
const DEV_GROUPS: [&str; 5] = ["dev", "test", "tests", "testing", "lint"];
/// Poetry would otherwise use an environment that outlives the checkout, or the user's own.
pub const POETRY: &str = "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry";
const PIP_INSTALL: &str = ".venv/bin/python -m pip install -q --disable-pip-version-check";

/// Installs what the lockfile says, and fails if that is stale. Packages are copied, since a write
/// to a hard link would reach the cache. `tools` are Python programs that the checks need.
pub fn install(project: Project, tools: &[String]) -> Option<String> {
    let is_locked = project.lockfile().is_some();
    let pick = |locked: &str, loose: &str| if is_locked { locked } else { loose }.to_owned();
    let copying = "--package-import-method clone-or-copy";
    let script = match project.manager {
        _ if needs_nothing(project) => return None,
        Manager::Npm => pick("npm ci", "npm install --no-package-lock") + " --no-audit --no-fund",
        Manager::Pnpm => {
            format!("pnpm install {} {copying}", pick("--frozen-lockfile", "--no-lockfile"))
        }
        Manager::Yarn => pick("yarn install --frozen-lockfile", "yarn install --no-lockfile"),
        Manager::Berry => pick("yarn install --immutable", "yarn install --no-immutable"),
        Manager::Uv => {
            let members = if project.is_workspace() { " --all-packages" } else { "" };
            let extras: String =
                extras(project).iter().map(|name| format!(" --extra {name}")).collect();
            let sync = pick("uv sync --locked", "uv sync");
            format!("{sync}{members}{extras} --link-mode copy --compile-bytecode")
        }
        Manager::Poetry => {
            let extras: String = extras(project).iter().map(|name| format!(" -E {name}")).collect();
            format!("{POETRY} install --no-interaction{extras}")
        }
        Manager::Pip => match pip_targets(project) {
            none if none.is_empty() => "python3 -m venv .venv".to_owned(),
            targets => {
                format!("python3 -m venv .venv && {PIP_INSTALL} {}", shell_words::join(targets))
            }
        },
        Manager::Cargo => pick("cargo fetch --locked", "cargo fetch"),
        Manager::Go => "go mod download".to_owned(),
    };
    let installer = match project.manager {
        Manager::Uv => "uv pip install -q --link-mode copy",
        Manager::Poetry | Manager::Pip => PIP_INSTALL,
        Manager::Npm
        | Manager::Pnpm
        | Manager::Yarn
        | Manager::Berry
        | Manager::Cargo
        | Manager::Go => {
            return Some(script);
        }
    };
    // Left out, the user's own copy of the tool would run, in the user's environment.
    let missing = tools.iter().map(|tool| {
        let name = tool.split('=').next().unwrap_or(tool);
        format!(" && {{ test -e .venv/bin/{name} || {installer} {tool}; }}")
    });
    Some(script + &missing.collect::<String>())
}

/// Brings the lockfile in line with the manifests, and changes no more than it must.
pub fn relock(project: Project) -> Option<String> {
    let script = match project.manager {
        Manager::Go => "go list -mod=mod -e -deps -test ./... >/dev/null",
        _ if project.lockfile().is_none() => return None,
        Manager::Npm => "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
        Manager::Pnpm => "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
        Manager::Yarn => "yarn install --ignore-scripts",
        Manager::Berry => "yarn install --no-immutable --mode update-lockfile",
        Manager::Uv => "uv lock",
        // Before version 2, Poetry updates everything unless it gets this flag, which it now refuses.
        Manager::Poetry => {
            &format!("{{ {POETRY} lock --no-update 2>/dev/null || {POETRY} lock; }}")
        }
        Manager::Pip => return None,
        Manager::Cargo => "cargo fetch",
    };
    Some(script.to_owned())
}

pub fn test(project: Project) -> Option<String> {
    let program = project.manager.program();
    let is_test = |script: &str| !script.contains("no test specified");
    let has_script = project.package()["scripts"]["test"].as_str().is_some_and(is_test);
    let of_members = match project.manager {
        Manager::Npm => "npm test --workspaces --if-present",
        Manager::Pnpm => "pnpm --recursive --if-present run test",
        Manager::Yarn => "yarn workspaces run test",
        Manager::Berry => "yarn workspaces foreach --all run test",
        Manager::Uv | Manager::Poetry | Manager::Pip => return python_test(project),
        Manager::Cargo if project.is_workspace() => return Some("cargo test --workspace".into()),
        Manager::Cargo => return Some("cargo test".into()),
        Manager::Go => return Some("go test ./...".into()),
    };
    if has_script {
        Some(format!("{program} test"))
    } else {
        project.is_workspace().then(|| of_members.to_owned())
    }
}

fn python_test(project: Project) -> Option<String> {
    let own = || project.manifests.texts().filter(|(path, _)| project.owns(path));
    let names_pytest = own().any(|(_, text)| text.contains("pytest"));
    let has_test = project.manifests.paths().any(|path| {
        path.starts_with(project.folder) && path.ends_with(".py") && path.contains("test")
    });
    let runner =
        if project.has("manage.py") && !names_pytest { "manage.py test" } else { "-m pytest" };
    (names_pytest || has_test).then(|| match project.manager {
        Manager::Uv => format!("uv run --no-sync python {runner}"),
        // Activated in its own folder, since a repository may hold several.
        _ if !project.folder.is_empty() => format!(".venv/bin/python {runner}"),
        _ => format!("python3 {runner}"),
    })
}

/// A manifest that only names the package, or only holds the settings of tools.
fn needs_nothing(project: Project) -> bool {
    match project.manager.language() {
        Language::JavaScript => {
            let package = project.package();
            let kinds = ["dependencies", "devDependencies", "optionalDependencies"];
            package.is_object()
                && kinds.iter().all(|kind| package[kind].is_null())
                && project.lockfile().is_none()
                && !project.is_workspace()
                && !project.set_up_reads_sources()
        }
        Language::Python => {
            project.manager == Manager::Pip
                && pip_targets(project).is_empty()
                && python_test(project).is_none()
        }
        Language::Rust | Language::Go => false,
    }
}

fn extras(project: Project) -> Vec<&'static str> {
    let offered = &project.pyproject()["project"]["optional-dependencies"];
    let legacy = [project.text("setup.py"), project.text("setup.cfg")].concat();
    // pip only warns of an extra that is not there.
    let may_offer = |name: &str| legacy.contains("extras_require") && legacy.contains(name);
    DEV_GROUPS.into_iter().filter(|name| !offered[name].is_null() || may_offer(name)).collect()
}

fn pip_targets(project: Project) -> Vec<String> {
    let (pyproject, mut targets) = (project.pyproject(), Vec::new());
    let strings = |list: &Value| -> Vec<String> {
        let entries = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        entries.filter(|entry| !entry.starts_with('-')).map(str::to_owned).collect()
    };
    for file in REQUIREMENTS.iter().chain(&DEV_REQUIREMENTS).filter(|file| project.has(file)) {
        targets.extend(["-r".to_owned(), (*file).to_owned()]);
    }
    let has_src = project.manifests.paths().any(|path| {
        path.strip_prefix(project.folder)
            .is_some_and(|rest| rest.trim_start_matches('/').starts_with("src/"))
    });
    let is_package = !pyproject["build-system"].is_null()
        || project.text("setup.py").contains("setup(")
        || !pyproject["project"].is_null() && has_src;
    if is_package {
        let extras = extras(project).join(",");
        let own = if extras.is_empty() { ".".to_owned() } else { format!(".[{extras}]") };
        targets.extend(["-e".to_owned(), own]);
    } else {
        targets.extend(strings(&pyproject["project"]["dependencies"]));
        let offered = &pyproject["project"]["optional-dependencies"];
        targets.extend(DEV_GROUPS.iter().flat_map(|name| strings(&offered[name])));
    }
    targets
        .extend(DEV_GROUPS.iter().flat_map(|name| strings(&pyproject["dependency-groups"][name])));
    targets
}
