//! Each package manager's commands. They run in the project's own folder.

use serde_json::Value;

use super::manifests::split;
use super::projects::{Language, Manager, Project, inside, install_scripts};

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
pub const DEV_GROUPS: [&str; 5] = ["dev", "test", "tests", "testing", "lint"];
/// Poetry would otherwise use an environment that outlives the checkout, or the user's own.
pub const POETRY: &str = "POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true poetry";
const PIP_INSTALL: &str = ".venv/bin/python -m pip install -q --disable-pip-version-check";
const UV_INSTALL: &str = "uv pip install -q --link-mode copy";
/// Where the packages that build a Python project are kept, so that it can be built offline.
const BUILD_TOOLS: &str = ".venv/build-tools";

/// Installs what the lockfile says, and fails if that is stale. Packages are copied, since a write
/// to a hard link would reach the cache.
pub fn install(project: Project) -> Option<String> {
    let is_locked = project.lockfile().is_some();
    let pick = |locked: &str, loose: &str| if is_locked { locked } else { loose }.to_owned();
    let copying = "--package-import-method clone-or-copy";
    Some(match project.manager {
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
            let own = if is_left_to_rebuild(project) { " --no-install-workspace" } else { "" };
            format!("{sync}{members}{extras}{own} --link-mode copy --compile-bytecode")
        }
        Manager::Poetry => {
            let extras: String = extras(project).iter().map(|name| format!(" -E {name}")).collect();
            let own = if is_left_to_rebuild(project) { " --no-root" } else { "" };
            format!("{POETRY} install --no-interaction{extras}{own}")
        }
        Manager::Pip => match pip_targets(project) {
            none if none.is_empty() => "python3 -m venv .venv".to_owned(),
            targets => {
                format!("python3 -m venv .venv && {PIP_INSTALL} {}", shell_words::join(targets))
            }
        },
        Manager::Cargo => pick("cargo fetch --locked", "cargo fetch"),
        Manager::Go => "go mod download".to_owned(),
    })
}

/// Makes the empty Python environment that [`install`] would fill.
pub fn environment(project: Project) -> Option<String> {
    python_installer(project).filter(|_| !needs_nothing(project))?;
    Some(if project.manager == Manager::Uv {
        "uv venv -q".to_owned()
    } else if project.manager == Manager::Poetry {
        format!("{POETRY} run true")
    } else {
        "python3 -m venv .venv".to_owned()
    })
}

/// Installs those of `tools`, the Python programs that the checks need, that the project does not list.
/// The user's own copy would otherwise run, in the user's environment.
pub fn fetch_check_tools(project: Project, tools: &[String]) -> Option<String> {
    let installer = python_installer(project).filter(|_| !needs_nothing(project))?;
    let fetch = |tool: &String| {
        let name = tool.split('=').next().unwrap_or(tool);
        format!("{{ test -e .venv/bin/{name} || {installer} {tool}; }}")
    };
    (!tools.is_empty()).then(|| tools.iter().map(fetch).collect::<Vec<_>>().join(" && "))
}

/// Fetches what [`rebuild`] will need, beside what [`install`] has.
pub fn fetch_build_tools(project: Project) -> Option<String> {
    let installer = python_installer(project)?;
    let mut tools = Vec::new();
    for (_, text) in project.own_texts().filter(|(path, _)| path.ends_with("pyproject.toml")) {
        let pyproject: Value = toml::from_str(text).unwrap_or_default();
        tools.extend(strings(&pyproject["build-system"]["requires"]));
    }
    rebuild_python(project)?;
    tools.extend(tools.is_empty().then(|| "setuptools".to_owned()));
    // These ask for it only once they run.
    let needs_more = |tool: &String| tool.starts_with("hatchling") || tool.starts_with("pdm");
    tools.extend(tools.iter().any(needs_more).then(|| "editables".to_owned()));
    let fetch = format!("{installer} --no-compile --target {BUILD_TOOLS}");
    Some(format!("{{ test ! -d .venv || {fetch} {}; }}", shell_words::join(tools)))
}

