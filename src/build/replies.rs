//! What specialists send. They give only judgment: ids, files, runs and verdicts come from code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::toolchain::PackageRequest;
use crate::tasks::{Class, Complexity, RefuteVerdict, Severity};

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

    pub struct Criterion {
        pub criterion: String,
        pub is_met: bool,
        pub file: String,
        pub line: u32,
    }

    pub struct Reviewed {
        pub criteria: Vec<Criterion>,
        pub findings: Vec<ReportedFinding>,
        pub evidence: Vec<Evidence>,
    }

    pub struct Audited {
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

/// Models write an empty string for "none" as readily as null.
pub fn given(text: Option<&String>) -> Option<&str> {
    text.map(|text| text.trim()).filter(|text| !text.is_empty())
}

pub fn filled(texts: &[String]) -> Vec<&str> {
    texts.iter().filter_map(|text| given(Some(text))).collect()
}
