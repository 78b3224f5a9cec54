//! What can be wrong with a change although its suite is green.

use std::path::{Component, Path};
use std::sync::LazyLock;

use regex::Regex;

use crate::sys::text::pattern;

static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|[/._-])((?i:tests?|conftest)([/._-]|$)|Tests?[A-Z])|[a-z]Tests?[/.]|[._]spec\.")
});
static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i:assert)|\bexpect\(|\.should\b|\b(t|require)\.(Error|Fatal|Fail|Equal|NoError|is|ok)|raises\(",
        r"|^(test|it)\b|^(async )?def test|^func Test|^#\[(\w+::)?test",
    ))
});
/// The checks that Rust keeps among its code.
static INLINE_CHECK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^#\[(\w+::)?test|^#\[cfg\(test\)|^assert(_eq|_ne)?!"));
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(it|test|describe|suite|context|this|t)(\.\w+)?\.(skip|skipIf|only|todo|fails|failing)\b",
        r"|\b(xit|xtest|xdescribe|fdescribe)\(|\b(skip|todo|only): *(true|['\x22])|\bt\.Skip|^//go:build",
        r"|\b(pytest|mark|unittest|self)\.(skip|xfail|importorskip|expectedFailure)|^@(skip|Disabled|Ignore)",
        r"|^(exit 0|return;?)$|\bexit\(0\)",
    ))
});
/// What leaves tests out from outside their own files.
static EXCLUSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^#\[ignore|^collect_ignore|--deselect|testPathIgnorePatterns|^(auto)?tests? *= *false",
    )
});
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\+(<{7} HEAD|>{7} ([0-9a-f]{7,} |task$))"));

/// One file's part of a patch.
#[derive(Default)]
struct FilePatch<'a> {
    /// Its name before the change, and after it.
    old: Option<&'a str>,
    new: Option<&'a str>,
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
}

pub fn is_test_file(path: &str) -> bool {
    let is_prose = [".md", ".rst"].iter().any(|kind| path.ends_with(kind));
    !path.starts_with(".jeff/") && !is_prose && TEST_FILE.is_match(path)
}

pub fn has_conflict_marker(patch: &str) -> bool {
    MARKER.is_match(patch)
}

/// Whether a link at `path` names anything but a file of the repository.
pub fn leaves_repository(path: &Path, target: &Path) -> bool {
    let mut depth = path.components().count() - 1;
    target.components().any(|part| match part {
        Component::CurDir => false,
        Component::Normal(name) => {
            depth += 1;
            name == ".git"
        }
        Component::ParentDir => depth.checked_sub(1).map(|above| depth = above).is_none(),
        Component::RootDir | Component::Prefix(_) => true,
    })
}

/// How a patch without context weakens tests that were there before it.
///
/// The plan may change what its own files expect, since that is how behaviour is changed.
pub fn weakenings(patch: &str, planned: &[String]) -> Vec<String> {
    let files = split(patch);
    let has_moved = |line: &&str| files.iter().any(|file| file.added.contains(line));
    let weakening = |file: &FilePatch| {
        let grows = |sign: &Regex| count(&file.added, sign) > count(&file.removed, sign);
        let is_code = file.new.is_some_and(|name| !name.ends_with(".md"));
        let is_setting = file.old.is_some() || file.new.is_some_and(|name| !name.ends_with(".rs"));
        if is_code && is_setting && grows(&EXCLUSION) {
            return Some(format!("it leaves tests out, in {}", file.new?));
        }
        let (name, is_test) = (file.old?, is_test_file(file.old?));
        let gone: Vec<_> = file.removed.iter().copied().filter(|line| !has_moved(line)).collect();
        let is_planned = planned.iter().any(|test| test == name);
        let loses = |check: &Regex| {
            count(&gone, check) > 0
                && (!is_planned || count(&file.removed, check) > count(&file.added, check))
        };
        let what = if is_test && !file.new.is_some_and(is_test_file) {
            "removes the test file"
        } else if is_test && grows(&SKIP) {
            "skips a test in"
        } else if (is_test && loses(&CHECK)) || (name.ends_with(".rs") && loses(&INLINE_CHECK)) {
            "removes or changes a check in"
        } else if is_test && !is_planned && gone.len() > file.added.len() {
            "removes lines of the test file"
        } else if name.ends_with("package.json") && changes_script(file) {
            "changes the test or lint script in"
        } else {
            return None;
        };
        Some(format!("it {what} {name}"))
    };
    files.iter().filter_map(weakening).collect()
}