/// Does the project's own part of [`install`] again, with its packages in place and no network.
pub fn rebuild(project: Project) -> Option<String> {
    let program = project.manager.program();
    let hooks = || {
        let packages = project.own_texts().filter(|(path, _)| path.ends_with("package.json"));
        packages.flat_map(|(path, text)| {
            let package: Value = serde_json::from_str(text).unwrap_or_default();
            let folder = split(path).0[project.folder.len()..].trim_start_matches('/');
            install_scripts(&package).map(|hook| (folder, hook)).collect::<Vec<_>>()
        })
    };
    let scripts: Vec<_> = match project.manager {
        _ if needs_nothing(project) => return None,
        Manager::Npm => vec!["npm install --offline --no-save --no-audit --no-fund".to_owned()],
        // Only pnpm itself knows in which order its members are built.
        Manager::Pnpm if project.is_workspace() => {
            let all = Value::from_iter(hooks().map(|(_, hook)| (hook, "")));
            let run = "pnpm --recursive --include-workspace-root --if-present run";
            let package = serde_json::json!({"scripts": all});
            install_scripts(&package).map(|hook| format!("{run} {hook}")).collect()
        }
        Manager::Pnpm | Manager::Yarn | Manager::Berry => {
            hooks().map(|(folder, hook)| inside(folder, &format!("{program} run {hook}"))).collect()
        }
        Manager::Poetry => {
            let is_package = project.pyproject()["tool"]["poetry"]["package-mode"] != false;
            let own = is_package.then(|| format!("{POETRY} install --no-interaction --only-root"));
            own.into_iter().chain(rebuild_python(project)).collect()
        }
        Manager::Uv | Manager::Pip => Vec::from_iter(rebuild_python(project)),
        Manager::Cargo | Manager::Go => Vec::new(),
    };
    (!scripts.is_empty()).then(|| scripts.join(" && "))
}

fn rebuild_python(project: Project) -> Option<String> {
    let is_member = |(path, text): &(&str, &str)| {
        path.ends_with("/pyproject.toml")
            && split(path).0 != project.folder
            && text.contains("[build-system]")
    };
    let members = project.own_texts().filter(is_member).map(|(path, _)| {
        format!("./{}", split(path).0[project.folder.len()..].trim_start_matches('/'))
    });
    let is_package = project.manager != Manager::Poetry && is_python_package(project);
    let editable = members.chain(is_package.then(|| ".".to_owned()));
    let mut targets = copied_folders(project);
    targets.extend(editable.flat_map(|folder| ["-e".to_owned(), folder]));
    let install = if project.manager == Manager::Uv {
        format!("{UV_INSTALL} --offline --no-deps --reinstall")
    } else {
        format!("{PIP_INSTALL} --no-index --use-pep517")
    };
    let tools = format!("$PWD/{BUILD_TOOLS}");
    (!targets.is_empty()).then(|| {
        format!(
            "{{ test ! -d .venv || PYTHONPATH=\"{tools}\" PATH=\"{tools}/bin:$PATH\" {install} --no-build-isolation {}; }}",
            shell_words::join(targets)
        )
    })
}

/// The folders of the repository that a Python project installs copies of.
fn copied_folders(project: Project) -> Vec<String> {
    let lists = project.own_texts().filter(|(path, _)| path.ends_with(".txt"));
    let lines = lists.flat_map(|(_, text)| text.lines()).filter_map(|line| line.split('#').next());
    let is_folder = |line: &&str| line.contains('/') && !line.contains([':', ' ']);
    let mut folders: Vec<_> = lines.map(str::trim).filter(is_folder).collect();
    let pyproject = project.pyproject();
    let (poetry, uv) = (&pyproject["tool"]["poetry"], &pyproject["tool"]["uv"]);
    let groups = poetry["group"].as_object().into_iter().flat_map(|groups| groups.values());
    let tables = groups.chain([poetry]).map(|group| &group["dependencies"]).chain([&uv["sources"]]);
    let sources = tables.filter_map(Value::as_object).flat_map(|table| table.values());
    let copied = sources.filter(|source| source["editable"] != true && source["develop"] != true);
    folders.extend(copied.filter_map(|source| source["path"].as_str()));
    folders.retain(|path| !path.ends_with(".whl") && !path.starts_with(['-', '/']));
    folders.iter().map(|path| format!("./{path}")).collect()
}

