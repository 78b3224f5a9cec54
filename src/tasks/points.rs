//! What judges rule on one by one, and their rulings, as the ledger holds them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{PointKind, Standing, Unknown};

/// One thing that a review must rule on. Code numbers them, so that none can be passed over.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// `C1` for a criterion, the spec's own `Q7` for a decision, `A1` for an answer of the Chef's,
    /// `P1` for a choice of the planner's, and `T1` for a changed test.
    pub id: String,
    pub kind: PointKind,
    /// Plain text, on one line.
    pub text: String,
}

/// A review's verdict on one point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PointVerdict {
    #[serde(flatten)]
    pub point: Point,
    pub standing: Standing,
    /// Where it is met, or where it is not.
    pub place: Place,
    /// The test that would fail without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<Place>,
    pub reason: String,
    #[serde(flatten)]
    pub other: Unknown,
}

/// A line that code has found in the judged commit, or before it if the change removes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

/// An audit's ruling on what one of the scan's patterns has matched in one file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HitRuling {
    pub file: String,
    pub lines: Vec<usize>,
    pub what: String,
    pub is_harmless: bool,
    pub reason: String,
    #[serde(flatten)]
    pub other: Unknown,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
