//! Random specialists, honest and not, against the pure transitions.

use std::collections::HashSet;

use jeff::tasks::returns::Return;
use jeff::tasks::transitions::{Change, CheckoutState, advance, awaits_council};
use jeff::tasks::validate::{self, Examined, RuleSet, StoreContext};
use jeff::tasks::{Stage, Status, Task};
use jiff::Timestamp;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{returns, seeded};

/// No task may take more accepted steps than this, whatever its specialists say.
const MOST_STEPS: usize = 250;

struct Kitchen {
    task: Task,
    /// Moves on with every change of code.
    commit: usize,
    /// The commit at which each accepted judge looked.
    judged_at: Vec<(String, usize)>,
    hired: usize,
    dice: std::vec::IntoIter<u8>,
}

impl Kitchen {
    fn roll(&mut self, sides: u8) -> usize {
        // Once the dice run out everyone is as difficult as can be.
        usize::from(self.dice.next().unwrap_or(1) % sides)
    }

    fn agent(&mut self, is_honest: bool) -> String {
        self.hired += 1;
        format!(
            "agent-{}",
            if is_honest { self.hired } else { self.hired.saturating_sub(self.roll(5)) }
        )
    }

    fn findings(&mut self, places: &[&str]) -> Vec<Value> {
        let count = [0, 1, 1, 2][self.roll(4)];
        let finding = |_| {
            let what = format!("fault {}", self.roll(3));
            returns::finding(
                &what,
                ["follow-up", "blocking", "blocking"][self.roll(3)],
                places[self.roll(places.len() as u8)],
            )
        };
        (0..count).map(finding).collect()
    }

    /// What is due at `stage`. A dishonest specialist reuses ids and judges old cycles.
    fn change(&mut self, stage: Stage, is_honest: bool) -> Change {
        let (task, agent) = (self.task.clone(), self.agent(is_honest));
        let cycle =
            task.judgment_history.len().saturating_sub(if is_honest { 0 } else { self.roll(2) });
        let gate = task
            .tests
            .gate
            .as_ref()
            .filter(|gate| gate.hash == self.commit.to_string() && gate.clean);
        let returned = match stage {
            Stage::Capture | Stage::Done => return Change::Lock,
            Stage::Plan | Stage::Test => returns::plan(
                &agent,
                ["simple", "complex"][self.roll(2)],
                self.roll(2) == 1,
                (self.roll(3) == 2).then_some("fold"),
            ),
            Stage::Implement => {
                returns::implement(&agent, (self.roll(7) == 0).then_some("the test is wrong"))
            }
            Stage::Refactor => returns::refactor(&agent),
            _ if is_honest && gate.is_none() => {
                return Change::Verified {
                    command: "make".into(),
                    code: i32::from(self.roll(7) == 0),
                };
            }
            _ if gate.is_some_and(|gate| !gate.green) && is_honest => {
                return Change::Rejected { to: Stage::Implement, reason: "red".into() };
            }
            _ if task.reviews_in() < task.reviews_needed() || (!is_honest && self.roll(3) == 0) => {
                returns::review(
                    &agent,
                    cycle,
                    &self.findings(&["capture", "implement", "plan", "refactor"]),
                )
            }
            _ if !task.has_every_judgment() && self.roll(9) == 0 => crate::support::script::with(
                returns::audit(&agent, cycle, &[]),
                "verdict",
                "na".into(),
            ),
            _ if !task.has_every_judgment() => {
                returns::audit(&agent, cycle, &self.findings(&["plan", "implement", "refactor"]))
            }
            _ => match (
                task.blockers().find(|(_, finding)| finding.refute.is_none()),
                task.open_block(),
            ) {
                (Some((source, finding)), _) => returns::refute(
                    &agent,
                    cycle,
                    source.name(),
                    &finding.what,
                    ["refuted", "survives", "survives"][self.roll(3)],
                ),
                (None, Some(first)) => {
                    json!({"stage": "council", "council": crate::support::script::with(json!(first), "outcome", "scoped-fix-shipped".into())})
                }
                (None, None) => {
                    let votes: Vec<_> = task
                        .blockers()
                        .map(|(source, finding)| {
                            (source.name(), finding.what.as_str(), [1, 3, 0, 2][self.roll(4)])
                        })
                        .collect();
                    let votes =
                        if votes.is_empty() { vec![("review", "made up", 0)] } else { votes };
                    returns::council(awaits_council(&task).unwrap_or(Stage::Review).name(), &votes)
                }
            },
        };
        Change::Record(Return::parse(returned["stage"].as_str().unwrap(), &returned).unwrap())
    }

