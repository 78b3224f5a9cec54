//! What specialists send. They give only judgment: ids, files, runs and verdicts come from code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::toolchain::PackageRequest;
use crate::sys::text::list;
use crate::tasks::{Class, Complexity, RefuteVerdict, Severity, Stage};

macro_rules! replies {
    ($($item:item)*) => { $(#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)] $item)* };
}

replies! {
    pub struct Captured {
        pub acceptance: Vec<String>,
        pub non_goals: Vec<String>,
        pub questions: Vec<String>,
    }

    pub struct Grounded {
        pub answer: Option<String>,
        pub file: String,
        pub quote: String,
    }

    #[serde(rename_all = "lowercase")]
    pub enum Proof { Red, Green, None }

    pub struct Planned {
        pub slices: Vec<String>,
        pub choices: Vec<String>,
        pub proof: Proof,
        pub test_files: Vec<String>,
        pub test_command: Option<String>,
        pub complexity: Complexity,
        pub needs_audit: bool,
        pub refactor: Option<String>,
        #[serde(default)]
        pub packages: Vec<PackageRequest>,
        pub question: Option<String>,
    }

    pub struct Implemented {
        #[serde(default)]
        pub packages: Vec<PackageRequest>,
        pub dispute: Option<String>,
        pub question: Option<String>,
    }

    pub struct Refactored {
        pub summary: Vec<String>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "lowercase")]
    pub enum Fixer { Capture, Plan, Implement, Refactor }

    pub struct ReportedFinding {
        pub file: String,
        pub line: u32,
        pub severity: Severity,
        pub class: Class,
        pub fixed_by: Fixer,
        pub what: String,
        pub why: String,
    }

    pub struct Evidence {
        pub command: String,
        pub output: String,
    }

    pub struct Cited {
        pub file: String,
        pub line: u32,
        #[serde(default)]
        pub quote: String,
    }

    #[derive(Copy)]
    #[serde(rename_all = "lowercase")]
    pub enum Held { Met, Unmet, Untouched }

    pub struct PointReviewed {
        pub id: String,
        pub reason: String,
        pub verdict: Held,
        pub place: Cited,
        pub test: Option<Cited>,
        pub fixed_by: Option<Fixer>,
    }

    pub struct Reviewed {
        pub verdicts: Vec<PointReviewed>,
        pub findings: Vec<ReportedFinding>,
        pub evidence: Vec<Evidence>,
    }

    pub struct HitAudited {
        pub id: String,
        pub reason: String,
        pub is_harmless: bool,
    }

    pub struct Audited {
        pub hits: Vec<HitAudited>,
        pub not_examined: Vec<String>,
        pub findings: Vec<ReportedFinding>,
        pub evidence: Vec<Evidence>,
    }

    pub struct Refuted {
        pub evidence: Vec<Evidence>,
        pub rationale: String,
        pub verdict: RefuteVerdict,
    }

    pub struct Ballot {
        pub id: String,
        pub reason: String,
        pub blocks: bool,
    }

    pub struct Voted {
        pub votes: Vec<Ballot>,
    }
}

impl From<Fixer> for Stage {
    fn from(fixer: Fixer) -> Self {
        match fixer {
            Fixer::Capture => Self::Capture,
            Fixer::Plan => Self::Plan,
            Fixer::Implement => Self::Implement,
            Fixer::Refactor => Self::Refactor,
        }
    }
}

/// Why `given` is not each of the `wanted` ids once. An id that nobody wanted is refused too,
/// since it may carry a fault that would otherwise be dropped.
pub fn miscount<'a>(
    wanted: impl Iterator<Item = &'a str>,
    given: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let (wanted, given): (Vec<_>, Vec<_>) = (wanted.collect(), given.collect());
    let times = |id: &str| given.iter().filter(|other| **other == id).count();
    let faults = [
        ("gives no verdict on", list(wanted.iter().filter(|id| times(id) == 0))),
        ("gives more than one verdict on", list(wanted.iter().filter(|id| times(id) > 1))),
        ("was not asked about", list(given.iter().filter(|id| !wanted.contains(id)))),
    ];
    let (fault, ids) = faults.into_iter().find(|(_, ids)| !ids.is_empty())?;
    Some(format!("it {fault} {ids}"))
}

/// Models write an empty string for "none" as readily as null.
pub fn given(text: Option<&String>) -> Option<&str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty())
}

pub fn filled(texts: &[String]) -> Vec<&str> {
    texts.iter().filter_map(|text| given(Some(text))).collect()
}
