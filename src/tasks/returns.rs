//! What a specialist's step ends with. A build makes these, and `cook record` parses them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::id::whole;
use super::schema::{self, CATEGORIES};
use super::{
    CommandRun, Complexity, Council, Covered, Disposition, Finding, HitRuling, ImplementResult,
    Outcome, PlanResult, PointVerdict, Recommendation, RefactorResult, Refusal, Refused, Refute,
    Ruling, TaskPlan, Verdict,
};

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "stage", rename_all = "lowercase")]
pub enum Return {
    Plan {
        agent_id: String,
        complexity: Complexity,
        #[serde(rename = "auditRequired")]
        audit_required: bool,
        #[serde(flatten)]
        plan: TaskPlan,
    },
    Implement(Implementation),
    Refactor(Refactoring),
    Review(Judged),
    Audit(Judged),
    Refute {
        #[serde(deserialize_with = "whole")]
        cycle: i64,
        #[serde(flatten)]
        refute: Refute,
    },
    Council {
        council: Council,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Implementation {
    pub agent_id: String,
    pub result: ImplementResult,
    pub files: Vec<String>,
    #[serde(rename = "greenRun")]
    pub green_run: CommandRun,
    #[serde(skip_serializing)]
    pub kickback: Option<Dispute>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Dispute {
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refactoring {
    pub agent_id: String,
    pub result: RefactorResult,
    pub files: Vec<String>,
    #[serde(rename = "outsideDiff")]
    pub outside_diff: Vec<String>,
    #[serde(rename = "greenRun")]
    pub green_run: CommandRun,
    pub summary: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Judged {
    pub agent_id: String,
    #[serde(deserialize_with = "whole")]
    pub cycle: i64,
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    pub evidence: Vec<CommandRun>,
    #[serde(flatten)]
    pub checked: Checklist,
    /// Only a build has these two, since only there has code checked them.
    #[serde(skip)]
    pub points: Vec<PointVerdict>,
    #[serde(skip)]
    pub scan_hits: Vec<HitRuling>,
}

/// What a judge went through.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Checklist {
    Review { ac_ledger: Vec<CriterionCheck> },
    Audit { coverage: Vec<CategoryCheck>, scan: ScanSummary },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CriterionCheck {
    pub ac: String,
    pub claimed: Disposition,
    pub rederived: Disposition,
    pub ok: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CategoryCheck {
    pub category: String,
    pub status: Covered,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScanSummary {
    pub command: String,
    pub recommendation: Recommendation,
    pub report_path: String,
}

impl Return {
    /// `value` must be a whole, consistent return of `stage`.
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
        parsed.contradiction().map_or(Ok(parsed), |why| Err(refuse(why.into())))
    }

    fn contradiction(&self) -> Option<&'static str> {
        match self {
            Self::Plan { plan, .. } => ((plan.result == Some(PlanResult::Escalation))
                != plan.fork().is_some())
            .then_some("escalation is invalid: it is set exactly when the result is escalation"),
            Self::Implement(done) => ((done.result == ImplementResult::Kickback)
                != done.kickback.is_some())
            .then_some("kickback is invalid: it is set exactly when the result is kickback"),
            Self::Review(judged) | Self::Audit(judged) => judged.contradiction(),
            Self::Council { council } if council.members.len() != 3 => {
                Some("council.members is invalid: expected three")
            }
            Self::Council { council } => ((council.verdict == Some(Ruling::Ship))
                != (council.outcome == Some(Outcome::Shipped)))
            .then_some(
                "council.outcome is invalid: it is shipped exactly when the verdict is ship",
            ),
            Self::Refactor(_) | Self::Refute { .. } => None,
        }
    }
}

impl Judged {
    fn contradiction(&self) -> Option<&'static str> {
        if (self.verdict == Verdict::NeedsWork) == self.findings.is_empty() {
            return Some(
                "findings is invalid: there are findings exactly when the verdict is needs-work",
            );
        }
        let Checklist::Audit { coverage, .. } = &self.checked else { return None };
        let count = |category| coverage.iter().filter(|check| check.category == category).count();
        categories()
            .any(|category| count(category) != 1)
            .then_some("coverage is invalid: it needs each category once")
    }
}

pub fn categories() -> impl Iterator<Item = &'static str> {
    CATEGORIES.split(' ')
}
