//! Joins files into one text, and takes an edit of that text back to the files.

use std::borrow::Cow;

use similar::{Algorithm, DiffTag};

use super::files::{self, SpecFile};
use super::{BlockKind, Spec, insert, markdown, saved_lines};
use crate::sys::{Error, Result};

/// One of a spec's files, as it is saved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SavedFile {
    /// The way to it from the first file's folder.
    pub name: String,
    pub saved: String,
    /// The version of a contract, which stands in the place of its text.
    pub contract: Option<String>,
}

pub fn join(all: &[SavedFile], is_folder: bool) -> Result<String> {
    let mut parts = Vec::new();
    for (index, SavedFile { name, saved, contract }) in all.iter().enumerate() {
        let text = as_joined(saved);
        require_contained(name, &Spec::new(&text))?;
        let heading = files::heading(name, is_folder && index == 0, contract.as_deref());
        parts.push(format!("{heading}\n\n{text}"));
    }
    Ok(parts.join("\n"))
}

/// The text that `file` has in `edited`, with every line that stays as it was saved.
pub fn edited_file(saved: &str, edited: &Spec, file: &SpecFile) -> String {
    let new: Vec<_> = edited.slice(file.lines.clone()).lines().collect();
    let joined = as_joined(saved);
    let old: Vec<_> = joined.lines().collect();

    let body = saved.trim_start_matches('\u{feff}');
    let kept: Vec<_> = saved_lines(body).collect();
    let usual = kept.first().map(|(_, ending)| *ending).filter(|ending| !ending.is_empty());
    let usual = usual.unwrap_or("\n");
    let mut lines = Vec::new();
    for change in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        match change.as_tag_tuple() {
            (DiffTag::Equal, same, _) => lines.extend_from_slice(&kept[same]),
            (_, _, added) => lines.extend(new[added].iter().map(|line| (*line, usual))),
        }
    }

    let ends_bare = kept.last().is_some_and(|(_, ending)| ending.is_empty());
    let mut text = saved[..saved.len() - body.len()].to_owned();
    for (number, (line, ending)) in (1..).zip(&lines) {
        let ending = if ending.is_empty() { usual } else { ending };
        text.extend([*line, if ends_bare && number == lines.len() { "" } else { ending }]);
    }
    text
}

/// Front matter is only that at the very start, so here it becomes a code block of as many lines.
fn as_joined(saved: &str) -> String {
    let spec = Spec::new(saved);
    let text = spec.text();
    let last = spec.line_at(markdown::front_matter_len(text).saturating_sub(1));
    if last == 1 {
        return text.to_owned();
    }
    let shown = |(number, line)| match number {
        _ if number == 1 || number == last => Cow::from("~~~~~\n"),
        _ => format!("{line}\n").into(),
    };
    spec.numbered().map(shown).collect()
}

/// Nothing in one file may change how the next one is read.
fn require_contained(name: &str, spec: &Spec) -> Result<()> {
    if let Some((line, _)) = spec.numbered().find(|(_, line)| files::name_in(line).is_some()) {
        let cause = format!("{name}:{line} is the heading that jeff puts above a file of a spec");
        return Err(Error::new(cause).with_hint("Indent that line, or take it out."));
    }
    let last = spec.outline().blocks.last();
    let last = last.filter(|block| matches!(block.kind, BlockKind::Code | BlockKind::Html));
    match last.map(|block| *block.lines.start()) {
        Some(line) if insert::last_safe_line(spec) < line => {
            let cause = format!("{name}:{line} opens a code block or comment that never closes");
            Err(Error::new(cause).with_hint("Close it, or it would swallow the next file."))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn saved_text() -> impl Strategy<Value = String> {
        let line = prop::sample::select(vec!["", "# Title", "- item", "Text.", "---", "key: 1"]);
        let ending = prop::sample::select(vec!["\n", "\r\n"]);
        let mark = prop::sample::select(vec!["", "\u{feff}"]);
        (mark, prop::collection::vec(line, 0..8), ending, any::<bool>()).prop_map(
            |(mark, lines, ending, is_ended)| {
                let last = if is_ended { ending } else { "" };
                format!("{mark}{}{ending}Last.{last}", lines.join(ending))
            },
        )
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(15), ..Config::default() })]

        #[test]
        fn an_edit_reaches_only_its_own_line_of_its_own_file(
            texts in prop::collection::vec(saved_text(), 2..5),
            chosen in any::<prop::sample::Index>(),
        ) {
            let named = |(number, saved): (usize, &String)| {
                SavedFile { name: format!("a <b> {number}.md"), saved: saved.clone(), contract: None }
            };
            let all: Vec<_> = texts.iter().enumerate().map(named).collect();
            let spec = Spec::new(&join(&all, true).unwrap());
            let chosen = chosen.index(all.len());
            let line = *spec.files()[chosen].lines.end();
            let own = Spec::new(&texts[chosen]).line_count();
            prop_assert_eq!(spec.place(line), format!("a <b> {chosen}.md:{own}"));

            let (before, after) = spec.text().split_at(spec.end_of(line));
            let edited = Spec::new(&format!("{before} More.{after}"));
            for (number, (file, saved)) in edited.files().iter().zip(&texts).enumerate() {
                let new = if number == chosen { "Last. More." } else { "Last." };
                prop_assert_eq!(edited_file(saved, &edited, file), saved.replace("Last.", new));
            }
        }
    }
}