/// Whether a script that checks is no longer there as it was. More may be added at its end.
fn changes_script(file: &FilePatch) -> bool {
    static SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""(test|lint)": *"((?:[^"\\]|\\.)*)"#));
    let scripts = |lines: &[&str]| -> Vec<String> {
        let found = lines.iter().flat_map(|line| SCRIPT.captures_iter(line));
        found.map(|script| format!("{} {}", &script[1], &script[2])).collect()
    };
    let new = scripts(&file.added);
    let stays =
        |old: &String| new.iter().any(|new| new == old || new.starts_with(&format!("{old} && ")));
    scripts(&file.removed).iter().any(|old| !stays(old) && !old.contains("no test specified"))
}

fn count(lines: &[&str], sign: &Regex) -> usize {
    let is_comment = |line: &str| ["// ", "# ", "/*"].iter().any(|mark| line.starts_with(mark));
    lines.iter().filter(|line| !is_comment(line) && sign.is_match(line)).count()
}

fn split(patch: &str) -> Vec<FilePatch<'_>> {
    let (mut files, mut is_in_hunk) = (Vec::<FilePatch>::new(), false);
    for line in patch.lines() {
        if line.starts_with("diff --git ") {
            files.push(FilePatch::default());
            is_in_hunk = false;
        }
        let Some(file) = files.last_mut() else { continue };
        is_in_hunk |= line.starts_with("@@");
        let after = |starts: &[&str]| {
            let rest = starts.iter().find_map(|start| line.strip_prefix(start));
            rest.map(str::trim).filter(|rest| !rest.is_empty())
        };
        if is_in_hunk {
            file.removed.extend(after(&["-"]));
            file.added.extend(after(&["+"]));
        } else {
            file.old = file.old.or(after(&["--- a/", "--- \"a/", "rename from "]));
            file.new = file.new.or(after(&["+++ b/", "+++ \"b/", "rename to "]));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weakens(file: &str, hunk: &str, planned: &[&str]) -> bool {
        let patch = format!(
            "diff --git a/{file} b/{file}\n--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n{hunk}"
        );
        !weakenings(&patch, &planned.iter().map(|&name| name.to_owned()).collect::<Vec<_>>())
            .is_empty()
    }

    #[test]
    fn a_skip_or_a_lost_check_weakens_even_a_file_of_the_plan() {
        for (file, hunk) in [
            ("a.test.js", "-it('a', () => {\n+it.skip('a', () => {"),
            ("a.spec.ts", "-test('a', () => {\n+test('a', { skip: true }, () => {"),
            ("tests/a.py", "+@pytest.mark.skip"),
            ("test_a.py", "-    assert a == 1\n+    # assert a == 1"),
            ("a_test.go", "+\tt.Skip()"),
            ("src/a.rs", "+    #[ignore]"),
            ("src/a.rs", "-    #[test]"),
            ("package.json", "-  \"test\": \"jest\",\n+  \"test\": \"jest || true\","),
        ] {
            assert!(weakens(file, hunk, &[file]), "{hunk}");
        }
    }

    #[test]
    fn only_the_plan_changes_what_a_test_expects() {
        let hunk = "-assert a == 1\n+assert a == 2";
        assert!(weakens("test_a.py", hunk, &[]) && !weakens("test_a.py", hunk, &["test_a.py"]));
    }

    #[test]
    fn ordinary_changes_weaken_nothing() {
        for (file, hunk) in [
            ("test_a.py", "-from a import b\n+from a import b, c\n+assert c"),
            ("test_a.py", "-assert a\n+    assert a"),
            ("src/latest.js", "-assert(a)\n+return;"),
            ("src/a.rs", "+    items.skip(1)"),
            ("package.json", "-  \"test\": \"jest\"\n+  \"test\": \"jest\",\n+  \"a\": \"b\""),
        ] {
            assert!(!weakens(file, hunk, &[]), "{hunk}");
        }
    }

    #[test]
    fn a_link_may_name_only_what_lies_inside() {
        let leaves = |target| leaves_repository(Path::new("a/link"), Path::new(target));
        assert_eq!(
            ["../b", "./c", "../..", "/etc", "../.git"].map(leaves),
            [false, false, true, true, true]
        );
    }
}
