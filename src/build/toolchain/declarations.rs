//! The part of a changed manifest that only says which packages are wanted.
//!
//! All the rest stays as the user has committed it, since it may name something to run.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::manifests::{Manifests, is_sample, split};
use super::scripts::DEV_GROUPS;
use crate::sys::text::pattern;

const OF_PACKAGE: &str = "name version private type dependencies devDependencies \
    optionalDependencies peerDependencies peerDependenciesMeta bundleDependencies overrides \
    resolutions workspaces engines os cpu pnpm.overrides";
const OF_PYPROJECT: &str = "project dependency-groups build-system.requires tool.poetry.name \
    tool.poetry.version tool.poetry.description tool.poetry.authors tool.poetry.package-mode \
    tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.extras \
    tool.uv.sources tool.uv.workspace tool.uv.package tool.uv.dev-dependencies \
    tool.uv.default-groups tool.uv.constraint-dependencies tool.uv.override-dependencies \
    tool.pytest tool.ruff tool.mypy tool.pyright tool.coverage tool.black tool.isort";
const OF_PNPM_WORKSPACE: [&str; 4] = ["packages:", "catalog:", "catalogs:", "overrides:"];
/// What tells a package manager where to fetch from, or what to run: files, and keys of manifests.
const SETTINGS_FILES: &str = ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs uv.toml poetry.toml";
const SETTINGS_KEYS: &str =
    "packageManager devEngines pnpm dependenciesMeta tool.uv tool.poetry.source";
/// Addresses under these keys are for people.
const LINKS: &str = "project.urls project.description project.authors project.maintainers \
    project.license project.readme package workspace.package";

/// `old` with the declarations of `new`. The error says what is wrong with `new`.
pub fn carried_over(path: &str, old: &str, new: &str) -> Result<String, String> {
    let invalid = |error: &dyn ToString| format!("{path} cannot be read: {}", error.to_string());
    let from_json = |text: &str| serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    let (text, before, after) = match split(path).1 {
        "package.json" => {
            let wanted = from_json(new).map_err(|error| invalid(&error))?;
            let before = from_json(old).unwrap_or_else(|_| json!({}));
            let after = with_keys(before.clone(), &wanted, OF_PACKAGE);
            let text = if after == wanted { new.to_owned() } else { format!("{after:#}\n") };
            (text, with_addresses(&before), with_addresses(&after))
        }
        name @ ("pyproject.toml" | "Cargo.toml") => {
            let wanted: Value = toml::from_str(new).map_err(|error| invalid(&error))?;
            let before = toml::from_str(old).unwrap_or_else(|_| json!({}));
            // Cargo runs nothing while it fetches.
            let after = match name {
                "Cargo.toml" => wanted.clone(),
                _ => with_keys(before.clone(), &wanted, OF_PYPROJECT),
            };
            let text = if after == wanted { Ok(new.to_owned()) } else { toml::to_string(&after) };
            let fetched = |value| with_keys(value, &Value::Null, LINKS).to_string();
            (text.map_err(|error| invalid(&error))?, fetched(before), fetched(after))
        }
        "pnpm-workspace.yaml" => {
            let text = [blocks(new, true), blocks(old, false)].concat();
            let is_same = blocks(new, false) == blocks(old, false);
            (if is_same { new.to_owned() } else { text.clone() }, old.to_owned(), text)
        }
        _ => {
            let code = |text| pattern(r"(?m)(^|\s)#.*|\\\n").replace_all(text, "").into_owned();
            (new.to_owned(), code(old), code(new))
        }
    };
    if !path.ends_with("Cargo.toml")
        && let Some(source) = new_source(path, &before, &after)
        && new_host(&before, &after).is_none()
    {
        return Err(format!(
            "{path} names {source}, and installing from there would run its code with the network. \
             Take the package from the registry, or ask the Chef"
        ));
    }
    match new_host(&before, &after) {
        None => Ok(text),
        Some(host) => Err(format!(
            "{path} names the address {host}, and jeff fetches only from those that the Chef has \
             committed. Take the package from the registry, or ask the Chef"
        )),
    }
}

/// Whether the change to `path` bears on how packages are installed, and is not carried over.
pub fn is_left_behind(path: &str, old: &Manifests, new: &Manifests) -> bool {
    let (folder, name) = split(path);
    let settings = |text: &str| {
        let value =
            serde_json::from_str(text).or_else(|_| toml::from_str(text)).unwrap_or_default();
        let rest =
            with_keys(with_keys(value, &Value::Null, OF_PACKAGE), &Value::Null, OF_PYPROJECT);
        let at = |key: &str| rest.pointer(&format!("/{}", key.replace('.', "/"))).cloned();
        let is_set = |value: &Value| *value != json!({});
        SETTINGS_KEYS.split(' ').map(|key| at(key).filter(is_set)).collect::<Vec<_>>()
    };
    let (before, after) = (old.text(path), new.text(path));
    match name {
        _ if name.ends_with(".patch") => folder.ends_with("patches"),
        _ if name.ends_with(".tgz") || name.ends_with(".whl") => old.has(path),
        _ if is_sample(path) => false,
        "package.json" | "pyproject.toml" => new.has(path) && settings(before) != settings(after),
        "pnpm-workspace.yaml" => blocks(before, false) != blocks(after, false),
        _ => SETTINGS_FILES.split(' ').any(|known| known == name),
    }
}

