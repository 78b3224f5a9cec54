//! Reviews, the audit, refutes and the council. All of a round run at once, and code counts.

use futures_util::future::{OptionFuture, join, join_all};

use super::auditing::{self, AuditCheck};
use super::faults;
use super::log::TaskReporter;
use super::record::TaskRecord;
use super::replies::{Audited, Evidence, Refuted, ReportedFinding, Reviewed, Voted, miscount};
use super::report::Halt;
use super::reviewing::{ReviewCheck, Ruled};
use super::role::Role;
use super::specialists::Specialists;
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::clip;
use crate::tasks::returns::{Checklist, CriterionCheck, Judged, Return};
use crate::tasks::transitions::Change;
use crate::tasks::{
    Class, CommandRun, Council, Disposition, Finding, Lens, Member, Outcome, Refute, RefuteVerdict,
    Ruling, Source, Stage, Standing, TaskId, Unknown, Verdict, Vote,
};

const LENSES: [Lens; 3] = [Lens::Integrity, Lens::Security, Lens::Pragmatist];
const MAJORITY: usize = 2;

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
        let mut changes = reviews.into_iter().chain(audit).collect::<Result<Vec<_>, _>>()?;
        self.file_follow_ups(&mut changes).await?;
        Ok(changes)
    }

    pub async fn refute(&self) -> Result<Vec<Change>, Halt> {
        let open = self.record.task().blockers().filter(|(_, finding)| finding.refute.is_none());
        let open: Vec<_> = open.collect();
        let groups = faults::grouped(&open);
        let refutes = (0..).zip(&groups).map(|(seat, group)| self.refute_one(seat, &open, group));
        Ok(join_all(refutes).await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    async fn file_follow_ups(&self, judgments: &mut [Change]) -> Result<()> {
        let mut found = Vec::new();
        for (judge, change) in judgments.iter_mut().enumerate() {
            if let Change::Record(Return::Review(judged) | Return::Audit(judged)) = change {
                let own = judged.findings.iter_mut().filter(|it| it.class == Class::FollowUp);
                found.extend(own.map(|finding| (judge, finding)));
            }
        }
        let seen: Vec<_> = found.iter().map(|(judge, finding)| (*judge, &**finding)).collect();
        let tasks = self.filed(&seen).await?;
        found.into_iter().zip(tasks).for_each(|((_, finding), task)| finding.follow_up = task);
        Ok(())
    }

    /// Files each fault once, and returns the task of each finding.
    async fn filed<J: PartialEq>(&self, findings: &[(J, &Finding)]) -> Result<Vec<Option<TaskId>>> {
        let mut tasks = vec![None; findings.len()];
        for group in faults::grouped(findings) {
            let task = self.record.file_follow_up(&faults::joined(findings, &group)).await?;
            group.into_iter().for_each(|place| tasks[place] = Some(task.clone()));
        }
        Ok(tasks)
    }

    pub async fn council(&self, stage: Stage) -> Result<Vec<Change>, Halt> {
        let blockers: Vec<_> =
            (1..).map(|number| format!("F{number}")).zip(self.record.task().blockers()).collect();
        let material: String = blockers
            .iter()
            .map(|(id, (_, finding))| format!("{id}: {} ({})\n", finding.name(), finding.why))
            .collect();
        let flaw = async |reply: &Voted| {
            let wanted = blockers.iter().map(|(id, _)| &**id);
            Ok(miscount(wanted, reply.votes.iter().map(|vote| &*vote.id)))
        };
        let ballots = LENSES.map(|lens| {
            self.specialists.consult_checked(self.record, Role::Council(lens), 0, &material, &flaw)
        });
        let ballots = join_all(ballots).await.into_iter().collect::<Result<Vec<_>, _>>()?;

        let votes_on = |id: &String| {
            let cast = ballots.iter().flat_map(|ballot| &ballot.reply.votes);
            cast.filter(|vote| vote.id == *id && vote.blocks).count()
        };
        let outvoted = blockers.iter().filter(|(id, _)| votes_on(id) < MAJORITY);
        let outvoted: Vec<_> = outvoted.map(|(_, blocker)| *blocker).collect();
        let (mut filed, mut findings) = (self.filed(&outvoted).await?.into_iter(), Vec::new());
        for (id, (source, finding)) in &blockers {
            let votes = votes_on(id);
            let survived = votes >= MAJORITY;
            let follow_up = if survived { None } else { filed.next().flatten() };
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

    /// One call for a `group` among the `open` findings, which stand or fall together.
    async fn refute_one(
        &self,
        seat: usize,
        open: &[(Source, &Finding)],
        group: &[usize],
    ) -> Result<Vec<Change>, Halt> {
        let finding = faults::joined(open, group);
        let material = format!("{}\n{}", finding.name(), finding.why);
        let flaw = async |reply: &Refuted| Ok(lack_of(&reply.evidence));
        let refuted = self
            .specialists
            .consult_checked(self.record, Role::Refute, seat, &material, flaw)
            .await?;
        let mut names: Vec<_> = group.iter().map(|place| open[*place].1.name()).collect();
        names.dedup();
        let some = if names.len() > 1 { " (as a group)" } else { "" };
        self.reporter.note(format!("{}{some}: {}", refuted.reply.verdict, names.join(" / ")));
        let rationale = or_none(&refuted.reply.rationale);
        let follow_up = match refuted.reply.verdict {
            RefuteVerdict::Refuted => {
                let why = format!(
                    "{} It did not hold the task back, since a second judge refuted it: {rationale}",
                    finding.why
                );
                Some(self.record.file_follow_up(&Finding { why, ..finding.clone() }).await?)
            }
            RefuteVerdict::Survives => None,
        };
        let record = |(nth, place): (usize, &usize)| {
            let (source, finding) = open[*place];
            // The ledger takes each refuter's id once.
            let suffix = if nth == 0 { String::new() } else { format!("+{nth}") };
            let refute = Refute {
                agent_id: format!("{}{suffix}", refuted.agent_id),
                source: Some(source),
                finding: finding.name(),
                verdict: refuted.reply.verdict,
                rationale: rationale.clone(),
                evidence: runs(&refuted.reply.evidence).map(Into::into).collect(),
                follow_up: follow_up.clone(),
                other: Unknown::new(),
            };
            Change::Record(Return::Refute { cycle: self.cycle(), refute })
        };
        Ok(group.iter().enumerate().map(record).collect())
    }

    async fn review(&self, seat: usize) -> Result<Change, Halt> {
        let check = ReviewCheck::of(self.git, self.record).await?;
        let flaw = async |reply: &Reviewed| {
            Ok(check.check(reply).await?.err().or_else(|| lack_of(&reply.evidence)))
        };
        let review = self
            .specialists
            .consult_checked(self.record, Role::Review, seat, &check.listing(), flaw)
            .await?;
        let Ruled { verdicts, mut unmet } =
            check.check(&review.reply).await?.map_err(Halt::Asks)?;
        unmet.extend(review.reply.findings.iter().map(finding));
        let has_tests = self.record.task().test_command().is_some();
        let disposition = if has_tests { Disposition::Write } else { Disposition::Skip };
        // The same in the form that jeff 3.6.2 reads.
        let checks = verdicts.iter().map(|verdict| CriterionCheck {
            ac: verdict.point.id.clone(),
            claimed: disposition,
            rederived: disposition,
            ok: verdict.standing != Standing::Unmet,
        });
        let checked = Checklist::Review { ac_ledger: checks.collect() };
        let shown = &review.reply.evidence;
        let judged = self.judged(Role::Review, review.agent_id, unmet, shown, checked);
        Ok(Change::Record(Return::Review(Judged { points: verdicts, ..judged })))
    }

    async fn audit(&self) -> Result<Change, Halt> {
        let state = &self.record.state;
        let check = AuditCheck::of(&self.git.additions(&[&state.base, &state.checkpoint]).await?);
        let flaw =
            async |reply: &Audited| Ok(check.flaw(reply).or_else(|| lack_of(&reply.evidence)));
        let audit = self
            .specialists
            .consult_checked(self.record, Role::Audit, 0, &check.listing(), flaw)
            .await?;
        let scan_hits = check.rulings(&audit.reply);
        // The ledger does not let an audit send a task back as far as its capture.
        let reported = audit.reply.findings.iter().map(finding);
        let reported = reported.map(|it| Finding { kick_to: it.kick_to.max(Stage::Plan), ..it });
        let findings = scan_hits.iter().filter_map(auditing::finding).chain(reported).collect();
        let (shown, checked) = (&audit.reply.evidence, check.checklist(&audit.reply, &state.base));
        let judged = self.judged(Role::Audit, audit.agent_id, findings, shown, checked);
        Ok(Change::Record(Return::Audit(Judged { scan_hits, ..judged })))
    }

    /// What a review and an audit have in common.
    fn judged(
        &self,
        role: Role,
        agent_id: String,
        findings: Vec<Finding>,
        shown: &[Evidence],
        checked: Checklist,
    ) -> Judged {
        for finding in &findings {
            self.reporter.note(format!(
                "{} finds, as {}: {}",
                role.name(),
                finding.class,
                finding.name()
            ));
        }
        Judged {
            agent_id,
            cycle: self.cycle(),
            verdict: if findings.is_empty() { Verdict::Pass } else { Verdict::NeedsWork },
            findings,
            evidence: runs(shown).collect(),
            checked,
            points: Vec::new(),
            scan_hits: Vec::new(),
        }
    }

    fn cycle(&self) -> i64 {
        self.record.task().judgment_history.len() as i64
    }
}

fn finding(reported: &ReportedFinding) -> Finding {
    Finding {
        file: or_none(&reported.file),
        line: i64::from(reported.line).max(1),
        severity: reported.severity,
        class: reported.class,
        kick_to: reported.fixed_by.into(),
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
