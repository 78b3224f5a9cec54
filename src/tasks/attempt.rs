//! A task that starts again: what it keeps, and what it remembers of the build before.

use jiff::Timestamp;

use super::{Attempt, BuildState, Ending, Stage, Status, Task, Unknown, time};

impl Attempt {
    pub fn new(ending: Ending, reason: String, commit: Option<String>) -> Self {
        let at = time(Timestamp::now());
        Self { ending, at, reason, commit, is_in_place: false, other: Unknown::new() }
    }
}

impl Task {
    /// The same task with no plan, work or judgment. What its calls have cost stays on its account.
    pub fn afresh(&self, ended: Attempt) -> Self {
        let old = self.clone();
        // Nobody has asked for a dropped task again, so it waits for a lock.
        let (status, stage) = match ended.ending {
            Ending::Rejected | Ending::Retried => (Status::InProgress, Stage::Plan),
            Ending::Dropped => (Status::Pending, Stage::Capture),
        };
        let build = old.build.map(|build| BuildState {
            branch: build.branch,
            agent: build.agent,
            reviewer: build.reviewer,
            calls: build.calls,
            stops: build.stops + 1,
            ..BuildState::default()
        });
        let mut other = old.other;
        other.retain(|key, _| key != "implement" && key != "refactor");
        Self {
            status,
            stage,
            priority: old.priority,
            deps: old.deps,
            created_at: old.created_at,
            external_ref: old.external_ref,
            issue: old.issue,
            ticket: old.ticket,
            build,
            captured: true,
            lands_on: old.lands_on,
            needs: old.needs,
            awaited_by: old.awaited_by,
            finding: old.finding,
            earlier_attempts: old.earlier_attempts.into_iter().chain([ended]).collect(),
            other,
            ..Self::new(old.id, old.slug, old.title, Timestamp::now())
        }
    }

    pub fn was_rejected(&self) -> bool {
        self.earlier_attempts.last().is_some_and(|attempt| attempt.ending == Ending::Rejected)
    }

    /// Whether its branch still holds work of its own that was rejected.
    pub fn is_reworked_in_place(&self) -> bool {
        let mut landed = self.earlier_attempts.iter().filter(|it| it.ending != Ending::Retried);
        landed.next_back().is_some_and(|attempt| attempt.is_in_place)
    }

    /// Whether it was planned to be built on `earlier`.
    pub fn comes_after(&self, earlier: &Self) -> bool {
        self.deps.contains(&earlier.id)
            || earlier.awaited_by.contains(&self.id)
            || self.ticket.as_ref().is_some_and(|origin| origin.after.contains(&earlier.id))
            || self.needs.iter().any(|need| need.task == earlier.id)
    }

    /// The commit that it landed as. A later amend or rebase may have given that another hash.
    pub fn landed_as(&self) -> Option<&str> {
        self.commits.last()?.as_str()
    }
}
