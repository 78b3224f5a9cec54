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
use departures::Departures;

/// The precedents that the agents are shown, the most relevant first.
#[derive(Debug, Default)]
pub struct Memory(Vec<Precedent>);

impl Memory {
    /// A file that cannot be read is left out: another spec's trouble must not stop this one.
    pub fn recall(root: &Path, grilled: &[PathBuf], cookoff: &Cookoff) -> Self {
        let mut all = files::notes(root);
        all.extend(files::project_rules(root, &cookoff.spec_path));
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
