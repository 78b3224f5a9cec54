//! Reviews, the audit, refutes and the council. All of a round run at once, and code counts.

use futures_util::future::{OptionFuture, join, join_all};
use serde_json::{Value, json};

use super::briefs::Role;
use super::building::{Steps, recorded};
use super::job::Job;
use super::replies::{Audited, Evidence, Fixer, Found, Refuted, Reviewed, Voted};
use super::target::LANDS_ON;
use super::{BuildProgress, Stop};
use crate::spec::markdown::literal;
use crate::sys::Result;
use crate::sys::text::{clip, digest, one_line};
use crate::tasks::returns::{Return, categories};
use crate::tasks::store::NewTask;
use crate::tasks::transitions::Change;
use crate::tasks::{Class, Council, Lens, Outcome, Priority, Stage, TaskId, scan};

const LENSES: [Lens; 3] = [Lens::Integrity, Lens::Security, Lens::Pragmatist];

impl Job<'_> {
    pub async fn judge(&self) -> Steps {
        let reviews =
            (self.task.reviews_in()..self.task.reviews_needed()).map(|seat| self.review(seat));
        let needs_audit = self.task.audit.required && !self.task.is_audited();
        // Nobody is cut off when another fails, since a finished reply is kept.
        let (reviews, audit) =
            join(join_all(reviews), OptionFuture::from(needs_audit.then(|| self.audit()))).await;
        reviews.into_iter().chain(audit).collect()
    }

    pub async fn refute(&self) -> Steps {
        let open = self.task.blockers().filter(|(_, finding)| finding.refute.is_none());
        let refutes = open.enumerate().map(async |(seat, (source, finding))| {
            let material = format!("{}\n{}", finding.name(), finding.why);
            let check = |reply: &Refuted| evidence(&reply.evidence).map(drop);
            let refuted = self.consult(Role::Refute, seat, &material, &check).await?;
            self.tell(BuildProgress::Note(format!(
                "{}: {}",
                refuted.reply.verdict,
                finding.name()
            )));
            Ok(recorded(&json!({
                "stage": "refute",
                "agent_id": refuted.agent_id,
                "cycle": self.task.judgment_history.len(),
                "source": source,
                "finding": finding.name(),
                "verdict": refuted.reply.verdict,
                "rationale": or_none(&refuted.reply.rationale),
                "evidence": evidence(&refuted.reply.evidence).unwrap_or_default(),
            }))?)
        });
        join_all(refutes).await.into_iter().collect()
    }

    pub async fn council(&self, stage: Stage) -> Steps {
        let blockers: Vec<_> =
            (1..).map(|number| format!("F{number}")).zip(self.task.blockers()).collect();
        let material: String = blockers
            .iter()
            .map(|(id, (_, finding))| format!("{id}: {} ({})\n", finding.name(), finding.why))
            .collect();
        let check = |reply: &Voted| {
            let miscounted = blockers
                .iter()
                .find(|(id, _)| reply.votes.iter().filter(|vote| vote.id == *id).count() != 1);
            miscounted.map_or(Ok(()), |(id, _)| Err(format!("{id} needs exactly one vote")))
        };
        let ballots =
            join_all(LENSES.map(|lens| self.consult(Role::Council(lens), 0, &material, &check)))
                .await;
        let ballots = ballots.into_iter().collect::<Result<Vec<_>, _>>()?;

        let mut findings = Vec::new();
        for (id, (source, finding)) in &blockers {
            let votes = ballots
                .iter()
                .flat_map(|ballot| &ballot.reply.votes)
                .filter(|vote| vote.id == *id && vote.blocks)
                .count();
            let follow_up = (votes < 2)
                .then(|| {
                    self.file_follow_up(&finding.file, finding.line, &finding.what, &finding.why)
                })
                .transpose()?;
            self.tell(BuildProgress::Note(format!("{votes} of 3 block on {}", finding.name())));
            findings.push(json!({"id": id, "summary": finding.what, "source": source, "blockingVotes": votes, "survived": votes >= 2, "followupTaskId": follow_up}));
        }
        let ships = findings.iter().all(|finding| finding["survived"] == false);
        let members = LENSES.iter().zip(&ballots).map(|(lens, ballot)| json!({"agent_id": ballot.agent_id, "lens": lens, "temperature": null}));
        Ok(vec![recorded(&json!({"stage": "council", "council": {
            "convened": true,
            "stage": stage,
            "members": members.collect::<Value>(),
            "findings": findings,
            "verdict": if ships { "ship" } else { "block" },
            "outcome": ships.then_some(Outcome::Shipped),
        }}))?])
    }

    pub fn ship_fix(&self) -> Steps {
        let shipped = |council: &Council| Council {
            outcome: Some(Outcome::ScopedFixShipped),
            ..council.clone()
        };
        Ok(Vec::from_iter(
            self.task
                .open_block()
                .map(|council| Change::Record(Return::Council { council: shipped(council) })),
        ))
    }

    async fn review(&self, seat: usize) -> Result<Change, Stop> {
        let check = |reply: &Reviewed| {
            let mut met = reply.criteria.iter().filter(|criterion| criterion.is_met);
            met.try_for_each(|criterion| self.check_citation(&criterion.file, criterion.line))?;
            let blocks = reply.findings.iter().any(|found| found.class == Class::Blocking);
            if !blocks
                && (reply.criteria.is_empty()
                    || reply.criteria.iter().any(|criterion| !criterion.is_met))
            {
                return Err(
                    "it neither shows every criterion met nor has a blocking finding".into()
                );
            }
            evidence(&reply.evidence).map(drop)
        };
        let review = self.consult(Role::Review, seat, "", &check).await?;
        let disposition = if self.test_command().is_some() { "write" } else { "skip" };
        let criteria = review.reply.criteria.iter().map(|criterion| {
            json!({"ac": or_none(&criterion.criterion), "claimed": disposition, "rederived": disposition, "ok": criterion.is_met})
        });
        let mut record = self.judgment(
            Role::Review,
            &review.agent_id,
            &review.reply.findings,
            &review.reply.evidence,
        )?;
        record["acLedger"] = criteria.collect();
        Ok(recorded(&record)?)
    }

    async fn audit(&self) -> Result<Change, Stop> {
        let hits = scan::patch(&self.additions()?);
        let listed: String = hits
            .iter()
            .take(200)
            .map(|hit| format!("{}:{} {}: {}\n", hit.file, hit.line, hit.category, hit.what))
            .collect();
        let material = format!("The scan has {} hits.\n{listed}", hits.len());
        let audit = self
            .consult(Role::Audit, 0, &material, &|reply: &Audited| {
                evidence(&reply.evidence).map(drop)
            })
            .await?;
        let status = |category: &str| match hits.iter().any(|hit| hit.category == category) {
            _ if audit.reply.not_examined.iter().any(|skipped| skipped == category) => {
                "not_covered"
            }
            true => "covered_with_hits",
            false => "covered_no_hits",
        };
        let mut record = self.judgment(
            Role::Audit,
            &audit.agent_id,
            &audit.reply.findings,
            &audit.reply.evidence,
        )?;
        record["coverage"] = categories()
            .map(|category| json!({"category": category, "status": status(category)}))
            .collect();
        record["scan"] = json!({"command": format!("cook scan {}", self.progress.base), "recommendation": scan::recommendation(&hits), "reportPath": "-"});
        Ok(recorded(&record)?)
    }

    /// What a review and an audit have in common. Follow-ups are filed on the way.
    fn judgment(
        &self,
        role: Role,
        agent_id: &str,
        found: &[Found],
        shown: &[Evidence],
    ) -> Result<Value> {
        let mut findings = Vec::new();
        for Found { file, line, severity, class, fixed_by, what, why } in found {
            let (file, line, what, why) =
                (or_none(file), i64::from(*line).max(1), or_none(what), or_none(why));
            self.tell(BuildProgress::Note(format!(
                "{} finds, as {class}: {file}:{line} {what}",
                role.name()
            )));
            if *class == Class::FollowUp {
                self.file_follow_up(file, line, what, why)?;
            }
            let is_audit = role == Role::Audit;
            let to = if is_audit && *fixed_by == Fixer::Capture { &Fixer::Plan } else { fixed_by };
            let mut finding = json!({"file": file, "line": line, "severity": severity, "class": class, "kickTo": to, "what": what, "why": why});
            if is_audit {
                finding["cwe"] = Value::Null;
            }
            findings.push(finding);
        }
        Ok(json!({
            "stage": role.name(),
            "agent_id": agent_id,
            "cycle": self.task.judgment_history.len(),
            "verdict": if findings.is_empty() { "pass" } else { "needs-work" },
            "findings": findings,
            "evidence": evidence(shown).unwrap_or_default(),
        }))
    }

    /// A file that the change deletes may be cited too.
    fn check_citation(&self, file: &str, line: u32) -> Result<(), String> {
        let commits = [&self.progress.checkpoint, &self.progress.base];
        let text = commits.iter().find_map(|commit| self.file_at(commit, file));
        let lines = text
            .ok_or(format!("it cites {file}:{line}, and there is no such file"))?
            .lines()
            .count();
        (line as usize <= lines + 1)
            .then_some(())
            .ok_or(format!("it cites {file}:{line}, and that file has {lines} lines"))
    }

    /// Files it as a pending task, once.
    fn file_follow_up(&self, file: &str, line: i64, what: &str, why: &str) -> Result<TaskId> {
        let (mut writer, origin) = (self.store.lock()?, &self.task.id);
        let title = clip(&one_line(what), 79).into_owned();
        let mark = json!(digest(format!("{origin} {file} {what}")));
        let namesakes = writer.summaries().filter(|task| task.title == title);
        let mut filed = namesakes.filter_map(|task| self.store.read(&task.file).ok());
        if let Some(task) = filed.find(|task| task.other.get("finding") == Some(&mark)) {
            return Ok(task.id);
        }
        drop(filed);
        let [place, what, why] =
            [&format!("{file}:{line}"), what, why].map(|text| literal(&one_line(text)));
        let landing = self.task.other.get(LANDS_ON).map(|land| (LANDS_ON.to_owned(), land.clone()));
        let task = writer.add(NewTask {
            text: format!("# {title}\n\nFound in task {origin}, at {place}: {what}\n\n{why}\n"),
            title,
            priority: Priority::P3,
            deps: vec![origin.clone()],
            blocker: None,
            other: [("finding".to_owned(), mark)].into_iter().chain(landing).collect(),
        })?;
        self.tell(BuildProgress::Note(format!("filed as task {}", task.id)));
        Ok(task.id)
    }
}

fn evidence(shown: &[Evidence]) -> Result<Value, String> {
    let named = shown.iter().filter(|shown| !shown.command.trim().is_empty());
    let entries: Vec<_> = named
        .map(
            |shown| json!({"command": shown.command, "output": clip(or_none(&shown.output), 2000)}),
        )
        .collect();
    if entries.is_empty() { Err("it shows no evidence".into()) } else { Ok(entries.into()) }
}

/// The ledger takes no empty string.
fn or_none(text: &str) -> &str {
    if text.trim().is_empty() { "(none)" } else { text.trim() }
}
