//! A task's ledger as types. Every object keeps the keys that it does not know.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use super::enums::*;
use super::id::{TaskId, whole};
use super::json::{Unknown, present};
use super::{Attempt, BuildState, HitRuling, Origin, PointVerdict, Prerequisite, TaskPlan};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub schema_version: Number,
    pub id: TaskId,
    pub slug: String,
    pub title: String,
    pub status: Status,
    pub stage: Stage,
    pub priority: Priority,
    pub deps: Vec<TaskId>,
    pub created_at: String,
    pub updated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complexity: Option<Complexity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_ref: Option<String>,
    /// The commit at which it was first planned.
    #[serde(rename = "baseCommit", skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub agents: Agents,
    pub tests: Tests,
    pub review: ReviewRecord,
    /// Absent and null differ: an old ledger with no such key needs only one review.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub review2: Option<Option<ReviewRecord>>,
    pub audit: Audit,
    pub commits: Vec<Value>,
    pub kickbacks: Vec<Kickback>,
    pub blocked_reason: Option<String>,
    pub abandon_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<TaskPlan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convergence: Option<Convergence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refutes: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judgment_history: Vec<Value>,

    // jeff 3.6.2 keeps the rest as unknown keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<BuildState>,
    /// Whether a specialist has completed its text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub captured: bool,
    /// Set if it must stay off the trunk unless the user says otherwise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lands_on: Option<LandsOn>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Prerequisite>,
    /// The tasks that waited for it when it landed. Pruning takes it out of their `deps`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited_by: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<Attempt>,
    /// The digest of the finding that it follows up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// The adopted issue as `owner/name#12`, if `external_ref` alone could mean another one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<String>,
    /// How many kickbacks there were when the Chef last spoke.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops_from: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_councils: Vec<Convergence>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agents {
    pub implementer_agent_id: Option<String>,
    pub reviewer_agent_id: Option<String>,
    pub reviewer2_agent_id: Option<String>,
    pub audit_agent_id: Option<String>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tests {
    pub authored_by_agent_id: Option<String>,
    /// True, false or `"na"`.
    pub green: Value,
    pub evidence: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub hash: String,
    pub clean: bool,
    pub green: bool,
    pub command: String,
    pub at: String,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReviewRecord {
    pub reviewer_agent_id: Option<String>,
    #[serde(flatten)]
    pub judgment: Judgment,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub required: bool,
    pub audit_agent_id: Option<String>,
    #[serde(flatten)]
    pub judgment: Judgment,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgment {
    pub verdict: Option<Verdict>,
    /// The commit that was judged.
    #[serde(rename = "judgedCommit", skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    pub evidence: Vec<Value>,
    /// A review's verdict on each point.
    #[serde(rename = "pointVerdicts", default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<PointVerdict>,
    /// An audit's ruling on each hit of the scan.
    #[serde(rename = "hitRulings", default, skip_serializing_if = "Vec::is_empty")]
    pub scan_hits: Vec<HitRuling>,
    #[serde(flatten)]
    pub other: Unknown,
}

/// No rule checks a stored finding, so one that was edited by hand may lack any of these.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Finding {
    pub file: String,
    #[serde(deserialize_with = "whole")]
    pub line: i64,
    pub severity: Severity,
    pub class: Class,
    pub kick_to: Stage,
    pub what: String,
    pub why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refute: Option<Refute>,
    /// The id of the point that it finds unmet.
    #[serde(rename = "unmetPoint", skip_serializing_if = "Option::is_none")]
    pub point: Option<String>,
    /// The task that it was filed as.
    #[serde(rename = "filedAs", skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<TaskId>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refute {
    pub agent_id: String,
    pub source: Option<Source>,
    pub finding: String,
    pub verdict: RefuteVerdict,
    pub rationale: String,
    pub evidence: Vec<Value>,
    /// The task that the finding was filed as, once it was refuted.
    #[serde(rename = "filedAs", default, skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<TaskId>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kickback {
    /// A stage, or `verify`.
    pub from: String,
    pub to: Stage,
    pub reason: String,
    pub at: String,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    #[serde(deserialize_with = "whole")]
    pub cap: i64,
    pub stages: Counters,
    pub council: Council,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub review: Counter,
    pub audit: Counter,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counter {
    #[serde(deserialize_with = "whole")]
    pub blocking_kickbacks: i64,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Council {
    pub convened: bool,
    pub stage: Option<Stage>,
    pub members: Vec<Member>,
    pub findings: Vec<Vote>,
    pub verdict: Option<Ruling>,
    pub outcome: Option<Outcome>,
    #[serde(flatten)]
    pub other: Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub agent_id: String,
    pub lens: Lens,
    pub temperature: Option<Number>,
    #[serde(flatten)]
    pub other: Unknown,
}

/// The council's count on one finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Vote {
    pub id: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(deserialize_with = "whole")]
    pub blocking_votes: i64,
    pub survived: bool,
    pub followup_task_id: Option<TaskId>,
    #[serde(flatten)]
    pub other: Unknown,
}

impl Task {
    pub fn new(id: TaskId, slug: String, title: String, now: Timestamp) -> Self {
        Self {
            schema_version: 1.into(),
            id,
            slug,
            title,
            status: Status::Pending,
            stage: Stage::Capture,
            priority: Priority::P2,
            deps: Vec::new(),
            created_at: time(now),
            updated_at: time(now),
            complexity: Some(Complexity::Complex),
            external_ref: None,
            base: None,
            agents: Agents::default(),
            tests: Tests { green: false.into(), ..Tests::default() },
            review: ReviewRecord::default(),
            review2: Some(None),
            audit: Audit {
                judgment: Judgment { verdict: Some(Verdict::Na), ..Judgment::default() },
                ..Audit::default()
            },
            commits: Vec::new(),
            kickbacks: Vec::new(),
            blocked_reason: None,
            abandon_reason: None,
            plan: None,
            convergence: None,
            refutes: Vec::new(),
            judgment_history: Vec::new(),
            ticket: None,
            build: None,
            captured: false,
            lands_on: None,
            needs: Vec::new(),
            awaited_by: Vec::new(),
            earlier_attempts: Vec::new(),
            finding: None,
            issue: None,
            loops_from: None,
            earlier_councils: Vec::new(),
            other: Unknown::new(),
        }
    }

    /// The files that hold the plan's tests.
    pub fn test_files(&self) -> &[String] {
        self.plan.as_ref().and_then(|plan| plan.test_files.as_deref()).unwrap_or_default()
    }

    /// The command that runs the plan's tests. There is none if no test can show the work.
    pub fn test_command(&self) -> Option<&str> {
        self.plan.as_ref()?.red_run.as_ref()?.command.as_deref()
    }

    pub fn second_review(&self) -> Option<&ReviewRecord> {
        self.review2.as_ref()?.as_ref()
    }

    /// The current records, each with its slot.
    pub fn judgments(&self) -> impl Iterator<Item = (Source, &Judgment)> {
        let second = self.second_review().map(|review| (Source::Review2, &review.judgment));
        [(Source::Review, &self.review.judgment)]
            .into_iter()
            .chain(second)
            .chain([(Source::Audit, &self.audit.judgment)])
    }

    pub fn findings(&self) -> impl Iterator<Item = (Source, &Finding)> {
        self.judgments().flat_map(|(source, judgment)| {
            judgment.findings.iter().flatten().map(move |finding| (source, finding))
        })
    }

    pub fn blockers(&self) -> impl Iterator<Item = (Source, &Finding)> {
        self.findings().filter(|(_, finding)| finding.class == Class::Blocking)
    }

    pub fn reviews_in(&self) -> usize {
        self.judgments()
            .filter(|(source, judgment)| *source != Source::Audit && judgment.is_given())
            .count()
    }

    pub fn reviews_needed(&self) -> usize {
        match self.complexity {
            Some(Complexity::Simple) => 1,
            Some(Complexity::Complex) | None => 2,
        }
    }

    pub fn is_audited(&self) -> bool {
        self.audit.judgment.is_given() || self.audit.audit_agent_id.is_some()
    }

    pub fn has_every_judgment(&self) -> bool {
        self.reviews_in() >= self.reviews_needed() && (self.is_audited() || !self.audit.required)
    }

    /// A council that has blocked the task, and whose one scoped fix has not ended yet.
    pub fn open_block(&self) -> Option<&Council> {
        let council = &self.convergence.as_ref()?.council;
        (council.convened && council.verdict == Some(Ruling::Block) && council.outcome.is_none())
            .then_some(council)
    }

    /// The subject of the commit that ends it.
    pub fn commit_subject(&self) -> String {
        let reason = self.abandon_reason.as_ref().filter(|_| self.status == Status::Abandoned);
        let what = reason.unwrap_or(&self.title);
        crate::sys::text::one_line(&format!("task {} · {}: {what}", self.id, self.status))
    }

    /// Each place where it names another task.
    pub fn other_tasks_mut(&mut self) -> impl Iterator<Item = &mut TaskId> {
        let second = self.review2.iter_mut().flatten().map(|review| &mut review.judgment);
        let judgments = second.chain([&mut self.review.judgment, &mut self.audit.judgment]);
        let findings = judgments.flat_map(|judgment| judgment.findings.iter_mut().flatten());
        let filed = findings.flat_map(|Finding { follow_up, refute, .. }| {
            follow_up.iter_mut().chain(refute.iter_mut().flat_map(|it| &mut it.follow_up))
        });
        let councils = self.convergence.iter_mut().chain(&mut self.earlier_councils);
        let votes = councils.flat_map(|convergence| &mut convergence.council.findings);
        (self.deps.iter_mut())
            .chain(&mut self.awaited_by)
            .chain(self.needs.iter_mut().map(|need| &mut need.task))
            .chain(self.ticket.iter_mut().flat_map(|origin| &mut origin.after))
            .chain(filed)
            .chain(votes.flat_map(|vote| &mut vote.followup_task_id))
    }

    pub fn is_finished(&self) -> bool {
        self.status.is_finished()
    }
}

impl Judgment {
    pub fn is_given(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Pass | Verdict::NeedsWork))
    }
}

impl Default for Finding {
    fn default() -> Self {
        let (file, what, why) = Default::default();
        Self {
            file,
            line: 1,
            severity: Severity::Medium,
            class: Class::FollowUp,
            kick_to: Stage::Implement,
            what,
            why,
            refute: None,
            point: None,
            follow_up: None,
            other: Unknown::new(),
        }
    }
}

impl Finding {
    pub fn is_refuted(&self) -> bool {
        self.refute.as_ref().is_some_and(|refute| refute.verdict == RefuteVerdict::Refuted)
    }

    /// How a refute names it.
    pub fn name(&self) -> String {
        format!("{}:{} {}", self.file, self.line, self.what)
    }
}

/// As the ledger writes a time: UTC, in whole seconds.
pub fn time(now: Timestamp) -> String {
    format!("{now:.0}")
}