    fn try_change(&mut self, change: Change, is_clean: bool) -> Result<(), String> {
        let world = CheckoutState {
            now: Timestamp::UNIX_EPOCH,
            head: Some(self.commit.to_string()),
            is_clean,
        };
        self.task = advance(&self.task, change.clone(), &world)
            .map_err(|refusal| format!("{refusal}: {change:?}"))?;
        match change {
            Change::Record(Return::Plan { .. } | Return::Implement(_) | Return::Refactor(_)) => {
                self.commit += 1
            }
            Change::Record(Return::Review(judged) | Return::Audit(judged)) => {
                self.judged_at.push((judged.agent_id, self.commit))
            }
            _ => {}
        }
        assert!(self.task.status != Status::Done || is_clean);
        Ok(())
    }

    fn assert_valid(&self) {
        let follow_up = Task::new(2.into(), "later".into(), "Later".into(), Timestamp::UNIX_EPOCH);
        let tasks = [&self.task, &follow_up]
            .map(|task| Examined::of(task.slug.clone(), &json!(task), RuleSet::Lite));
        assert_eq!(
            validate::verdict(
                &tasks,
                &StoreContext { mode: RuleSet::Lite, config_problem: None, profile: None }
            ),
            []
        );
    }

    fn assert_earned(&self) {
        let Task { tests, agents, .. } = &self.task;
        assert!(
            tests.gate.as_ref().is_some_and(|gate| gate.green
                && gate.clean
                && gate.hash == self.commit.to_string())
        );
        let judges: Vec<_> =
            [&agents.reviewer_agent_id, &agents.reviewer2_agent_id, &agents.audit_agent_id]
                .into_iter()
                .flatten()
                .collect();
        assert!(judges.len() >= self.task.reviews_needed() + usize::from(self.task.audit.required));
        assert!(
            judges.iter().all(|judge| self.judged_at.contains(&((*judge).clone(), self.commit)))
        );
        assert_eq!(
            judges
                .iter()
                .copied()
                .chain(&agents.implementer_agent_id)
                .collect::<HashSet<_>>()
                .len(),
            judges.len() + 1
        );
        assert_ne!(tests.authored_by_agent_id, agents.implementer_agent_id);
    }
}

fn cook_to_the_end(dice: Vec<u8>) -> Task {
    let task = Task::new(1.into(), "work".into(), "Work".into(), Timestamp::UNIX_EPOCH);
    let mut kitchen =
        Kitchen { task, commit: 0, judged_at: Vec::new(), hired: 0, dice: dice.into_iter() };
    for _ in 0..MOST_STEPS {
        if kitchen.roll(4) == 0 {
            let stage =
                [Stage::Plan, Stage::Implement, Stage::Refactor, Stage::Review, Stage::Review]
                    [kitchen.roll(5)];
            let (change, is_clean) = (kitchen.change(stage, false), kitchen.roll(3) > 0);
            let _ = kitchen.try_change(change, is_clean);
        } else {
            let change = kitchen.change(kitchen.task.stage, true);
            kitchen.try_change(change, true).expect("an honest specialist is never refused");
        }
        kitchen.assert_valid();
        match kitchen.task.status {
            Status::Done => kitchen.assert_earned(),
            Status::Blocked => {}
            _ => continue,
        }
        return kitchen.task;
    }
    panic!("it never ends: {:#}", json!(kitchen.task));
}

#[test]
fn every_sequence_stays_valid_and_ends_and_done_is_always_earned() {
    let endings = std::cell::RefCell::new(HashSet::new());
    proptest!(seeded(250), |(dice in prop::collection::vec(any::<u8>(), 0..400))| {
        let task = cook_to_the_end(dice);
        endings.borrow_mut().insert((task.status, task.convergence.and_then(|convergence| convergence.council.outcome)));
    });
    // Plainly done, shipped by the council, shipped after its fix, and sent to the Chef.
    assert!(endings.borrow().len() >= 4, "{endings:?}");
}
