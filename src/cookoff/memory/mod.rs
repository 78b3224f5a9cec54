//! What the Chef has ruled on other specs or asked to have remembered, for the agents to cite.

mod departures;
mod files;
mod notes;
mod project_rules;
mod relevance;
mod selection;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use files::grilled_files;

use super::Precedent;
use super::record::Cookoff;
use crate::spec::folders;
use crate::sys::text::{clip, list, mark};
use departures::Departures;

/// The most parts of one file that a notice names.
const MOST_NAMED: usize = 8;

#[derive(Debug, Default)]
pub struct Memory {
    /// The project's rules as they are written, and then the rest with the most relevant first.
    shown: Vec<Precedent>,
    /// A sentence for the user on each file of rules or notes that the agents do not get whole.
    pub notices: Vec<String>,
}

/// What git has to be asked about before anything is recalled.
pub struct Sources {
    rules: Vec<Precedent>,
    notes: Vec<Precedent>,
    unread: Vec<String>,
    grilled: Vec<PathBuf>,
}

impl Sources {
    pub async fn find(root: &Path, spec: &Path) -> Self {
        let mut unread = Vec::new();
        let mut rules = files::project_rules(root, spec, &mut unread);
        let mut notes = files::notes(root, &mut unread);
        let mut names: Vec<_> = rules.iter().chain(&notes).map(|note| note.file.clone()).collect();
        names.dedup();
        let (shareable, grilled) =
            tokio::join!(files::shareable(root, names), grilled_files(root, spec));
        let all = rules.iter_mut().chain(&mut notes);
        for note in all.filter(|note| !shareable.contains(&note.file)) {
            note.private = Some(mark(&format!("{} {}", note.question, note.words)));
        }
        Self { rules, notes, unread, grilled }
    }
}

impl Memory {
    /// A file that cannot be read is left out: another spec's trouble must not stop this one.
    pub fn recall(root: &Path, sources: Sources, cookoff: &Cookoff) -> Self {
        let Sources { mut rules, mut notes, unread, grilled } = sources;
        let (mut departures, mut rulings) = (Departures::default(), Vec::new());
        let own = [cookoff.grilled_path.clone(), folders::grilled_file(&cookoff.spec_path)];
        for path in grilled.iter().filter(|path| !own.contains(path)) {
            let (found, cited) = files::rulings(root, path);
            departures.add(&found, &cited);
            rulings.extend(found);
        }
        for some in [&mut rules, &mut notes, &mut rulings] {
            departures.mark(some);
        }
        let found = rules.len() + notes.len() + rulings.len();
        let ranked = |all| relevance::ranked(all, cookoff.spec.numbered().map(|(_, line)| line));
        let mut shown = selection::rules_within_budget(&rules, &ranked(rules.clone()));
        shown.extend(selection::within_budget(ranked([notes.clone(), rulings].concat())));
        tracing::info!("the agents are shown {} of {found} rules, notes and rulings", shown.len());

        let mut notices: Vec<_> =
            unread.iter().map(|why| format!("The agents do not get {why}.")).collect();
        notices.extend(left_out(&rules, &shown, "the project's rules"));
        notices.extend(left_out(&notes, &shown, "notes"));
        Self { shown, notices }
    }

    pub fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }

    /// By its number in [`Self::entries`].
    pub fn get(&self, number: usize) -> Option<&Precedent> {
        self.shown.get(number.checked_sub(1)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = Value> {
        (1..).zip(&self.shown).map(|(number, precedent)| selection::entry(number, precedent))
    }
}

/// A sentence for each file that has parts in `all` which are not `shown`.
fn left_out(all: &[Precedent], shown: &[Precedent], kind: &str) -> Vec<String> {
    let is_missing = |part: &&Precedent| {
        !part.words.is_empty()
            && !shown.iter().any(|it| (&it.question, &it.words) == (&part.question, &part.words))
    };
    let sentence = |parts: &[&Precedent]| {
        let name = |part: &&Precedent| {
            let words = format!("{}: {}", part.question, part.words);
            format!("“{}”", clip(words.trim_start_matches(": "), 50))
        };
        let more = match parts.len().saturating_sub(MOST_NAMED) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        format!(
            "The room for {kind} is limited, so the agents do not get these parts of {}: {}{more}. \
             Shorten or split what they must know.",
            parts[0].file,
            list(parts.iter().take(MOST_NAMED).map(name))
        )
    };
    let missing: Vec<_> = all.iter().filter(is_missing).collect();
    missing.chunk_by(|first, second| first.file == second.file).map(sentence).collect()
}
