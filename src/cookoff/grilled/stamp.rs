//! The stamp: the verdict as it was when the file was written, for people and their scripts.

use serde::{Deserialize, Serialize};

use crate::cookoff::record::{Cookoff, Setup};
use crate::cookoff::rules::{Assessment, rubric};
use crate::cookoff::{Id, Mode};
use crate::spec::{Spec, insert};

pub const VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub version: u32,
    /// The way from the grilled file's folder to the spec.
    pub spec: String,
    pub hash: String,
    pub mode: Mode,
    pub agents: Vec<String>,
    pub finished: bool,
    pub score: f64,
    pub threshold: f64,
    pub open: usize,
    pub open_high: usize,
    /// How many decisions are the Chef's own.
    pub decided: usize,
    /// In version 1, the digest of the rest of the file. Since then, the mark of the spec's words.
    pub body: String,
    /// Every question that stands, so that none can be taken out unnoticed.
    #[serde(default)]
    pub questions: Vec<Id>,
}

impl Stamp {
    pub fn of(cookoff: &Cookoff, setup: &Setup, assessment: &Assessment, spec_path: &str) -> Self {
        Self {
            version: VERSION,
            spec: spec_path.to_owned(),
            hash: cookoff.spec.digest().to_owned(),
            mode: setup.mode,
            agents: setup.names().into_iter().map(str::to_owned).collect(),
            finished: assessment.finished,
            score: rubric::rounded(assessment.report.aggregate),
            threshold: assessment.report.threshold,
            open: assessment.open().len(),
            open_high: assessment.open_high(),
            decided: assessment.decisions.iter().filter(|it| it.ruling.is_some()).count(),
            questions: cookoff.standing().map(|item| item.id).collect(),
            body: cookoff.spec.mark(),
        }
    }

    pub fn read(grilled: &str) -> Option<Self> {
        serde_json::from_str(insert::stamp(grilled)?).ok()
    }

    /// Whether a file of version 1 is still as jeff wrote it, line endings aside.
    pub fn seals(&self, grilled: &str) -> bool {
        Spec::new(&insert::with_stamp(grilled, "")).digest() == self.body
    }
}