/// `package` as text, and then the address that each of npm's shorthands in it stands for.
fn with_addresses(package: &Value) -> String {
    static SHORTHAND: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"":"(?:(github|gitlab|bitbucket|gist):|\w[\w.-]*/[\w.-]+[#"])"#)
    });
    let wanted = with_keys(json!({}), package, OF_PACKAGE).to_string();
    let address = |found: regex::Captures<'_>| match found.get(1).map(|site| site.as_str()) {
        Some("gitlab") => " https://gitlab.com",
        Some("bitbucket") => " https://bitbucket.org",
        Some("gist") => " https://gist.github.com",
        Some(_) | None => " https://github.com",
    };
    package.to_string() + &SHORTHAND.captures_iter(&wanted).map(address).collect::<String>()
}

/// The first repository or archive that `new` names and `old` does not. To install from one is to
/// build it, and no flag keeps a package manager from that.
fn new_source(path: &str, old: &str, new: &str) -> Option<String> {
    static SOURCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:\b(?:https?|git|ssh|github|gitlab|bitbucket|gist):|\bgit@)[^\s"',]+"#,
            r#"|":"\w[\w.-]*/[\w.-]+[#"]|--no-b\S+(?: +\S+)?"#,
        ))
    });
    // Only to npm is `owner/name` a repository. Elsewhere it is a folder.
    let counts = |source: &&str| path.ends_with("package.json") || !source.starts_with('"');
    let mut found = SOURCE.find_iter(new).map(|found| found.as_str()).filter(counts);
    let source = found.find(|source| !SOURCE.find_iter(old).any(|it| it.as_str() == *source))?;
    Some(source.trim_matches(['"', ':', '#']).to_owned())
}

/// The first host that `new` names and `old` does not.
pub fn new_host(old: &str, new: &str) -> Option<String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i)\b(?:https?|git|ssh|svn|ftp):[/\\]*([^/\\\s"',]+)|\w@([a-z][\w.-]+):"#)
    });
    let hosts = |text| -> BTreeSet<&str> {
        let found = ADDRESS.captures_iter(text);
        found.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect()
    };
    hosts(new).difference(&hosts(old)).next().map(|host| (*host).to_owned())
}

