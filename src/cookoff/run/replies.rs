//! The shapes in which agents reply. Their schemas are derived from them.
//!
//! The order of the keys sets the speed: whatever another call waits for comes first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cookoff::{Dimension, Erratum, Id, Kind, Need, Scores, Stakes};
use crate::spec::{Line, Passage};

/// An asker's reply in parallel mode.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Opening {
    #[schemars(length(max = 12))]
    pub questions: Vec<Asked>,
    pub sealed: Vec<Sealed>,
    pub clashes: Vec<RawClash>,
    pub errata: Vec<Erratum>,
    pub moot: Vec<Id>,
    pub scores: Scores,
}

/// Every turn of a relay. A thread keeps one schema, since a new one would void its cache.
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Turn {
    pub picks: Vec<RawPick>,
    #[schemars(length(max = 12))]
    pub questions: Vec<Asked>,
    pub sealed: Vec<Sealed>,
    pub clashes: Vec<RawClash>,
    pub errata: Vec<Erratum>,
    pub moot: Vec<Id>,
    pub scores: Scores,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Picks {
    pub picks: Vec<RawPick>,
    pub clashes: Vec<RawClash>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Offers {
    pub offers: Vec<RawOffer>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Reviews {
    pub answers: Vec<RawReview>,
    pub clashes: Vec<RawClash>,
}

/// All that a blind picker needs. The prices can wait, and would only sway it.
#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Asked {
    pub kind: Kind,
    pub dimension: Dimension,
    pub lines: Vec<Line>,
    pub text: String,
    #[schemars(length(min = 2, max = 3))]
    pub options: Vec<String>,
    pub stakes: Stakes,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Sealed {
    pub n: usize,
    pub prices: Vec<String>,
    pub option: usize,
    pub overrules: Vec<Overruling>,
    pub needs: Option<Need>,
    pub quote: Option<Citation>,
    pub ruling: Option<RawRecalled>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Overruling {
    pub option: usize,
    pub line: Line,
    pub words: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawPick {
    pub id: Id,
    pub option: Option<usize>,
    pub own: Option<RawOption>,
    pub stakes: Stakes,
    pub needs: Option<Need>,
    pub quote: Option<Citation>,
    pub ruling: Option<RawRecalled>,
    pub twin: Option<RawTwin>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawOption {
    pub decision: String,
    pub price: String,
    pub overrules: Vec<Passage>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawTwin {
    pub id: Id,
    pub same: Vec<Option<usize>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawOffer {
    pub id: Id,
    pub reply: String,
    #[schemars(length(min = 2, max = 3))]
    pub options: Vec<RawOption>,
    pub option: usize,
    pub needs: Option<Need>,
    pub quote: Option<Citation>,
    pub ruling: Option<RawRecalled>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawReview {
    pub id: Id,
    pub sentence: Option<String>,
    pub unclear: bool,
    pub overrules: Vec<Passage>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Citation {
    pub file: Option<String>,
    pub line: Line,
    pub words: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawRecalled {
    pub entry: usize,
    pub option: Option<usize>,
    pub against: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawClash {
    pub first: RawSide,
    pub second: RawSide,
    pub note: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct RawSide {
    pub id: Id,
    pub option: Option<usize>,
}

/// Takes `ruling` out of a reply's schema, for a prompt that has none to cite.
pub fn drop_rulings(schema: &mut Value) {
    let lists = schema["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut());
    for entry in lists.filter_map(|list| list.get_mut("items")) {
        if let Some(Value::Object(fields)) = entry.get_mut("properties") {
            fields.shift_remove("ruling");
        }
        if let Some(Value::Array(required)) = entry.get_mut("required") {
            required.retain(|field| field != "ruling");
        }
    }
}

impl From<Opening> for Turn {
    fn from(Opening { questions, sealed, clashes, errata, moot, scores }: Opening) -> Self {
        Self { picks: Vec::new(), questions, sealed, clashes, errata, moot, scores }
    }
}
