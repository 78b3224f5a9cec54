//! The spec with its changes written in, and what became of each.

use std::time::Duration;

use jiff::civil::Date;
use similar::TextDiff;

use super::changes::{Source, SpecChange};
use super::edits::{self, EditFault, ProposedEdits};
use super::inserting::{self, Obstacle};
use super::spec_kit;
use super::tracing::Stages;
use crate::spec::{Moves, Passage, Spec, SpecFile, Trace, splice};
use crate::sys::text::{clip, count};

/// After this the diff settles for longer hunks.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq)]
pub struct Redraft {
    /// Both as they are saved.
    pub old: String,
    pub new: String,
    pub outcomes: Vec<(SpecChange, ChangeOutcome)>,
    /// For each of those, what its edits leave in the new text.
    pub traces: Vec<Vec<Trace>>,
    /// Words of the new text that the agent thinks false, and could not edit.
    pub doubtful: Vec<Passage>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FileDiff {
    /// `None` in a spec of one file.
    pub name: Option<String>,
    pub hunks: String,
}

/// Each refusal is that of an agent's edits. With no agent there is none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeOutcome {
    Edited,
    Inserted(Option<EditFault>),
    LeftOut(Option<EditFault>, Obstacle),
}

impl ChangeOutcome {
    pub fn is_written(self) -> bool {
        !matches!(self, Self::LeftOut(..))
    }

    /// Why it did not go the best way that was open to it.
    pub fn why(self, examined: &Spec) -> Option<String> {
        match self {
            Self::Edited | Self::Inserted(None) => None,
            Self::Inserted(Some(refusal)) => Some(refusal.in_words(examined)),
            Self::LeftOut(None, obstacle) => Some(obstacle.in_words(examined)),
            Self::LeftOut(Some(refusal), obstacle) => {
                Some(format!("{}; and {}", refusal.in_words(examined), obstacle.in_words(examined)))
            }
        }
    }
}

impl Redraft {
    /// `reply` is `None` if no agent was asked.
    pub fn of(
        saved: &str,
        changes: Vec<SpecChange>,
        reply: Option<&ProposedEdits>,
        today: Date,
    ) -> Self {
        let examined = Spec::new(saved);
        let checked = edits::check(&examined, &changes, reply.map_or(&[], |reply| &reply.edits));
        let new = splice::apply(saved, &examined, &checked.splices);

        let edited = Spec::new(&new);
        let refused = changes.iter().zip(&checked.refusals).filter(|(_, why)| why.is_some());
        let refused: Vec<_> = refused.map(|(change, _)| change).collect();
        let (splices, obstacles) =
            inserting::insert(&examined, &checked.splices, &edited, &refused);
        let new = splice::apply(&new, &edited, &splices);

        let mut obstacles = obstacles.into_iter();
        let outcome = |refusal: Option<EditFault>| {
            let Some(refusal) = refusal else { return ChangeOutcome::Edited };
            let refusal = reply.map(|_| refusal);
            let obstacle = obstacles.next().flatten();
            obstacle.map_or(ChangeOutcome::Inserted(refusal), |obstacle| {
                ChangeOutcome::LeftOut(refusal, obstacle)
            })
        };
        let outcomes: Vec<_> =
            changes.into_iter().zip(checked.refusals.into_iter().map(outcome)).collect();

        let inserted = Spec::new(&new);
        let written =
            outcomes.iter().filter(|(it, outcome)| outcome.is_written() && is_decision(it));
        let decisions: Vec<_> = written.map(|(change, _)| change).collect();
        let record = spec_kit::clarifications(&inserted, &decisions, today);
        let new = splice::apply(&new, &inserted, &record);

        let stages = Stages {
            examined: &examined,
            edits: &checked.splices,
            insertions: &splices,
            clarifications: &record,
            new: &Spec::new(&new),
        };
        let traces_of =
            |(place, (change, outcome)): (usize, &(SpecChange, ChangeOutcome))| match outcome {
                ChangeOutcome::Edited => {
                    let edits = checked.owners.iter().enumerate();
                    let own = edits.filter(|(_, owners)| owners.contains(&place));
                    own.map(|(index, _)| stages.of_edit(index)).collect()
                }
                ChangeOutcome::Inserted(_) => stages.of_insertion(change),
                ChangeOutcome::LeftOut(..) => Vec::new(),
            };
        let traces = outcomes.iter().enumerate().map(traces_of).collect();
        let doubtful = still_there(&examined, stages.new, reply.map_or(&[], |it| &it.elsewhere));
        Self { old: saved.to_owned(), new, outcomes, traces, doubtful }
    }

    pub fn written(&self) -> impl Iterator<Item = &SpecChange> {
        self.outcomes.iter().filter(|(_, outcome)| outcome.is_written()).map(|(change, _)| change)
    }

    pub fn is_empty(&self) -> bool {
        self.written().next().is_none()
    }

    /// The hunks of a unified diff for each file that changes.
    pub fn diffs(&self, context: usize) -> Vec<FileDiff> {
        let (old, new) = (Spec::new(&self.old), Spec::new(&self.new));
        let diff = |name: Option<&String>, old: &str, new: &str| {
            let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
            let hunks = diff.unified_diff().context_radius(context).to_string();
            (!hunks.is_empty()).then(|| FileDiff { name: name.cloned(), hunks })
        };
        if old.files().is_empty() {
            return Vec::from_iter(diff(None, old.text(), new.text()));
        }
        let of_file = |(was, is): (&SpecFile, &SpecFile)| {
            diff(Some(&was.name), old.slice(was.lines.clone()), new.slice(is.lines.clone()))
        };
        old.files().iter().zip(new.files()).filter_map(of_file).collect()
    }

    /// What it writes, such as `3 decisions and 1 erratum`.
    pub fn tally(&self) -> String {
        let decisions = self.written().filter(|change| is_decision(change)).count();
        let errata = self.written().count() - decisions;
        let noun = if errata == 1 { "erratum" } else { "errata" };
        match (decisions, errata) {
            (_, 0) => count(decisions, "decision"),
            (0, _) => format!("{errata} {noun}"),
            _ => format!("{} and {errata} {noun}", count(decisions, "decision")),
        }
    }

    /// A sentence on each change that fell back or was left out, and on each doubtful passage.
    pub fn remarks(&self) -> Vec<String> {
        let (old, new) = (Spec::new(&self.old), Spec::new(&self.new));
        let remark = |(change, outcome): &(SpecChange, ChangeOutcome)| {
            let what = if outcome.is_written() {
                "is added as a sentence of its own"
            } else {
                "is left out"
            };
            let (source, sentence) = (&change.source, clip(&change.sentence, 40));
            Some(format!("{source} (“{sentence}”) {what}: {}.", outcome.why(&old)?))
        };
        let doubt = |Passage { line, words }: &Passage| {
            let (place, words) = (new.place_in_words(*line), clip(words, 200));
            format!("These words on {place} may no longer hold, and are not edited: “{words}”")
        };
        self.outcomes.iter().filter_map(remark).chain(self.doubtful.iter().map(doubt)).collect()
    }
}

/// Those of `passages` that are in both texts, at their lines in the new one.
fn still_there(old: &Spec, new: &Spec, passages: &[Passage]) -> Vec<Passage> {
    if passages.is_empty() {
        return Vec::new();
    }
    let moves = Moves::between(old, new);
    let verified = passages.iter().filter_map(|passage| old.verify(passage));
    verified.filter_map(|it| new.verify(&Passage { line: moves.nearest(it.line), ..it })).collect()
}

fn is_decision(change: &SpecChange) -> bool {
    matches!(change.source, Source::Decision(_))
}
