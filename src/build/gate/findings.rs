//! Tells what a change has added to the output of a linter that was red already.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::sys::text::{one_line, pattern};

/// `a.py:3`, `a.ts(3,5)`, or ESLint's `3:5` below a file's name.
static PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.\w+:\d+|\.\w+\(\d+,\d+\)|^\s*\d+:\d+\s"));
/// The code that is shown around a finding changes with any edit near it.
static EXCERPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\s>]*\d*\s*[|│]|^[-+][^-+]"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+"));

/// The lines of `after` that name a place or a changed file, and that `before` has fewer of.
/// Numbers do not count, since an edit moves the old findings below it.
pub fn added<'a>(before: &str, after: &'a str, changed: &[PathBuf]) -> Vec<&'a str> {
    let names: Vec<_> = changed.iter().filter_map(|file| file.file_name()?.to_str()).collect();
    let is_finding = |line: &&str| {
        let mut words = line.split([' ', '/', ':', '\'', '"']);
        !EXCERPT.is_match(line) && (PLACE.is_match(line) || words.any(|it| names.contains(&it)))
    };
    let key = |line: &str| one_line(&NUMBER.replace_all(line, "#"));
    let mut known = HashMap::<_, isize>::new();
    for line in before.lines().filter(is_finding) {
        *known.entry(key(line)).or_default() += 1;
    }
    let is_new = |line: &&str| {
        let left = known.entry(key(line)).or_default();
        *left -= 1;
        *left < 0
    };
    after.lines().filter(is_finding).filter(is_new).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_that_has_only_moved_is_not_new() {
        let before = "/g-0/a.js\n  3:5  error  Unused  no-unused\n2 | f('a.js')\n1 problem in 9ms";
        let after = "/g-1/a.js\n  14:5   error  Unused  no-unused\n13 | g('a.js')\n1 problem in 1s";
        assert!(added(before, after, &["a.js".into()]).is_empty());
    }

    #[test]
    fn one_more_is_new_in_each_linters_format() {
        for line in [
            "  3:5  error  Unused  no-unused",
            "src/b.py:3: error: Name is not defined",
            "src/b.ts(3,5): error TS2304",
            "  --> src/b.rs:3:5",
            "[warn] src/a.js",
        ] {
            let after = format!("{line}\n{line}\n2 problems");
            assert_eq!(added(line, &after, &["src/a.js".into()]), [line]);
        }
    }
}
