//! Finds the lines that describe something to take out, which would otherwise read as work to build.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::headings::numbered;
use super::labels;
use super::ranges::{merged, written};
use crate::spec::{BlockKind, Line, Lines, Spec, markdown};
use crate::sys::text::pattern;

/// No title is longer, with its markup.
const LONGEST: usize = 100;

/// "Deleted files" and "Swipe to delete" are features, so only some nouns count.
static REMOVAL: LazyLock<Regex> = LazyLock::new(|| {
    let what = "requirements?|features?|functionality|behaviou?rs?|capabilities|endpoints|apis?|commands|options|code";
    pattern(&format!(
        "(?i-u)^(?:removed(?: (?:{what}))?|removals|(?:(?:{what}|files|things|what) )?to (?:remove|delete|be (?:removed|deleted))|(?:remove|delete) (?:these|the following)(?: (?:{what}))?|(?:these|the following) (?:{what}) (?:are|will be|must be) removed)$"
    ))
});
/// Beside one of these, "Remove" is one more thing that the product does.
const OPERATIONS: [&str; 8] = ["create", "read", "list", "edit", "view", "get", "show", "search"];

/// The part of a ticket's text that the spec says to remove.
pub struct Removed {
    /// The headings and labels that say so, in quotes.
    pub titles: String,
    /// Whether the ticket has nothing else.
    pub is_all: bool,
}

impl Removed {
    /// `removals` are those of [`all`].
    pub fn of(lines: &[Lines], spec: &Spec, removals: &HashMap<Line, String>) -> Option<Self> {
        let (mut titles, mut is_all) = (Vec::new(), true);
        for line in written(lines, spec).take_while(|_| !removals.is_empty()) {
            let is_heading =
                spec.outline().block_at(line).is_some_and(|it| it.kind == BlockKind::Heading);
            match removals.get(&line).map(|title| format!("“{}”", markdown::literal(title))) {
                Some(title) if titles.contains(&title) => {}
                Some(title) => titles.push(title),
                None => is_all &= is_heading || labels::with_its_list(spec, line).is_some(),
            }
        }
        (!titles.is_empty()).then(|| Self { titles: titles.join(" and "), is_all })
    }
}

/// [`called_for`] for every line. It is asked only from a likely title to the end of its section.
pub fn all(spec: &Spec) -> HashMap<Line, String> {
    let is_likely = |text: &str| {
        let title = name(text.split(':').next().unwrap_or(text));
        title.is_some_and(|title| !title.contains(' ') || REMOVAL.is_match(&title))
    };
    let outline = spec.outline();
    let headings = outline.headings.iter().filter(|heading| is_likely(&heading.text));
    let labels = spec.numbered().filter(|(_, text)| is_likely(text)).map(|(line, _)| {
        line..=outline.heading_at(line).map_or(spec.line_count(), |heading| *heading.lines.end())
    });
    let reach = merged(headings.map(|heading| heading.lines.clone()).chain(labels));
    written(&reach, spec).filter_map(|line| Some((line, called_for(spec, line)?))).collect()
}

/// The words of the heading or label that says to remove what is on `line`.
pub fn called_for(spec: &Spec, line: Line) -> Option<String> {
    // As in "**Remove:** bookings by fax".
    let opening = spec.line(*spec.block_around(line).start());
    let own = opening.split_once(':').map(|(label, _)| label);
    let above = labels::above(spec, line).into_iter().map(|lines| spec.line(*lines.end()));
    let labels = own.into_iter().chain(above).map(|label| (label, true));
    let headings = spec.headings_above(line).map(|heading| (heading.text.as_str(), false));
    labels.chain(headings).find_map(|(text, is_label)| {
        let name = name(text)?;
        let is_removal = match &*name.to_lowercase() {
            "remove" if is_label => has_title(spec, &["keep"]) || !has_title(spec, &OPERATIONS),
            "remove" | "delete" => has_title(spec, &["keep"]),
            _ => REMOVAL.is_match(&name),
        };
        is_removal.then_some(name)
    })
}

/// A title's words, if it could be one that speaks of removal.
fn name(title: &str) -> Option<String> {
    let lower = Some(title).filter(|title| title.len() <= LONGEST)?.to_lowercase();
    (lower.contains("remov") || lower.contains("delet")).then(|| words(title))
}

fn words(title: &str) -> String {
    let text = markdown::plain(title);
    let text = numbered(&text).map_or(&*text, |title| title.name);
    let text = text.split(" (").next().unwrap_or(text);
    text.trim_matches(|c: char| !c.is_alphanumeric()).to_owned()
}

/// Whether a heading or label is just one of these words.
fn has_title(spec: &Spec, names: &[&str]) -> bool {
    spec.outline().blocks.iter().any(|block| {
        let line = spec.line(*block.lines.start());
        let label = line.split(':').next().unwrap_or(line);
        let label = label.trim_matches(|c: char| !c.is_alphabetic());
        names.iter().any(|name| label.eq_ignore_ascii_case(name))
    })
}
