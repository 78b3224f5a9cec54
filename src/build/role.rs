//! The kinds of specialist.

use crate::tasks::Lens;

macro_rules! file {
    ($path:literal) => {
        include_str!(concat!("../../", $path))
    };
}

pub const ROLE: &str = file!("agents/cook-role.md");
const CODE: &str = file!("skills/code-standards/SKILL.md");
const TESTING: &str = file!("skills/testing/SKILL.md");
const SECURITY: &str = file!("skills/security-auditor/SKILL.md");
const PACKAGES: &str = file!("agents/cook-packages.md");
const FINDINGS: &str = file!("agents/cook-findings.md");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Capture,
    Ground,
    Plan,
    Implement,
    Refactor,
    Review,
    Audit,
    Refute,
    Council(Lens),
}

impl Role {
    pub fn name(self) -> &'static str {
        self.brief().0
    }

    /// For someone who does not know the roles by name.
    pub fn doing(self) -> &'static str {
        match self {
            Self::Capture => "writing down what the task must do",
            Self::Ground => "looking for an answer in the repository",
            Self::Plan => "writing the tests",
            Self::Implement => "writing the code",
            Self::Refactor => "tidying the code",
            Self::Review => "checking the change against the task",
            Self::Audit => "checking the change for security faults",
            Self::Refute => "taking a second look at a finding",
            Self::Council(_) => "voting on the findings that still stand",
        }
    }

    pub fn edits(self) -> bool {
        matches!(self, Self::Plan | Self::Implement | Self::Refactor)
    }

    /// The standards and the brief that end its prompt.
    pub fn instructions(self) -> &'static [&'static str] {
        self.brief().1
    }

    #[rustfmt::skip]
    fn brief(self) -> (&'static str, &'static [&'static str]) {
        const COUNCIL: &str = file!("agents/cook-council.md");
        match self {
            Self::Capture => ("capture", &[file!("agents/cook-capture.md")]),
            Self::Ground => ("grounder", &[file!("agents/cook-ground.md")]),
            Self::Plan => ("plan", &[CODE, TESTING, file!("agents/cook-plan.md"), PACKAGES]),
            Self::Implement => ("implement", &[CODE, file!("agents/cook-implement.md"), PACKAGES]),
            Self::Refactor => ("refactor", &[CODE, file!("agents/cook-refactor.md")]),
            Self::Review => ("review", &[CODE, TESTING, file!("agents/cook-review.md"), FINDINGS]),
            Self::Audit => ("audit", &[SECURITY, file!("agents/cook-audit.md"), FINDINGS]),
            Self::Refute => ("refute", &[file!("agents/cook-refute.md")]),
            Self::Council(Lens::Integrity) => ("council", &[COUNCIL, file!("agents/cook-lens-integrity.md")]),
            Self::Council(Lens::Security) => ("council", &[COUNCIL, file!("agents/cook-lens-security.md")]),
            Self::Council(Lens::Pragmatist) => ("council", &[COUNCIL, file!("agents/cook-lens-pragmatist.md")]),
        }
    }
}
