//! The fixed words of the ledger.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! words {
    ($(#[$note:meta])* $name:ident { $($variant:ident = $word:literal),* }) => {
        $(#[$note])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name { $(#[serde(rename = $word)] $variant),* }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

words!(Status { Pending = "pending", InProgress = "in_progress", Blocked = "blocked", Done = "done", Abandoned = "abandoned" });
words!(
    /// In the order of the work. `Test` is only read, and resumes as `Plan`.
    Stage { Capture = "capture", Plan = "plan", Test = "test", Implement = "implement", Refactor = "refactor", Review = "review", Audit = "audit", Done = "done" }
);
words!(#[derive(clap::ValueEnum)] Priority { P0 = "p0", P1 = "p1", P2 = "p2", P3 = "p3", P4 = "p4" });
words!(Complexity { Simple = "simple", Complex = "complex" });
words!(Verdict { Pass = "pass", NeedsWork = "needs-work", Na = "na" });
words!(Source { Review = "review", Review2 = "review2", Audit = "audit" });
words!(Severity { Critical = "critical", High = "high", Medium = "medium", Low = "low" });
words!(Class { Blocking = "blocking", FollowUp = "follow-up" });
words!(RefuteVerdict { Survives = "survives", Refuted = "refuted" });
words!(Lens { Integrity = "integrity", Security = "security", Pragmatist = "pragmatist" });
words!(Ruling { Ship = "ship", Block = "block" });
words!(Outcome { Shipped = "shipped", ScopedFixShipped = "scoped-fix-shipped", BlockedToOperator = "blocked-to-operator" });
words!(PlanResult { Red = "red", Plan = "plan", Escalation = "escalation" });
words!(ImplementResult { Green = "green", Kickback = "kickback" });
words!(RefactorResult { Refactored = "refactored", Clean = "clean" });
words!(
    /// What a plan does about the test of one criterion.
    Disposition { Write = "write", Revise = "revise", Reuse = "reuse", Delete = "delete", Skip = "skip" }
);
words!(Recommendation { Pass = "PASS", Review = "REVIEW", Block = "BLOCK" });
words!(Covered { WithHits = "covered_with_hits", NoHits = "covered_no_hits", Not = "not_covered" });
words!(
    /// `Answer` is the Chef's to a question of the task, and `Choice` is the planner's own. `Test`
    /// is a test file that was there before, and that the change edits or removes.
    PointKind { Criterion = "criterion", Decision = "decision", Answer = "answer", Choice = "choice", Test = "test" }
);
words!(
    /// From the mildest to the gravest. `Untouched` is a decision on work that the task does not
    /// do. `Refuted` was found unmet, and a refuter then showed that finding to be wrong.
    Standing { Untouched = "untouched", Met = "met", Refuted = "refuted", Unmet = "unmet" }
);
words!(
    /// Why a task started again. `Dropped` means that its branch was deleted unmerged.
    Ending { Rejected = "rejected", Retried = "retried", Dropped = "dropped" }
);
words!(LandsOn { Branch = "branch" });

impl Status {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Abandoned)
    }
}

impl Source {
    pub fn stage(self) -> Stage {
        match self {
            Self::Review | Self::Review2 => Stage::Review,
            Self::Audit => Stage::Audit,
        }
    }
}
