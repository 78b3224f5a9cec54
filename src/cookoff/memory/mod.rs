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
use crate::sys::text::mark;
use departures::Departures;

/// The precedents that the agents are shown, the most relevant first.
#[derive(Debug, Default)]
pub struct Memory(Vec<Precedent>);

/// What git has to be asked about before anything is recalled.
pub struct Sources {
    notes: Vec<Precedent>,
    grilled: Vec<PathBuf>,
}

impl Sources {
    pub async fn find(root: &Path, spec: &Path) -> Self {
        let mut notes = files::notes(root);
        notes.extend(files::project_rules(root, spec));
        let mut names: Vec<_> = notes.iter().map(|note| note.file.clone()).collect();
        names.dedup();
        let (shareable, grilled) =
            tokio::join!(files::shareable(root, names), grilled_files(root, spec));
        for note in notes.iter_mut().filter(|note| !shareable.contains(&note.file)) {
            note.private = Some(mark(&format!("{} {}", note.question, note.words)));
        }
        Self { notes, grilled }
    }
}

impl Memory {
    /// A file that cannot be read is left out: another spec's trouble must not stop this one.
    pub fn recall(root: &Path, sources: Sources, cookoff: &Cookoff) -> Self {
        let Sources { notes: mut all, grilled } = sources;
        let mut departures = Departures::default();
        let own = [cookoff.grilled_path.clone(), folders::grilled_file(&cookoff.spec_path)];
        for path in grilled.iter().filter(|path| !own.contains(path)) {
            let (rulings, cited) = files::rulings(root, path);
            departures.add(&rulings, &cited);
            all.extend(rulings);
        }
        departures.mark(&mut all);
        let found = all.len();
        let spec = cookoff.spec.numbered().map(|(_, line)| line);
        let shown = selection::within_budget(relevance::ranked(all, spec));
        tracing::info!("the agents are shown {} of {found} rulings and notes", shown.len());
        Self(shown)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By its number in [`Self::entries`].
    pub fn get(&self, number: usize) -> Option<&Precedent> {
        self.0.get(number.checked_sub(1)?)
    }

    pub fn entries(&self) -> impl Iterator<Item = Value> {
        (1..).zip(&self.0).map(|(number, precedent)| selection::entry(number, precedent))
    }
}
