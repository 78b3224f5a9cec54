//! Finds the lint that a project is held to: what its CI runs, or else what it has set up.

use std::sync::LazyLock;

use regex::Regex;

use super::manifests::Manifests;
use super::projects::{Language, Project, inside};
use crate::sys::text::pattern;

/// A linter that set-up provides, with plain arguments. The first group is its language's mark.
static LINTER: LazyLock<Regex> = LazyLock::new(|| {
    let script = r"(?:lint|type-?check|check-?types|(?:format|fmt|prettier)[:-]check|check[:-]format)[\w:-]*";
    pattern(&format!(
        r#"^(?:(?<js>(?:npm run|pnpm(?: -r)?(?: run)?|yarn(?: run)?) {script}|(?:npx|pnpm exec|pnpm|yarn) (?:eslint|tsc|biome (?:ci|check|lint)|prettier.* --check))|(?:uv run |uvx |poetry run |python3? -m )?(?<py>ruff check|ruff format.* --check|flake8|mypy|pylint|black.* --check|isort.* --check(?:-only)?)|cargo clippy|cargo fmt.* --check|go vet|make lint)(?: [\w ./=:,*'"@-]*)?$"#
    ))
});

/// Each runs from the top of the repository.
pub fn commands(manifests: &Manifests, projects: &[Project]) -> Vec<String> {
    let is_ci =
        |path: &str| path.starts_with('.') && path.ends_with("ml") && !path.ends_with("toml");
    let mut found = Vec::new();
    for (_, text) in manifests.texts().filter(|(path, _)| is_ci(path)) {
        for (folder, command) in in_ci(text) {
            let Some(command) = runnable(folder, command, projects) else { continue };
            if !found.contains(&command) {
                found.push(command);
            }
        }
    }
    if found.is_empty() {
        found.extend(projects.iter().filter_map(|project| Some(project.inside(&own(*project)?))));
    }
    found
}

/// The Python programs that `commands` run, at the versions that CI names.
pub fn python_tools(manifests: &Manifests, commands: &str) -> Vec<String> {
    let words: Vec<_> = commands.split([' ', '/', '(', ')', ';']).collect();
    let tools = ["pytest", "ruff", "flake8", "mypy", "pylint", "black", "isort"];
    let pinned = |tool: &str| {
        let pin = pattern(&format!(r"\b{tool}==[\d.]+"));
        let mut ci = manifests.texts().filter(|(path, _)| path.starts_with('.'));
        ci.find_map(|(_, text)| pin.find(text)).map_or(tool, |found| found.as_str()).to_owned()
    };
    tools.into_iter().filter(|tool| words.contains(tool)).map(pinned).collect()
}

fn own(project: Project) -> Option<String> {
    match project.manager.language() {
        Language::JavaScript => project.package()["scripts"]["lint"]
            .as_str()
            .filter(|script| !edits_files(script))
            .map(|_| format!("{} run lint", project.manager.program())),
        Language::Python => (project.has("ruff.toml")
            || project.text("pyproject.toml").contains("[tool.ruff"))
        .then(|| ".venv/bin/ruff check .".to_owned()),
        Language::Rust | Language::Go => None,
    }
}

/// By a flag such as `--fix`, or a script's name such as `lint:fix`.
fn edits_files(command: &str) -> bool {
    let is_script = |word: &str| {
        !word.starts_with('-') && [":fix", "-fix", "_fix"].iter().any(|it| word.ends_with(it))
    };
    let edits =
        |word: &str| ["--fix", "--fix-only", "--write", "fix"].contains(&word) || is_script(word);
    command.split([' ', '=', '"', '\'']).any(edits)
}

/// `command` with the project's own copy of its tool, if it is lint and there is such a project.
fn runnable(folder: &str, command: &str, projects: &[Project]) -> Option<String> {
    let found = LINTER.captures(command).filter(|_| !edits_files(command))?;
    let is_in = |language| {
        let mut near = projects.iter().filter(|project| project.manager.language() == language);
        near.any(|project| project.folder == folder || project.folder.is_empty())
    };
    let command = match (found.name("js"), found.name("py")) {
        (Some(_), _) => is_in(Language::JavaScript).then_some(command)?,
        (_, Some(tool)) => is_in(Language::Python).then_some(&command[tool.start()..])?,
        _ => command,
    };
    Some(inside(folder, command))
}

/// Every simple command in a CI file, with its folder. A step that may fail is left out.
fn in_ci(text: &str) -> Vec<(&str, &str)> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    // A block is a step, or what stands between two lists of steps.
    let (mut blocks, mut depth) = (vec![(false, Vec::new())], 0);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let is_item = line.trim_start().starts_with("- ");
        if is_item || indent(line) <= depth {
            blocks.push((is_item, Vec::new()));
            depth = if is_item { indent(line) } else { 0 };
        }
        if let Some((_, lines)) = blocks.last_mut() {
            lines.push(line.trim().trim_start_matches("- "));
        }
    }
    let (mut found, mut of_job, mut of_all) = (Vec::new(), "", "");
    for (is_step, lines) in blocks {
        let named =
            lines.iter().find_map(|line| line.strip_prefix("working-directory:")).map(folder_of);
        if lines.first() == Some(&"defaults:") {
            of_all = named.unwrap_or_default();
        }
        if !is_step && (named.is_some() || lines.iter().any(|line| line.starts_with("runs-on:"))) {
            of_job = named.unwrap_or(of_all);
        }
        if lines.contains(&"continue-on-error: true") {
            continue;
        }
        let mut folder = named.unwrap_or(of_job);
        for line in lines {
            let line =
                ["run:", "command:"].iter().find_map(|key| line.strip_prefix(key)).unwrap_or(line);
            for command in unquoted(line).split("&&").map(str::trim) {
                match command.strip_prefix("cd ") {
                    Some(other) => folder = folder_of(other),
                    None if folder.contains('$') => {}
                    None => found.push((folder, command)),
                }
            }
        }
    }
    found
}

fn folder_of(text: &str) -> &str {
    let folder = unquoted(text).trim_start_matches("./").trim_end_matches('/');
    if folder == "." { "" } else { folder }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inner = |mark| text.strip_prefix(mark)?.strip_suffix(mark);
    inner('"').or(inner('\'')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::super::projects;
    use super::*;

    #[test]
    fn only_the_lint_of_a_workflow_is_taken_and_each_in_its_folder() {
        let workflow = "
jobs:
  web:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: ./web
    steps:
      - run: npm ci && npm run lint
      - run: npx eslint . --fix
      - run: npm run lint:fix
      - run: npm run typecheck
        continue-on-error: true
      - run: npm run lint; npm publish
  rest:
    runs-on: ubuntu-latest
    steps:
      - name: Check
        run: |
          pip install ruff==0.6.1
          python -m ruff check --no-fix fixtures
      - run: cargo clippy --all-targets -- -D warnings
        working-directory: core
";
        let manifests = Manifests::of(&[
            (".github/workflows/ci.yml", workflow),
            ("web/package.json", "{}"),
            ("pyproject.toml", ""),
        ]);
        let found = commands(&manifests, &projects::find(&manifests));
        let clippy = "(cd core && cargo clippy --all-targets -- -D warnings)";
        assert_eq!(found, ["(cd web && npm run lint)", "ruff check --no-fix fixtures", clippy]);
        assert_eq!(python_tools(&manifests, &found.join(" ")), ["ruff==0.6.1"]);
    }
}
