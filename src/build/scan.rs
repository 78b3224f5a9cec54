//! The audit floor: patterns over the lines that a change adds. A hit calls for an auditor, who
//! rules on it. The patterns ask for a dangerous call and, mostly, for data flowing into it.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};
use serde::Serialize;

use crate::sys::text::{clip, one_line};
use crate::tasks::Recommendation;

/// Only so much of a minified line is read.
const LONGEST_LINE: usize = 4_000;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hit {
    pub file: String,
    pub line: usize,
    pub category: &'static str,
    pub critical: bool,
    pub what: &'static str,
    /// Empty for a secret, which must not spread to logs.
    pub excerpt: String,
}

struct Rule {
    category: &'static str,
    critical: bool,
    what: &'static str,
    pattern: &'static str,
    /// A line that matches this is harmless after all.
    unless: Option<&'static str>,
}

const fn rule(
    category: &'static str,
    critical: bool,
    what: &'static str,
    pattern: &'static str,
    unless: Option<&'static str>,
) -> Rule {
    Rule { category, critical, what, pattern, unless }
}

const PLACEHOLDER: &str = r"(?i)example|sample|dummy|fake|placeholder|change-?me|your[-_]|x{4}|redacted|made-up|_v[0-9]\b|\$\{|\{\{|<[a-z_ -]+>";

