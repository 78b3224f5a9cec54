//! The words of a cookoff: questions, options, picks, scores and the Chef's rulings.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::spec::{Line, Passage, Spec};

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

    /// The key that takes this seat's pick.
    pub fn key(self) -> char {
        ['a', 'b'][self]
    }
}

impl<T> Index<Seat> for [T; 2] {
    type Output = T;

    fn index(&self, seat: Seat) -> &T {
        let [a, b] = self;
        match seat {
            Seat::A => a,
            Seat::B => b,
        }
    }
}

impl<T> IndexMut<Seat> for [T; 2] {
    fn index_mut(&mut self, seat: Seat) -> &mut T {
        let [a, b] = self;
        match seat {
            Seat::A => a,
            Seat::B => b,
        }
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
        match self {
            Self::Goals => "Goals",
            Self::Acceptance => "Acceptance",
            Self::Boundaries => "Boundaries",
            Self::Alternatives => "Alternatives",
            Self::Assumptions => "Assumptions",
        }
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
        match dimension {
            Dimension::Goals => &self.goals,
            Dimension::Acceptance => &self.acceptance,
            Dimension::Boundaries => &self.boundaries,
            Dimension::Alternatives => &self.alternatives,
            Dimension::Assumptions => &self.assumptions,
        }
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
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Contradiction,
    Ambiguous,
    #[default]
    Missing,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Contradiction => "contradiction",
            Self::Ambiguous => "ambiguous",
            Self::Missing => "missing",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    #[serde(default)]
    pub kind: Kind,
    pub dimension: Dimension,
    pub stakes: Stakes,
    pub lines: Vec<Line>,
    pub text: String,
}

/// One way to settle a question.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// A sentence that could stand in the spec.
    pub decision: String,
    /// What it costs or gives up.
    #[serde(alias = "consequence")]
    pub price: String,
    /// What a test would observe. Only answers from journal 1 say.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub check: String,
    /// The words of the spec that it makes false.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrules: Vec<Passage>,
    #[serde(skip_serializing_if = "Basis::is_guess")]
    pub basis: Basis,
}

impl Answer {
    pub fn saying(decision: impl Into<String>) -> Self {
        Self { decision: decision.into(), ..Self::default() }
    }
}

/// One agent's view of a question, given without sight of the other's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pick {
    /// The option that it took or wrote, with its own evidence. `None` if it was silent.
    pub answer: Option<Arc<Answer>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub need: Option<Need>,
    /// The blind picker's own view; the asker's is in the question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stakes: Option<Stakes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin: Option<Twin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recalled: Option<Recalled>,
}

/// The Chef's ruling on another spec, or a note. It is a copy, so it needs no other file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Precedent {
    /// From the project's root.
    pub file: String,
    /// `None` for a note.
    pub id: Option<Id>,
    /// For a note, its heading.
    pub question: String,
    pub words: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    /// What the Chef has ruled against it on a later spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// For a note that git ignores, the mark by which a committed file knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<String>,
}

impl Precedent {
    /// With who ruled, when and on what, for one who has to decide whether it still holds.
    pub fn in_full(&self) -> String {
        let Self { file, id, question, words, by, at, since, .. } = self;
        let since =
            since.as_ref().map(|since| format!(" A later ruling went against it: “{since}”"));
        let since = since.unwrap_or_default();
        if words.is_empty() {
            return format!("See the note {file}, which git ignores.{since}");
        }
        let Some(id) = id else { return format!("The note {file} says: “{words}”{since}") };
        let who = if by.is_empty() { "the owner" } else { by };
        let when = at.map(|at| format!(" on {}", at.strftime("%F"))).unwrap_or_default();
        format!("In {file}, {id} asked “{question}” and {who} ruled{when}: “{words}”{since}")
    }
}

impl fmt::Display for Precedent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, words, .. } = self;
        match self.id {
            Some(id) => write!(f, "ruled in {file}, {id}: “{words}”"),
            None if words.is_empty() => write!(f, "noted in {file}, which git ignores"),
            None => write!(f, "noted in {file}: “{words}”"),
        }
    }
}

