//! The words of a cookoff: questions, answers, verdicts, scores and the Chef's rulings.

use std::fmt;
use std::ops::{Index, IndexMut};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::spec::Line;

/// A decision's number: given once, and never to another.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Id(pub u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Q{}", self.0)
    }
}

impl std::str::FromStr for Id {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_start_matches(['Q', 'q', '#']).parse();
        number.map(Self).map_err(|_| "expected the number of a card, such as 3 or Q3")
    }
}

/// Which of the two agents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Seat {
    A,
    B,
}

impl Seat {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    #[must_use]
    pub fn other(self) -> Self {
        [Self::B, Self::A][self]
    }

    pub fn name(self) -> &'static str {
        ["A", "B"][self]
    }

    /// The key and the argument that pick this side.
    pub fn key(self) -> &'static str {
        ["a", "b"][self]
    }
}

impl<T> Index<Seat> for [T; 2] {
    type Output = T;

    fn index(&self, seat: Seat) -> &T {
        &self[seat as usize]
    }
}

impl<T> IndexMut<Seat> for [T; 2] {
    fn index_mut(&mut self, seat: Seat) -> &mut T {
        &mut self[seat as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Relay,
    Parallel,
    Offline,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Relay => "relay",
            Self::Parallel => "parallel",
            Self::Offline => "offline",
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Dimension {
    Goals,
    Acceptance,
    Boundaries,
    Alternatives,
    Assumptions,
}

impl Dimension {
    pub const ALL: [Self; 5] =
        [Self::Goals, Self::Acceptance, Self::Boundaries, Self::Alternatives, Self::Assumptions];

    pub fn name(self) -> &'static str {
        ["Goals", "Acceptance", "Boundaries", "Alternatives", "Assumptions"][self as usize]
    }
}

/// One value for each dimension.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ByDimension<T> {
    goals: T,
    acceptance: T,
    boundaries: T,
    alternatives: T,
    assumptions: T,
}

impl<T> ByDimension<T> {
    pub fn from_fn(value: impl FnMut(Dimension) -> T) -> Self {
        let [goals, acceptance, boundaries, alternatives, assumptions] = Dimension::ALL.map(value);
        Self { goals, acceptance, boundaries, alternatives, assumptions }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Dimension, &T)> {
        Dimension::ALL.into_iter().map(|dimension| (dimension, &self[dimension]))
    }
}

impl<T> Index<Dimension> for ByDimension<T> {
    type Output = T;

    fn index(&self, dimension: Dimension) -> &T {
        let Self { goals, acceptance, boundaries, alternatives, assumptions } = self;
        [goals, acceptance, boundaries, alternatives, assumptions][dimension as usize]
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Stakes {
    Low,
    Medium,
    High,
}

impl Stakes {
    pub fn name(self) -> &'static str {
        ["low", "medium", "high"][self as usize]
    }

    pub fn weight(self) -> u32 {
        self as u32 + 1
    }
}

/// Ambiguity in quarter steps from 0, which is clear, to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Level(u8);

impl Level {
    pub const CLEAR: Self = Self(0);
    pub const QUARTER: Self = Self(1);
    pub const HALF: Self = Self(2);
    pub const THREE_QUARTERS: Self = Self(3);
}

impl TryFrom<f64> for Level {
    type Error = &'static str;

    /// Between two steps, the higher.
    fn try_from(value: f64) -> Result<Self, Self::Error> {
        let level = (0.0..=1.0).contains(&value).then(|| Self((value * 4.0).ceil() as u8));
        level.ok_or("a score must be 0, 0.25, 0.5, 0.75 or 1")
    }
}

impl From<Level> for f64 {
    fn from(level: Level) -> Self {
        Self::from(level.0) / 4.0
    }
}

impl JsonSchema for Level {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Level".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "enum": [0, 0.25, 0.5, 0.75, 1]})
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// The spec as it stands.
    pub before: Level,
    /// The spec with every question settled.
    pub after: Level,
    /// What would be missing even then.
    pub gap: String,
}

pub type Scores = ByDimension<Score>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub dimension: Dimension,
    pub stakes: Stakes,
    pub lines: Vec<Line>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    #[default]
    Firm,
    OwnerKnows,
    OwnerMustAct,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub certainty: Certainty,
    /// A sentence that could stand in the spec. Empty if the agent offered none.
    pub decision: String,
    pub consequence: String,
    pub check: String,
    /// What would settle it, if the agent is not firm.
    pub needs: Option<String>,
    pub overrules: Vec<Line>,
    pub basis: Basis,
}

impl Answer {
    pub fn is_firm(&self) -> bool {
        self.certainty == Certainty::Firm && !self.decision.is_empty()
    }
}

/// What an answer rests on, after code has checked it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Basis {
    #[default]
    Guess,
    Spec {
        line: Line,
        quote: String,
    },
    Repo {
        file: String,
        line: Line,
        quote: String,
    },
    /// A citation that did not hold. It counts as a guess.
    Rejected {
        cause: String,
    },
}

impl Basis {
    pub fn is_evidence(&self) -> bool {
        matches!(self, Self::Spec { .. } | Self::Repo { .. })
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guess => f.write_str("a guess"),
            Self::Spec { line, .. } => write!(f, "evidence: spec line {line}"),
            Self::Repo { file, line, .. } => write!(f, "evidence: {file}:{line}"),
            Self::Rejected { cause } => write!(f, "a guess; citation rejected: {cause}"),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Same,
    Adds,
    Different,
    #[default]
    Unsure,
}

/// One agent's comparison of two answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub relation: Relation,
    /// The shared part where one answer adds, or else the difference.
    pub note: String,
    pub easier_to_reverse: Option<Seat>,
}

/// What the Chef did with a decision. It holds its own copy of an answer, so that no later model
/// result can change it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ruling {
    Chose { seat: Seat, answer: Answer },
    Typed { text: String },
    Dismissed,
    Defaulted { seat: Seat, answer: Answer },
    Reopened,
}
