//! The shape of `src`: imports run downward, and no two files import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// Each may import only those after it.
const LAYERS: [&str; 11] = [
    "cli",
    "tui",
    "app",
    "build",
    "tickets",
    "tasks",
    "cookoff",
    "agent",
    "spec",
    "workspace",
    "sys",
];

/// A path from the crate's root, such as `["sys", "git", "Git"]`.
type Name = Vec<String>;

/// Each module's code, without its comments and unit tests.
struct Source {
    modules: BTreeMap<Name, String>,
    /// What each name that a `pub use` gives stands for.
    re_exports: BTreeMap<Name, Name>,
}

impl Source {
    fn read() -> Self {
        let mut modules = BTreeMap::new();
        read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut modules);
        modules.retain(|name, _| name[0] != "bin" && name[0] != "lib");
        Self::of(modules)
    }

    fn of(modules: BTreeMap<Name, String>) -> Self {
        let mut source = Self { modules, re_exports: BTreeMap::new() };
        let re_export = Regex::new(r"(?m)^pub(?:\([a-z]+\))? use ([^;]+);").unwrap();
        for (module, code) in &source.modules {
            for path in re_export.captures_iter(code).flat_map(|found| expand(&found[1])) {
                let Some(target) = source.absolute(module, &path) else { continue };
                source.re_exports.insert(child(module, target.last().unwrap()), target);
            }
        }
        source
    }

    /// Each pair of a module and one that it uses. To pass a name on is not to use it.
    fn imports(&self) -> BTreeSet<(Name, Name)> {
        let statement = Regex::new(r"(?m)^\s*(pub(?:\([a-z]+\))? )?use ([^;]+);").unwrap();
        let inline = Regex::new(r"(?:\w+::)+\w+").unwrap();
        let mut imports = BTreeSet::new();
        for (module, code) in &self.modules {
            let private = statement.captures_iter(code).filter(|found| found.get(1).is_none());
            let mut paths: Vec<_> = private.flat_map(|found| expand(&found[2])).collect();
            let body = statement.replace_all(code, "");
            paths.extend(inline.find_iter(&body).map(|path| path.as_str().to_owned()));
            for name in paths.iter().filter_map(|path| self.absolute(module, path)) {
                imports.insert((module.clone(), self.owner(&name)));
            }
        }
        imports.retain(|(user, used)| user != used && !used.is_empty());
        imports
    }

    fn cycles(&self) -> Vec<String> {
        let imports = self.imports();
        let mutual =
            imports.iter().filter(|(a, b)| a < b && imports.contains(&(b.clone(), a.clone())));
        mutual.map(|(a, b)| format!("{} and {}", a.join("::"), b.join("::"))).collect()
    }

    /// `None` for a path into another crate.
    fn absolute(&self, module: &[String], path: &str) -> Option<Name> {
        let mut name = module.to_vec();
        for (place, word) in path.split("::").enumerate() {
            match word {
                "crate" => name.clear(),
                "super" => drop(name.pop()),
                "self" => {}
                _ if place == 0 && !self.modules.contains_key(&child(module, word)) => return None,
                _ => name.push(word.to_owned()),
            }
        }
        Some(name)
    }

    /// The module that defines `name`.
    fn owner(&self, name: &[String]) -> Name {
        let mut module = Name::new();
        for word in name {
            let inner = child(&module, word);
            if !self.modules.contains_key(&inner) {
                return self.re_exports.get(&inner).map_or(module, |target| self.owner(target));
            }
            module = inner;
        }
        module
    }
}

fn child(module: &[String], word: &str) -> Name {
    [module, &[word.to_owned()]].concat()
}

fn read_folder(folder: &Path, module: &[String], modules: &mut BTreeMap<Name, String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let name = if stem == "mod" { module.to_vec() } else { child(module, stem) };
        if path.is_dir() {
            read_folder(&path, &name, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            modules.insert(name, code.join("\n"));
        }
    }
}

/// From `a::{b, c::{d as e}}` to `a::b` and `a::c::d`.
fn expand(tree: &str) -> Vec<String> {
    let (mut paths, mut prefixes) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let path = piece.trim_end_matches(['{', '}', ',']).split_whitespace().next();
        if piece.ends_with('{') {
            prefixes.push(path.unwrap_or_default());
        } else if let Some(path) = path {
            paths.push(prefixes.concat() + path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

#[test]
fn imports_run_downward() {
    let layer = |module: &Name| {
        let place = LAYERS.iter().position(|layer| *layer == module[0]);
        place.unwrap_or_else(|| panic!("{} has no place among the layers", module[0]))
    };
    let imports = Source::read().imports();
    assert!(imports.len() > 500, "only {} imports were found", imports.len());
    let upward: Vec<_> = imports.iter().filter(|(user, used)| layer(user) > layer(used)).collect();
    assert!(upward.is_empty(), "{upward:?}");
}

#[test]
fn no_two_files_import_each_other() {
    let cycles = Source::read().cycles();
    assert!(cycles.is_empty(), "Give what they share a file of its own: {cycles:#?}");
}

#[test]
fn a_cycle_is_seen_through_braces_a_re_export_and_a_path_in_the_code() {
    let modules = [
        ("top", "pub use a::{A, Other};"),
        ("top::a", "fn a() { super::b::call() }"),
        ("top::b", "use crate::{top::{self, A as Named}};"),
    ];
    let named =
        |(name, code): (&str, &str)| (name.split("::").map(Into::into).collect(), code.into());
    assert_eq!(Source::of(modules.map(named).into()).cycles(), ["top::a and top::b"]);
}
