//! Where the Chef was shown a precedent and ruled otherwise. It may be an exception or a change of
//! mind, and code cannot tell which, so that precedent closes no more questions.

use std::collections::{BTreeMap, HashMap};

use crate::cookoff::{Id, Precedent, Recalled};

/// By the question and words of each precedent, which outlast a rename: what was ruled in its place.
#[derive(Default)]
pub struct Departures(HashMap<(String, String), String>);

impl Departures {
    /// `rulings` and `cited` are those of one grilled file.
    pub fn add(&mut self, rulings: &[Precedent], cited: &BTreeMap<Id, Vec<Recalled>>) {
        for ruling in rulings {
            let Some(cited) = ruling.id.and_then(|id| cited.get(&id)) else { continue };
            for Recalled { precedent, .. } in cited {
                let keeps = |one: &Recalled| {
                    one.precedent == *precedent && one.kept_by.as_ref() == Some(&ruling.words)
                };
                if ruling.words != precedent.words && !cited.iter().any(keeps) {
                    self.0.insert(key(precedent), ruling.words.clone());
                }
            }
        }
    }

    pub fn mark(&self, all: &mut [Precedent]) {
        if self.0.is_empty() {
            return;
        }
        for precedent in all {
            precedent.since = self.0.get(&key(precedent)).cloned();
        }
    }
}

fn key(precedent: &Precedent) -> (String, String) {
    match &precedent.private {
        Some(mark) => (mark.clone(), String::new()),
        None => (precedent.question.clone(), precedent.words.clone()),
    }
}
