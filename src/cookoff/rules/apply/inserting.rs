//! Writes changes with no model: overruled words are struck out, and the sentence follows its block.

use std::ops::Range;

use super::changes::{Source, SpecChange};
use super::open_spec;
use crate::spec::additions::{self, Addition};
use crate::spec::splice::{self, Splice};
use crate::spec::strike::RunningText;
use crate::spec::{Line, Spec};

/// Why a change cannot be written in this way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NoWordsNamed,
    Reworded,
    NotRunningText(Line),
    Rendering,
}

impl Obstacle {
    pub fn in_words(self, spec: &Spec) -> String {
        match self {
            Self::NoWordsNamed => {
                "it settles a contradiction, and does not name the words to strike out".into()
            }
            Self::Reworded => "the words that it overrules have been reworded".into(),
            Self::NotRunningText(line) => format!(
                "it overrules code or markup on {}, which cannot be struck out",
                spec.place_in_words(line)
            ),
            Self::Rendering => "inserting it would change how the text around it is read".into(),
        }
    }
}

/// The bytes that one change strikes out.
type Strike = Result<Vec<Range<usize>>, Obstacle>;

/// `edited` is `examined` with an agent's `edits` made. Returns splices of `edited`, and the
/// obstacle to each change that they leave out.
pub fn insert(
    examined: &Spec,
    edits: &[Splice],
    edited: &Spec,
    changes: &[&SpecChange],
) -> (Vec<Splice>, Vec<Option<Obstacle>>) {
    let running = RunningText::of(edited);
    let to_strike = |change: &SpecChange| -> Strike {
        if change.settles_contradiction && change.overrules.is_empty() {
            return Err(Obstacle::NoWordsNamed);
        }
        let mut ranges = Vec::new();
        for bytes in change.overruled(examined) {
            let bytes = bytes.filter(|bytes| !edits.iter().any(|edit| edit.cuts(bytes)));
            let bytes = bytes.ok_or(Obstacle::Reworded)?;
            let start = splice::follow(edits, bytes.start);
            let struck = running.to_strike(&(start..start + bytes.len()));
            ranges.extend(struck.ok_or(Obstacle::NotRunningText(examined.line_at(bytes.start)))?);
        }
        Ok(ranges)
    };
    let mut strikes: Vec<_> = changes.iter().map(|change| to_strike(change)).collect();

    let splices_of = |strikes: &[Strike], changes: &[&SpecChange]| {
        let possible = changes.iter().zip(strikes).filter(|(_, strike)| strike.is_ok());
        let now = |line: &Line| edited.line_at(splice::follow(edits, examined.offset_of(*line)));
        let addition = |change: &SpecChange| Addition {
            about: change.lines.first().map(now),
            sentence: sentence(change),
        };
        let additions: Vec<_> = possible.map(|(change, _)| addition(change)).collect();
        let marks = running.marks(strikes.iter().flatten().flatten().cloned().collect());
        let splices = additions::splices(edited, &additions, &marks);
        splices.filter(|splices| open_spec::keeps_form(edited, splices))
    };
    let mut splices = splices_of(&strikes, changes);
    if splices.is_none() {
        refuse_misfits(&mut strikes, changes, &|strikes, changes| {
            splices_of(strikes, changes).is_some()
        });
        splices = splices_of(&strikes, changes);
    }
    let unwritten = splices.is_none().then_some(Obstacle::Rendering);
    (splices.unwrap_or_default(), strikes.into_iter().map(|it| it.err().or(unwritten)).collect())
}

/// Finds them by halving, since each try parses the whole spec.
fn refuse_misfits(
    strikes: &mut [Strike],
    changes: &[&SpecChange],
    fits: &dyn Fn(&[Strike], &[&SpecChange]) -> bool,
) {
    match strikes {
        _ if fits(strikes, changes) => {}
        [] => {}
        [only] => *only = Err(Obstacle::Rendering),
        _ => {
            let half = strikes.len() / 2;
            refuse_misfits(&mut strikes[..half], &changes[..half], fits);
            refuse_misfits(&mut strikes[half..], &changes[half..], fits);
        }
    }
}

pub fn sentence(
    SpecChange { source, question, sentence, needs_question, .. }: &SpecChange,
) -> String {
    match source {
        Source::Erratum(..) => format!("Correction: {sentence}"),
        Source::Decision(_) if *needs_question => format!("{question} → {sentence}"),
        Source::Decision(_) => sentence.clone(),
    }
}
