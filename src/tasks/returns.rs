//! What a specialist ends with. Whatever the transitions only store stays plain JSON.

use serde::Deserialize;
use serde_json::Value;

use super::id::whole;
use super::schema::{self, CATEGORIES};
use super::transitions::{Refusal, Refused};
use super::{Complexity, Council, Finding, Outcome, Refute, Ruling, Unknown, Verdict};

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "stage", rename_all = "lowercase")]
pub enum Return {
    Plan(Planned),
    Implement(Implemented),
    Refactor(Refactored),
    Review(Judged),
    Audit(Judged),
    Refute(Refuted),
    Council { council: Council },
}

#[derive(Debug, Clone, Deserialize)]
pub struct Planned {
    pub agent_id: String,
    pub complexity: Complexity,
    #[serde(rename = "auditRequired")]
    pub audit_required: bool,
    #[serde(flatten)]
    pub plan: Unknown,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Implemented {
    pub kickback: Option<Dispute>,
    /// With its `agent_id`.
    #[serde(flatten)]
    pub record: Unknown,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Dispute {
    pub reason: String,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Refactored {
    #[serde(flatten)]
    pub record: Unknown,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Judged {
    pub agent_id: String,
    #[serde(deserialize_with = "whole")]
    pub cycle: i64,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub evidence: Vec<Value>,
    #[serde(flatten)]
    pub rest: Unknown,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Refuted {
    #[serde(deserialize_with = "whole")]
    pub cycle: i64,
    #[serde(flatten)]
    pub refute: Refute,
}

impl Return {
    /// The only way to make one: `value` must be a whole, consistent return of `stage`.
    pub fn parse(stage: &str, value: &Value) -> Result<Self, Refusal> {
        let refuse = |why: String| Refusal::new(Refused::Schema, why);
        let unknown = || {
            refuse(format!(
                "`{stage}` is not plan, implement, refactor, review, audit, refute or council"
            ))
        };
        if let Some(breach) =
            schema::of_return(stage).ok_or_else(unknown)?.breaches(value).into_iter().next()
        {
            return Err(refuse(breach));
        }
        let parsed = Self::deserialize(value).map_err(|error| refuse(error.to_string()))?;
        parsed.contradiction(value).map_or(Ok(parsed), |why| Err(refuse(why.into())))
    }

    fn contradiction(&self, value: &Value) -> Option<&'static str> {
        let covers = |category: &str| {
            value["coverage"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|entry| entry["category"] == category)
                .count()
        };
        match self {
            Self::Plan(_) if (value["result"] == "escalation") == value["escalation"].is_null() => {
                Some("escalation is invalid: it is set exactly when the result is escalation")
            }
            Self::Implement(done) if (value["result"] == "kickback") != done.kickback.is_some() => {
                Some("kickback is invalid: it is set exactly when the result is kickback")
            }
            Self::Review(judged) | Self::Audit(judged)
                if (judged.verdict == Verdict::NeedsWork) == judged.findings.is_empty() =>
            {
                Some(
                    "findings is invalid: there are findings exactly when the verdict is needs-work",
                )
            }
            Self::Audit(_) if CATEGORIES.split(' ').any(|category| covers(category) != 1) => {
                Some("coverage is invalid: it needs each category once")
            }
            Self::Council { council } if council.members.len() != 3 => {
                Some("council.members is invalid: expected three")
            }
            Self::Council { council }
                if (council.verdict == Some(Ruling::Ship))
                    != (council.outcome == Some(Outcome::Shipped)) =>
            {
                Some("council.outcome is invalid: it is shipped exactly when the verdict is ship")
            }
            _ => None,
        }
    }
}

pub fn categories() -> impl Iterator<Item = &'static str> {
    CATEGORIES.split(' ')
}
