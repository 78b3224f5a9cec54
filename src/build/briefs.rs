//! What each specialist is told.

use serde_json::json;

use super::job::Job;
use crate::sys::Result;
use crate::sys::git::Git;
use crate::tasks::Lens;
use crate::workspace::paths::MEMORY;

macro_rules! file {
    ($path:literal) => {
        include_str!(concat!("../../", $path))
    };
}

pub const ROLE: &str = file!("agents/cook-role.md");
const CODE: &str = file!("skills/code-standards/SKILL.md");
const TESTING: &str = file!("skills/testing/SKILL.md");
const SECURITY: &str = file!("skills/security-auditor/SKILL.md");
const FINDINGS: &str = file!("agents/cook-findings.md");
/// More is left for the specialist to read.
const LONGEST_SHOWN: usize = 80_000;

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

    pub fn edits(self) -> bool {
        matches!(self, Self::Plan | Self::Implement | Self::Refactor)
    }

    #[rustfmt::skip]
    fn brief(self) -> (&'static str, &'static [&'static str]) {
        const COUNCIL: &str = file!("agents/cook-council.md");
        match self {
            Self::Capture => ("capture", &[file!("agents/cook-capture.md")]),
            Self::Ground => ("grounder", &[file!("agents/cook-ground.md")]),
            Self::Plan => ("plan", &[CODE, TESTING, file!("agents/cook-plan.md")]),
            Self::Implement => ("implement", &[CODE, file!("agents/cook-implement.md")]),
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

impl Job<'_> {
    /// The whole prompt. A judge hears nothing of what the judges beside it say.
    pub fn brief(&self, role: Role, material: &str) -> Result<String> {
        let (git, base) = (Git(&self.worktree.path), &self.progress.base);
        // From the base, so that a builder cannot write the rules for its own judges.
        let instructions = ["AGENTS.md", "CLAUDE.md"]
            .map(|name| git.run(["show", &format!("{base}:{name}")]).unwrap_or_default());
        let profile = self.store.profile()?.unwrap_or_default();
        let diff = git.patch(&[base, &self.progress.checkpoint])?;
        let diff = unless_long(diff, &format!("with `git diff {base} HEAD`"));
        let memory = self.store.root().join(MEMORY);
        let memory = unless_long(self.store.memory()?, &format!("in {}", memory.display()));
        let plan = self.task.plan.as_ref().map(|plan| {
            json!({"slices": plan.get("slices"), "tests": plan.get("testFiles"), "command": self.test_command(), "seen": plan.get("result").map(|result| if result == "red" { "failing before the work" } else { "not failing before the work" }), "refactor": plan.get("refactorOpportunity")}).to_string()
        });
        let kickbacks = self.task.kickbacks.iter().map(|kickback| {
            format!("From {} to {}: {}\n", kickback.from, kickback.to, kickback.reason)
        });
        let blockers = self
            .task
            .blockers()
            .map(|(_, finding)| format!("At {}:{}: {}\n", finding.file, finding.line, finding.why));
        let sent_back: String = kickbacks.chain(blockers.filter(|_| role.edits())).collect();
        let sections = [
            ("The repository's instructions", instructions.join("\n")),
            ("The team's profile", String::from_utf8_lossy(&profile).into_owned()),
            ("What the Chef asked to have remembered", memory),
            ("The whole suite, which jeff runs", self.run.setup.test_command.clone()),
            ("The task", self.text("task.md")?),
            ("Notes", self.text("notes.md")?),
            ("The plan", plan.unwrap_or_default()),
            ("The change so far", diff),
            ("Why it was sent back, oldest first", sent_back),
            ("For you", material.to_owned()),
        ];
        let sections = sections
            .iter()
            .filter(|(_, text)| !text.trim().is_empty())
            .map(|(title, text)| quoted(title, text));
        let briefs = role.brief().1.iter().map(|text| without_front_matter(text).trim().to_owned());
        Ok(sections.chain(briefs).collect::<Vec<_>>().join("\n\n"))
    }
}

fn unless_long(text: String, way: &str) -> String {
    if text.len() > LONGEST_SHOWN {
        format!("It is too long to show. Read it {way}.")
    } else {
        text
    }
}

/// In a fence longer than any in `text`, so that none of it can pass for the brief.
fn quoted(title: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("# {title}\n\n{fence}\n{}\n{fence}", text.trim())
}

fn without_front_matter(text: &str) -> &str {
    &text[crate::spec::markdown::front_matter_len(text)..]
}