/// What a `setup.py` and a `setup.cfg` list for the project and its tests, read without running them.
pub fn legacy_requirements(script: &str, settings: &str) -> Vec<String> {
    let is_plain = pattern(r#"^[A-Za-z0-9][\w.\[\], <>=!~*;'"()-]*$"#);
    let mut found = Vec::new();
    for key in ["install_requires"].iter().chain(&DEV_GROUPS) {
        found.extend(python_list(script, key).unwrap_or_default());
        let block = pattern(&format!(r"(?m)^{key} *=(.*(?:\n[ \t]+.*)*)")).captures(settings);
        let lines = block.and_then(|block| block.get(1)).map(|block| block.as_str().lines());
        found.extend(lines.into_iter().flatten().map(str::trim));
    }
    found.into_iter().filter(|entry| is_plain.is_match(entry)).map(str::to_owned).collect()
}

/// The strings in the list that `key` is given, there or by way of one name.
fn python_list<'a>(script: &'a str, key: &str) -> Option<Vec<&'a str>> {
    let string = r#""[^"\n]*"|'[^'\n]*'|#.*"#;
    let list_of = |key: &str| {
        let form = format!(r#"\b{key}["']?\s*[=:]\s*\[((?:{string}|[\s,])*)\]"#);
        pattern(&form).captures(script)?.get(1)
    };
    let named = pattern(&format!(r#"\b{key}["']?\s*[=:]\s*(\w+)"#)).captures(script);
    let list = list_of(key).or_else(|| list_of(&named?[1]))?.as_str();
    let strings = pattern(string);
    let entries = strings.find_iter(list).map(|found| found.as_str());
    Some(entries.filter(|entry| !entry.starts_with('#')).map(|it| &it[1..it.len() - 1]).collect())
}

/// `value` with each of the dotted `keys` as `source` has it.
fn with_keys(mut value: Value, source: &Value, keys: &str) -> Value {
    for key in keys.split(' ') {
        let wanted = source.pointer(&format!("/{}", key.replace('.', "/")));
        put(&mut value, key, wanted);
    }
    value
}

fn put(value: &mut Value, key: &str, wanted: Option<&Value>) {
    let Some(table) = value.as_object_mut() else { return };
    match (key.split_once('.'), wanted) {
        (Some((first, _)), None) if !table.contains_key(first) => {}
        (Some((first, rest)), _) => put(table.entry(first).or_insert(json!({})), rest, wanted),
        (None, Some(wanted)) => drop(table.insert(key.to_owned(), wanted.clone())),
        (None, None) => drop(table.shift_remove(key)),
    }
}

/// The top-level blocks of a `pnpm-workspace.yaml` that are declarations, or the others.
fn blocks(text: &str, are_declarations: bool) -> String {
    let mut is_declaration = false;
    let is_wanted = |line: &&str| {
        if !line.starts_with([' ', '#']) && !line.starts_with("- ") {
            is_declaration = OF_PNPM_WORKSPACE.iter().any(|key| line.starts_with(key));
        }
        is_declaration == are_declarations
    };
    let lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
    lines.filter(is_wanted).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_carried_over_and_nothing_that_runs() {
        for (path, old, new) in [
            (
                "package.json",
                r#"{"scripts": {"prepare": "mine"}}"#,
                r#"{"scripts": {"prepare": "theirs"}, "bin": "theirs", "dependencies": {"wanted": "1"}}"#,
            ),
            (
                "pyproject.toml",
                "[build-system]\nbuild-backend = 'mine'",
                "[project]\ndependencies = ['wanted']\n[build-system]\nbackend-path = ['theirs']",
            ),
            ("pnpm-workspace.yaml", "pnpmfile: mine", "packages:\n  - wanted\rpnpmfile: theirs"),
        ] {
            let text = carried_over(path, old, new).unwrap();
            assert_eq!(
                ["mine", "wanted", "theirs"].map(|it| text.contains(it)),
                [true, true, false]
            );
        }
    }

    #[test]
    fn a_new_source_is_refused_on_a_known_host_too() {
        let own = r#"{"homepage": "https://github.com/me/app", "dependencies": {"a": "me/a"}}"#;
        for (range, is_refused) in [("1", false), ("other/b", true), ("github:other/b", true)] {
            let new = own.replace("}}", &format!(r#", "b": "{range}"}}}}"#));
            assert_eq!(carried_over("package.json", own, &new).is_err(), is_refused, "{range}");
        }
        assert!(carried_over("requirements.txt", "", "--no-binary b\nb").is_err());
    }

    #[test]
    fn a_new_address_is_refused_unless_it_is_for_people() {
        for (path, new, is_refused) in [
            ("package.json", r#"{"dependencies": {"a": "https:\/\/a.test/a.tgz"}}"#, true),
            ("package.json", r#"{"dependencies": {"a": "git@a.test:a"}}"#, true),
            (
                "package.json",
                r#"{"homepage": "https://a.test", "dependencies": {"a": "npm:b@1"}}"#,
                false,
            ),
            ("package.json", r#"{"dependencies": {"a": "someone/a#main"}}"#, true),
            ("package.json", r#"{"overrides": {"a": "gitlab:someone/a"}}"#, true),
            ("package.json", r#"{"main": "lib/a.js", "workspaces": ["apps/a"]}"#, false),
            ("requirements.txt", "-i https://a.test/simple", true),
            ("requirements.txt", "six  # See https://a.test", false),
            ("Cargo.toml", "[dependencies]\na.git = 'https://a.test/a'", true),
            ("Cargo.toml", "[package]\nrepository = 'https://a.test/a'", false),
            ("pyproject.toml", "[project.urls]\nhome = 'https://a.test'", false),
        ] {
            assert_eq!(carried_over(path, "", new).is_err(), is_refused, "{new}");
            assert!(path == "package.json" || carried_over(path, new, new).is_ok());
        }
    }

    #[test]
    fn a_change_to_how_packages_are_installed_is_left_behind() {
        for (path, text, is_left) in [
            ("package.json", r#"{"packageManager": "pnpm@9.0.0"}"#, true),
            ("package.json", r#"{"main": "a.js", "pnpm": {"overrides": {"a": "1"}}}"#, false),
            ("pyproject.toml", "[[tool.uv.index]]\nname = 'a'", true),
            ("pyproject.toml", "[tool.uv]\ndev-dependencies = ['a']", false),
            ("web/.npmrc", "", true),
            ("tests/.npmrc", "", false),
        ] {
            let new = Manifests::of(&[(path, text)]);
            assert_eq!(is_left_behind(path, &Manifests::default(), &new), is_left, "{text}");
        }
    }

    #[test]
    fn the_lists_of_a_setup_script_are_read_as_text() {
        let script = "NEEDS = [\n 'a[b]>=1',  # it's used\n \"c\"]\n\
                      setup(install_requires=NEEDS, extras_require={'test': ['d'], 'docs': ['e']})";
        let settings = "[options]\ninstall_requires =\n  f\n  g @ https://a.test\nzip_safe = no";
        assert_eq!(legacy_requirements(script, settings), ["a[b]>=1", "c", "f", "d"]);
    }

    #[test]
    fn a_folder_in_a_python_setting_is_no_repository() {
        let new = "[tool.pytest.ini_options]\ntestpaths = \"tests/unit\"\n";
        assert_eq!(carried_over("pyproject.toml", "", new).as_deref(), Ok(new));
    }
}
