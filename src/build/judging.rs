//! Reviews, the audit, refutes and the council. All of a round run at once, and code counts.

use futures_util::future::{OptionFuture, join, join_all};

use super::log::TaskReporter;
use super::record::TaskRecord;
use super::replies::{Audited, Evidence, Fixer, Refuted, ReportedFinding, Reviewed, Voted};
use super::report::Halt;
use super::role::Role;
use super::scan;
use super::specialists::Specialists;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::clip;
use crate::tasks::returns::{
    CategoryCheck, Checklist, CriterionCheck, Judged, Return, ScanSummary, categories,
};
use crate::tasks::transitions::Change;
use crate::tasks::{
    Class, CommandRun, Council, Covered, Disposition, Finding, Lens, Member, Outcome, Refute,
    RefuteVerdict, Ruling, Source, Stage, Unknown, Verdict, Vote,
};

const LENSES: [Lens; 3] = [Lens::Integrity, Lens::Security, Lens::Pragmatist];

/// Each step returns what the ledger is to record. None can change the work.
pub struct JudgingSteps<'a> {
    pub record: &'a TaskRecord<'a>,
    pub git: AsyncGit<'a>,
    pub specialists: &'a Specialists<'a>,
    pub reporter: TaskReporter<'a>,
}

impl JudgingSteps<'_> {
    pub async fn judge(&self) -> Result<Vec<Change>, Halt> {
        let task = self.record.task();
        let reviews = (task.reviews_in()..task.reviews_needed()).map(|seat| self.review(seat));
        let needs_audit = task.audit.required && !task.is_audited();
        // Nobody is cut off when another fails, since a finished reply is kept.
        let (reviews, audit) =
            join(join_all(reviews), OptionFuture::from(needs_audit.then(|| self.audit()))).await;
        reviews.into_iter().chain(audit).collect()
    }

    pub async fn refute(&self) -> Result<Vec<Change>, Halt> {
        let open = self.record.task().blockers().filter(|(_, finding)| finding.refute.is_none());
        let refutes = open
            .enumerate()
            .map(|(seat, (source, finding))| self.refute_one(seat, source, finding));
        join_all(refutes).await.into_iter().collect()
    }

    pub async fn council(&self, stage: Stage) -> Result<Vec<Change>, Halt> {
        let blockers: Vec<_> =
            (1..).map(|number| format!("F{number}")).zip(self.record.task().blockers()).collect();
        let material: String = blockers
            .iter()
            .map(|(id, (_, finding))| format!("{id}: {} ({})\n", finding.name(), finding.why))
            .collect();
        let flaw = async |reply: &Voted| {
            let votes = |id: &String| reply.votes.iter().filter(|vote| vote.id == *id).count();
            let miscounted = blockers.iter().find(|(id, _)| votes(id) != 1);
            Ok(miscounted.map(|(id, _)| format!("{id} needs exactly one vote")))
        };
        let ballots = LENSES.map(|lens| {
            self.specialists.consult_checked(self.record, Role::Council(lens), 0, &material, &flaw)
        });
        let ballots = join_all(ballots).await.into_iter().collect::<Result<Vec<_>, _>>()?;

        let mut findings = Vec::new();
        for (id, (source, finding)) in &blockers {
            let cast = ballots.iter().flat_map(|ballot| &ballot.reply.votes);
            let votes = cast.filter(|vote| vote.id == *id && vote.blocks).count();
            let survived = votes >= 2;
            let follow_up =
                if survived { None } else { Some(self.record.file_follow_up(finding).await?) };
            self.reporter.note(format!("{votes} of 3 block on {}", finding.name()));
            findings.push(Vote {
                id: id.clone(),
                summary: finding.what.clone(),
                source: Some(*source),
                blocking_votes: votes as i64,
                survived,
                followup_task_id: follow_up,
                other: Unknown::new(),
            });
        }
        let ships = findings.iter().all(|vote| !vote.survived);
        let members = LENSES.into_iter().zip(ballots).map(|(lens, ballot)| Member {
            agent_id: ballot.agent_id,
            lens,
            temperature: None,
            other: Unknown::new(),
        });
        let council = Council {
            convened: true,
            stage: Some(stage),
            members: members.collect(),
            findings,
            verdict: Some(if ships { Ruling::Ship } else { Ruling::Block }),
            outcome: ships.then_some(Outcome::Shipped),
            other: Unknown::new(),
        };
        Ok(vec![Change::Record(Return::Council { council })])
    }

    pub fn ship_fix(&self) -> Vec<Change> {
        let Some(blocked) = self.record.task().open_block() else { return Vec::new() };
        let council = Council { outcome: Some(Outcome::ScopedFixShipped), ..blocked.clone() };
        vec![Change::Record(Return::Council { council })]
    }

    async fn refute_one(
        &self,
        seat: usize,
        source: Source,
        finding: &Finding,
    ) -> Result<Change, Halt> {
        let material = format!("{}\n{}", finding.name(), finding.why);
        let flaw = async |reply: &Refuted| Ok(lack_of(&reply.evidence));
        let refuted = self
            .specialists
            .consult_checked(self.record, Role::Refute, seat, &material, flaw)
            .await?;
        self.reporter.note(format!("{}: {}", refuted.reply.verdict, finding.name()));
        let follow_up = match refuted.reply.verdict {
            RefuteVerdict::Refuted => Some(self.record.file_follow_up(finding).await?),
            RefuteVerdict::Survives => None,
        };
        let refute = Refute {
            agent_id: refuted.agent_id,
            source: Some(source),
            finding: finding.name(),
            verdict: refuted.reply.verdict,
            rationale: or_none(&refuted.reply.rationale),
            evidence: runs(&refuted.reply.evidence).map(Into::into).collect(),
            follow_up,
            other: Unknown::new(),
        };
        Ok(Change::Record(Return::Refute { cycle: self.cycle(), refute }))
    }

    async fn review(&self, seat: usize) -> Result<Change, Halt> {
        let flaw = async |reply: &Reviewed| self.flaw_in_review(reply).await;
        let review =
            self.specialists.consult_checked(self.record, Role::Review, seat, "", flaw).await?;
        let Reviewed { criteria, findings, evidence } = review.reply;
        let has_tests = self.record.task().test_command().is_some();
        let disposition = if has_tests { Disposition::Write } else { Disposition::Skip };
        let checks = criteria.iter().map(|criterion| CriterionCheck {
            ac: or_none(&criterion.criterion),
            claimed: disposition,
            rederived: disposition,
            ok: criterion.is_met,
        });
        let checked = Checklist::Review { ac_ledger: checks.collect() };
        let judged = self.judged(Role::Review, review.agent_id, &findings, &evidence, checked);
        Ok(Change::Record(Return::Review(judged.await?)))
    }

    async fn audit(&self) -> Result<Change, Halt> {
        let state = &self.record.state;
        let hits = scan::patch(&self.git.additions(&[&state.base, &state.checkpoint]).await?);
        let listed: String = hits
            .iter()
            .take(200)
            .map(|hit| format!("{}:{} {}: {}\n", hit.file, hit.line, hit.category, hit.what))
            .collect();
        let material = format!("The scan has {} hits.\n{listed}", hits.len());
        let flaw = async |reply: &Audited| {
            let is_skipped = |category: &str| {
                reply.not_examined.iter().any(|it| it.trim().eq_ignore_ascii_case(category))
            };
            Ok(match hits.iter().find(|hit| is_skipped(hit.category)) {
                Some(hit) => {
                    Some(format!("it has not examined the scan's hit at {}:{}", hit.file, hit.line))
                }
                None if categories().all(is_skipped) => Some("it has examined nothing".into()),
                None => lack_of(&reply.evidence),
            })
        };
        let audit =
            self.specialists.consult_checked(self.record, Role::Audit, 0, &material, flaw).await?;
        let Audited { not_examined, findings, evidence } = audit.reply;
        let coverage = categories().map(|category| {
            let status = if not_examined.iter().any(|skipped| skipped == category) {
                Covered::Not
            } else if hits.iter().any(|hit| hit.category == category) {
                Covered::WithHits
            } else {
                Covered::NoHits
            };
            CategoryCheck { category: category.into(), status }
        });
        let scan = ScanSummary {
            command: format!("cook scan {}", state.base),
            recommendation: scan::recommendation(&hits),
            report_path: "-".into(),
        };
        let checked = Checklist::Audit { coverage: coverage.collect(), scan };
        let judged = self.judged(Role::Audit, audit.agent_id, &findings, &evidence, checked);
        Ok(Change::Record(Return::Audit(judged.await?)))
    }

    /// What a review and an audit have in common. Follow-ups are filed on the way.
    async fn judged(
        &self,
        role: Role,
        agent_id: String,
        reported: &[ReportedFinding],
        shown: &[Evidence],
        checked: Checklist,
    ) -> Result<Judged> {
        let mut findings: Vec<_> =
            reported.iter().map(|reported| finding(role, reported)).collect();
        for finding in &mut findings {
            self.reporter.note(format!(
                "{} finds, as {}: {}",
                role.name(),
                finding.class,
                finding.name()
            ));
            if finding.class == Class::FollowUp {
                finding.follow_up = Some(self.record.file_follow_up(finding).await?);
            }
        }
        let verdict = if findings.is_empty() { Verdict::Pass } else { Verdict::NeedsWork };
        let evidence = runs(shown).collect();
        Ok(Judged { agent_id, cycle: self.cycle(), verdict, findings, evidence, checked })
    }

    async fn flaw_in_review(&self, review: &Reviewed) -> Result<Option<String>> {
        for met in review.criteria.iter().filter(|criterion| criterion.is_met) {
            if let Some(flaw) = self.flaw_in_citation(&met.file, met.line).await? {
                return Ok(Some(format!("it cites {}:{}, and {flaw}", met.file, met.line)));
            }
        }
        let blocks = review.findings.iter().any(|finding| finding.class == Class::Blocking);
        let passes =
            !review.criteria.is_empty() && review.criteria.iter().all(|criterion| criterion.is_met);
        if !blocks && !passes {
            return Ok(Some(
                "it neither shows every criterion met nor has a blocking finding".into(),
            ));
        }
        Ok(lack_of(&review.evidence))
    }

    /// A file that the change deletes may be cited too.
    async fn flaw_in_citation(&self, file: &str, line: u32) -> Result<Option<String>> {
        for commit in [&self.record.state.checkpoint, &self.record.state.base] {
            if let Some(text) = self.git.file_at(commit, file).await? {
                let lines = text.lines().count();
                return Ok(
                    (line as usize > lines + 1).then(|| format!("that file has {lines} lines"))
                );
            }
        }
        Ok(Some("there is no such file".into()))
    }

    fn cycle(&self) -> i64 {
        self.record.task().judgment_history.len() as i64
    }
}