fn python_installer(project: Project) -> Option<&'static str> {
    let installer = if project.manager == Manager::Uv { UV_INSTALL } else { PIP_INSTALL };
    (project.manager.language() == Language::Python).then_some(installer)
}

/// In a stand-in, a changed `pyproject.toml` may name files that are not there. So only its packages
/// are installed, if it lists them itself.
fn is_left_to_rebuild(project: Project) -> bool {
    let about = &project.pyproject()["project"];
    let is_dynamic = strings(&about["dynamic"]).iter().any(|key| key.ends_with("dependencies"));
    let mut edited = project.manifests.edited();
    edited.any(|path| path.ends_with("pyproject.toml") && project.owns(path))
        && (project.manager != Manager::Pip || !about.is_null() && !is_dynamic)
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
    let names_pytest = project.own_texts().any(|(_, text)| text.contains("pytest"));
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

fn is_python_package(project: Project) -> bool {
    let pyproject = project.pyproject();
    let has_src = || {
        project.manifests.paths().any(|path| {
            path.strip_prefix(project.folder)
                .is_some_and(|rest| rest.trim_start_matches('/').starts_with("src/"))
        })
    };
    let has_backend = !pyproject["build-system"].is_null();
    if project.manager == Manager::Uv {
        return pyproject["tool"]["uv"]["package"].as_bool().unwrap_or(has_backend);
    }
    has_backend
        || project.text("setup.py").contains("setup(")
        || !pyproject["project"].is_null() && has_src()
}

fn pip_targets(project: Project) -> Vec<String> {
    let (pyproject, mut targets) = (project.pyproject(), Vec::new());
    for file in REQUIREMENTS.iter().chain(&DEV_REQUIREMENTS).filter(|file| project.has(file)) {
        targets.extend(["-r".to_owned(), (*file).to_owned()]);
    }
    if is_python_package(project) && !is_left_to_rebuild(project) {
        let extras = extras(project).join(",");
        let own = if extras.is_empty() { ".".to_owned() } else { format!(".[{extras}]") };
        targets.extend(["-e".to_owned(), own]);
    } else {
        targets.extend(listed_packages(&pyproject["project"]));
    }
    targets
        .extend(DEV_GROUPS.iter().flat_map(|name| strings(&pyproject["dependency-groups"][name])));
    targets
}

/// What a `[project]` table needs for itself and its tests. An extra may name others, as `app[cli]`.
fn listed_packages(about: &Value) -> Vec<String> {
    let own = format!("{}[", about["name"].as_str().unwrap_or_default());
    let (mut packages, mut extras) =
        (strings(&about["dependencies"]), DEV_GROUPS.map(String::from).to_vec());
    let mut next = 0;
    while let Some(extra) = extras.get(next) {
        for entry in strings(&about["optional-dependencies"][extra]) {
            let Some(more) = entry.strip_prefix(&own) else {
                packages.push(entry);
                continue;
            };
            let more = more.split([',', ']']).map(|name| name.trim().to_owned());
            extras.extend(more.filter(|name| !extras.contains(name)).collect::<Vec<_>>());
        }
        next += 1;
    }
    packages
}

/// Those of a list that no program can take for a flag.
fn strings(list: &Value) -> Vec<String> {
    let entries = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    entries.filter(|entry| !entry.starts_with('-')).map(str::to_owned).collect()
}
