//! A task's id, and numbers as JavaScript writes them.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Number;

/// Ids compare exactly: `7` is not `"7"`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TaskId {
    Number(#[serde(deserialize_with = "canonical")] Number),
    Text(String),
}

impl TaskId {
    /// The ids that are shown as `text`.
    pub fn readings(text: &str) -> Vec<Self> {
        let number = text.parse().ok().filter(|number: &Number| number.to_string() == text);
        number.map(Self::Number).into_iter().chain([Self::Text(text.to_owned())]).collect()
    }

    pub fn number(&self) -> Option<u64> {
        if let Self::Number(number) = self { number.as_u64() } else { None }
    }
}

impl From<u64> for TaskId {
    fn from(number: u64) -> Self {
        Self::Number(number.into())
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

/// Numbers come first.
impl Ord for TaskId {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => {
                left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal)
            }
            (Self::Text(left), Self::Text(right)) => left.cmp(right),
            (Self::Number(_), _) => Ordering::Less,
            (Self::Text(_), _) => Ordering::Greater,
        }
    }
}

impl PartialOrd for TaskId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// `7.0` is `7`.
fn canonical<'de, D: Deserializer<'de>>(source: D) -> Result<Number, D::Error> {
    let number = Number::deserialize(source)?;
    let whole = number
        .as_f64()
        .filter(|float| number.is_f64() && float.fract() == 0.0 && float.abs() < 9e15);
    Ok(whole.map_or(number, |whole| (whole as i64).into()))
}

pub(super) fn whole<'de, D: Deserializer<'de>>(source: D) -> Result<i64, D::Error> {
    canonical(source)?.as_i64().ok_or_else(|| serde::de::Error::custom("expected a whole number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_not_its_text_and_sorts_by_value_before_any_text() {
        let mut ids: Vec<TaskId> = serde_json::from_str(r#"["7", 10, 7.0]"#).expect("ids");
        ids.sort();
        assert_eq!(ids, [7.into(), 10.into(), TaskId::Text("7".into())]);
        assert_eq!(TaskId::readings("07"), [TaskId::Text("07".into())]);
    }
}
