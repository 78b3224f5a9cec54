//! What a task's ledger says of its judging, gathered for a person to read.

use serde::Deserialize;

use super::{
    Finding, HitRuling, PointVerdict, Refute, RefuteVerdict, Severity, Source, Standing, Task,
    TaskId,
};

/// A task that was filed for a finding.
#[derive(Debug, Clone, PartialEq)]
pub struct FollowUp {
    pub task: TaskId,
    pub what: String,
    /// A judge rated it high or critical, though it does not block this task.
    pub is_serious: bool,
}

impl Task {
    /// One verdict for each point, from the latest reviews. Where two differ, the graver stands.
    ///
    /// It is empty for a task that was judged by hand, or by an earlier jeff.
    pub fn verdicts(&self) -> Vec<PointVerdict> {
        let mut merged: Vec<PointVerdict> = Vec::new();
        for (_, judgment) in self.judgments() {
            for mut verdict in judgment.points.iter().cloned() {
                let is_overturned = |finding: &Finding| {
                    finding.point.as_ref() == Some(&verdict.point.id) && finding.is_refuted()
                };
                if judgment.findings.iter().flatten().any(is_overturned) {
                    verdict.standing = Standing::Refuted;
                }
                match merged.iter_mut().find(|earlier| earlier.point.id == verdict.point.id) {
                    Some(earlier) if earlier.standing < verdict.standing => *earlier = verdict,
                    Some(_) => {}
                    None => merged.push(verdict),
                }
            }
        }
        merged
    }

    /// What the task left open and its planner decided.
    pub fn own_choices(&self) -> &[String] {
        self.plan.as_ref().map_or(&[], |plan| &plan.own_choices)
    }

    pub fn hit_rulings(&self) -> &[HitRuling] {
        &self.audit.judgment.scan_hits
    }

    /// The blocking findings that a refuter overturned, in any round, oldest first.
    pub fn refuted(&self) -> Vec<Refute> {
        let refutes = self.refutes.iter().filter_map(|refute| Refute::deserialize(refute).ok());
        let mut refuted: Vec<_> =
            refutes.filter(|it| it.verdict == RefuteVerdict::Refuted).collect();
        // Two judges' findings on one fault share their follow-up.
        refuted.dedup_by(|next, last| last.follow_up.is_some() && next.follow_up == last.follow_up);
        refuted
    }

    /// The tasks that its judges and councils have filed, in any round, each once.
    pub fn follow_ups(&self) -> Vec<FollowUp> {
        let earlier = self.judgment_history.iter().flat_map(|round| {
            [Source::Review, Source::Review2, Source::Audit].into_iter().flat_map(|source| {
                Vec::<Finding>::deserialize(&round[source.name()]["findings"]).unwrap_or_default()
            })
        });
        let findings = earlier.chain(self.findings().map(|(_, finding)| finding.clone()));
        let of_judges = findings.map(|Finding { follow_up, refute, what, severity, .. }| {
            let is_serious =
                refute.is_none() && matches!(severity, Severity::Critical | Severity::High);
            (follow_up.or(refute.and_then(|refute| refute.follow_up)), what, is_serious)
        });
        let sittings = self.earlier_councils.iter().chain(&self.convergence);
        let of_councils = sittings
            .flat_map(|sitting| &sitting.council.findings)
            .map(|vote| (vote.followup_task_id.clone(), vote.summary.clone(), false));
        let mut filed: Vec<FollowUp> = Vec::new();
        for (task, what, is_serious) in of_judges.chain(of_councils) {
            let Some(task) = task else { continue };
            match filed.iter_mut().find(|known| known.task == task) {
                Some(known) => known.is_serious |= is_serious,
                None => filed.push(FollowUp { task, what, is_serious }),
            }
        }
        filed
    }
}