/// A precedent that an agent cites on a question, and how it bears on that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recalled {
    pub precedent: Arc<Precedent>,
    /// The option that says what it says, if one does.
    pub kept_by: Option<String>,
    /// The spec's own words go against it.
    pub is_opposed: bool,
}

/// What only the owner can supply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub what: String,
    /// Nothing can be built until the owner has done it.
    pub blocks: bool,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = if self.blocks { "Only the owner can do this" } else { "Only the owner can say" };
        match self.what.trim_end_matches('.') {
            "" => write!(f, "{who}."),
            what => write!(f, "{who}: {what}."),
        }
    }
}

/// Another question that asks for the same decision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Twin {
    pub id: Id,
    /// Pairs of options, one from each question, that are the same build.
    pub same: Vec<[String; 2]>,
}

/// Two answers to different questions that cannot both hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clash {
    pub sides: [Side; 2],
    pub note: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub id: Id,
    /// `None` stands for whatever the agents answered: journal 1 names only the question.
    pub decision: Option<String>,
}

/// A plain mistake with one fix. It is reported, and is never a card.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Erratum {
    pub line: Line,
    /// The words that are wrong.
    pub words: String,
    pub fix: String,
}

impl fmt::Display for Erratum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.words {
            "" => f.write_str(&self.fix),
            words => write!(f, "“{words}”: {}", self.fix),
        }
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
    Ruling(Arc<Precedent>),
    /// A citation that did not hold. It counts as a guess.
    Rejected {
        cause: String,
    },
}

impl Basis {
    pub fn is_guess(&self) -> bool {
        *self == Self::Guess
    }

    pub fn is_evidence(&self) -> bool {
        matches!(self, Self::Spec { .. } | Self::Repo { .. } | Self::Ruling(_))
    }

    pub fn is_ruling(&self) -> bool {
        matches!(self, Self::Ruling(_))
    }

    pub fn in_words(&self, spec: &Spec) -> String {
        match self {
            Self::Guess => "no quote".into(),
            Self::Spec { line, quote } if spec.files().is_empty() => {
                format!("spec line {line}: “{quote}”")
            }
            Self::Spec { line, quote } => format!("{}: “{quote}”", spec.place(*line)),
            Self::Repo { file, line, quote } => format!("{file}:{line}: “{quote}”"),
            Self::Ruling(precedent) => precedent.to_string(),
            Self::Rejected { cause } => format!("citation rejected: {cause}"),
        }
    }
}

/// What the Chef did with a decision. It holds its own copy of an answer, so that no later model
/// result can change it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ruling {
    Chose {
        answer: Answer,
    },
    Typed {
        text: String,
        /// The same with an option's own sentence, where `text` names one by its key.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expanded: Option<String>,
        /// `None` until an agent has read it against the other decisions.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        review: Option<Review>,
    },
    Dismissed,
    Defaulted {
        answer: Answer,
    },
    Reopened,
}

/// What an agent made of an answer that the Chef typed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// The same answer as a sentence that stands by itself, where the typed words do not.
    pub sentence: Option<String>,
    /// It could not tell what to build from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unclear: bool,
    pub overrules: Vec<Passage>,
}

impl Ruling {
    pub fn is_reviewed(&self) -> bool {
        matches!(self, Self::Typed { review: Some(_), .. })
    }

    pub fn is_unclear(&self) -> bool {
        matches!(self, Self::Typed { review: Some(Review { unclear: true, .. }), .. })
    }

    /// Whether the two are one ruling, which an agent may have reviewed in only one place.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Typed { text, .. }, Self::Typed { text: theirs, .. }) => text == theirs,
            _ => self == other,
        }
    }

    /// What it puts into the spec.
    pub fn answer(&self) -> Option<Answer> {
        match self {
            Self::Chose { answer } | Self::Defaulted { answer } => Some(answer.clone()),
            Self::Typed { text, expanded, review } => {
                let Review { sentence, overrules, .. } = review.clone().unwrap_or_default();
                let sentence = sentence.as_ref().or(expanded.as_ref()).unwrap_or(text);
                Some(Answer { overrules, ..Answer::saying(sentence) })
            }
            Self::Dismissed | Self::Reopened => None,
        }
    }
}
