//! Holds a review to a verdict, with a checked place, on every point of the task.

use super::gate::remarks::is_test_file;
use super::places;
use super::points::{self, Asked};
use super::record::TaskRecord;
use super::replies::{Fixer, Held, PointReviewed, Reviewed, miscount};
use crate::sys::Result;
use crate::sys::git::AsyncGit;
use crate::sys::text::one_line;
use crate::tasks::{Class, Finding, PointKind, PointVerdict, Severity, Stage, Standing, Unknown};

pub struct ReviewCheck<'a> {
    git: AsyncGit<'a>,
    record: &'a TaskRecord<'a>,
    asked: Vec<Asked>,
}

/// A review's verdicts in the order of the points, and a blocking finding for each that is unmet.
#[derive(Default)]
pub struct Ruled {
    pub verdicts: Vec<PointVerdict>,
    pub unmet: Vec<Finding>,
}

impl<'a> ReviewCheck<'a> {
    pub async fn of(git: AsyncGit<'a>, record: &'a TaskRecord<'a>) -> Result<Self> {
        let state = &record.state;
        let edited = git.changed(&["--diff-filter=a", &state.base, &state.checkpoint]).await?;
        let names = edited.iter().map(|file| file.display().to_string());
        let tests: Vec<_> = names.filter(|file| is_test_file(file)).collect();
        let asked = points::number(&record.text("task.md")?, record.task().own_choices(), &tests);
        Ok(Self { git, record, asked })
    }

    pub fn listing(&self) -> String {
        points::listing(&self.asked)
    }

    /// The inner error says why the review is void. It names every flaw, for the next reviewer.
    pub async fn check(&self, review: &Reviewed) -> Result<Result<Ruled, String>> {
        let wanted = self.asked.iter().map(|asked| &*asked.point.id);
        if let Some(flaw) = miscount(wanted, review.verdicts.iter().map(|given| &*given.id)) {
            return Ok(Err(flaw));
        }
        let (mut ruled, mut flaws) = (Ruled::default(), Vec::new());
        for asked in &self.asked {
            for given in review.verdicts.iter().filter(|given| given.id == asked.point.id) {
                match self.verdict(asked, given).await? {
                    Ok(verdict) => {
                        ruled.unmet.extend(self.finding(&verdict, given.fixed_by));
                        ruled.verdicts.push(verdict);
                    }
                    Err(flaw) => flaws.push(format!("for {} it {flaw}", given.id)),
                }
            }
        }
        Ok(if flaws.is_empty() { Ok(ruled) } else { Err(flaws.join("; ")) })
    }

    async fn verdict(
        &self,
        asked: &Asked,
        given: &PointReviewed,
    ) -> Result<Result<PointVerdict, String>> {
        let standing = match given.verdict {
            Held::Met => Standing::Met,
            Held::Unmet => Standing::Unmet,
            Held::Untouched if asked.must_be_met => {
                return Ok(Err("says `untouched`, but that point is either met or unmet".into()));
            }
            Held::Untouched => Standing::Untouched,
        };
        let reason = one_line(&given.reason);
        if reason.is_empty() {
            return Ok(Err("gives no reason".into()));
        }
        let commits = [&*self.record.state.checkpoint, &self.record.state.base];
        let place = places::find(self.git, commits, &given.place).await?;
        // A test that is not there is left out, which is not worth a whole new review.
        let test = match &given.test {
            Some(cited) => places::find(self.git, commits, cited).await?.ok(),
            None => None,
        };
        let (point, other) = (asked.point.clone(), Unknown::new());
        Ok(place.map(|place| PointVerdict { point, standing, place, test, reason, other }))
    }

    /// Code makes it, so that no review can find a point unmet and still pass the change.
    fn finding(&self, verdict: &PointVerdict, fixer: Option<Fixer>) -> Option<Finding> {
        let PointVerdict { point, standing: Standing::Unmet, place, reason, .. } = verdict else {
            return None;
        };
        let (id, text) = (&point.id, &point.text);
        let named = fixer.map_or(Stage::Implement, Stage::from);
        let (kick_to, fault, why) = match point.kind {
            PointKind::Criterion => (named, "is not met", format!("The task asks: {text}")),
            PointKind::Decision | PointKind::Answer => {
                (named, "is not followed", format!("The owner's decision is: {text}"))
            }
            PointKind::Choice => {
                (Stage::Plan, "cannot stand", format!("The planner chose: {text}"))
            }
            PointKind::Test => {
                // Only the planner may edit the plan's tests.
                let is_planned = self.record.task().test_files().contains(&place.file);
                let stage = if is_planned { Stage::Plan } else { named };
                (stage, "is weakened", format!("The change edits or removes {text}"))
            }
        };
        Some(Finding {
            file: place.file.clone(),
            line: place.line as i64,
            severity: Severity::High,
            class: Class::Blocking,
            kick_to,
            what: format!("{id} {fault}: {reason}"),
            why,
            point: Some(id.clone()),
            ..Finding::default()
        })
    }
}
