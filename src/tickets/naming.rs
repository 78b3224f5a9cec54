//! Titles, priorities and files, as far as words alone show them.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::headings::without_attributes;
use super::removal;
use crate::cookoff::record::Priority;
use crate::spec::{FileKind, Lines, Spec, markdown};
use crate::sys::text::{clip, one_line, pattern};

const TITLE_CHARS: usize = 79;
const MOST_FILES: usize = 30;
const VERBS: &str = "add adjust align allow apply audit backfill benchmark build bump call change check classify clean co-locate collect configure \
    connect consolidate convert copy create customize define delete deploy deprecate design detect disable display document drop email emit enable \
    enforce enhance ensure expire export expose extend extract fetch finish fix generate handle hide implement import improve install integrate \
    introduce keep let limit load log make measure merge migrate move notify optimize parse persist port prepare preserve prevent provide publish \
    read record reduce refactor register reject release remove rename render replace restore restructure return review rewrite run save send set \
    show simplify split start stop store support switch test track update upgrade use validate verify wire wrap write";

static FOUNDATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:schema|migrations?|data model|database|infrastructure|tables?|types|scaffold\w*|foundation\w*|interface|setup|P[01])\b",
    )
});
static POLISH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(?:polish|banners?|UX|tooltips?|error messages?|nice[ -]to[ -]have|docs|documentation|readme|clean ?up|P[3-9])\b",
    )
});
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)`((?:[\w.@*\[\]-]+/)+[\w.*\[\]-]*\.[A-Za-z]\w{0,6}|[\w.-]+\.(?:rs|py|[jt]sx?|go|java|rb|cs|swift|sql|sh|md|json|toml|ya?ml|css|html))(?::[\d,-]+)?`",
    )
});

/// A path with a folder and an ending, and no backquotes.
static BARE_PATH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\.?[\w@-]+(?:/[\w.@*()\[\]-]+)+\.[A-Za-z]\w{0,6}$"));

/// An imperative title for a unit. One with no name takes it from its first words.
pub fn title(name: &str, lines: &Lines, spec: &Spec) -> String {
    let first_words = || {
        let text = lines
            .clone()
            .skip(1)
            .map(|line| markdown::plain(spec.line(line)))
            .find(|text| text.chars().any(char::is_alphabetic))?;
        // Past a label such as "User Story:", and past "As a …, I want to".
        let text = text
            .split_once(": ")
            .filter(|(label, _)| label.len() < 20)
            .map_or(&*text, |(_, rest)| rest);
        let text =
            text.split_once("I want ").map_or(text, |(_, wish)| wish.trim_start_matches("to "));
        Some(text.split(['。', ',']).next()?.to_owned())
    };
    let name = if name.is_empty() {
        first_words().unwrap_or_else(|| "this part of the spec".into())
    } else {
        name.to_owned()
    };
    let name = without_attributes(&name);
    let name = name.split(" (Priority").next().unwrap_or(name).trim_end_matches(['.', ':', ' ']);
    let mut letters = name.chars();
    let capitalised =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>();
    let says_so = ["Remove ", "Delete ", "Drop "].iter().any(|verb| capitalised.starts_with(verb));
    short(&match removal::called_for(spec, *lines.start()) {
        Some(title) if title == name => format!("Remove what is listed under “{name}”"),
        Some(_) if !says_so => format!("Remove {name}"),
        Some(_) | None if is_order(name) => capitalised,
        Some(_) | None => format!("Implement {name}"),
    })
}

/// The title of the ticket that tests the whole.
pub fn verifying(project: &str) -> String {
    short(&format!("Verify {project} end to end"))
}

/// Whether it opens with a verb: a known one, or any word that "the" follows.
pub fn is_order(text: &str) -> bool {
    const NO_VERBS: &str = "in on at for from to of with by as if when after before about all and";
    let text = text.to_lowercase();
    let mut words = text.split([' ', ':']);
    let first = words.next().unwrap_or_default();
    let is_among = |known: &str| known.split_whitespace().any(|word| word == first);
    is_among(VERBS)
        || (words.next() == Some("the") && !is_among(NO_VERBS) && !first.ends_with("ing"))
}

/// On one line and under 80 characters, cut at a word where there is one.
pub fn short(title: &str) -> String {
    let title = one_line(title);
    if title.chars().count() <= TITLE_CHARS {
        return title;
    }
    let cut: String = clip(&title, TITLE_CHARS).chars().take(TITLE_CHARS).collect();
    cut.rsplit_once(' ')
        .filter(|(kept, _)| kept.len() > TITLE_CHARS / 2)
        .map_or(cut.clone(), |(kept, _)| format!("{kept}…"))
}

pub fn priority(name: &str) -> Priority {
    match (FOUNDATION.is_match(name), POLISH.is_match(name)) {
        (_, true) => Priority::Low,
        (true, _) => Priority::High,
        _ => Priority::Medium,
    }
}

/// The paths that these lines name in backquotes.
pub fn files(ranges: &[Lines], spec: &Spec) -> Vec<String> {
    let named = ranges.iter().flat_map(|lines| PATH.captures_iter(spec.slice(lines.clone())));
    tidy_files(named.map(|found| found[1].to_owned()))
}

/// The same for a task, where paths are written with or without them.
pub fn files_also_bare(text: &str) -> Vec<String> {
    let quoted = PATH.captures_iter(text).map(|found| found[1].to_owned());
    let words = text
        .split_whitespace()
        .map(|word| word.trim_start_matches('(').trim_end_matches([')', ',', '.', ';', ':']));
    tidy_files(quoted.chain(words.filter(|word| BARE_PATH.is_match(word)).map(str::to_owned)))
}

/// Each once, and with no comma, which a tracker would take for a separator.
pub fn tidy_files(files: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let files =
        files.into_iter().map(|file| one_line(&file).trim_start_matches("./").replace(',', ""));
    files.filter(|file| !file.is_empty() && seen.insert(file.clone())).take(MOST_FILES).collect()
}

/// The name of the folder, if that is what names the spec. Spec Kit, Kiro and OpenSpec give the
/// files of every spec the same names, and often the same titles.
pub fn folder(spec: &Spec, path: &Path) -> Option<String> {
    let (file, folder) = (path.file_name()?.to_str()?, path.parent()?);
    let is_among_specs =
        folder.parent().is_some_and(|above| above.ends_with("specs") || above.ends_with("changes"));
    let is_named_so =
        FileKind::of(file) != FileKind::Support && (is_among_specs || !spec.files().is_empty());
    Some(clip(&one_line(&folder.file_name()?.to_string_lossy()), 59).into_owned())
        .filter(|_| is_named_so)
}

pub fn project(spec: &Spec, fallback: &str) -> String {
    let title = without_attributes(spec.outline().title.as_deref().unwrap_or(fallback));
    let named = title.split_once(": ").filter(|(kind, _)| {
        ["Specification", "Document", "Plan", "PRD"].iter().any(|word| kind.ends_with(word))
            && !kind.contains("Refactor")
    });
    clip(named.map_or(title, |(_, name)| name), 59).into_owned()
}