#[rustfmt::skip]
const RULES: &[Rule] = &[
    rule("secrets", true, "a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY-----", None),
    rule("secrets", true, "an access token", r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50,}|sk-(?:ant-|proj-)?[A-Za-z0-9_-]{20,}[0-9A-Z][A-Za-z0-9_-]{8,}|[sr]k_live_[A-Za-z0-9]{20,}|xox[baprs]-[0-9]+-[A-Za-z0-9-]{10,}|AIza[\w-]{35}|glpat-[\w-]{20}|npm_[A-Za-z0-9]{36})", Some(r"EXAMPLE|(?i:x{8})")),
    rule("secrets", true, "a password or key in the source", r#"(?i)(?:passw(?:or)?d|secret|api_?key|access_?key|token)(?:_?key)?["']?(?:\s*:\s*&?\w+)?\s*(?::=|=>|[:=])\s*["'](?:[a-z_+/!@#%^&*-]{7,}[0-9][^"'\s]*|[^"'\s]*[0-9][^"'\s]*[a-z][^"'\s]{6,})["']"#, Some(PLACEHOLDER)),
    rule("secrets", true, "a password or key in a setting", r"(?i)^\s*(?:export |- )?\w*(?:passw(?:or)?d|secret|api_?key|access_?key|token)\w*(?:=|: )(?:[a-z+/]+[0-9]+){2}[a-z0-9+/=_-]{4,}\s*$", Some(PLACEHOLDER)),
    rule("secrets", true, "a password in a URL", r"\b[a-z][a-z+]+://[^\s:/@]+:[^\s:/@$<{%]{6,}@[\w.-]+", Some(r"(?i):(?:password|secret|postgres)@|@(?:localhost|127\.0\.0\.1)|example")),
    rule("injection_sql", false, "SQL built from a string", r#"(?i)(?:\bf["']|format!\(\s*"|sprintf\(\s*"|\$")\s*(?:select\s.+\sfrom|insert into|update\s+\S+\s+set|delete from)\s?.*(?:\{|%[sv])|["'`]\s*(?:select\s.+\sfrom|insert into|update\s+\S+\s+set|delete from)\s.*(?:["']\s*\+\s*\w|["']\s*%\s*[\w(]|["']\.format\(|[$#]\{)"#, Some(r"\b(?:sql|\$queryRaw)`|(?i:select (?:an?|the|one) )")),
    rule("injection_command", true, "a shell command built from data", r#"(?:os\.system|os\.popen|\bexecSync|child_process\.exec|(?:^|[^.\w])(?:exec|system|popen|shell_exec))\s*\(\s*(?:f["']|`[^`]*\$\{|["'][^"']*["']\s*[+%]\s*\w|["'][^"']*[$#]\{)|subprocess\.\w+\(\s*(?:f["']|["'][^"']*["']\s*[+%]).*shell\s*=\s*True|\b(?:curl|wget)\s[^|]*\|\s*(?:sudo\s+)?(?:ba|z)?sh\b"#, None),
    rule("injection_command", false, "a command run through a shell", r#"shell\s*=\s*True|shell:\s*true|os\.system\(|os\.popen\(|=\s*(?:system|popen)\(\s*\w|child_process\.exec\(|\bexecSync\(\s*\w|(?:Command::new|exec\.Command)\(\s*"(?:/bin/)?(?:ba)?sh"|Runtime\.getRuntime\(\)\.exec\("#, None),
    rule("path_traversal", false, "a path built from a request", r"(?:\bopen|readFile(?:Sync)?|writeFile(?:Sync)?|createReadStream|sendFile|send_file|path\.join|filepath\.Join|File::open)\s*\([^)]*\b(?:req(?:uest)?\.(?:params|query|body|args|form|GET|POST)|params\[|r\.URL)|\.extractall\(\s*[\w.]*\s*\)", Some(r"basename|secure_filename")),
    rule("insecure_deserialization", true, "data deserialised as code", r"\b(?:c?[Pp]ickle|dill|marshal)\.loads?\(|\byaml\.(?:unsafe_load|load)\(|\bMarshal\.load\(|(?:^|[^\w>:])unserialize\(\s*\$|new BinaryFormatter\b", Some(r"Safe(?:Loader|_?Schema)|BaseLoader|\b(?:const|let|var)\s")),
    rule("insecure_deserialization", false, "objects read from a stream", r"new ObjectInputStream\(|allow_pickle\s*=\s*True|\bjsonpickle\.decode\(", None),
    rule("weak_crypto", false, "a broken hash or cipher", r#"(?i)hashlib\.(?:md5|sha1)\(|createHash\(\s*["'](?:md5|sha1)|getInstance\(\s*"(?:md5|sha-?1|des|rc4|aes/ecb)|"crypto/(?:md5|sha1|des|rc4)"|\b(?:md5::compute|Md5::new|Sha1::new)|MODE_ECB|aes-\d+-ecb"#, Some(r"usedforsecurity\s*=\s*False")),
    rule("weak_crypto", false, "a secret from a weak random source", r"(?i)(?:token|secret|password|nonce|salt)\w*\s*[:=].*(?:Math\.random\(|\brandom\.(?:random|randint|choice)s?\()", None),
    rule("dynamic_execution", false, "data run as code", r#"(?:^|[^.#\w])(?:eval|exec)\(\s*[\w$`]|new Function\(|\bvm\.runIn\w+\(|(?:^|[;)])\s*eval\s+"?\$"#, Some(r"\b(?:def|fn|function|func)\s+(?:eval|exec)\(|^\s*(?:async\s+)?(?:eval|exec)\(.*\{\s*$")),
    rule("tls_transport", false, "certificate checks switched off", r#"verify\s*=\s*False|rejectUnauthorized\s*:\s*false|InsecureSkipVerify\s*:\s*true|danger_accept_invalid_\w+\(\s*true|NODE_TLS_REJECT_UNAUTHORIZED\W+0|ssl\.CERT_NONE|_create_unverified_context|VERIFY_NONE|\bcurl\s(?:.*\s)?(?:-k|--insecure)\b"#, None),
    rule("xss", false, "data written as HTML", r#"\.(?:inner|outer)HTML\s*\+?=\s*(?:[\w(]|`[^`]*\$\{|["'].*["']\s*\+)|dangerouslySetInnerHTML|document\.write\(|\bv-html=|\{@html |\bmark_safe\(\s*[\w]|\.html_safe\b|\becho\s+\$_(?:GET|POST|REQUEST)|\|\s*safe\s*\}\}"#, Some(r"(?i)sanitize|purify|escape")),
    rule("sensitive_logging", false, "a secret in a log", r#"(?i)(?:console\.\w+|\blog(?:ger|ging)?\.\w+|\bprint(?:ln|f)?!?|\b(?:info|debug|warn|error)!)\s*\((?:.*(?:[,+{]\s*|\w\.))?(?:password|passwd|secret|api_?key|(?:access|auth|session)_?token|private_?key)\s*[,)}]"#, None),
    rule("insecure_permissions", false, "a file that anyone may write", r"\bchmod\s+(?:-R\s+)?(?:0?777|0?666|[ao]\+\w*w)|(?:[Cc]hmod(?:Sync)?|from_mode|set_mode|MkdirAll|WriteFile)\(.*\b0o?777\b|\bumask\(?\s*0+\b", None),
];

static ALL: LazyLock<RegexSet> = LazyLock::new(|| compile(RULES.iter().map(|rule| rule.pattern)));
static EXCUSES: LazyLock<RegexSet> =
    LazyLock::new(|| compile(RULES.iter().map(|rule| rule.unless.unwrap_or("a^"))));

/// On bytes, and with room for all its states, the set runs as one automaton.
fn compile(patterns: impl Iterator<Item = &'static str>) -> RegexSet {
    RegexSetBuilder::new(patterns)
        .unicode(false)
        .dfa_size_limit(32 << 20)
        .build()
        .expect("built-in patterns are valid")
}

pub fn recommendation(hits: &[Hit]) -> Recommendation {
    let each = hits
        .iter()
        .map(|hit| if hit.critical { Recommendation::Block } else { Recommendation::Review });
    each.max().unwrap_or(Recommendation::Pass)
}

/// The hits on the lines that a unified diff adds.
pub fn patch(patch: &str) -> Vec<Hit> {
    let (mut hits, mut file, mut number, mut in_hunk) = (Vec::new(), "", 0, false);
    for line in patch.lines() {
        if line.starts_with("diff --git ") {
            in_hunk = false;
        } else if let Some(header) = line.strip_prefix("@@ ") {
            let added =
                header.split(['+', '@']).nth(1).and_then(|range| range.split([',', ' ']).next());
            (in_hunk, number) = (true, added.and_then(|first| first.parse().ok()).unwrap_or(0));
        } else if let Some(name) = line.strip_prefix("+++ ").filter(|_| !in_hunk) {
            let name = name.trim_end_matches('\t').trim_matches('"');
            file = name.strip_prefix("b/").unwrap_or(name);
        } else if in_hunk && line.starts_with(['+', ' ']) {
            hits.extend(
                line.strip_prefix('+')
                    .filter(|added| !added.contains('\0'))
                    .into_iter()
                    .flat_map(|added| self::line(file, number, added)),
            );
            number += 1;
        }
    }
    hits
}

pub fn line(file: &str, number: usize, text: &str) -> Vec<Hit> {
    let text = &text[..text.floor_char_boundary(LONGEST_LINE)];
    let is_comment = ["//", "# ", "* ", "/*", "-- ", "<!--"]
        .iter()
        .any(|mark| text.trim_start().starts_with(mark));
    let is_comment =
        is_comment && text.trim_end().find("*/").is_none_or(|end| end + 2 == text.trim_end().len());
    let is_prose = [".md", ".rst", ".txt", ".adoc", ".lock", ".snap"]
        .iter()
        .any(|ending| file.ends_with(ending));
    let is_excused = |index: &usize| {
        let rule = &RULES[*index];
        // A secret is a secret anywhere; a test's made-up password is not one.
        let is_made_up = rule.what.starts_with("a password") && is_test(file);
        let is_inert = rule.category != "secrets" && (is_comment || is_prose);
        is_made_up || is_inert || EXCUSES.matches(text.as_bytes()).matched(*index)
    };
    let mut rules: Vec<_> = ALL
        .matches(text.as_bytes())
        .into_iter()
        .filter(|index| !is_excused(index))
        .map(|index| &RULES[index])
        .collect();
    rules.dedup_by_key(|rule| rule.category);
    let holds_secret = rules.iter().any(|rule| rule.category == "secrets");
    let hit = |&Rule { category, critical, what, .. }: &Rule| Hit {
        file: file.to_owned(),
        line: number,
        category,
        critical,
        what,
        excerpt: if holds_secret { String::new() } else { clip(&one_line(text), 120).into_owned() },
    };
    rules.into_iter().map(hit).collect()
}

fn is_test(file: &str) -> bool {
    file.split(['/', '.', '_', '-'])
        .any(|part| matches!(part, "test" | "tests" | "spec" | "fixtures" | "testdata"))
}

/// Whether a hit with this `what` is of a secret.
pub fn is_secret(what: &str) -> bool {
    RULES.iter().any(|rule| rule.category == "secrets" && rule.what == what)
}

impl std::fmt::Display for Hit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { file, line, category, critical, what, excerpt } = self;
        write!(
            f,
            "{file}:{line}: {}{what} [{category}]",
            if *critical { "critical: " } else { "" }
        )?;
        if excerpt.is_empty() { Ok(()) } else { write!(f, "\n    {excerpt}") }
    }
}
