//! The shapes in which agents reply. Their schemas are derived from them.
//!
//! The order of the keys sets the speed: whatever another call waits for comes first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::one_line;
use crate::cookoff::record::{Clash, Slot};
use crate::cookoff::{
    ByDimension, Certainty, Id, Question, Relation, Score, Scores, Seat, Verdict,
};
use crate::spec::Line;

/// An asker's turn in parallel mode.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Opening {
    #[schemars(length(max = 10))]
    pub questions: Vec<Question>,
    pub answers: Vec<RawAnswer>,
    pub moot: Vec<Id>,
    pub scores: Scores,
}

/// An asker's turn in relay mode, which also judges the round before.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RelayTurn {
    #[schemars(length(max = 10))]
    pub questions: Vec<Asked>,
    pub answers: Vec<RawAnswer>,
    pub moot: Vec<Id>,
    pub verdicts: Vec<RawVerdict>,
    pub clashes: Vec<RawClash>,
    pub scores: Scores,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Answers {
    pub answers: Vec<RawAnswer>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Comparison {
    pub verdicts: Vec<RawVerdict>,
    pub twins: Vec<Vec<Id>>,
    pub clashes: Vec<RawClash>,
    pub scores: Scores,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Verdicts {
    pub verdicts: Vec<RawVerdict>,
}

#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Asked {
    #[serde(flatten)]
    pub question: Question,
    pub follows: Option<Id>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawAnswer {
    pub n: usize,
    pub decision: String,
    pub consequence: String,
    pub check: String,
    pub overrules: Vec<Line>,
    pub basis: Option<Citation>,
    pub certainty: Certainty,
    pub needs: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Citation {
    pub file: Option<String>,
    pub line: Line,
    pub quote: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawVerdict {
    pub id: Id,
    pub relation: Relation,
    pub note: String,
    pub undo: Option<u32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawClash {
    pub ids: Vec<Id>,
    pub note: String,
}

impl From<Opening> for RelayTurn {
    fn from(Opening { questions, answers, moot, scores }: Opening) -> Self {
        let questions = questions.into_iter().map(|question| Asked { question, follows: None });
        Self {
            questions: questions.collect(),
            answers,
            moot,
            verdicts: Vec::new(),
            clashes: Vec::new(),
            scores,
        }
    }
}

/// A verdict for every slot, from a comparer who saw `first`'s answer first.
///
/// A pair that it skipped, or judged in two ways, is unsure.
pub fn verdicts(slots: &[Slot], given: &[RawVerdict], first: Seat) -> Vec<(Slot, Verdict)> {
    let verdict = |slot: &Slot| {
        let mut here = given.iter().filter(|verdict| verdict.id == slot.id);
        let raw = here.next().filter(|raw| here.all(|other| other.relation == raw.relation))?;
        let easier_to_reverse = match raw.undo {
            Some(1) => Some(first),
            Some(2) => Some(first.other()),
            _ => None,
        };
        Some(Verdict { relation: raw.relation, note: one_line(&raw.note), easier_to_reverse })
    };
    slots.iter().map(|slot| (*slot, verdict(slot).unwrap_or_default())).collect()
}

pub fn clashes(given: &[RawClash]) -> Vec<Clash> {
    let each = |clash: &RawClash| {
        let note = one_line(&clash.note);
        pairs(&clash.ids).into_iter().map(move |ids| Clash { ids, note: note.clone() })
    };
    given.iter().flat_map(each).collect()
}

/// The lowest id of a group with each of the others.
pub fn pairs(group: &[Id]) -> Vec<[Id; 2]> {
    let Some(lowest) = group.iter().copied().min() else { return Vec::new() };
    group.iter().filter(|id| **id != lowest).map(|id| [lowest, *id]).collect()
}

pub fn tidy(scores: &Scores) -> Scores {
    ByDimension::from_fn(|dimension| Score {
        gap: one_line(&scores[dimension].gap),
        ..scores[dimension]
    })
}
