//! What is kept of the earlier texts of one question, so that an edit can be undone without loss.
//!
//! It names lines by anchors, and so needs no following from one text to the next.

use serde::{Deserialize, Serialize};

use crate::spec::{Line, Spec, Trace};

/// Of each kind. The first is always kept, and then the latest.
const MOST_KEPT: usize = 12;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EditHistory {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) writings: Vec<Writing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) places: Vec<Place>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) overruled: Vec<OverruledWords>,
}

/// One way in which an answer has been written into the spec.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Writing {
    pub sentence: String,
    pub edits: Vec<Trace>,
}

/// The blocks that the question was about until an edit changed one of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    /// The question's own lines, and then those that its answer quotes or overrules.
    pub anchors: Vec<String>,
    /// How many are the question's own.
    pub own: usize,
    /// The mark of the ruling that stood then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling: Option<String>,
    /// The edit was `jeff apply`'s, so an answer given after it holds for this text too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_left_by_apply: bool,
}

/// Words that an answer overruled until their block was edited.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct OverruledWords {
    /// The mark of the answer.
    pub answer: String,
    pub anchor: String,
    pub words: String,
}

impl EditHistory {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, Self { writings, places, overruled }: Self) {
        extend(&mut self.writings, writings);
        extend(&mut self.places, places);
        extend(&mut self.overruled, overruled);
    }

    pub(super) fn note_writing(&mut self, sentence: String, edits: Vec<Trace>) {
        extend(&mut self.writings, [Writing { sentence, edits }]);
    }

    /// The sentences that `spec` holds as they were written into it, the latest last.
    pub fn written_in<'a>(&'a self, spec: &'a Spec) -> impl Iterator<Item = &'a String> {
        let is_there = |it: &&Writing| it.edits.iter().all(|edit| edit.is_in(spec));
        self.writings.iter().filter(is_there).map(|it| &it.sentence)
    }

    /// Whether nothing but an undoing has become of some writing's edits.
    pub(super) fn is_intact_or_undone_in(&self, spec: &Spec) -> bool {
        let is_either = |edit: &Trace| edit.is_in(spec) || edit.is_undone_in(spec);
        self.writings.iter().any(|writing| writing.edits.iter().all(is_either))
    }

    /// The places that `spec` has again, the earliest first, each with the question's lines.
    ///
    /// Only some of an edit may be undone, so a block may also be as it was in the last place.
    pub(super) fn places_in(&self, spec: &Spec) -> Vec<(&Place, Vec<Line>)> {
        let found = |place: &Place| {
            let last = self.places.last().filter(|last| last.anchors.len() == place.anchors.len());
            let line = |index: usize| {
                let within = |place: &Place| spec.line_of(&place.anchors[index]);
                within(place).or_else(|| within(last?))
            };
            let mut lines: Vec<_> = (0..place.anchors.len()).map(line).collect::<Option<_>>()?;
            lines.truncate(place.own);
            let is_back = place.anchors.iter().any(|anchor| spec.line_of(anchor).is_some());
            is_back.then_some(lines)
        };
        self.places.iter().filter_map(|place| Some((place, found(place)?))).collect()
    }
}

fn extend<T: PartialEq>(kept: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for new in more {
        if !kept.contains(&new) {
            kept.push(new);
        }
    }
    if kept.len() > MOST_KEPT {
        kept.drain(1..=kept.len() - MOST_KEPT);
    }
}