fn finding(role: Role, reported: &ReportedFinding) -> Finding {
    Finding {
        file: or_none(&reported.file),
        line: i64::from(reported.line).max(1),
        severity: reported.severity,
        class: reported.class,
        kick_to: match reported.fixed_by {
            // The ledger does not let an audit send a task back that far.
            Fixer::Capture if role == Role::Audit => Stage::Plan,
            Fixer::Capture => Stage::Capture,
            Fixer::Plan => Stage::Plan,
            Fixer::Implement => Stage::Implement,
            Fixer::Refactor => Stage::Refactor,
        },
        what: or_none(&reported.what),
        why: or_none(&reported.why),
        ..Finding::default()
    }
}

fn runs(shown: &[Evidence]) -> impl Iterator<Item = CommandRun> {
    let named = shown.iter().filter(|shown| !shown.command.trim().is_empty());
    named.map(|shown| CommandRun::new(Some(&shown.command), clip(&or_none(&shown.output), 2000)))
}

fn lack_of(shown: &[Evidence]) -> Option<String> {
    runs(shown).next().is_none().then(|| "it shows no evidence".into())
}

/// jeff 3.6.2 takes no empty string.
fn or_none(text: &str) -> String {
    if text.trim().is_empty() { "(none)" } else { text.trim() }.to_owned()
}
